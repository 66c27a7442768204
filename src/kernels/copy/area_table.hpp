#pragma once

#include <vector>

#include "geometry/copy.hpp"
#include "kernels/compile/compiler.hpp"
#include "runtime/memory.hpp"

namespace dtfft::detail {

/// The addresses of more Areas than a kernel's arguments hold, on the current GPU. So many are the Inboxes of peers,
/// which stay where they are from call to call.
class AreaTable {
 public:
  AreaTable(std::vector<int> areas, const Compiler& compiler);

  [[nodiscard]] void* const* get() const { return reinterpret_cast<void* const*>(table_.get()); }

  /// Queues the addresses of this run, unless the table holds them already.
  void update(Addresses addresses, Stream stream);

 private:
  std::vector<int> areas_;
  std::vector<std::byte*> held_;
  Memory table_;
  Kernel setter_;
  bool is_filled_ = false;
  bool is_in_a_graph_ = false;  ///< That may run at any time, so what the table holds is then unknown.
};

}  // namespace dtfft::detail
