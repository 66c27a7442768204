#include "kernels/fft/gpu/line_choice.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "support/text.hpp"

namespace dtfft::detail {

std::string to_text(const LineChoice& choice) {
  const std::string cluster = choice.cluster > 1 ? fmt::format("@{}", choice.cluster) : "";
  return fmt::format("fft:{}:{}x{}/{}{}", fmt::join(choice.radices, "*"), choice.threads, choice.lines, choice.resident,
                     cluster);
}

std::optional<LineChoice> parse_line_choice(std::string_view text) {
  constexpr Index largest_number = 1024;
  std::vector<int> numbers;
  for (const std::string_view word : split(text.substr(text.find(':') + 1), "*:x/@")) {
    const Index number = parse_integer(word).value_or(0);
    if (number < 1 || number > largest_number) {
      return std::nullopt;
    }
    numbers.push_back(static_cast<int>(number));
  }
  if (text.find('@') == std::string_view::npos) {
    numbers.push_back(1);
  }
  if (numbers.size() < 5) {
    return std::nullopt;
  }
  const auto geometry = numbers.end() - 4;
  const LineChoice choice{{numbers.begin(), geometry}, geometry[0], geometry[1], geometry[2], geometry[3]};
  return to_text(choice) == text ? std::optional(choice) : std::nullopt;
}

}  // namespace dtfft::detail
