#include "backends/exchange/direct/gpu_driver.hpp"

#include "geometry/box.hpp"
#include "runtime/gpu/cuda_driver.hpp"

namespace dtfft::detail {
namespace {

struct Driver {
  static const Driver& get() {
    static const Driver driver;
    return driver;
  }

  DriverCall<decltype(cuDeviceGetAttribute)> attribute{"cuDeviceGetAttribute"};
  DriverCall<decltype(cuMemAddressFree)> free_addresses{"cuMemAddressFree"};
  DriverCall<decltype(cuMemAddressReserve)> reserve_addresses{"cuMemAddressReserve"};
  DriverCall<decltype(cuMemCreate)> create{"cuMemCreate"};
  DriverCall<decltype(cuMemExportToShareableHandle)> export_memory{"cuMemExportToShareableHandle"};
  DriverCall<decltype(cuMemGetAllocationGranularity)> granularity{"cuMemGetAllocationGranularity"};
  DriverCall<decltype(cuMemImportFromShareableHandle)> import_memory{"cuMemImportFromShareableHandle"};
  DriverCall<decltype(cuMemMap)> map{"cuMemMap"};
  DriverCall<decltype(cuMemRelease)> release{"cuMemRelease"};
  DriverCall<decltype(cuMemSetAccess)> set_access{"cuMemSetAccess"};
  DriverCall<decltype(cuMemUnmap)> unmap{"cuMemUnmap"};
  DriverCall<decltype(cuStreamBatchMemOp)> enqueue{"cuStreamBatchMemOp"};
};

const Driver& driver_on(int gpu) {
  ensure_context(gpu);
  return Driver::get();
}

CUdeviceptr device_address(const void* pointer) { return reinterpret_cast<CUdeviceptr>(pointer); }

CUmemAllocationProp shareable_on(int gpu) {
  CUmemAllocationProp properties{};
  properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.requestedHandleTypes = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR;
  properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  properties.location.id = gpu;
  return properties;
}

}  // namespace

Index SharedGpuMemory::mappable_bytes(int gpu, Index bytes) {
  const CUmemAllocationProp properties = shareable_on(gpu);
  std::size_t granule = 0;
  driver_on(gpu).granularity(&granule, &properties, CU_MEM_ALLOC_GRANULARITY_RECOMMENDED);
  return round_up(bytes, static_cast<Index>(granule));
}

SharedGpuMemory SharedGpuMemory::create(int gpu, Index bytes) {
  const CUmemAllocationProp properties = shareable_on(gpu);
  CUmemGenericAllocationHandle handle = 0;
  driver_on(gpu).create(&handle, bytes, &properties, 0);
  return {gpu, bytes, handle};
}

SharedGpuMemory SharedGpuMemory::import(int gpu, Index bytes, const Descriptor& exported) {
  CUmemGenericAllocationHandle handle = 0;
  driver_on(gpu).import_memory(&handle, reinterpret_cast<void*>(std::intptr_t{exported.get()}),
                               CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR);
  return {gpu, bytes, handle};
}

SharedGpuMemory::SharedGpuMemory(int gpu, Index bytes, CUmemGenericAllocationHandle handle)
    : handle_(handle), allocation_(nullptr, [handle](void*) { Driver::get().release.unchecked(handle); }) {
  const Driver& driver = driver_on(gpu);
  CUdeviceptr address = 0;
  driver.reserve_addresses(&address, bytes, 0, 0, 0);
  addresses_.reset(reinterpret_cast<std::byte*>(address),
                   [address, bytes](std::byte*) { Driver::get().free_addresses.unchecked(address, bytes); });
  driver.map(address, bytes, 0, handle, 0);
  mapping_.reset(addresses_.get(), [address, bytes](std::byte*) { Driver::get().unmap.unchecked(address, bytes); });
  CUmemAccessDesc access{};
  access.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  access.location.id = gpu;
  access.flags = CU_MEM_ACCESS_FLAGS_PROT_READWRITE;
  driver.set_access(address, bytes, &access, 1);
}

Descriptor SharedGpuMemory::exported() const {
  int number = -1;
  Driver::get().export_memory(&number, handle_, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, 0);
  return Descriptor(number);
}

StreamOperation flag_write(const std::uint32_t* flag, std::uint32_t value) {
  StreamOperation operation{};
  operation.writeValue.operation = CU_STREAM_MEM_OP_WRITE_VALUE_32;
  operation.writeValue.address = device_address(flag);
  operation.writeValue.value = value;
  operation.writeValue.flags = CU_STREAM_WRITE_VALUE_DEFAULT;
  return operation;
}

bool can_flush_remote_writes(int gpu) {
  int can = 0;
  driver_on(gpu).attribute(&can, CU_DEVICE_ATTRIBUTE_CAN_FLUSH_REMOTE_WRITES, gpu);
  return can != 0;
}

StreamOperation flag_wait(const std::uint32_t* flag, std::uint32_t value, bool flushes) {
  StreamOperation operation{};
  operation.waitValue.operation = CU_STREAM_MEM_OP_WAIT_VALUE_32;
  operation.waitValue.address = device_address(flag);
  operation.waitValue.value = value;
  operation.waitValue.flags = CU_STREAM_WAIT_VALUE_EQ;
  if (flushes) {
    operation.waitValue.flags |= CU_STREAM_WAIT_VALUE_FLUSH;
  }
  return operation;
}

void enqueue_operations(std::span<StreamOperation> operations, int gpu, Stream stream) {
  constexpr std::size_t most_in_batch = 255;
  for (std::size_t first = 0; first < operations.size(); first += most_in_batch) {
    const auto count = static_cast<unsigned>(std::min(most_in_batch, operations.size() - first));
    driver_on(gpu).enqueue(static_cast<CUstream>(stream), count, &operations[first], 0);
  }
}

}  // namespace dtfft::detail
