// Formulas with known answers, and their refusals. property_test.cpp compares random ones with the oracle.
#include <fmt/format.h>

#include <cmath>
#include <dtfft/dtfft.hpp>

#include "geometry/box.hpp"
#include "support/bricks.hpp"
#include "support/on_device.hpp"

namespace dtfft::test {
namespace {

DTFFT_SUITE_ON_BOTH_DEVICES(Formulas);

using RealPlan = Plan<double, std::complex<double>>;

constexpr std::string_view advection = R"(
    spectral u, v, w, du, dv, dw
    U = backward(u);  A = backward(i * (ky*w - kz*v))
    V = backward(v);  B = backward(i * (kz*u - kx*w))
    W = backward(w);  C = backward(i * (kx*v - ky*u))
    du = forward(V*C - W*B);  dv = forward(W*A - U*C);  dw = forward(U*B - V*A))";

RealPlan small_plan(Device device, const std::string& options = "", const Dims& dims = {8, 6, 4}) {
  return {MPI_COMM_WORLD, dims, parse_options(options).set("device", device == Device::cuda ? "cuda" : "cpu")};
}

/// The number `s` that a formula makes of the number `a`.
double number_from(AnyPlan& plan, const std::string& statements, double a = 0) {
  double s = -1;
  Formula(plan, "number a, s\n" + statements)(a, s);
  return s;
}

Index steps_with(const Report& report, std::string_view word) {
  return std::ranges::count_if(report.steps, [&](const StepReport& step) { return contains(step.name, word); });
}

TEST_P(Formulas, OperatorsBindAsInMathematics) {
  RealPlan plan = small_plan(GetParam());
  const std::vector<std::pair<std::string, double>> cases{
      {"-a^2", -9},
      {"2^a^2", 512},
      {"2**-a", 0.125},
      {"12/a/2", 2},
      {"10-a-2", 5},
      {"1 + a < 2*a", 1},
      {"re((a + i)^2)", 8},
      {"im(1/(a*i))", -1.0 / 3},
      {"abs(a + 4*i)", 5},
      {"im((-a*a + 0*i)^0.5)", 3},
      {"abs((0*a*i)^2.5)", 0},
      {"a*i == 3*i", 1},
      {"a*i != 3", 1},
      {"abs(1e200*a / (4e200*i + 3e200))", 0.6},
      {"where(a > 0, 1, 0/0)", 1},
  };
  for (const auto& [expression, value] : cases) {
    EXPECT_NEAR(number_from(plan, "s = " + expression, 3), value, 1e-15) << expression;
  }
}

TEST_P(Formulas, TextIsReadAsPeopleSaveIt) {
  RealPlan plan = small_plan(GetParam());
  for (const char* text : {
           "number a, s\ns = 1.5*a - 1\n",
           "\xEF\xBB\xBFnumber a, s\r\ns = 1.5*a - 1\r\n",
           "number a, s\rs = 1.5*a - 1",
           "\n\t number\ta ,s ;; # caf\xC3\xA9; s = 0\n\n s=15e-1*a-1. # \xFF",
           "number a,\n s\ns = 1.5d0*a -\n  (.5 # half\n + 0.5)",
           "number\xC2\xA0 a, s; s = 1.5 \xC3\x97 a \xE2\x88\x92 1",
           "number re, sum; sum = re(1.5*re) - 1",
       }) {
    double s = 0;
    Formula(plan, text)(2, s);
    EXPECT_EQ(s, 2) << text;
  }
}

TEST_P(Formulas, AFaultInTheTextIsNamedWithItsPlace) {
  RealPlan plan = small_plan(GetParam());
  const std::vector<std::pair<std::string, Words>> cases{
      {"u = 2 * * u", {"column 9", "'*'", "a number, a name"}},
      {"u = (u + 1", {"column 11", "')'", "line 2, column 5"}},
      {"u = u + 1)", {"column 10", "')'"}},
      {"u = 2u", {"column 5", "2*u"}},
      {"m = 1j * m", {"column 5", "1*i"}},
      {"u = 1e999", {"column 5", "range"}},
      {"u = u $ 2", {"column 7", "'$'"}},
      {"u = \xCE\xBD * u", {"column 5", "'\xCE\xBD'", "ASCII"}},
      {std::string("u\0=\0", 4), {"column 2", "UTF-8"}},
      {"u = U", {"column 5", "'U' is unknown", "not 'u'"}},
      {"u = cosh(u)", {"column 5", "'cosh'", "tanh"}},
      {"u = max(u)", {"column 5", "max(a, b)", "maximum"}},
      {"u = u + m", {"column 7", "physical", "spectral", "backward()"}},
      {"u = kx", {"column 5", "'u' is physical", "backward()"}},
      {"m = forward(m)", {"column 13", "needs a physical value"}},
      {"m = forward(i*u)", {"column 13", "complex", "re()"}},
      {"u = exp(i*u)", {"column 5", "'u' is real", "re()"}},
      {"m = sqrt(m)", {"column 10", "needs a real value"}},
      {"m = m * (m > 0)", {"column 10", "needs a real value"}},
      {"u = 0 < u < 1", {"column 11", "chained"}},
      {"s = u", {"column 5", "sum()"}},
      {"s = sum(m)", {"column 9", "needs a real value"}},
      {"s = sum(1)", {"column 5", "the same everywhere"}},
      {"u = u - sum(u)", {"column 9", "number s"}},
      {"s = sum(u) / 2", {"column 5", "as a statement"}},
      {"s = bins(x, u)", {"column 5", "number s[64]"}},
      {"b = sum(u)", {"column 5", "bins(index, value)"}},
      {"u = b", {"column 5", "bins"}},
      {"t = 1", {"column 1", "table"}},
      {"u = t[z]", {"column 6", "no index"}},
      {"x = 1", {"column 1", "'x'", "another name"}},
      {"spectral u", {"column 10", "'u' is there already"}},
      {"spectral k[x]", {"column 10", "spectral real k"}},
      {"physical real k[w]", {"column 17", "x, y and z"}},
      {"number n[0]", {"column 10", "from 1"}},
      {"Physical v", {"column 10", "physical, spectral or number"}},
      {"v = u", {"no result"}},
  };
  for (auto [statement, words] : cases) {
    SCOPED_TRACE(statement);
    words.emplace_back("line 2, column");
    const std::string text = "physical u; spectral m; physical real t[z]; number s, b[4]\r\n" + statement;
    expect_shared_error([&] { Formula(plan, text); }, words, ErrorCode::invalid_argument);
  }
  RealPlan flat = small_plan(GetParam(), "", {8, 6});
  expect_shared_error([&] { Formula(flat, "spectral m; m = kz*m"); }, {"line 1, column 17", "2D"});
  EXPECT_EQ(number_from(plan, "s = a", 3), 3);
}

TEST_P(Formulas, TheLimitsHoldAndLieAboveASolverOf30Fields) {
  RealPlan plan = small_plan(GetParam());
  const auto repeated = [](int count, const char* part) {
    std::string text;
    for (int n = 0; n < count; ++n) {
      text += fmt::format(fmt::runtime(part), n + 2);
    }
    return text;
  };
  const auto expect_limit = [&](const std::string& text, const std::string& limit) {
    expect_shared_error([&] { Formula(plan, "physical u\n" + text); }, {"column", limit}, ErrorCode::invalid_argument);
  };
  expect_limit("u = 1 #" + std::string(1 << 18, ' '), "262144");
  expect_limit("u = " + std::string(100000, '('), "100 deep");
  expect_limit("u = " + std::string(100000, '-') + "u", "100 deep");
  expect_limit(repeated(256, "number n{}\n"), "256 names");
  expect_limit(repeated(129, "u = backward({} * forward(u))\n"), "256 different transforms");
  expect_limit(repeated(9000, "u = u + {}\n"), "16384");
  expect_limit("number a[1048576], b[1]", "1048576 bins");

  const std::string solver = repeated(30, "spectral a{0}, b{0}\n") + repeated(30, "A{0} = backward(i*kx*a{0})\n") +
                             repeated(30, "b{0} = forward(A{0} * A2)\n");
  const Report report =
      explain({64, 64, 64}, Kind::r2c, Precision::float64, {.grid = Grid{1, 4}, .backend = Backend::p2p},
              {.ranks = 4, .gpu = on_gpu() ? "h100" : ""}, solver);
  EXPECT_EQ(steps_with(report, "send"), 2);
}

TEST_P(Formulas, RanksMustGiveOneTextAndRunOneFormula) {
  if (size_of() == 1) {
    GTEST_SKIP() << "Needs 2 ranks.";
  }
  RealPlan plan = small_plan(GetParam());
  const bool is_last = rank_in() + 1 == size_of();
  expect_shared_error([&] { number_from(plan, is_last ? "s = 2*a" : "s = 3*a"); }, {"line 2, column 5", "differs"});
  expect_shared_error([&] { number_from(plan, is_last ? "s = 2*" : "s = 3*a"); }, {"line 2, column 7"});
  const Formula one(plan, "number s; s = sum(x)");
  const Formula other(plan, "number s; s = sum(y)");
  double s = 0;
  expect_shared_error([&] { (is_last ? one : other)(s); }, {"of the plan"});
  one(s);
  EXPECT_EQ(s, 28 * 6 * 4);
}

TEST_P(Formulas, WrongArgumentsOfOneRankAreRefusedOnAll) {
  RealPlan plan = small_plan(GetParam());
  const Formula formula(plan, "physical u, v, w; number s; w = u + v + 1; s = sum(w)");
  auto u = plan.allocate_physical();
  auto w = plan.allocate_physical();
  auto modes = plan.allocate_spectral();
  double s = 0;
  const auto expect_refused_call = [&](FormulaArguments wrong, const Words& words) {
    const std::vector<FormulaArgument> right{u, u, w, s};
    expect_shared_error([&] { formula.run(rank_in() == 0 ? wrong : right); }, words, ErrorCode::invalid_argument);
  };
  expect_refused_call({u, u, w}, {"3 arguments", "u, v, w and s"});
  expect_refused_call({u, modes, w, s}, {"'v'", "complex double", "real double"});
  expect_refused_call({u, std::span(u.data(), u.size() - 1), w, s}, {"'v'", "elements"});
  expect_refused_call({u, nullptr, w, s}, {"'v'", "null"});
  expect_refused_call({u, 1.0, w, s}, {"'v'", "an array"});
  expect_refused_call({u, u, std::as_const(w), s}, {"'w'", "const"});
  expect_refused_call({u, u, w, 0.5}, {"'s'", "a variable of type double"});
  expect_refused_call({u, w, w, s}, {"'v'", "'w'", "overlap"});
  if (on_gpu()) {
    expect_refused_call({u, u, w, u}, {"'s'", "host memory"});
  }
  EXPECT_EQ(s, 0);
  EXPECT_EQ(w.to_host(), std::vector<double>(w.size()));
  formula(u, u, w, s);
  EXPECT_EQ(s, 8 * 6 * 4);
}

TEST_P(Formulas, ANanComesThroughReductionsUnlessItIsNotChosen) {
  RealPlan plan = small_plan(GetParam());
  const Formula formula(plan, R"(
      number total, most, least, spared, counts[3]
      e = (x + y + z - 15) / (x + y + z - 15) * (x - 9)
      total = sum(e);  most = maximum(e);  least = minimum(e)
      spared = maximum(where(e == e, e, -7))
      counts = bins(e / 2 + 4, 1))");
  std::array<double, 4> s{};
  std::array<double, 3> counts{};
  formula(s[0], s[1], s[2], s[3], counts);
  EXPECT_TRUE(std::isnan(s[0]) && std::isnan(s[1]) && std::isnan(s[2]));
  EXPECT_EQ(s[3], -2);
  EXPECT_EQ(counts, (std::array<double, 3>{48, 48, 48}));  // The index is -0.5 at x = 0, and 3 at x = 7.
}

TEST_P(Formulas, SumsOverAHalfSpectrumKeepParsevalsTheorem) {
  for (const Dims& dims : {Dims{8, 6, 4}, Dims{7, 5}}) {
    RealPlan plan = small_plan(GetParam(), "normalize=ortho", dims);
    const std::string both = "u = sin(x*x + y); number p, q; p = sum(u^2); q = sum(abs2(forward(u))); s = q / p";
    std::array<double, 3> s{};
    Formula(plan, "number s\n" + both)(s[0], s[1], s[2]);
    EXPECT_NEAR(s[0], 1, 1e-14);
  }
}

TEST_P(Formulas, TwoThirdsAreTheMostModesThatDoNotAlias) {
  for (const auto& [length, modes] : {std::pair(12, 7), {13, 9}, {64, 43}, {1, 1}}) {
    EXPECT_EQ(small_plan(GetParam(), "modes=2/3", {length, 4}).options().modes, (Dims{modes, 3}));
  }
  // The square of the highest mode has its mean, and no other mode that is kept.
  for (const Index length : {11, 12, 13}) {
    const auto aliases = [&](Index extra) {
      const Options options{
          .device = GetParam(), .transforms = {Transform::dct2, Transform::none}, .modes = {two_thirds}};
      const Index modes = Plan<double>(MPI_COMM_WORLD, {length, 2}, options).options().modes[0] + extra;
      Plan<double> plan(MPI_COMM_WORLD, {length, 2}, Options(options).set("modes", fmt::format("{}x2", modes)));
      const char* const text = "s = maximum((kx > 0) * (kx < a) * abs(forward(backward(kx == a)^2)))";
      const char* const last = "s = maximum((kx == a) * abs(forward(backward(kx == a)^2)))";
      const auto highest = static_cast<double>(modes - 1);
      return number_from(plan, text, highest) + number_from(plan, last, highest) > 1e-9;
    };
    EXPECT_FALSE(aliases(0)) << length;
    EXPECT_TRUE(aliases(1)) << length;
  }
  expect_error(error_of([] { Options().set("modes", "1/2"); }), {"2/3"});
}

TEST_P(Formulas, AStartedFormulaKeepsItsNumbersAndOutlivesItsHandle) {
  RealPlan plan = small_plan(GetParam());
  double s = 0;
  {
    const Formula formula(plan, "number a, s; s = sum(backward(forward(a + 0*x)))");
    double a = 2;
    one_rank_at_a_time([&] { formula.start({a, s}); });
    a = 5;
    expect_shared_error([&] { Formula(plan, "number s; s = 1"); }, {"wait()"}, ErrorCode::invalid_state);
  }
  plan.wait();
  EXPECT_EQ(s, 2 * 192 * 192);
}

TEST_P(Formulas, RanksMayDestroyFormulasAndPlansInAnyOrder) {
  std::optional<RealPlan> plan = small_plan(GetParam(), "workspace=caller");
  Buffer<std::byte> workspace(GetParam(), 1 << 20);
  plan->set_workspace(workspace.data(), std::ssize(workspace));
  std::vector<Formula> kept;
  for (int n = 0; n < 4; ++n) {
    kept.emplace_back(*plan, "number s; s = sum(x)");
    double s = 0;
    kept.back()(s);
    EXPECT_EQ(s, 28 * 6 * 4);
    if (n % 2 == rank_in() % 2) {
      kept.clear();
    }
  }
  const Formula last(*plan, "number s; s = 1");
  plan.reset();
  double s = 0;
  expect_error(error_of([&] { last(s); }), {"destroyed"}, ErrorCode::invalid_state);
}

TEST_P(Formulas, WithoutPhysicalArraysTheCallersBricksAreNotVisited) {
  Problem bricks{{8, 8, 8}, Kind::r2c, Precision::float64, {.device = GetParam(), .backend = Backend::p2p}};
  const detail::Box own = detail::Box{{}, {8, 8, 8, 1}}.part(0, rank_in(), size_of());
  bricks.options.layouts[Space::physical] = dense_layout({own.start[0], 0, 0}, {own.count[0], 8, 8});
  AnyPlan plan = make_plan(bricks);
  const Index saved = size_of() > 1 ? 2 : 0;
  const Index one_way = steps_with(plan.report(), "send");
  EXPECT_EQ(steps_with(Formula(plan, advection).report(), "send"), 2 * one_way - saved);
  const Formula stores(plan, "spectral u; physical U; U = backward(u); u = forward(U^2)");
  EXPECT_EQ(steps_with(stores.report(), "send"), 2 * one_way);
}

TEST_P(Formulas, AFormulaGivesUpSpeedToKeepMaxWorkspace) {
  const std::string gradient =
      "spectral u; physical a, b, c; a = backward(i*kx*u); b = backward(i*ky*u); c = backward(i*kz*u)";
  const auto fields_of_workspace = [&](std::string_view text, double limit) {
    constexpr double field_bytes = 64.0 * 64 * 64 * 16 / 4;
    const Options options{.backend = Backend::p2p, .max_workspace = static_cast<Index>(limit * field_bytes)};
    const Machine machine{.ranks = 4, .gpu = on_gpu() ? "h100" : ""};
    return static_cast<double>(
               explain({64, 64, 64}, Kind::c2c, Precision::float64, options, machine, text).workspace_bytes) /
           field_bytes;
  };
  EXPECT_GT(fields_of_workspace(gradient, 100), 2);
  EXPECT_LE(fields_of_workspace(gradient, 2), 2);
  EXPECT_LE(fields_of_workspace(gradient, 0.5), 0.5);

  RealPlan tight = small_plan(GetParam(), "max_workspace=" + std::to_string(2 * 8 * 32 * 32 * 32), {32, 32, 32});
  if (size_of() <= 2) {
    expect_shared_error([&] { Formula(tight, advection); }, {"formula", "max_workspace="}, ErrorCode::out_of_memory);
  }
  EXPECT_EQ(number_from(tight, "s = a", 3), 3);
}

}  // namespace
}  // namespace dtfft::test
