#include "measure/waves.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>

namespace dtfft::cli {
namespace {

using Values = std::vector<std::complex<double>>;
using Exact = std::complex<long double>;

/// Points times waves on one axis. Up to 256 points every mode is used, and on longer axes a sample.
constexpr Index summation_budget = Index{256} * 256;
constexpr Index fewest_waves = 8;

/// Steps of a rotation between fresh sines and cosines, which keeps its drift below double's rounding.
constexpr Index rotation_steps = 256;

/// One axis. Wave k at point j has the phase 2π (2j + point_shift)(2k + wave_shift) / (4 period).
struct Axis {
  Transform transform = Transform::none;
  Index n = 1;
  Index slots = 1;  ///< The length of the spectrum, before a real x is halved.
  Index period = 1;
  int point_shift = 0;
  int wave_shift = 0;
  Index points = n;  ///< Those of the support.

  [[nodiscard]] bool fourier() const { return transform == Transform::dft || transform == Transform::r2hc; }

  /// Whether a slot stands for two opposite wavenumbers, if it is not dropped.
  [[nodiscard]] bool is_split(Index slot) const { return fourier() && 2 * slot == slots && slots < n; }
};

Axis whole_axis(Transform transform, Index n, Index slots) {
  switch (transform) {
    case Transform::none:
      return {transform, n, n, 1};
    case Transform::dft:
    case Transform::r2hc:
      return {transform, n, slots, n};
    case Transform::dct1:
      return {transform, n, slots, 2 * (n - 1), 0, 0};
    case Transform::dct2:
      return {transform, n, slots, 2 * n, 1, 0};
    case Transform::dct3:
      return {transform, n, slots, 2 * n, 0, 1};
    case Transform::dst1:
      return {transform, n, slots, 2 * (n + 1), 2, 2};
    case Transform::dst2:
      return {transform, n, slots, 2 * n, 1, 2};
    case Transform::dst3:
      return {transform, n, slots, 2 * n, 2, 1};
    default:
      return {transform, n, slots, 2 * n, 1, 1};
  }
}

Axis make_axis(const TransformSpec& spec, const Options& options, std::size_t a) {
  if (a >= spec.dims.size()) {
    return {};
  }
  const Transform usual = spec.kind == Kind::r2r ? Transform::dct2 : Transform::dft;
  Axis axis = whole_axis(options.transforms.empty() ? usual : options.transforms[a], spec.dims[a],
                         options.modes.empty() ? spec.dims[a] : options.modes[a]);
  axis.points = options.support.empty() ? axis.n : options.support[a];
  return axis;
}

/// What the unscaled backward transform makes of mode k, given exp(i phase).
Exact wave(const Axis& axis, Index k, const Exact& turn) {
  if (axis.transform == Transform::dft) {
    return turn;
  }
  // A wave counts twice, for itself and its mirror image, unless it is its own.
  const long double weight = (2 * k + axis.wave_shift) % axis.period == 0 ? 1 : 2;
  const bool sine = axis.transform == Transform::r2hc ? k < 0 : axis.transform >= Transform::dst1;
  return weight * (sine ? turn.imag() : turn.real());
}

Exact rotation(Index a, Index b, Index period) {
  __extension__ using Wide = __int128;
  const auto part = static_cast<long double>(static_cast<Wide>(a) * b % (static_cast<Wide>(period) * 4));
  return std::polar(1.0L, std::numbers::pi_v<long double> * part / (2 * static_cast<long double>(period)));
}

Values synthesize(const Axis& axis, const Values& amplitudes) {
  if (axis.transform == Transform::none) {
    return amplitudes;
  }
  std::vector<Exact> sums(axis.n);
  for (Index slot = 0; slot < axis.slots; ++slot) {
    if (amplitudes[slot] == 0.0) {
      continue;
    }
    const Index k = axis.fourier() ? wavenumber(slot, axis.slots) : slot;
    const Index frequency = 2 * k + axis.wave_shift;
    const Exact step = rotation(2, frequency, axis.period);
    Exact turn;
    for (Index j = 0; j < axis.n; ++j) {
      turn = j % rotation_steps == 0 ? rotation(2 * j + axis.point_shift, frequency, axis.period) : turn * step;
      sums[j] += Exact(amplitudes[slot]) * (axis.is_split(slot) ? turn.real() : wave(axis, k, turn));
    }
  }
  Values values(axis.n);
  std::transform(sums.begin(), sums.end(), values.begin(), [](const Exact& sum) { return std::complex<double>(sum); });
  return values;
}

/// Zeros all but as many points of the support as analyze() has time for.
Values thinned(const Axis& axis, Values field) {
  const Index step = 1 + axis.points / std::max(fewest_waves, summation_budget / axis.n);
  for (Index j = 0; j < axis.n; ++j) {
    field[j] = j < axis.points && (axis.points - 1 - j) % step == 0 ? field[j] : 0;
  }
  return field;
}

/// The amplitudes of the waves in a field. A point counts twice, for itself and its mirror image, unless it is its own.
Values analyze(const Axis& axis, const Values& field) {
  std::vector<Exact> sums(axis.slots);
  for (Index j = 0; j < axis.n; ++j) {
    const Index place = 2 * j + axis.point_shift;
    const long double weight =
        (axis.fourier() || place % axis.period == 0 ? 1 : 2) / static_cast<long double>(axis.period);
    for (Index slot = 0; slot < axis.slots && field[j] != 0.0; ++slot) {
      const Index k = axis.fourier() ? wavenumber(slot, axis.slots) : slot;
      const Exact turn = rotation(place, 2 * k + axis.wave_shift, axis.period);
      const bool sine = axis.transform == Transform::r2hc ? k < 0 : axis.transform >= Transform::dst1;
      const Exact usual = axis.transform == Transform::dft ? std::conj(turn) : (sine ? turn.imag() : turn.real());
      sums[slot] += weight * Exact(field[j]) * (axis.is_split(slot) ? 2 * turn.real() : usual);
    }
  }
  return {sums.begin(), sums.end()};
}

void clear_zero_slot(const Axis& axis, const Options& options, Values& amplitudes) {
  if (!options.modes.empty() && options.nyquist == Nyquist::drop && axis.fourier() && axis.slots % 2 == 0) {
    amplitudes[axis.slots / 2] = 0;
  }
}

Values draw_amplitudes(const Axis& axis, bool real_field, unsigned seed) {
  std::mt19937 random(seed);
  std::uniform_real_distribution<double> unit(0, 1);
  const Index waves = axis.transform == Transform::none ? axis.n : std::max(fewest_waves, summation_budget / axis.n);
  const bool hermitian = real_field && axis.transform == Transform::dft;
  Values amplitudes(axis.slots);
  for (Index i = 0; i < std::min(waves, axis.slots); ++i) {
    const Index slot = waves >= axis.slots ? i : static_cast<Index>(random() % axis.slots);
    const Index mirror = (axis.slots - slot) % axis.slots;
    const double size = 0.5 + unit(random);
    const std::complex<double> value = std::polar(size, 2 * std::numbers::pi * unit(random));
    amplitudes[slot] = !real_field || (hermitian && mirror != slot) ? value : std::copysign(size, value.real());
    if (hermitian) {
      amplitudes[mirror] = std::conj(amplitudes[slot]);
    }
  }
  return amplitudes;
}

Pattern scaled(Pattern pattern, double scale) {
  pattern.scale = scale;
  return pattern;
}

}  // namespace

Waves::Waves(const TransformSpec& spec, const Options& options, const Layout& physical, const Layout& spectral)
    : spec_(spec),
      options_(options),
      field_{physical, options.batch, spec.kind == Kind::c2c, spec.precision, {}},
      amplitudes_{spectral, options.batch, spec.kind != Kind::r2r, spec.precision, {}},
      input_(field_),
      spectrum_(amplitudes_),
      filter_{spectral, 1, amplitudes_.complex && options.multiplier != Multiplier::real, spec.precision, {}} {
  double points = 1;
  for (unsigned a = 0; a < 3; ++a) {
    const Axis axis = make_axis(spec, options, a);
    amplitudes_.factors[a] = draw_amplitudes(axis, !field_.complex, a + 1);
    clear_zero_slot(axis, options, amplitudes_.factors[a]);
    field_.factors[a] = synthesize(axis, amplitudes_.factors[a]);
    const bool is_padded = axis.points < axis.n;
    input_.factors[a] = is_padded ? thinned(axis, field_.factors[a]) : field_.factors[a];
    spectrum_.factors[a] = is_padded ? analyze(axis, input_.factors[a]) : amplitudes_.factors[a];
    clear_zero_slot(axis, options, spectrum_.factors[a]);
    for (Index slot = 0; slot < axis.slots; ++slot) {
      filter_.factors[a].emplace_back(1 + 1 / static_cast<double>(1 + a + std::abs(wavenumber(slot, axis.slots))));
    }
    points *= static_cast<double>(axis.period);
  }
  if (options.normalize != Normalize::forward) {
    forward_gain_ = options.normalize == Normalize::ortho ? std::sqrt(points) : points;
    backward_gain_ = options.normalize == Normalize::none ? 1 : 1 / forward_gain_;
  }
}

Answer Waves::forward() const { return {input_, scaled(spectrum_, forward_gain_)}; }

Answer Waves::backward() const { return {amplitudes_, scaled(field_, backward_gain_)}; }

Answer Waves::convolution() const {
  Answer answer{input_, scaled(input_, forward_gain_ * backward_gain_)};
  for (std::size_t a = 0; a < 3; ++a) {
    Values product = spectrum_.factors[a];
    std::ranges::transform(product, filter_.factors[a], product.begin(), std::multiplies());
    answer.out.factors[a] = synthesize(make_axis(spec_, options_, a), product);
  }
  return answer;
}

Pattern Waves::multiplier() const { return filter_; }

Answer Waves::transpose(const Layout& from, const Layout& to) const {
  Pattern pencil = field_;
  pencil.complex = amplitudes_.complex;
  for (std::complex<double>& factor : pencil.factors[0]) {
    factor *= std::polar(1.0, 1.0);  // The pencils of a real field are complex, and both parts must move.
  }
  Answer answer{pencil, pencil};
  answer.in.layout = from;
  answer.out.layout = to;
  return answer;
}

}  // namespace dtfft::cli
