// The code that is generated for GPU Stages compiles, which NVRTC can tell without a GPU.
#include <gtest/gtest.h>

#include <set>

#include "backends/fft/cufft/fused_code.hpp"
#include "plans/paper/paper_plan.hpp"

namespace dtfft::test {
namespace {

TEST(FusedSource, EveryKindOfGeneratedCodeCompiles) {
  const detail::Compiler compiler(90);
  EXPECT_FALSE(compiler.cubin(detail::auxiliary_source)->empty());
  std::set<std::tuple<char, bool, bool, bool>> seen;
  for (std::uint64_t seed = 1; seed <= 300; ++seed) {
    Random random(seed);
    const std::vector<detail::Schedule> schedules =
        random_gpu_plan(random, Engine::cufft).schedules(Operation::convolve());
    for (const detail::Stage& stage : schedules[0].stages) {
      if (stage.is_copy()) {
        continue;
      }
      const detail::FusedSource source(stage);
      const auto [map, call] = cufft_work(stage);
      const bool complex = stage.input.element.complex && stage.output.element.complex;
      if (!call && seen.emplace('k', map.has_value(), map && map->spreads(), complex).second) {
        EXPECT_FALSE(compiler.cubin(source.elementwise())->empty());
      }
      if (call && call->loads && seen.emplace('l', map.has_value(), false, complex).second) {
        EXPECT_FALSE(compiler.lto_ir(source.load_callback())->empty());
      }
      if (call && call->stores &&
          seen.emplace('s', stage.multiplier() != nullptr, false, stage.output.element.complex).second) {
        EXPECT_FALSE(compiler.lto_ir(source.store_callback())->empty());
      }
    }
  }
  EXPECT_EQ(seen.size(), 13);
}

}  // namespace
}  // namespace dtfft::test
