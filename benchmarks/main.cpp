#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <memory>

#include "baselines.hpp"
#include "cli/command_line.hpp"
#include "cli/ranks.hpp"
#include "exchange.hpp"
#include "features.hpp"
#include "formulas.hpp"
#include "layouts.hpp"
#include "memory.hpp"

namespace dtfft::cli {
namespace {

constexpr unsigned nap_microseconds = 20000;

void compare_fftw(const BenchmarkFlags& flags) {
  Comparison("fftw", flags).run_all(plain_fft, fftw_mpi_baseline(flags.fftw_wisdom));
}

void compare_cufft(const BenchmarkFlags& flags) { Comparison("cufft", flags).run_all(plain_fft, cufft_baseline()); }

void compare_variants(const BenchmarkFlags& flags) {
  Comparison("variants", flags).run_all(plain_fft, {"default", plain_fft});
}

/// A barrier that leaves the cores and the memory bus to the ranks that are being timed.
void sleep_until_all_arrive() {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ibarrier(world(), &request);
  for (int done = 0; done == 0; usleep(nap_microseconds)) {
    MPI_Test(&request, &done, MPI_STATUS_IGNORE);
  }
}

/// Runs on the first ranks: `fewest`, twice as many, and so on up to all. Weak scaling grows z, y and x in turn.
void scale(Comparison& comparison, TransformSpec spec, int fewest, bool weak, const Entry& baseline) {
  int rank = 0;
  MPI_Comm_rank(world(), &rank);
  for (int ranks = fewest, step = 0;; ++step) {
    MPI_Comm part = MPI_COMM_NULL;
    MPI_Comm_split(world(), rank < ranks ? 0 : MPI_UNDEFINED, rank, &part);
    if (part != MPI_COMM_NULL) {
      comparison.run(part, spec, plain_fft, baseline);
      MPI_Comm_free(&part);
    }
    sleep_until_all_arrive();
    if (ranks == rank_count()) {
      return;
    }
    const int next = std::min(2 * ranks, rank_count());
    Index& length = spec.dims[spec.dims.size() - 1 - step % spec.dims.size()];
    length = weak ? length * next / ranks : length;
    ranks = next;
  }
}

void compare_scaling(const BenchmarkFlags& flags) {
  if (flags.min_ranks > rank_count()) {
    refuse("--min-ranks is {}, but the job has {} ranks. Launch it with more.", flags.min_ranks, rank_count());
  }
  Comparison comparison("scaling", flags);
  for (const TransformSpec& spec : flags.specs.combinations()) {
    Entry baseline;
    if (!flags.no_baseline && comparison.device() == Device::cpu) {
      baseline = fftw_mpi_baseline(flags.fftw_wisdom);
    } else if (!flags.no_baseline) {
      // One GPU cannot hold the field as it grows.
      baseline = {"cuFFT, 1 rank, " + dims_text(spec.dims),
                  [spec](Rig& rig, const TransformSpec& /*grown*/, const Options& options) {
                    return cufft_baseline().make(rig, spec, options);
                  }};
    }
    for (const std::string series : {"strong", "weak"}) {
      comparison.label_cases({{"scaling", series}, {"series", name_of(spec)}});
      scale(comparison, spec, flags.min_ranks, series == "weak", baseline);
    }
  }
  comparison.finish();
}

void time_planning(const BenchmarkFlags& flags) {
  Comparison comparison("planning", flags);
  if (comparison.device() == Device::cuda) {
    const Buffer<char> first_touch(Device::cuda, 1);  // Every CUDA program pays for its context, with or without us.
  }
  comparison.run_all(plain_fft, {});
}

/// A command with the flags that all have.
struct Benchmark {
  CLI::App& command;
  BenchmarkFlags& flags;
};

Benchmark add_benchmark(CLI::App& program, const std::string& name, const std::string& summary,
                        void (*run)(const BenchmarkFlags&), const BenchmarkFlags& defaults = {}) {
  CLI::App& command = *program.add_subcommand(name, summary);
  command.footer(
      "Each plan and baseline is checked against plane waves; then all are timed in interleaved rounds, on the same\n"
      "buffers.\n"
      "time: one operation on the slowest rank, in the best round. passes: that time over a copy's of the field.\n"
      "speed-up: the baseline's time over this one.\n"
      "predicted: the model's time. fields: the workspace, in local fields. engine: the FFT engine's own memory.\n"
      "--set applies to every plan of dtfft, and --variant to one.");
  const auto flags = std::make_shared<BenchmarkFlags>(defaults);
  command.callback([flags, run] { run(*flags); });
  add_spec_flags(command, flags->specs);
  add_device_flag(command, flags->device);
  add_set_flag(command, flags->settings);
  repeatable(command.add_option("--variant", flags->variants,
                                "A plan to time: default, or options such as 'grid=2x2 chunks=4'"))
      ->type_name("SETTINGS")
      ->default_str("default");
  add_number(command, "--seconds", flags->seconds, "About how long to time each plan and baseline")->type_name("S");
  command.add_flag("--profile", flags->profile, "Time each step as well");
  command
      .add_option<std::optional<std::string>, std::string>("--output", flags->output,
                                                           "Also write the JSON here, after every case")
      ->type_name("FILE");
  add_json_flag(command, flags->json);
  return {command, *flags};
}

void add_wisdom_flag(const Benchmark& benchmark) {
  benchmark.command
      .add_option("--fftw-wisdom", benchmark.flags.fftw_wisdom,
                  "Keep FFTW-MPI's measurements in PATH.single and PATH.double")
      ->type_name("PATH");
}

void add_layouts_benchmark(CLI::App& program) {
  const Benchmark layouts =
      add_benchmark(program, "layouts", "In the layouts of other libraries, against the default ones and FFTW-MPI",
                    compare_layouts, {.specs = {.kinds = {Kind::r2c}}, .batch = 3, .workspace_fields = 0});
  repeatable(layouts.command.add_option("--layout", layouts.flags.layouts, "A layout to time"))
      ->transform(one_of(layout_names()))
      ->default_str("all");
  add_count(layouts.command, "--batch", layouts.flags.batch, "The fields that interleave in fftw_many");
  add_number(layouts.command, "--fields", layouts.flags.workspace_fields,
             "max_workspace, in local fields. Above 0, the baseline is the same layout without a limit")
      ->type_name("F");
  layouts.command.add_flag("--no-fftw", layouts.flags.no_baseline, "Leave out FFTW-MPI, which takes long to plan");
  add_wisdom_flag(layouts);
}

void add_formula_benchmark(CLI::App& program) {
  const Benchmark formula = add_benchmark(
      program, "formula", "A solver's step as a formula, against separate calls with hand-written kernels",
      compare_formulas, {.times_a_copy = false});
  repeatable(formula.command.add_option("--term", formula.flags.terms, "A step to time, which also sets the kind"))
      ->transform(one_of(term_names()))
      ->default_str(term_names().front());
  formula.command.add_flag("--no-cufft", formula.flags.no_baseline, "Leave out cuFFT, which takes much memory");
}

void add_commands(CLI::App& program) {
  const BenchmarkFlags real{.specs = {.kinds = {Kind::r2c}}};
  add_wisdom_flag(add_benchmark(program, "fftw", "Against FFTW-MPI, measured and with a transposed spectrum",
                                compare_fftw, {.device = "cpu"}));
  add_benchmark(program, "cufft", "Against cuFFT's own 3D transform on one rank", compare_cufft, {.device = "cuda"});
  add_benchmark(program, "variants", "Against the default plan", compare_variants);
  add_benchmark(program, "modes", "Two thirds of the modes on each axis, against all", compare_modes, real);
  const Benchmark batch = add_benchmark(program, "batch", "A batch, against one call for each field", compare_batch);
  add_count(batch.command, "--batch", batch.flags.batch, "Fields");
  add_benchmark(program, "convolve", "A convolution, against forward, multiply and backward", compare_convolution,
                real);
  const Benchmark arrays =
      add_benchmark(program, "arrays", "Fields in arrays of their own, against a batch in one", compare_arrays, real);
  add_count(arrays.command, "--batch", arrays.flags.batch, "Fields");
  add_benchmark(program, "support", "A convolution with half of each axis as support, against a padded one",
                compare_support, real);
  const Benchmark memory = add_benchmark(program, "memory", "In place with little workspace, against FFTW-MPI in place",
                                         compare_memory, real);
  add_number(memory.command, "--fields", memory.flags.workspace_fields, "max_workspace, in local fields")
      ->type_name("F");
  add_layouts_benchmark(program);
  add_formula_benchmark(program);
  add_benchmark(program, "cosine", "dct2 on the last axis, against dft", compare_cosine, real);
  const Benchmark exchange =
      add_benchmark(program, "exchange", "Against one message per peer, and the link's own time", compare_exchange);
  add_number(exchange.command, "--link", exchange.flags.link_gigabits,
             "A host's link to the network, in Gbit/s each way")
      ->type_name("RATE");
  add_benchmark(program, "planning", "The time to plan, with no baseline; only a process's first plan starts cold",
                time_planning);
  const Benchmark scaling =
      add_benchmark(program, "scaling", "Strong and weak scaling, on ever more of the ranks", compare_scaling);
  add_count(scaling.command, "--min-ranks", scaling.flags.min_ranks,
            "The first rank count, on which weak scaling has --dims");
  scaling.command.add_flag("--no-baseline", scaling.flags.no_baseline, "Leave out FFTW-MPI, or on GPUs cuFFT");
  add_wisdom_flag(scaling);
}

}  // namespace
}  // namespace dtfft::cli

int main(int argc, char** argv) {
  return dtfft::cli::run_program("dtfft_benchmark", "Times dtfft beside a baseline. Run it under mpirun or srun.",
                                 dtfft::cli::add_commands, argc, argv);
}
