#pragma once

#include <vector>

#include "plans/schedule/route/stage_chain.hpp"

// What both kinds of rounds do with their Slices.
namespace dtfft::detail {

/// The slowest axis in `order` along which a Box has more than one point. Fields that interleave stay together.
int slowest_long_axis(const Order& order, const Box& box);

/// The bytes of its Area between which a Slice of an array lies.
ByteRange bytes_of_slice(const Schedule& schedule, const View& array, const Slice& slice);

/// Stages of a StageChain that follow each other on a rank.
struct StageRange {
  std::size_t first;
  std::size_t last;
};

/// Leads a Slice of a rank's lines from `input` to `output` through some Stages, with new Areas between them.
std::vector<Stage> stages_for_slice(const StageChain& chain, StageRange range, const Slice& slice, int rank,
                                    Views input, const Views& output, Schedule& schedule);

}  // namespace dtfft::detail
