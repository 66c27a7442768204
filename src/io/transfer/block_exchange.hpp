#pragma once

#include <vector>

#include "io/transfer/patch.hpp"
#include "runtime/memory.hpp"
#include "runtime/mpi/communicator.hpp"

namespace dtfft::detail {

/// Moves elements between the ranks that own them and the blocks that other ranks read or write. In each call every
/// rank has one dense block, which may be empty. An owner handles one message at a time, however many blocks it has a
/// part in.
class BlockExchange {
 public:
  /// `owned` is this rank's part of the dataset, and a message holds at most `message_bytes`. Collective, as is all
  /// below.
  BlockExchange(const Communicator& comm, const Patch& owned, Index message_bytes);

  void to_owners(const Patch& block, const Patch& field) const;
  void from_owners(const Patch& field, const Patch& block) const;

 private:
  enum class Flow { to_owners, from_owners };

  void exchange(const Patch& block, const Patch& field, Flow flow) const;
  [[nodiscard]] std::vector<Hyperslab> of_all_ranks(const Hyperslab& slab) const;
  [[nodiscard]] std::vector<Hyperslab> messages(const Hyperslab& block, int owner) const;
  [[nodiscard]] std::vector<MPI_Request> post(const Patch& block, Flow flow) const;

  const Communicator& comm_;
  Index message_elements_;
  std::vector<Hyperslab> owned_;  ///< By rank.
  Memory message_;
};

}  // namespace dtfft::detail
