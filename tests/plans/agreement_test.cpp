// A call that one rank refuses, or on which ranks differ, fails on all of them, and the next call is right.
#include <unistd.h>

#include <dtfft/plan.hpp>

#include "support/on_device.hpp"

namespace dtfft::test {
namespace {

class Agreement : public OnDevice {
 protected:
  void SetUp() override {
    OnDevice::SetUp();
    if (!IsSkipped() && size_of() == 1) {
      GTEST_SKIP() << "Needs 2 ranks.";
    }
  }

  static bool is_culprit() { return rank_in() == size_of() - 1; }
  static std::string culprit() { return fmt::format("rank {}", size_of() - 1); }

  /// Calls `test` with a plan whose ranks share a node, and with one whose ranks agree through messages.
  static void with_plans(const std::string& options, const std::function<void(const Problem&, AnyPlan&)>& test) {
    for (const bool one_node : {true, false}) {
      SCOPED_TRACE(options + (one_node ? "" : ", on several nodes"));
      detail::test_hooks().node_of = [=](int rank) { return one_node || rank > 0 ? 0 : 1; };
      const Problem cube = problem({.dims = {9, 12, 12}, .options = options});
      AnyPlan made = make_plan(cube);
      test(cube, made);
      Job next(cube, made, MPI_COMM_WORLD, Operation::backward(), 7);
      made.execute(next.operation(), next.arguments());
      EXPECT_EQ(next.faults(), "");
    }
  }

  static Arguments short_on_one_rank(Job& job) {
    Arguments arguments = job.arguments();
    if (is_culprit()) {
      arguments.in_size = arguments.out_size = 1;
    }
    return arguments;
  }

  const Operation to_y_ = Operation::transpose(Space::x_pencil, Space::y_pencil);
};
INSTANTIATE_TEST_SUITE_P(Cpu, Agreement, testing::Values(Device::cpu));
INSTANTIATE_TEST_SUITE_P(Cuda, Agreement, testing::Values(Device::cuda));

TEST_P(Agreement, OneRanksShortBufferFailsEveryKindOfCall) {
  for (const std::string& backend : backends()) {
    with_plans("backend=" + backend, [&](const Problem& cube, AnyPlan& made) {
      const Words words{culprit() + ":", "has 1 elements"};
      for (const Operation operation : {Operation::forward(), to_y_}) {
        Job job(cube, made, MPI_COMM_WORLD, operation, 1);
        const Arguments wrong = short_on_one_rank(job);
        expect_shared_error([&] { made.execute(operation, wrong); }, words, ErrorCode::invalid_argument);
        expect_shared_error([&] { made.profile(operation, wrong); }, words, ErrorCode::invalid_argument);

        std::optional<Error> error;
        one_rank_at_a_time([&] { error = error_of([&] { made.start(operation, wrong); }); });
        EXPECT_EQ(error.has_value(), is_culprit());
        expect_shared_error([&] { made.wait(); }, words, ErrorCode::invalid_argument);

        made.start(operation, job.arguments());
        made.wait();
        EXPECT_EQ(job.faults(), "");
      }
    });
  }
}

TEST_P(Agreement, ARefusedCallCanBeRepeatedOnItsInput) {
  for (const std::string options : {"in_place=true", "preserve_input=false", "ghost=1,1,1"}) {
    with_plans(options + " backend=p2p", [&](const Problem& cube, AnyPlan& made) {
      const bool adds = !cube.options.ghost.empty();
      const Operation operation = adds ? Operation::halo(Space::physical, HaloMode::add) : Operation::forward();
      made.prepare(operation);
      Job job(cube, made, MPI_COMM_WORLD, operation, 1, {.in_place = cube.options.in_place});
      const Arguments wrong = short_on_one_rank(job);
      expect_shared_error([&] { made.execute(operation, wrong); }, {culprit()});
      one_rank_at_a_time([&] { error_of([&] { made.start(operation, wrong); }); });
      expect_shared_error([&] { made.wait(); }, {culprit()});
      made.execute(operation, job.arguments());
      EXPECT_EQ(job.faults(), "");
    });
  }
}

TEST_P(Agreement, DifferentCallsAreNamed) {
  with_plans("ghost=1,1,1", [&](const Problem& cube, AnyPlan& made) {
    const auto expect_mismatch = [](const std::function<void()>& usual, const std::function<void()>& odd, Words words) {
      words.insert(words.end(), {"rank 0", culprit()});
      expect_shared_error(is_culprit() ? odd : usual, words, ErrorCode::mismatch);
    };
    Job there(cube, made, MPI_COMM_WORLD, Operation::forward(), 1);
    Job back(cube, made, MPI_COMM_WORLD, Operation::backward(), 2);
    const auto forward = [&] { made.execute(there.operation(), there.arguments()); };
    expect_mismatch(forward, [&] { made.execute(back.operation(), back.arguments()); }, {"forward", "backward"});
    expect_mismatch(forward, [&] { made.prepare(Operation::forward()); }, {"prepare"});
    expect_mismatch(forward, [&] { made.agree("gather"); }, {"gather"});
    expect_mismatch(forward, [&] { made.set_workspace(nullptr, 0); }, {"set_workspace"});
    expect_mismatch([&] { made.prepare(Operation::forward()); }, [&] { made.prepare(to_y_); }, {"transpose"});

    Job halo(cube, made, MPI_COMM_WORLD, Operation::halo(Space::physical, HaloMode::fill), 3);
    const auto fill = [&](Sides sides) {
      Arguments arguments = halo.arguments();
      arguments.sides = sides;
      made.start(halo.operation(), arguments);
      made.wait();
    };
    fill(Sides::x_low);
    fill(Sides::y_high);
    expect_mismatch([&] { fill(Sides::x_low); }, [&] { fill(Sides::y_high); }, {"x low", "y high"});
  });
}

TEST_P(Agreement, ARankMayRefuseManyStartsAheadOfTheOthers) {
  with_plans("", [&](const Problem& cube, AnyPlan& made) {
    Job job(cube, made, MPI_COMM_WORLD, Operation::forward(), 1);
    usleep(is_culprit() ? 0 : 20000);
    for (int call = 0; call < 40; ++call) {
      const std::string cause = fmt::format("the cause of call {}.", call);
      const auto start_and_wait = [&] {
        if (is_culprit()) {
          made.refuse_start(Error(ErrorCode::io, cause));
        }
        made.start(job.operation(), job.arguments());
        made.wait();
      };
      expect_error(error_of(start_and_wait), {culprit(), cause}, ErrorCode::io);
    }
  });
}

TEST_P(Agreement, ACallBeforeTheWaitFailsOnAllAndSparesTheStartedOne) {
  with_plans("", [&](const Problem& cube, AnyPlan& made) {
    Job job(cube, made, MPI_COMM_WORLD, Operation::forward(), 1);
    made.start(job.operation(), job.arguments());
    if (!is_culprit()) {
      made.wait();
    }
    expect_shared_error([&] { made.execute(job.operation(), job.arguments()); }, {culprit(), "wait()"});
    if (is_culprit()) {
      made.wait();
    }
    EXPECT_EQ(job.faults(), "");
  });
}

TEST_P(Agreement, ALongCauseIsCutBetweenCharacters) {
  with_plans("", [&](const Problem& /*cube*/, AnyPlan& made) {
    std::string cause;
    for (int i = 0; i < 400; ++i) {
      cause += "é";
    }
    expect_shared_error([&] { made.refuse(Error(ErrorCode::io, cause)); }, {"rank 0: é", "é..."});
  });
}

TEST_P(Agreement, TheTypedPlansOwnChecksReachAllRanks) {
  Plan<double> typed(MPI_COMM_WORLD, {6, 12, 12}, {.device = GetParam()});
  auto in = typed.allocate_physical();
  auto out = typed.allocate_spectral();
  expect_shared_error(
      [&] {
        is_culprit() ? typed.forward_many({in, in}, {out}) : typed.forward_many({in}, {out});
      },
      {culprit(), "2 inputs"});
  typed.forward(in, out);
}

TEST_P(Agreement, MakingAPlanNamesTheRankThatRefusesIt) {
  const auto create = [] {
    if (is_culprit()) {
      AnyPlan::refuse_creation(MPI_COMM_WORLD, Error(ErrorCode::io, "a layer's cause."));
    }
    plan({.dims = {8, 8}});
  };
  expect_shared_error(create, {culprit() + ": a layer's cause."}, ErrorCode::io);
  expect_shared_error(
      [] {
        AnyPlan(MPI_COMM_WORLD, {8, is_culprit() ? 0 : 8}, Kind::c2c, Precision::float64);
      },
      {culprit()});
}

TEST_P(Agreement, ARankThatHasDestroyedItsPlanFailsAllLaterCalls) {
  for (const bool one_node : {true, false}) {
    detail::test_hooks().node_of = [=](int rank) { return one_node ? 0 : rank; };
    const Problem cube = problem({.dims = {9, 12, 12}, .options = "backend=p2p"});
    std::optional<AnyPlan> made = make_plan(cube);
    Job job(cube, *made, MPI_COMM_WORLD, Operation::forward(), 1);
    for (int call = 0; call < 20 && !is_culprit(); ++call) {
      expect_error(error_of([&] { made->execute(job.operation(), job.arguments()); }),
                   {culprit(), "destroyed its plan"}, ErrorCode::invalid_state);
    }
    made.reset();
  }
}

TEST_P(Agreement, ARankThatGivesUpAStartedOperationFailsTheOthersWait) {
  for (const bool one_node : {true, false}) {
    detail::test_hooks().node_of = [=](int rank) { return one_node ? 0 : rank; };
    const Problem cube = problem({.dims = {9, 12, 12}, .options = "backend=p2p"});
    std::optional<AnyPlan> made = make_plan(cube);
    Job job(cube, *made, MPI_COMM_WORLD, Operation::forward(), 1);
    made->start(job.operation(), job.arguments());
    if (!is_culprit()) {
      expect_error(error_of([&] { made->wait(); }), {culprit(), "destroyed its plan"}, ErrorCode::invalid_state);
    }
    made.reset();
  }
}

TEST_P(Agreement, WithoutChecksARankRepeatsItsCallAlone) {
  with_plans("check=false", [&](const Problem& cube, AnyPlan& made) {
    Job job(cube, made, MPI_COMM_WORLD, Operation::forward(), 1);
    if (is_culprit()) {
      expect_error(error_of([&] { made.execute(job.operation(), short_on_one_rank(job)); }), {"has 1 elements"});
    }
    made.execute(job.operation(), job.arguments());
    EXPECT_EQ(job.faults(), "");
  });
}

}  // namespace
}  // namespace dtfft::test
