#include "plans/schedule/scheduler.hpp"

#include <utility>

#include "plans/schedule/exchange/halo.hpp"
#include "plans/schedule/memory/rounds.hpp"

namespace dtfft::detail {
namespace {

/// Makes the Schedule of a transform, convolution or transpose whose blocks all lie in memory at once.
class Scheduler {
 public:
  Scheduler(const ScheduleInputs& inputs, Overlap overlap, const CallerArrays& arrays, Schedule& schedule)
      : inputs_(inputs),
        problem_(inputs.problem),
        overlap_(overlap),
        arrays_(arrays),
        reads_all_first_(arrays.are_split() && !fields_are_independent(problem_, inputs.task)),
        schedule_(schedule),
        builder_(schedule, inputs),
        chain_(inputs, stages(), arrays.multiplier()) {}

  void add_steps() {
    schedule_.field_bytes = chain_.field_bytes();
    Views gather = chain_.first_gather(arrays_.input());
    for (std::size_t first = 0, last = 0; first < chain_.size(); first = last + 1) {
      last = last_sliced_with(first);
      gather = chain_.sends(last) ? add_sending_stages(first, last, gather) : add_keeping_stages(first, last, gather);
    }
  }

 private:
  [[nodiscard]] GlobalStages stages() const {
    GlobalStages all = global_stages(problem_, inputs_.spaces, inputs_.context, inputs_.task.operation);
    if (reads_all_first_ && all.size() == 1) {
      all.push_back(GlobalStage::idle(all[0].after, all[0].pencil));
    }
    return all;
  }

  /// Most engines are fastest on one array at a time. A Stage that only copies takes any number.
  [[nodiscard]] bool joins_fields(std::size_t first, std::size_t last) const {
    if (first == last && chain_[first].only_copies()) {
      return true;
    }
    for (std::size_t i = first; i <= last; ++i) {
      if (chain_[i].engine == nullptr || !chain_[i].engine->joins_fields(inputs_.context)) {
        return false;
      }
    }
    return true;
  }

  [[nodiscard]] std::vector<Slice> by_field(Slice slice, std::size_t first, std::size_t last, const Views& gather,
                                            const Views& scatter) const {
    const auto is_callers = [&](const View& view) { return schedule_.is_callers(view); };
    const bool touches_caller = std::ranges::any_of(gather, is_callers) || std::ranges::any_of(scatter, is_callers);
    if (!arrays_.are_split() || !touches_caller || joins_fields(first, last)) {
      return {slice};
    }
    std::vector<Slice> fields;
    for (slice.field = 0; slice.field < problem_.options.batch; ++*slice.field) {
      fields.push_back(slice);
    }
    return fields;
  }

  /// Stages that follow each other on this rank, Slice by Slice.
  ScheduleBuilder::SlicedStages sliced_stages(std::size_t first, std::size_t last, const Views& gather) {
    return [this, first, last, &gather](const Slice& whole, const Views& scatter) {
      std::vector<Stage> stages;
      for (const Slice& slice : by_field(whole, first, last, gather, scatter)) {
        Views input = gather;
        for (std::size_t i = first; i < last; ++i) {
          Views output = kept_output(i, input, slice);
          stages.push_back(chain_.stage_for(i, input, output, slice));
          input = std::move(output);
        }
        stages.push_back(chain_.stage_for(last, input, scatter, slice));
      }
      return stages;
    };
  }

  /// The last Stage from `first` on that is sliced together with it, so that all of them overlap with an exchange, or
  /// take a field in turn while it is in cache.
  [[nodiscard]] std::size_t last_sliced_with(std::size_t first) const {
    const auto last_along = [&](int axis) { return last_sliced_along(chain_.stages(), first, axis); };
    const std::size_t sender = last_along(batch_axis);
    const Chunking incoming = first == 0 ? Chunking{} : chunking_after(first - 1);
    const Chunking outgoing = chunking_after(sender);
    if (incoming.late > 1) {
      const std::size_t last = last_along(incoming.receiver_axis);
      const bool is_sliced_for_sending = last == sender && outgoing.count() > 1;
      return is_sliced_for_sending ? last - 1 : last;  // chunking_after() sees to it that this is not `first`.
    }
    if (outgoing.count() > 1) {
      return last_along(outgoing.sender_axis) == sender ? sender : first;
    }
    const bool touches_caller = first == 0 || chain_.is_last(sender);
    return arrays_.are_split() && touches_caller && !reads_all_first_ ? sender : first;
  }

  /// A Stage between two Redistributions is sliced for the second, which hides it just as well in less memory.
  [[nodiscard]] Chunking chunking_after(std::size_t i) const {
    if (!chain_.sends(i) || !builder_.sends_messages()) {
      return {};
    }
    const bool receiver_is_sliced = chunking_after(i + 1).count() > 1;
    return chunking_of(chain_.gap_after(i), problem_, inputs_.choices, inputs_.ranks,
                       receiver_is_sliced ? Overlap::sender : overlap_);
  }

  [[nodiscard]] Redistribution redistribution_after(std::size_t i) const {
    const GlobalStage& from = chain_[i];
    const GlobalStage& to = chain_[i + 1];
    Redistribution redistribution = chain_.redistribution_after(i);
    redistribution.chunking = chunking_after(i);
    redistribution.chunk_box = [&from, &to, chunking = redistribution.chunking](int sender, int receiver, int chunk) {
      return chunking.box_of(chunk, from.after[sender], to.before[receiver]);
    };
    if (!to.only_copies()) {
      const InputLayout wanted = runner_of(to, problem_.options.device).input_layout(to.steps);
      redistribution.keeps_own = !wanted.is_one_array;
      if (const std::optional<Order> order = wanted.inbox_order) {
        redistribution.dense_inbox = [&to, order](int receiver, int area) {
          return dense_view(to.before[receiver], *order, area);
        };
      }
    }
    const bool ignores_slots = inputs_.task.operation == Operation::backward() && !problem_.options.modes.empty();
    const bool messages_use_callers_memory = !problem_.options.in_place && !problem_.narrows() &&
                                             !inputs_.transport.registers_buffers && !arrays_.are_split();
    if (messages_use_callers_memory && i == 0 && from.only_copies() && !ignores_slots) {
      redistribution.source = arrays_.input()[0];
    }
    if (messages_use_callers_memory && chain_.is_last(i + 1) && to.only_copies()) {
      redistribution.target = arrays_.output()[0];
    }
    return redistribution;
  }

  /// Adds Stages whose output goes to other ranks. Returns the next Stage's gather.
  Views add_sending_stages(std::size_t first, std::size_t last, const Views& gather) {
    const GlobalStage& next = chain_[last + 1];
    const Redistribution redistribution = redistribution_after(last);
    Views arrived = builder_.add_redistribution(redistribution, chain_.redistribution_name(last),
                                                sliced_stages(first, last, gather));
    return next.only_copies() ? arrived
                              : merged(std::move(arrived), next.before[inputs_.ranks.rank], redistribution.order);
  }

  [[nodiscard]] bool writes_over_input(std::size_t i) const {
    const GlobalStage& stage = chain_[i];
    return !stage.ffts().empty() && stage.engine->traits().writes_over_input && !chain_.sends(i) &&
           !(problem_.narrows() && chain_.receives(i)) && stage.before == stage.after &&
           chain_.element_before(i) == chain_.element_before(i + 1);
  }

  /// Whether a Stage can write the caller's output already, because all later ones work on it where it lies.
  [[nodiscard]] bool reaches_output(std::size_t i, const Views& gather) const {
    for (std::size_t later = i + 1; later < chain_.size(); ++later) {
      if (!writes_over_input(later) || (reads_all_first_ && i == 0)) {
        return false;
      }
    }
    const Slice one_array{.field = arrays_.are_split() ? std::optional<Index>(0) : std::nullopt};
    return chain_.is_last(i) ||
           !builder_.overwrites_own_input(chain_.stage_for(i, gather, arrays_.output(), one_array));
  }

  /// Where a Stage puts an output that stays on this rank.
  Views kept_output(std::size_t i, const Views& gather, const Slice& slice = {}) {
    if (reaches_output(i, gather)) {
      return arrays_.output();
    }
    const Box box = slice.of(chain_[i].after[inputs_.ranks.rank]);
    const Order order = block_order(chain_[i], chain_[i + 1]);
    const std::optional<View> input = sole_view(gather, box);
    if (writes_over_input(i) && input && !schedule_.is_callers(*input) && is_contiguous(*input, order)) {
      return {*input};
    }
    return {schedule_.add_temporary(box, order, chain_.element_before(i + 1))};
  }

  /// Adds Stages whose output stays on this rank. Returns that output.
  Views add_keeping_stages(std::size_t first, std::size_t last, const Views& gather) {
    Views output = kept_output(last, first == last ? gather : Views{});
    builder_.add_receiving(sliced_stages(first, last, gather), output);
    return output;
  }

  const ScheduleInputs& inputs_;
  const Problem& problem_;
  Overlap overlap_;
  const CallerArrays& arrays_;
  bool reads_all_first_;  ///< One field's output may lie on another's input, so the first Stage writes none.
  Schedule& schedule_;
  ScheduleBuilder builder_;
  StageChain chain_;
};

Schedule schedule_of_part(const ScheduleInputs& inputs, WorkspaceSaving saving) {
  Schedule schedule;
  const CallerArrays arrays(inputs.problem, inputs.spaces, inputs.task, saving.parts, schedule);
  SpareMemory spare;
  if (inputs.task.is_halo()) {
    add_halo(inputs, arrays, schedule);
  } else if (saving.rounds > 1) {
    add_rounds(inputs, saving.rounds, arrays, schedule);
  } else {
    arrays.lend_padding(schedule);
    Scheduler(inputs, saving.overlap, arrays, schedule).add_steps();
    spare = arrays.spare_memory();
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
  const Index batch = task.fields.value_or(problem.options.batch) / saving.parts;
  if (batch == problem.options.batch) {
    return schedule_of_part(problem, spaces, choices, platform, task, saving);
  }
  const Problem part = problem.with_batch(batch);
  return schedule_of_part(part, Spaces(part, choices.grid, platform.ranks.rank), choices, platform, task, saving);
}

}  // namespace dtfft::detail
