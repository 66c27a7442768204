// What plans do on machines that the tests do not have, which hooks and MPI's profiling interface stand in for.
#include <gmock/gmock.h>

#include <dtfft/plan.hpp>
#include <dtfft/report.hpp>
#include <dtfft/system.hpp>
#include <map>
#include <thread>

#include "plans/faulty_mpi.hpp"
#include "runtime/gpu/peer_links.hpp"
#include "runtime/mpi/underlay.hpp"
#include "support/on_device.hpp"

namespace dtfft::test {
namespace {

using detail::test_hooks;
using testing::HasSubstr;

class Clusters : public OnDevice {
 protected:
  void TearDown() override { mpi_misbehaves = nullptr; }

  static std::string without_direct() { return backends().back() == "nccl" ? "nccl" : "p2p"; }

  /// The back end of a default plan, which is right and has run nothing before its first call. Rank 0 logs `remark`.
  static std::string default_backend(const std::string& remark = "") {
    const Case test{.dims = {9, 8, 8}, .options = "log=plan"};
    int steps = 0;
    test_hooks().before_step = [&] { ++steps; };
    testing::internal::CaptureStderr();
    AnyPlan made = plan(test);
    const std::string log = testing::internal::GetCapturedStderr();
    test_hooks().before_step = nullptr;
    EXPECT_EQ(steps, 0);
    EXPECT_THAT(log, HasSubstr(rank_in() == 0 ? remark : ""));
    check(test, made);
    return made.report().backend;
  }

  static bool measuring_tries_direct() {
    bool has_tried = false;
    test_hooks().spoils = [&](std::string_view choice) {
      has_tried = has_tried || contains(choice, "direct");
      return false;
    };
    plan({.dims = {8, 8, 8}, .options = "effort=patient chunks=1 fusion=none engine=auto graph=off" + slab()});
    test_hooks().spoils = nullptr;
    return has_tried;
  }
};
INSTANTIATE_TEST_SUITE_P(Cpu, Clusters, testing::Values(Device::cpu));
INSTANTIATE_TEST_SUITE_P(Cuda, Clusters, testing::Values(Device::cuda));

TEST_P(Clusters, TheDefaultTakesDirectBetweenGpusOnlyOverNvlink) {
  EXPECT_EQ(default_backend(), "direct");
  test_hooks().gpus_are_distinct = true;
  EXPECT_EQ(default_backend("there is no NVLink"), without_direct());
  EXPECT_TRUE(measuring_tries_direct());

  test_hooks().gpus_have_nvlink = true;
  int nccl_starts = 0;
  test_hooks().fails = [&](std::string_view what) {
    nccl_starts += what == "starting NCCL" ? 1 : 0;
    return false;
  };
  EXPECT_EQ(default_backend(), "direct");
  EXPECT_EQ(nccl_starts, 0);
}

TEST_P(Clusters, OneRanksVariableTurnsPeerAccessOff) {
  test_hooks().gpus_are_distinct = true;
  test_hooks().gpus_have_nvlink = true;
  const bool is_last = rank_in() == size_of() - 1;
  {
    const ScopedVariable disabled("NCCL_P2P_DISABLE", is_last ? "1" : "0");
    EXPECT_EQ(default_backend(fmt::format("on rank {}, NCCL_P2P_DISABLE is set", size_of() - 1)), without_direct());
    EXPECT_FALSE(measuring_tries_direct());
    check({.dims = {8, 8, 8}, .options = "backend=direct"});
  }
  const ScopedVariable level("NCCL_P2P_LEVEL", "LOC");
  EXPECT_NE(detail::why_peer_access_is_off(), "");
  setenv("NCCL_P2P_LEVEL", "NVL", 1);
  EXPECT_EQ(detail::why_peer_access_is_off(), "");
}

TEST_P(Clusters, PeerWritesThatAreLostLeaveTheNextBackEnd) {
  if (!on_gpu()) {
    GTEST_SKIP() << "Only GPUs check their peers.";
  }
  test_hooks().gpus_are_distinct = true;
  test_hooks().gpus_have_nvlink = true;
  for (const auto& [fault, remark] : {std::pair{"losing a kernel's stores to a peer", "what rank 1 wrote"},
                                      {"losing a GPU's Signal", "the flag that rank 1 set"}}) {
    int fired = 0;
    test_hooks().fails = [&, wanted = fault](std::string_view what) {
      return rank_in() == 1 && what == wanted && ++fired > 0;
    };
    EXPECT_EQ(default_backend(remark), without_direct());
    EXPECT_GT(largest_of(fired), 0);
    expect_refused({.dims = {8, 8, 8}, .options = "backend=direct"}, {remark}, ErrorCode::unsupported);
  }
}

TEST_P(Clusters, NoDestructorFreesACommunicatorWhereThatWaits) {
  test_hooks().process_files = Words{"/opt/hpcx/ucc/lib/libucc.so.1"};
  test_hooks().node_of = [](int rank) { return rank / 2; };
  int freed_communicators = 0;
  mpi_misbehaves = [&](std::string_view call) { return call == "MPI_Comm_free" && ++freed_communicators > 0; };
  const Case test{.dims = {8, 8, 8}, .options = "backend=alltoall gpu_aware_mpi=off"};
  std::optional<AnyPlan> kept_by_rank_0 = plan(test);
  if (rank_in() != 0) {
    kept_by_rank_0.reset();
  }
  std::vector<int> freed;
  for (int round = 0; round < 6; ++round) {
    freed_communicators = 0;
    std::optional<AnyPlan> made = plan(test);
    freed.push_back(freed_communicators);
    check(test, *made);
    one_rank_at_a_time([&] { made.reset(); });
  }
  kept_by_rank_0.reset();
  EXPECT_GE(freed.back(), 2) << testing::PrintToString(freed);
}

TEST_P(Clusters, ChunksGoInPiecesOnlyOverTcp) {
  test_hooks().node_of = [](int rank) { return rank; };
  const Problem large = problem(
      {.dims = {64, 48, 48}, .options = "backend=p2p gpu_aware_mpi=off chunks=2 transforms=none,none,dft" + slab()});
  const auto receives_with = [&](const std::string& file_of_rank_0) {
    test_hooks().process_files = Words{rank_in() == 0 ? file_of_rank_0 : "socket:[1]"};
    AnyPlan made = make_plan(large);
    Job job(large, made, MPI_COMM_WORLD, Operation::forward(), 1);
    int receives = 0;
    mpi_misbehaves = [&](std::string_view call) {
      receives += call == "MPI_Irecv" ? 1 : 0;
      return false;
    };
    made.execute(job.operation(), job.arguments());
    mpi_misbehaves = nullptr;
    EXPECT_EQ(job.faults(), "");
    return receives;
  };
  const int peers = size_of() - 1;
  const int bytes_of_chunk = 64 * 48 * 48 * 16 / size_of() / size_of() / 2;
  EXPECT_EQ(receives_with("socket:[1]"), 2 * peers * (bytes_of_chunk / (60 << 10) + 1));
  EXPECT_EQ(receives_with("/dev/cxi0"), 2 * peers);
  EXPECT_EQ(receives_with("/dev/infiniband/uverbs0"), 2 * peers);
}

// The MPI of these tests crashes on GPU memory, unless it is CUDA-aware.
TEST_P(Clusters, DirectNeverGivesMpiItsMappedMemory) {
  if (!on_gpu() || size_of() < 3 || gpu_count() > 1) {
    GTEST_SKIP() << "Needs 3 ranks on one GPU.";
  }
  test_hooks().node_of = [](int rank) { return rank / 2; };
  const Case test{.dims = {96, 96, 96}, .options = "backend=direct gpu_aware_mpi=on chunks=1" + slab()};
  const double with_nccl = plan(test).report().predicted_seconds;
  const std::string host = std::getenv("NCCL_HOSTID");
  unsetenv("NCCL_HOSTID");
  const double through_host = plan(test).report().predicted_seconds;
  check({.dims = {12, 9, 9}, .options = test.options});
  setenv("NCCL_HOSTID", host.c_str(), 1);
  EXPECT_TRUE(without_direct() != "nccl" || through_host > 2 * with_nccl) << through_host << " " << with_nccl;
}

TEST_P(Clusters, AThreadThatHasChosenNoGpuUsesThePlans) {
  Plan<std::complex<double>> made(MPI_COMM_SELF, {8, 8}, {.device = GetParam()});
  std::vector<std::complex<double>> spectrum;
  std::thread([&] {
    auto in = made.allocate_physical();
    auto out = made.allocate_spectral();
    in.from_host(std::vector<std::complex<double>>(in.size(), 1));
    made.forward(in, out);
    spectrum = out.to_host();
    if (on_gpu()) {
      EXPECT_TRUE(detail::cuda().has_context(made.gpu()));
      const detail::DeviceScope scope(made.gpu());
      EXPECT_EQ(detail::cuda().facts_of(out.data()).owner, -1);
    }
  }).join();
  EXPECT_EQ(spectrum.at(0), 64.0);
}

TEST(Underlay, UcxCountsOnlyWithItsCudaModule) {
  test_hooks().process_files = Words{"/lib/libmpi.so.40"};
  EXPECT_FALSE(detail::has_ucx_without_cuda());
  test_hooks().process_files = Words{"/lib/libucp.so.0", "/lib/ucx/libuct_ib.so.0"};
  EXPECT_TRUE(detail::has_ucx_without_cuda());
  test_hooks().process_files = Words{"/lib/libucp.so.0", "/lib/ucx/libuct_cuda.so.0"};
  EXPECT_FALSE(detail::has_ucx_without_cuda());
}

TEST(OnPaper, GpusWithNvlinkTakeDirect) {
  const auto backend_of = [](int ranks, int per_node) {
    const Machine machine{.ranks = ranks, .ranks_per_node = per_node, .gpu = "h100"};
    return explain({64, 64, 64}, Kind::c2c, Precision::float32, {}, machine).backend;
  };
  EXPECT_EQ(backend_of(8, 8), "direct");
  EXPECT_EQ(backend_of(8, 4), "direct");
  EXPECT_EQ(backend_of(8, 1), "nccl");
}

/// A node whose GPUs have UUIDs that begin with 00, 01 and 02. NVLink joins the first two.
void* in_pretend_nvml(const char* name) {
  static std::array<int, 3> gpus{};
  const std::map<std::string, void*> functions{
      {"nvmlInit_v2", reinterpret_cast<void*>(+[] { return 0; })},
      {"nvmlDeviceGetHandleByUUID", reinterpret_cast<void*>(+[](const char* uuid, void** device) {
         for (std::size_t i = 0; i < gpus.size(); ++i) {
           if (uuid == fmt::format("GPU-0{}000000-0000-0000-0000-000000000000", i)) {
             *device = &gpus[i];
             return 0;
           }
         }
         return 6;
       })},
      {"nvmlDeviceGetP2PStatus", reinterpret_cast<void*>(+[](void* from, void* to, int index, int* status) {
         *status = index == 2 && (from == &gpus[2] || to == &gpus[2]) ? 5 : 0;
         return 0;
       })}};
  return functions.at(name);
}

TEST(Nvlink, EveryPeerMustHaveIt) {
  const auto why_not = [](const std::vector<detail::GpuId>& peers) {
    return detail::why_no_nvlink(detail::GpuId{0}, peers, in_pretend_nvml);
  };
  EXPECT_EQ(why_not({{1}}), "");
  EXPECT_THAT(why_not({{1}, {2}}), HasSubstr("no NVLink to GPU-02000000-"));
  EXPECT_THAT(why_not({{3}}), HasSubstr("NVML does not know GPU-03000000-"));
}

TEST(Nvlink, TheRealDriverKnowsItsOwnGpuAndNoOther) {
  const std::vector<detail::GpuId> made_up{{3}};
  EXPECT_THAT(detail::why_not_visible(made_up), HasSubstr("GPU-03000000-"));
  if (gpu_count() == 0) {
    EXPECT_NE(detail::why_no_nvlink({}, made_up), "");
    return;
  }
  const std::vector own{detail::cuda().device_id()};
  EXPECT_EQ(detail::why_not_visible(own), "");
  EXPECT_THAT(detail::why_no_nvlink(own.front(), made_up), HasSubstr("NVML does not know GPU-03000000-"));
}

}  // namespace
}  // namespace dtfft::test
