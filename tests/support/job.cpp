#include "support/job.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "support/names.hpp"

namespace dtfft::test {

using Type = Operation::Type;

double& largest_error(Precision precision) {
  thread_local std::array<double, 2> largest{};
  return largest[static_cast<int>(precision)];
}

std::string to_string(Space space) { return detail::name_of(space); }

std::string to_string(Operation operation) {
  constexpr std::array names{"forward", "backward", "convolve", "transpose", "halo fill", "halo add"};
  return fmt::format("{} from {} to {}", names[static_cast<int>(operation.type)], to_string(operation.from),
                     to_string(operation.to));
}

Job::Job(const Problem& problem, const AnyPlan& plan, MPI_Comm comm, Operation operation, std::uint64_t seed,
         Placement placement)
    : problem_(&problem),
      comm_(comm),
      operation_(operation),
      placement_(placement),
      from_{plan.layout(operation.from)},
      to_{plan.layout(operation.to)},
      spectral_{plan.layout(Space::spectral)} {
  const Options& options = problem.options;
  const Index shift = placement.misaligned ? problem.real_bytes() : 0;
  from_.starts = field_starts(operation.from, from_.layout, Random(seed));
  to_.starts = field_starts(operation.to, to_.layout, Random(placement.in_place || is_halo() ? seed : seed + 1));
  if (placement.one_input) {
    std::ranges::fill(from_.starts, 0);
  }
  const Index multiplier_bytes = spectral_.layout.size * problem.real_bytes() * (has_complex_multiplier() ? 2 : 1);
  Index in_bytes = (std::ranges::max(from_.starts) + from_.layout.size) * problem.element_bytes(operation.from);
  if (placement.input_is_multiplier) {
    in_bytes = std::max(in_bytes, multiplier_bytes);
  }
  const Index out_bytes = (std::ranges::max(to_.starts) + to_.layout.size) * problem.element_bytes(operation.to);
  if (placement.in_place || is_halo()) {
    out_.emplace(options.device, std::max(in_bytes, out_bytes), shift);
  } else {
    in_.emplace(options.device, in_bytes, shift);
    out_.emplace(options.device, out_bytes, 3 * shift);
  }

  Random random(seed);
  fill_input(random);
  if (operation.type == Type::forward) {
    expected_ = direct_forward(problem, expected_);
  } else if (operation.type == Type::backward) {
    expected_ = direct_backward(problem, expected_);
  } else if (placement.input_is_multiplier) {
    expected_ = direct_convolve(problem, multiplier_in_input(), expected_);
  } else if (operation.type == Type::convolve) {
    multiplier_.emplace(options.device, multiplier_bytes, shift);
    const Values factors =
        fill(*multiplier_, spectral_, {problem.extents(Space::spectral)}, has_complex_multiplier(), random);
    expected_ = direct_convolve(problem, factors, expected_);
  } else if (operation.type == Type::halo_add) {
    fill_ghosts_to_add(random);
  }
}

bool Job::is_halo() const { return operation_.type == Type::halo_fill || operation_.type == Type::halo_add; }

std::vector<Index> Job::field_starts(Space space, const Layout& layout, Random random) const {
  std::vector<Index> starts(placement_.fields.value_or(problem_->options.batch));
  std::iota(starts.begin(), starts.end(), 0);
  Index step = layout.size;
  if (placement_.fields) {
    const Index longer = std::max(from_.layout.size * problem_->element_bytes(operation_.from),
                                  to_.layout.size * problem_->element_bytes(operation_.to));
    const bool interleaves = placement_.interleaved && problem_->options.layouts.contains(space);
    if (!interleaves || random.one_in(3)) {  // Fields that interleave in their order take another path.
      random.shuffle(starts);
    }
    step = interleaves ? 1 : (longer / 16 + 2) * 16 / problem_->element_bytes(space);
  }
  for (Index& start : starts) {
    start *= step;
  }
  return starts;
}

Arguments Job::arguments() {
  const Index batch = placement_.fields ? 1 : problem_->options.batch;
  Arguments given{.fields = placement_.fields, .sides = placement_.sides};
  in_fields_.clear();
  out_fields_.clear();
  for (Index field = 0; field < placement_.fields.value_or(0); ++field) {
    in_fields_.push_back(input().data() + from_.starts[field] * problem_->element_bytes(operation_.from));
    out_fields_.push_back(out_->data() + to_.starts[field] * problem_->element_bytes(operation_.to));
  }
  if (!is_halo() && (from_.layout.volume() > 0 || (!in_ && to_.layout.volume() > 0))) {
    given.in = input().data();
    given.in_fields = in_fields_.data();
    given.in_size = from_.layout.size * batch;
  }
  if (to_.layout.volume() > 0 || (!in_ && from_.layout.volume() > 0)) {
    given.out = out_->data();
    given.out_fields = out_fields_.data();
    given.out_size = to_.layout.size * batch;
  }
  if (operation_.type == Type::convolve && spectral_.layout.volume() > 0) {
    given.multiplier = multiplier_ ? multiplier_->data() : input().data();
    given.multiplier_size = spectral_.layout.size;
  }
  return given;
}

/// The ghost cells that count as part of the grid.
std::array<Ghost, 3> Job::wall_ghosts() const {
  std::array<Ghost, 3> walls{};
  const std::vector<bool>& periodic = problem_->options.periodic;
  for (std::size_t axis = 0; axis < periodic.size() && is_halo() && placement_.sides >= Sides::walls; ++axis) {
    walls[axis] = periodic[axis] ? Ghost{} : problem_->ghosts(operation_.to)[axis];
  }
  return walls;
}

// Other ghost cells beyond a side that does not wrap have no owner, and are not visited.
void Job::for_cells(const Array& array, const Values& values, bool with_ghosts, const Visit& visit) const {
  const Layout& layout = array.layout;
  const auto walls = wall_ghosts();
  const std::vector<bool>& periodic = problem_->options.periodic;
  std::array<Ghost, 3> owned{};  // How far each reaches beyond the Box.
  std::array<Ghost, 3> held{};
  Triple grown{};
  for (int axis = 0; axis < 3; ++axis) {
    const Index points = values.extents[axis] - walls[axis].low - walls[axis].high;
    const unsigned sides = with_ghosts ? static_cast<unsigned>(placement_.sides) >> 2 * axis : 0;
    const Ghost ghost = problem_->ghosts(operation_.to)[axis];
    owned[axis] = {layout.start[axis] == 0 ? walls[axis].low : 0,
                   layout.start[axis] + layout.count[axis] == points ? walls[axis].high : 0};
    held[axis] = {(sides & 1) != 0 ? ghost.low : owned[axis].low, (sides & 2) != 0 ? ghost.high : owned[axis].high};
    grown[axis] = layout.count[axis] == 0 ? 0 : held[axis].low + layout.count[axis] + held[axis].high;
  }
  for (Index n = 0; n < grown[0] * grown[1] * grown[2]; ++n) {
    const Triple local{n % grown[0], n / grown[0] % grown[1], n / grown[0] / grown[1]};
    Triple owner{};
    Index position = layout.offset;
    bool ghost = false;
    bool has_owner = true;
    for (int axis = 0; axis < 3; ++axis) {
      const Index i = local[axis] - held[axis].low;
      const Index global = walls[axis].low + layout.start[axis] + i;
      const Index extent = values.extents[axis];
      owner[axis] = (global % extent + extent) % extent;
      position += i * layout.stride[axis];
      ghost = ghost || i < -owned[axis].low || i >= layout.count[axis] + owned[axis].high;
      has_owner = has_owner && (owner[axis] == global || periodic.empty() || periodic[axis]);
    }
    for (Index field = 0; has_owner && field < values.batch; ++field) {
      visit(position + array.starts[field], values.index(owner, field), ghost);
    }
  }
}

void Job::store(Guarded& buffer, Index position, bool is_complex, Value value) const {
  const Index bytes = problem_->real_bytes() * (is_complex ? 2 : 1);
  put_value(&buffer.image()[buffer.front() + position * bytes], problem_->precision, is_complex, value);
}

Value Job::load(const std::byte* data, Index position, bool is_complex) const {
  const Index bytes = problem_->real_bytes() * (is_complex ? 2 : 1);
  return get_value(data + position * bytes, problem_->precision, is_complex);
}

Value Job::draw(Random& random, bool is_complex) const {
  const auto part = [&]() -> long double {
    const double x = random.real();
    return problem_->precision == Precision::float32 ? static_cast<float>(x) : x;
  };
  return {part(), is_complex ? part() : 0};
}

Values Job::fill(Guarded& buffer, const Array& array, Values values, bool is_complex, Random& random) const {
  for (Value& value : values.data) {
    value = draw(random, is_complex);
  }
  values.typical = std::sqrt((is_complex ? 2 : 1) / 3.0L);
  for_cells(array, values, false,
            [&](Index position, Index owner, bool) { store(buffer, position, is_complex, values.data[owner]); });
  buffer.upload();
  return values;
}

bool Job::has_complex_multiplier() const {
  return problem_->is_complex(Space::spectral) && problem_->options.multiplier == Multiplier::spectral;
}

void Job::fill_input(Random& random) {
  if (placement_.input_is_multiplier) {  // It may reach beyond the input, and into its gaps.
    fill(input(), spectral_, {problem_->extents(Space::spectral)}, has_complex_multiplier(), random);
  }
  Triple extents = problem_->extents(operation_.from);
  for (int axis = 0; axis < 3; ++axis) {
    extents[axis] += wall_ghosts()[axis].low + wall_ghosts()[axis].high;
  }
  const Index fields = std::ssize(from_.starts);
  const bool is_complex = problem_->is_complex(operation_.from);
  expected_ = fill(input(), from_, {extents, placement_.one_input ? 1 : fields}, is_complex, random);
  for (const std::vector<Value> first = expected_.data; expected_.batch < fields; ++expected_.batch) {
    expected_.data.insert(expected_.data.end(), first.begin(), first.end());
  }
}

Values Job::multiplier_in_input() {
  Values factors{problem_->extents(Space::spectral)};
  factors.typical = std::sqrt((has_complex_multiplier() ? 2 : 1) / 3.0L);
  for_cells(spectral_, factors, false, [&](Index position, Index owner, bool) {
    factors.data[owner] = load(&input().image()[input().front()], position, has_complex_multiplier());
  });
  MPI_Allreduce(MPI_IN_PLACE, factors.data.data(), 2 * static_cast<int>(factors.data.size()), MPI_LONG_DOUBLE, MPI_SUM,
                comm_);
  return factors;
}

void Job::fill_ghosts_to_add(Random& random) {
  int rank = 0;
  MPI_Comm_rank(comm_, &rank);
  Random mine(random.next() + rank);
  const bool is_complex = problem_->is_complex(operation_.to);
  std::vector<Value> added(expected_.data.size());
  for_cells(to_, expected_, true, [&](Index position, Index owner, bool ghost) {
    if (ghost) {
      const Value value = draw(mine, is_complex);
      store(*out_, position, is_complex, value);
      added[owner] += value;
    }
  });
  out_->upload();
  MPI_Allreduce(MPI_IN_PLACE, added.data(), 2 * static_cast<int>(added.size()), MPI_LONG_DOUBLE, MPI_SUM, comm_);
  for (std::size_t i = 0; i < added.size(); ++i) {
    expected_.data[i] += added[i];
  }
  // Ghosts that wrap many times around a short axis make long sums.
  const auto ghosts = problem_->ghosts(operation_.to);
  for (int axis = 0; axis < 3; ++axis) {
    expected_.typical *= std::sqrt(1 + static_cast<long double>(ghosts[axis].low + ghosts[axis].high) /
                                           static_cast<long double>(expected_.extents[axis]));
  }
}

// Puts the image's bytes back wherever the output was due to be written, so that only stray writes remain.
std::string Job::value_faults(Guarded::Bytes& output) {
  const bool is_complex = problem_->is_complex(operation_.to);
  const bool narrows =
      problem_->options.wire == Wire::single && problem_->precision == Precision::float64 && !is_halo();
  const bool exact = (operation_.type == Type::transpose && !narrows) || operation_.type == Type::halo_fill;
  const Index bytes = problem_->element_bytes(operation_.to);
  double squares = 0;
  double worst = -1;
  std::string worst_cell;
  bool inexact = false;
  for_cells(to_, expected_, operation_.type == Type::halo_fill, [&](Index position, Index owner, bool ghost) {
    const Value found = load(&output[out_->front()], position, is_complex);
    const Value wanted = expected_.data[owner];
    const double square = std::isnan(std::norm(found)) ? HUGE_VAL : static_cast<double>(std::norm(found - wanted));
    squares += square;
    inexact = inexact || (square > 0 && (exact || wanted == Value{}));
    if (square > worst) {
      const Triple& n = expected_.extents;
      worst = square;
      worst_cell = fmt::format("{}({}, {}, {}) of field {} is {:g}{:+g}i, not {:g}{:+g}i", ghost ? "a ghost of " : "",
                               owner % n[0], owner / n[0] % n[1], owner / n[0] / n[1] % n[2],
                               owner / n[0] / n[1] / n[2], found.real(), found.imag(), wanted.real(), wanted.imag());
    }
    const Index at = out_->front() + position * bytes;
    std::memcpy(&output[at], &out_->image()[at], bytes);
  });
  double all_squares = 0;
  MPI_Allreduce(&squares, &all_squares, 1, MPI_DOUBLE, MPI_SUM, comm_);

  long double norm = 0;
  for (const Value& value : expected_.data) {
    norm += std::norm(value);
  }
  // A result of very few elements can be small by chance, while its rounding error is not.
  const long double least = expected_.typical * expected_.typical * static_cast<long double>(expected_.data.size()) / 4;
  const double error = std::sqrt(all_squares / static_cast<double>(std::max(norm, least)));
  largest_error(problem_->precision) = std::max(largest_error(problem_->precision), narrows ? 0 : error);
  if (inexact ||
      (error > (narrows ? wire_error_bound : error_bound(problem_->precision)) && squares * 100 >= all_squares)) {
    return fmt::format(" The relative error is {:.3g}; {}.", error, worst_cell);
  }
  return "";
}

std::string Job::faults() {
  const Options& options = problem_->options;
  Guarded::Bytes output = out_->download();
  std::string found = value_faults(output);
  if (!out_->guards_intact()) {
    found += " The output's guard words were written.";
  } else if ((!options.in_place || is_halo()) && output != out_->image()) {
    const Index at = std::mismatch(output.begin(), output.end(), out_->image().begin()).first - output.begin();
    found += fmt::format(" Element {} of the output, outside its Box, was written.",
                         (at - out_->front()) / problem_->element_bytes(operation_.to));
  }
  if (in_ && !(options.preserve_input ? in_->unchanged() : in_->guards_intact())) {
    found += " The input or its guard words were written.";
  }
  if (multiplier_ && !multiplier_->unchanged()) {
    found += " The multiplier was written.";
  }
  return found.empty() ? ""
                       : fmt::format("\n{}{}, {} arrays, sides {}:{}", to_string(operation_), in_ ? "" : ", in place",
                                     placement_.fields.value_or(0), static_cast<unsigned>(placement_.sides), found);
}

}  // namespace dtfft::test
