#pragma once

#include <vector>

#include "kernels/compile/compiler.hpp"
#include "kernels/pointwise/pointwise_source.hpp"
#include "kernels/shared_tables.hpp"
#include "runtime/memory.hpp"

namespace dtfft::detail {

constexpr const char* address_table_source = "#include \"address_table.cuh\"\n";

/// The device memory through which generated code finds its Areas and its real-to-real map. All Stages of a Schedule
/// have the same one, and each fills it before it runs.
class AddressTable {
 public:
  AddressTable(const PointwiseSource& source, Precision precision, const Compiler& compiler, SharedTables& tables);

  [[nodiscard]] void* get() const { return table_->get(); }

  /// Queues the addresses of this run.
  void update(Addresses areas, Stream stream) const;

 private:
  std::vector<PointwiseSource::Origin> origins_;
  Kernel setter_;
  std::shared_ptr<Memory> table_;
  std::shared_ptr<Memory> map_rows_;
};

/// A Stage that transforms nothing, as one generated kernel on the current GPU.
class PointwiseKernel {
 public:
  PointwiseKernel(const Stage& stage, const Compiler& compiler, SharedTables& tables)
      : PointwiseKernel(PointwiseSource(stage), stage.input.element.precision, compiler, tables) {}

  void run(Addresses areas, Stream stream) const;

 private:
  PointwiseKernel(const PointwiseSource& source, Precision precision, const Compiler& compiler, SharedTables& tables);

  AddressTable table_;
  Kernel kernel_;
  Index blocks_;
};

}  // namespace dtfft::detail
