// What may wait for another rank, and what may not. A call that waits wrongly hangs its test.
#include <unistd.h>

#include <algorithm>
#include <deque>
#include <utility>

#include "runtime/gpu/gpu.hpp"
#include "runtime/mpi/unsettled.hpp"
#include "support/on_device.hpp"

namespace dtfft::test {
namespace {

DTFFT_SUITE_ON_BOTH_DEVICES(Waiting);

const Operation to_z = Operation::transpose(Space::x_pencil, Space::z_pencil);

TEST_P(Waiting, StartWaitsForNoPeer) {
  for (const std::string& backend : backends()) {
    SCOPED_TRACE(backend);
    const Problem cube = problem({.dims = {9, 12, 12}, .options = "ghost=1,1,1 backend=" + backend});
    AnyPlan made = make_plan(cube);
    // The first transpose and the halo have never been prepared.
    for (const Operation operation :
         {to_z, to_z, Operation::forward(), Operation::halo(Space::physical, HaloMode::add)}) {
      Job job(cube, made, MPI_COMM_WORLD, operation, 1);
      one_rank_at_a_time([&] { made.start(operation, job.arguments()); });
      made.wait();
      EXPECT_EQ(job.faults(), "");
    }
  }
}

TEST_P(Waiting, TestAloneFinishesAnOperation) {
  detail::test_hooks().node_of = [](int rank) { return rank / 2; };
  for (const std::string& backend : backends()) {
    SCOPED_TRACE(backend);
    const Problem cube = problem({.dims = {9, 12, 12}, .options = "chunks=4 backend=" + backend});
    AnyPlan made = make_plan(cube);
    Job job(cube, made, MPI_COMM_WORLD, Operation::forward(), 1);
    expect_error(error_of([&] { made.test(); }), {"start"}, ErrorCode::invalid_state);
    one_rank_at_a_time([&] {
      made.start(job.operation(), job.arguments());
      if (!on_gpu() && rank_in() == 0) {
        EXPECT_EQ(made.test(), size_of() == 1);
      }
    });
    while (!made.test()) {
    }
    EXPECT_EQ(job.faults(), "");
    EXPECT_TRUE(made.test());
    made.wait();
    expect_error(error_of([&] { made.wait(); }), {"start"}, ErrorCode::invalid_state);
  }
}

TEST_P(Waiting, TheCallersMessagesMoveWhileARankWaits) {
  const Problem cube = problem({.dims = {9, 12, 12}, .options = "backend=direct"});
  AnyPlan made = make_plan(cube);
  Job job(cube, made, MPI_COMM_WORLD, Operation::forward(), 1);
  std::vector<char> long_message(4 << 20);
  const auto count = static_cast<int>(long_message.size());
  MPI_Request request = MPI_REQUEST_NULL;
  if (rank_in() == 0 && size_of() > 1) {
    MPI_Isend(long_message.data(), count, MPI_CHAR, 1, 0, MPI_COMM_WORLD, &request);
  } else if (rank_in() == 1) {
    MPI_Recv(long_message.data(), count, MPI_CHAR, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
  made.execute(job.operation(), job.arguments());
  made.synchronize();
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  EXPECT_EQ(job.faults(), "");
}

TEST_P(Waiting, PlansEndAloneAndInAnyOrder) {
  for (const std::string& backend : backends()) {
    SCOPED_TRACE(backend);
    const Problem cube = problem({.dims = {9, 12, 12}, .options = "backend=" + backend});
    std::array<std::optional<AnyPlan>, 2> plans{make_plan(cube), make_plan(cube)};
    Job job(cube, plans[0].value(), MPI_COMM_WORLD, Operation::forward(), 1);
    plans[0].value().execute(job.operation(), job.arguments());
    one_rank_at_a_time([&] {
      plans[rank_in() % 2].reset();
      plans[1 - rank_in() % 2].reset();
    });
    EXPECT_EQ(job.faults(), "");
  }
}

TEST_P(Waiting, ARankLearnsThatItsPeerIsGoneEvenWithoutChecks) {
  const Problem cube = problem({.dims = {9, 12, 12}, .options = "backend=direct check=false"});
  std::optional<AnyPlan> made = make_plan(cube);
  if (on_gpu() || size_of() == 1 || largest_of(size_of() - made->report().machine.ranks_per_node) > 0) {
    GTEST_SKIP() << "Needs CPU ranks on one node.";
  }
  Job job(cube, *made, MPI_COMM_WORLD, Operation::forward(), 1);
  if (rank_in() > 0) {
    expect_error(error_of([&] { made->execute(job.operation(), job.arguments()); }), {"destroyed its plan"},
                 ErrorCode::invalid_state);
  }
  made.reset();
}

/// The options of every back end, with and without checks, on a grid with two exchanges if there is one.
Words ways_to_wait(const Words& backends) {
  Words ways;
  for (const std::string& backend : backends) {
    for (const bool checks : {true, false}) {
      ways.push_back(fmt::format("backend={} check={}{}", backend, checks, pencil()));
    }
  }
  return ways;
}

TEST_P(Waiting, StartedPlansAreWaitedForInAnyOrder) {
  for (const std::string& options : ways_to_wait(backends())) {
    SCOPED_TRACE(options);
    const Problem cube = problem({.dims = {9, 12, 12}, .options = options});
    std::array plans{make_plan(cube), make_plan(cube)};
    const Operation to_x = Operation::transpose(Space::z_pencil, Space::x_pencil);
    const Operation to_y = Operation::transpose(Space::x_pencil, Space::y_pencil);
    // Both are prepared; then only the second, only the first, and neither.
    for (const std::array<Operation, 2> operations : {std::array{Operation::forward(), Operation::backward()},
                                                      {to_z, Operation::forward()},
                                                      {to_z, to_x},
                                                      {to_y, to_y}}) {
      std::array jobs{Job(cube, plans[0], MPI_COMM_WORLD, operations[0], 1),
                      Job(cube, plans[1], MPI_COMM_WORLD, operations[1], 2)};
      for (const int i : {0, 1}) {
        one_rank_at_a_time([&] { plans[i].start(operations[i], jobs[i].arguments()); });
      }
      plans[rank_in() % 2].wait();
      plans[1 - rank_in() % 2].wait();
      EXPECT_EQ(jobs[0].faults(), "");
      EXPECT_EQ(jobs[1].faults(), "");
    }
  }
}

TEST_P(Waiting, AWholeOperationMovesAStartedOne) {
  for (const std::string& options : ways_to_wait(backends())) {
    SCOPED_TRACE(options);
    const Problem cube = problem({.dims = {9, 12, 12}, .options = options});
    AnyPlan first = make_plan(cube);
    AnyPlan second = make_plan(cube);
    for (const Operation operation : {to_z, Operation::forward()}) {
      Job started(cube, first, MPI_COMM_WORLD, operation, 1);
      Job whole(cube, second, MPI_COMM_WORLD, Operation::backward(), 2);
      one_rank_at_a_time([&] { first.start(operation, started.arguments()); });
      if (rank_in() == 0) {
        first.wait();
      }
      second.execute(whole.operation(), whole.arguments());
      if (rank_in() > 0) {
        first.wait();
      }
      EXPECT_EQ(started.faults(), "");
      EXPECT_EQ(whole.faults(), "");
    }
  }
}

TEST_P(Waiting, TheCallersCollectivesMayStandBetweenStartAndWait) {
  const auto meet = [] {
    if (on_gpu()) {
      detail::cuda().synchronize_device();
    }
    MPI_Barrier(MPI_COMM_WORLD);
  };
  for (const std::string& backend : backends()) {
    SCOPED_TRACE(backend);
    const Problem cube = problem({.dims = {9, 12, 12}, .options = "backend=" + backend});
    AnyPlan first = make_plan(cube);
    AnyPlan second = make_plan(cube);
    for (int round = 0; round < 2; ++round) {  // The second plan's transpose is prepared in the first.
      Job forward(cube, first, MPI_COMM_WORLD, Operation::forward(), 1);
      Job transpose(cube, second, MPI_COMM_WORLD, to_z, 2);
      one_rank_at_a_time([&] {
        first.start(forward.operation(), forward.arguments());
        second.start(to_z, transpose.arguments());
      });
      meet();
      first.wait();
      meet();
      second.test();
      meet();
      second.wait();
      EXPECT_EQ(forward.faults(), "");
      EXPECT_EQ(transpose.faults(), "");
    }
  }
}

TEST_P(Waiting, BuffersAreHeldUntilTheirMessagesHaveEnded) {
  for (const std::string options : {" check=true chunks=6", " check=false"}) {
    const Problem cube = problem({.dims = {64, 24, 24}, .options = "backend=p2p" + options + pencil()});
    for (const int tests : {0, 1, 2, -1}) {  // The last round waits.
      std::optional<AnyPlan> made = make_plan(cube);
      auto job = std::make_shared<Job>(cube, *made, MPI_COMM_WORLD, Operation::forward(), 1);
      const std::weak_ptr<Job> watched = job;
      made->start(job->operation(), job->arguments());
      made->keep_while_started(std::move(job));
      EXPECT_FALSE(watched.expired());
      for (int test = 0; test < tests; ++test) {
        one_rank_at_a_time([&] { made->test(); });
      }
      if (tests < 0) {
        made->wait();
        EXPECT_TRUE(watched.expired());
      }
      made.reset();
      while (largest_of(Index{watched.expired() ? 0 : 1}) > 0) {
        detail::release_settled();
      }
    }
  }
}

TEST_P(Waiting, ARankThatGivesUpHalfwayLeavesNoPeerWaiting) {
  if (size_of() == 1) {
    GTEST_SKIP() << "Needs 2 ranks.";
  }
  const Problem cube = problem({.dims = {64, 24, 24}, .options = "backend=p2p chunks=6" + slab()});
  std::optional<AnyPlan> made = make_plan(cube);
  Job job(cube, *made, MPI_COMM_WORLD, Operation::forward(), 1);
  made->start(job.operation(), job.arguments());
  if (rank_in() == 0) {
    EXPECT_FALSE(made->test());
    made.reset();
  }
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank_in() > 0) {
    expect_error(error_of([&] { made->wait(); }), {"destroyed its plan"}, ErrorCode::invalid_state);
  }
  MPI_Barrier(MPI_COMM_WORLD);
}

/// A plan that runs a few Jobs over and over, and keeps every output. A plan gives the same bits every time.
class Repeater {
 public:
  Repeater(Problem problem, Index rounds) : problem_(std::move(problem)), plan_(make_plan(problem_)) {
    Index most_bytes = 0;
    for (const Operation operation : {Operation::forward(), Operation::forward(), Operation::backward(),
                                      Operation::convolve(), Operation::convolve(), to_z, to_z}) {
      Job& job = jobs_.emplace_back(problem_, plan_, MPI_COMM_WORLD, operation, jobs_.size());
      plan_.execute(operation, job.arguments());
      EXPECT_EQ(job.faults(), "");
      right_.push_back(job.output().download());
      most_bytes = std::max(most_bytes, job.output().bytes());
    }
    kept_ = Buffer<std::byte>(problem_.options.device, most_bytes * rounds);
  }

  void begin(Random& random) {
    history_.push_back(random.next() % jobs_.size());
    Job& job = jobs_[history_.back()];
    in_flight_ = random.one_in(2);
    in_flight_ ? plan_.start(job.operation(), job.arguments()) : plan_.execute(job.operation(), job.arguments());
  }

  void nudge() { in_flight_ = in_flight_ && !plan_.test(); }

  /// Keeps the output without waiting for the GPU.
  void end() {
    if (std::exchange(in_flight_, false)) {
      plan_.wait();
    }
    Guarded& output = jobs_[history_.back()].output();
    if (kept_.device() == Device::cuda) {
      detail::cuda().copy(kept_.data() + kept_bytes_, output.data(), output.bytes(), nullptr);
    } else {
      std::copy_n(output.data(), output.bytes(), kept_.data() + kept_bytes_);
    }
    kept_bytes_ += output.bytes();
  }

  [[nodiscard]] int wrong_rounds() {
    const std::vector<std::byte> kept = kept_.to_host();
    auto next = kept.begin();
    int wrong = 0;
    for (const std::size_t job : history_) {
      const Guarded& output = jobs_[job].output();
      wrong += std::equal(next, next + output.bytes(), right_[job].begin() + output.front()) ? 0 : 1;
      next += output.bytes();
    }
    return wrong;
  }

 private:
  Problem problem_;
  AnyPlan plan_;
  std::vector<Job> jobs_;
  std::vector<Guarded::Bytes> right_;
  Buffer<std::byte> kept_;
  Index kept_bytes_ = 0;
  std::vector<std::size_t> history_;
  bool in_flight_ = false;
};

// DTFFT_TEST_ROUNDS makes it a soak.
TEST_P(Waiting, SeveralLivePlansRunBackToBackUnderDelays) {
  const Index rounds = from_environment("DTFFT_TEST_ROUNDS", size_of() > 4 ? 10 : 60);
  const std::string pencils = size_of() % 2 == 0 ? fmt::format(" grid=2x{}", size_of() / 2) : "";
  std::deque<Repeater> plans;
  const auto add = [&](const std::string& options) {
    plans.emplace_back(problem({.dims = {10, 12, 12}, .options = options}), rounds);
  };
  add("backend=direct");
  add("backend=direct graph=off" + pencils);
  add("backend=p2p chunks=4");
  detail::test_hooks().node_of = [](int rank) { return rank / 2; };
  add("backend=direct chunks=4" + pencils);
  add("backend=direct chunks=3");

  Random alike(from_environment("DTFFT_TEST_SEED", 1));
  Random own(alike.next() + rank_in());
  const auto linger = [&] { own.one_in(12) ? usleep(own.between(0, 300)) : 0; };
  detail::test_hooks().before_step = linger;
  for (Index round = 0; round < rounds; ++round) {
    for (Repeater& plan : plans) {
      linger();
      plan.begin(alike);
    }
    for (Repeater& plan : plans) {
      plans[own.next() % plans.size()].nudge();
      if (own.one_in(2)) {
        plan.nudge();
      }
      plan.end();
    }
  }
  for (Repeater& plan : plans) {
    EXPECT_EQ(plan.wrong_rounds(), 0);
  }
}

}  // namespace
}  // namespace dtfft::test
