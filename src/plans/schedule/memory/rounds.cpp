#include "plans/schedule/memory/rounds.hpp"

#include <iterator>
#include <numeric>
#include <optional>
#include <utility>

#include "plans/schedule/memory/round_slices.hpp"
#include "plans/schedule/memory/tile_store.hpp"

namespace dtfft::detail {
namespace {

/// Larger Slices would push a Stage's own plane out of a CPU core's cache, so they are better written past it.
constexpr Index largest_cached_slice_bytes = Index{1536} << 10;

/// Stages that follow each other on a rank, and take each Slice along an axis in turn.
struct SlicedRun {
  GlobalStages stages;
  int axis;
};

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
  const int usual_input = slowest_long_axis(usual_order, itinerary.stages.front().before[0]);
  const auto of_array = [](const View& view) { return slowest_long_axis(order_of(view), view.box); };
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

/// Whether a run's Slices along an axis would each go to a few of the receivers. Those would get data much faster than
/// they free their input. Rank 0 stands for all.
bool is_lopsided(const GlobalStages& stages, std::size_t first, int axis) {
  const std::size_t last = last_sliced_along(stages, first, axis);
  return last + 1 < stages.size() && 3 * stages[last + 1].before[0].count[axis] < 2 * stages[last].after[0].count[axis];
}

/// The axis along which the run that begins with a Stage is sliced.
int axis_of_run(const GlobalStages& stages, std::size_t first, std::optional<int> preferred, int rounds) {
  GlobalStage one_field = stages[first];
  one_field.before = one_field.before.resized(batch_axis, 1);
  const int axis =
      preferred && can_be_sliced(one_field, *preferred) ? *preferred : slicing_axis(one_field, natural_order, rounds);
  if (!is_lopsided(stages, first, axis)) {
    return axis;
  }
  for (const int other : {2, 1, 0}) {
    const Index shares = std::min<Index>(rounds, one_field.before[0].count[axis]);
    if (can_be_sliced(one_field, other) && one_field.before[0].count[other] >= shares &&
        !is_lopsided(stages, first, other)) {
      return other;
    }
  }
  return axis;
}

/// Cuts the Stages into runs. Where the first or the last cannot go along the caller's slowest axis, a Copy does.
std::vector<SlicedRun> sliced_runs(const ScheduleInputs& inputs, const Itinerary& itinerary, int rounds) {
  const GlobalStages& stages = itinerary.stages;
  const SlowestAxes slowest = slowest_axes(inputs, itinerary);
  std::vector<SlicedRun> runs;
  for (std::size_t first = 0; first < stages.size(); first += runs.back().stages.size()) {
    const int axis = axis_of_run(stages, first, preferred_axis(stages, first, slowest), rounds);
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
        keeps_last_round_(saving.keeps_last_round),
        schedule_(schedule),
        builder_(schedule, inputs),
        runs_(sliced_runs(inputs, itinerary, rounds_)),
        itinerary_(with_stages_of(runs_, std::move(itinerary))),
        chain_(inputs, itinerary_),
        tiles_(schedule, itinerary_.output[0].location.area, arrays.spare_with_padding(itinerary_.output[0]),
               saving.spare_bytes) {
    for (int round = 0; round < rounds_; ++round) {
      results_.push_back(bytes_of_slice(schedule, itinerary_.output[0], {runs_.back().axis, round, rounds_, rounds_}));
    }
    tiles_.reserve_for({runs_.size() - 1, 0}, bytes_of_last_tiles());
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

  /// Of the tiles that are read last. No place in the output is safe for them, so they would move again and again.
  [[nodiscard]] Index bytes_of_last_tiles() const {
    const StageGap gap = chain_.gap_after(chain_.size() - runs_.back().stages.size() - 1);
    const Index bytes =
        slice_of(runs_.size() - 1, 0).of(gap.to.before[inputs_.ranks.rank]).volume() * gap.element.bytes();
    return round_up(ceil_div(bytes, rounds_), area_alignment) * (keeps_last_round_ ? rounds_ - 1 : rounds_);
  }

  [[nodiscard]] Views input_of(int round) const {
    if (run_ == 0) {
      return itinerary_.input;
    }
    Views views = clipped(last_arrivals_, slice_of(run_, round).of(chain_[first_].before[inputs_.ranks.rank]));
    std::ranges::copy(tiles_.views_for({run_, round}), std::back_inserter(views));
    return views;
  }

  void keep_input_from(int round) {
    if (inputs_.problem.options.in_place) {
      tiles_.set_unread_input(
          bytes_of_slice(schedule_, itinerary_.input[0], {runs_.front().axis, round, rounds_, rounds_}));
    }
  }

  /// The present run's Stages for one round.
  ScheduleBuilder::SlicedStages stages_of(int round) {
    return [this, round](const Slice& /*whole*/, const Views& scatter) {
      std::vector<Stage> stages = stages_for_slice(chain_, {first_, last_}, slice_of(run_, round), inputs_.ranks.rank,
                                                   input_of(round), scatter, schedule_);
      if (!chain_.sends(last_) || schedule_.field_bytes / rounds_ > largest_cached_slice_bytes) {
        stages.back().bytes_of_all_slices = schedule_.field_bytes;
      }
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
    const int other_axis = slowest_long_axis(gap.order, all.with(runs_[run_ + 1].axis, 0, 1));
    Views views;
    for (int round = 0; round < rounds_ && !all.empty(); ++round) {
      const Box slice = slice_of(run_ + 1, round).of(all);
      const std::vector<Box> parts = parts_in(blocks, slice);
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

  void add_copy_of_tiles(Stage stage) {
    stage.bytes_of_all_slices = schedule_.field_bytes;
    builder_.add_stage(std::move(stage));
  }

  void put_away(const Views& arrived, Element element) {
    std::vector<Box> blocks;
    std::ranges::transform(arrived, std::back_inserter(blocks), &View::box);
    const Box all = chain_[last_ + 1].before[inputs_.ranks.rank];
    add_copy_of_tiles(copy_stage("put away", all, element, arrived, tiles_for(blocks)));
  }

  void keep_where_they_are(Views arrived) {
    last_arrivals_ = std::move(arrived);
    for (View& view : last_arrivals_) {
      view.sender = -1;  // They are read long after their messages have come.
    }
  }

  void add_round(int round) {
    const Slice slice = slice_of(run_, round);
    const int me = inputs_.ranks.rank;
    if (chain_.is_last(last_)) {
      add_copy_of_tiles(tiles_.make_room(results_, round));
      builder_.add_receiving(stages_of(round), itinerary_.output);
      release_input_of(round);
    } else if (chain_.sends(last_)) {
      const Redistribution redistribution = chain_.redistribution_after(last_, slice);
      Views arrived = builder_.add_redistribution(redistribution, chain_.redistribution_name(last_), stages_of(round));
      release_input_of(round);
      if (keeps_last_round_ && run_ + 2 == runs_.size() && round + 1 == rounds_) {
        keep_where_they_are(std::move(arrived));
      } else {
        put_away(arrived, redistribution.element);
      }
    } else {
      builder_.add_receiving(stages_of(round), tiles_for({slice.of(chain_[last_].after[me])}));
      release_input_of(round);
    }
  }

  const ScheduleInputs& inputs_;
  int rounds_;
  bool keeps_last_round_;
  Schedule& schedule_;
  ScheduleBuilder builder_;
  std::vector<SlicedRun> runs_;
  Itinerary itinerary_;
  StageChain chain_;
  TileStore tiles_;
  std::vector<ByteRange> results_;  ///< By round of the last run, the bytes of the output that are written by its end.
  Views last_arrivals_;             ///< The blocks that were not put away.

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
