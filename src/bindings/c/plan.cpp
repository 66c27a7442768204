// The C API of options and plans.
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "bindings/c/boundary.hpp"

using namespace dtfft;
using namespace dtfft::detail::c_api;

namespace {

template <class To, class From>
To convert_layout(const From& from) {
  To to{};
  std::copy_n(from.start, 3, to.start);
  std::copy_n(from.count, 3, to.count);
  std::copy_n(from.stride, 3, to.stride);
  to.offset = from.offset;
  to.size = from.size;
  return to;
}

/// With the option `check` the other ranks wait to compare arguments, so a wrong value goes on to that comparison.
void check_choice(dtfft_plan plan, int value, int last, const char* type) {
  if (!plan_of(plan).options().check.value_or(false)) {
    check_enum(value, last, type);
  }
}

constexpr Operation no_operation{static_cast<Operation::Type>(-1)};

Operation transform(dtfft_plan plan, dtfft_direction direction) {
  check_choice(plan, direction, DTFFT_BACKWARD, "dtfft_direction");
  if (direction == DTFFT_FORWARD) {
    return Operation::forward();
  }
  return direction == DTFFT_BACKWARD ? Operation::backward() : no_operation;
}

Operation transpose(dtfft_plan plan, dtfft_space from, dtfft_space to) {
  check_choice(plan, from, DTFFT_PHYSICAL_Z_PENCIL, "dtfft_space");
  check_choice(plan, to, DTFFT_PHYSICAL_Z_PENCIL, "dtfft_space");
  return Operation::transpose(static_cast<Space>(from), static_cast<Space>(to));
}

/// A dtfft_halo_mode has the bits of Sides above its own.
constexpr unsigned sides_shift = 8;
constexpr unsigned side_bits = static_cast<unsigned>(Sides::all | Sides::walls) << sides_shift;

Operation halo(dtfft_plan plan, dtfft_space space, dtfft_halo_mode mode_and_sides) {
  const int mode = mode_and_sides < 0 ? mode_and_sides : static_cast<int>(mode_and_sides & ~side_bits);
  check_choice(plan, space, DTFFT_PHYSICAL_Z_PENCIL, "dtfft_space");
  check_choice(plan, mode, DTFFT_HALO_ADD, "dtfft_halo_mode");
  const bool known = mode == DTFFT_HALO_FILL || mode == DTFFT_HALO_ADD;
  return known ? Operation::halo(static_cast<Space>(space), static_cast<HaloMode>(mode)) : no_operation;
}

Sides sides_of(dtfft_halo_mode mode) { return static_cast<Sides>((mode & side_bits) >> sides_shift); }

Arguments many(int count, const void* const* in, void* const* out) {
  return {.fields = count, .in_fields = in, .out_fields = out};
}

Index property_of(const AnyPlan& plan, dtfft_property property) {
  check_enum(property, DTFFT_PLAN_WORKSPACE_BYTES, "dtfft_property");
  const Options& options = plan.options();
  switch (property) {
    case DTFFT_PLAN_NDIMS:
      return std::ssize(plan.extents(Space::physical));
    case DTFFT_PLAN_KIND:
      return static_cast<Index>(plan.kind());
    case DTFFT_PLAN_PRECISION:
      return static_cast<Index>(plan.precision());
    case DTFFT_PLAN_DEVICE:
      return static_cast<Index>(options.device);
    case DTFFT_PLAN_BATCH:
      return options.batch;
    case DTFFT_PLAN_SPECTRUM:
      return DTFFT_SPECTRAL + static_cast<Index>(options.spectrum);
    case DTFFT_PLAN_REAL_MULTIPLIER:
      return options.multiplier == Multiplier::real ? 1 : 0;
    case DTFFT_PLAN_CHECK:
      return options.check.value_or(false) ? 1 : 0;
    case DTFFT_PLAN_GRID_P:
      return plan.report().grid.p;
    case DTFFT_PLAN_GRID_Q:
      return plan.report().grid.q;
    case DTFFT_PLAN_WORKSPACE_BYTES:
      break;
  }
  return plan.workspace_bytes();
}

}  // namespace

int dtfft_options_create(dtfft_options* options) {
  return guarded([&] {
    dtfft_options& handle = need(options, "options");
    handle = new dtfft_options_s;
  });
}

int dtfft_options_set(dtfft_options options, const char* key, const char* value) {
  return guarded([&] { need(options, "options").set(&need(key, "key"), &need(value, "value")); });
}

int dtfft_options_get(dtfft_options options, const char* key, const char** text) {
  return guarded([&] { give_text(need(options, "options").get(&need(key, "key")), text); });
}

int dtfft_options_set_layout(dtfft_options options, dtfft_space space, const dtfft_layout* layout) {
  return guarded([&] {
    need(options, "options").layouts.insert_or_assign(space_of(space), convert_layout<Layout>(need(layout, "layout")));
  });
}

int dtfft_options_set_stream(dtfft_options options, void* stream) {
  return guarded([&] { need(options, "options").stream = stream; });
}

int dtfft_options_set_progress(dtfft_options options, dtfft_progress progress, void* context) {
  const auto tell = [=](std::string_view task, int done, int total) {
    progress(std::string(task).c_str(), done, total, context);
  };
  return guarded([&] { need(options, "options").progress = progress == nullptr ? Progress() : tell; });
}

int dtfft_options_set_like(dtfft_options options, dtfft_plan plan) {
  return guarded([&] { need(options, "options").like = plan_of(plan); });
}

int dtfft_options_destroy(dtfft_options* options) {
  delete (options == nullptr ? nullptr : std::exchange(*options, nullptr));
  return DTFFT_SUCCESS;
}

int dtfft_plan_create(MPI_Comm comm, int ndims, const int64_t* dims, dtfft_kind kind, dtfft_precision precision,
                      dtfft_options options, dtfft_plan* plan) {
  dtfft_plan created = nullptr;
  const int code = guarded([&] {
    // A rank with nowhere to put the plan still takes part, so that the others fail with it and do not wait.
    created = new dtfft_plan_s(comm, dims_of(ndims, plan == nullptr ? nullptr : dims), static_cast<Kind>(kind),
                               static_cast<Precision>(precision), options_or_defaults(options));
  });
  return std::max(code, guarded([&] { need(plan, "plan") = created; }));
}

int dtfft_plan_create_f(MPI_Fint comm, int ndims, const int64_t* dims, dtfft_kind kind, dtfft_precision precision,
                        dtfft_options options, dtfft_plan* plan) {
  return dtfft_plan_create(from_fortran(comm), ndims, dims, kind, precision, options, plan);
}

int dtfft_plan_destroy(dtfft_plan* plan) {
  delete (plan == nullptr ? nullptr : std::exchange(*plan, nullptr));
  return DTFFT_SUCCESS;
}

int dtfft_plan_layout(dtfft_plan plan, dtfft_space space, dtfft_layout* layout) {
  return guarded([&] { need(layout, "layout") = convert_layout<dtfft_layout>(plan_of(plan).layout(space_of(space))); });
}

int dtfft_plan_extents(dtfft_plan plan, dtfft_space space, int64_t* extents) {
  return guarded([&] { store_dims(plan_of(plan).extents(space_of(space)), &need(extents, "extents")); });
}

int dtfft_plan_is_complex(dtfft_plan plan, dtfft_space space, int* is_complex) {
  return guarded([&] { need(is_complex, "is_complex") = plan_of(plan).is_complex(space_of(space)) ? 1 : 0; });
}

int dtfft_plan_get(dtfft_plan plan, dtfft_property property, int64_t* value) {
  return guarded([&] { need(value, "value") = property_of(plan_of(plan), property); });
}

int dtfft_plan_option(dtfft_plan plan, const char* key, const char** text) {
  return guarded([&] { give_text(plan_of(plan).option(&need(key, "key")), text); });
}

int dtfft_plan_describe(dtfft_plan plan, const char** text) {
  return guarded([&] { give_text(plan_of(plan).describe(), text); });
}

int dtfft_execute(dtfft_plan plan, dtfft_direction direction, const void* in, void* out) {
  return guarded([&] { plan_of(plan).execute(transform(plan, direction), {in, out}); });
}

int dtfft_transpose(dtfft_plan plan, dtfft_space from, dtfft_space to, const void* in, void* out) {
  return guarded([&] { plan_of(plan).execute(transpose(plan, from, to), {in, out}); });
}

int dtfft_convolve(dtfft_plan plan, const void* multiplier, const void* in, void* out) {
  return guarded([&] { plan_of(plan).execute(Operation::convolve(), {in, out, multiplier}); });
}

int dtfft_halo(dtfft_plan plan, dtfft_space space, dtfft_halo_mode mode, void* field) {
  return guarded([&] { plan_of(plan).execute(halo(plan, space, mode), {.out = field, .sides = sides_of(mode)}); });
}

int dtfft_start_execute(dtfft_plan plan, dtfft_direction direction, const void* in, void* out) {
  return guarded([&] { plan_of(plan).start(transform(plan, direction), {in, out}); });
}

int dtfft_start_transpose(dtfft_plan plan, dtfft_space from, dtfft_space to, const void* in, void* out) {
  return guarded([&] { plan_of(plan).start(transpose(plan, from, to), {in, out}); });
}

int dtfft_start_convolve(dtfft_plan plan, const void* multiplier, const void* in, void* out) {
  return guarded([&] { plan_of(plan).start(Operation::convolve(), {in, out, multiplier}); });
}

int dtfft_start_halo(dtfft_plan plan, dtfft_space space, dtfft_halo_mode mode, void* field) {
  return guarded([&] { plan_of(plan).start(halo(plan, space, mode), {.out = field, .sides = sides_of(mode)}); });
}

int dtfft_wait(dtfft_plan plan) {
  return guarded([&] { plan_of(plan).wait(); });
}

int dtfft_test(dtfft_plan plan, int* done) {
  return guarded([&] {
    int& result = need(done, "done");
    result = plan_of(plan).test() ? 1 : 0;
  });
}

int dtfft_prepare_transpose(dtfft_plan plan, dtfft_space from, dtfft_space to) {
  return guarded([&] { plan_of(plan).prepare(transpose(plan, from, to)); });
}

int dtfft_prepare_convolve(dtfft_plan plan) {
  return guarded([&] { plan_of(plan).prepare(Operation::convolve()); });
}

int dtfft_prepare_halo(dtfft_plan plan, dtfft_space space, dtfft_halo_mode mode) {
  return guarded([&] { plan_of(plan).prepare(halo(plan, space, mode), {.sides = sides_of(mode)}); });
}

int dtfft_execute_many(dtfft_plan plan, dtfft_direction direction, int count, const void* const* in, void* const* out) {
  return guarded([&] { plan_of(plan).execute(transform(plan, direction), many(count, in, out)); });
}

int dtfft_start_execute_many(dtfft_plan plan, dtfft_direction direction, int count, const void* const* in,
                             void* const* out) {
  return guarded([&] { plan_of(plan).start(transform(plan, direction), many(count, in, out)); });
}

int dtfft_prepare_execute_many(dtfft_plan plan, dtfft_direction direction, int count) {
  return guarded([&] { plan_of(plan).prepare(transform(plan, direction), {.fields = count}); });
}

int dtfft_transpose_many(dtfft_plan plan, dtfft_space from, dtfft_space to, int count, const void* const* in,
                         void* const* out) {
  return guarded([&] { plan_of(plan).execute(transpose(plan, from, to), many(count, in, out)); });
}

int dtfft_convolve_many(dtfft_plan plan, const void* multiplier, int count, const void* const* in, void* const* out) {
  return guarded([&] {
    plan_of(plan).execute(Operation::convolve(),
                          {.multiplier = multiplier, .fields = count, .in_fields = in, .out_fields = out});
  });
}

int dtfft_halo_many(dtfft_plan plan, dtfft_space space, dtfft_halo_mode mode, int count, void* const* fields) {
  return guarded([&] {
    plan_of(plan).execute(halo(plan, space, mode), {.fields = count, .out_fields = fields, .sides = sides_of(mode)});
  });
}

int dtfft_profile(dtfft_plan plan, dtfft_direction direction, const void* in, void* out, const char** text) {
  return guarded([&] {
    std::string lines;
    for (const StepTime& step : plan_of(plan).profile(transform(plan, direction), {in, out})) {
      lines += fmt::format("{:.3e} {}\n", step.seconds, step.name);
    }
    give_text(std::move(lines), text);
  });
}

int dtfft_plan_set_workspace(dtfft_plan plan, void* memory, int64_t bytes) {
  return guarded([&] { plan_of(plan).set_workspace(memory, bytes); });
}

int dtfft_synchronize(dtfft_plan plan) {
  return guarded([&] { plan_of(plan).synchronize(); });
}
