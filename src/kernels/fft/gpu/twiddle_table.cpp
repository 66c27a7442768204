#include "kernels/fft/gpu/twiddle_table.hpp"

#include <span>

#include "kernels/fft/gpu/core_steps.hpp"

namespace dtfft::detail {
namespace {

/// What the steps of one transform use. The first step has none.
Twiddles step_twiddles(const std::vector<int>& radices) {
  Twiddles table;
  Index done = radices[0];
  for (std::size_t step = 1; step < radices.size(); ++step) {
    const int radix = radices[step];
    for (int r = 1; r < radix; ++r) {
      for (Index k = 0; k < done; ++k) {
        table.push_back(root_of_unity(r * k, done * radix));
      }
    }
    done *= radix;
  }
  return table;
}

/// The same for the turn kernel, whose last step has none.
Twiddles turn_twiddles(const std::vector<int>& radices, Index span) {
  Twiddles table;
  for (const int radix : radices) {
    for (int r = 1; r < radix && span > radix; ++r) {
      for (Index j = 0; j < span / radix; ++j) {
        table.push_back(root_of_unity(r * j, span));
      }
    }
    span /= radix;
  }
  return table;
}

/// The first `count` roots of an order, or their conjugates.
Twiddles first_roots(Index count, Index order, bool are_conjugate) {
  Twiddles table;
  for (Index k = 0; k < count; ++k) {
    table.push_back(root_of_unity(are_conjugate ? order - k : k, order));
  }
  return table;
}

/// What mirrored_fft.cuh multiplies twice a column's modes by. A sine transform's results are imaginary without the i.
Twiddles mirrored_twiddles(LineKind kind, Index height, Index width) {
  const std::complex<long double> unit = kind == LineKind::dst1 ? std::complex(0.0L, 1.0L) : 1.0L;
  Twiddles table;
  for (Index k = 0; 2 * k <= height; ++k) {
    for (Index j = 0; 2 * j <= width; ++j) {
      const bool stands_for_two = width % 2 == 1 && j > 0;
      table.push_back((stands_for_two ? 1.0L : 0.5L) * unit * root_of_unity(j * k, height * width));
    }
  }
  return table;
}

/// exp(-πi j² / n). Mode k is chirp k times the convolution of the conjugate chirp with the line times the chirp.
Twiddles chirp_of(Index n) {
  Twiddles table;
  for (Index j = 0; j < n; ++j) {
    table.push_back(root_of_unity(j * j, 2 * n));
  }
  return table;
}

/// The DFT of a line, in the precision of the tables. Its length divides the order of the `roots`.
Twiddles spectrum_of(const Twiddles& line, const Twiddles& roots) {
  const std::size_t length = line.size();
  if (length == 1) {
    return line;
  }
  std::size_t radix = 2;
  while (length % radix != 0) {
    ++radix;
  }
  Twiddles spectrum(length);
  Twiddles part(length / radix);
  for (std::size_t r = 0; r < radix; ++r) {
    for (std::size_t j = 0; j < part.size(); ++j) {
      part[j] = line[j * radix + r];
    }
    const Twiddles modes = spectrum_of(part, roots);
    for (std::size_t k = 0; k < length; ++k) {
      spectrum[k] += modes[k % modes.size()] * roots[r * k % length * (roots.size() / length)];
    }
  }
  return spectrum;
}

/// The spectrum of the conjugate chirp, wrapped around so many points, and divided by them.
Twiddles filter_of(const Twiddles& chirp, Index points) {
  Twiddles line(points);
  for (Index j = 0; j < std::ssize(chirp); ++j) {
    line[j] = line[(points - j) % points] = std::conj(chirp[j]) / static_cast<long double>(points);
  }
  return spectrum_of(line, first_roots(points, points, false));
}

template <class Real>
std::vector<std::byte> rounded(const Twiddles& values) {
  const std::vector<std::complex<Real>> numbers(values.begin(), values.end());
  const auto bytes = std::as_bytes(std::span(numbers));
  return {bytes.begin(), bytes.end()};
}

}  // namespace

TwiddleTable::TwiddleTable(const LineList& list, const LineChoice& choice) {
  const auto append = [&](const Twiddles& more) {
    values_.insert(values_.end(), more.begin(), more.end());
    return std::ssize(values_) - std::ssize(more);
  };
  const CoreMethod method = core_method(list.kind, list.length, choice.radices);
  if (list.method == LineMethod::turn) {
    append(turn_twiddles(choice.radices, list.core()));
  } else if (method == CoreMethod::mirrored) {
    append(mirrored_twiddles(list.kind, choice.radices[0], choice.radices[1]));
  } else {
    append(step_twiddles(choice.radices));
  }
  if (method == CoreMethod::convolution) {
    append(step_twiddles({choice.radices.rbegin(), choice.radices.rend()}));
    chirp = append(chirp_of(list.core()));
    core_ = list.core();
    convolution_ = CoreSteps(list.kind, list.length, choice.radices).slots;
  }
  const bool turns_real_lines = list.method == LineMethod::turn && !is_complex(list.kind);
  halves =
      append(turns_real_lines ? first_roots(list.core(), list.length, false) : half_twiddles(list.kind, list.length));
  shifts = append(shift_twiddles(list.kind, list.length));
  second_shifts = list.second_kind ? append(shift_twiddles(*list.second_kind, list.length)) : shifts;
  rotations = append(first_roots(list.whole_length, list.whole_length, list.kind != LineKind::forward));
  filter = std::ssize(values_);
}

std::vector<std::byte> TwiddleTable::bytes(Precision precision) const {
  Twiddles all = values_;
  if (convolution_ > 0) {
    const Twiddles spectrum = filter_of(chirp_of(core_), convolution_);
    all.insert(all.end(), spectrum.begin(), spectrum.end());
  }
  return precision == Precision::float32 ? rounded<float>(all) : rounded<double>(all);
}

}  // namespace dtfft::detail
