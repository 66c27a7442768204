#include "kernels/compile/shared_compiling.hpp"

#include <algorithm>
#include <atomic>
#include <future>
#include <set>
#include <thread>

#include "support/text.hpp"

namespace dtfft::detail {
namespace {

/// The sources of all ranks, each once, in one order.
std::vector<std::string> all_sources(std::span<const std::string> mine, const Communicator& node) {
  constexpr std::string_view separator("\0", 1);
  std::string joined;
  for (const std::string& source : mine) {
    joined.append(source).append(separator);
  }
  std::set<std::string> distinct;
  for (const std::string& theirs : node.gather(joined)) {
    for (const std::string_view source : split(theirs, separator)) {
      distinct.emplace(source);
    }
  }
  joined.clear();
  for (const std::string& source : distinct) {
    joined.append(source).append(separator);
  }
  joined = node.broadcast(joined);
  std::vector<std::string> all;
  for (const std::string_view source : split(joined, separator)) {
    if (!source.empty()) {
      all.emplace_back(source);
    }
  }
  return all;
}

}  // namespace

void compile_in_parallel(const Compiler& compiler, std::span<const std::string> sources) {
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t i = next++; i < sources.size(); i = next++) {
      try {
        static_cast<void>(compiler.cubin(sources[i]));
      } catch (const Error&) {
        continue;
      }
    }
  };
  std::vector<std::future<void>> workers(
      std::min<std::size_t>(sources.size(), std::max(1U, std::thread::hardware_concurrency())));
  for (auto& worker : workers) {
    worker = std::async(std::launch::async | std::launch::deferred, work);
  }
  for (auto& worker : workers) {
    worker.wait();
  }
}

void compile_on_node(const Compiler& compiler, std::span<const std::string> sources, const Communicator& node) {
  const std::vector<std::string> all = all_sources(sources, node);
  std::vector<std::string> share;
  for (std::size_t i = node.rank(); i < all.size(); i += node.size()) {
    share.push_back(all[i]);
  }
  compile_in_parallel(compiler, share);
  const std::vector<int> capabilities = node.all_gather_one(compiler.capability());
  for (std::size_t i = 0; i < all.size() && node.size() > 1; ++i) {
    const int owner = static_cast<int>(i % node.size());
    const std::string code = node.broadcast(owner == node.rank() ? compiler.held_cubin(all[i]) : "", owner);
    if (!code.empty() && capabilities[owner] == compiler.capability() && std::ranges::count(sources, all[i]) > 0) {
      compiler.hold_cubin(all[i], code);
    }
  }
}

}  // namespace dtfft::detail
