// Random combinations of all features, against the direct transforms. DTFFT_TEST_PLANS plans are drawn, from seed
// DTFFT_TEST_SEED upwards; one that fails is repeated by its own seed and a count of 1, on as many ranks.
// DTFFT_TEST_LENGTH=90 draws axes up to that long, for fields that outgrow the caches. DTFFT_TEST_LINE=1500
// makes one axis up to that long, for lengths at which the FFT engines change algorithm. DTFFT_TEST_ODDS=2 uses
// each feature in at least every second plan, for faults that need many at once. DTFFT_TEST_FORMULAS=1 gives each plan
// a random formula.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "support/on_device.hpp"

namespace dtfft::test {
namespace {

DTFFT_SUITE_ON_BOTH_DEVICES(Property);

class CaseDraw {
 public:
  CaseDraw(std::uint64_t seed, bool gpu, const Words& backends) : random_(Random(seed).next() + size_of()) {
    test_.seed = seed;
    draw_problem();
    draw_transforms();
    draw_layouts();
    draw_choices(gpu, backends);
    draw_circumstances();
    draw_planning(gpu);
    draw_habits();
    draw_formula();
  }

  [[nodiscard]] const Case& test() const { return test_; }

 private:
  bool uses_feature(Index odds) { return random_.one_in(std::min(odds, longest_odds_)); }

  /// Sets an option, once in `odds`.
  bool sometimes(Index odds, const std::string& key, const Words& values) {
    const bool chosen = uses_feature(odds);
    test_.options += chosen ? key + "=" + random_.pick(values) + " " : "";
    return chosen;
  }

  Words per_axis(const std::function<std::string(int axis)>& entry) const {
    Words entries;
    for (int axis = 0; axis < std::ssize(test_.dims); ++axis) {
      entries.push_back(entry(axis));
    }
    return {fmt::format("{}", fmt::join(entries, ","))};
  }

  void draw_problem() {
    test_.dims.resize(random_.one_in(4) ? 2 : 3);
    for (Index& n : test_.dims) {
      n = random_.between(1 + longest_ / 20 * 10, longest_);
    }
    if (random_.one_in(4)) {  // Longer than a tile or a vector.
      test_.dims[random_.next() % test_.dims.size()] = random_.pick<Index>({16, 18, 24, 32, 35, 45});
    }
    if (const Index line = from_environment("DTFFT_TEST_LINE", 0); line > 0) {
      test_.dims[random_.next() % test_.dims.size()] = random_.between(1 + line / 16, line);
    }
    test_.kind = random_.pick<Kind>({Kind::c2c, Kind::r2c, Kind::r2c, Kind::r2r});
    test_.precision = random_.one_in(3) ? Precision::float32 : Precision::float64;
    test_.convolve = uses_feature(3);
    test_.transposes = static_cast<int>(random_.between(0, 2));
    sometimes(3, "batch", {"2", "3", "4"});
    sometimes(3, "normalize", {"backward", "ortho", "forward"});
    sometimes(2, "multiplier", {"real"});
  }

  void draw_transforms() {
    Words names(test_.dims.size(), test_.kind == Kind::r2r ? "r2hc" : "dft");
    const bool mixed = test_.kind == Kind::r2r || random_.one_in(2);
    for (std::size_t axis = test_.kind == Kind::r2c ? 1 : 0; mixed && axis < names.size(); ++axis) {
      const char* const dct1 = test_.dims[axis] > 1 ? "dct1" : "dct2";
      const Words others{"none", "none", dct1, "dct2", "dct3", "dct4", "dst1", "dst2", "dst3", "dst4"};
      names[axis] = random_.one_in(3) ? names[axis] : random_.pick(others);
    }
    sometimes(1, "transforms", per_axis([&](int axis) { return names[axis]; }));
    if (sometimes(4, "modes",
                  per_axis([&](int axis) { return std::to_string(random_.between(1, test_.dims[axis])); }))) {
      sometimes(2, "nyquist", {"split"});
    }
    sometimes(4, "support", per_axis([&](int axis) {
                const Index n = test_.dims[axis];
                return std::to_string(names[axis] == "none" ? n : random_.between(1, n));
              }));
  }

  void draw_layouts() {
    const auto width = [&](int /*axis*/) {
      const Index low = random_.between(0, random_.one_in(8) ? 6 : 2);
      return fmt::format("{}:{}", low, random_.between(0, 2));
    };
    sometimes(3, "ghost", per_axis(width));
    sometimes(8, "pencil_ghost", per_axis(width));
    sometimes(2, "periodic", per_axis([&](int /*axis*/) { return random_.one_in(2) ? "1" : "0"; }));
    sometimes(4, "in_place", {"true"});
    sometimes(3, "order", {"x_fastest"});
    sometimes(4, "preserve_input", {"false"});
    Words pencils{"x_pencil", "y_pencil", "z_pencil"};
    pencils.resize(test_.dims.size());
    const bool promised = sometimes(4, "spectrum", pencils);
    for (const Space space : Problem{test_.dims, test_.kind, test_.precision, {}}.spaces()) {
      if (uses_feature(space <= Space::spectral ? 3 : 8) && !(promised && space == Space::spectral)) {
        test_.bricks.push_back(space);
      }
    }
  }

  void draw_choices(bool gpu, const Words& backends) {
    Words grids{"slab"};
    for (int p = test_.dims.size() == 2 ? size_of() : 1; p <= size_of(); ++p) {
      if (size_of() % p == 0) {
        grids.push_back(fmt::format("{}x{}", p, size_of() / p));
      }
    }
    sometimes(2, "grid", grids);
    std::string backend = random_.one_in(4) ? "auto" : random_.pick(backends);
    backend = backend == "nccl" && !random_.one_in(3) ? "direct" : backend;  // NCCL takes a second to connect.
    sometimes(1, "backend", {backend});
    sometimes(2, "chunks", {"1", "2", "3", "4", "6"});
    sometimes(5, "wire", {"single"});
    sometimes(4, "check", {"false"});
    sometimes(6, "threads", {"2", "3"});
    sometimes(3, "workspace", backend == "direct" ? Words{"shared"} : Words{"caller", "shared"});
    if (gpu) {
      sometimes(3, "engine", {"cufft"});
      sometimes(4, "gpu_aware_mpi", {"off"});
      sometimes(2, "fusion", {"none", "none", "strides", "strides", "callbacks"});
      sometimes(4, "kernel", {"rows", "tiled", "tiled:32x8+1"});
      sometimes(2, "graph", {size_of() == 1 || backend == "nccl" ? "on" : "off"});
    } else if (has_fftw()) {
      sometimes(8, "engine", {"fftw"});
    }
  }

  void draw_circumstances() {
    test_.rounds = random_.one_in(4) ? 2 : 1;
    test_.start_wait = random_.one_in(4);
    test_.profiled = !test_.start_wait && random_.one_in(6);
    test_.prepared = random_.one_in(4);
    test_.misaligned = random_.one_in(4);
    test_.message_limit = random_.one_in(5) ? random_.pick<Index>({1, 3, 10}) * longest_ * longest_ : 0;
    test_.delay = from_environment("DTFFT_TEST_DELAY", random_.one_in(4) ? 200 : 0);
    test_.nodes.resize(random_.one_in(3) ? size_of() : 0);
    for (int& node : test_.nodes) {
      node = static_cast<int>(random_.between(0, 2));
    }
    test_.streamed = random_.one_in(3);
    test_.separate = uses_feature(3);
    test_.like = uses_feature(6);
    test_.interleaved = test_.separate && !test_.like && !test_.misaligned && random_.one_in(2);
    test_.some_sides = random_.one_in(2);
    test_.saving = uses_feature(4) ? std::optional<std::size_t>(random_.between(0, 5)) : std::nullopt;
  }

  void draw_planning(bool gpu) {
    test_.tight_workspace = uses_feature(8) && !test_.saving;
    const bool plans_slowly = gpu || contains(test_.options, "engine=fftw");
    if (sometimes(8, "effort", {!plans_slowly && random_.one_in(4) ? "patient" : "measure"})) {
      test_.delay = 0;
      test_.from_tuning_file = random_.one_in(2);
    }
  }

  /// What programs do to a plan besides calling it rightly, on arrays that lie apart.
  void draw_habits() {
    const bool shares_errors = !contains(test_.options, "check=false");
    test_.aliased = uses_feature(4) && (shares_errors || !contains(test_.options, "preserve_input=false"));
    if (test_.aliased && !contains(test_.options, "batch=")) {
      test_.convolve = !sometimes(2, "batch", {"2"}) || test_.convolve;  // So that something can alias.
    }
    test_.mistakes = uses_feature(3) && shares_errors;
    test_.forks = uses_feature(8);
  }

  void draw_formula() {
    test_.formula = uses_feature(2) || from_environment("DTFFT_TEST_FORMULAS", 0) != 0;
    test_.unfused = test_.formula && random_.one_in(5);
    if (test_.formula && test_.saving) {
      test_.saving = random_.between(0, 11);
    }
  }

  Index longest_ = from_environment("DTFFT_TEST_LENGTH", 10);
  Index longest_odds_ = from_environment("DTFFT_TEST_ODDS", 8);
  Random random_;
  Case test_;
};

TEST_P(Property, RandomPlansMatchTheDirectTransform) {
  const Index first = from_environment("DTFFT_TEST_SEED", 1);
  const Index count = from_environment("DTFFT_TEST_PLANS", on_gpu() ? 8 : (size_of() > 4 ? 12 : 60));
  MPI_Comm reversed = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, 0, -rank_in(), &reversed);
  int failures = 0;
  for (Index seed = first; seed < first + count && failures < 10; ++seed) {
    Case test = CaseDraw(seed, on_gpu(), backends()).test();
    test.comm = seed % 4 == 0 ? reversed : MPI_COMM_WORLD;
    failures += check(test) ? 0 : 1;
  }
  MPI_Comm_free(&reversed);
}

}  // namespace
}  // namespace dtfft::test
