#include "plans/problem/problem.hpp"

#include <cmath>
#include <limits>

#include "plans/problem/option_text.hpp"
#include "support/names.hpp"

namespace dtfft::detail {
namespace {

constexpr Index longest_axis = std::numeric_limits<int>::max();

/// With the batch and the ghost cells. Byte counts of a few such fields still fit 63 bits.
constexpr double most_elements = 0x1p54;

/// Periodic images of the grid that one rank's ghost cells may reach.
constexpr double most_images = 4096;

void check_dims(const Dims& dims) {
  if (dims.size() != 2 && dims.size() != 3) {
    refuse("dims has {} sizes, but a plan needs 2 or 3. For one axis, give 1 as the second size.", dims.size());
  }
  for (std::size_t axis = 0; axis < dims.size(); ++axis) {
    if (dims[axis] < 1 || dims[axis] > longest_axis) {
      refuse("dims {} has size {} on {}, but a size must be at least 1 and at most {}.", dims_text(dims), dims[axis],
             axis_names[axis], longest_axis);
    }
  }
}

template <class T>
void fill_per_axis(std::vector<T>& values, const T& fallback, std::string_view key, const Dims& dims) {
  if (values.empty()) {
    values.assign(dims.size(), fallback);
  } else if (values.size() != dims.size()) {
    refuse("{} has {} entries, but dims {} has {} axes. Give one per axis.", key, values.size(), dims_text(dims),
           dims.size());
  }
}

void check_size(const Problem& problem, Space space) {
  const Ghosts ghosts = problem.ghosts(space);
  auto elements = static_cast<double>(problem.options.batch);
  double images = 1;
  for (std::size_t axis = 0; axis < problem.dims.size(); ++axis) {
    const Index extent = problem.extents(space)[axis];
    elements *= static_cast<double>(problem.dims[axis] + ghosts[axis].low + ghosts[axis].high);
    if (problem.options.periodic[axis]) {
      images *= static_cast<double>(1 + ceil_div(ghosts[axis].low, extent) + ceil_div(ghosts[axis].high, extent));
    }
  }
  if (elements > most_elements) {
    refuse(
        "dims {} with batch {} overflow: they need {:.4g} bytes for {:.4g} elements, and the limit is 2^54 elements.",
        dims_text(problem.dims), problem.options.batch, elements * problem.element(space).bytes(), elements);
  }
  if (images > most_images) {
    refuse("the ghost cells reach {} periodic images of the grid, and the limit is {}. Use narrower ones.", images,
           most_images);
  }
}

void check_transform(const Problem& problem, int axis) {
  const Transform transform = problem.options.transforms[axis];
  const char name = axis_names[axis];
  if (problem.kind == Kind::r2r && transform == Transform::dft) {
    refuse("transforms has dft on {}, but a real-to-real plan has no complex data. Use r2hc on a periodic axis.", name);
  }
  if (problem.kind != Kind::r2r && transform == Transform::r2hc) {
    refuse("transforms has r2hc on {}, which is for real-to-real plans. Use dft.", name);
  }
  if (problem.kind == Kind::r2c && axis == 0 && transform != Transform::dft) {
    refuse("transforms has {} on x, but a real-to-complex plan needs dft there.", name_of(transform));
  }
  if (transform == Transform::dct1 && problem.dims[axis] < 2) {
    refuse("transforms has dct1 on {}, which needs at least 2 points, but that axis has 1.", name);
  }
}

Index padding_of(const Problem& problem, int axis) {
  const Dims& support = problem.options.support;
  const Index length = problem.dims[axis];
  const Index points = support.empty() ? length : support[axis];
  if (points > length) {
    refuse("support {} has {} points on {}, but dims {} has only {}.", dims_text(support), points, axis_names[axis],
           dims_text(problem.dims), length);
  }
  if (points < length && problem.options.transforms[axis] == Transform::none) {
    refuse("support {} has {} of the {} points on {}, but that axis is not transformed. Give it the same size in both.",
           dims_text(support), points, length, axis_names[axis]);
  }
  return length - points;
}

/// A product of two fields has twice their highest wavenumber K. The grid takes that for the period less 2K, which must
/// be above K. The wavenumbers of the cosine and sine transforms are the index plus 0, 1/2 or 1.
Index modes_without_aliasing(Transform transform, Index length) {
  const Index period = AxisFft{.transform = transform, .length = length}.period();
  switch (transform) {
    case Transform::none:
      return length;
    case Transform::dft:
    case Transform::r2hc:
      return 2 * ((period - 1) / 3) + 1;
    case Transform::dct1:
    case Transform::dct2:
      return (period - 1) / 3 + 1;
    case Transform::dst1:
    case Transform::dst2:
      return (period - 1) / 3;
    default:
      return ((2 * period - 1) / 3 + 1) / 2;
  }
}

Dims modes_without_aliasing(const Problem& problem) {
  Dims modes;
  for (std::size_t axis = 0; axis < problem.dims.size(); ++axis) {
    modes.push_back(std::max<Index>(modes_without_aliasing(problem.options.transforms[axis], problem.dims[axis]), 1));
  }
  return modes;
}

AxisFft fft_for(const Problem& problem, int axis) {
  const Transform transform = problem.options.transforms[axis];
  AxisFft fft{.axis = axis, .transform = transform, .halves = problem.kind == Kind::r2c && axis == 0};
  fft.length = problem.dims[axis];
  fft.low = fft.slots = fft.full();
  fft.padding = padding_of(problem, axis);
  if (problem.options.modes.empty() || transform == Transform::none) {
    return fft;
  }
  const Index modes = problem.options.modes[axis];
  if (modes > fft.length) {
    refuse("modes {} has {} modes on {}, but that axis has only {} points.", dims_text(problem.options.modes), modes,
           axis_names[axis], fft.length);
  }
  const bool periodic = transform == Transform::dft || transform == Transform::r2hc;
  fft.low = periodic ? (modes + 1) / 2 : modes;
  fft.high = periodic && !fft.halves ? (modes - 1) / 2 : 0;
  fft.slots = fft.halves ? modes / 2 + 1 : modes;
  if (periodic && modes % 2 == 0 && problem.options.nyquist == Nyquist::split) {
    ++fft.low;
    fft.splits_nyquist = modes < fft.length;
  }
  return fft;
}

void check_grid(const Problem& problem) {
  const Grid grid = problem.options.grid.value();
  const std::vector<Grid> grids = possible_grids(problem);
  if (grid == Grid{} || std::find(grids.begin(), grids.end(), grid) != grids.end()) {
    return;
  }
  std::vector<std::string> valid;
  std::transform(grids.begin(), grids.end(), std::back_inserter(valid), grid_text);
  valid.emplace_back("auto");
  const Index needed = Index{grid.p} * grid.q;
  const std::string fault = needed == problem.ranks
                                ? "splits z, but the grid of a 2D plan is Px1"
                                : fmt::format("needs {} ranks, but the communicator has {}", needed, problem.ranks);
  throw naming_variables(
      {ErrorCode::invalid_argument, fmt::format("grid {} {}. Use {}.", grid_text(grid), fault, listed(valid))},
      problem.variables);
}

/// The grid of the plan that this one is like overrides the environment's.
Options with_grid_of_model(Options options) {
  if (options.like.boxes && options.grid.value_or(Grid{}) == Grid{}) {
    options.grid = options.like.boxes->grid;
  }
  return options;
}

void check_model(const Problem& problem, const PlanBoxes& model, int rank) {
  if (const int ranks = model.grid.p * model.grid.q; ranks != problem.ranks) {
    refuse("like: that plan has {} ranks, but this communicator has {}.", ranks, problem.ranks);
  }
  if (model.rank != rank) {
    refuse("like: rank {} of this communicator is rank {} of that plan. Give both the ranks in one order.", rank,
           model.rank);
  }
  const Dims& extents = problem.options.support.empty() ? problem.dims : problem.options.support;
  if (model.physical_extents != extents) {
    refuse("like: the physical space of that plan is {}, but that of this one is {}. They must be the same.",
           dims_text(model.physical_extents), dims_text(extents));
  }
  if (problem.options.grid != model.grid) {
    refuse("like: that plan has the grid {}, but this one asks for {}. Leave grid out.", grid_text(model.grid),
           grid_text(problem.options.grid.value()));
  }
}

void check_caller_layout(const Problem& problem, Space space, const Layout& layout, int rank) {
  const std::string whose = fmt::format("the {} layout of rank {}", name_of(space, "a space"), rank);
  const Point extents = problem.extents(space);
  check_layout(layout, extents, problem.ghosts(space), whose);
  if (const int axis = pencil_axis(space); axis >= 0 && layout.volume() > 0 && layout.count[axis] != extents[axis]) {
    refuse("{} has {} of the {} points on {}, but a pencil must hold its whole axis.", whose, layout.count[axis],
           extents[axis], axis_names[axis]);
  }
  if (space == Space::spectral && problem.options.spectrum != Spectrum::transposed) {
    refuse("spectrum={} and a caller's spectral layout both say where the spectrum lies. Give only one.",
           name_of(problem.options.spectrum));
  }
}

}  // namespace

Problem::Problem(Dims sizes, Kind plan_kind, Precision plan_precision, const Options& given, int rank_count, int rank)
    : dims(std::move(sizes)),
      kind(plan_kind),
      precision(plan_precision),
      options(with_environment(with_grid_of_model(given))),
      variables(variables_in_use(with_grid_of_model(given))),
      ranks(rank_count) {
  check_dims(dims);
  fields = {
      {"dims", dims_text(dims)}, {"kind", name_of(kind, "a kind")}, {"precision", name_of(precision, "a precision")}};
  fill_per_axis(options.transforms, kind == Kind::r2r ? Transform::dct2 : Transform::dft, "transforms", dims);
  fill_per_axis(options.ghost, Ghost{}, "ghost", dims);
  fill_per_axis(options.pencil_ghost, Ghost{}, "pencil_ghost", dims);
  fill_per_axis(options.periodic, true, "periodic", dims);
  if (options.modes == Dims{two_thirds}) {
    options.modes = modes_without_aliasing(*this);
  }
  if (!options.modes.empty()) {
    fill_per_axis(options.modes, Index{}, "modes", dims);
  }
  if (!options.support.empty()) {
    fill_per_axis(options.support, Index{}, "support", dims);
  }
  if (options.grid == Grid::slab()) {
    options.grid = possible_grids(*this).front();
  }
  for (auto& field : option_texts(options)) {
    fields.push_back(std::move(field));
  }
  for (int axis = 0; axis < std::ssize(dims); ++axis) {
    check_transform(*this, axis);
    const AxisFft fft = fft_for(*this, axis);
    if (fft.transform == Transform::none && !options.modes.empty()) {
      options.modes[axis] = fft.length;
    }
    if (fft.transform != Transform::none && (fft.transform != Transform::dft || fft.length > 1 || fft.halves)) {
      ffts.push_back(fft);
    }
  }
  check_size(*this, Space::physical);
  check_size(*this, Space::x_pencil);
  if (options.like.boxes) {
    check_model(*this, *options.like.boxes, rank);
  }
  fields.emplace_back("like", options.like.boxes ? "the plan " + options.like.boxes->hash : "none");
  check_grid(*this);
  std::vector<std::string> spaces;
  for (const auto& [space, layout] : options.layouts) {
    check_caller_layout(*this, space, layout, rank);
    spaces.push_back(name_of(space));
  }
  fields.emplace_back("layouts", spaces.empty() ? "none" : listed(spaces, " and "));
}

void Problem::note_layouts(Space space, const std::vector<Layout>& layouts) {
  for (const Layout& layout : layouts) {
    caller_boxes[static_cast<int>(space)].push_back(box_of(layout, options.batch));
  }
  const Layout largest = std::ranges::max(layouts, {}, &Layout::volume);
  caller_axes[static_cast<int>(space)] = fastest_axis_of(largest);
  caller_orders[static_cast<int>(space)] = order_of(view_of(largest, 1, 0));
}

bool Problem::has_room_to_interleave(Space space) const {
  return options.batch > 1 && caller_axes[static_cast<int>(space)].value_or(FastestAxis{}).step >= options.batch;
}

Problem Problem::with_batch(Index batch) const {
  Problem other = *this;
  other.options.batch = batch;
  for (Boxes& boxes : other.caller_boxes) {
    for (Box& box : boxes) {
      box.count[batch_axis] = box.empty() ? 0 : batch;
    }
  }
  return other;
}

const SpaceBoxes* Problem::inherited(Space space) const {
  if (!options.like.boxes || options.layouts.contains(space) ||
      (space == Space::spectral && options.spectrum != Spectrum::transposed)) {
    return nullptr;
  }
  // The pencils of a real-to-real plan are also like the physical pencils of a real-to-complex one.
  for (const Space alike : {space, traits_of(space).twin}) {
    const SpaceBoxes& model = options.like.boxes->spaces[static_cast<int>(alike)];
    if (std::equal(model.extents.begin(), model.extents.begin() + batch_axis, extents(space).begin())) {
      return &model;
    }
  }
  return nullptr;
}

Point Problem::extents(Space space) const {
  Point extents{dims[0], dims[1], dims.size() == 3 ? dims[2] : 1, options.batch};
  for (const AxisFft& fft : ffts) {
    if (is_physical(space)) {
      extents[fft.axis] = fft.points();
    } else {
      extents[fft.axis] = space == Space::spectral ? fft.slots : fft.full();
    }
  }
  return extents;
}

Element Problem::element(Space space) const {
  return {precision, kind == Kind::c2c || (kind == Kind::r2c && !is_physical(space))};
}

Element Problem::multiplier_element() const {
  return {precision, kind != Kind::r2r && options.multiplier == Multiplier::spectral};
}

Ghosts Problem::ghosts(Space space) const {
  Ghosts ghosts{};
  if (space != Space::spectral) {
    const std::vector<Ghost>& widths = space == Space::physical ? options.ghost : options.pencil_ghost;
    std::copy(widths.begin(), widths.end(), ghosts.begin());
  }
  return ghosts;
}

double Problem::scale(Operation::Type type) const {
  double n = 1;
  for (const AxisFft& fft : ffts) {
    n *= static_cast<double>(fft.period());
  }
  if (options.normalize == Normalize::none) {
    return 1;
  }
  if (type == Operation::Type::convolve) {
    return 1 / n;
  }
  if (type != Operation::Type::forward && type != Operation::Type::backward) {
    return 1;
  }
  if (options.normalize == Normalize::ortho) {
    return 1 / std::sqrt(n);
  }
  const Normalize this_direction = type == Operation::Type::forward ? Normalize::forward : Normalize::backward;
  return options.normalize == this_direction ? 1 / n : 1;
}

FormulaSetting Problem::formula_setting() const {
  return {.dimensions = static_cast<int>(dims.size()),
          .kind = kind,
          .ffts = ffts,
          .forward_scale = scale(Operation::Type::forward),
          .backward_scale = scale(Operation::Type::backward)};
}

void Problem::check(const Task& task) const {
  const Operation operation = task.operation;
  const std::string type = name_of(operation.type, "an operation");
  const std::string from = name_of(operation.from, "a space");
  const std::string to = name_of(operation.to, "a space");
  const std::array valid{Operation::forward(),
                         Operation::backward(),
                         Operation::convolve(),
                         Operation::transpose(operation.from, operation.to),
                         Operation::halo(operation.from, HaloMode::fill),
                         Operation::halo(operation.from, HaloMode::add)};
  if (std::find(valid.begin(), valid.end(), operation) == valid.end()) {
    refuse("{} does not lead from {} to {}.", type, from, to);
  }
  if (operation.type == Operation::Type::transpose &&
      (extents(operation.from) != extents(operation.to) || element(operation.from) != element(operation.to))) {
    const auto holds = [&](Space space) {
      const Point all = extents(space);
      return dims_text({all.begin(), all.begin() + std::ssize(dims)}) + (element(space).complex ? " complex" : " real");
    };
    refuse("a transpose needs the same extents and element type on both sides, but {} is {} and {} is {}.", from,
           holds(operation.from), to, holds(operation.to));
  }
  if (task.fields && (*task.fields < 1 || *task.fields > options.batch)) {
    refuse("the call has {} fields, but a plan with batch={} takes 1 to {}.", *task.fields, options.batch,
           options.batch);
  }
  if (task.sides > (Sides::all | Sides::walls)) {
    refuse("{} is not a set of sides.", static_cast<unsigned>(task.sides));
  }
}

std::string Problem::text() const {
  return fmt::format("{} {} {}{} on {} rank{} ({})", dims_text(dims), name_of(kind), name_of(precision),
                     options.batch > 1 ? fmt::format(", batch {},", options.batch) : "", ranks, ranks == 1 ? "" : "s",
                     name_of(options.device));
}

std::vector<Grid> possible_grids(const Problem& problem) {
  std::vector<Grid> grids;
  for (int p = problem.dims.size() == 2 ? problem.ranks : 1; p <= problem.ranks; ++p) {
    if (problem.ranks % p == 0) {
      grids.push_back({p, problem.ranks / p});
    }
  }
  return grids;
}

}  // namespace dtfft::detail
