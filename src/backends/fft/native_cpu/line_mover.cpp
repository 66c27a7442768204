#include "backends/fft/native_cpu/line_mover.hpp"

#include <algorithm>

namespace dtfft::detail::cpu {
namespace {

std::byte* pointer(std::uintptr_t address) { return reinterpret_cast<std::byte*>(address); }

TileLines tile_at(const TileGroup& tiles, Index tile) {
  return {tiles.first.start + tile * tiles.tile_bytes, tiles.first.places};
}

PrefetchRows without_needless_rows(PrefetchRows rows) {
  if (rows.stride == rows.bytes) {
    rows.bytes *= std::exchange(rows.rows, 1);
  }
  return rows;
}

/// Whether lines follow each other without gaps, and are so short that they are best streamed as one run.
bool are_short_and_dense(const LinePiece& piece) {
  constexpr Index shortest_long_line_bytes = 16 * cache_line_bytes;
  return piece.stride[0] == piece.count * piece.step && piece.stride[0] < shortest_long_line_bytes;
}

}  // namespace

bool lies_in_rows(const LinePiece& piece, Element element) {
  return piece.stride[0] == element.bytes() && (piece.step != element.bytes() || piece.count == 1);
}

LineMover::LineMover(const BundleSide& side, const Box& lines, const LineAxes& across, const AreaAddresses& addresses,
                     const TileKernels& kernels)
    : side_(side), addresses_(addresses), kernels_(kernels) {
  for (int i = 0; i < 3; ++i) {
    start_[i] = lines.start[across[i]];
    count_[i] = lines.count[across[i]];
  }
  run_length_ = count_[0];
  for (int i = 1; i < 3; ++i) {
    const auto continues = [&](const LinePiece& piece) { return piece.stride[i] == run_length_ * piece.stride[0]; };
    if (count_[i] > 1 && !std::all_of(side.pieces.begin(), side.pieces.end(), continues)) {
      break;
    }
    run_length_ *= count_[i];
  }
}

LineMover::Runs LineMover::runs_of(LineRange range, RunStorage& storage) const {
  std::size_t runs = 0;
  for (int lane = 0; lane < range.count; lane += storage[runs++].count) {
    const Index line = range.first + lane;
    const Index row = line / count_[0];
    storage[runs] = {lane,
                     static_cast<int>(std::min<Index>(range.count - lane, run_length_ - line % run_length_)),
                     {start_[0] + line % count_[0], start_[1] + row % count_[1], start_[2] + row / count_[1]}};
  }
  return {storage.data(), runs};
}

std::uintptr_t LineMover::address(const LinePiece& piece, std::uintptr_t area, const Run& run) {
  return area + piece.offset + run.at[0] * piece.stride[0] + run.at[1] * piece.stride[1] + run.at[2] * piece.stride[2];
}

template <class MoveLines, class MoveRows>
void LineMover::move(const LinePiece& piece, std::uintptr_t area, Runs runs, const TileGroup& tiles,
                     MoveLines move_lines, MoveRows move_rows) const {
  const Element element = side_.element;
  const int width = kernels_.lanes;
  if (lies_in_rows(piece, element)) {
    for (const Run& run : runs) {
      const std::uintptr_t lane_zero = address(piece, area, run) - run.lane * piece.stride[0];
      for (int lane = run.lane, end = run.lane + run.count; lane < end;) {
        const int tile = lane / width;
        const int whole = lane == tile * width ? (end - lane) / width : 0;
        const int end_lane = std::min(width, end - tile * width);
        move_rows({pointer(lane_zero + tile * width * piece.stride[0]), piece.step, piece.first, piece.count,
                   element.complex, std::max(whole, 1), tiles.tile_bytes, lane - tile * width, end_lane},
                  tile_at(tiles, tile));
        lane = (tile + std::max(whole, 1)) * width;
      }
    }
    return;
  }
  std::byte* lines[most_group_lines];
  for (const Run& run : runs) {
    const std::uintptr_t first = address(piece, area, run);
    for (int i = 0; i < run.count; ++i) {
      lines[run.lane + i] = pointer(first + i * piece.stride[0]);
    }
  }
  const int parts = element.complex ? 2 : 1;
  const int count = runs.back().lane + runs.back().count;
  const int last_tile = (count - 1) / width * width;
  std::fill(lines + count, lines + last_tile + width, lines[last_tile]);
  const Index step = piece.step / element.real_bytes();
  for (int tile = 0; tile * width < count; ++tile) {
    move_lines({lines + tile * width, std::min(width, count - tile * width), parts * piece.first, parts * piece.count,
                element.complex, step},
               tile_at(tiles, tile));
  }
}

void LineMover::load_piece(const LinePiece& piece, std::uintptr_t area, Runs runs, const TileGroup& tiles,
                           Lookahead& ahead) const {
  move(
      piece, area, runs, tiles,
      [&](const LinesInMemory& memory, const TileLines& tile) { kernels_.load_lines(memory, tile, ahead); },
      [&](const RowsInMemory& memory, const TileLines& tile) { kernels_.load_rows(memory, tile, ahead); });
}

LinePiece LineMover::in_staging(const LinePiece& piece, LineRange range) const {
  const bool rows = lies_in_rows(piece, side_.stored);
  const Index bytes = side_.element.bytes();
  return {.first = piece.first,
          .count = piece.count,
          .step = rows ? std::max(range.count, 2) * bytes : bytes,
          .stride = {rows ? bytes : piece.count * bytes}};
}

/// Its target counts from the address of the Run.
Copy LineMover::from_staging(const LinePiece& staged, const LinePiece& piece, const Run& run) const {
  const Index bytes = side_.element.bytes();
  const Index stored_bytes = side_.stored.bytes();
  return {.count = {piece.count, run.count, 1, 1},
          .from = {.offset = run.lane * staged.stride[0] / bytes,
                   .stride = {staged.step / bytes, staged.stride[0] / bytes}},
          .to = {.stride = {piece.step / stored_bytes, piece.stride[0] / stored_bytes}}};
}

void LineMover::load(LineRange range, const TileGroup& tiles, std::byte* staging, Lookahead& ahead) const {
  RunStorage storage;
  const Runs runs = runs_of(range, storage);
  TileGroup for_pieces = tiles;
  if (!side_.places.empty()) {
    for_pieces.first.places.bytes = side_.places.data();
  }
  for (const LinePiece& piece : side_.pieces) {
    const std::uintptr_t area = addresses_.of(piece.area);
    if (side_.stored == side_.element) {
      load_piece(piece, area, runs, for_pieces, ahead);
      continue;
    }
    const LinePiece staged = in_staging(piece, range);
    for (const Run& run : runs) {
      Copy copy = from_staging(staged, piece, run);
      std::swap(copy.from, copy.to);
      convert_on_host(copy, pointer(address(piece, area, run)), side_.stored, staging, side_.element, {});
    }
    const Run all{0, range.count, {}};
    load_piece(staged, reinterpret_cast<std::uintptr_t>(staging), {&all, 1}, for_pieces, ahead);
  }
  const int parts = side_.element.complex ? 2 : 1;
  for (const auto& [first, count] : side_.gaps) {
    for (int tile = 0; tile * kernels_.lanes < range.count; ++tile) {
      kernels_.clear(tile_at(tiles, tile), parts * first, parts * count);
    }
  }
}

void LineMover::store_piece(const LinePiece& piece, std::uintptr_t area, Runs runs, const TileGroup& tiles,
                            StoreStyle style, Lookahead& ahead) const {
  move(
      piece, area, runs, tiles,
      [&](const LinesInMemory& memory, const TileLines& tile) { kernels_.store_lines(memory, tile, style, ahead); },
      [&](const RowsInMemory& memory, const TileLines& tile) { kernels_.store_rows(memory, tile, style, ahead); });
}

/// Whether the kernels would write whole cache lines.
bool LineMover::is_aligned(const LinePiece& piece, Runs runs) const {
  const bool rows = lies_in_rows(piece, side_.element);
  std::uintptr_t bits = rows ? piece.step : piece.stride[0] | piece.count * piece.step;
  for (const Run& run : runs) {
    bits |= address(piece, addresses_.of(piece.area), run) | (rows ? run.count * piece.stride[0] : 0);
    if (rows && (run.lane | run.count) % kernels_.lanes != 0) {
      return false;
    }
  }
  return bits % cache_line_bytes == 0;
}

/// Whether the rows that end before a line can leave their ends to the next call, which begins with it.
bool LineMover::rows_go_on_at(Index line) const {
  const Index lines_before = std::min({line % run_length_, line - sequence_.first, sequence_.step});
  return line < sequence_.end && lines_before * side_.element.bytes() >= cache_line_bytes;
}

void LineMover::stream_ragged_rows(const LinePiece& piece, LineRange range, Runs runs, const TileGroup& tiles,
                                   double scale) const {
  for (const Run& run : runs) {
    const int end = run.lane + run.count;
    const RowsInMemory memory{.start = pointer(address(piece, addresses_.of(piece.area), run)),
                              .row_bytes = piece.step,
                              .first = piece.first,
                              .rows = piece.count,
                              .complex = side_.element.complex,
                              .tiles = (end - 1) / kernels_.lanes + 1,
                              .tile_bytes = tiles.tile_bytes,
                              .first_lane = run.lane,
                              .end_lane = end};
    kernels_.stream_ragged_rows({.memory = memory,
                                 .ends = sequence_.ends,
                                 .takes_ends = run.lane == 0 && rows_go_on_at(range.first),
                                 .leaves_ends = end == range.count && rows_go_on_at(range.first + end)},
                                tiles.first, scale);
  }
}

void LineMover::stream_ragged_lines(const LinePiece& piece, Runs runs, const TileGroup& tiles, double scale) const {
  move(
      piece, addresses_.of(piece.area), runs, tiles,
      [&](const LinesInMemory& memory, const TileLines& tile) { kernels_.stream_ragged_lines(memory, tile, scale); },
      [](const RowsInMemory& /*memory*/, const TileLines& /*tile*/) {});
}

/// For lines that follow each other without gaps.
void LineMover::stream_from_staging(std::byte* staging, const LinePiece& piece, Runs runs,
                                    const HostLoops& copies) const {
  for (const Run& run : runs) {
    copies.rows({.from = staging + run.lane * piece.stride[0],
                 .to = pointer(address(piece, addresses_.of(piece.area), run)),
                 .count = {piece.count * run.count, 1, 1, 1},
                 .from_stride = {},
                 .to_stride = {},
                 .scale = 1,
                 .single = side_.element.precision == Precision::float32,
                 .complex = side_.element.complex,
                 .stream = true,
                 .prefetch = false,
                 .claim = false});
  }
}

void LineMover::store(LineRange range, const TileGroup& tiles, StoreStyle style, std::byte* staging,
                      const HostLoops& copies, Lookahead& ahead) const {
  RunStorage storage;
  const Runs runs = runs_of(range, storage);
  const bool converts = side_.stored != side_.element;
  for (const LinePiece& piece : side_.pieces) {
    const std::uintptr_t area = addresses_.of(piece.area);
    const bool is_dense = lies_in_rows(piece, side_.stored) || piece.step == side_.stored.bytes();
    if (!converts && (!style.stream || !is_dense || is_aligned(piece, runs))) {
      store_piece(piece, area, runs, tiles, style, ahead);
      continue;
    }
    if (!converts && lies_in_rows(piece, side_.element)) {
      stream_ragged_rows(piece, range, runs, tiles, style.scale);
      continue;
    }
    if (!converts && !are_short_and_dense(piece)) {
      stream_ragged_lines(piece, runs, tiles, style.scale);
      continue;
    }
    const LinePiece staged = in_staging(piece, range);
    const Run all{0, range.count, {}};
    store_piece(staged, reinterpret_cast<std::uintptr_t>(staging), {&all, 1}, tiles, {style.scale, false}, ahead);
    if (!converts) {
      stream_from_staging(staging, piece, runs, copies);
      continue;
    }
    for (const Run& run : runs) {
      convert_on_host(from_staging(staged, piece, run), staging, side_.element, pointer(address(piece, area, run)),
                      side_.stored, {});
    }
  }
}

/// Rows of no bytes if the elements lie too far apart to share cache lines.
PrefetchRows LineMover::memory_of(const LinePiece& piece, const Run& run, Prefetch purpose) const {
  const Index bytes = side_.stored.bytes();
  const std::uintptr_t first = address(piece, addresses_.of(piece.area), run);
  const auto is_close = [](Index step) { return step > 0 && step <= cache_line_bytes; };
  PrefetchRows rows{first, 0, 1, 0, purpose};
  if (lies_in_rows(piece, side_.stored) || (is_close(piece.stride[0]) && !is_close(piece.step))) {
    rows = {first, (run.count - 1) * piece.stride[0] + bytes, piece.count, piece.step, purpose};
  } else if (is_close(piece.step)) {
    rows = {first, (piece.count - 1) * piece.step + bytes, run.count, piece.stride[0], purpose};
  }
  return rows;
}

std::size_t LineMover::describe(LineRange range, Prefetch purpose, std::span<PrefetchRows> room) const {
  RunStorage storage;
  const Runs runs = runs_of(range, storage);
  std::size_t used = 0;
  for (const LinePiece& piece : side_.pieces) {
    for (std::size_t i = 0; i < runs.size() && used < room.size(); ++i) {
      room[used] = without_needless_rows(memory_of(piece, runs[i], purpose));
      used += room[used].bytes > 0 ? 1 : 0;
    }
  }
  return used;
}

std::size_t LineMover::describe_ragged_ends(LineRange range, std::span<PrefetchRows> room) const {
  RunStorage storage;
  const Runs runs = runs_of(range, storage);
  const bool takes_ends = rows_go_on_at(range.first);
  const bool leaves_ends = rows_go_on_at(range.first + range.count);
  std::size_t used = 0;
  const auto add = [&](const PrefetchRows& rows, std::uintptr_t edge, std::uintptr_t byte) {
    if ((edge | (rows.rows > 1 ? rows.stride : 0)) % cache_line_bytes != 0 && used < room.size()) {
      room[used++] = {byte, 1, rows.rows, rows.stride, Prefetch::ends_to_write};
    }
  };
  for (const LinePiece& piece : side_.pieces) {
    const bool in_rows = lies_in_rows(piece, side_.stored);
    for (const Run& run : in_rows || piece.step == side_.stored.bytes() ? runs : Runs{}) {
      PrefetchRows rows = memory_of(piece, run, Prefetch::ends_to_write);
      if (!in_rows && are_short_and_dense(piece)) {
        rows = without_needless_rows(rows);
      }
      if (!(in_rows && takes_ends && &run == &runs.front())) {
        add(rows, rows.first, rows.first);
      }
      if (!(in_rows && leaves_ends && &run == &runs.back())) {
        add(rows, rows.first + rows.bytes, rows.first + rows.bytes - 1);
      }
    }
  }
  return used;
}

}  // namespace dtfft::detail::cpu
