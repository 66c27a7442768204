// The caller's own pencils in every order of the axes, with odd rows, padding, and fields that interleave.
#include "kernels/fft/cpu/instruction_set.hpp"
#include "support/on_device.hpp"

namespace dtfft::test {
namespace {

DTFFT_SUITE_ON_BOTH_DEVICES(MemoryOrders);

const Words all_orders{"xyz", "xzy", "yxz", "yzx", "zxy", "zyx"};

/// Every pair of orders, with the other features in turns.
std::vector<Case> order_cases() {
  const Words features{"", "in_place=true", "modes=15x6x5", "backend=p2p chunks=2", "threads=2"};
  std::vector<Case> cases;
  Random random(size_of());
  for (const std::string& physical : all_orders) {
    for (const std::string& spectral : all_orders) {
      cases.push_back({.dims = {21, 7, 6},
                       .kind = random.one_in(3) ? Kind::c2c : Kind::r2c,
                       .options = random.pick(features) + (random.one_in(2) ? slab() : pencil()),
                       .precision = random.one_in(2) ? Precision::float32 : Precision::float64,
                       .orders = {physical + std::string(random.between(0, 2), '+'),
                                  spectral + std::string(random.between(0, 1), '+')},
                       .streamed = !random.one_in(3),
                       .seed = random.next()});
    }
  }
  return cases;
}

TEST_P(MemoryOrders, AllAreRight) { check_each(order_cases(), 3); }

TEST_P(MemoryOrders, AllAreRightForInterleavedFields) {
  std::vector<Case> cases = order_cases();
  for (Case& test : cases) {
    test.options += test.seed % 2 == 0 ? " batch=2" : " batch=3";
    test.separate = test.interleaved = true;
  }
  check_each(cases, 3);
}

TEST_P(MemoryOrders, InterleavedFieldsTakeEveryFeature) {
  std::vector<Case> cases{
      {.kind = Kind::r2c, .options = "batch=9 in_place=true", .orders = {"xyz++", "xzy"}},
      {.kind = Kind::r2c, .options = "batch=3", .precision = Precision::float32, .orders = {"xyz", ""}},
      {.kind = Kind::r2c, .options = "batch=3 modes=7x4x4", .orders = {"", "xyz"}},
      {.options = "batch=3 modes=7x4x4 support=9x4x3", .orders = {"xyz", ""}},
      {.options = "batch=2 modes=8x5x4 support=7x5x3", .orders = {"yxz", "yzx"}, .convolve = true},
      {.kind = Kind::r2r, .options = "batch=3 transforms=dct2,dst1,r2hc", .orders = {"xyz", "xyz"}},
      {.options = "batch=2 transforms=dct3,dft,none", .orders = {"xyz", "xyz"}},
      {.options = "batch=17", .orders = {"xyz", "xzy"}},
      {.options = "batch=3 wire=single", .orders = {"xyz", "xyz"}}};
  for (Case& test : cases) {
    test.dims = {12, 6, 5};
    test.rounds = 3;
    test.streamed = test.separate = test.interleaved = true;
  }
  check_each(cases, 3);
}

TEST_P(MemoryOrders, PredictionsSeeThem) {
  const auto predicted = [&](const std::array<std::string, 2>& orders) {
    const Case test{.dims = {64, 64, 64}, .options = "device=cpu", .orders = orders, .comm = MPI_COMM_SELF};
    return make_plan(problem_of(test), test.comm).report().predicted_seconds;
  };
  EXPECT_DOUBLE_EQ(predicted({"xyz", "zyx"}), predicted({"", ""}));
  EXPECT_GT(predicted({"xyz", "xzy"}), predicted({"", ""}));
  EXPECT_GT(predicted({"zyx", "xzy"}), predicted({"xyz", "xzy"}));
}

// The rows span several groups of tiles, so their ends pass from one group to the next, and to no other thread's.
TEST_P(MemoryOrders, LongOddRowsAreStreamedRightByEveryInstructionSet) {
  if (on_gpu()) {
    GTEST_SKIP() << "Only CPUs stream.";
  }
  for (const detail::cpu::InstructionSet& set : detail::cpu::instruction_sets()) {
    const ScopedVariable chosen("DTFFT_INSTRUCTIONS", set.copies->name);
    std::vector<Case> cases;
    for (const Precision precision : {Precision::float64, Precision::float32}) {
      cases.push_back(
          {.kind = Kind::r2c, .options = "in_place=true", .precision = precision, .orders = {"xyz++", "xzy"}});
      cases.push_back({.kind = Kind::r2r, .options = "threads=3", .precision = precision, .orders = {"xyz+", "xzy+"}});
    }
    for (Case& test : cases) {
      test.dims = {264, 4, 3};
      test.misaligned = test.streamed = true;
    }
    SCOPED_TRACE(set.copies->name);
    check_each(cases, 1);
  }
}

}  // namespace
}  // namespace dtfft::test
