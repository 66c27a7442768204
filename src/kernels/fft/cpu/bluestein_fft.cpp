// Bluestein's method for any length n. With the chirp c(j) = exp(-πi j² / n), mode k is c(k) times the convolution of
// x(j) c(j) with the conjugate chirp, and a longer FFT with small factors computes that.
#include <algorithm>

#include "kernels/fft/cpu/core_fft.hpp"
#include "kernels/fft/cpu/factoring.hpp"

namespace dtfft::detail::cpu {
namespace {

/// Transforms one line in double precision, where it lies.
void transform_line(std::byte* line, Index length, const CoreFft& fft, const TileKernels& kernels) {
  const Memory scratch = allocate(Device::cpu, fft.tile_bytes() + fft.spare_bytes());
  std::byte* lines[most_lanes];
  std::fill_n(lines, most_lanes, line);
  const LinesInMemory memory{.lines = lines, .lanes = 1, .first = 0, .reals = 2 * length, .complex = true, .step = 2};
  Tables temporary;
  Lookahead none;
  kernels.load_lines(memory, {scratch.get(), fft.input(false, temporary)}, none);
  fft.run(scratch.get(), scratch.get() + fft.tile_bytes(), none);
  kernels.store_lines(memory, {scratch.get(), fft.output(false, temporary)}, {}, none);
}

class BluesteinFft final : public CoreFft {
 public:
  BluesteinFft(Index length, const TileKernels& kernels, const InstructionSet& set, Tables& tables)
      : CoreFft(length, kernels),
        padded_(convolution_length(length)),
        inner_(make_core_fft(padded_, kernels, set, tables)),
        second_tile_(kernels.lanes == 1 ? 0 : inner_->tile_bytes()),
        own_(input(false, tables)),
        forward_{inner_->input(false, tables), inner_->output(false, tables)},
        backward_{inner_->input(true, tables), inner_->output(true, tables)} {
    const RootsOfUnity roots(2 * length);
    const auto chirp = [&](Index j) { return roots(j * j % (2 * length)); };
    chirp_ = tables.add_complex(kernels.precision, length, chirp);

    using Double = std::complex<double>;
    const Memory memory = allocate(Device::cpu, padded_ * static_cast<Index>(sizeof(Double)));
    auto* const filter = reinterpret_cast<Double*>(memory.get());
    std::fill_n(filter, padded_, 0);
    for (Index j = 0; j < length; ++j) {
      filter[j] = filter[j == 0 ? 0 : padded_ - j] = Double(std::conj(chirp(j)) / static_cast<long double>(padded_));
    }
    if (kernels.precision == Precision::float64) {
      transform_line(memory.get(), padded_, *inner_, kernels);
    } else {
      Tables temporary;
      const TileKernels doubles =
          kernels.lanes == 1 ? set.single_lane(Precision::float64) : set.vectors(Precision::float64);
      transform_line(memory.get(), padded_, *make_core_fft(padded_, doubles, set, temporary), doubles);
    }
    filter_ = tables.add_complex(kernels.precision, padded_, [&](Index k) { return filter[k]; });

    tile_bytes_ = padded_bytes(2 * length + 2, kernels);
    spare_bytes_ = second_tile_ + inner_->tile_bytes() + inner_->spare_bytes();
    work_ = 2 * length + padded_ + 2 * inner_->work();
  }

  void run(std::byte* tile, std::byte* spare, Lookahead& ahead) const override {
    std::byte* const first = spare;
    std::byte* const second = spare + second_tile_;
    std::byte* const rest = second + inner_->tile_bytes();
    const auto multiply = [&](TileLines from, TileLines to, const void* factors, Index elements) {
      kernels_.multiply({from, to, factors, Factors::complex_constants, elements}, ahead);
    };
    multiply({tile, own_}, {first, forward_.input}, chirp_, length_);
    kernels_.clear({first, forward_.input}, 2 * length_, 2 * (padded_ - length_));
    inner_->run(first, rest, ahead);
    multiply({first, forward_.output}, {second, backward_.input}, filter_, padded_);
    inner_->run(second, rest, ahead);
    multiply({second, backward_.output}, {tile, own_}, chirp_, length_);
  }

 private:
  Index padded_;
  std::unique_ptr<CoreFft> inner_;
  Index second_tile_;  ///< Bytes from the first. A single lane has its elements in order, so one tile serves twice.
  Places own_;
  CorePlaces forward_;
  CorePlaces backward_;
  const void* chirp_ = nullptr;
  const void* filter_ = nullptr;  ///< The spectrum of the conjugate chirp, over the padded length.
};

}  // namespace

std::unique_ptr<CoreFft> make_bluestein_fft(Index length, const TileKernels& kernels, const InstructionSet& set,
                                            Tables& tables) {
  return std::make_unique<BluesteinFft>(length, kernels, set, tables);
}

}  // namespace dtfft::detail::cpu
