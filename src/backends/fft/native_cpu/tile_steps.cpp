#include "backends/fft/native_cpu/tile_steps.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace dtfft::detail::cpu {
namespace {

std::shared_ptr<const TileTransform> shared_transform(const AxisFft& fft, Element input, const TileKernels& kernels,
                                                      const InstructionSet& set, SharedTables& tables) {
  const std::string key =
      fmt::format("{} {} {} {} {} {} {} {}", static_cast<int>(fft.transform), fft.forward(), fft.halves, fft.length,
                  input.complex, input.real_bytes(), set.copies->name, kernels.lanes);
  return tables.get<TileTransform>(key, [&] {
    auto transform = std::make_shared<TileTransform>(fft, input, kernels, set);
    tables.count(transform->table_bytes());
    return transform;
  });
}

}  // namespace

TileSteps::TileSteps(const Stage& stage, const TileKernels& kernels, const InstructionSet& set, SharedTables& tables)
    : kernels_(kernels),
      first_(shared_transform(stage.ffts().front(), stage.input.element, kernels, set, tables)),
      slot_bytes_(first_->tile_bytes()),
      spare_bytes_(first_->spare_bytes()),
      work_(first_->work()) {
  const Operand* const multiplier = stage.multiplier();
  if (multiplier == nullptr) {
    return;
  }
  const AxisFft& fft = stage.ffts().front();
  const Element spectral = fft.result(stage.input.element);
  const Index modes = multiplier->box.count[fft.axis];
  factors_ =
      shared_transform({.transform = Transform::none, .length = modes}, multiplier->element, kernels, set, tables);
  back_ = shared_transform(stage.ffts().back(), spectral, kernels, set, tables);
  product_ = {.from = {},
              .to = {},
              .factors = nullptr,
              .type = multiplier->element.complex ? Factors::complex_numbers : Factors::real_numbers,
              .elements = modes,
              .complex = spectral.complex};
  slot_bytes_ += back_->tile_bytes();
  factor_bytes_ = factors_->tile_bytes();
  spare_bytes_ = factor_bytes_ + std::max(first_->spare_bytes(), back_->spare_bytes());
  work_ += moving_work(*multiplier, fft.axis) + modes + back_->work();
}

void TileSteps::multiply_and_go_back(std::byte* slot, std::byte* spare, const LineMover& factors, LineRange lines,
                                     Lookahead& ahead) const {
  std::byte* const second = slot + first_->tile_bytes();
  Product product = product_;
  product.from = first_->output(slot);
  product.to = back_->input(second);
  product.factors = spare;
  factors.load(lines, {factors_->input(spare), factor_bytes_}, nullptr, ahead);
  kernels_.multiply(product, ahead);
  back_->run(second, spare + factor_bytes_, ahead);
}

}  // namespace dtfft::detail::cpu
