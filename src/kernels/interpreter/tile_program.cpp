#include "kernels/interpreter/tile_program.hpp"

#include <algorithm>
#include <string_view>
#include <utility>

namespace dtfft::detail::cpu {
namespace {

/// The strips of a Program, and those of its tiles that it goes through meanwhile, should fit the level 1 cache.
constexpr Index bytes_of_all_strips = Index{24} << 10;

/// With fewer points, it takes longer to begin a loop than to run it.
constexpr Index shortest_strip = 16;

StripKernel strip_kernel_for(const TileKernels& kernels) {
  if (kernels.lanes == 1) {
    return single_lane_strip_kernel(kernels.precision);
  }
#ifdef __x86_64__
  if (kernels.number_bytes > 16) {
    return kernels.number_bytes == 64 ? avx512_strip_kernel(kernels.precision) : avx2_strip_kernel(kernels.precision);
  }
#endif
  return portable_strip_kernel(kernels.precision);
}

StripFunction strip_function_for(Op op, Precision precision, [[maybe_unused]] const InstructionSet& set) {
#ifdef __x86_64__
  if (std::string_view(set.copies->name) != "portable") {
    return avx2_strip_function(op, precision);
  }
#endif
  return portable_strip_function(op, precision);
}

double coordinate_at(const Instruction& coordinate, Index index) {
  return static_cast<double>(index > coordinate.last_positive ? index - coordinate.period : index);
}

}  // namespace

TileProgram::TileProgram(const Pointwise& step, const ProgramPorts& ports, Index offset, const TileKernels& kernels,
                         const InstructionSet& set)
    : program_(step.program),
      axis_(ports.axis),
      first_(step.points.start[axis_]),
      length_(step.points.count[axis_]),
      tiles_(ports.tiles),
      kernels_(kernels),
      kernel_(strip_kernel_for(kernels)),
      end_(offset) {
  const StripProgram steps = strip_program(*program_, axis_);
  const Index tiles_read = std::ssize(ports.inputs) + std::ssize(ports.arrays);
  const Index fitting = bytes_of_all_strips / kernels.number_bytes / (steps.strips + 2 * tiles_read + 1);
  const Index points = tiles_ * length_;
  strip_ = ceil_div(points, ceil_div(points, std::clamp(fitting, shortest_strip, longest_strip)));
  strips_offset_ = reserve(steps.strips * strip_);
  line_values_offset_ = reserve(Index{steps.line_values} * tiles_);
  has_line_offset_ = reserve(tiles_);
  in_order_ = tables_.add<std::uint32_t>(strip_, [&](Index i) { return i * kernels.number_bytes; });
  for_lines_ = bound(steps.for_lines, ports, Over::lines, set);
  for_points_ = bound(steps.for_points, ports, Over::points, set);
}

/// Returns the offset of so many Numbers.
Index TileProgram::reserve(Index numbers) {
  return std::exchange(end_, end_ + round_up(numbers * kernels_.number_bytes, cache_line_bytes));
}

Index TileProgram::place_in(const ProgramTiles& tiles, Index real) const {
  return kernels_.lanes == 1 ? (real ^ tiles.places.swap) * kernels_.number_bytes : tiles.places.bytes[real];
}

const std::uint32_t* TileProgram::table_of(const TableForm& form, Over over) {
  const Index length = over == Over::points ? length_ : 1;
  const ProgramTiles* const tiles = form.tiles;
  std::vector<Index> key{length, form.tile_bytes, form.element_bytes};
  if (tiles != nullptr) {
    key.insert(key.end(), {reinterpret_cast<Index>(tiles->places.bytes), tiles->places.swap, tiles->is_complex ? 2 : 1,
                           tiles->modes ? 1 : 0});
  }
  const auto place_of_element = [&](Index element) {
    if (tiles == nullptr) {
      return element * form.element_bytes;
    }
    if (const std::optional<AxisFft>& fft = tiles->modes; fft && element >= fft->slots - fft->high) {
      element += fft->full() - fft->slots;
    }
    return place_in(*tiles, tiles->is_complex ? 2 * element : element);
  };
  const std::uint32_t*& table = known_tables_[key];
  if (table == nullptr) {
    table = tables_.add<std::uint32_t>(
        tiles_ * length, [&](Index i) { return i / length * form.tile_bytes + place_of_element(i % length); });
  }
  return table;
}

/// An imaginary part lies at the same distance from its real part in all elements.
StripPlace TileProgram::place_of(const ProgramTiles& tiles, int part, Over over) {
  if (tiles.has_one_element) {
    return {tiles.offset + place_in(tiles, part), tiles.round_bytes, table_of({.tile_bytes = tiles.tile_bytes}, over)};
  }
  return {tiles.offset + place_in(tiles, part) - place_in(tiles, 0), tiles.round_bytes,
          table_of({.tile_bytes = tiles.tile_bytes, .tiles = &tiles}, over)};
}

StripPlace TileProgram::place_of_given(int value, const ProgramPorts& ports, Over over) {
  const Instruction& instruction = program_->instructions[value];
  if (instruction.op == Op::field || instruction.op == Op::array) {
    return place_of((instruction.op == Op::field ? ports.inputs : ports.arrays)[instruction.index], instruction.part,
                    over);
  }
  TableForm form;
  Index numbers = 1;
  if (instruction.op == Op::coordinate && instruction.index == axis_) {
    form.element_bytes = kernels_.number_bytes;
    numbers = length_;
  } else if (instruction.op == Op::coordinate) {
    form.tile_bytes = kernels_.number_bytes;
    numbers = tiles_;
  }
  if (!given_.contains(value)) {
    given_.emplace(value, Given{instruction, reserve(numbers)});
    if (form.tile_bytes != 0) {
      coordinates_across_.push_back(given_.at(value));
    }
  }
  return {.offset = given_.at(value).offset, .table = table_of(form, over)};
}

StripPlace TileProgram::place_of(const Home& home, const ProgramPorts& ports, Over over) {
  const Index bytes = kernels_.number_bytes;
  switch (home.kind) {
    case Home::Kind::none:
      break;
    case Home::Kind::given:
      return place_of_given(home.index, ports, over);
    case Home::Kind::has_line:
      return {.offset = has_line_offset_, .table = table_of({.tile_bytes = bytes}, over)};
    case Home::Kind::line_value:
      return {.offset = line_values_offset_ + bytes * tiles_ * home.index,
              .table = table_of({.tile_bytes = bytes}, over)};
    case Home::Kind::strip:
      return {.offset = strips_offset_ + bytes * strip_ * home.index, .table = in_order_, .is_reused = true};
    case Home::Kind::output:
      return place_of(ports.outputs[home.index], home.part, over);
    case Home::Kind::store:
      return place_of(ports.stores[home.index], home.part, over);
  }
  return {};
}

std::vector<StripInstruction> TileProgram::bound(const std::vector<StripStep>& steps, const ProgramPorts& ports,
                                                 Over over, const InstructionSet& set) {
  std::vector<StripInstruction> instructions;
  for (const StripStep& step : steps) {
    StripInstruction& instruction = instructions.emplace_back();
    instruction.op = step.op;
    for (int i = 0; i < most_strip_operands; ++i) {
      instruction.operands[i] = place_of(step.operands[i], ports, over);
    }
    instruction.result = place_of(step.result, ports, over);
    instruction.second_result = place_of(step.second_result, ports, over);
    if (step.op == StripOp::function) {
      instruction.function = strip_function_for(step.function, kernels_.precision, set);
    }
    if (step.reduction != no_value) {
      instruction.first_total = program_->reductions[step.reduction].first;
      instruction.totals = program_->reductions[step.reduction].count;
    }
  }
  return instructions;
}

void TileProgram::put(std::byte* reals, Index index, double value) const {
  if (kernels_.precision == Precision::float32) {
    reinterpret_cast<float*>(reals)[index] = static_cast<float>(value);
  } else {
    reinterpret_cast<double*>(reals)[index] = value;
  }
}

void TileProgram::put_in_all_lanes(std::byte* number, double value) const {
  for (int lane = 0; lane < kernels_.lanes; ++lane) {
    put(number, lane, value);
  }
}

void TileProgram::prepare(std::byte* scratch, std::span<const double> numbers) const {
  for (const auto& [value, given] : given_) {
    const Instruction& instruction = given.instruction;
    std::byte* const place = scratch + given.offset;
    if (instruction.op == Op::constant) {
      put_in_all_lanes(place, instruction.constant);
    } else if (instruction.op == Op::number) {
      put_in_all_lanes(place, numbers[program_->numbers[instruction.index]]);
    } else if (instruction.index == axis_) {
      for (Index i = 0; i < length_; ++i) {
        put_in_all_lanes(place + i * kernels_.number_bytes, coordinate_at(instruction, first_ + i));
      }
    }
  }
}

/// Puts in the coordinates of each lane, and whether it has a line.
void TileProgram::describe_lines(std::byte* scratch, const RoundLines& lines) const {
  const Index lanes = round_up(lines.count, kernels_.lanes);
  for (Index lane = 0; lane < lanes && !program_->reductions.empty(); ++lane) {
    put(scratch + has_line_offset_, lane, lane < lines.count ? 1 : 0);
  }
  for (const auto& [coordinate, offset] : coordinates_across_) {
    const int axis = coordinate.index;
    Index lines_with_one_index = 1;
    for (int i = 0; lines.axes[i] != axis; ++i) {
      lines_with_one_index *= lines.box.count[lines.axes[i]];
    }
    Index index = lines.first / lines_with_one_index % lines.box.count[axis];
    Index left = lines_with_one_index - lines.first % lines_with_one_index;
    for (Index lane = 0; lane < lanes; ++lane) {
      put(scratch + offset, lane, coordinate_at(coordinate, lines.box.start[axis] + index));
      if (--left == 0) {
        left = lines_with_one_index;
        index = index + 1 == lines.box.count[axis] ? 0 : index + 1;
      }
    }
  }
}

void TileProgram::run(std::byte* scratch, Index round, const RoundLines& lines, double* totals,
                      Lookahead& ahead) const {
  describe_lines(scratch, lines);
  const Index tiles = ceil_div(lines.count, kernels_.lanes);
  if (!for_lines_.empty()) {
    Lookahead none;
    kernel_({for_lines_.data(), for_lines_.data() + for_lines_.size(), tiles, longest_strip, scratch, round, totals},
            none);
  }
  kernel_(
      {for_points_.data(), for_points_.data() + for_points_.size(), tiles * length_, strip_, scratch, round, totals},
      ahead);
}

}  // namespace dtfft::detail::cpu
