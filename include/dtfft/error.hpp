#pragma once

#include <dtfft/export.h>

#include <stdexcept>
#include <string>

namespace dtfft {

/// The numbers are those of the C and Fortran error codes, and never change.
enum class ErrorCode {
  invalid_argument = 1,  ///< A size, option, layout or pointer that is wrong.
  unsupported = 2,       ///< A valid request that this build or machine cannot serve.
  mismatch = 3,          ///< Ranks gave different arguments to a collective call.
  out_of_memory = 4,
  invalid_state = 5,  ///< A call before MPI_Init, on a destroyed plan, or out of order.
  mpi = 6,
  gpu = 7,  ///< CUDA, cuFFT, NVRTC or NCCL failed.
  io = 8,
  internal = 9,
  interrupted = 10,  ///< A progress callback asked to stop.
};

/// The only exception that the library throws.
class DTFFT_API Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& message) : std::runtime_error(message), code_(code) {}

  [[nodiscard]] ErrorCode code() const noexcept { return code_; }

 private:
  ErrorCode code_;
};

}  // namespace dtfft
