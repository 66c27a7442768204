// Fits the weights of the line or the turn kernel to one part of a sweep, and reports the regret on both. It needs no
// GPU.
#include <fmt/format.h>

#include <cmath>

#include "line_regret.hpp"

namespace dtfft::detail {
namespace {

/// A kernel's terms and the logarithm of its time, each less their mean in its case.
struct Observation {
  LineTerms terms;
  double time;
  double trust;
};

/// Only the order among the fast kernels matters, so those count most.
std::vector<Observation> observations_of(const SweptLines& swept) {
  std::vector<Observation> found;
  Observation sum{};
  for (const auto& [terms, regret] : swept.kernels) {
    const Observation& one = found.emplace_back(Observation{terms, std::log(regret), std::pow(regret, -3)});
    for (const auto& term : all_line_terms) {
      sum.terms.*term.value += one.trust * terms.*term.value;
    }
    sum.time += one.trust * one.time;
    sum.trust += one.trust;
  }
  for (Observation& one : found) {
    for (const auto& term : all_line_terms) {
      one.terms.*term.value -= sum.terms.*term.value / sum.trust;
    }
    one.time -= sum.time / sum.trust;
  }
  return found;
}

/// Least squares by coordinate descent. No weight is negative, since each term is a penalty. A sweep holds the kernels
/// that the library's weights favour, and says little about what they avoid, so each weight is pulled to its value
/// there.
LineTerms fit(const std::vector<SweptLines>& cases, const LineTerms& library_weights) {
  constexpr int sweeps = 2000;
  constexpr double pull = 5;
  std::vector<Observation> residuals;
  for (const SweptLines& swept : cases) {
    std::ranges::copy(observations_of(swept), std::back_inserter(residuals));
  }
  LineTerms weights{};
  for (std::size_t turn = 0; turn < sweeps * all_line_terms.size(); ++turn) {
    const auto value = all_line_terms[turn % all_line_terms.size()].value;
    double slope = pull * (library_weights.*value - weights.*value);
    double curvature = pull;
    for (const Observation& one : residuals) {
      slope += one.trust * one.terms.*value * one.time;
      curvature += one.trust * one.terms.*value * one.terms.*value;
    }
    const double step = std::max(slope / curvature, -(weights.*value));
    weights.*value += step;
    for (Observation& one : residuals) {
      one.time -= step * one.terms.*value;
    }
  }
  return weights;
}

double regret_of_first(const SweptLines& one, std::size_t count) {
  return std::ranges::min(std::span(one.kernels).first(std::min(count, one.kernels.size())), {},
                          &SweptLines::Timed::regret)
      .regret;
}

void report(const LineSweep& sweep) {
  const LineTerms weights = fit(sweep.fitted, sweep.library_weights);
  for (const auto& [name, value] : all_line_terms) {
    fmt::print(".{} = {:.3f},\n", name, weights.*value);
  }
  fmt::print("\n{:<34} {:<14} held out: mean, worst\n", "Regret", "fitted");
  const auto row = [&](const char* name, const auto& regret_of) {
    const Regret fitted = summarise(sweep.fitted, regret_of);
    const Regret held_out = summarise(sweep.held_out, regret_of);
    fmt::print("{:<34} {:.3f} {:.3f}    {:.3f} {:.3f} ({})\n", name, fitted.mean, fitted.worst, held_out.mean,
               held_out.worst, held_out.worst_case);
  };
  row("these weights, any radices", [&](const SweptLines& one) { return one.regret_of(weights); });
  row("the library's weights, any radices",
      [&](const SweptLines& one) { return one.regret_of(sweep.library_weights); });
  row("its choice when the sweep ran", [](const SweptLines& one) { return regret_of_first(one, 1); });
  row("its best five then", [](const SweptLines& one) { return regret_of_first(one, 5); });
}

}  // namespace
}  // namespace dtfft::detail

int main(int argc, char** argv) try {
  if (argc != 2) {
    fmt::print(stderr, "Usage: line_fit SWEEP_FILE\n");
    return 2;
  }
  dtfft::detail::report(dtfft::detail::read_line_sweep(argv[1]));
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "line_fit: {}\n", error.what());
  return 1;
}
