#pragma once

#include <string>

#include "io/transfer/patch.hpp"
#include "runtime/mpi/communicator.hpp"

namespace dtfft::detail {

/// The part of a dataset that this rank holds.
struct LocalField {
  Shape shape;  ///< Of the whole dataset.
  Patch patch;
  Device device = Device::cpu;
  int gpu = -1;
};

/// Checks the caller's memory, and places it in a dataset that has the axes `batch_shape` before the space's own.
LocalField local_field(const Communicator& comm, const AnyPlan& plan, Space space, hdf5::FieldMemory<const void> memory,
                       const Shape& batch_shape);

/// All that the ranks must have in common to move a space together, in words.
std::string space_text(const AnyPlan& plan, Space space);

/// Refuses parts that overlap or leave holes, as those of different plans do. Collective.
void check_parts_fit_together(const Communicator& comm, const LocalField& field);

}  // namespace dtfft::detail
