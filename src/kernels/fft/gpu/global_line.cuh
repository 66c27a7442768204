#pragma once

#include "kernels/fft/common/butterflies.cuh"
#include "kernels/fft/gpu/intrinsics.cuh"
#include "kernels/fft/gpu/line_blocks.cuh"

// One line of an Operand in a GPU's global memory. side_source.cpp writes a struct `Side` for each Operand.
namespace dtfft::detail {

/// Where a line lies among those of its launch. A line past the end repeats the last one, and stores the same values.
/// That spares every store a branch.
template <class Spec>
struct LinePlace {
  DTFFT_INLINE LinePlace(const Lines& lines, unsigned number)
      : part(number % Spec::parts), repeats(number >= lines.count) {
    number = (repeats ? lines.count - 1 : number) / Spec::parts;
    digits[0] = take_digit(number, lines.extent[0]);
    digits[1] = take_digit(number, lines.extent[1]);
    digits[2] = number;
  }

  unsigned digits[3];
  unsigned part;  ///< A real transform of complex data takes the real and imaginary parts for two lines.
  bool repeats;
};

template <class Spec, class Side>
class GlobalLine {
 public:
  using Real = typename Spec::Real;
  using Value = Complex<Real>;

  static constexpr bool is_shared = false;
  static constexpr bool threads_follow_points = Side::threads_follow_points;

  template <class Arguments>
  DTFFT_INLINE GlobalLine(const Arguments& arguments, unsigned number)
      : blocks_(Side::blocks_in(arguments)),
        twiddles_(static_cast<const Value*>(arguments.lines.twiddles)),
        scale_(static_cast<Real>(arguments.lines.scale)),
        first_fourth_(arguments.lines.first_fourth),
        place_(arguments.lines, number) {}

  /// The same line of one of a Program's fields. Those are counted by the last digit.
  [[nodiscard]] DTFFT_INLINE GlobalLine of_field(int field) const {
    GlobalLine line = *this;
    if constexpr (Side::fields > 1) {
      line.blocks_.go_to_field(field);
      line.place_.digits[2] = field;
    }
    return line;
  }

  /// Whether point n lies in memory, as a mode that is dropped does not.
  [[nodiscard]] DTFFT_INLINE bool holds(int n) const {
    return Side::segment_of(n) >= 0 && !(Side::has_zeros && blocks_.is_zero(place_.digits, n));
  }

  [[nodiscard]] DTFFT_INLINE Real real(int n) const {
    return holds(n) ? Real(load<Side::cache_policy>(at<Stored>(n))) : Real(0);
  }

  [[nodiscard]] DTFFT_INLINE Value complex(int n) const {
    const Pair pair = holds(n) ? load<Side::cache_policy>(at<Pair>(n)) : Pair{0, 0};
    return {pair.x, pair.y};
  }

  [[nodiscard]] DTFFT_INLINE Value pair(int j) const {
    return Side::has_aligned_pairs ? complex(2 * j) : Value{real(2 * j), real(2 * j + 1)};
  }

  DTFFT_INLINE void prefetch(int n) const {
    if (holds(n)) {
      prefetch_to_l2(at<Stored>(n));
    }
  }

  DTFFT_INLINE void put_real(int n, Real value) const {
    if (is_stored(n)) {
      store<Side::cache_policy>(at<Stored>(n), finished(n, value));
    }
  }

  DTFFT_INLINE void put_complex(int n, Value value) const {
    if constexpr (Spec::rotates) {
      value = value.times(twiddles_[Spec::rotations + n * (first_fourth_ + place_.digits[Spec::fourth_digit])]);
    }
    if (is_stored(n)) {
      store<Side::cache_policy>(at<Pair>(n), Pair{finished(n, value.re), finished(n, value.im)});
    }
  }

  DTFFT_INLINE void put_pair(int j, const Value& value) const {
    if constexpr (Side::has_aligned_pairs) {
      put_complex(2 * j, value);
    } else {
      put_real(2 * j, value.re);
      put_real(2 * j + 1, value.im);
    }
  }

 private:
  using Stored = typename Side::Stored;  ///< The type of the numbers in memory.
  using Pair = typename Words<Stored>::Pair;

  /// If a Program changes what it reads, a repeated line may come to other values.
  [[nodiscard]] DTFFT_INLINE bool is_stored(int n) const {
    return Side::segment_of(n) >= 0 && !(Spec::skips_repeats && place_.repeats);
  }

  template <class Word>
  [[nodiscard]] DTFFT_INLINE Word* at(int n) const {
    const unsigned long long part_offset = Side::reads_whole_elements ? 0 : place_.part * sizeof(Stored);
    return static_cast<Word*>(__cvta_global_to_generic(blocks_.address(place_.digits, part_offset, n)));
  }

  [[nodiscard]] DTFFT_INLINE Stored finished(int n, Real value) const {
    return holds(n) ? Stored(Spec::scales ? value * scale_ : value) : Stored(0);
  }

  typename Side::Blocks blocks_;
  const Value* twiddles_;
  Real scale_;
  unsigned first_fourth_;
  LinePlace<Spec> place_;
};

}  // namespace dtfft::detail
