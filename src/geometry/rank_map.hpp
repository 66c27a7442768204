#pragma once

#include <dtfft/types.hpp>
#include <vector>

namespace dtfft::detail {

/// What is known of one GPU writing to another's memory, on the worst node.
enum class PeerAccess {
  nvlink,    ///< All GPUs of a node see each other, and NVLink joins them.
  doubtful,  ///< It may go over PCIe, where it can be slow or hang.
  forbidden  ///< The environment turns it off.
};

/// Where the ranks of a plan run, and which of them this one is. It is plain data, for real ranks and those on paper.
struct RankMap {
  /// `node_of_rank` gives each rank's node, as any small number.
  RankMap(int this_rank, std::vector<int> node_of_rank, Device data_device = Device::cpu);

  int rank;
  std::vector<int> node_of;
  Device device;
  std::vector<int> near;  ///< The ranks of this one's node, ascending.
  int nodes = 0;

  bool one_gpu_per_node = true;  ///< Whether the ranks of each node all use the same GPU.
  PeerAccess peer_access = PeerAccess::nvlink;
  bool gpus_reach_other_nodes = true;    ///< Whether a library other than MPI carries GPU memory between nodes.
  bool gpu_aware_mpi = true;             ///< Whether MPI takes device pointers.
  bool plans_may_overlap = false;        ///< Whether MPI lets other threads run other plans meanwhile.
  Index message_limit = Index{1} << 30;  ///< Bytes.

  [[nodiscard]] int size() const { return static_cast<int>(node_of.size()); }
  [[nodiscard]] bool is_near(int other) const { return node_of[other] == node_of[rank]; }

  /// Where a rank of this node stands in `near`.
  [[nodiscard]] int index_on_node(int other) const;
};

}  // namespace dtfft::detail
