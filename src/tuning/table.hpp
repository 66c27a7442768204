#pragma once

#include <map>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "tuning/decision.hpp"

namespace dtfft::detail {

/// What a table has at most one row for, and the order of rows in a file.
inline auto problem_of(const TuningKey& key) {
  return std::tie(key.choice, key.architecture, key.exact, key.sizes, key.source);
}

struct TimedValue {
  std::string value;
  double seconds = 0;
};

/// The outcome of one measurement.
struct TableRow {
  TuningKey key;
  std::vector<TimedValue> ranking;  ///< Best first.
};

/// A tuned table, with what an engine's own planner has measured, its wisdom, alongside.
struct TunedTable {
  std::vector<TableRow> rows;
  std::map<Precision, std::string> wisdom;

  /// Adds a row, in place of any other for the same problem. Stale rows stay, for the release that they serve.
  void put(TableRow row);

  /// Adds the rows and the wisdom for problems that this table lacks. Returns whether there were any.
  /// Without `merge_wisdom`, wisdom is taken only if there is none.
  bool complete_from(const TunedTable& other, const MergeWisdom& merge_wisdom = {});

  /// The row that is not stale and has the sizes nearest to the key's, within a factor of 2 on each axis, or null.
  /// Letter case and spaces do not count.
  [[nodiscard]] const TableRow* nearest(const TuningKey& key) const;
};

/// A part of a key, such as "source" or "ranks", in which a row is not what is wanted. A missing part is empty.
struct KeyDifference {
  std::string name;
  std::string found;
  std::string wanted;
};

/// Sizes, letter case and spaces do not count.
std::vector<KeyDifference> differences(const TuningKey& found, const TuningKey& wanted);

/// A row that applies to a key.
struct TableMatch {
  const TableRow* row = nullptr;
  bool exact = false;  ///< Measured at these sizes, on this architecture.
  std::string origin;  ///< For the log.
};

/// The nearest row of each table, in the order in which they count.
std::vector<TableMatch> look_up(const TuningKey& key, const TunedTable& user, const TunedTable& builtin);

/// Reads JSON in UTF-8 or UTF-16. An Error's message continues a sentence on the file: "is damaged: ...".
TunedTable parse_table(std::string_view bytes);

/// JSON in a fixed order, so that two files can be compared line by line.
std::string table_text(const TunedTable& table);

/// builtin_table.json, as it was when the library was built.
const TunedTable& builtin_table();

}  // namespace dtfft::detail
