#pragma once

#include "kernels/fft/cpu/lanes.hpp"

namespace dtfft::detail::cpu {

/// What is done to a tile element by element: the LineRules, and Products.
template <class Number>
class TileRules {
 public:
  static RuleKernels of(LineKind kind, bool halved) {
    constexpr int kinds = static_cast<int>(LineKind::dst4) + 1 - first_real_kind;
    return select(2 * (static_cast<int>(kind) - first_real_kind) + (halved ? 1 : 0),
                  std::make_integer_sequence<int, 2 * kinds>{});
  }

  DTFFT_KERNEL static void multiply(const Product& product, Lookahead& ahead) {
    const Tile<Number> from(product.from);
    const Tile<Number> to(product.to);
    const auto* const values = static_cast<const Value*>(product.factors);
    const auto* const constants = static_cast<const Constant*>(product.factors);
    if (product.type == Factors::complex_numbers) {
      each(product.elements, 1, ahead, [=](Index i) { to.put_complex(i, from.complex(i).times(values[i])); });
    } else {
      each(product.elements, 1, ahead, [=](Index i) { to.put_complex(i, from.complex(i).times(constants[i])); });
    }
  }

  static void clear(const TileLines& lines, Index first, Index reals) {
    const Tile<Number> tile(lines);
    for (Index i = first; i < first + reals; ++i) {
      tile[i] = Number{};
    }
  }

 private:
  using Value = Complex<Number>;
  using Constant = Complex<RealOf<Number>>;

  static constexpr int first_real_kind = static_cast<int>(LineKind::r2c);

  /// A line as the LineRules read and write it.
  struct Line {
    Tile<Number> tile;
    Index parts;
    Index part;

    [[nodiscard]] DTFFT_INLINE Number real(Index i) const { return tile[parts * i + part]; }
    [[nodiscard]] DTFFT_INLINE Value pair(Index j) const { return {real(2 * j), real(2 * j + 1)}; }
    [[nodiscard]] DTFFT_INLINE Value complex(Index i) const { return tile.complex(i); }

    DTFFT_INLINE void put_real(Index i, const Number& value) const { tile[parts * i + part] = value; }
    DTFFT_INLINE void put_complex(Index i, const Value& value) const { tile.put_complex(i, value); }
    DTFFT_INLINE void put_pair(Index j, const Value& value) const {
      put_real(2 * j, value.re);
      put_real(2 * j + 1, value.im);
    }
  };

  /// Calls `body`, which works on `elements` elements, for each index below `count`.
  template <class Body>
  static DTFFT_INLINE void each(Index count, Index elements, Lookahead& ahead, Body body) {
    constexpr Index between_prefetches = 8;
    Prefetcher<Number> prefetcher(ahead, between_prefetches * elements);
    for (Index i = 0; i < count; ++i) {
      body(i);
      if (i % between_prefetches == 0) {
        prefetcher.step();
      }
    }
  }

  template <LineKind kind, bool halved>
  static DTFFT_INLINE LineRules<Number, kind, halved> rules_for(const RuleCall& call) {
    return {call.n, static_cast<const Constant*>(call.halves), static_cast<const Constant*>(call.shifts)};
  }

  template <LineKind kind, bool halved>
  DTFFT_KERNEL static void before(const RuleCall& call, Lookahead& ahead) {
    const auto rules = rules_for<kind, halved>(call);
    const Line line{Tile<Number>(call.line), call.parts, call.part};
    const Tile<Number> core(call.core);
    const int length = core_length(kind, call.n);
    if constexpr (pairs_input(kind, halved)) {
      each(length / 2 + 1, 2, ahead, [=](int k) {
        Value first;
        Value second;
        rules.input_pair(line, k, first, second);
        core.put_complex(length - k, second);  // For k = 0, into the spare element.
        core.put_complex(k, first);
      });
    } else {
      each(length, 1, ahead, [=](int j) { core.put_complex(j, rules.input(line, j)); });
    }
  }

  template <LineKind kind, bool halved>
  DTFFT_KERNEL static void after(const RuleCall& call, Lookahead& ahead) {
    const auto rules = rules_for<kind, halved>(call);
    const Line line{Tile<Number>(call.line), call.parts, call.part};
    const Tile<Number> core(call.core);
    const int length = core_length(kind, call.n);
    if constexpr (pairs_output(kind, halved)) {
      each(length / 2 + 1, 2, ahead,
           [=](int k) { rules.output_pair(line, k, core.complex(k), core.complex(k == 0 ? 0 : length - k)); });
    } else {
      each(length, 1, ahead, [=](int k) { rules.output(line, k, core.complex(k)); });
    }
  }

  template <int i>
  static constexpr RuleKernels kernels_at() {
    constexpr auto kind = static_cast<LineKind>(first_real_kind + i / 2);
    constexpr bool halved = i % 2 == 1 || kind == LineKind::dct1 || kind == LineKind::dst1;
    return {before<kind, halved>, after<kind, halved>};
  }

  template <int... i>
  static RuleKernels select(int index, std::integer_sequence<int, i...> /*all*/) {
    static constexpr RuleKernels kernels[] = {kernels_at<i>()...};
    return kernels[index];
  }
};

}  // namespace dtfft::detail::cpu
