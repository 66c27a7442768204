#include "fft/findings.hpp"

#include <algorithm>
#include <cstdio>

#include "cli/output.hpp"
#include "cli/ranks.hpp"

namespace dtfft::cli {
namespace {

void warn_of(const std::string& finding) {
  if (is_root()) {
    fmt::print(stderr, "dtfft: warning: {}.\n", finding);
  }
}

/// "2 missing cells, the first at index (1, 1, 2)".
std::string cells_text(const hdf5::NonFinite& cells, const std::string& noun, const std::string& remark = "") {
  return fmt::format("{} {}{}{}, the first at index {}", cells.count, noun, cells.count == 1 ? "" : "s", remark,
                     shape_text(cells.first));
}

/// Then missing cells are NaNs like any other, which --allow-nan lets pass.
bool nan_marks_missing(const hdf5::Variable& variable) {
  return std::any_of(variable.applied.begin(), variable.applied.end(),
                     [](const std::string& convention) { return convention.ends_with("nan"); });
}

}  // namespace

void report_input(const FftJob& job, const FftFlags& flags, const hdf5::Findings& found) {
  const std::string& path = job.source.path;
  for (const std::string& attribute : job.variable.ignored) {
    warn_of(fmt::format("{} has the attribute {}, which does not fit its type, {}, and is not applied", path, attribute,
                        job.source.type));
  }
  if (found.missing.count > 0 && !flags.fill && !(flags.allow_nan && nan_marks_missing(job.variable))) {
    refuse("{} has {}. Give --fill VALUE to fill missing cells, or --raw to take the values as they are stored.", path,
           cells_text(found.missing, "missing cell"));
  }
  if (found.non_finite.count == 0) {
    return;
  }
  const bool narrowed = job.source.bits > 8 * job.real_bytes();
  const std::string finding = fmt::format("{} holds {}", path,
                                          cells_text(found.non_finite, "NaN or infinite value",
                                                     narrowed ? " (in " + name_of(job.precision) + " precision)" : ""));
  if (!flags.allow_nan) {
    refuse("{}. One of them spoils a whole transform. Replace them, or give --allow-nan.", finding);
  }
  warn_of(finding);
}

void report_overflow(const FftJob& job, const FftFlags& flags, const hdf5::NonFinite& found) {
  if (found.count == 0) {
    return;
  }
  const std::string finding =
      fmt::format("the transform of {} overflows {} precision: the result holds {}", job.source.path,
                  name_of(job.precision), cells_text(found, "NaN or infinite value"));
  if (!flags.allow_nan) {
    refuse("{}. {}, or give --allow-nan.", finding,
           job.precision == Precision::float32 ? "Use --precision double" : "Scale the input down");
  }
  warn_of(finding);
}

}  // namespace dtfft::cli
