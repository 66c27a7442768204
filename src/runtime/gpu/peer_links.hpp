#pragma once

#include <functional>
#include <span>
#include <string>

#include "runtime/gpu/gpu.hpp"

// What stands between a rank's GPU and the other GPUs of its node. An empty text means nothing.
namespace dtfft::detail {

/// A site on whose machines peer access hangs says so through NCCL's variables.
std::string why_peer_access_is_off();

/// Why this process does not see all of `peers`.
std::string why_not_visible(std::span<const GpuId> peers);

/// A function of NVML, which comes with the driver. Throws if it is missing.
void* find_in_nvml(const char* name);

/// Why the driver does not report NVLink between `own` and each of `peers`. CUDA's own attributes cannot tell it from
/// PCIe, so this asks NVML.
std::string why_no_nvlink(const GpuId& own, std::span<const GpuId> peers,
                          const std::function<void*(const char* name)>& nvml = find_in_nvml);

}  // namespace dtfft::detail
