#include "plans/schedule/memory/rounds.hpp"

#include <iterator>
#include <numeric>
#include <optional>
#include <utility>

#include "plans/schedule/memory/tile_store.hpp"

namespace dtfft::detail {
namespace {

/// Stages that follow each other on a rank, and take each Slice along an axis in turn.
struct SlicedRun {
  GlobalStages stages;
  int axis;
};

/// The slowest axis in `order` along which a Box has more than one point. Fields that interleave stay together.
int slowest_axis(const Order& order, const Box& box) {
  const auto is_long = [&](int axis) { return axis != batch_axis && box.count[axis] > 1; };
  const auto found = std::find_if(order.rbegin(), order.rend(), is_long);
  return found == order.rend() ? batch_axis : *found;
}

/// The input is freed, and the output filled, from one end to the other only along their slowest axes.
struct SlowestAxes {
  int input;
  int output;
  int usual_input;  ///< The same on all ranks.
};

SlowestAxes slowest_axes(const ScheduleInputs& inputs, const Itinerary& itinerary) {
  const Options& options = inputs.problem.options;
  const bool has_shared_order = !options.like.boxes && options.layouts.empty();
  const std::optional<Order>& given = inputs.problem.caller_orders[static_cast<int>(itinerary.from)];
  const Order usual_order = given.value_or(has_shared_order ? inputs.spaces.order(itinerary.from) : natural_order);
  const int usual_input = slowest_axis(usual_order, itinerary.stages.front().before[0]);
  const auto of_array = [](const View& view) { return slowest_axis(order_of(view), view.box); };
  return {.input = itinerary.input.empty() ? usual_input : of_array(itinerary.input[0]),
          .output = of_array(itinerary.output[0]),
          .usual_input = usual_input};
}

/// The axis that suits the run which begins with a Stage. Until the last exchange, it must be the same on all ranks.
std::optional<int> preferred_axis(const GlobalStages& stages, std::size_t first, const SlowestAxes& slowest) {
  const bool is_sent_on = last_on_same_ranks(stages, first) + 1 < stages.size();
  if (first == 0) {
    return is_sent_on ? slowest.usual_input : slowest.input;
  }
  if (is_sent_on) {
    return std::nullopt;
  }
  return slowest.output;
}

/// Cuts the Stages into runs. Where the first or the last cannot go along the caller's slowest axis, a Copy does.
std::vector<SlicedRun> sliced_runs(const ScheduleInputs& inputs, const Itinerary& itinerary, int rounds) {
  const GlobalStages& stages = itinerary.stages;
  const SlowestAxes slowest = slowest_axes(inputs, itinerary);
  std::vector<SlicedRun> runs;
  for (std::size_t first = 0; first < stages.size(); first += runs.back().stages.size()) {
    const std::optional<int> preferred = preferred_axis(stages, first, slowest);
    GlobalStage one_field = stages[first];
    one_field.before = one_field.before.resized(batch_axis, 1);
    const int axis =
        preferred && can_be_sliced(one_field, *preferred) ? *preferred : slicing_axis(one_field, natural_order, rounds);
    runs.push_back({{&stages[first], &stages[last_sliced_along(stages, first, axis)] + 1}, axis});
  }
  if (inputs.problem.options.in_place && runs.front().axis != slowest.input) {
    runs.insert(runs.begin(), {{GlobalStage::idle(stages.front().before, stages.front().pencil)}, slowest.input});
    runs.front().stages.front().ignores_zero_slots = stages.front().ignores_zero_slots;
  }
  if (runs.back().axis != slowest.output || runs.size() == 1) {
    runs.push_back({{GlobalStage::idle(stages.back().after, stages.back().pencil)}, slowest.output});
  }
  return runs;
}

std::vector<Box> parts_in(const std::vector<Box>& blocks, const Box& box) {
  std::vector<Box> parts;
  for (const Box& block : blocks) {
    if (const Box common = intersect(block, box); !common.empty()) {
      parts.push_back(common);
    }
  }
  return parts;
}

Index volume_of(const std::vector<Box>& boxes) {
  return std::transform_reduce(boxes.begin(), boxes.end(), Index{0}, std::plus(), std::mem_fn(&Box::volume));
}

Itinerary with_stages_of(const std::vector<SlicedRun>& runs, Itinerary itinerary) {
  itinerary.stages.clear();
  for (const SlicedRun& run : runs) {
    itinerary.stages.insert(itinerary.stages.end(), run.stages.begin(), run.stages.end());
  }
  return itinerary;
}

/// The input is freed from its first Slice on, and the output is written from its last. So tiles that come late and are
/// read early lie at the far end, and with a quarter of the field in the workspace no tile is ever in the way.
class RoundScheduler {
 public:
  RoundScheduler(const ScheduleInputs& inputs, const WorkspaceSaving& saving, Itinerary itinerary,
                 const CallerArrays& arrays, Schedule& schedule)
      : inputs_(inputs),
        rounds_(saving.rounds),
        schedule_(schedule),
        builder_(schedule, inputs),
        runs_(sliced_runs(inputs, itinerary, rounds_)),
        itinerary_(with_stages_of(runs_, std::move(itinerary))),
        chain_(inputs, itinerary_),
        tiles_(schedule, itinerary_.output[0].location.area, arrays.spare_with_padding(itinerary_.output[0])) {
    for (int round = 0; round < rounds_; ++round) {
      results_.push_back(bytes_of(itinerary_.output[0], {runs_.back().axis, round, rounds_, rounds_}));
    }
    keep_slices_in(saving.spare_bytes);
  }

  void add_steps() {
    schedule_.field_bytes = std::max(schedule_.field_bytes, chain_.field_bytes());
    schedule_.rounds = rounds_;
    keep_input_from(0);
    for (run_ = 0; run_ < runs_.size(); ++run_) {
      last_ = first_ + runs_[run_].stages.size() - 1;
      for (int round = 0; round < rounds_; ++round) {
        add_round(chain_.is_last(last_) ? rounds_ - 1 - round : round);
      }
      first_ = last_ + 1;
    }
  }

 private:
  [[nodiscard]] Slice slice_of(std::size_t run, int round) const {
    return {runs_[run].axis, round, round + 1, rounds_};
  }

  [[nodiscard]] ByteRange bytes_of(const View& array, const Slice& slice) const {
    return bytes_spanned(array.part(slice.of(array.box)), schedule_.areas[array.location.area].element);
  }

  /// Gives the Slices that the last run reads last a place in the workspace, as far as they fit.
  void keep_slices_in(Index bytes) {
    const std::size_t run = runs_.size() - 1;
    const StageGap gap = chain_.gap_after(chain_.size() - runs_[run].stages.size() - 1);
    for (int round = 0; round < rounds_; ++round) {
      const Box slice = slice_of(run, round).of(gap.to.before[inputs_.ranks.rank]);
      bytes -= round_up(slice.volume() * gap.element.bytes(), area_alignment);
      if (bytes < 0 || slice.empty()) {
        return;
      }
      kept_slices_.push_back(schedule_.add_temporary(slice, gap.order, gap.element));
    }
  }

  [[nodiscard]] bool is_kept(std::size_t run, int round) const {
    return run + 1 == runs_.size() && round < std::ssize(kept_slices_);
  }

  [[nodiscard]] Views input_of(int round) const {
    if (run_ == 0) {
      return itinerary_.input;
    }
    return is_kept(run_, round) ? Views{kept_slices_[round]} : tiles_.views_for({run_, round});
  }

  void keep_input_from(int round) {
    if (inputs_.problem.options.in_place) {
      tiles_.set_unread_input(bytes_of(itinerary_.input[0], {runs_.front().axis, round, rounds_, rounds_}));
    }
  }

  /// The present run's Stages for one round.
  ScheduleBuilder::SlicedStages stages_of(int round) {
    return [this, round](const Slice& /*whole*/, const Views& scatter) {
      const Slice slice = slice_of(run_, round);
      Views input = input_of(round);
      std::vector<Stage> stages;
      for (std::size_t i = first_; i < last_; ++i) {
        const StageGap gap = chain_.gap_after(i);
        const Views output{
            schedule_.add_temporary(slice.of(gap.from.after[inputs_.ranks.rank]), gap.order, gap.element)};
        stages.push_back(chain_.stage_for(i, std::exchange(input, output), output, slice));
      }
      stages.push_back(chain_.stage_for(last_, input, scatter, slice));
      return stages;
    };
  }

  void release_input_of(int round) {
    if (run_ == 0) {
      keep_input_from(round + 1);
    } else {
      tiles_.release({run_, round});
    }
  }

  /// Makes the tiles in which the next run finds some blocks, and returns their Views. Where both runs go along one
  /// axis, a round fills a whole Slice. That is cut further, since a tile must fit where earlier ones have been.
  Views tiles_for(const std::vector<Box>& blocks) {
    const StageGap gap = chain_.gap_after(last_);
    const Box all = gap.to.before[inputs_.ranks.rank];
    const int other_axis = slowest_axis(gap.order, all.with(runs_[run_ + 1].axis, 0, 1));
    Views views;
    for (int round = 0; round < rounds_ && !all.empty(); ++round) {
      const Box slice = slice_of(run_ + 1, round).of(all);
      const std::vector<Box> parts = parts_in(blocks, slice);
      if (is_kept(run_ + 1, round)) {
        std::ranges::transform(parts, std::back_inserter(views),
                               [&](const Box& b) { return kept_slices_[round].part(b); });
        continue;
      }
      const Index tiles =
          std::clamp<Index>(volume_of(parts) / ceil_div(all.volume(), Index{rounds_} * rounds_), 1, rounds_);
      const ByteRange overwritten = run_ + 2 == runs_.size() ? results_[round] : ByteRange{};
      for (Index tile = 0; tile < tiles; ++tile) {
        const Views added = tiles_.add({run_ + 1, round}, parts_in(parts, slice.part(other_axis, tile, tiles)),
                                       gap.order, gap.element, overwritten);
        views.insert(views.end(), added.begin(), added.end());
      }
    }
    return views;
  }

  void add_round(int round) {
    const Slice slice = slice_of(run_, round);
    const int me = inputs_.ranks.rank;
    if (chain_.is_last(last_)) {
      builder_.add_stage(tiles_.make_room(results_, round));
      builder_.add_receiving(stages_of(round), itinerary_.output);
      release_input_of(round);
    } else if (chain_.sends(last_)) {
      const Redistribution redistribution = chain_.redistribution_after(last_, slice);
      const Views arrived =
          builder_.add_redistribution(redistribution, chain_.redistribution_name(last_), stages_of(round));
      release_input_of(round);
      std::vector<Box> blocks;
      std::ranges::transform(arrived, std::back_inserter(blocks), &View::box);
      builder_.add_stage(
          copy_stage("put away", chain_[last_ + 1].before[me], redistribution.element, arrived, tiles_for(blocks)));
    } else {
      builder_.add_receiving(stages_of(round), tiles_for({slice.of(chain_[last_].after[me])}));
      release_input_of(round);
    }
  }

  const ScheduleInputs& inputs_;
  int rounds_;
  Schedule& schedule_;
  ScheduleBuilder builder_;
  std::vector<SlicedRun> runs_;
  Itinerary itinerary_;
  StageChain chain_;
  TileStore tiles_;
  std::vector<ByteRange> results_;  ///< By round of the last run, the bytes of the output that are written by its end.
  Views kept_slices_;

  // The present run, and its Stages in `chain_`.
  std::size_t run_ = 0;
  std::size_t first_ = 0;
  std::size_t last_ = 0;
};

}  // namespace

void add_rounds(const ScheduleInputs& inputs, const WorkspaceSaving& saving, Itinerary itinerary,
                const CallerArrays& arrays, Schedule& schedule) {
  RoundScheduler(inputs, saving, std::move(itinerary), arrays, schedule).add_steps();
}

}  // namespace dtfft::detail
