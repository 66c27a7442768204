#include "support/text.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cstdint>

#include "support/fail.hpp"

namespace dtfft::detail {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// Lower case without the locale, which is the caller's.
std::string lower_with_x(std::string_view text) {
  constexpr std::string_view times = "×";
  std::string plain;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text.substr(i).starts_with(times)) {
      plain += 'x';
      i += times.size() - 1;
    } else {
      plain += text[i] >= 'A' && text[i] <= 'Z' ? static_cast<char>(text[i] - 'A' + 'a') : text[i];
    }
  }
  return plain;
}

}  // namespace

std::string canonical_text(std::string_view text) {
  std::string folded;
  bool after_space = false;
  for (const char c : lower_with_x(text)) {
    if (white_space.find(c) != std::string_view::npos) {
      after_space = true;
      continue;
    }
    if (after_space && is_digit(c) && !folded.empty() && is_digit(folded.back())) {
      folded += ' ';  // "1 2" must not become 12.
    }
    folded += c;
    after_space = false;
  }
  return folded;
}

std::string canonical_words(std::string_view text) {
  constexpr std::string_view signs = "=:+,";
  std::string words;
  for (const std::string_view typed : split(text, white_space)) {
    const std::string word = lower_with_x(typed);
    if (!word.empty() && !words.empty()) {
      const char before = words.back();
      const char after = word.front();
      const bool at_sign = signs.find(before) != std::string_view::npos || signs.find(after) != std::string_view::npos;
      const bool within_sizes = (is_digit(before) && after == 'x') || (before == 'x' && is_digit(after));
      words += at_sign || within_sizes ? "" : " ";
    }
    words += word;
  }
  return words;
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> parts;
  for (std::size_t end = 0; (end = text.find_first_of(separators)) != std::string_view::npos;) {
    parts.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  parts.push_back(text);
  return parts;
}

std::optional<Index> parse_integer(std::string_view text) {
  text = trim(text);
  Index value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc{} && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

void refuse_thousands_separators(std::string_view text) {
  const std::string canonical = canonical_text(text);
  const bool x_separates = canonical.find('x') != std::string::npos;
  for (const std::string_view between_xs : split(canonical, "x")) {
    const std::vector<std::string_view> groups = split(between_xs, ",");
    for (std::size_t i = 1; i < groups.size(); ++i) {
      const std::string_view before = groups[i - 1];
      const std::string_view after = groups[i];
      const bool grouped = before.size() <= 3 && !before.starts_with('0') && parse_integer(before) > 0 &&
                           after.size() == 3 && parse_integer(after) >= 0;
      if (grouped && (x_separates || after.starts_with('0'))) {
        refuse(
            "'{0}' is ambiguous: the comma in {1},{2} may separate thousands or two sizes. Write {1}{2} for one size, "
            "and put x between sizes, as in 1024x512.",
            trim(text), before, after);
      }
    }
  }
}

std::string hash_text(std::string_view bytes) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char byte : bytes) {
    hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  }
  return fmt::format("{:016x}", hash);
}

}  // namespace dtfft::detail

dtfft::Dims dtfft::parse_dims(std::string_view text) {
  detail::refuse_thousands_separators(text);
  const std::string folded = detail::canonical_text(text);
  const auto parts = detail::split(folded, folded.find('x') == std::string::npos ? "," : "x");
  Dims dims;
  for (const std::string_view part : parts) {
    const auto size = detail::parse_integer(part);
    if (!size || parts.size() > 3) {
      detail::refuse("'{}' is not a size. Give up to three whole numbers, as in 512x512x256.", text);
    }
    if (*size < 1) {
      detail::refuse("size {} in '{}' is below 1. Every axis needs at least one point.", *size, text);
    }
    dims.push_back(*size);
  }
  return dims;
}
