#include "kernels/fft/gpu/line_program.hpp"

#include "kernels/fft/gpu/core_steps.hpp"
#include "kernels/pointwise/program_size.hpp"

namespace dtfft::detail {
namespace {

/// In these two methods, the code of a Program is repeated for each value that a thread holds.
constexpr int most_size_by_field = 200;
constexpr int most_size_in_turn = 600;

/// The output of a Stage may lie on the fields that arrive, unless it has more of them. One field alone may also lie on
/// an array that the Program reads. Either must not be read again after a field has been stored.
bool can_go_by_field(const Program& program) {
  const bool is_safe =
      program.outputs.size() == 1 ? !has_effects(program) : program.inputs < std::ssize(program.outputs);
  return is_safe && !has_branches(program) && code_size_by_field(program) <= most_size_by_field;
}

bool can_turn_in_registers(const AxisFft& first, const Program& program) {
  const bool has_points_in_pairs = !first.forward() && first.length % 2 == 0;
  return first.is_fourier() && (!first.halves || has_points_in_pairs) &&
         has_factors_up_to(largest_whole_prime, first.length) && code_size(program) <= most_size_in_turn;
}

}  // namespace

LineMethod line_method(const StageSteps& steps) {
  const Program* const program = steps.program();
  if (program == nullptr) {
    return LineMethod::plain;
  }
  if (steps.ffts_before().empty() && can_go_by_field(*program)) {
    return LineMethod::by_field;
  }
  const bool turns = steps.ffts().size() == 2 && can_turn_in_registers(steps.ffts().front(), *program);
  return turns ? LineMethod::turn : LineMethod::in_shared_memory;
}

int tiles_in_block(LineMethod method, const Program& program) {
  return method == LineMethod::by_field ? 1 : std::max(program.inputs, static_cast<int>(program.outputs.size()));
}

LineProgram::LineProgram(const Stage& stage)
    : placed{stage.pointwise()->program, stage.input.element.precision, {}},
      transforms_before(!stage.steps.ffts_before().empty()),
      transforms_after(!stage.steps.ffts_after().empty()),
      has_complex_values(transforms_before ? stage.ffts().front().result(stage.input.element).complex
                                           : stage.input.element.complex) {
  for (const Operand& array : stage.pointwise()->arrays) {
    placed.arrays.push_back(array.views.front());
  }
  const AxisFft& fft = stage.ffts().front();
  const bool is_spectral = fft.forward() == transforms_before;
  low = static_cast<int>(is_spectral ? fft.low : fft.points());
  high = static_cast<int>(is_spectral ? fft.high : 0);
  slots = static_cast<int>(is_spectral ? fft.slots : fft.points());
  full = static_cast<int>(is_spectral ? fft.full() : fft.length);
}

TurnShare::TurnShare(int threads, int items, int fields)
    : rounds(static_cast<int>(ceil_div(items, threads))),
      field_rounds(static_cast<int>(ceil_div(fields, std::max(1, threads / items)))),
      teams(static_cast<int>(ceil_div(fields, field_rounds))) {}

}  // namespace dtfft::detail
