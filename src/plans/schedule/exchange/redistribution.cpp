#include "plans/schedule/exchange/redistribution.hpp"

#include "plans/schedule/exchange/block_placer.hpp"

namespace dtfft::detail {

LocalRedistribution lay_out_blocks(const Redistribution& redistribution, const RankMap& ranks, Schedule& schedule) {
  BlockPlacer placer(redistribution, ranks, schedule);
  LocalRedistribution local;
  PlacedBlocks gathered;
  lay_out_inboxes(redistribution, ranks, placer, schedule, local, gathered);
  lay_out_messages(redistribution, ranks, placer, schedule, local, gathered);
  std::ranges::stable_sort(gathered, {}, &PlacedBlock::peer);
  for (const PlacedBlock& block : gathered) {
    local.gather.push_back(block.view);
  }
  return local;
}

}  // namespace dtfft::detail
