#pragma once

#include <mpi.h>

#include <dtfft/types.hpp>
#include <functional>
#include <string>

namespace dtfft::cli {

/// All ranks. Without a launcher, MPI starts at the first call, so a command that never asks needs no working MPI.
MPI_Comm world();

int rank_count(MPI_Comm comm = world());

/// Whether this is the rank that prints. Does not start MPI.
bool is_root();

/// The largest and the sum over all ranks. Collective.
double largest(double value, MPI_Comm comm = world());
double total(double value, MPI_Comm comm = world());

/// Collective.
bool all_ranks_see_a_gpu();

/// Runs local work that may fail on some ranks only, such as an allocation. If it does, all throw. Collective.
void together(const std::function<void()>& work, MPI_Comm comm = world());

/// The text that `make` gives on the root rank, which alone calls it. If it throws, all do. Does not start MPI.
std::string from_root(const std::function<std::string()>& make);

/// Refuses unless each rank can have `bytes` more for `what`. Ranks that each find room may still not fit their node
/// together, and Linux would then kill one. Collective.
void check_room(Device device, double bytes, const std::string& what, MPI_Comm comm = world());

/// Runs `work` and ends MPI. If it throws anywhere, "program: cause" is printed once and every rank returns 1.
/// Ranks that are left waiting for the failed one are aborted after a few seconds.
int run_on_ranks(const std::string& program, const std::function<void()>& work);

}  // namespace dtfft::cli
