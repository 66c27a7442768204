#include "kernels/interpreter/strip_functions.hpp"
#include "kernels/interpreter/strip_loops.hpp"

namespace dtfft::detail::cpu {
namespace {

struct Avx2Build {};

}  // namespace

StripKernel avx2_strip_kernel(Precision precision) { return strip_kernel_of<Avx2Build, 32>(precision); }
StripFunction avx2_strip_function(Op op, Precision precision) { return strip_function_of<Avx2Build>(op, precision); }

}  // namespace dtfft::detail::cpu
