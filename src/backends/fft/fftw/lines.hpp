#pragma once

#include <dtfft/system.hpp>
#include <memory>
#include <string>

#include "geometry/stage.hpp"
#include "kernels/shared_tables.hpp"

namespace dtfft::detail {

/// One AxisFft on lines that lie in cache, by FFTW: from any stride to contiguous lines, out of place. The input is
/// lost.
class FftwLines {
 public:
  /// `in_stride` is within a line. `lines` says how most lines follow each other, and how many there are in a row.
  /// `effort` here is FFTW's own.
  FftwLines(const AxisFft& fft, Element in, Index in_stride, Loop lines, Effort effort, SharedTables& tables);

  /// Transforms any row of lines; fastest if they follow each other as planned. Threads may call it at once.
  void run(std::byte* in, std::byte* out, Loop lines) const;

 private:
  using Plan = std::shared_ptr<void>;

  [[nodiscard]] void* plan_for_one(bool aligned) const { return aligned ? one_.get() : one_unaligned_.get(); }

  void (*execute_)(void* plan, void* in, void* out) = nullptr;
  Index in_bytes_ = 0;
  Index out_bytes_ = 0;
  Loop group_;
  Plan many_;
  Plan one_;
  Plan one_unaligned_;
};

/// How hard FFTW plans the lines of a Stage, at a plan's `effort`.
Effort fftw_effort(const Stage& stage, Effort effort);

/// FFTW's wisdom is global to the process: these add to it, and read all of it. The first says whether FFTW took the
/// text.
bool import_wisdom(Precision precision, const std::string& wisdom);
std::string export_wisdom(Precision precision);

/// Throws if it is missing or too old.
void load_fftw(Precision precision);

// These load nothing.
bool is_built_with_fftw();
Component fftw_library();

}  // namespace dtfft::detail
