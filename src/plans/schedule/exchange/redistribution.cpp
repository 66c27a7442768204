#include "plans/schedule/exchange/redistribution.hpp"

#include <utility>

#include "plans/schedule/exchange/placed_blocks.hpp"

namespace dtfft::detail {

LocalRedistribution lay_out_blocks(const Redistribution& redistribution, const RankMap& ranks, Schedule& schedule) {
  BlockPlacer placer(redistribution, ranks, schedule);
  lay_out_inboxes(placer);
  lay_out_messages(placer);
  std::ranges::stable_sort(placer.gathered, {}, &PlacedBlock::peer);
  for (const PlacedBlock& block : placer.gathered) {
    placer.local.gather.push_back(block.view);
  }
  return std::move(placer.local);
}

}  // namespace dtfft::detail
