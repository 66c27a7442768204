// Rules for hardware that the tests cannot have.
#include "backends/exchange/nccl/device.hpp"
#include "plans/paper/paper_plan.hpp"
#include "support/on_device.hpp"

namespace dtfft::test {
namespace {

TEST(OtherMachines, NcclTakesTheSlicesOfAGpuForOne) {
  const detail::NcclDevice slice{.gpu = {1}, .bus_id = 7, .node = 0};
  EXPECT_TRUE(are_one_to_nccl(slice, {.gpu = {2}, .bus_id = 7, .node = 0}));
  EXPECT_FALSE(are_one_to_nccl(slice, {.gpu = {2}, .bus_id = 8, .node = 0}));
  EXPECT_FALSE(are_one_to_nccl(slice, {.gpu = {2}, .bus_id = 7, .node = 4}));
}

TEST(OtherMachines, APointerMustBeOneThatTheGpuReaches) {
  const auto error_for = [](const detail::PointerFacts& facts) {
    return error_of([&] { check_gpu_reaches(facts, "input"); });
  };
  expect_error(error_for({.owner = 3, .is_mapped = false}), {"input", "GPU 3"}, ErrorCode::invalid_argument);
  EXPECT_FALSE(error_for({.owner = 3, .is_mapped = true}));
  expect_error(error_for({.is_host_memory = true}), {"input", "host pointer"}, ErrorCode::invalid_argument);
  EXPECT_FALSE(error_for({.is_host_memory = true, .is_mapped = false, .gpu_shares_memory = true}));
}

TEST(OtherMachines, NcclsBuffersAreCountedAndItsPeersAreFew) {
  const auto report_for = [](int ranks) {
    return explain({8192, 8192, 4096}, Kind::c2c, Precision::float32, {.backend = Backend::nccl},
                   {.ranks = ranks, .ranks_per_node = 8, .gpu = "h100"});
  };
  EXPECT_NEAR(static_cast<double>(report_for(8).backend_bytes) / (1 << 30), 2.6, 0.1);
  Index messages = 0;
  for (const StepReport& step : report_for(4096).steps) {
    messages += step.messages;
  }
  EXPECT_LT(messages, 1024);
}

TEST(OtherMachines, WhatRegistersMemoryGetsNoneOfTheCallers) {
  const Problem cube{{16, 16, 16}, Kind::c2c, Precision::float64, {.device = Device::cuda, .preserve_input = false}};
  const auto uses_callers_memory = [&](const detail::Choices& choices) {
    const PaperPlan plan(cube, choices, {0, 0, 1, 1});
    bool uses = false;
    for (const Operation operation :
         {Operation::forward(), Operation::backward(), Operation::transpose(Space::y_pencil, Space::z_pencil),
          Operation::transpose(Space::z_pencil, Space::y_pencil)}) {
      const detail::Schedule schedule = plan.schedules(operation)[0];
      for (const detail::Exchange& exchange : schedule.exchanges) {
        for (const int area : {exchange.send_area, exchange.receive_area}) {
          uses = uses || schedule.areas[area].home == detail::Area::Home::caller;
        }
      }
    }
    return uses;
  };
  for (const Backend backend : {Backend::p2p, Backend::alltoall}) {
    EXPECT_FALSE(uses_callers_memory({.grid = {1, 4}, .backend = backend}));
  }
  EXPECT_FALSE(uses_callers_memory({.grid = {1, 4}, .backend = Backend::nccl, .graph = true}));
  EXPECT_TRUE(uses_callers_memory({.grid = {1, 4}, .backend = Backend::nccl}));
  EXPECT_TRUE(uses_callers_memory({.grid = {1, 4}, .backend = Backend::direct})) << "It gives MPI only host copies.";
}

}  // namespace
}  // namespace dtfft::test
