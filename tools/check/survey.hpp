#pragma once

#include <dtfft/system.hpp>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "cli/output.hpp"

// What `dtfft check` finds out about a launch before it runs anything.
namespace dtfft::cli {

/// The ranks that share memory.
struct Node {
  std::string host;
  Index shared_memory_bytes = 0;  ///< Free in /dev/shm.
  std::map<int, RankInfo> ranks;

  /// The other ranks whose GPU that of `rank` can access.
  [[nodiscard]] std::vector<int> peers_of(const RankInfo& rank) const;
};

struct Survey {
  SystemInfo system;
  std::vector<Node> nodes;                         ///< Only the root rank has them.
  std::map<std::string, std::string> environment;  ///< The variables that steer dtfft, MPI, NCCL and CUDA.
  bool has_slingshot = false;
};

/// Gives each rank its GPU, if all have one, and looks around. Collective.
Survey take_survey();

std::string survey_text(const Survey& survey);
Json json_of(const Survey& survey);

/// "0-3,8" for ascending numbers.
std::string ranges_text(std::span<const int> numbers);

}  // namespace dtfft::cli
