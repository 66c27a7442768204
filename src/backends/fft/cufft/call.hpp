#pragma once

#include "geometry/stage.hpp"

namespace dtfft::detail {

/// One cuFFT plan, and what cuFFT itself reads and writes. A lowered Stage has those two Views as its temporaries.
struct CufftCall {
  AxisFfts ffts;
  View in;
  View out;

  /// The call of a lowered Stage.
  static CufftCall of(const Stage& stage) { return {stage.ffts(), stage.temporaries.at(0), stage.temporaries.at(1)}; }

  // Whether cuFFT addresses the one View of an Operand itself.
  [[nodiscard]] bool reads(const Operand& input) const;
  [[nodiscard]] bool writes(const Operand& output) const;
};

// Whether callbacks make up the difference between a lowered Stage and its call.
bool loads_by_callback(const Stage& stage);
bool stores_by_callback(const Stage& stage);

}  // namespace dtfft::detail
