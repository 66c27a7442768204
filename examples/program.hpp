#pragma once

// What surrounds a solver: MPI, its KEY=VALUE arguments, and errors.

#include <unistd.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <dtfft/dtfft.hpp>
#include <map>
#include <stdexcept>
#include <string>

#include "parallel_for.hpp"

namespace example {

inline int rank() {
  int mine = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &mine);
  return mine;
}

class CommandLine {
 public:
  CommandLine(int argc, char** argv) {
    for (int i = 1; i < argc; ++i) {
      const std::string word = argv[i];
      const auto equals = word.find('=');
      values_[word.substr(0, equals)] = equals == std::string::npos ? "" : word.substr(equals + 1);
    }
  }

  [[nodiscard]] bool wants_help() const { return values_.contains("--help") || values_.contains("-h"); }

  std::string take(const std::string& key, const std::string& otherwise = "") {
    const auto given = values_.extract(key);
    return given ? given.mapped() : otherwise;
  }

  double take_positive(const std::string& key, const std::string& otherwise) {
    const std::string text = take(key, otherwise);
    char* end = nullptr;
    const double value = std::strtod(text.c_str(), &end);
    if (*end != '\0' || !std::isfinite(value) || value <= 0) {
      throw std::invalid_argument(key + " needs a number above 0, not '" + text + "'.");
    }
    return value;
  }

  dtfft::Index take_count(const std::string& key, const std::string& otherwise) {
    const double value = take_positive(key, otherwise);
    if (value != std::floor(value) || value > 1e9) {
      throw std::invalid_argument(key + " needs a whole number up to 1000000000.");
    }
    return static_cast<dtfft::Index>(value);
  }

  /// Whatever the solver has not taken, as options of its plans. Makes this rank's GPU current. Collective.
  dtfft::Options plan_options(bool needs_kernels = true) {
    const bool can_use_gpu = has_kernels || !needs_kernels;
    dtfft::Options options{.device = can_use_gpu && dtfft::gpu_count() > 0 ? dtfft::Device::cuda : dtfft::Device::cpu};
    for (const auto& [key, value] : values_) {
      options.set(key, value);
    }
    if (options.device == dtfft::Device::cuda) {
      if (!can_use_gpu) {
        throw std::invalid_argument("device=cuda needs a GPU, and a program that nvcc compiled. Use device=cpu.");
      }
      dtfft::select_gpu(MPI_COMM_WORLD);
    }
    return options;
  }

 private:
  std::map<std::string, std::string> values_;
};

inline int run(int argc, char** argv, const char* usage, void (*solve)(CommandLine&)) {
  MPI_Init(&argc, &argv);
  try {
    CommandLine command_line(argc, argv);
    if (!command_line.wants_help()) {
      solve(command_line);
    } else if (rank() == 0) {
      std::printf("%sAny other KEY=VALUE is an option of the plan, such as device=cpu or backend=p2p.\n", usage);
    }
  } catch (const std::exception& error) {
    // Most errors reach all ranks: let rank 0 report them. One that is this rank's alone still ends the job.
    sleep(rank() == 0 ? 0 : 5);
    std::fprintf(stderr, "%s: %s\n", argv[0], error.what());
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
  }
  MPI_Finalize();
  return EXIT_SUCCESS;
}

}  // namespace example
