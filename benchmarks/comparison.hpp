#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "measure/implementation.hpp"

namespace dtfft::cli {

/// Makes an implementation. It may plan on the rig's buffers. Collective.
using Maker = std::function<Implementation(Rig& rig, const TransformSpec& spec, const Options& options)>;

struct Entry {
  std::string name;
  Maker make;
};

/// dtfft's plain forward and backward.
Implementation plain_fft(Rig& rig, const TransformSpec& spec, const Options& options);

/// More to report about an implementation that was timed, by the names that the JSON has for it. Collective.
using Figures = std::map<std::string, double>;
using FigureMaker = std::function<Figures(const Implementation& implementation, const Timing& timing, Rig& rig)>;

/// The relative error of an implementation whose answer is no Pattern. Collective.
using Checker = std::function<double(const Implementation& implementation, Rig& rig)>;

/// The flags of dtfft_benchmark.
struct BenchmarkFlags {
  SpecLists specs{};
  std::string device = "auto";
  std::vector<std::string> settings{};
  std::vector<std::string> variants{"default"};
  double seconds = 0.5;
  bool profile = false;
  std::optional<std::string> output{};
  bool json = false;

  // Only some commands have these.
  std::string fftw_wisdom{};
  std::vector<std::string> layouts{};
  std::vector<std::string> terms{};
  Index batch = 8;
  int min_ranks = 1;
  bool no_baseline = false;
  double link_gigabits = 0;
  double workspace_fields = 0.3;
  bool times_a_copy = true;  ///< That needs three fields of memory.
};

/// Times every --variant of a subject beside a baseline, and reports each case as soon as it is done.
class Comparison {
 public:
  Comparison(std::string name, const BenchmarkFlags& flags);
  Comparison(const Comparison&) = delete;
  Comparison& operator=(const Comparison&) = delete;
  ~Comparison();

  [[nodiscard]] Device device() const { return options_.device; }

  /// Adds these members to the JSON of the cases that follow.
  void label_cases(std::map<std::string, std::string> labels) { labels_ = std::move(labels); }

  void add_figures(FigureMaker figures) { figures_ = std::move(figures); }

  void check_with(Checker checker) { checker_ = std::move(checker); }

  /// One case. A `rival` is another library, which is timed as well. An Entry without a Maker is left out.
  /// Collective on `comm`, which holds the root rank.
  void run(MPI_Comm comm, const TransformSpec& spec, const Maker& subject, const Entry& baseline,
           const Entry& rival = {});

  /// Every case that the flags name, on all ranks, and then finish().
  void run_all(const Maker& subject, const Entry& baseline);

  /// Prints the means, and throws if an implementation could not be planned or was wrong. Collective on all ranks.
  void finish() const;

 private:
  struct Variant {
    std::string name;
    Options options;
    std::vector<double> speedups{};
  };

  [[nodiscard]] std::string document() const;
  void store() const;

  std::string name_;
  const BenchmarkFlags& flags_;
  Options options_;
  std::vector<Variant> variants_;
  std::map<std::string, std::string> labels_;
  FigureMaker figures_;
  Checker checker_;
  std::vector<Json> cases_;
  int failures_ = 0;
};

}  // namespace dtfft::cli
