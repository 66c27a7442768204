#pragma once

#include <dtfft/export.h>
#include <mpi.h>

#include <dtfft/error.hpp>
#include <dtfft/layout.hpp>
#include <dtfft/options.hpp>
#include <dtfft/report.hpp>
#include <dtfft/types.hpp>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace dtfft {

namespace detail {
class PlanState;
}

/// The buffers of one operation. A size counts elements, of the whole batch; -1 leaves it unchecked.
struct Arguments {
  const void* in = nullptr;  ///< A halo update reads and writes `out` alone.
  void* out = nullptr;
  const void* multiplier = nullptr;
  Index in_size = -1;
  Index out_size = -1;
  Index multiplier_size = -1;

  /// If set, the operation takes this many fields, at most `batch`, each in an array of its own. The two lists then
  /// stand in for `in` and `out`, and the sizes are those of the shortest array in each.
  std::optional<Index> fields{};
  const void* const* in_fields = nullptr;
  void* const* out_fields = nullptr;

  Sides sides = Sides::all;  ///< Of a halo update.
};

/// A plan whose element types are known at run time only. Most programs want the typed Plan, which derives from it.
/// Creation and the calls marked collective are made by all ranks, in one order, one at a time per plan. A call that
/// one rank refuses, or on which ranks differ, throws on all of them, unless the plan has `check=false`. Destruction
/// waits for no other rank.
class DTFFT_API AnyPlan {
 public:
  /// Collective. If it fails on one rank, it throws the same Error on all.
  AnyPlan(MPI_Comm comm, const Dims& dims, Kind kind, Precision precision, const Options& options = {});
  AnyPlan(AnyPlan&& other) noexcept;
  AnyPlan& operator=(AnyPlan&& other) noexcept;
  AnyPlan(const AnyPlan&) = delete;
  AnyPlan& operator=(const AnyPlan&) = delete;
  ~AnyPlan();

  [[nodiscard]] Dims dims() const;  ///< The lengths of the transforms.
  [[nodiscard]] Layout layout(Space space) const;
  [[nodiscard]] Dims extents(Space space) const;  ///< The global sizes of a space; as many as `dims` had.
  [[nodiscard]] bool is_complex(Space space) const;
  [[nodiscard]] Kind kind() const;
  [[nodiscard]] Precision precision() const;
  [[nodiscard]] int gpu() const;  ///< CUDA's number of the GPU that was current at creation, or -1 on the CPU.
  [[nodiscard]] MPI_Comm communicator() const;  ///< The plan's own duplicate. Duplicate it again to talk on it.

  /// With the environment and the per-axis defaults filled in.
  [[nodiscard]] const Options& options() const;

  /// One of options() as text.
  [[nodiscard]] std::string option(std::string_view key) const;

  /// Readies an operation ahead of its first use. Forward and backward always are. Collective.
  void prepare(Operation operation);

  /// The same for calls with the `fields` and `sides` of these arguments. Their buffers are not used.
  void prepare(Operation operation, const Arguments& arguments);

  /// Runs an operation. On a GPU it is ordered on the plan's stream, and may return before it is done. Collective.
  void execute(Operation operation, const Arguments& arguments);

  /// Runs an operation until it has to wait for other ranks; wait() does the rest. Until then the buffers and the
  /// workspace belong to the plan, and it takes no other operation. Both are collective. If this rank refuses the
  /// operation, start() throws here, and wait() or test() on the others. Ranks may wait for their plans in any order.
  void start(Operation operation, const Arguments& arguments);
  void wait();

  /// Takes a started operation as far as it gets without waiting, and says whether it is over; wait() is then optional.
  /// The first test() does wait for the other ranks if the operation was never prepared, or if a GPU waits for peers.
  bool test();

  /// As execute(), but waits for every step and times it. All ranks get the same names. Collective.
  std::vector<StepTime> profile(Operation operation, const Arguments& arguments);

  /// For a layer that checks arguments of its own: this stands in for a collective call that this rank cannot make, so
  /// that all ranks throw `cause`, with this rank's number. With `check=false`, it throws here alone.
  [[noreturn]] void refuse(const Error& cause);

  /// The same in place of start(). It throws at once.
  [[noreturn]] void refuse_start(const Error& cause);

  /// The same in place of the constructor.
  [[noreturn]] static void refuse_creation(MPI_Comm comm, const Error& cause);

  /// Begins a collective call of such a layer's own, such as "gather". It returns once all ranks have made that call.
  void agree(std::string_view call);

  /// Holds what owns the buffers of the started operation until that is over. If the plan is destroyed first, it is
  /// held until the messages have ended, which is found out whenever a plan is made or destroyed.
  void keep_while_started(std::shared_ptr<void> buffers);

  /// Waits until the plan's stream is idle. Does nothing on the CPU.
  void synchronize() const;

  /// The workspace that this rank needs for the operations prepared so far.
  [[nodiscard]] Index workspace_bytes() const;

  /// Lends a plan made with `workspace=caller` its workspace, on the plan's device and aligned to 16 bytes. Plans
  /// that never run at the same time may share one. Collective.
  void set_workspace(void* memory, Index bytes);

  /// The choices, and this rank's steps in an operation.
  [[nodiscard]] Report report(Operation operation = Operation::forward()) const;

  /// The problem and the report of the forward transform, as text.
  [[nodiscard]] std::string describe() const;

 private:
  friend class Formula;
  friend struct Like;

  [[nodiscard]] detail::PlanState& state() const;

  std::unique_ptr<detail::PlanState> state_;
};

}  // namespace dtfft
