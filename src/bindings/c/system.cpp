// The C API of memory, GPUs and versions.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <dtfft/buffer.hpp>
#include <dtfft/system.hpp>

#include "bindings/c/boundary.hpp"

using namespace dtfft;
using namespace dtfft::detail::c_api;

namespace {

Device device_of(dtfft_device device) {
  check_enum(device, DTFFT_CUDA, "dtfft_device");
  return static_cast<Device>(device);
}

std::size_t byte_count(int64_t bytes) {
  if (bytes < 0) {
    bad_argument(fmt::format("{} is not a number of bytes.", bytes));
  }
  return static_cast<std::size_t>(bytes);
}

std::string section(const char* title, const std::vector<Component>& components) {
  std::string text = fmt::format("{}:\n", title);
  for (const Component& component : components) {
    text += fmt::format("  {}: {}{}\n", component.name, component.available ? "" : "not available: ", component.detail);
  }
  return text;
}

std::string rank_section(const RankInfo& rank) {
  std::string text = fmt::format("This rank:\n  host: {}\n  CPUs: {}\n", rank.host, fmt::join(rank.cpus, ","));
  if (!rank.gpu.empty()) {
    text += fmt::format("  GPU: {}\n  peer GPUs: {}\n", rank.gpu, fmt::join(rank.peer_gpus, ","));
  }
  for (const std::string& sentence : rank.ignored_variables) {
    text += fmt::format("  {}\n", sentence);
  }
  return text;
}

}  // namespace

int dtfft_allocate(dtfft_device device, int64_t bytes, void** memory) {
  return guarded([&] {
    void*& result = need(memory, "memory") = nullptr;
    result = allocate_bytes(device_of(device), byte_count(bytes));
  });
}

int dtfft_plan_allocate(dtfft_plan plan, dtfft_space space, void** memory) {
  return guarded([&] {
    void*& result = need(memory, "memory") = nullptr;
    const AnyPlan& owner = plan_of(plan);
    const Index numbers = owner.layout(space_of(space)).size * (owner.is_complex(space_of(space)) ? 2 : 1);
    const std::size_t width = owner.precision() == Precision::float32 ? sizeof(float) : sizeof(double);
    result = allocate_bytes(owner.options().device, width * numbers * owner.options().batch, owner.gpu());
  });
}

int dtfft_free(dtfft_device device, void* memory) {
  return guarded([&] { free_bytes(device_of(device), memory); });
}

int dtfft_copy(dtfft_device device, void* to, const void* from, int64_t bytes) {
  return guarded([&] { copy_bytes(device_of(device), to, from, byte_count(bytes)); });
}

const char* dtfft_version() { return version(); }

int dtfft_gpu_count(int* count) {
  return guarded([&] { need(count, "count") = gpu_count(); });
}

int dtfft_select_gpu(MPI_Comm comm, int* gpu) {
  return guarded([&] {
    const int selected = select_gpu(comm);
    if (gpu != nullptr) {
      *gpu = selected;
    }
  });
}

int dtfft_select_gpu_f(int comm, int* gpu) { return dtfft_select_gpu(from_fortran(comm), gpu); }

int dtfft_system_info(MPI_Comm comm, const char** text) {
  return guarded([&] {
    const SystemInfo info = system_info(comm);
    give_text(section("Libraries", info.libraries) + section("GPUs", info.gpus) +
                  section("Back ends on the CPU", info.cpu_backends) +
                  section("Back ends on the GPU", info.gpu_backends) + rank_section(info.rank),
              text);
  });
}

int dtfft_system_info_f(int comm, const char** text) { return dtfft_system_info(from_fortran(comm), text); }
