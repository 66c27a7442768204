#include "cli/output.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <dtfft/error.hpp>
#include <nlohmann/json.hpp>
#include <utility>

#include "cli/ranks.hpp"

namespace dtfft::cli {
namespace {

constexpr int json_format_version = 1;
constexpr int bar_width = 24;
constexpr const char* erase_line = "\r\033[K";

}  // namespace

void print(std::string_view text) {
  if (is_root() && (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0)) {
    throw Error(ErrorCode::io, "standard output cannot be written.");
  }
}

std::string seconds_text(double seconds) {
  constexpr std::array units{"s", "ms", "us"};
  std::size_t unit = 0;
  for (; seconds < 1 && unit + 1 < units.size(); ++unit) {
    seconds *= 1000;
  }
  return fmt::format("{:.{}f} {}", seconds, seconds < 10 ? 2 : 1, units.at(unit));
}

std::string alternatives_text(const std::vector<std::string>& words) { return detail::listed(words); }

std::string table_text(const Table& table, std::size_t text_columns) {
  std::vector<std::size_t> widths;
  for (const auto& row : table) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t c = 0; c < row.size(); ++c) {
      widths[c] = std::max(widths[c], row[c].size());
    }
  }
  std::string text;
  for (const auto& row : table) {
    std::string line;
    for (std::size_t c = 0; c < row.size(); ++c) {
      const std::string padding(widths[c] - row[c].size(), ' ');
      line += (c < text_columns ? row[c] + padding : padding + row[c]) + "  ";
    }
    text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  }
  return text;
}

std::string json_document(const Json& members) {
  Json document{{"format_version", json_format_version}};
  document.update(members);
  // The name of a file or a dataset need not be UTF-8.
  return document.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

void ProgressBar::operator()(std::string_view task, int done, int total) {
  const bool terminal = isatty(STDERR_FILENO) != 0;
  const auto now = std::chrono::steady_clock::now();
  if (!is_root() || (done < total && now - last_drawn_ < std::chrono::milliseconds(terminal ? 50 : 2000))) {
    return;
  }
  last_drawn_ = now;
  on_screen_ = terminal;
  const int filled = std::clamp(static_cast<int>(1.0 * bar_width * done / std::max(total, 1)), 0, bar_width);
  fmt::print(stderr, "{}[{:<{}}] {}/{} {}{}", terminal ? erase_line : "", std::string(filled, '#'), bar_width, done,
             total, task, terminal ? "" : "\n");
}

void ProgressBar::clear() {
  last_drawn_ = std::chrono::steady_clock::now();
  if (std::exchange(on_screen_, false)) {
    std::fputs(erase_line, stderr);
  }
}

}  // namespace dtfft::cli
