#include <dtfft/system.hpp>

#include "plans/run/system_info.hpp"

namespace dtfft {

const char* version() noexcept { return DTFFT_VERSION; }

SystemInfo system_info(MPI_Comm comm) { return detail::describe_system(comm); }

}  // namespace dtfft
