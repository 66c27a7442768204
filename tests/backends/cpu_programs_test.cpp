// Each operation of a Program on the CPU against the standard library, in both precisions and with each instruction
// set. It needs no MPI.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <numbers>

#include "backends/fft/native_cpu/program_stage.hpp"
#include "kernels/fft/cpu/instruction_set.hpp"
#include "runtime/memory.hpp"
#include "support/random.hpp"

namespace dtfft::test {
namespace {

using detail::Op;

constexpr Index row_length = 50;

template <class Real>
using Operands = std::array<Real, 3>;

int operand_count(Op op) {
  if (op == Op::where) {
    return 3;
  }
  return op >= Op::add ? 2 : 1;
}

/// Stores an operation of arrays 0 to 2 in array 3.
std::shared_ptr<const detail::Program> program_of(Op op) {
  detail::Program program;
  detail::Instruction result{.op = op, .axes = detail::all_axes};
  const int operands = operand_count(op);
  for (int i = 0; i < operands; ++i) {
    program.instructions.push_back({.op = Op::array, .index = i, .axes = detail::all_axes});
    program.arrays.push_back({.source = i, .is_complex = false, .axes = detail::all_axes, .is_read = true});
    result.operands[i] = i;
  }
  program.instructions.push_back(result);
  program.arrays.push_back({.source = 3, .is_complex = false, .axes = detail::all_axes, .is_written = true});
  program.stores.push_back({operands, {operands}});
  return std::make_shared<const detail::Program>(program);
}

template <class Real>
std::vector<Real> run_operation(Op op, const std::vector<Operands<Real>>& points) {
  const detail::Box box{{}, {row_length, detail::ceil_div(std::ssize(points), row_length), 1, 1}};
  const detail::Element element{sizeof(Real) == 4 ? Precision::float32 : Precision::float64, false};
  std::array<std::vector<Real>, 4> arrays;
  std::array<std::byte*, 4> areas{};
  for (int i = 0; i < 4; ++i) {
    arrays[i].resize(box.volume());
    areas[i] = reinterpret_cast<std::byte*>(arrays[i].data());
    for (std::size_t point = 0; point < points.size() && i < 3; ++point) {
      arrays[i][point] = points[point][i];
    }
  }
  detail::Pointwise step{program_of(op), box};
  for (const detail::Program::Array& array : step.program->arrays) {
    step.arrays.push_back({box, element, {dense_view(box, detail::natural_order, array.source)}});
  }
  const detail::Operand no_fields{box, element, {}};
  detail::ThreadPool threads(1);
  detail::SharedTables tables;
  const auto bound = detail::cpu::bind_program_stage({"", no_fields, no_fields, {step}}, threads, tables);
  const detail::Memory scratch = detail::allocate(Device::cpu, bound->scratch_bytes());
  std::memset(scratch.get(), 0xff, bound->scratch_bytes());  // Not a number.
  bound->run({.areas = areas, .scratch = scratch.get()});
  arrays[3].resize(points.size());
  return arrays[3];
}

/// All pairs of values at which a function is special, or changes its method.
template <class Real>
std::vector<Operands<Real>> special_operands() {
  using Limits = std::numeric_limits<Real>;
  std::vector<Real> values{Limits::quiet_NaN(), Limits::infinity(), Limits::max(), Limits::min(), Limits::denorm_min()};
  for (const double value : {0.0,   1e-30, 1e-9, 0.5,  1.0,   2.0,   2.5,      3.0,   16.5,  87.1, 88.6, 89.0, 103.,
                             708.2, 709.7, 710., 744., 5999., 6001., 8388609., 4.9e7, 5.1e7, 1e15, 1e22, 1e30}) {
    values.push_back(static_cast<Real>(value));
  }
  for (const double quarters : {1, 2, 4, 6, 44, 1420, 104348 * 4}) {
    values.push_back(static_cast<Real>(quarters * std::numbers::pi / 4));
  }
  for (std::size_t i = values.size(); i-- > 0;) {
    values.push_back(-values[i]);
  }
  std::vector<Operands<Real>> points;
  for (const Real a : values) {
    for (const Real b : values) {
      points.push_back({a, b, 7});
    }
  }
  return points;
}

template <class Real>
std::vector<Operands<Real>> all_operands() {
  std::vector<Operands<Real>> points = special_operands<Real>();
  Random random(1);
  for (const Index octaves : {2, 7, 28}) {
    const auto draw = [&] {
      const auto exponent = static_cast<int>(random.between(-octaves, octaves));
      return static_cast<Real>(std::ldexp(random.real(), exponent));
    };
    for (int i = 0; i < 4000; ++i) {
      points.push_back({draw(), draw(), draw()});
    }
  }
  return points;
}

/// In units of the last place. A power has more where a multiplication cannot be fused with an addition.
double allowed_error(Op op, std::string_view instructions) {
  if (op == Op::pow) {
    return instructions == "portable" ? 24 : 10;
  }
  return (op >= Op::exp && op <= Op::tanh) || op == Op::hypot || op == Op::atan2 ? 4 : 0;
}

template <class Real>
bool is_within(Real found, Real right, double units) {
  if (!std::isfinite(right) || !std::isfinite(found)) {
    return found == right || (std::isnan(found) && std::isnan(right));
  }
  const Real size = std::abs(right);
  return std::abs(found - right) <= units * std::max(size - std::nextafter(size, Real{0}), Real{0});
}

template <class Real>
void expect_same(const std::vector<Real>& one, const std::vector<Real>& other, const char* what) {
  EXPECT_TRUE(std::ranges::equal(one, other, [](Real a, Real b) { return is_within(a, b, 0); })) << what;
}

template <class Real>
void check_operation(Op op) {
  const std::vector<Operands<Real>> points = all_operands<Real>();
  std::vector<Real> fastest;
  for (const detail::cpu::InstructionSet& set : detail::cpu::instruction_sets()) {
    const std::string name = set.copies->name;
    SCOPED_TRACE(fmt::format("operation {} on {} bytes, {}", static_cast<int>(op), sizeof(Real), name));
    setenv("DTFFT_INSTRUCTIONS", name.c_str(), 1);
    const std::vector<Real> found = run_operation(op, points);
    int failures = 0;
    for (std::size_t i = 0; i < points.size() && failures < 5; ++i) {
      const auto [a, b, c] = points[i];
      // A zero in memory counts as positive.
      const auto right = static_cast<Real>(detail::calculate(op, a == 0 ? 0 : a, b == 0 ? 0 : b, c));
      if (!is_within(found[i], right, allowed_error(op, name))) {
        ++failures;
        ADD_FAILURE() << fmt::format("{} and {} give {}, and should give {}.", a, b, found[i], right);
      }
    }

    std::vector<Operands<Real>> mixed = points;
    std::vector<Real> expected = found;
    Random(2).shuffle(mixed);
    Random(2).shuffle(expected);
    expect_same(run_operation(op, mixed), expected, "A result depends on the other lanes.");
    fastest = fastest.empty() ? found : fastest;
    if (name != "portable") {
      expect_same(found, fastest, "It has other bits than the fastest instruction set.");
    }
  }
  unsetenv("DTFFT_INSTRUCTIONS");
}

TEST(CpuPrograms, EachOperationAgreesWithTheStandardLibrary) {
  for (auto op = static_cast<int>(Op::negate); op <= static_cast<int>(Op::where); ++op) {
    check_operation<float>(static_cast<Op>(op));
    check_operation<double>(static_cast<Op>(op));
  }
}

}  // namespace
}  // namespace dtfft::test
