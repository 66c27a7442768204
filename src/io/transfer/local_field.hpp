#pragma once

#include "io/transfer/patch.hpp"
#include "runtime/mpi/communicator.hpp"

namespace dtfft::detail {

/// The part of a dataset that this rank holds.
struct LocalField {
  Shape shape;  ///< Of the whole dataset.
  Patch patch;
  Device device = Device::cpu;
};

/// Checks the caller's memory, and places it in a dataset that has the axes `batch_shape` before the space's own.
LocalField local_field(const Communicator& comm, const AnyPlan& plan, Space space, hdf5::FieldMemory<const void> memory,
                       const Shape& batch_shape);

}  // namespace dtfft::detail
