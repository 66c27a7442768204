#pragma once

#include <dtfft/options.hpp>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tuning/decision.hpp"

namespace dtfft::detail {

/// The ranks that plan together, as collective callables. The default is one rank alone.
struct Collectives {
  int rank = 0;
  std::function<double(double)> max = [](double value) { return value; };
  /// From rank 0.
  std::function<std::string(const std::string&)> broadcast = [](const std::string& text) { return text; };
  /// To rank 0.
  std::function<std::vector<std::string>(const std::string&)> gather = [](const std::string& text) {
    return std::vector{text};
  };
  /// A maximum that never waits. It begins one with this value unless one is under way, and gives it once it has ended.
  std::function<std::optional<int>(int)> poll_max = [](int value) { return value; };
};

struct SelectorSettings {
  Effort effort = Effort::estimate;
  std::string tuning_file{};
  Log log = Log::off;  ///< Rank 0 writes it to standard error. A warning about the tuning file is always written.
  Progress progress{};
  Collectives ranks{};
  std::function<void(const char* what)> before_file_operation{};  ///< May throw, to stand for a failure.
  std::function<bool(std::string_view value)> spoils{};           ///< Whether to take a candidate's output as wrong.
  MergeWisdom merge_wisdom{};
  std::function<double()> clock{};  ///< Seconds, for the time budget. By default a steady clock.
};

/// Makes every Choice of one plan: by a pin, a tuned table, the model or measurement.
class Selector {
 public:
  /// Reads the tuning file on rank 0. A bad file is a warning, never an error. Collective.
  explicit Selector(SelectorSettings settings);
  Selector(const Selector&) = delete;
  Selector& operator=(const Selector&) = delete;
  ~Selector();

  /// The chosen value. Throws if a pin cannot run, if nothing can, or if `progress` stops the measurement.
  /// Collective if the decision is shared. A Trial may itself make decisions that are not shared. The same decision is
  /// measured only once.
  std::string select(const Decision& decision);

  /// Runs `work`, in which each rank makes decisions of its own. If `progress` stops a measurement on one rank, those
  /// of the others stop too, and this throws on all. Collective.
  void decide_apart(const std::function<void()>& work);

  /// An engine's wisdom as the tuning file held it, for one precision. The same on all ranks.
  [[nodiscard]] std::string wisdom(Precision precision) const;

  /// Gives wisdom that save() is to store.
  void keep_wisdom(Precision precision, std::string wisdom);

  /// Adds what any rank has measured to the tuning file, if there is one. Never throws for the file. Collective.
  void save();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace dtfft::detail
