// Fits the block optimizer's weights to one half of a sweep, and reports the regret on both. It needs no GPU.
#include <fmt/format.h>

#include "regret.hpp"

namespace dtfft::detail {
namespace {

/// 0.35 occupancy + 0.55 (0.4 coalescing + 0.6 banks) + 0.10 warps.
constexpr CopyTerms starting_weights{.occupancy = 0.35, .coalescing = 0.22, .banks = 0.33, .warps = 0.10};

/// Counting near misses too gives the search a slope, and prefers weights that choose well by a margin.
constexpr double doubt = 0.002;

/// Moves thousandths from one weight to another for as long as that helps. Every term keeps a hundredth: some, such
/// as bank conflicts, matter for pins and shapes that the sweep does not hold.
CopyTerms fit(const std::vector<SweptCase>& cases) {
  constexpr double least = 0.01;
  const auto loss = [&](const CopyTerms& weights) {
    return summarise(cases, [&](const SweptCase& one) { return one.regret_of(weights, doubt); }).mean;
  };
  CopyTerms best;
  for (const auto& term : all_copy_terms) {
    best.*term.value = least;
  }
  best.occupancy += 1 - least * all_copy_terms.size();
  double lowest = loss(best);
  for (int thousandths = 128; thousandths > 0;) {
    const double before = lowest;
    for (const auto& taker : all_copy_terms) {
      for (const auto& giver : all_copy_terms) {
        CopyTerms tried = best;
        tried.*taker.value += 1e-3 * thousandths;
        tried.*giver.value -= 1e-3 * thousandths;
        if (const double found = tried.*giver.value > least - 1e-9 ? loss(tried) : lowest; found < lowest - 1e-6) {
          lowest = found;
          best = tried;
        }
      }
    }
    thousandths /= lowest < before ? 1 : 2;
  }
  return best;
}

double regret_of_32x8(const SweptCase& one) {
  return one.regret_of(std::find_if(one.candidates.begin(), one.candidates.end(), [](const RankedKernel& candidate) {
                         return candidate.choice.tile == 32 && candidate.choice.rows == 8;
                       })->choice);
}

/// What `effort=measure` would find, were its timings those of the sweep.
double regret_of_best_five(const SweptCase& one) {
  double best = INFINITY;
  for (std::size_t i = 0; i < 5; ++i) {
    best = std::min(best, one.regret_of(one.candidates.at(i).choice));
  }
  return best;
}

void report(const CopySweep& sweep) {
  const CopyTerms weights = fit(sweep.fitted);
  for (const auto& [name, value] : all_copy_terms) {
    fmt::print(".{} = {:.3f},\n", name, weights.*value);
  }
  fmt::print("\n{:<22} {:<14} held out: mean, worst\n", "Regret", "fitted half");
  const auto row = [&](const char* name, const auto& regret_of) {
    const Regret fitted = summarise(sweep.fitted, regret_of);
    const Regret held_out = summarise(sweep.held_out, regret_of);
    fmt::print("{:<22} {:.3f} {:.3f}    {:.3f} {:.3f} ({})\n", name, fitted.mean, fitted.worst, held_out.mean,
               held_out.worst, held_out.worst_case);
  };
  row("always 32x8", regret_of_32x8);
  row("starting weights", [](const SweptCase& one) { return one.regret_of(starting_weights); });
  row("these weights", [&](const SweptCase& one) { return one.regret_of(weights); });
  row("the library's weights", [](const SweptCase& one) { return one.regret_of(one.candidates[0].choice); });
  row("its best five", regret_of_best_five);
}

}  // namespace
}  // namespace dtfft::detail

int main(int argc, char** argv) try {
  if (argc != 2) {
    fmt::print(stderr, "Usage: kernel_fit SWEEP_FILE\n");
    return 2;
  }
  dtfft::detail::report(dtfft::detail::read_sweep(argv[1]));
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "kernel_fit: {}\n", error.what());
  return 1;
}
