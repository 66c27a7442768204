#pragma once

#include <dtfft/error.hpp>
#include <dtfft/types.hpp>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace dtfft::detail {

/// What a row of a tuned table is found by.
struct TuningKey {
  std::string choice;                        ///< What is decided: "kernel", "exchange", "fusion".
  std::string architecture;                  ///< "sm_90", or "cpu".
  std::map<std::string, std::string> exact;  ///< Must match: element size, kind, alignment class, rank count.
  std::vector<Index> sizes;                  ///< Matched to the nearest row.
  std::string source;                        ///< The release or the code that was measured. Another makes a row stale.
};

/// Adds to an engine's wisdom what only `other` knows, and returns whether there was any.
using MergeWisdom = std::function<bool(std::string& own, const std::string& other)>;

/// One value that a Choice may take.
struct ScoredValue {
  std::string value;   ///< Its text form.
  double score = 0;    ///< The model's opinion; higher is better.
  int complexity = 0;  ///< Among candidates that measure alike, the lowest wins.
};

/// Work on a GPU has not ended, and cannot be made to. No other candidate can run then, so planning ends on all ranks.
class GpuIsStuck : public Error {
 public:
  explicit GpuIsStuck(const std::string& message) : Error(ErrorCode::gpu, message) {}
};

/// A candidate made ready to run on scratch buffers. Destroying it frees what it holds.
class Trial {
 public:
  virtual ~Trial() = default;

  /// Runs once, and says whether the output is right on this rank.
  virtual bool verify() = 0;

  /// Runs, and returns the seconds that one execution took on this rank.
  virtual double time() = 0;
};

/// One Choice to be made. The selector sees values in their text form only.
struct Decision {
  TuningKey key;
  std::string subject;  ///< For the log: "kernel for pack y>z".

  /// Whether all ranks make this decision together. If so, they give the same key and candidates, and the callables
  /// and the Trials are called on all ranks in the same order, so that they may communicate.
  bool shared = false;

  /// What the user pinned, if anything, for the log and for errors. `candidates` then holds only what the pin
  /// leaves open: one for a full pin, which skips all timing.
  std::string pin;

  /// Best first. Without a pin, the last resort that always runs is among them.
  std::vector<ScoredValue> candidates;

  /// Why a value is not correct here, or an empty text. It is also asked about the values of table rows, which may
  /// be any text. It objects to those that the pin rules out, and throws ErrorCode::invalid_argument for a text that
  /// can only be a mistake. For a shared decision it is the same on all ranks.
  std::function<std::string(const std::string& value)> cannot_run;

  /// If set, it throws for a part of a row's key, such as "kind" with "r2x", that can only be a mistake.
  std::function<void(const std::string& name, const std::string& value)> check_key_part;

  /// Readies a value for measurement. If it throws an Error (for a shared decision: on all ranks), the value is
  /// dropped. Left empty, nothing is measured.
  std::function<std::unique_ptr<Trial>(const std::string& value)> prepare;

  /// How many Trials may be alive at once, so that tuning stays within the memory allowed.
  int most_alive = 1 << 30;
};

}  // namespace dtfft::detail
