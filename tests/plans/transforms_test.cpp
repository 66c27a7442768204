// What a plan computes, against the direct transforms.
#include "support/on_device.hpp"

namespace dtfft::test {
namespace {

DTFFT_SUITE_ON_BOTH_DEVICES(Transforms);

constexpr std::array kinds{Kind::c2c, Kind::r2c, Kind::r2r};
constexpr std::array precisions{Precision::float64, Precision::float32};
const Words real_kinds{"dct1", "dct2", "dct3", "dct4", "dst1", "dst2", "dst3", "dst4"};

TEST_P(Transforms, EveryKindAndPrecision) {
  std::vector<Case> cases;
  for (const Kind kind : kinds) {
    for (const Precision precision : precisions) {
      for (const Dims& dims : {Dims{12, 10, 9}, Dims{15, 14}}) {
        cases.push_back({.dims = dims, .kind = kind, .precision = precision});
      }
    }
  }
  check_each(cases, 6);
}

TEST_P(Transforms, RanksWithoutData) {
  check_each({{.dims = {16, 16, 1}, .transposes = 3},
              {.dims = {4, 4, 4}, .transposes = 3},
              {.dims = {4, 4, 4}, .kind = Kind::r2c, .convolve = true},
              {.dims = {2, 3}, .kind = Kind::r2r, .options = "ghost=1,1"}},
             2);
}

TEST_P(Transforms, AxesOfLengthOne) {
  std::vector<Case> cases;
  for (const Kind kind : kinds) {
    for (const Dims& dims : {Dims{98, 1}, Dims{1, 98}, Dims{1, 1, 1}, Dims{5, 1, 6}, Dims{1, 1, 7}}) {
      cases.push_back({.dims = dims, .kind = kind});
    }
  }
  check_each(cases, 4);
}

// The spectra are random, so they are not Hermitian either.
TEST_P(Transforms, OddAndEvenRealLengthsKeepTheirInput) {
  check({.dims = {9, 6, 5}, .kind = Kind::r2c});
  check({.dims = {8, 6, 5}, .kind = Kind::r2c});
}

TEST_P(Transforms, PrimeAndLongAxes) {
  check_each({{.dims = {37, 5, 13}},
              {.dims = {131, 7}, .kind = Kind::r2c},
              {.dims = {3, 128, 4}, .kind = Kind::r2c},
              {.dims = {4, 3, 125}, .precision = Precision::float32},
              {.dims = {67, 29}, .kind = Kind::r2r}},
             1);
}

TEST_P(Transforms, Normalization) {
  std::vector<Case> cases;
  for (const std::string scaling : {"normalize=backward", "normalize=ortho"}) {
    for (const Kind kind : kinds) {
      cases.push_back({.dims = {8, 6, 5}, .kind = kind, .options = scaling, .convolve = true});
    }
    for (const char* axes : {" transforms=dct1,dst1,r2hc", " transforms=none,dst4,none"}) {
      cases.push_back({.dims = {8, 6, 5}, .kind = Kind::r2r, .options = scaling + axes});
    }
    cases.push_back({.dims = {8, 6, 5}, .kind = Kind::r2c, .options = scaling + " modes=4x4x3"});
  }
  check_each(cases, 2);
}

TEST_P(Transforms, CosinesAndSinesOnEveryAxis) {
  Words names = real_kinds;
  names.insert(names.end(), {"r2hc", "none"});
  std::vector<Case> cases;
  for (std::size_t i = 0; i < names.size(); ++i) {
    const std::string axes =
        fmt::format("transforms={},{},{}", names[i], names[(i + 3) % names.size()], names[(i + 7) % names.size()]);
    cases.push_back({.dims = {8, 6, 10}, .kind = Kind::r2r, .options = axes});
    cases.push_back({.dims = {7, 9, 5}, .kind = Kind::r2r, .options = axes, .precision = precisions[i % 2]});
  }
  check_each(cases, 7);
}

TEST_P(Transforms, MixedKinds) {
  check({.dims = {12, 8, 9}, .kind = Kind::r2c, .options = "transforms=dft,dft,dct2"});
  std::vector<Case> cases{{.dims = {6, 5, 4}, .options = "transforms=none,none,none"},
                          {.dims = {6, 5, 4}, .options = "transforms=dft,none,dft"},
                          {.dims = {6, 5, 4}, .kind = Kind::r2c, .options = "transforms=dft,dft,none"},
                          {.dims = {6, 5, 4}, .kind = Kind::r2c, .options = "transforms=dft,none,none"}};
  for (const std::string& name : real_kinds) {
    cases.push_back({.dims = {6, 7, 4}, .kind = Kind::r2c, .options = "transforms=dft," + name + ",dft"});
    cases.push_back({.dims = {5, 6}, .options = "transforms=" + name + ",dft"});
  }
  check_each(cases, 3);
}

TEST_P(Transforms, SplitNyquist) {
  std::vector<Case> cases;
  const auto add = [&](Case test) {
    test.options += " nyquist=split";
    test.convolve = true;
    cases.push_back(test);
  };
  for (const Kind kind : {Kind::r2c, Kind::c2c}) {
    add({.dims = {12, 10, 9}, .kind = kind, .options = "modes=8x6x4", .formula = true});
    add({.dims = {9, 8, 7}, .kind = kind, .options = "modes=8x8x6 in_place=true normalize=ortho batch=2"});
    add({.dims = {8, 7, 6}, .kind = kind, .options = "modes=2x2x2 backend=p2p wire=single support=5x7x3"});
    add({.dims = {11, 12}, .kind = kind, .options = "modes=8x6", .bricks = {Space::spectral}, .saving = 1});
    add({.dims = {9, 8, 7}, .kind = kind, .options = "transforms=dft,dst2,dft modes=4x6x4"});
    if (on_gpu() || has_fftw()) {
      add({.dims = {9, 10, 8},
           .kind = kind,
           .options = on_gpu() ? "modes=8x6x4 engine=cufft" : "modes=8x6x4 engine=fftw"});
    }
  }
  add({.dims = {9, 8, 7}, .kind = Kind::r2r, .options = "transforms=r2hc,dst2,r2hc modes=6x4x6", .formula = true});
  check_each(cases, 4);
}

TEST_P(Transforms, Modes) {
  check({.dims = {12, 12, 12}, .kind = Kind::r2c, .options = "modes=8x8x8"});
  std::vector<Case> cases{
      {.dims = {9, 8, 7}, .kind = Kind::r2r, .options = "transforms=r2hc,dst2,r2hc modes=6x3x5"},
      {.dims = {9, 8, 7}, .kind = Kind::r2c, .options = "transforms=dft,none,dct1 modes=4x8x4"},
      {.dims = {9, 8, 7}, .options = "transforms=dft,none,dft modes=4x4x4"},
      {.dims = {8, 8, 8}, .options = "transforms=dft,dft,none modes=8x8x16"},
  };
  for (const Kind kind : kinds) {
    for (const char* modes : {"modes=7x5x3", "modes=6x4x2", "modes=10x8x9", "modes=1x2x1"}) {
      cases.push_back({.dims = {10, 8, 9}, .kind = kind, .options = modes});
    }
    cases.push_back({.dims = {11, 12}, .kind = kind, .options = "modes=8x7"});
  }
  check_each(cases, 3);
}

TEST_P(Transforms, Convolution) {
  std::vector<Case> cases;
  for (const Kind kind : kinds) {
    for (const char* options : {"", "multiplier=real batch=3", "modes=6x5x4 normalize=backward", "spectrum=x_pencil"}) {
      cases.push_back({.dims = {9, 8, 6}, .kind = kind, .options = options, .convolve = true});
    }
    cases.push_back({.dims = {8, 9}, .kind = kind, .bricks = {Space::spectral}, .convolve = true});
  }
  check_each(cases, 3);
}

TEST_P(Transforms, BatchesAndInPlace) {
  std::vector<Case> cases;
  for (const Kind kind : kinds) {
    for (const char* options : {"batch=3", "in_place=true", "in_place=true batch=2", "preserve_input=false"}) {
      cases.push_back({.dims = {7, 5, 9}, .kind = kind, .options = options, .convolve = true, .transposes = 1});
    }
    cases.push_back({.dims = {8, 9}, .kind = kind, .options = "in_place=true batch=3"});
  }
  check_each(cases, 3);
}

TEST_P(Transforms, PointersAlignedToTheRealTypeOnly) {
  std::vector<Case> cases;
  for (const Kind kind : kinds) {
    for (const Precision precision : precisions) {
      cases.push_back({.dims = {16, 8, 12},
                       .kind = kind,
                       .options = precision == Precision::float32 ? "in_place=true" : "",
                       .precision = precision,
                       .convolve = true,
                       .transposes = 1,
                       .misaligned = true});
    }
  }
  check_each(cases, 3);
}

TEST_P(Transforms, Threads) {
  check_each({{.dims = {20, 18, 15}, .options = "threads=3", .convolve = true, .transposes = 2},
              {.dims = {20, 18, 15}, .kind = Kind::r2c, .options = "threads=2 ghost=3,1,9 modes=12x12x9"},
              {.dims = {2, 3}, .kind = Kind::r2r, .options = "threads=5"}},
             1);
}

}  // namespace
}  // namespace dtfft::test
