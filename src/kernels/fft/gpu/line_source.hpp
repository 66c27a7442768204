#pragma once

#include <string>

#include "kernels/fft/gpu/side_source.hpp"
#include "kernels/fft/gpu/tile_layout.hpp"
#include "kernels/fft/gpu/twiddle_table.hpp"

// From a LineList and a LineChoice to a kernel's source. None of it needs a GPU.
namespace dtfft::detail {

/// The struct that specialises a kernel's template. It depends on no count and no stride but 1, so that Stages and
/// ranks share it.
std::string line_spec(const LineList& list, const LineChoice& choice, Streaming streaming = Streaming::none);

/// The name of the template that runs a block.
const char* tile_template(const LineList& list);

/// The source of a kernel `lines(GroupArguments)`, or with a Program of `lines(GroupArguments, ProgramArguments)`.
std::string line_source(const LineList& list, const LineChoice& choice);

}  // namespace dtfft::detail
