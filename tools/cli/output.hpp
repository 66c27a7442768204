#pragma once

#include <chrono>
#include <dtfft/types.hpp>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "support/wording.hpp"

namespace dtfft::cli {

using detail::bytes_text;
using detail::dims_text;
using detail::shape_text;

/// Writes to standard output, on the root rank alone.
void print(std::string_view text);

std::string seconds_text(double seconds);                              ///< "12.3 ms"
std::string alternatives_text(const std::vector<std::string>& words);  ///< "a, b or c"

/// Rows of cells, the headings first.
using Table = std::vector<std::vector<std::string>>;

/// The first `text_columns` are aligned left, and the others right.
std::string table_text(const Table& table, std::size_t text_columns = 1);

/// Members stay in the order in which they were added. A number that is not finite is written as null.
using Json = nlohmann::ordered_json;

/// One JSON object and a line break: `format_version`, then the members.
std::string json_document(const Json& members);

/// A progress bar on the root rank's standard error. A log file gets a line now and then instead.
/// Hand it to the library as `options.progress = std::ref(bar)`.
class ProgressBar {
 public:
  ProgressBar() = default;
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { clear(); }

  void operator()(std::string_view task, int done, int total);

  /// Takes the bar off the terminal, so that other output can follow. A log file gets no new line for a while.
  void clear();

 private:
  std::chrono::steady_clock::time_point last_drawn_{};
  bool on_screen_ = false;
};

}  // namespace dtfft::cli
