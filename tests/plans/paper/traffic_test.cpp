// What Schedules send and hold, counted on paper.
#include <gtest/gtest.h>

#include <numeric>

#include "plans/paper/paper_plan.hpp"
#include "plans/schedule/memory/affordable_schedule.hpp"
#include "support/bricks.hpp"
#include "support/case.hpp"

namespace dtfft::test {
namespace {

struct Traffic {
  Index bytes = 0;
  Index messages = 0;
};

Traffic traffic_of(const std::vector<detail::Schedule>& schedules) {
  Traffic traffic;
  for (const detail::Schedule& schedule : schedules) {
    for (const detail::Exchange& exchange : schedule.exchanges) {
      for (const detail::Message& message : exchange.sends) {
        traffic = {traffic.bytes + message.bytes, traffic.messages + 1};
      }
    }
  }
  return traffic;
}

/// A pencil of a library that gives remainders to the last ranks, for the rank at `place` of the grid.
Layout foreign_pencil(int axis, const Triple& n, Grid grid, int place) {
  Triple start{};
  Triple count = n;
  const auto cut = [&](int cut_axis, Index part, Index parts) {
    const Index shorter = parts - n[cut_axis] % parts;
    start[cut_axis] = n[cut_axis] / parts * part + std::max<Index>(part - shorter, 0);
    count[cut_axis] = n[cut_axis] / parts + (part >= shorter ? 1 : 0);
  };
  cut(axis == 0 ? 1 : 0, place % grid.p, grid.p);
  cut(axis == 2 ? 1 : 2, place / grid.p, grid.q);
  return dense_layout(start, count);
}

TEST(Traffic, APaddedTransformOnOneNodeTakesSlabs) {
  const Report report = explain({512, 512, 512}, Kind::r2c, Precision::float64, {.support = {256, 256, 256}}, {16});
  EXPECT_EQ(std::min(report.grid.p, report.grid.q), 1);
}

TEST(Traffic, ACallersPencilsCostNoMoreThanOurs) {
  const Triple n{31, 29, 35};
  for (const Grid grid : {Grid{2, 2}, Grid{2, 3}, Grid{4, 3}}) {
    const int ranks = grid.p * grid.q;
    std::vector<int> place(ranks);
    std::iota(place.begin(), place.end(), 0);
    Random(ranks).shuffle(place);
    const Problem cube{{n.begin(), n.end()}, Kind::c2c, Precision::float64, {}};
    const Index ours =
        traffic_of(PaperPlan(cube, {grid, Backend::p2p}, std::vector<int>(ranks)).schedules(Operation::forward()))
            .bytes;
    for (const bool gives_spectrum : {true, false}) {
      const PaperPlan foreign(cube, {grid, Backend::p2p}, std::vector<int>(ranks), [&](Problem& own, int rank) {
        own.options.layouts[Space::physical] = foreign_pencil(0, n, grid, place[rank]);
        if (gives_spectrum) {
          own.options.layouts[Space::spectral] = foreign_pencil(2, n, grid, place[rank]);
        }
      });
      for (const Operation operation : {Operation::forward(), Operation::backward()}) {
        // Without a spectral layout, the longer parts of two axes need not fall to the same ranks.
        EXPECT_LE(traffic_of(foreign.schedules(operation)).bytes, gives_spectrum ? ours : ours + ours / 100)
            << foreign.text();
      }
    }
  }
}

TEST(Traffic, SeparateArraysTravelInOneMessagePerPeer) {
  PaperPlan plan({{16, 16, 16}, Kind::r2c, Precision::float64, {.batch = 6}}, {{1, 4}, Backend::p2p}, {0, 0, 0, 0});
  const Traffic batch = traffic_of(plan.schedules(Operation::forward()));
  plan.fields = 3;
  const Traffic three = traffic_of(plan.schedules(Operation::forward()));
  EXPECT_EQ(three.messages, 4 * 3);
  EXPECT_EQ(2 * three.bytes, batch.bytes);
}

TEST(Traffic, PaddingIsNotSent) {
  for (const char* device : {"cpu", "cuda engine=cufft"}) {
    const auto sent = [&](const std::string& options, Grid grid) {
      const Problem cube{{16, 16, 16}, Kind::c2c, Precision::float64, parse_options(options + " device=" + device)};
      return traffic_of(PaperPlan(cube, {grid, Backend::p2p}, {0, 0}).schedules(Operation::convolve())).bytes;
    };
    EXPECT_EQ(2 * sent("support=8x8x8", {1, 2}), sent("", {1, 2})) << device;
    EXPECT_EQ(4 * sent("support=8x8x8", {2, 1}), sent("", {2, 1})) << device;
  }
}

TEST(Traffic, AFieldInPlaceFitsAThirdOfItselfOnEveryRoute) {
  for (const char* options : {"device=cpu", "device=cuda", "device=cuda engine=cufft"}) {
    for (const Grid grid : {Grid{1, 4}, Grid{2, 2}, Grid{4, 1}}) {
      for (const Backend backend : {Backend::direct, Backend::p2p}) {
        Options given = parse_options(options + std::string(" in_place=true"));
        given.max_workspace = Index{129} * 256 * 64 * 16 * 3 / 10;
        const detail::Problem problem({256, 256, 256}, Kind::r2c, Precision::float64, given, 4, 0);
        const detail::Platform platform{{0, {0, 0, 0, 0}, given.device}, {}, detail::named_gpu("h100")};
        for (const Operation operation : {Operation::forward(), Operation::backward()}) {
          const detail::Schedule schedule =
              make_affordable_schedule(problem, detail::Spaces(problem, grid, 0), {grid, backend}, platform, operation);
          EXPECT_LE(schedule.workspace_bytes, given.max_workspace) << options << " on " << grid.p << "x" << grid.q;
        }
      }
    }
  }
}

}  // namespace
}  // namespace dtfft::test
