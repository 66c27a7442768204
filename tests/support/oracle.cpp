#include "support/oracle.hpp"

#include <cmath>
#include <cstring>
#include <numbers>

namespace dtfft::test {
namespace {

/// What input j adds to output k of the full, unscaled forward transform of length n.
Value coefficient(Transform transform, Index n, Index k, Index j) {
  const auto wave = [&](long double j_shift, long double k_shift, Index period) {
    return half_turns((static_cast<long double>(j) + j_shift) * (static_cast<long double>(k) + k_shift), period);
  };
  switch (transform) {
    case Transform::dft:
      return half_turns(static_cast<long double>(-2 * j * k), n);
    case Transform::r2hc: {
      const Value w = half_turns(static_cast<long double>(2 * j * k), n);
      return 2 * k <= n ? w.real() : w.imag();
    }
    case Transform::dct1:
      return (j == 0 || j == n - 1 ? 1 : 2) * wave(0, 0, n - 1).real();
    case Transform::dct2:
      return 2 * wave(0.5, 0, n).real();
    case Transform::dct3:
      return (j == 0 ? 1 : 2) * wave(0, 0.5, n).real();
    case Transform::dct4:
      return 2 * wave(0.5, 0.5, n).real();
    case Transform::dst1:
      return 2 * wave(1, 1, n + 1).imag();
    case Transform::dst2:
      return 2 * wave(0.5, 1, n).imag();
    case Transform::dst3:
      return (j == n - 1 ? 1 : 2) * wave(1, 0.5, n).imag();
    case Transform::dst4:
      return 2 * wave(0.5, 0.5, n).imag();
    case Transform::none:
      break;
  }
  return j == k ? 1 : 0;
}

/// What mode k adds to point j of the unscaled backward transform. In a half spectrum it stands for mode -k too.
Value inverse_coefficient(Transform transform, Index n, Index j, Index k, bool half_spectrum) {
  const long double twins = k == 0 || 2 * k == n ? 1 : 2;
  switch (transform) {
    case Transform::dft:
      return std::conj(coefficient(transform, n, k, j)) * (half_spectrum ? twins : 1);
    case Transform::r2hc:
      return coefficient(transform, n, k, j) * twins;
    case Transform::dct2:
      return coefficient(Transform::dct3, n, j, k);
    case Transform::dct3:
      return coefficient(Transform::dct2, n, j, k);
    case Transform::dst2:
      return coefficient(Transform::dst3, n, j, k);
    case Transform::dst3:
      return coefficient(Transform::dst2, n, j, k);
    default:
      return coefficient(transform, n, j, k);
  }
}

bool holds_physical(Space space) { return space == Space::physical || space > Space::z_pencil; }

bool is_fourier(Transform transform) { return transform == Transform::dft || transform == Transform::r2hc; }

/// The axis's factor of N.
Index logical_length(Transform transform, Index n) {
  if (transform == Transform::none) {
    return 1;
  }
  if (is_fourier(transform)) {
    return n;
  }
  return 2 * (n + (transform == Transform::dst1 ? 1 : 0) - (transform == Transform::dct1 ? 1 : 0));
}

/// Where a slot of spectral space lies in the full transform, or -1 if it is written as 0 and ignored.
Index mode_of(const Problem& problem, int axis, Index slot) {
  if (problem.options.modes.empty() || !is_fourier(problem.transform(axis))) {
    return slot;
  }
  const Index kept = problem.options.modes[axis];
  if (2 * slot == kept) {
    return problem.options.nyquist == Nyquist::split ? slot : -1;
  }
  return 2 * slot < kept ? slot : problem.dims[axis] - (kept - slot);
}

long double scale(const Problem& problem, int axis, Direction direction) {
  const auto n = static_cast<long double>(logical_length(problem.transform(axis), problem.dims[axis]));
  if (problem.options.normalize == Normalize::ortho) {
    return 1 / std::sqrt(n);
  }
  return problem.options.normalize == (direction == Direction::forward ? Normalize::forward : Normalize::backward)
             ? 1 / n
             : 1;
}

/// Row after row, with a row per output.
std::vector<Value> axis_matrix(const Problem& problem, int axis, Direction direction) {
  const Transform transform = problem.transform(axis);
  const Index n = problem.dims[axis];
  const Index slots = problem.extents(Space::spectral)[axis];
  const Index points = problem.extents(Space::physical)[axis];
  const long double factor = scale(problem, axis, direction);
  std::vector<Value> matrix(points * slots);
  for (Index slot = 0; slot < slots; ++slot) {
    const Index k = mode_of(problem, axis, slot);
    const bool is_split = is_fourier(transform) && !problem.options.modes.empty() &&
                          2 * slot == problem.options.modes[axis] && 2 * slot < n;
    for (Index j = 0; j < points && k >= 0; ++j) {
      if (is_split) {  // The waves of two opposite wavenumbers add up to twice a cosine.
        const long double cosine = factor * half_turns(static_cast<long double>(2 * j * k), n).real();
        if (direction == Direction::forward) {
          matrix[slot * points + j] = 2 * cosine;
        } else {
          matrix[j * slots + slot] = cosine;
        }
      } else if (direction == Direction::forward) {
        matrix[slot * points + j] = factor * coefficient(transform, n, k, j);
      } else {
        matrix[j * slots + slot] =
            factor * inverse_coefficient(transform, n, j, k, problem.kind == Kind::r2c && axis == 0);
      }
    }
  }
  return matrix;
}

Values along(int axis, const std::vector<Value>& matrix, const Values& in) {
  const Index columns = in.extents[axis];
  const Index rows = std::ssize(matrix) / columns;
  Triple extents = in.extents;
  extents[axis] = rows;
  Values out{extents, in.batch};
  const Index inner = (axis > 0 ? extents[0] : 1) * (axis > 1 ? extents[1] : 1);
  for (Index i = 0; i < std::ssize(out.data); ++i) {
    const Value* row = &matrix[i / inner % rows * columns];
    const Value* line = &in.data[i / inner / rows * columns * inner + i % inner];
    long double real = 0;
    long double imag = 0;
    for (Index j = 0; j < columns; ++j) {
      real += row[j].real() * line[j * inner].real() - row[j].imag() * line[j * inner].imag();
      imag += row[j].real() * line[j * inner].imag() + row[j].imag() * line[j * inner].real();
    }
    out.data[i] = {real, imag};
  }
  long double squares = 0;
  for (const Value& entry : matrix) {
    squares += std::norm(entry);
  }
  out.typical = in.typical * std::sqrt(squares / static_cast<long double>(rows));
  return out;
}

}  // namespace

Transform Problem::transform(int axis) const {
  if (options.transforms.empty()) {
    return kind == Kind::r2r ? Transform::dct2 : Transform::dft;
  }
  return options.transforms[axis];
}

Triple Problem::extents(Space space) const {
  Triple result{1, 1, 1};
  for (int axis = 0; axis < std::ssize(dims); ++axis) {
    const bool cut = space == Space::spectral && !options.modes.empty() && transform(axis) != Transform::none;
    result[axis] = cut ? options.modes[axis] : dims[axis];
    result[axis] = holds_physical(space) && !options.support.empty() ? options.support[axis] : result[axis];
  }
  if (kind == Kind::r2c && !holds_physical(space)) {
    result[0] = result[0] / 2 + 1;
  }
  return result;
}

std::array<Ghost, 3> Problem::ghosts(Space space) const {
  std::array<Ghost, 3> result{};
  const std::vector<Ghost>& given = space == Space::physical ? options.ghost : options.pencil_ghost;
  for (std::size_t axis = 0; axis < given.size() && space != Space::spectral; ++axis) {
    result[axis] = given[axis];
  }
  return result;
}

bool Problem::is_complex(Space space) const {
  return kind == Kind::c2c || (kind == Kind::r2c && !holds_physical(space));
}

std::vector<Space> Problem::spaces() const {
  std::vector<Space> all{Space::physical, Space::spectral, Space::x_pencil, Space::y_pencil, Space::z_pencil};
  all.resize(2 + dims.size());
  all.insert(all.end(), {Space::physical_x_pencil, Space::physical_y_pencil, Space::physical_z_pencil});
  all.resize(2 + 2 * dims.size());
  return all;
}

void put_value(std::byte* to, Precision precision, bool is_complex, Value value) {
  const std::complex<float> narrow(value);
  const std::complex<double> wide(value);
  const bool single = precision == Precision::float32;
  std::memcpy(to, single ? static_cast<const void*>(&narrow) : &wide,
              (single ? sizeof narrow : sizeof wide) / (is_complex ? 1 : 2));
}

Value get_value(const std::byte* from, Precision precision, bool is_complex) {
  std::array<float, 2> narrow{};
  std::array<double, 2> wide{};
  const bool single = precision == Precision::float32;
  std::memcpy(single ? static_cast<void*>(narrow.data()) : wide.data(), from,
              (single ? sizeof narrow : sizeof wide) / (is_complex ? 1 : 2));
  return single ? Value(narrow[0], narrow[1]) : Value(wide[0], wide[1]);
}

Value half_turns(long double a, Index b) {
  const auto half = static_cast<long double>(b);
  const auto compute = [&] {
    return std::polar(1.0L, std::numbers::pi_v<long double> * std::fmod(a, 2 * half) / half);
  };
  constexpr Index largest_remembered = 1 << 12;
  if (b > largest_remembered) {
    return compute();
  }
  // A matrix has each of them many times. Zero stands for one that is not known yet.
  thread_local std::vector<Value> known;
  if (std::ssize(known) != 8 * b) {
    known.assign(8 * b, 0);
  }
  const Index quarters = static_cast<Index>(static_cast<double>(4 * a)) % (8 * b);
  Value& value = known[quarters < 0 ? quarters + 8 * b : quarters];
  return value == Value{} ? value = compute() : value;
}

std::vector<Value> direct_line(Transform transform, Direction direction, bool halves, Index n,
                               const std::vector<Value>& in) {
  const bool forward = direction == Direction::forward;
  std::vector<Value> out(halves && forward ? n / 2 + 1 : n);
  for (Index j = 0; j < std::ssize(in); ++j) {
    for (Index k = 0; in[j] != Value{} && k < std::ssize(out); ++k) {
      const Value term =
          in[j] * (forward ? coefficient(transform, n, k, j) : inverse_coefficient(transform, n, k, j, halves));
      out[k] += halves && !forward ? term.real() : term;
    }
  }
  return out;
}

Values direct_forward(const Problem& problem, Values physical) {
  for (int axis = 0; axis < std::ssize(problem.dims); ++axis) {
    physical = along(axis, axis_matrix(problem, axis, Direction::forward), physical);
  }
  return physical;
}

Values direct_backward(const Problem& problem, Values spectrum) {
  for (int axis = static_cast<int>(problem.dims.size()) - 1; axis >= 0; --axis) {
    spectrum = along(axis, axis_matrix(problem, axis, Direction::backward), spectrum);
  }
  // Taking the real part last is what irfftn does with a spectrum that is not Hermitian.
  for (Value& value : spectrum.data) {
    value = problem.kind == Kind::c2c ? value : value.real();
  }
  return spectrum;
}

Values direct_convolve(const Problem& problem, const Values& multiplier, Values physical) {
  Values spectrum = direct_forward(problem, std::move(physical));
  for (std::size_t i = 0; i < spectrum.data.size(); ++i) {
    spectrum.data[i] *= multiplier.data[i % multiplier.data.size()];
  }
  spectrum.typical *= multiplier.typical;
  return direct_backward(problem, std::move(spectrum));
}

}  // namespace dtfft::test
