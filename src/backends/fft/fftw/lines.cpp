#include "backends/fft/fftw/lines.hpp"

#include <dlfcn.h>
#include <fftw3.h>
#include <fmt/format.h>

#include <mutex>

#include "backends/fft/fftw/library_calls.hpp"
#include "runtime/hooks.hpp"
#include "runtime/memory.hpp"
#include "support/fail.hpp"

namespace dtfft::detail {
namespace {

/// Enough lines for FFTW to vectorise across, and few enough for it to measure in milliseconds.
constexpr Index lines_per_call = 8;

/// FFTW's plans hold for any arrays that are aligned to this, if the planned ones were.
constexpr std::uintptr_t simd_alignment = 16;

/// A measurement takes milliseconds for a few lines in cache. A smaller Stage, or longer lines, do not repay it.
constexpr Index measured_elements = Index{1} << 11;
constexpr Index longest_measured_line = Index{1} << 14;

/// Only executing a plan is thread-safe.
std::mutex& planner_mutex() {
  static std::mutex mutex;
  return mutex;
}

fftw_r2r_kind r2r_kind(const AxisFft& fft) {
  switch (fft.applied()) {
    case Transform::dct1:
      return FFTW_REDFT00;
    case Transform::dct2:
      return FFTW_REDFT10;
    case Transform::dct3:
      return FFTW_REDFT01;
    case Transform::dct4:
      return FFTW_REDFT11;
    case Transform::dst1:
      return FFTW_RODFT00;
    case Transform::dst2:
      return FFTW_RODFT10;
    case Transform::dst3:
      return FFTW_RODFT01;
    case Transform::dst4:
      return FFTW_RODFT11;
    default:
      return fft.forward() ? FFTW_R2HC : FFTW_HC2R;
  }
}

unsigned planner_flag(Effort effort) {
  if (effort == Effort::estimate) {
    return FFTW_ESTIMATE;
  }
  return effort == Effort::measure ? FFTW_MEASURE : FFTW_PATIENT;
}

struct Request {
  AxisFft fft;
  bool complex;
  Index in_stride;
  Loop lines;
  void* in;
  void* out;
  unsigned flags;
};

template <class Real>
struct Fftw {
  using Calls = FftwCalls<Real>;
  using Complex = Real[2];
  using Handle = std::conditional_t<std::is_same_v<Real, float>, fftwf_plan, fftw_plan>;

  static Handle plan_unlocked(const Request& r) {
    fftw_iodim64 line{r.fft.length, r.in_stride, 1};
    std::array<fftw_iodim64, 2> many{{{r.lines.count, r.lines.in, r.lines.out}, {2, 1, 1}}};
    auto* const real_in = static_cast<Real*>(r.in);
    auto* const real_out = static_cast<Real*>(r.out);
    auto* const in = static_cast<Complex*>(r.in);
    auto* const out = static_cast<Complex*>(r.out);
    if (r.fft.transform != Transform::dft) {
      for (auto* stride : {&line.is, &line.os, &many[0].is, &many[0].os}) {
        *stride *= r.complex ? 2 : 1;  // The two parts of a complex line are two real lines.
      }
      const fftw_r2r_kind kind = r2r_kind(r.fft);
      return Calls::get().plan_r2r(1, &line, r.complex ? 2 : 1, many.data(), real_in, real_out, &kind, r.flags);
    }
    if (!r.fft.halves) {
      const int sign = r.fft.forward() ? FFTW_FORWARD : FFTW_BACKWARD;
      return Calls::get().plan_dft(1, &line, 1, many.data(), in, out, sign, r.flags);
    }
    if (r.fft.forward()) {
      return Calls::get().plan_r2c(1, &line, 1, many.data(), real_in, out, r.flags);
    }
    return Calls::get().plan_c2r(1, &line, 1, many.data(), in, real_out, r.flags);
  }

  static LibrarySymbol callers_function(const char* name) {
    return {dlsym(RTLD_DEFAULT, Calls::full_name(name).c_str())};
  }

  static std::shared_ptr<void> plan(const Request& request) {
    fault_point("planning with FFTW", ErrorCode::out_of_memory);
    std::unique_lock lock(planner_mutex());
    // These exist only if the caller links FFTW's threads, and may then have told the planner to use several.
    int (*const get_threads)() = callers_function("planner_nthreads");
    void (*const set_threads)(int) = callers_function("plan_with_nthreads");
    const int callers_threads = get_threads != nullptr && set_threads != nullptr ? get_threads() : 1;
    if (callers_threads > 1) {
      set_threads(1);
    }
    const Handle handle = plan_unlocked(request);
    if (callers_threads > 1) {
      set_threads(callers_threads);
    }
    lock.unlock();
    if (handle == nullptr) {
      fail(ErrorCode::internal, "FFTW has no plan for lines of length {}.", request.fft.length);
    }
    return {handle, [](Handle plan) {
              const std::lock_guard guard(planner_mutex());
              Calls::get().destroy_plan(plan);
            }};
  }

  template <class In, class Out, auto Execute>
  static void execute(void* plan, void* in, void* out) {
    (Calls::get().*Execute)(static_cast<Handle>(plan), static_cast<In*>(in), static_cast<Out*>(out));
  }

  static auto executor(const AxisFft& fft) {
    if (fft.transform != Transform::dft) {
      return execute<Real, Real, &Calls::execute_r2r>;
    }
    if (!fft.halves) {
      return execute<Complex, Complex, &Calls::execute_dft>;
    }
    if (fft.forward()) {
      return execute<Real, Complex, &Calls::execute_r2c>;
    }
    return execute<Complex, Real, &Calls::execute_c2r>;
  }
};

}  // namespace

FftwLines::FftwLines(const AxisFft& fft, Element in, Index in_stride, Loop lines, Effort effort, SharedTables& tables)
    : in_bytes_(in.bytes()),
      out_bytes_(fft.result(in).bytes()),
      group_{std::min(lines.count, lines_per_call), lines.in, lines.out} {
  const bool single = in.precision == Precision::float32;
  execute_ = single ? Fftw<float>::executor(fft) : Fftw<double>::executor(fft);

  const auto plan = [&](Index count, unsigned flags) {
    const Loop loop = count == 1 ? Loop{} : Loop{count, lines.in, lines.out};
    const std::string key =
        fmt::format("{} {} {} {} {} {} {} {} {} {} {}", static_cast<int>(fft.transform), fft.forward(), fft.halves,
                    fft.length, in.complex, single, in_stride, count, loop.in, loop.out, flags);
    const auto make = [&] {
      // Measuring overwrites the arrays, so FFTW gets its own.
      const Memory from = allocate(Device::cpu, (fft.length * in_stride + count * loop.in) * in_bytes_);
      const Memory to = allocate(Device::cpu, (fft.length + count * loop.out) * out_bytes_);
      const Request request{fft, in.complex, in_stride, loop, from.get(), to.get(), flags | FFTW_DESTROY_INPUT};
      return single ? Fftw<float>::plan(request) : Fftw<double>::plan(request);
    };
    return tables.get<void>(key, make);
  };
  many_ = plan(group_.count, planner_flag(effort));
  one_ = group_.count == 1 ? many_ : plan(1, FFTW_ESTIMATE);
  one_unaligned_ = plan(1, FFTW_ESTIMATE | FFTW_UNALIGNED);
}

void FftwLines::run(std::byte* in, std::byte* out, Loop lines) const {
  const bool as_planned = lines.in == group_.in && lines.out == group_.out;
  for (Index line = 0; line < lines.count;) {
    std::byte* const from = in + line * lines.in * in_bytes_;
    std::byte* const to = out + line * lines.out * out_bytes_;
    const bool aligned =
        (reinterpret_cast<std::uintptr_t>(from) | reinterpret_cast<std::uintptr_t>(to)) % simd_alignment == 0;
    const bool grouped = aligned && as_planned && line + group_.count <= lines.count;
    execute_(grouped ? many_.get() : plan_for_one(aligned), from, to);
    line += grouped ? group_.count : 1;
  }
}

Effort fftw_effort(const Stage& stage, Effort effort) {
  const AxisFfts& ffts = stage.ffts();
  const bool short_lines =
      std::all_of(ffts.begin(), ffts.end(), [](const AxisFft& fft) { return fft.length <= longest_measured_line; });
  const bool repays = !ffts.empty() && short_lines && stage.input.box.volume() >= measured_elements;
  return repays ? std::max(effort, Effort::measure) : effort;
}

void load_fftw(Precision precision) {
  if (precision == Precision::float32) {
    FftwCalls<float>::get();
  } else {
    FftwCalls<double>::get();
  }
}

bool import_wisdom(Precision precision, const std::string& wisdom) {
  if (wisdom.empty()) {
    return true;
  }
  const auto import =
      precision == Precision::float32 ? FftwCalls<float>::get().import_wisdom : FftwCalls<double>::get().import_wisdom;
  const std::lock_guard lock(planner_mutex());
  return import(wisdom.c_str()) != 0;
}

std::string export_wisdom(Precision precision) {
  const auto export_to =
      precision == Precision::float32 ? FftwCalls<float>::get().export_wisdom : FftwCalls<double>::get().export_wisdom;
  const std::lock_guard lock(planner_mutex());
  std::string wisdom;
  const auto append = [](char c, void* text) { *static_cast<std::string*>(text) += c; };
  export_to(append, &wisdom);
  return wisdom;
}

bool is_built_with_fftw() { return true; }

Component fftw_library() {
  const std::string single_is_missing = FftwCalls<float>::file().why_missing();
  if (!single_is_missing.empty()) {
    return {"FFTW", false, single_is_missing};
  }
  return FftwCalls<double>::file().describe([] { return std::string(FftwCalls<double>::get().version); });
}

}  // namespace dtfft::detail
