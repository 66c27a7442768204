#pragma once

#include <dtfft/system.hpp>
#include <functional>
#include <string>
#include <vector>

#include "cli/spec.hpp"

namespace dtfft::cli {

/// What a check that passes has measured.
struct Measured {
  double error = 0;              ///< The largest relative L2 error.
  double bytes_per_second = 0;   ///< That a rank sends to others; 0 if it was not timed.
  double transform_seconds = 0;  ///< Of the user's own size; 0 for any other.
  std::string chosen_backend{};  ///< What backend=auto took.
};

struct Check {
  std::string name;
  Device device = Device::cpu;
  std::string backend{};  ///< The one that it pins, if it pins one.
  std::string remedy{};   ///< What to try if it fails or hangs.
  bool available = true;  ///< Whether the device and the back end can run under this launch.
  bool optional = false;  ///< A sound build or machine may lack what it needs, so ErrorCode::unsupported skips it.

  /// Throws for a wrong result. Collective.
  std::function<Measured()> run{};
};

/// In an order in which each check needs little that an earlier one has not tried. A file is written in `folder`.
/// If `timed` has sizes, the last checks time it: on the GPUs if there are any.
std::vector<Check> all_checks(const SystemInfo& system, const std::string& folder, const TransformSpec& timed);

}  // namespace dtfft::cli
