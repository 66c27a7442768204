#pragma once

#include <dtfft/system.hpp>

#include "runtime/mpi/communicator.hpp"

namespace dtfft::detail {

/// Where this one of `ranks` runs. Collective.
RankInfo describe_rank(const Communicator& ranks);

}  // namespace dtfft::detail
