#include "plans/run/bound_plan.hpp"

#include "plans/problem/option_text.hpp"
#include "runtime/mpi/unsettled.hpp"
#include "support/names.hpp"

namespace dtfft::detail {
namespace {

constexpr std::uintptr_t workspace_alignment = 16;

std::string too_small(Index given, Index needed, int rank) {
  return fmt::format(
      "the workspace of rank {} has {} bytes, but {} are needed. Give set_workspace() what workspace_bytes() says.",
      rank, given, needed);
}

bool only_moves_data(const Task& task) { return task.is_halo() || task.operation.type == Operation::Type::transpose; }

}  // namespace

BoundPlan::BoundPlan(const Problem& problem, const Communicators& ranks, const Platform& platform,
                     const Choices& choices, Workspace workspace, Selector& selector)
    : problem_(problem),
      ranks_(ranks),
      platform_(platform),
      choices_(choices),
      borrows_workspace_(workspace == Workspace::caller),
      selector_(selector),
      spaces_(problem, choices.grid, ranks.all.rank()),
      workspace_(ranks, transport_named(choices.backend).traits(ranks.map), workspace == Workspace::shared,
                 problem.options.stream) {
  ranks.all.together(
      [&] { threads_ = std::make_unique<ThreadPool>(problem.on_gpu() ? 1 : problem.options.threads.value()); });
  transport_ = bind_transport(choices.backend, ranks);
  const std::vector<Task> tasks = first_tasks(problem, spaces_, choices, platform, largest_on_all_ranks());
  std::vector<Schedule> schedules;
  for (const Task& task : tasks) {
    schedules.push_back(schedule_for(task));
    workspace_bytes_ = std::max(workspace_bytes_, schedules.back().workspace_bytes);  // So that it is reserved once.
  }
  for (std::size_t i = 0; i < tasks.size(); ++i) {
    prepare(tasks[i], std::move(schedules[i]));
  }
}

void BoundPlan::forget_graphs() {
  for (const Prepared& prepared : prepared_) {
    if (prepared.graphs) {
      prepared.graphs->clear();
    }
  }
}

void BoundPlan::abandon() noexcept {
  forget_graphs();  // A back end may wait for the graphs that use it.
  transport_->abandon();
  abandoned_workspace_ = workspace_.abandon();
}

BoundPlan::~BoundPlan() {
  try {
    if (problem_.on_gpu()) {
      cuda().synchronize_device();  // The caller's stream may be gone already.
    }
  } catch (const Error&) {  // Nothing runs on a GPU that has failed, so all can be freed.
  }
  prepared_.clear();
  keep_until_settled([transport = std::move(transport_), buffers = std::move(abandoned_buffers_),
                      workspace = std::move(abandoned_workspace_)] { return transport->has_settled(); });
}

const BoundSchedule* BoundPlan::find(const Task& task) const {
  const auto found =
      std::find_if(prepared_.begin(), prepared_.end(), [&](const Prepared& p) { return p.task == task; });
  return found == prepared_.end() ? nullptr : found->schedule.get();
}

std::vector<Task> BoundPlan::prepared() const {
  std::vector<Task> tasks;
  tasks.reserve(prepared_.size());
  for (const Prepared& prepared : prepared_) {
    tasks.push_back(prepared.task);
  }
  return tasks;
}

LargestOnAllRanks BoundPlan::largest_on_all_ranks() const {
  return [this](const std::function<Index()>& work) {
    Index mine = 0;
    ranks_.all.together([&] { mine = work(); });
    return ranks_.all.max(mine);
  };
}

Schedule BoundPlan::schedule_for(const Task& task) const {
  return make_affordable_schedule(problem_, spaces_, choices_, platform_, task, largest_on_all_ranks());
}

/// With another limit the planner may take another grid or back end, so the error names those too.
void BoundPlan::check_limit(const Task& task, const Schedule& schedule) const {
  const Index limit = problem_.options.max_workspace.value();
  if (!ranks_.all.any(schedule.workspace_bytes > limit)) {
    return;
  }
  std::vector<Task> tasks = prepared();
  tasks.insert(tasks.end(), {task, Operation::backward()});
  const Index enough = workspace_need(problem_, spaces_, choices_, platform_, tasks, largest_on_all_ranks()).limit;
  ranks_.all.together([&] {
    if (schedule.workspace_bytes > limit) {
      fail(ErrorCode::out_of_memory,
           "the {} does not fit the {} bytes that max_workspace allows on rank {}. Create the plan with "
           "max_workspace={} grid={} backend={}.",
           task.formula ? "formula" : name_of(task.operation.type), limit, ranks_.all.rank(), enough,
           grid_text(choices_.grid), name_of(choices_.backend));
    }
  });
}

bool BoundPlan::is_prepared(const Task& task) const {
  return find(task) != nullptr && (whole_workspace_ != WholeWorkspace::released || only_moves_data(task));
}

void BoundPlan::keep_whole_workspace() {
  if (whole_workspace_ == WholeWorkspace::unused) {
    whole_workspace_ = WholeWorkspace::kept;
  }
}

/// A rank that has refused a transform does not know that the others were about to use the workspace.
void BoundPlan::release_unused_workspace(Index needed) {
  if (!problem_.on_gpu() || borrows_workspace_ || whole_workspace_ == WholeWorkspace::released) {
    return;
  }
  if (ranks_.all.any(whole_workspace_ == WholeWorkspace::kept) || !ranks_.all.any(needed < workspace_bytes_)) {
    keep_whole_workspace();
    return;
  }
  workspace_.release();
  reserved_bytes_ = 0;
  whole_workspace_ = WholeWorkspace::released;
}

void BoundPlan::take_back_workspace() {
  if (whole_workspace_ == WholeWorkspace::released) {
    workspace_.reserve_unannounced(workspace_bytes_, [this] { synchronize(); });
  }
  whole_workspace_ = WholeWorkspace::kept;
}

void BoundPlan::prepare(const Task& task) {
  if (!only_moves_data(task)) {
    take_back_workspace();
  }
  if (find(task) != nullptr) {
    return;
  }
  Schedule schedule = schedule_for(task);
  if (only_moves_data(task)) {
    release_unused_workspace(schedule.workspace_bytes);
  }
  prepare(task, std::move(schedule));
}

void BoundPlan::prepare(const Task& task, Schedule schedule) {
  check_limit(task, schedule);
  try {
    reserve_workspace(schedule.workspace_bytes);
    SharedTables tables;
    const StageResources resources{problem_.options, selector_, *threads_, tables,
                                   problem_.options.max_workspace.value() - workspace_bytes_};
    Prepared next{task, task.text(), nullptr,
                  std::make_unique<BoundSchedule>(std::move(schedule), ranks_, *transport_, resources)};
    ranks_.all.together([&] {
      if (choices_.graph && !next.schedule->schedule().numbers) {  // A graph would keep the numbers of its first call.
        const bool sends = !next.schedule->schedule().exchanges.empty();
        const bool collective = sends && transport_named(choices_.backend).traits(ranks_.map).graphs_are_collective;
        next.graphs = std::make_unique<GraphCache>(
            task.buffer_count(), problem_.options.graph == Graph::on || collective, collective ? &ranks_.all : nullptr);
      }
      if (const Index bytes = next.schedule->scratch_bytes(); bytes > scratch_bytes_) {
        scratch_ = allocate(ranks_.map.device, bytes);
        scratch_bytes_ = bytes;
      }
    });
    prepared_.push_back(std::move(next));
    table_bytes_ += tables.bytes();
  } catch (const Error&) {
    share_out_memory();  // The operations that were prepared go on working.
    throw;
  }
  share_out_memory();
}

void BoundPlan::forget(const Task& task) {
  ranks_.all.together([&] { synchronize(); });
  if (const auto found = std::ranges::find(prepared_, task, &Prepared::task); found != prepared_.end()) {
    std::rotate(found, found + 1, prepared_.end());  // Its parts then end in their order.
    prepared_.pop_back();
  }
}

void BoundPlan::reserve_workspace(Index bytes) {
  bytes = std::max(bytes, whole_workspace_ == WholeWorkspace::released ? reserved_bytes_ : workspace_bytes_);
  if (!borrows_workspace_) {
    workspace_.reserve(bytes, [this] { synchronize(); });
  }
  reserved_bytes_ = bytes;
  workspace_bytes_ = std::max(workspace_bytes_, bytes);
}

void BoundPlan::follow_workspace() {
  const WorkspaceBlock& block = workspace_.block();
  if (std::exchange(known_version_, block.version) != block.version) {
    forget_graphs();
    for (Prepared& prepared : prepared_) {
      prepared.schedule->set_memory(block.memory.own, block.memory.near, scratch_.get());
    }
  }
}

void BoundPlan::take_pages_for(const Task& task) {
  if (!only_moves_data(task)) {
    keep_whole_workspace();
  }
  if (borrows_workspace_) {
    return;
  }
  if (const auto& pages = workspace_.block().memory.pages) {
    pages->take(prepared_for(task).schedule->schedule().workspace_bytes);
  }
}

void BoundPlan::share_out_memory() {
  known_version_ = 0;
  if (!borrows_workspace_) {
    return;
  }
  forget_graphs();
  for (Prepared& prepared : prepared_) {
    prepared.schedule->set_memory(lent_.data(), {}, scratch_.get());
    const Index needed = prepared.schedule->schedule().workspace_bytes;
    prepared.refusal = ranks_.all.first_nonempty(
        needed > std::ssize(lent_) ? too_small(std::ssize(lent_), needed, ranks_.all.rank()) : "");
  }
}

void BoundPlan::lend_workspace(std::byte* memory, Index bytes) {
  ranks_.all.together([&] {
    if (!borrows_workspace_) {
      fail(ErrorCode::invalid_state,
           "this plan has a workspace of its own. Create it with workspace=caller to lend it one.");
    }
    if (bytes < workspace_bytes_) {
      refuse("{}", too_small(bytes, workspace_bytes_, ranks_.all.rank()));
    }
    if (bytes > 0 && (memory == nullptr || reinterpret_cast<std::uintptr_t>(memory) % workspace_alignment != 0)) {
      refuse("the workspace of rank {} is null, or not aligned to {} bytes.", ranks_.all.rank(), workspace_alignment);
    }
    if (bytes > 0 && problem_.on_gpu()) {
      check_gpu_reaches(cuda().facts_of(memory), fmt::format("workspace of rank {}", ranks_.all.rank()));
    }
  });
  lent_ = {memory, static_cast<std::size_t>(bytes)};
  share_out_memory();
}

void BoundPlan::take_lent_workspace(const BoundPlan& other) {
  lent_ = other.lent_;
  share_out_memory();
}

BoundPlan::Prepared& BoundPlan::prepared_for(const Task& task) {
  return *std::ranges::find(prepared_, task, &Prepared::task);
}

BoundSchedule& BoundPlan::ready(const Task& task) {
  const Prepared& found = prepared_for(task);
  if (!found.refusal.empty()) {
    refuse("{}", found.refusal);
  }
  if (!borrows_workspace_) {
    workspace_.take_turn();
    follow_workspace();
    take_pages_for(task);
  }
  const Schedule& schedule = found.schedule->schedule();
  const bool needs_host = (!schedule.exchanges.empty() && transport_->exchanges_need_host()) ||
                          (!schedule.inboxes.empty() && transport_->signals_need_host());
  if (needs_host && problem_.on_gpu() && cuda().is_capturing(problem_.options.stream)) {
    fail(ErrorCode::unsupported,
         "the stream is capturing a CUDA graph, which cannot hold the MPI messages or host signals of backend={} here. "
         "End the capture first, or use another back end.",
         name_of(choices_.backend));
  }
  const bool reduces = schedule.numbers && schedule.numbers->total_count() > 0;
  if (reduces && problem_.on_gpu() && cuda().is_capturing(problem_.options.stream)) {
    fail(ErrorCode::unsupported,
         "the stream is capturing a CUDA graph, but a formula that reduces must wait for it. End the capture first.");
  }
  return *found.schedule;
}

const std::string& BoundPlan::text_of(const Task& task) const {
  return std::ranges::find(prepared_, task, &Prepared::task)->text;
}

void BoundPlan::stop_sharing() {
  transport_->stop_sharing();
  forget_graphs();
}

void BoundPlan::execute(const Task& task, Buffers buffers) {
  const Prepared& found = prepared_for(task);
  if (found.graphs) {
    found.schedule->replay(buffers, problem_.options.stream, *found.graphs);
  } else {
    found.schedule->begin(buffers);
    found.schedule->advance(problem_.options.stream, Advance::wait);
  }
}

void BoundPlan::synchronize() const {
  if (problem_.on_gpu()) {
    transport_->synchronize(problem_.options.stream);
  }
}

}  // namespace dtfft::detail
