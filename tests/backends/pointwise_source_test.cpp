// The code that is generated for GPU Stages compiles, which NVRTC can tell without a GPU.
#include <gtest/gtest.h>

#include <set>

#include "backends/fft/cufft/bound_call.hpp"
#include "backends/fft/cufft/call.hpp"
#include "kernels/pointwise/pointwise_kernel.hpp"
#include "plans/paper/paper_plan.hpp"

namespace dtfft::test {
namespace {

TEST(PointwiseSource, EveryKindOfGeneratedCodeCompiles) {
  const detail::Compiler compiler(90);
  EXPECT_FALSE(compiler.cubin(detail::address_table_source)->empty());
  EXPECT_FALSE(compiler.cubin(detail::hermitian_source)->empty());
  std::set<std::tuple<char, bool, bool, bool>> seen;
  for (std::uint64_t seed = 1; seed <= 300; ++seed) {
    Random random(seed);
    const std::vector<detail::Schedule> schedules =
        random_gpu_plan(random, Engine::cufft).schedules(Operation::convolve());
    for (const detail::Stage& stage : schedules[0].stages) {
      if (stage.is_copy()) {
        continue;
      }
      const auto* const map = stage.steps.find<detail::RealToRealMap>();
      const bool complex = stage.input.element.complex && stage.output.element.complex;
      if (stage.ffts().empty()) {
        if (seen.emplace('k', map != nullptr, map != nullptr && map->spreads(), complex).second) {
          EXPECT_FALSE(compiler.cubin(detail::PointwiseSource(stage).elementwise())->empty());
        }
        continue;
      }
      const auto call = detail::CufftCall::of(stage);
      const detail::PointwiseSource source(stage, detail::TransformArrays{call.in, call.out});
      if (loads_by_callback(stage) && seen.emplace('l', map != nullptr, false, complex).second) {
        EXPECT_FALSE(compiler.lto_ir(source.load_callback())->empty());
      }
      if (stores_by_callback(stage) &&
          seen.emplace('s', stage.multiplier() != nullptr, false, stage.output.element.complex).second) {
        EXPECT_FALSE(compiler.lto_ir(source.store_callback())->empty());
      }
    }
  }
  EXPECT_EQ(seen.size(), 13);
}

}  // namespace
}  // namespace dtfft::test
