// What the layer promises beyond its results: kept plans, memory, threads, wisdom, and FFTW's own plans.
#include <fftw3-mpi.h>
#include <gmock/gmock.h>

#include <atomic>
#include <complex>
#include <filesystem>
#include <fstream>
#include <thread>
#include <vector>

#include "compat/support.hpp"

namespace {
std::atomic<int> duplicated = 0;
std::atomic<int> alive = 0;
}  // namespace

// Every new plan duplicates its communicator, and frees that when it ends.
extern "C" int MPI_Comm_dup(MPI_Comm comm, MPI_Comm* newcomm) {
  static const int key = [] {
    const auto count_down = [](MPI_Comm /*comm*/, int /*key*/, void* /*value*/, void* /*state*/) {
      --alive;
      return MPI_SUCCESS;
    };
    int made = MPI_KEYVAL_INVALID;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, count_down, &made, nullptr);
    return made;
  }();
  ++duplicated;
  ++alive;
  PMPI_Comm_dup(comm, newcomm);
  return MPI_Comm_set_attr(*newcomm, key, nullptr);
}

namespace dtfft::test {
namespace {

using testing::HasSubstr;

/// A cube of ones, whose spectrum has one entry.
class Cube {
 public:
  explicit Cube(ptrdiff_t n, MPI_Comm comm = MPI_COMM_WORLD) : n_(n), comm_(comm) {
    values_.resize(fftw_mpi_local_size_3d(n, n, n, comm, &planes_, &first_plane_));
  }

  fftw_complex* data() { return reinterpret_cast<fftw_complex*>(values_.data()); }

  fftw_plan plan(int sign = FFTW_FORWARD, unsigned flags = FFTW_ESTIMATE) {
    return fftw_mpi_plan_dft_3d(n_, n_, n_, data(), data(), comm_, sign, flags);
  }

  void check(fftw_plan plan) {
    std::ranges::fill(values_, 1);
    fftw_execute(plan);
    double error = 0;
    for (ptrdiff_t i = 0; i < planes_ * n_ * n_; ++i) {
      error += std::abs(values_[i] - (first_plane_ == 0 && i == 0 ? std::pow(n_, 3) : 0.0));
    }
    EXPECT_LT(error, 1e-8);
  }

  /// Makes a plan, checks it and destroys it. Says whether dtfft had to make a new plan for that.
  bool transform(int sign = FFTW_FORWARD) {
    const int before = duplicated;
    fftw_plan made = plan(sign);
    EXPECT_TRUE(dtfft_runs(made));
    check(made);
    fftw_destroy_plan(made);
    return duplicated > before;
  }

 private:
  ptrdiff_t n_;
  MPI_Comm comm_;
  ptrdiff_t planes_ = 0;
  ptrdiff_t first_plane_ = 0;
  std::vector<std::complex<double>> values_;
};

class Layer : public testing::Test {
 protected:
  void TearDown() override {
    fftw_mpi_cleanup();
    fftw_init_threads();
    fftw_mpi_init();
  }
};

TEST_F(Layer, ARepeatedPlanIsKept) {
  EXPECT_TRUE(Cube(6).transform());
  EXPECT_TRUE(Cube(7).transform());
  EXPECT_FALSE(Cube(6).transform());
  EXPECT_FALSE(Cube(7).transform(FFTW_BACKWARD));
}

TEST_F(Layer, OnlyRecentPlansAreKept) {
  const int before = alive;
  Cube held(20);
  fftw_plan plan = held.plan();
  const int for_each = alive - before;
  for (ptrdiff_t n = 2; n < 14; ++n) {
    Cube(n).transform();
  }
  EXPECT_LE(alive - before, 9 * for_each);
  held.check(plan);
  fftw_destroy_plan(plan);
  fftw_mpi_cleanup();
  EXPECT_EQ(alive, before);
}

TEST_F(Layer, KeptPlansGoWithTheirCommunicator) {
  const int before = alive;
  for (const int order : {1, -1}) {  // MPI is likely to give both the same handle.
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, 0, order * rank_of(), &comm);
    Cube cube(6, comm);
    EXPECT_TRUE(cube.transform());
    fftw_plan plan = cube.plan();
    MPI_Comm_free(&comm);
    cube.check(plan);
    fftw_destroy_plan(plan);
    EXPECT_EQ(alive, before);
  }
}

TEST_F(Layer, OneRankMayCleanUpAlone) {
  Cube(6).transform();
  if (rank_of() == 1) {
    fftw_cleanup();
  }
  EXPECT_TRUE(Cube(6).transform());
  EXPECT_FALSE(Cube(6).transform());
}

/// The memory of all ranks, in which a page that several of them map counts once.
double bytes_in_use() {
  MPI_Barrier(MPI_COMM_WORLD);
  std::ifstream summary("/proc/self/smaps_rollup");
  for (std::string word; summary >> word && word != "Pss:";) {
  }
  double kibibytes = 0;
  summary >> kibibytes;
  MPI_Allreduce(MPI_IN_PLACE, &kibibytes, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return 1024 * kibibytes;
}

TEST_F(Layer, AllPlansTogetherTakeAFractionOfTheField) {
  if (DTFFT_SANITIZED || ranks_of() > 2) {
    GTEST_SKIP() << "The field is too small beside what the sanitizers or more ranks take.";
  }
  Cube(32).transform();  // So that the code is loaded.
  constexpr ptrdiff_t n = 160;
  Cube cube(n);
  auto* reals = reinterpret_cast<double*>(cube.data());
  const ptrdiff_t quarter[3] = {n, n, n / 4};
  const double before = bytes_in_use();
  for (const unsigned order : {0U, FFTW_MPI_TRANSPOSED_OUT}) {
    for (fftw_plan plan :
         {cube.plan(FFTW_FORWARD, order),
          fftw_mpi_plan_dft_r2c_3d(n, n, 2 * n - 2, reals, cube.data(), MPI_COMM_WORLD, order),
          fftw_mpi_plan_many_dft(3, quarter, 4, 0, 0, cube.data(), cube.data(), MPI_COMM_WORLD, 1, order)}) {
      EXPECT_TRUE(dtfft_runs(plan));
      fftw_execute(plan);
      fftw_destroy_plan(plan);  // It is kept all the same.
    }
  }
  EXPECT_LT((bytes_in_use() - before) / (n * n * n * sizeof(fftw_complex)), 0.55);
}

TEST_F(Layer, RanksWithFewPlanesGetRoomForThem) {
  for (const ptrdiff_t planes : {1, 2, 3}) {
    const ptrdiff_t n = planes * ranks_of();
    for (const unsigned order : {0U, FFTW_MPI_TRANSPOSED_OUT}) {
      fftw_plan plan =
          fftw_mpi_plan_dft_3d(n, n, (1 << 21) / (n * n), nullptr, nullptr, MPI_COMM_WORLD, -1, order | FFTW_ESTIMATE);
      EXPECT_TRUE(dtfft_runs(plan)) << planes << " planes";
      fftw_destroy_plan(plan);
    }
  }
}

TEST_F(Layer, ALargeTransposeIsFftwsUnlessThereIsRoom) {
  const auto runs_in_dtfft = [] {
    fftw_plan plan = fftw_mpi_plan_transpose(2048, 2048, nullptr, nullptr, MPI_COMM_WORLD, FFTW_ESTIMATE);
    const bool answer = dtfft_runs(plan);
    fftw_destroy_plan(plan);
    return answer;
  };
  EXPECT_FALSE(runs_in_dtfft());
  setenv("DTFFT_MAX_WORKSPACE", "unlimited", 1);
  EXPECT_TRUE(runs_in_dtfft());
  unsetenv("DTFFT_MAX_WORKSPACE");
}

TEST_F(Layer, DtfftsVariablesApplyToEachPlan) {
  Cube cube(8);
  cube.transform();
  for (const auto& [variable, value] : {std::pair{"DTFFT_BACKEND", "alltoall"}, std::pair{"DTFFT_ENGINE", "fftw"}}) {
    setenv(variable, value, 1);
    fftw_plan plan = cube.plan();
    unsetenv(variable);
    EXPECT_THAT(description_of(plan), HasSubstr(std::string(" ") + value));
    cube.check(plan);
    fftw_destroy_plan(plan);
  }
}

TEST_F(Layer, AMistypedVariableIsReportedAndFftwRunsThePlan) {
  Cube cube(8);
  setenv("DTFFT_BACKEND", "pigeon", 1);
  testing::internal::CaptureStderr();
  fftw_plan plan = cube.plan();
  const std::string message = testing::internal::GetCapturedStderr();
  unsetenv("DTFFT_BACKEND");
  EXPECT_EQ(message.find("DTFFT_BACKEND") != std::string::npos, rank_of() == 0) << message;
  EXPECT_FALSE(dtfft_runs(plan));
  cube.check(plan);
  fftw_destroy_plan(plan);
}

TEST_F(Layer, BlocksThatAreTooShortGiveNoPlan) {
  Cube cube(12);
  const ptrdiff_t n[3] = {12, 12, 12};
  EXPECT_EQ(fftw_mpi_plan_many_dft(3, n, 1, 1, 1, cube.data(), cube.data(), MPI_COMM_WORLD, -1, FFTW_ESTIMATE),
            nullptr);
}

TEST_F(Layer, ABlockAsLongAsN1IsLeftToFftw) {
  Cube cube(12);
  const ptrdiff_t n[3] = {12, 12, 12};
  fftw_plan plan = fftw_mpi_plan_many_dft(3, n, 1, FFTW_MPI_DEFAULT_BLOCK, 12, cube.data(), cube.data(), MPI_COMM_WORLD,
                                          FFTW_FORWARD, FFTW_ESTIMATE | FFTW_MPI_TRANSPOSED_OUT);
  EXPECT_TRUE(plan == nullptr || !dtfft_runs(plan));
  fftw_destroy_plan(plan);
}

TEST_F(Layer, PlanningNeedsNoArraysAndNoWisdom) {
  fftw_plan plan = fftw_mpi_plan_dft_3d(1, 1, 4, nullptr, nullptr, MPI_COMM_WORLD, -1, FFTW_WISDOM_ONLY);
  ASSERT_NE(plan, nullptr);
  fftw_complex line[4] = {{1, 0}, {1, 0}, {1, 0}, {1, 0}};
  fftw_complex* mine = rank_of() == 0 ? line : nullptr;
  fftw_mpi_execute_dft(plan, mine, mine);
  EXPECT_EQ(line[0][0], rank_of() == 0 ? 4 : 1);
  fftw_destroy_plan(plan);
}

TEST_F(Layer, TheQuestionsAboutAPlanServeBothLibraries) {
  Cube cube(8);
  std::vector<fftw_complex> line(64);
  for (fftw_plan plan : {cube.plan(), fftw_plan_dft_1d(64, line.data(), line.data(), FFTW_FORWARD, FFTW_ESTIMATE)}) {
    double add = 0;
    double mul = 0;
    double fmas = 0;
    fftw_flops(plan, &add, &mul, &fmas);
    if (dtfft_runs(plan)) {
      EXPECT_NEAR((add + mul + 2 * fmas) * ranks_of(), 5 * 512 * 9, 1e-6);
      EXPECT_GT(fftw_cost(plan), 0);
    }
    EXPECT_GT(add, 0);
    EXPECT_GT(fftw_estimate_cost(plan), 0);
    testing::internal::CaptureStdout();
    fftw_print_plan(plan);
    EXPECT_EQ(testing::internal::GetCapturedStdout(), description_of(plan));
    fftw_destroy_plan(plan);
  }
  fftw_destroy_plan(nullptr);
}

TEST_F(Layer, WisdomIsGatheredAndBroadcast) {
  std::vector<fftw_complex> line(64);
  const auto plans = [&](int rank, unsigned flags) {
    fftw_plan plan = fftw_plan_dft_1d(3 + rank, line.data(), line.data(), FFTW_FORWARD, flags);
    fftw_destroy_plan(plan);
    return plan != nullptr;
  };
  const auto knows_all = [&] {
    for (int rank = 0; rank < ranks_of(); ++rank) {
      if (!plans(rank, FFTW_WISDOM_ONLY)) {
        return false;
      }
    }
    return true;
  };
  plans(rank_of(), FFTW_MEASURE);
  EXPECT_FALSE(knows_all());
  fftw_mpi_gather_wisdom(MPI_COMM_WORLD);
  EXPECT_EQ(knows_all(), rank_of() == 0);
  fftw_mpi_broadcast_wisdom(MPI_COMM_WORLD);
  EXPECT_TRUE(knows_all());
}

TEST_F(Layer, ThePlannersThreadsAreDtffts) {
  const auto threads = [] { return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {}); };
  Cube cube(12);
  const auto before = threads();
  fftw_plan_with_nthreads(rank_of() == 0 ? 3 : 4);
  fftw_plan plan = cube.plan();
  fftw_plan_with_nthreads(1);
  EXPECT_TRUE(dtfft_runs(plan));
  EXPECT_EQ(threads() - before, 2);
  cube.check(plan);
  fftw_destroy_plan(plan);
}

TEST_F(Layer, ThreadsMayRunEqualPlansAtOnce) {
  int level = MPI_THREAD_SINGLE;
  MPI_Query_thread(&level);
  if (level != MPI_THREAD_MULTIPLE) {
    GTEST_SKIP() << "This needs the argument 'multiple'.";
  }
  std::vector<Cube> cubes(2, Cube(16));
  const std::vector<fftw_plan> plans{cubes[0].plan(), cubes[1].plan()};
  const auto repeat = [&](int which) {
    for (int time = 0; time < 30; ++time) {
      cubes[which].check(plans[which]);
    }
  };
  std::thread other(repeat, 1);
  repeat(0);
  other.join();
  std::ranges::for_each(plans, fftw_destroy_plan);
  EXPECT_FALSE(cubes[0].transform());
}

}  // namespace
}  // namespace dtfft::test
