#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "plans/choose/candidates.hpp"
#include "tuning/decision.hpp"

// How the Choices that all ranks share appear in tuning files and in the log.
namespace dtfft::detail {

struct SharedChoice {
  const char* subject;
  std::vector<std::string_view> pinned_by;  ///< The options that narrow it.
  std::string (*text)(const Choices&);
  std::optional<Choices> (*parse)(Choices base, std::string_view text);
  TuningKey (*key)(const Problem&, const Platform&, const Choices& base);

  /// Those of its options that are set, as in "grid=2x2, chunks=4".
  [[nodiscard]] std::string pins_of(const Problem& problem) const;
};

/// Throws for a part of a row's key that no plan can have.
void check_key_part(const std::string& name, const std::string& value);

/// The grid, the back end and the chunks.
const SharedChoice& exchange_choice();

/// The fusion, and whether to replay a graph, once the exchange is chosen.
const SharedChoice& fusion_choice();

}  // namespace dtfft::detail
