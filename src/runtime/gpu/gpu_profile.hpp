#pragma once

#include <dtfft/types.hpp>
#include <string_view>

namespace dtfft::detail {

/// What the block optimizer knows of a GPU.
struct GpuProfile {
  int capability = 0;  ///< 90 for 9.0.
  int multiprocessors = 0;
  int shared_bytes = 0;  ///< Per multiprocessor, as are the next three.
  int threads = 2048;
  int blocks = 32;
  int registers = 65536;
  int block_threads = 1024;
  int block_shared_bytes = 48 << 10;
  int reserved_shared_bytes = 0;  ///< What CUDA itself takes for each block.
  int warp = 32;
  Index l2_bytes = 0;
  int single_to_double = 2;  ///< How many times as fast it calculates in single precision.

  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy takes the 0 of the implied comparisons for a pointer.
  friend auto operator<=>(const GpuProfile&, const GpuProfile&) = default;

  /// What a block can have if it asks for it.
  [[nodiscard]] int most_shared_bytes() const { return shared_bytes - reserved_shared_bytes; }
};

/// v100, a100, h100 or h200, in any letter case. Throws for another name.
GpuProfile named_gpu(std::string_view name);

}  // namespace dtfft::detail
