#include "flags.hpp"

#include <dtfft/system.hpp>

#include "ranks.hpp"

namespace dtfft::cli {
namespace {

// In the order of the enumerations.
std::vector<std::string> kinds() { return {"c2c", "r2c", "r2r"}; }
std::vector<std::string> precisions() { return {"single", "double"}; }
std::vector<std::string> devices() { return {"cpu", "cuda", "auto"}; }

}  // namespace

Flag dims_flag() { return {"--dims", "NXxNYxNZ", "Sizes, such as 512x512x256; x varies fastest", "", true}; }
Flag kind_flag() { return {"--kind", "c2c|r2c|r2r", "Complex, real to complex, or real to real", "c2c"}; }
Flag precision_flag() { return {"--precision", "single|double", "Floating-point precision", "double"}; }
Flag device_flag() { return {"--device", "auto|cpu|cuda", "Where to run; auto takes a GPU if there is one", "auto"}; }
Flag set_flag() { return {"--set", "KEY=VALUE", "A plan option, such as backend=p2p or batch=4", "", false, true}; }
Flag json_flag() { return {"--json", "", "Print one JSON object instead of text"}; }

Kind kind_of(const std::string& typed) { return static_cast<Kind>(find_word("--kind", typed, kinds())); }

Precision precision_of(const std::string& typed) {
  return static_cast<Precision>(find_word("--precision", typed, precisions()));
}

Problem read_problem(const Input& input) {
  return {parse_dims(input.text("--dims")), read_kind(input), read_precision(input)};
}

Flag repeatable(Flag flag) {
  flag.repeatable = true;
  return flag;
}

std::vector<Problem> read_problems(const Input& input) {
  std::vector<Problem> problems;
  for (const std::string& dims : input.all("--dims")) {
    for (const std::string& kind : input.all("--kind")) {
      for (const std::string& precision : input.all("--precision")) {
        problems.push_back({parse_dims(dims), kind_of(kind), precision_of(precision)});
      }
    }
  }
  return problems;
}

void apply_setting(Options& options, const std::string& setting) {
  const std::size_t equals = setting.find('=');
  if (equals == std::string::npos) {
    refuse("'{}' is not a setting. Write key=value, as in backend=p2p.", setting);
  }
  options.set(setting.substr(0, equals), setting.substr(equals + 1));
}

Options read_settings(const Input& input, Options options) {
  for (const std::string& setting : input.all("--set")) {
    apply_setting(options, setting);
  }
  return options;
}

Options read_options(const Input& input) {
  const std::string device = devices().at(input.choice("--device", devices()));
  const bool cuda = device == "auto" ? all_ranks_see_a_gpu() : device == "cuda";
  Options options = read_settings(input, {.device = cuda ? Device::cuda : Device::cpu});
  if (device != "auto" && name_of(options.device) != device) {
    refuse("--device {} contradicts --set device={}. Give one of them.", device, name_of(options.device));
  }
  if (options.device == Device::cuda) {
    select_gpu(world());
  }
  return options;
}

std::string name_of(Kind kind) { return kinds().at(static_cast<std::size_t>(kind)); }
std::string name_of(Precision precision) { return precisions().at(static_cast<std::size_t>(precision)); }
std::string name_of(Device device) { return devices().at(static_cast<std::size_t>(device)); }

std::string name_of(const Problem& problem) {
  return dims_text(problem.dims) + " " + name_of(problem.kind) + " " + name_of(problem.precision);
}

Json::Members json_of(const Problem& problem) {
  return {{"dims", problem.dims}, {"kind", name_of(problem.kind)}, {"precision", name_of(problem.precision)}};
}

}  // namespace dtfft::cli
