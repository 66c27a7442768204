#include "plans/schedule/schedule_builder.hpp"

#include <utility>

#include "plans/schedule/route/global_stages.hpp"
#include "plans/schedule/route/split_nyquist.hpp"

namespace dtfft::detail {
namespace {

bool touches_callers(const Schedule& schedule, const Operand& operand, bool output) {
  return std::ranges::any_of(operand.views, [&](const View& view) {
    return schedule.is_callers(view) && schedule.arrays[view.location.area].is_output == output;
  });
}

bool reads_callers_input(const Schedule& schedule, const Stage& stage) {
  return touches_callers(schedule, stage.input, false);
}

bool writes_callers_output(const Schedule& schedule, const Stage& stage) {
  return touches_callers(schedule, stage.output, true);
}

bool unpacks_messages(const Stage& stage) {
  return stage.is_copy() && stage.write == Write::assign &&
         std::ranges::any_of(stage.input.views, [](const View& view) { return view.sender >= 0; });
}

}  // namespace

bool ScheduleBuilder::merge_into_last(const Stage& stage) {
  if (schedule_.steps.empty() || !schedule_.steps.back().is<RunStage>() ||
      schedule_.stages.back().engine != stage.engine) {
    return false;
  }
  std::optional<Stage> both = runner_of(stage, ranks_.device).merged(context_, schedule_.stages.back(), stage);
  if (both) {
    schedule_.steps.back().name = both->name;
    schedule_.stages.back() = std::move(*both);
  }
  return both.has_value();
}

void ScheduleBuilder::append(Stage stage) {
  if (merge_into_last(stage)) {
    return;
  }
  const auto index = static_cast<int>(schedule_.stages.size());
  if (const auto finish = std::exchange(may_unpack_, std::nullopt); finish && unpacks_messages(stage)) {
    std::get<FinishExchange>(schedule_.steps[*finish].action).unpack = index;
  } else {
    schedule_.steps.push_back({stage.name, RunStage{index}});
  }
  schedule_.stages.push_back(std::move(stage));
}

bool ScheduleBuilder::overwrites_own_input(const Stage& stage) const {
  return context_.options.in_place && reads_callers_input(schedule_, stage) &&
         writes_callers_output(schedule_, stage) && !runner_of(stage, ranks_.device).runs_in_place(context_, stage);
}

void ScheduleBuilder::add_through_temporary(Stage stage) {
  Operand& output = stage.output;
  const View between = schedule_.add_temporary(output.box, order_of(output.views[0]), output.element);
  Stage back = copy_stage("copy back", output.box, output.element, {between}, std::exchange(output.views, {between}));
  add_stage(std::move(stage));
  add_stage(std::move(back));
}

void ScheduleBuilder::add_with_nyquist_planes(Stage stage, std::optional<int> inbox) {
  UnsplitStages stages = without_split_nyquist(std::move(stage), schedule_);
  may_unpack_.reset();  // The first Copy reads only a little of each block.
  add_stages(std::move(stages.before), std::nullopt);
  add_stage(std::move(stages.transform), inbox);
  add_stages(std::move(stages.after), std::nullopt);
}

void ScheduleBuilder::add_stage(Stage stage, std::optional<int> inbox) {
  if (overwrites_own_input(stage)) {
    add_through_temporary(std::move(stage));
    return;
  }
  if (splits_nyquist(stage) && stage.has_work()) {
    add_with_nyquist_planes(std::move(stage), inbox);
    return;
  }
  std::vector<Stage> parts;
  if (stage.has_work()) {
    parts = runner_of(stage, ranks_.device).lower(context_, stage, schedule_);
  }
  for (std::size_t i = 0; i + 1 < parts.size(); ++i) {
    append(std::move(parts[i]));
  }
  if (inbox) {
    schedule_.steps.push_back({"wait for peers", OpenInbox{*inbox}});
  }
  if (!parts.empty()) {
    append(std::move(parts.back()));
  }
}

void ScheduleBuilder::add_stages(std::vector<Stage> stages, std::optional<int> inbox) {
  for (Stage& stage : stages) {
    const auto lies_in_inbox = [&](const View& view) { return schedule_.areas[view.location.area].inbox == inbox; };
    const bool opens = &stage == &stages.back() || std::ranges::any_of(stage.output.views, lies_in_inbox);
    add_stage(std::move(stage), opens ? std::exchange(inbox, std::nullopt) : std::nullopt);
  }
}

void ScheduleBuilder::add_receiving(const SlicedStages& stages, const Views& scatter, std::optional<int> inbox) {
  if (late_.empty()) {
    add_stages(stages({}, scatter), inbox);
  }
  for (LateChunk& chunk : std::exchange(late_, {})) {
    schedule_.steps.push_back(std::move(chunk.finish));
    add_stages(stages(chunk.slice, scatter), std::exchange(inbox, std::nullopt));
  }
}

void ScheduleBuilder::add_start(Exchange exchange, const std::string& name) {
  may_unpack_.reset();
  if (sends_messages()) {
    schedule_.steps.push_back({"send " + name, StartExchange{static_cast<int>(schedule_.exchanges.size())}});
    schedule_.exchanges.push_back(std::move(exchange));
  }
}

void ScheduleBuilder::add_sending(const Redistribution& redistribution, LocalRedistribution& local,
                                  const std::string& name, const SlicedStages& stages) {
  // Where it costs nothing, messages leave before the rank waits for its node's Inboxes, and travel while it fills
  // them.
  const bool messages_first = redistribution.sender_only_copies && local.inbox && sends_messages() && late_.empty();
  std::optional<int> inbox = messages_first ? std::nullopt : local.inbox;
  Views scatter = messages_first ? Views{} : local.to_inboxes;
  scatter.insert(scatter.end(), local.to_messages.begin(), local.to_messages.end());

  const Chunking& chunking = redistribution.chunking;
  for (int chunk = 0; chunk < chunking.count(); ++chunk) {
    if (chunking.count() == 1) {
      add_receiving(stages, scatter, inbox);
    } else if (chunk <= chunking.early) {
      add_stages(stages(chunking.sender_slice(chunk), scatter), std::exchange(inbox, std::nullopt));
    }
    add_start(std::move(local.exchanges[chunk]), name);
  }
  if (messages_first) {
    add_stages(stages({}, local.to_inboxes), local.inbox);
  }
  if (!local.own_sent.empty()) {
    add_stage(copy_stage("keep own block", local.own_sent[0].box, redistribution.element, local.own_sent,
                         local.own_received));
  }
}

Views ScheduleBuilder::add_redistribution(Redistribution redistribution, const std::string& name,
                                          const SlicedStages& stages) {
  redistribution.maps_peers = transport_.maps_peers;
  const Chunking& chunking = redistribution.chunking;
  schedule_.chunks = std::max(schedule_.chunks, chunking.count());
  LocalRedistribution local = lay_out_blocks(redistribution, ranks_, schedule_);
  const auto first_exchange = static_cast<int>(schedule_.exchanges.size());
  add_sending(redistribution, local, name, stages);
  if (local.inbox) {
    schedule_.steps.push_back({"receive " + name + " directly", CloseInbox{*local.inbox}});
  }
  for (int chunk = 0; chunk < chunking.count() && sends_messages(); ++chunk) {
    Step finish{"receive " + name, FinishExchange{first_exchange + chunk}};
    if (chunk < chunking.early || chunking.late == 1) {
      schedule_.steps.push_back(std::move(finish));
    } else {
      late_.push_back({std::move(finish), chunking.receiver_slice(chunk - chunking.early)});
    }
  }
  if (sends_messages() && transport_.unpacks_on_arrival && chunking.count() == 1) {
    may_unpack_ = schedule_.steps.size() - 1;
  }
  delivered_.reset();
  if (local.inbox && !sends_messages() && !redistribution.target) {
    delivered_ = {*local.inbox, std::move(local.to_inboxes)};
  }
  return std::move(local.gather);
}

Views ScheduleBuilder::begin_fetching(const std::string& name) {
  schedule_.steps.push_back({"receive " + name + " directly", OpenInbox{delivered_.value().inbox}});
  return delivered_.value().blocks;
}

void ScheduleBuilder::end_fetching() {
  schedule_.steps.push_back({"wait for peers", CloseInbox{delivered_.value().inbox}});
}

}  // namespace dtfft::detail
