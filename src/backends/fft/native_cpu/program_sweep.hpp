#pragma once

#include <optional>

#include "backends/fft/native_cpu/sweep_layout.hpp"
#include "kernels/interpreter/tile_program.hpp"

namespace dtfft::detail::cpu {

/// What a thread gives a ProgramSweep.
struct ProgramRun {
  AreaAddresses addresses;
  std::byte* scratch;
  double* totals;
};

/// The order of the Operand that the lanes of a Stage with a Pointwise step should follow, for lines along `axis`.
Order lanes_order(const Stage& stage, int axis);

/// A Sweep of a Stage with a Pointwise step, and at most one transform on either side of it. It loads the same lines of
/// all fields and arrays, and the Program runs on their tiles, in whatever order a transform has left the elements.
/// Across the lines, the Stage's Views count slots and not all modes.
class ProgramSweep {
 public:
  /// The `style` is that for the fields.
  ProgramSweep(const Stage& stage, int axis, const SweepStyle& style, const InstructionSet& set, SharedTables& tables);

  /// For each thread.
  [[nodiscard]] Index scratch_bytes() const { return program_->end(); }

  /// Comes first, and again after anything else has used the scratch memory.
  void prepare(const ProgramRun& run, std::span<const double> numbers) const;

  /// How many groups of tiles the lines in `box` make.
  [[nodiscard]] Index groups(const Box& box) const;

  /// Runs part `part` of `parts` of them.
  void run(const Box& box, const ProgramRun& run, Index part = 0, Index parts = 1) const;

 private:
  enum class Moves { once, by_rounds, by_groups };

  /// A field or an array, on its way into the Program or out of it.
  struct Port {
    Operand operand;
    bool is_loaded;
    bool is_complex_in_program;
    std::shared_ptr<const TileTransform> transform;
    std::optional<AxisFft> to_program{};  ///< For a field, if the Stage transforms.
    bool has_one_element = false;
    bool is_prefetched = true;
    bool is_claimed = false;
    StoreStyle store_style{};
    Moves moves = Moves::by_rounds;
    Index offset = 0;       ///< Of its tiles in the scratch memory.
    Index ends_offset = 0;  ///< Of the unfinished cache lines of its rows, if they are streamed.
  };

  /// The lines of a Bundle that one call takes.
  struct Lines {
    const ManySidedBundle& bundle;
    Box box;
    const ProgramRun& run;
    Index first = 0;
    Index end = 0;
  };

  void add_fields(const Stage& stage, bool are_loaded, const SweepStyle& style, const InstructionSet& set,
                  SharedTables& tables);
  void add_array(const Pointwise& step, int array, bool is_loaded, const InstructionSet& set, SharedTables& tables);
  [[nodiscard]] Index wanted_run(const Port& port) const;
  void choose_grouping(Index all_lines, int threads);
  [[nodiscard]] int tiles_at_a_time(const Port& port) const;
  Index lay_out_scratch();
  [[nodiscard]] ProgramTiles tiles_of(const Port& port) const;
  [[nodiscard]] ProgramPorts program_ports(const Program& program) const;

  [[nodiscard]] LineMover mover(const Lines& lines, std::size_t port) const;
  [[nodiscard]] Lookahead plan_prefetches(const Lines& lines, LineRange next, std::span<PrefetchRows> room) const;
  void move(const Lines& lines, std::size_t port, LineRange range, Lookahead& ahead) const;
  void transform(const Port& port, std::byte* tile, std::byte* spare, Lookahead& ahead) const;
  void run_round(const Lines& lines, Index round, LineRange range, Lookahead& ahead) const;
  void run_group(const Lines& lines, LineRange group, Lookahead& ahead) const;

  int axis_;
  LineAxes across_{};
  const HostLoops& copies_;
  TileKernels kernels_;
  std::vector<Port> ports_;  ///< The arriving fields, the arrays that are read, the leaving fields, and the Stores.
  std::size_t loaded_ports_ = 0;
  std::vector<ManySidedBundle> bundles_;
  int round_tiles_ = 1;
  int group_tiles_ = 1;
  Index spare_offset_ = 0;
  Index staging_offset_ = 0;
  std::optional<TileProgram> program_;
  Index tile_work_ = 0;
};

}  // namespace dtfft::detail::cpu
