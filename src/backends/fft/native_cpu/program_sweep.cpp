#include "backends/fft/native_cpu/program_sweep.hpp"

#include <algorithm>
#include <bit>

#include "backends/device/host_copies.hpp"
#include "backends/fft/native_cpu/program_sides.hpp"

namespace dtfft::detail::cpu {
namespace {

constexpr std::size_t most_runs_of_all_ports = 512;

/// Where lines lie in rows, a group is wide enough for runs of this length, as far as its tiles stay in the level 2
/// cache.
constexpr Index wanted_run_bytes = 512;
constexpr Index most_bytes_of_a_group = Index{768} << 10;

/// A buffer that has left the level 2 cache is still near, and so needs shorter runs.
constexpr Index vectors_in_a_buffers_run = 4;

/// Small tiles go several to a round, to spread the cost of finding their lines and of beginning each loop.
constexpr Index round_bytes_of_one_port = Index{18} << 10;
constexpr Index round_bytes_of_all_ports = Index{128} << 10;

/// Long lines share their cache lines only if a group stays a small part of a thread's lines.
constexpr Index least_groups_of_long_lines = 8;

TileKernels kernels_for_program(const Stage& stage, const InstructionSet& set) {
  const Precision precision = stage.input.element.precision;
  return std::ranges::any_of(stage.ffts(), has_long_lines) ? set.single_lane(precision) : set.vectors(precision);
}

}  // namespace

/// Neighbouring lanes should be neighbours in memory on a side whose lines are strided. A thread's buffer comes last.
Order lanes_order(const Stage& stage, int axis) {
  std::vector<Operand> operands{stage.output, stage.input};
  if (const std::optional<Operand> array = large_array(*stage.pointwise())) {
    operands.insert(operands.begin(), *array);
  }
  std::erase_if(operands, [](const Operand& operand) { return operand.views.empty(); });
  const auto priority = [&](const Operand& one) { return std::pair(main_order(one)[0] == axis, is_buffer(one)); };
  return operands.empty() ? natural_order : main_order(*std::ranges::min_element(operands, {}, priority));
}

ProgramSweep::ProgramSweep(const Stage& stage, int axis, const SweepStyle& style, const InstructionSet& set,
                           SharedTables& tables)
    : axis_(axis), copies_(*set.copies), kernels_(kernels_for_program(stage, set)) {
  const Pointwise& step = *stage.pointwise();
  const Program& program = *step.program;
  std::ranges::remove_copy(lanes_order(stage, axis), across_.begin(), axis);
  add_fields(stage, true, style, set, tables);
  for (int array = 0; array < std::ssize(program.arrays); ++array) {
    if (program.arrays[array].is_read) {
      add_array(step, array, true, set, tables);
    }
  }
  loaded_ports_ = ports_.size();
  add_fields(stage, false, style, set, tables);
  for (const Program::Store& store : program.stores) {
    add_array(step, store.array, false, set, tables);
  }
  choose_grouping(step.points.with(axis, 0, 1).volume(), style.threads);
  const Index used = lay_out_scratch();
  program_.emplace(step, program_ports(program), used, kernels_, set);

  std::vector<const Operand*> operands;
  tile_work_ = program_->work();
  for (const Port& port : ports_) {
    operands.push_back(&port.operand);
    const bool prefetches_meanwhile = port.moves != Moves::once && !port.store_style.stream;
    tile_work_ += port.transform->work() + (prefetches_meanwhile ? moving_work(port.operand, axis) : 0);
  }
  bundles_ = bundles_of(step.points, operands, axis, across_);
}

void ProgramSweep::add_fields(const Stage& stage, bool are_loaded, const SweepStyle& style, const InstructionSet& set,
                              SharedTables& tables) {
  const Pointwise& step = *stage.pointwise();
  const Operand& side = are_loaded ? stage.input : stage.output;
  const Stage part = are_loaded ? before_program(stage) : after_program(stage);
  const Index fields = are_loaded ? step.program->inputs : std::ssize(step.program->outputs);
  for (int field = 0; field < fields; ++field) {
    Operand operand = field_of(side, field, step);
    if (stage.ffts().empty()) {
      operand.box = step.points;
    }
    const AxisFft fft = part.ffts().empty() ? no_fft(operand.box, axis_) : part.ffts().front();
    ports_.push_back({.operand = std::move(operand),
                      .is_loaded = are_loaded,
                      .is_complex_in_program = (are_loaded ? part.output : part.input).element.complex,
                      .transform = shared_transform(fft, part.input.element, kernels_, set, tables),
                      .to_program = fft_to_program(stage, axis_),
                      .is_prefetched = are_loaded ? style.prefetch_input : style.prefetch_output,
                      .is_claimed = !are_loaded && style.claim_output,
                      .store_style = {stage.scale, !are_loaded && style.stream_output && kernels_.lanes > 1}});
  }
}

/// What is read too is in cache when it is stored.
void ProgramSweep::add_array(const Pointwise& step, int array, bool is_loaded, const InstructionSet& set,
                             SharedTables& tables) {
  const Program::Array& use = step.program->arrays[array];
  Port port{.operand = step.arrays[array],
            .is_loaded = is_loaded,
            .is_complex_in_program = use.is_complex,
            .transform = nullptr,
            .has_one_element = is_loaded && (use.axes & only_axis(axis_)) == 0};
  port.operand.box = port.has_one_element ? step.points.with(axis_, step.points.start[axis_], 1) : step.points;
  port.transform = shared_transform(no_fft(port.operand.box, axis_), port.operand.element, kernels_, set, tables);
  if (is_loaded) {
    port.moves = use.axes == only_axis(axis_) && !use.is_written ? Moves::once : Moves::by_rounds;
    port.is_prefetched = !port.has_one_element && port.moves != Moves::once;
  } else {
    const Stage storing{.name = "", .input = {}, .output = step.arrays[array]};
    port.store_style.stream = !use.is_read && kernels_.lanes > 1 && scatter_style(storing).stream;
    port.is_prefetched = !use.is_read && !port.store_style.stream;
  }
  ports_.push_back(std::move(port));
}

/// The bytes of each row that a Port should move at a time. 0 unless its lines lie in rows outside the cache.
Index ProgramSweep::wanted_run(const Port& port) const {
  const auto has_rows = [&](const View& view) {
    return view.location.stride[across_[0]] == 1 && view.location.stride[axis_] != 1;
  };
  if (port.has_one_element || std::ranges::none_of(port.operand.views, has_rows)) {
    return 0;
  }
  if (kernels_.lanes == 1) {
    return cache_line_bytes;
  }
  if (is_buffer(port.operand)) {
    return port.is_prefetched ? vectors_in_a_buffers_run * kernels_.number_bytes : 0;
  }
  return wanted_run_bytes;
}

void ProgramSweep::choose_grouping(Index all_lines, int threads) {
  const Index lanes = kernels_.lanes;
  Index largest_tile = 1;
  Index all_tiles = 1;
  Index tiles_in_rows = 1;
  Index lines_for_runs = 1;
  for (Port& port : ports_) {
    const Index bytes = port.moves == Moves::once ? 0 : port.transform->tile_bytes();
    largest_tile = std::max(largest_tile, bytes);
    all_tiles += bytes;
    if (const Index run = wanted_run(port); run > 0) {
      port.moves = Moves::by_groups;
      tiles_in_rows += bytes;
      lines_for_runs = std::max(lines_for_runs, run / port.operand.element.bytes());
    }
  }
  const Index share = ceil_div(all_lines, lanes * threads) / (lanes == 1 ? least_groups_of_long_lines : 1);
  const auto within_reach = [&](Index tiles) {
    const Index allowed = std::clamp<Index>(std::min(tiles, share), 1, most_group_lines / lanes);
    return static_cast<int>(std::bit_floor(static_cast<std::uint64_t>(allowed)));
  };
  round_tiles_ = within_reach(std::min(round_bytes_of_one_port / largest_tile, round_bytes_of_all_ports / all_tiles));
  const Index fitting = lanes == 1 ? lines_for_runs : most_bytes_of_a_group / tiles_in_rows;
  group_tiles_ = std::max(round_tiles_, within_reach(std::min(lines_for_runs / lanes, fitting)));
  for (Port& port : ports_) {
    if (port.moves == Moves::by_groups && group_tiles_ == round_tiles_) {
      port.moves = Moves::by_rounds;
    }
  }
}

int ProgramSweep::tiles_at_a_time(const Port& port) const {
  if (port.moves == Moves::once) {
    return 1;
  }
  return port.moves == Moves::by_rounds ? round_tiles_ : group_tiles_;
}

/// Returns the bytes that the tiles, the spare memory of their transforms and the staging memory take.
Index ProgramSweep::lay_out_scratch() {
  Index spare_bytes = 0;
  Index staging_bytes = 0;
  for (Port& port : ports_) {
    const Index tiles = tiles_at_a_time(port);
    port.offset = spare_offset_;
    port.ends_offset = port.offset + tiles * port.transform->tile_bytes();
    spare_offset_ = port.ends_offset + (port.store_style.stream ? port.operand.box.count[axis_] * cache_line_bytes : 0);
    spare_bytes = std::max(spare_bytes, port.transform->spare_bytes());
    if (port.operand.as_floats || port.store_style.stream) {
      const Index line_bytes = port.operand.box.count[axis_] * port.operand.element.bytes();
      staging_bytes = std::max(staging_bytes, std::max<Index>(tiles * kernels_.lanes, 2) * line_bytes);
    }
  }
  staging_offset_ = spare_offset_ + spare_bytes;
  return staging_offset_ + round_up(staging_bytes, cache_line_bytes);
}

ProgramTiles ProgramSweep::tiles_of(const Port& port) const {
  const TileTransform& transform = *port.transform;
  const std::optional<AxisFft>& fft = port.to_program;
  return {.offset = port.offset + transform.line_offset(),
          .round_bytes = port.moves == Moves::by_groups ? round_tiles_ * transform.tile_bytes() : 0,
          .tile_bytes = port.moves == Moves::once ? 0 : transform.tile_bytes(),
          .places = port.is_loaded ? transform.places().output : transform.places().input,
          .is_complex = port.is_complex_in_program,
          .has_one_element = port.has_one_element,
          .modes = fft && fft->forward() && fft->drops() ? fft : std::nullopt};
}

ProgramPorts ProgramSweep::program_ports(const Program& program) const {
  ProgramPorts all{.axis = axis_, .tiles = round_tiles_};
  auto port = ports_.begin();
  const auto take = [&](std::vector<ProgramTiles>& list, std::size_t count) {
    for (std::size_t i = 0; i < count; ++i) {
      list.push_back(tiles_of(*port++));
    }
  };
  take(all.inputs, program.inputs);
  for (const Program::Array& array : program.arrays) {
    all.arrays.push_back(array.is_read ? tiles_of(*port++) : ProgramTiles{});
  }
  take(all.outputs, program.outputs.size());
  take(all.stores, program.stores.size());
  return all;
}

void ProgramSweep::prepare(const ProgramRun& run, std::span<const double> numbers) const {
  program_->prepare(run.scratch, numbers);
  Lookahead none;
  for (std::size_t port = 0; port < loaded_ports_; ++port) {
    if (ports_[port].moves == Moves::once) {
      move({bundles_.front(), bundles_.front().lines, run}, port, {0, 1}, none);
    }
  }
}

Index ProgramSweep::groups(const Box& box) const {
  const Box across = box.with(axis_, 0, 1);
  Index count = 0;
  for (const ManySidedBundle& bundle : bundles_) {
    count += ceil_div(intersect(bundle.lines, across).volume(), Index{group_tiles_} * kernels_.lanes);
  }
  return count;
}

void ProgramSweep::run(const Box& box, const ProgramRun& run, Index part, Index parts) const {
  const Index group_lines = Index{group_tiles_} * kernels_.lanes;
  Box share = Box{{}, {groups(box)}}.part(0, part, parts);  // It counts from the Bundle at hand.
  PrefetchRows room[most_runs_of_all_ports];
  for (const ManySidedBundle& bundle : bundles_) {
    const Box inside = intersect(bundle.lines, box.with(axis_, 0, 1));
    const Lines lines{bundle, inside, run, std::max<Index>(share.start[0], 0) * group_lines,
                      std::min(share.end(0) * group_lines, inside.volume())};
    const auto group_from = [&](Index line) {
      return LineRange{line, static_cast<int>(std::clamp<Index>(lines.end - line, 0, group_lines))};
    };
    for (Index line = lines.first; line < lines.end; line += group_lines) {
      Lookahead ahead = plan_prefetches(lines, group_from(line + group_lines), room);
      run_group(lines, group_from(line), ahead);
    }
    share.start[0] -= ceil_div(inside.volume(), group_lines);
  }
}

LineMover ProgramSweep::mover(const Lines& lines, std::size_t port) const {
  const Port& own = ports_[port];
  LineMover made(lines.bundle.sides[port], lines.box, across_, lines.run.addresses, kernels_);
  made.stores_in_order(
      {lines.first, lines.end, Index{tiles_at_a_time(own)} * kernels_.lanes, lines.run.scratch + own.ends_offset});
  return made;
}

Lookahead ProgramSweep::plan_prefetches(const Lines& lines, LineRange next, std::span<PrefetchRows> room) const {
  std::size_t used = 0;
  for (std::size_t port = 0; port < ports_.size() && kernels_.lanes > 1 && next.count > 0; ++port) {
    if (ports_[port].is_prefetched) {
      used += mover(lines, port)
                  .describe(next, ports_[port].is_claimed ? Prefetch::to_write : Prefetch::to_read, room.subspan(used));
    } else if (ports_[port].store_style.stream) {
      used += mover(lines, port).describe_ragged_ends(next, room.subspan(used));
    }
  }
  return look_ahead(room.first(used), tile_work_ * group_tiles_);
}

/// Loads or stores some lines, which begin with the first of the Port's tiles.
void ProgramSweep::move(const Lines& lines, std::size_t port, LineRange range, Lookahead& ahead) const {
  const Port& own = ports_[port];
  const TileTransform& transform = *own.transform;
  std::byte* const tiles = lines.run.scratch + own.offset;
  std::byte* const staging = lines.run.scratch + staging_offset_;
  if (own.is_loaded) {
    mover(lines, port).load(range, {transform.input(tiles), transform.tile_bytes()}, staging, ahead);
  } else {
    mover(lines, port)
        .store(range, {transform.output(tiles), transform.tile_bytes()}, own.store_style, staging, copies_, ahead);
  }
}

/// The Program finds zeros in a zero slot. The next transform finds them there too, and wherever the Program has no
/// point.
void ProgramSweep::transform(const Port& port, std::byte* tile, std::byte* spare, Lookahead& ahead) const {
  if (!port.to_program) {
    return;
  }
  const AxisFft& fft = *port.to_program;
  const Index parts = port.is_complex_in_program ? 2 : 1;
  if (port.is_loaded) {
    port.transform->run(tile, spare, ahead);
    if (fft.forward() && fft.drops()) {
      kernels_.clear(port.transform->output(tile), parts * fft.low, parts);
    }
  } else {
    const Box zeros = fft.reversed().zeros_in({});
    kernels_.clear(port.transform->input(tile), parts * zeros.start[axis_], parts * zeros.count[axis_]);
    port.transform->run(tile, spare, ahead);
  }
}

void ProgramSweep::run_round(const Lines& lines, Index round, LineRange range, Lookahead& ahead) const {
  std::byte* const scratch = lines.run.scratch;
  const auto transform_all = [&](const Port& port) {
    const Index first = port.moves == Moves::by_groups ? round * round_tiles_ : 0;
    for (Index tile = first; (tile - first) * kernels_.lanes < range.count; ++tile) {
      transform(port, scratch + port.offset + tile * port.transform->tile_bytes(), scratch + spare_offset_, ahead);
    }
  };
  for (std::size_t port = 0; port < loaded_ports_; ++port) {
    if (ports_[port].moves == Moves::by_rounds) {
      move(lines, port, range, ahead);
    }
    transform_all(ports_[port]);
  }
  program_->run(scratch, round, {lines.box, across_, range.first, range.count}, lines.run.totals, ahead);
  for (std::size_t port = loaded_ports_; port < ports_.size(); ++port) {
    transform_all(ports_[port]);
    if (ports_[port].moves == Moves::by_rounds) {
      move(lines, port, range, ahead);
    }
  }
}

void ProgramSweep::run_group(const Lines& lines, LineRange group, Lookahead& ahead) const {
  const auto move_groups = [&](std::size_t first, std::size_t end) {
    for (std::size_t port = first; port < end; ++port) {
      if (ports_[port].moves == Moves::by_groups) {
        move(lines, port, group, ahead);
      }
    }
  };
  move_groups(0, loaded_ports_);
  const int round_lines = round_tiles_ * kernels_.lanes;
  for (int line = 0; line < group.count; line += round_lines) {
    run_round(lines, line / round_lines, {group.first + line, std::min(round_lines, group.count - line)}, ahead);
  }
  move_groups(loaded_ports_, ports_.size());
}

}  // namespace dtfft::detail::cpu
