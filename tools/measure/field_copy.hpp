#pragma once

#include "measure/rig.hpp"

namespace dtfft::cli {

/// Copies as many bytes as the larger field of `like`'s first call has. Its time is one pass. It is not for checking.
CallSequence field_copy(const CallSequence& like, Device device);

// In a build without CUDA, these are never called.
void start_copy_on_gpu(void* to, const void* from, Index bytes);
void wait_for_copies_on_gpu();

}  // namespace dtfft::cli
