#pragma once

#include <array>
#include <dtfft/advise.hpp>
#include <optional>
#include <string>
#include <vector>

#include "cli/spec.hpp"

// A command is the values of its flags, which main.cpp declares, and a function in a file of its own. That runs on
// every rank, and fails by throwing.
namespace dtfft::cli {

struct FftFlags {
  std::string in;
  std::string out;
  std::optional<std::string> dataset;
  std::optional<Kind> kind;
  std::optional<Precision> precision;
  std::optional<double> fill;
  bool raw = false;
  bool inverse = false;
  bool force = false;
  bool allow_nan = false;
  std::string device = "auto";
  std::vector<std::string> settings;
  bool json = false;
};
void run_fft(const FftFlags& flags);

struct BenchFlags {
  TransformSpec spec;
  std::string op = "fft";
  std::optional<std::string> formula;
  std::vector<std::string> numbers;
  double seconds = 1;
  std::string device = "auto";
  std::vector<std::string> settings;
  bool json = false;
};
void run_bench(const BenchFlags& flags);
void run_formula_bench(const BenchFlags& flags);

struct PlanFlags {
  TransformSpec spec;
  Machine machine;
  std::string op = "forward";
  std::optional<std::string> formula;
  std::size_t candidates = 8;
  std::vector<std::string> settings;
  bool json = false;
};
void run_plan(const PlanFlags& flags);

/// A rate of the Machine, as `dtfft plan` takes and prints it.
struct Rate {
  const char* flag;
  const char* key;
  const char* unit;
  double size;  ///< Of the unit, in bytes, seconds and operations.
  const char* help;
  double Machine::*member;
};

inline constexpr std::array rates{
    Rate{"--memory-bandwidth", "memory_bandwidth", "GB/s", 1e9, "Read plus written, per rank",
         &Machine::memory_bandwidth},
    Rate{"--node-bandwidth", "node_bandwidth", "GB/s", 1e9, "From a rank to others on its node",
         &Machine::node_bandwidth},
    Rate{"--network-bandwidth", "network_bandwidth", "GB/s", 1e9, "From a whole node to the others",
         &Machine::network_bandwidth},
    Rate{"--latency", "latency", "us", 1e-6, "Per message", &Machine::latency},
    Rate{"--flops", "flops", "GFlop/s", 1e9, "FFT speed of a rank, on data in cache", &Machine::flops}};

struct TuneFlags {
  SpecLists specs;
  std::string tuning_file;
  std::string op = "fft";
  std::string device = "auto";
  std::vector<std::string> settings;
  bool json = false;
};
void run_tune(const TuneFlags& flags);

struct AdviseFlags {
  TransformSpec spec;
  AdviceOptions options;  ///< Those that one flag sets as it stands.
  std::string device = "auto";
  std::optional<std::string> gpu;
  std::optional<int> ranks;
  std::optional<std::string> max_memory;
  std::string fixed;
  std::vector<std::string> settings;
  bool keep_size = false;
  bool measure = false;
  bool json = false;
};
void run_advise(const AdviseFlags& flags);

struct CheckFlags {
  TransformSpec timed{};  ///< Without sizes, no transform is timed.
  std::vector<std::string> skip;
  int time_limit = 30;  ///< Seconds, for each check.
  std::string folder = ".";
  bool json = false;
};
void run_check(const CheckFlags& flags);

struct InfoFlags {
  bool json = false;
};
void run_info(const InfoFlags& flags);

}  // namespace dtfft::cli
