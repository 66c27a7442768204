#pragma once

#include "kernels/fft/gpu/program_line.cuh"
#include "kernels/fft/gpu/tile.cuh"

// The turn kernel: a Fourier transform of each field, a formula's Program, and the mirrored transform of each result.
//
// The way in decimates in frequency, and the way out in time, with the same steps in reverse. Each butterfly writes
// where it has read, so a step needs one barrier, and threads may share its butterflies and fields in any way. The last
// step in and the first one out have the same points. One thread takes them for all fields, and runs the Program on
// them in its registers.
namespace dtfft::detail {

/// How the threads of a line share a step. If they are enough for several teams, those take the fields in turn.
template <int threads, int items, int fields>
struct Teams {
  static constexpr int most = threads < items ? 1 : threads / items;
  static constexpr int field_rounds = (fields + most - 1) / most;
  static constexpr int count = (fields + field_rounds - 1) / field_rounds;

  /// Calls `work(item, team)`.
  template <class Work>
  static DTFFT_INLINE void share(unsigned thread, const Work& work) {
    DTFFT_UNROLL
    for (int first = 0; first < items; first += threads) {
      if (const unsigned seat = first + thread; seat < count * items) {
        work(static_cast<int>(count == 1 ? seat : seat % items), static_cast<int>(count == 1 ? 0 : seat / items));
      }
    }
  }

  /// Calls `work(field, round - first)` for a team's fields in some rounds.
  template <class Work>
  static DTFFT_INLINE void take_fields(int team, const Work& work, int first = 0, int rounds = field_rounds) {
    DTFFT_UNROLL
    for (int i = 0; i < rounds; ++i) {
      const int round = first + i;
      if ((round + 1) * count <= fields || (round < field_rounds && round * count + team < fields)) {
        work(round * count + team, i);
      }
    }
  }
};

/// The work of one block.
template <class Spec>
class TurnTile {
 public:
  using Formula = typename Spec::Formula;
  using Real = typename Spec::Real;
  using Value = Complex<Real>;

  DTFFT_INLINE TurnTile(const typename Spec::Arguments& arguments, const typename Formula::Arguments& program,
                        unsigned number, Value* shared)
      : tile_(arguments, number, shared), program_(program), shared_(shared) {}

  DTFFT_INLINE void run() const {
    Totals totals(program_.box, nullptr);
    load();
    go_in_and_out<1>(totals);
    store();
    totals.finish(reinterpret_cast<double*>(shared_));
  }

 private:
  using Input = typename Spec::Input;
  using Output = typename Spec::Output;
  using Totals = ThreadTotals<Formula, Spec::lines * Spec::threads>;

  static constexpr bool is_real = Spec::kind == LineKind::c2r;
  static constexpr int core = core_length(Spec::kind, Spec::length);
  static constexpr int last_step = Spec::steps - 1;
  static constexpr int fields = Formula::inputs > Formula::outputs ? Formula::inputs : Formula::outputs;

  /// The first step cuts a line into `runs` runs, and the later ones stay within those.
  static constexpr int runs = Spec::radix(0);
  static constexpr int run_length = core / runs;
  static constexpr int run_pitch = run_length + (Spec::run_before_gap == 0 ? 0 : 1);

  /// How far apart the points of a step's butterfly lie.
  static DTFFT_INLINE constexpr int stride_of(int step) {
    int stride = core;
    for (int earlier = 0; earlier <= step; ++earlier) {
      stride /= Spec::radix(earlier);
    }
    return stride;
  }

  static DTFFT_INLINE constexpr int table_of(int step) {
    int table = 0;
    for (int earlier = 0; earlier < step; ++earlier) {
      table += (Spec::radix(earlier) - 1) * stride_of(earlier);
    }
    return table;
  }

  static DTFFT_INLINE Seat seat() { return seat_of<Spec>(Input::threads_follow_points); }

  /// A butterfly's points in shared memory.
  template <int radix, int stride>
  struct Points {
    Value* first;

    DTFFT_INLINE void read(Value (&values)[radix]) const {
      DTFFT_UNROLL
      for (int r = 0; r < radix; ++r) {
        values[r] = first[r * stride * Spec::point_pitch];
      }
    }

    DTFFT_INLINE void write(const Value (&values)[radix]) const {
      DTFFT_UNROLL
      for (int r = 0; r < radix; ++r) {
        first[r * stride * Spec::point_pitch] = values[r];
      }
    }
  };

  [[nodiscard]] DTFFT_INLINE Value* at(int field, int line, int place) const {
    return shared_ + field * Spec::field_pitch + line * Spec::line_pitch + place * Spec::point_pitch;
  }

  template <int step, int radix>
  DTFFT_INLINE void rotate(Value (&values)[radix], int j) const {
    constexpr int stride = stride_of(step);
    constexpr int table = table_of(step);
    DTFFT_UNROLL
    for (int r = 1; r < (stride == 1 ? 1 : radix); ++r) {
      values[r] = values[r].times(twiddle<stride>(tile_.twiddles() + table + j, r));
    }
  }

  /// Element k of the core's input, from the modes k and core - k of a real line. A thread makes no more than its own
  /// elements, which costs less than to hand the others on. Dropped modes cost nothing.
  [[nodiscard]] DTFFT_INLINE Value from_modes(int k, Value low, Value high) const {
    low.im = k == 0 ? 0 : low.im;
    high.im = k == 0 ? 0 : -high.im;
    const Value half = tile_.twiddles()[Spec::halves + k];
    const Value of_high = high.times(Value{1 - half.im, -half.re});
    if (Input::segment_of(k) < 0) {
      return of_high;
    }
    const Value of_low = low.times(Value{1 + half.im, half.re});
    return Input::segment_of(core - k) < 0 ? of_low : of_low + of_high;
  }

  /// A thread has no registers for the loads of all its fields. Those that start later then find their lines in L2.
  template <class In>
  static DTFFT_INLINE void prefetch(const In& in) {
    constexpr unsigned points_in_cache_line = 128 / sizeof(Value);
    constexpr unsigned cache_lines = (core + points_in_cache_line - 1) / points_in_cache_line;
    for (unsigned i = seat().thread; i < cache_lines * Formula::inputs; i += Spec::threads) {
      in.of_field(i / cache_lines).prefetch(i % cache_lines * points_in_cache_line);
    }
  }

  /// The first step in.
  DTFFT_INLINE void load() const {
    using Sharing = Teams<Spec::threads, run_length, Formula::inputs>;
    constexpr int at_once = Spec::fields_at_once;
    const auto in = tile_.template line_of<Input>();
    if constexpr (Sharing::field_rounds > at_once && Input::point_stride != 0) {
      prefetch(in);
    }
    Sharing::share(seat().thread, [&](int j, int team) DTFFT_LAMBDA {
      Value values[at_once][runs];
      Value mirrored[at_once][runs];
      const auto read = [&](int field, int i) DTFFT_LAMBDA {
        DTFFT_UNROLL
        for (int r = 0; r < runs; ++r) {
          values[i][r] = in.of_field(field).complex(j + r * run_length);
          mirrored[i][r] = is_real ? in.of_field(field).complex(core - j - r * run_length) : Value{};
        }
      };
      const auto transform = [&](int field, int i) DTFFT_LAMBDA {
        DTFFT_UNROLL
        for (int r = 0; r < runs; ++r) {
          const Value value = is_real ? from_modes(j + r * run_length, values[i][r], mirrored[i][r]) : values[i][r];
          values[i][r] = Spec::kind == LineKind::forward ? value : value.swapped();
        }
        Butterfly<Real, runs>::run(values[i]);
        rotate<0>(values[i], j);
        Points<runs, run_pitch>{at(field, seat().line, j)}.write(values[i]);
      };
      DTFFT_UNROLL
      for (int first = 0; first < Sharing::field_rounds; first += at_once) {
        if (starts_loads()) {
          Sharing::take_fields(team, read, first, at_once);
        }
        Sharing::take_fields(team, transform, first, at_once);
      }
    });
  }

  template <int step>
  DTFFT_INLINE void go_in_and_out(Totals& totals) const {
    __syncthreads();
    if constexpr (step == last_step) {
      turn(totals);
    } else {
      run_step<step, true>();
      go_in_and_out<step + 1>(totals);
      run_step<step, false>();
    }
    __syncthreads();
  }

  /// Neighbouring threads take the same points of different runs, which lie in different banks.
  template <int step, bool goes_in>
  DTFFT_INLINE void run_step() const {
    constexpr int radix = Spec::radix(step);
    constexpr unsigned stride = stride_of(step);
    using Sharing = Teams<Spec::threads, core / radix, goes_in ? Formula::inputs : Formula::outputs>;
    Sharing::share(seat().thread, [&](unsigned item, int team) DTFFT_LAMBDA {
      const unsigned j = item / runs % stride;
      const unsigned place = item % runs * run_pitch + item / runs / stride * (stride * radix) + j;
      Sharing::take_fields(team, [&](int field, int /*round*/) DTFFT_LAMBDA {
        const Points<radix, stride> points{at(field, seat().line, place)};
        Value values[radix];
        points.read(values);
        if constexpr (goes_in) {
          Butterfly<Real, radix>::run(values);
          rotate<step>(values, j);
        } else {
          rotate<step>(values, j);
          Butterfly<Real, radix>::run(values);
        }
        points.write(values);
      });
    });
  }

  /// Where the way in leaves element k: its digits are reversed.
  template <int step = 0>
  static DTFFT_INLINE int place_of(unsigned k) {
    if constexpr (step == last_step) {
      return 0;
    } else {
      constexpr unsigned radix = Spec::radix(step);
      constexpr int pitch = step == 0 ? run_pitch : stride_of(step);
      return static_cast<int>(k % radix) * pitch + place_of<step + 1>(k / radix);
    }
  }

  DTFFT_INLINE void turn(Totals& totals) const {
    constexpr int radix = Spec::radix(last_step);
    constexpr int items = core / radix;
    constexpr int points = is_real ? 2 : 1;
    const auto line = tile_.template seated<ProgramLine<Spec>>(Input::threads_follow_points);
    Teams<Spec::threads, items, 1>::share(seat().thread, [&](int k, int /*team*/) DTFFT_LAMBDA {
      Value values[fields][radix];
      DTFFT_UNROLL
      for (int field = 0; field < Formula::inputs; ++field) {
        Points<radix, 1>{at(field, seat().line, place_of(k))}.read(values[field]);
        Butterfly<Real, radix>::run(values[field]);
      }
      typename Formula::Values results[radix * points];
      const auto point = [&](int i) DTFFT_LAMBDA { return (k + i / points * items) * points + i % points; };
      DTFFT_UNROLL
      for (int i = 0; i < (Formula::has_branches ? radix * points : 0); ++i) {  // No load would start ahead of those.
        Formula::load(program_, line.site_of(point(i)), results[i]);
      }
      DTFFT_UNROLL
      for (int i = 0; i < radix * points; ++i) {
        DTFFT_UNROLL
        for (int field = 0; field < Formula::inputs; ++field) {
          results[i].fields[field] = line.keeps(point(i)) ? arriving(values[field][i / points], i % points) : Value{};
        }
        if constexpr (!Formula::has_branches) {
          Formula::load(program_, line.site_of(point(i)), results[i]);
        }
        Formula::calculate(program_, line.site_of(point(i)), results[i]);
      }
      DTFFT_UNROLL
      for (int i = 0; i < radix * points; ++i) {
        line.take_effect(program_, point(i), results[i], totals);
      }
      DTFFT_UNROLL
      for (int field = 0; field < Formula::outputs; ++field) {
        const auto leaving = [&](int i)
                                 DTFFT_LAMBDA { return line.keeps(point(i)) ? results[i].fields[field] : Value{}; };
        DTFFT_UNROLL
        for (int r = 0; r < radix; ++r) {
          values[field][r] = is_real ? Value{leaving(points * r).re, leaving(points * r + points - 1).re}
                                     : swapped_for_way_out(leaving(r));
        }
        Butterfly<Real, radix>::run(values[field]);
        Points<radix, 1>{at(field, seat().line, place_of(k))}.write(values[field]);
      }
    });
  }

  /// A point of the Program, from an element of the core's output. That holds two points of a real line.
  static DTFFT_INLINE Value arriving(const Value& element, int which) {
    if constexpr (is_real) {
      return {which == 0 ? element.im : element.re, 0};
    } else {
      return Spec::kind == LineKind::forward ? element : element.swapped();
    }
  }

  static DTFFT_INLINE Value swapped_for_way_out(const Value& value) {
    return Spec::second_kind == LineKind::backward ? value.swapped() : value;
  }

  /// The last step out.
  DTFFT_INLINE void store() const {
    using Sharing = Teams<Spec::threads, run_length, Formula::outputs>;
    const Seat seat = seat_of<Spec>(Output::threads_follow_points);
    const auto out = tile_.template line_of<Output>();
    Sharing::share(seat.thread, [&](int j, int team) DTFFT_LAMBDA {
      Sharing::take_fields(team, [&](int field, int /*round*/) DTFFT_LAMBDA {
        const Points<runs, run_pitch> points{at(field, seat.line, j)};
        Value values[runs];
        points.read(values);
        rotate<0>(values, j);
        Butterfly<Real, runs>::run(values);
        if constexpr (is_real) {
          points.write(values);
        } else {
          DTFFT_UNROLL
          for (int r = 0; r < runs; ++r) {
            out.of_field(field).put_complex(j + r * run_length, swapped_for_way_out(values[r]));
          }
        }
      });
    });
    if constexpr (is_real) {
      __syncthreads();
      store_modes(seat, out);
    }
  }

  /// The modes of real lines, in pairs. The middle one is its own pair, and comes last so that the rounds are even.
  template <class Out>
  DTFFT_INLINE void store_modes(const Seat& seat, const Out& out) const {
    using Sharing = Teams<Spec::threads, (core + 1) / 2, Formula::outputs>;
    const LineRules<Real, LineKind::r2c, true> rules{Spec::length, tile_.twiddles() + Spec::halves, nullptr};
    const auto store_pair = [&](int field, unsigned k) DTFFT_LAMBDA {
      const auto element = [&](unsigned n) DTFFT_LAMBDA {
        return *at(field, seat.line, n + n / run_length * (run_pitch - run_length));
      };
      rules.output_pair(out.of_field(field), k, element(k), element(k == 0 ? 0 : core - k));
    };
    Sharing::share(seat.thread, [&](int k, int team) DTFFT_LAMBDA {
      Sharing::take_fields(team, [&](int field, int /*round*/) DTFFT_LAMBDA { store_pair(field, k); });
    });
    if constexpr (core % 2 == 0) {
      for (int field = seat.thread; field < Formula::outputs; field += Spec::threads) {
        store_pair(field, core / 2);
      }
    }
  }

  Tile<Spec> tile_;
  const typename Formula::Arguments& program_;
  Value* shared_;
};

}  // namespace dtfft::detail
