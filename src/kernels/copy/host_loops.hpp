#pragma once

#include <cstdint>
#include <cstring>
#include <utility>

#include "kernels/copy/host_copy.hpp"

namespace dtfft::detail {

/// The host's Copy loops for an instruction set, which gives its `vector_bytes` and `stream(pointer, vector)`, also
/// for vectors of 16 bytes. An element is `Width` numbers of type `Real`.
template <class Isa, class Real, int Width>
class LoopsFor {
 public:
  static void rows(const HostNest& nest) {
    if (nest.claim) {
      claim_target(nest);
    }
    if (nest.scale == 1) {
      rows_with(nest, Keep{});
    } else {
      rows_with(nest, Scale{static_cast<Real>(nest.scale)});
    }
  }

  static void transpose(const HostNest& nest) {
    if (nest.claim) {
      claim_target(nest);
    }
    each_row(nest, 2, [&](const Real* from, Real* to) {
      if (nest.scale == 1) {
        plane(nest, from, to, Keep{});
      } else {
        plane(nest, from, to, Scale{static_cast<Real>(nest.scale)});
      }
    });
  }

  static void assign(const HostNest& nest) {
    const auto scale = static_cast<Real>(nest.scale);
    each_number(nest, [scale](const Real& from, Real& to) { to = scale == 1 ? from : from * scale; });
  }

  static void add(const HostNest& nest) {
    each_number(nest, [](const Real& from, Real& to) { to += from; });
  }

  static void zero(const HostNest& nest) {
    each_number(nest, [](const Real& /*from*/, Real& to) { to = 0; });
  }

  static void multiply(const HostNest& nest) {
    each_element<Width>(nest, [](const Real* factor, Real* to) {
      const Real re = to[0];
      const Real im = to[1];
      const Real factor_re = factor[0];
      const Real factor_im = factor[1];
      to[0] = re * factor_re - im * factor_im;
      to[1] = re * factor_im + im * factor_re;
    });
  }

  static void multiply_by_real(const HostNest& nest) {
    each_element<1>(nest, [](const Real* factors, Real* to) {
      const Real factor = *factors;
      for (int part = 0; part < Width; ++part) {
        to[part] *= factor;
      }
    });
  }

 private:
  // Only a typedef keeps the attribute on a dependent type in every compiler.
  typedef Real Vector __attribute__((vector_size(Isa::vector_bytes)));  // NOLINT(modernize-use-using)
  typedef Real Short __attribute__((vector_size(16)));                  // NOLINT(modernize-use-using)

  // All of these count real numbers, but for `lanes`, `tile` and `band`, which count elements.
  static constexpr Index line = 64 / sizeof(Real);
  static constexpr Index vector = Isa::vector_bytes / sizeof(Real);
  static constexpr Index short_vector = 16 / sizeof(Real);
  static constexpr Index prefetched_row = 2048 / sizeof(Real);     ///< Longer rows are not prefetched at once.
  static constexpr Index longest_page_row = 16384 / sizeof(Real);  ///< The hardware finds longer rows by itself.
  static constexpr int lanes = vector / Width;
  static constexpr int tile = line / Width;  ///< A square tile reads and writes whole cache lines.
  static constexpr int band = 32;            ///< Source rows that are read side by side.

  struct Keep {
    template <class T>
    T operator()(T value) const {
      return value;
    }
  };

  struct Scale {
    Real factor;

    template <class T>
    T operator()(T value) const {
      return value * factor;
    }
  };

  static std::uintptr_t address(const Real* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }

  template <class T>
  static T load(const Real* from) {
    T value;
    std::memcpy(&value, from, sizeof value);
    return value;
  }

  template <class T>
  static void store(Real* to, T value, bool stream) {
    if (stream) {
      Isa::stream(to, value);
    } else {
      std::memcpy(to, &value, sizeof value);
    }
  }

  /// Calls `body` for each index of the axes from `first` on.
  template <class Body>
  static void each_row(const HostNest& nest, int first, Body body) {
    // Copies, since the compiler must assume that a store may change the nest.
    const Index rows = first <= 1 ? nest.count[1] : 1;
    const Index from_stride = nest.from_stride[1];
    const Index to_stride = nest.to_stride[1];
    for (Index l = 0; l < nest.count[3]; ++l) {
      for (Index k = 0; k < nest.count[2]; ++k) {
        const Real* from = static_cast<const Real*>(nest.from) + l * nest.from_stride[3] + k * nest.from_stride[2];
        Real* to = static_cast<Real*>(nest.to) + l * nest.to_stride[3] + k * nest.to_stride[2];
        for (Index j = 0; j < rows; ++j) {
          body(from + j * from_stride, to + j * to_stride);
        }
      }
    }
  }

  template <int FromWidth, class Body>
  static void each_element(const HostNest& nest, Body body) {
    const Index count = nest.count[0];
    const Index from_stride = nest.from_stride[0];
    const Index to_stride = nest.to_stride[0];
    each_row(nest, 1, [&](const Real* from, Real* to) {
      if (from_stride == FromWidth && to_stride == Width) {  // The compiler vectorises this one.
        for (Index i = 0; i < count; ++i) {
          body(from + i * FromWidth, to + i * Width);
        }
      } else {
        for (Index i = 0; i < count; ++i) {
          body(from + i * from_stride, to + i * to_stride);
        }
      }
    });
  }

  template <class Body>
  static void each_number(const HostNest& nest, Body body) {
    each_element<Width>(nest, [&](const Real* from, Real* to) {
      for (int part = 0; part < Width; ++part) {
        body(from[part], to[part]);
      }
    });
  }

  template <class Change>
  static void row(const Real* from, Real* to, Index length, bool stream, Change change) {
    Index i = 0;
    for (; stream && i < length && address(to + i) % 16 != 0; ++i) {
      to[i] = change(from[i]);
    }
    for (; stream && i + short_vector <= length && address(to + i) % Isa::vector_bytes != 0; i += short_vector) {
      store(to + i, change(load<Short>(from + i)), true);
    }
    for (; i + vector <= length; i += vector) {
      store(to + i, change(load<Vector>(from + i)), stream);
    }
    for (; i + short_vector <= length; i += short_vector) {
      store(to + i, change(load<Short>(from + i)), stream);
    }
    for (; i < length; ++i) {
      to[i] = change(from[i]);
    }
  }

  /// Streams the whole cache lines of a row. Memory would take several times as long for the parts at its ends.
  template <class Change>
  static void ragged_row(const Real* from, Real* to, Index length, Change change) {
    const auto to_line = static_cast<Index>(-address(to) % 64 / sizeof(Real));
    const Index head = to_line < length ? to_line : length;
    const Index end = head + (length - head) / line * line;
    row(from, to, head, false, change);
    for (Index i = head; i < end; i += vector) {
      store(to + i, change(load<Vector>(from + i)), true);
    }
    row(from + end, to + end, length - end, false, change);
  }

  /// A `locality` of 2 leaves the line in the level 2 cache.
  template <int to_write, int locality = 3>
  static void prefetch_at(const Real* base, Index offset) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): it may lie past the array, where a pointer must not.
    __builtin_prefetch(reinterpret_cast<const void*>(address(base) + offset * sizeof(Real)), to_write, locality);
  }

  /// Asks for all the target's cache lines at once. Stores would fetch them from their last reader a few at a time.
  static void claim_target(const HostNest& nest) {
    const Index length = nest.count[0] * Width;
    each_row(nest, 1, [length](const Real* /*from*/, Real* to) {
      for (Index i = 0; i < length; i += line) {
        __builtin_prefetch(to + i, 1);
      }
    });
  }

  /// Copies rows that are too long to be prefetched at once, and too short for the hardware to find in time. Each cache
  /// line asks for its fellow in the next row.
  template <class Change>
  static void page_rows(const HostNest& nest, Change change) {
    const Index length = nest.count[0] * Width;
    const Index from_ahead = nest.from_stride[1];
    const Index to_ahead = nest.to_stride[1];
    const bool stream = nest.stream;
    const bool streams_ends = stream && rows_share_lines(nest);
    each_row(nest, 1, [=](const Real* from, Real* to) {
      const auto to_line = static_cast<Index>(-address(to) % 64 / sizeof(Real));
      const Index end = to_line + (length - to_line) / line * line;
      if (!streams_ends) {
        prefetch_at<1>(to, to_ahead);
        prefetch_at<1>(to, to_ahead + length - 1);
      }
      row(from, to, to_line, streams_ends, change);
      for (Index i = to_line; i < end; i += line) {
        prefetch_at<0, 2>(from, from_ahead + i);
        for (Index j = i; j < i + line; j += vector) {
          store(to + j, change(load<Vector>(from + j)), stream);
        }
      }
      row(from + end, to + end, length - end, streams_ends, change);
    });
  }

  static bool rows_share_lines(const HostNest& nest) {
    const Index length = nest.count[0] * Width;
    return nest.count[1] > 1 && nest.to_stride[1] == length && length % short_vector == 0 &&
           address(static_cast<const Real*>(nest.to)) % 16 == 0;
  }

  template <class Change>
  static void rows_with(const HostNest& nest, Change change) {
    const Index length = nest.count[0] * Width;
    if (nest.prefetch && nest.count[1] > 1 && length > prefetched_row && length <= longest_page_row) {
      page_rows(nest, change);
      return;
    }
    const Index prefetched = nest.prefetch && length <= prefetched_row ? length : 0;
    const Index rows_ahead = 1 + prefetched_row / length;
    const Index ahead = nest.from_stride[1] * rows_ahead;
    const auto prefetch = [=](const Real* from) {
      for (Index i = 0; i < prefetched; i += line) {
        prefetch_at<0>(from, ahead + i);
      }
    };
    if (length == line && !nest.stream) {  // So short that the loops of row() would take longer than the move.
      each_row(nest, 1, [=](const Real* from, Real* to) {
        prefetch(from);
        for (Index i = 0; i < line; i += vector) {
          store(to + i, change(load<Vector>(from + i)), false);
        }
      });
      return;
    }
    if (nest.stream && !rows_share_lines(nest)) {
      each_row(nest, 1, [=, to_ahead = nest.prefetch ? nest.to_stride[1] * rows_ahead : 0](const Real* from, Real* to) {
        prefetch(from);
        if (to_ahead != 0 && (address(to) | (length | to_ahead) * sizeof(Real)) % 64 != 0) {
          prefetch_at<1>(to, to_ahead);
          prefetch_at<1>(to, to_ahead + length - 1);
        }
        ragged_row(from, to, length, change);
      });
      return;
    }
    each_row(nest, 1, [=, stream = nest.stream](const Real* from, Real* to) {
      prefetch(from);
      row(from, to, length, stream, change);
    });
  }

  /// The elements of one half of `a` and of `b`, in turns.
  template <int Half, std::size_t... I>
  static Vector zip(Vector a, Vector b, std::index_sequence<I...> /*numbers*/) {
    return __builtin_shufflevector(
        a, b, (I / Width % 2 * vector + (Half * lanes / 2 + I / Width / 2) * Width + I % Width)...);
  }

  /// Transposes a square of vectors by log2(lanes) perfect shuffles.
  static void turn(Vector (&square)[lanes]) {
#pragma GCC unroll 4
    for (int round = 1; round < lanes; round *= 2) {
      Vector zipped[lanes];
#pragma GCC unroll 8
      for (int i = 0; i < lanes / 2; ++i) {
        zipped[2 * i] = zip<0>(square[i], square[i + lanes / 2], std::make_index_sequence<vector>{});
        zipped[2 * i + 1] = zip<1>(square[i], square[i + lanes / 2], std::make_index_sequence<vector>{});
      }
#pragma GCC unroll 16
      for (int i = 0; i < lanes; ++i) {
        square[i] = zipped[i];
      }
    }
  }

  template <class Change>
  static void transpose_tile(const Real* from, Index from_stride, Real* to, Index to_stride, bool stream,
                             Change change) {
    constexpr int squares = tile / lanes;
    for (int column = 0; column < tile; column += lanes) {
      Vector held[squares][lanes];
#pragma GCC unroll 4
      for (int square = 0; square < squares; ++square) {
#pragma GCC unroll 16
        for (int i = 0; i < lanes; ++i) {
          held[square][i] = change(load<Vector>(from + (square * lanes + i) * from_stride + column * Width));
        }
        turn(held[square]);
      }
#pragma GCC unroll 16
      for (int j = 0; j < lanes; ++j) {
#pragma GCC unroll 4
        for (int square = 0; square < squares; ++square) {
          store(to + (column + j) * to_stride + square * vector, held[square][j], stream);
        }
      }
    }
  }

  template <class Change>
  static void plane(const HostNest& nest, const Real* from, Real* to, Change change) {
    const Index from_stride = nest.from_stride[0];
    const Index to_stride = nest.to_stride[1];
    const auto one_by_one = [&](Index i_first, Index i_end, Index j_first, Index j_end) {
      for (Index j = j_first; j < j_end; ++j) {
        for (Index i = i_first; i < i_end; ++i) {
          for (int part = 0; part < Width; ++part) {
            to[j * to_stride + i * Width + part] = change(from[i * from_stride + j * Width + part]);
          }
        }
      }
    };
    // Streaming pays for whole cache lines only, so the tiles start where the target's lines do.
    constexpr auto element_bytes = static_cast<Index>(Width * sizeof(Real));
    const auto to_line = static_cast<Index>(-address(to) % 64);
    const bool stream =
        nest.stream && to_stride % line == 0 && to_line % element_bytes == 0 && nest.count[0] >= 2 * tile;
    const Index head = stream ? to_line / element_bytes : 0;
    const Index tiled_rows = head + (nest.count[0] - head) / tile * tile;
    const Index tiled_columns = nest.count[1] / tile * tile;
    for (Index first = head; first < tiled_rows; first += band) {
      const Index end = first + band < tiled_rows ? first + band : tiled_rows;
      for (Index j = 0; j < tiled_columns; j += tile) {
        for (Index i = first; i < end; i += tile) {
          transpose_tile(from + i * from_stride + j * Width, from_stride, to + j * to_stride + i * Width, to_stride,
                         stream, change);
        }
      }
      one_by_one(first, end, tiled_columns, nest.count[1]);
    }
    one_by_one(0, head, 0, nest.count[1]);
    one_by_one(tiled_rows, nest.count[0], 0, nest.count[1]);
  }
};

/// Calls `run` with the loops for a nest's element type.
template <class Isa, class Run>
void with_loops(const HostNest& nest, Run run) {
  if (nest.single && nest.complex) {
    run(LoopsFor<Isa, float, 2>{});
  } else if (nest.single) {
    run(LoopsFor<Isa, float, 1>{});
  } else if (nest.complex) {
    run(LoopsFor<Isa, double, 2>{});
  } else {
    run(LoopsFor<Isa, double, 1>{});
  }
}

template <class Isa>
HostLoops loops_of(const char* name) {
  return {name,
          [](const HostNest& nest) { with_loops<Isa>(nest, [&](auto loops) { loops.rows(nest); }); },
          [](const HostNest& nest) { with_loops<Isa>(nest, [&](auto loops) { loops.transpose(nest); }); },
          [](const HostNest& nest) { with_loops<Isa>(nest, [&](auto loops) { loops.assign(nest); }); },
          [](const HostNest& nest) { with_loops<Isa>(nest, [&](auto loops) { loops.add(nest); }); },
          [](const HostNest& nest) { with_loops<Isa>(nest, [&](auto loops) { loops.zero(nest); }); },
          [](const HostNest& nest) { with_loops<Isa>(nest, [&](auto loops) { loops.multiply(nest); }); },
          [](const HostNest& nest) { with_loops<Isa>(nest, [&](auto loops) { loops.multiply_by_real(nest); }); }};
}

/// The loops for this processor's vector extensions, the fastest first.
std::vector<HostLoops> vector_loops();

HostLoops avx2_loops();
HostLoops avx512_loops();

}  // namespace dtfft::detail
