// A call that one rank refuses, makes differently or stays away from is an error on all.
#include <sys/wait.h>
#include <unistd.h>

#include <stdexcept>

#include "io/files_fixture.hpp"

namespace dtfft::test {
namespace {

class CallsOnFiles : public Files {
 protected:
  void SetUp() override {
    if (size_of() == 1) {
      GTEST_SKIP() << "It takes two ranks.";
    }
    checkpoint(1);
  }

  [[nodiscard]] Writer second_checkpoint() const {
    Writer writer(MPI_COMM_WORLD, folder.path("a.h5"));
    writer.write("u", plan, Space::physical, field);
    writer.set_attribute("step", 2);
    return writer;
  }

  /// The call must fail, and so must a commit after it.
  void expect_given_up(const std::function<void(Writer&)>& call, const Words& words) const {
    Writer writer = second_checkpoint();
    expect_shared_error([&] { call(writer); }, words);
    expect_shared_error([&] { writer.commit(); }, words, ErrorCode::invalid_state);
    expect_only_checkpoint(1);
  }

  const bool is_last = rank_in() == size_of() - 1;
  const std::string last = fmt::format("rank {}", size_of() - 1);
};

TEST_F(CallsOnFiles, AWriterOnWhichRanksDifferNeverCommits) {
  expect_given_up(
      [&](Writer& writer) {
        if (is_last) {
          writer.commit();
        } else {
          writer.write("v", plan, Space::physical, field);
        }
      },
      {last, "Writer::commit", "Writer::write"});
  expect_given_up([&](Writer& writer) { writer.set_attribute(is_last ? "a" : "b", 1); }, {last, "a of /", "b of /"});
  expect_given_up([&](Writer& writer) { writer.write("v", plan, static_cast<Space>(is_last ? 99 : 0), field); },
                  {last, "99"});
  expect_given_up(
      [&](Writer& writer) {
        if (is_last) {
          writer.agree(Error(ErrorCode::invalid_argument, "the solver diverged."));
        } else {
          writer.commit();
        }
      },
      {last, "diverged"});
}

TEST_F(CallsOnFiles, RanksMustGiveTheSamePlan) {
  const Plan<std::complex<float>> single(MPI_COMM_WORLD, {5, 4, 3});
  const Plan<Complex> other_grid(MPI_COMM_WORLD, {5, 4, 3}, {.grid = Grid{size_of(), 1}});
  const Plan<Complex> slabs(MPI_COMM_WORLD, {5, 4, 3}, {.grid = Grid{1, size_of()}});
  std::vector<Complex> room(60);
  const AnyPlan& usual = slabs;
  expect_given_up([&](Writer& writer) { writer.write("v", is_last ? single : usual, Space::physical, room.data()); },
                  {last, "single", "double"});
  expect_given_up(
      [&](Writer& writer) { writer.write("v", is_last ? other_grid : usual, Space::physical, room.data()); },
      {"same plan"});
  expect_shared_error([&] { open().read("u", is_last ? single : usual, Space::physical, room.data()); },
                      {last, "single", "double"}, ErrorCode::mismatch);
}

TEST_F(CallsOnFiles, RanksMustOpenAFileAlike) {
  const std::string name = folder.path("a.h5");
  expect_shared_error([&] { Writer(MPI_COMM_WORLD, name, is_last ? hdf5::Existing::append : hdf5::Existing::replace); },
                      {last, "append", "replace"}, ErrorCode::mismatch);
  expect_shared_error(
      [&] {
        if (is_last) {
          const Reader reader(MPI_COMM_WORLD, name);
        } else {
          const Writer writer(MPI_COMM_WORLD, name);
        }
      },
      {last, "Reader", "Writer"}, ErrorCode::mismatch);
}

TEST_F(CallsOnFiles, ARankThatUnwindsPastItsWriterIsNamed) {
  for (const int leaver : {0, size_of() - 1}) {
    const std::optional<Error> error = error_of([&] {
      Writer writer = second_checkpoint();
      if (rank_in() == leaver) {
        throw Error(ErrorCode::invalid_argument, "its own.");
      }
      writer.commit();
    });
    expect_error(error, rank_in() == leaver ? Words{"its own"} : Words{fmt::format("rank {}", leaver), "exception"});
    expect_only_checkpoint(1);
  }
}

TEST_F(CallsOnFiles, ClosingWaitsForNoRank) {
  std::optional<Reader> reader = open();
  if (is_last) {
    reader.reset();
  }
  MPI_Barrier(MPI_COMM_WORLD);
  for (int call = 0; reader && call < 2; ++call) {
    expect_error(error_of([&] { (void)reader->datasets(); }), {last, "destroyed its Reader"});
  }
}

TEST_F(CallsOnFiles, AfterARefusedReadTheNextIsRight) {
  make("a.h5", [&](hid_t file) {
    add(file, "u");
    add_attribute(file, "/", "unit", "K");
  });
  const Reader reader = open();
  expect_shared_error(
      [&] {
        if (is_last) {
          (void)reader.sources();
        } else {
          reader.read("u", plan, Space::physical, field);
        }
      },
      {last, "Reader::sources", "Reader::read"}, ErrorCode::mismatch);
  std::vector<float> wrong(1000);
  const hdf5::FieldMemory<void> right = field;
  expect_shared_error([&] { reader.read("u", plan, Space::physical, is_last ? wrong : right); }, {last, "4 bytes"});
  expect_shared_error([&] { (void)reader.attribute<std::string>(is_last ? "age" : "unit"); }, {last, "'age'"});
  reader.read("u", plan, Space::physical, field);
  expect_counting("u");
}

TEST_F(CallsOnFiles, AForkedChildThatDestroysItsWriterHarmsNoRank) {
  std::optional<Writer> writer = second_checkpoint();
  const pid_t child = fork();
  if (child == 0) {
    writer.reset();
    _exit(0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  writer->commit();
  expect_only_checkpoint(2);
}

}  // namespace
}  // namespace dtfft::test
