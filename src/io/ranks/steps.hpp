#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "runtime/mpi/communicator.hpp"

// The steps of a call on a file. Each is collective, and ends alike on all ranks.
namespace dtfft::detail {

/// Runs `work` quietly. If it fails on any rank, all throw; a FileFailure reads "cannot <task>: <why>."
void file_step(const Communicator& comm, std::string_view task, const std::function<void()>& work);

/// The same for work that rank 0 does for all.
void first_rank_step(const Communicator& comm, std::string_view task, const std::function<void()>& work);

/// Throws unless all ranks give the same `value`.
void agree_on(const Communicator& comm, std::string_view what, const std::string& value);

}  // namespace dtfft::detail
