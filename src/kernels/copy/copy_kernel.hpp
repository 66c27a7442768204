#pragma once

#include <optional>

#include "kernels/copy/area_table.hpp"
#include "kernels/copy/copy_launch.hpp"
#include "kernels/copy/device_copier.hpp"

namespace dtfft::detail {

/// A list of Copies with one given kernel.
class CopyKernel final : public DeviceCopier {
 public:
  CopyKernel(const CopyList& list, const KernelChoice& choice, double scale, const Compiler& compiler);

  void run(Addresses areas, Stream stream, int first, int count) const override;
  [[nodiscard]] std::string choice() const override { return to_text(fitted_.launch.shape.choice); }

  /// The kernel that runs on aligned pointers.
  [[nodiscard]] const Kernel& kernel() const { return fitted_.kernel; }

 private:
  struct Variant {
    Variant(const CopyList& list, const KernelShape& shape, double scale, const Compiler& compiler);

    CopyLaunch launch;
    Kernel kernel;
    Memory parts;
  };

  std::vector<int> areas_;
  mutable std::optional<AreaTable> area_table_;  ///< If the arguments have no room for them.
  double scale_;
  Variant fitted_;
  std::optional<Variant> unaligned_;
};

}  // namespace dtfft::detail
