// Slabs on hundreds and thousands of GPUs, on paper.
#include <gtest/gtest.h>

#include <dtfft/report.hpp>

#include "backends/fft/native_gpu/lowering.hpp"
#include "kernels/copy/copy_launch.hpp"
#include "kernels/fft/gpu/line_launch.hpp"
#include "plans/schedule/scheduler.hpp"

namespace dtfft::test {
namespace {

/// The last rank's, with eight chunks at most.
detail::Schedule slab_schedule(const Dims& dims, const std::string& options, int ranks, int ranks_per_node,
                               Operation operation) {
  const int rank = ranks - 1;
  const detail::Problem problem(dims, Kind::r2c, Precision::float32, parse_options("device=cuda " + options), ranks,
                                rank);
  std::vector<int> node_of(ranks);
  std::ranges::generate(node_of, [&, next = 0]() mutable { return next++ / ranks_per_node; });
  const detail::Choices choices{{1, ranks}, Backend::direct, ranks == ranks_per_node ? 1 : 8};
  return make_schedule(problem, detail::Spaces(problem, choices.grid, rank), choices,
                       {{rank, node_of, Device::cuda}, {}, detail::named_gpu("h100")}, operation);
}

void expect_only_transforms_with_small_arguments(const detail::Schedule& schedule) {
  for (const detail::Stage& stage : schedule.stages) {
    ASSERT_FALSE(stage.is_copy()) << stage.name;
    for (const detail::LineList& list : line_passes(stage)) {
      EXPECT_LE(list.argument_bytes(groups_per_launch(list)), 4096) << stage.name;
    }
  }
}

TEST(LargeSlabs, OverlapTheirExchangeAndNeitherPackNorUnpack) {
  struct Slab {
    Dims dims;
    std::string options;
    int ranks;
  };
  for (const Slab& slab : {Slab{{8192, 8192, 8192}, "", 512}, Slab{{8192, 8000, 7680}, "batch=8", 500},
                           Slab{{16384, 16384, 16384}, "", 4096}, Slab{{8192, 4096, 4096}, "modes=2/3", 100},
                           Slab{{8192, 8192, 4096}, "transforms=dft,none,dft", 512}}) {
    for (const Operation operation : {Operation::forward(), Operation::backward()}) {
      SCOPED_TRACE(std::to_string(slab.ranks) + " ranks " + slab.options);
      const detail::Schedule schedule = slab_schedule(slab.dims, slab.options, slab.ranks, 8, operation);
      EXPECT_GE(schedule.chunks, 4);
      expect_only_transforms_with_small_arguments(schedule);
    }
  }
}

TEST(LargeSlabs, ArgumentsStaySmallWithAnyNumberOfMappedPeers) {
  for (const int ranks : {32, 33, 85, 256, 257}) {
    expect_only_transforms_with_small_arguments(
        slab_schedule({64, 1024, 1024}, "", ranks, ranks, Operation::convolve()));
  }
  std::vector<detail::Copy> copies;
  for (int peer = 1; peer <= 4096; ++peer) {
    copies.push_back({{8, 1, 1, 1}, {0, Index{8} * peer, {1}}, {peer, 0, {1}}});
  }
  const detail::CopyList list(copies, {});
  EXPECT_NE(copy_source(list, {list, general_shape(list.element, {})}, false).find("Areas<0>"), std::string::npos);
}

TEST(LargeSlabs, SplitLinesAmongFewPeersKeepTheirWorkspace) {
  const Report report = explain({256, 8192, 8192}, Kind::c2c, Precision::float32,
                                {.grid = Grid{2, 4}, .backend = Backend::direct}, {.ranks = 8, .gpu = "h100"});
  EXPECT_LE(report.workspace_bytes, report.field_bytes);
}

Report large_report(const Dims& dims, int ranks) {
  return explain(dims, Kind::r2c, Precision::float32, {.backend = Backend::nccl},
                 {.ranks = ranks, .ranks_per_node = 8, .gpu = "h100", .network_bandwidth = 800e9});
}

TEST(LargeSlabs, ArePredictedToTakeLittleLongerThanTheirLink) {
  const Report report = large_report({8192, 8192, 8192}, 512);
  const double link_seconds = 4097.0 * 8192 * 8192 * 8 / 512 * 504 / 512 / 100e9;
  EXPECT_EQ(report.grid, (Grid{1, 512}));
  EXPECT_LT(report.predicted_seconds / link_seconds, 1.2);
}

// The slab is predicted to be faster, but default layouts must stay.
TEST(LargeSlabs, FewerPeersKeepTheGridOfRelease2) {
  EXPECT_EQ(large_report({8192, 8192, 8192}, 128).grid, (Grid{4, 32}));
}

}  // namespace
}  // namespace dtfft::test
