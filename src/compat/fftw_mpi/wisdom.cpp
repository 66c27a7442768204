#include "compat/fftw_mpi/wisdom.hpp"

#include <cstdlib>
#include <memory>
#include <string>

#include "compat/fftw_mpi/slabs.hpp"
#include "runtime/mpi/together.hpp"

namespace dtfft::fftw_mpi {
namespace {

std::string text_of(Wisdom wisdom) {
  const std::unique_ptr<char, void (*)(void*)> text(wisdom.export_text(), std::free);
  return text ? text.get() : "";
}

std::string receive_text(int source, MPI_Comm comm) {
  MPI_Status status;
  MPI_Probe(source, 0, comm, &status);
  int length = 0;
  MPI_Get_count(&status, MPI_CHAR, &length);
  std::string text(length, '\0');
  MPI_Recv(text.data(), length, MPI_CHAR, source, 0, comm, MPI_STATUS_IGNORE);
  return text;
}

}  // namespace

// Most wisdom is the same on all ranks, so it is merged on the way, up a binomial tree.
void gather_wisdom(Wisdom wisdom, MPI_Comm comm) {
  MPI_Comm own = MPI_COMM_NULL;
  MPI_Comm_dup(comm, &own);
  const auto [rank, ranks] = place_in(own);
  for (int distance = 1; distance < ranks; distance *= 2) {
    if (rank % (2 * distance) != 0) {
      const std::string text = text_of(wisdom);
      MPI_Send(text.data(), static_cast<int>(text.size()), MPI_CHAR, rank - distance, 0, own);
      break;
    }
    if (rank + distance < ranks) {
      wisdom.import_text(receive_text(rank + distance, own).c_str());
    }
  }
  MPI_Comm_free(&own);
}

void broadcast_wisdom(Wisdom wisdom, MPI_Comm comm) {
  const bool is_root = place_in(comm).rank == 0;
  const std::string text = detail::broadcast_text(comm, is_root ? text_of(wisdom) : "", 0);
  if (!is_root) {
    wisdom.import_text(text.c_str());
  }
}

}  // namespace dtfft::fftw_mpi
