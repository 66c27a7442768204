#pragma once

#include <map>
#include <memory>
#include <vector>

#include "kernels/copy/area_table.hpp"
#include "kernels/fft/gpu/line_launch.hpp"
#include "kernels/shared_tables.hpp"

namespace dtfft::detail {

/// The tables of one kernel's launches, on the current GPU.
class GpuLaunchTables final : public LaunchTables {
 public:
  /// Both arguments must live for as long as tables are added.
  GpuLaunchTables(const Compiler& compiler, SharedTables& shared) : compiler_(&compiler), shared_(&shared) {}

  const long long* hold_entries(std::span<const long long> entries) override;
  void* const* hold_addresses(const std::vector<int>& areas) override;

  /// Comes before the launches of each run.
  void update(Addresses areas, Stream stream);

 private:
  const Compiler* compiler_;
  SharedTables* shared_;
  std::vector<std::shared_ptr<Memory>> entries_;
  std::map<std::vector<int>, AreaTable> addresses_;
};

}  // namespace dtfft::detail
