// Fits the size advisor's weights for one engine to a sweep on standard input, and prints them as the .inc file of
// src/advisor. Standard error gets the error on a fifth of the sweep, from a fit to the rest.
//   sweep.sh build/bin data
//   sweep_sizes.py cuda --native | advisor_native_gpu_sweep > data/native_gpu.txt
//   advisor_fit cuda < data/native_gpu.txt > src/advisor/native_gpu_weights.inc
//   advisor_fit cufft < data/cufft.txt > src/advisor/cufft_weights.inc
//   advisor_fit cpu < data/native_cpu.txt > src/advisor/native_cpu_weights.inc
// A line of a sweep has the kind, precision, nx, ny, nz, batch and microseconds. For cuFFT, the launches and the work
// area in complex fields follow.

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <iostream>
#include <numeric>
#include <vector>

#include "advisor/terms.hpp"
#include "sample.hpp"

namespace {

using namespace dtfft;
using namespace dtfft::detail;

/// How far single times are trusted. A GPU repeats them to a percent; cores side by side disturb each other.
struct Noise {
  double shrinkage;  ///< A length's own correction is pulled to 0 as if by so many samples.
  double outlier;    ///< A relative error beyond this counts linearly, not squared.
};
constexpr Noise gpu_noise{0.01, 0.04};
constexpr Noise cpu_noise{10, 0.4};

constexpr int reweightings = 8;
constexpr int sweeps = 1000;

struct Entry {
  std::size_t index;
  double value;
};

/// A sample's terms over its measured time: with the right weights they sum to 1.
using Equation = std::vector<Entry>;

Equation equation_of(const std::string& engine, const advisor_bench::Sample& sample, double nanoseconds) {
  const Workload workload{engine == "cpu" ? Device::cpu : Device::cuda, sample.kind, sample.precision,
                          engine == "cufft"};
  Equation equation;
  const auto add = [&](const Term& term, double times) {
    const std::size_t index = term.row * weight_columns + term.column;
    auto entry = std::find_if(equation.begin(), equation.end(), [&](const Entry& e) { return e.index == index; });
    (entry == equation.end() ? equation.emplace_back(Entry{index, 0}) : *entry).value +=
        term.amount * times / nanoseconds;
  };
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const double elements = pass_elements(sample.kind, axis, sample.shape, {1, 1}) * static_cast<double>(sample.batch);
    for (const Term& term : length_terms(workload, axis, sample.shape[axis])) {
      add(term, elements);
    }
    add(alignment_term(workload, axis, sample.shape), elements);
    add(call_term(workload, sample.shape[axis]), 1);
  }
  std::erase_if(equation, [](const Entry& entry) { return entry.value == 0; });
  return equation;
}

/// Moves one weight to its best value, the others held. `uses` has its factor in each equation.
void relax(double& weight, double shrinkage, bool correction, const std::vector<Entry>& uses,
           const std::vector<double>& trust, std::vector<double>& residuals) {
  double slope = 0;
  double curvature = 0;
  for (const Entry& use : uses) {
    slope += trust[use.index] * use.value * residuals[use.index];
    curvature += trust[use.index] * use.value * use.value;
  }
  const double pull = correction ? shrinkage * curvature / static_cast<double>(uses.size()) : 0;
  const double free = (curvature * weight + slope) / (curvature + pull);
  const double step = (correction ? free : std::max(free, 0.0)) - weight;
  weight += step;
  for (const Entry& use : uses) {
    residuals[use.index] -= step * use.value;
  }
}

/// Robust least squares of the relative error, by coordinate descent.
std::vector<double> fit(const std::vector<Equation>& equations, const Noise& noise) {
  std::vector<double> weights(weight_rows().size() * weight_columns);
  std::vector<std::vector<Entry>> uses(weights.size());
  for (std::size_t i = 0; i < equations.size(); ++i) {
    for (const Entry& entry : equations[i]) {
      uses[entry.index].push_back({i, entry.value});
    }
  }
  std::vector<double> residuals(equations.size(), 1);
  std::vector<double> trust(equations.size(), 1);
  for (int round = 0; round < reweightings; ++round) {
    for (int sweep = 0; sweep < sweeps; ++sweep) {
      for (std::size_t i = 0; i < weights.size(); ++i) {
        if (!uses[i].empty()) {
          relax(weights[i], noise.shrinkage, i >= first_length_row * weight_columns, uses[i], trust, residuals);
        }
      }
    }
    std::transform(residuals.begin(), residuals.end(), trust.begin(),
                   [&](double residual) { return noise.outlier / std::max(noise.outlier, std::abs(residual)); });
  }
  return weights;
}

void report_held_out_error(const char* name, const std::vector<Equation>& equations, const Noise& noise) {
  std::array<std::vector<Equation>, 2> parts;
  for (std::size_t i = 0; i < equations.size(); ++i) {
    parts[i % 5 == 0 ? 1 : 0].push_back(equations[i]);
  }
  const std::vector<double> weights = fit(parts[0], noise);
  std::vector<double> errors;
  for (const Equation& equation : parts[1]) {
    const auto add = [&](double sum, const Entry& entry) { return sum + entry.value * weights[entry.index]; };
    errors.push_back(100 * std::abs(std::accumulate(equation.begin(), equation.end(), -1.0, add)));
  }
  std::sort(errors.begin(), errors.end());
  fmt::print(stderr, "{}: {} samples; held-out error {:.1f}% at the median, {:.1f}% at the 90th percentile\n", name,
             equations.size(), errors.at(errors.size() / 2), errors.at(errors.size() * 9 / 10));
}

}  // namespace

int main(int argc, char** argv) {
  const std::string engine = argc == 2 ? argv[1] : "";
  std::array<std::vector<Equation>, 2> equations;
  double microseconds = 0;
  std::string rest;
  for (advisor_bench::Sample sample; !engine.empty() && std::cin >> sample >> microseconds;) {
    std::getline(std::cin, rest);
    equations[sample.precision == Precision::float32 ? 0 : 1].push_back(
        equation_of(engine, sample, 1e3 * microseconds));
  }
  if ((engine != "cpu" && engine != "cuda" && engine != "cufft") || equations[0].empty() || equations[1].empty()) {
    std::cerr << "usage: advisor_fit cpu|cuda|cufft < sweep in both precisions > weights\n";
    return EXIT_FAILURE;
  }
  const Noise noise = engine == "cpu" ? cpu_noise : gpu_noise;
  report_held_out_error("single", equations[0], noise);
  report_held_out_error("double", equations[1], noise);
  const std::array weights{fit(equations[0], noise), fit(equations[1], noise)};
  fmt::print("// Written by `advisor_fit {}`; see docs/advisor.md. Nanoseconds: three columns per precision.\n",
             engine);
  for (std::size_t row = 0; row < weight_rows().size(); ++row) {
    const auto part = [&](const std::vector<double>& all) {
      const double* first = &all[row * weight_columns];
      return fmt::format("{:.3g}", fmt::join(first, first + weight_columns, ", "));
    };
    fmt::print("{{{}, {}}},  // {}\n", part(weights[0]), part(weights[1]), weight_rows()[row]);
  }
}
