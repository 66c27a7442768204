// Boxes, Layouts and Copies against brute force, on seeded random cases.
#include <gtest/gtest.h>

#include <dtfft/error.hpp>
#include <random>
#include <set>

#include "geometry/layouts.hpp"
#include "geometry/overlap.hpp"
#include "support/random.hpp"

namespace dtfft::detail {
namespace {

constexpr int cases = 500;

std::vector<Point> points_of(const Box& box) {
  std::vector<Point> points(box.volume(), box.start);
  for (Index n = 0; n < box.volume(); ++n) {
    for (Index axis = 0, rest = n; axis < axis_count; rest /= box.count[axis++]) {
      points[n][axis] += rest % box.count[axis];
    }
  }
  return points;
}

Index place_of(const Location& location, const Point& p) { return View{{}, location}.part({p, {}}).location.offset; }

Point random_count(test::Random& random, Index most) {
  return {random.between(1, most), random.between(1, most), random.between(1, most), 1};
}

Boxes boxes_of(const Decomposition& decomposition) {
  Boxes boxes(decomposition.ranks());
  for (int rank = 0; rank < decomposition.ranks(); ++rank) {
    boxes[rank] = decomposition[rank];
  }
  return boxes;
}

template <class Work>
bool is_refused(Work work) {
  try {
    work();
  } catch (const Error&) {
    return true;
  }
  return false;
}

TEST(Geometry, PencilsGiveEveryPointOneOwner) {
  test::Random random(1);
  for (int i = 0; i < cases; ++i) {
    const Point extents = random_count(random, 7);
    const Grid grid{static_cast<int>(random.between(1, 5)), static_cast<int>(random.between(1, 5))};
    const Boxes boxes = boxes_of(Decomposition::pencils(i % 3, extents, grid));
    std::multiset<Point> owned;
    for (const Box& box : boxes) {
      const std::vector<Point> points = points_of(box);
      owned.insert(points.begin(), points.end());
    }
    const std::vector<Point> all = points_of({{}, extents});
    ASSERT_TRUE(owned == std::multiset<Point>(all.begin(), all.end())) << "case " << i;
    EXPECT_TRUE(Decomposition(boxes).holds_whole(i % 3, extents[i % 3]));
  }
}

TEST(Geometry, CalculatedPencilsAnswerAsTheirListDoes) {
  test::Random random(5);
  int equal = 0;
  for (int i = 0; i < 4 * cases; ++i) {
    const Point extents = random_count(random, i % 2 == 0 ? 2 : 9);
    const Grid grid{static_cast<int>(random.between(1, 4)), static_cast<int>(random.between(1, 4))};
    const Decomposition pencils = Decomposition::pencils(i % 3, extents, grid);
    const Decomposition listed(boxes_of(pencils));
    for (int rank = 0; rank < pencils.ranks(); ++rank) {
      const Box box = pencil(i % 3, extents, grid, rank);
      ASSERT_TRUE(pencils[rank] == (box.empty() ? Box{} : box)) << "case " << i;
    }
    const Box box{{random.between(-1, 6), random.between(-1, 6), random.between(-1, 6), 0}, random_count(random, 5)};
    ASSERT_EQ(pencils.owners_of(box), listed.owners_of(box)) << "case " << i;
    const auto axis = static_cast<int>(random.between(0, 2));
    ASSERT_EQ(pencils.holds_whole(axis, extents[axis]), listed.holds_whole(axis, extents[axis])) << "case " << i;
    if (pencils.holds_whole(axis, extents[axis])) {
      ASSERT_TRUE(boxes_of(pencils.resized(axis, 5)) == boxes_of(listed.resized(axis, 5))) << "case " << i;
    }
    const Decomposition other = Decomposition::pencils(axis, extents, grid);
    ASSERT_EQ(pencils == other, boxes_of(pencils) == boxes_of(other)) << "case " << i;
    equal += axis != i % 3 && pencils == other ? 1 : 0;
  }
  EXPECT_GT(equal, 0);
}

TEST(Geometry, ABoxThatGrowsOverlapsAndOneThatShrinksLeavesAGap) {
  test::Random random(2);
  const Point extents{6, 7, 8, 1};
  for (int i = 0; i < cases; ++i) {
    Boxes boxes = boxes_of(Decomposition::pencils(0, extents, {3, 3}));
    const Index change = random.between(-1, 1);
    boxes[random.pick<int>({0, 1, 3, 4})].count[random.between(1, 2)] += change;
    bool overlaps = false;
    for (int rank = 0; rank < std::ssize(boxes); ++rank) {
      overlaps = overlaps || is_refused([&] { check_no_overlap(boxes, rank, "physical"); });
    }
    EXPECT_EQ(overlaps, change > 0);
    EXPECT_EQ(!overlaps && is_refused([&] { check_no_gap(boxes, extents, "physical"); }), change < 0);
  }
}

TEST(Geometry, StridesAreRefusedExactlyIfTwoElementsShareAPlace) {
  test::Random random(3);
  int interleaved = 0;
  for (int i = 0; i < 4 * cases; ++i) {
    const Point count = random_count(random, 4);
    const Layout layout{{0, 0, 0},
                        {count[0], count[1], count[2]},
                        {random.between(-9, 9), random.between(-9, 9), random.between(-9, 9)},
                        100,
                        200};
    std::set<Index> places;
    layout.for_each([&](Cell cell) { places.insert(cell.index); });
    const bool aliases = std::ssize(places) < layout.volume();
    ASSERT_EQ(is_refused([&] { check_layout(layout, count, {}, "the layout"); }), aliases) << "case " << i;
    interleaved += !aliases && !is_nested(view_of(layout, 1, 0)) ? 1 : 0;
  }
  EXPECT_GT(interleaved, 0);
}

TEST(Geometry, ACanonicalCopyMovesTheSameElements) {
  test::Random random(4);
  const auto moves = [](const Copy& copy) {
    std::set<std::pair<Index, Index>> pairs;
    for (const Point& p : points_of({{}, copy.count})) {
      pairs.emplace(place_of(copy.from, p), place_of(copy.to, p));
    }
    return pairs;
  };
  for (int i = 0; i < cases; ++i) {
    Copy copy{random_count(random, 4), {}, {}};
    for (Location* location : {&copy.from, &copy.to}) {
      Order order = natural_order;
      if (random.one_in(2)) {
        random.shuffle(order);
      }
      *location = {0, random.between(0, 9), dense_strides(copy.count, order, random.between(1, 2))};
    }
    ASSERT_TRUE(moves(canonical(copy)) == moves(copy)) << "case " << i;
  }
  const Location dense{0, 0, dense_strides({2, 3, 4, 5}, natural_order)};
  EXPECT_EQ(canonical({{2, 3, 4, 5}, dense, dense}).count[0], 120);
}

TEST(Overlap, IsFoundExactlyAmongInterleavedArrays) {
  std::minstd_rand random;  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  const auto draw = [&](Index most) { return static_cast<Index>(random() % (most + 1)); };
  const auto bytes_of = [](const detail::PlacedView& array) {
    std::set<Index> bytes;
    const detail::Point& n = array.view.box.count;
    for (Index i = 0; i < array.view.box.volume() * array.element.bytes(); ++i) {
      const Index cell = i / array.element.bytes();
      const detail::Box at{{cell % n[0], cell / n[0] % n[1], cell / n[0] / n[1], 0}, {}};
      bytes.insert(array.address + array.view.part(at).location.offset * array.element.bytes() +
                   i % array.element.bytes());
    }
    return bytes;
  };
  int apart = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    const auto array = [&]() -> detail::PlacedView {
      const detail::Box box{{}, {1 + draw(2), 1 + draw(2), 1 + draw(1), 1}};
      const detail::Point stride{(2 + draw(3)) * (draw(3) == 0 ? -1 : 1), 12 + draw(6), 50 + draw(3), 0};
      return {{box, {0, 20, stride}}, {Precision::float32, draw(1) == 0}, 4 * draw(20)};
    };
    const detail::PlacedView a = array();
    const detail::PlacedView b = array();
    const bool share = std::ranges::any_of(bytes_of(a), [all = bytes_of(b)](Index byte) { return all.contains(byte); });
    ASSERT_EQ(overlap(a, b), share) << trial;
    apart += share ? 0 : 1;
  }
  EXPECT_GT(apart, 200);
  EXPECT_LT(apart, 1800);
}

}  // namespace
}  // namespace dtfft::detail
