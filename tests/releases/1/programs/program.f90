! Written against release 1, and never edited. Run on 2 ranks, with the name of a file that it may write.
program release1
  use, intrinsic :: iso_fortran_env, only: dp => real64, int64
  use mpi_f08
  use dtfft
  implicit none
  integer :: rank

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call transforms()
  call own_layout()
  call advisor()
  call MPI_Finalize()

contains

  subroutine show(name, value)
    character(*), intent(in) :: name
    real(dp), intent(in) :: value
    if (rank == 0) print '(a, 1x, es22.14)', name, value
  end subroutine

  subroutine show_integers(name, values)
    character(*), intent(in) :: name
    integer, intent(in) :: values(:)
    if (rank == 0) print '(a, *(1x, i0))', name, values
  end subroutine

  pure real(dp) function pattern(point)
    integer, intent(in) :: point(3)
    pattern = sin(1.0_dp + point(1) + 3*point(2)**2 + 7*point(3) + point(1)*point(3))
  end function

  ! Changes if any element has another value or lies at another global index.
  subroutine show_sum(name, l, field)
    character(*), intent(in) :: name
    type(dtfft_layout), intent(in) :: l
    real(dp), intent(in) :: field(l%lb(1):, l%lb(2):, l%lb(3):)
    integer :: i, j, k, point(3)
    real(dp) :: total
    total = 0
    do k = l%lo(3), l%hi(3)
      do j = l%lo(2), l%hi(2)
        do i = l%lo(1), l%hi(1)
          point(l%order) = [i, j, k]
          total = total + field(i, j, k)*(2 + pattern(point))
        end do
      end do
    end do
    call MPI_Allreduce(MPI_IN_PLACE, total, 1, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD)
    call show(name, total)
  end subroutine

  subroutine fill(l, field)
    type(dtfft_layout), intent(in) :: l
    real(dp), allocatable, intent(out) :: field(:, :, :)
    integer :: i, j, k, point(3)
    allocate (field(l%lb(1):l%ub(1), l%lb(2):l%ub(2), l%lb(3):l%ub(3)), source=0.0_dp)
    do k = l%lo(3), l%hi(3)
      do j = l%lo(2), l%hi(2)
        do i = l%lo(1), l%hi(1)
          point(l%order) = [i, j, k]
          field(i, j, k) = pattern(point)
        end do
      end do
    end do
  end subroutine

  subroutine transforms()
    type(dtfft_options) :: options, copy
    type(dtfft_plan) :: plan
    type(dtfft_file) :: file
    type(dtfft_layout) :: p, s, x
    real(dp), allocatable :: u(:, :, :), v(:, :, :), factors(:, :, :)
    complex(dp), allocatable :: u_hat(:, :, :)
    complex(dp), allocatable, asynchronous :: from(:, :, :), pencil(:, :, :)
    character(:), allocatable :: unit
    character(500) :: path, message
    integer :: stat, step
    integer(int64) :: non_finite
    real(dp) :: time

    call options%set('normalize', 'backward')
    call options%set('grid', '1x2')
    call options%set('ghost', '1,1,2')
    call options%set('multiplier', 'real')
    call options%set('threads', 1)
    call options%set('check', .true.)
    copy = options
    call options%set('grid', '3x2')
    call plan%create(MPI_COMM_WORLD, [12, 10, 9], DTFFT_R2C, DTFFT_DOUBLE, options, stat, message)
    call show_integers('wrong_grid', [stat, DTFFT_ERROR_INVALID_ARGUMENT])
    call plan%create(MPI_COMM_WORLD, [12, 10, 9], DTFFT_R2C, DTFFT_DOUBLE, options=copy)
    p = plan%layout(DTFFT_PHYSICAL)
    s = plan%layout(DTFFT_SPECTRAL)
    x = plan%layout(DTFFT_X_PENCIL)
    call show_integers('physical', [p%order, p%lb, p%ub, p%lo, p%hi, int(p%size), int(p%at(2, 3, 1))])
    call show_integers('spectral', [s%order, s%lb, s%ub, int(s%start), int(s%count), int(s%stride)])
    call show_integers('properties', [plan%extents(DTFFT_SPECTRAL), int(plan%get(DTFFT_PLAN_GRID_Q)), &
                                      int(plan%get(DTFFT_PLAN_CHECK)), min(index(plan%describe(), '1x2'), 1)])
    call show_integers('helpers', [dtfft_wavenumber(8, 10), dtfft_half_spectrum_weight(2, 12)])

    call fill(p, u)
    call fill(p, v)
    call fill(s, factors)
    allocate (u_hat(s%lb(1):s%ub(1), s%lb(2):s%ub(2), s%lb(3):s%ub(3)))
    allocate (pencil(x%lb(1):x%ub(1), x%lb(2):x%ub(2), x%lb(3):x%ub(3)))
    call plan%forward(u, u_hat)
    call show_sum('forward', s, real(u_hat) + aimag(u_hat)/2)
    from = u_hat
    call plan%start_transpose(DTFFT_SPECTRAL, DTFFT_X_PENCIL, from, pencil)
    call plan%wait()
    call show_sum('transpose', x, aimag(pencil))
    call plan%backward(u_hat, v)
    call show_sum('backward', p, v)
    factors = 0.5_dp
    call plan%prepare_convolve()
    call plan%convolve(factors, u, v)
    call show_sum('convolve', p, v)
    call plan%halo(DTFFT_PHYSICAL, DTFFT_HALO_FILL, u)
    call show('ghost', u(p%lb(1), p%lb(2), p%lb(3)))

    call get_command_argument(1, path)
    call file%create(MPI_COMM_WORLD, trim(path))
    call file%write('/u', plan, DTFFT_PHYSICAL, u)
    call file%set_attribute('time', 0.25_dp)
    call file%set_attribute('step', 7)
    call file%set_attribute('unit', 'm/s', object='/u')
    call file%commit()
    call file%open(MPI_COMM_WORLD%MPI_VAL, trim(path))
    call file%read('/u', plan, DTFFT_PHYSICAL, v, non_finite=non_finite)
    call file%get_attribute('time', time)
    call file%get_attribute('step', step)
    call file%get_attribute('unit', unit, object='/u')
    call show_integers('file '//unit, [int(file%dims('/u')), int(non_finite), step])
    call file%close()
    call show('time', time)
    call show_sum('read', p, v)
    call plan%destroy()
  end subroutine

  subroutine own_layout()
    type(dtfft_options) :: options
    type(dtfft_plan) :: plan
    real(dp), allocatable :: u(:, :, :), u_hat(:, :, :)
    call options%set('transforms', 'dct1,dst2,none')
    call options%set_layout(DTFFT_PHYSICAL, lo=[1 + 4*rank, 1, 1], hi=[4 + 4*rank, 6, 5], lb=[4*rank, 1, 1], &
                            ub=[5 + 4*rank, 7, 5])
    call plan%create(MPI_COMM_WORLD, [8, 6, 5], DTFFT_R2R, DTFFT_DOUBLE, options)
    call fill(plan%layout(DTFFT_PHYSICAL), u)
    call fill(plan%layout(DTFFT_SPECTRAL), u_hat)
    call plan%forward(u, u_hat)
    call show_sum('r2r', plan%layout(DTFFT_SPECTRAL), u_hat)
    call plan%destroy()
  end subroutine

  subroutine advisor()
    type(dtfft_candidate), allocatable :: sizes(:)
    type(dtfft_candidate) :: given
    type(dtfft_advice_options) :: limits
    limits = dtfft_advice_options(gpu='h100', ranks=2, batch=3, max_change=2, fixed=[.false., .false., .true.])
    call dtfft_advise([127, 127, 64], DTFFT_C2C, DTFFT_DOUBLE, sizes, limits, given)
    call show_integers('advice', [given%dims, given%axes, sizes(1)%dims(3), sizes(1)%batch])
    call dtfft_advise([101, 101, 101], DTFFT_C2C, DTFFT_DOUBLE, sizes, dtfft_advice_options(3, batch=5, max_change=50))
    call show_integers('advice.each', sizes%batch)
    call dtfft_advise(MPI_COMM_WORLD, [8, 8], DTFFT_R2C, DTFFT_SINGLE, sizes, dtfft_advice_options(fixed=.true.))
    call show_integers('advice.measured', [merge(1, 0, sizes(1)%measured_seconds > 0)])
    call show_integers('system '//dtfft_error_name(DTFFT_ERROR_IO), [min(len(dtfft_version()), 1), min(dtfft_gpu_count(), 0)])
  end subroutine
end program
