#pragma once

#include <vector>

#include "kernels/fft/gpu/line_kernel.hpp"
#include "kernels/optimizer/kernel_timer.hpp"

namespace dtfft::detail {

/// Device memory on which line kernels can be checked and timed, without touching the caller's. Each Operand has its
/// own.
class LineScratch {
 public:
  /// The bytes that it would allocate.
  static Index bytes_for(const LineList& list);

  /// What `reference` computes is taken to be right.
  LineScratch(const LineList& list, const LineChoice& reference, const Compiler& compiler);

  /// The list for which to make the kernels.
  [[nodiscard]] const LineList& list() const { return list_; }

  /// Whether a kernel's output equals the reference's but for round-off, in runs that are spread over all of it.
  [[nodiscard]] bool verify(LineKernel& kernel) const;

  /// The seconds that one run takes.
  [[nodiscard]] double time(LineKernel& kernel) const;

 private:
  void run(LineKernel& kernel, Stream stream) const;
  [[nodiscard]] std::vector<double> sample_output(LineKernel& kernel) const;

  LineList list_;
  Memory memory_;
  std::vector<std::byte*> addresses_;
  std::span<std::byte> output_;
  Memory totals_;
  std::vector<double> numbers_;
  KernelTimer timer_;
  std::vector<double> expected_;
};

}  // namespace dtfft::detail
