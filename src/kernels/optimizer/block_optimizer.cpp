#include "kernels/optimizer/block_optimizer.hpp"

#include "kernels/optimizer/kernel_report.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace dtfft::detail {
namespace {

/// A transposed plane of fewer elements would leave most of even the smallest tile idle.
constexpr Index smallest_staged_plane = 64;

bool fits(const KernelChoice& choice, Element element, const GpuProfile& gpu, double share_of_shared) {
  return is_geometry(choice.tile, choice.rows) && choice.threads() <= gpu.block_threads &&
         choice.threads() % gpu.warp == 0 &&
         choice.shared_bytes(element.bytes()) <= share_of_shared * gpu.block_shared_bytes;
}

Family family_for(const CopyList& list) {
  Index staged = 0;
  for (const Copy& nest : list.nests) {
    staged += transposes(nest) && nest.count[0] * nest.count[1] >= smallest_staged_plane ? product(nest.count) : 0;
  }
  return 8 * staged > list.elements ? Family::tiled : Family::rows;
}

/// The smallest padding with the fewest conflicts.
int best_padding(const CopyList& list, const KernelChoice& choice, const GpuProfile& gpu) {
  KernelShape shape = fitted_shape(list, choice);
  int best = 0;
  double fewest = 2 * gpu.warp + 1;
  for (int padding = 0; padding <= most_padding && fewest > 2; ++padding) {
    shape.choice.padding = padding;
    const BankPasses passes = bank_passes(shape, list.element.bytes(), gpu.warp);
    if (passes.write + passes.read < fewest) {
      fewest = passes.write + passes.read;
      best = padding;
    }
  }
  return best;
}

std::vector<KernelChoice> choices_of(const CopyList& list, const GpuProfile& gpu, Family family, int narrowest,
                                     int widest) {
  std::vector<KernelChoice> choices;
  for (int tile = narrowest; tile <= widest; tile *= 2) {
    KernelChoice choice{family, tile, 2, 0};
    choice.padding = family == Family::tiled ? best_padding(list, choice, gpu) : 0;
    for (; choice.rows <= tile; choice.rows *= 2) {
      if (fits(choice, list.element, gpu, 0.9)) {
        choices.push_back(choice);
      }
    }
  }
  return choices;
}

std::vector<KernelChoice> candidates(const CopyList& list, const GpuProfile& gpu, const KernelPin& pin) {
  const Family family = pin.family.value_or(family_for(list));
  if (pin.tile != 0) {
    KernelChoice choice{family, pin.tile, pin.rows, 0};
    choice.padding = pin.padding ? *pin.padding : best_padding(list, choice, gpu);
    if (const std::string reason = why_not(choice, list.element, gpu); !reason.empty()) {
      refuse("kernel {} cannot run: {}.", to_text(choice), reason);
    }
    return {choice};
  }
  const bool thin = list.elements < std::ssize(list.nests) * 64 * 64;
  const int guess = thin || fits_l2(list, gpu) ? 16 : 32;
  return choices_of(list, gpu, family, guess / 4, guess * 4);
}

}  // namespace

std::string why_not(const KernelChoice& choice, Element element, const GpuProfile& gpu) {
  if (fits(choice, element, gpu, 1)) {
    return "";
  }
  std::vector<std::string> valid;
  for (const KernelChoice& other : choices_of(CopyList({}, element), gpu, choice.family, 8, 256)) {
    valid.push_back(to_text(other));
  }
  return fmt::format(
      "with {}-byte elements it needs {} threads and {} bytes of shared memory, but a block has at most {} and {}. "
      "Use {}",
      element.bytes(), choice.threads(), choice.shared_bytes(element.bytes()), gpu.block_threads,
      gpu.block_shared_bytes, listed(valid));
}

std::vector<KernelChoice> all_choices(const CopyList& list, const GpuProfile& gpu) {
  return choices_of(list, gpu, family_for(list), 8, 256);
}

std::vector<RankedKernel> rank_kernels(const CopyList& list, const GpuProfile& gpu, const KernelPin& pin) {
  std::vector<RankedKernel> ranked;
  for (const KernelChoice& choice : candidates(list, gpu, pin)) {
    const CopyTerms terms = terms_of(list, choice, gpu);
    ranked.push_back({choice, terms, score_of(terms, fitted_weights)});
  }
  std::stable_sort(ranked.begin(), ranked.end(), [](const auto& a, const auto& b) { return a.score > b.score; });
  return ranked;
}

std::vector<KernelCandidate> explain_kernels(std::span<const Copy> copies, Element element, const GpuProfile& gpu,
                                             const std::string& pin) {
  std::vector<KernelCandidate> explained;
  for (const RankedKernel& ranked : rank_kernels(CopyList(copies, element), gpu, parse_kernel_pin(pin))) {
    explained.push_back({to_text(ranked.choice), ranked.score, {}});
    for (const auto& [name, value] : all_copy_terms) {
      explained.back().terms.emplace_back(name, ranked.terms.*value);
    }
  }
  return explained;
}

}  // namespace dtfft::detail
