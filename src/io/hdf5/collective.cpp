#include "io/hdf5/collective.hpp"

namespace dtfft::detail {

bool hdf5_is_parallel() { return true; }

Handle open_collectively(const Communicator& comm, const std::string& path) {
  const Handle driver(H5Pcreate(H5P_FILE_ACCESS));
  checked(H5Pset_fapl_mpio(driver, comm.get(), MPI_INFO_NULL));
  checked(H5Pset_all_coll_metadata_ops(driver, true));
  return Handle(H5Fopen(path.c_str(), H5F_ACC_RDWR, driver));
}

}  // namespace dtfft::detail
