#pragma once

#include <functional>
#include <memory>

#include "runtime/gpu/gpu.hpp"

namespace dtfft::detail {

/// Times work on a stream of its own, on the current GPU.
class KernelTimer {
 public:
  /// For work that moves about so many bytes.
  explicit KernelTimer(Index moved_bytes);

  [[nodiscard]] Stream stream() const { return stream_.get(); }

  /// The seconds that one run takes.
  [[nodiscard]] double time(const std::function<void(Stream)>& work) const;

 private:
  Index repeats_;
  std::shared_ptr<void> stream_;
};

}  // namespace dtfft::detail
