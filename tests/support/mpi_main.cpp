// The main function of tests that run under MPI. Rank 0 prints as usual, and the others their failures alone.
#include "support/mpi_main.hpp"

#include <gtest/gtest.h>
#include <mpi.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>
#include <dtfft/system.hpp>
#include <iostream>
#include <string>
#include <vector>

#include "runtime/hooks.hpp"

namespace {

class RankListener : public testing::EmptyTestEventListener {
 public:
  explicit RankListener(int rank) : rank_(rank) {}

  void OnTestStart(const testing::TestInfo& test) override { name_ = test.name(); }

  void OnTestPartResult(const testing::TestPartResult& result) override {
    if (rank_ != 0 && result.failed()) {
      std::cerr << "rank " << rank_ << ", " << name_ << ": " << result << '\n';
    }
  }

  void OnTestEnd(const testing::TestInfo& /*test*/) override { dtfft::detail::test_hooks() = {}; }

 private:
  int rank_;
  std::string name_;
};

/// On test hosts, the Open MPI of Ubuntu 24.04 gives ranks wrong answers about who shares memory, and may then hang.
void skip_unless_mpi_knows_its_hosts() {
  const auto skip = [](int /*signal*/) {
    constexpr std::string_view why = "Skipped: this MPI cannot tell which ranks share a test host.\n";
    _exit(write(STDERR_FILENO, why.data(), why.size()) < 0 ? 1 : 77);
  };
  std::signal(SIGALRM, skip);
  alarm(30);
  MPI_Comm node = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  int claimed = 0;
  int found = 1;
  MPI_Comm_size(node, &claimed);
  MPI_Allreduce(MPI_IN_PLACE, &found, 1, MPI_INT, MPI_SUM, node);
  if (found != claimed || claimed != dtfft::test::ranks_with_this_hostname()) {
    skip(0);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Comm_free(&node);
  alarm(0);
}

}  // namespace

int& dtfft::test::mpi_thread_level() {
  static int level = MPI_THREAD_FUNNELED;
  return level;
}

int dtfft::test::ranks_with_this_hostname() {
  using Name = std::array<char, MPI_MAX_PROCESSOR_NAME>;
  Name own{};
  int length = 0;
  MPI_Get_processor_name(own.data(), &length);
  int ranks = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  std::vector<Name> all(ranks);
  MPI_Allgather(own.data(), sizeof own, MPI_CHAR, all.data(), sizeof own, MPI_CHAR, MPI_COMM_WORLD);
  return static_cast<int>(std::ranges::count(all, own));
}

int main(int argc, char** argv) {
  int level = 0;
  MPI_Init_thread(&argc, &argv, dtfft::test::mpi_thread_level(), &level);
  testing::InitGoogleTest(&argc, argv);
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);

  if (std::getenv("DTFFT_TEST_HOSTS") != nullptr) {
    skip_unless_mpi_knows_its_hosts();
  }
  if (dtfft::gpu_count() > 0) {
    dtfft::select_gpu(MPI_COMM_WORLD);
    if (dtfft::gpu_count() < ranks) {
      // NCCL runs several ranks on one GPU only if it takes them for separate hosts.
      setenv("NCCL_HOSTID", ("rank" + std::to_string(rank)).c_str(), 0);
      setenv("NCCL_SOCKET_IFNAME", "lo", 0);
      setenv("NCCL_IB_DISABLE", "1", 0);
    }
  }

  auto& listeners = testing::UnitTest::GetInstance()->listeners();
  if (rank != 0) {
    delete listeners.Release(listeners.default_result_printer());
  }
  listeners.Append(new RankListener(rank));

  int failed = RUN_ALL_TESTS();
  MPI_Allreduce(MPI_IN_PLACE, &failed, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
  MPI_Finalize();
  return failed;
}
