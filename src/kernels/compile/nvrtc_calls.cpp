#include "kernels/compile/nvrtc_calls.hpp"

#include <fmt/format.h>

#include "library_folders.hpp"

namespace dtfft::detail {

LibraryFile nvrtc_file() {
  return {"NVRTC", fmt::format("libnvrtc.so.{}", cuda_major_of_build), nvrtc_folder_of_build, nvrtc_needed};
}

NvrtcCalls::NvrtcCalls() {
  get_version(&version.first, &version.second);
  // NVRTC opens this by its name when it first compiles, and that of CUDA 13.0 does not look in its own folder.
  library.load_neighbour(fmt::format("libnvrtc-builtins.so.{}.{}", version.first, version.second));
}

const NvrtcCalls& nvrtc_calls() {
  static const NvrtcCalls calls;
  return calls;
}

}  // namespace dtfft::detail
