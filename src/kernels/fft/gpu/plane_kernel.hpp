#pragma once

#include "kernels/compile/compiler.hpp"
#include "kernels/fft/gpu/gpu_launch_tables.hpp"
#include "kernels/fft/gpu/line_launch.hpp"
#include "kernels/fft/gpu/plane_source.hpp"
#include "kernels/shared_tables.hpp"

namespace dtfft::detail {

/// The planes of a Stage with one given kernel, on the current GPU. It allocates and compiles nothing once made.
class PlaneKernel {
 public:
  PlaneKernel(const PlaneList& list, const PlaneChoice& choice, const Compiler& compiler, SharedTables& tables);

  void run(Addresses areas, const CallValues& call, Stream stream);

  [[nodiscard]] const PlaneChoice& choice() const { return choice_; }

 private:
  [[nodiscard]] Index count_bytes() const { return (1 + Index{order_.planes}) * Index{sizeof(unsigned)}; }

  PlaneChoice choice_;
  Kernel kernel_;
  PlaneOrder order_;
  Memory counts_;
  std::vector<std::shared_ptr<Memory>> twiddles_;
  GpuLaunchTables tables_;
  std::vector<LineLaunch> launches_;
};

}  // namespace dtfft::detail
