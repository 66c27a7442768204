#include "backends/exchange/nccl/library.hpp"

namespace dtfft::detail {

Component nccl_library() { return {"NCCL", false, "not in this build"}; }

std::string why_no_nccl() { return "dtfft was built without NCCL"; }

std::unique_ptr<BoundTransport> bind_nccl(const Communicators& /*ranks*/) {
  throw TransportUnavailable("dtfft was built without NCCL.");
}

}  // namespace dtfft::detail
