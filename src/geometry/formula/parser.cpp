#include "geometry/formula/parser.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "geometry/formula/expressions.hpp"
#include "support/names.hpp"
#include "support/text.hpp"

namespace dtfft::detail {
namespace {

bool begins_declaration(std::string_view word) { return word == "physical" || word == "spectral" || word == "number"; }

bool is_comparison(const Token& token) {
  return token.is("<") || token.is("<=") || token.is(">") || token.is(">=") || token.is("==") || token.is("!=");
}

class FormulaParser {
 public:
  FormulaParser(std::string_view text, FormulaSetting setting)
      : tokens_(tokens_of(text)), formula_{std::move(setting)}, expressions_(formula_) {}

  FormulaGraph parse() && {
    while (peek().type != Token::Type::end_of_text) {
      if (!ends_statement(peek())) {
        statement();
      }
      if (!ends_statement(peek())) {
        refuse_token("an operator or the end of the statement");
      }
      take();
    }
    collect_results();
    return std::move(formula_);
  }

 private:
  struct Name {
    Expression value;  ///< The latest.
    std::optional<int> argument{};
  };

  static bool ends_statement(const Token& token) {
    return token.type == Token::Type::end_of_statement || token.type == Token::Type::end_of_text;
  }

  [[nodiscard]] const Token& peek(std::size_t ahead = 0) const {
    return tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
  }

  const Token& take() {
    const Token& token = peek();
    ++next_;
    if (formula_.values.size() > most_formula_values) {
      refuse_at(token.place, "a formula may have {} different real values, and this one has more. Split it.",
                most_formula_values);
    }
    return token;
  }

  bool takes(std::string_view symbol) {
    const bool is_there = peek().is(symbol);
    next_ += is_there ? 1 : 0;
    return is_there;
  }

  bool takes_word(std::string_view word) {
    const bool is_there = peek().type == Token::Type::name && peek().text == word && peek(1).type == Token::Type::name;
    next_ += is_there ? 1 : 0;
    return is_there;
  }

  [[noreturn]] void refuse_token(std::string_view needed) const {
    refuse_at(peek().place, "here is {}, where {} must be.", peek().described(), needed);
  }

  void expect(std::string_view symbol, std::string_view needed) {
    if (!takes(symbol)) {
      refuse_token(needed);
    }
  }

  /// A name that the text gives a meaning to.
  const Token& take_own_name() {
    if (peek().type != Token::Type::name) {
      refuse_token("a name");
    }
    if (Expressions::is_built_in(peek().text) || begins_declaration(peek().text) || peek().text == "real") {
      refuse_at(peek().place, "'{}' has a meaning of its own in formulas. Choose another name.", peek().text);
    }
    return take();
  }

  void statement() {
    if (peek().type != Token::Type::name) {
      refuse_token("a declaration or 'name = value'");
    }
    if (begins_declaration(peek().text) && !peek(1).is("=")) {
      declarations();
    } else {
      assignment();
    }
  }

  // Declarations.

  void declarations() {
    const std::string& word = take().text;
    Declaration common{.name = "", .space = word == "spectral" ? Space::spectral : Space::physical};
    if (word == "number") {
      common.type = Declaration::Type::number;
    } else {
      common.is_complex = !takes_word("real") && formula_.setting.is_complex(common.space);
    }
    do {
      declare(common);
    } while (takes(","));
    if (!ends_statement(peek())) {
      refuse_token("',' or the end of the declaration");
    }
  }

  void declare(Declaration declared) {
    const Token& name = take_own_name();
    if (names_.contains(name.text)) {
      refuse_at(name.place, "'{}' is there already. Declare each name once, before it is used.", name.text);
    }
    const auto index = static_cast<int>(formula_.declarations.size());
    if (index == most_formula_names) {
      refuse_at(name.place, "a formula may declare {} names, and this is one more. Split it.", most_formula_names);
    }
    declared.name = name.text;
    if (takes("[")) {
      if (declared.is_on_host()) {
        read_bins(declared);
      } else {
        read_table(declared, name);
      }
      expect("]", "']'");
    }
    formula_.declarations.push_back(std::move(declared));
    names_[name.text] = {expressions_.argument(index), index};
  }

  void read_bins(Declaration& declared) {
    const double count = peek().value;
    if (peek().type != Token::Type::number || count < 1 || count != std::floor(count)) {
      refuse_token("a whole number of bins from 1 on");
    }
    if (count > static_cast<double>(most_formula_bins - bins_)) {
      refuse_at(peek().place, "a formula may have {} bins in all, and this one has more. Use fewer.",
                most_formula_bins);
    }
    declared.type = Declaration::Type::bins;
    declared.count = static_cast<Index>(take().value);
    bins_ += declared.count;
  }

  void read_table(Declaration& declared, const Token& name) {
    const bool is_local = takes_word("local");
    declared.type = is_local ? Declaration::Type::local_table : Declaration::Type::table;
    if (!is_local && declared.is_complex) {
      refuse_at(name.place, "a table has real entries. Declare it as '{} real {}[...]'.", name_of(declared.space),
                name.text);
    }
    do {
      const int axis = peek().text.size() == 1 ? peek().text[0] - 'x' : -1;
      if (axis < 0 || axis >= formula_.setting.dimensions || std::ranges::count(declared.axes, axis) > 0) {
        refuse_token(formula_.setting.dimensions == 2 ? "one of the axes x and y" : "one of the axes x, y and z");
      }
      declared.axes.push_back(axis);
      take();
    } while (is_local && takes(","));
  }

  // Assignments.

  [[nodiscard]] const Declaration* declaration_of(const std::string& name) const {
    const auto found = names_.find(name);
    if (found == names_.end() || !found->second.argument) {
      return nullptr;
    }
    return &formula_.declarations[*found->second.argument];
  }

  [[nodiscard]] bool is_at_reduction() const { return Expressions::is_reducing(peek().text) && peek(1).is("("); }

  [[noreturn]] static void refuse_reduction(const Token& function) {
    const bool bins = function.text == "bins";
    refuse_at(function.place,
              "{0}() can only be assigned to {1}. Declare 'number s{2}', write 's = {0}(...)' as a statement{3}.",
              function.text, bins ? "bins" : "a number", bins ? "[64]" : "", bins ? "" : ", and then use s");
  }

  void assignment() {
    const Token& name = take_own_name();
    expect("=", names_.contains(name.text) ? "'='" : "'=', or physical, spectral or number before a list of names,");
    const Declaration* const target = declaration_of(name.text);
    if (target != nullptr && !target->axes.empty()) {
      refuse_at(name.place, "'{}' is a table, which a formula only reads. Assign to another name.", name.text);
    }
    const bool is_bins = target != nullptr && target->type == Declaration::Type::bins;
    if (is_bins && !(is_at_reduction() && peek().text == "bins")) {
      refuse_token("bins(index, value)");
    }
    has_stored_ = has_stored_ || target != nullptr;
    const Expression value = is_at_reduction() ? reduction(target) : comparison();
    names_[name.text].value = target == nullptr ? value : expressions_.stored_in(*target, value);
  }

  Expression reduction(const Declaration* target) {
    const Token& function = take();
    const auto needed = function.text == "bins" ? Declaration::Type::bins : Declaration::Type::number;
    const std::vector<Expression> given = arguments();
    if (target == nullptr || target->type != needed || !ends_statement(peek())) {
      refuse_reduction(function);
    }
    return expressions_.reduction(function, given, target->count);
  }

  // Expressions, from the loosest operators to the tightest.

  Expression comparison() {
    const Expression left = terms();
    if (!is_comparison(peek())) {
      return left;
    }
    const Token& symbol = take();
    const Expression result = expressions_.binary(symbol, left, terms());
    if (is_comparison(peek())) {
      refuse_at(peek().place, "comparisons cannot be chained. Multiply them, as in (a < b) * (b < c).");
    }
    return result;
  }

  Expression terms() {
    Expression result = factors();
    while (peek().is("+") || peek().is("-")) {
      const Token& symbol = take();
      result = expressions_.binary(symbol, result, factors());
    }
    return result;
  }

  Expression factors() {
    Expression result = signed_power();
    while (peek().is("*") || peek().is("/")) {
      const Token& symbol = take();
      result = expressions_.binary(symbol, result, signed_power());
    }
    return result;
  }

  /// All recursion passes through here.
  Expression signed_power() {
    if (++depth_ > most_formula_depth) {
      refuse_at(peek().place, "expressions may be nested {} deep, and this one is deeper. Give its parts names.",
                most_formula_depth);
    }
    Expression result;
    if (peek().is("-") || peek().is("+")) {
      const Token& sign = take();
      result = sign.is("-") ? expressions_.negated(sign, signed_power()) : signed_power();
    } else {
      result = primary();
      if (peek().is("^")) {
        const Token& symbol = take();
        result = expressions_.binary(symbol, result, signed_power());
      }
    }
    --depth_;
    return result;
  }

  Expression primary() {
    if (peek().type == Token::Type::number) {
      return expressions_.literal(take());
    }
    if (peek().is("(")) {
      const TextPlace opening = take().place;
      Expression inner = comparison();
      close(opening);
      inner.place = opening;
      return inner;
    }
    if (peek().type != Token::Type::name) {
      refuse_token("a number, a name or '('");
    }
    if (is_at_reduction()) {
      refuse_reduction(peek());
    }
    const Token& name = take();
    if (peek().is("(")) {
      return called(name);
    }
    return Expressions::is_built_in(name.text) ? expressions_.built_in(name) : value_of(name);
  }

  void close(TextPlace opening) {
    if (!takes(")")) {
      refuse_token(fmt::format("an operator, or the ')' for line {}, column {},", opening.line, opening.column));
    }
  }

  std::vector<Expression> arguments() {
    const TextPlace opening = take().place;
    std::vector<Expression> all;
    if (!peek().is(")")) {
      do {
        all.push_back(comparison());
      } while (takes(","));
    }
    close(opening);
    return all;
  }

  Expression called(const Token& function) {
    const Expression result = expressions_.call(function, arguments());
    for (; counted_values_ < formula_.values.size(); ++counted_values_) {
      transforms_ += is_transform(formula_.values[counted_values_].op) ? 1 : 0;
    }
    if (transforms_ > most_formula_transforms) {
      refuse_at(function.place, "a formula may have {} different transforms, and this is one more. Split it.",
                most_formula_transforms);
    }
    return result;
  }

  [[nodiscard]] Expression value_of(const Token& name) const {
    const auto found = names_.find(name.text);
    if (found == names_.end()) {
      refuse_unknown(name);
    }
    const Declaration* const declared = declaration_of(name.text);
    if (declared != nullptr && declared->type == Declaration::Type::bins) {
      refuse_at(name.place, "'{}' are bins, which a formula only fills. Use a table or a number here.", name.text);
    }
    if (peek().is("[")) {
      refuse_at(peek().place, "a name stands for its value at each point, and takes no index. Write '{}' alone.",
                name.text);
    }
    Expression value = found->second.value;
    value.place = name.place;
    return value;
  }

  [[noreturn]] void refuse_unknown(const Token& name) const {
    if (Expressions::is_function(name.text)) {
      refuse_at(name.place, "'{0}' is a function. Write {0}(...).", name.text);
    }
    const std::string folded = canonical_text(name.text);
    std::string similar = Expressions::is_built_in(folded) ? folded : "";
    for (const auto& known : names_) {
      similar = canonical_text(known.first) == folded ? known.first : similar;
    }
    refuse_at(name.place, "'{}' is unknown. Declare it as physical, spectral or number, or assign to it, further up.{}",
              name.text, similar.empty() ? "" : fmt::format(" Letter case matters, so it is not '{}'.", similar));
  }

  void collect_results() {
    for (int index = 0; index < std::ssize(formula_.declarations); ++index) {
      Declaration& declared = formula_.declarations[index];
      const Parts last = names_.at(declared.name).value.value;
      declared.is_written = last != expressions_.argument(index).value;
      if (declared.is_written) {
        formula_.results.push_back({index, last});
      }
    }
    if (!has_stored_) {
      refuse_at(peek().place, "the formula has no result. Declare a name, and assign to it.");
    }
    const std::vector<bool> needed = formula_.needed();
    for (int value = 0; value < formula_.values.size(); ++value) {
      const Instruction& source = formula_.values[value];
      if (needed[value] && (source.op == Op::array || source.op == Op::number)) {
        formula_.declarations[source.index].is_read = true;
      }
    }
  }

  std::vector<Token> tokens_;
  std::size_t next_ = 0;
  FormulaGraph formula_;
  Expressions expressions_;
  std::map<std::string, Name> names_;
  bool has_stored_ = false;
  int depth_ = 0;
  Index bins_ = 0;
  int transforms_ = 0;
  int counted_values_ = 0;  ///< Those that have been searched for transforms.
};

}  // namespace

FormulaGraph parse_formula(std::string_view text, FormulaSetting setting) {
  return FormulaParser(text, std::move(setting)).parse();
}

}  // namespace dtfft::detail
