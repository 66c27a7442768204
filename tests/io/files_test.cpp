// Files as other programs save them, bad files, and what is left when writing fails.
#include "io/hdf5/files.hpp"

#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fstream>
#include <limits>

#include "io/files_fixture.hpp"
#include "io/hdf5/disk_space.hpp"
#include "runtime/mpi/integer_handles.hpp"

namespace dtfft::test {
namespace {

using detail::complex_type;

Handle half_float() {
  Handle type(H5Tcopy(H5T_IEEE_F32LE));
  H5Tset_fields(type, 15, 10, 5, 0, 10);
  H5Tset_size(type, 2);
  H5Tset_ebias(type, 15);
  return type;
}

std::time_t latest_time_of(hid_t file, const char* path) {
#if H5_VERSION_GE(1, 12, 0)
  H5O_info2_t info{};
  detail::checked(H5Oget_info_by_name3(file, path, &info, H5O_INFO_TIME, H5P_DEFAULT));
#else
  H5O_info_t info{};
  detail::checked(H5Oget_info_by_name2(file, path, &info, H5O_INFO_TIME, H5P_DEFAULT));
#endif
  return std::max({info.atime, info.mtime, info.ctime, info.btime});
}

TEST_F(Files, AnyWidthAndByteOrderIsRead) {
  const Handle half = half_float();
  const std::vector<hid_t> types{H5T_STD_I8LE,  H5T_STD_U8LE, H5T_STD_I16BE,  H5T_STD_U32BE,  H5T_STD_I64BE,
                                 H5T_STD_U64LE, half,         H5T_IEEE_F32BE, H5T_IEEE_F64BE, H5T_NATIVE_LDOUBLE};
  make("a.h5", [&](hid_t file) {
    for (std::size_t i = 0; i < types.size(); ++i) {
      add(file, std::to_string(i), types[i]);
    }
  });
  for (std::size_t i = 0; i < types.size(); ++i) {
    expect_read(std::to_string(i));
  }
  EXPECT_EQ(open().dataset("2").type, "16-bit integer");
  EXPECT_EQ(open().dataset("6").type, "16-bit float");
}

TEST_F(Files, BooleansAreReadAsNumbers) {
  make("a.h5", [&](hid_t file) {
    const Handle boolean(H5Tenum_create(H5T_NATIVE_INT8));
    const std::array<std::int8_t, 2> truths{0, 1};
    H5Tenum_insert(boolean, "FALSE", truths.data());
    H5Tenum_insert(boolean, "TRUE", &truths[1]);
    std::vector<std::int8_t> mask(60);
    mask[27] = 1;
    add_dataset(file, "u", shape, boolean, mask.data(), boolean);
    H5Awrite(Handle(H5Acreate2(file, "done", boolean, detail::make_dataspace({}), H5P_DEFAULT, H5P_DEFAULT)), boolean,
             &truths[1]);
  });
  read("u");
  plan.layout(Space::physical).for_each([&](Cell c) {
    EXPECT_EQ(field[c.index], Complex(c.x + 5 * (c.y + 4 * c.z) == 27 ? 1 : 0));
  });
  EXPECT_EQ(open().attribute<Index>("done"), 1);
}

TEST_F(Files, ComplexMembersGoByTheirNames) {
  const std::vector<std::pair<std::string, std::string>> names{{"r", "i"}, {"Re", "Im"}, {"REAL", "imag"}};
  make("a.h5", [&](hid_t file) {
    for (const auto& [real, imaginary] : names) {
      const Handle memory = complex_type(H5T_NATIVE_DOUBLE, real, imaginary);
      add_dataset(file, real, shape, complex_type(H5T_IEEE_F32BE, real, imaginary), values.data(), memory);
      add_dataset(file, imaginary, shape, complex_type(H5T_STD_I16LE, imaginary, real), values.data(), memory);
    }
  });
  for (const auto& [real, imaginary] : names) {
    expect_read(real, 2, 1);
    expect_read(imaginary, 2, 1);
  }
}

#if H5_VERSION_GE(2, 0, 0)
TEST_F(Files, TheNativeComplexTypeIsRead) {
  make("a.h5", [&](hid_t file) {
    add_dataset(file, "u", shape, H5T_COMPLEX_IEEE_F32BE, values.data(), H5T_NATIVE_DOUBLE_COMPLEX);
  });
  EXPECT_EQ(open().dataset("u").type, "32-bit complex float");
  expect_read("u", 2, 1);
}
#endif

TEST_F(Files, LinksAreFollowedAndListedOnce) {
  make("other é.h5", [&](hid_t file) {
    add(file, "u");
    H5Lcreate_external("a.h5", "/", file, "back", H5P_DEFAULT, H5P_DEFAULT);
  });
  make("a.h5", [&](hid_t file) {
    add(file, "run 1/u");
    H5Lcreate_hard(file, "run 1/u", file, "run 1/v", H5P_DEFAULT, H5P_DEFAULT);
    H5Lcreate_soft("/run 1/u", file, "run 1/w", H5P_DEFAULT, H5P_DEFAULT);
    H5Lcreate_soft("/", file, "run 1/up", H5P_DEFAULT, H5P_DEFAULT);
    H5Lcreate_external("other é.h5", "/", file, "far", H5P_DEFAULT, H5P_DEFAULT);
    H5Lcreate_external("gone.h5", "/u", file, "lost", H5P_DEFAULT, H5P_DEFAULT);
  });
  for (const char* path : {"run 1/v", "/run 1/w", "far/u"}) {
    expect_read(path);
  }
  EXPECT_EQ(dataset_paths(), (Words{"/lost", "/far/u", "/run 1/u"}));
  expect_unreadable("lost", {"broken link", "gone.h5"});
  expect_unreadable("lost/u", {"/lost is a broken link", "gone.h5"});
  expect_unreadable("run 2/u", {"/run 2/u", "no such dataset", "/run 1/u"});
  expect_unreadable("run 1", {"group"});
}

TEST_F(Files, AMissingFilterIsNamed) {
  make("a.h5", [&](hid_t file) {
    const auto keep = [](unsigned, std::size_t, const unsigned*, std::size_t bytes, std::size_t*, void**) {
      return bytes;
    };
    const H5Z_class2_t filter{H5Z_CLASS_T_VERS, 300, 1, 1, "squeeze", nullptr, nullptr, keep};
    H5Zregister(&filter);
    const Handle creation = chunked({1, 4, 5});
    H5Pset_filter(creation, filter.id, H5Z_FLAG_MANDATORY, 0, nullptr);
    add(file, "u", H5T_NATIVE_DOUBLE, creation);
  });
  if (rank_in() == 0) {
    H5Zunregister(300);
  }
  expect_unreadable("u", {"filter 'squeeze'", "300"});
}

TEST_F(Files, AnUnusableTypeOrShapeIsNamed) {
  make("a.h5", [&](hid_t file) {
    add_dataset(file, "text", shape, H5T_C_S1);
    add_dataset(file, "pairs", shape, complex_type(H5T_NATIVE_DOUBLE, "mass", "charge"));
    add_dataset(file, "turned", {5, 4, 3}, H5T_NATIVE_DOUBLE);
    add_dataset(file, "complex", shape, complex_type(H5T_NATIVE_DOUBLE, "r", "i"));
  });
  expect_unreadable("text", {"/text", "string"});
  expect_unreadable("pairs", {"compound {mass, charge}"});
  expect_unreadable("turned", {"(5, 4, 3)", "(3, 4, 5)"});
  const Plan<double> real(MPI_COMM_WORLD, {5, 4, 3});
  expect_shared_error([&] { open().read("complex", real, Space::physical, values); }, {"complex", "real"});
}

TEST_F(Files, WhatIsNotHdf5IsNamed) {
  make("cut.h5", [&](hid_t file) { add(file, "u"); });
  if (rank_in() == 0) {
    EXPECT_EQ(truncate(folder.path("cut.h5").c_str(), 1500), 0);
    std::ofstream(folder.path("stub.h5")) << "\211HDF\r\n\032\n";
    std::ofstream(folder.path("empty.h5")) << "";
    std::ofstream(folder.path("text.h5")) << "1 2 3";
    std::ofstream(folder.path("old.nc")) << "CDF\001";
    std::ofstream(folder.path("old.mat")) << "MATLAB 5.0 MAT-file";
  }
  for (const Words& row : std::vector<Words>{{"cut.h5", "truncated"},
                                             {"stub.h5", "truncated"},
                                             {"empty.h5", "is empty"},
                                             {"text.h5", "not an HDF5 file"},
                                             {"old.nc", "classic netCDF", "nccopy"},
                                             {"old.mat", "-v7.3"},
                                             {"gone.h5", "no such file"},
                                             {".", "folder"}}) {
    MPI_Barrier(MPI_COMM_WORLD);
    expect_unreadable("u", row, row[0]);
  }
}

TEST_F(Files, NonFiniteValuesAreCountedAndLocated) {
  detail::test_hooks().message_limit = 64;
  values[2 * 38 + 1] = std::numeric_limits<double>::infinity();
  values[2 * 41] = values[2 * 41 + 1] = values[2 * 59] = std::numeric_limits<double>::quiet_NaN();
  const Handle type = complex_type(H5T_NATIVE_DOUBLE, "r", "i");
  make("a.h5", [&](hid_t file) { add_dataset(file, "u", shape, type, values.data(), type); });
  const hdf5::NonFinite found = read("u");
  EXPECT_EQ(found.count, 3);
  EXPECT_EQ(found.first, (Shape{1, 3, 3}));
  Writer writer(MPI_COMM_WORLD, folder.path("b.h5"));
  writer.write("u", plan, Space::physical, field);
  EXPECT_EQ(writer.non_finite().count, 3);
  EXPECT_EQ(writer.non_finite().first, found.first);
}

TEST_F(Files, TheCallersErrorHandlerIsNeitherCalledNorChanged) {
  make("a.h5", [&](hid_t file) { add(file, "u"); });
  const detail::Quiet restores_the_default;
  int calls = 0;
  const H5E_auto2_t counter = [](hid_t, void* count) { return herr_t{++*static_cast<int*>(count)}; };
  H5Eset_auto2(H5E_DEFAULT, counter, &calls);
  expect_unreadable("v", {"/v"});
  checkpoint(1);
  EXPECT_EQ(calls, 0);
  EXPECT_LT(H5Fopen(folder.path("gone.h5").c_str(), H5F_ACC_RDONLY, H5P_DEFAULT), 0);
  EXPECT_EQ(calls, 1);
}

TEST_F(Files, NoObjectRecordsWhenItWasMade) {
  Writer writer(MPI_COMM_WORLD, folder.path("a.h5"));
  writer.write("run/1/u", plan, Space::physical, field);
  writer.set_attribute("step", 1, "run/1/u");
  writer.commit();
  const Handle file = detail::open_file(folder.path("a.h5"));
  for (const char* path : {"/", "run", "run/1", "run/1/u"}) {
    EXPECT_EQ(latest_time_of(file, path), 0) << path;
  }
}

TEST_F(Files, ANewerFormatIsRefused) {
  for (const char* object : {"/", "/u"}) {
    Writer writer(MPI_COMM_WORLD, folder.path("a.h5"));
    writer.write("u", plan, Space::physical, field);
    writer.set_attribute("dtfft_format_version", 3, object);
    writer.commit();
    expect_unreadable("u", {"version is 3", "newer dtfft"});
  }
}

TEST_F(Files, TheOldFileStaysUntilTheCommit) {
  checkpoint(1);
  const Reader early = open();
  {
    Writer abandoned(MPI_COMM_WORLD, folder.path("a.h5"));
    abandoned.write("u", plan, Space::physical, field);
    abandoned.set_attribute("step", 2);
  }
  expect_only_checkpoint(1);
  std::fill(field.begin(), field.end(), 7);
  checkpoint(3);
  expect_only_checkpoint(3);
  early.read("u", plan, Space::physical, field);
  EXPECT_EQ(std::count(field.begin(), field.end(), Complex(7)), 0);
}

TEST_F(Files, ReplacingKeepsLinksAndPermissions) {
  checkpoint(1);
  if (rank_in() == 0) {
    EXPECT_EQ(chmod(folder.path("a.h5").c_str(), 0600) + symlink("a.h5", folder.path("latest.h5").c_str()), 0);
  }
  checkpoint(2, "latest.h5");
  EXPECT_EQ(open().attribute<Index>("step"), 2);
  struct stat status {};
  stat(folder.path("a.h5").c_str(), &status);
  EXPECT_EQ(status.st_mode & 0777, 0600);
}

TEST_F(Files, AReadOnlyFileIsReplacedBehindALinkThatLedNowhere) {
  if (rank_in() == 0) {
    EXPECT_EQ(symlink("a.h5", folder.path("latest.h5").c_str()), 0);
  }
  checkpoint(1, "latest.h5");
  if (rank_in() == 0) {
    EXPECT_EQ(chmod(folder.path("a.h5").c_str(), 0444), 0);
  }
  checkpoint(2, "latest.h5");
  EXPECT_EQ(open().attribute<Index>("step"), 2);
  struct stat status {};
  stat(folder.path("a.h5").c_str(), &status);
  EXPECT_EQ(status.st_mode & 0777, 0444);
}

TEST_F(Files, RefusingToReplaceHoldsUntilTheCommit) {
  Writer late(MPI_COMM_WORLD, folder.path("a.h5"), hdf5::Existing::refuse);
  checkpoint(1);
  expect_shared_error([&] { late.commit(); }, {"exists"}, ErrorCode::io);
  expect_shared_error([&] { Writer(MPI_COMM_WORLD, folder.path("a.h5"), hdf5::Existing::refuse); }, {"exists"});
  expect_only_checkpoint(1);
}

TEST_F(Files, AnUnwritableOutputLeavesNoPartialFile) {
  checkpoint(1);
  expect_shared_error([&] { checkpoint(2, "gone/a.h5"); }, {"no folder", "gone"}, ErrorCode::io);
  expect_shared_error([&] { checkpoint(2, "gone/../a.h5"); }, {"no folder", "gone"}, ErrorCode::io);
  expect_shared_error([&] { checkpoint(2, "a.h5/"); }, {"no folder"}, ErrorCode::io);
  expect_shared_error([&] { checkpoint(2, std::string("a.h5\0b", 6)); }, {"null character"});
  expect_shared_error([&] { checkpoint(2, "."); }, {"is a folder"}, ErrorCode::io);

  const Plan<double> large(MPI_COMM_WORLD, {64, 64, 16});
  Writer writer(MPI_COMM_WORLD, folder.path("a.h5"));
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit lowered{400000, before.rlim_max};
  setrlimit(RLIMIT_FSIZE, &lowered);
  const auto error = error_of([&] { writer.write("u", large, Space::physical, large.allocate_physical()); });
  setrlimit(RLIMIT_FSIZE, &before);
  expect_error(error, {"a.h5", "are needed", "400000"}, ErrorCode::io);
  expect_shared_error([&] { writer.commit(); }, {"failed"}, ErrorCode::invalid_state);
  expect_only_checkpoint(1);
}

TEST_F(Files, MoreThanTheDiskHoldsIsRefusedBeforeWriting) {
  if (rank_in() == 0) {
    const detail::AtomicFile file(folder.path("a.h5"), detail::AtomicFile::IfExists::replace);
    EXPECT_THROW(detail::reserve_space(file, Index{1} << 60), detail::FileFailure);
  }
}

TEST_F(Files, MisuseIsTheSameErrorOnAllRanks) {
  Writer writer(MPI_COMM_WORLD, folder.path("a.h5"));
  writer.write("u", plan, Space::physical, field);
  expect_shared_error([&] { writer.write("/u", plan, Space::physical, field); }, {"/u", "already"});
  if (size_of() > 1) {
    expect_shared_error([&] { checkpoint(1, std::to_string(rank_in())); }, {"file name"}, ErrorCode::mismatch);
    Writer other(MPI_COMM_WORLD, folder.path("a.h5"));
    expect_shared_error([&] { other.write(std::to_string(rank_in()), plan, Space::physical, field); }, {"dataset"},
                        ErrorCode::mismatch);
    const Plan<Complex> own(MPI_COMM_SELF, {5, 4, 3});
    checkpoint(1);
    expect_shared_error([&] { open().read("u", own, Space::physical, own.allocate_physical()); }, {"communicator"});
  }
}

/// MPI numbers its communicators from the lowest free slot, so a leak shows as a higher number for the next one.
int next_communicator() { return detail::comm_as_integer(detail::Communicator(MPI_COMM_WORLD).get()); }

TEST_F(Files, AFailureAnywhereOnOneRankIsTheSameErrorOnAll) {
  checkpoint(1);
  const auto descriptors = names_in("/proc/self/fd").size();
  const int communicator = next_communicator();
  int failures = 0;
  for (const int failing_rank : {0, size_of() - 1}) {
    for (int fatal = 0;; ++fatal, ++failures) {
      int seen = 0;
      detail::test_hooks().fails = [&](std::string_view) { return rank_in() == failing_rank && seen++ == fatal; };
      const auto error = error_of([&] {
        EXPECT_EQ(open().datasets().size(), 1);
        read("u");
        checkpoint(2);
      });
      detail::test_hooks() = {};
      ASSERT_TRUE(same_everywhere(error ? error->what() : ""));
      expect_only_checkpoint(error ? 1 : 2);
      EXPECT_EQ(H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_ALL), 0);
      if (!error) {
        break;
      }
      expect_error(error, {"injected"});
    }
    checkpoint(1);
  }
  EXPECT_GE(failures, 20);
  EXPECT_LT(next_communicator() - communicator, 4);
  EXPECT_EQ(names_in("/proc/self/fd").size(), descriptors);
}

}  // namespace
}  // namespace dtfft::test
