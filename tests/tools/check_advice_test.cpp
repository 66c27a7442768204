// The advice of `dtfft check`, for machines on paper.
#include <gmock/gmock.h>

#include "check/advice.hpp"

namespace dtfft::cli {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// Two nodes, each with two bound ranks and two linked GPUs.
class CheckAdvice : public testing::Test {
 protected:
  CheckAdvice() {
    for (const int first : {0, 2}) {
      const std::string host = "node" + std::to_string(first / 2);
      const std::vector<std::string> gpus{host + "a", host + "b"};
      findings_.survey.nodes.push_back({host,
                                        Index{64} << 30,
                                        {{first, {host, first, {0, 1}, gpus[0], gpus, {gpus[1]}}},
                                         {first + 1, {host, first, {2, 3}, gpus[1], gpus, {gpus[0]}}}}});
    }
    findings_.survey.system.gpu_backends = {{"nccl", false, "not in this build"}, {"p2p", true, ""}};
  }

  RankInfo& rank(int number) { return findings_.survey.nodes[number / 2].ranks.at(number); }

  void timed(const std::string& backend, double bytes_per_second) {
    findings_.outcomes.push_back({.check = {.name = "", .device = Device::cuda, .backend = backend},
                                  .measured = {.bytes_per_second = bytes_per_second}});
  }

  [[nodiscard]] std::vector<std::string> advice() const { return advice_on(findings_); }

  Findings findings_{.ranks = 4};
};

TEST_F(CheckAdvice, ASoundMachineGetsNone) {
  timed("nccl", 20e9);
  timed("p2p", 25e9);
  EXPECT_THAT(advice(), IsEmpty());
}

TEST_F(CheckAdvice, Binding) {
  rank(3).cpus = {0, 1};
  EXPECT_THAT(advice(), ElementsAre(HasSubstr("On node1, ranks may run on each other's CPUs")));
  rank(2).cpus = rank(3).cpus = {5};
  EXPECT_THAT(advice(), ElementsAre(HasSubstr("ranks 2-3 have only CPUs 5")));
}

TEST_F(CheckAdvice, AContainersSharedMemoryIsMentionedOnce) {
  for (Node& node : findings_.survey.nodes) {
    node.shared_memory_bytes = Index{64} << 20;
  }
  EXPECT_THAT(advice(), ElementsAre(HasSubstr("On node0, /dev/shm has only 64.00 MiB")));
}

TEST_F(CheckAdvice, SharedAndIdleGpus) {
  rank(2).gpus.emplace_back("idle");
  EXPECT_THAT(advice(),
              ElementsAre(testing::EndsWith("use 2 of the 3 GPUs that they see. Start one rank for each GPU.")));
  rank(3).gpu = rank(2).gpu;
  EXPECT_THAT(advice(), ElementsAre(HasSubstr("cannot use NCCL")));
}

TEST_F(CheckAdvice, PeersThatAreUnlinkedOrHidden) {
  rank(3).peer_gpus = {};
  EXPECT_THAT(advice(), ElementsAre(HasSubstr("rank 3 has no peer access to that of rank 2")));
  rank(3).gpus = {rank(3).gpu};
  EXPECT_THAT(advice(), ElementsAre(HasSubstr("rank 3 cannot see the GPU of rank 2")));
}

TEST_F(CheckAdvice, RanksWithoutAGpuMatterOnlyIfOthersHaveOne) {
  const auto take_gpus_from = [&](int first) {
    for (const int number : {first, first + 1}) {
      rank(number).gpu = "";
      rank(number).gpus = rank(number).peer_gpus = {};
    }
  };
  take_gpus_from(2);
  EXPECT_THAT(advice(), ElementsAre(HasSubstr("Ranks 2-3 see no GPU")));
  take_gpus_from(0);
  EXPECT_THAT(advice(), IsEmpty());
}

TEST_F(CheckAdvice, StagingMattersOnlyBetweenNodes) {
  findings_.survey.system.gpu_backends.back().detail = "through pinned host memory";
  EXPECT_THAT(advice(), ElementsAre(HasSubstr("DTFFT_GPU_AWARE_MPI=on")));
  findings_.survey.nodes.pop_back();
  EXPECT_THAT(advice(), IsEmpty());
}

TEST_F(CheckAdvice, DirectWithoutNcclIsSlowerThanACudaAwareMpi) {
  findings_.survey.system.gpu_backends.push_back({"direct", true, "through pinned host memory"});
  EXPECT_THAT(advice(), ElementsAre(HasSubstr("DTFFT_BACKEND=p2p")));
}

TEST_F(CheckAdvice, NcclNeedsASecondCpuBetweenNodes) {
  rank(3).cpus = {2};
  EXPECT_THAT(advice(), IsEmpty());
  findings_.survey.system.gpu_backends.front() = {"nccl", true, ""};
  EXPECT_THAT(advice(), ElementsAre(HasSubstr("rank 3 has one CPU")));
}

TEST_F(CheckAdvice, SlingshotNeedsMatchingInSoftware) {
  findings_.survey.has_slingshot = true;
  EXPECT_THAT(advice(), ElementsAre(HasSubstr("FI_CXI_RX_MATCH_MODE=hybrid")));
  findings_.survey.environment["FI_CXI_RX_MATCH_MODE"] = "software";
  EXPECT_THAT(advice(), IsEmpty());
}

TEST_F(CheckAdvice, TheUsersOwnSizeCountsBeforeTransposes) {
  const auto add = [&](const std::string& pinned, const Measured& measured) {
    findings_.outcomes.push_back(
        {.check = {.name = "", .device = Device::cuda, .backend = pinned}, .measured = measured});
  };
  timed("direct", 2e9);
  timed("p2p", 20e9);
  add("", {.chosen_backend = "direct"});
  add("p2p", {.transform_seconds = 4});
  add("nccl", {.transform_seconds = 2});
  add("direct", {.transform_seconds = 3});
  add("", {.transform_seconds = 3, .chosen_backend = "direct"});
  EXPECT_THAT(advice(), ElementsAre(HasSubstr("took direct, but nccl was 1.5 times as fast")));
}

TEST_F(CheckAdvice, ASlowBackEnd) {
  timed("nccl", 2e9);
  timed("p2p", 20e9);
  EXPECT_THAT(advice(), ElementsAre(HasSubstr("may be using TCP")));
  findings_.outcomes.push_back({.check = {.name = "", .device = Device::cuda}, .measured = {.chosen_backend = "nccl"}});
  EXPECT_THAT(advice().back(), HasSubstr("took nccl, but p2p was 10.0 times as fast. Try DTFFT_BACKEND=p2p"));
}

TEST_F(CheckAdvice, TheTableShowsWhoSharesAGpuAndWhoReachesWhom) {
  rank(3) = rank(2);
  const std::string text = survey_text(findings_.survey);
  EXPECT_THAT(text, testing::ContainsRegex("node0 +64.00 GiB +0 +0-1 +node0a +1\n +1 +2-3 +node0b +0\n"));
  EXPECT_THAT(text, testing::ContainsRegex("node1 +64.00 GiB +2-3 +0-1 +node1a\n"));
  EXPECT_EQ(ranges_text(std::vector{0, 1, 2, 5, 7, 8}), "0-2,5,7-8");
}

}  // namespace
}  // namespace dtfft::cli
