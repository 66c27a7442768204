#include "plans/choose/shared_choices.hpp"

#include <algorithm>

#include "build_facts.hpp"
#include "plans/problem/option_text.hpp"
#include "support/names.hpp"

namespace dtfft::detail {
namespace {

std::string hash_of(const std::array<Boxes, space_count>& all) {
  std::string hashes;
  for (const Space space : all_spaces) {
    hashes += hash_text(Decomposition(all[static_cast<int>(space)]).bytes());
  }
  return hash_text(hashes);
}

/// Which ranks share nodes, or an empty text if each node has an equal run of them.
std::string unusual_placement(const RankMap& ranks) {
  const int per_node = ranks.size() / ranks.nodes;
  bool usual = ranks.size() % ranks.nodes == 0;
  for (int rank = 0; rank < ranks.size() && usual; ++rank) {
    usual = ranks.node_of[rank] == ranks.node_of[rank - rank % per_node];
  }
  if (usual) {
    return "";
  }
  return hash_text({reinterpret_cast<const char*>(ranks.node_of.data()), ranks.node_of.size() * sizeof(int)});
}

/// A whole plan is timed, so nearly any change to the library can change the winner. Rows therefore hold for the
/// release that measured them.
TuningKey key_of_plan(const char* choice, const Problem& problem, const Platform& platform) {
  const Options& options = problem.options;
  TuningKey key{.choice = choice,
                .architecture = problem.on_gpu() ? fmt::format("sm_{}", platform.gpu.capability) : "cpu",
                .exact = {{"ranks", std::to_string(problem.ranks)},
                          {"nodes", std::to_string(platform.ranks.nodes)},
                          {"kind", name_of(problem.kind)},
                          {"precision", name_of(problem.precision)}},
                .sizes = problem.dims,
                .source = release_name};
  for (const char* name : {"transforms", "batch", "spectrum", "modes", "in_place", "workspace", "grid", "backend",
                           "fusion", "chunks", "graph", "threads"}) {
    key.exact[name] = option_text(options, name);
  }
  // Few plans set these, so rows name them only where they are set.
  const Options defaults = without_environment({});
  for (const char* name : {"engine", "gpu_aware_mpi", "wire", "support", "nyquist", "order"}) {
    if (std::string value = option_text(options, name); value != option_text(defaults, name)) {
      key.exact[name] = std::move(value);
    }
  }
  if (const std::string placement = unusual_placement(platform.ranks); !placement.empty()) {
    key.exact["placement"] = placement;
  }
  if (!options.layouts.empty()) {
    key.exact["boxes"] = hash_of(problem.caller_boxes);
  }
  if (options.like.boxes) {
    key.exact["like"] = options.like.boxes->hash;
  }
  return key;
}

TuningKey exchange_key(const Problem& problem, const Platform& platform, const Choices& /*base*/) {
  return key_of_plan("exchange", problem, platform);
}

TuningKey fusion_key(const Problem& problem, const Platform& platform, const Choices& base) {
  TuningKey key = key_of_plan("fusion", problem, platform);
  key.exact["exchange"] = exchange_text(base);
  return key;
}

}  // namespace

std::string SharedChoice::pins_of(const Problem& problem) const {
  std::vector<std::string> pins;
  for (const std::string_view name : pinned_by) {
    if (const std::string value = option_text(problem.options, name); value != "auto") {
      pins.push_back(fmt::format("{}={}", name, value));
    }
  }
  return listed(pins, ", ");
}

void check_key_part(const std::string& name, const std::string& value) {
  constexpr auto any_text = name_list("source", "placement", "boxes", "like", "exchange", "pin");
  if (name == "choice") {
    find_name(value, name_list("exchange", "fusion"), "a choice");
  } else if (name == "architecture") {
    if (value != "cpu" && !(value.starts_with("sm_") && parse_integer(value.substr(3)))) {
      refuse("'{}' is not an architecture. Use cpu, or a compute capability as in sm_90.", value);
    }
  } else if (name == "ranks" || name == "nodes") {
    if (!parse_integer(value)) {
      refuse("'{}' is not a number of {}.", value, name);
    }
  } else if (name == "kind") {
    parse_name<Kind>(value, "a kind");
  } else if (name == "precision") {
    parse_name<Precision>(value, "a precision");
  } else if (std::ranges::count(any_text, name) == 0) {
    Options options;
    set_option(options, name, value);
  }
}

const SharedChoice& exchange_choice() {
  static const SharedChoice choice{.subject = "grid and back end",
                                   .pinned_by = {"grid", "backend", "chunks"},
                                   .text = exchange_text,
                                   .parse = with_exchange,
                                   .key = exchange_key};
  return choice;
}

const SharedChoice& fusion_choice() {
  static const SharedChoice choice{.subject = "fusion",
                                   .pinned_by = {"fusion", "graph"},
                                   .text = fusion_text,
                                   .parse = with_fusion,
                                   .key = fusion_key};
  return choice;
}

}  // namespace dtfft::detail
