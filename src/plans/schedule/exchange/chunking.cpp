#include "plans/schedule/exchange/chunking.hpp"

#include <cstdlib>

namespace dtfft::detail {
namespace {

struct ChunkLimits {
  Index most_chunks;
  Index least_message_bytes;
};

/// With n chunks, about 1/n of the sender's Stage and 2/n of the receiver's stay outside the exchange. On a GPU each
/// Slice is a launch, and may be a kernel to compile.
constexpr ChunkLimits cpu_limits{32, Index{128} << 10};
constexpr ChunkLimits gpu_limits{8, Index{1} << 20};

/// A GPU has the messages of a chunk in flight together. If they have so many bytes in all, each may be smaller, down
/// to a size that still takes a link longer than its latency does.
constexpr Index large_chunk_bytes = Index{256} << 20;
constexpr Index least_bytes_in_large_chunk = Index{256} << 10;

/// With more Views on one side of a Stage, a CPU's runs of memory get short. The grid that `auto` takes between nodes
/// depends on this number, so programs would see a change.
constexpr Index most_cpu_views = 192;

/// Fewer chunks hide too little to repay their messages.
constexpr Index fewest_chunks = 4;

const ChunkLimits& limits_of(const Problem& problem) { return problem.on_gpu() ? gpu_limits : cpu_limits; }

Index least_message_bytes(const Problem& problem, Index peers) {
  const Index usual = limits_of(problem).least_message_bytes;
  return problem.on_gpu() ? std::clamp(large_chunk_bytes / peers, least_bytes_in_large_chunk, usual) : usual;
}

int if_worthwhile(Index chunks) { return chunks < fewest_chunks ? 1 : static_cast<int>(chunks / 2 * 2); }

int first_of_group(Group group, Grid grid, int rank) {
  if (group == Group::all) {
    return 0;
  }
  return group == Group::row ? rank - rank % grid.p : rank % grid.p;
}

bool crosses_nodes(Group group, Grid grid, const RankMap& ranks) {
  for (int rank = 0; rank < ranks.size(); ++rank) {
    if (ranks.node_of[rank] != ranks.node_of[first_of_group(group, grid, rank)]) {
      return true;
    }
  }
  return false;
}

/// Rank 0 stands for all.
int useful_chunks(const StageGap& gap, const Problem& problem, const Choices& choices) {
  const int most = choices.chunks;
  const Box sent = gap.from.after[0];
  const Index peers = std::max<Index>(std::ssize(gap.to.before.owners_of(sent)), 1);
  const Index by_size = sent.volume() * gap.element.bytes() / peers / least_message_bytes(problem, peers);
  // A Slice has a View for each peer and half of the chunks.
  const Index by_views = problem.on_gpu() && !choices.is_as_in_release_2 ? most : 2 * (most_cpu_views / peers - 1);
  const Index threads = problem.on_gpu() ? 1 : problem.options.threads.value();
  const Index by_lines = sent.count[slicing_axis(gap.from, gap.order, most)] / threads;
  return if_worthwhile(std::min({Index{most}, by_size, by_views, by_lines}));
}

}  // namespace

Group StageGap::group() const {
  if (from.pencil < 0 || to.pencil < 0 || std::abs(from.pencil - to.pencil) != 1) {
    return Group::all;
  }
  return from.pencil + to.pencil == 1 ? Group::row : Group::column;
}

int most_useful_chunks(const Problem& problem, const RankMap& ranks) {
  const ChunkLimits& limits = limits_of(problem);
  const Index largest_block = problem.bytes_per_rank() / 2;
  return ranks.nodes == 1 ? 1 : if_worthwhile(std::min(limits.most_chunks, largest_block / limits.least_message_bytes));
}

Chunking chunking_of(const StageGap& gap, const Problem& problem, const Choices& choices, const RankMap& ranks,
                     Overlap overlap) {
  int count = overlap == Overlap::none ? 1 : choices.chunks;
  if (count > 1 && problem.options.chunks == 0 && ranks.nodes > 1) {
    count = crosses_nodes(gap.group(), choices.grid, ranks) ? useful_chunks(gap, problem, choices) : 1;
  }
  const auto can_be_cut = [&](const GlobalStage& stage) {
    return can_be_sliced(stage, slicing_axis(stage, gap.order, count));
  };
  count = can_be_cut(gap.from) ? count : 1;
  const int early = overlap == Overlap::both_sides && can_be_cut(gap.to) ? count / 2 : count - 1;
  return {.early = early,
          .late = count - early,
          .sender_axis = slicing_axis(gap.from, gap.order, count),
          .receiver_axis = slicing_axis(gap.to, gap.order, count - early)};
}

}  // namespace dtfft::detail
