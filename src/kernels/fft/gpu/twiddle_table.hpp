#pragma once

#include "kernels/fft/common/twiddles.hpp"
#include "kernels/fft/gpu/line_choice.hpp"
#include "kernels/fft/gpu/line_list.hpp"

namespace dtfft::detail {

/// All twiddle factors of a kernel, in one table: those of its steps first.
class TwiddleTable {
 public:
  TwiddleTable(const LineList& list, const LineChoice& choice);

  Index chirp = 0;   ///< Where the factors of a convolution's points begin.
  Index halves = 0;  ///< Where the tables of LineRules begin.
  Index shifts = 0;
  Index second_shifts = 0;
  Index rotations = 0;  ///< Where all roots of LineList::whole_length begin.
  Index filter = 0;     ///< Where the factors of a convolution's spectrum begin.

  /// In the list's precision.
  [[nodiscard]] std::vector<std::byte> bytes(Precision precision) const;

 private:
  Twiddles values_;  ///< Without the filter, which takes long to calculate and which a kernel's source does not need.
  Index core_ = 0;
  Index convolution_ = 0;  ///< Its length, or 0.
};

}  // namespace dtfft::detail
