#pragma once

#include "backends/exchange/transport.hpp"
#include "plans/schedule/exchange/redistribution.hpp"
#include "plans/schedule/route/global_stages.hpp"

namespace dtfft::detail {

/// All that one rank's Schedule is made from.
struct ScheduleInputs {
  const Problem& problem;
  const Spaces& spaces;
  const Choices& choices;
  const RankMap& ranks;
  TransportTraits transport;
  EngineContext context;
  Task task;
};

/// Stages in a row, and the memory between which they lead. An operation is one, and a formula may be several.
struct Itinerary {
  GlobalStages stages;
  Space from;
  double scale = 1;

  // One View for the batch, or one for each field. There is none where a Program makes the fields, or uses them up.
  Views input{};
  Views output{};

  Views arrays{};  ///< Those of a formula, by their numbers.

  [[nodiscard]] bool has_split_fields() const { return input.size() > 1 || output.size() > 1; }
};

/// The GlobalStages of an Itinerary, and this rank's part in them. Stages go by their place.
class StageChain {
 public:
  StageChain(const ScheduleInputs& inputs, const Itinerary& itinerary);

  [[nodiscard]] const GlobalStages& stages() const { return stages_; }
  [[nodiscard]] std::size_t size() const { return stages_.size(); }
  [[nodiscard]] const GlobalStage& operator[](std::size_t i) const { return stages_[i]; }

  [[nodiscard]] bool is_last(std::size_t i) const { return i + 1 == stages_.size(); }
  [[nodiscard]] bool sends(std::size_t i) const { return !is_last(i) && stages_[i].sends_to(stages_[i + 1]); }
  [[nodiscard]] bool receives(std::size_t i) const { return i > 0 && sends(i - 1); }

  /// The type of the elements that a Stage reads.
  [[nodiscard]] Element element_before(std::size_t i) const;

  /// The most that this rank holds at any point.
  [[nodiscard]] Index field_bytes() const;

  /// This rank's Stage, or a Slice of it.
  [[nodiscard]] Stage stage_for(std::size_t i, const Views& gather, Views scatter, const Slice& slice = {}) const;

  /// The order of the elements that a Stage hands to the next.
  [[nodiscard]] Order order_after(std::size_t i) const;

  /// Between a Stage and the next. Its element is the one in memory.
  [[nodiscard]] StageGap gap_after(std::size_t i) const;

  /// The blocks that a Slice of a Stage sends.
  [[nodiscard]] Redistribution redistribution_after(std::size_t i, const Slice& slice = {}) const;
  [[nodiscard]] std::string redistribution_name(std::size_t i) const;

 private:
  [[nodiscard]] bool is_last_transform(std::size_t i) const;
  [[nodiscard]] bool lies_as_in(Space space, int axis, std::size_t i) const;
  [[nodiscard]] std::vector<int> callers_axes_after(std::size_t i) const;
  [[nodiscard]] std::size_t scaling_stage() const;
  [[nodiscard]] const char* name_of_copy(std::size_t i) const;
  [[nodiscard]] AxisFfts zero_slots_before(std::size_t i) const;

  const ScheduleInputs& inputs_;
  const Problem& problem_;
  const Itinerary& itinerary_;
  int me_;
  const GlobalStages& stages_;
  std::size_t scaling_stage_;
};

}  // namespace dtfft::detail
