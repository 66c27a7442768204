// Usage: advisor_native_gpu_sweep [KERNEL_CACHE]
// Reads problems from standard input, and prints each with the microseconds of its forward line kernels on the GPU.
// A plan would compile the backward kernels too, which doubles the time of a sweep.
#include <iostream>

#include "kernels/compile/shared_compiling.hpp"
#include "kernels/fft/gpu/line_kernel.hpp"
#include "kernels/optimizer/kernel_timer.hpp"
#include "sample_lines.hpp"

namespace dtfft::detail {
namespace {

double seconds_of(const std::vector<ChosenLines>& axes, const Compiler& compiler) {
  std::vector<LineKernel> kernels;
  kernels.reserve(axes.size());
  for (const auto& [list, choice] : axes) {
    kernels.emplace_back(list, choice, compiler);
  }
  const LineList& first = axes.front().list;
  const Index bytes = first.lines() * (first.length + 2) * first.value_bytes();
  const Memory in = allocate(Device::cuda, bytes);
  const Memory out = allocate(Device::cuda, bytes);
  const KernelTimer timer(bytes);
  cuda().zero(in.get(), bytes, timer.stream());
  const auto forward = [&](Stream stream) {
    for (std::size_t axis = 0; axis < kernels.size(); ++axis) {
      kernels[axis].run(std::array{axis == 0 ? in.get() : out.get(), out.get()}, stream);
    }
  };
  return std::min(timer.time(forward), timer.time(forward));
}

}  // namespace
}  // namespace dtfft::detail

int main(int argc, char** argv) try {
  using namespace dtfft::detail;
  const GpuProfile gpu = cuda().profile();
  const Compiler compiler(gpu.capability, argc > 1 ? argv[1] : "");
  std::vector<std::pair<advisor_bench::Sample, std::vector<ChosenLines>>> problems;
  std::vector<std::string> sources;
  for (advisor_bench::Sample sample; std::cin >> sample;) {
    for (const auto& [list, choice] : problems.emplace_back(sample, forward_lines(sample, gpu)).second) {
      sources.push_back(line_source(list, choice));
    }
  }
  compile_in_parallel(line_compiler(compiler), sources);
  for (const auto& [sample, axes] : problems) {
    std::cout << fmt::format("{} {:.1f}\n", sample.text(), 1e6 * seconds_of(axes, compiler)) << std::flush;
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << "advisor_native_gpu_sweep: " << error.what() << '\n';
  return 1;
}
