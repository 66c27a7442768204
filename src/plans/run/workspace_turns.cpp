#include "plans/run/workspace_turns.hpp"

#include <map>
#include <mutex>
#include <utility>

namespace dtfft::detail {

std::shared_ptr<WorkspaceTurns> WorkspaceTurns::of(const Communicators& ranks) {
  static std::mutex mutex;
  static std::map<std::pair<Index, int>, std::weak_ptr<WorkspaceTurns>> all;
  const std::lock_guard lock(mutex);
  std::erase_if(all, [](const auto& entry) { return entry.second.expired(); });
  std::weak_ptr<WorkspaceTurns>& known = all[{ranks.all.origin(), ranks.gpu}];
  std::shared_ptr<WorkspaceTurns> turns = known.lock();
  if (!turns) {
    turns = std::make_shared<WorkspaceTurns>(ranks.map.device);
    known = turns;
  }
  return turns;
}

WorkspaceTurns::WorkspaceTurns(Device device) {
  if (device == Device::cuda) {
    turn_ended_ = cuda().make_event();
    captured_turn_ended_ = cuda().make_event();
  }
}

bool WorkspaceTurns::try_take(const Communicators& plan) {
  const Communicators* holder = nullptr;
  return holder_.compare_exchange_strong(holder, &plan) || holder == &plan;
}

void WorkspaceTurns::give_back(const Communicators& plan) noexcept {
  const Communicators* holder = &plan;
  holder_.compare_exchange_strong(holder, nullptr);
}

void WorkspaceTurns::follow_last_turn(Stream stream) const {
  if (!turn_ended_) {
    return;
  }
  const std::uint64_t capture = cuda().capture_of(stream);
  if (capture == 0) {
    cuda().wait_for(turn_ended_, stream);
  } else if (capture == last_capture_) {
    cuda().wait_for(captured_turn_ended_, stream);
  } else {
    cuda().wait_at_each_launch(turn_ended_, stream);
  }
}

void WorkspaceTurns::mark_end_of_turn(Stream stream) {
  if (!turn_ended_) {
    return;
  }
  const std::uint64_t capture = cuda().capture_of(stream);
  if (capture == 0) {
    cuda().record(turn_ended_, stream);
    return;
  }
  cuda().record_at_each_launch(turn_ended_, stream);
  cuda().record(captured_turn_ended_, stream);
  last_capture_ = capture;
}

}  // namespace dtfft::detail
