#pragma once

#include <array>
#include <dtfft/any_plan.hpp>
#include <string>
#include <vector>

#include "support/oracle.hpp"

namespace dtfft::test {

constexpr int all_transposes = 64;

/// A plan, and what to try on it. Forward and backward always are, and so are halos wherever there are ghost cells.
struct Case {
  Dims dims{};
  Kind kind = Kind::c2c;
  std::string options{};  ///< Such as "backend=p2p batch=2".
  Precision precision = Precision::float64;
  std::vector<Space> bricks{};          ///< The spaces that get a random Layout of the caller's.
  std::array<std::string, 2> orders{};  ///< Of physical and spectral space, as add_ordered_layouts() takes them.
  bool convolve = false;
  int transposes = 0;                   ///< How many pairs of spaces to draw.
  int rounds = 1;                       ///< Of every operation, back to back, each on other data.
  bool start_wait = false;              ///< Instead of execute(), with test() between them on some ranks.
  bool misaligned = false;              ///< Pointers are aligned to the real type and no more.
  bool streamed = false;                ///< A CPU writes past its cache, as it does for large fields.
  std::vector<int> nodes{};             ///< The pretend node of each rank; the list repeats.
  Index message_limit = 0;              ///< Bytes; 0 leaves the real one.
  Index delay = 0;                      ///< Microseconds that a rank may sleep before a step.
  bool separate = false;                ///< Each operation also runs on some of the fields, in arrays of their own.
  bool interleaved = false;             ///< Those arrays interleave, in the spaces that have `bricks` or `orders`.
  bool some_sides = false;              ///< Halos take random sides, with walls or without.
  bool like = false;                    ///< The `bricks` are those of a plan of another kind, which this one is like.
  std::optional<std::size_t> saving{};  ///< Forces a way to save workspace.
  bool profiled = false;                ///< Operations run by profile().
  bool prepared = false;                ///< All operations are prepared and reported on before the first runs.
  bool tight_workspace = false;         ///< `max_workspace` is one local field, and grows only if the plan refuses it.
  bool from_tuning_file = false;        ///< The plan takes its choices from a file that an earlier one has measured.
  bool aliased = false;   ///< Operations also run with one input for all fields, or with the input as the multiplier.
  bool mistakes = false;  ///< Before some calls, one rank gets the call wrong.
  bool forks = false;     ///< Before the first call, a forked child uses its copy of the plan, and destroys it.
  bool formula = false;   ///< A random formula runs after the operations.
  bool unfused = false;   ///< Each pointwise step is a Stage of its own.
  std::uint64_t seed = 1;
  MPI_Comm comm = MPI_COMM_WORLD;
};

std::string to_string(const Case& test);
std::string to_string(const Layout& layout);

int rank_in(MPI_Comm comm = MPI_COMM_WORLD);
int size_of(MPI_Comm comm = MPI_COMM_WORLD);
Index largest_of(Index value, MPI_Comm comm = MPI_COMM_WORLD);

/// A whole number from the environment.
Index from_environment(const char* name, Index otherwise);

Options parse_options(const std::string& text);
Problem problem_of(const Case& test);
AnyPlan make_plan(const Problem& problem, MPI_Comm comm = MPI_COMM_WORLD);

/// Runs a Case on a plan made for it, and returns what this rank finds wrong, or an empty text. Collective.
std::string faults_of(const Case& test, const Problem& problem, AnyPlan& plan);

/// The same, on a plan of its own, under the Case's test hooks. An Error counts as a fault.
std::string faults_of(const Case& test);

}  // namespace dtfft::test
