#pragma once

#include <functional>

namespace dtfft::detail {

/// Runs `work`, which may allocate GPU memory even while the caller captures a graph. It must not wait for the GPU.
void despite_captures(const std::function<void()>& work);

}  // namespace dtfft::detail
