#pragma once

#include "kernels/fft/gpu/intrinsics.cuh"

// The butterfly of a large prime, as a loop. Unrolled, its constants would take as many registers as its values.
//
// Values and results are taken in the order of the powers of a generator (Rader). The factor between value a and result
// b then depends on a + b alone, so each one that is loaded serves several results.
namespace dtfft::detail {

/// The least number whose powers are all the residues of a prime but 0.
DTFFT_INLINE constexpr int generator_of(int prime) {
  for (int generator = 2;; ++generator) {
    int order = 1;
    for (int power = generator; power != 1; power = power * generator % prime) {
      ++order;
    }
    if (order == prime - 1) {
      return generator;
    }
  }
}

template <class Real, int prime>
struct GeneratorPowers {
  static constexpr int count = prime + 8;  ///< The last group of results may reach beyond the period.

  int residue[count];
  Complex<Real> root[count];  ///< exp(2πi residue / prime).

  static DTFFT_INLINE constexpr GeneratorPowers make() {
    GeneratorPowers powers{};
    const int generator = generator_of(prime);
    for (int exponent = 0, power = 1; exponent < count; ++exponent, power = power * generator % prime) {
      powers.residue[exponent] = power;
      powers.root[exponent] = {static_cast<Real>(cos_of_turn(power, prime)),
                               static_cast<Real>(sin_of_turn(power, prime))};
    }
    return powers;
  }
};

template <class Real, int prime>
DTFFT_CONSTANT GeneratorPowers<Real, prime> generator_powers = GeneratorPowers<Real, prime>::make();

/// Calls `put(k, real part of mode k)` for the DFT of `values` followed by zeros.
template <int prime, class Real, class Put>
DTFFT_INLINE void put_real_parts(const Complex<Real> (&values)[prime / 2 + 1], const Put& put) {
  constexpr int half = prime / 2;
  constexpr int most_at_once = 6;
  constexpr int groups = (half + most_at_once - 1) / most_at_once;
  constexpr int at_once = (half + groups - 1) / groups;
  constexpr auto known = GeneratorPowers<Real, prime>::make();
  const auto& powers = generator_powers<Real, prime>;

  Real sum = values[0].re;
  DTFFT_UNROLL
  for (int j = 1; j <= half; ++j) {
    sum += values[j].re;
  }
  put(0, sum);

  DTFFT_NO_UNROLL
  for (int first = 0; first < half; first += at_once) {
    Real even[at_once] = {};
    Real odd[at_once] = {};
    DTFFT_UNROLL
    for (int group = 0; group < groups; ++group) {
      if (starts_part(group)) {
        DTFFT_UNROLL
        for (int a = group * at_once; a < (group + 1) * at_once && a < half; ++a) {
          const int j = known.residue[a];
          const Complex<Real> value = j <= half ? values[j] : values[prime - j].conjugate();
          DTFFT_UNROLL
          for (int b = 0; b < at_once; ++b) {
            const Complex<Real> root = powers.root[first + a + b];
            even[b] = Arithmetic<Real>::fused(value.re, root.re, even[b]);
            odd[b] = Arithmetic<Real>::fused(value.im, root.im, odd[b]);
          }
        }
      }
    }
    DTFFT_UNROLL
    for (int b = 0; b < at_once; ++b) {  // Those beyond `half` repeat the first ones.
      const int k = powers.residue[first + b];
      put(k, values[0].re + even[b] + odd[b]);
      put(prime - k, values[0].re + even[b] - odd[b]);
    }
  }
}

}  // namespace dtfft::detail
