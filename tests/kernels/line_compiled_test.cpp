// NVRTC compiles the line and plane kernels, which it can do without a GPU. If it could not, `auto` would take cuFFT.
#include <gtest/gtest.h>

#include <set>

#include "backends/fft/native_gpu/lowering.hpp"
#include "kernels/fft/gpu/line_kernel.hpp"
#include "kernels/fft/gpu/plane_source.hpp"
#include "kernels/line_cases.hpp"
#include "kernels/optimizer/line_candidates.hpp"
#include "kernels/optimizer/plane_optimizer.hpp"
#include "kernels/pointwise/point_list.hpp"
#include "plans/paper/paper_plan.hpp"
#include "support/case.hpp"

namespace dtfft::test {
namespace {

std::vector<std::string> kernel_sources(const detail::Stage& stage, const detail::GpuProfile& gpu) {
  if (stage.ffts().empty()) {
    return {detail::PointList::of(stage).value().front().source()};
  }
  if (takes_planes(stage)) {
    const detail::PlaneList list = detail::PlaneList::of(stage).value();
    return {plane_source(list, detail::rank_plane_kernels(list, gpu).front().choice)};
  }
  std::vector<std::string> sources;
  for (const detail::LineList& list : line_passes(stage)) {
    const std::vector<int> radices = detail::radix_candidates(list).front();
    sources.push_back(line_source(list, detail::line_candidates(list, radices, gpu).front()));
  }
  return sources;
}

/// Compiles rank 0's kernels, and returns their sources as one text.
template <class OperationOrFormula>
std::string compile_kernels(const Dims& dims, Kind kind, const std::string& options, int ranks,
                            const OperationOrFormula& operation, Precision precision = Precision::float64) {
  PaperPlan plan(Problem{dims, kind, precision, parse_options("device=cuda engine=native " + options)},
                 detail::Choices{.grid = {1, ranks}, .backend = Backend::direct}, std::vector<int>(ranks));
  plan.gpu.l2_bytes = 10 * dims[0] * dims[1] * 16;  // So that small planes are worth one launch.
  const std::vector<detail::Schedule> schedules = plan.schedules(operation);
  const detail::Compiler compiler = detail::without_contraction(detail::Compiler(90));
  std::string all;
  for (const detail::Stage& stage : schedules[0].stages) {
    if (stage.is_copy()) {
      continue;
    }
    for (const std::string& source : kernel_sources(stage, detail::named_gpu("h100"))) {
      EXPECT_FALSE(compiler.cubin(source)->empty()) << stage.name;
      all += source;
    }
  }
  return all;
}

TEST(LineKernelForTheGpu, CompilesRealLinesCosinesAndAConvolution) {
  EXPECT_NE(compile_kernels({12, 10, 6}, Kind::r2c, "transforms=dft,dct2,dft", 1, Operation::convolve()), "");
}

TEST(LineKernelForTheGpu, CompilesLargePrimesTypeOneAndClusters) {
  const detail::Compiler compiler = detail::without_contraction(detail::Compiler(90));
  for (const auto& [lines, choice] : {std::pair{"dft x 111x4x4 single", "fft:37*3:6x8/2"},
                                      {"dft x 101x4x4 double", "fft:16*16:16x4/2"},
                                      {"dst1 x 36x4x4 double", "fft:2*37:19x4/2"},
                                      {"dft y 16x1024x4 single", "fft:16*8*8:8x16/2@8"}}) {
    EXPECT_FALSE(
        compiler.cubin(line_source(detail::line_case(lines), detail::parse_line_choice(choice).value()))->empty());
  }
}

TEST(LineKernelForTheGpu, CompilesWithFloatsOnTheWire) {
  const std::string sources = compile_kernels({6, 4, 4}, Kind::r2c, "wire=single", 2, Operation::forward());
  EXPECT_NE(sources.find("Stored = float"), std::string::npos);
}

TEST(LineKernelForTheGpu, CompilesPlanes) {
  EXPECT_NE(compile_kernels({16, 32, 11}, Kind::c2c, "", 1, Operation::forward()).find("planes("), std::string::npos);
}

TEST(LineKernelForTheGpu, CompilesAProgramInEachWay) {
  const std::string sources = compile_kernels({12, 6}, Kind::r2c, "modes=2/3", 1, R"(
    spectral u, v; number energy, speed
    U = backward(u); W = backward(i * kx * v); speed = maximum(U)
    a = forward(U * W); v = u + ky * a; energy = sum(abs2(a)))");
  for (const char* way : {"is_by_field = true", "is_by_field = false", "TurnTile<"}) {
    EXPECT_NE(sources.find(way), std::string::npos) << way;
  }
}

TEST(LineKernelForTheGpu, RanksAndSlicesShareTheKernelsOfAFormula) {
  for (const std::string fusion : {"auto", "none"}) {
    PaperPlan plan(Problem{{16, 16, 16}, Kind::r2c, Precision::float64, parse_options("device=cuda fusion=" + fusion)},
                   detail::Choices{.grid = {1, 2}, .backend = Backend::direct}, std::vector{0, 0});
    plan.saving.slices = 2;
    std::set<std::string> sources;
    for (const detail::Schedule& schedule : plan.schedules("spectral u; u = ky * forward(z * backward(kx * u)^2)")) {
      for (const detail::Stage& stage : schedule.stages) {
        if (stage.pointwise() != nullptr) {
          sources.insert(kernel_sources(stage, plan.gpu).front());
        }
      }
    }
    EXPECT_EQ(sources.size(), 3) << fusion;
  }
}

TEST(PointKernelForTheGpu, CompilesEveryOperation) {
  const std::string formula = R"(
    physical a, b; physical real t[y]; number p, total, most, counts[8]
    c = exp(a) + a^p + sqrt(abs(a)) + log(abs2(b)) + tanh(t) + sin(re(a)) + floor(cos(im(b))) + min(x, p) / max(y, t)
    b = where((re(c) < 1) + (t <= p) + (x == y) + (im(c) != 2), c, -1e300 * 1e300)
    total = sum(re(c)); most = maximum(im(c)); counts = bins(x, abs(c)))";
  for (const Precision precision : {Precision::float32, Precision::float64}) {
    EXPECT_NE(compile_kernels({6, 4}, Kind::c2c, "", 1, formula, precision).find("points("), std::string::npos);
  }
}

}  // namespace
}  // namespace dtfft::test
