#pragma once

#include "backends/fft/engine.hpp"

// The rules that follow from a CPU's caches, whichever engine transforms the lines.
namespace dtfft::detail {

/// Two axes share a Stage if their plane stays in cache, and there is a plane for each thread.
bool joins_in_host_cache(const EngineContext& context, const AxisFfts& group, const AxisFft& next);

/// The first Stage's last axis is the fastest, and the second's axis the slowest, so that both see long runs.
Order host_block_order(const StagePair& stages);

/// The same, but with the caller's fastest axis kept where it is not transformed, so that no Stage has to turn rows.
Order host_block_order_for_caller(const StagePair& stages);

}  // namespace dtfft::detail
