#pragma once

#include <memory>
#include <string>
#include <vector>

#include "runtime/mpi/communicator.hpp"

namespace dtfft::detail {

/// How often a rank looks at a flag in NodeMemory before it lets MPI and other processes run: for a few microseconds.
constexpr int looks_in_a_row = 2000;

Index page_bytes();

/// One nameless file in /dev/shm that all ranks of a node map. It lives until its last mapping ends, so each rank can
/// let go alone.
class NodeMemory {
 public:
  /// Why this rank finds no room for parts of `bytes`, or an empty text. Collective.
  static std::string why_not(const Communicator& node, Index bytes);

  /// Gives each rank a zeroed part of as many bytes as it asks for. Collective, but it may fail on some ranks only.
  NodeMemory(const Communicator& node, Index bytes);

  /// By the ranks of the node. Each begins a page.
  [[nodiscard]] const std::vector<std::byte*>& parts() const { return parts_; }

 private:
  std::shared_ptr<std::byte> mapping_;
  std::vector<std::byte*> parts_;
};

}  // namespace dtfft::detail
