#pragma once

#include <chrono>
#include <dtfft/report.hpp>
#include <exception>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "backends/exchange/transport.hpp"
#include "backends/fft/engine.hpp"
#include "plans/run/bound_numbers.hpp"
#include "plans/run/graph_cache.hpp"

namespace dtfft::detail {

/// How far a call takes an operation.
enum class Advance {
  start,  ///< Until it has sent what it can. Neither the host nor the GPU's stream waits for another rank.
  test,   ///< As far as it gets without the host waiting.
  wait,   ///< To its end.
};

/// A Schedule bound to its engines and a back end.
class BoundSchedule {
 public:
  /// Collective.
  BoundSchedule(Schedule schedule, const Communicators& ranks, BoundTransport& transport,
                const StageResources& resources);
  BoundSchedule(const BoundSchedule&) = delete;
  BoundSchedule& operator=(const BoundSchedule&) = delete;

  [[nodiscard]] const Schedule& schedule() const { return schedule_; }
  [[nodiscard]] Index scratch_bytes() const;

  /// The Schedule, with each Stage's name followed by how its engine runs it, where that had a choice.
  [[nodiscard]] Schedule with_methods() const;

  /// Tells it where the plan's own memory now is, and the workspaces of the node's ranks if it maps them.
  void set_memory(std::byte* workspace, std::span<std::byte* const> near, std::byte* scratch);

  /// `buffers` must last until the operation is over.
  void begin(Buffers buffers);

  /// Runs the first Stages, as far as they reach no other rank. The operation may be dropped after that.
  void run_local_steps(Stream stream);

  /// Runs steps that are left, and returns whether none is now.
  bool advance(Stream stream, Advance how);

  /// For an operation that is given up: forgoes the Exchanges that it has not started.
  void forgo_exchanges() noexcept;

  /// Runs all steps, waiting for each and timing it.
  std::vector<StepTime> profile(Stream stream);

  /// Runs all steps, in whatever graph `graphs` has or makes for these buffers.
  void replay(Buffers buffers, Stream stream, GraphCache& graphs);

 private:
  void bind_stages_of(const StageRunner& runner, const StageResources& resources);

  /// Does the part of a step that needs no other rank.
  void begin_step(const Step& step, const RunContext& context);

  /// Does the rest, if the other ranks have done their part.
  bool try_end_step(const Step& step, const RunContext& context);

  void begin_part(Index part);
  [[nodiscard]] bool is_over() const { return next_step_ == schedule_.steps.size(); }
  bool run_next_step(Stream stream, Advance how);
  /// MPI moves data only inside its calls, so a CPU engine calls this between cache blocks while chunks are in flight.
  void poll_within_stage() noexcept;

  Schedule schedule_;
  const Communicators& ranks_;
  BoundTransport& transport_;
  std::vector<std::unique_ptr<BoundStage>> stages_;
  std::vector<std::unique_ptr<BoundExchange>> exchanges_;
  std::optional<BoundNumbers> numbers_;
  std::vector<std::byte*> addresses_;
  std::byte* scratch_ = nullptr;
  Buffers buffers_;
  Index part_ = 0;  ///< Of the batch.
  std::size_t next_step_ = 0;
  bool step_has_begun_ = false;
  int in_flight_ = 0;  ///< Exchanges.

  // After run_local_steps(), the caller may put work on the GPU's stream, which the first blocks need not wait for.
  // So their Exchange starts on a stream that waits for those steps alone.
  GpuObject local_steps_done_;
  GpuObject after_local_steps_;
  std::optional<std::size_t> step_after_local_;

  std::function<void()> poll_ = [this] { poll_within_stage(); };
  std::chrono::steady_clock::time_point next_poll_;
  std::exception_ptr poll_failure_;
};

}  // namespace dtfft::detail
