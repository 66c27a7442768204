#include "backends/fft/engine.hpp"

#include <algorithm>

namespace dtfft::detail {

std::vector<const FftEngine*> engines_of(Device device) {
  std::vector<const FftEngine*> engines{&fftw_engine(), &native_cpu_engine(), &native_gpu_engine(), &cufft_engine()};
  std::erase_if(engines, [&](const FftEngine* engine) { return engine->device() != device; });
  return engines;
}

const StageRunner& runner_of(const Stage& stage, Device device) {
  if (stage.ffts().empty()) {
    return device_runner(device);
  }
  const std::vector<const FftEngine*> engines = engines_of(device);
  return **std::ranges::find(engines, stage.engine, &FftEngine::name);
}

}  // namespace dtfft::detail
