#include "plans/schedule/memory/caller_arrays.hpp"

namespace dtfft::detail {
namespace {

/// A caller's Box can stand in for workspace if it has no gaps, and is aligned as the buffer itself is.
ByteRange spare_bytes(const View& view, Element element) {
  const ByteRange range = bytes_spanned(view, element);
  const bool aligned = range.first % Element{element.precision, true}.bytes() == 0 && !view.may_be_odd;
  return aligned && is_contiguous(view, order_of(view)) ? range : ByteRange{};
}

Index batch_bytes(const Problem& problem, const Spaces& spaces, Space space) {
  return spaces.layout(space).size * problem.options.batch * problem.element(space).bytes();
}

/// Adds the arrays of a Parameter, whose buffers begin at `buffer`, and returns their Views.
Views add_arrays(const Problem& problem, const Spaces& spaces, const Task& task, Parameter parameter, Index buffer,
                 Schedule& schedule) {
  const Layout& layout = spaces.layout(parameter.space);
  const Element element = element_of(problem, parameter);
  const Index batch = problem.options.batch;
  CallerArray array{.is_output = parameter.is_output(), .buffer = buffer};
  if (parameter.declared != nullptr) {
    return {declared_view(problem, spaces, *parameter.declared, schedule.add_array(array, element))};
  }
  if (parameter.is_shared()) {
    View view = view_of(layout, batch, schedule.add_array(array, element));
    view.location.stride[batch_axis] = 0;
    return {view};
  }
  if (!task.is_listed(parameter)) {
    array.bytes_per_part = batch_bytes(problem, spaces, parameter.space);
    View view = view_of(layout, batch, schedule.add_array(array, element));
    view.may_be_odd = !element.complex && schedule.batch_parts > 1 && layout.size * batch % 2 == 1;
    return {view};
  }
  array.buffers_per_part = batch;
  array.may_interleave = batch > 1 && fastest_axis_of(layout).step >= batch;
  Views fields;
  for (Index field = 0; field < batch; ++field, ++array.buffer) {
    View view = view_of(layout, batch, schedule.add_array(array, element));
    view.box = view.box.empty() ? Box{} : view.box.with(batch_axis, field, 1);
    view.may_be_odd = !element.complex && may_interleave(problem, parameter.space);
    fields.push_back(view);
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

View declared_view(const Problem& problem, const Spaces& spaces, const Declaration& declared, int area) {
  View view = view_of(spaces.layout(declared.space), 1, area);
  const bool is_plain = declared.type == Declaration::Type::field && !problem.element(declared.space).complex;
  view.may_be_odd = !declared.is_complex && (!is_plain || may_interleave(problem, declared.space));
  if (declared.axes.empty()) {
    return view;
  }
  if (declared.type == Declaration::Type::table) {
    view.box = Box{{}, problem.extents(declared.space)}.with(batch_axis, 0, 1);
  }
  view.location = {.area = area};
  Index stride = 1;
  for (const int axis : declared.axes) {
    view.location.stride[axis] = stride;
    stride *= view.box.count[axis];
  }
  return view;
}

Element element_of(const Problem& problem, Parameter parameter) {
  if (const Declaration* const declared = parameter.declared) {
    return {declared->is_on_host() ? Precision::float64 : problem.precision, declared->is_complex};
  }
  return parameter.role == Parameter::Role::multiplier ? problem.multiplier_element()
                                                       : problem.element(parameter.space);
}

CallerArrays::CallerArrays(const Problem& problem, const Spaces& spaces, const Task& task, Index parts,
                           Schedule& schedule)
    : problem_(problem), task_(task), output_bytes_(batch_bytes(problem, spaces, task.operation.to)) {
  schedule.batch_parts = parts;
  Index buffer = 0;
  for (int index = 0; index < task.parameter_count(); ++index) {
    const Parameter parameter = task.parameter(index);
    views_.push_back(add_arrays(problem, spaces, task, parameter, buffer, schedule));
    buffer += task.arrays_of(parameter);
  }
}

SpareMemory CallerArrays::spare_memory() const {
  if (task_.formula) {
    SpareMemory spare;
    for (int index = 0; index < task_.parameter_count(); ++index) {
      const Parameter parameter = task_.parameter(index);
      if (parameter.is_output() && !parameter.declared->is_read && !parameter.declared->is_on_host()) {
        const View& result = views_[index][0];
        spare.parts.push_back({result.location.area, spare_bytes(result, element_of(problem_, parameter))});
      }
    }
    return spare;
  }
  if (output().size() > 1) {
    return {};
  }
  const View& in = input()[0];
  const View& out = output()[0];
  SpareBytes of_output{out.location.area, spare_bytes(out, problem_.element(task_.operation.to))};
  if (problem_.options.in_place) {
    of_output.after_last_use_of = in.location.area;
    return {{of_output}};
  }
  if (problem_.options.preserve_input) {
    return {{of_output}};
  }
  return {{of_output, {in.location.area, spare_bytes(in, problem_.element(task_.operation.from)), in.location.area}}};
}

void CallerArrays::lend_padding(Schedule& schedule) const {
  for (const View& view : output()) {
    schedule.arrays[view.location.area].gaps_are_padding = output_gaps_are_padding();
  }
}

bool CallerArrays::output_gaps_are_padding() const {
  const bool has_ghosts = grown(output()[0].box, problem_.ghosts(task_.operation.to)) != output()[0].box;
  return problem_.options.in_place && !problem_.options.layouts.contains(task_.operation.to) && !has_ghosts;
}

ByteRange CallerArrays::spare_with_padding(const View& output) const {
  const int parameter = task_.formula ? output.location.area : task_.parameter_count() - 1;
  const Element element = element_of(problem_, task_.parameter(parameter));
  if (output.box.empty() || output.may_be_odd) {
    return {};
  }
  if (output_gaps_are_padding()) {
    return {0, output_bytes_};
  }
  // A caller's own real rows, padded as ours would be.
  const Ghost ghost = problem_.ghosts(task_.operation.to)[0];
  if (problem_.options.in_place && problem_.kind == Kind::r2c && task_.operation.to == Space::physical &&
      ghost.low + ghost.high == 0 && output.box.count[0] == problem_.dims[0] &&
      output.location.stride[0] == output.box.count[batch_axis]) {
    const ByteRange padded = spare_bytes(output.part(output.box.with(0, 0, 2 * (problem_.dims[0] / 2 + 1))), element);
    if (padded.bytes() > 0 && padded.end <= output_bytes_ / problem_.options.batch) {
      return padded;
    }
  }
  return spare_bytes(output, element);
}

}  // namespace dtfft::detail
