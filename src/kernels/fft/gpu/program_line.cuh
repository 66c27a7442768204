#pragma once

#include "kernels/fft/gpu/global_line.cuh"
#include "kernels/pointwise/program.cuh"

namespace dtfft::detail {

/// Where a formula's Program runs along one line. A transform counts all of its points or modes as `n`. The Program
/// counts the caller's slots: the first `low`, the last `high`, and perhaps a zero slot between them.
template <class Spec>
class ProgramLine {
 public:
  DTFFT_INLINE ProgramLine(const Lines& lines, unsigned number) : place_(lines, number) {}

  /// Whether it has a value that a transform gives or takes.
  static DTFFT_INLINE bool keeps(int n) { return n < Spec::low || n >= Spec::full - Spec::high; }

  /// Whether the Program runs there. The zero slot stands in the place of the first mode that is dropped.
  static DTFFT_INLINE bool runs_at(int n) { return n < Spec::slots - Spec::high || n >= Spec::full - Spec::high; }

  static DTFFT_INLINE int point_in(int slot) { return slot < Spec::slots - Spec::high ? slot : slot + dropped; }

  /// Where the Program does not run, it is that of slot 0, so that loads need no branch.
  [[nodiscard]] DTFFT_INLINE Site site_of(int n) const {
    Site site;
    DTFFT_UNROLL
    for (int digit = 0; digit < 3; ++digit) {
      site.index[Spec::axis_of_digit(digit)] = place_.digits[digit];
    }
    site.index[Spec::axis] = n < Spec::slots - Spec::high ? n : (runs_at(n) ? n - dropped : 0);
    return site;
  }

  /// Stores and reduces what the Program has made of one point.
  template <class Totals>
  DTFFT_INLINE void take_effect(const typename Spec::Formula::Arguments& arguments, int n,
                                const typename Spec::Formula::Values& values, Totals& totals) const {
    if (Spec::Formula::has_effects && runs_at(n) && !place_.repeats) {
      Spec::Formula::store(arguments, site_of(n), values);
      totals.add(values);
    }
  }

  [[nodiscard]] DTFFT_INLINE bool is_imaginary_part() const { return place_.part == 1; }

 private:
  static constexpr int dropped = Spec::full - Spec::slots;

  LinePlace<Spec> place_;
};

}  // namespace dtfft::detail
