#include "plans/schedule/memory/returning_rounds.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "plans/schedule/memory/round_slices.hpp"
#include "plans/schedule/schedule_builder.hpp"

namespace dtfft::detail {
namespace {

/// The Stage that comes after the first Redistribution.
std::size_t visiting_stage(const GlobalStages& stages) { return last_on_same_ranks(stages, 0) + 1; }

int visiting_axis(GlobalStage stage, int rounds) {
  stage.before = stage.before.resized(batch_axis, 1);
  return slicing_axis(stage, natural_order, rounds);
}

class ReturningScheduler {
 public:
  ReturningScheduler(const ScheduleInputs& inputs, int rounds, const Itinerary& itinerary, Schedule& schedule)
      : inputs_(inputs),
        me_(inputs.ranks.rank),
        rounds_(rounds),
        input_(itinerary.input[0]),
        output_(itinerary.output[0]),
        schedule_(schedule),
        builder_(schedule, inputs),
        chain_(inputs, itinerary),
        visit_(visiting_stage(itinerary.stages)) {}

  void add_steps(ByteRange spare_output) {
    schedule_.field_bytes = chain_.field_bytes();
    schedule_.rounds = rounds_;
    if (chain_[visit_ + 1].only_copies()) {
      const StageRange local{0, visit_ - 1};
      const View rest = can_take_slices(local, input_, output_) ? output_ : field_in_workspace(visit_ - 1);
      add_local_stages(local, input_, rest);
      add_visits(rest, output_);
    } else {
      const StageRange local{visit_ + 1, chain_.size() - 1};
      const std::optional<View> in_output = input_in_output(spare_output);
      const View rest =
          in_output && can_take_slices(local, *in_output, output_) ? *in_output : field_in_workspace(visit_);
      add_visits(input_, rest);
      add_local_stages(local, rest, output_);
    }
  }

 private:
  View field_in_workspace(std::size_t after_stage) {
    return schedule_.add_temporary(chain_[visit_ + 1].before[me_], chain_.order_after(after_stage),
                                   chain_.element_before(after_stage + 1));
  }

  /// The places that the input has in its array, but in the output's array. In place, they are the same memory.
  std::optional<View> input_in_output(ByteRange spare_output) {
    const Element element = chain_.element_before(0);
    const ByteRange bytes = bytes_spanned(input_, element);
    if (bytes.first < spare_output.first || bytes.end > spare_output.end ||
        element != chain_.element_before(visit_ + 1)) {
      return std::nullopt;
    }
    View view = input_;
    view.location.area = schedule_.add_area({.home = Area::Home::caller,
                                             .element = element,
                                             .elements = bytes.end / element.bytes(),
                                             .array = output_.location.area});
    return view;
  }

  [[nodiscard]] bool may_overlap(const View& from, const View& to) const {
    const Area& source = schedule_.areas[from.location.area];
    const Area& target = schedule_.areas[to.location.area];
    return source.home == Area::Home::caller && target.home == Area::Home::caller &&
           (inputs_.problem.options.in_place || source.array == target.array);
  }

  /// The Slices in which some Stages read an array: one, if they need its slowest axis whole.
  [[nodiscard]] std::vector<Slice> local_slices(StageRange range, const View& from) const {
    const int axis = slowest_long_axis(order_of(from), from.box);
    if (!can_be_sliced(chain_[range.first], axis) ||
        last_sliced_along(chain_.stages(), range.first, axis) < range.last) {
      return {Slice{}};
    }
    std::vector<Slice> slices;
    slices.reserve(rounds_);
    for (int round = 0; round < rounds_; ++round) {
      slices.push_back({axis, round, round + 1, rounds_});
    }
    return slices;
  }

  /// Whether no Slice would write what a later one reads.
  [[nodiscard]] bool can_take_slices(StageRange range, const View& from, const View& to) const {
    return !may_overlap(from, to) || std::ranges::none_of(local_slices(range, from), [&](const Slice& slice) {
      const Slice later{slice.axis, slice.end, slice.shares, slice.shares};
      return bytes_of_slice(schedule_, to, slice).overlaps(bytes_of_slice(schedule_, from, later));
    });
  }

  /// A GPU's engines tell by the Areas whether a Stage works in place, and would not see that two of them overlap.
  [[nodiscard]] bool runs_in_place(const Stage& stage) const {
    return !inputs_.problem.on_gpu() && runner_of(stage, Device::cpu).runs_in_place(inputs_.context, stage);
  }

  void add_local_stages(StageRange range, const View& from, const View& to) {
    const bool overlap = may_overlap(from, to);
    for (const Slice& slice : local_slices(range, from)) {
      std::vector<Stage> stages = stages_for_slice(chain_, range, slice, me_, {from}, {to}, schedule_);
      if (!overlap) {
        stages.back().bytes_of_all_slices = schedule_.field_bytes;
      }
      for (Stage& stage : stages) {
        if (overlap && stages.size() == 1 && !schedule_.is_callers(from) && stage.has_work() && !runs_in_place(stage)) {
          builder_.add_through_temporary(std::move(stage));
        } else {
          builder_.add_stage(std::move(stage));
        }
      }
    }
  }

  /// The Copy between the field's resting place and the blocks of a round.
  [[nodiscard]] Stage copy_of_blocks(const char* name, Element element, Views from, Views to) const {
    return copy_stage(name, chain_[visit_ + 1].before[me_], element, std::move(from), std::move(to));
  }

  /// Returns where the blocks of one Slice of the visiting Stage arrive.
  Views send_out(const Slice& slice, const View& source) {
    const GlobalStage& from = chain_[visit_ - 1];
    const GlobalStage& to = chain_[visit_];
    Redistribution there = chain_.redistribution_after(visit_ - 1);
    there.blocks = [&](int sender, int receiver, std::vector<Block>& found) {
      if (const Box box = intersect(from.after[sender], slice.of(to.before[receiver])); !box.empty()) {
        found.push_back({box});
      }
    };
    there.sender_only_copies = true;
    const auto pack = [&](const Slice& /*whole*/, const Views& scatter) {
      return std::vector{from.only_copies() ? chain_.stage_for(visit_ - 1, {source}, scatter)
                                            : copy_of_blocks("pack", there.element, {source}, scatter)};
    };
    Views arrived = builder_.add_redistribution(there, chain_.redistribution_name(visit_ - 1), pack);
    return merged(std::move(arrived), slice.of(to.before[me_]), there.order);
  }

  void add_visit(const Slice& slice, const View& source, const View& target) {
    const Views arrived = send_out(slice, source);
    const auto transform = [&](const Slice& /*whole*/, const Views& scatter) {
      return std::vector{chain_.stage_for(visit_, arrived, scatter, slice)};
    };
    const auto unpack = [&](Views blocks) {
      builder_.add_stage(copy_of_blocks("unpack", chain_.element_before(visit_ + 1), std::move(blocks), {target}));
    };
    const std::string name = chain_.redistribution_name(visit_);
    const GlobalStage& stage = chain_[visit_];
    if (builder_.can_fetch_back() && stage.engine->traits().can_work_in_place) {
      builder_.add_receiving(transform, arrived);
      unpack(builder_.begin_fetching(name));
      builder_.end_fetching();
    } else {
      unpack(builder_.add_redistribution(chain_.redistribution_after(visit_, slice), name, transform));
    }
  }

  void add_visits(const View& source, const View& target) {
    const int axis = visiting_axis(chain_[visit_], rounds_);
    for (int round = 0; round < rounds_; ++round) {
      add_visit({axis, round, round + 1, rounds_}, source, target);
    }
  }

  const ScheduleInputs& inputs_;
  int me_;
  int rounds_;
  View input_;
  View output_;
  Schedule& schedule_;
  ScheduleBuilder builder_;
  StageChain chain_;
  std::size_t visit_;
};

}  // namespace

bool returns_after_one_stage(const Problem& problem, const GlobalStages& stages) {
  const std::size_t visit = visiting_stage(stages);
  if (problem.narrows() || visit + 1 >= stages.size() || last_on_same_ranks(stages, visit + 1) + 1 < stages.size()) {
    return false;
  }
  const AxisFfts& ffts = stages[visit].ffts();
  const bool keeps_its_points = ffts.size() == 1 && ffts[0].is_whole() && !ffts[0].halves;
  const bool only_copies_before = visit == 1 && stages.front().only_copies();
  const bool only_copies_after = visit + 2 == stages.size() && stages.back().only_copies();
  return keeps_its_points && stages[visit + 1].before == stages[visit - 1].after &&
         only_copies_before != only_copies_after;
}

void add_returning_rounds(const ScheduleInputs& inputs, int rounds, const Itinerary& itinerary,
                          const CallerArrays& arrays, Schedule& schedule) {
  ReturningScheduler(inputs, rounds, itinerary, schedule).add_steps(arrays.spare_with_padding(itinerary.output[0]));
}

}  // namespace dtfft::detail
