#pragma once

#include <array>
#include <cstdint>
#include <dtfft/system.hpp>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "runtime/gpu/gpu_memory.hpp"
#include "runtime/gpu/gpu_profile.hpp"
#include "runtime/memory.hpp"

namespace dtfft::detail {

/// A cudaStream_t, for code that is built without CUDA's headers.
using Stream = void*;

using GpuId = std::array<char, 16>;

/// Owns a stream or an event.
using GpuObject = std::shared_ptr<void>;

/// Owns a graph that is ready to launch. Making one takes nothing from our heap.
using GpuGraph = std::unique_ptr<void, void (*)(void*)>;

/// The CUDA runtime, for the parts of the library that are built with or without it. Calls act on the current GPU.
class Cuda {
 public:
  virtual ~Cuda() = default;

  [[nodiscard]] virtual int device_count() const = 0;
  [[nodiscard]] virtual int current_device() const = 0;
  virtual void set_device(int device) const = 0;
  [[nodiscard]] virtual bool has_context(int device) const = 0;  ///< Whether this process has used that GPU.
  [[nodiscard]] virtual GpuId device_id() const = 0;
  [[nodiscard]] virtual Index bus_id() const = 0;  ///< Its PCI address, which the slices of a divided GPU share.
  [[nodiscard]] virtual GpuProfile profile() const = 0;
  [[nodiscard]] virtual std::vector<Component> devices() const = 0;
  [[nodiscard]] virtual std::string uuid(int device) const = 0;  ///< As 32 hexadecimal digits.
  [[nodiscard]] virtual bool can_access(int peer) const = 0;
  [[nodiscard]] virtual std::string driver_version() const = 0;  ///< The newest CUDA that it serves, such as "12.4".

  [[nodiscard]] virtual bool is_integrated() const = 0;  ///< Whether its memory is the host's.
  [[nodiscard]] virtual Index free_bytes() const = 0;
  [[nodiscard]] virtual Memory allocate(Index bytes) const = 0;
  [[nodiscard]] virtual Memory allocate_pinned(Index bytes) const = 0;
  virtual void release(void* memory) const noexcept = 0;
  [[nodiscard]] virtual PointerFacts facts_of(const void* pointer) const = 0;

  virtual void copy(void* to, const void* from, Index bytes, Stream stream) const = 0;
  virtual void zero(void* to, Index bytes, Stream stream) const = 0;
  virtual void synchronize(Stream stream) const = 0;
  virtual void synchronize_device() const = 0;
  [[nodiscard]] virtual bool is_idle(Stream stream) const = 0;

  /// A stream of the highest priority, which does not wait for the default stream.
  [[nodiscard]] virtual GpuObject make_stream() const = 0;
  [[nodiscard]] virtual GpuObject make_event() const = 0;
  virtual void record(const GpuObject& event, Stream stream) const = 0;
  virtual void wait_for(const GpuObject& event, Stream stream) const = 0;
  [[nodiscard]] virtual bool has_happened(const GpuObject& event) const = 0;

  /// Makes a graph of what `work` puts on `stream`, which is not the default stream.
  [[nodiscard]] virtual GpuGraph capture(Stream stream, const std::function<void()>& work) const = 0;
  virtual void launch(const GpuGraph& graph, Stream stream) const = 0;

  /// The number of the capture that a stream is part of, or 0.
  [[nodiscard]] virtual std::uint64_t capture_of(Stream stream) const = 0;
  [[nodiscard]] bool is_capturing(Stream stream) const { return capture_of(stream) != 0; }

  // For a stream that captures: the graph records or awaits an event that work outside it knows too.
  virtual void record_at_each_launch(const GpuObject& event, Stream stream) const = 0;
  virtual void wait_at_each_launch(const GpuObject& event, Stream stream) const = 0;

  /// Opens and closes a named NVTX range.
  virtual void push_range(const char* name) const = 0;
  virtual void pop_range() const = 0;
};

/// Why this process has no GPU, or an empty text if it has one.
const std::string& why_no_gpu();

/// The runtime. Throws why_no_gpu() unless that is empty.
const Cuda& cuda();

/// The runtime for its NVTX ranges, which need no GPU. Null in a build without CUDA.
const Cuda* cuda_if_built() noexcept;

/// Makes a GPU current while it lives. A negative number leaves things as they are.
/// A thread that had not chosen a GPU keeps this one, since going back would make a context on GPU 0.
class DeviceScope {
 public:
  explicit DeviceScope(int device);
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;
  ~DeviceScope();

 private:
  int previous_ = -1;
};

}  // namespace dtfft::detail
