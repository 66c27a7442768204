#pragma once

#include <dtfft/any_plan.hpp>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "measure/rig.hpp"

namespace dtfft::cli {

/// Something to check and time: a plan of this library, or a baseline.
struct Implementation {
  CallSequence sequence;
  double plan_seconds = 0;
  std::shared_ptr<AnyPlan> plan{};          ///< Null for another library.
  std::vector<Operation> operations{};      ///< Those of the calls, if each call is just one.
  std::map<std::string, double> figures{};  ///< What a benchmark found out while making it, by their names in JSON.
};

/// A plan, and the time that it took the slowest rank. It has no calls yet. Collective, as is all below.
Implementation make_plan(MPI_Comm comm, const TransformSpec& spec, const Options& options);

Waves waves_of(const AnyPlan& plan);

/// The error above which its result is wrong. `precision` is that of its data.
double tolerance(const Implementation& implementation, Precision precision);

/// Forward, then backward.
Implementation fft_implementation(MPI_Comm comm, const TransformSpec& spec, const Options& options);

/// From x-pencils through the others, and back.
Implementation transpose_implementation(MPI_Comm comm, const TransformSpec& spec, const Options& options);

/// Gives a plan with `workspace=caller` what it needs. Keep the result as long as the plan runs.
Buffer<char> lend_workspace(AnyPlan& plan);

/// A report of the plan, with the largest bytes and the longest prediction of any rank.
Report of_largest_rank(Report report, const AnyPlan& plan);

/// The plan's report, with the largest rank's bytes and the mean prediction of a call.
Report summarize(const Implementation& implementation);

/// 5 N log2 N for each field of the batch, and half that for real data.
double fft_flops(const AnyPlan& plan);

}  // namespace dtfft::cli
