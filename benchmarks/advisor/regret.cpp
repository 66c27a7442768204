// Usage: advisor_regret cpu|cuda SEED [PROBLEMS]
// Judges the size advisor on awkward 3D sizes. For each it times every size within the default limits, to find the
// best few. Then it times those again, in turns with the model's choice, the size as given and the rule "round each
// axis up to a product of 2, 3, 5 and 7", so that no choice is judged by the timing that made it. A choice's regret is
// its time over the best one. Those lines begin with #, and the others are the first timings, for advisor_fit. On the
// CPU, each rank takes its own problems. On a GPU, all ranks compile into DTFFT_KERNEL_CACHE, and one times.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <dtfft/advise.hpp>
#include <dtfft/any_plan.hpp>
#include <dtfft/buffer.hpp>
#include <iostream>
#include <random>
#include <set>

namespace {

using namespace dtfft;

struct Problem {
  Kind kind;
  Precision precision;
  Dims given;
  std::vector<Dims> sizes{};  ///< The model's choice first.
};

bool has_only(Index length, std::initializer_list<Index> primes) {
  for (const Index prime : primes) {
    while (length % prime == 0) {
      length /= prime;
    }
  }
  return length == 1;
}

/// Every axis has a prime factor above 11.
std::vector<Problem> awkward_problems(Device device, unsigned seed, int count) {
  const Index shortest = device == Device::cuda ? 150 : 60;
  const Index longest = device == Device::cuda ? 450 : 180;
  std::mt19937 random(seed);
  std::vector<Problem> problems;
  for (int i = 0; i < count; ++i) {
    const Kind kind = i % 2 == 0 ? Kind::c2c : Kind::r2c;
    const Precision precision = i / 2 % 2 == 0 ? Precision::float64 : Precision::float32;
    Problem& problem = problems.emplace_back(Problem{kind, precision, {1, 1, 1}});
    for (Index& length : problem.given) {
      while (has_only(length, {2, 3, 5, 7, 11})) {
        length = shortest + static_cast<Index>(random()) % (longest - shortest + 1);
      }
    }
    const auto advice = [&](int listed) {
      return advise(problem.given, kind, precision, {.device = device, .count = listed}).candidates;
    };
    problem.sizes = {advice(1).front().dims};
    for (const Candidate& size : advice(1000)) {
      if (size.dims != problem.sizes.front()) {
        problem.sizes.push_back(size.dims);
      }
    }
  }
  return problems;
}

Dims rounded_up(Dims dims) {
  for (Index& length : dims) {
    while (!has_only(length, {2, 3, 5, 7})) {
      ++length;
    }
  }
  return dims;
}

std::string text_of(const Problem& problem, const Dims& dims) {
  return fmt::format("{} {} {}", problem.kind == Kind::c2c ? "c2c" : "r2c",
                     problem.precision == Precision::float32 ? "single" : "double", fmt::join(dims, "x"));
}

/// A size and its mean time.
using Timed = std::pair<double, Dims>;

class Timer {
 public:
  /// Zeros would run faster than real data. These floats make finite doubles too.
  Timer(const Problem& problem, Device device) : problem_(problem), device_(device) {
    constexpr Index most_floats_per_point = 6;  // Of complex doubles, on a size that is half as large again.
    const Index floats = most_floats_per_point * problem.given[0] * problem.given[1] * problem.given[2];
    in_ = {device, static_cast<std::size_t>(floats)};
    out_ = {device, in_.size()};
    std::vector<float> noise(4099);
    for (std::size_t i = 0; i < noise.size(); ++i) {
      noise[i] = static_cast<float>(i * i * 7919 % 2003) / 1000 - 1.0005F;
    }
    for (std::size_t done = 0, count = 0; done < in_.size(); done += count) {
      count = std::min(in_.size() - done, done == 0 ? noise.size() : done);
      copy_bytes(device, in_.data() + done, done == 0 ? noise.data() : in_.data(), count * sizeof(float));
    }
  }

  /// The fastest first. A busy machine runs at half speed for tenths of a second, so the sizes take turns.
  std::vector<Timed> ranking(const std::set<Dims>& sizes, int rounds) {
    std::vector<Timed> timed;
    timed.reserve(sizes.size());
    for (const Dims& dims : sizes) {
      timed.emplace_back(0, dims);
    }
    for (int round = 0; round < rounds; ++round) {
      for (auto& [mean, dims] : timed) {
        mean += seconds(dims) / rounds;
      }
    }
    std::ranges::sort(timed);
    return timed;
  }

 private:
  double seconds(const Dims& dims) {
    AnyPlan plan(MPI_COMM_SELF, dims, problem_.kind, problem_.precision, {.device = device_});
    const Arguments arguments{.in = in_.data(),
                              .out = out_.data(),
                              .in_size = std::ssize(in_) / floats_in(plan, Space::physical),
                              .out_size = std::ssize(out_) / floats_in(plan, Space::spectral)};
    const auto sample = [&](int calls) {
      const double start = MPI_Wtime();
      for (int call = 0; call < calls; ++call) {
        plan.execute(Operation::forward(), arguments);
      }
      plan.synchronize();
      return (MPI_Wtime() - start) / calls;
    };
    sample(1);
    return device_ == Device::cuda ? std::min(sample(4), sample(4)) : sample(1);
  }

  static Index floats_in(const AnyPlan& plan, Space space) {
    return Index{plan.precision() == Precision::float32 ? 1 : 2} * (plan.is_complex(space) ? 2 : 1);
  }

  const Problem& problem_;
  Device device_;
  Buffer<float> in_;
  Buffer<float> out_;
};

std::set<Dims> best_of(const std::vector<Timed>& ranking, std::size_t count) {
  std::set<Dims> best;
  for (std::size_t i = 0; i < std::min(count, ranking.size()); ++i) {
    best.insert(ranking[i].second);
  }
  return best;
}

/// The regrets of the model's choice, the rule's and the size as given.
std::array<double, 3> judge(const Problem& problem, Device device) {
  const bool is_steady = device == Device::cuda;  // A GPU repeats its times, and cores side by side do not.
  Timer timer(problem, device);
  std::set<Dims> sizes(problem.sizes.begin(), problem.sizes.end());
  sizes.insert(problem.given);
  std::vector<Timed> ranking = timer.ranking(sizes, is_steady ? 1 : 6);
  std::string text;
  for (const auto& [seconds, dims] : ranking) {
    text += fmt::format("{} {:.4e}\n", text_of(problem, dims), seconds);
  }
  if (!is_steady) {
    ranking = timer.ranking(best_of(ranking, 16), 10);
  }
  const std::array choices{problem.sizes.front(), rounded_up(problem.given), problem.given};
  sizes = best_of(ranking, 4);
  sizes.insert(choices.begin(), choices.end());
  ranking = timer.ranking(sizes, is_steady ? 3 : 30);

  std::array<double, 3> regrets{};
  std::ranges::transform(choices, regrets.begin(), [&](const Dims& dims) {
    return std::ranges::find(ranking, dims, &Timed::second)->first / ranking.front().first;
  });
  std::cout << fmt::format("{}# {}: the model chose {}, the best of {} was {}, regrets {:.3f}\n", text,
                           text_of(problem, problem.given), fmt::join(choices[0], "x"), problem.sizes.size(),
                           fmt::join(ranking.front().second, "x"), fmt::join(regrets, " "))
            << std::flush;
  return regrets;
}

void compile_share(const std::vector<Problem>& problems, int rank, int ranks) {
  for (int i = rank; i < std::ssize(problems); i += ranks) {
    const Problem& problem = problems[static_cast<std::size_t>(i)];
    for (const Dims& dims : problem.sizes) {
      const AnyPlan plan(MPI_COMM_SELF, dims, problem.kind, problem.precision, {.device = Device::cuda});
    }
  }
  MPI_Barrier(MPI_COMM_WORLD);
}

void run(Device device, unsigned seed, int count) {
  int rank = 0;
  int ranks = 1;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const std::vector<Problem> problems = awkward_problems(device, seed, count);
  if (device == Device::cuda) {
    compile_share(problems, rank, ranks);
  }
  const int timers = device == Device::cuda ? 1 : ranks;
  std::array<double, 3> sums{};
  std::array<double, 3> worst{};
  for (int i = rank; rank < timers && i < count; i += timers) {
    const std::array<double, 3> regrets = judge(problems[static_cast<std::size_t>(i)], device);
    for (std::size_t k = 0; k < regrets.size(); ++k) {
      sums[k] += regrets[k];
      worst[k] = std::max(worst[k], regrets[k]);
    }
  }
  MPI_Allreduce(MPI_IN_PLACE, sums.data(), 3, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  MPI_Allreduce(MPI_IN_PLACE, worst.data(), 3, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  const std::array names{"the model's first choice", "rounded up to 2, 3, 5, 7", "as given"};
  for (std::size_t k = 0; rank == 0 && k < names.size(); ++k) {
    fmt::print("# {:26} mean regret {:.3f}, worst {:.3f}\n", names[k], sums[k] / count, worst[k]);
  }
}

}  // namespace

int main(int argc, char** argv) {
  const std::string device = argc > 2 ? argv[1] : "";
  const long count = argc > 3 ? std::strtol(argv[3], nullptr, 10) : 32;
  if ((device != "cpu" && device != "cuda") || count < 1) {
    std::cerr << "usage: advisor_regret cpu|cuda SEED [PROBLEMS]\n";
    return EXIT_FAILURE;
  }
  const auto seed = static_cast<unsigned>(std::strtoul(argv[2], nullptr, 10));
  MPI_Init(&argc, &argv);
  try {
    run(device == "cuda" ? Device::cuda : Device::cpu, seed, static_cast<int>(count));
  } catch (const std::exception& error) {
    std::cerr << "advisor_regret: " << error.what() << '\n';
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
  }
  MPI_Finalize();
}
