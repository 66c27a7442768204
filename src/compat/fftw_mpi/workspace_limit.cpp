#include "compat/fftw_mpi/workspace_limit.hpp"

#include <algorithm>

#include "compat/fftw_mpi/messages.hpp"
#include "support/fail.hpp"

namespace dtfft::fftw_mpi {
namespace {

constexpr const char* limit_variable = "DTFFT_MAX_WORKSPACE";

/// Of the largest rank's array. FFTW's own buffers take about as much.
constexpr double workspace_share = 0.3;

/// Less than these would cost time, and save less than the libraries themselves take.
constexpr Index least_bytes_per_rank = Index{4} << 20;
constexpr Index least_bytes_in_all = Index{16} << 20;

/// A round takes at least one plane, so a rank with few planes needs more than its share. That is worth only so much.
constexpr Index planes_for_rounds = 3;
constexpr Index most_bytes_for_planes = Index{64} << 20;

/// Of a slab of thickness 1, along n0 or n1.
Index plane_bytes(const Recipe& recipe) {
  Recipe thin = recipe;
  thin.physical = {.divided_axis = 0, .block = 1};
  thin.spectral = {.divided_axis = 1, .block = 1};
  return thin.largest_array_bytes();
}

}  // namespace

bool user_limits_workspace() { return !variable(limit_variable).empty(); }

Index workspace_limit_for(const Recipe& recipe, int ranks) {
  if (user_limits_workspace()) {
    try {
      return Options().set("max_workspace", variable(limit_variable)).max_workspace.value();
    } catch (const Error& error) {
      detail::fail(error.code(), "{}: {}", limit_variable, error.what());
    }
  }
  return std::max({static_cast<Index>(workspace_share * static_cast<double>(recipe.largest_array_bytes())),
                   least_bytes_per_rank, least_bytes_in_all / ranks,
                   std::min(planes_for_rounds * plane_bytes(recipe), most_bytes_for_planes)});
}

}  // namespace dtfft::fftw_mpi
