#include "cli/system_text.hpp"

#include <nlohmann/json.hpp>

namespace dtfft::cli {
namespace {

Json json_list(const std::vector<Component>& components) {
  Json items = Json::array();
  for (const Component& part : components) {
    items.push_back({{"name", part.name}, {"available", part.available}, {"detail", part.detail}});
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

}  // namespace

std::string system_text(const SystemInfo& info) {
  return section("Libraries", info.libraries) + section("GPUs", info.gpus) +
         section("Back ends on the CPU", info.cpu_backends) + section("Back ends on the GPU", info.gpu_backends);
}

Json json_of(const SystemInfo& info) {
  return {{"libraries", json_list(info.libraries)},
          {"gpus", json_list(info.gpus)},
          {"cpu_backends", json_list(info.cpu_backends)},
          {"gpu_backends", json_list(info.gpu_backends)}};
}

}  // namespace dtfft::cli
