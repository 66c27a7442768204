! Compiled with -fdefault-integer-8, against the module as it is installed.
program default_integer_8
  use, intrinsic :: iso_fortran_env, only: dp => real64
  use mpi_f08
  use dtfft
  implicit none
  integer :: n(3) = [8, 6, 4], stat, space, kind, z
  logical :: done
  type(dtfft_options) :: options
  type(dtfft_plan) :: plan
  type(dtfft_layout) :: p, s
  type(dtfft_candidate), allocatable :: sizes(:)
  real(dp), allocatable, asynchronous :: u(:)
  complex(dp), allocatable, asynchronous :: u_hat(:)

  if (storage_size(stat) /= 64) error stop 'the default integer is not 8 bytes'
  call MPI_Init()
  kind = DTFFT_R2C
  space = DTFFT_PHYSICAL
  call options%set('batch', 1)
  call options%set('check', .true.)
  call options%set_layout(space, [1, 1, 1], n, lb=[0, 1, 1])
  stat = -1
  call plan%create(MPI_COMM_WORLD, n, kind, DTFFT_DOUBLE, options, stat)
  if (stat /= DTFFT_SUCCESS) error stop 'create'
  p = plan%layout(space)
  s = plan%layout(DTFFT_SPECTRAL)
  allocate (u(p%size), source=0.0_dp)
  allocate (u_hat(s%size))
  u(p%at(1, 1, 2)) = 1
  call plan%start_forward(u, u_hat)
  done = .false.
  do while (.not. done)
    call plan%test(done)
  end do
  do z = 1, n(3)
    if (abs(u_hat(s%at(2, 3, z)) - (0, -1)**dtfft_wavenumber(z, n(3))) > 1e-14_dp) error stop 'the spectrum'
  end do
  call plan%halo(space, 7, u, stat)
  if (dtfft_error_name(stat) /= 'DTFFT_ERROR_INVALID_ARGUMENT') error stop 'a bad mode'
  call dtfft_advise([509, 509], kind, DTFFT_DOUBLE, sizes)
  if (size(sizes) < 1) error stop 'advice'
  call plan%destroy()
  call MPI_Finalize()
end program
