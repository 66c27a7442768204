#include <gtest/gtest.h>

#include <dtfft/advise.hpp>
#include <dtfft/error.hpp>
#include <dtfft/system.hpp>
#include <optional>

#include "runtime/hooks.hpp"
#include "runtime/mpi/communicator.hpp"

namespace dtfft::detail {
namespace {

Advice measured(const Dims& dims, const AdviceOptions& options = {}) {
  return advise_measured(MPI_COMM_WORLD, dims, Kind::r2c, Precision::float32, options);
}

std::optional<ErrorCode> failure_of(const Dims& dims, const AdviceOptions& options = {}) {
  try {
    measured(dims, options);
  } catch (const Error& error) {
    return error.code();
  }
  return std::nullopt;
}

void expect_timed_alike_on_all_ranks(Device device) {
  const Communicator world(MPI_COMM_WORLD);
  double progress = 0;
  const Advice advice =
      measured({23, 29, 31}, {.device = device, .count = 2, .progress = [&](auto, int done, int total) {
                                progress = static_cast<double>(done) / total;
                              }});
  EXPECT_EQ(progress, 1);
  EXPECT_GT(advice.given.measured_seconds, 0);
  ASSERT_EQ(advice.candidates.size(), 2U);
  EXPECT_LE(advice.candidates[0].measured_seconds, 1.03 * advice.candidates[1].measured_seconds);
  for (const Candidate& size : advice.candidates) {
    EXPECT_GT(size.measured_seconds, 0);
    EXPECT_EQ(world.max(size.measured_seconds), size.measured_seconds);
    EXPECT_DOUBLE_EQ(size.speedup, advice.given.measured_seconds / size.measured_seconds);
  }
}

TEST(Measure, TimesTheCandidatesAndTheSizeAsGiven) { expect_timed_alike_on_all_ranks(Device::cpu); }

TEST(Measure, TimesThemOnTheGpu) {
  if (gpu_count() == 0) {
    GTEST_SKIP() << "no GPU";
  }
  expect_timed_alike_on_all_ranks(Device::cuda);
}

TEST(Measure, TimesABatchOfOneAxisInParts) {
  const Advice advice = measured({64}, {.batch = 1000, .max_memory = 100000});
  ASSERT_EQ(advice.candidates.size(), 1U);
  EXPECT_GT(advice.candidates[0].sub_batches, 1);
  EXPECT_GT(advice.given.measured_seconds, 0);
  EXPECT_EQ(advice.candidates[0].measured_seconds, advice.given.measured_seconds);
}

TEST(Measure, RefusesASizeBeyondTheMemory) { EXPECT_EQ(failure_of({16384, 16384, 16384}), ErrorCode::out_of_memory); }

TEST(Measure, FailsAlikeOnAllRanks) {
  const Communicator world(MPI_COMM_WORLD);
  const bool last = world.rank() == world.size() - 1;
  EXPECT_EQ(failure_of({last ? 0 : 8, 8}), ErrorCode::invalid_argument);
  if (world.size() > 1) {
    EXPECT_EQ(failure_of({23, 29}, {.max_change = last ? 10.0 : 20.0}), ErrorCode::mismatch);
  }
  test_hooks().fails = [&](std::string_view) { return last; };
  EXPECT_EQ(failure_of({8, 8, 8}), ErrorCode::out_of_memory);
}

}  // namespace
}  // namespace dtfft::detail
