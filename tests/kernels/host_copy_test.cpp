#include "kernels/copy/host_copy.hpp"

#include <gtest/gtest.h>

#include "geometry/view.hpp"
#include "support/random.hpp"

namespace dtfft::detail {
namespace {

constexpr Index long_row = 500;

/// A place for `count` in any order, with or without gaps. Long rows stay rows. Returns the elements that its area
/// needs.
Index draw_place(test::Random& random, const Point& count, Location& location) {
  Order order = natural_order;
  if (count[0] < long_row) {
    random.shuffle(order);
  }
  location.offset = random.between(0, 17);
  location.stride = dense_strides(count, order, random.pick<Index>({1, 1, 3, 16}));
  return location.offset + location.stride[order[3]] * count[order[3]] + 16;
}

template <class Real>
void expect_same_as_loop(const HostLoops& loops, Element element, test::Random& random) {
  Copy copy{{random.between(1, 70), random.between(1, 50), random.between(1, 3), random.between(1, 2)},
            {},
            {},
            random.pick<Write>({Write::assign, Write::assign, Write::assign, Write::add, Write::zero})};
  if (random.one_in(8)) {
    copy.count = {random.between(long_row, 2 * long_row), random.between(1, 4), random.between(1, 2), 1};
  }
  const Index width = element.complex ? 2 : 1;
  std::vector<Real> from(draw_place(random, copy.count, copy.from) * width);
  std::vector<Real> to(draw_place(random, copy.count, copy.to) * width, 7);
  std::generate(from.begin(), from.end(), [&] { return static_cast<Real>(random.real()); });
  const HostCopyStyle style{random.pick<double>({1, 0.25}), random.one_in(2), random.one_in(2), random.one_in(2)};

  std::vector<Real> expected = to;
  for (Index n = 0; n < product(copy.count) * width; ++n) {
    Index source = copy.from.offset;
    Index target = copy.to.offset;
    for (Index axis = 0, rest = n / width; axis < axis_count; rest /= copy.count[axis++]) {
      source += rest % copy.count[axis] * copy.from.stride[axis];
      target += rest % copy.count[axis] * copy.to.stride[axis];
    }
    const Real value = from[source * width + n % width];
    expected[target * width + n % width] =
        copy.write == Write::zero ? 0 : (copy.write == Write::add ? 7 + value : value * static_cast<Real>(style.scale));
  }
  copy_on_host(copy, reinterpret_cast<std::byte*>(from.data()), reinterpret_cast<std::byte*>(to.data()), element, style,
               loops);
  store_fence();
  ASSERT_TRUE(to == expected) << loops.name << ", " << element.bytes() << " bytes, " << copy.count[0] << "x"
                              << copy.count[1];
}

TEST(HostCopy, EveryInstructionSetMovesWhatALoopDoes) {
  test::Random random(1);
  for (const HostLoops& loops : host_loops()) {
    for (int round = 0; round < 300 && !HasFailure(); ++round) {
      expect_same_as_loop<float>(loops, {Precision::float32, round % 2 == 0}, random);
      expect_same_as_loop<double>(loops, {Precision::float64, round % 2 == 0}, random);
    }
  }
}

}  // namespace
}  // namespace dtfft::detail
