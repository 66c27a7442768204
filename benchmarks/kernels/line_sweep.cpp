// Usage: line_sweep [KERNEL_CACHE] < SWEEP > NEW_SWEEP
// Times configurations of the line kernel, in passes, for each case that begins a line.
// line_sweep.txt has 16 for each case: the optimizer's first eight, and a random eight of its next forty.
// turn_sweep.txt is the same for the turn kernel, with twice as many where that has several fields.
// length_sweep.txt has large primes, type 1 and clusters, with a sample of the candidates of each method.
#include <fmt/format.h>

#include <iostream>

#include "kernels/compile/shared_compiling.hpp"
#include "kernels/fft/gpu/line_scratch.hpp"
#include "line_cases.hpp"

namespace dtfft::detail {
namespace {

double best_of_three(const std::function<double()>& time) { return std::min({time(), time(), time()}); }

double seconds_per_pass(const LineList& list) {
  const Index bytes = LineScratch::bytes_for(list) / std::ssize(list.sides());
  const Memory from = allocate(Device::cuda, bytes);
  const Memory to = allocate(Device::cuda, bytes);
  const KernelTimer timer(bytes);
  return best_of_three(
      [&] { return timer.time([&](Stream stream) { cuda().copy(to.get(), from.get(), bytes, stream); }); });
}

void compile_all(const std::vector<std::string>& names, const Compiler& compiler) {
  std::vector<std::string> sources;
  for (const std::string& name : names) {
    if (name == held_out_heading) {
      continue;
    }
    const LineList list = line_case(name);
    for (const LineChoice& choice : swept_choices(list, cuda().profile())) {
      sources.push_back(line_source(list, choice));
    }
  }
  compile_in_parallel(without_contraction(compiler), sources);
}

void sweep(const std::string& name, const Compiler& compiler) {
  const LineList list = line_case(name);
  const std::vector<LineChoice> choices = swept_choices(list, cuda().profile());
  const double pass = seconds_per_pass(list);
  const LineScratch scratch(list, choices.front(), compiler);
  std::string line = name + ":";
  for (const LineChoice& choice : choices) {
    SharedTables tables;
    LineKernel kernel(scratch.list(), choice, compiler, tables);
    if (!scratch.verify(kernel)) {
      fail(ErrorCode::internal, "{} gives a wrong result for {}.", to_text(choice), name);
    }
    line += fmt::format(" {} {:.3f}", to_text(choice), best_of_three([&] { return scratch.time(kernel); }) / pass);
  }
  std::cout << line << std::endl;
}

}  // namespace
}  // namespace dtfft::detail

int main(int argc, char** argv) try {
  using namespace dtfft::detail;
  const Compiler compiler(cuda().profile().capability, argc > 1 ? argv[1] : "");
  fmt::print("{}{}\n", line_sweep_heading, cuda().devices().at(cuda().current_device()).name);
  std::vector<std::string> names;
  for (std::string line; std::getline(std::cin, line);) {
    if (!line.starts_with(line_sweep_heading)) {
      names.push_back(line.substr(0, line.find(':')));
    }
  }
  compile_all(names, compiler);
  for (const std::string& name : names) {
    if (name == held_out_heading) {
      fmt::print("{}\n", name);
    } else {
      sweep(name, compiler);
    }
  }
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "line_sweep: {}\n", error.what());
  return 1;
}
