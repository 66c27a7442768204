#include "plans/schedule/route/stage_chain.hpp"

#include <utility>

#include "plans/schedule/route/local_stage.hpp"
#include "support/names.hpp"

namespace dtfft::detail {

StageChain::StageChain(const ScheduleInputs& inputs, const Itinerary& itinerary)
    : inputs_(inputs),
      problem_(inputs.problem),
      itinerary_(itinerary),
      me_(inputs.ranks.rank),
      stages_(itinerary.stages),
      scaling_stage_(scaling_stage()) {}

bool StageChain::is_last_transform(std::size_t i) const {
  return !stages_[i].ffts().empty() && std::all_of(stages_.begin() + i + 1, stages_.end(),
                                                   [](const GlobalStage& later) { return later.ffts().empty(); });
}

Element StageChain::element_before(std::size_t i) const {
  Element element = problem_.element(itinerary_.from);
  for (std::size_t earlier = 0; earlier < i; ++earlier) {
    for (const AxisFft& fft : stages_[earlier].ffts()) {
      element = fft.result(element);
    }
  }
  return element;
}

/// The Stage that applies `normalize`. All ranks pick the same one.
std::size_t StageChain::scaling_stage() const {
  std::size_t last_program = 0;  // A product is the only one that a scale can pass through.
  for (std::size_t i = 0; i < stages_.size(); ++i) {
    const Program* const program = stages_[i].steps.program();
    last_program = program != nullptr && !program->is_product ? i : last_program;
  }
  std::size_t best = last_program;
  int best_merit = -1;
  for (std::size_t i = 0; i < stages_.size(); ++i) {
    const GlobalStage& stage = stages_[i];
    if (stage.only_copies() || i < last_program) {
      continue;
    }
    // Going backward, the blocks of a message are runs of what the sender writes, and the receiver gathers them.
    const bool sender_packs = stage.ffts().empty() || stage.ffts()[0].forward() || inputs_.transport.maps_peers;
    const ScalingStage scaling{
        .steps = stage.steps, .packs = sender_packs ? sends(i) : receives(i), .is_last = is_last_transform(i)};
    const int merit = runner_of(stage, problem_.options.device).scaling_merit(scaling);
    if (merit > best_merit) {
      best = i;
      best_merit = merit;
    }
  }
  return best;
}

AxisFfts StageChain::zero_slots_before(std::size_t i) const {
  AxisFfts found;
  for (std::size_t earlier = 0; earlier < i; ++earlier) {
    for (const AxisFft& fft : stages_[earlier].ffts()) {
      if (!fft.forward()) {
        found.clear();
      } else if (fft.has_zero_slot()) {
        found.push_back(fft);
      }
    }
  }
  return found;
}

/// The name of a Stage that only copies.
const char* StageChain::name_of_copy(std::size_t i) const {
  if (stages_.size() == 1) {
    return "copy";
  }
  return is_last(i) ? "unpack" : "pack";
}

Index StageChain::field_bytes() const {
  Index bytes = 0;
  for (std::size_t i = 0; i < stages_.size(); ++i) {
    bytes = std::max({bytes, stages_[i].before[me_].volume() * element_before(i).bytes(),
                      stages_[i].after[me_].volume() * element_before(i + 1).bytes()});
  }
  return bytes;
}

Stage StageChain::stage_for(std::size_t i, const Views& gather, Views scatter, const Slice& slice) const {
  const GlobalStage& global = stages_[i];
  const Box after = slice.of(global.after[me_]);
  const Order order = is_last(i) ? natural_order : order_after(i);
  scatter = merged(slice.is_whole() ? std::move(scatter) : clipped(scatter, after), after, order);
  Operand input{slice.of(global.before[me_]), element_before(i), gather, problem_.narrows() && receives(i)};
  if (global.ignores_zero_slots) {
    input.views = with_other_zero_slots(problem_, gather, global.ffts());
  }
  Operand output{after, element_before(i + 1), std::move(scatter), problem_.narrows() && sends(i)};
  Stage stage = local_stage(global, std::move(input), std::move(output), itinerary_.arrays);
  if (!global.ffts().empty() && global.ffts().front().forward()) {
    stage.zero_slots = zero_slots_before(i);
  }
  if (global.only_copies()) {
    stage.name = name_of_copy(i);
  }
  stage.scale = i == scaling_stage_ ? itinerary_.scale : 1;
  return stage;
}

/// Whether no transform of an axis lies between a space and the output of a Stage.
bool StageChain::lies_as_in(Space space, int axis, std::size_t i) const {
  bool has_points = is_physical(itinerary_.from);
  for (std::size_t earlier = 0; earlier <= i; ++earlier) {
    for (const AxisFft& fft : stages_[earlier].ffts()) {
      has_points = fft.axis == axis ? !fft.forward() : has_points;
    }
  }
  return has_points == is_physical(space) || std::ranges::count(problem_.ffts, axis, &AxisFft::axis) == 0;
}

std::vector<int> StageChain::callers_axes_after(std::size_t i) const {
  for (const Space space : {Space::spectral, Space::physical}) {
    const std::optional<int> axis = inputs_.spaces.callers_fastest_axis(space);
    if (inputs_.choices.follows_layouts && axis && lies_as_in(space, *axis, i)) {
      const bool interleaves = inputs_.task.fields && problem_.has_room_to_interleave(space);
      return interleaves ? std::vector{batch_axis, *axis} : std::vector{*axis};
    }
  }
  return {};
}

Order StageChain::order_after(std::size_t i) const {
  if (problem_.keeps_x_fastest() && stages_[i].ffts().empty() && stages_[i + 1].ffts().empty()) {
    return natural_order;
  }
  return block_order(stages_[i], stages_[i + 1], callers_axes_after(i));
}

StageGap StageChain::gap_after(std::size_t i) const {
  const Operand sent{{}, element_before(i + 1), {}, problem_.narrows() && sends(i)};
  return {stages_[i], stages_[i + 1], sent.stored(), order_after(i)};
}

Redistribution StageChain::redistribution_after(std::size_t i, const Slice& slice) const {
  const GlobalStage& from = stages_[i];
  const GlobalStage& to = stages_[i + 1];
  const StageGap gap = gap_after(i);
  const Group group = gap.group();
  int colour = 0;
  if (group != Group::all) {
    const int columns = inputs_.choices.grid.p;
    colour = group == Group::row ? me_ / columns : me_ % columns;
  }
  return {.blocks =
              [&from, &to, slice](int sender, int receiver, std::vector<Block>& found) {
                if (const Box box = intersect(slice.of(from.after[sender]), to.before[receiver]); !box.empty()) {
                  found.push_back({box});
                }
              },
          .receivers_of = [&from, &to](int sender) { return to.before.owners_of(from.after[sender]); },
          .senders_of = [&from, &to](int receiver) { return from.after.owners_of(to.before[receiver]); },
          .element = gap.element,
          .order = gap.order,
          .group = group,
          .colour = colour,
          .sender_only_copies = from.only_copies()};
}

std::string StageChain::redistribution_name(std::size_t i) const {
  const auto boxes = [](const GlobalStage& stage) {
    return stage.pencil < 0 ? "boxes" : std::string(1, axis_names[stage.pencil]);
  };
  return boxes(stages_[i]) + ">" + boxes(stages_[i + 1]);
}

}  // namespace dtfft::detail
