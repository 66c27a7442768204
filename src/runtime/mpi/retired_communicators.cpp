#include "runtime/mpi/retired_communicators.hpp"

#include <atomic>
#include <map>
#include <mutex>
#include <new>
#include <vector>

#include "runtime/mpi/together.hpp"

namespace dtfft::detail {
namespace {

struct RetiredCommunicators {
  std::mutex mutex;
  std::multimap<Index, MPI_Comm> by_number;
};

RetiredCommunicators& retired_communicators() {
  static RetiredCommunicators& retired = *new RetiredCommunicators;  // A plan with static storage may end after it.
  return retired;
}

/// They leave the list, so that another thread does not free them too.
std::map<Index, MPI_Comm> take_retired_like(MPI_Comm comm) {
  RetiredCommunicators& retired = retired_communicators();
  const std::lock_guard lock(retired.mutex);
  std::map<Index, MPI_Comm> taken;
  for (auto next = retired.by_number.begin(); next != retired.by_number.end();) {
    const auto entry = next++;
    int relation = MPI_UNEQUAL;
    MPI_Comm_compare(comm, entry->second, &relation);
    if (relation == MPI_CONGRUENT) {
      taken.insert(retired.by_number.extract(entry));
    }
  }
  return taken;
}

std::vector<Index> numbers_of_first_rank(const std::map<Index, MPI_Comm>& own, MPI_Comm comm) {
  std::vector<Index> numbers;
  numbers.reserve(own.size());
  for (const auto& entry : own) {
    numbers.push_back(entry.first);
  }
  int count = static_cast<int>(numbers.size());
  check_mpi(MPI_Bcast(&count, 1, MPI_INT, 0, comm), "MPI_Bcast");
  numbers.resize(count);
  check_mpi(MPI_Bcast(numbers.data(), count, MPI_INT64_T, 0, comm), "MPI_Bcast");
  return numbers;
}

}  // namespace

Index number_for_retiring(MPI_Comm comm) {
  static std::atomic<Index> last = 0;
  Index number = ++last;
  check_mpi(MPI_Bcast(&number, 1, MPI_INT64_T, 0, comm), "MPI_Bcast");
  return number;
}

void retire_communicator(MPI_Comm comm, Index number) noexcept try {
  RetiredCommunicators& retired = retired_communicators();
  const std::lock_guard lock(retired.mutex);
  retired.by_number.emplace(number, comm);
} catch (const std::bad_alloc&) {  // It lasts until MPI_Finalize then.
}

void free_retired_communicators(MPI_Comm comm) {
  std::map<Index, MPI_Comm> own = take_retired_like(comm);
  for (const Index number : numbers_of_first_rank(own, comm)) {
    int is_retired = own.contains(number) ? 1 : 0;
    check_mpi(MPI_Allreduce(MPI_IN_PLACE, &is_retired, 1, MPI_INT, MPI_MIN, comm), "MPI_Allreduce");
    if (is_retired != 0) {
      MPI_Comm_free(&own.at(number));
      own.erase(number);
    }
  }
  for (const auto& [number, still_used] : own) {
    retire_communicator(still_used, number);
  }
}

}  // namespace dtfft::detail
