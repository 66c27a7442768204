#include <dtfft/system.hpp>

#include "build_facts.hpp"
#include "plans/run/system_info.hpp"

namespace dtfft {

const char* version() noexcept { return detail::release_name; }

SystemInfo system_info(MPI_Comm comm) { return detail::describe_system(comm); }

}  // namespace dtfft
