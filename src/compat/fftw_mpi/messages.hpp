#pragma once

#include <mpi.h>

#include <string_view>

// FFTW's interface has no way to return a reason, so the layer writes to standard error.
namespace dtfft::fftw_mpi {

/// The value of an environment variable, which is empty if it is not set.
std::string_view variable(const char* name);

/// Whether DTFFT_LOG asks for an account of each plan.
bool is_logging();

/// Rank 0 of `comm` writes a line.
void tell(MPI_Comm comm, std::string_view line);

/// Ends the job. It is for a call that can neither do its work nor say so, after which all results would be wrong.
[[noreturn]] void give_up(std::string_view reason);

}  // namespace dtfft::fftw_mpi
