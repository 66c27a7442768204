#pragma once

#include <vector>

#include "plans/problem/problem.hpp"
#include "plans/schedule/platform.hpp"
#include "runtime/mpi/communicators.hpp"
#include "tuning/selector.hpp"

namespace dtfft::detail {

/// Checks and times a small transpose on `grid` with each of `backends`, and returns the fastest that is right. Ties go
/// to the earlier one. The process remembers the answer. Collective.
Backend probe_links(const Problem& problem, const Communicators& ranks, const Platform& platform, Grid grid,
                    const std::vector<Backend>& backends, SelectorSettings settings);

}  // namespace dtfft::detail
