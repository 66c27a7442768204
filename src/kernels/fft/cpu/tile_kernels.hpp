#pragma once

#include <cstddef>
#include <cstdint>
#include <dtfft/types.hpp>

#include "kernels/fft/common/line_rules.cuh"

// A tile is a few lines in cache, one in each lane of a vector. Its Numbers are those vectors: real and imaginary parts
// are Numbers of their own, so arithmetic needs no shuffles, and no line's result depends on its neighbours.
//
// This file is plain data. The kernels that take it are compiled once per instruction set, and must share no inline
// code with the rest of the program.
namespace dtfft::detail::cpu {

constexpr Index cache_line_bytes = 64;
constexpr int most_lanes = 16;

/// Radices up to the first have unrolled butterflies. Primes up to the second have a loop.
constexpr int largest_unrolled_radix = 16;
constexpr int largest_looped_radix = 61;

/// Where a tile has each real of its lines. A complex line counts as twice as many reals.
struct Places {
  const std::uint32_t* bytes = nullptr;  ///< From the start of the tile.
  int swap = 0;  ///< A single lane has no table: its reals lie in order, and with 1 each imaginary part comes first.
};

struct TileLines {
  std::byte* start;
  Places places;
};

enum class Prefetch : std::uint8_t {
  to_read,
  to_write,
  ends_to_write,  ///< Only the first cache line of each row.
};

/// Rows of memory that will be needed soon.
struct PrefetchRows {
  std::uintptr_t first;
  Index bytes;
  Index rows;
  Index stride;  ///< Bytes.
  Prefetch purpose;
};

/// Every kernel prefetches a little for each element that it works on, so that the memory is busy while the core
/// calculates. This is how far they have come.
struct Lookahead {
  static constexpr Index burst_bytes = 4 * cache_line_bytes;  ///< What is prefetched at a time.
  static constexpr Index burst_price = 1 << 12;

  const PrefetchRows* next = nullptr;
  const PrefetchRows* end = nullptr;
  Index rate = 0;  ///< The credit that the work on a complex element earns.
  Index credit = 0;
  std::uintptr_t at = 0;
  std::uintptr_t row_end = 0;
  PrefetchRows left{};  ///< The row that `at` lies in, and those after it.
};

/// One step of decimation in frequency, in place: `series` series of `butterflies` each. Strides count complex
/// elements.
struct RadixStep {
  int radix;
  Index stride;  ///< Between the elements of a butterfly.
  Index butterflies;
  Index butterfly_stride = 1;
  Index series = 1;
  Index series_stride = 0;
  const void* roots = nullptr;  ///< For a looped radix, exp(-2πi k / radix).
  const void* twiddles =
      nullptr;  ///< radix - 1 for each butterfly of a series; those of the first are 1. Null in the last step.
};

/// The reals from `first` on of up to one tile of lines, each of which has its own address. Strides count reals.
struct LinesInMemory {
  std::byte* const* lines;  ///< One for each lane. Those beyond `lanes` repeat the first.
  int lanes;
  Index first;
  Index reals;
  bool complex;
  Index step;  ///< From element to element.
};

/// Elements of lines that lie side by side: each row has the same element of all lines.
struct RowsInMemory {
  std::byte* start;  ///< Where the first tile's lane 0 has its element of the first row, or would have.
  Index row_bytes;   ///< From row to row.
  Index first;       ///< The element that the first row holds.
  Index rows;
  bool complex;
  int tiles;
  Index tile_bytes;  ///< From tile to tile.
  int first_lane;    ///< Only a single tile may leave out lanes. Loading must begin with its lane 0.
  int end_lane;
};

/// The most lines that are moved at a time.
constexpr int most_group_lines = 128;

/// Rows that are streamed although they begin or end within cache lines. Memory takes several times as long for a part
/// of a cache line as for all of it, so the end of each row may wait for the call that goes on from there.
struct RaggedRows {
  RowsInMemory memory;  ///< Its lanes count through all tiles, and `start` is that of `first_lane`.
  std::byte* ends;      ///< A cache line for each element of a line, with the last bytes of its row.
  bool takes_ends;      ///< The rows go on from those of the call before, which left their ends.
  bool leaves_ends;
};

/// Moves some elements of a tile's lines into the lanes of other tiles, where each line becomes one element.
struct TileTurn {
  TileLines from;
  int lanes;
  Index first;
  Index elements;
  int parts;     ///< Of an element.
  TileLines to;  ///< The first of the tiles.
  Index tile_bytes;
  Index to_element;  ///< What lane 0 becomes.
};

struct StoreStyle {
  double scale = 1;
  bool stream = false;  ///< Past the cache. That needs whole cache lines.
};

/// One side of the LineRules for one real line, which may be a part of a complex one.
struct RuleCall {
  TileLines line;
  TileLines core;
  int n;
  int parts;  ///< The line's real i is real `parts` × i + `part` of `line`.
  int part;
  const void* halves;
  const void* shifts;
};

enum class Factors {
  complex_numbers,
  complex_constants,  ///< The same for all lanes.
};

/// to = from × factors, for each complex element.
struct Product {
  TileLines from;
  TileLines to;
  const void* factors;  ///< In order.
  Factors type;
  Index elements;
};

using RuleKernel = void (*)(const RuleCall&, Lookahead&);

struct RuleKernels {
  RuleKernel before;  ///< From the line to the core's input.
  RuleKernel after;   ///< From the core's output to the line.
};

/// The kernels for one instruction set, precision and number of lanes.
struct TileKernels {
  Precision precision;
  int lanes;
  Index number_bytes;

  void (*load_lines)(const LinesInMemory&, const TileLines&, Lookahead&);
  void (*store_lines)(const LinesInMemory&, const TileLines&, StoreStyle, Lookahead&);
  void (*load_rows)(const RowsInMemory&, const TileLines&, Lookahead&);
  void (*store_rows)(const RowsInMemory&, const TileLines&, StoreStyle, Lookahead&);

  // These four are null with one lane.
  void (*stream_ragged_lines)(const LinesInMemory&, const TileLines&, double scale);
  void (*stream_ragged_rows)(const RaggedRows&, const TileLines&, double scale);
  void (*turn)(const TileTurn&, Lookahead&);
  void (*radix_step)(const RadixStep&, std::byte* tile, Lookahead&);

  void (*clear)(const TileLines&, Index first, Index reals);
  void (*multiply)(const Product&, Lookahead&);
  RuleKernels (*rules)(LineKind kind, bool halved);  ///< For the kinds that are not complex.
};

}  // namespace dtfft::detail::cpu
