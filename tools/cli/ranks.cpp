#include "cli/ranks.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <climits>
#include <cmath>
#include <cstdlib>
#include <dtfft/buffer.hpp>
#include <dtfft/system.hpp>
#include <optional>

#include "runtime/mpi/together.hpp"

namespace dtfft::cli {
namespace {

constexpr double patience_seconds = 5;
constexpr unsigned poll_microseconds = 1000;
constexpr int nobody = INT_MAX;

/// Null until MPI has started. Ranks that fail meet on it, whatever the others are in the middle of.
MPI_Comm& meeting_place() {
  static MPI_Comm comm = MPI_COMM_NULL;
  return comm;
}

bool started() { return meeting_place() != MPI_COMM_NULL; }

bool launched() {
  bool found = false;
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_RANK", "PMIX_RANK", "PALS_RANKID", "SLURM_STEP_NUM_TASKS"}) {
    found = found || std::getenv(name) != nullptr;
  }
  return found;
}

int own_rank() {
  int rank = 0;
  if (started()) {
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  }
  return rank;
}

std::optional<std::string> failure_of(const std::function<void()>& work) {
  try {
    work();
    return std::nullopt;
  } catch (...) {
    return detail::current_error().what();
  }
}

/// The lowest rank that failed, or `nobody`; nothing if this one failed and the others do not come.
std::optional<int> meet(bool failed) {
  // Static, because a request that is given up keeps pointing at it.
  static int first = nobody;
  first = failed ? own_rank() : nobody;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Iallreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, meeting_place(), &request);
  // Higher ranks wait longer, so that the lowest has ended the job before they would repeat its message.
  const double deadline = MPI_Wtime() + patience_seconds + std::log2(own_rank() + 1);
  for (int done = 0; !failed || MPI_Wtime() < deadline; usleep(poll_microseconds)) {
    MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    if (done != 0) {
      return first;
    }
  }
  return std::nullopt;
}

double reduce(double value, MPI_Op operation, MPI_Comm comm) {
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, operation, comm);
  return value;
}

double node_total(double value, MPI_Comm comm) {
  MPI_Comm node = MPI_COMM_NULL;
  MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  const double sum = total(value, node);
  MPI_Comm_free(&node);
  return sum;
}

}  // namespace

MPI_Comm world() {
  if (!started()) {
    if (!launched()) {
      setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);  // A lone process needs no daemon, and no ssh to start one.
    }
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_dup(MPI_COMM_WORLD, &meeting_place());
  }
  return MPI_COMM_WORLD;
}

int rank_count(MPI_Comm comm) {
  int count = 0;
  MPI_Comm_size(comm, &count);
  return count;
}

bool is_root() { return own_rank() == 0; }

double largest(double value, MPI_Comm comm) { return reduce(value, MPI_MAX, comm); }

double total(double value, MPI_Comm comm) { return reduce(value, MPI_SUM, comm); }

bool all_ranks_see_a_gpu() { return total(gpu_count() == 0 ? 1 : 0) == 0; }

void together(const std::function<void()>& work, MPI_Comm comm) { detail::together(comm, work); }

std::string from_root(const std::function<std::string()>& make) {
  if (!started()) {
    return make();
  }
  std::string text;
  together([&] { text = is_root() ? make() : ""; });
  return detail::broadcast_text(world(), text, 0);
}

void check_room(Device device, double bytes, const std::string& what, MPI_Comm comm) {
  const bool host = device == Device::cpu;
  const double needed = host ? node_total(bytes, comm) : bytes;
  const auto check = [&] {
    if (const Index room = available_bytes(device); needed > static_cast<double>(room)) {
      detail::fail(ErrorCode::out_of_memory,
                   "{0} needs at least {1:.0f} bytes ({2:.3g} GiB) of memory per {3}, but {4} bytes are available. "
                   "Use more {3}s.",
                   what, needed, needed * 0x1p-30, host ? "node" : "GPU", room);
    }
  };
  together(check, comm);
}

int run_on_ranks(const std::string& program, const std::function<void()>& work) {
  if (launched()) {
    world();
  }
  const auto failure = failure_of(work);
  const std::optional<int> first = started() ? meet(failure.has_value()) : (failure ? 0 : nobody);
  if (failure && first.value_or(own_rank()) == own_rank()) {
    fmt::print(stderr, "{}: {}\n", program, *failure);
  }
  if (!first) {
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
  }
  if (started()) {
    MPI_Comm_free(&meeting_place());
    MPI_Finalize();
  }
  return first == nobody ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace dtfft::cli
