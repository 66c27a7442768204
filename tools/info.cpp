#include <dtfft/system.hpp>

#include "commands.hpp"
#include "flags.hpp"
#include "output.hpp"
#include "ranks.hpp"

namespace dtfft::cli {
namespace {

Json json_of(const std::vector<Component>& components) {
  std::vector<Json> items;
  items.reserve(components.size());
  for (const Component& part : components) {
    items.emplace_back(Json::Members{{"name", part.name}, {"available", part.available}, {"detail", part.detail}});
  }
  return items;
}

std::string section(const std::string& title, const std::vector<Component>& components) {
  Table table;
  for (const Component& part : components) {
    table.push_back({"", part.name, part.available ? "yes" : "no", part.detail});
  }
  return "\n" + title + "\n" + (table.empty() ? "  none\n" : table_text(table, 4));
}

void run_info(const Input& input) {
  if (all_ranks_see_a_gpu()) {
    select_gpu(world());
  }
  const SystemInfo info = system_info(world());
  if (input.has("--json")) {
    return print(json_document({{"version", version()},
                                {"ranks", rank_count()},
                                {"libraries", json_of(info.libraries)},
                                {"gpus", json_of(info.gpus)},
                                {"cpu_backends", json_of(info.cpu_backends)},
                                {"gpu_backends", json_of(info.gpu_backends)}}));
  }
  print(fmt::format("dtfft {}, ranks: {}\n", version(), rank_count()) + section("Libraries", info.libraries) +
        section("GPUs", info.gpus) + section("Back ends on the CPU", info.cpu_backends) +
        section("Back ends on the GPU", info.gpu_backends));
}

}  // namespace

Command info_command() {
  return {"info",
          "Show versions, GPUs, and which back ends can run",
          "Launch it as you launch your job: which back ends can run depends on where the ranks are.\n\n"
          "  mpirun -n 4 dtfft info",
          {json_flag()},
          run_info};
}

}  // namespace dtfft::cli
