#pragma once

#include <functional>
#include <span>
#include <vector>

#include "kernels/copy/device_copier.hpp"
#include "kernels/optimizer/kernel_timer.hpp"

namespace dtfft::detail {

/// Device memory on which a list of Copies can be checked and timed, without touching the caller's.
class CopyScratch {
 public:
  /// The bytes that it would allocate.
  static Index bytes_for(std::span<const Copy> copies, Element element);

  CopyScratch(std::span<const Copy> copies, Element element, double scale, const Compiler& compiler);

  /// Whether the copier writes the right value to every target, and nothing anywhere else.
  [[nodiscard]] bool verify(const DeviceCopier& copier) const;

  /// The seconds that one run takes.
  [[nodiscard]] double time(const DeviceCopier& copier) const;

  /// The same for any work that is about as long.
  [[nodiscard]] double time(const std::function<void(Stream)>& work) const { return timer_.time(work); }

  [[nodiscard]] Addresses addresses() const { return addresses_; }

 private:
  void check(const Copy* copy) const;

  std::vector<Copy> copies_;
  Element element_;
  double scale_;
  std::vector<Index> origins_;  ///< Of each area, in elements from the start of the memory.
  Index elements_ = 0;
  Kernel checker_;
  Memory memory_;
  Memory wrong_;
  KernelTimer timer_;
  std::vector<std::byte*> addresses_;
};

}  // namespace dtfft::detail
