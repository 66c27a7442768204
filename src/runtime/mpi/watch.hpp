#pragma once

#include <functional>

#include "runtime/mpi/communicators.hpp"

// Work in which ranks wait for each other, but which must end on all of them if it fails or stalls on one.
namespace dtfft::detail {

/// Returns once `work` is done on all ranks. If it throws on any, or is still waiting after `seconds`, all throw the
/// same Error. Each of its loops that waits must call keep_watch(). Collective.
void run_watched(const Communicators& ranks, double seconds, const std::function<void()>& work);

/// Within run_watched(), throws if another rank has failed or the time is up. Elsewhere it does nothing.
void keep_watch(const Communicators& ranks);

}  // namespace dtfft::detail
