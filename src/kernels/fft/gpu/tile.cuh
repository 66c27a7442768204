#pragma once

#include "kernels/fft/common/line_rules.cuh"
#include "kernels/fft/gpu/global_line.cuh"

// The line kernel. A block transforms a tile of lines by Stockham's algorithm, in one step per radix. The first step
// reads global memory into registers, the last one writes it, and the steps meet in shared memory.
// line_source.cpp writes the struct `Spec`, which has all that is known at compile time.
namespace dtfft::detail {

template <int... values>
struct Radices {};

/// A thread's line within the tile, and its place among the threads of that line.
struct Seat {
  int line;
  int thread;
};

/// Neighbouring threads take what is adjacent in memory: the points of one line, or the same point of several.
template <class Spec>
DTFFT_INLINE Seat seat_of(bool threads_follow_points) {
  const unsigned thread = threadIdx.x % (Spec::lines * Spec::threads);
  return threads_follow_points
             ? Seat{static_cast<int>(thread / Spec::threads), static_cast<int>(thread % Spec::threads)}
             : Seat{static_cast<int>(thread % Spec::lines), static_cast<int>(thread / Spec::lines)};
}

/// One line of the tile in shared memory. Two real numbers share a slot.
template <class Spec, bool follows_points = Spec::Input::threads_follow_points>
class SharedLine {
 public:
  using Real = typename Spec::Real;
  using Value = Complex<Real>;

  static constexpr bool is_shared = true;
  static constexpr bool threads_follow_points = follows_points;

  DTFFT_INLINE SharedLine(Value* tile, int line) : first_(tile + line * Spec::line_pitch) {}

  [[nodiscard]] DTFFT_INLINE Value complex(int n) const { return slot(n); }
  [[nodiscard]] DTFFT_INLINE Value pair(int j) const { return slot(j); }
  [[nodiscard]] DTFFT_INLINE Real real(int n) const { return part(n); }

  DTFFT_INLINE void put_complex(int n, const Value& value) const { slot(n) = value; }
  DTFFT_INLINE void put_pair(int j, const Value& value) const { slot(j) = value; }
  DTFFT_INLINE void put_real(int n, Real value) const { part(n) = value; }

 private:
  /// The first step writes with a stride of its radix. A gap after each such run spreads that over the banks.
  [[nodiscard]] DTFFT_INLINE Value& slot(unsigned n) const {
    return first_[(Spec::run_before_gap == 0 ? n : n + n / Spec::run_before_gap) * Spec::point_pitch];
  }

  [[nodiscard]] DTFFT_INLINE Real& part(unsigned n) const { return reinterpret_cast<Real*>(&slot(n / 2))[n % 2]; }

  Value* first_;
};

/// Power r of a root of unity, whose powers lie `stride` apart. Loading them all is slower than one more product.
template <int stride, class Value>
DTFFT_INLINE Value twiddle(const Value* powers, int r) {
  const auto power = [&](int exponent) { return powers[(exponent - 1) * stride]; };
  return r < 4 || r % 4 == 0 ? power(r) : power(r - r % 4).times(power(r % 4));
}

/// Calls `read(line)`. A line that stands for one of several chooses first, and not at each point.
template <class Line, class Read>
DTFFT_INLINE void read_from(const Line& line, const Read& read) {
  if constexpr (requires { line.choose(read); }) {
    line.choose(read);
  } else {
    read(line);
  }
}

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
    if constexpr (pairs_input(kind, halved)) {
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
  static DTFFT_INLINE constexpr int rounds_for(int items) { return (items + Spec::threads - 1) / Spec::threads; }

  static DTFFT_INLINE void barrier_if(bool needed) {
    if (needed) {
      __syncthreads();
    }
  }

  template <class In, class Read>
  static DTFFT_INLINE void read_all(const In& in, const Read& read) {
    if (In::is_shared || starts_loads()) {
      read_from(in, read);
    }
  }

  template <class In, class Out>
  DTFFT_INLINE void run_core(const In& in, const Out& out) const {
    if constexpr (pairs_output(kind, halved)) {
      run_steps<1, 0>(typename Spec::Steps{}, in, Shared(tile_, seat().line));
      use_output_in_pairs(out);
    } else {
      run_steps<1, 0>(typename Spec::Steps{}, in, CoreOutput<Out>{rules_, out});
    }
  }

  /// `done` is the product of the earlier radices, and `table` where this step's twiddle factors begin.
  template <int done, int table, int radix, int... later, class In, class Out>
  DTFFT_INLINE void run_steps(Radices<radix, later...> /*steps*/, const In& in, const Out& out) const {
    if constexpr (sizeof...(later) == 0) {
      run_step<done, table, radix>(in, out);
    } else {
      run_step<done, table, radix>(in, Shared(tile_, seat().line));
      go_on<done * radix, table + (done == 1 ? 0 : (radix - 1) * done)>(Radices<later...>{}, out);
    }
  }

  /// Runs steps on what lies in shared memory. In the last one, the threads take the seats that suit the output.
  template <int done, int table, int... radices, class Out>
  DTFFT_INLINE void go_on(Radices<radices...> steps, const Out& out) const {
    const bool follows_points = sizeof...(radices) == 1 ? Out::threads_follow_points : Shared::threads_follow_points;
    run_steps<done, table>(steps, Shared(tile_, seat_of<Spec>(follows_points).line), out);
  }

  template <int done, int table, int radix, class In, class Out>
  DTFFT_INLINE void run_step(const In& in, const Out& out) const {
    constexpr int butterflies = core / radix;
    constexpr int rounds = rounds_for(butterflies);
    const int thread = seat_of<Spec>(Out::threads_follow_points).thread;
    Value values[rounds][radix];
    read_all(in, [&](const auto& line) DTFFT_LAMBDA {
      DTFFT_UNROLL
      for (int round = 0; round < rounds; ++round) {
        if (const int j = thread + round * Spec::threads; j < butterflies) {
          DTFFT_UNROLL
          for (int r = 0; r < radix; ++r) {
            values[round][r] = line.complex(j + r * butterflies);
          }
        }
      }
    });
    barrier_if(In::is_shared == Out::is_shared);  // In global memory too, the output may be the input.
    DTFFT_UNROLL
    for (int round = 0; round < rounds; ++round) {
      if (const int j = thread + round * Spec::threads; j < butterflies) {
        const int k = static_cast<int>(static_cast<unsigned>(j) % done);
        DTFFT_UNROLL
        for (int r = 1; r < (done == 1 ? 1 : radix); ++r) {
          values[round][r] = values[round][r].times(twiddle<done>(twiddles_ + table + k, r));
        }
        Butterfly<Real, radix>::run(values[round]);
        put<done>(out, (j - k) * radix + k, values[round]);
      }
    }
    barrier_if(Out::is_shared);
  }

  /// A butterfly's results are the points from `first` on, `done` apart.
  template <int done, int radix, class Out>
  static DTFFT_INLINE void put(const Out& out, int first, Value (&values)[radix]) {
    DTFFT_UNROLL
    for (int r = 0; r < radix; ++r) {
      out.put_complex(first + r * done, values[r]);
    }
  }

  template <class In>
  DTFFT_INLINE void make_input_in_pairs(const In& in) const {
    const Shared out(tile_, seat().line);
    Value values[rounds_for(pairs)][2];
    read_all(in, [&](const auto& line) DTFFT_LAMBDA {
      DTFFT_UNROLL
      for (int round = 0; round < rounds_for(pairs); ++round) {
        const int k = seat().thread + round * Spec::threads;
        rules_.read_pair(line, k < pairs ? k : pairs - 1, values[round][0], values[round][1]);
      }
    });
    barrier_if(In::is_shared);
    DTFFT_UNROLL
    for (int round = 0; round < rounds_for(pairs); ++round) {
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
    Value values[rounds_for(pairs)][2];
    DTFFT_UNROLL
    for (int round = 0; round < rounds_for(pairs); ++round) {
      if (const int k = seat.thread + round * Spec::threads; k < pairs) {
        values[round][0] = in.complex(k);
        values[round][1] = in.complex(k == 0 ? 0 : core - k);
      }
    }
    barrier_if(Out::is_shared);
    DTFFT_UNROLL
    for (int round = 0; round < rounds_for(pairs); ++round) {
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
