#pragma once

#include <string>
#include <vector>

#include "measure/implementation.hpp"

namespace dtfft::cli {

struct ProfiledStep {
  std::string operation;
  std::string name;
  double seconds = 0;  ///< On the slowest rank, in the best of a few runs.
  double predicted_seconds = 0;
};

/// The steps of every operation, each waited for and timed alone. Collective.
std::vector<ProfiledStep> profile(const Implementation& implementation, Rig& rig);
std::string profile_text(const std::vector<ProfiledStep>& steps);
Json json_of(const std::vector<ProfiledStep>& steps);

}  // namespace dtfft::cli
