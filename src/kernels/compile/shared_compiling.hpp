#pragma once

#include <span>
#include <string>

#include "kernels/compile/compiler.hpp"
#include "runtime/mpi/communicator.hpp"

namespace dtfft::detail {

/// Compiles the sources on this machine's cores, so that `compiler` has their code at hand. One that fails to compile
/// is passed over: whoever asks for it gets the error.
void compile_in_parallel(const Compiler& compiler, std::span<const std::string> sources);

/// The same for the sources of all ranks of a node, each compiled by one of them. Collective.
void compile_on_node(const Compiler& compiler, std::span<const std::string> sources, const Communicator& node);

}  // namespace dtfft::detail
