#include <nlohmann/json.hpp>

#include "cli/ranks.hpp"
#include "cli/system_text.hpp"
#include "commands/commands.hpp"

namespace dtfft::cli {

void run_info(const InfoFlags& flags) {
  if (all_ranks_see_a_gpu()) {
    select_gpu(world());
  }
  const SystemInfo info = system_info(world());
  if (flags.json) {
    Json members{{"version", version()}, {"ranks", rank_count()}};
    members.update(json_of(info));
    return print(json_document(members));
  }
  print(fmt::format("dtfft {}, ranks: {}\n", version(), rank_count()) + system_text(info));
}

}  // namespace dtfft::cli
