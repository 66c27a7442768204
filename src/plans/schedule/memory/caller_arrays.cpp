#include "plans/schedule/memory/caller_arrays.hpp"

namespace dtfft::detail {
namespace {

/// A caller's Box can stand in for workspace if it has no gaps, and is aligned as the buffer itself is.
ByteRange spare_bytes(const View& view, Element element) {
  const ByteRange range = bytes_spanned(view, element);
  const bool aligned = range.first % Element{element.precision, true}.bytes() == 0 && !view.may_be_odd;
  return aligned && is_contiguous(view, order_of(view)) ? range : ByteRange{};
}

Views views_of(const Problem& problem, const Spaces& spaces, const Task& task, Index parts, int first_area) {
  const Space space = first_area == input_area ? task.operation.from : task.operation.to;
  const Layout& layout = spaces.layout(space);
  const Index batch = problem.options.batch;
  View all = view_of(layout, batch, first_area);
  all.may_be_odd = !problem.element(space).complex &&
                   (task.fields ? may_interleave(problem, space) : parts > 1 && layout.size * batch % 2 == 1);
  if (!task.fields) {
    return {all};
  }
  Views fields(batch, all);
  for (Index field = 0; field < batch; ++field) {
    fields[field].box = all.box.empty() ? Box{} : all.box.with(batch_axis, field, 1);
    fields[field].location.area = static_cast<int>(area_of_field(first_area, field));
  }
  return fields;
}

}  // namespace

bool may_interleave(const Problem& problem, Space space) {
  const auto given = problem.options.layouts.find(space);
  const Layout layout = given == problem.options.layouts.end() ? Layout{} : given->second;
  const View owned = view_of(layout, 1, 0);
  const View all = owned.part(grown(owned.box, problem.ghosts(space)));
  const auto [lowest, highest] = offset_range(all);
  const bool has_room_within = 2 * (highest - lowest + 1) >= 3 * all.box.volume();  // The least is two rows of each.
  const bool has_room_beside = layout.size >= 2 * all.box.volume();                 // A Box of one row has no gaps.
  return !all.box.empty() && (has_room_within || has_room_beside);
}

bool fields_are_independent(const Problem& problem, const Task& task) {
  const Options& options = problem.options;
  const Operation operation = task.operation;
  if (!options.in_place || task.is_halo()) {
    return true;
  }
  return task.fields ? !options.layouts.contains(operation.from) && !options.layouts.contains(operation.to)
                     : family_of(operation.from) == family_of(operation.to);
}

CallerArrays::CallerArrays(const Problem& problem, const Spaces& spaces, const Task& task, Index parts,
                           Schedule& schedule)
    : input(views_of(problem, spaces, task, parts, input_area)),
      output(views_of(problem, spaces, task, parts, output_area)),
      problem_(problem),
      operation_(task.operation) {
  const auto part_bytes = [&](Space space) {
    return spaces.layout(space).size * problem.options.batch * problem.element(space).bytes();
  };
  output_bytes_ = part_bytes(operation_.to);
  for (int field = 0; field < std::ssize(output); ++field) {
    schedule.add_area({.home = Area::Home::input, .element = problem.element(operation_.from), .field = field});
    schedule.add_area({.home = Area::Home::output, .element = problem.element(operation_.to), .field = field});
    if (field == 0) {
      schedule.add_area({.home = Area::Home::multiplier, .element = problem.multiplier_element()});
    }
  }
  schedule.caller_areas = static_cast<int>(schedule.areas.size());
  schedule.parts = task.fields ? BatchParts{.count = parts, .arrays = problem.options.batch}
                               : BatchParts{.count = parts, .bytes = {part_bytes(operation_.from), output_bytes_, 0}};
}

SpareMemory CallerArrays::spare_memory() const {
  if (are_split()) {
    return {};
  }
  const bool lends_input = !problem_.options.preserve_input;
  return {.input = lends_input ? spare_bytes(input[0], problem_.element(operation_.from)) : ByteRange{},
          .output = spare_bytes(output[0], problem_.element(operation_.to)),
          .may_alias = problem_.options.in_place};
}

bool CallerArrays::output_gaps_are_padding() const {
  const bool has_ghosts = grown(output[0].box, problem_.ghosts(operation_.to)) != output[0].box;
  return problem_.options.in_place && !problem_.options.layouts.contains(operation_.to) && !has_ghosts;
}

ByteRange CallerArrays::spare_output_with_padding() const {
  const View& box = output[0];
  const Element element = problem_.element(operation_.to);
  if (box.box.empty() || box.may_be_odd) {
    return {};
  }
  if (output_gaps_are_padding()) {
    return {0, output_bytes_};
  }
  // A caller's own real rows, padded as ours would be.
  const Ghost ghost = problem_.ghosts(operation_.to)[0];
  if (problem_.options.in_place && problem_.kind == Kind::r2c && operation_.to == Space::physical &&
      ghost.low + ghost.high == 0 && box.box.count[0] == problem_.dims[0] && box.location.stride[0] == 1) {
    const ByteRange padded = spare_bytes(box.part(box.box.with(0, 0, 2 * (problem_.dims[0] / 2 + 1))), element);
    if (padded.bytes() > 0 && padded.end <= output_bytes_) {
      return padded;
    }
  }
  return spare_bytes(box, element);
}

}  // namespace dtfft::detail
