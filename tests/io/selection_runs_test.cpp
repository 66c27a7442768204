// The pairing of selections for an old HDF5, against one that takes an element at a time.
#include "io/hdf5/selection_runs.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <random>
#include <vector>

#include "io/hdf5/selections.hpp"

namespace dtfft::detail {
namespace {

/// The places of the selected elements, in the order of the file.
std::vector<int> selected_places(hid_t space) {
  std::vector<int> all(volume(extent_of(space)));
  std::iota(all.begin(), all.end(), 0);
  std::vector<int> places(selected_count(space));
  if (!places.empty()) {
    checked(H5Dgather(space, all.data(), H5T_NATIVE_INT, places.size() * sizeof(int), places.data(), nullptr, nullptr));
  }
  return places;
}

/// Two strided patterns in 6x7x9 elements. HDF5 1.10.8 lists wrong blocks for some of their unions, so it is no union.
Handle random_selection(std::mt19937& random) {
  const Shape shape{6, 7, 9};
  Handle space = make_dataspace(shape);
  for (const H5S_seloper_t operation : {H5S_SELECT_SET, H5S_SELECT_XOR}) {
    RegularSelection pattern;
    for (const Index length : shape) {
      pattern.start.push_back(random() % 3);
      pattern.block.push_back(1 + random() % 3);
      pattern.stride.push_back(pattern.block.back() + random() % 2);
      pattern.count.push_back(1 + (length - pattern.start.back() - pattern.block.back()) / pattern.stride.back());
    }
    pattern.apply(space, operation);
  }
  return space;
}

TEST(SelectionRuns, PairAsSingleElementsDo) {
  std::mt19937 random(7);
  for (int round = 0; round < 100; ++round) {
    const Handle pattern = random_selection(random);
    const Handle column = select_slab({selected_count(pattern), 3}, {{0, 1}, {selected_count(pattern), 1}});
    const bool to_column = round % 2 == 0;
    const hid_t from = to_column ? pattern : column;
    const hid_t to = to_column ? column : pattern;
    const Handle wanted =
        to_column ? random_selection(random) : select_slab(extent_of(from), {{2, 0}, {round / 8 + 1, 2}});

    const std::vector<int> from_places = selected_places(from);
    const std::vector<int> to_places = selected_places(to);
    const std::vector<int> wanted_places = selected_places(wanted);
    std::vector<int> expected;
    for (std::size_t i = 0; i < from_places.size(); ++i) {
      if (std::ranges::binary_search(wanted_places, from_places[i])) {
        expected.push_back(to_places[i]);
      }
    }
    EXPECT_EQ(selected_places(partners_by_runs(from, to, wanted)), expected) << "in round " << round;
  }
}

}  // namespace
}  // namespace dtfft::detail
