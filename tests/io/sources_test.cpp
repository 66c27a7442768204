// Datasets whose values lie in other files: all of them are read, or the error names the one that cannot be.
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "io/files_fixture.hpp"

namespace dtfft::test {
namespace {

using detail::make_dataspace;

class Sources : public Files {
 protected:
  Sources() { detail::test_hooks().message_limit = 256; }

  /// Saves some of the three planes as /u.
  void make_planes(const std::string& name, const std::vector<Index>& planes, Shape stored = {}) const {
    std::vector<double> picked;
    for (const Index plane : planes) {
      picked.insert(picked.end(), values.begin() + 20 * plane, values.begin() + 20 * (plane + 1));
    }
    stored = stored.empty() ? Shape{std::ssize(planes), 4, 5} : stored;
    make(name, [&](hid_t file) {
      add_dataset(file, "u", stored, H5T_STD_I16BE, picked.data(), H5T_NATIVE_DOUBLE, chunked(Shape(stored.size(), 1)));
    });
  }

  /// a.h5, whose /u is made of the first plane of `first` and the others of `rest`.
  void make_virtual(const std::string& first, const std::string& rest, const std::string& name = "a.h5") const {
    make(name, [&](hid_t file) {
      const VirtualLayout layout(shape);
      layout.map(layout.planes(0, 1), first, layout.planes(0, 1));
      layout.map(layout.planes(1, 2), rest, layout.planes(1, 2));
      layout.add_to(file, "u");
    });
  }

  void remove(const std::string& name) const {
    on_first_rank([&] { std::filesystem::remove(folder.path(name)); });
  }

  [[nodiscard]] Words source_names() const {
    Words names;
    for (const std::string& path : open().sources()) {
      names.push_back(std::filesystem::path(path).filename());
    }
    return names;
  }
};

TEST_F(Sources, ASourceThatCannotBeReadIsNamedWhateverItsName) {
  make_planes("part.h5", {0, 1, 2});
  make_planes("100%.h5", {0, 1, 2});
  make_virtual("part.h5", "100%%.h5");
  expect_read("u");
  make_planes("100%.h5", {0, 1});
  expect_unreadable("u", {"source /u in '100%.h5'", "(2, 4, 5)"});
  make("100%.h5", [&](hid_t file) { add(file, "v"); });
  expect_unreadable("u", {"source /u in '100%.h5'"});
  on_first_rank([&] { std::ofstream(folder.path("100%.h5")) << "1 2 3"; });
  expect_unreadable("u", {"source /u in '100%.h5'", "not an HDF5 file"});
  remove("100%.h5");
  expect_unreadable("u", {"virtual", "source /u in '100%.h5'", "no such file"});
}

TEST_F(Sources, VirtualDatasetsNestButNotInACircle) {
  make_planes("part.h5", {0, 1, 2});
  make_virtual("part.h5", "part.h5", "inner.h5");
  make_virtual("part.h5", "inner.h5");
  expect_read("u");
  make_virtual("part.h5", "gone.h5", "inner.h5");
  expect_unreadable("u", {"'gone.h5'"});
  make_virtual("part.h5", "a.h5", "inner.h5");
  expect_unreadable("u", {"lead back"});
  EXPECT_EQ(source_names(), (Words{"a.h5", "inner.h5", "part.h5"}));
}

TEST_F(Sources, MappingsMayInterleaveReshapeAndLeaveGaps) {
  make_planes("even.h5", {0, 2});
  make_planes("flat.h5", {1}, {20});
  make("a.h5", [&](hid_t file) {
    add(file, "own");
    const VirtualLayout mixed(shape);
    mixed.map(mixed.planes(0, 1, 2, 2), "even.h5", make_dataspace({2, 4, 5}));
    mixed.map(mixed.planes(1, 1), "flat.h5", make_dataspace({20}));
    mixed.add_to(file, "mixed");
    const VirtualLayout gaps(shape);
    gaps.set_fill(-7);
    gaps.map(gaps.planes(1, 1), ".", gaps.planes(2, 1), "own");
    gaps.add_to(file, "gaps");
  });
  expect_read("mixed");
  read("gaps");
  plan.layout(Space::physical).for_each([&](Cell c) {
    EXPECT_EQ(field[c.index], Complex(c.z == 1 ? 40 + 5 * c.y + c.x : -7));
  });
}

TEST_F(Sources, ANumberedSeriesMayNotHaveAHole) {
  for (const Index plane : {0, 1, 2}) {
    make_planes(fmt::format("frame{}.h5", plane), {plane}, {4, 5});
  }
  make("a.h5", [&](hid_t file) {
    const VirtualLayout layout({0, 4, 5}, true);
    layout.map(layout.planes(0, 1, H5S_UNLIMITED), "frame%b.h5", make_dataspace({4, 5}));
    layout.add_to(file, "u");
  });
  expect_read("u");
  EXPECT_EQ(source_names(), (Words{"a.h5", "frame0.h5", "frame1.h5", "frame2.h5"}));
  remove("frame1.h5");
  expect_unreadable("u", {"'frame1.h5'", "no such file"});
}

TEST_F(Sources, UnlimitedSourcesMustAllReachTheEnd) {
  make_planes("even.h5", {0, 2});
  make_planes("odd.h5", {1});
  make("a.h5", [&](hid_t file) {
    const VirtualLayout layout({1, 4, 5}, true);
    layout.map(layout.planes(0, 1, H5S_UNLIMITED, 2), "even.h5", layout.planes(0, H5S_UNLIMITED));
    layout.map(layout.planes(1, 1, H5S_UNLIMITED, 2), "odd.h5", layout.planes(0, 1, H5S_UNLIMITED));
    layout.add_to(file, "u");
  });
  expect_read("u");
  make("odd.h5", [&](hid_t file) { add_dataset(file, "u", {0, 4, 5}, H5T_NATIVE_DOUBLE); });
  expect_unreadable("u", {"'odd.h5'", "(0, 4, 5)"});
}

TEST_F(Sources, RawStorageMustBeWhole) {
  make("a.h5", [&](hid_t file) {
    const Handle creation(H5Pcreate(H5P_DATASET_CREATE));
    H5Pset_external(creation, folder.path("head.bin").c_str(), 8, 160);
    H5Pset_external(creation, folder.path("tail.bin").c_str(), 0, H5F_UNLIMITED);
    add(file, "u", H5T_NATIVE_DOUBLE, creation);
  });
  expect_read("u");
  EXPECT_EQ(source_names(), (Words{"a.h5", "head.bin", "tail.bin"}));
  on_first_rank([&] { std::filesystem::resize_file(folder.path("tail.bin"), 300); });
  expect_unreadable("u", {"tail.bin", "needs 320 bytes", "only 300"});
  remove("head.bin");
  expect_unreadable("u", {"head.bin", "no such file"});
}

TEST_F(Sources, EveryFileOnTheWayIsListed) {
  const auto link = [&](const std::string& from, const char* to) {
    make(from, [&](hid_t file) { H5Lcreate_external(to, "/u", file, "u", H5P_DEFAULT, H5P_DEFAULT); });
  };
  link("a.h5", "b.h5");
  link("b.h5", "c.h5");
  make_virtual("d.h5", "f.h5", "c.h5");
  link("d.h5", "e.h5");
  make_planes("e.h5", {0, 1, 2});
  make_planes("f.h5", {0, 1, 2});
  make_planes("unrelated.h5", {0});
  expect_read("u");
  EXPECT_EQ(source_names(), (Words{"a.h5", "b.h5", "c.h5", "d.h5", "e.h5", "f.h5"}));
}

}  // namespace
}  // namespace dtfft::test
