#pragma once

#include <functional>
#include <optional>
#include <string>

#include "plans/schedule/route/stage_chain.hpp"

namespace dtfft::detail {

/// Turns Stages and Redistributions into the steps of one rank's Schedule.
class ScheduleBuilder {
 public:
  /// Gives a Slice of a few Stages in a row, the last of which writes its part of `scatter`. It may give them for one
  /// field after another.
  using SlicedStages = std::function<std::vector<Stage>(const Slice& slice, const Views& scatter)>;

  /// `schedule` has the caller's Areas already.
  ScheduleBuilder(Schedule& schedule, const ScheduleInputs& inputs)
      : schedule_(schedule), context_(inputs.context), ranks_(inputs.ranks), transport_(inputs.transport) {}

  /// Adds the Stages that its runner makes of it; none if it moves nothing. If `inbox` is given, that is opened before
  /// the Stage writes to its peers.
  void add_stage(Stage stage, std::optional<int> inbox = std::nullopt);

  /// Adds a Stage that writes to a new Area, and a Copy from there to its output.
  void add_through_temporary(Stage stage);

  /// Adds the Stages that follow a Redistribution, in Slices if that has late chunks on their way.
  void add_receiving(const SlicedStages& stages, const Views& scatter, std::optional<int> inbox = std::nullopt);

  /// Adds a Redistribution, with the Stages that write its blocks. Returns where the blocks will arrive. If it has
  /// chunks, the Redistribution before it has only one late one.
  Views add_redistribution(Redistribution redistribution, const std::string& name, const SlicedStages& stages);

  /// Whether all blocks of the last Redistribution went to Inboxes, on all ranks.
  [[nodiscard]] bool can_fetch_back() const { return delivered_.has_value(); }

  /// Undoes that Redistribution without moving anything: the next Stages read the blocks where this rank has put them.
  /// Returns those Views. end_fetching() follows the Stages.
  Views begin_fetching(const std::string& name);
  void end_fetching();

  /// Whether a Redistribution has Exchanges, on this rank or any other.
  [[nodiscard]] bool sends_messages() const {
    return ranks_.size() > 1 && !(transport_.maps_peers && ranks_.nodes == 1);
  }

  /// Whether a Stage of an in-place plan would write what it has yet to read, and so needs a Copy after it.
  [[nodiscard]] bool overwrites_own_input(const Stage& stage) const;

 private:
  /// A step that finishes a late chunk, and the Slice that can then run.
  struct LateChunk {
    Step finish;
    Slice slice;
  };

  /// The blocks that this rank has written to the Inboxes of one number.
  struct Delivery {
    int inbox;
    Views blocks;
  };

  void add_stages(std::vector<Stage> stages, std::optional<int> inbox);
  void add_sending(const Redistribution& redistribution, LocalRedistribution& local, const std::string& name,
                   const SlicedStages& stages);
  void add_start(Exchange exchange, const std::string& name);
  void add_with_nyquist_planes(Stage stage, std::optional<int> inbox);
  bool merge_into_last(const Stage& stage);
  void append(Stage stage);

  Schedule& schedule_;
  const EngineContext& context_;
  const RankMap& ranks_;
  TransportTraits transport_;
  std::vector<LateChunk> late_;
  std::optional<Delivery> delivered_;
  std::optional<std::size_t> may_unpack_;  ///< The step that has just finished an Exchange, if it could also unpack it.
};

}  // namespace dtfft::detail
