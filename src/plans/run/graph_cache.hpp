#pragma once

#include <array>
#include <functional>
#include <vector>

#include "geometry/schedule.hpp"
#include "runtime/gpu/gpu.hpp"
#include "runtime/mpi/communicator.hpp"

namespace dtfft::detail {

/// The caller's arrays in one call, as Task::buffer_count() counts them.
using Buffers = Addresses;

/// The CUDA graphs of one operation, by the buffers that they were recorded with.
class GraphCache {
 public:
  /// Recording costs several launches. Unless `records_at_once`, it waits until a set of buffers comes again.
  /// If `together` is given, those ranks record at once, and replay only what they recorded in the same call.
  GraphCache(Index buffer_count, bool records_at_once, const Communicator* together);

  /// Puts on `stream` what `work` would put there.
  void run(Buffers buffers, Stream stream, const std::function<void(Stream)>& work);

  void clear();

 private:
  struct Entry {
    std::vector<std::byte*> buffers;
    GpuGraph graph{nullptr, nullptr};
    bool is_used = false;
  };

  /// A solver calls a plan with a few sets of buffers, over and over.
  static constexpr std::size_t most_entries = 32;

  /// Null if there is none.
  Entry* entry_for(Buffers buffers);

  bool records_at_once_;
  const Communicator* together_;
  GpuObject recorder_ = cuda().make_stream();  ///< The default stream cannot be captured.
  std::array<Entry, most_entries> entries_;
  std::size_t oldest_ = 0;
};

}  // namespace dtfft::detail
