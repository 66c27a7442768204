#pragma once

#include <dtfft/error.hpp>
#include <dtfft/types.hpp>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace dtfft::detail {

/// What tests change to reach paths that one healthy node never takes. The shared library does not export it.
struct TestHooks {
  std::function<int(int rank)> node_of;  ///< Splits the ranks of a real node into pretend nodes.
  Index message_limit = 1 << 30;         ///< Bytes. Longer messages go in pieces, since MPI counts in int.
  Index shared_memory_bytes = -1;        ///< Stands in for the free space of /dev/shm, unless negative.
  double nccl_seconds = -1;              ///< Stands in for the time that NCCL may take to start, unless negative.
  double stall_seconds = -1;             ///< The same for the time after which a trial or a check of peers has stalled.
  bool gpus_are_distinct = false;        ///< Plans choose as if each rank had a GPU of its own.
  bool gpus_have_nvlink = false;         ///< And as if NVLink joined those.
  bool host_always_streams = false;      ///< As if every output were too large for the cache.
  bool cufft_refuses_callbacks = false;
  bool formulas_are_unfused = false;
  std::optional<std::vector<std::string>> process_files;  ///< Stands in for those that the process has open or loaded.
  std::function<void(void* stream)> before_peer_check;    ///< May hold up the stream on which a GPU checks its peers.
  std::function<void()> before_step;                    ///< Called before every step of an execution, to inject delays.
  std::function<bool(std::string_view what)> fails;     ///< Asked at every fault_point().
  std::function<bool(std::string_view choice)> spoils;  ///< Whether a tuning candidate's output is to be made wrong.
  std::optional<std::size_t> saving;  ///< Every Schedule takes this of its ways to save workspace, counted round.
};

/// This thread's hooks.
TestHooks& test_hooks();

/// Whether a test wants something to go wrong without an error.
bool fault_is_wanted(std::string_view what);

/// Stands before every allocation, compilation and file operation, and throws `code` if a test wants it to fail.
void fault_point(std::string_view what, ErrorCode code);

}  // namespace dtfft::detail
