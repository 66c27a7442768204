#pragma once

#include <mpi.h>

// dtfft needs no wisdom, but the program's serial plans do, and so do those that are left to FFTW-MPI.
namespace dtfft::fftw_mpi {

/// FFTW's functions for wisdom as text, in one precision.
struct Wisdom {
  char* (*export_text)();
  int (*import_text)(const char*);
};

/// Gives rank 0 the wisdom of all ranks. Collective.
void gather_wisdom(Wisdom wisdom, MPI_Comm comm);

/// Gives all ranks the wisdom of rank 0. As with FFTW, they keep their own too. Collective.
void broadcast_wisdom(Wisdom wisdom, MPI_Comm comm);

}  // namespace dtfft::fftw_mpi
