// Times libdtfft_fftw3_mpi beside the real FFTW-MPI, in turns and on the same arrays, after comparing their results.
#include <dlfcn.h>
#include <fftw3-mpi.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <dtfft/types.hpp>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

// The layer's function of this name, or the one that it hides.
#define LAYER_OR_FFTW(by_layer, name) ((by_layer) ? &(name) : reinterpret_cast<decltype(&(name))>(hidden(#name)))

namespace dtfft::layer_benchmark {
namespace {

struct Settings {
  std::vector<std::string> sizes{"64x64x64", "128x128x128"};
  std::vector<std::string> kinds{"real", "complex"};
  std::vector<std::string> orders{"transposed", "in_order"};
  std::vector<Index> howmanys{1, 3, 9};
  bool out_of_place = false;
  bool estimate = false;
  double seconds = 0.5;
  double time_limit = FFTW_NO_TIMELIMIT;
};

struct Case {
  std::vector<ptrdiff_t> n;
  std::string kind;
  bool transposed = false;
  Index howmany = 1;

  [[nodiscard]] std::vector<ptrdiff_t> stored() const {
    std::vector<ptrdiff_t> lengths = n;
    if (kind == "real") {
      lengths.back() = n.back() / 2 + 1;
    }
    return lengths;
  }
};

using Array = std::unique_ptr<double[], void (*)(void*)>;
using OwnedPlan = std::unique_ptr<fftw_plan_s, void (*)(fftw_plan)>;

void* hidden(const char* name) {
  static void* const library = dlopen("libfftw3_mpi.so.3", RTLD_LAZY | RTLD_NOLOAD);
  return dlsym(library, name);
}

double largest(double value) {
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  return value;
}

double seconds_for(const std::function<void()>& work) {
  MPI_Barrier(MPI_COMM_WORLD);
  const double start = MPI_Wtime();
  work();
  return largest(MPI_Wtime() - start);
}

OwnedPlan plan_for(const Case& c, bool by_layer, bool forward, double* in, double* out, unsigned flags) {
  const auto axes = static_cast<int>(c.n.size());
  auto* complex_in = reinterpret_cast<fftw_complex*>(in);
  auto* complex_out = reinterpret_cast<fftw_complex*>(out);
  const unsigned order = forward ? FFTW_MPI_TRANSPOSED_OUT : FFTW_MPI_TRANSPOSED_IN;
  flags |= c.transposed ? order : 0;
  fftw_plan plan = nullptr;
  if (c.kind == "transpose") {
    const ptrdiff_t tuple = 2 * c.howmany * (axes == 3 ? c.n[2] : 1);
    plan = LAYER_OR_FFTW(by_layer, fftw_mpi_plan_many_transpose)(c.n[forward ? 0 : 1], c.n[forward ? 1 : 0], tuple, 0,
                                                                 0, in, out, MPI_COMM_WORLD, flags);
  } else if (c.kind == "complex") {
    plan = LAYER_OR_FFTW(by_layer, fftw_mpi_plan_many_dft)(axes, c.n.data(), c.howmany, 0, 0, complex_in, complex_out,
                                                           MPI_COMM_WORLD, forward ? -1 : 1, flags);
  } else if (forward) {
    plan = LAYER_OR_FFTW(by_layer, fftw_mpi_plan_many_dft_r2c)(axes, c.n.data(), c.howmany, 0, 0, in, complex_out,
                                                               MPI_COMM_WORLD, flags);
  } else {
    plan = LAYER_OR_FFTW(by_layer, fftw_mpi_plan_many_dft_c2r)(axes, c.n.data(), c.howmany, 0, 0, complex_in, out,
                                                               MPI_COMM_WORLD, flags);
  }
  if (plan == nullptr) {
    throw std::runtime_error("there is no plan for this case.");
  }
  return {plan, fftw_destroy_plan};
}

/// The arrays of a case, and what each library does with them.
class Contest {
 public:
  Contest(const Case& c, bool in_place) : case_(c) {
    const std::vector<ptrdiff_t> n = c.stored();
    ptrdiff_t count[2] = {0, 0};
    ptrdiff_t start[2] = {0, 0};
    reals_ = 2 * fftw_mpi_local_size_many_transposed(static_cast<int>(n.size()), n.data(), c.howmany, 0, 0,
                                                     MPI_COMM_WORLD, count, start, count + 1, start + 1);
    const int axis = c.transposed || c.kind == "transpose" ? 1 : 0;
    spectrum_reals_ = 2 * c.howmany * count[axis] * n[1 - axis] * (n.size() == 3 ? n[2] : 1);
    field_.reset(fftw_alloc_real(reals_));
    other_.reset(in_place ? nullptr : fftw_alloc_real(reals_));
    spectrum_ = in_place ? field_.get() : other_.get();
  }

  OwnedPlan plan(bool by_layer, bool forward, unsigned flags) {
    return plan_for(case_, by_layer, forward, forward ? field_.get() : spectrum_, forward ? spectrum_ : field_.get(),
                    flags);
  }

  /// Unscaled transforms make the values grow, so each round trip starts from these.
  void fill() {
    const Index period = std::min<Index>(reals_, 10007);
    for (Index i = 0; i < period; ++i) {
      field_[i] = std::sin(static_cast<double>(i * i + reals_));
    }
    for (Index done = period; done < reals_; done += period) {
      std::memcpy(&field_[done], field_.get(), sizeof(double) * std::min(period, reals_ - done));
    }
  }

  void compare(fftw_plan ours, fftw_plan theirs) {
    constexpr Index step = 101;
    fill();
    fftw_execute(theirs);
    std::vector<double> samples;
    for (Index i = 0; i < spectrum_reals_; i += step) {
      samples.push_back(spectrum_[i]);
    }
    fill();
    fftw_execute(ours);
    double error = 0;
    double scale = 0;
    for (Index i = 0; i < std::ssize(samples); ++i) {
      error += std::abs(spectrum_[i * step] - samples[i]);
      scale += std::abs(samples[i]);
    }
    if (largest(error <= 1e-9 * largest(scale) ? 0 : 1) > 0) {
      throw std::runtime_error("the layer and FFTW give different results.");
    }
  }

  /// The median time of each of the two. They take turns, for about `seconds` in all.
  std::array<double, 2> race(const std::array<std::function<void()>, 2>& works, double seconds) {
    std::array<std::vector<double>, 2> times;
    for (double spent = 0; times[0].size() < 3 || (spent < seconds && times[0].size() < 200);) {
      for (int who = 0; who < 2; ++who) {
        fill();
        times[who].push_back(seconds_for(works[who]));
        spent += times[who].back();
      }
    }
    for (std::vector<double>& series : times) {
      std::ranges::sort(series);
    }
    return {times[0][times[0].size() / 2], times[1][times[1].size() / 2]};
  }

 private:
  Case case_;
  Index reals_ = 0;
  Index spectrum_reals_ = 0;
  Array field_{nullptr, fftw_free};
  Array other_{nullptr, fftw_free};
  double* spectrum_ = nullptr;
};

void print_row(const std::string& row) {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 0) {
    fmt::print("{}\n", row);
    std::fflush(stdout);
  }
}

/// Prints a row, and returns the layer's speed over FFTW's.
double measure(const Case& c, const Settings& settings) {
  Contest contest(c, !settings.out_of_place);
  const unsigned flags = settings.estimate ? FFTW_ESTIMATE : FFTW_MEASURE;
  std::array<std::vector<OwnedPlan>, 2> plans;  // The layer's, and FFTW's.
  std::array<double, 2> planning{};
  std::array<std::function<void()>, 2> round_trips;
  std::array<std::function<void()>, 2> with_planning;
  for (int who = 0; who < 2; ++who) {
    planning[who] = seconds_for([&] {
      plans[who].push_back(contest.plan(who == 0, true, flags));
      plans[who].push_back(contest.plan(who == 0, false, flags));
    });
    round_trips[who] = [&plans, who] {
      fftw_execute(plans[who][0].get());
      fftw_execute(plans[who][1].get());
    };
    with_planning[who] = [&contest, who] { fftw_execute(contest.plan(who == 0, true, FFTW_ESTIMATE).get()); };
  }
  contest.compare(plans[0][0].get(), plans[1][0].get());
  const auto [ours, theirs] = contest.race(round_trips, settings.seconds);
  const auto [ours_planned, theirs_planned] = contest.race(with_planning, settings.seconds / 4);

  const std::unique_ptr<char, void (*)(void*)> description(fftw_sprint_plan(plans[0][0].get()), std::free);
  print_row(fmt::format("{:<14} {:<9} {:<10} {:>7} {:<6} {:>9.3f} {:>9.3f} {:>8.2f} {:>9.2f} {:>8.2f} {:>8.2f}",
                        fmt::format("{}", fmt::join(c.n, "x")), c.kind, c.transposed ? "transposed" : "in order",
                        c.howmany, std::string_view(description.get()).starts_with("(dtfft") ? "dtfft" : "FFTW",
                        500 * ours, 500 * theirs, theirs / ours, theirs_planned / ours_planned, planning[0],
                        planning[1]));
  return theirs / ours;
}

void measure_all(const Settings& settings) {
  print_row(fmt::format("{:<14} {:<9} {:<10} {:>7} {:<6} {:>9} {:>9} {:>8} {:>9} {:>8} {:>8}", "size", "kind",
                        "spectrum", "howmany", "runs", "layer ms", "FFTW ms", "speed-up", "replanned", "layer s",
                        "FFTW s"));
  std::vector<double> speedups;
  for (const std::string& size : settings.sizes) {
    const Dims n = parse_dims(size);
    if (n.size() < 2) {
      throw std::runtime_error("a size needs two or three lengths, as in 64x64x64.");
    }
    for (const Index howmany : settings.howmanys) {
      for (const std::string& kind : settings.kinds) {
        for (const std::string& order : settings.orders) {
          speedups.push_back(measure({{n.begin(), n.end()}, kind, order == "transposed", howmany}, settings));
        }
      }
    }
  }
  double logarithms = 0;
  for (const double speedup : speedups) {
    logarithms += std::log(speedup);
  }
  print_row(fmt::format("Speed-up: {:.2f} in the geometric mean, and at least {:.2f}.",
                        std::exp(logarithms / static_cast<double>(speedups.size())), std::ranges::min(speedups)));
}

}  // namespace
}  // namespace dtfft::layer_benchmark

int main(int argc, char** argv) {
  dtfft::layer_benchmark::Settings settings;
  CLI::App app(
      "Times each combination through libdtfft_fftw3_mpi and with FFTW-MPI, in double precision. A time is the mean of "
      "forward and backward. 'replanned' is the speed-up if a plan is made with FFTW_ESTIMATE, run once and destroyed. "
      "The last two columns are the seconds of planning.");
  app.option_defaults()->delimiter(',')->always_capture_default();
  app.add_option("--sizes", settings.sizes, "In FFTW's order");
  app.add_option("--kinds", settings.kinds)->check(CLI::IsMember({"real", "complex", "transpose"}));
  app.add_option("--orders", settings.orders)->check(CLI::IsMember({"transposed", "in_order"}));
  app.add_option("--howmany", settings.howmanys)->check(CLI::PositiveNumber);
  app.add_option("--seconds", settings.seconds, "For timing each combination");
  app.add_flag("--out-of-place", settings.out_of_place);
  app.add_flag("--estimate", settings.estimate, "Plan with FFTW_ESTIMATE, and not with FFTW_MEASURE");
  app.add_option("--time-limit", settings.time_limit,
                 "Seconds for each of FFTW's plans. A plan that reaches it is slower, and FFTW may hang");
  CLI11_PARSE(app, argc, argv);

  MPI_Init(nullptr, nullptr);
  fftw_mpi_init();
  fftw_set_timelimit(settings.time_limit);
  try {
    dtfft::layer_benchmark::measure_all(settings);
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  fftw_mpi_cleanup();
  MPI_Finalize();
}
