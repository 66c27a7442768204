#pragma once

#include <cstdint>
#include <dtfft/options.hpp>
#include <functional>
#include <memory>
#include <span>
#include <string>

#include "geometry/stage.hpp"
#include "kernels/shared_tables.hpp"
#include "runtime/gpu/gpu.hpp"
#include "runtime/host/thread_pool.hpp"

namespace dtfft::detail {

class Selector;

/// What a Stage is bound with.
struct StageResources {
  const Options& options;
  Selector& selector;
  ThreadPool& threads;
  SharedTables& tables;
  Index scratch_limit;  ///< Bytes that a measurement may allocate.
};

/// What a Stage gets only when it runs.
struct RunContext {
  Addresses areas;
  Stream stream = nullptr;
  std::byte* scratch = nullptr;                 ///< At least scratch_bytes(). All Stages of a plan share it.
  const std::function<void()>* poll = nullptr;  ///< Set while messages are in flight. It does not throw.
  std::span<const double> numbers{};            ///< Of a formula, in host memory. They may change after run() returns.
  std::uint64_t* totals = nullptr;  ///< Of a formula, on the plan's device: see geometry/formula/totals.hpp.

  /// MPI moves data only inside its calls, so every thread of a CPU Stage calls this after each cache block.
  void between_blocks(int thread) const {
    if (thread == 0 && poll != nullptr) {
      (*poll)();
    }
  }
};

/// A Stage bound to its engine or device. Running it allocates and compiles nothing.
class BoundStage {
 public:
  virtual ~BoundStage() = default;

  virtual void run(const RunContext& context) = 0;
  [[nodiscard]] virtual Index scratch_bytes() const { return 0; }

  /// For a Stage that only copies: runs the Copies of one sender's block, or with -1 those that no message brings.
  virtual void unpack(const RunContext& /*context*/, int /*sender*/) {}

  /// How the engine runs it, where it had a choice.
  [[nodiscard]] virtual std::string method() const { return ""; }
};

}  // namespace dtfft::detail
