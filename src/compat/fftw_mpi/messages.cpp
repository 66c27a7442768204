#include "compat/fftw_mpi/messages.hpp"

#include <fmt/format.h>

#include <cstdio>
#include <cstdlib>
#include <dtfft/error.hpp>
#include <dtfft/options.hpp>

#include "compat/fftw_mpi/slabs.hpp"

namespace dtfft::fftw_mpi {
namespace {

void write_line(std::string_view line) { std::fputs(fmt::format("dtfft: {}\n", line).c_str(), stderr); }

}  // namespace

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

bool is_logging() {
  const std::string_view level = variable("DTFFT_LOG");
  try {
    return !level.empty() && Options().set("log", level).log != Log::off;
  } catch (const Error&) {  // Making a plan reports it.
    return true;
  }
}

void tell(MPI_Comm comm, std::string_view line) {
  if (place_in(comm).rank == 0) {
    write_line(line);
  }
}

void give_up(std::string_view reason) {
  write_line(reason);
  std::abort();
}

}  // namespace dtfft::fftw_mpi
