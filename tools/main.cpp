// The command line of dtfft.
#include <memory>

#include "cli/command_line.hpp"
#include "commands/commands.hpp"

namespace dtfft::cli {
namespace {

using OptionalText = std::optional<std::string>;

constexpr const char* gpu_names = "v100|a100|h100|h200";

/// Has `command` call `run`, with flags that live as long as it does.
template <class Flags>
Flags& flags_for(CLI::App& command, void (*run)(const Flags&)) {
  const auto flags = std::make_shared<Flags>();
  command.callback([flags, run] { run(*flags); });
  return *flags;
}

void add_ranks_per_node_flag(CLI::App& command, Machine& machine) {
  command.add_option("--ranks-per-node", machine.ranks_per_node, "Ranks on each node; a typical number by default")
      ->type_name("K")
      ->transform(whole_number(1));
}

void add_op_flag(CLI::App& command, std::string& op, const std::string& help) {
  command.add_option("--op", op, help)
      ->type_name("fft|transpose")
      ->capture_default_str()
      ->transform(one_of({"fft", "transpose"}));
}

/// It comes after --op, whose place it takes.
CLI::Option* add_formula_flag(CLI::App& command, OptionalText& formula) {
  return command.add_option<OptionalText, std::string>("--formula", formula, "A formula, in place of --op")
      ->type_name("FILE")
      ->excludes("--op");
}

void add_fft(CLI::App& program) {
  CLI::App& command = *program.add_subcommand("fft", "Transform a dataset of an HDF5 file");
  command.footer(
      "Reads a 2D or 3D dataset of integers, floats or complex numbers; axes before the last three are a batch.\n"
      "netCDF's conventions for packed and missing values apply. Writes /spectrum, which by default equals\n"
      "numpy.fft.rfftn (fftn for complex input). --inverse on that file writes the original back as /field.\n"
      "NaNs, infinities and results that overflow are errors unless you give --allow-nan.\n\n"
      "OUT appears only when it is complete. Even with --force, it can never be a file that the input's data\n"
      "comes from, however its path is spelled. It records no times, so equal results are equal files.\n\n"
      "--set takes any option of a plan but batch and support. The option transforms lists x first, which is the\n"
      "dataset's last axis, so dct2,dct2,none gives scipy.fft.dctn(u, axes=(1, 2)). On a cosine or sine axis,\n"
      "normalize=ortho only scales the result, as SciPy's norm=\"ortho\" does with orthogonalize=False.\n\n"
      "A MATLAB array of size [nx ny nz] is the dataset (nz, ny, nx). So a real transform halves its first\n"
      "dimension, and h5read gives the spectrum in the same order as the array.\n\n"
      "  mpirun -n 4 dtfft fft volume.h5 spectrum.h5\n"
      "  mpirun -n 4 dtfft fft --inverse spectrum.h5 restored.h5");
  FftFlags& flags = flags_for(command, run_fft);
  command.add_option("IN", flags.in, "The HDF5, netCDF-4 or MATLAB 7.3 file to read")->type_name("FILE")->required();
  command.add_option("OUT", flags.out, "The HDF5 file to write")->type_name("FILE")->required();
  command.add_option<OptionalText, std::string>("--dataset", flags.dataset, "Which dataset, if the file holds several")
      ->type_name("PATH");
  command.add_flag("--inverse", flags.inverse, "Turn a spectrum back into its field");
  command.add_option("--kind", flags.kind, "By default it follows from the data and from --set transforms")
      ->type_name("c2c|r2c|r2r")
      ->transform(index_in(kind_names()));
  command.add_option("--precision", flags.precision, "By default single for 32-bit floats, and double for all else")
      ->type_name("single|double")
      ->transform(index_in(precision_names()));
  command.add_flag("--raw", flags.raw, "Take the values as stored, ignoring netCDF's attributes");
  command.add_option("--fill", flags.fill, "Put this in missing cells, which are otherwise an error")
      ->type_name("VALUE")
      ->transform(signed_number());
  command.add_flag("--force", flags.force, "Replace OUT if it exists");
  command.add_flag("--allow-nan", flags.allow_nan, "Warn of NaN or infinity in the input or the result, and go on");
  add_device_flag(command, flags.device);
  add_set_flag(command, flags.settings);
  command.get_option("--set")->description("A plan option, such as normalize=ortho");
  add_json_flag(command, flags.json);
}

void add_bench(CLI::App& program) {
  CLI::App& command = *program.add_subcommand("bench", "Time an FFT, a transpose or a formula");
  command.footer(
      "Each direction is first checked against its own answer for a sum of plane waves. A relative L2 error above\n"
      "1e-13 ends the command, or one above 1e-5 in single precision or with wire=single. It needs room for three\n"
      "copies of the field.\n\n"
      "The time is the mean of both directions, on the slowest rank, in the best of several rounds. Passes are\n"
      "that time over the time of one copy of the field. GFlop/s counts 5 N log2 N, and half that for real data.\n"
      "The table times each step alone, so steps that overlap add up to more than the whole.\n\n"
      "With --formula it times your own step, and shows its steps, its workspace and the memory of each argument\n"
      "on the largest rank. 'dtfft plan --formula' predicts the same on paper. The file is text in UTF-8 or UTF-16,\n"
      "and only rank 0 reads it. Fields and tables are filled with noise around 1, and spectra with the modes of\n"
      "such a field. If the formula updates an argument in place, a copy is kept and put back before each run, and\n"
      "each run is timed alone. There is no answer to check, but you get a warning if a result holds NaNs,\n"
      "infinities or denormal numbers, since those can change the time.\n\n"
      "  mpirun -n 4 dtfft bench --dims 256x256x256\n"
      "  mpirun -n 8 dtfft bench --dims 384x384x384 --kind r2c --set modes=2/3 --set effort=measure\n"
      "  mpirun -n 8 dtfft bench --dims 384x384x384 --kind r2c --formula step.formula --number nu=1e-3");
  BenchFlags& flags = flags_for(command, run_bench);
  add_spec_flags(command, flags.spec);
  add_op_flag(command, flags.op, "Forward and backward, or transposes from x to z and back");
  CLI::Option* const formula = add_formula_flag(command, flags.formula);
  repeatable(command.add_option("--number", flags.numbers, "One of the formula's numbers; 0.01 by default"))
      ->type_name("NAME=VALUE")
      ->needs(formula);
  add_device_flag(command, flags.device);
  add_set_flag(command, flags.settings);
  add_number(command, "--seconds", flags.seconds, "About how long to time")->type_name("S");
  add_json_flag(command, flags.json);
}

void add_plan(CLI::App& program) {
  CLI::App& command = *program.add_subcommand("plan", "Explain a plan on paper, with no cluster and no GPU");
  command.footer(
      "Shows the choices, the memory and the steps of the largest rank. Bytes and messages are counted;\n"
      "times are predictions. A rate that is not given takes a typical value for the device.\n\n"
      "  dtfft plan --dims 12288x12288x12288 --ranks 24576 --ranks-per-node 128\n"
      "  dtfft plan --dims 512x512x512 --ranks 8 --gpu h100 --kind r2c --formula step.formula");
  PlanFlags& flags = flags_for(command, run_plan);
  add_spec_flags(command, flags.spec);
  add_count(command, "--ranks", flags.machine.ranks, "Number of ranks");
  add_ranks_per_node_flag(command, flags.machine);
  command.add_option("--gpu", flags.machine.gpu, "One such GPU per rank; also ranks the copy kernels")
      ->type_name(gpu_names);
  command.add_option("--op", flags.op, "forward, backward, convolve, halo, or the transpose xy or yz")
      ->type_name("NAME")
      ->capture_default_str()
      ->transform(one_of({"forward", "backward", "convolve", "xy", "yz", "halo"}));
  add_formula_flag(command, flags.formula);
  add_set_flag(command, flags.settings);
  add_count(command, "--candidates", flags.candidates, "Kernels to show for each step; the JSON has all");
  add_json_flag(command, flags.json);
  for (const Rate& rate : rates) {
    const auto set_rate = [&flags, rate](double value) { flags.machine.*rate.member = value * rate.size; };
    command.add_option_function<double>(rate.flag, set_rate, rate.help)->type_name(rate.unit)->transform(real_number());
  }
}

void add_tune(CLI::App& program) {
  CLI::App& command = *program.add_subcommand("tune", "Measure the choices for some sizes, and store them");
  command.footer(
      "Every combination of size, kind and precision is tuned. Launch it with the ranks and options of your job,\n"
      "and give the job the file by the option tuning_file or by DTFFT_TUNING_FILE. The model's best few\n"
      "candidates are timed, or all with --set effort=patient. What the file already holds is kept.\n\n"
      "  mpirun -n 8 dtfft tune --dims 256x256x256 --dims 512x512x512 --kind r2c --tuning-file tuned.json");
  TuneFlags& flags = flags_for(command, run_tune);
  add_spec_flags(command, flags.specs);
  command.add_option("--tuning-file", flags.tuning_file, "Where to store the choices")->type_name("FILE")->required();
  add_op_flag(command, flags.op, "With transpose, the transposes between pencils as well");
  add_device_flag(command, flags.device);
  add_set_flag(command, flags.settings);
  add_json_flag(command, flags.json);
}

void add_advise(CLI::App& program) {
  constexpr int most_sizes = 1000;
  CLI::App& command = *program.add_subcommand("advise", "Suggest nearby sizes that run faster");
  command.footer(
      "Without --measure it needs no GPU and no cluster, and its times are predictions. A padded or cropped grid is\n"
      "another problem with another spectrum: docs/advisor.md says when that matters.\n\n"
      "  dtfft advise --dims 1021x769x257 --kind r2c --gpu h100\n"
      "  mpirun -n 4 dtfft advise --dims 509x509x509 --measure");
  AdviseFlags& flags = flags_for(command, run_advise);
  AdviceOptions& options = flags.options;
  add_spec_flags(command, flags.spec);
  add_device_flag(command, flags.device);
  command.add_option<OptionalText, std::string>("--gpu", flags.gpu, "Advise for this GPU, which need not be present")
      ->type_name(gpu_names);
  command.add_option("--ranks", flags.ranks, "Count imbalance and exchanges on this many ranks")
      ->type_name("N")
      ->transform(whole_number(1));
  add_ranks_per_node_flag(command, options.machine);
  add_count(command, "--batch", options.batch, "Fields to transform");
  repeatable(command.add_option("--set", flags.settings, "Advise for plans that keep only these modes"))
      ->type_name("modes=2/3");
  add_count(command, "--count", options.count, "The most sizes to list", most_sizes);
  add_number(command, "--max-change", options.max_change, "The largest change in the number of points")
      ->type_name("PERCENT");
  command
      .add_option<OptionalText, std::string>("--max-memory", flags.max_memory,
                                             "Per rank, such as 16GiB; a larger batch is split")
      ->type_name("BYTES");
  command.add_flag("--crop", options.crop, "Shrink axes instead of growing them");
  command.add_flag("--square", options.square, "Give all axes the same length");
  command.add_option("--fixed", flags.fixed, "Axes that keep their length, such as xz")->type_name("AXES");
  command.add_flag("--keep-size", flags.keep_size, "Change no length: advise on order and batch only");
  command.add_flag("--reorder", options.reorder, "Let axes trade places");
  command.add_flag("--measure", flags.measure, "Time the best few, and the size as given, on the ranks at hand");
  add_json_flag(command, flags.json);
}

void add_info(CLI::App& program) {
  CLI::App& command = *program.add_subcommand("info", "Show versions, GPUs, and which back ends can run");
  command.footer(
      "Launch it as you launch your job: which back ends can run depends on where the ranks are.\n\n"
      "  mpirun -n 4 dtfft info");
  add_json_flag(command, flags_for(command, run_info).json);
}

void add_check(CLI::App& program) {
  CLI::App& command = *program.add_subcommand("check", "Try every back end and engine under this launch");
  command.footer(
      "Launch it as you launch your job. It shows where the ranks run, checks small transforms, transposes, halos\n"
      "and a file against known answers, and says what looks wrong. Each check is named before it starts, so the\n"
      "last name points at the cause of a hang or a crash. Send its output with a bug report.\n\n"
      "  srun -N 2 --ntasks-per-node 4 dtfft check\n"
      "  srun -N 16 --ntasks-per-node 4 dtfft check --dims 2048x2048x2048 --kind r2c --time-limit 120\n"
      "  mpirun -n 4 dtfft check --skip nccl --folder /scratch/me");
  CheckFlags& flags = flags_for(command, run_check);
  add_spec_flags(command, flags.timed);
  command.get_option("--dims")->required(false)->description("Also time a transform of this size with each back end");
  repeatable(command.add_option("--skip", flags.skip, "Leave out the checks whose names contain this"))
      ->type_name("TEXT");
  add_count(command, "--time-limit", flags.time_limit, "Seconds for each check, after which the job ends");
  command.add_option("--folder", flags.folder, "Where all nodes can write a small file; by default here")
      ->type_name("PATH");
  add_json_flag(command, flags.json);
}

void add_commands(CLI::App& program) {
  add_fft(program);
  add_bench(program);
  add_plan(program);
  add_tune(program);
  add_advise(program);
  add_info(program);
  add_check(program);
}

}  // namespace
}  // namespace dtfft::cli

int main(int argc, char** argv) {
  return dtfft::cli::run_program("dtfft",
                                 "Distributed FFTs and transposes on GPUs and CPUs. Run it alone or under mpirun.",
                                 dtfft::cli::add_commands, argc, argv);
}
