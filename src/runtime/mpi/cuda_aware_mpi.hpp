#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace dtfft::detail {

/// Gives the address of a function or a variable of the MPI library, or null if it has none of that name.
using SymbolLookup = std::function<void*(const char* name)>;

/// Names are looked up at run time, since a site may put another MPI of the same ABI under the program.
void* loaded_symbol(const char* name);

/// What MPI_Get_library_version says.
std::string mpi_library_version();

/// Whether the running MPI says that it takes device pointers. One that does not say so counts as one that does not.
bool mpi_is_cuda_aware(const SymbolLookup& symbol = loaded_symbol);

/// Before version 5, Open MPI says only how it was built, and may crash on device pointers all the same. Its `vader`
/// cannot read them, and its `smcuda` fails on memory that has been freed and allocated again.
bool is_open_mpi_before_5(std::string_view version = mpi_library_version());

}  // namespace dtfft::detail
