! Usage: fortran_test [hdf5|stop]. It runs on 1 or 4 ranks.
program fortran_test
  use, intrinsic :: iso_c_binding, only: c_ptr, c_associated
  use, intrinsic :: iso_fortran_env, only: sp => real32, dp => real64, int64
  use mpi_f08
  use dtfft
  use expectations
  implicit none
  integer, parameter :: n(3) = [8, 6, 5], peak(3) = [4, 2, 3]
  real(dp), parameter :: pi = acos(-1.0_dp)
  type(dtfft_plan) :: plan
  character(8) :: mode
  integer :: ranks

  call get_command_argument(1, mode)
  call plan%create(MPI_COMM_WORLD, n, DTFFT_C2C, DTFFT_DOUBLE, stat=stat, errmsg=message)
  call expect_error('MPI_Init', DTFFT_ERROR_INVALID_STATE)
  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)

  if (mode == 'stop') call stops_without_stat()
  call bounds_follow_the_layouts()
  call transforms_transposes_and_halos()
  call single_precision_batches_in_2d()
  call in_place()
  call own_layout_and_workspace()
  call addresses()
  call plans_that_agree()
  call arrays_of_their_own()
  call sides_and_walls()
  call starts_and_reports()
  call bad_arguments()
  call options_as_text()
  call advisor()
  if (mode == 'hdf5') call files()

  call plan%destroy()
  call plan%destroy()
  call MPI_Finalize()
  if (failures > 0) error stop 'failed'

contains

  !> A plane wave, or its spectrum, over all the bounds of a layout.
  subroutine fill(a, l, spectrum)
    complex(dp), allocatable, intent(out) :: a(:, :, :)
    type(dtfft_layout), intent(in) :: l
    logical, intent(in), optional :: spectrum
    integer :: i, j, k, point(3)
    allocate (a(l%lb(1):l%ub(1), l%lb(2):l%ub(2), l%lb(3):l%ub(3)))
    do k = l%lb(3), l%ub(3)
      do j = l%lb(2), l%ub(2)
        do i = l%lb(1), l%ub(1)
          point(l%order) = [i, j, k]
          a(i, j, k) = exp(cmplx(0, 2*pi*sum(real((peak - 1)*(point - 1), dp)/n), dp))
          if (present(spectrum)) a(i, j, k) = merge(product(n), 0, all(point == peak))
        end do
      end do
    end do
  end subroutine

  logical function near(a, b)
    complex(dp), intent(in) :: a(:, :, :), b(:, :, :)
    near = all(abs(a - b) < 1e-11_dp)
  end function

  !> Also where ranks own single planes or nothing, so that strides alone leave the order open.
  subroutine bounds_follow_the_layouts()
    integer, parameter :: sizes(3, 4) = reshape([8, 6, 5, 2, 2, 2, 1, 3, 1, 3, 1, 2], [3, 4])
    integer, parameter :: orders(3, 0:4) = reshape([1, 2, 3, 3, 1, 2, 1, 2, 3, 2, 1, 3, 3, 1, 2], [3, 5])
    type(dtfft_options) :: options
    type(dtfft_layout) :: l
    integer :: case, variant, space, extent(3), last(3), ghost(3)

    do variant = 1, 2
      if (variant == 2) call options%set('ghost', '0,1:2,3')
      if (variant == 2) call options%set('pencil_ghost', '0,1:2,3')
      if (variant == 2) call options%set('spectrum', 'z_pencil')
      do case = 1, size(sizes, 2)
        call plan%create(MPI_COMM_WORLD, sizes(:, case), DTFFT_R2C, DTFFT_DOUBLE, options)
        do space = DTFFT_PHYSICAL, DTFFT_Z_PENCIL
          l = plan%layout(space)
          extent = l%ub - l%lb + 1
          call expect(product(extent) == l%size, 'the bounds span the size')
          if (variant == 2 .or. space /= DTFFT_SPECTRAL) call expect(all(l%order == orders(:, space)), 'the order')
          if (any(l%count == 0)) cycle
          ghost = merge([0, 1, 3], 0, variant == 2 .and. space /= DTFFT_SPECTRAL)
          call expect(all(l%lo - l%lb == ghost(l%order)), 'the ghost cells')
          last(l%order) = l%hi
          call expect(l%at(last(1), last(2), last(3)) == 1 + sum((l%hi - l%lb)*[1, extent(1), extent(1)*extent(2)]), &
                      'the bounds give the strides')
        end do
      end do
    end do
    call expect(all(plan%extents(DTFFT_SPECTRAL) == [2, 1, 2]), 'extents')
    call expect(index(plan%describe(), '3x1x2') > 0, 'describe')
    call expect(index(dtfft_version(), '.') > 1, 'version')
    call expect(dtfft_gpu_count() >= 0, 'gpu_count')
    call expect(all(dtfft_wavenumber([1, 5, 6, 8], 8) == [0, 4, -3, -1]), 'even wavenumbers')
    call expect(all(dtfft_wavenumber([5, 6], 9) == [4, -4]), 'odd wavenumbers')
    call expect(all(dtfft_half_spectrum_weight([1, 2, 5, 5], [8, 8, 8, 9]) == [1, 2, 1, 2]), 'weights')
  end subroutine

  subroutine allocate_real(a, l)
    real(dp), allocatable, intent(out) :: a(:, :, :)
    type(dtfft_layout), intent(in) :: l
    complex(dp), allocatable :: wave(:, :, :)
    call fill(wave, l)
    allocate (a(l%lb(1):l%ub(1), l%lb(2):l%ub(2), l%lb(3):l%ub(3)), source=wave%re)
  end subroutine

  subroutine plans_that_agree()
    type(dtfft_options) :: options
    type(dtfft_plan) :: other
    real(dp), allocatable, dimension(:, :, :) :: u, pencil, expected

    if (ranks == 4) call options%set('grid', '4x1')
    call plan%create(MPI_COMM_WORLD, n, DTFFT_R2C, DTFFT_DOUBLE, options)
    call allocate_real(u, plan%layout(DTFFT_PHYSICAL))
    call allocate_real(expected, plan%layout(DTFFT_PHYSICAL_Y_PENCIL))
    pencil = 0*expected
    call plan%transpose(DTFFT_PHYSICAL, DTFFT_PHYSICAL_Y_PENCIL, u, pencil)
    call expect(all(abs(pencil - expected) < tiny(pi)), 'a real-to-complex plan transposes real fields')

    call other%create(MPI_COMM_WORLD, n, DTFFT_R2R, DTFFT_DOUBLE, like=plan)
    pencil = 0
    call other%transpose(DTFFT_X_PENCIL, DTFFT_Y_PENCIL, u, pencil)
    call expect(all(abs(pencil - expected) < tiny(pi)), 'and so does a plan like it')
    call other%create(MPI_COMM_WORLD, n + 1, DTFFT_R2R, DTFFT_DOUBLE, stat=stat, errmsg=message, like=plan)
    call expect_error('8x6x5, but that of this one is 9x7x6')

    ! On 4 ranks these have as many elements as the slabs of 8x8x8 do.
    call options%set('grid', 'slab')
    call other%create(MPI_COMM_WORLD, [8, 8, 8], DTFFT_R2R, DTFFT_DOUBLE, options)
    deallocate (u)
    allocate (u(8, 2, 8*4/ranks), source=0.0_dp)
    call allocate_real(pencil, other%layout(DTFFT_Y_PENCIL))
    call other%transpose(DTFFT_X_PENCIL, DTFFT_Y_PENCIL, u, pencil, stat, message)
    call expect_error('but its layout has (8, 8, ')
    call other%destroy()
  end subroutine

  subroutine arrays_of_their_own()
    type(dtfft_options) :: options
    type(dtfft_layout) :: p
    complex(dp), allocatable, target, dimension(:, :, :) :: u, v, u_hat, v_hat, expected
    complex(dp), allocatable, target :: vector(:, :, :, :), list(:, :, :, :)
    integer :: c

    call options%set('batch', 3)
    call options%set('normalize', 'forward')
    call plan%create(MPI_COMM_WORLD, n, DTFFT_C2C, DTFFT_DOUBLE, options)
    p = plan%layout(DTFFT_PHYSICAL)
    call fill(u, p)
    v = 2*u
    call fill(expected, plan%layout(DTFFT_SPECTRAL), spectrum=.true.)
    expected = expected/product(n)
    u_hat = 0*expected
    v_hat = 0*expected
    call plan%prepare_forward_many(2)
    call plan%forward_many([dtfft_field(u), dtfft_field(v)], [dtfft_field(u_hat), dtfft_field(v_hat)])
    call expect(near(u_hat, expected) .and. near(v_hat, 2*expected), 'two fields of a batch of three')
    call plan%forward_many([dtfft_field(u), dtfft_field(v)], [dtfft_field(u_hat)], stat, message)
    call expect_error('2 inputs but 1 outputs')
    call plan%forward_many([(dtfft_field(u), c=1, 4)], [(dtfft_field(u_hat), c=1, 4)], stat, message)
    call expect_error('4 fields, but a plan with batch=3')

    call options%set_layout(DTFFT_PHYSICAL, p%lo, p%hi, components=3)
    call plan%create(MPI_COMM_WORLD, n, DTFFT_C2C, DTFFT_DOUBLE, options)
    call fill(expected, plan%layout(DTFFT_SPECTRAL), spectrum=.true.)
    allocate (list(size(expected, 1), size(expected, 2), size(expected, 3), 3))
    allocate (vector(3, size(u, 1), size(u, 2), size(u, 3)))
    do c = 1, 3
      list(:, :, :, c) = c*expected/product(n)
    end do
    call plan%start_backward_many(dtfft_fields(list), dtfft_components(vector))
    call plan%wait()
    call expect(all([(near(vector(c, :, :, :), c*u), c=1, 3)]), 'the components of a vector field')
    v_hat = 0*expected + 2
    call plan%convolve_many(dtfft_field(v_hat), dtfft_components(vector), dtfft_components(vector), stat, message)
    call expect_error('not in place')
  end subroutine

  subroutine sides_and_walls()
    type(dtfft_options) :: options
    type(dtfft_layout) :: p
    real(dp), allocatable, target :: u(:, :, :)

    call options%set('ghost', '1,1,1')
    call options%set('periodic', '1,1,0')
    call options%set('grid', 'slab')
    call plan%create(MPI_COMM_WORLD, n, DTFFT_R2R, DTFFT_DOUBLE, options)
    p = plan%layout(DTFFT_PHYSICAL)
    allocate (u(p%lb(1):p%ub(1), p%lb(2):p%ub(2), p%lb(3):p%ub(3)), source=0.0_dp)
    u(1:n(1), 1:n(2), p%lo(3):p%hi(3)) = 1
    if (rank == 0) u(1:n(1), 1:n(2), 0) = 7
    call plan%halo(DTFFT_PHYSICAL, DTFFT_HALO_FILL + DTFFT_X_LOW, u)
    call expect(all(nint([u(0, 1, p%lo(3)), u(n(1) + 1, 1, p%lo(3)), u(0, 1, p%lb(3))]) == [1, 0, 0]), 'one side')
    call plan%halo_many(DTFFT_PHYSICAL, DTFFT_HALO_FILL + DTFFT_WALLS, [dtfft_field(u)])
    call expect(all(nint(u(:, :, p%lb(3))) == merge(7, 1, rank == 0)), 'the corners carry the wall''s value')
  end subroutine

  subroutine starts_and_reports()
    type(dtfft_options) :: options
    complex(dp), allocatable, asynchronous, dimension(:, :, :) :: u, v, u_hat, expected
    character(:), allocatable :: text

    call options%set('normalize', 'backward')
    call plan%create(MPI_COMM_WORLD, int(n, int64), DTFFT_C2C, DTFFT_DOUBLE, options)
    call fill(u, plan%layout(DTFFT_PHYSICAL))
    call fill(expected, plan%layout(DTFFT_SPECTRAL), spectrum=.true.)
    u_hat = 0*expected
    v = 0*u
    call plan%start_forward(u, u_hat)
    call plan%wait()
    call plan%start_backward(u_hat, v)
    call plan%wait()
    call expect(near(u_hat, expected) .and. near(v, u), 'started transforms')
    u_hat = 3
    call plan%start_convolve(u_hat, u, v)
    call plan%wait()
    call expect(near(v, 3*u), 'a started convolution')
    call plan%profile_forward(u, u_hat, text)
    call expect(index(text, 'dft x') > 0 .and. near(u_hat, expected), 'a profile')
    call expect(index(dtfft_system_info(MPI_COMM_WORLD), 'p2p') > 0, 'system information')
    call options%set('grid', 'slab')
    text = dtfft_explain([512, 512, 512], DTFFT_R2C, DTFFT_SINGLE, dtfft_machine(ranks=8, gpu='h100'), options)
    call expect(index(text, 'grid 1x8') > 0, 'a plan on paper')
    call plan%create(MPI_COMM_WORLD, [2_int64**32 + 8, 4_int64], DTFFT_C2C, DTFFT_DOUBLE, stat=stat, errmsg=message)
    call expect_error('4294967304')
    call forwards_its_stat()
    call forwards_its_stat(stat)
    call expect(stat == DTFFT_SUCCESS, 'a stat that was passed on')
  end subroutine

  subroutine forwards_its_stat(status)
    integer, intent(out), optional :: status
    call plan%create(MPI_COMM_WORLD, n, DTFFT_C2C, DTFFT_DOUBLE, stat=status)
  end subroutine

  subroutine transforms_transposes_and_halos()
    type(dtfft_options) :: options
    type(dtfft_layout) :: p
    complex(dp), allocatable, asynchronous, dimension(:, :, :) :: u, v, u_hat, pencil, expected

    call options%set('Ghost', '1,1,2')
    call options%set('normalize', 'backward')
    call plan%create(MPI_COMM_WORLD%MPI_VAL, n, DTFFT_C2C, DTFFT_DOUBLE, options)
    p = plan%layout(DTFFT_PHYSICAL)
    call fill(u, p)
    call fill(expected, plan%layout(DTFFT_SPECTRAL), spectrum=.true.)
    u_hat = 0*expected
    call plan%forward(u, u_hat)
    call expect(near(u_hat, expected), 'forward')

    v = 0*u
    call plan%backward(u_hat, v)
    call plan%prepare_halo(DTFFT_PHYSICAL, DTFFT_HALO_FILL)
    call plan%halo(DTFFT_PHYSICAL, DTFFT_HALO_FILL, v)
    call expect(near(v, u), 'backward and halo')

    v = 0
    call plan%prepare_convolve()
    call plan%convolve(expected, u, v)
    call plan%start_halo(DTFFT_PHYSICAL, DTFFT_HALO_FILL, v)
    call plan%wait()
    call expect(near(v/product(n), u), 'convolve and start_halo')

    call fill(expected, plan%layout(DTFFT_Y_PENCIL))
    pencil = 0*expected
    call plan%prepare_transpose(DTFFT_PHYSICAL, DTFFT_Y_PENCIL)
    call plan%transpose(DTFFT_PHYSICAL, DTFFT_Y_PENCIL, u, pencil)
    call expect(near(pencil, expected), 'transpose')
    call fill(expected, plan%layout(DTFFT_Z_PENCIL))
    v = 0*expected
    call plan%start_transpose(DTFFT_Y_PENCIL, DTFFT_Z_PENCIL, pencil, v)
    block
      logical :: done
      done = .false.
      do while (.not. done)
        call plan%test(done)
      end do
    end block
    call expect(near(v, expected), 'start_transpose')
  end subroutine

  subroutine single_precision_batches_in_2d()
    type(dtfft_options) :: options
    type(dtfft_layout) :: p, s
    real(sp), allocatable :: u(:, :, :), padded(:, :, :)
    complex(sp), allocatable :: u_hat(:)

    call options%set('batch', 2)
    call plan%create(MPI_COMM_WORLD, n(:2), DTFFT_R2C, DTFFT_SINGLE, options)
    p = plan%layout(DTFFT_PHYSICAL)
    s = plan%layout(DTFFT_SPECTRAL)
    call expect(s%order(3) == 3 .and. s%lb(3) == 1 .and. s%ub(3) == 1, 'z is last in 2D')
    allocate (u(p%lb(1):p%ub(1), p%lb(2):p%ub(2), 2), u_hat(2*s%size))
    u(:, :, 1) = 1
    u(:, :, 2) = 3
    call plan%forward(u, u_hat)
    if (all(s%start == 1)) then
      u_hat(s%at(1, 1) + [0_int64, s%size]) = u_hat(s%at(1, 1) + [0_int64, s%size]) - [48, 144]
    end if
    call expect(all(abs(u_hat) < 1e-4), 'the means of a batch')

    allocate (padded(n(1) + 1, p%count(2), 2), source=0.0_sp)
    call plan%forward(padded, u_hat, stat, message)
    call expect_error('elements apart')
  end subroutine

  subroutine in_place()
    type(dtfft_options) :: options
    type(dtfft_layout) :: p, s
    real(dp), allocatable, target :: u(:, :, :)
    complex(dp), pointer :: u_hat(:, :, :)
    complex(dp), allocatable :: wave(:, :, :), expected(:, :, :)

    call options%set('in_place', .true.)
    call plan%create(MPI_COMM_WORLD, n, DTFFT_R2C, DTFFT_DOUBLE, options)
    p = plan%layout(DTFFT_PHYSICAL)
    s = plan%layout(DTFFT_SPECTRAL)
    call expect(p%ub(1) == n(1) + 2, 'x is padded')
    call fill(wave, p)
    allocate (u(p%lb(1):p%ub(1), p%lb(2):p%ub(2), p%lb(3):p%ub(3)))
    u = 2*real(wave)
    u_hat(s%lb(1):s%ub(1), s%lb(2):s%ub(2), s%lo(3):s%hi(3)) => dtfft_as_complex(u)
    call plan%forward(u, u_hat)
    call fill(expected, s, spectrum=.true.)
    call expect(near(u_hat, expected(:, :, s%lo(3):s%hi(3))), 'forward in place')
  end subroutine

  subroutine own_layout_and_workspace()
    type(dtfft_options) :: options
    type(dtfft_layout) :: p
    complex(dp), allocatable, dimension(:, :, :) :: u, u_hat, expected
    complex(dp), allocatable, target :: workspace(:)
    integer :: lo(3), hi(3)

    lo = [1, 1 + rank*n(1)/ranks, 1]
    hi = [n(3), (rank + 1)*n(1)/ranks, n(2)]
    call options%set_layout(DTFFT_PHYSICAL, lo, hi, lo - [2, 0, 1], hi + [0, 3, 1], order=[3, 1, 2])
    call options%set('workspace', 'caller')
    call plan%create(MPI_COMM_WORLD, n, DTFFT_C2C, DTFFT_DOUBLE, options)
    allocate (workspace((plan%get(DTFFT_PLAN_WORKSPACE_BYTES) + 15)/16))
    if (ranks > 1) then
      call plan%set_workspace(workspace(2:), stat=stat, errmsg=message)
      call expect_error('workspace')
    end if
    call plan%set_workspace(workspace)
    p = plan%layout(DTFFT_PHYSICAL)
    call expect(all(p%lb == lo - [2, 0, 1]) .and. all(p%order == [3, 1, 2]), 'the layout comes back')
    call fill(u, p)
    call fill(expected, plan%layout(DTFFT_SPECTRAL), spectrum=.true.)
    u_hat = 0*expected
    call plan%forward(u, u_hat)
    call expect(near(u_hat, expected), 'forward from an own layout')
  end subroutine

  subroutine addresses()
    type(dtfft_options) :: options
    complex(dp), allocatable, dimension(:, :, :) :: u, u_hat, expected
    type(c_ptr) :: in, out

    if (dtfft_gpu_count() > 0) then
      call dtfft_select_gpu(MPI_COMM_WORLD)
      call options%set('device', 'cuda')
    end if
    call plan%create(MPI_COMM_WORLD, n, DTFFT_C2C, DTFFT_DOUBLE, options)
    call fill(u, plan%layout(DTFFT_PHYSICAL))
    call fill(expected, plan%layout(DTFFT_SPECTRAL), spectrum=.true.)
    u_hat = 0*expected
    call plan%allocate(DTFFT_PHYSICAL, in)
    call plan%allocate(DTFFT_SPECTRAL, out)
    call plan%upload(u, in)
    call plan%forward(in, out)
    call plan%synchronize()
    call plan%download(out, u_hat)
    call expect(near(u_hat, expected), 'forward through addresses')
    call plan%upload(u(::2, :, :), in, stat, message)
    call expect_error('contiguous')
    call plan%free(in)
    call plan%free(out)
    call expect(.not. c_associated(in), 'free clears the address')
  end subroutine

  subroutine bad_arguments()
    type :: pair
      complex(dp) :: other, value
    end type
    type(dtfft_options) :: options
    type(dtfft_layout) :: l
    complex(dp), allocatable, dimension(:, :, :) :: u, u_hat, expected
    type(pair), allocatable :: pairs(:, :, :)
    complex(dp) :: wide(2*product(n))
    complex(sp) :: single(product(n)), other(product(n))
    real(dp) :: reals(product(n))

    call plan%destroy()
    call plan%forward(single, other, stat, message)
    call expect_error('plan is null')
    call options%set('backend', 'pigeon', stat, message)
    call expect_error('alltoall')
    call options%set_layout(DTFFT_PHYSICAL, [1, 1], [2, 2, 2], stat=stat, errmsg=message)
    call expect_error('three each')
    call options%set_layout(DTFFT_PHYSICAL, [1, 1], [2, 2], order=[1, 1], stat=stat, errmsg=message)
    call expect_error('each axis once')
    call options%set_layout(DTFFT_PHYSICAL, [1, 1], [2, 2], ub=[2, 1], stat=stat, errmsg=message)
    call expect_error('within its bounds')
    call plan%create(MPI_COMM_WORLD, n, merge(17, DTFFT_C2C, rank == 0), DTFFT_DOUBLE, stat=stat, errmsg=message)
    call expect(stat /= DTFFT_SUCCESS, 'a wrong kind on one rank')
    call plan%create(MPI_COMM_NULL, n, DTFFT_C2C, DTFFT_DOUBLE, stat=stat, errmsg=message)
    call expect_error('MPI_COMM_NULL')

    call options%set('check', .true.)
    call plan%create(MPI_COMM_WORLD, n, DTFFT_C2C, DTFFT_DOUBLE, options)
    l = plan%layout(9, stat, message)
    call expect_error('9 is not')
    call fill(u, plan%layout(DTFFT_PHYSICAL))
    call fill(expected, plan%layout(DTFFT_SPECTRAL), spectrum=.true.)
    u_hat = 0*expected
    call plan%forward(single, other, stat, message)
    call expect_error('single-precision complex, but the plan needs double-precision complex')
    call plan%forward(reals, u_hat, stat, message)
    call expect_error('double-precision real')
    call plan%convolve(reals, u, wide, stat, message)
    call expect_error('the multiplier is')
    call plan%forward(u, wide(:1), stat, message)
    call expect_error('the output has 1 elements')
    call plan%forward(u, wide(::merge(2, 1, rank == 0)), stat, message)
    call expect_error('not contiguous')

    ! The compiler may pack such a section itself.
    allocate (pairs(size(u, 1), size(u, 2), size(u, 3)))
    pairs%other = 7
    pairs%value = u
    call plan%forward(pairs%value, u_hat, stat)
    call expect(stat /= DTFFT_SUCCESS .or. near(u_hat, expected), 'a component is refused or handled')
    u_hat = 0
    wide(3:size(u) + 2) = reshape(u, [size(u)])
    call plan%forward(wide(3:), u_hat)
    call expect(near(u_hat, expected), 'a contiguous section')
  end subroutine

  subroutine stops_without_stat()
    complex(dp) :: in(product(n)) = 0, out(product(n))
    call plan%create(MPI_COMM_WORLD, n, DTFFT_C2C, DTFFT_DOUBLE)
    call plan%forward(in(:merge(1, size(in), rank == 0)), out)
  end subroutine

  subroutine options_as_text()
    type(dtfft_options) :: options
    type(dtfft_plan) :: plan

    call options%set('Backend', 'P2P')
    call expect(options%get('backend') == 'p2p' .and. options%get('batch') == '1', 'options as text')
    call expect(len(options%get('threads')) == 0, 'an unset option')
    call expect(len(options%get('colour', stat, message)) == 0, 'the text of an unknown option')
    call expect_error('colour')
    call plan%create(MPI_COMM_WORLD, [8, 6], DTFFT_C2C, DTFFT_DOUBLE, options)
    call expect(plan%option('backend') == 'p2p' .and. plan%option('transforms') == 'dft,dft', "a plan's options")
    call plan%destroy()
    call expect(len(plan%option('backend', stat, message)) == 0, 'an option of no plan')
    call expect_error('plan is null')
  end subroutine

  subroutine advisor()
    type(dtfft_candidate), allocatable :: sizes(:)
    type(dtfft_candidate) :: given

    call dtfft_advise([509, 127, 61], DTFFT_C2C, DTFFT_DOUBLE, sizes, &
                      dtfft_advice_options(count=3, gpu='h100', crop=.true., fixed=[.false., .false., .true.]), given)
    call expect(size(sizes) == 3 .and. all(given%dims == [509, 127, 61]), 'the number of sizes')
    call expect(all(sizes%dims(3) == 61) .and. sizes(1)%dims(1) < 509 .and. sizes(1)%speedup > 1, 'the limits')
    call expect(all(sizes(1)%axes == [1, 2, 3]) .and. sizes(1)%change < 0, 'the fields of a size')
    call dtfft_advise(MPI_COMM_WORLD, [13, 8], DTFFT_C2C, DTFFT_DOUBLE, sizes, dtfft_advice_options(count=1))
    call expect(sizes(1)%measured_seconds > 0, 'measured advice')
    call dtfft_advise([8, 8], DTFFT_C2C, DTFFT_DOUBLE, sizes, dtfft_advice_options(gpu='z9'), stat=stat, errmsg=message)
    call expect_error('z9')
  end subroutine

  subroutine files()
    type(dtfft_file) :: file
    complex(dp), allocatable, dimension(:, :, :) :: u, pencil, expected
    character(:), allocatable :: name, text
    real(dp) :: time
    integer :: step
    integer(int64) :: non_finite, missing
    integer(int64), allocatable :: sizes(:)

    name = 'fortran_'//achar(iachar('0') + ranks)//'.h5'
    call plan%create(MPI_COMM_WORLD, n, DTFFT_C2C, DTFFT_DOUBLE)
    call fill(u, plan%layout(DTFFT_PHYSICAL))
    call file%create(MPI_COMM_WORLD, name, replace=.true.)
    call file%write('u', plan, DTFFT_PHYSICAL, u)
    call file%set_attribute('step', 7, object='u')
    call file%set_attribute('time', 0.25_dp)
    call write_packed(file)
    call file%set_attribute('case', 'wave')
    call file%commit()
    call file%create(MPI_COMM_WORLD, name, replace=.false., stat=stat)
    call expect(stat /= DTFFT_SUCCESS, 'a file is kept if asked')

    call fill(expected, plan%layout(DTFFT_Z_PENCIL))
    pencil = 0*expected
    call file%open(MPI_COMM_WORLD, name)
    call expect(all(file%dims('u') == n), 'the sizes of a dataset')
    call file%read('u', plan, DTFFT_Z_PENCIL, pencil(:, :, :merge(0, size(pencil, 3), rank == 0)), stat=stat)
    call expect(stat /= DTFFT_SUCCESS, 'a short array on one rank')
    call file%read('u', plan, DTFFT_Z_PENCIL, pencil, non_finite)
    call file%get_attribute('step', step, object='u')
    call file%get_attribute('time', time)
    call file%get_attribute('case', text)
    call expect(near(pencil, expected) .and. non_finite == 0, 'a field comes back')
    call expect(step == 7 .and. abs(time - 0.25_dp) < tiny(time) .and. text == 'wave', 'attributes come back')

    call file%variable('packed', sizes, text)
    call expect(all(sizes == n) .and. index(text, 'scale_factor 0.5') > 0, 'a variable is described')
    call file%read_variable('packed', plan, DTFFT_PHYSICAL, u, -1.0_dp, missing)
    call expect(missing == ranks .and. all(abs(u + 1) < 1e-15_dp .or. abs(u - 2) < 1e-15_dp), &
                'a variable is unpacked and filled')
    call expect(index(file%sources(), name) > 0, 'a file is its own source')
    call file%close()
    call old_files(name, u)
  end subroutine

  !> The file has /u and /packed.
  subroutine old_files(name, u)
    character(*), intent(in) :: name
    complex(dp), intent(in) :: u(:, :, :)
    type(dtfft_file) :: file
    character(300) :: cause

    call file%create(MPI_COMM_WORLD, name)
    call file%write('v', plan, DTFFT_PHYSICAL, u)
    call file%commit(stat, cause)
    call expect(stat == DTFFT_ERROR_IO .and. index(cause, '/packed and /u') > 0, 'no dataset is lost by default')
    call file%create(MPI_COMM_WORLD, name, append=.true., replace=rank == 0, stat=stat)
    call expect(stat == DTFFT_ERROR_INVALID_ARGUMENT, 'append and replace contradict each other')

    call file%create(MPI_COMM_WORLD, name, replace=.true.)
    if (rank == ranks - 1) then
      call file%write('v', plan, DTFFT_PHYSICAL, cmplx(u, kind=kind(1.0)), stat, cause)
    else
      call file%write('v', plan, DTFFT_PHYSICAL, u, stat, cause)
    end if
    call expect(stat /= DTFFT_SUCCESS .and. index(cause, 'single-precision') > 0, 'all ranks hear of a wrong type')
    call file%commit(stat)
    call expect(stat == DTFFT_ERROR_INVALID_STATE, 'a failed write never commits')

    call file%create(MPI_COMM_WORLD, name, append=.true.)
    call file%set_attribute('label', 'a'//achar(0)//'b', stat=stat, errmsg=cause)
    call expect(stat /= DTFFT_SUCCESS .and. index(cause, "'label'") > 0, 'a text is not cut short')
    call file%create(MPI_COMM_WORLD, name, append=.true.)
    call file%write('v', plan, DTFFT_PHYSICAL, u)
    call file%commit()
    call file%open(MPI_COMM_WORLD, name)
    call expect(all(file%dims('u') == n), 'appending keeps a dataset')
    call expect(all(file%dims('v') == n), 'appending adds a dataset')
    call file%close()
  end subroutine

  !> Fours that stand for twos, and one missing cell on each rank.
  subroutine write_packed(file)
    type(dtfft_file), intent(in) :: file
    type(dtfft_plan) :: real_plan
    type(dtfft_layout) :: layout
    real(dp), allocatable :: stored(:)
    call real_plan%create(MPI_COMM_WORLD, n, DTFFT_R2R, DTFFT_DOUBLE)
    layout = real_plan%layout(DTFFT_PHYSICAL)
    allocate (stored(layout%size), source=4.0_dp)
    stored(1) = 9
    call file%write('packed', real_plan, DTFFT_PHYSICAL, stored)
    call file%set_attribute('scale_factor', 0.5_dp, object='packed')
    call file%set_attribute('_FillValue', 9, object='packed')
    call real_plan%destroy()
  end subroutine
end program
