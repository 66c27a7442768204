#include "runtime/mpi/cuda_aware_mpi.hpp"

#include <dlfcn.h>
#include <mpi.h>

#include <array>
#include <charconv>
#include <cstdlib>
#include <string_view>

namespace dtfft::detail {
namespace {

bool variable_is_one(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr && std::string_view(value) == "1";
}

}  // namespace

void* loaded_symbol(const char* name) { return dlsym(RTLD_DEFAULT, name); }

bool mpi_is_cuda_aware(const SymbolLookup& symbol) {
  // MPICH's own query comes first, since its MPIX_Query_cuda_support can assert in version 3.4.
  if (void* const query = symbol("MPIX_GPU_query_support")) {
    constexpr int cuda_gpus = 0;  // MPIX_GPU_SUPPORT_CUDA
    int supported = 0;
    return reinterpret_cast<int (*)(int, int*)>(query)(cuda_gpus, &supported) == 0 && supported != 0;
  }
  if (void* const query = symbol("MPIX_Query_cuda_support")) {
    return reinterpret_cast<int (*)()>(query)() == 1;
  }
  // Older versions of Cray's MPI and of MVAPICH have only these switches.
  return variable_is_one("MPICH_GPU_SUPPORT_ENABLED") || variable_is_one("MV2_USE_CUDA");
}

std::string mpi_library_version() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  return text.data();
}

bool is_open_mpi_before_5(std::string_view version) {
  constexpr std::string_view name = "Open MPI v";
  int major = 0;
  return version.starts_with(name) &&
         std::from_chars(version.data() + name.size(), version.data() + version.size(), major).ec == std::errc() &&
         major < 5;
}

}  // namespace dtfft::detail
