#include "kernels/optimizer/plane_optimizer.hpp"

#include "kernels/optimizer/line_optimizer.hpp"

namespace dtfft::detail {
namespace {

/// A block that waits for its ticket or its plane stalls a multiprocessor that has no other.
constexpr int fewest_resident = 2;

/// Narrower tiles along y lose more in L2 than the shared launch gains.
constexpr int narrowest_row_bytes = 64;

}  // namespace

std::vector<RankedPlaneKernel> rank_plane_kernels(const PlaneList& list, const GpuProfile& gpu) {
  const std::array apart{rank_default_line_kernels(list.axes[0], gpu), rank_default_line_kernels(list.axes[1], gpu)};
  const auto fits = [&](int turn, const LineChoice& choice) {
    const LineList& lines = list.axes[turn];
    const bool is_wide = lines.axis == 0 || choice.lines * lines.value_bytes() >= narrowest_row_bytes;
    const bool is_plain = choice.cluster == 1 && has_factors_up_to(largest_whole_prime, lines.length);
    return is_plain && is_wide && list.lines_in_plane(turn) % choice.lines == 0 && choice.resident >= fewest_resident;
  };
  const double time_apart = 1 / apart[0].front().score + 1 / apart[1].front().score;
  std::vector<RankedPlaneKernel> ranked;
  for (const RankedLineKernel& first : apart[0]) {
    for (const RankedLineKernel& second : apart[1]) {
      const bool alike = first.choice.block_threads() == second.choice.block_threads() &&
                         first.choice.resident == second.choice.resident;
      if (alike && fits(0, first.choice) && fits(1, second.choice)) {
        ranked.push_back(
            {{first.choice, second.choice}, time_apart / (time_in_one_launch * (1 / first.score + 1 / second.score))});
      }
    }
  }
  std::ranges::stable_sort(ranked, std::greater(), &RankedPlaneKernel::speedup);
  return ranked;
}

std::vector<KernelCandidate> explain_plane_kernels(const PlaneList& list, const GpuProfile& gpu) {
  std::vector<KernelCandidate> explained;
  for (const auto& [choice, speedup] : rank_plane_kernels(list, gpu)) {
    const auto score = [&, &both = choice](int turn) {
      return line_score(line_terms(list.axes[turn], both[turn], gpu));
    };
    explained.push_back({to_text(choice), speedup, {{"first", score(0)}, {"second", score(1)}}});
  }
  return explained;
}

}  // namespace dtfft::detail
