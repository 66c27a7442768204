#pragma once

#include <cfenv>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "runtime/host/fork_watch.hpp"

namespace dtfft::detail {

/// Threads that sleep between jobs. They never call MPI.
class ThreadPool {
 public:
  /// The calling thread counts as one.
  explicit ThreadPool(int threads);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool() { stop(); }

  [[nodiscard]] int size() const { return static_cast<int>(workers_.size()) + 1; }

  /// Calls `job(thread)` once for every thread, and waits for all. It must not throw, or wait for another thread. All
  /// calculate in the caller's floating-point mode, such as flush-to-zero.
  template <class Job>
  void run(const Job& job) {
    if (workers_.empty()) {
      job(0);
    } else {
      share(std::cref(job));
    }
  }

 private:
  void share(const std::function<void(int)>& job);
  void work(int thread);
  void stop();

  std::mutex mutex_;
  std::condition_variable begun_;
  std::condition_variable ended_;
  const std::function<void(int)>* job_ = nullptr;  ///< Null in a new round tells the workers to end.
  std::fenv_t floating_point_mode_{};
  unsigned round_ = 0;
  int busy_ = 0;
  std::vector<std::thread> workers_;
  ForkWatch fork_watch_;
};

}  // namespace dtfft::detail
