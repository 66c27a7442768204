#include "kernels/fft/cpu/tile_transform.hpp"

#include "kernels/fft/cpu/factoring.hpp"

namespace dtfft::detail::cpu {

bool has_long_lines(const AxisFft& fft) {
  return fft.transform == Transform::none ? fft.length > longest_tiled_line
                                          : is_long(core_length(line_kind(fft), static_cast<int>(fft.length)));
}

TileTransform::TileTransform(const AxisFft& fft, Element input, const TileKernels& kernels, const InstructionSet& set,
                             LineFields fields)
    : fields_(fields.count) {
  lay_out_one_field(fft, input, kernels, set);
  all_fields_ = line_;
  if (fields_ > 1) {
    const Index before = fft.forward() ? fft.length : fft.full();
    const Index after = fft.forward() ? fft.full() : fft.length;
    all_fields_ = {places_of_all_fields(line_.input, before, input, fields.alternate_in_input),
                   places_of_all_fields(line_.output, after, fft.result(input), fields.alternate_in_output)};
  }
}

Places TileTransform::places_of_all_fields(Places one, Index elements, Element element, bool alternate) {
  const int parts = element.complex ? 2 : 1;
  return {tables_.add<std::uint32_t>(fields_ * elements * parts, [&](Index real) {
    const Index number = real / parts;
    const Index field = alternate ? number % fields_ : number / elements;
    const Index point = alternate ? number / fields_ : number % elements;
    return field * tile_bytes_ + one.bytes[parts * point + real % parts];
  })};
}

void TileTransform::lay_out_one_field(const AxisFft& fft, Element input, const TileKernels& kernels,
                                      const InstructionSet& set) {
  const int parts = input.complex && !fft.is_fourier() ? 2 : 1;
  const auto add_line_in_order = [&] {
    const Index reals = parts * fft.length + 1;  // The half spectrum of an odd length has one more.
    line_.input = line_.output = places_in_order(reals, kernels, tables_);
    line_offset_ = tile_bytes_;
    tile_bytes_ += padded_bytes(reals, kernels);
  };
  if (fft.transform == Transform::none) {
    add_line_in_order();
    return;
  }
  const LineKind kind = line_kind(fft);
  const auto n = static_cast<int>(fft.length);
  core_ = make_core_fft(core_length(kind, n), kernels, set, tables_);
  tile_bytes_ = core_->tile_bytes();
  line_ = core_places_ = {core_->input(kind == LineKind::backward, tables_),
                          core_->output(kind == LineKind::backward || (kind == LineKind::c2r && n % 2 == 0), tables_)};
  call_.parts = parts;
  if (!is_complex(kind)) {
    add_rules(fft, kernels);
  }
  if (fft.halves && is_halved(kind, n)) {
    // One rule only pairs the reals. The other works in place, with the last mode in the core's spare element.
    (fft.forward() ? rules_.before : rules_.after) = nullptr;
  } else if (!is_complex(kind)) {
    add_line_in_order();
  }
  const int rules = (rules_.before == nullptr ? 0 : 1) + (rules_.after == nullptr ? 0 : 1);
  work_ = parts * (core_->work() + rules * Index{core_length(kind, n)});
}

void TileTransform::add_rules(const AxisFft& fft, const TileKernels& kernels) {
  const auto rounded = [&](const Twiddles& exact) {
    return tables_.add_complex(kernels.precision, std::ssize(exact), [&](Index i) { return exact[i]; });
  };
  const LineKind kind = line_kind(fft);
  call_.n = static_cast<int>(fft.length);
  call_.halves = rounded(half_twiddles(kind, call_.n));
  call_.shifts = rounded(shift_twiddles(kind, call_.n));
  rules_ = kernels.rules(kind, is_halved(kind, call_.n));
}

void TileTransform::run(std::byte* tile, std::byte* spare, Lookahead& ahead) const {
  for (int field = 0; field < fields_; ++field) {
    run_one_field(tile + field * tile_bytes_, spare, ahead);
  }
}

void TileTransform::run_one_field(std::byte* tile, std::byte* spare, Lookahead& ahead) const {
  for (RuleCall call = call_; call.part < call.parts; ++call.part) {
    if (rules_.before != nullptr) {
      call.line = {tile + line_offset_, line_.input};
      call.core = {tile, core_places_.input};
      rules_.before(call, ahead);
    }
    core_->run(tile, spare, ahead);
    if (rules_.after != nullptr) {
      call.line = {tile + line_offset_, line_.output};
      call.core = {tile, core_places_.output};
      rules_.after(call, ahead);
    }
  }
}

}  // namespace dtfft::detail::cpu
