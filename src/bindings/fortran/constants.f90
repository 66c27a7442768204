!> The enumerations of dtfft.h.
module dtfft_constants
  implicit none
  public

  integer, parameter :: DTFFT_C2C = 0, DTFFT_R2C = 1, DTFFT_R2R = 2
  integer, parameter :: DTFFT_SINGLE = 0, DTFFT_DOUBLE = 1
  integer, parameter :: DTFFT_PHYSICAL = 0, DTFFT_SPECTRAL = 1
  integer, parameter :: DTFFT_X_PENCIL = 2, DTFFT_Y_PENCIL = 3, DTFFT_Z_PENCIL = 4
  integer, parameter :: DTFFT_PHYSICAL_X_PENCIL = 5, DTFFT_PHYSICAL_Y_PENCIL = 6, DTFFT_PHYSICAL_Z_PENCIL = 7
  integer, parameter :: DTFFT_HALO_FILL = 0, DTFFT_HALO_ADD = 1
  integer, parameter :: DTFFT_X_LOW = 256, DTFFT_X_HIGH = 512, DTFFT_Y_LOW = 1024, DTFFT_Y_HIGH = 2048
  integer, parameter :: DTFFT_Z_LOW = 4096, DTFFT_Z_HIGH = 8192, DTFFT_WALLS = 16384
  integer, parameter :: DTFFT_X_SIDES = 768, DTFFT_Y_SIDES = 3072, DTFFT_Z_SIDES = 12288
  integer, parameter :: DTFFT_CPU = 0, DTFFT_CUDA = 1
  integer, parameter :: DTFFT_ROLE_FIELD = 0, DTFFT_ROLE_TABLE = 1, DTFFT_ROLE_NUMBER = 2, DTFFT_ROLE_BINS = 3
  integer, parameter :: DTFFT_EXISTING_REPLACE = 0, DTFFT_EXISTING_REFUSE = 1, DTFFT_EXISTING_KEEP_DATASETS = 2
  integer, parameter :: DTFFT_EXISTING_APPEND = 3

  integer, parameter :: DTFFT_PLAN_NDIMS = 0, DTFFT_PLAN_KIND = 1, DTFFT_PLAN_PRECISION = 2, DTFFT_PLAN_DEVICE = 3
  integer, parameter :: DTFFT_PLAN_BATCH = 4, DTFFT_PLAN_SPECTRUM = 5, DTFFT_PLAN_REAL_MULTIPLIER = 6
  integer, parameter :: DTFFT_PLAN_CHECK = 7, DTFFT_PLAN_GRID_P = 8, DTFFT_PLAN_GRID_Q = 9
  integer, parameter :: DTFFT_PLAN_WORKSPACE_BYTES = 10

  integer, parameter :: DTFFT_SUCCESS = 0, DTFFT_ERROR_INVALID_ARGUMENT = 1, DTFFT_ERROR_UNSUPPORTED = 2
  integer, parameter :: DTFFT_ERROR_MISMATCH = 3, DTFFT_ERROR_OUT_OF_MEMORY = 4, DTFFT_ERROR_INVALID_STATE = 5
  integer, parameter :: DTFFT_ERROR_MPI = 6, DTFFT_ERROR_GPU = 7, DTFFT_ERROR_IO = 8, DTFFT_ERROR_INTERNAL = 9
  integer, parameter :: DTFFT_ERROR_INTERRUPTED = 10
end module
