#include <nlohmann/json.hpp>

#include "cli/ranks.hpp"
#include "cli/report_text.hpp"
#include "commands/commands.hpp"
#include "measure/field_copy.hpp"
#include "measure/implementation.hpp"
#include "measure/profile.hpp"

namespace dtfft::cli {

void run_bench(const BenchFlags& flags) {
  if (flags.formula) {
    return run_formula_bench(flags);
  }
  const TransformSpec& spec = flags.spec;
  const bool fft = flags.op == "fft";
  Options options = options_to_run(flags.device, flags.settings);
  check_room_for(Rig::buffer_count, spec, options, world());
  ProgressBar bar;
  options.progress = std::ref(bar);
  const Implementation implementation = (fft ? fft_implementation : transpose_implementation)(world(), spec, options);
  bar.clear();

  const Buffer<char> workspace = lend_workspace(*implementation.plan);
  Rig rig(world(), options.device, host_inspector(options.device));
  const double error = rig.check(implementation.sequence);
  if (const double allowed = tolerance(implementation, spec.precision); error > allowed) {
    throw Error(ErrorCode::internal, fmt::format("the result is wrong: its relative error is {:.1e}, and {:.0e} is "
                                                 "allowed. Please report this, with the output of 'dtfft info'.",
                                                 error, allowed));
  }
  const CallSequence copy = field_copy(implementation.sequence, options.device);
  const std::vector<Timing> timings = rig.time({&implementation.sequence, &copy}, flags.seconds, std::ref(bar));
  const Timing timing = timings.front();
  const double passes = timing.best / timings.back().best;
  const std::vector<ProfiledStep> steps = profile(implementation, rig);
  bar.clear();
  const Report report = summarize(implementation);
  const double gflops = fft ? fft_flops(*implementation.plan) / timing.best / 1e9 : 0;
  const double bytes_per_second =
      total(static_cast<double>(implementation.sequence.calls[0].answer.in.bytes())) / timing.best;

  if (flags.json) {
    Json results = json_of(spec);
    results.update(json_of(report));
    results.update({{"op", fft ? "fft" : "transpose"},
                    {"device", name_of(options.device)},
                    {"ranks", rank_count()},
                    {"seconds", timing.best},
                    {"median_seconds", timing.median},
                    {"passes", passes},
                    {"gflops", gflops},
                    {"bytes_per_second", bytes_per_second},
                    {"error", error},
                    {"plan_seconds", implementation.plan_seconds},
                    {"steps", json_of(steps)}});
    return print(json_document(results));
  }
  const Table summary{
      {"problem", fmt::format("{} on {}, ranks: {}", name_of(spec), name_of(options.device), rank_count())},
      {"choices", choices_text(report)},
      {"planning", seconds_text(implementation.plan_seconds)},
      {"workspace",
       fmt::format("{} per rank for a field of {}, and {} for the FFT engine", bytes_text(report.workspace_bytes),
                   bytes_text(report.field_bytes), bytes_text(report.engine_bytes))},
      {"error", fmt::format("{:.1e} (relative L2, against a sum of plane waves)", error)},
      {"time", fmt::format("{} per {} (median {})", seconds_text(timing.best), fft ? "transform" : "transpose",
                           seconds_text(timing.median))},
      {"passes", fmt::format("{:.2f} times the time of one copy of the field", passes)},
      {"speed", fft ? fmt::format("{:.2f} GFlop/s", gflops) : fmt::format("{:.2f} GB/s", bytes_per_second / 1e9)}};
  print(table_text(summary, 2) + "\n" + profile_text(steps));
}

}  // namespace dtfft::cli
