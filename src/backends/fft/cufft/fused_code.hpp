#pragma once

#include "backends/fft/bound_stage.hpp"
#include "backends/fft/cufft/fused_source.hpp"
#include "kernels/compile/compiler.hpp"

namespace dtfft::detail {

/// The source of the kernels in auxiliary.cuh.
constexpr const char* auxiliary_source = "#include \"auxiliary.cuh\"\n";

/// The device memory through which generated code finds its Areas and its real-to-real map.
class AddressTable {
 public:
  AddressTable(const FusedSource& source, Precision precision, const Compiler& compiler);

  [[nodiscard]] void* get() const { return table_.get(); }

  /// Queues the addresses of this run.
  void update(const RunContext& context) const;

 private:
  std::vector<int> areas_;
  Kernel setter_;
  Memory table_;
  Memory map_rows_;
};

/// Binds a Stage that calls no FFT, as one generated kernel.
std::unique_ptr<BoundStage> bind_elementwise(const Stage& stage, const Compiler& compiler);

}  // namespace dtfft::detail
