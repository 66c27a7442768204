#pragma once

#include <mpi.h>

#include <memory>
#include <optional>
#include <string>

#include "compat/fftw_mpi/array_plan.hpp"

// The latest plans of each communicator, for programs that make and destroy a plan for every transform. The last
// eight are kept, or two under MPI_THREAD_MULTIPLE, where each holds a workspace. fftw_cleanup and MPI_Comm_free
// release them.
namespace dtfft::fftw_mpi {

/// What came of a Recipe.
struct Outcome {
  std::shared_ptr<ArrayPlan> plan;
  std::string failure;  ///< Why there is none.
  bool is_new = false;
};

/// The outcome of this recipe, if every rank has kept it. Collective.
std::optional<Outcome> find_recent(MPI_Comm comm, const Recipe& recipe);

/// Keeps an outcome until newer ones displace it, or the communicator is freed.
void keep_recent(MPI_Comm comm, const Recipe& recipe, const Outcome& outcome);

/// Drops all outcomes of one precision, on this rank alone.
void forget_recent(Precision precision);

}  // namespace dtfft::fftw_mpi
