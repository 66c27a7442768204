#include "plans/run/graph_cache.hpp"

#include <bit>
#include <utility>

namespace dtfft::detail {

GraphCache::GraphCache(Index buffer_count, bool records_at_once, const Communicator* together)
    : records_at_once_(records_at_once), together_(together) {
  for (Entry& entry : entries_) {
    entry.buffers.resize(buffer_count);
  }
}

GraphCache::Entry* GraphCache::entry_for(Buffers buffers) {
  std::uint64_t matches = 0;
  for (std::size_t i = 0; i < most_entries; ++i) {
    matches |= entries_[i].is_used && std::ranges::equal(entries_[i].buffers, buffers) ? std::uint64_t{1} << i : 0;
  }
  matches = together_ == nullptr ? matches : together_->common_bits(matches);
  return matches == 0 ? nullptr : &entries_[std::countr_zero(matches)];
}

void GraphCache::run(Buffers buffers, Stream stream, const std::function<void(Stream)>& work) {
  if (cuda().is_capturing(stream)) {  // The caller is making a graph of its own.
    work(stream);
    return;
  }
  Entry* entry = entry_for(buffers);
  if (entry == nullptr) {
    entry = &entries_[std::exchange(oldest_, (oldest_ + 1) % most_entries)];
    std::ranges::copy(buffers, entry->buffers.begin());
    entry->graph.reset();
    entry->is_used = true;
    if (!records_at_once_) {
      work(stream);
      return;
    }
  }
  if (!entry->graph) {
    entry->graph = cuda().capture(recorder_.get(), [&] { work(recorder_.get()); });
  }
  cuda().launch(entry->graph, stream);
}

void GraphCache::clear() {
  for (Entry& entry : entries_) {
    entry.graph.reset();
    entry.is_used = false;
  }
}

}  // namespace dtfft::detail
