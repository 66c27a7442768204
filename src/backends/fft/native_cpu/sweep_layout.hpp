#pragma once

#include "backends/fft/native_cpu/line_mover.hpp"
#include "backends/fft/native_cpu/shared_transform.hpp"

namespace dtfft::detail::cpu {

/// How a Sweep treats the memory on either side.
struct SweepStyle {
  bool prefetch_input = true;
  bool prefetch_output = false;
  bool claim_output = false;  ///< Prefetch it for writing, since another core may hold it.
  bool stream_output = false;
  int threads = 1;  ///< That share its lines.
  LineFields fields{};
};

/// Whether an Operand lies in a thread's own buffer.
inline bool is_buffer(const Operand& operand) { return operand.views.front().location.area == buffer_area; }

/// How many tiles a Sweep moves at a time.
struct TileGrouping {
  TileGrouping(const Stage& stage, const SweepStyle& style, int lanes, Index slot_bytes);

  int lines = 0;
  bool loads_whole_group = false;  ///< And not each tile just before it is transformed.
  bool stores_whole_group = false;

  /// Otherwise one slot serves each tile in turn.
  [[nodiscard]] bool has_slot_for_each() const { return loads_whole_group || stores_whole_group; }
};

/// A thread's scratch memory in a Sweep: the slots for tiles, the spare memory of their transform, the ends of streamed
/// rows, and the staging memory.
struct SweepScratch {
  SweepScratch(const Stage& stage, const SweepStyle& style, int lanes, const TileTransform& transform,
               const TileGrouping& grouping);

  Index spare_offset = 0;
  Index ends_offset = 0;
  Index staging_offset = 0;
  Index bytes = 0;
};

}  // namespace dtfft::detail::cpu
