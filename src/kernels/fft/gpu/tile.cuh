#pragma once

#include "kernels/fft/common/line_rules.cuh"
#include "kernels/fft/gpu/core_fft.cuh"
#include "kernels/fft/gpu/global_line.cuh"
#include "kernels/fft/gpu/mirrored_fft.cuh"

// The line kernel. A block transforms a tile of lines in a few steps. The first step reads global memory into
// registers, the last one writes it, and the steps meet in shared memory.
// line_source.cpp writes the struct `Spec`, which has all that is known at compile time.
namespace dtfft::detail {

/// One kind of transform of the tile's lines. All threads of the block call it, and reach the same barriers.
template <class Spec, LineKind kind>
class TileFft {
 public:
  using Real = typename Spec::Real;
  using Value = Complex<Real>;

  /// `shifts` is where this kind's table lies among the twiddle factors.
  DTFFT_INLINE TileFft(Value* tile, const Value* twiddles, int shifts)
      : tile_(tile), twiddles_(twiddles), rules_{Spec::length, twiddles + Spec::halves, twiddles + shifts} {}

  /// `in` is the line of the seat that the input's threads take, and `out` that of `out`'s own.
  template <class In, class Out>
  DTFFT_INLINE void run(const In& in, const Out& out) const {
    if constexpr (Spec::core_method == CoreMethod::mirrored) {
      MirroredFft<Spec, kind>(tile_, twiddles_).run(in, out);
    } else if constexpr (pairs_input(kind, halved)) {
      make_input_in_pairs(in);
      run_core(Shared(tile_, seat().line), out);
    } else {
      run_core(AnyCoreInput<In>{rules_, in}, out);
    }
  }

 private:
  static constexpr bool halved = is_halved(kind, Spec::length);
  static constexpr int core = core_length(kind, Spec::length);
  static constexpr int pairs = core / 2 + 1;
  static constexpr int pair_rounds = rounds_for<Spec>(pairs);

  using Rules = LineRules<Real, kind, halved>;
  using Shared = SharedLine<Spec>;

  template <class In>
  struct CoreInput {
    const Rules& rules;
    const In& in;

    [[nodiscard]] DTFFT_INLINE Value complex(int j) const { return rules.input(in, j); }
  };

  template <class In>
  struct AnyCoreInput {
    static constexpr bool is_shared = In::is_shared;
    const Rules& rules;
    const In& in;

    template <class Read>
    DTFFT_INLINE void choose(const Read& read) const {
      read_from(in, [&]<class Line>(const Line& line) DTFFT_LAMBDA { read(CoreInput<Line>{rules, line}); });
    }
  };

  template <class Out>
  struct CoreOutput {
    static constexpr bool is_shared = Out::is_shared;
    static constexpr bool threads_follow_points = Out::threads_follow_points;
    const Rules& rules;
    const Out& out;

    DTFFT_INLINE void put_complex(int k, const Value& value) const { rules.output(out, k, value); }
  };

  static DTFFT_INLINE Seat seat() { return seat_of<Spec>(Spec::Input::threads_follow_points); }

  template <class In, class Out>
  DTFFT_INLINE void run_core(const In& in, const Out& out) const {
    const CoreFft<Spec, core> fft(tile_, twiddles_);
    if constexpr (pairs_output(kind, halved)) {
      fft.run(in, Shared(tile_, seat().line));
      use_output_in_pairs(out);
    } else {
      fft.run(in, CoreOutput<Out>{rules_, out});
    }
  }

  template <class In>
  DTFFT_INLINE void make_input_in_pairs(const In& in) const {
    const Shared out(tile_, seat().line);
    Value values[pair_rounds][2];
    read_all(in, [&](const auto& line) DTFFT_LAMBDA {
      DTFFT_UNROLL
      for (int round = 0; round < pair_rounds; ++round) {
        const int k = seat().thread + round * Spec::threads;
        rules_.read_pair(line, k < pairs ? k : pairs - 1, values[round][0], values[round][1]);
      }
    });
    barrier_if(In::is_shared);
    DTFFT_UNROLL
    for (int round = 0; round < pair_rounds; ++round) {
      if (const int k = seat().thread + round * Spec::threads; k < pairs) {
        rules_.make_pair(k, values[round][0], values[round][1]);
        out.put_complex(k, values[round][0]);
        if (k > 0 && 2 * k < core) {
          out.put_complex(core - k, values[round][1]);
        }
      }
    }
    __syncthreads();
  }

  template <class Out>
  DTFFT_INLINE void use_output_in_pairs(const Out& out) const {
    const Seat seat = seat_of<Spec>(Out::threads_follow_points);
    const Shared in(tile_, seat.line);
    Value values[pair_rounds][2];
    DTFFT_UNROLL
    for (int round = 0; round < pair_rounds; ++round) {
      if (const int k = seat.thread + round * Spec::threads; k < pairs) {
        values[round][0] = in.complex(k);
        values[round][1] = in.complex(k == 0 ? 0 : core - k);
      }
    }
    barrier_if(Out::is_shared);
    DTFFT_UNROLL
    for (int round = 0; round < pair_rounds; ++round) {
      if (const int k = seat.thread + round * Spec::threads; k < pairs) {
        rules_.output_pair(out, k, values[round][0], values[round][1]);
      }
    }
    barrier_if(Out::is_shared);
  }

  Value* tile_;
  const Value* twiddles_;
  Rules rules_;
};

/// The work of one block: gather, transform, scale, and scatter. The kernels that run a Program use its parts.
template <class Spec>
class Tile {
 public:
  using Arguments = typename Spec::Arguments;
  using Value = Complex<typename Spec::Real>;

  DTFFT_INLINE Tile(const Arguments& arguments, unsigned number, Value* shared)
      : arguments_(arguments),
        first_line_((arguments.lines.last_tile == 0 ? number : arguments.lines.last_tile - number) * Spec::lines),
        shared_(shared) {}

  DTFFT_INLINE void run() const { finish<Spec::kind>(line_of<Input>(), 0, shared_, Spec::shifts); }

  template <class Side>
  [[nodiscard]] DTFFT_INLINE GlobalLine<Spec, Side> line_of() const {
    return {arguments_, first_line_ + seat_of<Spec>(Side::threads_follow_points).line};
  }

  /// Any other view of this thread's line.
  template <class Line>
  [[nodiscard]] DTFFT_INLINE Line seated(bool threads_follow_points) const {
    return {arguments_.lines, first_line_ + seat_of<Spec>(threads_follow_points).line};
  }

  [[nodiscard]] DTFFT_INLINE const Value* twiddles() const {
    const auto* const table = static_cast<const Value*>(arguments_.lines.twiddles);
    __builtin_assume(__isGlobal(table));
    return table;
  }

  template <LineKind kind>
  [[nodiscard]] DTFFT_INLINE TileFft<Spec, kind> fft(Value* tile, int shifts) const {
    return {tile, twiddles(), shifts};
  }

  /// Transforms to a field of the output. Real numbers that the rules would store a few at a time, into parts of
  /// sectors, are put in order in shared memory.
  template <LineKind kind, class In>
  DTFFT_INLINE void finish(const In& in, int field, Value* tile, int shifts) const {
    const auto out = line_of<Output>().of_field(field);
    const auto last = fft<kind>(tile, shifts);
    if constexpr (Spec::sorts_output) {
      last.run(in, SharedLine<Spec>(tile, seat_of<Spec>(Input::threads_follow_points).line));
      const Seat seat = seat_of<Spec>(Output::threads_follow_points);
      const SharedLine<Spec> sorted(tile, seat.line);
      constexpr int items = Spec::length / (Spec::Output::has_aligned_pairs ? 2 : 1);
      DTFFT_UNROLL
      for (int first = 0; first < items; first += Spec::threads) {
        if (const int n = first + seat.thread; n < items) {
          Spec::Output::has_aligned_pairs ? out.put_pair(n, sorted.pair(n)) : out.put_real(n, sorted.real(n));
        }
      }
    } else {
      last.run(in, out);
    }
  }

 private:
  using Input = typename Spec::Input;
  using Output = typename Spec::Output;

  const Arguments& arguments_;
  unsigned first_line_;
  Value* shared_;
};

}  // namespace dtfft::detail
