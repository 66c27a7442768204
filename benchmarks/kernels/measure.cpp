// Measures the GPU Copy kernels. It compiles hundreds of them first, and keeps them in DTFFT_KERNEL_CACHE if that is
// set.
//   kernel_measure speed        compares them with a copy on the device
//   kernel_measure sweep        prints the times of all configurations, as sweep.txt holds them for kernel_fit
//   kernel_measure table FILE   makes src/tuning/builtin_table.json. Empty its `rows` and build first
//   kernel_measure banks        for: ncu -k copy --metrics l1tex__data_pipe_lsu_wavefronts_mem_shared_op_ld.sum
#include <fmt/format.h>

#include <cstdio>
#include <cstdlib>

#include "cases.hpp"
#include "kernels/compile/shared_compiling.hpp"
#include "kernels/copy/copy_kernel.hpp"
#include "kernels/copy/copy_scratch.hpp"
#include "kernels/optimizer/block_optimizer.hpp"
#include "runtime/gpu/cuda_check.hpp"
#include "tuning/selector.hpp"

namespace dtfft::detail {
namespace {

constexpr int rounds = 7;

using Work = std::function<void(Stream)>;

/// Fills the process's cache on all cores, so that the GPU does not wait for the compiler.
void compile_ahead(const std::vector<CopyCase>& cases, const Compiler& compiler) {
  std::vector<std::string> sources;
  for (const CopyCase& one : cases) {
    const CopyList list(one.copies(), one.element());
    for (const KernelChoice& choice : all_choices(list, cuda().profile())) {
      sources.push_back(copy_source(list, CopyLaunch(list, fitted_shape(list, choice)), false));
    }
  }
  compile_in_parallel(compiler, sources);
}

/// The median seconds of a device copy of the same size, and then of each copier, in interleaved rounds.
std::vector<double> race(const CopyCase& one, const std::vector<std::unique_ptr<DeviceCopier>>& copiers,
                         const Compiler& compiler) {
  const CopyScratch scratch(one.copies(), one.element(), 1, compiler);
  const Addresses areas = scratch.addresses();
  std::vector<Work> works{
      [&](Stream stream) { cuda().copy(areas[1], areas[0], product(one.count) * one.element_bytes, stream); }};
  for (const auto& copier : copiers) {
    if (!scratch.verify(*copier)) {
      fail(ErrorCode::internal, "{} gives a wrong result for {}.", copier->choice(), one.name());
    }
    works.emplace_back([&](Stream stream) { copier->run(areas, stream, 0, one.peers); });
  }
  std::vector<std::array<double, rounds>> times(works.size());
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t turn = 0; turn < works.size(); ++turn) {
      const std::size_t i = (turn + round) % works.size();
      times[i][round] = scratch.time(works[i]);
    }
  }
  std::vector<double> medians;
  for (auto& series : times) {
    std::sort(series.begin(), series.end());
    medians.push_back(series[rounds / 2]);
  }
  return medians;
}

void add_all_choices(const CopyCase& one, const Compiler& compiler,
                     std::vector<std::unique_ptr<DeviceCopier>>& copiers) {
  const CopyList list(one.copies(), one.element());
  for (const KernelChoice& choice : all_choices(list, cuda().profile())) {
    copiers.push_back(std::make_unique<CopyKernel>(list, choice, 1, compiler));
  }
}

std::unique_ptr<DeviceCopier> selected(const CopyCase& one, Selector& selector, const Compiler& compiler) {
  return make_device_copier(one.copies(), one.element(), one.element(), 1, one.name(),
                            {compiler, selector, "auto", cuda().free_bytes()});
}

std::vector<CopyCase> on_boxes(std::initializer_list<Point> boxes) {
  std::vector<CopyCase> cases;
  for (const Point& box : boxes) {
    const std::vector<CopyCase> more = every_operation(box);
    cases.insert(cases.end(), more.begin(), more.end());
  }
  return cases;
}

void speed(const Compiler& compiler) {
  const std::vector<CopyCase> cases = on_boxes({{512, 512, 512}, {513, 511, 509}});
  compile_ahead(cases, compiler);
  fmt::print("Speed over a device copy's, on {}\n{:<28} {:<20} {:<20} {}\n", cuda().devices().front().name,
             "operation, Box, peers, bytes", "model", "measure", "best of all");
  for (const CopyCase& one : cases) {
    const CopyList list(one.copies(), one.element());
    Selector selector({.effort = Effort::measure});
    std::vector<std::unique_ptr<DeviceCopier>> copiers;
    copiers.push_back(std::make_unique<CopyKernel>(list, rank_kernels(list, cuda().profile())[0].choice, 1, compiler));
    copiers.push_back(selected(one, selector, compiler));
    add_all_choices(one, compiler, copiers);
    const std::vector<double> times = race(one, copiers, compiler);
    const auto best = static_cast<std::size_t>(std::min_element(times.begin() + 1, times.end()) - times.begin());
    fmt::print("{:<28}", one.name());
    for (const std::size_t i : {std::size_t{1}, std::size_t{2}, best}) {
      fmt::print(" {:.3f} {:<14}", times[0] / times[i], copiers[i - 1]->choice());
    }
    fmt::print("\n");
  }
}

void sweep(const Compiler& compiler) {
  const std::vector<CopyCase> cases = sweep_cases();
  compile_ahead(cases, compiler);
  fmt::print("dtfft kernel sweep 1 on {}; operation, Box, peers, bytes, then microseconds\n",
             cuda().devices().front().name);
  for (const CopyCase& one : cases) {
    std::vector<std::unique_ptr<DeviceCopier>> copiers;
    add_all_choices(one, compiler, copiers);
    const std::vector<double> times = race(one, copiers, compiler);
    fmt::print("{} copy {:.4g}", one.name(), 1e6 * times[0]);
    for (std::size_t i = 0; i < copiers.size(); ++i) {
      fmt::print(" {} {:.4g}", copiers[i]->choice(), 1e6 * times[i + 1]);
    }
    fmt::print("\n");
  }
}

void table(const Compiler& compiler, const std::string& path) {
  const std::vector<CopyCase> cases = on_boxes({{512, 512, 512}, {513, 511, 509}});
  compile_ahead(cases, compiler);
  Selector selector({.effort = Effort::patient, .tuning_file = path});
  for (const CopyCase& one : cases) {
    fmt::print("{:<28} {}\n", one.name(), selected(one, selector, compiler)->choice());
  }
  selector.save();
}

/// Launches each padding once, for a profiler to count the passes over the banks that this predicts.
void banks(const Compiler& compiler) {
  for (const CopyCase& one : with_each_element({{"yzx", {128, 128, 128}}, {"yxz", {4, 2048, 128}}})) {
    const CopyList list(one.copies(), one.element());
    const CopyScratch scratch(one.copies(), one.element(), 1, compiler);
    for (const int padding : {0, 1, 2, 4}) {
      const KernelChoice choice{Family::tiled, 32, 8, padding};
      CopyKernel(list, choice, 1, compiler).run(scratch.addresses(), nullptr, 0, 1);
      const BankPasses passes = bank_passes(fitted_shape(list, choice), one.element_bytes, cuda().profile().warp);
      const double fewest = static_cast<double>(list.bytes()) / 128;
      fmt::print("{} {}: {} wavefronts to store, {} to load\n", one.name(), to_text(choice), passes.write * fewest,
                 passes.read * fewest);
    }
  }
}

int run(const std::vector<std::string>& words) {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  const char* cache = std::getenv("DTFFT_KERNEL_CACHE");
  const auto compiler = [&] { return Compiler(cuda().profile().capability, cache == nullptr ? "" : cache); };
  if (words == std::vector<std::string>{"speed"}) {
    speed(compiler());
  } else if (words == std::vector<std::string>{"sweep"}) {
    sweep(compiler());
  } else if (words == std::vector<std::string>{"banks"}) {
    banks(compiler());
  } else if (words.size() == 2 && words[0] == "table") {
    table(compiler(), words[1]);
  } else {
    fmt::print(stderr, "Usage: kernel_measure speed | sweep | banks | table FILE\n");
    return 2;
  }
  return 0;
}

}  // namespace
}  // namespace dtfft::detail

int main(int argc, char** argv) try {
  return dtfft::detail::run({argv + 1, argv + argc});
} catch (const std::exception& error) {
  fmt::print(stderr, "kernel_measure: {}\n", error.what());
  return 1;
}
