#include "backends/fft/cufft/callback.hpp"

namespace dtfft::detail {

std::shared_ptr<const std::vector<char>> attach_callback(cufftHandle plan, const Compiler& compiler,
                                                         const std::string& source, const char* name,
                                                         cufftXtCallbackType type, void** caller_info) {
  const auto code = compiler.lto_ir(source);
  const cufftResult status = cufftXtSetJITCallback(plan, name, code->data(), code->size(), type, caller_info);
  return status == CUFFT_SUCCESS ? code : nullptr;
}

}  // namespace dtfft::detail
