/* Written against release 1, and never edited. Run on 2 ranks, with the name of a file that it may write. */
#include <dtfft/dtfft.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(call)                                           \
  do {                                                        \
    if ((call) != DTFFT_SUCCESS) {                            \
      fprintf(stderr, "%s: %s\n", #call, dtfft_last_error()); \
      exit(1);                                                \
    }                                                         \
  } while (0)

#define FOR_EACH(l)                                                    \
  for (int64_t z = (l).start[2]; z < (l).start[2] + (l).count[2]; ++z)   \
    for (int64_t y = (l).start[1]; y < (l).start[1] + (l).count[1]; ++y) \
      for (int64_t x = (l).start[0]; x < (l).start[0] + (l).count[0]; ++x)

static int rank;

static void show(const char* name, double value) {
  if (rank == 0) printf("%s %.15g\n", name, value);
}

static double pattern(int64_t x, int64_t y, int64_t z) { return sin(1.0 + (double)(x + 3 * y * y + 7 * z + x * z)); }

/* Changes if any element has another value or lies at another global index. */
static void show_sum(const char* name, dtfft_plan plan, dtfft_space space, const double* field) {
  dtfft_layout layout;
  int is_complex = 0;
  double sum = 0;
  CHECK(dtfft_plan_layout(plan, space, &layout));
  CHECK(dtfft_plan_is_complex(plan, space, &is_complex));
  FOR_EACH(layout) {
    const int64_t i = dtfft_at(&layout, x, y, z);
    sum += (is_complex ? field[2 * i] + 0.5 * field[2 * i + 1] : field[i]) * (2 + pattern(x, y, z));
  }
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  show(name, sum);
}

static double* allocate(dtfft_plan plan, dtfft_space space) {
  void* memory = NULL;
  CHECK(dtfft_plan_allocate(plan, space, &memory));
  return memory;
}

static void files(const char* path, dtfft_plan plan, double* u) {
  dtfft_file file = NULL;
  const int64_t steps[2] = {3, 4};
  const double time = 0.25;
  int64_t dims[4], numbers[2], non_finite = -1;
  double real = 0;
  int ndims = 0;
  const char* text = NULL;
  CHECK(dtfft_file_create(MPI_COMM_WORLD, path, 1, &file));
  CHECK(dtfft_file_write(file, "/u", plan, DTFFT_PHYSICAL, u));
  CHECK(dtfft_file_set_integers(file, NULL, "steps", 2, steps));
  CHECK(dtfft_file_set_reals(file, NULL, "time", 1, &time));
  CHECK(dtfft_file_set_text(file, "/u", "unit", "m/s"));
  CHECK(dtfft_file_commit(file));
  CHECK(dtfft_file_close(&file));

  double* stored = allocate(plan, DTFFT_PHYSICAL);
  CHECK(dtfft_file_open(MPI_COMM_WORLD, path, &file));
  CHECK(dtfft_file_dims(file, "/u", 4, dims, &ndims));
  CHECK(dtfft_file_read(file, "/u", plan, DTFFT_PHYSICAL, stored, &non_finite));
  CHECK(dtfft_file_get_integers(file, NULL, "steps", 2, numbers));
  CHECK(dtfft_file_get_reals(file, NULL, "time", 1, &real));
  CHECK(dtfft_file_get_text(file, "/u", "unit", &text));
  show("unit", strcmp(text, "m/s") == 0);
  CHECK(dtfft_file_close(&file));
  show("file.dims", (double)(ndims * 100 + dims[0]));
  show("non_finite", (double)non_finite);
  show("attributes", (double)numbers[1] + real);
  show_sum("read", plan, DTFFT_PHYSICAL, stored);
  CHECK(dtfft_free(DTFFT_CPU, stored));
}

static void transforms(const char* path) {
  dtfft_options options = NULL;
  dtfft_plan plan = NULL;
  dtfft_layout physical, spectral;
  int64_t dims[3], value = 0;
  int ndims = 0;
  const char* text = NULL;
  CHECK(dtfft_parse_dims("12x10x9", dims, &ndims));
  CHECK(dtfft_options_create(&options));
  CHECK(dtfft_options_set(options, "normalize", "backward"));
  CHECK(dtfft_options_set(options, "grid", "2x1"));
  CHECK(dtfft_options_set(options, "ghost", "1,1,0:2"));
  CHECK(dtfft_options_set(options, "multiplier", "real"));
  CHECK(dtfft_options_set_stream(options, NULL));
  show("wrong_key", dtfft_options_set(options, "colour", "red"));
  CHECK(dtfft_plan_create(MPI_COMM_WORLD, ndims, dims, DTFFT_R2C, DTFFT_DOUBLE, options, &plan));
  CHECK(dtfft_options_destroy(&options));
  CHECK(dtfft_plan_layout(plan, DTFFT_PHYSICAL, &physical));
  CHECK(dtfft_plan_layout(plan, DTFFT_SPECTRAL, &spectral));
  for (int property = DTFFT_PLAN_NDIMS; property <= DTFFT_PLAN_GRID_Q; ++property) {
    CHECK(dtfft_plan_get(plan, (dtfft_property)property, &value));
    show("property", (double)value);
  }
  CHECK(dtfft_plan_extents(plan, DTFFT_SPECTRAL, dims));
  show("extents", (double)dims[0]);

  double* u = allocate(plan, DTFFT_PHYSICAL);
  double* u_hat = allocate(plan, DTFFT_SPECTRAL);
  double* v = allocate(plan, DTFFT_PHYSICAL);
  double* factors = allocate(plan, DTFFT_SPECTRAL);
  double* pencil = allocate(plan, DTFFT_X_PENCIL);
  FOR_EACH(physical) u[dtfft_at(&physical, x, y, z)] = pattern(x, y, z);
  FOR_EACH(spectral) {
    const int64_t ky = dtfft_wavenumber(y, 10);
    factors[dtfft_at(&spectral, x, y, z)] = dtfft_half_spectrum_weight(x, 12) / (1.0 + (double)(ky * ky));
  }
  CHECK(dtfft_execute(plan, DTFFT_FORWARD, u, u_hat));
  show_sum("forward", plan, DTFFT_SPECTRAL, u_hat);
  CHECK(dtfft_start_execute(plan, DTFFT_BACKWARD, u_hat, v));
  CHECK(dtfft_wait(plan));
  show_sum("backward", plan, DTFFT_PHYSICAL, v);
  CHECK(dtfft_prepare_convolve(plan));
  CHECK(dtfft_convolve(plan, factors, u, v));
  show_sum("convolve", plan, DTFFT_PHYSICAL, v);
  CHECK(dtfft_prepare_transpose(plan, DTFFT_SPECTRAL, DTFFT_X_PENCIL));
  CHECK(dtfft_transpose(plan, DTFFT_SPECTRAL, DTFFT_X_PENCIL, u_hat, pencil));
  show_sum("transpose", plan, DTFFT_X_PENCIL, pencil);
  CHECK(dtfft_prepare_halo(plan, DTFFT_PHYSICAL, DTFFT_HALO_FILL));
  CHECK(dtfft_halo(plan, DTFFT_PHYSICAL, DTFFT_HALO_FILL, u));
  CHECK(dtfft_synchronize(plan));
  show("ghost", u[dtfft_at(&physical, -1, physical.start[1] - 1, 10)]);
  CHECK(dtfft_profile(plan, DTFFT_FORWARD, u, u_hat, &text));
  show("profile", strchr(text, '\n') != NULL);
  CHECK(dtfft_plan_describe(plan, &text));
  show("describe", strstr(text, "2x1") != NULL);
  files(path, plan, u);

  double* const fields[] = {u, u_hat, v, factors, pencil};
  for (int i = 0; i < 5; ++i) CHECK(dtfft_free(DTFFT_CPU, fields[i]));
  CHECK(dtfft_plan_destroy(&plan));
}

static void on_paper(void) {
  /* A program may hold a call's address. */
  dtfft_advice_options (*const defaults)(void) = dtfft_advice_defaults;
  int (*const advise)(int, const int64_t*, dtfft_kind, dtfft_precision, const dtfft_advice_options*, int,
                      dtfft_candidate*, int*, dtfft_candidate*) = &dtfft_advise;
  const int64_t dims[3] = {127, 127, 64}, primes[3] = {101, 101, 101}, small[2] = {8, 8};
  const dtfft_machine machine = {.ranks = 8, .ranks_per_node = 4, .gpu = "a100", .latency = 3e-6};
  dtfft_candidate sizes[3], given;
  const char* text = NULL;
  int count = 0;
  CHECK(dtfft_explain(3, dims, DTFFT_C2C, DTFFT_SINGLE, NULL, &machine, &text));
  show("explain", strstr(text, "grid") != NULL);
  show("wrong_gpu", dtfft_explain(3, dims, DTFFT_C2C, DTFFT_SINGLE, NULL, &(dtfft_machine){.ranks = 1, .gpu = "z80"}, &text));

  dtfft_advice_options options = defaults();
  show("defaults", options.max_change + (double)options.batch + options.machine.ranks);
  options.machine.ranks = 2;
  options.batch = 3;
  options.max_change = 2;
  options.fixed[2] = 1;
  CHECK(advise(3, dims, DTFFT_C2C, DTFFT_DOUBLE, &options, 3, sizes, &count, &given));
  show("advice.size", (double)(sizes[0].dims[0] * sizes[0].dims[1] * sizes[0].dims[2]));
  show("advice.change", sizes[0].change);
  show("advice.given", (double)given.dims[0]);
  CHECK(dtfft_advise(3, primes, DTFFT_C2C, DTFFT_DOUBLE,
                     &(dtfft_advice_options){.machine = {.ranks = 1}, .batch = 5, .max_change = 50}, 3, sizes, &count, NULL));
  show("advice.count", count);
  for (int i = 0; i < count; ++i) show("advice.each", (double)(10 * sizes[i].batch + sizes[i].axes[2]));
  options.fixed[0] = options.fixed[1] = 1;
  CHECK(dtfft_advise_measured(MPI_COMM_WORLD, 2, small, DTFFT_R2C, DTFFT_SINGLE, &options, 1, sizes, &count, &given));
  show("advice.measured", given.measured_seconds > 0);

  CHECK(dtfft_system_info(MPI_COMM_WORLD, &text));
  CHECK(dtfft_gpu_count(&count));
  show("system", strstr(text, "p2p") != NULL && count >= 0 && dtfft_version()[0] != '\0');
  if (rank == 0) printf("error_name %s\n", dtfft_error_name(DTFFT_ERROR_IO));
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  transforms(argv[1]);
  on_paper();
  MPI_Finalize();
  return 0;
}
