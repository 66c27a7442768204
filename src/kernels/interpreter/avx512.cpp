#include "kernels/interpreter/strip_loops.hpp"

namespace dtfft::detail::cpu {
namespace {

struct Avx512Build {};

}  // namespace

StripKernel avx512_strip_kernel(Precision precision) { return strip_kernel_of<Avx512Build, 64>(precision); }

}  // namespace dtfft::detail::cpu
