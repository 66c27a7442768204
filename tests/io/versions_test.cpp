// Files that are replaced or locked, or that the ranks do not see alike.
#include <sys/file.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <fstream>

#include "io/files_fixture.hpp"
#include "io/hdf5/files.hpp"

namespace {

int flock_error = 0;

}  // namespace

/// Takes the place of the C library's, for HDF5 too, to act as a file system without locks.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" int flock(int descriptor, int operation) noexcept {
  errno = flock_error;
  return flock_error != 0 ? -1 : static_cast<int>(syscall(SYS_flock, descriptor, operation));
}

namespace dtfft::test {
namespace {

/// In a folder of its own, a rank finds another file under the same name, as it may while that is being replaced.
class Versions : public Files {
 protected:
  void TearDown() override {
    std::filesystem::current_path(start);
    flock_error = 0;
  }

  void enter(const std::string& name) const { std::filesystem::current_path(folder.path(name)); }

  void make_version(const std::string& name, double factor) {
    std::error_code exists_already;
    std::filesystem::create_directories(std::filesystem::path(folder.path(name)).parent_path(), exists_already);
    std::vector<double> scaled = values;
    std::transform(scaled.begin(), scaled.end(), scaled.begin(), [&](double value) { return factor * value; });
    make(name, [&](hid_t file) {
      add_dataset(file, "u", shape, H5T_NATIVE_DOUBLE, scaled.data());
      add_attribute(file, "u", "factor", H5T_NATIVE_DOUBLE, {factor});
    });
  }

  void expect_version(const Reader& reader, double factor) {
    detail::test_hooks().message_limit = 64;
    reader.read("u", plan, Space::physical, field);
    expect_counting("u", factor);
    EXPECT_EQ(reader.attribute<std::vector<double>>("factor", "u"), std::vector{factor});
  }

  std::filesystem::path start = std::filesystem::current_path();
};

TEST_F(Versions, AllRanksReadTheFirstRanksVersion) {
  make_version("old/a.h5", 1);
  make_version("new/a.h5", 2);
  enter(rank_in() % 2 == 0 ? "old" : "new");
  expect_version(Reader(MPI_COMM_WORLD, "a.h5"), 1);
}

TEST_F(Versions, SoTheyDoBehindALinkWhoseTargetIsReplaced) {
  make_version("b.h5", 1);
  make_version("next.h5", 2);
  make("a.h5", [&](hid_t file) { H5Lcreate_external("b.h5", "/u", file, "u", H5P_DEFAULT, H5P_DEFAULT); });
  const Reader reader = open();
  EXPECT_EQ(reader.dataset("u").shape, shape);
  if (rank_in() == 0) {
    std::filesystem::rename(folder.path("next.h5"), folder.path("b.h5"));
  }
  expect_version(reader, 1);
}

TEST_F(Versions, ASourceThatIsReplacedDuringAReadIsAnError) {
  make_version("b.h5", 1);
  make_version("next.h5", 2);
  make("a.h5", [&](hid_t file) {
    const VirtualLayout layout(shape);
    layout.map(layout.planes(0, 3), "b.h5", layout.planes(0, 3));
    layout.add_to(file, "u");
  });
  // The last two steps of a read that fits one block are that block and a final check. The survey comes before them.
  int steps = 0;
  int replace_at = 0;
  detail::test_hooks().fails = [&](std::string_view task) {
    if (task.starts_with("read /u") && ++steps == replace_at && rank_in() == 0) {
      std::filesystem::rename(folder.path("next.h5"), folder.path("b.h5"));
    }
    return false;
  };
  expect_read("u");
  replace_at = 2 * steps - 1;
  expect_unreadable("u", {"b.h5", "has changed"});
  detail::test_hooks() = {};
}

TEST_F(Versions, AFileThatIsOverwrittenInPlaceIsAnError) {
  make_version("a.h5", 1);
  const Reader reader = open();
  if (rank_in() == 0) {
    std::ofstream(folder.path("a.h5"), std::ios::app) << "more";
  }
  expect_shared_error([&] { reader.read("u", plan, Space::physical, field); }, {"a.h5", "has changed"}, ErrorCode::io);
}

TEST_F(Versions, TheHostThatLacksAFileIsNamed) {
  if (size_of() == 1) {
    GTEST_SKIP() << "It takes two ranks.";
  }
  make_version("here/a.h5", 1);
  const int last = size_of() - 1;
  enter(rank_in() == last ? "" : "here");
  const std::string host = detail::Communicator(MPI_COMM_WORLD).broadcast(detail::host_name(), last);
  expect_shared_error([] { Reader(MPI_COMM_WORLD, "a.h5"); },
                      {fmt::format("on the host {} (rank {})", host, last), "no such file", "all ranks share"});
}

TEST_F(Versions, WithoutLocksWritingWorksAndReadingNamesTheCause) {
  flock_error = H5_VERSION_GE(1, 10, 7) ? ENOLCK : 0;  // An older HDF5 cannot be told to write without them.
  checkpoint(0);
  checkpoint(1);
  flock_error = ENOLCK;
  expect_unreadable("u", {"no locks", "HDF5_USE_FILE_LOCKING=FALSE"});
  flock_error = EWOULDBLOCK;
  expect_unreadable("u", {"program that writes it"});
  flock_error = 0;
  expect_only_checkpoint(1);
}

}  // namespace
}  // namespace dtfft::test
