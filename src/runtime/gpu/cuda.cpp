#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nvtx3/nvToolsExt.h>

#include <bit>
#include <memory>

#include "runtime/gpu/capture_mode.hpp"
#include "runtime/gpu/cuda_check.hpp"
#include "runtime/gpu/cuda_driver.hpp"
#include "runtime/gpu/gpu.hpp"
#include "runtime/hooks.hpp"
#include "support/text.hpp"

namespace dtfft::detail {
namespace {

cudaStream_t native(Stream stream) { return static_cast<cudaStream_t>(stream); }
cudaEvent_t native(const GpuObject& event) { return static_cast<cudaEvent_t>(event.get()); }

bool is_ready(cudaError_t status, const char* call) {
  check_cuda(status == cudaErrorNotReady ? cudaSuccess : status, call);
  return status == cudaSuccess;
}

cudaDeviceProp properties(int device) {
  cudaDeviceProp found{};
  check_cuda(cudaGetDeviceProperties(&found, device), "cudaGetDeviceProperties");
  return found;
}

int query(cudaDeviceAttr attribute) {
  int value = 0;
  check_cuda(cudaDeviceGetAttribute(&value, attribute, cuda().current_device()), "cudaDeviceGetAttribute");
  return value;
}

class Runtime final : public Cuda {
 public:
  [[nodiscard]] int device_count() const override {
    int count = 0;
    return cudaGetDeviceCount(&count) == cudaSuccess ? count : 0;
  }

  [[nodiscard]] int current_device() const override {
    int device = 0;
    check_cuda(cudaGetDevice(&device), "cudaGetDevice");
    return device;
  }

  void set_device(int device) const override { check_cuda(cudaSetDevice(device), "cudaSetDevice"); }

  [[nodiscard]] bool has_context(int device) const override {
    unsigned flags = 0;
    int is_active = 0;
    DriverCall<decltype(cuDevicePrimaryCtxGetState)>("cuDevicePrimaryCtxGetState")(device, &flags, &is_active);
    return is_active != 0;
  }

  [[nodiscard]] GpuId device_id() const override { return std::bit_cast<GpuId>(properties(current_device()).uuid); }

  [[nodiscard]] Index bus_id() const override {
    return Index{query(cudaDevAttrPciDomainId)} << 16 | query(cudaDevAttrPciBusId) << 8 | query(cudaDevAttrPciDeviceId);
  }

  [[nodiscard]] GpuProfile profile() const override {
    return {.capability = 10 * query(cudaDevAttrComputeCapabilityMajor) + query(cudaDevAttrComputeCapabilityMinor),
            .multiprocessors = query(cudaDevAttrMultiProcessorCount),
            .shared_bytes = query(cudaDevAttrMaxSharedMemoryPerMultiprocessor),
            .threads = query(cudaDevAttrMaxThreadsPerMultiProcessor),
            .blocks = query(cudaDevAttrMaxBlocksPerMultiprocessor),
            .registers = query(cudaDevAttrMaxRegistersPerMultiprocessor),
            .block_threads = query(cudaDevAttrMaxThreadsPerBlock),
            .block_shared_bytes = query(cudaDevAttrMaxSharedMemoryPerBlock),
            .reserved_shared_bytes = query(cudaDevAttrReservedSharedMemoryPerBlock),
            .warp = query(cudaDevAttrWarpSize),
            .l2_bytes = query(cudaDevAttrL2CacheSize),
            .single_to_double = query(cudaDevAttrSingleToDoublePrecisionPerfRatio)};
  }

  [[nodiscard]] std::vector<Component> devices() const override {
    std::vector<Component> found;
    for (int device = 0; device < device_count(); ++device) {
      const cudaDeviceProp gpu = properties(device);
      found.push_back({gpu.name, true,
                       fmt::format("capability {}.{}, {} multiprocessors, {}", gpu.major, gpu.minor,
                                   gpu.multiProcessorCount, bytes_text(static_cast<double>(gpu.totalGlobalMem)))});
    }
    return found;
  }

  [[nodiscard]] std::string uuid(int device) const override {
    const auto bytes = std::bit_cast<std::array<std::uint8_t, sizeof(GpuId)>>(properties(device).uuid);
    return fmt::format("{:02x}", fmt::join(bytes, ""));
  }

  [[nodiscard]] bool can_access(int peer) const override {
    int can = 0;
    check_cuda(cudaDeviceCanAccessPeer(&can, current_device(), peer), "cudaDeviceCanAccessPeer");
    return can != 0;
  }

  [[nodiscard]] std::string driver_version() const override {
    int version = 0;
    check_cuda(cudaDriverGetVersion(&version), "cudaDriverGetVersion");
    return fmt::format("{}.{}", version / 1000, version / 10 % 100);
  }

  [[nodiscard]] bool is_integrated() const override { return query(cudaDevAttrIntegrated) != 0; }

  [[nodiscard]] Index free_bytes() const override {
    std::size_t free = 0;
    std::size_t total = 0;
    check_cuda(cudaMemGetInfo(&free, &total), "cudaMemGetInfo");
    return static_cast<Index>(free);
  }

  [[nodiscard]] Memory allocate(Index bytes) const override {
    void* memory = nullptr;
    check_cuda(cudaMalloc(&memory, bytes), fmt::format("allocating {} bytes on the GPU", bytes).c_str());
    return {memory, [](void* p) { cudaFree(p); }};
  }

  [[nodiscard]] Memory allocate_pinned(Index bytes) const override {
    fault_point("allocating pinned memory", ErrorCode::out_of_memory);
    void* memory = nullptr;
    check_cuda(cudaMallocHost(&memory, bytes), fmt::format("pinning {} bytes of host memory", bytes).c_str());
    return {memory, [](void* p) { cudaFreeHost(p); }};
  }

  void release(void* memory) const noexcept override { cudaFree(memory); }

  [[nodiscard]] PointerFacts facts_of(const void* pointer) const override {
    cudaPointerAttributes attributes{};
    check_cuda(cudaPointerGetAttributes(&attributes, pointer), "cudaPointerGetAttributes");
    const bool on_host = attributes.type == cudaMemoryTypeHost || attributes.type == cudaMemoryTypeUnregistered;
    const bool elsewhere = attributes.type == cudaMemoryTypeDevice && attributes.device != current_device();
    return {.is_host_memory = on_host,
            .owner = elsewhere ? attributes.device : -1,
            .is_mapped = attributes.devicePointer != nullptr,
            .gpu_shares_memory = on_host && query(cudaDevAttrPageableMemoryAccessUsesHostPageTables) != 0};
  }

  void copy(void* to, const void* from, Index bytes, Stream stream) const override {
    check_cuda(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, native(stream)), "cudaMemcpyAsync");
  }

  void zero(void* to, Index bytes, Stream stream) const override {
    check_cuda(cudaMemsetAsync(to, 0, bytes, native(stream)), "cudaMemsetAsync");
  }

  void synchronize(Stream stream) const override {
    check_cuda(cudaStreamSynchronize(native(stream)), "cudaStreamSynchronize");
  }

  void synchronize_device() const override { check_cuda(cudaDeviceSynchronize(), "cudaDeviceSynchronize"); }

  [[nodiscard]] bool is_idle(Stream stream) const override {
    return is_ready(cudaStreamQuery(native(stream)), "cudaStreamQuery");
  }

  [[nodiscard]] GpuObject make_stream() const override {
    int lowest = 0;
    int highest = 0;
    cudaStream_t stream = nullptr;
    check_cuda(cudaDeviceGetStreamPriorityRange(&lowest, &highest), "cudaDeviceGetStreamPriorityRange");
    check_cuda(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, highest), "cudaStreamCreateWithPriority");
    return {stream, cudaStreamDestroy};
  }

  [[nodiscard]] GpuObject make_event() const override {
    cudaEvent_t event = nullptr;
    check_cuda(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "cudaEventCreateWithFlags");
    return {event, cudaEventDestroy};
  }

  void record(const GpuObject& event, Stream stream) const override {
    check_cuda(cudaEventRecord(native(event), native(stream)), "cudaEventRecord");
  }

  void wait_for(const GpuObject& event, Stream stream) const override {
    check_cuda(cudaStreamWaitEvent(native(stream), native(event)), "cudaStreamWaitEvent");
  }

  [[nodiscard]] bool has_happened(const GpuObject& event) const override {
    return is_ready(cudaEventQuery(native(event)), "cudaEventQuery");
  }

  [[nodiscard]] GpuGraph capture(Stream stream, const std::function<void()>& work) const override {
    check_cuda(cudaStreamBeginCapture(native(stream), cudaStreamCaptureModeRelaxed), "cudaStreamBeginCapture");
    std::exception_ptr failure;
    try {
      work();
    } catch (...) {
      failure = std::current_exception();
    }
    cudaGraph_t graph = nullptr;
    const cudaError_t ended = cudaStreamEndCapture(native(stream), &graph);
    const std::unique_ptr<CUgraph_st, decltype(&cudaGraphDestroy)> graph_owner(graph, cudaGraphDestroy);
    if (failure) {
      std::rethrow_exception(failure);
    }
    check_cuda(ended, "cudaStreamEndCapture");
    cudaGraphExec_t runnable = nullptr;
    check_cuda(cudaGraphInstantiate(&runnable, graph, 0), "cudaGraphInstantiate");
    return {runnable, [](void* ended_graph) { cudaGraphExecDestroy(static_cast<cudaGraphExec_t>(ended_graph)); }};
  }

  void launch(const GpuGraph& graph, Stream stream) const override {
    check_cuda(cudaGraphLaunch(static_cast<cudaGraphExec_t>(graph.get()), native(stream)), "cudaGraphLaunch");
  }

  [[nodiscard]] std::uint64_t capture_of(Stream stream) const override {
    cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
    unsigned long long number = 0;
    check_cuda(cudaStreamGetCaptureInfo(native(stream), &status, &number), "cudaStreamGetCaptureInfo");
    return status == cudaStreamCaptureStatusNone ? 0 : number + 1;
  }

  void record_at_each_launch(const GpuObject& event, Stream stream) const override {
    check_cuda(cudaEventRecordWithFlags(native(event), native(stream), cudaEventRecordExternal),
               "cudaEventRecordWithFlags");
  }

  void wait_at_each_launch(const GpuObject& event, Stream stream) const override {
    check_cuda(cudaStreamWaitEvent(native(stream), native(event), cudaEventWaitExternal), "cudaStreamWaitEvent");
  }

  void push_range(const char* name) const override { nvtxRangePushA(name); }
  void pop_range() const override { nvtxRangePop(); }
};

// Not a local static, whose first use may allocate in the middle of an operation to register its destructor.
const Runtime runtime;

}  // namespace

const std::string& why_no_gpu() {
  static const std::string reason = [] {
    int count = 0;
    const cudaError_t status = cudaGetDeviceCount(&count);
    if (status != cudaSuccess) {
      return fmt::format("CUDA finds none ({})", cudaGetErrorString(status));
    }
    return std::string(count == 0 ? "CUDA finds none" : "");
  }();
  return reason;
}

const Cuda* cuda_if_built() noexcept { return &runtime; }

void despite_captures(const std::function<void()>& work) {
  cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
  check_cuda(cudaThreadExchangeStreamCaptureMode(&mode), "cudaThreadExchangeStreamCaptureMode");
  const std::unique_ptr<cudaStreamCaptureMode, decltype(&cudaThreadExchangeStreamCaptureMode)> restore(
      &mode, cudaThreadExchangeStreamCaptureMode);
  work();
}

}  // namespace dtfft::detail
