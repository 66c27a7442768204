#include "kernels/interpreter/strip_functions.hpp"
#include "kernels/interpreter/strip_loops.hpp"

namespace dtfft::detail::cpu {
namespace {

struct PortableBuild {};

}  // namespace

StripKernel portable_strip_kernel(Precision precision) { return strip_kernel_of<PortableBuild, 16>(precision); }
StripKernel single_lane_strip_kernel(Precision precision) { return strip_kernel_of<PortableBuild, 0>(precision); }
StripFunction portable_strip_function(Op op, Precision precision) {
  return strip_function_of<PortableBuild>(op, precision);
}

}  // namespace dtfft::detail::cpu
