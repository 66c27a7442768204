#include "backends/fft/native_cpu/line_mover.hpp"

#include <algorithm>

namespace dtfft::detail::cpu {
namespace {

std::byte* pointer(std::uintptr_t address) { return reinterpret_cast<std::byte*>(address); }

TileLines tile_at(const TileGroup& tiles, Index tile) {
  return {tiles.first.start + tile * tiles.tile_bytes, tiles.first.places};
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
  for (const LinePiece& piece : side_.pieces) {
    const std::uintptr_t area = addresses_.of(piece.area);
    if (side_.stored == side_.element) {
      load_piece(piece, area, runs, tiles, ahead);
      continue;
    }
    const LinePiece staged = in_staging(piece, range);
    for (const Run& run : runs) {
      Copy copy = from_staging(staged, piece, run);
      std::swap(copy.from, copy.to);
      convert_on_host(copy, pointer(address(piece, area, run)), side_.stored, staging, side_.element, {});
    }
    const Run all{0, range.count, {}};
    load_piece(staged, reinterpret_cast<std::uintptr_t>(staging), {&all, 1}, tiles, ahead);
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
    bits |= address(piece, addresses_.of(piece.area), run);
    if (rows && (run.lane | run.count) % kernels_.lanes != 0) {
      return false;
    }
  }
  return bits % cache_line_bytes == 0;
}

void LineMover::stream_from_staging(const LinePiece& staged, std::byte* staging, const LinePiece& piece, Runs runs,
                                    const HostLoops& copies) const {
  const bool rows = lies_in_rows(piece, side_.element);
  const Index real_bytes = side_.element.real_bytes();
  for (const Run& run : runs) {
    const bool is_one_run = !rows && piece.stride[0] == staged.stride[0];
    const Index along = is_one_run ? piece.count * run.count : piece.count;
    const Index beside = is_one_run ? 1 : run.count;
    copies.rows({.from = staging + run.lane * staged.stride[0],
                 .to = pointer(address(piece, addresses_.of(piece.area), run)),
                 .count = {rows ? beside : along, rows ? along : beside, 1, 1},
                 .from_stride = {0, (rows ? staged.step : staged.stride[0]) / real_bytes},
                 .to_stride = {0, (rows ? piece.step : piece.stride[0]) / real_bytes},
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
    const LinePiece staged = in_staging(piece, range);
    const Run all{0, range.count, {}};
    store_piece(staged, reinterpret_cast<std::uintptr_t>(staging), {&all, 1}, tiles, {style.scale, false}, ahead);
    if (!converts) {
      stream_from_staging(staged, staging, piece, runs, copies);
      continue;
    }
    for (const Run& run : runs) {
      convert_on_host(from_staging(staged, piece, run), staging, side_.element, pointer(address(piece, area, run)),
                      side_.stored, {});
    }
  }
}

std::size_t LineMover::describe(LineRange range, bool to_write, std::span<PrefetchRows> room) const {
  RunStorage storage;
  const Runs runs = runs_of(range, storage);
  const Index bytes = side_.stored.bytes();
  std::size_t used = 0;
  for (const LinePiece& piece : side_.pieces) {
    const bool rows = lies_in_rows(piece, side_.stored);
    for (std::size_t i = 0; i < runs.size() && used < room.size() && (rows || piece.step == bytes); ++i) {
      const std::uintptr_t first = address(piece, addresses_.of(piece.area), runs[i]);
      PrefetchRows& next = room[used++];
      next = rows ? PrefetchRows{first, runs[i].count * bytes, piece.count, piece.step, to_write}
                  : PrefetchRows{first, piece.count * bytes, runs[i].count, piece.stride[0], to_write};
      if (next.stride == next.bytes) {
        next.bytes *= std::exchange(next.rows, 1);
      }
    }
  }
  return used;
}

}  // namespace dtfft::detail::cpu
