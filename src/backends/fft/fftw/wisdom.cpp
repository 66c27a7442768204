#include "backends/fft/fftw/wisdom.hpp"

#include <fmt/format.h>

#include <map>

#include "support/text.hpp"

namespace dtfft::detail {

/// FFTW's wisdom is a header line that names its build, a line per problem, and a closing line. Of a problem's line,
/// the part before the first '#' is the solution.
bool merge_fftw_wisdom(std::string& own, const std::string& other) {
  if (own.empty() && !other.empty()) {
    own = other;
    merge_fftw_wisdom(own, other);  // Sorts it.
    return true;
  }
  const auto ours = split(trim(own), "\n");
  const auto theirs = split(trim(other), "\n");
  if (ours.size() < 2 || ours.front() != theirs.front()) {
    return false;
  }
  std::map<std::string_view, std::string_view> by_problem;
  const auto add = [&](const std::vector<std::string_view>& lines) {
    for (std::size_t i = 1; i + 1 < lines.size(); ++i) {
      by_problem.emplace(lines[i].substr(std::min(lines[i].find('#'), lines[i].size())), lines[i]);
    }
    return by_problem.size();
  };
  const std::size_t known = add(ours);
  const bool grew = add(theirs) > known;
  std::string merged = fmt::format("{}\n", ours.front());
  for (const auto& entry : by_problem) {
    merged += fmt::format("{}\n", entry.second);
  }
  own = fmt::format("{}{}\n", merged, ours.back());
  return grew;
}

}  // namespace dtfft::detail
