#include "backends/fft/fftw/blocked_stage.hpp"
#include "backends/fft/fftw/lines.hpp"
#include "support/fail.hpp"

namespace dtfft::detail {

std::unique_ptr<BoundStage> bind_blocked_stage(const Stage& /*stage*/, const StageResources& /*resources*/) {
  fail(ErrorCode::unsupported, "this build of dtfft has no FFTW. Use engine=auto.");
}

Effort fftw_effort(const Stage& /*stage*/, Effort effort) { return effort; }

bool import_wisdom(Precision /*precision*/, const std::string& wisdom) { return wisdom.empty(); }

std::string export_wisdom(Precision /*precision*/) { return ""; }

void load_fftw(Precision /*precision*/) {}

bool is_built_with_fftw() { return false; }

Component fftw_library() { return {"FFTW", false, "not in this build"}; }

}  // namespace dtfft::detail
