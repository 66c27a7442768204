// Before CUDA 12.6 Update 2, cuFFT takes no callback that is compiled at run time.
#include "backends/fft/cufft/callback.hpp"

namespace dtfft::detail {

std::shared_ptr<const std::vector<char>> attach_callback(cufftHandle /*plan*/, const Compiler& /*compiler*/,
                                                         const std::string& /*source*/, const char* /*name*/,
                                                         cufftXtCallbackType /*type*/, void** /*caller_info*/) {
  return nullptr;
}

}  // namespace dtfft::detail
