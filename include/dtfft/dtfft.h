#ifndef DTFFT_DTFFT_H
#define DTFFT_DTFFT_H

/* The C API, in C99. docs/c.md shows how to use it. */

#include <dtfft/export.h>
#include <mpi.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define DTFFT_ANY_INT : int /* As in C, so that a wrong value is an error and not undefined behaviour. */
extern "C" {
#else
#define DTFFT_ANY_INT
#endif

/* clang-format off */
typedef struct dtfft_options_s* dtfft_options;
typedef struct dtfft_plan_s* dtfft_plan;
typedef struct dtfft_formula_s* dtfft_formula;
typedef struct dtfft_file_s* dtfft_file;
/** The box that a rank owns, and how it lies in memory. Arrays are indexed by axis, and all numbers count elements. */
typedef struct { int64_t start[3], count[3], stride[3], offset, size; } dtfft_layout;

typedef enum DTFFT_ANY_INT { DTFFT_C2C, DTFFT_R2C, DTFFT_R2R } dtfft_kind;
typedef enum DTFFT_ANY_INT { DTFFT_SINGLE, DTFFT_DOUBLE } dtfft_precision;
typedef enum DTFFT_ANY_INT { DTFFT_FORWARD, DTFFT_BACKWARD } dtfft_direction;
typedef enum DTFFT_ANY_INT {
  DTFFT_PHYSICAL, DTFFT_SPECTRAL, DTFFT_X_PENCIL, DTFFT_Y_PENCIL, DTFFT_Z_PENCIL,
  DTFFT_PHYSICAL_X_PENCIL, DTFFT_PHYSICAL_Y_PENCIL, DTFFT_PHYSICAL_Z_PENCIL
} dtfft_space;
typedef enum DTFFT_ANY_INT { DTFFT_HALO_FILL, DTFFT_HALO_ADD } dtfft_halo_mode;
typedef enum DTFFT_ANY_INT { DTFFT_CPU, DTFFT_CUDA } dtfft_device;

/** Added to a dtfft_halo_mode, these say which sides it takes. If none is named, it takes all. With DTFFT_WALLS, the
    ghost cells beyond a side that is not periodic belong to the rank beside them, and are passed on too. */
enum {
  DTFFT_X_LOW = 256, DTFFT_X_HIGH = 512, DTFFT_Y_LOW = 1024, DTFFT_Y_HIGH = 2048, DTFFT_Z_LOW = 4096,
  DTFFT_Z_HIGH = 8192, DTFFT_X_SIDES = 768, DTFFT_Y_SIDES = 3072, DTFFT_Z_SIDES = 12288, DTFFT_WALLS = 16384
};
/* clang-format on */

/** @name Errors
    A call that returns int gives DTFFT_SUCCESS or an error code. A null handle, a wrong enum value and a call outside
    MPI_Init and MPI_Finalize are errors.
    @{ */

enum {
  DTFFT_SUCCESS = 0,
  DTFFT_ERROR_INVALID_ARGUMENT = 1, /**< A size, option, layout or pointer that is wrong. */
  DTFFT_ERROR_UNSUPPORTED = 2,      /**< A valid request that this build or machine cannot serve. */
  DTFFT_ERROR_MISMATCH = 3,         /**< Ranks gave different arguments to a collective call. */
  DTFFT_ERROR_OUT_OF_MEMORY = 4,
  DTFFT_ERROR_INVALID_STATE = 5, /**< A call before MPI_Init, or out of order. */
  DTFFT_ERROR_MPI = 6,
  DTFFT_ERROR_GPU = 7,
  DTFFT_ERROR_IO = 8,
  DTFFT_ERROR_INTERNAL = 9,
  DTFFT_ERROR_INTERRUPTED = 10 /**< A progress callback asked to stop. */
};

/** The message of this thread's latest error. */
DTFFT_API const char* dtfft_last_error(void);
/** The name of an error code. */
DTFFT_API const char* dtfft_error_name(int code);

/** @} */

/** @name Options
    These calls are local, and a plan keeps its own copy of the options. A `text`, here and below, belongs to the
    library, and lasts until this thread's next call that gives one.
    @{ */

typedef void (*dtfft_progress)(const char* task, int done, int total, void* context);

/** Makes options with the defaults. */
DTFFT_API int dtfft_options_create(dtfft_options* options);
/** Sets any option from its text, as in "grid" and "2x4". */
DTFFT_API int dtfft_options_set(dtfft_options options, const char* key, const char* value);
/** Gives an option as text. It is empty if the key is left to the environment, or is a list that was not set. */
DTFFT_API int dtfft_options_get(dtfft_options options, const char* key, const char** text);
/** Gives this rank's own layout for a space. */
DTFFT_API int dtfft_options_set_layout(dtfft_options options, dtfft_space space, const dtfft_layout* layout);
/** Orders a GPU plan's work on a cudaStream_t. */
DTFFT_API int dtfft_options_set_stream(dtfft_options options, void* stream);
/** Names a function that is called while the plan is measured. */
DTFFT_API int dtfft_options_set_progress(dtfft_options options, dtfft_progress progress, void* context);
/** Sets the handle to NULL, and accepts NULL. */
DTFFT_API int dtfft_options_destroy(dtfft_options* options);

/** The new plan gets the process grid of `plan`, its physical boxes and, where the extents agree, its other boxes.
    `plan` may be destroyed afterwards. */
DTFFT_API int dtfft_options_set_like(dtfft_options options, dtfft_plan plan);

/** @} */

/** @name Plans
    A call that ends in _f takes a Fortran communicator.
    @{ */

/** Makes a plan for two or three sizes, x first. It is collective, and fails on all ranks if it fails on one. */
DTFFT_API int dtfft_plan_create(MPI_Comm comm, int ndims, const int64_t* dims, dtfft_kind kind,
                                dtfft_precision precision, dtfft_options options /* or NULL */, dtfft_plan* plan);
DTFFT_API int dtfft_plan_create_f(int comm, int ndims, const int64_t* dims, dtfft_kind kind, dtfft_precision precision,
                                  dtfft_options options /* or NULL */, dtfft_plan* plan);
/** Stands in for dtfft_plan_create on a rank that cannot call it, so that it returns `code` on all ranks. */
DTFFT_API int dtfft_plan_refuse(MPI_Comm comm, int code, const char* cause);
DTFFT_API int dtfft_plan_refuse_f(int comm, int code, const char* cause);
/** Waits for no other rank. Sets the handle to NULL, and accepts NULL. */
DTFFT_API int dtfft_plan_destroy(dtfft_plan* plan);

/** @} */

/** @name What a plan is
    These calls are local.
    @{ */

typedef enum DTFFT_ANY_INT {
  DTFFT_PLAN_NDIMS,
  DTFFT_PLAN_KIND,
  DTFFT_PLAN_PRECISION,
  DTFFT_PLAN_DEVICE,
  DTFFT_PLAN_BATCH,
  DTFFT_PLAN_SPECTRUM,        /**< The pencil that the option `spectrum` promises, or else DTFFT_SPECTRAL. */
  DTFFT_PLAN_REAL_MULTIPLIER, /**< 1 or 0. */
  DTFFT_PLAN_CHECK,           /**< 1 or 0. */
  DTFFT_PLAN_GRID_P,
  DTFFT_PLAN_GRID_Q,
  DTFFT_PLAN_WORKSPACE_BYTES /**< For the operations prepared so far. */
} dtfft_property;

/** This rank's part of a space. */
DTFFT_API int dtfft_plan_layout(dtfft_plan plan, dtfft_space space, dtfft_layout* layout);
/** The global sizes of a space. */
DTFFT_API int dtfft_plan_extents(dtfft_plan plan, dtfft_space space, int64_t extents[3]);
/** Whether the elements of a space are complex. */
DTFFT_API int dtfft_plan_is_complex(dtfft_plan plan, dtfft_space space, int* is_complex);
/** One property, as a number. */
DTFFT_API int dtfft_plan_get(dtfft_plan plan, dtfft_property property, int64_t* value);
/** An option as text, with the environment and the defaults filled in. A choice left open reads "auto". */
DTFFT_API int dtfft_plan_option(dtfft_plan plan, const char* key, const char** text);
/** The problem, the choices and the steps of the forward transform. */
DTFFT_API int dtfft_plan_describe(dtfft_plan plan, const char** text);

/** @} */

/** @name Operations
    All are collective, except dtfft_test and dtfft_synchronize. A rank that owns nothing may pass null pointers. A call
    that one rank refuses, or on which ranks differ, fails on all of them, unless the plan has check=false.
    @{ */

/** Transforms a whole batch. */
DTFFT_API int dtfft_execute(dtfft_plan plan, dtfft_direction direction, const void* in, void* out);
/** Moves data between two spaces with the same extents and element type. */
DTFFT_API int dtfft_transpose(dtfft_plan plan, dtfft_space from, dtfft_space to, const void* in, void* out);
/** out = backward(multiplier * forward(in)). The multiplier is one field in the spectral layout. */
DTFFT_API int dtfft_convolve(dtfft_plan plan, const void* multiplier, const void* in, void* out);
/** Fills the ghost cells from their owners, or adds them to their owners. */
DTFFT_API int dtfft_halo(dtfft_plan plan, dtfft_space space, dtfft_halo_mode mode, void* field);

/** This and the other calls that start an operation wait for no other rank. dtfft_wait does the rest. */
DTFFT_API int dtfft_start_execute(dtfft_plan plan, dtfft_direction direction, const void* in, void* out);
DTFFT_API int dtfft_start_transpose(dtfft_plan plan, dtfft_space from, dtfft_space to, const void* in, void* out);
DTFFT_API int dtfft_start_convolve(dtfft_plan plan, const void* multiplier, const void* in, void* out);
DTFFT_API int dtfft_start_halo(dtfft_plan plan, dtfft_space space, dtfft_halo_mode mode, void* field);
/** Completes the started operation. Until then its buffers belong to the plan. */
DTFFT_API int dtfft_wait(dtfft_plan plan);
/** Takes the started operation as far as it gets without waiting. Sets `done` to 1 once it is over. */
DTFFT_API int dtfft_test(dtfft_plan plan, int* done);

/** This and the other calls that prepare an operation allocate and compile now, and not at its first use. Forward
    and backward always are prepared. */
DTFFT_API int dtfft_prepare_transpose(dtfft_plan plan, dtfft_space from, dtfft_space to);
DTFFT_API int dtfft_prepare_convolve(dtfft_plan plan);
DTFFT_API int dtfft_prepare_halo(dtfft_plan plan, dtfft_space space, dtfft_halo_mode mode);

/** `count` fields, at most `batch`, each in an array of its own; still one message per peer. The arrays may
    interleave, as the components of a vector field do, if the plan's layout has such strides. Each count is prepared
    by itself. */
DTFFT_API int dtfft_execute_many(dtfft_plan plan, dtfft_direction direction, int count, const void* const* in,
                                 void* const* out);
DTFFT_API int dtfft_start_execute_many(dtfft_plan plan, dtfft_direction direction, int count, const void* const* in,
                                       void* const* out);
DTFFT_API int dtfft_prepare_execute_many(dtfft_plan plan, dtfft_direction direction, int count);
DTFFT_API int dtfft_transpose_many(dtfft_plan plan, dtfft_space from, dtfft_space to, int count, const void* const* in,
                                   void* const* out);
DTFFT_API int dtfft_convolve_many(dtfft_plan plan, const void* multiplier, int count, const void* const* in,
                                  void* const* out);
DTFFT_API int dtfft_halo_many(dtfft_plan plan, dtfft_space space, dtfft_halo_mode mode, int count, void* const* fields);

/** As dtfft_execute, and gives a line per step: its seconds on this rank, a space and its name. */
DTFFT_API int dtfft_profile(dtfft_plan plan, dtfft_direction direction, const void* in, void* out, const char** text);

/** For a layer that checks arguments of its own: this stands in for a collective call that this rank cannot make, so
    that the call returns `code` on all ranks. The second stands in for a call that starts an operation. */
DTFFT_API int dtfft_refuse(dtfft_plan plan, int code, const char* cause);
DTFFT_API int dtfft_refuse_start(dtfft_plan plan, int code, const char* cause);

/** Lends the workspace to a plan that was made with workspace=caller. */
DTFFT_API int dtfft_plan_set_workspace(dtfft_plan plan, void* memory, int64_t bytes);
/** Waits until the plan's stream is idle. */
DTFFT_API int dtfft_synchronize(dtfft_plan plan);

/** @} */

/** @name Formulas
    A formula is transforms and the pointwise work between them, as one operation of a plan. docs/formulas.md has the
    language. To create, run, start or profile one is a collective call of the plan, and the other calls are local.
    @{ */

/** Fields and tables lie on the plan's device. Numbers and bins are doubles in host memory. */
typedef enum DTFFT_ANY_INT { DTFFT_ROLE_FIELD, DTFFT_ROLE_TABLE, DTFFT_ROLE_NUMBER, DTFFT_ROLE_BINS } dtfft_role;

/** One name that a formula declares. */
typedef struct {
  const char* name; /**< It lasts as long as the formula. */
  int64_t size;     /**< The elements that it has on this rank. */
  dtfft_role role;
  dtfft_space space; /**< Of a field or a table. */
  dtfft_precision precision;
  int is_complex, is_read, is_written;
} dtfft_parameter;

/** Compiles a text, which is the same on all ranks. The plan's workspace grows to what it needs. */
DTFFT_API int dtfft_formula_create(dtfft_plan plan, const char* text, dtfft_formula* formula);
/** Takes a pointer for each declared name, in order. On a GPU it waits for the stream only if it reduces. */
DTFFT_API int dtfft_formula_run(dtfft_formula formula, int count, void* const* arguments);
/** dtfft_wait or dtfft_test on the plan does the rest. The list, and numbers that are only read, need not be kept. */
DTFFT_API int dtfft_formula_start(dtfft_formula formula, int count, void* const* arguments);
/** As dtfft_formula_run, and gives the lines of dtfft_profile. */
DTFFT_API int dtfft_formula_profile(dtfft_formula formula, int count, void* const* arguments, const char** text);
/** Sets the handle to NULL, and accepts NULL. It may come before or after dtfft_plan_destroy. */
DTFFT_API int dtfft_formula_destroy(dtfft_formula* formula);

/** The problem, the choices and the steps. The name of each step shows what is fused in it. */
DTFFT_API int dtfft_formula_describe(dtfft_formula formula, const char** text);
/** How many names it declares. */
DTFFT_API int dtfft_formula_parameter_count(dtfft_formula formula, int* count);
/** One of those, counted from 0. */
DTFFT_API int dtfft_formula_parameter(dtfft_formula formula, int index, dtfft_parameter* parameter);
/** The plan that it was made for. It is an error if that has been destroyed. */
DTFFT_API int dtfft_formula_plan(dtfft_formula formula, dtfft_plan* plan);

/** @} */

/** @name Memory
    It is zeroed and aligned, on the host or on the current GPU. These calls are local.
    @{ */

/** Memory for a whole batch, on the plan's device. */
DTFFT_API int dtfft_plan_allocate(dtfft_plan plan, dtfft_space space, void** memory);
/** Memory of a given size. */
DTFFT_API int dtfft_allocate(dtfft_device device, int64_t bytes, void** memory);
/** Frees what either gave. */
DTFFT_API int dtfft_free(dtfft_device device, void* memory);
/** Copies between the host and `device`, either way, and waits for it. */
DTFFT_API int dtfft_copy(dtfft_device device, void* to, const void* from, int64_t bytes);

/** @} */

/** @name The system
    @{ */

/** The library's version. */
DTFFT_API const char* dtfft_version(void);
/** It is 0 without a driver, or in a build without CUDA. */
DTFFT_API int dtfft_gpu_count(int* count);
/** Makes a GPU current, by this rank's place on its node. Collective. */
DTFFT_API int dtfft_select_gpu(MPI_Comm comm, int* gpu /* or NULL */);
DTFFT_API int dtfft_select_gpu_f(int comm, int* gpu /* or NULL */);
/** The libraries, the GPUs, the back ends that can run, and where the rank runs. Collective. */
DTFFT_API int dtfft_system_info(MPI_Comm comm, const char** text);
DTFFT_API int dtfft_system_info_f(int comm, const char** text);

/** @} */

/** @name HDF5
    A field is one dataset of shape (batch, nz, ny, nx). An attribute belongs to the dataset or group `object`, or to
    the file if that is NULL. All calls but dtfft_file_close are collective, and fail on all ranks if they fail on one.
    A new file cannot be committed once a call on it has failed.
    @{ */

/** What becomes of a file that is there already. */
typedef enum DTFFT_ANY_INT {
  DTFFT_EXISTING_REPLACE,       /**< It is replaced, whatever it holds. */
  DTFFT_EXISTING_REFUSE,        /**< It is an error. */
  DTFFT_EXISTING_KEEP_DATASETS, /**< It is replaced only if the new file has all its datasets. */
  DTFFT_EXISTING_APPEND         /**< It keeps all that it holds, and is added to. */
} dtfft_existing;

/** Opens a file for reading. */
DTFFT_API int dtfft_file_open(MPI_Comm comm, const char* name, dtfft_file* file);
DTFFT_API int dtfft_file_open_f(int comm, const char* name, dtfft_file* file);
/** Begins a new file. For checkpoints, give DTFFT_EXISTING_KEEP_DATASETS. */
DTFFT_API int dtfft_file_begin(MPI_Comm comm, const char* name, dtfft_existing existing, dtfft_file* file);
DTFFT_API int dtfft_file_begin_f(int comm, const char* name, dtfft_existing existing, dtfft_file* file);
/** The same with DTFFT_EXISTING_REFUSE if `replace` is 0, and otherwise with DTFFT_EXISTING_REPLACE. */
DTFFT_API int dtfft_file_create(MPI_Comm comm, const char* name, int replace, dtfft_file* file);
DTFFT_API int dtfft_file_create_f(int comm, const char* name, int replace, dtfft_file* file);
/** Gives a new file its name. Until then an older file stays whole. */
DTFFT_API int dtfft_file_commit(dtfft_file file);
/** Sets the handle to NULL, and accepts NULL. It does not wait, and a further call on other ranks fails. */
DTFFT_API int dtfft_file_close(dtfft_file* file);
/** For a caller that makes checks of its own. If any rank gives a `refusal` that is not empty, all get it as an error.
    That rank may make this call in the place of whichever call the others make. */
DTFFT_API int dtfft_file_agree(dtfft_file file, const char* refusal /* or NULL */);

/** The sizes of a dataset, x first as in `dims`, so a batch comes last. */
DTFFT_API int dtfft_file_dims(dtfft_file file, const char* path, int capacity, int64_t* dims, int* ndims);
/** Reads the stored values into a space, and counts the NaNs and infinities. */
DTFFT_API int dtfft_file_read(dtfft_file file, const char* path, dtfft_plan plan, dtfft_space space, void* field,
                              int64_t* non_finite /* or NULL */);
/** Writes a space, without its ghost cells, as a new dataset. */
DTFFT_API int dtfft_file_write(dtfft_file file, const char* path, dtfft_plan plan, dtfft_space space,
                               const void* field);

/** As dtfft_file_dims, for a netCDF variable. `applied` has a line for each convention that applies. */
DTFFT_API int dtfft_file_variable(dtfft_file file, const char* path, int capacity, int64_t* dims, int* ndims,
                                  const char** applied /* or NULL */);
/** As dtfft_file_read, with netCDF's conventions for packed, unsigned, complex and missing values. Missing cells get
    `fill`, and `missing` is their number. */
DTFFT_API int dtfft_file_read_variable(dtfft_file file, const char* path, dtfft_plan plan, dtfft_space space,
                                       void* field, double fill, int64_t* missing /* or NULL */,
                                       int64_t* non_finite /* or NULL */);

/** A line for each file that this file's data comes from, its own among them. */
DTFFT_API int dtfft_file_sources(dtfft_file file, const char** text);

/** Sets an attribute to rank 0's value, as the next three do. One number is stored as a scalar. */
DTFFT_API int dtfft_file_set_integers(dtfft_file file, const char* object, const char* name, int count,
                                      const int64_t* values);
DTFFT_API int dtfft_file_set_unsigned(dtfft_file file, const char* object, const char* name, int count,
                                      const uint64_t* values);
DTFFT_API int dtfft_file_set_reals(dtfft_file file, const char* object, const char* name, int count,
                                   const double* values);
DTFFT_API int dtfft_file_set_text(dtfft_file file, const char* object, const char* name, const char* text);
/** Gives an attribute, as the next three do. One that the type cannot hold exactly is an error. */
DTFFT_API int dtfft_file_get_integers(dtfft_file file, const char* object, const char* name, int count,
                                      int64_t* values);
DTFFT_API int dtfft_file_get_unsigned(dtfft_file file, const char* object, const char* name, int count,
                                      uint64_t* values);
DTFFT_API int dtfft_file_get_reals(dtfft_file file, const char* object, const char* name, int count, double* values);
DTFFT_API int dtfft_file_get_text(dtfft_file file, const char* object, const char* name, const char** text);

/** @} */

/** @name Plans on paper, and size advice
    These need no MPI and no GPU, except to measure. Their three structures may gain fields at their ends, so start
    from dtfft_advice_defaults() or a designated initialiser.
    @{ */

/** Rates are in bytes or operations per second. A rate left at 0 takes a typical value. */
typedef struct {
  int ranks, ranks_per_node;
  char gpu[16]; /**< v100, a100 or h100; empty for CPUs. */
  double memory_bandwidth, node_bandwidth, network_bandwidth, latency, flops;
} dtfft_machine;

/** As dtfft::AdviceOptions. */
typedef struct {
  dtfft_machine machine;
  int64_t batch, max_memory;
  double max_change;
  dtfft_device device;
  int crop, square, reorder, fixed[3];
} dtfft_advice_options;

/** As dtfft::Candidate. */
typedef struct {
  int64_t dims[3], sub_batches, batch;
  double memory_bytes, change, predicted_seconds, measured_seconds, speedup;
  int axes[3];
} dtfft_candidate;

/** Reads sizes as people type them, such as 512x512x256. */
DTFFT_API int dtfft_parse_dims(const char* text, int64_t dims[3], int* ndims);

/** Describes the plan that a machine would get, with predicted times. */
DTFFT_API int dtfft_explain(int ndims, const int64_t* dims, dtfft_kind kind, dtfft_precision precision,
                            dtfft_options options /* or NULL */, const dtfft_machine* machine, const char** text);

/** The options to start from. */
DTFFT_API dtfft_advice_options dtfft_advice_defaults(void);

/** Gives up to `capacity` sizes, best first, and their number. `options` and `given` may be NULL. */
DTFFT_API int dtfft_advise(int ndims, const int64_t* dims, dtfft_kind kind, dtfft_precision precision,
                           const dtfft_advice_options* options, int capacity, dtfft_candidate* candidates, int* count,
                           dtfft_candidate* given);

/** As dtfft_advise, and times the best few sizes on `comm`. Collective. */
DTFFT_API int dtfft_advise_measured(MPI_Comm comm, int ndims, const int64_t* dims, dtfft_kind kind,
                                    dtfft_precision precision, const dtfft_advice_options* options, int capacity,
                                    dtfft_candidate* candidates, int* count, dtfft_candidate* given);

DTFFT_API int dtfft_advise_measured_f(int comm, int ndims, const int64_t* dims, dtfft_kind kind,
                                      dtfft_precision precision, const dtfft_advice_options* options, int capacity,
                                      dtfft_candidate* candidates, int* count, dtfft_candidate* given);

/** @} */

/** @name Helpers for loops
    They also work in CUDA kernels.
    @{ */

/** Where the element at global (x, y, z) lies. It may be a ghost cell. */
DTFFT_HOST_DEVICE static inline int64_t dtfft_at(const dtfft_layout* layout, int64_t x, int64_t y, int64_t z) {
  return layout->offset + (x - layout->start[0]) * layout->stride[0] + (y - layout->start[1]) * layout->stride[1] +
         (z - layout->start[2]) * layout->stride[2];
}

/** The wavenumber at `index` of a Fourier axis with `n` slots. On the halved x axis, `n` is the full length. */
DTFFT_HOST_DEVICE static inline int64_t dtfft_wavenumber(int64_t index, int64_t n) {
  return 2 * index <= n ? index : index - n;
}

/** How often the mode at `x` of a half spectrum counts in a sum over the full one: 1 or 2. */
DTFFT_HOST_DEVICE static inline int dtfft_half_spectrum_weight(int64_t x, int64_t nx) {
  return x == 0 || 2 * x == nx ? 1 : 2;
}

/** @} */

#ifdef __cplusplus
}
#endif
#undef DTFFT_ANY_INT

#endif
