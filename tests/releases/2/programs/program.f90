! Written against release 2, and never edited. Run on 2 ranks. Given the name of packed.nc, it only reads that file.
program release2
  use, intrinsic :: iso_fortran_env, only: dp => real64, int64
  use mpi_f08
  use dtfft
  implicit none
  integer(int64), parameter :: n(3) = [12, 10, 9]
  integer :: rank

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  if (command_argument_count() > 0) then
    call netcdf()
  else
    call started_transforms()
    call lists_of_fields()
    call pencils_and_halos()
    call on_paper()
  end if
  call MPI_Finalize()

contains

  subroutine show_total(name, part)
    character(*), intent(in) :: name
    real(dp), intent(in) :: part
    real(dp) :: total
    call MPI_Allreduce(part, total, 1, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD)
    if (rank == 0) print '(a, 1x, es22.14)', name, total
  end subroutine

  subroutine show_integers(name, values)
    character(*), intent(in) :: name
    integer, intent(in) :: values(:)
    if (rank == 0) print '(a, *(1x, i0))', name, values
  end subroutine

  subroutine show_truth(name, value)
    character(*), intent(in) :: name
    logical, intent(in) :: value
    call show_integers(name, [merge(1, 0, value)])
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
    real(dp) :: part
    part = 0
    do k = l%lo(3), l%hi(3)
      do j = l%lo(2), l%hi(2)
        do i = l%lo(1), l%hi(1)
          point(l%order) = [i, j, k]
          part = part + field(i, j, k)*(2 + pattern(point))
        end do
      end do
    end do
    call show_total(name, part)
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

  subroutine started_transforms()
    type(dtfft_options) :: options
    type(dtfft_plan) :: plan
    type(dtfft_layout) :: p, s
    real(dp), allocatable, asynchronous :: u(:, :, :), v(:, :, :)
    complex(dp), allocatable, asynchronous :: u_hat(:, :, :)
    character(:), allocatable :: text
    logical :: done
    integer :: stat

    call options%set('support', '6x5x7')
    call options%set('normalize', 'forward')
    call options%set('grid', 'slab')
    call options%set('engine', 'native')
    call options%set('wire', 'full')
    call options%set('max_workspace', 2_int64**33)
    call plan%create(MPI_COMM_WORLD, [2_int64**32 + 8, 10_int64, 9_int64], DTFFT_R2C, DTFFT_DOUBLE, stat=stat)
    call show_integers('too_long', [stat])
    call plan%create(MPI_COMM_WORLD, n, DTFFT_R2C, DTFFT_DOUBLE, options)
    p = plan%layout(DTFFT_PHYSICAL)
    s = plan%layout(DTFFT_SPECTRAL)
    call show_integers('support '//options%get('support')//' '//plan%option('normalize'), [p%lb, p%ub])
    call show_integers('helpers', int([p%at(2_int64, 3_int64, 2_int64), dtfft_wavenumber(8_int64, n(2)), &
                                       dtfft_half_spectrum_weight(7_int64, n(1))]))

    call fill(p, u)
    call fill(p, v)
    allocate (u_hat(s%lb(1):s%ub(1), s%lb(2):s%ub(2), s%lb(3):s%ub(3)))
    call plan%start_forward(u, u_hat)
    done = .false.
    do while (.not. done)
      call plan%test(done)
    end do
    call plan%wait()
    call show_sum('forward', s, real(u_hat) + aimag(u_hat)/2)
    call plan%start_convolve(u_hat, u, v)
    call plan%wait()
    call show_sum('convolve', p, v)
    call plan%start_backward(u_hat, v)
    call plan%wait()
    call show_sum('backward', p, v)

    u = 2*u
    call plan%profile_forward(u, u_hat, text)
    call show_truth('profile', len(text) > 0)
    call plan%profile_backward(u_hat, v, text)
    call show_sum('profiled', p, v)
    call plan%destroy()
  end subroutine

  subroutine lists_of_fields()
    type(dtfft_options) :: options
    type(dtfft_plan) :: plan
    type(dtfft_layout) :: p, s
    real(dp), allocatable :: u(:, :, :)
    real(dp), allocatable, target, asynchronous :: velocity(:, :, :, :)
    complex(dp), allocatable, target, asynchronous :: spectra(:, :, :, :)
    integer :: c

    p = dtfft_layout(lb=[1, 1, 1 + 5*rank], ub=[12, 10, 5 + 4*rank], lo=[1, 1, 1 + 5*rank], hi=[12, 10, 5 + 4*rank])
    call options%set('batch', 3)
    call options%set_layout(DTFFT_PHYSICAL, int(p%lo, int64), int(p%hi, int64), components=3)
    call plan%create(MPI_COMM_WORLD, n, DTFFT_R2C, DTFFT_DOUBLE, options)
    s = plan%layout(DTFFT_SPECTRAL)
    call fill(p, u)
    allocate (velocity(3, 12, 10, size(u, 3)), spectra(s%lb(1):s%ub(1), s%lb(2):s%ub(2), s%lb(3):s%ub(3), 3))
    do c = 1, 3
      velocity(c, :, :, :) = u**c
    end do
    call plan%prepare_forward_many(3)
    call plan%forward_many(dtfft_components(velocity), dtfft_fields(spectra))
    call show_sum('components.forward', s, real(spectra(:, :, :, 3)))
    call plan%start_backward_many(dtfft_fields(spectra), dtfft_components(velocity))
    call plan%wait()
    call show_sum('components.backward', p, velocity(2, :, :, :))
    call plan%destroy()
  end subroutine

  subroutine pencils_and_halos()
    type(dtfft_options) :: options, ghosts
    type(dtfft_plan) :: first, plan
    type(dtfft_layout) :: p, z
    real(dp), allocatable, target, asynchronous :: u(:, :, :), v(:, :, :), pencil(:, :, :)
    real(dp), allocatable :: wrong_shape(:, :, :)
    integer :: stat

    call options%set('grid', '2x1')
    call first%create(MPI_COMM_WORLD, n, DTFFT_C2C, DTFFT_SINGLE, options)
    call ghosts%set('ghost', '1,1,1')
    call ghosts%set('periodic', '1,1,0')
    call plan%create(MPI_COMM_WORLD, n, DTFFT_R2C, DTFFT_DOUBLE, ghosts, like=first)
    call first%destroy()
    p = plan%layout(DTFFT_PHYSICAL)
    z = plan%layout(DTFFT_PHYSICAL_Z_PENCIL)
    call show_integers('like', [p%lb, p%ub])
    call show_integers('pencil', [z%order, z%lb, z%ub])

    call fill(p, u)
    call fill(p, v)
    allocate (pencil(z%lb(1):z%ub(1), z%lb(2):z%ub(2), z%lb(3):z%ub(3)), source=0.0_dp)
    call plan%transpose_many(DTFFT_PHYSICAL, DTFFT_PHYSICAL_Z_PENCIL, [dtfft_field(u)], [dtfft_field(pencil)])
    call show_sum('transpose', z, pencil)
    call plan%start_halo(DTFFT_PHYSICAL, DTFFT_HALO_FILL + DTFFT_X_SIDES + DTFFT_Y_LOW, u)
    call plan%wait()
    call show_total('halo.sides', sum(u**2))
    v(1:12, p%lo(2):p%hi(2), 0) = 7
    call plan%halo_many(DTFFT_PHYSICAL, DTFFT_HALO_FILL + DTFFT_WALLS, [dtfft_field(v)])
    call show_total('halo.walls', sum(v**2))

    allocate (wrong_shape(size(u, 2), size(u, 1), size(u, 3)), source=0.0_dp)
    call plan%halo(DTFFT_PHYSICAL, DTFFT_HALO_FILL, wrong_shape, stat=stat)
    call show_integers('wrong_shape', [stat])
    call plan%destroy()
  end subroutine

  subroutine on_paper()
    type(dtfft_options) :: options
    type(dtfft_candidate), allocatable :: sizes(:)
    type(dtfft_candidate) :: given
    character(:), allocatable :: text

    call options%set('grid', 'slab')
    text = dtfft_explain(8*n, DTFFT_R2C, DTFFT_SINGLE, dtfft_machine(ranks=6, ranks_per_node=2, gpu='h100'), options)
    call show_truth('explain', index(text, '1x6') > 0)
    call dtfft_advise([101_int64, 67_int64, 30_int64], DTFFT_R2C, DTFFT_SINGLE, sizes, &
                      dtfft_advice_options(count=3, gpu='h100', ranks=16, fixed=[.false., .false., .true.]), given)
    call show_integers('advice.given', given%dims)
    call show_truth('advice.within_limits', size(sizes) >= 1 .and. size(sizes) <= 3 .and. all(sizes%dims(3) == 30))
    text = dtfft_system_info(MPI_COMM_WORLD)
    call show_truth('system', index(text, 'p2p') > 0)
  end subroutine

  subroutine netcdf()
    type(dtfft_file) :: file
    type(dtfft_plan) :: plan
    real(dp), allocatable :: t(:, :, :)
    integer(int64), allocatable :: dims(:)
    integer(int64) :: missing, non_finite
    character(:), allocatable :: applied, sources
    character(500) :: path

    call get_command_argument(1, path)
    call file%open(MPI_COMM_WORLD, trim(path))
    call file%variable('t', dims, applied)
    sources = file%sources()
    call show_integers('variable.dims', int(dims))
    call show_truth('variable.applied', index(applied, 'scale_factor') > 0)
    call show_truth('sources', index(sources, 'packed.nc') > 0)
    call plan%create(MPI_COMM_WORLD, dims, DTFFT_R2C, DTFFT_DOUBLE)
    call fill(plan%layout(DTFFT_PHYSICAL), t)
    call file%read_variable('t', plan, DTFFT_PHYSICAL, t, fill=-1.5_dp, missing=missing, non_finite=non_finite)
    call show_sum('unpacked', plan%layout(DTFFT_PHYSICAL), t)
    call show_integers('missing', int([missing, non_finite]))
    call file%close()
    call plan%destroy()
  end subroutine
end program
