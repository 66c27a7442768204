#include "runtime/host/thread_pool.hpp"

#include <system_error>

#include "support/fail.hpp"

namespace dtfft::detail {

ThreadPool::ThreadPool(int threads) {
  try {
    for (int thread = 1; thread < threads; ++thread) {
      workers_.emplace_back([this, thread] { work(thread); });
    }
  } catch (const std::system_error& error) {
    stop();
    fail(ErrorCode::out_of_memory, "threads={} cannot be started: {}. Use fewer.", threads, error.what());
  }
}

void ThreadPool::share(const std::function<void(int)>& job) {
  if (fork_watch_.is_in_child()) {
    for (int thread = 0; thread < size(); ++thread) {
      job(thread);
    }
    return;
  }
  std::unique_lock lock(mutex_);
  job_ = &job;
  std::fegetenv(&floating_point_mode_);
  busy_ = size() - 1;
  ++round_;
  lock.unlock();
  begun_.notify_all();
  job(0);
  lock.lock();
  ended_.wait(lock, [this] { return busy_ == 0; });
  job_ = nullptr;
}

void ThreadPool::work(int thread) {
  std::unique_lock lock(mutex_);
  for (unsigned seen = 0;; ++seen) {
    begun_.wait(lock, [&] { return round_ != seen; });
    const auto* const job = job_;
    if (job == nullptr) {
      return;
    }
    lock.unlock();
    std::fesetenv(&floating_point_mode_);
    (*job)(thread);
    lock.lock();
    if (--busy_ == 0) {
      ended_.notify_one();
    }
  }
}

void ThreadPool::stop() {
  {
    const std::lock_guard lock(mutex_);
    ++round_;
  }
  begun_.notify_all();
  for (std::thread& worker : workers_) {
    worker.join();
  }
}

}  // namespace dtfft::detail
