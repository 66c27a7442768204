! A condensate that sloshes in a harmonic trap, by the Gross-Pitaevskii equation
!
!   i dpsi/dt = -laplacian(psi)/2 + (r^2/2 + g |psi|^2) psi
!
! and a split step of second order. Three answers are known for any g: the norm stays 1, the energy stays that of the
! first Gaussian, and the centre of mass swings as one free particle would (Kohn's theorem).
! Usage: mpirun -n 4 gross_pitaevskii [cpu|cuda]
program gross_pitaevskii
  use, intrinsic :: iso_c_binding, only: c_ptr
  use, intrinsic :: iso_fortran_env, only: dp => real64
  use mpi_f08
  use dtfft
  implicit none
  integer, parameter :: n = 32, steps = 100
  real(dp), parameter :: pi = acos(-1.0_dp), side = 12, g = 10, shift = 1, dt = 0.01_dp

  ! All formulas begin with these lines, and so take the same first arguments. Letter case matters in a formula.
  character(80), parameter :: trap(*) = [character(80) :: &
    'physical psi', &
    'number n, side, g', &
    'h = side/n;  X = h*x - side/2;  Y = h*y - side/2;  Z = h*z - side/2', &
    'V = (X^2 + Y^2 + Z^2)/2', &
    'kinetic = (2*pi/side)^2 * (kx^2 + ky^2 + kz^2)/2']
  character(80), parameter :: gaussian_lines(*) = [character(80) :: trap, &
    'number shift', &
    'psi = exp(-((X - shift)^2 + Y^2 + Z^2)/2) / pi^0.75']
  character(80), parameter :: step_lines(*) = [character(80) :: trap, &
    'number dt', &
    'psi = psi * exp(-i*dt/2 * (V + g*abs2(psi)))', &
    'psi = backward(forward(psi) * exp(-i*dt*kinetic))', &
    'psi = psi * exp(-i*dt/2 * (V + g*abs2(psi)))']
  character(80), parameter :: means_lines(*) = [character(80) :: trap, &
    'number norm, centre, potential_energy, kinetic_energy', &
    'mass = h^3 * abs2(psi)', &
    'norm = sum(mass)', &
    'centre = sum(X*mass)', &
    'potential_energy = sum((V + g/2*abs2(psi)) * mass)', &
    'kinetic_energy = sum(kinetic * h^3 * abs2(forward(psi)))']

  type(dtfft_options) :: options
  type(dtfft_plan) :: plan
  type(dtfft_formula) :: gaussian, step, means
  type(dtfft_layout) :: p
  type(dtfft_field) :: common(4)
  complex(dp), allocatable, target :: psi(:, :, :)
  type(c_ptr) :: psi_on_gpu
  real(dp), target :: norm, centre, potential_energy, kinetic_energy
  real(dp) :: errors(3)
  character(8) :: device = 'cpu'
  integer :: rank, s

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  if (command_argument_count() > 0) call get_command_argument(1, device)
  if (device == 'cuda') call dtfft_select_gpu(MPI_COMM_WORLD)
  call options%set('device', device)
  call options%set('normalize', 'ortho')
  call plan%create(MPI_COMM_WORLD, [n, n, n], DTFFT_C2C, DTFFT_DOUBLE, options)
  call gaussian%create(plan, gaussian_lines)
  call step%create(plan, step_lines)
  call means%create(plan, means_lines)

  if (device == 'cuda') then
    call plan%allocate(DTFFT_PHYSICAL, psi_on_gpu)
    common(1) = dtfft_field(psi_on_gpu)
  else
    p = plan%layout(DTFFT_PHYSICAL)
    allocate (psi(p%lb(1):p%ub(1), p%lb(2):p%ub(2), p%lb(3):p%ub(3)))
    common(1) = dtfft_field(psi)
  end if
  common(2:) = [dtfft_number(n), dtfft_number(side), dtfft_number(g)]

  call gaussian%run([common, dtfft_number(shift)])
  do s = 1, steps
    call step%run([common, dtfft_number(dt)])
  end do
  call means%run([common, dtfft_field(norm), dtfft_field(centre), dtfft_field(potential_energy), &
                  dtfft_field(kinetic_energy)])

  errors(1) = abs(norm - 1)
  errors(2) = abs(centre - shift*cos(steps*dt))
  errors(3) = abs(potential_energy + kinetic_energy - (3 + shift**2 + g/(2*pi)**1.5_dp)/2)
  if (rank == 0) print '(3a, 3es9.2)', 'errors of the norm, the centre and the energy on ', trim(device), ':', errors

  if (device == 'cuda') call plan%free(psi_on_gpu)
  if (allocated(psi)) deallocate (psi)
  call gaussian%destroy()
  call step%destroy()
  call means%destroy()
  call plan%destroy()
  call MPI_Finalize()
  if (.not. all(errors < [1e-9_dp, dt**2, dt**2])) error stop 'the solution is wrong'
end program
