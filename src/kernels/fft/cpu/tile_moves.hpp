#pragma once

#include "kernels/fft/cpu/lanes.hpp"

namespace dtfft::detail::cpu {

/// Moves lines between memory and tiles.
template <class Number>
class TileMoves {
 public:
  /// Lanes that have no line get copies of the first: what was there before might be slow to calculate with.
  DTFFT_KERNEL static void load_lines(const LinesInMemory& memory, const TileLines& to, Lookahead& ahead) {
    const Tile<Number> tile(to);
    const Index first = memory.first;
    const Index reals = memory.reals;
    const auto* const lines = reinterpret_cast<const Real* const*>(memory.lines);
    if (!is_contiguous(memory)) {
      for (Index i = 0; i < reals; ++i) {
        Real values[width];
        for (int lane = 0; lane < width; ++lane) {
          values[lane] = lines[lane][offset_of(memory, i)];
        }
        tile[first + i] = Number::load(values);
      }
      return;
    }
    Prefetcher<Number> prefetcher(ahead, width / 2);
    Number square[width];
    Index i = 0;
    for (; i + width <= reals; i += width) {
      DTFFT_UNROLL
      for (int lane = 0; lane < width; ++lane) {
        square[lane] = Number::load(lines[lane] + i);
      }
      Number::transpose(square);
      DTFFT_UNROLL
      for (int j = 0; j < width; ++j) {
        tile[first + i + j] = square[j];
      }
      prefetcher.step();
    }
    if (i < reals) {
      load_last_square(lines, i, static_cast<int>(reals - i), tile, first + i);
    }
  }

  DTFFT_KERNEL static void store_lines(const LinesInMemory& memory, const TileLines& from, StoreStyle style,
                                       Lookahead& ahead) {
    const Tile<Number> tile(from);
    const Index first = memory.first;
    const Index reals = memory.reals;
    const Number scale = static_cast<Real>(style.scale);
    const auto* const lines = reinterpret_cast<Real* const*>(memory.lines);
    if (!is_contiguous(memory)) {
      for (Index i = 0; i < reals; ++i) {
        Real values[width];
        finished(tile[first + i], scale).store(values);
        for (int lane = 0; lane < memory.lanes; ++lane) {
          lines[lane][offset_of(memory, i)] = values[lane];
        }
      }
      return;
    }
    if (style.stream) {
      stream_lines(lines, memory.lanes, tile, first, reals, scale);
      return;
    }
    Prefetcher<Number> prefetcher(ahead, width / 2);
    Number square[width];
    Index i = 0;
    for (; i + width <= reals; i += width) {
      finished_square(square, tile, first + i, scale);
      DTFFT_UNROLL
      for (int lane = width - 1; lane >= 0; --lane) {  // Lanes that have no line write the first, before lane 0.
        square[lane].store(lines[lane] + i);
      }
      prefetcher.step();
    }
    if (i < reals) {
      store_last_square(lines, i, static_cast<int>(reals - i), tile, first + i, scale);
    }
  }

  DTFFT_KERNEL static void load_rows(const RowsInMemory& memory, const TileLines& to, Lookahead& ahead) {
    const int first = memory.first_lane;
    const int end = memory.end_lane;
    const bool whole = end - first == width;
    if (whole && memory.complex) {
      each_vector<2>(memory, to, ahead, [](const Real* at, Number& re, Number& im) {
        const Value value = Number::split(Number::load(at), Number::load(at + width));
        re = value.re;
        im = value.im;
      });
    } else if (whole) {
      each_vector<1>(memory, to, ahead, [](const Real* at, Number& real, Number&) { real = Number::load(at); });
    } else if (memory.complex) {
      each_vector<2>(memory, to, ahead, [=](const Real* at, Number& re, Number& im) {
        const Value value = Number::split(Number::load_part(at, 2 * first, 2 * end),
                                          Number::load_part(at + width, 2 * first - width, 2 * end - width));
        re = first == 0 ? value.re : value.re + re;
        im = first == 0 ? value.im : value.im + im;
      });
    } else {
      each_vector<1>(memory, to, ahead, [=](const Real* at, Number& real, Number&) {
        const Number value = Number::load_part(at, first, end);
        real = first == 0 ? value : value + real;
      });
    }
  }

  DTFFT_KERNEL static void store_rows(const RowsInMemory& memory, const TileLines& from, StoreStyle style,
                                      Lookahead& ahead) {
    const int first = memory.first_lane;
    const int end = memory.end_lane;
    const bool whole = end - first == width;
    const Number scale = static_cast<Real>(style.scale);
    Lookahead none;  // Streaming and prefetching take turns at the same buffers.
    Lookahead& meanwhile = style.stream ? none : ahead;
    if (whole && memory.complex) {
      each_vector<2>(memory, from, meanwhile, [=](Real* at, const Number& re, const Number& im) {
        const Value value{finished(re, scale), finished(im, scale)};
        Number::template joined<0>(value).store(at, style.stream);
        Number::template joined<1>(value).store(at + width, style.stream);
      });
    } else if (whole) {
      each_vector<1>(memory, from, meanwhile, [=](Real* at, const Number& real, const Number&) {
        finished(real, scale).store(at, style.stream);
      });
    } else if (memory.complex) {
      each_vector<2>(memory, from, meanwhile, [=](Real* at, const Number& re, const Number& im) {
        const Value value{finished(re, scale), finished(im, scale)};
        Number::template joined<0>(value).store_part(at, 2 * first, 2 * end);
        Number::template joined<1>(value).store_part(at + width, 2 * first - width, 2 * end - width);
      });
    } else {
      each_vector<1>(memory, from, meanwhile, [=](Real* at, const Number& real, const Number&) {
        finished(real, scale).store_part(at, first, end);
      });
    }
  }

  DTFFT_KERNEL static void turn(const TileTurn& given, Lookahead& ahead) {
    const TileTurn turn = given;  // The compiler must assume that a store may change the original.
    std::uint32_t to[2][width];
    for (int lane = 0; lane < width; ++lane) {  // Lanes that have no line write the first, before lane 0.
      const Index real = turn.parts * (turn.to_element + (lane < turn.lanes ? lane : 0));
      to[0][lane] = turn.to.places.bytes[real];
      to[1][lane] = turn.to.places.bytes[real + turn.parts - 1];
    }
    Prefetcher<Number> prefetcher(ahead, width / 2);
    std::byte* target = turn.to.start;
    for (Index i = 0; i < turn.elements; i += width, target += turn.tile_bytes) {
      for (int part = 0; part < turn.parts; ++part) {
        const std::uint32_t* const from = turn.from.places.bytes + turn.parts * (turn.first + i) + part;
        Number square[width];
        const auto gather = [&](auto index_of) {
          DTFFT_UNROLL
          for (int j = 0; j < width; ++j) {
            square[j] = *reinterpret_cast<const Number*>(turn.from.start + from[index_of(j)]);
          }
        };
        if (turn.parts == 2 && i + width <= turn.elements) {
          gather([](int j) { return 2 * j; });
        } else {
          gather([&](int j) { return i + j < turn.elements ? turn.parts * j : 0; });
        }
        Number::transpose(square);
        DTFFT_UNROLL
        for (int lane = width - 1; lane >= 0; --lane) {
          *reinterpret_cast<Number*>(target + to[part][lane]) = square[lane];
        }
        prefetcher.step();
      }
    }
  }

 private:
  using Real = RealOf<Number>;
  using Value = Complex<Number>;
  static constexpr int width = Number::width;

  static DTFFT_INLINE bool is_contiguous(const LinesInMemory& memory) {
    return memory.step == (memory.complex ? 2 : 1);
  }

  static DTFFT_INLINE Index offset_of(const LinesInMemory& memory, Index real) {
    return memory.complex ? real / 2 * memory.step + real % 2 : real * memory.step;
  }

  static DTFFT_INLINE void finished_square(Number (&square)[width], const Tile<Number>& tile, Index first,
                                           const Number& scale) {
    DTFFT_UNROLL
    for (int j = 0; j < width; ++j) {
      square[j] = finished(tile[first + j], scale);
    }
    Number::transpose(square);
  }

  /// Each cache line is finished before the next is begun. A core holds few unfinished ones, and sends the rest to
  /// memory in pieces, which takes several times as long.
  static DTFFT_INLINE void stream_lines(Real* const* lines, int lanes, const Tile<Number>& tile, Index first,
                                        Index reals, const Number& scale) {
    constexpr int squares = width == 1 ? 1 : cache_line_bytes / sizeof(Number);
    for (Index i = 0; i < reals; i += squares * width) {
      Number held[squares][width];
      DTFFT_UNROLL
      for (int square = 0; square < squares; ++square) {
        finished_square(held[square], tile, first + i + square * width, scale);
      }
      DTFFT_UNROLL
      for (int lane = 0; lane < width; ++lane) {
        if (lane < lanes) {
          DTFFT_UNROLL
          for (int square = 0; square < squares; ++square) {
            held[square][lane].store(lines[lane] + i + square * width, true);
          }
        }
      }
    }
  }

  static void load_last_square(const Real* const* lines, Index offset, int reals, Tile<Number> tile, Index first) {
    Number square[width];
    DTFFT_UNROLL
    for (int lane = 0; lane < width; ++lane) {
      square[lane] = Number::load_part(lines[lane] + offset, 0, reals);
    }
    Number::transpose(square);
    DTFFT_UNROLL
    for (int j = 0; j < width; ++j) {
      if (j < reals) {
        tile[first + j] = square[j];
      }
    }
  }

  static void store_last_square(Real* const* lines, Index offset, int reals, Tile<Number> tile, Index first,
                                const Number& scale) {
    Number square[width];
    DTFFT_UNROLL
    for (int j = 0; j < width; ++j) {
      square[j] = finished(tile[first + (j < reals ? j : 0)], scale);
    }
    Number::transpose(square);
    DTFFT_UNROLL
    for (int lane = width - 1; lane >= 0; --lane) {
      square[lane].store_part(lines[lane] + offset, 0, reals);
    }
  }

  /// Calls `move(address, real part, imaginary part)` for elements of so many `parts`. It goes row by row, so that
  /// memory sees runs that are as long as all tiles are wide.
  template <int parts, class Move>
  // NOLINTNEXTLINE(performance-unnecessary-value-param): it is inlined, and so never copied.
  static DTFFT_INLINE void each_vector(const RowsInMemory& given, const TileLines& lines, Lookahead& ahead, Move move) {
    const RowsInMemory memory = given;  // The compiler must assume that a store may change the original.
    const Tile<Number> tile(lines);
    Prefetcher<Number> prefetcher(ahead, (memory.tiles * parts + 1) / 2);
    for (Index row = 0; row < memory.rows; ++row) {
      Real* at = reinterpret_cast<Real*>(memory.start + row * memory.row_bytes);
      std::byte* const re = tile.address(parts * (memory.first + row));
      std::byte* const im = tile.address(parts * (memory.first + row) + parts - 1);
      Index further = 0;
      do {
        move(at, *reinterpret_cast<Number*>(re + further), *reinterpret_cast<Number*>(im + further));
        at += parts * width;
        further += memory.tile_bytes;
      } while (further < memory.tiles * memory.tile_bytes);
      prefetcher.step();
    }
  }
};

}  // namespace dtfft::detail::cpu
