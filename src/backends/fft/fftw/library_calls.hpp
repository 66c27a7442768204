#pragma once

#include <fftw3.h>

#include <string>
#include <type_traits>

#include "library_folders.hpp"
#include "runtime/host/shared_library.hpp"

namespace dtfft::detail {

/// FFTW's functions of one precision, each of which has its own library.
template <class Real>
struct FftwCalls {
  static constexpr bool is_single = std::is_same_v<Real, float>;

  template <class Single, class Double>
  using Pointer = std::conditional_t<is_single, Single, Double>*;

  static LibraryFile file() {
    constexpr const char* needed = "FFTW 3.3 as shared libraries";
    if (is_single) {
      return {"FFTW", "libfftw3f.so.3", fftwf_folder_of_build, needed};
    }
    return {"FFTW", "libfftw3.so.3", fftw_folder_of_build, needed};
  }

  static std::string full_name(const char* name) { return std::string(is_single ? "fftwf_" : "fftw_") + name; }

  /// The first call loads the library, and throws if it is missing or too old.
  static const FftwCalls& get() {
    static const FftwCalls calls;
    return calls;
  }

  [[nodiscard]] LibrarySymbol find(const char* name) const { return library.symbol(full_name(name)); }

  SharedLibrary library{file()};
  const char* version = find("version");
  Pointer<decltype(fftwf_plan_guru64_dft), decltype(fftw_plan_guru64_dft)> plan_dft = find("plan_guru64_dft");
  Pointer<decltype(fftwf_plan_guru64_dft_r2c), decltype(fftw_plan_guru64_dft_r2c)> plan_r2c =
      find("plan_guru64_dft_r2c");
  Pointer<decltype(fftwf_plan_guru64_dft_c2r), decltype(fftw_plan_guru64_dft_c2r)> plan_c2r =
      find("plan_guru64_dft_c2r");
  Pointer<decltype(fftwf_plan_guru64_r2r), decltype(fftw_plan_guru64_r2r)> plan_r2r = find("plan_guru64_r2r");
  Pointer<decltype(fftwf_execute_dft), decltype(fftw_execute_dft)> execute_dft = find("execute_dft");
  Pointer<decltype(fftwf_execute_dft_r2c), decltype(fftw_execute_dft_r2c)> execute_r2c = find("execute_dft_r2c");
  Pointer<decltype(fftwf_execute_dft_c2r), decltype(fftw_execute_dft_c2r)> execute_c2r = find("execute_dft_c2r");
  Pointer<decltype(fftwf_execute_r2r), decltype(fftw_execute_r2r)> execute_r2r = find("execute_r2r");
  Pointer<decltype(fftwf_destroy_plan), decltype(fftw_destroy_plan)> destroy_plan = find("destroy_plan");
  decltype(&fftw_import_wisdom_from_string) import_wisdom = find("import_wisdom_from_string");
  decltype(&fftw_export_wisdom) export_wisdom = find("export_wisdom");
};

}  // namespace dtfft::detail
