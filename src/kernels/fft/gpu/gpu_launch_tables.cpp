#include "kernels/fft/gpu/gpu_launch_tables.hpp"

#include "runtime/gpu/cuda_check.hpp"

namespace dtfft::detail {

const long long* GpuLaunchTables::hold_entries(std::span<const long long> entries) {
  const auto bytes = static_cast<Index>(entries.size_bytes());
  const std::string key = std::string("blocks ").append(reinterpret_cast<const char*>(entries.data()), bytes);
  entries_.push_back(shared_->get<Memory>(key, [&] {
    auto memory = std::make_shared<Memory>(allocate(Device::cuda, bytes));
    // The table must have arrived before any stream uses it.
    cuda().copy(memory->get(), entries.data(), bytes, cudaStreamPerThread);
    cuda().synchronize(cudaStreamPerThread);
    shared_->count(bytes);
    return memory;
  }));
  return reinterpret_cast<const long long*>(entries_.back()->get());
}

void* const* GpuLaunchTables::hold_addresses(const std::vector<int>& areas) {
  return addresses_.try_emplace(areas, areas, *compiler_).first->second.get();
}

void GpuLaunchTables::update(Addresses areas, Stream stream) {
  for (auto& [numbers, table] : addresses_) {
    table.update(areas, stream);
  }
}

}  // namespace dtfft::detail
