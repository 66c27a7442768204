// Fields that pass through little workspace, Slice by Slice.
#include "support/on_device.hpp"

namespace dtfft::test {
namespace {

DTFFT_SUITE_ON_BOTH_DEVICES(Rounds);

TEST_P(Rounds, ASpectrumInOrderReturnsToItsPlace) {
  const Words features{"",        "backend=p2p",   "threads=2 normalize=ortho", "modes=6x5x9",         "ghost=1,0,1",
                       "batch=2", "support=7x6x9", "transforms=dft,dct2,dst1",  "preserve_input=false"};
  std::vector<Case> cases;
  Random random(size_of());
  for (const std::string& feature : features) {
    for (const char* place : {" in_place=true", " in_place=false"}) {
      cases.push_back({.dims = {10, 8, 9},
                       .kind = random.one_in(3) ? Kind::c2c : Kind::r2c,
                       .options = feature + place + " spectrum=x_pencil" + slab(),
                       .streamed = random.one_in(2),
                       .saving = random.between(1, 4),
                       .seed = random.next()});
    }
  }
  cases.push_back({.dims = {18, 12}, .kind = Kind::r2c, .options = "in_place=true spectrum=x_pencil", .saving = 1});
  check_each(cases, 2);
}

// Each line of the last Stage has a piece from every rank and round.
TEST_P(Rounds, LinesInManyPiecesAreRight) {
  std::vector<Case> cases;
  for (const char* options : {"in_place=true", "wire=single", "modes=7x20x20", "backend=p2p threads=2"}) {
    cases.push_back({.dims = {9, 24, 25},
                     .kind = cases.size() % 2 == 0 ? Kind::r2c : Kind::c2c,
                     .options = options + slab(),
                     .orders = {"xyz+", "xzy"},
                     .saving = 4 + cases.size()});
  }
  check_each(cases, 1);
}

}  // namespace
}  // namespace dtfft::test
