#include "plans/faulty_mpi.hpp"

#include <mpi.h>

namespace {

bool misbehaves(std::string_view call) { return dtfft::test::mpi_misbehaves && dtfft::test::mpi_misbehaves(call); }

}  // namespace

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
int MPI_Isend(const void* from, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm, MPI_Request* request) {
  return misbehaves("MPI_Isend") ? MPI_ERR_OTHER : PMPI_Isend(from, count, type, peer, tag, comm, request);
}

int MPI_Ialltoallv(const void* from, const int* sent, const int* sent_at, MPI_Datatype sent_type, void* to,
                   const int* received, const int* received_at, MPI_Datatype received_type, MPI_Comm comm,
                   MPI_Request* request) {
  return misbehaves("MPI_Ialltoallv")
             ? MPI_ERR_OTHER
             : PMPI_Ialltoallv(from, sent, sent_at, sent_type, to, received, received_at, received_type, comm, request);
}

int MPI_Irecv(void* to, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm, MPI_Request* request) {
  return misbehaves("MPI_Irecv") ? MPI_ERR_OTHER : PMPI_Irecv(to, count, type, peer, tag, comm, request);
}

int MPI_Testsome(int count, MPI_Request* requests, int* ended, int* indices, MPI_Status* statuses) {
  *ended = 0;
  return misbehaves("MPI_Testsome") ? MPI_SUCCESS : PMPI_Testsome(count, requests, ended, indices, statuses);
}

int MPI_Comm_free(MPI_Comm* comm) {
  if (misbehaves("MPI_Comm_free")) {
    MPI_Barrier(*comm);
  }
  return PMPI_Comm_free(comm);
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
