#include "geometry/formula/timetable.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <set>

namespace dtfft::detail {
namespace {

constexpr Moment never{std::numeric_limits<int>::max(), 0};

bool has_moment(Op op) { return is_transform(op) || is_reduction(op); }

/// Where the operands of a transform or a reduction lie.
Space space_of_operands(const Instruction& value) {
  if (is_reduction(value.op)) {
    return static_cast<Space>(value.index);
  }
  return value.op == Op::forward ? Space::physical : Space::spectral;
}

class Timing {
 public:
  Timing(const FormulaGraph& formula, bool separately, Timetable& table)
      : formula_(formula), values_(formula.values), separately_(separately), table_(table) {}

  void fill() {
    choose_first_phases();
    time_early();
    if (!separately_) {
      delay_transforms();
    }
    while (delay_stores()) {
    }
  }

 private:
  [[nodiscard]] bool is_field(std::size_t result) const {
    return !formula_.declarations[formula_.results[result].argument].is_on_host();
  }

  [[nodiscard]] bool is_needed_transform(int value) const {
    return table_.needed[value] && is_transform(values_[value].op);
  }

  /// The first phase in a space from a Moment on.
  [[nodiscard]] Moment first_in(Space space, Moment moment) const {
    moment.phase = std::max(moment.phase, begins_spectral_.contains(moment.lap) ? 1 : 0);
    return moment.space() == space ? moment : moment.next();
  }

  /// Gives everything the earliest Moment at which its operands are known.
  void time_early() {
    std::vector<Moment> known(values_.size());
    const auto known_at = [&](int value) { return value == no_value ? Moment{} : known[value]; };
    int last_lap = 0;
    for (int value = 0; value < values_.size(); ++value) {
      const Instruction& instruction = values_[value];
      const auto& [a, b, c] = instruction.operands;
      known[value] = std::max({known_at(a), known_at(b), known_at(c)});
      if (table_.needed[value] && has_moment(instruction.op)) {
        const bool is_alone = separately_ && is_transform(instruction.op);
        const Moment moment = first_in(space_of_operands(instruction), is_alone ? Moment{last_lap + 1} : known[value]);
        table_.moments[value] = moment;
        known[value] = is_transform(instruction.op) ? moment.next() : Moment{moment.lap + 1};
        last_lap = std::max(last_lap, moment.lap);
      }
    }
    for (std::size_t i = 0; i < formula_.results.size(); ++i) {
      const auto& [argument, value] = formula_.results[i];
      table_.stores[i] =
          first_in(formula_.declarations[argument].space, std::max(known_at(value.re), known_at(value.im)));
    }
  }

  [[nodiscard]] std::set<Moment> departures() const {
    std::set<Moment> all;
    for (int value = 0; value < values_.size(); ++value) {
      if (is_needed_transform(value)) {
        all.insert(table_.moments[value]);
      }
    }
    return all;
  }

  /// A lap begins in the space that leaves it fewer departures, or else in that of its first transform.
  void choose_first_phases() {
    const auto by_lap = [&] {
      time_early();
      std::map<int, std::vector<int>> phases;
      for (const Moment& departure : departures()) {
        phases[departure.lap].push_back(departure.phase);
      }
      return phases;
    };
    const std::map<int, std::vector<int>> from_physical = by_lap();
    for (const auto& lap : from_physical) {
      begins_spectral_.insert(lap.first);
    }
    for (const auto& [lap, from_spectral] : by_lap()) {
      const std::vector<int>& other = from_physical.at(lap);
      if (other.size() < from_spectral.size() || (other.size() == from_spectral.size() && other.front() == 0)) {
        begins_spectral_.erase(lap);
      }
    }
  }

  /// Takes each use of a value to its operands, from the last value to the first. `timed` may move a value first.
  template <class Pick, class Timed>
  std::vector<Moment> uses(Moment unused, Pick pick, Timed timed) const {
    std::vector<Moment> use(values_.size(), unused);
    const auto note = [&](int value, Moment moment) {
      if (value != no_value) {
        use[value] = pick(use[value], moment);
      }
    };
    for (std::size_t i = 0; i < formula_.results.size(); ++i) {
      if (is_field(i)) {
        note(formula_.results[i].value.re, table_.stores[i]);
        note(formula_.results[i].value.im, table_.stores[i]);
      }
    }
    for (int value = values_.size() - 1; value >= 0; --value) {
      const bool is_timed = table_.needed[value] && has_moment(values_[value].op);
      const Moment moment = is_timed ? timed(value, use[value]) : use[value];
      for (const int operand : values_[value].operands) {
        note(operand, moment);
      }
    }
    return use;
  }

  /// A transform that is not needed at once waits for others that arrive just in time, and so need not be kept.
  void delay_transforms() {
    const std::set<Moment> others = departures();
    const auto earlier = [](Moment a, Moment b) { return std::min(a, b); };
    uses(never, earlier, [&](int value, Moment first_use) {
      if (is_transform(values_[value].op) && others.contains(first_use.previous())) {
        table_.moments[value] = first_use.previous();
      }
      return table_.moments[value];
    });
  }

  /// Returns whether it moved any. A store that is moved reads its own operands later too.
  bool delay_stores() {
    const auto later = [](Moment a, Moment b) { return std::max(a, b); };
    table_.last_uses = uses(Moment{}, later, [&](int value, Moment /*use*/) { return table_.moments[value]; });
    std::vector<Moment> last_reads(formula_.declarations.size());
    for (int value = 0; value < values_.size(); ++value) {
      if (const Instruction& read = values_[value]; read.op == Op::array) {
        last_reads[read.index] = std::max(last_reads[read.index], table_.last_uses[value]);
      }
    }
    bool has_moved = false;
    for (std::size_t i = 0; i < formula_.results.size(); ++i) {
      if (const Moment read = last_reads[formula_.results[i].argument]; read > table_.stores[i]) {
        table_.stores[i] = read;
        has_moved = true;
      }
    }
    return has_moved;
  }

  const FormulaGraph& formula_;
  const ValueGraph& values_;
  bool separately_;
  Timetable& table_;
  std::set<int> begins_spectral_;  ///< Laps.
};

}  // namespace

Timetable::Timetable(const FormulaGraph& formula, bool separately)
    : needed(formula.needed()), moments(formula.values.size()), stores(formula.results.size()) {
  Timing(formula, separately, *this).fill();
}

}  // namespace dtfft::detail
