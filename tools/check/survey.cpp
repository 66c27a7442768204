#include "check/survey.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <numeric>

#include "cli/ranks.hpp"
#include "cli/system_text.hpp"

namespace dtfft::cli {
namespace {

/// The text stays short enough to read. The JSON has every rank.
constexpr std::size_t most_rows = 32;
constexpr std::size_t uuid_digits = 8;

/// Not all of OMPI_MCA_, among which the launcher hands out addresses and keys.
constexpr std::array steering_prefixes{
    "DTFFT_", "CUDA_VISIBLE_DEVICES", "NCCL_",        "UCX_",         "FI_",          "MPICH_",
    "MV2_",   "I_MPI_FABRICS",        "OMPI_MCA_btl", "OMPI_MCA_mtl", "OMPI_MCA_pml", "OMPI_MCA_opal_cuda"};

std::map<std::string, std::string> steering_variables() {
  std::map<std::string, std::string> found;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    if (std::ranges::any_of(steering_prefixes, [&](const char* prefix) { return text.starts_with(prefix); })) {
      found[text.substr(0, text.find('='))] = text.substr(text.find('=') + 1);
    }
  }
  return found;
}

Index free_shared_memory() {
  std::error_code error;
  const std::filesystem::space_info space = std::filesystem::space("/dev/shm", error);
  return error ? 0 : static_cast<Index>(space.available);
}

Json json_of_rank(const RankInfo& rank) {
  return {{"cpus", rank.cpus}, {"gpu", rank.gpu}, {"gpus", rank.gpus}, {"peer_gpus", rank.peer_gpus}};
}

/// Every rank's value, on the root rank.
std::vector<Json> gather_json(const Json& mine) {
  const std::vector<std::uint8_t> bytes = Json::to_cbor(mine);
  const int length = static_cast<int>(bytes.size());
  std::vector<int> lengths(is_root() ? rank_count() : 0);
  MPI_Gather(&length, 1, MPI_INT, lengths.data(), 1, MPI_INT, 0, world());
  std::vector<int> offsets(lengths.size() + 1);
  std::partial_sum(lengths.begin(), lengths.end(), offsets.begin() + 1);
  std::vector<std::uint8_t> all(offsets.back());
  MPI_Gatherv(bytes.data(), length, MPI_BYTE, all.data(), lengths.data(), offsets.data(), MPI_BYTE, 0, world());
  std::vector<Json> values;
  values.reserve(lengths.size());
  for (std::size_t rank = 0; rank < lengths.size(); ++rank) {
    values.push_back(Json::from_cbor(all.begin() + offsets[rank], all.begin() + offsets[rank + 1]));
  }
  return values;
}

std::vector<Node> gather_nodes(const RankInfo& mine) {
  Json message = json_of_rank(mine);
  message.update({{"host", mine.host}, {"node", mine.node}, {"shared_memory_bytes", free_shared_memory()}});
  std::vector<Node> nodes;
  std::map<int, std::size_t> place_of_node;
  int number = 0;
  for (const Json& theirs : gather_json(message)) {
    const RankInfo rank{.host = theirs["host"],
                        .node = theirs["node"],
                        .cpus = theirs["cpus"],
                        .gpu = theirs["gpu"],
                        .gpus = theirs["gpus"],
                        .peer_gpus = theirs["peer_gpus"]};
    if (place_of_node.emplace(rank.node, nodes.size()).second) {
      nodes.push_back({rank.host, theirs["shared_memory_bytes"], {}});
    }
    nodes[place_of_node[rank.node]].ranks[number++] = rank;
  }
  return nodes;
}

/// A row for each group of a node's ranks that have the same CPUs and the same GPU.
void add_rows(Table& table, const Node& node) {
  std::map<std::pair<std::vector<int>, std::string>, std::vector<int>> groups;
  for (const auto& [number, rank] : node.ranks) {
    groups[{rank.cpus, rank.gpu}].push_back(number);
  }
  for (const auto& [number, rank] : node.ranks) {
    if (const std::vector<int>& group = groups[{rank.cpus, rank.gpu}]; number == group.front()) {
      const bool first = number == node.ranks.begin()->first;
      table.push_back({"", first ? node.host : "", first ? bytes_text(node.shared_memory_bytes) : "",
                       ranges_text(group), ranges_text(rank.cpus),
                       rank.gpu.empty() ? "none" : rank.gpu.substr(0, uuid_digits), ranges_text(node.peers_of(rank))});
    }
  }
}

std::string nodes_text(const std::vector<Node>& nodes) {
  Table table{{"", "host", "/dev/shm", "ranks", "CPUs", "GPU", "peer access to ranks"}};
  for (const Node& node : nodes) {
    add_rows(table, node);
  }
  const bool cut = table.size() > most_rows + 1;
  table.resize(std::min(table.size(), most_rows + 1));
  return fmt::format("\nNodes: {}\n", nodes.size()) + table_text(table, table.front().size()) +
         (cut ? "  and more, which --json lists\n" : "");
}

}  // namespace

std::vector<int> Node::peers_of(const RankInfo& rank) const {
  std::vector<int> peers;
  for (const auto& [number, other] : ranks) {
    if (std::ranges::count(rank.peer_gpus, other.gpu) > 0) {
      peers.push_back(number);
    }
  }
  return peers;
}

Survey take_survey() {
  if (all_ranks_see_a_gpu()) {
    select_gpu(world());
  }
  const SystemInfo system = system_info(world());
  return {.system = system,
          .nodes = gather_nodes(system.rank),
          .environment = steering_variables(),
          .has_slingshot = access("/dev/cxi0", F_OK) == 0};
}

std::string survey_text(const Survey& survey) {
  std::string text = system_text(survey.system) + nodes_text(survey.nodes) + "\nEnvironment of rank 0\n";
  for (const auto& [name, value] : survey.environment) {
    text += fmt::format("  {}={}\n", name, value);
  }
  return text + (survey.environment.empty() ? "  nothing that steers dtfft, MPI, NCCL or CUDA\n" : "");
}

Json json_of(const Survey& survey) {
  Json nodes = Json::array();
  for (const Node& node : survey.nodes) {
    Json ranks = Json::array();
    for (const auto& [number, rank] : node.ranks) {
      ranks.push_back({{"rank", number}});
      ranks.back().update(json_of_rank(rank));
    }
    nodes.push_back({{"host", node.host}, {"shared_memory_bytes", node.shared_memory_bytes}, {"ranks", ranks}});
  }
  Json members = json_of(survey.system);
  members.update({{"nodes", nodes}, {"environment", survey.environment}});
  return members;
}

std::string ranges_text(std::span<const int> numbers) {
  std::vector<std::string> ranges;
  for (std::size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
    while (last + 1 < numbers.size() && numbers[last + 1] == numbers[last] + 1) {
      ++last;
    }
    ranges.push_back(first == last ? std::to_string(numbers[first])
                                   : fmt::format("{}-{}", numbers[first], numbers[last]));
  }
  return fmt::format("{}", fmt::join(ranges, ","));
}

}  // namespace dtfft::cli
