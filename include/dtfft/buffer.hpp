#pragma once

#include <dtfft/export.h>

#include <cstddef>
#include <dtfft/error.hpp>
#include <dtfft/types.hpp>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace dtfft {

/// Zeroed, aligned memory on the host or on a GPU: the current one, unless `gpu` names another. Null for 0 bytes.
DTFFT_API void* allocate_bytes(Device device, std::size_t bytes, int gpu = -1);

/// Frees what allocate_bytes() gave. Null is accepted.
DTFFT_API void free_bytes(Device device, void* memory) noexcept;

/// What can still be allocated: on the current GPU, or on this node within the limits of its control group.
DTFFT_API Index available_bytes(Device device);

/// Copies between host memory and memory of `device`, either way. Waits for the device before and after.
DTFFT_API void copy_bytes(Device device, void* to, const void* from, std::size_t bytes);

/// An array that owns its memory, on the host or on a GPU. It starts as zeros.
template <class T>
class Buffer {
 public:
  Buffer() = default;
  Buffer(Device device, std::size_t size, int gpu = -1)
      : data_(allocate(device, size, gpu), Free{device}), size_(size) {}

  [[nodiscard]] T* data() noexcept { return data_.get(); }
  [[nodiscard]] const T* data() const noexcept { return data_.get(); }
  [[nodiscard]] std::size_t size() const noexcept { return data_ ? size_ : 0; }
  [[nodiscard]] Device device() const noexcept { return data_.get_deleter().device; }

  /// Elements can be touched directly in host memory only.
  T& operator[](Index i) { return data()[i]; }
  const T& operator[](Index i) const { return data()[i]; }
  [[nodiscard]] T* begin() noexcept { return data(); }
  [[nodiscard]] T* end() noexcept { return data() + size(); }
  [[nodiscard]] const T* begin() const noexcept { return data(); }
  [[nodiscard]] const T* end() const noexcept { return data() + size(); }

  [[nodiscard]] std::vector<T> to_host() const {
    std::vector<T> values(size());
    copy_bytes(device(), values.data(), data(), size() * sizeof(T));
    return values;
  }

  void from_host(std::span<const T> values) {
    if (values.size() != size()) {
      throw Error(ErrorCode::invalid_argument, "from_host was given " + std::to_string(values.size()) +
                                                   " elements, but the buffer holds " + std::to_string(size()) + ".");
    }
    copy_bytes(device(), data(), values.data(), size() * sizeof(T));
  }

 private:
  struct Free {
    Device device{};
    void operator()(T* memory) const noexcept { free_bytes(device, memory); }
  };

  static T* allocate(Device device, std::size_t size, int gpu) {
    if (size > SIZE_MAX / sizeof(T)) {
      throw Error(ErrorCode::out_of_memory, "a buffer of " + std::to_string(size) + " elements cannot be addressed.");
    }
    return static_cast<T*>(allocate_bytes(device, size * sizeof(T), gpu));
  }

  std::unique_ptr<T, Free> data_{nullptr, Free{}};
  std::size_t size_ = 0;
};

}  // namespace dtfft
