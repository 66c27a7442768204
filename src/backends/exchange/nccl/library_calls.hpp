#pragma once

#include <nccl.h>

#include "runtime/host/shared_library.hpp"

namespace dtfft::detail {

LibraryFile nccl_file();

/// NCCL's functions.
struct NcclCalls {
  SharedLibrary library{nccl_file()};
  decltype(&ncclGetVersion) get_version = library.symbol("ncclGetVersion");
  decltype(&ncclGetErrorString) error_text = library.symbol("ncclGetErrorString");
  decltype(&ncclGetUniqueId) get_unique_id = library.symbol("ncclGetUniqueId");
  decltype(&ncclCommInitRankConfig) init_rank = library.symbol("ncclCommInitRankConfig");
  decltype(&ncclCommGetAsyncError) get_async_error = library.symbol("ncclCommGetAsyncError");
  decltype(&ncclCommDestroy) destroy = library.symbol("ncclCommDestroy");
  decltype(&ncclCommAbort) abort = library.symbol("ncclCommAbort");
  decltype(&ncclGroupStart) group_start = library.symbol("ncclGroupStart");
  decltype(&ncclGroupEnd) group_end = library.symbol("ncclGroupEnd");
  decltype(&ncclSend) send = library.symbol("ncclSend");
  decltype(&ncclRecv) receive = library.symbol("ncclRecv");
};

/// The first call loads NCCL, and throws if it is missing or too old.
const NcclCalls& nccl_calls();

/// Of the library that is loaded, which need not be that of the header: 22809 for 2.28.9.
int nccl_version();

}  // namespace dtfft::detail
