#pragma once

#include <dtfft/any_plan.hpp>
#include <dtfft/buffer.hpp>
#include <dtfft/formula.hpp>
#include <map>
#include <string>
#include <vector>

namespace dtfft::cli {

using NamedNumbers = std::map<std::string, double>;

/// Arguments to time a formula on. Fields and tables are seeded noise around 1, and a spectrum is that of such a field,
/// so that a division, a logarithm or an exponential has an ordinary result. Fields are the same on any rank count.
class SampleArguments {
 public:
  /// Small enough for a time step or a viscosity.
  static constexpr double usual_number = 0.01;

  /// `numbers` replace the usual one. Collective.
  SampleArguments(const AnyPlan& plan, const std::vector<FormulaParameter>& parameters, const NamedNumbers& numbers);

  [[nodiscard]] FormulaArguments list() const { return list_; }

  /// Whether a run changes what the next one reads, unless restore() comes between them.
  [[nodiscard]] bool are_updated() const;
  void restore();

  /// What the numbers hold now.
  [[nodiscard]] NamedNumbers numbers() const;

  /// The results that hold a NaN, an infinity or a denormal number on some rank. Collective.
  [[nodiscard]] std::vector<std::string> abnormal_results() const;

 private:
  struct Sample {
    FormulaParameter parameter;
    Buffer<char> memory;
    Buffer<char> original{};  ///< If the formula updates it.
  };

  MPI_Comm comm_;
  std::vector<Sample> samples_;
  std::vector<FormulaArgument> list_;
};

}  // namespace dtfft::cli
