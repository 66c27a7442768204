#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "plans/problem/problem.hpp"
#include "plans/schedule/choices.hpp"
#include "plans/schedule/platform.hpp"

// The Choices that a plan could make, and the cost model's opinion of them. No MPI.
namespace dtfft::detail {

struct CostedChoices {
  Choices choices;
  double seconds = 0;         ///< Predicted, for one transform.
  Index workspace_bytes = 0;  ///< For forward and backward.
  Index backend_bytes = 0;
};

/// The pinned Choices, and starting values for the rest.
Choices pinned_choices(const Problem& problem);

CostedChoices cost_of(const Problem& problem, const Choices& choices, const Platform& platform);

/// `base` with every grid, each of `backends` and each of `chunks`, as far as the pins allow.
std::vector<Choices> exchange_candidates(const Problem& problem, const Choices& base,
                                         const std::vector<Backend>& backends, const std::vector<int>& chunks);

/// `base` with every fusion that the pins allow, and each of `graphs`.
std::vector<Choices> fusion_candidates(const Problem& problem, const Platform& platform, const Choices& base,
                                       const std::vector<bool>& graphs);

/// The model's score, higher for better. What takes long to plan counts as slow on a field too small to repay that.
double score_of(const Problem& problem, const CostedChoices& candidate);

/// Among Choices that measure alike, the lowest wins.
int complexity_of(const Problem& problem, const Choices& choices);

/// The grid, the back end's name, and "chunks=4" if there are several.
std::string exchange_text(const Choices& choices);
std::optional<Choices> with_exchange(Choices base, std::string_view text);

/// The fusion's name, and "graph" if there is one.
std::string fusion_text(const Choices& choices);
std::optional<Choices> with_fusion(Choices base, std::string_view text);

}  // namespace dtfft::detail
