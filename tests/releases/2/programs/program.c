/* Written against release 2, and never edited. Run on 2 ranks. Given the name of packed.nc, it only reads that file. */
#include <dtfft/dtfft.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(call)                                           \
  do {                                                        \
    if ((call) != DTFFT_SUCCESS) {                            \
      fprintf(stderr, "%s: %s\n", #call, dtfft_last_error()); \
      MPI_Abort(MPI_COMM_WORLD, 1);                           \
    }                                                         \
  } while (0)

#define FOR_EACH(l)                                                \
  for (int64_t z = l.start[2]; z < l.start[2] + l.count[2]; ++z)   \
    for (int64_t y = l.start[1]; y < l.start[1] + l.count[1]; ++y) \
      for (int64_t x = l.start[0]; x < l.start[0] + l.count[0]; ++x)

static int rank;

static void say(const char* name, const char* text) {
  if (rank == 0) printf("%s %s\n", name, text);
}

static void show(const char* name, double value) {
  if (rank == 0) printf("%s %.15g\n", name, value);
}

static void show_three(const char* name, const int64_t three[3]) {
  if (rank == 0) printf("%s %d %d %d\n", name, (int)three[0], (int)three[1], (int)three[2]);
}

static double total(double part) {
  MPI_Allreduce(MPI_IN_PLACE, &part, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return part;
}

static double pattern(int64_t x, int64_t y, int64_t z) { return sin(1.0 + (double)(x + 3 * y * y + 7 * z + x * z)); }

static dtfft_layout layout_of(dtfft_plan plan, dtfft_space space) {
  dtfft_layout layout;
  CHECK(dtfft_plan_layout(plan, space, &layout));
  return layout;
}

/* It has room for one field, real or complex. */
static double* zeros(dtfft_plan plan, dtfft_space space) {
  return calloc((size_t)layout_of(plan, space).size, 2 * sizeof(double));
}

static double* filled(dtfft_plan plan, int field) {
  const dtfft_layout layout = layout_of(plan, DTFFT_PHYSICAL);
  double* u = zeros(plan, DTFFT_PHYSICAL);
  FOR_EACH(layout) u[dtfft_at(&layout, x, y, z)] = pattern(x + field, y, z);
  return u;
}

/* Changes if any element has another value or lies at another global index. */
static double sum_of(dtfft_plan plan, dtfft_space space, const double* field) {
  const dtfft_layout layout = layout_of(plan, space);
  int is_complex = 0;
  double sum = 0;
  CHECK(dtfft_plan_is_complex(plan, space, &is_complex));
  FOR_EACH(layout) {
    const int64_t i = dtfft_at(&layout, x, y, z);
    sum += (is_complex ? field[2 * i] + 0.5 * field[2 * i + 1] : field[i]) * (2 + pattern(x, y, z));
  }
  return total(sum);
}

/* The same for every cell of a physical array, with its ghost cells. */
static double sum_of_cells(dtfft_plan plan, const double* field) {
  const int64_t size = layout_of(plan, DTFFT_PHYSICAL).size;
  double sum = 0;
  for (int64_t i = 0; i < size; ++i) sum += field[i] * (2 + cos((double)(i + rank)));
  return total(sum);
}

/* `settings` has keys and values in turn, and ends with NULL. */
static dtfft_options options_of(const char* const* settings) {
  dtfft_options options = NULL;
  CHECK(dtfft_options_create(&options));
  for (; *settings != NULL; settings += 2) CHECK(dtfft_options_set(options, settings[0], settings[1]));
  return options;
}

static dtfft_plan real_plan(dtfft_options options) {
  const int64_t dims[3] = {12, 10, 9};
  dtfft_plan plan = NULL;
  CHECK(dtfft_plan_create(MPI_COMM_WORLD, 3, dims, DTFFT_R2C, DTFFT_DOUBLE, options, &plan));
  CHECK(dtfft_options_destroy(&options));
  return plan;
}

static void new_options(void) {
  dtfft_options options = options_of((const char*[]){"support", "6x5x7", "normalize", "forward", "grid", "slab", "engine",
                                                     "native", "gpu_aware_mpi", "off", "max_workspace", "1MiB", NULL});
  const char* text = NULL;
  int64_t extents[3], value = 0;
  CHECK(dtfft_options_get(options, "support", &text));
  say("options.support", text);
  show("options.wrong_wire", dtfft_options_set(options, "wire", "triple"));
  dtfft_plan plan = real_plan(options);
  CHECK(dtfft_plan_option(plan, "engine", &text));
  say("option.engine", text);
  CHECK(dtfft_plan_get(plan, DTFFT_PLAN_GRID_Q, &value));
  show("slab", (double)value);
  CHECK(dtfft_plan_extents(plan, DTFFT_PHYSICAL, extents));
  show_three("support.extents", extents);

  double *u = filled(plan, 0), *u_hat = zeros(plan, DTFFT_SPECTRAL);
  int done = 0;
  CHECK(dtfft_start_execute(plan, DTFFT_FORWARD, u, u_hat));
  while (!done) CHECK(dtfft_test(plan, &done));
  CHECK(dtfft_wait(plan));
  const double exact = sum_of(plan, DTFFT_SPECTRAL, u_hat);
  show("support.forward", exact);

  options = options_of((const char*[]){"support", "6x5x7", "normalize", "forward", "wire", "single", NULL});
  CHECK(dtfft_options_set_like(options, plan));
  CHECK(dtfft_plan_destroy(&plan));
  plan = real_plan(options);
  show_three("like.count", layout_of(plan, DTFFT_PHYSICAL).count);
  CHECK(dtfft_execute(plan, DTFFT_FORWARD, u, u_hat));
  show("wire.is_close", fabs(sum_of(plan, DTFFT_SPECTRAL, u_hat) - exact) < 1e-5);
  CHECK(dtfft_plan_destroy(&plan));
  free(u);
  free(u_hat);
}

static void separate_fields(void) {
  dtfft_plan plan =
      real_plan(options_of((const char*[]){"batch", "3", "grid", "2x1", "ghost", "1,1,1", "periodic", "1,1,0", NULL}));
  double *a = filled(plan, 1), *b = filled(plan, 2), *c = zeros(plan, DTFFT_PHYSICAL);
  double *a_hat = zeros(plan, DTFFT_SPECTRAL), *b_hat = zeros(plan, DTFFT_SPECTRAL);
  double* pencil = zeros(plan, DTFFT_PHYSICAL_Z_PENCIL);

  CHECK(dtfft_prepare_execute_many(plan, DTFFT_FORWARD, 2));
  CHECK(dtfft_execute_many(plan, DTFFT_FORWARD, 2, (const void*[]){a, b}, (void*[]){a_hat, b_hat}));
  show("many.forward", sum_of(plan, DTFFT_SPECTRAL, b_hat));
  const void* in[] = {a_hat};
  void* out[] = {c};
  CHECK(dtfft_start_execute_many(plan, DTFFT_BACKWARD, 1, in, out));
  CHECK(dtfft_wait(plan));
  show("many.backward", sum_of(plan, DTFFT_PHYSICAL, c));
  CHECK(dtfft_convolve_many(plan, a_hat, 1, (const void*[]){b}, out));
  show("many.convolve", sum_of(plan, DTFFT_PHYSICAL, c));
  CHECK(dtfft_transpose_many(plan, DTFFT_PHYSICAL, DTFFT_PHYSICAL_Z_PENCIL, 1, (const void*[]){b}, (void*[]){pencil}));
  show_three("pencil.stride", layout_of(plan, DTFFT_PHYSICAL_Z_PENCIL).stride);
  show("pencil", sum_of(plan, DTFFT_PHYSICAL_Z_PENCIL, pencil));

  CHECK(dtfft_halo_many(plan, DTFFT_PHYSICAL, DTFFT_HALO_FILL + DTFFT_X_LOW + DTFFT_Y_SIDES, 2, (void*[]){a, b}));
  show("halo.sides", sum_of_cells(plan, b));
  const dtfft_layout layout = layout_of(plan, DTFFT_PHYSICAL);
  a[dtfft_at(&layout, 0, layout.start[1], -1)] = 100;
  CHECK(dtfft_halo_many(plan, DTFFT_PHYSICAL, DTFFT_HALO_FILL + DTFFT_WALLS, 1, (void*[]){a}));
  show("halo.walls", sum_of_cells(plan, a));
  CHECK(dtfft_plan_destroy(&plan));
  free(a);
  free(b);
  free(c);
  free(a_hat);
  free(b_hat);
  free(pencil);
}

static void started_operations(void) {
  dtfft_plan plan = real_plan(options_of((const char*[]){"grid", "1x2", "ghost", "0,1,2", NULL}));
  double *u = filled(plan, 0), *v = zeros(plan, DTFFT_PHYSICAL), *u_hat = zeros(plan, DTFFT_SPECTRAL);
  CHECK(dtfft_execute(plan, DTFFT_FORWARD, u, u_hat));
  CHECK(dtfft_start_convolve(plan, u_hat, u, v));
  CHECK(dtfft_wait(plan));
  show("started.convolve", sum_of(plan, DTFFT_PHYSICAL, v));
  CHECK(dtfft_prepare_halo(plan, DTFFT_PHYSICAL, DTFFT_HALO_FILL + DTFFT_Z_HIGH));
  CHECK(dtfft_start_halo(plan, DTFFT_PHYSICAL, DTFFT_HALO_FILL + DTFFT_Z_HIGH, u));
  CHECK(dtfft_wait(plan));
  show("started.halo", sum_of_cells(plan, u));
  CHECK(dtfft_plan_destroy(&plan));
  free(u);
  free(v);
  free(u_hat);
}

static void on_paper(void) {
  int64_t dims[3];
  int ndims = 0, count = 0;
  const char* text = NULL;
  CHECK(dtfft_parse_dims("101x67x30", dims, &ndims));
  show("parse.ndims", ndims);

  const dtfft_machine machine = {.ranks = 6, .ranks_per_node = 2, .gpu = "h100", .network_bandwidth = 25e9};
  dtfft_options options = options_of((const char*[]){"grid", "slab", NULL});
  CHECK(dtfft_explain(ndims, dims, DTFFT_R2C, DTFFT_SINGLE, options, &machine, &text));
  show("explain", strstr(text, "1x6") != NULL);
  CHECK(dtfft_options_destroy(&options));

  dtfft_advice_options limits = dtfft_advice_defaults();
  dtfft_candidate sizes[3], given;
  limits.machine = machine;
  limits.crop = 1;
  limits.fixed[2] = 1;
  CHECK(dtfft_advise(ndims, dims, DTFFT_R2C, DTFFT_SINGLE, &limits, 3, sizes, &count, &given));
  int within_limits = count >= 1 && count <= 3;
  for (int i = 0; i < count; ++i) {
    within_limits &= sizes[i].dims[0] <= 101 && sizes[i].dims[2] == 30 && sizes[i].predicted_seconds > 0;
  }
  show_three("advice.given", given.dims);
  show("advice.within_limits", within_limits);
  CHECK(dtfft_system_info_f(MPI_Comm_c2f(MPI_COMM_WORLD), &text));
  show("system", strstr(text, "p2p") != NULL);
}

static void netcdf(const char* path) {
  dtfft_file file = NULL;
  dtfft_plan plan = NULL;
  int64_t dims[3], missing = 0, non_finite = 0;
  int ndims = 0;
  const char* text = NULL;
  CHECK(dtfft_file_open(MPI_COMM_WORLD, path, &file));
  CHECK(dtfft_file_variable(file, "t", 3, dims, &ndims, &text));
  show_three("variable.dims", dims);
  show("variable.applied", strstr(text, "scale_factor") != NULL);
  CHECK(dtfft_file_sources(file, &text));
  show("sources", strstr(text, "packed.nc") != NULL);

  CHECK(dtfft_plan_create(MPI_COMM_WORLD, ndims, dims, DTFFT_R2C, DTFFT_DOUBLE, NULL, &plan));
  double* t = zeros(plan, DTFFT_PHYSICAL);
  CHECK(dtfft_file_read_variable(file, "t", plan, DTFFT_PHYSICAL, t, -1.5, &missing, &non_finite));
  show("unpacked", sum_of(plan, DTFFT_PHYSICAL, t));
  show("missing", (double)missing);
  show("non_finite", (double)non_finite);
  show("no_such_variable", dtfft_file_variable(file, "q", 3, dims, &ndims, NULL));
  CHECK(dtfft_file_close(&file));
  CHECK(dtfft_plan_destroy(&plan));
  free(t);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (argc > 1) {
    netcdf(argv[1]);
  } else {
    new_options();
    separate_fields();
    started_operations();
    on_paper();
  }
  MPI_Finalize();
  return 0;
}
