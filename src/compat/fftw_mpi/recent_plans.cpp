#include "compat/fftw_mpi/recent_plans.hpp"

#include <algorithm>
#include <list>
#include <map>
#include <mutex>

namespace dtfft::fftw_mpi {
namespace {

/// Each kept plan holds its tables and a few MPI communicators.
constexpr std::size_t most_kept = 8;

/// If plans may overlap, each also holds a workspace.
constexpr std::size_t most_kept_with_workspaces = 2;

struct Kept {
  Recipe recipe;
  Outcome outcome;
};

/// The latest comes first. Plans are destroyed outside the lock, since that calls MPI, which may call us back.
using KeptList = std::list<Kept>;

struct Shelves {
  std::mutex mutex;
  std::map<MPI_Comm, KeptList> of_communicator;
};

/// It is never destroyed, since dtfft and MPI may have ended by then.
Shelves& shelves() {
  static Shelves& all = *new Shelves;
  return all;
}

int drop_shelf(MPI_Comm comm, int /*key*/, void* /*value*/, void* /*state*/) {
  std::unique_lock lock(shelves().mutex);
  const auto dropped = shelves().of_communicator.extract(comm);
  lock.unlock();
  return MPI_SUCCESS;
}

/// MPI gives the handle of a freed communicator to another one, so its shelf must go with it.
void drop_shelf_when_freed(MPI_Comm comm) {
  static const int key = [] {
    int made = MPI_KEYVAL_INVALID;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, drop_shelf, &made, nullptr);
    return made;
  }();
  void* value = nullptr;
  int is_set = 0;
  MPI_Comm_get_attr(comm, key, static_cast<void*>(&value), &is_set);
  if (is_set == 0) {
    MPI_Comm_set_attr(comm, key, nullptr);
  }
}

std::optional<Outcome> find_on_this_rank(MPI_Comm comm, const Recipe& recipe) {
  const bool must_be_idle = plans_may_overlap();
  const std::lock_guard lock(shelves().mutex);
  const auto shelf = shelves().of_communicator.find(comm);
  if (shelf == shelves().of_communicator.end()) {
    return std::nullopt;
  }
  KeptList& list = shelf->second;
  const auto found = std::ranges::find(list, recipe, &Kept::recipe);
  if (found == list.end() || (must_be_idle && found->outcome.plan.use_count() > 1)) {
    return std::nullopt;
  }
  list.splice(list.begin(), list, found);
  return found->outcome;
}

/// Moves the entries that are `unwanted` to `dropped`.
template <class Unwanted>
void move_out(KeptList& list, KeptList& dropped, Unwanted unwanted) {
  for (auto entry = list.begin(); entry != list.end();) {
    const auto current = entry++;
    if (unwanted(current->recipe)) {
      dropped.splice(dropped.end(), list, current);
    }
  }
}

}  // namespace

// A shelf has one entry for a recipe, which all ranks replace together. So if all find one, it is the same.
std::optional<Outcome> find_recent(MPI_Comm comm, const Recipe& recipe) {
  const std::optional<Outcome> outcome = find_on_this_rank(comm, recipe);
  return on_all_ranks(comm, outcome.has_value()) ? outcome : std::nullopt;
}

void keep_recent(MPI_Comm comm, const Recipe& recipe, const Outcome& outcome) {
  drop_shelf_when_freed(comm);
  const std::size_t most = plans_may_overlap() ? most_kept_with_workspaces : most_kept;
  KeptList dropped;
  const std::lock_guard lock(shelves().mutex);
  KeptList& list = shelves().of_communicator[comm];
  move_out(list, dropped, [&](const Recipe& older) { return older == recipe; });
  list.push_front({recipe, outcome});
  if (list.size() > most) {
    dropped.splice(dropped.end(), list, std::prev(list.end()));
  }
}

void forget_recent(Precision precision) {
  KeptList dropped;
  const std::lock_guard lock(shelves().mutex);
  for (auto& [comm, list] : shelves().of_communicator) {
    move_out(list, dropped, [&](const Recipe& recipe) { return recipe.precision == precision; });
  }
}

}  // namespace dtfft::fftw_mpi
