#pragma once

#include <string>

#include "kernels/fft/common/twiddles.hpp"
#include "kernels/fft/gpu/side_source.hpp"
#include "kernels/fft/gpu/tile_layout.hpp"

// From a LineList and a LineChoice to a kernel's source. None of it needs a GPU.
namespace dtfft::detail {

/// All twiddle factors of a kernel, in one table: those of its steps first.
struct TwiddleTable {
  TwiddleTable(const LineList& list, const LineChoice& choice);

  Twiddles values;
  Index halves = 0;  ///< Where the tables of LineRules begin.
  Index shifts = 0;
  Index second_shifts = 0;
  Index rotations = 0;  ///< Where all roots of LineList::whole_length begin.

  /// In the list's precision.
  [[nodiscard]] std::vector<std::byte> bytes(Precision precision) const;
};

/// The struct that specialises a kernel's template. It depends on no count and no stride but 1, so that Stages and
/// ranks share it.
std::string line_spec(const LineList& list, const LineChoice& choice, Streaming streaming = Streaming::none);

/// The name of the template that runs a block.
const char* tile_template(const LineList& list);

/// The source of a kernel `lines(GroupArguments)`, or with a Program of `lines(GroupArguments, ProgramArguments)`.
std::string line_source(const LineList& list, const LineChoice& choice);

}  // namespace dtfft::detail
