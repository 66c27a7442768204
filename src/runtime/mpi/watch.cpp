#include "runtime/mpi/watch.hpp"

#include <optional>
#include <thread>

#include "runtime/hooks.hpp"

namespace dtfft::detail {

/// The ranks reduce their states round after round, until a round finds that one has failed or that all are done.
class Watch {
 public:
  /// The highest counts.
  enum class State { done, working, failed };

  Watch(const Communicator& ranks, double seconds)
      : ranks_(ranks), seconds_(test_hooks().stall_seconds >= 0 ? test_hooks().stall_seconds : seconds) {}

  void look() {
    const double elapsed = MPI_Wtime() - start_;
    if (elapsed < next_look_) {
      return;
    }
    next_look_ = elapsed + look_interval;
    tell(State::working);
    if (heard_ == State::failed) {
      fail(ErrorCode::invalid_state, "another rank has failed.");
    }
    if (elapsed > seconds_) {
      fail(ErrorCode::mpi, "it stalled: rank {} was still waiting after {:.3g} s.", ranks_.rank(), seconds_);
    }
  }

  [[nodiscard]] bool has_heard_of_failure() const { return heard_ == State::failed; }

  void wait_for_all(State own) {
    for (tell(own); heard_ == State::working; tell(own)) {
      std::this_thread::yield();
    }
  }

 private:
  /// Seconds. Looking more often would show in the times of trials.
  static constexpr double look_interval = 0.02;

  /// Begins a round unless one is under way, and notes its result if it has ended.
  void tell(State own) {
    if (heard_ != State::working) {
      return;
    }
    if (round_ == MPI_REQUEST_NULL) {
      highest_ = static_cast<int>(own);
      check_mpi(MPI_Iallreduce(MPI_IN_PLACE, &highest_, 1, MPI_INT, MPI_MAX, ranks_.get(), &round_), "MPI_Iallreduce");
    }
    int has_ended = 0;
    check_mpi(MPI_Test(&round_, &has_ended, MPI_STATUS_IGNORE), "MPI_Test");
    if (has_ended != 0) {
      heard_ = static_cast<State>(highest_);
    }
  }

  const Communicator& ranks_;
  double seconds_;
  double start_ = MPI_Wtime();
  double next_look_ = look_interval;
  MPI_Request round_ = MPI_REQUEST_NULL;
  int highest_ = 0;
  State heard_ = State::working;
};

void run_watched(const Communicators& ranks, double seconds, const std::function<void()>& work) {
  Watch watch(ranks.all, seconds);
  std::optional<Error> cause;
  ranks.watch = &watch;
  try {
    work();
  } catch (...) {
    if (!watch.has_heard_of_failure()) {
      cause = current_error();
    }
  }
  ranks.watch = nullptr;
  watch.wait_for_all(cause ? Watch::State::failed : Watch::State::done);
  if (watch.has_heard_of_failure()) {
    ranks.all.together([&] {
      if (cause) {
        throw Error(*cause);
      }
    });
  }
}

void keep_watch(const Communicators& ranks) {
  if (ranks.watch != nullptr) {
    ranks.watch->look();
  }
}

}  // namespace dtfft::detail
