#include "backends/fft/cufft/call.hpp"

namespace dtfft::detail {

bool CufftCall::reads(const Operand& input) const {
  return input.views.size() == 1 && same_location(input.views[0], in);
}

bool CufftCall::writes(const Operand& output) const {
  return output.views.size() == 1 && same_location(output.views[0], out);
}

bool loads_by_callback(const Stage& stage) { return !CufftCall::of(stage).reads(stage.input); }

bool stores_by_callback(const Stage& stage) {
  return !CufftCall::of(stage).writes(stage.output) || stage.multiplier() != nullptr || stage.scale != 1;
}

}  // namespace dtfft::detail
