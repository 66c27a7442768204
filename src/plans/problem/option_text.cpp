#include "plans/problem/option_text.hpp"

#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <limits>

#include "kernels/optimizer/kernel_report.hpp"
#include "support/names.hpp"

namespace dtfft::detail {
namespace {

using Text = std::string_view;

constexpr Index unlimited = std::numeric_limits<Index>::max();
constexpr Index largest_int = std::numeric_limits<int>::max();
constexpr Index most_chunks = 64;
constexpr Index most_threads = 1024;

Index parse_count(Text text, Text key, Index least, Index most) {
  const auto number = parse_integer(text);
  if (!number || *number < least || *number > most) {
    refuse("'{}' is not a value of {}. Use a whole number from {} to {}.", trim(text), key, least, most);
  }
  return *number;
}

std::string value_of(Text key) { return fmt::format("a value of {}", key); }

// How each type of value is read and written.

template <class Enum>
struct Named {
  static Enum read(Text text, Text key) { return parse_name<Enum>(text, value_of(key)); }
  static std::string write(Enum value, Text key) { return name_of(value, value_of(key)); }
};

struct Flag {
  static bool read(Text text, Text key) {
    return find_name(text, name_list("false", "true", "0", "1"), value_of(key)) % 2 == 1;
  }
  static std::string write(bool value, Text /*key*/) { return value ? "true" : "false"; }
};

template <class T, Index Most>
struct Count {
  static T read(Text text, Text key) { return static_cast<T>(parse_count(text, key, 1, Most)); }
  static std::string write(T value, Text /*key*/) { return std::to_string(value); }
};

struct Chunks {
  static int read(Text text, Text key) {
    return canonical_text(text) == "auto" ? 0 : Count<int, most_chunks>::read(text, key);
  }
  static std::string write(int value, Text /*key*/) { return value == 0 ? "auto" : std::to_string(value); }
};

struct Widths {
  static Ghost read(Text text, Text key) {
    const auto sides = split(text, ":");
    if (sides.size() > 2) {
      refuse("'{}' is not a value of {}. Use a width, or low:high.", trim(text), key);
    }
    return {parse_count(sides.front(), key, 0, largest_int), parse_count(sides.back(), key, 0, largest_int)};
  }
  static std::string write(Ghost value, Text /*key*/) { return fmt::format("{}:{}", value.low, value.high); }
};

template <class Entry>
struct PerAxis {
  static auto read(Text text, Text key) {
    const auto entries = split(text, ",");
    std::vector<decltype(Entry::read(text, key))> values;
    values.reserve(entries.size());
    for (const Text entry : entries) {
      values.push_back(Entry::read(entry, key));
    }
    if (entries.size() < 2 || entries.size() > 3) {
      refuse("{} needs one entry per axis, two or three with commas between them, but '{}' has {}.", key, trim(text),
             entries.size());
    }
    return values;
  }
  static std::string write(const auto& values, Text key) {
    std::string text;
    for (const auto& value : values) {
      text += fmt::format("{}{}", text.empty() ? "" : ",", Entry::write(value, key));
    }
    return text;
  }
};

struct Extents {
  static Dims read(Text text, Text key) {
    try {
      return canonical_text(text) == "all" ? Dims{} : parse_dims(text);
    } catch (const Error& error) {
      refuse("{} takes all, or one size per axis: {}", key, error.what());
    }
  }
  static std::string write(const Dims& value, Text /*key*/) { return value.empty() ? "all" : dims_text(value); }
};

struct Modes {
  static Dims read(Text text, Text key) {
    const std::string folded = canonical_text(text);
    if (folded.find('/') == std::string::npos) {
      return Extents::read(text, key);
    }
    if (folded != "2/3") {
      refuse("'{}' is not a value of modes. Use all, 2/3, or one size per axis.", trim(text));
    }
    return {two_thirds};
  }
  static std::string write(const Dims& value, Text key) {
    return value == Dims{two_thirds} ? "2/3" : Extents::write(value, key);
  }
};

struct ProcessGrid {
  static Grid read(Text text, Text key) {
    refuse_thousands_separators(text);
    const std::string folded = canonical_text(text);
    const auto parts = split(folded, "x,");
    if (folded == "auto" || folded == "slab") {
      return folded == "slab" ? Grid::slab() : Grid{};
    }
    if (parts.size() != 2) {
      refuse("'{}' is not a value of grid. Use auto, slab, or PxQ as in 2x4.", trim(text));
    }
    return {Count<int, largest_int>::read(parts[0], key), Count<int, largest_int>::read(parts[1], key)};
  }
  static std::string write(Grid value, Text /*key*/) { return grid_text(value); }
};

struct KernelPin {
  static std::string read(Text text, Text /*key*/) { return checked_kernel_pin(text); }
  static std::string write(const std::string& value, Text /*key*/) { return value; }
};

/// Of a unit in lower case. NaN for an unknown one.
double bytes_in(Text unit) {
  if (unit.empty() || unit == "b") {
    return 1;
  }
  const std::size_t prefix = Text("kmgt").find(unit.front());
  const Text suffix = unit.substr(1);
  if (prefix == Text::npos || !(suffix.empty() || suffix == "b" || suffix == "ib")) {
    return NAN;
  }
  return std::pow(suffix == "b" ? 1000 : 1024, prefix + 1);
}

struct Bytes {
  static Index read(Text text, Text key) {
    const std::string folded = canonical_text(text);
    if (folded == "unlimited") {
      return unlimited;
    }
    if (const auto exact = parse_integer(folded); exact && *exact >= 0) {
      return *exact;
    }
    double number = -1;
    const char* const end = folded.data() + folded.size();
    const char* const rest = std::from_chars(folded.data(), end, number).ptr;
    const Text unit(rest, static_cast<std::size_t>(end - rest));
    const double bytes = number * bytes_in(unit);
    if (!(bytes >= 0 && bytes < 0x1p62)) {
      refuse("'{}' is not a value of {}. Use unlimited, or bytes as in 500000, 64MB or 1.5GiB.", trim(text), key);
    }
    return static_cast<Index>(bytes);
  }
  static std::string write(Index value, Text /*key*/) {
    return value == unlimited ? "unlimited" : std::to_string(value);
  }
};

struct Path {
  static std::string read(Text text, Text key) {
    if (text.find('\0') != Text::npos) {
      refuse("the path for {} contains a null character.", key);
    }
    return canonical_text(text) == "none" ? "" : std::string(trim(text));
  }
  static std::string write(const std::string& value, Text /*key*/) { return value.empty() ? "none" : value; }
};

struct Key {
  Text name;
  void (*set)(Options&, Text value, Text key);
  std::string (*get)(const Options&, Text key);
  bool (*is_set)(const Options&) = nullptr;  ///< For the keys that the environment may set.
  Text fallback{};
};

template <auto Member, class Codec>
constexpr Key key(Text name) {
  return {name, [](Options& options, Text value, Text key_name) { options.*Member = Codec::read(value, key_name); },
          [](const Options& options, Text key_name) { return Codec::write(options.*Member, key_name); }};
}

template <auto Member, class Codec>
constexpr Key environment_key(Text name, Text fallback) {
  return {name, [](Options& options, Text value, Text key_name) { options.*Member = Codec::read(value, key_name); },
          [](const Options& options, Text key_name) { return Codec::write((options.*Member).value(), key_name); },
          [](const Options& options) { return (options.*Member).has_value(); }, fallback};
}

constexpr std::array keys{
    key<&Options::device, Named<Device>>("device"),
    key<&Options::normalize, Named<Normalize>>("normalize"),
    key<&Options::transforms, PerAxis<Named<Transform>>>("transforms"),
    key<&Options::batch, Count<Index, largest_int>>("batch"),
    key<&Options::spectrum, Named<Spectrum>>("spectrum"),
    key<&Options::order, Named<MemoryOrder>>("order"),
    key<&Options::modes, Modes>("modes"),
    key<&Options::nyquist, Named<Nyquist>>("nyquist"),
    key<&Options::support, Extents>("support"),
    key<&Options::multiplier, Named<Multiplier>>("multiplier"),
    key<&Options::ghost, PerAxis<Widths>>("ghost"),
    key<&Options::pencil_ghost, PerAxis<Widths>>("pencil_ghost"),
    key<&Options::periodic, PerAxis<Flag>>("periodic"),
    key<&Options::in_place, Flag>("in_place"),
    key<&Options::grow_layouts, Flag>("grow_layouts"),
    key<&Options::preserve_input, Flag>("preserve_input"),
    key<&Options::workspace, Named<Workspace>>("workspace"),
    key<&Options::wire, Named<Wire>>("wire"),
    environment_key<&Options::grid, ProcessGrid>("grid", "auto"),
    environment_key<&Options::backend, Named<Backend>>("backend", "auto"),
    environment_key<&Options::gpu_aware_mpi, Named<GpuAwareMpi>>("gpu_aware_mpi", "auto"),
    environment_key<&Options::engine, Named<Engine>>("engine", "auto"),
    environment_key<&Options::kernel, KernelPin>("kernel", "auto"),
    environment_key<&Options::fusion, Named<Fusion>>("fusion", "auto"),
    environment_key<&Options::chunks, Chunks>("chunks", "auto"),
    environment_key<&Options::graph, Named<Graph>>("graph", "auto"),
    environment_key<&Options::effort, Named<Effort>>("effort", "estimate"),
    environment_key<&Options::threads, Count<int, most_threads>>("threads", "1"),
    environment_key<&Options::max_workspace, Bytes>("max_workspace", "unlimited"),
    environment_key<&Options::tuning_file, Path>("tuning_file", "none"),
    environment_key<&Options::kernel_cache, Path>("kernel_cache", "none"),
    environment_key<&Options::log, Named<Log>>("log", "off"),
    environment_key<&Options::check, Flag>("check", "true"),
};

const Key& key_named(Text name) {
  std::array<Text, keys.size()> valid;
  std::transform(keys.begin(), keys.end(), valid.begin(), [](const Key& entry) { return entry.name; });
  return keys[find_name(name, valid, "an option")];
}

std::string variable_for(Text name) {
  std::string variable = "DTFFT_";
  for (const char c : name) {
    variable += c == '_' ? c : static_cast<char>(c - 'a' + 'A');
  }
  return variable;
}

/// What the environment says about an option that the program left to it, or an empty text.
Text value_from_environment(const Key& entry, const Options& given) {
  if (entry.is_set == nullptr || entry.is_set(given)) {
    return "";
  }
  const char* const value = std::getenv(variable_for(entry.name).c_str());
  return value == nullptr ? "" : trim(value);
}

/// Why a variable that starts with DTFFT_ sets nothing, or an empty text if it does.
std::string why_ignored(Text variable) {
  if (variable == "DTFFT_INSTRUCTIONS") {  // The CPU's kernels read it.
    return "";
  }
  std::vector<std::string> valid;
  for (const Key& entry : keys) {
    if (entry.is_set != nullptr) {
      valid.push_back(variable_for(entry.name));
    } else if (variable == variable_for(entry.name)) {
      return fmt::format("only the program can set the option {}", entry.name);
    }
  }
  if (std::ranges::count(valid, variable) > 0) {
    return "";
  }
  return "it is none of " + listed(valid);
}

}  // namespace

std::string grid_text(Grid grid) {
  if (grid == Grid::slab()) {
    return "slab";
  }
  return grid == Grid{} ? "auto" : fmt::format("{}x{}", grid.p, grid.q);
}

Options without_environment(Options options) {
  for (const Key& entry : keys) {
    if (entry.is_set != nullptr && !entry.is_set(options)) {
      entry.set(options, entry.fallback, entry.name);
    }
  }
  return options;
}

Options with_environment(Options options) {
  for (const Key& entry : keys) {
    if (entry.is_set == nullptr || entry.is_set(options)) {
      continue;
    }
    const Text value = value_from_environment(entry, options);
    try {
      entry.set(options, value.empty() ? entry.fallback : value, entry.name);
    } catch (const Error& error) {
      fail(error.code(), "{}: {}", variable_for(entry.name), error.what());
    }
  }
  options.kernel = checked_kernel_pin(options.kernel.value());
  return options;
}

std::string variables_in_use(const Options& given) {
  std::string lines;
  for (const Key& entry : keys) {
    if (const Text value = value_from_environment(entry, given); !value.empty()) {
      lines += fmt::format("{}={}\n", variable_for(entry.name), value);
    }
  }
  return lines;
}

Error naming_variables(const Error& error, std::string_view variables) {
  std::string message = error.what();
  const std::vector<Text> words = split(error.what(), " =',.:");
  for (const Text line : split(variables, "\n")) {
    const auto is_named = [&](const Key& entry) {
      return line.starts_with(variable_for(entry.name) + "=") && std::ranges::count(words, entry.name) > 0;
    };
    if (std::ranges::any_of(keys, is_named)) {
      message += fmt::format(" The environment sets {}.", line);
    }
  }
  return {error.code(), message};
}

std::vector<std::string> ignored_variables() {
  std::vector<std::string> sentences;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const Text variable = split(*entry, "=").front();
    if (!canonical_text(variable).starts_with("dtfft_")) {
      continue;
    }
    if (const std::string reason = why_ignored(variable); !reason.empty()) {
      sentences.push_back(fmt::format("The variable {} is ignored, since {}.", variable, reason));
    }
  }
  std::ranges::sort(sentences);
  return sentences;
}

std::vector<std::pair<std::string, std::string>> option_texts(const Options& options) {
  std::vector<std::pair<std::string, std::string>> texts;
  Options read_back;
  for (const Key& entry : keys) {
    texts.emplace_back(entry.name, entry.get(options, entry.name));
    entry.set(read_back, texts.back().second, entry.name);
  }
  return texts;
}

void set_option(Options& options, std::string_view key, std::string_view value) {
  const Key& entry = key_named(key);
  entry.set(options, value, entry.name);
}

std::string option_text(const Options& options, std::string_view key) {
  const Key& entry = key_named(key);
  return entry.is_set == nullptr || entry.is_set(options) ? entry.get(options, entry.name) : "";
}

}  // namespace dtfft::detail
