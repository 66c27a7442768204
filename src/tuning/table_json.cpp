#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <nlohmann/json.hpp>

#include "support/fail.hpp"
#include "support/text.hpp"
#include "support/utf16.hpp"
#include "tuning/table.hpp"

namespace dtfft::detail {
namespace {

using Json = nlohmann::json;
using OrderedJson = nlohmann::ordered_json;  // For writing alone: it takes quadratic time to read a large object.

constexpr std::string_view table_format = "dtfft tuning table";
constexpr int table_version = 1;
constexpr std::pair<Precision, const char*> wisdom_names[] = {{Precision::float64, "double"},
                                                              {Precision::float32, "single"}};

/// FFTW aborts on some damaged wisdom, so it is never shown any.
std::string wisdom_checksum(std::string_view text) { return hash_text(trim(text)); }

Json parse_json(std::string_view bytes) {
  return is_utf16(bytes) ? Json::parse(utf16_units(bytes)) : Json::parse(bytes);
}

const Json::array_t& list_at(const Json& object, const char* name) {
  const Json& member = object.at(name);
  if (!member.is_array()) {
    fail(ErrorCode::io, "is damaged: \"{}\" is not a list.", name);
  }
  return member.get_ref<const Json::array_t&>();
}

TableRow row_from(const Json& json) {
  TableRow row;
  json.at("choice").get_to(row.key.choice);
  json.at("architecture").get_to(row.key.architecture);
  json.at("exact").get_to(row.key.exact);
  json.at("source").get_to(row.key.source);
  for (const Json& size : list_at(json, "sizes")) {
    if (!size.is_number_unsigned() || size.get<Index>() < 0) {
      fail(ErrorCode::io, "is damaged: a size is not a whole number from 0 to 2^63.");
    }
    row.key.sizes.push_back(size.get<Index>());
  }
  for (const Json& entry : list_at(json, "ranking")) {
    row.ranking.push_back({entry.at("value").get<std::string>(), entry.value("seconds", 0.0)});
  }
  return row;
}

std::string wisdom_from(const Json& json) {
  std::string text;
  for (const Json& line : list_at(json, "lines")) {
    text += line.get<std::string>() + '\n';
  }
  if (json.at("checksum").get<std::string>() != wisdom_checksum(text)) {
    fail(ErrorCode::io, "is damaged: its wisdom does not match the checksum.");
  }
  return text;
}

TunedTable table_from(const Json& json) {
  if (!json.contains("format") || json.at("format") != Json(table_format)) {
    fail(ErrorCode::io, "is not a {}.", table_format);
  }
  if (const auto version = json.at("version").get<double>(); version != table_version) {
    fail(ErrorCode::io, "has format version {}, and this release reads version {}.", version, table_version);
  }
  TunedTable table;
  for (const Json& row : list_at(json, "rows")) {
    table.rows.push_back(row_from(row));
  }
  for (const auto& [precision, name] : wisdom_names) {
    if (json.contains("wisdom") && json.at("wisdom").contains(name)) {
      table.wisdom[precision] = wisdom_from(json.at("wisdom").at(name));
    }
  }
  return table;
}

/// Four digits, since more would be noise.
double rounded_seconds(double seconds) {
  const std::string text = fmt::format("{:.4g}", std::clamp(seconds, 0.0, 1e9));
  double rounded = 0;
  std::from_chars(text.data(), text.data() + text.size(), rounded);
  return rounded;
}

OrderedJson row_json(const TableRow& row) {
  OrderedJson ranking = OrderedJson::array();
  for (const TimedValue& entry : row.ranking) {
    ranking.push_back({{"value", entry.value}, {"seconds", rounded_seconds(entry.seconds)}});
  }
  return {{"choice", row.key.choice}, {"architecture", row.key.architecture},
          {"sizes", row.key.sizes},   {"source", row.key.source},
          {"exact", row.key.exact},   {"ranking", ranking}};
}

OrderedJson wisdom_json(std::string_view wisdom) {
  return {{"checksum", wisdom_checksum(wisdom)}, {"lines", split(trim(wisdom), "\n")}};
}

}  // namespace

TunedTable parse_table(std::string_view bytes) {
  try {
    return table_from(parse_json(bytes));
  } catch (const Json::exception& error) {
    // The message has a code in front, and may end in any amount of the file's own bytes.
    std::string_view cause = error.what();
    cause.remove_prefix(cause.find(' ') + 1);
    fail(ErrorCode::io, "is damaged, or is not a {}: {}.", table_format,
         cause.substr(0, std::min<std::size_t>(cause.find("; last read"), 160)));
  }
}

std::string table_text(const TunedTable& table) {
  std::map<decltype(problem_of(TuningKey{})), const TableRow*> sorted;
  for (const TableRow& row : table.rows) {
    sorted.emplace(problem_of(row.key), &row);
  }
  OrderedJson rows = OrderedJson::array();
  for (const auto& entry : sorted) {
    rows.push_back(row_json(*entry.second));
  }
  OrderedJson wisdom = OrderedJson::object();
  for (const auto& [precision, name] : wisdom_names) {
    if (const auto found = table.wisdom.find(precision); found != table.wisdom.end() && !trim(found->second).empty()) {
      wisdom[name] = wisdom_json(found->second);
    }
  }
  return OrderedJson{{"format", table_format}, {"version", table_version}, {"rows", rows}, {"wisdom", wisdom}}.dump(2) +
         '\n';
}

const TunedTable& builtin_table() {
  static constexpr char bytes[] = {
#include "builtin_table.inc"
  };
  static const TunedTable table = parse_table({bytes, sizeof bytes});
  return table;
}

}  // namespace dtfft::detail
