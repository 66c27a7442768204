#pragma once

#include <span>

#include "backends/fft/native_cpu/bundles.hpp"
#include "kernels/fft/cpu/instruction_set.hpp"

namespace dtfft::detail::cpu {

/// The area of a View in a thread's own buffer.
constexpr int buffer_area = -1;

/// Where the areas begin.
struct AreaAddresses {
  Addresses areas;
  std::uintptr_t buffer = 0;

  [[nodiscard]] std::uintptr_t of(int area) const {
    return area == buffer_area ? buffer : reinterpret_cast<std::uintptr_t>(areas[area]);
  }
};

/// Lines by their numbers, which run through a Box along the LineAxes.
struct LineRange {
  Index first = 0;
  int count = 0;
};

/// Tiles that follow each other.
struct TileGroup {
  TileLines first;
  Index tile_bytes;
};

/// Whether neighbouring lines are neighbours in memory, so that a vector takes one element of each.
bool lies_in_rows(const LinePiece& piece, Element element);

/// Moves the lines of a Box, a few at a time, between one side of their Bundle and tiles.
class LineMover {
 public:
  LineMover(const BundleSide& side, const Box& lines, const LineAxes& across, const AreaAddresses& addresses,
            const TileKernels& kernels);

  [[nodiscard]] Index lines() const { return count_[0] * count_[1] * count_[2]; }

  // What is stored in another precision, or is to be streamed in short, ragged lines, goes through `staging`. That has
  // room for all of `range`, and for two lines at least.

  void load(LineRange range, const TileGroup& tiles, std::byte* staging, Lookahead& ahead) const;
  void store(LineRange range, const TileGroup& tiles, StoreStyle style, std::byte* staging, const HostLoops& copies,
             Lookahead& ahead) const;

  /// The lines from `first` up to `end`, `step` at a time.
  struct Sequence {
    Index first = 0;
    Index end = 0;
    Index step = 0;
    std::byte* ends = nullptr;  ///< Has a cache line for each element of a line.
  };

  /// Promises that these lines will be stored in order. Streamed rows then keep their unfinished cache lines in `ends`.
  void stores_in_order(const Sequence& sequence) { sequence_ = sequence; }

  // These describe memory of some lines, as far as there is `room`, and return how much of that they took.

  [[nodiscard]] std::size_t describe(LineRange range, Prefetch purpose, std::span<PrefetchRows> room) const;

  /// The cache lines of which streaming writes only a part, and so must read the rest.
  [[nodiscard]] std::size_t describe_ragged_ends(LineRange range, std::span<PrefetchRows> room) const;

 private:
  /// Lines at equal distances.
  struct Run {
    int lane;
    int count;
    std::array<Index, 3> at;  ///< The indices of its first line.
  };

  using Runs = std::span<const Run>;
  using RunStorage = std::array<Run, most_group_lines>;

  [[nodiscard]] Runs runs_of(LineRange range, RunStorage& storage) const;
  [[nodiscard]] static std::uintptr_t address(const LinePiece& piece, std::uintptr_t area, const Run& run);
  [[nodiscard]] bool is_aligned(const LinePiece& piece, Runs runs) const;

  template <class MoveLines, class MoveRows>
  void move(const LinePiece& piece, std::uintptr_t area, Runs runs, const TileGroup& tiles, MoveLines move_lines,
            MoveRows move_rows) const;
  void load_piece(const LinePiece& piece, std::uintptr_t area, Runs runs, const TileGroup& tiles,
                  Lookahead& ahead) const;
  void store_piece(const LinePiece& piece, std::uintptr_t area, Runs runs, const TileGroup& tiles, StoreStyle style,
                   Lookahead& ahead) const;

  /// A LinePiece as it lies in the staging memory: dense, and with the same fastest axis.
  [[nodiscard]] LinePiece in_staging(const LinePiece& piece, LineRange range) const;
  [[nodiscard]] Copy from_staging(const LinePiece& staged, const LinePiece& piece, const Run& run) const;
  [[nodiscard]] PrefetchRows memory_of(const LinePiece& piece, const Run& run, Prefetch purpose) const;
  [[nodiscard]] bool rows_go_on_at(Index line) const;
  void stream_ragged_rows(const LinePiece& piece, LineRange range, Runs runs, const TileGroup& tiles,
                          double scale) const;
  void stream_ragged_lines(const LinePiece& piece, Runs runs, const TileGroup& tiles, double scale) const;
  void stream_from_staging(std::byte* staging, const LinePiece& piece, Runs runs, const HostLoops& copies) const;

  const BundleSide& side_;
  const AreaAddresses& addresses_;
  const TileKernels& kernels_;
  std::array<Index, 3> start_{};
  std::array<Index, 3> count_{};
  Index run_length_ = 0;  ///< A Run ends at each multiple of this.
  Sequence sequence_;
};

}  // namespace dtfft::detail::cpu
