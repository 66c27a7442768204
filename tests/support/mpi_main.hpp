#pragma once

namespace dtfft::test {

/// What main asks of MPI_Init_thread: MPI_THREAD_FUNNELED, unless a test file's static initializer raises it.
int& mpi_thread_level();

/// How many ranks of the job have the same hostname as this one, itself included. Collective.
int ranks_with_this_hostname();

}  // namespace dtfft::test
