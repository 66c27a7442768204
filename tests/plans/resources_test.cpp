// Plans give back all that they take, also when their creation fails on one rank.
#include <dirent.h>
#include <malloc.h>

#include <fstream>

#include "runtime/gpu/gpu.hpp"
#include "runtime/mpi/retired_communicators.hpp"
#include "runtime/mpi/unsettled.hpp"
#include "support/on_device.hpp"

namespace {

int live_handles = 0;

int counted(int status, int change) {
  live_handles += status == MPI_SUCCESS ? change : 0;
  return status;
}

}  // namespace

// MPI's profiling interface, to count the communicators that are alive.
// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
int MPI_Comm_dup(MPI_Comm comm, MPI_Comm* made) { return counted(PMPI_Comm_dup(comm, made), 1); }

int MPI_Comm_split(MPI_Comm comm, int colour, int key, MPI_Comm* made) {
  return counted(PMPI_Comm_split(comm, colour, key, made), colour == MPI_UNDEFINED ? 0 : 1);
}

int MPI_Comm_split_type(MPI_Comm comm, int type, int key, MPI_Info info, MPI_Comm* made) {
  return counted(PMPI_Comm_split_type(comm, type, key, info, made), 1);
}

int MPI_Comm_free(MPI_Comm* comm) { return counted(PMPI_Comm_free(comm), -1); }
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)

namespace dtfft::test {
namespace {

Index heap_bytes() {
  const struct mallinfo2 heap = mallinfo2();
  return static_cast<Index>(heap.uordblks + heap.hblkhd);
}

/// What is counted exactly. Small heap blocks are left to LeakSanitizer, and to the test of many plans.
/// Collective, since plans on several nodes end only when all ranks have left them.
std::string holdings() {
  for (int tries = 0; tries < 1000 && largest_of(detail::release_settled() ? 0 : 1) > 0; ++tries) {
  }
  detail::free_retired_communicators(MPI_COMM_WORLD);  // With UCC, the last plan's would wait for the next plan.
  int shared_mappings = 0;
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    shared_mappings +=
        line.find(" /dev/shm/") != std::string::npos || line.find(" /memfd:") != std::string::npos ? 1 : 0;
  }
  int files = 0;
  dirent** entries = nullptr;
  const auto count = [](const dirent*) { return 1; };
  for (const int total = scandir("/proc/self/fd", &entries, count, nullptr); files < total; ++files) {
    std::free(entries[files]);
  }
  std::free(entries);
  return fmt::format("{} MPI handles, {} shared mappings, {} open files", live_handles, shared_mappings, files);
}

class Resources : public OnDevice {
 protected:
  /// Runs `work` with the victim's first fault point failing, then its second, and so on until none is left.
  /// Each time all ranks get the injected error, or all go on without it. At least one fault must fire.
  /// Returns the number of errors.
  static int fail_everywhere(int victim, const std::function<void()>& work) {
    work();  // Fills what is cached for good.
    const std::string before = holdings();
    int fired = 0;
    int errors = 0;
    for (int target = 0, reached = 1; largest_of(reached) > target; ++target) {
      reached = 0;
      detail::test_hooks().fails = [&](std::string_view) { return rank_in() == victim && reached++ == target; };
      const std::optional<Error> error = error_of(work);
      detail::test_hooks().fails = nullptr;
      fired += reached > target ? 1 : 0;
      SCOPED_TRACE(fmt::format("fault point {} of rank {}", target, victim));
      EXPECT_TRUE(same_everywhere(error ? error->what() : "")) << (error ? error->what() : "no error here");
      if (error) {
        expect_error(error, {"injected"});
        ++errors;
      }
      EXPECT_EQ(holdings(), before);
    }
    EXPECT_GT(largest_of(fired), 0) << "No fault was injected.";
    return errors;
  }

  /// Makes a plan under the test's faults, and checks it without them.
  static void create_and_check(const Case& test) {
    AnyPlan made = plan(test);
    const auto fails = std::exchange(detail::test_hooks().fails, nullptr);
    check(test, made);
  }
};
INSTANTIATE_TEST_SUITE_P(Cpu, Resources, testing::Values(Device::cpu));
INSTANTIATE_TEST_SUITE_P(Cuda, Resources, testing::Values(Device::cuda));

TEST_P(Resources, CreationFailsAlikeOnAllRanks) {
  detail::test_hooks().node_of = [](int rank) { return rank / 2; };
  for (const std::string& backend : on_gpu() ? Words{"direct", "p2p"} : Words{"auto", "direct", "p2p", "alltoall"}) {
    SCOPED_TRACE(backend);
    const Case test{.dims = {8, 6, 6}, .kind = Kind::r2c, .options = "backend=" + backend};
    EXPECT_GT(fail_everywhere(backend == "p2p" ? size_of() - 1 : 0, [&] { create_and_check(test); }), 0);
  }
}

TEST_P(Resources, MeasurementSurvivesOrFailsAlike) {
  if (on_gpu() || size_of() != 2) {
    GTEST_SKIP() << "Measures once per fault point, so it runs on 2 CPU ranks only.";
  }
  const SharedFolder folder;
  const std::string file = folder.path("tuned.json");
  const Case test{.dims = {4, 4}, .options = "transforms=none,dft effort=measure chunks=1 tuning_file=" + file};
  fail_everywhere(0, [&] {
    std::remove(file.c_str());
    create_and_check(test);
  });
}

TEST_P(Resources, APlanOutlivesAFailedPreparation) {
  const Case test{.dims = {8, 6, 6}, .options = "ghost=3,3,3", .convolve = true};
  int failed_preparations = 0;
  fail_everywhere(size_of() - 1, [&] {
    const auto fails = std::exchange(detail::test_hooks().fails, nullptr);
    AnyPlan made = plan(test);
    detail::test_hooks().fails = fails;
    const std::optional<Error> error = error_of([&] { made.prepare(Operation::halo(Space::physical, HaloMode::add)); });
    detail::test_hooks().fails = nullptr;
    EXPECT_TRUE(same_everywhere(error ? error->what() : ""));
    failed_preparations += error ? 1 : 0;
    check(test, made);
  });
  EXPECT_GT(failed_preparations, 0);
}

TEST_P(Resources, APlanThatAnExceptionUnwindsLeavesNothing) {
  const auto unwind = [](const std::string& backend) {
    const auto error = error_of([&] {
      const AnyPlan made = plan({.dims = {64, 12, 12}, .options = "backend=" + backend});
      throw Error(ErrorCode::io, "a missing file");
    });
    expect_error(error, {"a missing file"});
  };
  for (const char* backend : {"direct", "p2p", "alltoall"}) {
    unwind(backend);
    const std::string before = holdings();
    for (int i = 0; i < (on_gpu() ? 1 : 5); ++i) {
      unwind(backend);
    }
    EXPECT_EQ(holdings(), before) << backend;
  }
}

TEST_P(Resources, AnOperationThatIsGivenUpLeavesNothingOnceItsMessagesHaveEnded) {
  detail::test_hooks().node_of = [](int rank) { return rank / 2; };
  const Operation to_z = Operation::transpose(Space::x_pencil, Space::z_pencil);
  for (const std::string backend :
       {"direct", "p2p", "alltoall", "direct check=false", "p2p check=false", "alltoall check=false"}) {
    const Case test{.dims = {64, 12, 12}, .options = "backend=" + backend, .transposes = 1};
    const Problem cube = problem(test);
    check(test);
    const std::string before = holdings();
    std::optional<AnyPlan> made = make_plan(cube);
    made->prepare(to_z);
    Job job(cube, *made, MPI_COMM_WORLD, to_z, 1);
    one_rank_at_a_time([&] {
      made->start(to_z, job.arguments());
      made.reset();
    });
    check(test);
    EXPECT_EQ(holdings(), before) << backend;
  }
}

TEST_P(Resources, ManyPlansLeaveNothingBehind) {
  const int count = on_gpu() ? 21 : (size_of() <= 2 ? 5000 : 100);
  const auto cycle = [&](int plans) {
    for (int i = 0; i < plans; ++i) {
      plan({.dims = on_gpu() ? Dims{256, 256, 128} : Dims{4, 4},
            .options = std::string("backend=") + (i % 7 == 0 ? "direct" : (i % 7 == 1 ? "alltoall" : "p2p"))});
    }
    MPI_Barrier(MPI_COMM_WORLD);
  };
  cycle(on_gpu() ? 3 : 90);
  const std::string before = holdings();
  const Index heap = heap_bytes();
  const Index gpu_room = on_gpu() ? detail::cuda().free_bytes() : 0;
  MPI_Barrier(MPI_COMM_WORLD);
  cycle(count);
  EXPECT_EQ(holdings(), before);
  if (on_gpu()) {
    EXPECT_LT(gpu_room - detail::cuda().free_bytes(), Index{64} << 20);
  } else {
    EXPECT_LT(heap_bytes() - heap, 128 << 10);  // Below the smallest heap block per plan.
  }
}

}  // namespace
}  // namespace dtfft::test
