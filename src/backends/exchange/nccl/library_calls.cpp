#include "backends/exchange/nccl/library_calls.hpp"

#include "library_folders.hpp"

namespace dtfft::detail {

LibraryFile nccl_file() { return {"NCCL", "libnccl.so.2", nccl_folder_of_build, "NCCL 2.14 or later"}; }

const NcclCalls& nccl_calls() {
  static const NcclCalls calls;
  return calls;
}

int nccl_version() {
  int version = 0;
  nccl_calls().get_version(&version);
  return version;
}

}  // namespace dtfft::detail
