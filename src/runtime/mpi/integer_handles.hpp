#pragma once

#include <mpi.h>

// A communicator as the integer that Fortran and mpi4py know it by. MPI 5's ABI has its own calls for that.
namespace dtfft::detail {

#if MPI_VERSION >= 5 && defined(MPI_ABI_VERSION)
inline MPI_Comm comm_from_integer(int comm) { return MPI_Comm_fromint(comm); }
inline int comm_as_integer(MPI_Comm comm) { return MPI_Comm_toint(comm); }
#else
inline MPI_Comm comm_from_integer(int comm) { return MPI_Comm_f2c(comm); }
inline int comm_as_integer(MPI_Comm comm) { return MPI_Comm_c2f(comm); }
#endif

}  // namespace dtfft::detail
