// The native CPU engine's transform of a line, against the oracle: every length, kind, precision and instruction set.
// It needs no MPI. By default the input is a few impulses, and the real-to-real kinds take turns. DTFFT_TEST_ALL=1
// gives every length every kind, and every length up to 1,100 a random line, which takes minutes.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <cstring>

#include "backends/fft/native_cpu/swept_stage.hpp"
#include "geometry/schedule.hpp"
#include "kernels/fft/cpu/instruction_set.hpp"
#include "runtime/memory.hpp"
#include "support/case.hpp"
#include "support/job.hpp"

namespace dtfft::test {
namespace {

using detail::AxisFft;
using Line = std::vector<Value>;

constexpr Index longest_of_all = 1100;
constexpr Index longest_always_random = 64;

/// The real-to-real kinds, then complex, then real to complex.
constexpr std::array transforms{Transform::r2hc, Transform::dct1, Transform::dct2, Transform::dct3,
                                Transform::dct4, Transform::dst1, Transform::dst2, Transform::dst3,
                                Transform::dst4, Transform::dft,  Transform::dft};
constexpr int real_kinds = 9;

bool tests_all() { return std::getenv("DTFFT_TEST_ALL") != nullptr; }

template <class Real>
std::vector<Real> run_line(const AxisFft& fft, const Line& input) {
  const Precision precision = sizeof(Real) == 4 ? Precision::float32 : Precision::float64;
  const detail::Element from{precision, fft.is_fourier() && !(fft.halves && fft.forward())};
  const detail::Element to = fft.result(from);
  const auto operand = [](Index length, detail::Element element, int area) {
    const detail::Box box{{}, {length, 1, 1, 1}};
    return detail::Operand{box, element, {dense_view(box, detail::natural_order, area)}};
  };
  const detail::Stage stage{.name = "line",
                            .input = operand(std::ssize(input), from, 0),
                            .output = operand(fft.forward() ? fft.full() : fft.length, to, 1),
                            .steps = {fft}};
  std::vector<Real> in(stage.input.bytes() / sizeof(Real));
  std::vector<Real> out(stage.output.bytes() / sizeof(Real), NAN);
  for (std::size_t i = 0; i < in.size(); ++i) {
    in[i] =
        static_cast<Real>(from.complex ? (i % 2 == 0 ? input[i / 2].real() : input[i / 2].imag()) : input[i].real());
  }
  detail::ThreadPool threads(1);
  detail::SharedTables tables;
  const auto bound = detail::cpu::bind_swept_stage(stage, threads, tables);
  const detail::Memory scratch = detail::allocate(Device::cpu, bound->scratch_bytes());
  std::memset(scratch.get(), 0xff, bound->scratch_bytes());  // Not a number.
  const std::array areas{reinterpret_cast<std::byte*>(in.data()), reinterpret_cast<std::byte*>(out.data())};
  bound->run({.areas = areas, .scratch = scratch.get()});
  return out;
}

template <class Real>
double relative_error(const std::vector<Real>& found, const Line& wanted) {
  const std::size_t parts = found.size() / wanted.size();
  long double wrong = 0;
  long double all = 0;
  for (std::size_t i = 0; i < found.size(); ++i) {
    const long double right = i % parts == 0 ? wanted[i / parts].real() : wanted[i / parts].imag();
    wrong += (found[i] - right) * (found[i] - right);
    all += right * right;
  }
  return std::sqrt(static_cast<double>(wrong / all));
}

class CpuLines : public testing::Test {
 protected:
  void TearDown() override {
    unsetenv("DTFFT_INSTRUCTIONS");
    fmt::print("Largest relative L2 error: {:.2g} in double precision, {:.2g} in single.\n", largest_[1], largest_[0]);
  }

  /// `kind` is a place in `transforms`.
  void check(Index n, int kind) {
    const Transform transform = transforms[kind];
    AxisFft fft{.transform = transform, .halves = kind > real_kinds, .length = n};
    fft.low = fft.slots = fft.full();
    for (int direction = 0; direction < 2 && fft.period() > 0; ++direction, fft = fft.reversed()) {
      SCOPED_TRACE(fmt::format("length {}, kind {}, {}", n, kind, fft.forward() ? "forward" : "backward"));
      const Line input = draw(fft);
      const Line wanted = direct_line(transform, fft.direction, fft.halves, n, input);
      check_in<float>(fft, input, wanted);
      check_in<double>(fft, input, wanted);
    }
  }

  void check_kinds(Index n) {
    for (int kind = 0; kind < real_kinds + 2; ++kind) {
      if (tests_all() || n <= longest_always_random || kind >= real_kinds || kind == n % real_kinds) {
        check(n, kind);
      }
    }
  }

 private:
  /// Values that a float holds exactly, so that one answer serves both precisions.
  Line draw(const AxisFft& fft) {
    const bool complex = fft.is_fourier() && !(fft.halves && fft.forward());
    Line line(fft.forward() ? fft.length : fft.full());
    const Index last = std::ssize(line) - 1;
    const bool everywhere = fft.length <= (tests_all() ? longest_of_all : longest_always_random);
    for (Index i = 0; i <= (everywhere ? last : 3); ++i) {
      const Index at = everywhere ? i : (i < 2 ? i * last : random_.between(0, last));
      line[at] = {static_cast<float>(random_.real()), complex ? static_cast<float>(random_.real()) : 0};
    }
    return line;
  }

  template <class Real>
  void check_in(const AxisFft& fft, const Line& input, const Line& wanted) {
    const Precision precision = sizeof(Real) == 4 ? Precision::float32 : Precision::float64;
    std::vector<Real> fastest;
    for (const detail::cpu::InstructionSet& set : detail::cpu::instruction_sets()) {
      const std::string name = set.copies->name;
      setenv("DTFFT_INSTRUCTIONS", name.c_str(), 1);
      const std::vector<Real> found = run_line<Real>(fft, input);
      const double error = relative_error(found, wanted);
      EXPECT_LT(error, error_bound(precision)) << name;
      largest_[sizeof(Real) / 8] = std::max(largest_[sizeof(Real) / 8], error);
      fastest = fastest.empty() ? found : fastest;
      EXPECT_TRUE(name == "portable" || found == fastest) << name << " has other bits";
    }
  }

  Random random_{1};
  std::array<double, 2> largest_{};
};

TEST_F(CpuLines, ShortLengths) {
  for (Index n = 1; n <= longest_always_random && !HasFailure(); ++n) {
    check_kinds(n);
  }
}

TEST_F(CpuLines, EveryLengthUpTo1100) {
  const Index step = from_environment("DTFFT_TEST_STEP", 1);  // The preset `sanitize` takes a sample.
  for (Index n = longest_always_random + 1; n <= longest_of_all && !HasFailure(); n += step) {
    check_kinds(n);
  }
}

// On both sides of each change of method: from tiles to a matrix, and from radices to Bluestein's.
TEST_F(CpuLines, LongLines) {
  for (const Index n :
       {2048, 61 * 61, 4093, 4099, 8192, 8193, 2 * 2 * 3 * 5 * 7 * 11 * 2, 16087, 16386, 67 * 256, 19683}) {
    check_kinds(n);
  }
  if (tests_all()) {
    for (const Index n : {65536, 65537, 100000, 13 * 13 * 13 * 61, 2 * 131071, 1 << 20}) {
      check_kinds(n);
    }
  }
}

}  // namespace
}  // namespace dtfft::test
