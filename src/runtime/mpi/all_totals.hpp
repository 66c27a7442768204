#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "runtime/mpi/communicator.hpp"

namespace dtfft::detail {

/// Combines words of all ranks without waiting for them. The first are doubles, which it adds. Of each of the others,
/// it finds the highest.
class AllTotals {
 public:
  /// Nothing else talks on `ranks`.
  AllTotals(Communicator ranks, Index sums, Index words);

  /// Collective.
  void start(const std::uint64_t* own);

  /// Whether words() has the result.
  bool test();

  /// Whether it may be destroyed.
  bool has_settled() noexcept;

  [[nodiscard]] std::span<const std::uint64_t> words() const { return words_; }

 private:
  void flip_keys();

  Communicator ranks_;
  int sums_;
  std::vector<std::uint64_t> words_;
  std::array<MPI_Request, 2> requests_{MPI_REQUEST_NULL, MPI_REQUEST_NULL};
};

}  // namespace dtfft::detail
