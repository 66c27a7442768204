// Usage: faulty_check FAULT text|json SECONDS [SKIP...]
// Runs `dtfft check` with a fault on the last rank alone.
#include <unistd.h>

#include <csignal>
#include <map>

#include "cli/ranks.hpp"
#include "commands/commands.hpp"
#include "runtime/hooks.hpp"

namespace {

using dtfft::detail::test_hooks;

bool spoils_messages = false;

/// Does something before each step of an operation, from the first plan with `direct` on.
void once_direct_starts(const std::function<void()>& fault) {
  test_hooks().fails = [fault](std::string_view what) {
    if (what == "allocating a shared window") {
      test_hooks().before_step = fault;
    }
    return false;
  };
}

void plant(const std::string& fault) {
  const std::map<std::string, std::function<void()>> faults{
      {"wrong", [] { spoils_messages = true; }},
      {"hang", [] { once_direct_starts(pause); }},
      {"crash", [] { once_direct_starts([] { std::raise(SIGKILL); }); }},
      {"error", [] { test_hooks().before_step = [] { dtfft::cli::refuse("a planted error."); }; }},
      {"no room", [] { test_hooks().shared_memory_bytes = dtfft::Index{9} << 20; }}};
  faults.at(fault)();
}

}  // namespace

/// Stands in for a network that changes the sign of one number in each message.
extern "C" int MPI_Isend(const void* buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
                         MPI_Request* request) {
  if (spoils_messages) {
    *static_cast<double*>(const_cast<void*>(buf)) *= -1;
  }
  return PMPI_Isend(buf, count, datatype, dest, tag, comm, request);
}

int main(int argc, char** argv) {
  using namespace dtfft::cli;
  const std::vector<std::string> words(argv + 1, argv + argc);
  return run_on_ranks("dtfft", [&] {
    int rank = 0;
    MPI_Comm_rank(world(), &rank);
    if (rank == rank_count() - 1) {
      plant(words.at(0));
    }
    const int seconds = std::stoi(words.at(2));
    run_check({.skip = {words.begin() + 3, words.end()}, .time_limit = seconds, .json = words[1] == "json"});
  });
}
