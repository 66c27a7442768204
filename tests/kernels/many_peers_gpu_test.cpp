// Stages whose lines lie in hundreds of blocks: their arguments by NVRTC, and their results on a GPU.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include "backends/fft/native_gpu/lowering.hpp"
#include "kernels/fft/gpu/line_kernel.hpp"
#include "kernels/optimizer/line_optimizer.hpp"
#include "kernels/peer_stage.hpp"

namespace dtfft::test {
namespace {

detail::LineChoice default_choice_for(const detail::LineList& list, const detail::GpuProfile& gpu) {
  return detail::rank_default_line_kernels(list, gpu).front().choice;
}

TEST(ManyPeersForTheGpu, ArgumentsAreAsSmallAsTheHostSays) {
  const detail::GpuProfile gpu = detail::named_gpu("h100");
  for (const int mapped_peers : {8, 300}) {
    const detail::PeerCase one{1, {8, 320, 2, 1}, Precision::float32, 300, mapped_peers};
    const detail::LineList list = line_passes(one.schedule(gpu).stages.front()).front();
    const std::string check = fmt::format("static_assert(sizeof(Spec::Arguments) == {});\n", list.argument_bytes());
    EXPECT_FALSE(detail::Compiler(90).cubin(line_source(list, default_choice_for(list, gpu)) + check)->empty());
    EXPECT_LE(list.argument_bytes(), 4096);
  }
}

/// The kernels of a PeerStage, and two places for its Areas.
class BoundPeerStage {
 public:
  explicit BoundPeerStage(const detail::PeerCase& one, const detail::GpuProfile& gpu = detail::cuda().profile())
      : stage_(one, gpu) {
    detail::SharedTables tables;
    for (const detail::LineList& list : line_passes(stage_.stage())) {
      kernels_.emplace_back(list, default_choice_for(list, gpu), detail::Compiler(gpu.capability), tables);
    }
    for (detail::Memory& memory : places_) {
      memory = detail::allocate(Device::cuda, std::ssize(stage_.memory));
    }
  }

  [[nodiscard]] detail::Stream stream() const { return stream_.get(); }

  void run_in(int place) {
    for (detail::LineKernel& kernel : kernels_) {
      kernel.run(stage_.addresses(places_[place].get()), {}, stream());
    }
  }

  void expect_right_in(int place, const std::function<void()>& run) {
    std::vector<std::byte> after(stage_.memory.size());
    detail::cuda().copy(places_[place].get(), stage_.memory.data(), std::ssize(after), stream());
    run();
    detail::cuda().copy(after.data(), places_[place].get(), std::ssize(after), stream());
    detail::cuda().synchronize(stream());
    stage_.expect_transformed(after);
  }

  void expect_right_in(int place) {
    expect_right_in(place, [&] { run_in(place); });
  }

 private:
  PeerStage stage_;
  std::vector<detail::LineKernel> kernels_;
  std::array<detail::Memory, 2> places_;
  detail::GpuObject stream_ = detail::cuda().make_stream();
};

class ManyPeersOnTheGpu : public testing::Test {
 protected:
  void SetUp() override {
    if (!detail::why_no_gpu().empty()) {
      GTEST_SKIP() << detail::why_no_gpu();
    }
  }
};

TEST_F(ManyPeersOnTheGpu, EvenAndUnevenBlocksAreScatteredAndGathered) {
  for (const int axis : {1, 2}) {
    for (const auto& [length, precision] : {std::pair{1024, Precision::float32}, std::pair{1000, Precision::float64}}) {
      const detail::Point count = detail::Box{{}, {19, 2, 2, 2}}.with(axis, 0, length).count;
      BoundPeerStage({axis, count, precision, 512, 8}).expect_right_in(0);
    }
  }
}

TEST_F(ManyPeersOnTheGpu, LongLinesAreScatteredAndGatheredByClustersOrInTwoPasses) {
  detail::GpuProfile without_clusters = detail::cuda().profile();
  without_clusters.multiprocessors = 1;
  for (const int axis : {1, 2}) {
    const detail::Point count = detail::Box{{}, {4, 2, 2, 1}}.with(axis, 0, 8192).count;
    BoundPeerStage({axis, count, Precision::float32, 500, 8}).expect_right_in(0);
    BoundPeerStage({axis, count, Precision::float32, 500, 8}, without_clusters).expect_right_in(0);
  }
}

TEST_F(ManyPeersOnTheGpu, CallsAndGraphsEachFindTheirOwnAreas) {
  for (const int mapped_peers : {8, 512}) {
    BoundPeerStage bound({1, {4, 1000, 2, 1}, Precision::float64, 512, mapped_peers});
    for (const int place : {0, 0, 1, 0}) {
      bound.expect_right_in(place);
    }
    const detail::GpuGraph graph = detail::cuda().capture(bound.stream(), [&] { bound.run_in(0); });
    for (int turn = 0; turn < 2; ++turn) {
      bound.expect_right_in(1);
      bound.expect_right_in(0, [&] { detail::cuda().launch(graph, bound.stream()); });
    }
  }
}

}  // namespace
}  // namespace dtfft::test
