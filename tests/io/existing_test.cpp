// What a Writer does to the file that is there already.
#include <sys/stat.h>

#include <filesystem>
#include <fstream>

#include "io/files_fixture.hpp"
#include "io/hdf5/attributes.hpp"

namespace dtfft::test {
namespace {

using hdf5::Existing;

class OldFiles : public Files {
 protected:
  OldFiles() {
    plan.layout(Space::physical).for_each([&](Cell c) { counting[c.index] = values[c.x + 5 * (c.y + 4 * c.z)]; });
  }

  Writer written(const Words& paths, Existing existing = Existing::keep_datasets, const std::string& name = "a.h5") {
    Writer writer(MPI_COMM_WORLD, folder.path(name), existing);
    for (const std::string& path : paths) {
      writer.write(path, plan, Space::physical, counting);
    }
    return writer;
  }

  void store(const Words& paths, Existing existing = Existing::keep_datasets) { written(paths, existing).commit(); }

  /// Expects the error, and that no file of the folder changes, comes or goes.
  void expect_harmless(const std::function<void()>& work, const Words& words) const {
    const auto contents = [&] {
      Words all;
      on_first_rank([&] {
        for (const std::string& name : names_in(folder.path(""))) {
          all.push_back(name + bytes_of(folder.path(name)));
        }
      });
      return all;
    };
    const Words before = contents();
    expect_shared_error(work, words);
    EXPECT_TRUE(contents() == before);
  }

  Buffer<Complex> counting = plan.allocate_physical();
};

TEST_F(OldFiles, NoDatasetIsLostUnlessTheWriterIsToldToReplace) {
  store({"a", "run/b"});
  expect_harmless([&] { store({"c"}); }, {"/a and /run/b", "append", "replace"});
  expect_harmless([&] { store({"a/inner", "run/b"}); }, {"/a of the old file"});
  expect_harmless([&] { Writer(MPI_COMM_WORLD, folder.path("a.h5")).commit(); }, {"/a"});
  store({"run/b", "a", "c"});
  store({"d"}, Existing::replace);
  EXPECT_EQ(dataset_paths(), Words{"/d"});
}

TEST_F(OldFiles, LinksAndDatasetsOfAnyStorageCount) {
  make("a.h5", [&](hid_t file) {
    add(file, "u");
    add_dataset(file, "notes", {1}, H5T_C_S1);
    H5Lcreate_hard(file, "u", file, "hard", H5P_DEFAULT, H5P_DEFAULT);
    H5Lcreate_soft("/u", file, "soft", H5P_DEFAULT, H5P_DEFAULT);
    H5Lcreate_external("gone.h5", "/u", file, "far", H5P_DEFAULT, H5P_DEFAULT);
    Handle(H5Gcreate2(file, "empty", H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT)).close();
    const VirtualLayout layout(shape);
    layout.map(layout.planes(0, 3), "gone.h5", layout.planes(0, 3));
    layout.add_to(file, "virtual");
  });
  expect_harmless([&] { store({"u"}); }, {"/far (a link to /u in 'gone.h5')", "/hard", "/notes", "/soft", "/virtual"});
  store({"u", "far", "hard", "notes", "soft", "virtual"});
}

TEST_F(OldFiles, AFileThatCannotBeReadStaysButAnEmptyOneGoes) {
  for (const Existing existing : {Existing::keep_datasets, Existing::append}) {
    on_first_rank([&] { std::ofstream(folder.path("a.h5")) << "1 2 3"; });
    expect_harmless([&] { written({}, existing); }, {"not an HDF5 file", "replace"});
    on_first_rank([&] { std::filesystem::resize_file(folder.path("a.h5"), 0); });
    store({"u"}, existing);
    expect_read("u");

    Handle in_use;
    on_first_rank([&] { in_use = Handle(H5Fopen(folder.path("a.h5").c_str(), H5F_ACC_RDWR, H5P_DEFAULT)); });
    expect_harmless([&] { written({}, existing); }, {"open for writing"});
  }
}

TEST_F(OldFiles, AppendingKeepsAllThatTheFileHolds) {
  make("other.h5", [&](hid_t file) { add(file, "u"); });
  make("a.h5", [&](hid_t file) {
    add(file, "run/old", H5T_STD_I16BE, chunked({1, 4, 5}));
    detail::write_attribute(file, "dtfft_format_version", Index{2});
    add_attribute(file, "run/old", "unit", "K");
    H5Lcreate_soft("/run", file, "latest", H5P_DEFAULT, H5P_DEFAULT);
    H5Lcreate_external("other.h5", "/u", file, "far", H5P_DEFAULT, H5P_DEFAULT);
    const VirtualLayout layout(shape);
    layout.map(layout.planes(0, 3), ".", layout.planes(0, 3), "run/old");
    layout.add_to(file, "virtual");
  });
  const Reader early = open();
  Writer writer = written({"run/new", "latest/newer", "more/u"}, Existing::append);
  writer.set_attribute("step", 2, "run/old");
  writer.commit();
  store({"last"}, Existing::append);
  for (const char* path : {"run/old", "run/new", "run/newer", "more/u", "last", "far", "virtual"}) {
    expect_read(path);
  }
  EXPECT_EQ(open().attribute<std::string>("unit", "run/old"), "K");
  EXPECT_EQ(open().attribute<Index>("step", "run/old"), 2);
  EXPECT_EQ(open().attribute<Index>("dtfft_format_version"), 2);
  EXPECT_EQ(early.datasets().size(), 3);
}

TEST_F(OldFiles, AnAppendThatFailsChangesNoFile) {
  make("other.h5", [&](hid_t file) { add(file, "u"); });
  make("a.h5", [&](hid_t file) {
    add(file, "u");
    H5Lcreate_external("other.h5", "/", file, "far", H5P_DEFAULT, H5P_DEFAULT);
    H5Lcreate_soft("/far", file, "near", H5P_DEFAULT, H5P_DEFAULT);
    H5Lcreate_soft("/gone", file, "broken", H5P_DEFAULT, H5P_DEFAULT);
  });
  expect_harmless([&] { store({"v", "u"}, Existing::append); }, {"/u is in the file already"});
  expect_harmless([&] { store({"broken"}, Existing::append); }, {"/broken is in the file already"});
  expect_harmless([&] { store({"u/v"}, Existing::append); }, {"/u is not a group"});
  expect_harmless([&] { store({"near/v"}, Existing::append); }, {"/near/v", "other.h5"});
  expect_harmless([&] { written({}, Existing::append).set_attribute("step", 1, "far/u"); }, {"/far/u", "other.h5"});

  Writer newer = written({}, Existing::append);
  newer.set_attribute("dtfft_format_version", 3);
  newer.commit();
  expect_harmless([&] { store({"v"}, Existing::append); }, {"newer dtfft"});
}

TEST_F(OldFiles, AppendingKeepsLinksAndPermissionsAndRespectsThem) {
  store({"a"}, Existing::append);
  on_first_rank([&] {
    std::filesystem::create_symlink("a.h5", folder.path("latest.h5"));
    chmod(folder.path("a.h5").c_str(), 0640);
  });
  written({"b"}, Existing::append, "latest.h5").commit();
  EXPECT_EQ(dataset_paths(), (Words{"/a", "/b"}));
  EXPECT_EQ(std::filesystem::status(folder.path("a.h5")).permissions(), std::filesystem::perms{0640});
  on_first_rank([&] { chmod(folder.path("a.h5").c_str(), 0440); });
  expect_harmless([&] { store({"c"}, Existing::append); }, {"read-only"});
}

TEST_F(OldFiles, TwoWritersAtOnceLoseNothing) {
  for (const Existing existing : {Existing::keep_datasets, Existing::append}) {
    for (const bool is_there : {false, true}) {
      on_first_rank([&] { std::filesystem::remove(folder.path("a.h5")); });
      if (is_there) {
        store({});
      }
      Writer first = written({"a"}, existing);
      Writer second = written({"b"}, existing);
      first.commit();
      expect_shared_error([&] { second.commit(); }, {"would be lost"}, ErrorCode::io);
      EXPECT_EQ(dataset_paths(), Words{"/a"});
    }
  }
}

}  // namespace
}  // namespace dtfft::test
