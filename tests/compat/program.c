// An ordinary program for FFTW-MPI, which calls each basic function. It prints sizes, and a weighted sum of each
// result. With the argument "misuse" it breaks a rule of FFTW's manual.
#include <fftw3-mpi.h>
#include <math.h>
#include <stdlib.h>

enum { room = 4000 };

static int rank;
static int ranks;
static double in[room];
static double out[room];

static void print_sum(const char* name, const double* values, ptrdiff_t count) {
  double sum = 0;
  for (ptrdiff_t i = 0; i < count; ++i) {
    sum += values[i] * cos((double)(i + 1000 * rank));
  }
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  if (rank == 0) {
    printf("%s: %.9f\n", name, sum);
  }
}

static void fill(void) {
  for (int i = 0; i < room; ++i) {
    in[i] = sin((double)(i * i + rank));
  }
}

// A program that is not position independent gets a stub of its own for a function whose address it takes.
static void (*volatile execute)(fftw_plan);

static void run(const char* name, fftw_plan plan, ptrdiff_t reals) {
  if (plan == NULL) {
    if (rank == 0) {
      printf("%s: NULL\n", name);
    }
    return;
  }
  fill();
  execute(plan);
  print_sum(name, out, reals);
  fftw_destroy_plan(plan);
}

// Leaves out the padding, which holds anything.
static void run_to_real(const char* name, fftw_plan plan, ptrdiff_t rows, ptrdiff_t length) {
  if (plan == NULL) {
    run(name, plan, 0);
    return;
  }
  fill();
  fftw_mpi_execute_dft_c2r(plan, (fftw_complex*)in, out);
  for (ptrdiff_t i = 0; i < rows * length; ++i) {
    in[i] = out[i / length * 2 * (length / 2 + 1) + i % length];
  }
  print_sum(name, in, rows * length);
  fftw_destroy_plan(plan);
}

static void print_sizes(void) {
  enum { problems = 2000, answers = 8 };
  static ptrdiff_t mine[problems][answers];
  unsigned long state = 1;
  for (int problem = 0; problem < problems; ++problem) {
    ptrdiff_t draws[8];
    for (int i = 0; i < 8; ++i) {
      state = state * 6364136223846793005UL + 1442695040888963407UL;
      draws[i] = (ptrdiff_t)(state >> 40);
    }
    const ptrdiff_t n[4] = {1 + draws[0] % 13, 1 + draws[1] % 13, 1 + draws[2] % 7, 1 + draws[3] % 3};
    const int axes = 2 + (int)(draws[4] % 3);
    const ptrdiff_t howmany = 1 + draws[5] % 4;
    ptrdiff_t blocks[2];
    for (int axis = 0; axis < 2; ++axis) {
      const ptrdiff_t draw = draws[6 + axis];
      blocks[axis] = draw % 2 == 0 ? FFTW_MPI_DEFAULT_BLOCK : (n[axis] + ranks - 1) / ranks + draw / 2 % n[axis];
    }
    ptrdiff_t* sizes = mine[problem];
    sizes[0] = fftw_mpi_local_size_many(axes, n, howmany, blocks[0], MPI_COMM_WORLD, sizes + 1, sizes + 2);
    sizes[3] = fftw_mpi_local_size_many_transposed(axes, n, howmany, blocks[0], blocks[1], MPI_COMM_WORLD, sizes + 4,
                                                   sizes + 5, sizes + 6, sizes + 7);
  }
  ptrdiff_t* all = malloc(ranks * sizeof mine);
  MPI_Gather(mine, sizeof mine, MPI_BYTE, all, sizeof mine, MPI_BYTE, 0, MPI_COMM_WORLD);
  for (int i = 0; rank == 0 && i < ranks * problems * answers; ++i) {
    printf("%s%td%s", i % answers == 0 ? "sizes " : " ", all[i], (i + 1) % answers == 0 ? "\n" : "");
  }
  free(all);
}

static void run_transforms(void) {
  MPI_Comm comm = MPI_COMM_WORLD;
  fftw_complex* a = (fftw_complex*)in;
  fftw_complex* b = (fftw_complex*)out;
  const unsigned plain = FFTW_ESTIMATE;
  const unsigned swapped = FFTW_ESTIMATE | FFTW_MPI_TRANSPOSED_OUT;
  ptrdiff_t n0 = 0;
  ptrdiff_t n1 = 0;
  ptrdiff_t start = 0;

  fftw_mpi_local_size_2d(7, 10, comm, &n0, &start);
  run("dft_2d", fftw_mpi_plan_dft_2d(7, 10, a, b, comm, FFTW_BACKWARD, plain), 2 * n0 * 10);
  run("r2r_2d", fftw_mpi_plan_r2r_2d(7, 10, in, out, comm, FFTW_REDFT10, FFTW_RODFT00, plain), n0 * 10);
  run_to_real("c2r_2d", fftw_mpi_plan_dft_c2r_2d(7, 10, a, out, comm, plain), n0, 10);
  fftw_mpi_local_size_2d_transposed(7, 6, comm, &n0, &start, &n1, &start);
  run("r2c_2d", fftw_mpi_plan_dft_r2c_2d(7, 10, in, b, comm, swapped), 2 * n1 * 7);
  run("transpose", fftw_mpi_plan_transpose(7, 6, in, out, comm, plain), n1 * 7);

  fftw_mpi_local_size_3d(5, 8, 9, comm, &n0, &start);
  run("r2r_3d", fftw_mpi_plan_r2r_3d(5, 8, 9, in, out, comm, FFTW_HC2R, FFTW_REDFT01, FFTW_RODFT10, plain), n0 * 72);
  run_to_real("c2r_3d", fftw_mpi_plan_dft_c2r_3d(5, 8, 9, a, out, comm, plain), n0 * 8, 9);
  run("r2c_3d", fftw_mpi_plan_dft_r2c_3d(5, 8, 9, in, b, comm, plain), 2 * n0 * 40);
  fftw_mpi_local_size_3d_transposed(5, 8, 9, comm, &n0, &start, &n1, &start);
  run("dft_3d", fftw_mpi_plan_dft_3d(5, 8, 9, a, b, comm, FFTW_FORWARD, swapped), 2 * n1 * 45);

  float* single = fftwf_alloc_real(room);
  fftwf_mpi_local_size_2d(7, 10, comm, &n0, &start);
  fftwf_plan plan = fftwf_mpi_plan_r2r_2d(7, 10, single, single, comm, FFTW_REDFT11, FFTW_R2HC, plain);
  if (plan != NULL) {
    for (int i = 0; i < room; ++i) {
      single[i] = (float)in[i];
    }
    fftwf_execute(plan);
    for (ptrdiff_t i = 0; i < n0 * 10; ++i) {
      out[i] = single[i];
    }
    print_sum("single", out, n0 * 10);
    fftwf_destroy_plan(plan);
  } else {
    run("single", NULL, 0);
  }
  fftwf_free(single);

  run("serial", fftw_plan_dft_1d(30, a, b, FFTW_FORWARD, plain), 60);

  const ptrdiff_t four[4] = {4, 3, 2, 5};
  fftw_mpi_local_size(4, four, comm, &n0, &start);
  run("lacking 4d", fftw_mpi_plan_dft(4, four, a, b, comm, FFTW_FORWARD, plain), 2 * n0 * 30);
  fftw_mpi_local_size_transposed(2, four, comm, &n0, &start, &n1, &start);
  run("lacking dht", fftw_mpi_plan_r2r_2d(4, 3, in, out, comm, FFTW_DHT, FFTW_DHT, swapped), n1 * 4);
  fftw_mpi_local_size_1d(60, comm, FFTW_FORWARD, plain, &n0, &start, &n1, &start);
  run("lacking 1d", fftw_mpi_plan_dft_1d(60, a, b, comm, FFTW_FORWARD, plain), 2 * n1);
}

static void execute_in_place_what_was_not_planned_so(void) {
  fftw_plan plan = fftw_mpi_plan_transpose(8, 8, in, out, MPI_COMM_WORLD, FFTW_ESTIMATE);
  fftw_mpi_execute_r2r(plan, in, in);
}

int main(int argc, char** argv) {
  (void)argv;
  setvbuf(stdout, NULL, _IOFBF, 0);
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  fftw_mpi_init();
  fftwf_mpi_init();
  execute = fftw_execute;
  if (argc > 1) {
    execute_in_place_what_was_not_planned_so();
  }
  print_sizes();
  run_transforms();
  fftw_mpi_gather_wisdom(MPI_COMM_WORLD);
  fftw_mpi_broadcast_wisdom(MPI_COMM_WORLD);
  fflush(stdout);
  MPI_Finalize();
  fftw_mpi_cleanup();  // Some programs do that so late. The plans of single precision are never cleaned up.
  return 0;
}
