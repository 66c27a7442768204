#include "kernels/optimizer/line_optimizer.hpp"

#include <cmath>
#include <map>

#include "kernels/optimizer/line_traffic.hpp"
#include "kernels/optimizer/turn_terms.hpp"
#include "kernels/pointwise/program_size.hpp"
#include "support/fail.hpp"

namespace dtfft::detail {
namespace {

/// What the launch bound leaves to each thread. Registers go to warps in lots of 256, from four equal files.
double registers_available(const LineChoice& choice, const GpuProfile& gpu) {
  const Index warps_per_file = ceil_div(ceil_div(choice.block_threads(), gpu.warp) * choice.resident, 4);
  return static_cast<double>(std::min<Index>(255, gpu.registers / 4 / warps_per_file / 256 * 256 / gpu.warp));
}

/// L1 has 28 KiB, and what shared memory leaves of its own, in steps of 32 KiB.
double l1_kib(const LineChoice& choice, const TileLayout& layout, const GpuProfile& gpu) {
  const int unused = gpu.shared_bytes - choice.resident * (layout.shared_bytes + gpu.reserved_shared_bytes);
  return 28 + (unused >> 15) * 32;
}

/// The same transform on a dense array with an odd number of lines in a row, as a half spectrum has.
LineList on_typical_array(LineList list) {
  constexpr Index width = 257;
  const Box box = Box{{}, {width, 256, 256, 1}}.with(list.axis, 0, list.length);
  list.line_axes = {list.axis == 0 ? 1 : 0, list.axis == 2 ? 1 : 2, 3};
  list.groups = {{box, {}}};
  list.alternating_lines = 1;
  const auto make_dense = [&](LineSide& side) {
    const bool halved = list.axis == 0 && side.element.complex && !is_complex(list.kind) && list.parts == 1;
    const Box own = halved ? box.with(0, 0, list.length / 2 + 1) : box;
    list.groups[0].segments.push_back(dense_view(own, natural_order, 0));
    side = {.element = {list.precision, side.element.complex},
            .cuts = {0, own.count[list.axis]},
            .segment_of = {0},
            .segments = 1,
            .fields = side.fields};
    side.is_contiguous = side.has_aligned_pairs = side.points_are_nearest = list.axis == 0;
  };
  make_dense(list.input);
  make_dense(list.output);
  return list;
}

std::vector<RankedLineKernel> rank_with(const std::vector<std::vector<int>>& all_radices, const LineList& list,
                                        const GpuProfile& gpu) {
  std::vector<RankedLineKernel> ranked;
  for (const std::vector<int>& radices : all_radices) {
    for (const LineChoice& choice : line_candidates(list, radices, gpu)) {
      const LineTerms terms = line_terms(list, choice, gpu);
      ranked.push_back({choice, terms, line_score(terms, line_weights(list))});
    }
  }
  if (ranked.empty()) {
    fail(ErrorCode::unsupported, "{}. Use engine=cufft.", no_kernel_fits(list.length));
  }
  std::ranges::stable_sort(ranked, std::greater(), &RankedLineKernel::score);
  return ranked;
}

const RankedLineKernel& best_on_typical_array(const LineList& list, const GpuProfile& gpu) {
  // Planning asks again for every Schedule that it weighs.
  using Key = std::tuple<int, int, Precision, LineKind, int, std::array<int, 7>, GpuProfile>;
  thread_local std::map<Key, RankedLineKernel> known;
  std::array<int, 7> fused{static_cast<int>(list.method)};
  if (const std::optional<LineProgram>& program = list.program) {
    fused = {
        fused[0],           program->transforms_before ? 1 : 0, program->transforms_after ? 1 : 0,    program->inputs(),
        program->outputs(), program->placed.loaded_registers(), has_branches(program->code()) ? 1 : 0};
  }
  RankedLineKernel& best = known[{list.axis, list.length, list.precision, list.kind, list.parts, fused, gpu}];
  if (best.choice.radices.empty()) {
    std::vector<std::vector<int>> candidates = radix_candidates(list);
    if (list.method != LineMethod::turn) {  // They must serve any other array too.
      std::erase_if(candidates, [&](const auto& radices) { return !fits_a_block(shape_of(list), radices, gpu); });
    }
    best = rank_with(candidates, on_typical_array(list), gpu).front();
  }
  return best;
}

/// The penalties that depend on how the line kernel shares its steps among its threads. The others stay 0.
LineTerms step_terms(const LineList& list, const LineChoice& choice, const GpuProfile& gpu) {
  const LineTraffic traffic(list, choice, gpu.warp);
  const double blocks = choice.resident;
  const Index warps = choice.resident * ceil_div(choice.block_threads(), gpu.warp);
  const double storing_threads =
      CoreSteps(list.kind, list.length, choice.radices, choice.cluster).steps.back().butterflies;
  return {.warps = traffic.arithmetic / 30 * 8 / static_cast<double>(warps),
          .idle = std::max(0.0, 1 - storing_threads / choice.threads) / blocks,
          .banks = traffic.bank_passes / 4,
          .stalls = traffic.bank_passes / 4 / blocks,
          .sectors = traffic.stores.sectors - 1,
          .requests = traffic.stores.requests - 1};
}

}  // namespace

LineTerms line_terms(const LineList& list, const LineChoice& choice, const GpuProfile& gpu) {
  const TileLayout layout(list, choice);
  const bool turns = list.method == LineMethod::turn;
  const double bytes_in_flight =
      values_in_memory(list) / choice.cluster * list.value_bytes() * (turns ? list.input.fields : 1);
  const double values = value_registers(list, choice);
  const double available = registers_available(choice, gpu);
  const double row_bytes = choice.lines * list.value_bytes() / (is_complex(list.kind) ? 1.0 : 2.0);
  const Index warps = choice.resident * ceil_div(choice.block_threads(), gpu.warp);
  const auto scheduled_lanes = static_cast<double>(round_up(warps, 4) * gpu.warp);  // Four schedulers share the warps.
  LineTerms terms = turns ? turn_terms(list, choice, gpu) : step_terms(list, choice, gpu);
  terms.occupancy = 64 / (choice.resident * choice.lines * bytes_in_flight / 1024);
  terms.balance = scheduled_lanes / (choice.resident * choice.block_threads()) - 1;
  terms.setup = std::pow(64.0 * choice.threads / bytes_in_flight, 2);
  terms.registers = values / available;
  terms.spills = std::max(0.0, registers_needed(list, choice) - 8 - available) / values;
  terms.locality = list.axis == 2 && !layout.input_follows_points ? 64 / row_bytes : 0;
  terms.cache = turns && layout.input_follows_points ? 0 : 32 / l1_kib(choice, layout, gpu);
  return terms;
}

double line_score(const LineTerms& terms, const LineTerms& weights) {
  return std::exp(-weighted_sum(all_line_terms, terms, weights));
}

std::vector<int> default_radices(const LineList& list, const GpuProfile& gpu) {
  return best_on_typical_array(list, gpu).choice.radices;
}

double typical_line_score(const LineList& list, const GpuProfile& gpu) {
  return best_on_typical_array(list, gpu).score;
}

std::vector<RankedLineKernel> rank_default_line_kernels(const LineList& list, const GpuProfile& gpu) {
  return rank_with({default_radices(list, gpu)}, list, gpu);
}

std::vector<RankedLineKernel> rank_line_kernels(const LineList& list, const GpuProfile& gpu) {
  std::vector<RankedLineKernel> ranked = rank_with(radix_candidates(list), list, gpu);
  const std::vector<int> radices = default_radices(list, gpu);
  const auto first = std::ranges::find(ranked, radices, [](const auto& kernel) { return kernel.choice.radices; });
  if (first != ranked.end()) {
    std::rotate(ranked.begin(), first, first + 1);
  }
  return ranked;
}

std::vector<KernelCandidate> explain_line_kernels(const LineList& list, const GpuProfile& gpu) {
  std::vector<KernelCandidate> explained;
  for (const RankedLineKernel& ranked : rank_default_line_kernels(list, gpu)) {
    explained.push_back({to_text(ranked.choice), ranked.score, {}});
    for (const auto& [name, value] : all_line_terms) {
      explained.back().terms.emplace_back(name, std::exp(-(line_weights(list).*value) * ranked.terms.*value));
    }
  }
  return explained;
}

}  // namespace dtfft::detail
