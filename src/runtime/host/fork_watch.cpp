#include "runtime/host/fork_watch.hpp"

#include <pthread.h>

namespace dtfft::detail {

// Asking for the process's id would take a system call in every operation.
int ForkWatch::generation() {
  static int forks = 0;
  [[maybe_unused]] static const int status = pthread_atfork(nullptr, nullptr, [] { ++forks; });
  return forks;
}

}  // namespace dtfft::detail
