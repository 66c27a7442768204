#include "baselines.hpp"
#include "hand_kernels.hpp"
#include "solver_terms.hpp"

namespace dtfft::cli {
namespace {

[[noreturn]] void refuse_gpu() { refuse("the benchmarks were built without a CUDA compiler. Use --device cpu."); }

}  // namespace

Inspector gpu_inspector() { refuse_gpu(); }

void multiply_on_gpu(void* /*spectrum*/, const void* /*factors*/, Index /*count*/, bool /*complex_factors*/,
                     Precision /*precision*/) {
  refuse_gpu();
}

Entry cufft_baseline() { refuse_gpu(); }

SolverTransforms cufft_transforms(const TransformSpec& /*spec*/, Index /*batch*/) { refuse_gpu(); }

void run_on_gpu(const HandKernel& /*kernel*/) { refuse_gpu(); }

Deviation measure_on_gpu(const Difference& /*difference*/, Precision /*precision*/) { refuse_gpu(); }

}  // namespace dtfft::cli
