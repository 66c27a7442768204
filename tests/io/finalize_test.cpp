// The last rank ends MPI while it still holds a Writer, and the others commit.
#include <cstdio>
#include <dtfft/hdf5.hpp>
#include <string>

int main() {
  MPI_Init(nullptr, nullptr);
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  dtfft::hdf5::Writer writer(MPI_COMM_WORLD, "never_committed.h5");
  bool is_right = rank == ranks - 1;
  try {
    if (rank < ranks - 1) {
      writer.commit();
    }
  } catch (const dtfft::Error& error) {
    const std::string message = error.what();
    std::puts(error.what());
    is_right =
        message.starts_with("rank " + std::to_string(ranks - 1)) && message.find("MPI_Finalize") != std::string::npos;
  }
  MPI_Finalize();
  return is_right ? 0 : 1;
}
