#pragma once

#include "copy_part.cuh"

// The Copy kernels. copy_source() writes a struct `Spec` for them: the KernelShape as constants; the types Real, Unit,
// Word (one access) and Offset; and specialise(), which sets the fields that all Parts of the list agree on.
namespace dtfft::detail {

/// What a thread moves at a time: in one access, if `alignment` is its size.
template <class Real, int reals, int alignment>
struct alignas(alignment) Unit {
  Real value[reals];
};

template <int count>
struct Areas {
  void* address[count];
};

struct Digits {
  int at[4];
};

__device__ inline unsigned quotient(unsigned n, const Divisor& by) { return (n + __umulhi(n, by.magic)) >> by.shift; }

__device__ inline Digits digits_of(unsigned n, const Part& part) {
  Digits digits{};
#pragma unroll
  for (int axis = 0; axis < 3; ++axis) {
    const unsigned rest = part.extent[axis].value == 1 ? n : quotient(n, part.extent[axis]);
    digits.at[axis] = static_cast<int>(n - rest * part.extent[axis].value);
    n = rest;
  }
  digits.at[3] = static_cast<int>(n);
  return digits;
}

/// One thread's view of the Part that its block works on.
template <class Spec>
struct Mover {
  using Unit = typename Spec::Unit;
  using Offset = typename Spec::Offset;

  Part part;
  const Unit* from;
  Unit* to;
  double scale;

  __device__ static Offset offset(const Digits& digits, const long long (&stride)[4]) {
    return digits.at[0] * static_cast<Offset>(stride[0]) + digits.at[1] * static_cast<Offset>(stride[1]) +
           digits.at[2] * static_cast<Offset>(stride[2]) + digits.at[3] * static_cast<Offset>(stride[3]);
  }

  /// How far past a sector's start a row of the target begins. Shifting the row's tiles back by as much lets every
  /// store fill whole sectors; partly written ones cost 4-byte elements a quarter of their speed.
  __device__ int skew_of(const Digits& row) const {
    auto unit = static_cast<unsigned>(reinterpret_cast<unsigned long long>(to) / sizeof(Unit));
#pragma unroll
    for (int axis = 1; axis < 4; ++axis) {
      unit += static_cast<unsigned>(row.at[axis]) * static_cast<unsigned>(part.to_stride[axis]);
    }
    return static_cast<int>(unit % Spec::skew);
  }

  __device__ Unit read(const Digits& digits) const { return from[offset(digits, part.from_stride)]; }

  __device__ void write(const Digits& digits, Unit unit) const {
    Unit* const target = to + offset(digits, part.to_stride);
    constexpr int reals = sizeof(unit.value) / sizeof(unit.value[0]);
    if (part.adds) {
      const Unit old = *target;
#pragma unroll
      for (int i = 0; i < reals; ++i) {
        unit.value[i] += old.value[i];
      }
    } else if (Spec::scales && !part.zeroes && scale != 1) {  // Multiplying by 1 would change the bits of a NaN.
#pragma unroll
      for (int i = 0; i < reals; ++i) {
        unit.value[i] *= static_cast<typename Spec::Real>(scale);
      }
    }
    // Past L1, whose lines are needed for the loads in flight.
    using Word = typename Spec::Word;
#pragma unroll
    for (unsigned i = 0; i < sizeof(Unit) / sizeof(Word); ++i) {
      __stcg(reinterpret_cast<Word*>(target) + i, reinterpret_cast<const Word*>(&unit)[i]);
    }
  }

  /// Finds unit number `n` of a Copy that is not staged, and says whether there is one.
  __device__ bool find_in_rows(unsigned n, Digits& digits) const {
    digits = digits_of(n, part);
    if (Spec::skew == 1) {
      return n < part.end;
    }
    digits.at[0] -= skew_of(digits);
    return n < part.end && static_cast<unsigned>(digits.at[0]) < part.count[0];
  }

  /// Moves consecutive units of the target, across the ends of rows, so that short rows idle no thread.
  __device__ void move_rows(unsigned tile) const {
    constexpr int most_held = 4;
    const int each = Spec::tile / Spec::rows;
    const int batch = each < most_held ? each : most_held;
    const unsigned threads = Spec::tile * Spec::rows;
#pragma unroll 1
    for (int done = 0; done < each; done += batch) {
      const unsigned first = (tile * each + done) * threads + threadIdx.x;
      Unit held[most_held]{};
      Digits digits;
#pragma unroll
      for (int k = 0; k < batch; ++k) {
        if (find_in_rows(first + k * threads, digits) && !part.zeroes) {
          held[k] = read(digits);
        }
      }
#pragma unroll
      for (int k = 0; k < batch; ++k) {
        if (find_in_rows(first + k * threads, digits)) {
          write(digits, held[k]);
        }
      }
    }
  }

  /// Where a tile's unit lies in shared memory, by its number in the source's order.
  __device__ static unsigned slot(unsigned n) { return n + n / Spec::tile * Spec::padding; }

  __device__ bool holds(const Digits& digits) const {
    return static_cast<unsigned>(digits.at[0]) < part.count[0] && static_cast<unsigned>(digits.at[1]) < part.count[1];
  }

  /// Moves a tile of `length` units along the target's rows by `width` along the source's. All sizes are powers of
  /// two, so a thread's place and the step that it has made add up without a carry, and the steps become constants.
  __device__ void move_tile(unsigned tile, Unit* shared) const {
    constexpr int most_held = 32;
    const int each = Spec::tile / Spec::rows;
    const unsigned threads = Spec::tile * Spec::rows;
    const unsigned length = Spec::length;
    const unsigned width = Spec::tile * Spec::tile / length;
    const unsigned thread = threadIdx.x % threads;

    const Digits place = digits_of(tile, part);
    Digits corner = place;
    corner.at[0] = (part.source_first ? place.at[1] : place.at[0]) * static_cast<int>(length);
    corner.at[1] = (part.source_first ? place.at[0] : place.at[1]) * static_cast<int>(width);

    Unit held[most_held]{};
#pragma unroll
    for (int k = 0; k < each; ++k) {
      Digits digits = corner;
      digits.at[1] += static_cast<int>(thread % width + k * threads % width);
      const unsigned along = thread / width + k * threads / width;
      // A skewed row leaves its last units to the next tile, and takes the previous tile's in their place.
      const bool wraps = Spec::skew > 1 && along + skew_of(digits) >= length;
      digits.at[0] += static_cast<int>(along) - (wraps ? static_cast<int>(length) : 0);
      if (holds(digits)) {
        held[k] = read(digits);
      }
    }
#pragma unroll
    for (int k = 0; k < each; ++k) {
      shared[slot(thread) + slot(k * threads)] = held[k];
    }
    __syncthreads();
#pragma unroll
    for (int k = 0; k < each; ++k) {
      Digits digits = corner;
      const unsigned across = thread / length + k * threads / length;
      digits.at[1] += static_cast<int>(across);
      const int along = static_cast<int>(thread % length + k * threads % length) - skew_of(digits);
      digits.at[0] += along;
      if (holds(digits)) {
        write(digits, shared[slot(static_cast<unsigned>(along) % length * width + across)]);
      }
    }
  }
};

/// Consecutive blocks take different Parts: the short rows of neighbouring peers then meet in L2, and no link idles.
template <class Spec>
__device__ void run_copies(void* const* areas, const Part* __restrict__ parts, const Divisor& part_count, double scale,
                           typename Spec::Unit* shared) {
  const unsigned round = quotient(blockIdx.x, part_count);
  Mover<Spec> mover{parts[blockIdx.x - round * part_count.value], nullptr, nullptr, scale};
  Part& part = mover.part;
  Spec::specialise(part);
  mover.from = static_cast<const typename Spec::Unit*>(areas[part.from_area]) + part.from_offset;
  mover.to = static_cast<typename Spec::Unit*>(areas[part.to_area]) + part.to_offset;
  __builtin_assume(__isGlobal(mover.from));
  __builtin_assume(__isGlobal(mover.to));

  // These branches are the same for a whole block, so all its threads reach the barrier or none does.
  const unsigned tile = part.first_tile + round;
  if (tile >= part.tiles) {
    return;
  }
  if (Spec::stages && part.staged) {
    mover.move_tile(tile, shared);
  } else {
    mover.move_rows(tile);
  }
}

}  // namespace dtfft::detail
