#pragma once

#include "kernels/fft/cpu/lanes.hpp"

namespace dtfft::detail::cpu {

/// Streams from tiles to memory that begins or ends within cache lines. What goes there is put together in the level 1
/// cache, and leaves it in whole cache lines. The parts at the ends take ordinary stores.
///
/// A load that spans two stores waits until both have reached the cache, so nothing leaves as soon as it is ready.
template <class Number>
class RaggedStreams {
 public:
  DTFFT_KERNEL static void stream_rows(const RaggedRows& given, const TileLines& from, double scale) {
    const RaggedRows rows = given;  // The compiler must assume that a store may change the original.
    alignas(cache_line_bytes) Real held[2][line + 2 * most_group_lines + line];
    for (Index row = 0; row <= rows.memory.rows; ++row) {
      if (row < rows.memory.rows) {
        put_together(rows, row, Tile<Number>(from), static_cast<Real>(scale), held[row % 2] + line);
      }
      if (row > 0) {
        send(rows, row - 1, held[(row - 1) % 2] + line);
      }
    }
  }

  /// For contiguous lines.
  DTFFT_KERNEL static void stream_lines(const LinesInMemory& given, const TileLines& from, double scale) {
    const LinesInMemory memory = given;
    alignas(cache_line_bytes) Ring rings[width];
    const Index chunks = (memory.reals + line - 1) / line;
    for (Index chunk = 0; chunk < chunks + ring_lag; ++chunk) {
      if (chunk < chunks) {
        fill_rings(memory, chunk, Tile<Number>(from), static_cast<Real>(scale), rings);
      }
      for (int lane = 0; lane < memory.lanes && chunk >= ring_lag; ++lane) {
        send_chunk(rings[lane], chunk - ring_lag, reinterpret_cast<Real*>(memory.lines[lane]), memory.reals);
      }
    }
  }

 private:
  using Real = RealOf<Number>;
  static constexpr int width = Number::width;
  static constexpr Index line = cache_line_bytes / sizeof(Real);

  /// The latest chunks of a line, each as long as a cache line. The first place is repeated after the last.
  static constexpr Index ring_chunks = 8;
  static constexpr Index ring_lag = 3;
  using Ring = Real[(ring_chunks + 1) * line];

  static DTFFT_INLINE Index reals_before(const Real* at) {
    return static_cast<Index>(reinterpret_cast<std::uintptr_t>(at) % cache_line_bytes / sizeof(Real));
  }

  static DTFFT_INLINE Real* end_of(const RaggedRows& rows, Index row) {
    return reinterpret_cast<Real*>(rows.ends) + (rows.memory.first + row) * line;
  }

  static DTFFT_INLINE void copy_line(const Real* from, Real* to, bool stream) {
    DTFFT_UNROLL
    for (Index i = 0; i < line; i += width) {
      Number::load(from + i).store(to + i, stream);
    }
  }

  static DTFFT_INLINE void put_together(const RaggedRows& rows, Index row, Tile<Number> tile, const Number& scale,
                                        Real* held) {
    const RowsInMemory& memory = rows.memory;
    if (rows.takes_ends) {
      copy_line(end_of(rows, row), held - line, false);
    }
    const int parts = memory.complex ? 2 : 1;
    const std::byte* const re = tile.address(parts * (memory.first + row));
    const std::byte* const im = tile.address(parts * (memory.first + row) + parts - 1);
    for (Index number = memory.first_lane / width; number < memory.tiles; ++number) {
      const auto part = [&](const std::byte* first) {
        return finished(*reinterpret_cast<const Number*>(first + number * memory.tile_bytes), scale);
      };
      if (memory.complex) {
        const Complex<Number> value{part(re), part(im)};
        Number::template joined<0>(value).store(held + 2 * number * width);
        Number::template joined<1>(value).store(held + (2 * number + 1) * width);
      } else {
        part(re).store(held + number * width);
      }
    }
  }

  static DTFFT_INLINE void send(const RaggedRows& rows, Index row, const Real* held) {
    const RowsInMemory& memory = rows.memory;
    const int parts = memory.complex ? 2 : 1;
    const Index reals = Index{parts} * (memory.end_lane - memory.first_lane);
    const Real* const from = held + Index{parts} * memory.first_lane;
    Real* const to = reinterpret_cast<Real*>(memory.start + row * memory.row_bytes);
    const Index before = reals_before(to);
    Index i = -before;
    if (before > 0 && !rows.takes_ends) {
      i = line - before < reals ? line - before : reals;
      store_part(from, to, i);
    }
    for (; i + line <= reals; i += line) {
      copy_line(from + i, to + i, true);
    }
    if (rows.leaves_ends) {
      copy_line(from + reals - line, end_of(rows, row), false);
    } else if (i < reals) {
      store_part(from + i, to + i, reals - i);
    }
  }

  static DTFFT_INLINE void fill_rings(const LinesInMemory& memory, Index chunk, Tile<Number> tile, const Number& scale,
                                      Ring (&rings)[width]) {
    for (Index i = 0; i < line; i += width) {
      const Index first = chunk * line + i;
      Number square[width];
      const auto gather = [&](auto real_of) {
        DTFFT_UNROLL
        for (int j = 0; j < width; ++j) {
          square[j] = finished(tile[memory.first + real_of(j)], scale);
        }
      };
      if (first + width <= memory.reals) {
        gather([&](int j) { return first + j; });
      } else {
        gather([&](int j) { return first + j < memory.reals ? first + j : 0; });
      }
      Number::transpose(square);
      for (Index place = chunk % ring_chunks; place <= ring_chunks; place += ring_chunks) {
        DTFFT_UNROLL
        for (int lane = 0; lane < width; ++lane) {
          square[lane].store(rings[lane] + place * line + i);
        }
      }
    }
  }

  /// Sends the cache line that begins in a chunk, and with the first chunk what lies before that.
  static DTFFT_INLINE void send_chunk(const Ring& ring, Index chunk, Real* to, Index reals) {
    const Index head = (line - reals_before(to)) % line;
    if (chunk == 0) {
      store_part(ring, to, head < reals ? head : reals);
    }
    const Real* const from = ring + chunk % ring_chunks * line + head;
    if (const Index i = chunk * line + head; i + line <= reals) {
      copy_line(from, to + i, true);
    } else if (i < reals) {
      store_part(from, to + i, reals - i);
    }
  }

  static DTFFT_INLINE void store_part(const Real* from, Real* to, Index reals) {
    for (Index i = 0; i < reals; i += width) {
      Number::load(from + i).store_part(to + i, 0, static_cast<int>(reals - i));
    }
  }
};

}  // namespace dtfft::detail::cpu
