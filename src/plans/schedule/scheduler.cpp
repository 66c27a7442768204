#include "plans/schedule/scheduler.hpp"

#include <utility>

#include "plans/schedule/chain_scheduler.hpp"
#include "plans/schedule/exchange/halo.hpp"
#include "plans/schedule/formula_scheduler.hpp"
#include "plans/schedule/memory/returning_rounds.hpp"
#include "plans/schedule/memory/rounds.hpp"

namespace dtfft::detail {
namespace {

/// One View of fields that each begin one element after the one before.
View as_interleaved(const Views& fields) {
  View all = fields.front();
  all.box.count[batch_axis] = all.box.empty() ? 0 : std::ssize(fields);
  all.location.stride[batch_axis] = 1;
  all.may_be_odd = false;
  return all;
}

void add_transform_or_transpose(const ScheduleInputs& inputs, const WorkspaceSaving& saving, const CallerArrays& arrays,
                                Schedule& schedule) {
  const Operation operation = inputs.task.operation;
  Itinerary itinerary{.stages = global_stages(inputs.problem, inputs.spaces, inputs.context, operation),
                      .from = operation.from,
                      .scale = inputs.problem.scale(operation.type),
                      .input = arrays.input(),
                      .output = arrays.output()};
  if (saving.rounds > 1) {
    if (itinerary.has_split_fields()) {
      itinerary.input = {as_interleaved(itinerary.input)};
      itinerary.output = {as_interleaved(itinerary.output)};
      schedule.needs_interleaved_fields = true;
    }
    if (saving.returns && returns_after_one_stage(inputs.problem, itinerary.stages)) {
      add_returning_rounds(inputs, saving.rounds, itinerary, arrays, schedule);
    } else {
      add_rounds(inputs, saving, std::move(itinerary), arrays, schedule);
    }
  } else {
    add_chain(inputs, std::move(itinerary), saving, schedule);
  }
}

Schedule schedule_of_part(const ScheduleInputs& inputs, WorkspaceSaving saving) {
  Schedule schedule;
  const CallerArrays arrays(inputs.problem, inputs.spaces, inputs.task, saving.parts, schedule);
  SpareMemory spare;
  if (!inputs.task.is_halo() && saving.rounds == 1) {
    arrays.lend_padding(schedule);
    spare = arrays.spare_memory();
  }
  if (inputs.task.is_halo()) {
    add_halo(inputs, arrays, schedule);
  } else if (inputs.task.operation == Operation::convolve()) {
    add_formula(inputs, saving, arrays, schedule);
  } else {
    add_transform_or_transpose(inputs, saving, arrays, schedule);
  }
  spare.holds_messages = !inputs.transport.registers_buffers;
  place_areas(schedule, spare);
  return schedule;
}

Schedule schedule_of_part(const Problem& problem, const Spaces& spaces, const Choices& choices,
                          const Platform& platform, const Task& task, WorkspaceSaving saving) {
  ScheduleInputs inputs{.problem = problem,
                        .spaces = spaces,
                        .choices = choices,
                        .ranks = platform.ranks,
                        .transport = transport_named(choices.backend).traits(platform.ranks),
                        .context = engine_context(problem, platform, choices.fusion),
                        .task = task};
  inputs.context.is_as_in_release_2 = choices.is_as_in_release_2;
  if (saving.rounds > 1) {
    const auto long_axes = std::ranges::count_if(problem.dims, [](Index size) { return size > 1; });
    inputs.context.most_joined_axes = static_cast<int>(long_axes) - 1;
  }
  TransportTraits& transport = inputs.transport;
  transport.registers_buffers |= choices.graph && transport.graphs_are_collective;  // For as long as the graph is kept.
  Schedule schedule = schedule_of_part(inputs, saving);
  const Index limit = std::min(2 * schedule.field_bytes, problem.options.max_workspace.value());
  if (transport.unpacks_on_arrival && limited_bytes(schedule, problem) > limit) {
    transport.unpacks_on_arrival = false;  // That keeps the sent blocks alive, which is not worth a third field.
    schedule = schedule_of_part(inputs, saving);
  }
  schedule.field_bytes *= saving.parts;
  return schedule;
}

}  // namespace

Index limited_bytes(const Schedule& schedule, const Problem& problem) {
  Index mapped = 0;
  if (schedule.rounds > 1 && !problem.on_gpu()) {
    for (const Inbox& inbox : schedule.inboxes) {
      mapped = std::max(mapped, schedule.areas[inbox.area].bytes());
    }
  }
  return schedule.workspace_bytes + mapped;
}

Schedule make_schedule(const Problem& problem, const Spaces& spaces, const Choices& choices, const Platform& platform,
                       const Task& task, WorkspaceSaving saving) {
  if (task.formula) {
    // Its arrays have the plan's Layouts, but each is one field, lies apart from the others, and is never spoilt.
    const Problem one_field = problem.with_batch(1);
    Problem apart = one_field;
    apart.options.in_place = false;
    apart.options.preserve_input = true;
    return schedule_of_part(apart, Spaces(one_field, choices.grid, platform.ranks.rank), choices, platform, task,
                            saving);
  }
  const Index batch = task.fields.value_or(problem.options.batch) / saving.parts;
  if (batch == problem.options.batch) {
    return schedule_of_part(problem, spaces, choices, platform, task, saving);
  }
  const Problem part = problem.with_batch(batch);
  return schedule_of_part(part, Spaces(part, choices.grid, platform.ranks.rank), choices, platform, task, saving);
}

}  // namespace dtfft::detail
