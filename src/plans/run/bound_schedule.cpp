#include "plans/run/bound_schedule.hpp"

#include "runtime/hooks.hpp"
#include "runtime/mpi/watch.hpp"
#include "support/overloaded.hpp"
#include "tuning/selector.hpp"

namespace dtfft::detail {
namespace {

/// A call of MPI that finds nothing to do takes a few microseconds.
constexpr std::chrono::microseconds poll_interval{100};

/// Names a step in a profiler's timeline.
class NamedRange {
 public:
  explicit NamedRange(const std::string& name) {
    if (runtime_ != nullptr) {
      runtime_->push_range(name.c_str());
    }
  }
  NamedRange(const NamedRange&) = delete;
  NamedRange& operator=(const NamedRange&) = delete;
  ~NamedRange() {
    if (runtime_ != nullptr) {
      runtime_->pop_range();
    }
  }

 private:
  const Cuda* runtime_ = cuda_if_built();
};

/// Each rank placed its inbox Areas itself, and tells the ranks that write to them where.
void learn_peer_offsets(Schedule& schedule, const Communicators& ranks) {
  std::vector<Index> mine;
  mine.reserve(schedule.inboxes.size());
  for (const Inbox& inbox : schedule.inboxes) {
    mine.push_back(schedule.areas[inbox.area].offset);
  }
  if (mine.empty()) {
    return;
  }
  const std::vector<Index> all = ranks.node.all_gather(std::span<const Index>(mine));
  for (Area& area : schedule.areas) {
    if (area.home == Area::Home::peer) {
      area.offset = all[ranks.map.index_on_node(area.rank) * mine.size() + area.inbox];
    }
  }
}

}  // namespace

BoundSchedule::BoundSchedule(Schedule schedule, const Communicators& ranks, BoundTransport& transport,
                             const StageResources& resources)
    : schedule_(std::move(schedule)), ranks_(ranks), transport_(transport), addresses_(schedule_.areas.size()) {
  stages_.resize(schedule_.stages.size());
  for (const FftEngine* engine : engines_of(ranks.map.device)) {
    try {
      engine->share_planning(schedule_, ranks, resources);
      bind_stages_of(*engine, resources);
    } catch (const Error& error) {
      if (error.code() == ErrorCode::interrupted) {
        throw;
      }
      throw EngineFailure(engine->name(), error);
    }
  }
  bind_stages_of(device_runner(ranks.map.device), resources);
  if (ranks.map.device == Device::cuda) {
    ranks.all.together([&] {
      if (!schedule_.exchanges.empty()) {
        local_steps_done_ = cuda().make_event();
        after_local_steps_ = cuda().make_stream();
      }
    });
  }
  exchanges_ = transport.bind(schedule_.exchanges);
  learn_peer_offsets(schedule_, ranks);
  if (schedule_.numbers) {
    numbers_.emplace(schedule_.numbers, ranks);
  }
}

void BoundSchedule::bind_stages_of(const StageRunner& runner, const StageResources& resources) {
  const auto bind_all = [&] {
    for (std::size_t i = 0; i < stages_.size(); ++i) {
      if (&runner_of(schedule_.stages[i], ranks_.map.device) == &runner) {
        stages_[i] = bind_stage(runner, schedule_.stages[i], schedule_, resources);
      }
    }
  };
  ranks_.all.together([&] { resources.selector.decide_apart(bind_all); });
}

Index BoundSchedule::scratch_bytes() const {
  Index bytes = 0;
  for (const auto& stage : stages_) {
    bytes = std::max(bytes, stage->scratch_bytes());
  }
  return bytes;
}

Schedule BoundSchedule::with_methods() const {
  Schedule schedule = schedule_;
  for (std::size_t i = 0; i < stages_.size(); ++i) {
    if (const std::string method = stages_[i]->method(); !method.empty()) {
      schedule.stages[i].name += " (" + method + ")";
    }
  }
  return schedule;
}

void BoundSchedule::set_memory(std::byte* workspace, std::span<std::byte* const> near, std::byte* scratch) {
  scratch_ = scratch;
  for (std::size_t i = 0; i < addresses_.size(); ++i) {
    const Area& area = schedule_.areas[i];
    std::byte* const home = area.home == Area::Home::peer ? near[ranks_.map.index_on_node(area.rank)] : workspace;
    addresses_[i] = home == nullptr ? nullptr : home + (area.home == Area::Home::caller ? 0 : area.offset);
  }
}

void BoundSchedule::begin(Buffers buffers) {
  buffers_ = buffers;
  step_after_local_.reset();
  if (numbers_) {
    numbers_->begin(buffers);
  }
  begin_part(0);
}

void BoundSchedule::begin_part(Index part) {
  for (std::size_t i = 0; i < addresses_.size(); ++i) {
    if (const Area& area = schedule_.areas[i]; area.home == Area::Home::caller) {
      const CallerArray& array = schedule_.arrays[area.array];
      std::byte* const buffer = buffers_[array.buffer + part * array.buffers_per_part];
      addresses_[i] = buffer == nullptr ? nullptr : buffer + part * array.bytes_per_part + area.offset;
    }
  }
  part_ = part;
  next_step_ = 0;
}

void BoundSchedule::poll_within_stage() noexcept {
  if (poll_failure_ || std::chrono::steady_clock::now() < next_poll_) {
    return;
  }
  try {
    transport_.poll();
  } catch (...) {
    poll_failure_ = std::current_exception();
  }
  next_poll_ = std::chrono::steady_clock::now() + poll_interval;
}

void BoundSchedule::begin_step(const Step& step, const RunContext& context) {
  const Overloaded begin{
      [&](const RunStage& run) { stages_[run.stage]->run(context); },
      [&](const StartExchange& start) {
        const bool follows_local_steps = std::exchange(step_after_local_, std::nullopt) == next_step_;
        exchanges_[start.exchange]->start(addresses_, follows_local_steps ? after_local_steps_.get() : context.stream);
        ++in_flight_;
      },
      [&](const FinishExchange& finish) {
        if (finish.unpack) {
          stages_[*finish.unpack]->unpack(context, -1);
        }
      },
      [&](const OpenInbox& open) {
        transport_.send(Signal::free, schedule_.inboxes[open.inbox].writers, context.stream);
      },
      [&](const CloseInbox& close) {
        transport_.send(Signal::filled, schedule_.inboxes[close.inbox].targets, context.stream);
      },
      [&](const CombineTotals& /*combine*/) { numbers_.value().start_combining(context.stream); },
  };
  std::visit(begin, step.action);
}

bool BoundSchedule::try_end_step(const Step& step, const RunContext& context) {
  const Overloaded try_end{
      [&](const RunStage& /*run*/) {
        transport_.poll();
        return true;
      },
      [](const StartExchange& /*start*/) { return true; },
      [&](const FinishExchange& finish) {
        BoundExchange::Arrived arrived;
        if (finish.unpack) {
          arrived = [&stage = *stages_[*finish.unpack], &context](int sender) { stage.unpack(context, sender); };
        }
        const bool finished = exchanges_[finish.exchange]->try_finish(addresses_, context.stream, arrived);
        in_flight_ -= finished ? 1 : 0;
        return finished;
      },
      [&](const OpenInbox& open) {
        return transport_.try_receive(Signal::free, schedule_.inboxes[open.inbox].targets, context.stream);
      },
      [&](const CloseInbox& close) {
        return transport_.try_receive(Signal::filled, schedule_.inboxes[close.inbox].writers, context.stream);
      },
      [&](const CombineTotals& combine) {
        transport_.poll();
        const bool are_combined = numbers_.value().try_combining();
        if (are_combined && combine.is_last) {
          numbers_.value().write_results(buffers_);
        }
        return are_combined;
      },
  };
  return std::visit(try_end, step.action);
}

bool BoundSchedule::run_next_step(Stream stream, Advance how) {
  const Step& step = schedule_.steps[next_step_];
  if (how == Advance::start && step.is<FinishExchange>()) {
    return false;
  }
  const NamedRange range(step.name);
  RunContext context{addresses_, stream, scratch_, in_flight_ > 0 && step.is<RunStage>() ? &poll_ : nullptr};
  if (numbers_) {
    context.numbers = numbers_->values();
    context.totals = numbers_->totals();
  }
  if (!step_has_begun_) {
    if (const auto& before_step = test_hooks().before_step) {
      before_step();
    }
    if (numbers_ && next_step_ == 0) {
      numbers_->clear_totals(stream);
    }
    step_has_begun_ = true;
    begin_step(step, context);
  }
  if (poll_failure_) {  // No later Exchange may be posted, since it would take the messages of the one that failed.
    std::rethrow_exception(poll_failure_);
  }
  // A GPU cannot ask whether a Signal has come, and would hold up the caller's work on the stream.
  const bool on_gpu = ranks_.map.device == Device::cuda;
  if (how == Advance::start && (step.is<CloseInbox>() || (on_gpu && step.is<OpenInbox>()))) {
    return false;
  }
  while (!try_end_step(step, context)) {
    if (how != Advance::wait) {
      return false;
    }
    keep_watch(ranks_);
  }
  if (poll_failure_) {
    std::rethrow_exception(poll_failure_);
  }
  step_has_begun_ = false;
  ++next_step_;
  if (is_over() && part_ + 1 < schedule_.batch_parts) {
    begin_part(part_ + 1);
  }
  return true;
}

void BoundSchedule::run_local_steps(Stream stream) {
  while (!is_over() && schedule_.steps[next_step_].is<RunStage>()) {
    run_next_step(stream, Advance::start);
  }
  if (after_local_steps_ && !is_over() && schedule_.steps[next_step_].is<StartExchange>()) {
    cuda().record(local_steps_done_, stream);
    cuda().wait_for(local_steps_done_, after_local_steps_.get());
    step_after_local_ = next_step_;
  }
}

bool BoundSchedule::advance(Stream stream, Advance how) {
  while (!is_over() && run_next_step(stream, how)) {
  }
  if (how == Advance::start) {
    transport_.flush();
  }
  return is_over();
}

void BoundSchedule::forgo_exchanges() noexcept {
  std::size_t first = next_step_ + (step_has_begun_ ? 1 : 0);
  for (Index part = part_; part < schedule_.batch_parts; ++part, first = 0) {
    for (const Step& step : std::span(schedule_.steps).subspan(first)) {
      if (const auto* const start = std::get_if<StartExchange>(&step.action)) {
        exchanges_[start->exchange]->forgo();
      }
    }
  }
}

std::vector<StepTime> BoundSchedule::profile(Stream stream) {
  const auto now = [&] {
    if (ranks_.map.device == Device::cuda) {
      transport_.synchronize(stream);
    }
    return MPI_Wtime();
  };
  std::vector<StepTime> times;
  for (double before = now(); !is_over();) {
    const Step& step = schedule_.steps[next_step_];
    run_next_step(stream, Advance::wait);
    const double after = now();
    times.push_back({step.name, after - before});
    if (const auto* const finish = std::get_if<FinishExchange>(&step.action); finish != nullptr && finish->unpack) {
      times.push_back({schedule_.stages[*finish->unpack].name, 0});  // Its time is part of the wait.
    }
    before = after;
  }
  const std::size_t per_part = times.size() / schedule_.batch_parts;
  for (std::size_t i = per_part; i < times.size(); ++i) {
    times[i % per_part].seconds += times[i].seconds;
  }
  times.resize(per_part);
  return times;
}

void BoundSchedule::replay(Buffers buffers, Stream stream, GraphCache& graphs) {
  begin(buffers);
  graphs.run(buffers, stream, [this](Stream on) { advance(on, Advance::wait); });
  next_step_ = schedule_.steps.size();
}

}  // namespace dtfft::detail
