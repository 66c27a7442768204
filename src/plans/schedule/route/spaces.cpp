#include "plans/schedule/route/spaces.hpp"

#include <map>
#include <set>

#include "geometry/next_pencils.hpp"
#include "support/names.hpp"

namespace dtfft::detail {
namespace {

/// A caller's Layout has the batch outermost.
Order batch_last(Order order) {
  std::stable_partition(order.begin(), order.end(), [](int axis) { return axis != batch_axis; });
  return order;
}

}  // namespace

Spaces::Spaces(const Problem& problem, Grid grid, int rank) : problem_(problem), grid_(grid), rank_(rank) {
  find_route();
  for (const Space space : all_spaces) {
    const auto given = problem.options.layouts.find(space);
    layouts_[static_cast<int>(space)] = given == problem.options.layouts.end() ? default_layout(space) : given->second;
  }
  if (problem.options.in_place) {
    equalize_sizes();
  }
}

/// The Boxes that the caller gave, or that come from the plan that this one is like.
std::optional<GlobalStage> Spaces::chosen_boxes(Space space) const {
  if (const Boxes& given = problem_.caller_boxes[static_cast<int>(space)]; !given.empty()) {
    return GlobalStage::idle(Decomposition(given));
  }
  if (const SpaceBoxes* const model = problem_.inherited(space)) {
    return GlobalStage::idle(model->boxes.resized(batch_axis, problem_.options.batch), model->pencil);
  }
  return std::nullopt;
}

GlobalStage Spaces::at(Space space) const {
  if (space == Space::spectral) {
    return GlobalStage::idle(route_.back().after, route_.back().pencil);
  }
  if (std::optional<GlobalStage> chosen = chosen_boxes(space)) {
    return std::move(*chosen);
  }
  const int axis = std::max(pencil_axis(space), 0);
  return GlobalStage::idle(Decomposition::pencils(axis, problem_.extents(space), grid_), axis);
}

/// The pencil that `spectrum` names, or spectral space itself.
Space Spaces::spectral_model() const {
  switch (problem_.options.spectrum) {
    case Spectrum::x_pencil:
      return Space::x_pencil;
    case Spectrum::y_pencil:
      return Space::y_pencil;
    case Spectrum::z_pencil:
      return Space::z_pencil;
    default:
      return Space::spectral;
  }
}

std::optional<GlobalStage> Spaces::pinned_spectrum() const {
  const Space model = spectral_model();
  const Point extents = problem_.extents(Space::spectral);
  if (std::optional<GlobalStage> chosen = chosen_boxes(model); chosen && extents == problem_.extents(model)) {
    return chosen;
  }
  if (model == Space::spectral) {
    return std::nullopt;
  }
  return GlobalStage::idle(Decomposition::pencils(pencil_axis(model), extents, grid_), pencil_axis(model));
}

/// The grid's own pencils, unless the caller's are numbered or cut in another way. But a program that pins the grid may
/// rely on the spectrum that goes with it.
GlobalStage Spaces::pencils_after_route(int axis, const Point& extents, const std::optional<GlobalStage>& goal) const {
  const Decomposition own = Decomposition::pencils(axis, extents, grid_);
  const bool meets_callers = route_.back().pencil < 0 || (goal && goal->pencil < 0);
  const bool spectrum_is_free = problem_.options.grid == Grid{} || problem_.options.like.boxes;
  if (meets_callers && (goal || spectrum_is_free)) {
    const auto next = next_pencils(route_.back().after, axis, extents, grid_, goal ? &goal->before : nullptr);
    if (next && *next != own) {
      return GlobalStage::idle(*next);
    }
  }
  return GlobalStage::idle(own, axis);
}

GlobalStage Spaces::next_stop(const AxisFfts& pending, const Point& extents,
                              const std::optional<GlobalStage>& goal) const {
  AxisFfts elsewhere;  // What cannot wait for the goal.
  std::copy_if(pending.begin(), pending.end(), std::back_inserter(elsewhere),
               [&](const AxisFft& fft) { return !goal || !goal->after.holds_whole(fft.axis, fft.slots); });
  if (elsewhere.empty()) {
    Decomposition boxes = goal.value().before;
    for (const AxisFft& fft : pending) {
      boxes = boxes.resized(fft.axis, fft.points());
    }
    // An axis with one mode is whole on the few ranks that hold it, which are then no pencils.
    const bool pencils = goal->pencil >= 0 && boxes == Decomposition::pencils(goal->pencil, extents, grid_);
    return GlobalStage::idle(boxes, pencils ? goal->pencil : -1);
  }
  // Pencils of neighbouring axes exchange within rows or columns of the grid. Real data needs x first.
  if (pending.front().halves) {
    return pencils_after_route(0, extents, goal);
  }
  const AxisFfts& done = route_.back().ffts();
  const bool downward = !done.empty() && done.back().axis == 2;
  return pencils_after_route(downward ? elsewhere.back().axis : elsewhere.front().axis, extents, goal);
}

/// An axis with a support of one point is whole on a few ranks, which should not get all of its modes.
bool Spaces::can_transform(const GlobalStage& stop, const AxisFft& fft) const {
  const auto modes_stay_whole = [&] {
    Point extents{1, 1, 1, 1};
    extents[fft.axis] = fft.slots;
    return Decomposition::pencils(stop.pencil, extents, grid_).holds_whole(fft.axis, fft.slots);
  };
  return stop.before.holds_whole(fft.axis, fft.points()) && (stop.pencil < 0 || modes_stay_whole());
}

void Spaces::find_route() {
  const std::optional<GlobalStage> goal = pinned_spectrum();
  AxisFfts pending = problem_.ffts;
  Point extents = problem_.extents(Space::physical);
  do {
    GlobalStage stop = route_.empty() ? at(Space::physical) : next_stop(pending, extents, goal);
    AxisFfts later;
    for (const AxisFft& fft : pending) {
      if ((later.empty() || !later.front().halves) && can_transform(stop, fft)) {
        stop.append(fft);
        extents[fft.axis] = fft.slots;
      } else {
        later.push_back(fft);
      }
    }
    route_.push_back(std::move(stop));
    pending = std::move(later);
  } while (!pending.empty());
  if (goal && goal->after != route_.back().after) {
    route_.push_back(*goal);
  }
}

/// Programs rely on these orders. On a GPU x is the fastest axis, and those transformed last are the slowest. On the
/// CPU an axis is the faster the later it is transformed.
Order Spaces::spectral_order() const {
  if (const Space model = spectral_model(); model != Space::spectral) {
    const auto given = problem_.options.layouts.find(model);
    return given == problem_.options.layouts.end() ? order(model) : order_of(view_of(given->second, 1, 0));
  }
  if (problem_.on_gpu()) {
    return order_with_slowest(axes_of(route_.back().ffts()));
  }
  std::vector<int> last_first;
  for (const GlobalStage& stop : route_) {
    for (const int axis : axes_of(stop.ffts())) {
      last_first.insert(last_first.begin(), axis);
    }
  }
  return order_from(last_first);
}

Order Spaces::order(Space space) const {
  if (const auto given = problem_.options.layouts.find(space); given != problem_.options.layouts.end()) {
    const View view = view_of(given->second, 1, 0);
    return batch_last(order_of(view.part(grown(view.box, problem_.ghosts(space)))));
  }
  if (problem_.keeps_x_fastest()) {
    return natural_order;
  }
  if (const SpaceBoxes* const model = problem_.inherited(space)) {
    return model->order;
  }
  return space == Space::spectral ? batch_last(spectral_order()) : order_from({std::max(pencil_axis(space), 0)});
}

std::optional<int> Spaces::callers_fastest_axis(Space space) const {
  if (problem_.keeps_x_fastest() && !problem_.caller_axes[static_cast<int>(space)]) {
    return 0;
  }
  const Space model = space == Space::spectral ? spectral_model() : space;
  if (const std::optional<FastestAxis>& given = problem_.caller_axes[static_cast<int>(model)]) {
    return given->axis;
  }
  return model == space ? std::nullopt : std::optional(pencil_axis(model));
}

Layout Spaces::default_layout(Space space) const {
  const GlobalStage rest = at(space);
  const Point extents = problem_.extents(space);
  const Box box = rest.pencil >= 0 && rest.after[rank_].empty()
                      ? pencil(rest.pencil, extents, grid_, rank_)  // Says where it is empty.
                      : rest.after[rank_];
  const bool padded = space == Space::physical && problem_.kind == Kind::r2c && problem_.options.in_place &&
                      order(space)[0] == 0 && rest.after.holds_whole(0, extents[0]);
  return dense_layout(box, order(space), problem_.ghosts(space), padded ? 2 * (extents[0] / 2 + 1) : 0);
}

/// One buffer serves all spaces, though only that of a physical pencil need hold the physical pencils. Where the caller
/// chose a size, only the spaces of its family may raise it.
void Spaces::equalize_sizes() {
  std::map<SpaceFamily, Index> bytes;
  std::set<SpaceFamily> given;
  for (const Space space : all_spaces) {
    const Index own =
        round_up(layout(space).size * problem_.element(space).bytes(), problem_.element(Space::spectral).bytes());
    bytes[family_of(space)] = std::max(bytes[family_of(space)], own);
    if (problem_.options.layouts.contains(space)) {
      given.insert(family_of(space));
    }
  }
  for (const Space space : all_spaces) {
    Index needed = bytes[family_of(space)];
    if (!given.contains(family_of(space))) {
      needed = std::max({needed, bytes[SpaceFamily::transform], bytes[SpaceFamily::pencils]});
    }
    layouts_[static_cast<int>(space)].size = needed / problem_.element(space).bytes();
  }
}

std::string Spaces::why_too_small() const {
  for (const auto& [space, given] : problem_.options.layouts) {
    if (given.size < layout(space).size && !problem_.options.grow_layouts) {
      return fmt::format(
          "the {} layout of rank {} has size {}, but in_place needs {}, so that the same array holds {}. Allocate that "
          "much and give it as the size, or set grow_layouts=true and read the size back from the plan",
          name_of(space), rank_, given.size, layout(space).size,
          family_of(space) == SpaceFamily::transform ? "the field and its spectrum" : "the pencils of every axis");
    }
  }
  return "";
}

PlanBoxes Spaces::boxes() const {
  const Point extents = problem_.extents(Space::physical);
  PlanBoxes all{{extents.begin(), extents.begin() + std::ssize(problem_.dims)}, grid_, rank_, {}, ""};
  for (const Space space : all_spaces) {
    const GlobalStage rest = at(space);
    all.spaces.push_back({problem_.extents(space), rest.after, rest.pencil, order(space)});
    all.hash = hash_text(all.hash + rest.after.resized(batch_axis, 1).bytes());
  }
  return all;
}

}  // namespace dtfft::detail
