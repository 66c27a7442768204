#pragma once

#include "kernels/fft/gpu/core_method.cuh"
#include "kernels/fft/gpu/prime_butterfly.cuh"
#include "kernels/fft/gpu/shared_line.cuh"

// The forward complex FFT of a tile's lines, by Stockham's algorithm, in one step for each radix.
//
// A convolution multiplies the line by a chirp, pads it with zeros, and goes through the radices and back again. The
// results of the last step there are the values of the first step back, so those two are one step, with the product of
// the spectra between its butterflies.
//
// In a cluster of c blocks, block b holds the points b, b + c, b + 2c and so on of each line. Since c divides the first
// radix, no later step combines the points of two blocks.
namespace dtfft::detail {

template <class Spec, int core>
class CoreFft {
 public:
  using Real = typename Spec::Real;
  using Value = Complex<Real>;

  DTFFT_INLINE CoreFft(Value* tile, const Value* twiddles) : tile_(tile), twiddles_(twiddles) {}

  /// Reads `in.complex(j)`, and calls `out.put_complex(k, value)`.
  template <class In, class Out>
  DTFFT_INLINE void run(const In& in, const Out& out) const {
    if constexpr (cluster > 1) {
      join_cluster();
    }
    run_from<0>(in, out);
  }

 private:
  using Shared = SharedLine<Spec>;

  static constexpr bool convolves = Spec::core_method == CoreMethod::convolution;
  static constexpr int cluster = Spec::cluster;
  static constexpr int middle_step = Spec::steps - 1;
  static constexpr int last_step = convolves ? 2 * middle_step : middle_step;

  static DTFFT_INLINE constexpr int radix_of(int step) {
    return Spec::radix(step <= middle_step ? step : last_step - step);
  }

  /// The product of the earlier radices of the same transform.
  static DTFFT_INLINE constexpr int done_before(int step) {
    int done = 1;
    for (int earlier = step <= middle_step ? 0 : middle_step; earlier < step; ++earlier) {
      done *= radix_of(earlier);
    }
    return done;
  }

  /// Where a step's twiddle factors begin. The first has none.
  static DTFFT_INLINE constexpr int table_of(int step) {
    int table = 0;
    for (int earlier = 1; earlier < step; ++earlier) {
      table += (radix_of(earlier) - 1) * done_before(earlier);
    }
    return table;
  }

  static DTFFT_INLINE constexpr int butterflies_of(int step) {
    return done_before(middle_step) * radix_of(middle_step) / radix_of(step);
  }

  /// The number in the whole line of what this block counts as `own`.
  static DTFFT_INLINE int in_line(int own) { return own * cluster + static_cast<int>(blockIdx.x % cluster); }

  /// Where a step leaves its results. The way back from a convolution's spectrum has gaps of its own.
  template <int step>
  [[nodiscard]] DTFFT_INLINE auto results_of(bool threads_follow_points) const {
    constexpr int run = step < middle_step ? Spec::run_before_gap : Spec::second_run_before_gap;
    return SharedLine<Spec, Shared::threads_follow_points, run>(tile_, seat_of<Spec>(threads_follow_points).line);
  }

  /// In the last step, the threads take the seats that suit the output.
  template <int step, class In, class Out>
  DTFFT_INLINE void run_from(const In& in, const Out& out) const {
    if constexpr (step == last_step) {
      run_step<step>(in, out);
    } else {
      if constexpr (threads_per_butterfly(radix_of(step)) == 2) {
        run_step_by_parts<step>(in, results_of<step>(Shared::threads_follow_points));
      } else {
        run_step<step>(in, results_of<step>(Shared::threads_follow_points));
      }
      run_from<step + 1>(
          results_of<step>(step + 1 == last_step ? Out::threads_follow_points : Shared::threads_follow_points), out);
    }
  }

  template <int step, class In, class Out>
  DTFFT_INLINE void run_step(const In& in, const Out& out) const {
    constexpr int radix = radix_of(step);
    constexpr int butterflies = butterflies_of(step);
    constexpr int rounds = rounds_for<Spec>((butterflies + cluster - 1) / cluster);
    constexpr bool scatters = cluster > 1 && step == 0;
    const int thread = seat_of<Spec>(Out::threads_follow_points).thread;
    Value values[rounds][radix];
    read_all(in, [&](const auto& line) DTFFT_LAMBDA {
      DTFFT_UNROLL
      for (int round = 0; round < rounds; ++round) {
        if (const int own = thread + round * Spec::threads; in_line(own) < butterflies) {
          read<step>(line, own, values[round]);
        }
      }
    });
    if constexpr (scatters) {
      wait_for_cluster();
    }
    barrier_if(In::is_shared == Out::is_shared);  // In global memory too, the output may be the input.
    DTFFT_UNROLL
    for (int round = 0; round < rounds; ++round) {
      if (const int own = thread + round * Spec::threads; in_line(own) < butterflies) {
        transform<step>(in_line(own), values[round]);
        put<step>(out, own, values[round]);
      }
    }
    if constexpr (scatters) {
      cluster_barrier();
    } else {
      barrier_if(Out::is_shared);
    }
  }

  template <int step, int radix, class Line>
  static DTFFT_INLINE void read(const Line& line, int own, Value (&values)[radix]) {
    constexpr int butterflies = butterflies_of(step);
    DTFFT_UNROLL
    for (int r = 0; r < radix; ++r) {
      if constexpr (step > 0) {
        values[r] = line.complex(own + r * (butterflies / cluster));
      } else {
        values[r] = is_in_core(in_line(own), r, butterflies) ? line.complex(in_line(own) + r * butterflies) : Value{};
      }
    }
  }

  /// Whether point j + r × butterflies is not one of a convolution's zeros. For all but one r, the compiler knows.
  static DTFFT_INLINE bool is_in_core(int j, int r, int butterflies) {
    return (r + 1) * butterflies <= core || (r * butterflies < core && j + r * butterflies < core);
  }

  template <int step, int radix>
  DTFFT_INLINE void transform(int j, Value (&values)[radix]) const {
    constexpr int butterflies = butterflies_of(step);
    DTFFT_UNROLL
    for (int r = 0; r < radix; ++r) {
      if (convolves && step == 0 && is_in_core(j, r, butterflies)) {
        values[r] = values[r].times(twiddles_[Spec::chirp + j + r * butterflies]);
      }
      values[r] = rotated<step>(values[r], j, r);
    }
    Butterfly<Real, radix>::run(values);
    if constexpr (convolves && step == middle_step) {
      DTFFT_UNROLL
      for (int r = 0; r < radix; ++r) {
        values[r] = values[r].times(twiddles_[Spec::filter + j + r * butterflies]).swapped();
      }
      Butterfly<Real, radix>::run(values);
    }
  }

  /// Value r of butterfly j, times its twiddle factor.
  template <int step>
  [[nodiscard]] DTFFT_INLINE Value rotated(const Value& value, unsigned j, int r) const {
    constexpr int done = done_before(step);
    constexpr int table = table_of(step);
    return step == 0 || r == 0 ? value : value.times(twiddle<done>(twiddles_ + table + j % done, r));
  }

  template <int step, int radix, class Out>
  DTFFT_INLINE void put(const Out& out, int own, const Value (&values)[radix]) const {
    constexpr int butterflies = butterflies_of(step);
    constexpr bool starts_a_transform = step == 0 || (convolves && step == middle_step);
    constexpr int stride = starts_a_transform ? 1 : done_before(step) / cluster;
    const int k = static_cast<int>(static_cast<unsigned>(own) % stride);
    DTFFT_UNROLL
    for (int r = 0; r < radix; ++r) {
      const int n = (own - k) * radix + k + r * stride;
      if constexpr (convolves && step == last_step) {
        if (is_in_core(own, r, butterflies)) {
          out.put_complex(n, values[r].swapped().times(twiddles_[Spec::chirp + n]));
        }
      } else if constexpr (cluster > 1 && step == 0) {
        out.put_in_block(r % cluster, in_line(own) * (radix / cluster) + r / cluster, values[r]);
      } else {
        out.put_complex(step == last_step ? in_line(n) : n, values[r]);
      }
    }
  }

  /// A step with two threads for each butterfly. The real parts of a DFT stay the same if each value of the second half
  /// is conjugated and added to its mirror image, so a thread holds only half as many. The second thread takes the
  /// values times -i, and so makes the imaginary parts.
  template <int step, class In>
  DTFFT_INLINE void run_step_by_parts(const In& in, const Shared& out) const {
    constexpr int radix = radix_of(step);
    constexpr int done = done_before(step);
    constexpr int butterflies = butterflies_of(step);
    constexpr int rounds = rounds_for<Spec>(2 * butterflies);
    const unsigned thread = seat_of<Spec>(Shared::threads_follow_points).thread;
    Value folded[rounds][radix / 2 + 1];
    read_all(in, [&](const auto& line) DTFFT_LAMBDA {
      DTFFT_UNROLL
      for (int round = 0; round < rounds; ++round) {
        if (const unsigned item = thread + round * Spec::threads; item < 2 * butterflies) {
          const auto value = [&](int r) DTFFT_LAMBDA {
            return rotated<step>(line.complex(item / 2 + r * butterflies), item / 2, r);
          };
          const Value first = value(0);
          folded[round][0] = item % 2 == 0 ? first : first.times_minus_i();
          DTFFT_UNROLL
          for (int r = 1; r <= radix / 2; ++r) {
            const Value low = value(r);
            const Value high = value(radix - r);
            const Value for_real_parts = low + high.conjugate();
            const Value for_imaginary_parts = low.times_minus_i() + high.swapped();
            folded[round][r] = item % 2 == 0 ? for_real_parts : for_imaginary_parts;
          }
        }
      }
    });
    barrier_if(In::is_shared);
    DTFFT_UNROLL
    for (int round = 0; round < rounds; ++round) {
      if (const unsigned item = thread + round * Spec::threads; item < 2 * butterflies) {
        const unsigned k = item / 2 % done;
        put_real_parts<radix>(folded[round], [&](int r, Real part) DTFFT_LAMBDA {
          out.put_part((item / 2 - k) * radix + k + r * done, item % 2, part);
        });
      }
    }
    __syncthreads();
  }

  Value* tile_;
  const Value* twiddles_;
};

}  // namespace dtfft::detail
