#pragma once

#include <dtfft/export.h>
#include <mpi.h>

#include <cstddef>
#include <dtfft/types.hpp>
#include <string>
#include <vector>

namespace dtfft {

/// The library's version, such as "1.2.0".
DTFFT_API const char* version() noexcept;

/// The GPUs that this process can use: 0 without a driver, or in a build without CUDA.
DTFFT_API int gpu_count() noexcept;

/// Makes a GPU current, by this rank's place on its node, and returns its number. Collective.
DTFFT_API int select_gpu(MPI_Comm comm);

/// A library that dtfft builds on, a GPU, or an exchange back end.
struct Component {
  std::string name;
  bool available = false;
  std::string detail;  ///< Its version or description, or why it is not available.
};

/// Where one rank runs.
struct RankInfo {
  std::string host;
  int node = 0;                        ///< The lowest rank that shares memory with this one.
  std::vector<int> cpus;               ///< The hardware threads that the calling thread may run on, ascending.
  std::string gpu;                     ///< The UUID of its current GPU, or an empty text if it has none.
  std::vector<std::string> gpus;       ///< The UUIDs of all GPUs that it can see, in CUDA's order.
  std::vector<std::string> peer_gpus;  ///< Those others whose memory its current GPU can access.
  /// A sentence for each variable of its environment that looks like an option, such as DTFFT_GIRD, but sets none.
  std::vector<std::string> ignored_variables{};
};

struct SystemInfo {
  std::vector<Component> libraries;
  std::vector<Component> gpus;
  std::vector<Component> cpu_backends;
  std::vector<Component> gpu_backends;
  RankInfo rank{};  ///< Of the calling rank.
};

/// What this build can do on the ranks of `comm`, with their current GPUs. Collective.
DTFFT_API SystemInfo system_info(MPI_Comm comm);

}  // namespace dtfft
