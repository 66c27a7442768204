#include "plans/schedule/chain_scheduler.hpp"

#include <utility>

#include "plans/schedule/memory/caller_arrays.hpp"
#include "plans/schedule/schedule_builder.hpp"

namespace dtfft::detail {
namespace {

/// Where a formula's fields grow between two Stages on a rank, they do so for one of these Slices at a time. More would
/// save little memory, and cost launches.
constexpr int usual_slices = 4;
constexpr Index least_sliced_bytes = Index{32} << 20;

/// Whether one field's output may lie on another's input, so that the first Stage must write none.
bool must_read_all_first(const ScheduleInputs& inputs, const Itinerary& itinerary) {
  return itinerary.has_split_fields() && !fields_are_independent(inputs.problem, inputs.task);
}

/// A Slice for each of its fields. A rank without any still takes its turn.
std::vector<Slice> slices_by_field(const Slice& slice, Index fields) {
  std::vector<Slice> parts;
  for (Index field = 0; field < std::max<Index>(fields, 1); ++field) {
    parts.emplace_back(slice).field = field;
  }
  return parts;
}

/// Cuts a Slice evenly, into parts of which the whole axis would have at least `slices`.
std::vector<Slice> thinner_slices(const Slice& slice, int axis, int slices) {
  const int width = slice.end - slice.first;
  const auto count = static_cast<int>(ceil_div(Index{slices} * width, slice.shares));
  std::vector<Slice> parts;
  for (int part = 0; part < count; ++part) {
    const int begin = slice.first * count + part * width;
    parts.push_back({axis, begin, begin + width, slice.shares * count});
  }
  return parts;
}

class ChainScheduler {
 public:
  ChainScheduler(const ScheduleInputs& inputs, const Itinerary& itinerary, const WorkspaceSaving& saving,
                 Schedule& schedule)
      : inputs_(inputs),
        problem_(inputs.problem),
        saving_(saving),
        itinerary_(itinerary),
        reads_all_first_(must_read_all_first(inputs, itinerary)),
        schedule_(schedule),
        builder_(schedule, inputs),
        chain_(inputs, itinerary) {}

  void add_steps() {
    schedule_.field_bytes = std::max(schedule_.field_bytes, chain_.field_bytes());
    Views gather = itinerary_.input;
    for (std::size_t first = 0, last = 0; first < chain_.size(); first = last + 1) {
      last = last_sliced_with(first);
      if (first == last && can_stay_in_inbox(first)) {
        builder_.add_receiving(sliced_stages(first, last, gather), gather);
        gather = builder_.begin_fetching(chain_.redistribution_name(last));
        first = last + 1;
        last = last_sliced_with(first);
        gather = add_keeping_stages(first, last, gather);
        builder_.end_fetching();
      } else if (chain_.sends(last)) {
        gather = add_sending_stages(first, last, gather);
      } else {
        gather = add_keeping_stages(first, last, gather);
      }
    }
  }

 private:
  /// Whether a Stage can work on its Inbox in place, because each block then goes back to its sender for good. The
  /// sender fetches it from there, which saves a second Inbox.
  [[nodiscard]] bool can_stay_in_inbox(std::size_t i) const {
    if (!inputs_.choices.follows_layouts || !chain_.receives(i) || !chain_.sends(i) || !builder_.can_fetch_back()) {
      return false;
    }
    const GlobalStage& stage = chain_[i];
    const bool works_in_place = stage.ffts().size() == 1 && stage.ffts()[0].is_whole() && !stage.ffts()[0].halves &&
                                stage.steps.program() == nullptr && stage.engine->traits().can_work_in_place;
    return works_in_place && !problem_.narrows() && chain_[i + 1].before == chain_[i - 1].after &&
           chain_.is_last(last_on_same_ranks(chain_.stages(), i + 1));
  }

  /// Most engines are fastest on one array at a time. A Stage that only copies takes any number.
  [[nodiscard]] bool joins_fields(std::size_t first, std::size_t last) const {
    if (first == last && chain_[first].only_copies()) {
      return true;
    }
    const Operation operation = inputs_.task.operation;
    const bool interleave = problem_.has_room_to_interleave(operation.from) ||
                            problem_.has_room_to_interleave(operation.to) ||
                            (operation == Operation::convolve() && problem_.has_room_to_interleave(Space::spectral));
    const auto joins = [&](const GlobalStage& stage) {
      if (stage.engine == nullptr) {
        return interleave && stage.only_copies();
      }
      return stage.engine->joins_fields(inputs_.context) ||
             (interleave && stage.engine->traits().takes_interleaved_fields);
    };
    return std::ranges::all_of(std::span(chain_.stages()).subspan(first, last + 1 - first), joins);
  }

  /// Some Views of the caller's, if each holds one of several fields.
  [[nodiscard]] bool are_split(const Views& views, const Views& callers) const {
    return callers.size() > 1 &&
           std::ranges::any_of(views, [&](const View& view) { return schedule_.is_callers(view); });
  }

  /// The parts in which some Stages take a Slice: field by field, in thinner Slices, or all at once.
  [[nodiscard]] std::vector<Slice> parts_of(const Slice& slice, std::size_t first, std::size_t last,
                                            const Views& gather, const Views& scatter) const {
    const bool is_split = are_split(gather, itinerary_.input) || are_split(scatter, itinerary_.output);
    const bool keeps_fields =
        last_sliced_along(chain_.stages(), first, batch_axis) >= last && can_be_sliced(chain_[first], batch_axis);
    if (is_split && keeps_fields && !joins_fields(first, last)) {
      return slices_by_field(slice, chain_[first].before[inputs_.ranks.rank].count[batch_axis]);
    }
    const int slices = slices_for_memory(first);
    const int axis = slice.is_whole() ? slowest_axis() : slice.axis;
    if (slices == 1 || first == last || last_sliced_along(chain_.stages(), first, axis) < last) {
      return {slice};
    }
    return thinner_slices(slice, axis, slices);
  }

  [[nodiscard]] int slowest_axis() const { return static_cast<int>(problem_.dims.size()) - 1; }

  /// The Slices in which the output of a Stage should pass through those after it. Rank 0 stands for all.
  [[nodiscard]] int slices_for_memory(std::size_t i) const {
    if (!inputs_.task.formula || (writes_over_input(i) && !chain_.receives(i) && i > 0)) {
      return 1;
    }
    const Index bytes = chain_[i].after[0].volume() * chain_.element_before(i + 1).bytes();
    return saving_.slices.value_or(bytes < least_sliced_bytes ? 1 : usual_slices);
  }

  /// Stages that follow each other on this rank, Slice by Slice.
  ScheduleBuilder::SlicedStages sliced_stages(std::size_t first, std::size_t last, const Views& gather) {
    return [this, first, last, &gather](const Slice& whole, const Views& scatter) {
      std::vector<Stage> stages;
      for (const Slice& slice : parts_of(whole, first, last, gather, scatter)) {
        Views input = gather;
        for (std::size_t i = first; i < last; ++i) {
          Views output = kept_output(i, i, input, slice);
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
    const std::size_t sender = last_on_same_ranks(chain_.stages(), first);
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
    const std::size_t last_by_field = last_along(batch_axis);
    const bool touches_split =
        (first == 0 && itinerary_.input.size() > 1) || (chain_.is_last(last_by_field) && itinerary_.output.size() > 1);
    if (touches_split && !reads_all_first_) {
      return last_by_field;
    }
    return slices_for_memory(first) > 1 ? last_along(slowest_axis()) : first;
  }

  /// A Stage between two Redistributions is sliced for the second, which hides it just as well in less memory.
  [[nodiscard]] Chunking chunking_after(std::size_t i) const {
    if (!chain_.sends(i) || !builder_.sends_messages()) {
      return {};
    }
    const bool receiver_is_sliced = chunking_after(i + 1).count() > 1;
    return chunking_of(chain_.gap_after(i), problem_, inputs_.choices, inputs_.ranks,
                       receiver_is_sliced ? Overlap::sender : saving_.overlap);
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
      if (wanted.inbox_order) {
        const Order order = redistribution.order[0] == batch_axis ? redistribution.order : *wanted.inbox_order;
        redistribution.dense_inbox = [&to, order](int receiver, int area) {
          return dense_view(to.before[receiver], order, area);
        };
      }
    }
    const bool ignores_slots = from.ignores_zero_slots && !problem_.options.modes.empty();
    const bool messages_use_callers_memory = !problem_.options.in_place && !problem_.narrows() &&
                                             !inputs_.transport.registers_buffers && !itinerary_.has_split_fields();
    if (messages_use_callers_memory && i == 0 && from.only_copies() && !ignores_slots) {
      redistribution.source = itinerary_.input[0];
    }
    if (messages_use_callers_memory && chain_.is_last(i + 1) && to.only_copies()) {
      redistribution.target = itinerary_.output[0];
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

  /// Whether some Stages end with the points and the type that they began with, and with no more fields.
  [[nodiscard]] bool could_write_over_input(std::size_t first, std::size_t last) const {
    const GlobalStage& stage = chain_[last];
    const Box before = chain_[first].before[inputs_.ranks.rank];
    const Box after = stage.after[inputs_.ranks.rank];
    const Program* const program = stage.steps.program();
    const bool passes_fields_on = program == nullptr || (program->inputs > 0 && !program->outputs.empty());
    return !stage.ffts().empty() && stage.engine->traits().writes_over_input && passes_fields_on &&
           !chain_.sends(last) && !(problem_.narrows() && chain_.receives(first)) &&
           chain_[first].before.resized(batch_axis, 1) == stage.after.resized(batch_axis, 1) &&
           after.count[batch_axis] <= before.count[batch_axis] &&
           chain_.element_before(first) == chain_.element_before(last + 1);
  }

  [[nodiscard]] bool writes_over_input(std::size_t i) const {
    return could_write_over_input(i, i) && chain_[i].before == chain_[i].after;
  }

  /// Whether a Stage can write the caller's output already, because all later ones work on it where it lies.
  [[nodiscard]] bool reaches_output(std::size_t i, const Views& gather) const {
    for (std::size_t later = i + 1; later < chain_.size(); ++later) {
      if (!writes_over_input(later) || (reads_all_first_ && i == 0)) {
        return false;
      }
    }
    const Slice one_array{.field = itinerary_.has_split_fields() ? std::optional<Index>(0) : std::nullopt};
    return chain_.is_last(i) ||
           !builder_.overwrites_own_input(chain_.stage_for(i, gather, itinerary_.output, one_array));
  }

  /// Where some Stages put an output that stays on this rank.
  Views kept_output(std::size_t first, std::size_t last, const Views& gather, const Slice& slice = {}) {
    if (reaches_output(last, first == last ? gather : Views{})) {
      return itinerary_.output;
    }
    const Box box = slice.of(chain_[last].after[inputs_.ranks.rank]);
    const Order order = chain_.order_after(last);
    const std::optional<View> input = sole_view(gather, slice.of(chain_[first].before[inputs_.ranks.rank]));
    if (could_write_over_input(first, last) && input && !schedule_.is_callers(*input) &&
        schedule_.areas[input->location.area].home != Area::Home::peer && is_contiguous(input->part(box), order)) {
      return {input->part(box)};
    }
    return {schedule_.add_temporary(box, order, chain_.element_before(last + 1))};
  }

  /// Adds Stages whose output stays on this rank. Returns that output.
  Views add_keeping_stages(std::size_t first, std::size_t last, const Views& gather) {
    Views output = kept_output(first, last, gather);
    builder_.add_receiving(sliced_stages(first, last, gather), output);
    return output;
  }

  const ScheduleInputs& inputs_;
  const Problem& problem_;
  WorkspaceSaving saving_;
  const Itinerary& itinerary_;
  bool reads_all_first_;
  Schedule& schedule_;
  ScheduleBuilder builder_;
  StageChain chain_;
};

}  // namespace

void add_chain(const ScheduleInputs& inputs, Itinerary itinerary, const WorkspaceSaving& saving, Schedule& schedule) {
  GlobalStages& stages = itinerary.stages;
  if (must_read_all_first(inputs, itinerary) && stages.size() == 1) {
    stages.push_back(GlobalStage::idle(stages[0].after, stages[0].pencil));
  }
  ChainScheduler(inputs, itinerary, saving, schedule).add_steps();
}

}  // namespace dtfft::detail
