#pragma once

#include <map>
#include <optional>
#include <span>

#include "geometry/stage_steps.hpp"
#include "kernels/fft/cpu/instruction_set.hpp"
#include "kernels/fft/cpu/tables.hpp"
#include "kernels/interpreter/strip_program.hpp"

namespace dtfft::detail::cpu {

/// The tiles of a field or an array in a thread's scratch memory. A Program runs on a few at a time, in one **round**.
struct ProgramTiles {
  Index offset = 0;       ///< Bytes, up to where the `places` of the first tile count from.
  Index round_bytes = 0;  ///< From the tiles of one round to those of the next. 0 if they are the same.
  Index tile_bytes = 0;   ///< 0 if all lines are the same, and so one tile holds them.
  Places places{};
  bool is_complex = false;
  bool has_one_element = false;    ///< It does not change along a line.
  std::optional<AxisFft> modes{};  ///< Set if the lines hold all modes of this transform, and not its slots.
};

/// All that a Program reads and writes, under its own numbers.
struct ProgramPorts {
  std::vector<ProgramTiles> inputs{};
  std::vector<ProgramTiles> arrays{};  ///< Those that it does not read are left empty.
  std::vector<ProgramTiles> outputs{};
  std::vector<ProgramTiles> stores{};
  int axis = 0;   ///< Of the lines.
  int tiles = 1;  ///< The most in a round.
};

/// The lines of one round. Their numbers run through a Box along three axes, the first fastest.
struct RoundLines {
  const Box& box;
  const std::array<int, 3>& axes;
  Index first;
  int count;
};

/// A Pointwise step on the lines of some tiles. Threads may call it at once, each with its own scratch memory.
class TileProgram {
 public:
  /// It keeps its own values in the scratch memory from `offset` up to end().
  TileProgram(const Pointwise& step, const ProgramPorts& ports, Index offset, const TileKernels& kernels,
              const InstructionSet& set);

  [[nodiscard]] Index end() const { return end_; }

  /// The elements that it goes through for one tile, and so can prefetch for.
  [[nodiscard]] Index work() const { return std::ssize(for_points_) * length_ / 2; }

  /// Puts in what is the same for all lines.
  void prepare(std::byte* scratch, std::span<const double> numbers) const;

  /// Sums are added to the `totals`, and maxima raise them. All are doubles.
  void run(std::byte* scratch, Index round, const RoundLines& lines, double* totals, Lookahead& ahead) const;

 private:
  enum class Over { lines, points };

  /// A value without operands that lies in no tile.
  struct Given {
    Instruction instruction;
    Index offset;
  };

  /// Entry i is `tile_bytes` × its tile, plus the place of its element.
  struct TableForm {
    Index tile_bytes = 0;
    const ProgramTiles* tiles = nullptr;  ///< They give the places.
    Index element_bytes = 0;              ///< Otherwise they are in order, with this step.
  };

  Index reserve(Index numbers);
  [[nodiscard]] Index place_in(const ProgramTiles& tiles, Index real) const;
  const std::uint32_t* table_of(const TableForm& form, Over over);
  StripPlace place_of(const ProgramTiles& tiles, int part, Over over);
  StripPlace place_of_given(int value, const ProgramPorts& ports, Over over);
  StripPlace place_of(const Home& home, const ProgramPorts& ports, Over over);
  std::vector<StripInstruction> bound(const std::vector<StripStep>& steps, const ProgramPorts& ports, Over over,
                                      const InstructionSet& set);

  void put(std::byte* reals, Index index, double value) const;
  void put_in_all_lanes(std::byte* number, double value) const;
  void describe_lines(std::byte* scratch, const RoundLines& lines) const;

  std::shared_ptr<const Program> program_;
  int axis_;
  Index first_;   ///< The index of a line's first point.
  Index length_;  ///< Its points.
  int tiles_;
  TileKernels kernels_;
  StripKernel kernel_;
  Index end_;

  Index strip_ = 0;
  Index strips_offset_ = 0;
  Index line_values_offset_ = 0;
  Index has_line_offset_ = 0;
  std::map<int, Given> given_;             ///< By their values.
  std::vector<Given> coordinates_across_;  ///< Those of them that differ between lines.

  Tables tables_;
  const std::uint32_t* in_order_ = nullptr;
  std::map<std::vector<Index>, const std::uint32_t*> known_tables_;
  std::vector<StripInstruction> for_lines_;
  std::vector<StripInstruction> for_points_;
};

}  // namespace dtfft::detail::cpu
