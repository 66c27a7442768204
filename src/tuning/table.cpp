#include "tuning/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <set>

#include "support/text.hpp"

namespace dtfft::detail {
namespace {

constexpr double out_of_reach = std::numeric_limits<double>::infinity();

double size_distance(const std::vector<Index>& a, const std::vector<Index>& b) {
  if (a.size() != b.size()) {
    return out_of_reach;
  }
  double sum = 0;
  for (std::size_t axis = 0; axis < a.size(); ++axis) {
    const auto [low, high] = std::minmax(a[axis], b[axis]);
    if (low == high) {
      continue;
    }
    if (low < 1 || high - low > low) {
      return out_of_reach;
    }
    sum += std::log2(static_cast<double>(high) / static_cast<double>(low));
  }
  return sum;
}

bool is_same_text(const std::string& a, const std::string& b) { return canonical_text(a) == canonical_text(b); }

bool is_current(const TableRow& row, const TuningKey& key) {
  return is_same_text(row.key.choice, key.choice) && is_same_text(row.key.source, key.source);
}

/// All of a key but its sizes, in the form in which typed values are compared.
std::map<std::string, std::string> named_parts(const TuningKey& key) {
  std::map<std::string, std::string> parts{{"choice", canonical_text(key.choice)},
                                           {"architecture", canonical_text(key.architecture)},
                                           {"source", canonical_text(key.source)}};
  for (const auto& [name, value] : key.exact) {
    parts.emplace(canonical_text(name), canonical_text(value));
  }
  return parts;
}

bool covers_architecture(const TunedTable& table, const TuningKey& key) {
  return std::ranges::any_of(table.rows, [&](const TableRow& row) {
    return is_current(row, key) && is_same_text(row.key.architecture, key.architecture);
  });
}

/// 90 for "sm_90".
std::optional<double> capability_of(std::string_view architecture) {
  const auto number = architecture.starts_with("sm_") ? parse_integer(architecture.substr(3)) : std::nullopt;
  return number ? std::optional(static_cast<double>(*number)) : std::nullopt;
}

/// Of two that are as near, the older: what it can run, a newer GPU can run too.
std::string nearest_architecture(const TunedTable& table, const TuningKey& key) {
  const auto own = capability_of(key.architecture);
  std::string nearest;
  std::pair least(out_of_reach, 0.0);
  for (const TableRow& row : table.rows) {
    if (const auto other = capability_of(row.key.architecture); own && other && is_current(row, key)) {
      if (const std::pair gap(std::abs(*other - *own), *other); gap < least) {
        least = gap;
        nearest = row.key.architecture;
      }
    }
  }
  return nearest;
}

}  // namespace

void TunedTable::put(TableRow row) {
  std::erase_if(rows, [&](const TableRow& old) { return problem_of(old.key) == problem_of(row.key); });
  rows.push_back(std::move(row));
}

bool TunedTable::complete_from(const TunedTable& other, const MergeWisdom& merge_wisdom) {
  const std::size_t known = rows.size();
  rows.reserve(known + other.rows.size());  // The set refers into the rows.
  std::set<decltype(problem_of(TuningKey{}))> problems;
  for (const TableRow& row : rows) {
    problems.insert(problem_of(row.key));
  }
  for (const TableRow& row : other.rows) {
    if (problems.insert(problem_of(row.key)).second) {
      rows.push_back(row);
    }
  }
  bool grew = rows.size() > known;
  for (const auto& [precision, text] : other.wisdom) {
    if (std::string& own = wisdom[precision]; merge_wisdom) {
      grew = merge_wisdom(own, text) || grew;
    } else if (own.empty() && !text.empty()) {
      own = text;
      grew = true;
    }
  }
  return grew;
}

const TableRow* TunedTable::nearest(const TuningKey& key) const {
  const TableRow* best = nullptr;
  double least = out_of_reach;
  const auto wanted = named_parts(key);
  for (const TableRow& row : rows) {
    if (const double distance = size_distance(row.key.sizes, key.sizes);
        distance < least && named_parts(row.key) == wanted) {
      least = distance;
      best = &row;
    }
  }
  return best;
}

std::vector<KeyDifference> differences(const TuningKey& found, const TuningKey& wanted) {
  std::map<std::string, std::pair<std::string, std::string>> parts;
  for (const auto& [name, value] : named_parts(found)) {
    parts[name].first = value;
  }
  for (const auto& [name, value] : named_parts(wanted)) {
    parts[name].second = value;
  }
  std::vector<KeyDifference> all;
  for (const auto& [name, values] : parts) {
    if (values.first != values.second) {
      all.push_back({name, values.first, values.second});
    }
  }
  return all;
}

std::vector<TableMatch> look_up(const TuningKey& key, const TunedTable& user, const TunedTable& builtin) {
  std::vector<TableMatch> matches;
  const auto add = [&](const TableRow* row, std::string_view table) {
    if (row != nullptr) {
      const bool same_sizes = row->key.sizes == key.sizes;
      const bool borrowed = !is_same_text(row->key.architecture, key.architecture);
      matches.push_back(
          {row, same_sizes && !borrowed,
           fmt::format("{}, {} row {}{}", table, same_sizes ? "exact" : "nearest", dims_text(row->key.sizes),
                       borrowed ? ", borrowed from " + row->key.architecture : "")});
    }
  };
  if (covers_architecture(user, key) || covers_architecture(builtin, key)) {
    add(user.nearest(key), "tuned table");
    add(builtin.nearest(key), "built-in tuned table");
  } else if (const std::string architecture = nearest_architecture(user, key); !architecture.empty()) {
    TuningKey lender = key;
    lender.architecture = architecture;
    add(user.nearest(lender), "tuned table");
  }
  return matches;
}

}  // namespace dtfft::detail
