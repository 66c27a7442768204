#pragma once

#include <array>
#include <functional>

namespace dtfft::detail {

/// Gives the address of a function or a variable of the MPI library, or null if it has none of that name.
using SymbolLookup = std::function<void*(const char* name)>;

/// Names are looked up at run time, since a site may put another MPI of the same ABI under the program.
void* loaded_symbol(const char* name);

/// How each of Open MPI's components begins, from its version 2 on.
struct OpenMpiComponent {
  std::array<int, 3> layout_version{};
  std::array<char, 16> project{};
  std::array<int, 3> project_version{};
  std::array<char, 32> framework{};
  std::array<int, 3> framework_version{};
  std::array<char, 64> name{};
};

/// Whether the running MPI says that it takes device pointers. One that does not say so counts as one that does not.
bool mpi_is_cuda_aware(const SymbolLookup& symbol = loaded_symbol);

/// Whether messages go through Open MPI 4's ob1, which may crash on device pointers even if it says that it takes them.
/// Its `vader` cannot read them, and its `smcuda` fails on memory that has been freed and allocated again.
bool mpi_is_open_mpi_4_ob1(const SymbolLookup& symbol = loaded_symbol);

}  // namespace dtfft::detail
