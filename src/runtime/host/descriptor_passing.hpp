#pragma once

#include "runtime/mpi/communicator.hpp"
#include "support/descriptor.hpp"

namespace dtfft::detail {

/// Gives every rank of a node the open file that `root` has. Collective on `node`, and fails alike on its ranks.
Descriptor broadcast_descriptor(const Communicator& node, Descriptor file, int root);

}  // namespace dtfft::detail
