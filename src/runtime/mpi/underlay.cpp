#include "runtime/mpi/underlay.hpp"

#include <algorithm>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/hooks.hpp"
#include "runtime/host/shared_library.hpp"

namespace dtfft::detail {
namespace {

std::vector<std::string> files_of_process() {
  std::vector<std::string> paths = loaded_libraries();
  std::error_code failed;
  for (std::filesystem::directory_iterator open("/proc/self/fd", failed), end; open != end; open.increment(failed)) {
    std::error_code ignored;
    paths.push_back(std::filesystem::read_symlink(open->path(), ignored));
  }
  return paths;
}

bool process_uses(std::string_view part_of_path) {
  static const std::vector<std::string> real = files_of_process();  // MPI_Init has opened all that matters.
  const auto& pretended = test_hooks().process_files;
  return std::ranges::any_of(pretended ? *pretended : real,
                             [&](const std::string& path) { return path.find(part_of_path) != std::string::npos; });
}

}  // namespace

bool has_rdma_network() {
  return process_uses("/dev/infiniband/") || process_uses("/dev/cxi") || process_uses("/dev/hfi1") ||
         process_uses("/dev/kgni");
}

bool has_ucx_without_cuda() { return process_uses("/libucp.so") && !process_uses("/libuct_cuda.so"); }

bool freeing_a_communicator_may_wait() { return process_uses("/libucc.so") || process_uses("/libhcoll.so"); }

}  // namespace dtfft::detail
