#include "runtime/mpi/cuda_aware_mpi.hpp"

#include <dlfcn.h>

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
  // Open MPI 4's query says how it was built. This is its switch, which a flag, a variable or a file may have set.
  if (const void* const enabled = symbol("opal_cuda_support");
      enabled != nullptr && !*static_cast<const bool*>(enabled)) {
    return false;
  }
  if (void* const query = symbol("MPIX_Query_cuda_support")) {
    return reinterpret_cast<int (*)()>(query)() == 1;
  }
  // Older versions of Cray's MPI and of MVAPICH have only these switches.
  return variable_is_one("MPICH_GPU_SUPPORT_ENABLED") || variable_is_one("MV2_USE_CUDA");
}

bool mpi_is_open_mpi_4_ob1(const SymbolLookup& symbol) {
  const auto* const pml = static_cast<const OpenMpiComponent*>(symbol("mca_pml_base_selected_component"));
  return pml != nullptr && pml->project_version[0] == 4 && std::string_view(pml->name.data()) == "ob1";
}

}  // namespace dtfft::detail
