#include "cli/spec.hpp"

#include <algorithm>
#include <cctype>
#include <dtfft/system.hpp>
#include <nlohmann/json.hpp>

#include "cli/ranks.hpp"

namespace dtfft::cli {
namespace {

// Two sockets of 64 cores, and one HGX board.
constexpr int typical_cores_per_node = 128;
constexpr int typical_gpus_per_node = 8;

}  // namespace

std::vector<TransformSpec> SpecLists::combinations() const {
  std::vector<TransformSpec> specs;
  for (const std::string& sizes : dims) {
    for (const Kind kind : kinds) {
      for (const Precision precision : precisions) {
        specs.push_back({parse_dims(sizes), kind, precision});
      }
    }
  }
  return specs;
}

void apply_setting(Options& options, const std::string& setting) {
  const std::size_t equals = setting.find('=');
  if (equals == std::string::npos) {
    refuse("'{}' is not a setting. Write key=value, as in backend=p2p.", setting);
  }
  options.set(setting.substr(0, equals), setting.substr(equals + 1));
}

Options with_settings(Options options, const std::vector<std::string>& settings) {
  for (const std::string& setting : settings) {
    apply_setting(options, setting);
  }
  return options;
}

Options options_to_run(const std::string& device, const std::vector<std::string>& settings) {
  const bool cuda = device == "auto" ? all_ranks_see_a_gpu() : device == "cuda";
  Options options = with_settings({.device = cuda ? Device::cuda : Device::cpu}, settings);
  if (device != "auto" && name_of(options.device) != device) {
    refuse("--device {} contradicts --set device={}. Give one of them.", device, name_of(options.device));
  }
  if (options.device == Device::cuda) {
    select_gpu(world());
  }
  return options;
}

void check_room_for(int copies, const TransformSpec& spec, const Options& options, MPI_Comm comm) {
  const int element_bytes = (spec.precision == Precision::float32 ? 4 : 8) * (spec.kind == Kind::c2c ? 2 : 1);
  double field_bytes = element_bytes * static_cast<double>(options.batch);
  for (const Index size : spec.dims) {
    field_bytes *= static_cast<double>(size);
  }
  check_room(options.device, copies * field_bytes / rank_count(comm), name_of(spec), comm);
}

bool assume_typical_nodes(Machine& machine, Device device) {
  const int typical = device == Device::cuda || !machine.gpu.empty() ? typical_gpus_per_node : typical_cores_per_node;
  if (machine.ranks_per_node != 0 || machine.ranks <= typical) {
    return false;
  }
  machine.ranks_per_node = typical;
  return true;
}

std::optional<std::size_t> find_word(const std::string& typed, const std::vector<std::string>& words) {
  std::string word(detail::trim(typed));
  std::transform(word.begin(), word.end(), word.begin(), [](unsigned char c) { return std::tolower(c); });
  const auto found = std::find(words.begin(), words.end(), word);
  return found == words.end() ? std::nullopt : std::optional<std::size_t>(found - words.begin());
}

std::string name_of(const TransformSpec& spec) {
  return dims_text(spec.dims) + " " + name_of(spec.kind) + " " + name_of(spec.precision);
}

Json json_of(const TransformSpec& spec) {
  return {{"dims", spec.dims}, {"kind", name_of(spec.kind)}, {"precision", name_of(spec.precision)}};
}

}  // namespace dtfft::cli
