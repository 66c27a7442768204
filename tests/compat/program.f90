! An ordinary program for FFTW-MPI's Fortran 2003 interface. It prints sizes, and a weighted sum of each result.
module fftw
  use, intrinsic :: iso_c_binding
  implicit none
  include 'fftw3-mpi.f03'
end module

program for_fftw_mpi
  use mpi_f08
  use fftw
  implicit none
  integer(c_intptr_t), parameter :: nx = 9, ny = 8, nz = 5, modes = 5, room = 2000, default = FFTW_MPI_DEFAULT_BLOCK
  integer(c_int), parameter :: swapped = ior(FFTW_ESTIMATE, FFTW_MPI_TRANSPOSED_OUT)
  external :: dfftw_execute, dfftw_destroy_plan
  type(MPI_Comm) :: comm
  type(c_ptr) :: plan
  real(c_double) :: u(room), v(room)
  complex(c_double_complex) :: a(room), b(room)
  complex(c_float_complex) :: single(room), single_hat(room)
  integer(c_intptr_t) :: elements, planes, first_plane, rows, first_row
  integer :: rank, ranks, i

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  call MPI_Comm_split(MPI_COMM_WORLD, 0, ranks - rank, comm)
  call fftw_mpi_init()
  call fftwf_mpi_init()

  elements = fftw_mpi_local_size_3d_transposed(nz, ny, modes, comm%MPI_VAL, planes, first_plane, rows, first_row)
  if (rank == 0) print '(a, 5(1x, i0))', 'sizes', elements, planes, first_plane, rows, first_row
  plan = fftw_mpi_plan_dft_r2c_3d(nz, ny, nx, u, b, comm%MPI_VAL, swapped)
  call fill()
  call fftw_mpi_execute_dft_r2c(plan, u, b)
  call print_sum('r2c_3d', aimag(b(:rows*nz*modes)))
  call fftw_destroy_plan(plan)

  plan = fftw_mpi_plan_r2r_2d(nz, ny, u, v, comm%MPI_VAL, FFTW_RODFT10, FFTW_REDFT00, FFTW_ESTIMATE)
  call fill()
  call dfftw_execute(plan)
  call print_sum('r2r_2d', v(:planes*ny))
  call dfftw_destroy_plan(plan)

  plan = fftw_mpi_plan_many_transpose(nz, ny, nx, default, default, u, v, comm%MPI_VAL, FFTW_ESTIMATE)
  call fill()
  call fftw_mpi_execute_r2r(plan, u, v)
  call print_sum('transpose', v(:rows*nz*nx))
  call fftw_destroy_plan(plan)

  plan = fftwf_mpi_plan_many_dft(2, [nz, ny], nx, default, default, single, single_hat, comm%MPI_VAL, FFTW_BACKWARD, swapped)
  call fill()
  call fftwf_mpi_execute_dft(plan, single, single_hat)
  call print_sum('single', real(single_hat(:rows*nz*nx), c_double))
  call fftwf_destroy_plan(plan)

  elements = fftw_mpi_local_size_1d(nx*ny, comm%MPI_VAL, FFTW_FORWARD, FFTW_ESTIMATE, planes, first_plane, rows, first_row)
  plan = fftw_mpi_plan_dft_1d(nx*ny, a, b, comm%MPI_VAL, FFTW_FORWARD, FFTW_ESTIMATE)
  call fill()
  call fftw_mpi_execute_dft(plan, a, b)
  call print_sum('lacking 1d', real(b(:rows)))
  call fftw_destroy_plan(plan)

  call fftw_mpi_gather_wisdom(comm%MPI_VAL)
  call fftw_mpi_broadcast_wisdom(comm%MPI_VAL)
  call fftw_mpi_cleanup()
  call MPI_Finalize()

contains

  subroutine fill()
    u = [(sin(real(i*i + rank, c_double)), i=1, int(room))]
    a = cmplx(u, u**2, c_double)
    single = cmplx(a, kind=c_float)
  end subroutine

  subroutine print_sum(name, values)
    character(*), intent(in) :: name
    real(c_double), intent(in) :: values(:)
    real(c_double) :: total
    total = sum(values*[(cos(real(i + 1000*rank, c_double)), i=1, size(values))])
    call MPI_Allreduce(MPI_IN_PLACE, total, 1, MPI_DOUBLE_PRECISION, MPI_SUM, comm)
    if (rank == 0) print '(2a, f0.9)', name, ': ', total
  end subroutine
end program
