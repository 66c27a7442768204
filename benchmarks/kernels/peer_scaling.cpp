// Usage: peer_scaling [KERNEL_CACHE]
// Times the Stages of a slab that scatter to many peers and gather from them, in one process, against one peer.
// With `messages`, eight peers have a buffer each and the others share one. With `inboxes`, each has its own.
#include <fmt/format.h>

#include <algorithm>
#include <cstdio>

#include "backends/fft/native_gpu/lowering.hpp"
#include "kernels/compile/shared_compiling.hpp"
#include "kernels/fft/gpu/line_scratch.hpp"
#include "kernels/optimizer/line_optimizer.hpp"
#include "peer_cases.hpp"
#include "support/names.hpp"

namespace dtfft::detail {
namespace {

struct PeerColumn {
  const char* name;
  int peers;
  int mapped_peers;
};

constexpr std::array peer_columns{PeerColumn{"1", 1, 1}, PeerColumn{"8", 8, 8}, PeerColumn{"64", 64, 8},
                                  PeerColumn{"512 messages", 512, 8}, PeerColumn{"512 inboxes", 512, 512}};

/// Half spectra of half a GiB or more. Lines of 8,192 points take two passes, and those of 1,280 make uneven blocks.
std::vector<PeerCase> peer_cases() {
  std::vector<PeerCase> cases;
  for (const Precision precision : {Precision::float32, Precision::float64}) {
    for (const Index length : {512, 1024, 1280, 2048, 8192}) {
      const Index width = length / 2 + 1;
      const Index planes = std::max<Index>(4, (Index{1} << 26) / length / (width - 1));
      cases.push_back({1, {width, length, planes, 1}, precision});
      cases.push_back({2, {width, planes, length, 1}, precision});
    }
  }
  return cases;
}

std::vector<LineList> passes_of(PeerCase one, const PeerColumn& column) {
  one.peers = column.peers;
  one.mapped_peers = column.mapped_peers;
  const Schedule schedule = one.schedule(cuda().profile());
  if (schedule.stages.size() != 1) {
    fail(ErrorCode::internal, "{} peers take a pass of their own.", one.peers);
  }
  return line_passes(schedule.stages.front());
}

LineChoice default_choice(const LineList& list) {
  return rank_default_line_kernels(list, cuda().profile()).front().choice;
}

double seconds_for(const std::vector<LineList>& passes, const Compiler& compiler) {
  double seconds = 0;
  for (const LineList& list : passes) {
    const LineChoice choice = default_choice(list);
    const LineScratch scratch(list, choice, compiler);
    SharedTables tables;
    LineKernel kernel(scratch.list(), choice, compiler, tables);
    std::array<double, 9> times{};
    std::ranges::generate(times, [&] { return scratch.time(kernel); });
    std::ranges::sort(times);
    seconds += times[times.size() / 2];
  }
  return seconds;
}

void compile_peer_cases(const Compiler& compiler) {
  std::vector<std::string> sources;
  for (const PeerCase& one : peer_cases()) {
    for (const PeerColumn& column : peer_columns) {
      for (const LineList& list : passes_of(one, column)) {
        sources.push_back(line_source(list, default_choice(list)));
      }
    }
  }
  compile_in_parallel(without_contraction(compiler), sources);
}

void print_peer_case(const PeerCase& one, const Compiler& compiler) {
  const double alone = seconds_for(passes_of(one, peer_columns.front()), compiler);
  const std::string name = fmt::format("{} {}x{}x{} {}", one.axis == 1 ? "scatter y" : "gather z", one.count[0],
                                       one.count[1], one.count[2], name_of(one.precision));
  fmt::print("{:32}{:11.3f} ms", name, 1e3 * alone);
  for (const PeerColumn& column : std::span(peer_columns).subspan(1)) {
    fmt::print("{:14.3f}", seconds_for(passes_of(one, column), compiler) / alone);
  }
  fmt::print("\n");
  static_cast<void>(std::fflush(stdout));
}

}  // namespace
}  // namespace dtfft::detail

int main(int argc, char** argv) try {
  using namespace dtfft::detail;
  const Compiler compiler(cuda().profile().capability, argc > 1 ? argv[1] : "");
  compile_peer_cases(compiler);
  fmt::print("Times over that with one peer, on {}\n{:32}", cuda().devices().at(cuda().current_device()).name, "peers");
  for (const PeerColumn& column : peer_columns) {
    fmt::print("{:>14}", column.name);
  }
  fmt::print("\n");
  for (const PeerCase& one : peer_cases()) {
    print_peer_case(one, compiler);
  }
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "peer_scaling: {}\n", error.what());
  return 1;
}
