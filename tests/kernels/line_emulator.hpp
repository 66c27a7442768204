#pragma once

#include <map>
#include <memory>
#include <string>

#include "backends/bound_stage.hpp"
#include "geometry/schedule.hpp"
#include "kernels/fft/gpu/plane_source.hpp"
#include "kernels/pointwise/point_list.hpp"

namespace dtfft::test {

/// Runs Stages of the native GPU engine, and Pointwise steps alone, on the host, by the kernel's own source, which the
/// host's compiler builds. Each Stage gets any of the configurations that the block optimizer looks at.
class LineEmulator {
 public:
  /// Notes the kernels that these Schedules need.
  void add(const std::vector<detail::Schedule>& schedules);

  /// Compiles all that were noted, at once.
  void compile();

  void run(const detail::Stage& stage, const detail::RunContext& context) const;

 private:
  void add(const detail::Stage& stage);
  void run_lines(const detail::LineList& list, const detail::RunContext& context) const;
  void run_points(const detail::PointList& list, const detail::RunContext& context) const;
  void run_planes(const detail::PlaneList& list, detail::Addresses areas) const;
  void launch(const std::string& source, Index blocks, int cluster, int threads, int shared_bytes,
              void* const* arguments) const;

  std::map<std::string, std::size_t> numbers_;  ///< Of the kernels, by their source.
  std::shared_ptr<void> library_;
};

}  // namespace dtfft::test
