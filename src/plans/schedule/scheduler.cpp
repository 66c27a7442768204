#include "plans/schedule/scheduler.hpp"

#include <utility>

#include "plans/schedule/global_stages.hpp"
#include "plans/schedule/halo.hpp"
#include "plans/schedule/local_stage.hpp"
#include "plans/schedule/placement.hpp"
#include "plans/schedule/schedule_builder.hpp"
#include "support/names.hpp"

namespace dtfft::detail {
namespace {

std::string boxes_name(const GlobalStage& stage) {
  return stage.pencil < 0 ? "boxes" : std::string(1, axis_names[stage.pencil]);
}

/// A caller's Box can stand in for workspace if it has no gaps, and is aligned as the buffer itself is.
ByteRange spare_bytes(const View& view, Element element) {
  const Index offset = view.location.offset * element.bytes();
  const bool aligned = offset % Element{element.precision, true}.bytes() == 0;
  return aligned && is_contiguous(view, order_of(view)) ? ByteRange{offset, view.box.volume() * element.bytes()}
                                                        : ByteRange{};
}

class Scheduler {
 public:
  Scheduler(const Problem& problem, const Spaces& spaces, const Choices& choices, const Platform& platform,
            const TransportTraits& transport, Operation operation, Overlap overlap)
      : problem_(problem),
        spaces_(spaces),
        choices_(choices),
        transport_(transport),
        operation_(operation),
        overlap_(overlap),
        ranks_(platform.ranks),
        me_(platform.ranks.rank),
        input_(view_of(spaces.layout(operation.from), problem.options.batch, input_area)),
        output_(view_of(spaces.layout(operation.to), problem.options.batch, output_area)),
        context_(engine_context(problem, platform, choices.fusion)),
        builder_(schedule_, context_, lowering_rules(), platform.ranks, transport) {
    schedule_.areas = {{Area::Home::input, problem.element(operation.from)},
                       {Area::Home::output, problem.element(operation.to)},
                       {Area::Home::multiplier, problem.multiplier_element()}};
  }

  Schedule build() && {
    SpareMemory spare{.may_alias = problem_.options.in_place, .holds_messages = !transport_.registers_buffers};
    if (is_halo(operation_)) {
      add_halo();
    } else {
      add_stages();
      spare.input =
          problem_.options.preserve_input ? ByteRange{} : spare_bytes(input_, problem_.element(operation_.from));
      spare.output = spare_bytes(output_, problem_.element(operation_.to));
    }
    place_areas(schedule_, spare);
    return std::move(schedule_);
  }

 private:
  [[nodiscard]] LoweringRules lowering_rules() const {
    const Options& options = problem_.options;
    const bool has_ghosts = grown(output_.box, problem_.ghosts(operation_.to)) != output_.box;
    return {.input_is_disposable = !options.preserve_input && !options.in_place,
            .output_gaps_are_padding = options.in_place && !options.layouts.contains(operation_.to) && !has_ghosts};
  }

  void add_halo() {
    const Space space = operation_.to;
    const HaloMode mode = operation_.type == Operation::Type::halo_fill ? HaloMode::fill : HaloMode::add;
    const Element element = problem_.element(space);
    const View field = output_.part(grown(output_.box, problem_.ghosts(space)));
    schedule_.field_bytes = field.box.volume() * element.bytes();
    const Views arrived = builder_.add_redistribution(
        halo_redistribution(problem_, space, spaces_.at(space).before, mode), "halo",
        [&](const Slice& /*whole*/, Views scatter) {
          return std::vector{copy_stage("pack", field.box, element, {field}, std::move(scatter))};
        });
    if (mode == HaloMode::fill) {
      builder_.add_stage(copy_stage("unpack", field.box, element, arrived, {field}));
      return;
    }
    for (Views& layer : in_layers(arrived)) {
      Stage add = copy_stage("add", field.box, element, std::move(layer), {field});
      add.work = CopyWork{Write::add};
      builder_.add_stage(std::move(add));
    }
  }

  // A transform, convolution or transpose. Its Stages go by their place in `stages_`.

  [[nodiscard]] bool is_last(std::size_t i) const { return i + 1 == stages_.size(); }
  [[nodiscard]] bool sends(std::size_t i) const { return !is_last(i) && stages_[i].after != stages_[i + 1].before; }
  [[nodiscard]] bool receives(std::size_t i) const { return i > 0 && sends(i - 1); }

  [[nodiscard]] bool is_last_transform(std::size_t i) const {
    return !stages_[i].ffts.empty() && std::all_of(stages_.begin() + i + 1, stages_.end(),
                                                   [](const GlobalStage& later) { return later.ffts.empty(); });
  }

  /// The type of the elements that a Stage reads.
  [[nodiscard]] Element element_before(std::size_t i) const {
    Element element = problem_.element(operation_.from);
    for (std::size_t earlier = 0; earlier < i; ++earlier) {
      for (const AxisFft& fft : stages_[earlier].ffts) {
        element = fft.result(element);
      }
    }
    return element;
  }

  /// The Stage that applies `normalize`. All ranks pick the same one.
  [[nodiscard]] std::size_t scaling_stage() const {
    std::size_t best = 0;
    int best_merit = -1;
    for (std::size_t i = 0; i < stages_.size(); ++i) {
      const GlobalStage& stage = stages_[i];
      if (stage.only_copies()) {
        continue;
      }
      // Going backward, the blocks of a message are runs of what the sender writes, and the receiver gathers them.
      const bool sender_packs = stage.ffts.empty() || stage.ffts[0].forward() || transport_.maps_peers;
      const int merit = stage.engine->scaling_merit({.ffts = stage.ffts,
                                                     .multiplies = stage.multiplies,
                                                     .packs = sender_packs ? sends(i) : receives(i),
                                                     .is_last = is_last_transform(i)});
      if (merit > best_merit) {
        best = i;
        best_merit = merit;
      }
    }
    return best;
  }

  /// Whether a Stage writes the zero slots of earlier axes again, to remove the round-off that they took up.
  [[nodiscard]] bool renews_zero_slots(std::size_t i) const {
    const auto mixes = [](const GlobalStage& stage) {
      return stage.engine->traits().mixes_real_lines && !stage.ffts.empty();
    };
    return problem_.kind == Kind::r2r && operation_ == Operation::forward() && is_last_transform(i) &&
           std::any_of(stages_.begin(), stages_.end(), mixes);
  }

  /// This rank's Stage, or a Slice of it.
  [[nodiscard]] Stage stage_for(std::size_t i, const Views& gather, Views scatter, const Slice& slice = {}) const {
    const GlobalStage& global = stages_[i];
    const Box after = slice.of(global.after[me_]);
    const Order order = is_last(i) ? natural_order : block_order(global, stages_[i + 1]);
    scatter = merged(slice.is_whole() ? std::move(scatter) : clipped(scatter, after), after, order);
    Stage stage =
        local_stage(problem_, spaces_, global,
                    {slice.of(global.before[me_]), element_before(i), gather, problem_.narrows() && receives(i)},
                    {after, element_before(i + 1), std::move(scatter), problem_.narrows() && sends(i)});
    if (renews_zero_slots(i)) {
      stage.output.views = with_other_zero_slots(problem_, std::move(stage.output.views), global.ffts);
    }
    if (global.only_copies()) {
      stage.name = stages_.size() == 1 ? "copy" : (is_last(i) ? "unpack" : "pack");
    }
    stage.scale = i == scaling_stage_ ? problem_.scale(operation_.type) : 1;
    return stage;
  }

  /// Stages that follow each other on this rank, Slice by Slice.
  ScheduleBuilder::SlicedStages sliced_stages(std::size_t first, std::size_t last, const Views& gather) {
    return [this, first, last, &gather](const Slice& slice, Views scatter) {
      std::vector<Stage> stages;
      Views input = gather;
      for (std::size_t i = first; i < last; ++i) {
        const Views output{kept_output(i, input, slice)};
        stages.push_back(stage_for(i, input, output, slice));
        input = output;
      }
      stages.push_back(stage_for(last, input, std::move(scatter), slice));
      return stages;
    };
  }

  /// The last Stage from `first` on that is sliced together with it, so that all of them overlap with an exchange.
  [[nodiscard]] std::size_t last_sliced_with(std::size_t first) const {
    const auto reach = [&](int axis, std::size_t limit) {
      std::size_t end = first;
      while (end <= limit && std::ranges::count(stages_[end].ffts, axis, &AxisFft::axis) == 0) {
        ++end;
      }
      return std::max(end, first + 1) - 1;
    };
    std::size_t sender = first;
    while (!is_last(sender) && !sends(sender)) {
      ++sender;
    }
    const Chunking outgoing = chunking_after(sender);
    if (const Chunking incoming = first == 0 ? Chunking{} : chunking_after(first - 1); incoming.late > 1) {
      return reach(incoming.receiver_axis, outgoing.count() > 1 ? sender - 1 : sender);
    }
    return outgoing.count() > 1 && reach(outgoing.sender_axis, sender) == sender ? sender : first;
  }

  [[nodiscard]] StageGap gap_after(std::size_t i) const {
    const Operand sent{{}, element_before(i + 1), {}, problem_.narrows()};
    return {stages_[i], stages_[i + 1], sent.stored(), block_order(stages_[i], stages_[i + 1])};
  }

  /// A Stage between two Redistributions is sliced for the second, which hides it just as well in less memory.
  [[nodiscard]] Chunking chunking_after(std::size_t i) const {
    if (!sends(i) || !builder_.sends_messages()) {
      return {};
    }
    const bool receiver_is_sliced = chunking_after(i + 1).count() > 1;
    return chunking_of(gap_after(i), problem_, choices_, ranks_, receiver_is_sliced ? Overlap::sender : overlap_);
  }

  [[nodiscard]] Redistribution redistribution_after(std::size_t i) const {
    const GlobalStage& from = stages_[i];
    const GlobalStage& to = stages_[i + 1];
    const StageGap gap = gap_after(i);
    const Group group = gap.group();
    const Chunking chunking = chunking_after(i);
    Redistribution redistribution{
        .blocks =
            [&from, &to](int sender, int receiver, std::vector<Block>& found) {
              if (const Box box = intersect(from.after[sender], to.before[receiver]); !box.empty()) {
                found.push_back({box});
              }
            },
        .receivers_of = [&from, &to](int sender) { return to.before.owners_of(from.after[sender]); },
        .senders_of = [&from, &to](int receiver) { return from.after.owners_of(to.before[receiver]); },
        .element = gap.element,
        .order = gap.order,
        .group = group,
        .colour = group == Group::all ? 0 : (group == Group::row ? me_ / choices_.grid.p : me_ % choices_.grid.p),
        .chunking = chunking,
        .chunk_box = [&from, &to, chunking](
                         int sender, int receiver,
                         int chunk) { return chunking.box_of(chunk, from.after[sender], to.before[receiver]); },
        .sender_only_copies = from.only_copies()};
    if (!to.only_copies()) {
      redistribution.keeps_own = !to.engine->traits().wants_dense_arrays;
      if (const std::optional<Order> order = to.engine->inbox_order(to.ffts)) {
        redistribution.dense_inbox = [&to, order](int receiver, int area) {
          return dense_view(to.before[receiver], *order, area);
        };
      }
    }
    const bool ignores_slots = operation_.type == Operation::Type::backward && !problem_.options.modes.empty();
    const bool messages_use_callers_memory =
        !problem_.options.in_place && !problem_.narrows() && !transport_.registers_buffers;
    if (messages_use_callers_memory && i == 0 && from.only_copies() && !ignores_slots) {
      redistribution.source = input_;
    }
    if (messages_use_callers_memory && is_last(i + 1) && to.only_copies()) {
      redistribution.target = output_;
    }
    return redistribution;
  }

  /// Adds Stages whose output goes to other ranks. Returns the next Stage's gather.
  Views add_sending_stages(std::size_t first, std::size_t last, const Views& gather) {
    const GlobalStage& next = stages_[last + 1];
    const Redistribution redistribution = redistribution_after(last);
    Views arrived = builder_.add_redistribution(redistribution, boxes_name(stages_[last]) + ">" + boxes_name(next),
                                                sliced_stages(first, last, gather));
    return next.only_copies() ? arrived : merged(std::move(arrived), next.before[me_], redistribution.order);
  }

  [[nodiscard]] bool writes_over_input(std::size_t i) const {
    const GlobalStage& stage = stages_[i];
    return !stage.ffts.empty() && stage.engine->traits().writes_over_input && !sends(i) &&
           !(problem_.narrows() && receives(i)) && stage.before == stage.after &&
           element_before(i) == element_before(i + 1);
  }

  /// Whether a Stage can write the caller's output already, because all later ones work on it where it lies.
  [[nodiscard]] bool reaches_output(std::size_t i, const Views& gather) const {
    for (std::size_t later = i + 1; later < stages_.size(); ++later) {
      if (!writes_over_input(later)) {
        return false;
      }
    }
    return is_last(i) || !builder_.overwrites_own_input(stage_for(i, gather, {output_}));
  }

  /// Where a Stage puts an output that stays on this rank.
  View kept_output(std::size_t i, const Views& gather, const Slice& slice = {}) {
    if (reaches_output(i, gather)) {
      return output_;
    }
    const Box box = slice.of(stages_[i].after[me_]);
    const Order order = block_order(stages_[i], stages_[i + 1]);
    const std::optional<View> input = sole_view(gather, box);
    if (writes_over_input(i) && input && input->location.area >= caller_areas && is_contiguous(*input, order)) {
      return *input;
    }
    return schedule_.add_temporary(box, order, element_before(i + 1));
  }

  /// Adds Stages whose output stays on this rank. Returns that output.
  Views add_keeping_stages(std::size_t first, std::size_t last, const Views& gather) {
    const View output = kept_output(last, first == last ? gather : Views{});
    builder_.add_receiving(sliced_stages(first, last, gather), {output});
    return {output};
  }

  void add_stages() {
    stages_ = global_stages(problem_, spaces_, context_, operation_);
    scaling_stage_ = scaling_stage();
    Views gather{input_};
    if (operation_.type == Operation::Type::backward) {
      gather = with_other_zero_slots(problem_, gather, stages_[0].ffts);
    }
    for (std::size_t i = 0; i < stages_.size(); ++i) {
      schedule_.field_bytes =
          std::max({schedule_.field_bytes, stages_[i].before[me_].volume() * element_before(i).bytes(),
                    stages_[i].after[me_].volume() * element_before(i + 1).bytes()});
    }
    for (std::size_t first = 0, last = 0; first < stages_.size(); first = last + 1) {
      last = last_sliced_with(first);
      gather = sends(last) ? add_sending_stages(first, last, gather) : add_keeping_stages(first, last, gather);
    }
  }

  const Problem& problem_;
  const Spaces& spaces_;
  const Choices& choices_;
  TransportTraits transport_;
  Operation operation_;
  Overlap overlap_;
  const RankMap& ranks_;
  int me_;
  View input_;
  View output_;
  EngineContext context_;
  Schedule schedule_;
  ScheduleBuilder builder_;
  GlobalStages stages_;
  std::size_t scaling_stage_ = 0;
};

/// The local fields of workspace that docs/reliability.md promises.
Index promised_fields(const Problem& problem, const Choices& choices, const TransportTraits& transport,
                      Operation operation) {
  if (problem.options.chunks > 1) {
    return 3;
  }
  const bool transforms = operation == Operation::forward() || operation == Operation::backward();
  const bool slab = choices.grid.p == 1 || choices.grid.q == 1;
  return transport.maps_peers && transforms && slab && problem.kind == Kind::c2c && !problem.options.in_place ? 1 : 2;
}

/// Whether a Schedule with chunks keeps the promise of `fields`. Where the Schedule without them cannot either, two
/// fields or its own workspace will do.
bool keeps_bounds(const Schedule& chunked, const std::function<Schedule()>& unchunked, Index fields,
                  Index max_workspace) {
  const Index promised = fields * chunked.field_bytes + (fields == 1 ? area_alignment * std::ssize(chunked.areas) : 0);
  if (chunked.workspace_bytes <= std::min(promised, max_workspace)) {
    return true;
  }
  const Index plain = unchunked().workspace_bytes;
  const Index bound = plain <= promised ? promised : 2 * chunked.field_bytes;
  return chunked.workspace_bytes <= std::max(plain, std::min(bound, max_workspace));
}

}  // namespace

Schedule make_schedule(const Problem& problem, const Spaces& spaces, const Choices& choices, const Platform& platform,
                       Operation operation, Overlap overlap) {
  TransportTraits transport = transport_named(choices.backend).traits(platform.ranks);
  transport.registers_buffers |= choices.graph && transport.graphs_are_collective;  // For as long as the graph is kept.
  Schedule schedule = Scheduler(problem, spaces, choices, platform, transport, operation, overlap).build();
  const Index limit = std::min(2 * schedule.field_bytes, problem.options.max_workspace.value());
  if (transport.unpacks_on_arrival && schedule.workspace_bytes > limit) {
    transport.unpacks_on_arrival = false;  // That keeps the sent blocks alive, which is not worth a third field.
    schedule = Scheduler(problem, spaces, choices, platform, transport, operation, overlap).build();
  }
  return schedule;
}

Schedule make_affordable_schedule(const Problem& problem, const Spaces& spaces, const Choices& choices,
                                  const Platform& platform, Operation operation, const OnAllRanks& on_all_ranks) {
  const auto with = [&](Overlap overlap) {
    return make_schedule(problem, spaces, choices, platform, operation, overlap);
  };
  const Index fields =
      promised_fields(problem, choices, transport_named(choices.backend).traits(platform.ranks), operation);
  const Overlap last_resort = problem.options.chunks == 0 ? Overlap::none : Overlap::sender;
  Schedule schedule;
  for (const Overlap overlap : {Overlap::both_sides, Overlap::sender, Overlap::none}) {
    const bool fits = on_all_ranks([&] {
      schedule = with(overlap);
      return schedule.chunks == 1 || overlap == last_resort ||
             keeps_bounds(
                 schedule, [&] { return with(Overlap::none); }, fields, problem.options.max_workspace.value());
    });
    if (fits) {
      break;
    }
  }
  return schedule;
}

}  // namespace dtfft::detail
