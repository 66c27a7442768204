#pragma once

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <dtfft/error.hpp>
#include <functional>
#include <optional>

#include "runtime/hooks.hpp"
#include "support/case.hpp"
#include "support/job.hpp"

/// Declares a suite of TEST_Ps that run as Cpu/Suite and as Cuda/Suite.
// NOLINTBEGIN(bugprone-macro-parentheses): the argument names a class.
#define DTFFT_SUITE_ON_BOTH_DEVICES(Suite)                            \
  class Suite : public OnDevice {};                                   \
  INSTANTIATE_TEST_SUITE_P(Cpu, Suite, testing::Values(Device::cpu)); \
  INSTANTIATE_TEST_SUITE_P(Cuda, Suite, testing::Values(Device::cuda))
// NOLINTEND(bugprone-macro-parentheses)

namespace dtfft::test {

using Words = std::vector<std::string>;

/// Runs Cases on the device that is the test's parameter. All calls are collective.
class OnDevice : public testing::TestWithParam<Device> {
 protected:
  void SetUp() override;

  static bool on_gpu() { return GetParam() == Device::cuda; }

  /// The back ends that can be pinned here.
  static Words backends();

  static Case here(Case test);
  static Problem problem(const Case& test) { return problem_of(here(test)); }
  static AnyPlan plan(const Case& test) { return make_plan(problem(test), test.comm); }

  /// Compares with the oracle, and returns whether all was right on all ranks.
  static bool check(const Case& test);
  static void check(const Case& test, AnyPlan& made);

  /// Plans cost far more on a GPU, or on ranks that outnumber the cores. There only a sample is checked, which
  /// differs with the rank count: `few` on a GPU, and twice that above 4 ranks, or above 1 with sanitizers.
  /// DTFFT_TEST_ALL=1 checks all.
  static void check_each(std::vector<Case> tests, std::size_t few);

  /// Expects the plan to be refused alike on all ranks, with all of `words` in the message.
  static void expect_refused(const Case& test, const Words& words, std::optional<ErrorCode> code = {});
};

/// The option for a grid with one exchange, after a space.
inline std::string slab() { return fmt::format(" grid=1x{}", size_of()); }

/// The same with two exchanges, if the rank count has such a grid.
inline std::string pencil() { return size_of() % 2 == 0 ? fmt::format(" grid=2x{}", size_of() / 2) : slab(); }

inline bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

/// Whether this build has `engine=fftw`.
bool has_fftw();

/// The Error that `work` throws, if any.
std::optional<Error> error_of(const std::function<void()>& work);

/// Runs `work` on each rank only after the rank before it is through with it. Collective.
void one_rank_at_a_time(const std::function<void()>& work);

/// Whether all ranks have the same text. Collective.
bool same_everywhere(const std::string& text);

/// Expects an Error on this rank, with all of `words` in its message.
void expect_error(const std::optional<Error>& error, const Words& words, std::optional<ErrorCode> code = {});

/// The same, and that all ranks have the same one. Collective.
void expect_shared_error(const std::function<void()>& work, const Words& words, std::optional<ErrorCode> code = {});

/// Sets a variable of the environment while it lives.
class ScopedVariable {
 public:
  ScopedVariable(const char* name, const char* value) : name_(name) { setenv(name, value, 1); }
  ScopedVariable(const ScopedVariable&) = delete;
  ScopedVariable& operator=(const ScopedVariable&) = delete;
  ~ScopedVariable() { unsetenv(name_); }

 private:
  const char* name_;
};

/// A new folder that all ranks see, removed with its contents at the end. Collective.
class SharedFolder {
 public:
  SharedFolder();
  SharedFolder(const SharedFolder&) = delete;
  SharedFolder& operator=(const SharedFolder&) = delete;
  ~SharedFolder();

  [[nodiscard]] std::string path(const std::string& name) const { return folder_ + "/" + name; }

 private:
  std::string folder_;
};

}  // namespace dtfft::test
