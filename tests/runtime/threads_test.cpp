// Different plans may be used from different threads at once, if MPI gives MPI_THREAD_MULTIPLE.
#include <unistd.h>

#include <barrier>
#include <cfenv>
#include <dtfft/system.hpp>
#include <limits>
#include <optional>
#include <thread>

#include "runtime/host/thread_pool.hpp"
#include "support/mpi_main.hpp"
#include "support/on_device.hpp"

namespace dtfft::test {
namespace {

[[maybe_unused]] const int level_asked = mpi_thread_level() = MPI_THREAD_MULTIPLE;

constexpr int thread_count = 4;

class Threads : public OnDevice {
 protected:
  void SetUp() override {
    int level = 0;
    MPI_Query_thread(&level);
    if (level != MPI_THREAD_MULTIPLE) {
      GTEST_SKIP() << "This MPI does not give MPI_THREAD_MULTIPLE.";
    }
    OnDevice::SetUp();
  }

  /// Calls `work(thread, comm)` on all threads at once, each with a communicator of its own.
  static void on_threads(const std::function<void(int, MPI_Comm)>& work) {
    std::array<MPI_Comm, thread_count> comms{};
    for (MPI_Comm& comm : comms) {
      MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    }
    std::barrier all_started(thread_count);
    std::array<std::thread, thread_count> threads;
    for (int thread = 0; thread < thread_count; ++thread) {
      threads[thread] = std::thread([&, thread] {
        if (on_gpu()) {
          select_gpu(comms[thread]);  // Each thread has its own current GPU.
        }
        all_started.arrive_and_wait();
        work(thread, comms[thread]);
      });
    }
    for (int thread = 0; thread < thread_count; ++thread) {
      threads[thread].join();
      MPI_Comm_free(&comms[thread]);
    }
  }

  /// Cases that differ in size, kind, precision and back end. Two nccl plans must not run at once.
  static Case numbered(int number, MPI_Comm comm) {
    const std::string backend = std::array{"direct", "p2p", "alltoall"}[number % 3];
    return {.dims = {6 + number % 11, 5 + number % 7, 4 + number % 3},
            .kind = std::array{Kind::c2c, Kind::r2c, Kind::r2r}[number / 3 % 3],
            .options = fmt::format("backend={} ghost=1,0,1 threads={}", backend, on_gpu() ? 1 : 1 + number % 2),
            .precision = number % 5 == 0 ? Precision::float32 : Precision::float64,
            .convolve = true,
            .transposes = 1,
            .formula = !on_gpu(),  // A GPU would compile each.
            .seed = static_cast<std::uint64_t>(number),
            .comm = comm};
  }
};
INSTANTIATE_TEST_SUITE_P(Cpu, Threads, testing::Values(Device::cpu));
INSTANTIATE_TEST_SUITE_P(Cuda, Threads, testing::Values(Device::cuda));

TEST_P(Threads, CreateRunAndDestroyPlansAtOnce) {
  on_threads([](int thread, MPI_Comm comm) {
    for (int round = 0; round < (on_gpu() ? 2 : 5); ++round) {
      check(numbered(round * thread_count + thread, comm));
    }
  });
}

// The threads ask for the same kernels and FFTW plans, so they meet in whatever the process caches.
TEST_P(Threads, MeasureOneProblemIntoOneTuningFile) {
  const SharedFolder folder;
  const std::string options = "backend=p2p chunks=1 effort=measure tuning_file=" + folder.path("tuned.json");
  on_threads([&](int /*thread*/, MPI_Comm comm) {
    check({.dims = {12, 10, 8}, .kind = Kind::r2c, .options = options, .comm = comm});
  });
  testing::internal::CaptureStderr();
  check({.dims = {12, 10, 8}, .kind = Kind::r2c, .options = options});
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "") << "A damaged tuning file gives a warning.";
  EXPECT_EQ(access(folder.path("tuned.json").c_str(), R_OK), 0);
}

TEST_P(Threads, APlanMayPassFromThreadToThread) {
  std::array<std::optional<AnyPlan>, thread_count> plans;
  for (int thread = 0; thread < thread_count; ++thread) {
    plans[thread].emplace(plan(numbered(thread, MPI_COMM_WORLD)));
  }
  on_threads([&](int thread, MPI_Comm comm) { check(numbered(thread, comm), *plans[thread]); });
  on_threads([&](int thread, MPI_Comm /*comm*/) { plans[thread].reset(); });
}

TEST(ThreadPools, WorkersTakeTheCallersFloatingPointMode) {
  detail::ThreadPool pool(3);
  std::array<int, 3> modes{};
  for (const int mode : {FE_UPWARD, FE_TONEAREST}) {
    std::fesetround(mode);
    pool.run([&](int thread) { modes[thread] = std::fegetround(); });
    EXPECT_EQ(modes, (std::array{mode, mode, mode}));
  }
#ifdef __SSE__
  constexpr unsigned flush_to_zero = 0x8000;
  const unsigned usual = __builtin_ia32_stmxcsr();
  __builtin_ia32_ldmxcsr(usual | flush_to_zero);
  std::array<double, 3> halves{1, 1, 1};
  const volatile double least = std::numeric_limits<double>::min();
  pool.run([&](int thread) { halves[thread] = least / 2; });
  __builtin_ia32_ldmxcsr(usual);
  EXPECT_EQ(halves, (std::array{0.0, 0.0, 0.0}));
#endif
}

TEST_P(Threads, AnErrorStaysWithItsThread) {
  on_threads([](int thread, MPI_Comm comm) {
    if (thread % 2 == 0) {
      check(numbered(thread, comm));
    } else {
      const std::string grid = fmt::format("{}x7", thread);
      expect_error(error_of([&] { plan({.dims = {8, 8, 8}, .options = "grid=" + grid, .comm = comm}); }), {grid});
    }
  });
}

}  // namespace
}  // namespace dtfft::test
