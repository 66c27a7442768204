#include "advisor/size_hint.hpp"

#include <fmt/format.h>

#include <dtfft/advise.hpp>
#include <dtfft/error.hpp>

#include "support/text.hpp"

namespace dtfft::detail {

std::string size_hint(const Dims& dims, Kind kind, Precision precision, Device device, int ranks) {
  constexpr double worth_a_mention = 1.2;
  try {
    const Advice advice = advise(dims, kind, precision, {.device = device, .machine = {.ranks = ranks}, .count = 1});
    const Candidate& best = advice.candidates.front();
    if (best.speedup >= worth_a_mention) {
      return fmt::format(
          "{} is a slow size: {} ({:+.1f}% points) is predicted to be {:.1f} times as fast; see dtfft advise.",
          dims_text(dims), dims_text(best.dims), best.change, best.speedup);
    }
  } catch (const Error&) {
    return "";  // No fast size is near.
  }
  return "";
}

}  // namespace dtfft::detail
