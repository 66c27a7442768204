// Stands in for collective.cpp when HDF5 is serial.
#include "io/hdf5/collective.hpp"

namespace dtfft::detail {

bool hdf5_is_parallel() { return false; }

Handle open_collectively(const Communicator& /*comm*/, const std::string& /*path*/) {
  throw FileFailure("this HDF5 has no MPI-IO");
}

}  // namespace dtfft::detail
