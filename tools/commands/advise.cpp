#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <dtfft/advise.hpp>
#include <dtfft/system.hpp>
#include <nlohmann/json.hpp>

#include "cli/output.hpp"
#include "cli/ranks.hpp"
#include "cli/spec.hpp"
#include "commands/commands.hpp"

namespace dtfft::cli {
namespace {

constexpr std::string_view axis_names = "xyz";
constexpr double most_whole_bytes = 0x1p62;  // Advice goes beyond what an Index holds.

std::array<bool, 3> read_fixed(const AdviseFlags& flags, std::size_t axes) {
  std::array<bool, 3> fixed{};
  fixed.fill(flags.keep_size);
  for (const char letter : flags.fixed) {
    const std::size_t axis = std::string_view("xyzXYZ").find(letter);
    if (axis != std::string_view::npos && axis % 3 < axes) {
      fixed[axis % 3] = true;
    } else if (letter != ',' && letter != ' ') {
      refuse("--fixed is '{}', but takes letters from '{}'.", flags.fixed, axis_names.substr(0, axes));
    }
  }
  return fixed;
}

Index read_max_memory(const AdviseFlags& flags) {
  if (!flags.max_memory) {
    return 0;
  }
  try {
    const Index bytes = Options{}.set("max_workspace", *flags.max_memory).max_workspace.value_or(0);
    if (bytes > 0) {
      return bytes;
    }
  } catch (const Error&) {  // Its message names another option.
  }
  refuse("--max-memory is '{}', but takes a number of bytes above 0, such as 16GiB.", *flags.max_memory);
}

bool read_dealias(const AdviseFlags& flags) {
  for (const std::string& setting : flags.settings) {
    if (with_settings({}, {setting}).modes != Dims{two_thirds}) {
      refuse("--set is '{}', but advise takes only modes=2/3. Use 'dtfft plan' to try other options on a size.",
             setting);
    }
  }
  return !flags.settings.empty();
}

/// Only measuring starts MPI.
Device read_device(const AdviseFlags& flags) {
  if (flags.device == "cpu" && flags.gpu) {
    refuse("--device cpu contradicts --gpu {}. Give one of them.", *flags.gpu);
  }
  const bool asked = flags.device == "cuda" || flags.gpu;
  if (!asked && (flags.device == "cpu" || !(flags.measure ? all_ranks_see_a_gpu() : gpu_count() > 0))) {
    return Device::cpu;
  }
  if (flags.measure) {
    select_gpu(world());
  }
  return Device::cuda;
}

AdviceOptions read_advice_options(const AdviseFlags& flags) {
  AdviceOptions options = flags.options;
  options.device = read_device(flags);
  options.max_memory = read_max_memory(flags);
  options.fixed = read_fixed(flags, flags.spec.dims.size());
  options.dealias = read_dealias(flags);
  options.machine.gpu = flags.gpu.value_or("");
  const int present = flags.measure ? rank_count() : 1;
  options.machine.ranks = flags.ranks.value_or(present);
  if (flags.measure && options.machine.ranks != present) {
    refuse("--measure runs on the {} ranks at hand, not on --ranks {}. Launch it with mpirun -n {}.", present,
           options.machine.ranks, options.machine.ranks);
  }
  return options;
}

/// "2^3*5*13". Factors above a million are left whole, so that no length takes long.
std::string factors_text(Index length) {
  std::vector<std::string> factors;
  for (Index prime = 2; prime <= 1000000 && prime * prime <= length; ++prime) {
    int exponent = 0;
    for (; length % prime == 0; length /= prime) {
      ++exponent;
    }
    if (exponent > 0) {
      factors.push_back(exponent == 1 ? std::to_string(prime) : fmt::format("{}^{}", prime, exponent));
    }
  }
  if (length > 1 || factors.empty()) {
    factors.push_back(std::to_string(length));
  }
  return fmt::format("{}", fmt::join(factors, "*"));
}

std::string memory_text(double bytes) {
  return bytes < most_whole_bytes ? bytes_text(static_cast<Index>(bytes)) : fmt::format("{:.3g} B", bytes);
}

std::string order_text(const Candidate& size) {
  std::string order;
  for (std::size_t axis = 0; axis < size.dims.size(); ++axis) {
    order += axis_names[static_cast<std::size_t>(size.axes[axis])];
  }
  return order;
}

Json candidate_json(const Candidate& size) {
  Json members{{"dims", size.dims},
               {"order", order_text(size)},
               {"change_percent", size.change},
               {"memory_bytes", size.memory_bytes < most_whole_bytes ? Json(static_cast<Index>(size.memory_bytes))
                                                                     : Json(size.memory_bytes)},
               {"sub_batches", size.sub_batches},
               {"batch", size.batch},
               {"predicted_seconds", size.predicted_seconds},
               {"speedup", size.speedup}};
  if (size.measured_seconds > 0) {
    members["measured_seconds"] = size.measured_seconds;
  }
  return members;
}

std::vector<std::string> row_of(const Candidate& size, const Candidate& given, const AdviceOptions& options) {
  std::vector<std::string> factors;
  std::transform(size.dims.begin(), size.dims.end(), std::back_inserter(factors), factors_text);
  std::vector<std::string> row{dims_text(size.dims) + (size.dims == given.dims ? " (as given)" : ""),
                               fmt::format("{}", fmt::join(factors, " x "))};
  if (options.reorder) {
    row.push_back(order_text(size));
  }
  if (options.batch > 1) {
    row.push_back(fmt::format("{} of {}", size.sub_batches, size.batch));
  }
  const bool timed = size.measured_seconds > 0;
  row.insert(row.end(), {fmt::format("{:+.1f}%", size.change), memory_text(size.memory_bytes),
                         seconds_text(timed ? size.measured_seconds : size.predicted_seconds),
                         fmt::format("{:.2f}", size.speedup)});
  return row;
}

std::string advice_text(const Advice& advice, const AdviceOptions& options) {
  const Candidate& given = advice.given;
  const bool timed = advice.candidates.front().measured_seconds > 0;
  Table table{{"size", "factors"}};
  if (options.reorder) {
    table[0].emplace_back("order");
  }
  if (options.batch > 1) {
    table[0].emplace_back("calls");
  }
  table[0].insert(table[0].end(), {"change", "memory/rank", timed ? "measured" : "predicted", "speed-up"});
  bool listed = false;
  for (const Candidate& size : advice.candidates) {
    table.push_back(row_of(size, given, options));
    listed = listed || size.dims == given.dims;
  }
  if (!listed) {
    table.push_back(row_of(given, given, options));
  }
  const Dims& best = advice.candidates.front().dims;
  return table_text(table, 2) +
         (timed && given.measured_seconds == 0
              ? "\nThe size as given did not fit the memory, so its time and the speed-ups are predictions.\n"
              : "") +
         (best == given.dims ? "\nKeep the size as given.\n" : fmt::format("\nUse {}.\n", dims_text(best)));
}

}  // namespace

void run_advise(const AdviseFlags& flags) {
  const auto& [dims, kind, precision] = flags.spec;
  AdviceOptions options = read_advice_options(flags);
  const bool assumed = !flags.measure && assume_typical_nodes(options.machine, options.device);
  ProgressBar bar;
  options.progress = std::ref(bar);
  const bool measure = flags.measure;
  const Advice advice =
      measure ? advise_measured(world(), dims, kind, precision, options) : advise(dims, kind, precision, options);
  bar.clear();
  if (flags.json) {
    std::vector<Json> candidates;
    std::transform(advice.candidates.begin(), advice.candidates.end(), std::back_inserter(candidates), candidate_json);
    Json results{{"kind", name_of(kind)},
                 {"precision", name_of(precision)},
                 {"device", name_of(options.device)},
                 {"ranks", options.machine.ranks},
                 {"measured", measure},
                 {"given", candidate_json(advice.given)},
                 {"candidates", candidates}};
    if (assumed) {
      results["assumed_ranks_per_node"] = options.machine.ranks_per_node;
    }
    return print(json_document(results));
  }
  print(
      fmt::format("{}, {} precision, on {}, ranks: {}{}\n\n", name_of(kind), name_of(precision),
                  measure || options.machine.gpu.empty() ? name_of(options.device) : options.machine.gpu,
                  options.machine.ranks,
                  assumed ? fmt::format(", per node: {}{}", options.machine.ranks_per_node, assumed_nodes_note) : "") +
      advice_text(advice, options));
}

}  // namespace dtfft::cli
