#pragma once

#include <memory>
#include <string>
#include <vector>

#include "runtime/mpi/communicator.hpp"

namespace dtfft::detail {

/// How often a rank looks at a flag in NodeMemory before it lets MPI and other processes run: for a few microseconds.
constexpr int looks_in_a_row = 2000;

Index page_bytes();

/// Takes the pages of memory that holds nothing yet, near this rank. Where the kernel can tell, a lack of them is an
/// error here, and not a signal later.
void take_pages(std::byte* memory, Index bytes);

/// One nameless file in /dev/shm that all ranks of a node map. It lives until its last mapping ends, so each rank can
/// let go alone.
class NodeMemory {
 public:
  /// Why this rank finds no room for parts of `bytes`, beside those that it is `promised` already, or an empty text.
  /// Collective.
  static std::string why_not(const Communicator& node, Index bytes, Index promised = 0);

  /// Gives each rank a zeroed part of as many bytes as it asks for. Collective, but it may fail on some ranks only.
  /// Unless it `takes_pages`, the owner of each part must do so before any rank uses them.
  NodeMemory(const Communicator& node, Index bytes, bool takes_pages = true);

  /// By the ranks of the node. Each begins a page.
  [[nodiscard]] const std::vector<std::byte*>& parts() const { return parts_; }

 private:
  std::shared_ptr<std::byte> mapping_;
  std::vector<std::byte*> parts_;
};

}  // namespace dtfft::detail
