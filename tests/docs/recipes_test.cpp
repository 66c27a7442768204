// Runs the C++ recipes of examples/recipes.
#include <array>
#include <complex>
#include <dtfft/dtfft.hpp>
#include <numbers>

#include "recipes/cufftmp.hpp"
#include "recipes/heffte.hpp"
#include "recipes/plane_waves.hpp"
#include "support/on_device.hpp"

namespace dtfft::test {
namespace {

DTFFT_SUITE_ON_BOTH_DEVICES(Recipes);

using Complex = std::complex<double>;

/// As heFFTe's: both ends are included, and `order` lists the axes from the fastest.
struct Box3d {
  std::array<int, 3> low;
  std::array<int, 3> high;
  std::array<int, 3> order;

  /// The points as they lie in memory.
  [[nodiscard]] std::vector<std::array<int, 3>> points() const {
    std::vector<std::array<int, 3>> all;
    std::array<int, 3> p{};
    for (p[order[2]] = low[order[2]]; p[order[2]] <= high[order[2]]; ++p[order[2]]) {
      for (p[order[1]] = low[order[1]]; p[order[1]] <= high[order[1]]; ++p[order[1]]) {
        for (p[order[0]] = low[order[0]]; p[order[0]] <= high[order[0]]; ++p[order[0]]) {
          all.push_back(p);
        }
      }
    }
    return all;
  }
};

Box3d heffte_slab(const Dims& n, int axis, std::array<int, 3> order) {
  Box3d box{{0, 0, 0}, {0, 0, 0}, order};
  std::ranges::transform(n, box.high.begin(), [](Index length) { return static_cast<int>(length - 1); });
  box.low[axis] = static_cast<int>(n[axis] * rank_in() / size_of());
  box.high[axis] = static_cast<int>(n[axis] * (rank_in() + 1) / size_of()) - 1;
  return box;
}

double phase_of(const Dims& n, const std::array<int, 3>& k, const std::array<int, 3>& point) {
  double turns = 0;
  for (int axis = 0; axis < 3; ++axis) {
    turns += static_cast<double>(k[axis] * point[axis]) / static_cast<double>(n[axis]);
  }
  return 2 * std::numbers::pi * turns;
}

/// Transforms one wave, of which real data holds the cosine, on arrays that are indexed without the recipe's help.
template <class Value>
void check_heffte_boxes(Device device, int r2c_direction, std::array<int, 3> in_order, std::array<int, 3> out_order) {
  constexpr bool is_real = std::is_same_v<Value, double>;
  const Dims n{9, 8, 7};
  const std::array peak{1, 3, 2};
  Dims modes = n;
  modes[r2c_direction] = is_real ? n[r2c_direction] / 2 + 1 : n[r2c_direction];
  const Box3d inbox = heffte_slab(n, 0, in_order);
  const Box3d outbox = heffte_slab(modes, 2, out_order);
  auto made = plan_like_heffte<Plan<Value, Complex>>(MPI_COMM_WORLD, n, device, inbox, outbox, r2c_direction);

  std::vector<Value> wave;
  for (const auto& point : inbox.points()) {
    if constexpr (is_real) {
      wave.push_back(2 * std::cos(phase_of(n, peak, point)));
    } else {
      wave.push_back(std::polar(1.0, phase_of(n, peak, point)));
    }
  }
  auto in = made.allocate_physical();
  auto out = made.allocate_spectral();
  in.from_host(wave);
  made.forward(in, out);
  made.synchronize();
  const std::vector<Complex> spectrum = out.to_host();
  double error = 0;
  for (std::size_t i = 0; const auto& mode : outbox.points()) {
    error += std::abs(spectrum[i++] - (mode == peak ? 1.0 : 0.0));
  }
  EXPECT_LT(error, 1e-12);
}

TEST_P(Recipes, HefftesBoxesInAnyOrder) {
  check_heffte_boxes<Complex>(GetParam(), 0, {0, 1, 2}, {0, 1, 2});
  check_heffte_boxes<Complex>(GetParam(), 0, {1, 2, 0}, {2, 1, 0});
}

TEST_P(Recipes, HefftesRealDataIsHalvedOnAnyAxis) {
  for (const int r2c_direction : {0, 1, 2}) {
    check_heffte_boxes<double>(GetParam(), r2c_direction, {0, 1, 2}, {2, 0, 1});
  }
}

TEST(PlaneWaveRecipe, AppliesALocalPotential) {
  const Dims n{10, 9, 6};
  const Dims g{2, 2, 1};
  const auto coefficient = [&](Index x, Index y, Index z) {
    const bool is_in_cube = std::abs(x) <= g[0] && std::abs(y) <= g[1] && std::abs(z) <= g[2];
    return is_in_cube ? std::polar(1.0, static_cast<double>(x * x + 2 * y + 5 * z + x * y)) : 0.0;
  };
  // V is 3 + 2 cos(q r + 0.7), which couples G with G - q and G + q.
  const std::array q{1, 2, -1};
  const auto potential = [&](int x, int y, int z) { return 3 + 2 * std::cos(phase_of(n, q, {x, y, z}) + 0.7); };
  const auto expected = [&](Index x, Index y, Index z) {
    return 3.0 * coefficient(x, y, z) + std::polar(1.0, 0.7) * coefficient(x - q[0], y - q[1], z - q[2]) +
           std::polar(1.0, -0.7) * coefficient(x + q[0], y + q[1], z + q[2]);
  };

  auto made = plan_for_plane_waves(MPI_COMM_WORLD, n, g);
  const Layout cube = made.layout(Space::physical);
  std::vector<Complex> psi(cube.size);
  std::vector<Complex> v_psi(cube.size);
  cube.for_each([&](Cell at) { psi[at.index] = coefficient(at.x - g[0], at.y - g[1], at.z - g[2]); });
  const std::vector<double> multiplier = multiplier_for(made, potential);
  made.convolve(multiplier, psi, v_psi);
  double error = 0;
  cube.for_each([&](Cell at) { error += std::abs(v_psi[at.index] - expected(at.x - g[0], at.y - g[1], at.z - g[2])); });
  EXPECT_LT(error, 1e-11);
}

TEST_P(Recipes, CufftmpsSlabs) {
  constexpr Index x = 10;
  constexpr Index y = 7;
  constexpr Index z = 6;
  const auto planes = [](Index all) { return all / size_of() + (rank_in() < all % size_of() ? 1 : 0); };
  auto made = plan_like_cufftmp(MPI_COMM_WORLD, x, y, z, GetParam());
  const Layout real = made.layout(Space::physical);
  const Layout spectrum = made.layout(Space::spectral);
  EXPECT_EQ(Dims(real.count, real.count + 3), (Dims{z, y, planes(x)}));
  EXPECT_EQ(Dims(real.stride, real.stride + 3), (Dims{1, z + 2, (z + 2) * y}));
  EXPECT_EQ(Dims(spectrum.count, spectrum.count + 3), (Dims{z / 2 + 1, planes(y), x}));
  check({.dims = {z, y, x}, .kind = Kind::r2c, .options = "in_place=true", .precision = Precision::float32}, made);
}

}  // namespace
}  // namespace dtfft::test
