#pragma once

#include <fftw3-mpi.h>

#include <cstdlib>
#include <string>

namespace dtfft::test {

inline int rank_of(MPI_Comm comm = MPI_COMM_WORLD) {
  int rank = 0;
  MPI_Comm_rank(comm, &rank);
  return rank;
}

inline int ranks_of(MPI_Comm comm = MPI_COMM_WORLD) {
  int ranks = 0;
  MPI_Comm_size(comm, &ranks);
  return ranks;
}

inline std::string taken_text(char* allocated) {
  std::string text = allocated;
  std::free(allocated);
  return text;
}

inline std::string description_of(fftw_plan plan) { return taken_text(fftw_sprint_plan(plan)); }
inline std::string description_of(fftwf_plan plan) { return taken_text(fftwf_sprint_plan(plan)); }

template <class Plan>
bool dtfft_runs(Plan plan) {
  return description_of(plan).starts_with("(dtfft ");
}

}  // namespace dtfft::test
