// The search for arrays that overlap finds all of them, and passes over fields that only interleave.
#include <gtest/gtest.h>

#include <set>

#include "geometry/overlap.hpp"
#include "support/random.hpp"

namespace dtfft::detail {
namespace {

using NumberPairs = std::set<std::pair<std::size_t, std::size_t>>;

PlacedView placed_array(const Layout& layout, Element element, Index address) {
  return {view_of(layout, 1, 0), element, address};
}

NumberPairs close_pairs(const std::vector<PlacedView>& arrays) {
  std::vector<Footprint> footprints;
  for (const PlacedView& array : arrays) {
    const ByteRange bytes = bytes_spanned(array.view, array.element);
    footprints.push_back({{array.address + bytes.first, array.address + bytes.end}, &array, footprints.size()});
  }
  NumberPairs pairs;
  for_each_close_pair(footprints, [&](std::size_t a, std::size_t b) { pairs.insert(std::minmax(a, b)); });
  return pairs;
}

TEST(OverlapSearch, MissesNoPair) {
  test::Random random(5);
  int overlapping = 0;
  for (int trial = 0; trial < 1000; ++trial) {
    const auto stride = [&] { return random.pick<Index>({-24, -4, 1, 3, 4, 8, 12, 24, 96}); };
    const auto draw_layout = [&] {
      return Layout{
          {0, 0, 0}, {random.between(1, 4), random.between(1, 3), 2}, {stride(), stride(), stride()}, 200, 900};
    };
    const std::array layouts{draw_layout(), draw_layout()};
    std::vector<PlacedView> arrays;
    for (int i = 0; i < 6; ++i) {
      const bool is_second = trial % 2 == 1 && random.one_in(2);
      arrays.push_back(
          placed_array(layouts[is_second ? 1 : 0], {Precision::float32, is_second}, 4 * random.between(0, 40)));
    }
    const NumberPairs found = close_pairs(arrays);
    for (std::size_t b = 0; b < arrays.size(); ++b) {
      for (std::size_t a = 0; a < b; ++a) {
        if (overlap(arrays[a], arrays[b])) {
          ++overlapping;
          ASSERT_TRUE(found.contains({a, b})) << "trial " << trial;
        }
      }
    }
  }
  EXPECT_GT(overlapping, 1000);
}

TEST(OverlapSearch, ComparesNoFieldsThatInterleaveOnAnyAxis) {
  constexpr Index fields = 1000;
  const Element element{Precision::float64, true};
  for (const Index run : {1, 8, 64}) {
    Layout layout{{0, 0, 0}, {8, 8, 8}, {1, 8, 64}, 0, 512 * fields};
    for (Index& stride : layout.stride) {
      stride *= stride >= run ? fields : 1;
    }
    std::vector<PlacedView> arrays;
    arrays.reserve(fields + 1);
    for (Index field = 0; field < fields; ++field) {
      arrays.push_back(placed_array(layout, element, field * run * element.bytes()));
    }
    EXPECT_EQ(close_pairs(arrays), NumberPairs{}) << run;
    arrays.push_back(arrays[7]);
    EXPECT_EQ(close_pairs(arrays), (NumberPairs{{7, fields}})) << run;
  }
}

}  // namespace
}  // namespace dtfft::detail
