#include "check/known_answers.hpp"

#include <algorithm>
#include <cmath>
#include <dtfft/hdf5.hpp>
#include <filesystem>
#include <random>

#include "cli/ranks.hpp"
#include "measure/implementation.hpp"
#include "runtime/mpi/together.hpp"

namespace dtfft::cli {
namespace {

// Elements of a rank in the timed transposes: 4 MiB and 32 MiB, at which a link is near its full rate.
constexpr double timed_elements_on_cpu = 1 << 18;
constexpr double timed_elements_on_gpu = 1 << 21;
constexpr double timed_seconds = 0.1;

constexpr Index ghost_width = 2;

/// Unequal sizes with small prime factors, which grow until a square grid gives every rank some lines.
Dims small_dims() {
  Index scale = 1;
  while (Index{100} * scale * scale < rank_count()) {
    scale *= 2;
  }
  return {20 * scale, 14 * scale, 11 * scale};
}

/// For a plan that only moves data. Its grid is the same for every back end, and as square as it can be.
Options without_transforms(Options options) {
  std::array<int, 2> sides{};
  MPI_Dims_create(rank_count(), 2, sides.data());
  options.grid = Grid{sides[1], sides[0]};
  options.transforms.assign(3, Transform::none);
  return options;
}

Rig rig_for(const AnyPlan& plan, MPI_Comm comm = world()) {
  return {comm, plan.options().device, host_inspector(plan.options().device)};
}

double verified_error(Rig& rig, const Implementation& implementation) {
  const double error = rig.check(implementation.sequence);
  if (const double allowed = tolerance(implementation.plan->precision()); error > allowed) {
    detail::fail(ErrorCode::internal, "the result is wrong: its relative error is {:.1e}, and {:.0e} is allowed.",
                 error, allowed);
  }
  return error;
}

double verified_error(const Implementation& implementation, MPI_Comm comm = world()) {
  Rig rig = rig_for(*implementation.plan, comm);
  return verified_error(rig, implementation);
}

std::string backend_of_auto(const AnyPlan& plan) {
  return plan.options().backend == Backend::automatic ? plan.report().backend : "";
}

/// Times the calls in which blocks change ranks.
double bytes_per_second(Rig& rig, const Implementation& implementation) {
  CallSequence sending{.calls = {}, .wait = implementation.sequence.wait};
  double bytes = 0;
  for (std::size_t call = 0; call < implementation.operations.size(); ++call) {
    Index sent = 0;
    for (const StepReport& step : implementation.plan->report(implementation.operations[call]).steps) {
      sent += step.node_bytes + step.network_bytes;
    }
    if (const double mean = total(static_cast<double>(sent)) / rank_count(); mean > 0) {
      sending.calls.push_back(implementation.sequence.calls[call]);
      bytes += mean;
    }
  }
  if (sending.calls.empty()) {
    return 0;
  }
  return bytes / static_cast<double>(sending.calls.size()) / rig.time({&sending}, timed_seconds).front().best;
}

/// The same values, continued periodically into the ghost cells. Its indices count from the lowest ghost cell.
Pattern with_ghost_cells(Pattern field) {
  if (field.layout.volume() == 0) {
    return field;
  }
  for (int axis = 0; axis < 3; ++axis) {
    field.layout.count[axis] += 2 * ghost_width;
    field.layout.offset -= ghost_width * field.layout.stride[axis];
    const std::vector<std::complex<double>> period = field.factors[axis];
    field.factors[axis].insert(field.factors[axis].begin(), period.end() - ghost_width, period.end());
    field.factors[axis].insert(field.factors[axis].end(), period.begin(), period.begin() + ghost_width);
  }
  return field;
}

/// A name for a new file, which is removed again however the check ends.
class ScratchFile {
 public:
  explicit ScratchFile(const std::string& folder)
      : path_(detail::broadcast_text(
            world(), std::filesystem::path(folder) / fmt::format("dtfft-check-{:08x}.h5", std::random_device()()), 0)) {
  }
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;

  ~ScratchFile() {
    if (std::error_code ignored; is_root()) {
      std::filesystem::remove(path_, ignored);
    }
  }

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace

Measured check_engine(const Options& options) {
  Options scaling = options;
  scaling.normalize = Normalize::backward;
  const Dims dims{12, 10, 9};
  double error = 0;
  for (const TransformSpec& spec :
       {TransformSpec{dims, Kind::c2c, Precision::float32}, TransformSpec{dims, Kind::r2c, Precision::float64},
        TransformSpec{dims, Kind::r2r, Precision::float64}}) {
    together([&] {
      error = std::max(error, verified_error(fft_implementation(MPI_COMM_SELF, spec, scaling), MPI_COMM_SELF));
    });
  }
  return {.error = largest(error)};
}

Measured check_transform(const Options& options) {
  const Implementation implementation = fft_implementation(world(), {small_dims(), Kind::r2c}, options);
  return {.error = verified_error(implementation), .chosen_backend = backend_of_auto(*implementation.plan)};
}

Measured check_timed_transform(const TransformSpec& spec, const Options& options) {
  check_room_for(Rig::buffer_count, spec, options, world());
  const Implementation implementation = fft_implementation(world(), spec, options);
  Rig rig = rig_for(*implementation.plan);
  return {.error = verified_error(rig, implementation),
          .transform_seconds = rig.time({&implementation.sequence}, timed_seconds).front().best,
          .chosen_backend = backend_of_auto(*implementation.plan)};
}

Measured check_transposes(const Options& options) {
  const double elements = options.device == Device::cuda ? timed_elements_on_gpu : timed_elements_on_cpu;
  const Dims dims(3, std::lround(std::cbrt(elements * rank_count())));
  const Implementation implementation = transpose_implementation(world(), {dims}, without_transforms(options));
  Rig rig = rig_for(*implementation.plan);
  return {.error = verified_error(rig, implementation), .bytes_per_second = bytes_per_second(rig, implementation)};
}

Measured check_halo(const Options& options) {
  Options ghosted = without_transforms(options);
  ghosted.ghost.assign(3, {ghost_width});
  Implementation implementation = make_plan(world(), {small_dims()}, ghosted);
  AnyPlan& plan = *implementation.plan;
  const Pattern field = waves_of(plan).forward().in;
  const auto fill = [&](void* /*in*/, void* out) {
    plan.execute(Operation::halo(Space::physical, HaloMode::fill), {.out = out});
  };
  implementation.sequence.calls.push_back({{field, with_ghost_cells(field)}, fill});
  implementation.sequence.in_place = true;
  return {.error = verified_error(implementation)};
}

Measured check_file(const Options& options, const std::string& folder) {
  Implementation implementation = make_plan(world(), {small_dims()}, without_transforms(options));
  const AnyPlan& plan = *implementation.plan;
  const ScratchFile file(folder);
  const auto write_and_read = [&](void* in, void* out) {
    hdf5::Writer writer(world(), file.path(), hdf5::Existing::refuse);
    writer.write("field", plan, Space::x_pencil, in);
    writer.commit();
    static_cast<void>(hdf5::Reader(world(), file.path()).read("field", plan, Space::z_pencil, out));
  };
  const Answer answer = waves_of(plan).transpose(plan.layout(Space::x_pencil), plan.layout(Space::z_pencil));
  implementation.sequence.calls.push_back({answer, write_and_read});
  return {.error = verified_error(implementation)};
}

}  // namespace dtfft::cli
