#pragma once

#include "kernels/fft/gpu/program_line.cuh"
#include "kernels/fft/gpu/tile.cuh"

// The line kernel with a formula's Program before or after its transform, or between two of any kind.
namespace dtfft::detail {

template <class Spec, class Line>
DTFFT_INLINE Complex<typename Spec::Real> element_of(const Line& line, int n) {
  if constexpr (Spec::has_complex_values) {
    return line.complex(n);
  } else {
    return {line.real(n), 0};
  }
}

/// What a Program needs to make a line of any of its fields.
template <class Spec>
struct LineMaker {
  const typename Spec::Formula::Arguments& arguments;
  ProgramLine<Spec> line;
  GlobalLine<Spec, typename Spec::Input> input;
};

/// One field that leaves a Program. It is calculated as it is read.
template <class Spec, int field>
struct MadeLine {
  using Real = typename Spec::Real;
  using Value = Complex<Real>;

  const LineMaker<Spec>& maker;

  [[nodiscard]] DTFFT_INLINE Value complex(int n) const {
    const auto input = [&](int arriving) DTFFT_LAMBDA { return element_of<Spec>(maker.input.of_field(arriving), n); };
    const Value value = Spec::Formula::template output<field>(maker.arguments, maker.line.site_of(n), input);
    return maker.line.keeps(n) ? value : Value{};
  }

  [[nodiscard]] DTFFT_INLINE Real real(int n) const {
    const Value value = complex(n);
    return maker.line.is_imaginary_part() ? value.im : value.re;
  }

  [[nodiscard]] DTFFT_INLINE Value pair(int j) const { return {real(2 * j), real(2 * j + 1)}; }
};

/// The same for a field that is known only at run time. Each has its own loads, and all share the code of the FFT.
template <class Spec>
struct AnyMadeLine {
  static constexpr bool is_shared = false;

  const LineMaker<Spec>& maker;
  int field;

  template <class Read, int candidate = 0>
  DTFFT_INLINE void choose(const Read& read) const {
    if constexpr (candidate + 1 < Spec::Formula::outputs) {
      if (field != candidate) {
        choose<Read, candidate + 1>(read);
        return;
      }
    }
    read(MadeLine<Spec, candidate>{maker});
  }
};

/// A line in shared memory, with zeros where the Program has left nothing that counts.
template <class Spec>
struct KeptLine {
  using Real = typename Spec::Real;
  using Value = Complex<Real>;

  static constexpr bool is_shared = true;

  SharedLine<Spec> line;

  [[nodiscard]] DTFFT_INLINE Value complex(int n) const { return keeps(n) ? line.complex(n) : Value{}; }
  [[nodiscard]] DTFFT_INLINE Real real(int n) const { return keeps(n) ? line.real(n) : 0; }

  [[nodiscard]] DTFFT_INLINE Value pair(int j) const {
    const Value both = line.pair(j);
    return {keeps(2 * j) ? both.re : 0, keeps(2 * j + 1) ? both.im : 0};
  }

  static DTFFT_INLINE bool keeps(int n) { return ProgramLine<Spec>::keeps(n); }
};

/// The work of one block, by the LineMethod `by_field` or `in_shared_memory`.
template <class Spec>
class FusedTile {
 public:
  using Formula = typename Spec::Formula;
  using Value = Complex<typename Spec::Real>;

  DTFFT_INLINE FusedTile(const typename Spec::Arguments& arguments, const typename Formula::Arguments& program,
                         unsigned block, Value* shared)
      : tile_(arguments, block / Spec::blocks_per_tile, shared),
        program_(program),
        first_field_(static_cast<int>(block % Spec::blocks_per_tile)),
        shared_(shared) {}

  DTFFT_INLINE void run() const {
    if constexpr (Spec::is_by_field) {
      make_and_transform_fields();
    } else if constexpr (Spec::transforms_before) {
      transform_arriving_fields();
    }
    if constexpr (!Spec::is_by_field || Formula::has_effects) {
      Totals totals(program_.box, nullptr);
      run_program(totals);
      if constexpr (leaves_in_shared_memory) {
        transform_leaving_fields();
      }
      totals.finish(reinterpret_cast<double*>(shared_));
    }
  }

 private:
  using Input = typename Spec::Input;
  using Output = typename Spec::Output;
  using Totals = ThreadTotals<Formula, Spec::lines * Spec::threads>;

  static constexpr bool leaves_in_shared_memory = Spec::transforms_after && !Spec::is_by_field;
  static constexpr bool program_follows_points =
      Spec::transforms_after ? Input::threads_follow_points : Output::threads_follow_points;

  [[nodiscard]] DTFFT_INLINE Value* tile_of(int field) const { return shared_ + field * Spec::field_pitch; }

  [[nodiscard]] DTFFT_INLINE SharedLine<Spec> shared_line(int field) const {
    return {tile_of(field), seat_of<Spec>(Input::threads_follow_points).line};
  }

  /// A Program that stores may change what it reads, so one block then takes all fields before that.
  DTFFT_INLINE void make_and_transform_fields() const {
    const LineMaker<Spec> maker{program_, tile_.template seated<ProgramLine<Spec>>(Input::threads_follow_points),
                                tile_.template line_of<Input>()};
    constexpr int fields = Formula::outputs / Spec::blocks_per_tile;
    DTFFT_NO_UNROLL
    for (int field = first_field_; field < first_field_ + fields; ++field) {
      tile_.template finish<Spec::kind>(AnyMadeLine<Spec>{maker, field}, field, shared_, Spec::shifts);
      if constexpr (Formula::has_effects) {
        __syncthreads();
      }
    }
  }

  /// Few other blocks fill in while this one waits for memory, so it asks for each field during the one before.
  DTFFT_INLINE void prefetch(int field) const {
    constexpr int points = Spec::kind == LineKind::c2r ? Spec::length / 2 + 1 : Spec::length;
    constexpr int step = Input::point_stride != 0 ? 128 / Input::point_stride : 1;
    const auto line = tile_.template line_of<Input>().of_field(field);
    for (int n = seat_of<Spec>(Input::threads_follow_points).thread * step; n < points; n += Spec::threads * step) {
      line.prefetch(n);
    }
  }

  DTFFT_INLINE void transform_arriving_fields() const {
    DTFFT_NO_UNROLL
    for (int field = 0; field < Formula::inputs; ++field) {
      if (field + 1 < Formula::inputs) {
        prefetch(field + 1);
      }
      tile_.template fft<Spec::kind>(tile_of(field), Spec::shifts)
          .run(tile_.template line_of<Input>().of_field(field), shared_line(field));
    }
  }

  DTFFT_INLINE void transform_leaving_fields() const {
    __syncthreads();
    DTFFT_NO_UNROLL
    for (int field = 0; field < Formula::outputs; ++field) {
      tile_.template finish<Spec::second_kind>(KeptLine<Spec>{shared_line(field)}, field, tile_of(field),
                                               Spec::second_shifts);
    }
  }

  /// The threads of the lines that hold the two parts of an element share its points. Each starts the loads of several
  /// points before it stores any.
  DTFFT_INLINE void run_program(Totals& totals) const {
    constexpr int threads = Spec::threads * Spec::parts;
    constexpr int at_once = Spec::points_at_once;
    const Seat seat = seat_of<Spec>(program_follows_points);
    const int part = static_cast<int>(seat.line % Spec::parts);
    const auto line = tile_.template seated<ProgramLine<Spec>>(program_follows_points);
    DTFFT_NO_UNROLL
    for (int first = seat.thread * Spec::parts + part; first < Spec::slots; first += threads * at_once) {
      const auto is_slot = [&](int i) DTFFT_LAMBDA { return first + i * threads < Spec::slots; };
      const auto point = [&](int i) DTFFT_LAMBDA { return line.point_in(is_slot(i) ? first + i * threads : first); };
      typename Formula::Values values[at_once];
      DTFFT_UNROLL
      for (int i = 0; i < at_once; ++i) {
        Formula::load(program_, line.site_of(point(i)), values[i]);
        read_fields(seat.line - part, point(i), values[i]);
      }
      DTFFT_UNROLL
      for (int i = 0; i < at_once; ++i) {
        Formula::calculate(program_, line.site_of(point(i)), values[i]);
      }
      DTFFT_UNROLL
      for (int i = 0; i < at_once; ++i) {
        if (is_slot(i)) {
          line.take_effect(program_, point(i), values[i], totals);
          write_fields(seat.line - part, point(i), values[i]);
        }
      }
    }
  }

  DTFFT_INLINE void read_fields(int line, int n, typename Formula::Values& values) const {
    DTFFT_UNROLL
    for (int field = 0; field < Formula::inputs; ++field) {
      const KeptLine<Spec> own{{tile_of(field), line}};
      if constexpr (!Spec::transforms_before) {
        values.fields[field] = element_of<Spec>(tile_.template line_of<Input>().of_field(field), n);
      } else if constexpr (Spec::parts == 2) {
        values.fields[field] = {own.real(n), KeptLine<Spec>{{tile_of(field), line + 1}}.real(n)};
      } else {
        values.fields[field] = element_of<Spec>(own, n);
      }
    }
  }

  DTFFT_INLINE void write_fields(int line, int n, const typename Formula::Values& values) const {
    DTFFT_UNROLL
    for (int field = 0; field < (Spec::is_by_field ? 0 : Formula::outputs); ++field) {
      const Value& value = values.fields[field];
      if constexpr (!Spec::transforms_after) {
        put_element(tile_.template line_of<Output>().of_field(field), n, value);
      } else if constexpr (Spec::parts == 2) {
        SharedLine<Spec>(tile_of(field), line).put_real(n, value.re);
        SharedLine<Spec>(tile_of(field), line + 1).put_real(n, value.im);
      } else {
        put_element(SharedLine<Spec>(tile_of(field), line), n, value);
      }
    }
  }

  template <class Line>
  static DTFFT_INLINE void put_element(const Line& line, int n, const Value& value) {
    if constexpr (Spec::has_complex_values) {
      line.put_complex(n, value);
    } else {
      line.put_real(n, value.re);
    }
  }

  Tile<Spec> tile_;
  const typename Formula::Arguments& program_;
  int first_field_;
  Value* shared_;
};

}  // namespace dtfft::detail
