#include "runtime/gpu/peer_links.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bit>
#include <cstdlib>
#include <set>

#include "runtime/host/shared_library.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace dtfft::detail {
namespace {

// From nvml.h, which not every toolkit installs.
using NvmlDevice = void*;
using NvmlInit = int();
using NvmlDeviceByUuid = int(const char* uuid, NvmlDevice* device);
using NvmlP2pStatus = int(NvmlDevice from, NvmlDevice to, int capability, int* status);
constexpr int nvml_success = 0;
constexpr int nvml_p2p_caps_index_nvlink = 2;
constexpr int nvml_p2p_status_ok = 0;

std::string hexadecimal(const GpuId& gpu) {
  const auto bytes = std::bit_cast<std::array<std::uint8_t, sizeof(GpuId)>>(gpu);
  return fmt::format("{:02x}", fmt::join(bytes, ""));
}

/// As NVML and nvidia-smi write it.
std::string uuid_text(const GpuId& gpu) {
  const std::string digits = hexadecimal(gpu);
  return fmt::format("GPU-{}-{}-{}-{}-{}", digits.substr(0, 8), digits.substr(8, 4), digits.substr(12, 4),
                     digits.substr(16, 4), digits.substr(20));
}

std::string variable_text(const char* name) {
  const char* const value = std::getenv(name);
  return canonical_text(value == nullptr ? "" : value);
}

}  // namespace

std::string why_peer_access_is_off() {
  if (const std::string disabled = variable_text("NCCL_P2P_DISABLE"); !disabled.empty() && disabled != "0") {
    return "NCCL_P2P_DISABLE is set";
  }
  const std::string level = variable_text("NCCL_P2P_LEVEL");
  return level == "loc" || level == "0" ? "NCCL_P2P_LEVEL turns peer access off" : "";
}

std::string why_not_visible(std::span<const GpuId> peers) {
  std::set<std::string> visible;
  for (int device = 0; !peers.empty() && device < gpu_count(); ++device) {
    visible.insert(cuda().uuid(device));
  }
  for (const GpuId& peer : peers) {
    if (!visible.contains(hexadecimal(peer))) {
      return fmt::format("CUDA does not show {}, which another rank of the node uses", uuid_text(peer));
    }
  }
  return "";
}

void* find_in_nvml(const char* name) {
  static const SharedLibrary library({"NVML", "libnvidia-ml.so.1", "", "the utilities of NVIDIA's driver"});
  return library.symbol(name).address;
}

std::string why_no_nvlink(const GpuId& own, std::span<const GpuId> peers,
                          const std::function<void*(const char* name)>& nvml) try {
  if (peers.empty()) {
    return "";
  }
  if (const int error = reinterpret_cast<NvmlInit*>(nvml("nvmlInit_v2"))(); error != nvml_success) {
    return fmt::format("NVML does not start: its error is {}", error);
  }
  const auto device_of = [&](const GpuId& gpu) {
    NvmlDevice device = nullptr;
    auto* const find = reinterpret_cast<NvmlDeviceByUuid*>(nvml("nvmlDeviceGetHandleByUUID"));
    if (find(uuid_text(gpu).c_str(), &device) != nvml_success) {
      fail(ErrorCode::gpu, "NVML does not know {}", uuid_text(gpu));
    }
    return device;
  };
  NvmlDevice from = device_of(own);
  auto* const ask = reinterpret_cast<NvmlP2pStatus*>(nvml("nvmlDeviceGetP2PStatus"));
  for (const GpuId& peer : peers) {
    int status = -1;
    if (ask(from, device_of(peer), nvml_p2p_caps_index_nvlink, &status) != nvml_success ||
        status != nvml_p2p_status_ok) {
      return fmt::format("the driver reports no NVLink to {}", uuid_text(peer));
    }
  }
  return "";
} catch (const Error& error) {
  return error.what();
}

}  // namespace dtfft::detail
