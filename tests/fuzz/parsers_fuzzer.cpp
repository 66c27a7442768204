// Gives any bytes to each parser. It must take them or throw an Error, and what it takes must read back the same.
#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <dtfft/error.hpp>
#include <dtfft/options.hpp>
#include <string>
#include <string_view>

#include "geometry/formula/parser.hpp"
#include "geometry/formula/phases.hpp"
#include "kernels/optimizer/kernel_report.hpp"
#include "support/text.hpp"
#include "tuning/table.hpp"

namespace {

using namespace dtfft::detail;

/// `canonical` parses a text and prints it again.
void expect_stable(std::string_view text, std::string (*canonical)(std::string_view)) {
  std::string once;
  try {
    once = canonical(text);
  } catch (const dtfft::Error&) {
    return;
  }
  if (canonical(once) != once) {
    std::abort();
  }
}

std::string canonical_table(std::string_view text) {
  TunedTable table;
  table.complete_from(parse_table(text));
  look_up({"kernel", "sm_80", {{"element", "8"}}, {64, 64, 100}, "v1"}, table, builtin_table());
  return table_text(table);
}

/// Lines of key=value, on one Options.
void set_options(std::string_view text) {
  dtfft::Options options;
  for (const std::string_view line : split(text, "\n")) {
    if (const std::size_t equals = line.find('='); equals != std::string_view::npos) {
      try {
        options.set(line.substr(0, equals), line.substr(equals + 1));
      } catch (const dtfft::Error&) {
        return;
      }
    }
  }
}

/// A formula that is taken must become Programs that use only what they have.
void read_formula(std::string_view text) {
  const AxisFft x{.halves = true, .length = 8, .low = 3, .slots = 4};
  FormulaPhases all;
  try {
    all = phases_of(parse_formula(text, {.kind = dtfft::Kind::r2c, .ffts = {x}, .forward_scale = 0.125}),
                    text.size() % 2 == 1);
  } catch (const dtfft::Error&) {
    return;
  }
  for (const PhaseChain& chain : all.chains) {
    for (const Phase& phase : chain.phases) {
      for (int i = 0; phase.program && i < std::ssize(phase.program->instructions); ++i) {
        const Instruction& value = phase.program->instructions[i];
        if (value.op > Op::where || std::ranges::max(value.operands) >= i ||
            (is_arithmetic(value.op) && value.operands[0] == no_value) ||
            (value.op == Op::field && value.index >= phase.program->inputs)) {
          std::abort();
        }
      }
    }
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  expect_stable(text, [](std::string_view dims) { return dims_text(dtfft::parse_dims(dims)); });
  expect_stable(text, checked_kernel_pin);
  expect_stable(text, canonical_table);
  set_options(text);
  read_formula(text);
  return 0;
}
