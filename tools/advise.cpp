#include <fmt/format.h>

#include <algorithm>
#include <dtfft/advise.hpp>
#include <dtfft/system.hpp>

#include "commands.hpp"
#include "flags.hpp"
#include "output.hpp"
#include "ranks.hpp"

namespace dtfft::cli {
namespace {

constexpr std::string_view axis_names = "xyz";

std::array<bool, 3> read_fixed(const Input& input, std::size_t axes) {
  std::array<bool, 3> fixed{};
  fixed.fill(input.has("--keep-size"));
  for (const char letter : input.text("--fixed")) {
    const std::size_t axis = std::string_view("xyzXYZ").find(letter);
    if (axis != std::string_view::npos && axis % 3 < axes) {
      fixed[axis % 3] = true;
    } else if (letter != ',' && letter != ' ') {
      refuse("--fixed is '{}', but takes letters from '{}'.", input.text("--fixed"), axis_names.substr(0, axes));
    }
  }
  return fixed;
}

Index read_max_memory(const Input& input) {
  if (!input.has("--max-memory")) {
    return 0;
  }
  try {
    const Index bytes = Options{}.set("max_workspace", input.text("--max-memory")).max_workspace.value_or(0);
    if (bytes > 0) {
      return bytes;
    }
  } catch (const Error&) {  // Its message names another option.
  }
  refuse("--max-memory is '{}', but takes a number of bytes above 0, such as 16GiB.", input.text("--max-memory"));
}

/// Only measuring starts MPI.
Device read_device(const Input& input) {
  const std::size_t choice = input.choice("--device", {"cpu", "cuda", "auto"});
  if (choice == 0 && input.has("--gpu")) {
    refuse("--device cpu contradicts --gpu {}. Give one of them.", input.text("--gpu"));
  }
  if (!input.has("--measure")) {
    return choice == 1 || input.has("--gpu") || (choice == 2 && gpu_count() > 0) ? Device::cuda : Device::cpu;
  }
  if (choice == 1 || input.has("--gpu") || (choice == 2 && all_ranks_see_a_gpu())) {
    select_gpu(world());
    return Device::cuda;
  }
  return Device::cpu;
}

AdviceOptions read_advice_options(const Input& input, std::size_t axes) {
  AdviceOptions options{.device = read_device(input),
                        .batch = input.integer("--batch", 1),
                        .count = static_cast<int>(input.integer("--count", 1, 1000)),
                        .max_change = input.number("--max-change"),
                        .max_memory = read_max_memory(input),
                        .crop = input.has("--crop"),
                        .square = input.has("--square"),
                        .reorder = input.has("--reorder"),
                        .fixed = read_fixed(input, axes)};
  const int present = input.has("--measure") ? rank_count() : 1;
  options.machine.ranks = input.has("--ranks") ? static_cast<int>(input.integer("--ranks", 1)) : present;
  if (input.has("--measure") && options.machine.ranks != present) {
    refuse("--measure runs on the {} ranks at hand, not on --ranks {}. Launch it with mpirun -n {}.", present,
           options.machine.ranks, options.machine.ranks);
  }
  if (input.has("--ranks-per-node")) {
    options.machine.ranks_per_node = static_cast<int>(input.integer("--ranks-per-node", 1));
  }
  options.machine.gpu = input.text("--gpu");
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
  return bytes < 0x1p62 ? bytes_text(static_cast<Index>(bytes)) : fmt::format("{:.3g} B", bytes);
}

std::string order_text(const Candidate& size) {
  std::string order;
  for (std::size_t axis = 0; axis < size.dims.size(); ++axis) {
    order += axis_names[static_cast<std::size_t>(size.axes[axis])];
  }
  return order;
}

Json json_of(const Candidate& size) {
  Json::Members members{{"dims", size.dims},
                        {"order", order_text(size)},
                        {"change_percent", size.change},
                        {"memory_bytes", size.memory_bytes},
                        {"sub_batches", size.sub_batches},
                        {"batch", size.batch},
                        {"predicted_seconds", size.predicted_seconds},
                        {"speedup", size.speedup}};
  if (size.measured_seconds > 0) {
    members.emplace_back("measured_seconds", size.measured_seconds);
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

void run_advise(const Input& input) {
  const Dims dims = parse_dims(input.text("--dims"));
  const Kind kind = read_kind(input);
  const Precision precision = read_precision(input);
  AdviceOptions options = read_advice_options(input, dims.size());
  ProgressBar bar;
  options.progress = std::ref(bar);
  const bool measure = input.has("--measure");
  const Advice advice =
      measure ? advise_measured(world(), dims, kind, precision, options) : advise(dims, kind, precision, options);
  bar.clear();
  if (input.has("--json")) {
    std::vector<Json> candidates;
    std::transform(advice.candidates.begin(), advice.candidates.end(), std::back_inserter(candidates), json_of);
    return print(json_document({{"kind", name_of(kind)},
                                {"precision", name_of(precision)},
                                {"device", name_of(options.device)},
                                {"ranks", options.machine.ranks},
                                {"measured", measure},
                                {"given", json_of(advice.given)},
                                {"candidates", candidates}}));
  }
  print(fmt::format("{}, {} precision, on {}, ranks: {}\n\n", name_of(kind), name_of(precision),
                    measure || options.machine.gpu.empty() ? name_of(options.device) : options.machine.gpu,
                    options.machine.ranks) +
        advice_text(advice, options));
}

}  // namespace

Command advise_command() {
  return {
      "advise",
      "Suggest nearby sizes that run faster",
      "Without --measure it needs no GPU and no cluster, and its times are predictions. A padded or cropped grid is\n"
      "another problem with another spectrum: docs/advisor.md says when that matters.\n\n"
      "  dtfft advise --dims 1021x769x257 --kind r2c --gpu h100\n"
      "  mpirun -n 4 dtfft advise --dims 509x509x509 --measure",
      {dims_flag(),
       kind_flag(),
       precision_flag(),
       device_flag(),
       {"--gpu", "v100|a100|h100", "Advise for this GPU, which need not be present"},
       {"--ranks", "N", "Count imbalance and exchanges on this many ranks"},
       {"--ranks-per-node", "K", "Ranks on each node; all on one by default"},
       {"--batch", "N", "Fields to transform", "1"},
       {"--count", "N", "The most sizes to list", "8"},
       {"--max-change", "PERCENT", "The largest change in the number of points", "20"},
       {"--max-memory", "BYTES", "Per rank, such as 16GiB; a larger batch is split"},
       {"--crop", "", "Shrink axes instead of growing them"},
       {"--square", "", "Give all axes the same length"},
       {"--fixed", "AXES", "Axes that keep their length, such as xz"},
       {"--keep-size", "", "Change no length: advise on order and batch only"},
       {"--reorder", "", "Let axes trade places"},
       {"--measure", "", "Time the best few, and the size as given, on the ranks at hand"},
       json_flag()},
      run_advise};
}

}  // namespace dtfft::cli
