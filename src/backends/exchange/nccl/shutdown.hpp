#pragma once

#include <nccl.h>

// ncclCommDestroy waits for the peers, and ncclCommAbort may drop what they have yet to receive. So a thread of its own
// ends each communicator, and the process gives those threads a moment when it exits.
namespace dtfft::detail {

/// To be called once CUDA has started, and before the first communicator is made.
void await_shutdowns_at_exit();

/// Waits a few seconds at most for the communicators that are being ended.
void await_shutdowns();

/// Calls `end` on another thread. Without a thread, the communicator is aborted.
void end_in_background(ncclComm_t comm, int gpu, ncclResult_t (*end)(ncclComm_t)) noexcept;

}  // namespace dtfft::detail
