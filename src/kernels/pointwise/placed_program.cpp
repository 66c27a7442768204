#include "kernels/pointwise/placed_program.hpp"

#include <algorithm>
#include <bit>

#include "kernels/pointwise/program_arguments.cuh"
#include "kernels/pointwise/program_size.hpp"

namespace dtfft::detail {
namespace {

constexpr std::size_t totals_word = offsetof(ProgramBox, totals) / sizeof(std::uint64_t);
constexpr std::size_t first_address_word = sizeof(ProgramBox) / sizeof(std::uint64_t);

Index element_bytes(const PlacedProgram& placed, std::size_t array) {
  return Element{placed.precision, placed.program->arrays[array].is_complex}.bytes();
}

}  // namespace

PlacedProgram::Strides PlacedProgram::strides() const {
  Strides strides;
  for (std::size_t array = 0; array < arrays.size(); ++array) {
    Point bytes = arrays[array].location.stride;
    for (Index& stride : bytes) {
      stride *= element_bytes(*this, array);
    }
    const auto place = std::ranges::find(strides.distinct, bytes) - strides.distinct.begin();
    if (place == std::ssize(strides.distinct)) {
      strides.distinct.push_back(bytes);
    }
    strides.of_array.push_back(static_cast<int>(place));
  }
  return strides;
}

const View* PlacedProgram::leading_array() const {
  const View* leading = nullptr;
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    const Program::Array& array = program->arrays[i];
    if ((array.axes & all_axes) == all_axes && (leading == nullptr || array.is_written)) {
      leading = &arrays[i];
    }
  }
  return leading;
}

int PlacedProgram::loaded_registers() const {
  const auto parts = std::ranges::count(program->instructions, Op::array, &Instruction::op);
  return static_cast<int>(parts) * Element{precision, false}.bytes() / 4;
}

int PlacedProgram::points_at_once(int registers) const {
  constexpr int most_points = 8;
  const int by_code = most_unrolled_size / std::max(1, code_size(*program));
  return std::clamp(std::min(registers / std::max(1, loaded_registers()), by_code), 1, most_points);
}

ProgramLaunch::ProgramLaunch(const PlacedProgram& placed, const Box& points)
    : program_(placed.program), words_(first_address_word + std::max<std::size_t>(1, placed.arrays.size())) {
  std::copy_n(points.start.begin(), totals_word, words_.begin());
  for (std::size_t array = 0; array < placed.arrays.size(); ++array) {
    const Location first = placed.arrays[array].part(points).location;
    origins_.push_back({first.area, first.offset * element_bytes(placed, array)});
  }
  std::vector<Point> strides = placed.strides().distinct;
  strides.resize(std::max<std::size_t>(1, strides.size()));
  for (const Point& bytes : strides) {
    words_.insert(words_.end(), bytes.begin(), bytes.end());
  }
  first_number_ = words_.size();
  words_.resize(first_number_ + std::max<std::size_t>(1, program_->numbers.size()));
}

void* ProgramLaunch::arguments(Addresses areas, const CallValues& call) {
  words_[totals_word] = reinterpret_cast<std::uintptr_t>(call.totals);
  for (std::size_t i = 0; i < origins_.size(); ++i) {
    words_[first_address_word + i] = reinterpret_cast<std::uintptr_t>(areas[origins_[i].area]) + origins_[i].bytes;
  }
  for (std::size_t i = 0; i < program_->numbers.size(); ++i) {
    words_[first_number_ + i] = std::bit_cast<std::uint64_t>(call.numbers[program_->numbers[i]]);
  }
  return words_.data();
}

}  // namespace dtfft::detail
