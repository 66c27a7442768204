#pragma once

#include <string>

#include "kernels/fft/gpu/side_source.hpp"
#include "kernels/fft/gpu/tile_layout.hpp"
#include "kernels/fft/gpu/twiddle_table.hpp"

// From a LineList and a LineChoice to a kernel's source. None of it needs a GPU.
//
// In the line kernel, a block transforms a tile of lines by Stockham's algorithm, in one step for each radix. The first
// step loads global memory straight into registers, which is no slower than tensor-map copies, and the steps meet in
// shared memory. Every kind of transform is a complex FFT, its core, between a rule that makes its input and one that
// uses its output.
namespace dtfft::detail {

/// The struct that specialises a kernel's template. It depends on no count and no stride but 1, so that Stages and
/// ranks share it.
std::string line_spec(const LineList& list, const LineChoice& choice, Streaming streaming = Streaming::none);

/// The name of the template that runs a block.
const char* tile_template(const LineList& list);

/// The source of a kernel `lines(GroupArguments)`, or with a Program of `lines(GroupArguments, ProgramArguments)`.
std::string line_source(const LineList& list, const LineChoice& choice);

}  // namespace dtfft::detail
