#pragma once

#include "io/hdf5/library.hpp"

namespace dtfft::detail {

/// What H5Sselect_project_intersection gives, which HDF5 has only from 1.10.7. See partners(). It takes time by the
/// runs of neighbouring elements that are selected.
Handle partners_by_runs(hid_t from, hid_t to, hid_t wanted);

}  // namespace dtfft::detail
