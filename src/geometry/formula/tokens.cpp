#include "geometry/formula/tokens.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "geometry/formula/formula_graph.hpp"
#include "support/wording.hpp"

namespace dtfft::detail {
namespace {

constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

/// With the no-break space, which comes with text that is copied from a web page.
constexpr std::array<std::string_view, 5> blanks{" ", "\t", "\v", "\f", "\xC2\xA0"};

/// Each with what it means, and the longer ones first. The first two are a typeset minus and times.
constexpr std::array<std::pair<std::string_view, std::string_view>, 20> symbols{{
    {"\xE2\x88\x92", "-"},
    {"\xC3\x97", "*"},
    {"**", "^"},
    {"<=", "<="},
    {">=", ">="},
    {"==", "=="},
    {"!=", "!="},
    {"+", "+"},
    {"-", "-"},
    {"*", "*"},
    {"/", "/"},
    {"^", "^"},
    {"<", "<"},
    {">", ">"},
    {"=", "="},
    {"(", "("},
    {")", ")"},
    {"[", "["},
    {"]", "]"},
    {",", ","},
}};

bool is_ascii_digit(char c) { return c >= '0' && c <= '9'; }
bool is_ascii_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }
bool continues_character(char c) { return (static_cast<unsigned char>(c) & 0xC0U) == 0x80U; }

std::string_view without_byte_order_mark(std::string_view text) {
  return text.substr(text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
}

/// Moves a place over the first byte of `rest`. A line ends in LF, CR or both.
void step_over(std::string_view rest, TextPlace& place) {
  if (rest[0] == '\n' || (rest[0] == '\r' && !rest.starts_with("\r\n"))) {
    place = {place.line + 1, 1};
  } else if (!continues_character(rest[0])) {
    ++place.column;
  }
}

class Tokenizer {
 public:
  explicit Tokenizer(std::string_view text) : rest_(without_byte_order_mark(text)) {}

  std::vector<Token> tokens() && {
    while (!rest_.empty()) {
      read_next();
    }
    tokens_.push_back({Token::Type::end_of_text, "", place_});
    return std::move(tokens_);
  }

 private:
  [[nodiscard]] char at(std::size_t offset) const { return offset < rest_.size() ? rest_[offset] : ' '; }

  void skip(std::size_t bytes) {
    for (; bytes > 0 && !rest_.empty(); --bytes) {
      step_over(rest_, place_);
      rest_.remove_prefix(1);
    }
  }

  void take(Token::Type type, std::size_t bytes, std::string_view text, double value = 0) {
    tokens_.push_back({type, std::string(text), place_, value});
    skip(bytes);
  }

  [[nodiscard]] bool statement_goes_on() const {
    const bool awaits_more = !tokens_.empty() && tokens_.back().type == Token::Type::symbol &&
                             !tokens_.back().is(")") && !tokens_.back().is("]");
    return open_parentheses_ > 0 || awaits_more;
  }

  void read_next() {
    const auto* const blank = std::ranges::find_if(blanks, [&](std::string_view b) { return rest_.starts_with(b); });
    const bool ends_line = rest_[0] == '\n' || rest_[0] == '\r';
    if (blank != blanks.end()) {
      skip(blank->size());
    } else if (rest_[0] == '#') {
      skip(rest_.find_first_of("\r\n"));
    } else if (ends_line && statement_goes_on()) {
      skip(1);
    } else if (ends_line || rest_[0] == ';') {
      take(Token::Type::end_of_statement, 1, ends_line ? "" : ";");
    } else if (is_ascii_letter(rest_[0])) {
      const std::size_t end = end_of_word(0);
      take(Token::Type::name, end, rest_.substr(0, end));
    } else if (is_ascii_digit(at(rest_[0] == '.' ? 1 : 0))) {
      read_number();
    } else {
      read_symbol();
    }
  }

  [[nodiscard]] std::size_t end_of_word(std::size_t end) const {
    while (is_ascii_letter(at(end)) || is_ascii_digit(at(end))) {
      ++end;
    }
    return end;
  }

  [[nodiscard]] std::size_t end_of_digits(std::size_t end) const {
    while (is_ascii_digit(at(end))) {
      ++end;
    }
    return end;
  }

  /// Its exponent may follow a d, as in Fortran.
  void read_number() {
    std::size_t end = end_of_digits(0);
    end = at(end) == '.' ? end_of_digits(end + 1) : end;
    std::string digits(rest_.substr(0, end));
    const std::size_t exponent = end + (at(end + 1) == '+' || at(end + 1) == '-' ? 2 : 1);
    if (std::string_view("eEdD").find(at(end)) != std::string_view::npos && is_ascii_digit(at(exponent))) {
      digits.append("e").append(rest_.substr(end + 1, end_of_digits(exponent) - end - 1));
      end = end_of_digits(exponent);
    }
    const std::string_view number = rest_.substr(0, end);
    if (is_ascii_letter(at(end))) {
      const std::string_view suffix = rest_.substr(end, end_of_word(end) - end);
      refuse_at(place_, "'{}{}' is not a number. Write {} alone, or a product such as {}*{}.", number, suffix, number,
                number, suffix == "j" ? "i" : suffix);
    }
    double value = 0;
    if (std::from_chars(digits.data(), digits.data() + digits.size(), value).ec != std::errc{}) {
      refuse_at(place_, "{} is beyond the range of a double. Use a number from 1e-307 to 1e308, or 0.", number);
    }
    take(Token::Type::number, end, number, value);
  }

  void read_symbol() {
    for (const auto& [spelling, meaning] : symbols) {
      if (rest_.starts_with(spelling)) {
        open_parentheses_ += (meaning == "(" ? 1 : 0) - (meaning == ")" ? 1 : 0);
        take(Token::Type::symbol, spelling.size(), meaning);
        return;
      }
    }
    refuse_character();
  }

  [[noreturn]] void refuse_character() const {
    const auto byte = static_cast<unsigned char>(rest_[0]);
    const std::size_t length = byte < 0x80 ? 1 : (byte < 0xE0 ? 2 : (byte < 0xF0 ? 3 : 4));
    const std::string_view character = rest_.substr(0, length);
    const bool is_whole = character.size() == length && std::ranges::all_of(character.substr(1), continues_character);
    const bool is_printable = (byte >= 0x20 && byte < 0x7F) || (byte >= 0xC2 && byte < 0xF5);
    if (!is_whole || !is_printable) {
      refuse_at(place_, "the byte 0x{:02X} is no text. Save the formula as UTF-8 or ASCII.", byte);
    }
    refuse_at(place_,
              "'{}' has no meaning here. A name has ASCII letters, digits and _, the operators are "
              "+ - * / ^ ** < <= > >= == !=, and # starts a comment.",
              character);
  }

  std::string_view rest_;
  TextPlace place_;
  int open_parentheses_ = 0;
  std::vector<Token> tokens_;
};

}  // namespace

TextPlace place_in(std::string_view text, std::size_t offset) {
  TextPlace place;
  for (std::size_t i = text.size() - without_byte_order_mark(text).size(); i < std::min(offset, text.size()); ++i) {
    step_over(text.substr(i), place);
  }
  return place;
}

std::string Token::described() const {
  if (type == Type::end_of_text) {
    return "the end of the text";
  }
  return text.empty() ? "the end of the line" : "'" + text + "'";
}

std::vector<Token> tokens_of(std::string_view text) {
  if (text.size() > most_formula_bytes) {
    refuse_at(place_in(text, most_formula_bytes), "the text has {} bytes, and the limit is {}. Split the formula.",
              text.size(), most_formula_bytes);
  }
  return Tokenizer(text).tokens();
}

}  // namespace dtfft::detail
