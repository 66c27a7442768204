#include "backends/fft/cufft/library_calls.hpp"

#include <fmt/format.h>

#include <atomic>
#include <cstdlib>

#include "library_folders.hpp"

namespace dtfft::detail {
namespace {

std::atomic<bool>& cufft_has_ended() {
  static std::atomic<bool> has_ended = false;
  return has_ended;
}

/// cuFFT opens nvJitLink by its name, and may get the system's. PyTorch would then fail to import, if its own is newer.
void load_jit_linker() {
  const LibraryFile file{"nvJitLink", fmt::format("libnvJitLink.so.{}", cuda_major_of_build), cufft_folder_of_build,
                         cufft_needed};
  if (file.why_missing().empty()) {
    const SharedLibrary linker(file);
  }
}

CufftCalls load_cufft() {
  load_jit_linker();
  const CufftCalls calls;
  std::atexit([] { cufft_has_ended() = true; });
  return calls;
}

}  // namespace

LibraryFile cufft_file() {
  return {"cuFFT", fmt::format("libcufft.so.{}", CUFFT_VER_MAJOR), cufft_folder_of_build, cufft_needed};
}

const CufftCalls& cufft_calls() {
  static const CufftCalls calls = load_cufft();
  return calls;
}

bool has_cufft_ended() { return cufft_has_ended(); }

}  // namespace dtfft::detail
