// Gives random problems to the layer and to the real FFTW-MPI, and compares all that they write.
// DTFFT_TEST_PLANS is the number of problems, and DTFFT_TEST_SEED the seed of the first.
#include <dlfcn.h>
#include <fftw3-mpi.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <sstream>
#include <vector>

#include "compat/support.hpp"
#include "support/random.hpp"

#if DTFFT_SANITIZED
#include <sanitizer/lsan_interface.h>
#endif

// A function in the precision of `Real`, as the program finds it and as the real FFTW-MPI has it.
#define LAYERS(name) std::get<std::is_same_v<Real, float> ? 0 : 1>(std::pair{&fftwf_##name, &fftw_##name})
#define FFTWS(name) reinterpret_cast<decltype(+LAYERS(name))>(real_function(std::is_same_v<Real, float>, #name))

namespace dtfft::test {
namespace {

void* real_function(bool single, const std::string& name) {
  void* library = dlopen(single ? "libfftw3f_mpi.so.3" : "libfftw3_mpi.so.3", RTLD_LAZY | RTLD_NOLOAD);
  return dlsym(library, ((single ? "fftwf_" : "fftw_") + name).c_str());
}

enum class Planner { dft, r2c, c2r, r2r, transpose };

struct FftwProblem {
  Planner planner = Planner::dft;
  std::vector<ptrdiff_t> n;
  std::vector<fftw_r2r_kind> kinds;
  ptrdiff_t howmany = 1;
  ptrdiff_t blocks[2] = {0, 0};  ///< Of n0 and of n1.
  int sign = FFTW_FORWARD;
  unsigned flags = FFTW_ESTIMATE;
  bool in_place = false;
  bool new_arrays = false;
  bool is_limited = false;  ///< The workspace is less than a field, which then has enough planes for rounds.

  [[nodiscard]] bool is_halved() const { return planner == Planner::r2c || planner == Planner::c2r; }
  [[nodiscard]] int input_axis() const { return planner != Planner::transpose && (flags & FFTW_MPI_TRANSPOSED_IN); }
  [[nodiscard]] int output_axis() const { return planner == Planner::transpose || (flags & FFTW_MPI_TRANSPOSED_OUT); }
  [[nodiscard]] Index reals_in_element() const {
    return planner == Planner::r2r || planner == Planner::transpose ? 1 : 2;
  }

  [[nodiscard]] std::vector<ptrdiff_t> stored() const {
    std::vector<ptrdiff_t> lengths = n;
    if (is_halved()) {
      lengths.back() = n.back() / 2 + 1;
    }
    return lengths;
  }

  [[nodiscard]] bool keeps_input() const {
    return !in_place && ((flags & FFTW_PRESERVE_INPUT) || !((flags & FFTW_DESTROY_INPUT) || planner == Planner::c2r));
  }

  [[nodiscard]] bool suits_dtfft(int ranks) const {
    const bool is_flat = n.size() == 3 && n[2] > 1 && (n[1] == 1 ? n[0] > 1 : n[0] == 1 && ranks == 1);
    if (planner == Planner::dft && is_flat && input_axis() + output_axis() > 0) {
      return false;
    }
    const auto has = [&](fftw_r2r_kind kind) { return std::ranges::count(kinds, kind) > 0; };
    return n.size() <= 3 && !has(FFTW_DHT) && !(has(FFTW_R2HC) && has(FFTW_HC2R));
  }

  [[nodiscard]] std::string text() const {
    std::ostringstream words;
    words << "planner " << static_cast<int>(planner) << ", n " << testing::PrintToString(n) << ", kinds "
          << testing::PrintToString(kinds) << ", howmany " << howmany << ", blocks " << blocks[0] << " and "
          << blocks[1] << ", sign " << sign << ", in place " << in_place << ", flags " << std::hex << flags;
    return words.str();
  }
};

std::vector<ptrdiff_t> draw_lengths(Random& random, Index axes, bool is_large) {
  std::vector<ptrdiff_t> n(axes);
  for (ptrdiff_t& length : n) {
    if (is_large) {
      length = axes == 2 ? random.between(80, 200) : random.between(36, 48);
    } else {
      length = random.one_in(4) ? random.between(1, 4) : random.between(2, axes == 4 ? 6 : 19);
    }
  }
  if (std::ranges::max(n) == 1) {
    n[0] = 2;  // FFTW crashes on a single point.
  }
  return n;
}

FftwProblem draw_problem(Random& random, int ranks) {
  FftwProblem problem;
  problem.planner = static_cast<Planner>(random.between(0, 4));
  const Index axes = problem.planner == Planner::transpose ? 2 : random.pick<Index>({2, 2, 2, 3, 3, 3, 3, 3, 3, 4});
  problem.is_limited = axes < 4 && problem.planner != Planner::transpose && random.one_in(8);
  problem.n = draw_lengths(random, axes, problem.is_limited);
  for (Index axis = 0; problem.planner == Planner::r2r && axis < axes; ++axis) {
    const auto kind = static_cast<fftw_r2r_kind>(random.between(FFTW_R2HC, FFTW_RODFT11));
    problem.kinds.push_back(kind == FFTW_REDFT00 && problem.n[axis] == 1 ? FFTW_RODFT00 : kind);
  }
  problem.howmany = problem.is_limited ? random.pick<Index>({1, 3, 4}) : random.pick<Index>({1, 1, 1, 2, 3, 9});
  for (int axis = 0; axis < 2; ++axis) {
    if (const Index length = problem.stored()[axis]; random.one_in(3)) {
      problem.blocks[axis] = random.between((length + ranks - 1) / ranks, length + 1);
    }
  }
  if (problem.planner != Planner::transpose && problem.blocks[1] >= problem.stored()[1] && ranks > 1) {
    problem.blocks[1] = 0;  // FFTW itself may write past its arrays with such a block.
  }
  if (problem.is_limited && problem.blocks[0] >= problem.n[0]) {
    problem.blocks[0] = 0;  // Rounds save too little where one rank has it all.
  }
  if (problem.planner == Planner::dft && random.one_in(2)) {
    problem.sign = FFTW_BACKWARD;
  }
  problem.flags |= problem.planner != Planner::r2c && random.one_in(2) ? FFTW_MPI_TRANSPOSED_IN : 0;
  problem.flags |= problem.planner != Planner::c2r && random.one_in(2) ? FFTW_MPI_TRANSPOSED_OUT : 0;
  problem.flags |= random.pick<unsigned>({0, 0, FFTW_DESTROY_INPUT, FFTW_PRESERVE_INPUT, FFTW_UNALIGNED});
  problem.in_place = random.one_in(2);
  problem.new_arrays = random.one_in(2);
  return problem;
}

/// An array of `alloc_local` elements between guard cells.
template <class Real>
class GuardedArray {
 public:
  GuardedArray(Index reals, Index after) : reals_(reals), cells_(guard + reals + guard + after, mark) {}

  Real* data() { return cells_.data() + guard; }

  [[nodiscard]] bool guards_hold() const {
    return std::count(cells_.begin(), cells_.begin() + guard, mark) == guard &&
           std::all_of(cells_.begin() + guard + reals_, cells_.end(), [](Real cell) { return cell == mark; });
  }

 private:
  static constexpr Index guard = 1024;
  static constexpr Real mark = 1e30F;

  Index reals_;
  std::vector<Real> cells_;
};

/// What one rank holds, in real numbers.
struct Share {
  Index allocated = 0;
  Index input = 0;
  Index output = 0;
  Index whole = 0;  ///< Of all ranks.
};

template <class Real>
Share share_of(const FftwProblem& problem, MPI_Comm comm) {
  const std::vector<ptrdiff_t> n = problem.stored();
  const auto axes = static_cast<int>(n.size());
  ptrdiff_t count[2] = {0, 0};
  ptrdiff_t start[2] = {0, 0};
  Index elements =
      problem.input_axis() + problem.output_axis() == 0
          ? LAYERS(mpi_local_size_many)(axes, n.data(), problem.howmany, problem.blocks[0], comm, count, start)
          : LAYERS(mpi_local_size_many_transposed)(axes, n.data(), problem.howmany, problem.blocks[0],
                                                   problem.blocks[1], comm, count, start, count + 1, start + 1);
  if (problem.planner == Planner::transpose && problem.blocks[1] >= n[1]) {  // That call then disagrees with the plan.
    elements = std::max<Index>(elements, LAYERS(mpi_local_size_many)(2, std::array{n[1], n[0]}.data(), problem.howmany,
                                                                     problem.blocks[1], comm, count + 1, start + 1));
  }
  Index whole = problem.howmany * problem.reals_in_element();
  for (const ptrdiff_t length : n) {
    whole *= length;
  }
  const auto along = [&](int axis) { return whole / n[axis] * count[axis]; };
  return {elements * problem.reals_in_element(), along(problem.input_axis()), along(problem.output_axis()), whole};
}

template <class Real>
auto plan_problem(const FftwProblem& p, bool by_layer, Real* in, Real* out, MPI_Comm comm) {
  const auto complex = [](Real* array) { return reinterpret_cast<Real(*)[2]>(array); };
  const ptrdiff_t in_block = p.blocks[p.input_axis()];
  const ptrdiff_t out_block = p.blocks[p.output_axis()];
  const auto call = [&](auto layers, auto fftws, auto... rest) {
    const auto axes = static_cast<int>(p.n.size());
    if (by_layer) {
      return layers(axes, p.n.data(), p.howmany, in_block, out_block, rest..., p.flags);
    }
#if DTFFT_SANITIZED
    const __lsan::ScopedDisabler fftws_planner_leaks;
#endif
    return fftws(axes, p.n.data(), p.howmany, in_block, out_block, rest..., p.flags);
  };
  switch (p.planner) {
    case Planner::dft:
      return call(LAYERS(mpi_plan_many_dft), FFTWS(mpi_plan_many_dft), complex(in), complex(out), comm, p.sign);
    case Planner::r2c:
      return call(LAYERS(mpi_plan_many_dft_r2c), FFTWS(mpi_plan_many_dft_r2c), in, complex(out), comm);
    case Planner::c2r:
      return call(LAYERS(mpi_plan_many_dft_c2r), FFTWS(mpi_plan_many_dft_c2r), complex(in), out, comm);
    case Planner::r2r:
      return call(LAYERS(mpi_plan_many_r2r), FFTWS(mpi_plan_many_r2r), in, out, comm, p.kinds.data());
    case Planner::transpose:
      break;
  }
  const auto transpose = by_layer ? LAYERS(mpi_plan_many_transpose) : FFTWS(mpi_plan_many_transpose);
  return transpose(p.n[0], p.n[1], p.howmany, in_block, out_block, in, out, comm, p.flags);
}

template <class Real, class Plan>
void execute_on(Planner planner, Plan plan, Real* in, Real* out) {
  const auto complex = [](Real* array) { return reinterpret_cast<Real(*)[2]>(array); };
  if (planner == Planner::dft) {
    LAYERS(mpi_execute_dft)(plan, complex(in), complex(out));
  } else if (planner == Planner::r2c) {
    LAYERS(mpi_execute_dft_r2c)(plan, in, complex(out));
  } else if (planner == Planner::c2r) {
    LAYERS(mpi_execute_dft_c2r)(plan, complex(in), out);
  } else {
    LAYERS(mpi_execute_r2r)(plan, in, out);
  }
}

template <class Real>
struct Answer {
  bool has_plan = false;
  bool by_dtfft = false;
  std::vector<Real> output;
};

template <class Real>
Answer<Real> solve(const FftwProblem& problem, bool by_layer, const std::vector<Real>& input, const Share& share,
                   MPI_Comm comm) {
  // With a block as long as n0, FFTW itself writes past its arrays.
  std::vector<GuardedArray<Real>> arrays(
      4, GuardedArray<Real>(share.allocated, problem.blocks[0] >= problem.n[0] ? share.whole : 0));
  const auto output_for = [&](int array) { return arrays[problem.in_place ? array : array + 1].data(); };
  const auto plan = plan_problem(problem, by_layer, arrays[0].data(), output_for(0), comm);
  if (plan == nullptr) {
    return {};
  }
  const int used = problem.new_arrays ? 2 : 0;
  Real* in = arrays[used].data();
  Real* out = output_for(used);
  std::ranges::copy(input, in);
  if (problem.new_arrays) {
    execute_on(problem.planner, plan, in, out);
  } else {
    LAYERS(execute)(plan);
  }
  Answer<Real> answer{true, dtfft_runs(plan), {out, out + share.output}};
  LAYERS(destroy_plan)(plan);
  if (answer.by_dtfft) {
    EXPECT_TRUE(std::ranges::all_of(arrays, &GuardedArray<Real>::guards_hold));
    EXPECT_TRUE(!problem.keeps_input() || std::equal(input.begin(), input.end(), in));
  }
  return answer;
}

/// Says whether the problem was compared with dtfft's result.
template <class Real>
bool compare(const FftwProblem& problem, std::uint64_t seed, MPI_Comm comm) {
  const Share share = share_of<Real>(problem, comm);
  Random random(seed * 100 + rank_of(comm));
  std::vector<Real> input(share.input);
  std::ranges::generate(input, [&] { return static_cast<Real>(random.real()); });
  const Answer<Real> theirs = solve(problem, false, input, share, comm);
  if (problem.is_limited) {
    Index largest = share.allocated * sizeof(Real);
    MPI_Allreduce(MPI_IN_PLACE, &largest, 1, MPI_INT64_T, MPI_MAX, comm);
    setenv("DTFFT_MAX_WORKSPACE", std::to_string(largest / 10 * 7).c_str(), 1);
  }
  const Answer<Real> ours = solve(problem, true, input, share, comm);
  unsetenv("DTFFT_MAX_WORKSPACE");
  if (!theirs.has_plan) {
    return false;
  }
  EXPECT_TRUE(ours.has_plan);
  EXPECT_EQ(ours.by_dtfft, problem.suits_dtfft(ranks_of(comm)));

  double sums[2] = {0, 0};  // Of the squares of the differences, and of FFTW's values.
  for (Index i = 0; i < std::ssize(ours.output); ++i) {
    const bool is_padding =
        problem.planner == Planner::c2r && i / problem.howmany % (2 * problem.stored().back()) >= problem.n.back();
    if (!is_padding) {
      sums[0] += std::pow(ours.output[i] - theirs.output[i], 2);
      sums[1] += std::pow(theirs.output[i], 2);
    }
  }
  MPI_Allreduce(MPI_IN_PLACE, sums, 2, MPI_DOUBLE, MPI_SUM, comm);
  EXPECT_LE(std::sqrt(sums[0] / sums[1]), (std::is_same_v<Real, float> ? 2e-6 : 4e-15));
  return ours.by_dtfft;
}

Index number_from(const char* variable, Index fallback) {
  const char* text = std::getenv(variable);
  return text == nullptr ? fallback : std::stol(text);
}

TEST(RandomProblems, GiveWhatFftwGives) {
  const Index first = number_from("DTFFT_TEST_SEED", 1000 * ranks_of());
  const Index problems = number_from("DTFFT_TEST_PLANS", 500 / ranks_of());
  Index compared = 0;
  for (Index seed = first; seed < first + problems; ++seed) {
    Random random(seed);
    const auto ranks = static_cast<int>(random.one_in(2) ? ranks_of() : random.between(1, ranks_of()));
    const FftwProblem problem = draw_problem(random, ranks);
    SCOPED_TRACE("seed " + std::to_string(seed) + " on " + std::to_string(ranks) + " ranks: " + problem.text());
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, rank_of() < ranks ? 0 : MPI_UNDEFINED, -rank_of(), &comm);
    if (comm != MPI_COMM_NULL) {
      compared += random.one_in(2) ? compare<float>(problem, seed, comm) : compare<double>(problem, seed, comm);
      MPI_Comm_free(&comm);
    }
  }
  if (rank_of() == 0) {
    EXPECT_GE(compared, problems / 2);
  }
}

}  // namespace
}  // namespace dtfft::test
