// The C API of options and plans.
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

Operation transform(dtfft_direction direction) {
  check_enum(direction, DTFFT_BACKWARD, "dtfft_direction");
  return direction == DTFFT_FORWARD ? Operation::forward() : Operation::backward();
}

Operation transpose(dtfft_space from, dtfft_space to) { return Operation::transpose(space_of(from), space_of(to)); }

/// A dtfft_halo_mode has the bits of Sides above its own.
constexpr unsigned sides_shift = 8;
constexpr unsigned side_bits = static_cast<unsigned>(Sides::all | Sides::walls) << sides_shift;

Operation halo(dtfft_space space, dtfft_halo_mode mode_and_sides) {
  const int mode = mode_and_sides < 0 ? mode_and_sides : static_cast<int>(mode_and_sides & ~side_bits);
  check_enum(mode, DTFFT_HALO_ADD, "dtfft_halo_mode");
  return Operation::halo(space_of(space), static_cast<HaloMode>(mode));
}

/// Makes a collective call with the Operation that `operation` returns. If that throws, this rank refuses the call.
template <class MakeOperation>
int call(void (AnyPlan::*member)(Operation, const Arguments&), dtfft_plan handle, const MakeOperation& operation,
         const Arguments& arguments) {
  return guarded([&] {
    AnyPlan& plan = plan_of(handle);
    Operation made;
    check_or_refuse(plan, member == &AnyPlan::start ? &AnyPlan::refuse_start : &AnyPlan::refuse,
                    [&] { made = operation(); });
    (plan.*member)(made, arguments);
  });
}

Error refusal(int code, const char* cause) {
  const bool is_known = code >= DTFFT_ERROR_INVALID_ARGUMENT && code <= DTFFT_ERROR_INTERRUPTED;
  return {is_known ? static_cast<ErrorCode>(code) : ErrorCode::invalid_argument,
          cause == nullptr ? "the caller has refused this call." : cause};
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
      return options.check.value() ? 1 : 0;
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
  if (options != nullptr) {
    delete std::exchange(*options, nullptr);
  }
  return DTFFT_SUCCESS;
}

int dtfft_plan_create(MPI_Comm comm, int ndims, const int64_t* dims, dtfft_kind kind, dtfft_precision precision,
                      dtfft_options options, dtfft_plan* plan) {
  if (plan == nullptr) {
    return dtfft_plan_refuse(comm, DTFFT_ERROR_INVALID_ARGUMENT, "the argument 'plan' is null.");
  }
  *plan = nullptr;
  return guarded([&] {
    *plan = new dtfft_plan_s(comm, dims_of(ndims, dims), static_cast<Kind>(kind), static_cast<Precision>(precision),
                             options_or_defaults(options));
  });
}

int dtfft_plan_create_f(int comm, int ndims, const int64_t* dims, dtfft_kind kind, dtfft_precision precision,
                        dtfft_options options, dtfft_plan* plan) {
  return dtfft_plan_create(from_fortran(comm), ndims, dims, kind, precision, options, plan);
}

int dtfft_plan_refuse(MPI_Comm comm, int code, const char* cause) {
  return guarded([&] { AnyPlan::refuse_creation(comm, refusal(code, cause)); });
}

int dtfft_plan_refuse_f(int comm, int code, const char* cause) {
  return dtfft_plan_refuse(from_fortran(comm), code, cause);
}

int dtfft_plan_destroy(dtfft_plan* plan) {
  if (plan != nullptr) {
    delete std::exchange(*plan, nullptr);
  }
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
  return call(&AnyPlan::execute, plan, [&] { return transform(direction); }, {in, out});
}

int dtfft_transpose(dtfft_plan plan, dtfft_space from, dtfft_space to, const void* in, void* out) {
  return call(&AnyPlan::execute, plan, [&] { return transpose(from, to); }, {in, out});
}

int dtfft_convolve(dtfft_plan plan, const void* multiplier, const void* in, void* out) {
  return guarded([&] { plan_of(plan).execute(Operation::convolve(), {in, out, multiplier}); });
}

int dtfft_halo(dtfft_plan plan, dtfft_space space, dtfft_halo_mode mode, void* field) {
  return call(&AnyPlan::execute, plan, [&] { return halo(space, mode); }, {.out = field, .sides = sides_of(mode)});
}

int dtfft_start_execute(dtfft_plan plan, dtfft_direction direction, const void* in, void* out) {
  return call(&AnyPlan::start, plan, [&] { return transform(direction); }, {in, out});
}

int dtfft_start_transpose(dtfft_plan plan, dtfft_space from, dtfft_space to, const void* in, void* out) {
  return call(&AnyPlan::start, plan, [&] { return transpose(from, to); }, {in, out});
}

int dtfft_start_convolve(dtfft_plan plan, const void* multiplier, const void* in, void* out) {
  return guarded([&] { plan_of(plan).start(Operation::convolve(), {in, out, multiplier}); });
}

int dtfft_start_halo(dtfft_plan plan, dtfft_space space, dtfft_halo_mode mode, void* field) {
  return call(&AnyPlan::start, plan, [&] { return halo(space, mode); }, {.out = field, .sides = sides_of(mode)});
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
  return call(&AnyPlan::prepare, plan, [&] { return transpose(from, to); }, {});
}

int dtfft_prepare_convolve(dtfft_plan plan) {
  return guarded([&] { plan_of(plan).prepare(Operation::convolve()); });
}

int dtfft_prepare_halo(dtfft_plan plan, dtfft_space space, dtfft_halo_mode mode) {
  return call(&AnyPlan::prepare, plan, [&] { return halo(space, mode); }, {.sides = sides_of(mode)});
}

int dtfft_execute_many(dtfft_plan plan, dtfft_direction direction, int count, const void* const* in, void* const* out) {
  return call(
      &AnyPlan::execute, plan, [&] { return transform(direction); }, many(count, in, out));
}

int dtfft_start_execute_many(dtfft_plan plan, dtfft_direction direction, int count, const void* const* in,
                             void* const* out) {
  return call(
      &AnyPlan::start, plan, [&] { return transform(direction); }, many(count, in, out));
}

int dtfft_prepare_execute_many(dtfft_plan plan, dtfft_direction direction, int count) {
  return call(&AnyPlan::prepare, plan, [&] { return transform(direction); }, {.fields = count});
}

int dtfft_transpose_many(dtfft_plan plan, dtfft_space from, dtfft_space to, int count, const void* const* in,
                         void* const* out) {
  return call(
      &AnyPlan::execute, plan, [&] { return transpose(from, to); }, many(count, in, out));
}

int dtfft_convolve_many(dtfft_plan plan, const void* multiplier, int count, const void* const* in, void* const* out) {
  return guarded([&] {
    plan_of(plan).execute(Operation::convolve(),
                          {.multiplier = multiplier, .fields = count, .in_fields = in, .out_fields = out});
  });
}

int dtfft_halo_many(dtfft_plan plan, dtfft_space space, dtfft_halo_mode mode, int count, void* const* fields) {
  return call(&AnyPlan::execute, plan, [&] { return halo(space, mode); },
              {.fields = count, .out_fields = fields, .sides = sides_of(mode)});
}

int dtfft_profile(dtfft_plan plan, dtfft_direction direction, const void* in, void* out, const char** text) {
  return guarded([&] {
    AnyPlan& profiled = plan_of(plan);
    Operation operation;
    check_or_refuse(profiled, &AnyPlan::refuse, [&] {
      operation = transform(direction);
      need(text, "text");
    });
    give_profile(profiled.profile(operation, {in, out}), text);
  });
}

int dtfft_refuse(dtfft_plan plan, int code, const char* cause) {
  return guarded([&] { plan_of(plan).refuse(refusal(code, cause)); });
}

int dtfft_refuse_start(dtfft_plan plan, int code, const char* cause) {
  return guarded([&] { plan_of(plan).refuse_start(refusal(code, cause)); });
}

int dtfft_plan_set_workspace(dtfft_plan plan, void* memory, int64_t bytes) {
  return guarded([&] { plan_of(plan).set_workspace(memory, bytes); });
}

int dtfft_synchronize(dtfft_plan plan) {
  return guarded([&] { plan_of(plan).synchronize(); });
}
