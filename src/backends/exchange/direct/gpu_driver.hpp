#pragma once

#include <cuda.h>

#include <span>

#include "runtime/gpu/gpu.hpp"
#include "support/descriptor.hpp"

// What `direct` needs of CUDA's driver, because the runtime lacks it.
namespace dtfft::detail {

/// GPU memory that several processes can map. It is freed when the last of them lets go, which CUDA IPC does not allow.
class SharedGpuMemory {
 public:
  /// `bytes`, rounded up to what `gpu` can map.
  static Index mappable_bytes(int gpu, Index bytes);

  /// New memory on `gpu`.
  static SharedGpuMemory create(int gpu, Index bytes);

  /// The memory that another process has exported, mapped for `gpu`.
  static SharedGpuMemory import(int gpu, Index bytes, const Descriptor& exported);

  [[nodiscard]] std::byte* data() const { return mapping_.get(); }
  [[nodiscard]] Descriptor exported() const;

 private:
  SharedGpuMemory(int gpu, Index bytes, CUmemGenericAllocationHandle handle);

  // They end in the reverse of this order.
  CUmemGenericAllocationHandle handle_;
  std::shared_ptr<void> allocation_;
  std::shared_ptr<std::byte> addresses_;
  std::shared_ptr<std::byte> mapping_;
};

using StreamOperation = CUstreamBatchMemOpParams;

/// Sets a flag once the stream's earlier writes are visible everywhere.
StreamOperation flag_write(const std::uint32_t* flag, std::uint32_t value);

/// A GPU that can flush the writes that it receives may also reorder them, and so show a flag before its data.
bool can_flush_remote_writes(int gpu);

/// Holds the stream, but not the GPU, until a flag has a value. If it `flushes`, later work sees all that came before.
StreamOperation flag_wait(const std::uint32_t* flag, std::uint32_t value, bool flushes);

/// Puts operations on a stream of `gpu`, in their order.
void enqueue_operations(std::span<StreamOperation> operations, int gpu, Stream stream);

}  // namespace dtfft::detail
