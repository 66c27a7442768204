#include "backends/exchange/direct/direct.hpp"

namespace dtfft::detail {

WorkspaceMemory map_gpu_workspaces(const Communicators& /*ranks*/, Index /*bytes*/) {
  throw TransportUnavailable("dtfft was built without CUDA.");
}

std::unique_ptr<BoundTransport> bind_gpu_window(const Communicators& /*ranks*/) {
  throw TransportUnavailable("dtfft was built without CUDA.");
}

}  // namespace dtfft::detail
