#include "runtime/mpi/all_totals.hpp"

#include <algorithm>
#include <utility>

namespace dtfft::detail {

AllTotals::AllTotals(Communicator ranks, Index sums, Index words)
    : ranks_(std::move(ranks)), sums_(static_cast<int>(sums)), words_(words) {}

/// Some MPIs compare unsigned integers as if they were signed. With their highest bits flipped, they are.
void AllTotals::flip_keys() {
  for (std::uint64_t& key : std::span(words_).subspan(sums_)) {
    key ^= std::uint64_t{1} << 63;
  }
}

void AllTotals::start(const std::uint64_t* own) {
  std::copy_n(own, words_.size(), words_.begin());
  flip_keys();
  if (ranks_.size() == 1) {
    return;
  }
  if (sums_ > 0) {
    check_mpi(MPI_Iallreduce(MPI_IN_PLACE, words_.data(), sums_, MPI_DOUBLE, MPI_SUM, ranks_.get(), &requests_.front()),
              "MPI_Iallreduce");
  }
  if (const int keys = static_cast<int>(words_.size()) - sums_; keys > 0) {
    check_mpi(MPI_Iallreduce(MPI_IN_PLACE, &words_[sums_], keys, MPI_INT64_T, MPI_MAX, ranks_.get(), &requests_.back()),
              "MPI_Iallreduce");
  }
}

bool AllTotals::test() {
  int are_over = 1;
  if (ranks_.size() > 1) {
    check_mpi(MPI_Testall(2, requests_.data(), &are_over, MPI_STATUSES_IGNORE), "MPI_Testall");
  }
  if (are_over != 0) {
    flip_keys();
  }
  return are_over != 0;
}

bool AllTotals::has_settled() noexcept {
  int are_over = 0;
  return !mpi_is_active() ||
         (MPI_Testall(2, requests_.data(), &are_over, MPI_STATUSES_IGNORE) == MPI_SUCCESS && are_over != 0);
}

}  // namespace dtfft::detail
