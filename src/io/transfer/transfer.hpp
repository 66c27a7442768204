#pragma once

#include <functional>
#include <string>
#include <vector>

#include "io/transfer/local_field.hpp"

namespace dtfft::detail {

/// Bounds on the host memory of a transfer, in bytes. One chunk of the dataset is always allowed.
struct BufferLimits {
  Index block = 0;
  Index window = 0;  ///< 0 if the host can touch the field itself.
};

BufferLimits buffer_limits(Device device);

/// Reads or writes one block of a dataset, which lies dense in `values`.
using BlockAccess = std::function<void(const Hyperslab& block, std::byte* values)>;

/// Moves a field between its owners and a file. The dataset is cut into blocks of about 4 MiB that suit the file: runs
/// of its bytes, or whole chunks. One rank reads or writes each, and exchanges its elements with their owners. So every
/// byte of the file moves once, whatever the ranks own. A field on a GPU also passes through a window of 256 MiB on the
/// host. All ranks read at once, and io/writer.cpp says which of them write.
struct Transfer {
  const Communicator& comm;
  std::string task;  ///< For file_step().
  LocalField field;
  BufferLimits limits;
  bool has_file = true;  ///< Whether this rank reads or writes blocks. At least one must.
  std::vector<ChunkGrid> chunks{};
  Index scratch_bytes = 0;  ///< What reading needs for each element of a block, if that is more than the element.

  // Both are collective.
  void into_field(const BlockAccess& read) const;
  void out_of_field(const BlockAccess& write) const;
};

}  // namespace dtfft::detail
