// Runs the C++ recipes of docs/migrating.md.
#include <dtfft/dtfft.hpp>

#include "support/on_device.hpp"

namespace {
#include "recipes_cpp.inc"
}

namespace dtfft::test {
namespace {

DTFFT_SUITE_ON_BOTH_DEVICES(Recipes);

TEST_P(Recipes, HefftesBoxes) {
  const Dims dims{9, 8, 7};
  const auto slab = [&](int axis) {
    int low[3] = {0, 0, 0};
    int high[3] = {8, 7, 6};
    low[axis] = static_cast<int>(dims[axis] * rank_in() / size_of());
    high[axis] = static_cast<int>(dims[axis] * (rank_in() + 1) / size_of()) - 1;
    return layout_of_box(low, high);
  };
  auto made = plan_like_heffte(MPI_COMM_WORLD, dims, GetParam(), slab(0), slab(2));
  EXPECT_EQ(to_string(made.layout(Space::spectral)), to_string(slab(2)));
  check({.dims = dims, .options = "normalize=forward"}, made);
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
