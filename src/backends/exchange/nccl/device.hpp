#pragma once

#include "runtime/gpu/gpu.hpp"

namespace dtfft::detail {

/// Where a rank's GPU is.
struct NcclDevice {
  GpuId gpu{};
  Index bus_id = 0;
  Index node = 0;
  std::size_t host_id = 0;  ///< A hash of NCCL_HOSTID. NCCL takes ranks that differ in it for ranks on different hosts.
};

/// NCCL refuses two ranks of a host with one PCI address. The slices of a divided GPU have that, under their own UUIDs.
constexpr bool are_one_to_nccl(const NcclDevice& a, const NcclDevice& b) {
  return a.host_id == b.host_id && (a.gpu == b.gpu || (a.node == b.node && a.bus_id == b.bus_id));
}

}  // namespace dtfft::detail
