#include "plans/run/calls/started_operations.hpp"

#include <algorithm>
#include <atomic>
#include <limits>
#include <vector>

#include "runtime/mpi/communicator.hpp"

namespace dtfft::detail {
namespace {

constexpr long after_all = std::numeric_limits<long>::max();

/// Threads that may call MPI at once come in another order on each rank, so each has its own sequence of operations.
std::thread::id this_sequence() {
  int level = MPI_THREAD_SINGLE;
  MPI_Query_thread(&level);
  return level == MPI_THREAD_MULTIPLE ? std::this_thread::get_id() : std::thread::id();
}

}  // namespace

struct StartedOperation::List {
  std::mutex mutex;
  std::vector<StartedOperation*> started;  ///< By their numbers. It has room for all plans.
  std::atomic<bool> is_empty = true;
  std::size_t plans = 0;
  long last_number = 0;
};

StartedOperation::List& StartedOperation::list() {
  static List& list = *new List;  // A plan may be a static object too.
  return list;
}

StartedOperation::StartedOperation() {
  const std::lock_guard guard(list().mutex);
  list().started.reserve(list().plans + 1);
  ++list().plans;
}

StartedOperation::~StartedOperation() {
  const std::lock_guard guard(list().mutex);
  --list().plans;
}

void StartedOperation::enter_list() {
  const std::lock_guard guard(list().mutex);
  number_ = ++list().last_number;
  thread_ = this_sequence();
  list().started.push_back(this);
  list().is_empty = false;
}

void StartedOperation::leave_list() noexcept {
  const std::lock_guard guard(list().mutex);
  std::erase(list().started, this);
  list().is_empty = list().started.empty();
}

template <class Visit>
void StartedOperation::visit_before(long end, Place place, const Visit& visit) {
  if (list().is_empty) {
    return;
  }
  const std::thread::id sequence = place == Place::started ? thread_ : this_sequence();
  for (long visited = 0;;) {
    std::unique_lock guard(list().mutex);  // Not held during a visit, which changes the list and may take long.
    const auto next = std::ranges::find_if(list().started, [&](const StartedOperation* operation) {
      return operation->number_ > visited && operation->number_ < end && operation->thread_ == sequence &&
             (operation != this || place == Place::last);
    });
    if (next == list().started.end()) {
      return;
    }
    StartedOperation* const operation = *next;
    visited = operation->number_;
    const std::unique_lock its_plan(operation->mutex_, std::try_to_lock);
    guard.unlock();
    visit(its_plan ? operation : nullptr);
  }
}

bool StartedOperation::move_others(Place place) {
  bool found = false;
  visit_before(after_all, place, [&](StartedOperation* other) {
    found = true;
    if (other != nullptr && other->is_movable()) {
      other->move();
    }
  });
  return found;
}

void StartedOperation::take_turn(Place place, bool blocks) {
  for (bool is_behind = true; is_behind;) {
    is_behind = false;
    visit_before(place == Place::started ? number_ : after_all, place, [&](StartedOperation* earlier) {
      if (earlier == nullptr) {
        is_behind = true;
      } else if (earlier->is_movable() && (blocks || earlier->will_block())) {
        earlier->push();
        is_behind = true;
      }
    });
  }
}

}  // namespace dtfft::detail
