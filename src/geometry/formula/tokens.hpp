#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "support/fail.hpp"

namespace dtfft::detail {

/// A place in a text. Both count from 1, and a column is a character.
struct TextPlace {
  int line = 1;
  int column = 1;
};

TextPlace place_in(std::string_view text, std::size_t offset);

/// Throws for a fault in a formula's text.
template <class... Args>
[[noreturn]] void refuse_at(TextPlace place, fmt::format_string<Args...> format, Args&&... args) {
  refuse("line {}, column {} of the formula: {}", place.line, place.column,
         fmt::format(format, std::forward<Args>(args)...));
}

struct Token {
  enum class Type { name, number, symbol, end_of_statement, end_of_text };

  Type type;
  std::string text;
  TextPlace place;
  double value = 0;

  [[nodiscard]] bool is(std::string_view symbol) const { return type == Type::symbol && text == symbol; }

  /// As an error names it.
  [[nodiscard]] std::string described() const;
};

/// The last Token is the end of the text. A statement goes on after a line that ends in an operator or a comma, or
/// within parentheses.
std::vector<Token> tokens_of(std::string_view text);

}  // namespace dtfft::detail
