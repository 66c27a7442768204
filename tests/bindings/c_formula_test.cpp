#include <dtfft/dtfft.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <climits>
#include <cmath>
#include <numbers>
#include <numeric>
#include <string>
#include <vector>

#include "runtime/allocation_watch.hpp"

namespace dtfft::test {
namespace {

using testing::HasSubstr;

constexpr int64_t dims[3] = {12, 10, 8};
constexpr double points = 12 * 10 * 8;

constexpr const char* slope_text = R"(
  physical u, slope
  physical real height[z]
  number factor, squares, by_plane[8]
  slope = factor * height * backward(i * ky * forward(u))
  squares = sum(slope^2)
  by_plane = bins(z, slope^2)
)";
constexpr int count = 6;

testing::AssertionResult gave(int code, int expected, const char* words) {
  return testing::AssertionResult(code == expected && std::string(dtfft_last_error()).find(words) != std::string::npos)
         << dtfft_error_name(code) << ": " << dtfft_last_error();
}

testing::AssertionResult succeeded(int code) { return gave(code, DTFFT_SUCCESS, ""); }
testing::AssertionResult refused(int code, const char* words) {
  return gave(code, DTFFT_ERROR_INVALID_ARGUMENT, words);
}

/// What the last rank passes is `odd`.
template <class T>
T on_one_rank(T odd, T usual) {
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  return rank == ranks - 1 ? odd : usual;
}

double angle(int64_t y) { return 2 * std::numbers::pi * static_cast<double>(y) / dims[1]; }

class CFormula : public testing::Test {
 protected:
  void SetUp() override {
    dtfft_options options = nullptr;
    ASSERT_TRUE(succeeded(dtfft_options_create(&options)));
    ASSERT_TRUE(succeeded(dtfft_options_set(options, "normalize", "backward")));
    ASSERT_TRUE(succeeded(dtfft_options_set(options, "modes", "2/3")));
    ASSERT_TRUE(succeeded(dtfft_plan_create(MPI_COMM_WORLD, 3, dims, DTFFT_R2C, DTFFT_DOUBLE, options, &plan)));
    dtfft_options_destroy(&options);
    ASSERT_TRUE(succeeded(dtfft_formula_create(plan, slope_text, &formula)));
    ASSERT_TRUE(succeeded(dtfft_plan_layout(plan, DTFFT_PHYSICAL, &layout)));
    u.resize(layout.size);
    slope.resize(layout.size);
    std::iota(height.begin(), height.end(), 1);
    // The 2/3 rule keeps the first of these waves, and drops the second.
    for_each_point(
        [&](int64_t i, int64_t y, int64_t /*z*/) { u[i] = std::sin(3 * angle(y)) + std::cos(4 * angle(y)); });
    arguments = {u.data(), slope.data(), height.data(), &factor, &squares, by_plane.data()};
  }

  void TearDown() override {
    EXPECT_TRUE(succeeded(dtfft_formula_destroy(&formula)));
    EXPECT_TRUE(succeeded(dtfft_plan_destroy(&plan)));
    EXPECT_EQ(formula, nullptr);
  }

  template <class Visit>
  void for_each_point(Visit visit) const {
    for (int64_t z = layout.start[2]; z < layout.start[2] + layout.count[2]; ++z) {
      for (int64_t y = layout.start[1]; y < layout.start[1] + layout.count[1]; ++y) {
        for (int64_t x = layout.start[0]; x < layout.start[0] + layout.count[0]; ++x) {
          visit(dtfft_at(&layout, x, y, z), y, z);
        }
      }
    }
  }

  void expect_results_for(double given_factor) {
    double error = 0;
    for_each_point([&](int64_t i, int64_t y, int64_t z) {
      error += std::abs(slope[i] - given_factor * height[z] * 3 * std::cos(3 * angle(y)));
    });
    EXPECT_LT(error, 1e-9);
    double total = 0;
    for (int64_t z = 0; z < dims[2]; ++z) {
      const double in_plane = std::pow(given_factor * height[z] * 3, 2) / 2 * points / dims[2];
      EXPECT_NEAR(by_plane[z], in_plane, 1e-12 * in_plane);
      total += in_plane;
    }
    EXPECT_NEAR(squares, total, 1e-12 * total);
  }

  void expect_it_still_runs() {
    EXPECT_TRUE(succeeded(dtfft_formula_run(formula, count, arguments.data())));
    expect_results_for(factor);
  }

  dtfft_plan plan = nullptr;
  dtfft_formula formula = nullptr;
  dtfft_layout layout{};
  std::vector<double> u;
  std::vector<double> slope;
  std::array<double, 8> height{};
  double factor = 2;
  double squares = 0;
  std::array<double, 8> by_plane{};
  std::vector<void*> arguments;
};

TEST_F(CFormula, RunsWithTheNumbersOfEachCall) {
  for (const double value : {2.0, -0.5}) {
    factor = value;
    EXPECT_TRUE(succeeded(dtfft_formula_run(formula, count, arguments.data())));
    expect_results_for(value);
  }
  const char* modes = nullptr;
  EXPECT_TRUE(succeeded(dtfft_plan_option(plan, "modes", &modes)));
  EXPECT_STREQ(modes, "7x7x5");
}

TEST_F(CFormula, StartsAndKeepsNeitherTheListNorANumberThatItReads) {
  EXPECT_TRUE(succeeded(dtfft_formula_start(formula, count, std::vector(arguments).data())));
  factor = 3;
  EXPECT_TRUE(succeeded(dtfft_wait(plan)));
  expect_results_for(2);

  EXPECT_TRUE(succeeded(dtfft_formula_start(formula, count, arguments.data())));
  EXPECT_TRUE(succeeded(dtfft_formula_destroy(&formula)));
  for (int done = 0; done == 0;) {
    ASSERT_TRUE(succeeded(dtfft_test(plan, &done)));
  }
  expect_results_for(3);
}

TEST_F(CFormula, ProfilesTheStepsThatItDescribes) {
  const char* text = nullptr;
  ASSERT_TRUE(succeeded(dtfft_formula_profile(formula, count, arguments.data(), &text)));
  expect_results_for(factor);
  const std::string profile = text;
  EXPECT_GT(std::stod(profile), 0);
  const std::size_t name = profile.find(' ') + 1;
  ASSERT_TRUE(succeeded(dtfft_formula_describe(formula, &text)));
  EXPECT_THAT(text, HasSubstr(profile.substr(name, profile.find('\n') - name)));
  EXPECT_THAT(text, HasSubstr("12x10x8"));
}

TEST_F(CFormula, TellsItsParameters) {
  ASSERT_TRUE(succeeded(dtfft_formula_destroy(&formula)));
  ASSERT_TRUE(succeeded(dtfft_formula_create(
      plan, "spectral a; physical real t[y]; number unused, b[5]; a = a * forward(t); b = bins(kx, abs(a))",
      &formula)));
  int found = 0;
  EXPECT_TRUE(succeeded(dtfft_formula_parameter_count(formula, &found)));
  ASSERT_EQ(found, 4);
  std::array<dtfft_parameter, 4> all{};
  for (int index = 0; index < found; ++index) {
    ASSERT_TRUE(succeeded(dtfft_formula_parameter(formula, index, &all[index])));
  }
  dtfft_layout spectral{};
  EXPECT_TRUE(succeeded(dtfft_plan_layout(plan, DTFFT_SPECTRAL, &spectral)));
  using testing::_, testing::FieldsAre, testing::StrEq;
  EXPECT_THAT(all[0], FieldsAre(StrEq("a"), spectral.size, DTFFT_ROLE_FIELD, DTFFT_SPECTRAL, DTFFT_DOUBLE, 1, 1, 1));
  EXPECT_THAT(all[1], FieldsAre(StrEq("t"), 10, DTFFT_ROLE_TABLE, DTFFT_PHYSICAL, DTFFT_DOUBLE, 0, 1, 0));
  EXPECT_THAT(all[2], FieldsAre(StrEq("unused"), 1, DTFFT_ROLE_NUMBER, _, DTFFT_DOUBLE, 0, 0, 0));
  EXPECT_THAT(all[3], FieldsAre(StrEq("b"), 5, DTFFT_ROLE_BINS, _, DTFFT_DOUBLE, 0, 0, 1));
  EXPECT_TRUE(refused(dtfft_formula_parameter(formula, 4, all.data()), "from 0 to 3"));
  EXPECT_TRUE(refused(dtfft_formula_parameter(formula, -1, all.data()), "no parameter -1"));
  EXPECT_TRUE(refused(dtfft_formula_parameter(formula, 0, nullptr), "'parameter' is null"));
}

TEST_F(CFormula, AMistakeOfOneRankInCreatingFailsOnAll) {
  dtfft_formula other = formula;
  EXPECT_TRUE(
      refused(dtfft_formula_create(plan, on_one_rank<const char*>(nullptr, slope_text), &other), "'text' is null"));
  EXPECT_EQ(other, nullptr);
  EXPECT_TRUE(refused(dtfft_formula_create(plan, slope_text, on_one_rank<dtfft_formula*>(nullptr, &other)),
                      "'formula' is null"));
  EXPECT_TRUE(refused(dtfft_formula_create(plan, on_one_rank("physical u\nu = 2 * v", slope_text), &other),
                      "line 2, column 9"));
  EXPECT_TRUE(refused(dtfft_formula_create(nullptr, slope_text, &other), "plan is null"));
  EXPECT_EQ(other, nullptr);
  expect_it_still_runs();
}

TEST_F(CFormula, AMistakeOfOneRankInACallFailsOnAll) {
  for (const int wrong : {count - 1, count + 1, 0, -1, INT_MAX, INT_MIN}) {
    EXPECT_TRUE(refused(dtfft_formula_run(formula, on_one_rank(wrong, count), arguments.data()),
                        "declares 6. Give u, slope, height, factor, squares and by_plane."));
  }
  void** const list = on_one_rank<void**>(nullptr, arguments.data());
  EXPECT_TRUE(refused(dtfft_formula_run(formula, count, list), "'arguments' is null"));

  const char* text = nullptr;
  EXPECT_TRUE(refused(dtfft_formula_profile(formula, count, list, &text), "'arguments' is null"));
  EXPECT_TRUE(
      refused(dtfft_formula_profile(formula, count, arguments.data(), on_one_rank<const char**>(nullptr, &text)),
              "'text' is null"));

  EXPECT_EQ(dtfft_formula_start(formula, count, list), list == nullptr ? DTFFT_ERROR_INVALID_ARGUMENT : DTFFT_SUCCESS);
  EXPECT_TRUE(refused(dtfft_wait(plan), "'arguments' is null"));

  std::vector<void*> without_result = arguments;
  without_result[4] = on_one_rank<void*>(nullptr, &squares);
  EXPECT_TRUE(refused(dtfft_formula_run(formula, count, without_result.data()), "'squares' is a null pointer"));
  EXPECT_TRUE(refused(dtfft_formula_run(nullptr, count, arguments.data()), "formula is null"));
  expect_it_still_runs();
}

TEST_F(CFormula, MayOutliveItsPlan) {
  dtfft_plan owner = nullptr;
  EXPECT_TRUE(succeeded(dtfft_formula_plan(formula, &owner)));
  EXPECT_EQ(owner, plan);
  EXPECT_TRUE(succeeded(dtfft_plan_destroy(&plan)));

  const char* text = nullptr;
  for (const int given : {count, -1}) {
    EXPECT_TRUE(gave(dtfft_formula_run(formula, given, arguments.data()), DTFFT_ERROR_INVALID_STATE, "destroyed"));
    EXPECT_TRUE(gave(dtfft_formula_start(formula, given, arguments.data()), DTFFT_ERROR_INVALID_STATE, "destroyed"));
  }
  EXPECT_TRUE(gave(dtfft_formula_describe(formula, &text), DTFFT_ERROR_INVALID_STATE, "destroyed"));
  EXPECT_TRUE(gave(dtfft_formula_plan(formula, &owner), DTFFT_ERROR_INVALID_STATE, "destroyed"));
  dtfft_parameter first{};
  EXPECT_TRUE(succeeded(dtfft_formula_parameter(formula, 0, &first)));
  EXPECT_STREQ(first.name, "u");
  EXPECT_TRUE(succeeded(dtfft_formula_destroy(nullptr)));
}

TEST_F(CFormula, AllocatesNothingFromItsFirstRunOn) {
  int codes = 0;
  const auto allocations = allocations_during([&] {
    codes += dtfft_formula_run(formula, count, arguments.data());
    codes += dtfft_formula_start(formula, count, arguments.data());
    codes += dtfft_wait(plan);
  });
  EXPECT_TRUE(succeeded(codes));
  for (const Allocation& allocation : allocations) {
    EXPECT_NE(allocation.library, "") << allocation.bytes << " bytes were allocated at\n" << allocation.stack;
  }
  expect_results_for(factor);
}

}  // namespace
}  // namespace dtfft::test
