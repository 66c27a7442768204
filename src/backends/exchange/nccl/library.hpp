#pragma once

#include "backends/exchange/transport.hpp"

namespace dtfft::detail {

/// Which NCCL this rank would use. It loads nothing.
Component nccl_library();

/// Why this rank has no NCCL, or an empty text. It loads nothing.
std::string why_no_nccl();

/// Loads NCCL. Collective.
std::unique_ptr<BoundTransport> bind_nccl(const Communicators& ranks);

}  // namespace dtfft::detail
