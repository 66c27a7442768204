#pragma once

#include <fftw3.h>
#include <mpi.h>

#include <cstddef>
#include <dtfft/types.hpp>
#include <span>
#include <string>

namespace dtfft::fftw_mpi {

// The flags of fftw3-mpi.h, which need not be installed.
constexpr unsigned scrambled_in = 1U << 27;
constexpr unsigned scrambled_out = 1U << 28;
constexpr unsigned transposed_in = 1U << 29;
constexpr unsigned transposed_out = 1U << 30;

enum class Family { dft, r2c, c2r, r2r, transpose };

/// The arguments of one call of FFTW-MPI's planner, in FFTW's terms.
struct Request {
  Precision precision = Precision::float64;
  Family family = Family::dft;
  std::span<const std::ptrdiff_t> n;  ///< The slowest axis comes first.
  std::ptrdiff_t howmany = 1;
  std::ptrdiff_t input_block = 0;  ///< 0 is FFTW's default.
  std::ptrdiff_t output_block = 0;
  void* in = nullptr;
  void* out = nullptr;
  MPI_Comm comm = MPI_COMM_NULL;
  unsigned flags = 0;
  int sign = FFTW_FORWARD;
  std::span<const fftw_r2r_kind> kinds{};

  [[nodiscard]] bool has(unsigned flag) const { return (flags & flag) != 0; }

  /// Such as "dft_r2c 64x64x32 in double precision, howmany 3".
  [[nodiscard]] std::string text() const;
};

/// A C array with one entry for each axis.
template <class T>
std::span<const T> per_axis(const T* entries, int axes) {
  return {entries, static_cast<std::size_t>(axes < 0 ? 0 : axes)};
}

}  // namespace dtfft::fftw_mpi
