#pragma once

#include <memory>
#include <span>
#include <string>

#include "geometry/copy.hpp"
#include "kernels/compile/compiler.hpp"

namespace dtfft::detail {

class Selector;

/// What it takes to choose and build a Copy kernel.
struct KernelContext {
  const Compiler& compiler;
  Selector& selector;
  std::string pin;      ///< The `kernel` option.
  Index scratch_limit;  ///< Bytes that a measurement may allocate.
};

/// A list of Copies, ready to run on the current GPU in one launch. It allocates and compiles nothing once made.
class DeviceCopier {
 public:
  virtual ~DeviceCopier() = default;

  /// Runs Copies `first` to `first + count - 1` of the list. Addresses need no more than the element's own alignment.
  virtual void run(Addresses areas, Stream stream, int first, int count) const = 0;

  /// The kernel's text form.
  [[nodiscard]] virtual std::string choice() const = 0;
};

/// Chooses a kernel for `copies`, none of them empty, through the selector, and builds it. Not collective.
std::unique_ptr<DeviceCopier> make_device_copier(std::span<const Copy> copies, Element source, Element target,
                                                 double scale, const std::string& subject,
                                                 const KernelContext& context);

}  // namespace dtfft::detail
