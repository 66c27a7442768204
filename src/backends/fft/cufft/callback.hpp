#pragma once

#include <cufftXt.h>

#include <memory>
#include <string>
#include <vector>

#include "kernels/compile/compiler.hpp"

namespace dtfft::detail {

/// Compiles the function `name` of `source`, and makes it a callback of a plan that is yet to be made. Returns its
/// code, which must live until then, or null if cuFFT does not take it.
std::shared_ptr<const std::vector<char>> attach_callback(cufftHandle plan, const Compiler& compiler,
                                                         const std::string& source, const char* name,
                                                         cufftXtCallbackType type, void** caller_info);

}  // namespace dtfft::detail
