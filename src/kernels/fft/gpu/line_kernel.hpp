#pragma once

#include <vector>

#include "kernels/compile/compiler.hpp"
#include "kernels/fft/gpu/gpu_launch_tables.hpp"
#include "kernels/fft/gpu/line_launch.hpp"
#include "kernels/fft/gpu/line_source.hpp"
#include "kernels/shared_tables.hpp"

namespace dtfft::detail {

/// The lines of a Stage with one given kernel, on the current GPU. It allocates and compiles nothing once made.
class LineKernel {
 public:
  LineKernel(const LineList& list, const LineChoice& choice, const Compiler& compiler, SharedTables& tables);

  void run(Addresses areas, const CallValues& call, Stream stream);

  [[nodiscard]] const LineChoice& choice() const { return choice_; }

 private:
  LineChoice choice_;
  Kernel kernel_;
  std::shared_ptr<Memory> twiddles_;
  GpuLaunchTables tables_;
  std::vector<LineLaunch> launches_;
  Index groups_per_launch_;
  std::vector<std::byte> arguments_;  ///< GroupArguments.
};

/// A kernel's TwiddleTable, on the current GPU.
std::shared_ptr<Memory> twiddles_on_gpu(const LineList& list, const LineChoice& choice, SharedTables& tables);

}  // namespace dtfft::detail
