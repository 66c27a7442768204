#pragma once

#include <dtfft/types.hpp>
#include <string>

#include "support/atomic_file.hpp"

// HDF5 cannot close a file once a write has failed, so room is taken beforehand. These throw FileFailure.
namespace dtfft::detail {

/// Makes sure that the file can grow by `bytes` and some metadata.
void reserve_space(const AtomicFile& file, Index bytes);

/// Gives back what was reserved and not used.
void release_space(const AtomicFile& file);

/// Waits until what this node wrote to a file is on the disk.
void flush_to_disk(const std::string& path);

}  // namespace dtfft::detail
