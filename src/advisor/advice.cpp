#include "advisor/advice.hpp"

#include <algorithm>
#include <limits>

#include "advisor/size_estimator.hpp"
#include "plans/choose/cost.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace dtfft::detail {
namespace {

constexpr double unlimited = std::numeric_limits<double>::infinity();

/// The search sees no kernels, one process grid and no sub-batches, so it hands on more than will be listed.
/// Planning on paper takes time in proportion to the ranks.
std::size_t short_list_length(const AdviceOptions& options) {
  constexpr int spares_for_kernels = 7;
  constexpr int most_spares = 24;
  constexpr int spare_ranks = 8192;
  const bool has_one_plan = options.machine.ranks == 1 && options.max_memory == 0;
  const int spares = has_one_plan ? spares_for_kernels : std::min(most_spares, spare_ranks / options.machine.ranks);
  return static_cast<std::size_t>(options.count) + static_cast<std::size_t>(spares);
}

std::vector<Candidate> short_list(const Limits& limits, const SizeEstimator& estimator, const AdviceOptions& options) {
  const QuickModel model = estimator.search_model();
  double most_points = unlimited;
  std::vector<Candidate> candidates;
  if (options.max_memory > 0) {
    QuickModel by_points({Device::cpu, Kind::c2c, Precision::float64}, with_typical_rates({}), {1, 1});
    by_points.surcharge = 1e6;
    const Arrangement smallest = limits.fastest(by_points, 1, unlimited).front();
    const Candidate& least = candidates.emplace_back(estimator.estimate(smallest));
    if (!fits(least, options)) {
      refuse("no size fits the max memory of {} per rank. The smallest within the other limits is {}, which needs {}.",
             bytes_text(static_cast<double>(options.max_memory)), dims_text(least.dims),
             bytes_text(least.memory_bytes));
    }
    const double field_bytes = least.memory_bytes / static_cast<double>(least.batch);
    most_points = points_of(smallest.shape) * static_cast<double>(options.max_memory) / field_bytes;
  }
  for (const Arrangement& size : limits.fastest(model, short_list_length(options), most_points)) {
    Candidate candidate = estimator.estimate(size);
    if (fits(candidate, options) && (candidates.empty() || candidate.dims != candidates.front().dims)) {
      candidates.push_back(std::move(candidate));
    }
  }
  return candidates;
}

}  // namespace

bool fits(const Candidate& candidate, const AdviceOptions& options) {
  return options.max_memory == 0 || candidate.memory_bytes <= static_cast<double>(options.max_memory);
}

void rank_candidates(Advice& advice, double Candidate::*seconds, const AdviceOptions& options) {
  const Candidate& given = advice.given;
  std::vector<Candidate>& candidates = advice.candidates;
  std::stable_sort(candidates.begin(), candidates.end(),
                   [&](const Candidate& a, const Candidate& b) { return a.*seconds < b.*seconds; });
  const bool compared = given.*seconds > 0;
  const bool allowed =
      fits(given, options) && (!options.square || given.dims == Dims(given.dims.size(), given.dims[0]));
  if (compared && allowed && given.*seconds <= clear_gain * candidates.front().*seconds) {
    std::erase_if(candidates, [&](const Candidate& candidate) { return candidate.dims == given.dims; });
    candidates.insert(candidates.begin(), given);
  }
  candidates.resize(std::min(candidates.size(), static_cast<std::size_t>(options.count)));
  if (compared) {
    for (Candidate& candidate : candidates) {
      candidate.speedup = given.*seconds / candidate.*seconds;
    }
  }
}

Advice predicted_advice(const Dims& dims, Kind kind, Precision precision, const AdviceOptions& options) {
  const Limits limits(dims, options);
  const SizeEstimator estimator(limits, kind, precision, options);
  Advice advice{estimator.estimate({limits.given()}), short_list(limits, estimator, options)};
  rank_candidates(advice, &Candidate::predicted_seconds, options);
  return advice;
}

}  // namespace dtfft::detail
