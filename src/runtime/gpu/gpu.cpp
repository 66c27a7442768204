#include "runtime/gpu/gpu.hpp"

#include "runtime/mpi/communicator.hpp"
#include "support/fail.hpp"

namespace dtfft::detail {

const Cuda& cuda() {
  const Cuda* const built = cuda_if_built();
  if (built == nullptr || !why_no_gpu().empty()) {
    fail(ErrorCode::unsupported, "device=cuda needs a GPU, but {}. Use device=cpu.", why_no_gpu());
  }
  return *built;
}

DeviceScope::DeviceScope(int device) {
  if (device >= 0 && cuda().current_device() != device) {
    previous_ = cuda().has_context(cuda().current_device()) ? cuda().current_device() : -1;
    cuda().set_device(device);
  }
}

DeviceScope::~DeviceScope() {
  try {
    if (previous_ >= 0) {
      cuda().set_device(previous_);
    }
  } catch (const Error&) {  // The runtime is broken or shutting down, and the caller's next CUDA call says so.
  }
}

}  // namespace dtfft::detail

int dtfft::gpu_count() noexcept {
  const detail::Cuda* const built = detail::cuda_if_built();
  return built != nullptr && detail::why_no_gpu().empty() ? built->device_count() : 0;
}

int dtfft::select_gpu(MPI_Comm comm) {
  const detail::Communicator all(comm);
  const int place = all.node().rank();
  int device = 0;
  all.together([&] {
    device = place % detail::cuda().device_count();
    detail::cuda().set_device(device);
  });
  return device;
}
