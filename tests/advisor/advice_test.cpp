#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <dtfft/advise.hpp>
#include <dtfft/error.hpp>
#include <random>

#include "advisor/lengths.hpp"
#include "advisor/search.hpp"
#include "advisor/size_hint.hpp"
#include "plans/choose/cost.hpp"

namespace dtfft::detail {
namespace {

constexpr std::array all_fixed{true, true, true};
constexpr std::array devices{Device::cpu, Device::cuda};

Advice complex_advice(const Dims& dims, const AdviceOptions& options = {}) {
  return advise(dims, Kind::c2c, Precision::float64, options);
}

Dims best_of(const Dims& dims, const AdviceOptions& options = {}) {
  return complex_advice(dims, options).candidates.front().dims;
}

void expect_refusal(const Dims& dims, const AdviceOptions& options, std::initializer_list<const char*> words) {
  try {
    complex_advice(dims, options);
    ADD_FAILURE() << "no error with " << *words.begin();
  } catch (const Error& error) {
    EXPECT_EQ(error.code(), ErrorCode::invalid_argument);
    for (const char* word : words) {
      EXPECT_PRED_FORMAT2(testing::IsSubstring, word, error.what());
    }
  }
}

TEST(Lengths, AreTheSmoothOnesAsFarAsAPowerOfTwo) {
  EXPECT_EQ(nearby_lengths(7957, false), (Dims{7986, 8000, 8019, 8064, 8085, 8100, 8192}));
  EXPECT_EQ(nearby_lengths(23, true), (Dims{16, 18, 20, 21, 22}));
  EXPECT_EQ(nearby_lengths(512, false), Dims{512});
  EXPECT_EQ(nearby_lengths(1, true), Dims{1});
}

std::vector<double> times_of_all(const SearchSpace& space, const QuickModel& model) {
  std::vector<double> times;
  for (const Index x : space.lengths[0]) {
    for (const Index y : space.lengths[1]) {
      for (const Index z : space.lengths[2]) {
        const double points = points_of({x, y, z});
        if (points >= space.least_points && points <= space.most_points) {
          times.push_back(model.seconds({x, y, z}));
        }
      }
    }
  }
  std::sort(times.begin(), times.end());
  return times;
}

TEST(Search, FindsWhatRankingEveryShapeFinds) {
  std::mt19937 random(3);
  for (int trial = 0; trial < 48; ++trial) {
    const QuickModel model({devices[trial % 2], static_cast<Kind>(trial % 3), static_cast<Precision>(trial / 2 % 2)},
                           with_typical_rates({.gpu = trial % 2 == 0 ? "" : "h100"}), {1 + trial % 5, 1 + trial % 7});
    SearchSpace space;
    double points = 1;
    for (std::vector<Index>& lengths : space.lengths) {
      const auto length = static_cast<Index>(20 + random() % 300);
      lengths = nearby_lengths(length, trial / 4 % 2 == 1);
      points *= static_cast<double>(length);
    }
    space.least_points = 0.7 * points;
    space.most_points = 1.3 * points;
    std::vector<double> expected = times_of_all(space, model);
    expected.resize(std::min<std::size_t>(expected.size(), 10));
    std::vector<double> found;
    for (const AxisLengths& shape : fastest_shapes(space, model, 10)) {
      found.push_back(model.seconds(shape));
    }
    EXPECT_EQ(found, expected) << "trial " << trial;
  }
}

TEST(Advise, ListsSmoothSizesWithinTheLimitsBestFirst) {
  for (const Dims& dims : {Dims{1021, 769, 257}, Dims{1021, 769}, Dims{7957}, Dims{999983, 999979, 999961}}) {
    for (const int variant : {0, 1, 2, 3}) {
      const bool crop = variant / 2 == 1;
      const Advice advice = complex_advice(dims, {.device = devices[variant % 2], .max_change = 10, .crop = crop});
      EXPECT_EQ(advice.given.dims, dims);
      EXPECT_GT(advice.candidates.front().speedup, 1.03);
      EXPECT_LE(advice.candidates.size(), 8U);
      double last = 0;
      for (const Candidate& size : advice.candidates) {
        double growth = 1;
        ASSERT_EQ(size.dims.size(), dims.size());
        for (std::size_t axis = 0; axis < dims.size(); ++axis) {
          EXPECT_EQ(nearby_lengths(size.dims[axis], false).front(), size.dims[axis]) << "it is not smooth";
          EXPECT_EQ(size.dims[axis] < dims[axis], crop);
          growth *= static_cast<double>(size.dims[axis]) / static_cast<double>(dims[axis]);
        }
        EXPECT_NEAR(size.change, 100 * (growth - 1), 1e-9);
        EXPECT_LE(std::abs(size.change), 10);
        EXPECT_GE(size.predicted_seconds, last);
        EXPECT_DOUBLE_EQ(size.speedup, advice.given.predicted_seconds / size.predicted_seconds);
        last = size.predicted_seconds;
      }
    }
  }
}

TEST(Advise, PutsASizeThatIsAlreadyBestFirst) {
  for (const Device device : devices) {
    EXPECT_EQ(best_of({512, 512, 512}, {.device = device}), (Dims{512, 512, 512}));
    EXPECT_EQ(best_of({1, 1, 1}, {.device = device}), (Dims{1, 1, 1}));
    const Dims best = best_of({401, 331, 277}, {.device = device, .max_change = 1000});
    EXPECT_EQ(best_of(best, {.device = device}), best);
  }
}

TEST(Advise, KeepsAxesEqualOrFixed) {
  const Advice square = complex_advice({331, 337, 329}, {.max_change = 50, .square = true});
  EXPECT_GT(square.candidates.size(), 3U);
  for (const Candidate& size : square.candidates) {
    EXPECT_EQ(size.dims, Dims(3, size.dims[0]));
    EXPECT_GE(size.dims[0], 337);
  }
  EXPECT_EQ(best_of({128, 256}, {.max_change = 100, .square = true}), (Dims{256, 256}));
  EXPECT_EQ(best_of({128, 256}, {.max_change = 50, .crop = true, .square = true}), (Dims{128, 128}));
  EXPECT_EQ(best_of({509, 509, 509}, {.fixed = {false, true, false}}), (Dims{512, 509, 512}));
}

TEST(Advise, SwapsAxesOnlyIfAllowedAndItPays) {
  const Dims dims{243, 256, 256};
  AdviceOptions options{.fixed = all_fixed};
  EXPECT_EQ(advise(dims, Kind::r2c, Precision::float32, options).candidates.front().dims, dims);
  options.reorder = true;
  const Candidate best = advise(dims, Kind::r2c, Precision::float32, options).candidates.front();
  EXPECT_EQ(best.dims[0], 256) << "real data wants an even x";
  for (std::size_t axis = 0; axis < 3; ++axis) {
    EXPECT_EQ(best.dims[axis], dims[static_cast<std::size_t>(best.axes[axis])]);
  }
  const Advice cube = complex_advice({64, 64, 64}, options);
  ASSERT_EQ(cube.candidates.size(), 1U);
  EXPECT_EQ(cube.candidates.front().axes, (std::array{0, 1, 2}));
}

TEST(Advise, SplitsABatchIntoTheFewestPartsThatFit) {
  const Dims dims{64, 64, 64};
  const auto field = static_cast<Index>(complex_advice(dims).given.memory_bytes);
  EXPECT_GE(field, 2 * 16 * 64 * 64 * 64);
  for (const auto& [room, parts, batch] : {std::array<Index, 3>{10, 1, 10}, {9, 2, 5}, {4, 3, 4}, {1, 10, 1}}) {
    const Candidate best = complex_advice(dims, {.batch = 10, .max_memory = room * field}).candidates.front();
    EXPECT_EQ(best.sub_batches, parts);
    EXPECT_EQ(best.batch, batch);
    EXPECT_LE(best.memory_bytes, static_cast<double>(room * field));
  }
}

TEST(Advise, KeepsToAMemoryCap) {
  for (const bool crop : {false, true}) {
    const Dims dims{401, 331, 277};
    const double cap = complex_advice(dims).given.memory_bytes * (crop ? 0.81 : 1.06);
    const Advice advice = complex_advice(dims, {.max_memory = static_cast<Index>(cap), .crop = crop});
    EXPECT_GT(advice.candidates.size(), 1U);
    for (const Candidate& size : advice.candidates) {
      EXPECT_LE(size.memory_bytes, cap);
    }
  }
}

TEST(Advise, CountsImbalanceAndExchanges) {
  const auto seconds = [](const Dims& dims, const Machine& machine) {
    return complex_advice(dims, {.machine = machine, .fixed = all_fixed}).given.predicted_seconds;
  };
  const auto growth = [&](int ranks) {
    return seconds({16384, 36}, {.ranks = ranks}) / seconds({16384, 32}, {.ranks = ranks});
  };
  EXPECT_GT(growth(32), 1.2 * growth(1)) << "four of the 32 ranks get two rows";
  const Dims cube{512, 512, 512};
  const Machine fast{.ranks = 64, .ranks_per_node = 8, .gpu = "a100", .network_bandwidth = 2e11};
  Machine slow = fast;
  slow.network_bandwidth = 2e10;
  EXPECT_GT(seconds(cube, slow), 2 * seconds(cube, fast));
  EXPECT_GT(seconds(cube, {.gpu = "v100"}), 2 * seconds(cube, {.gpu = "h100"}));
}

TEST(Advise, NamesTheLimitThatBinds) {
  expect_refusal({509, 509, 509}, {.max_change = 1}, {"max change of 1%", "512x512x512", "+1.78%"});
  expect_refusal({509}, {.max_change = 0, .crop = true}, {"max change", "504"});
  expect_refusal({100, 200, 299}, {.square = true}, {"max change", "square", "300x300x300"});
  expect_refusal({100, 101}, {.square = true, .fixed = {true}}, {"x is fixed at 100", "105x105"});
  expect_refusal({509, 509, 509}, {.max_memory = 1 << 20}, {"max memory of 1.00 MiB", "512x512x512", "GiB"});
}

TEST(Advise, RefusesBadInput) {
  expect_refusal({}, {}, {"one to three"});
  expect_refusal({2, 2, 2, 2}, {}, {"one to three"});
  expect_refusal({8, 0, 8}, {}, {"below 1"});
  expect_refusal({Index{1} << 31, Index{1} << 31, 4}, {}, {"overflows"});
  expect_refusal({INT64_MAX}, {}, {"overflows"});
  expect_refusal({8}, {.count = 0}, {"count"});
  expect_refusal({8}, {.max_change = -1}, {"max_change"});
  expect_refusal({8}, {.max_change = NAN}, {"max_change"});
  expect_refusal({8}, {.max_memory = -1}, {"max_memory"});
  expect_refusal({8}, {.batch = 0}, {"batch"});
  expect_refusal({8}, {.batch = INT64_MAX}, {"batch is 9223372036854775807"});
  expect_refusal({8}, {.machine = {.ranks = 0}}, {"ranks"});
  expect_refusal({8}, {.machine = {.gpu = "abacus"}}, {"abacus", "h100"});
  expect_refusal({1000000, 1000000, 1000000}, {.machine = {.gpu = "abacus"}}, {"abacus"});
}

TEST(SizeHint, SpeaksOnlyOfASlowSize) {
  for (const Device device : devices) {
    EXPECT_PRED_FORMAT2(testing::IsSubstring, "512x512x512",
                        size_hint({509, 509, 509}, Kind::c2c, Precision::float64, device, 1));
    EXPECT_EQ(size_hint({512, 512, 512}, Kind::c2c, Precision::float64, device, 4), "");
    EXPECT_EQ(size_hint({13, 13, 13}, Kind::r2r, Precision::float64, device, 1), "");
  }
}

}  // namespace
}  // namespace dtfft::detail
