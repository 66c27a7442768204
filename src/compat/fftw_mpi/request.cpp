#include "compat/fftw_mpi/request.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

namespace dtfft::fftw_mpi {

std::string Request::text() const {
  constexpr std::array families{"dft", "dft_r2c", "dft_c2r", "r2r", "transpose"};
  std::string words = fmt::format("{} {} in {} precision", families.at(static_cast<std::size_t>(family)),
                                  fmt::join(n, "x"), precision == Precision::float32 ? "single" : "double");
  if (howmany != 1) {
    words += fmt::format(", howmany {}", howmany);
  }
  return words;
}

}  // namespace dtfft::fftw_mpi
