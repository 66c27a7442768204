#pragma once

#include <functional>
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

/// The steps of one operation, each waited for and timed alone by `profile_once`. Collective.
std::vector<ProfiledStep> profile(const std::string& label, const std::vector<StepReport>& predicted, MPI_Comm comm,
                                  const std::function<std::vector<StepTime>()>& profile_once);

/// The same for every operation.
std::vector<ProfiledStep> profile(const Implementation& implementation, Rig& rig);
std::string profile_text(const std::vector<ProfiledStep>& steps);
Json json_of(const std::vector<ProfiledStep>& steps);

}  // namespace dtfft::cli
