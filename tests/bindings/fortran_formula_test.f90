! Usage: fortran_formula_test [cpu|cuda]. On a GPU it runs only the tests of addresses.
program fortran_formula_test
  use, intrinsic :: iso_c_binding, only: c_ptr, c_null_char, c_null_ptr
  use, intrinsic :: iso_fortran_env, only: sp => real32, dp => real64, int64
  use mpi_f08
  use dtfft
  use expectations
  implicit none
  integer, parameter :: n(3) = [12, 10, 8]
  real(dp), parameter :: pi = acos(-1.0_dp)
  character(60), parameter :: slope_lines(*) = [character(60) :: &
    'physical u, slope  # A comment ends with its line.', &
    'physical real height[z]', &
    'number factor, squares, by_plane[8]', &
    '', &
    'slope = factor * height *', &
    '        backward(i * ky * forward(u))', &
    'squares = sum(slope^2);  by_plane = bins(z, slope^2)']

  type(dtfft_plan) :: plan
  type(dtfft_formula) :: formula
  type(dtfft_layout) :: p
  real(dp), allocatable, target, asynchronous :: u(:, :, :), slope(:, :, :)
  real(dp), target, asynchronous :: height(n(3)), squares, by_plane(n(3))
  type(dtfft_field) :: arguments(6)
  character(8) :: device = 'cpu'

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  if (command_argument_count() > 0) call get_command_argument(1, device)
  if (device == 'cuda') call dtfft_select_gpu(MPI_COMM_WORLD)
  call set_up()
  call addresses()
  if (device == 'cpu') then
    call numbers_and_results()
    call starts_and_reports()
    call bad_arguments()
    call bad_texts()
    call single_precision_in_2d()
    call interleaved_components()
  end if
  call outlives_its_plan()
  deallocate (u, slope)
  call MPI_Finalize()
  if (failures > 0) error stop 'failed'

contains

  !> The 2/3 rule keeps the first wave of `u`, and drops the second.
  subroutine set_up()
    type(dtfft_options) :: options
    integer :: j
    call options%set('device', device)
    call options%set('normalize', 'backward')
    call options%set('modes', '2/3')
    call plan%create(MPI_COMM_WORLD, n, DTFFT_R2C, DTFFT_DOUBLE, options)
    call expect(plan%option('modes') == '7x7x5', 'the modes of the 2/3 rule')
    call formula%create(plan, slope_lines)
    p = plan%layout(DTFFT_PHYSICAL)
    allocate (u(p%lb(1):p%ub(1), p%lb(2):p%ub(2), p%lb(3):p%ub(3)))
    allocate (slope, mold=u)
    do j = p%lo(2), p%hi(2)
      u(:, j, :) = sin(6*pi*(j - 1)/n(2)) + cos(8*pi*(j - 1)/n(2))
    end do
    height = [(j, j=1, n(3))]
    arguments = [dtfft_field(u), dtfft_field(slope), dtfft_field(height), dtfft_number(2), dtfft_field(squares), &
                 dtfft_field(by_plane)]
  end subroutine

  !> It clears the results for the next test.
  subroutine expect_results(factor, what)
    real(dp), intent(in) :: factor
    character(*), intent(in) :: what
    real(dp) :: in_planes(n(3))
    integer :: j, k
    do k = p%lo(3), p%hi(3)
      do j = p%lo(2), p%hi(2)
        slope(:, j, k) = slope(:, j, k) - factor*k*3*cos(6*pi*(j - 1)/n(2))
      end do
    end do
    in_planes = (factor*height*3)**2/2*n(1)*n(2)
    call expect(all(abs(slope) < 1e-11_dp), what//': the field')
    call expect(all(abs(by_plane/in_planes - 1) < 1e-12_dp), what//': the bins')
    call expect(abs(squares/sum(in_planes) - 1) < 1e-12_dp, what//': the sum')
    by_plane = 0
    squares = 0
  end subroutine

  subroutine addresses()
    type(c_ptr) :: u_there, slope_there, height_there
    call plan%allocate(DTFFT_PHYSICAL, u_there)
    call plan%allocate(DTFFT_PHYSICAL, slope_there)
    call plan%allocate_bytes(8_int64*n(3), height_there)
    call plan%upload(u, u_there)
    call plan%upload(height, height_there)
    call formula%run([dtfft_field(u_there), dtfft_field(slope_there), dtfft_field(height_there), arguments(4:)])
    call plan%download(slope_there, slope)
    call expect_results(2.0_dp, 'addresses')
    call plan%free(u_there)
    call plan%free(slope_there)
    call plan%free(height_there)
  end subroutine

  subroutine numbers_and_results()
    real(dp), target :: factor
    real(dp), pointer :: flat(:)
    type(dtfft_field) :: list(6)
    list = arguments
    list(4) = dtfft_number(0.5_sp)
    call formula%run(list)
    call expect_results(0.5_dp, 'a single-precision number')
    list(4) = dtfft_number(-3_int64)
    call formula%run(list)
    call expect_results(-3.0_dp, 'a long integer')

    list(4) = dtfft_field(factor)
    flat(1:size(u)) => u
    list(1) = dtfft_field(flat)
    factor = 1/pi
    call formula%run(list)
    call expect_results(1/pi, 'a variable that was set later, and a field of one dimension')
  end subroutine

  subroutine starts_and_reports()
    character(:), allocatable :: text
    logical :: done

    call formula%start([arguments(:3), dtfft_number(pi/2), arguments(5:)])
    call plan%wait()
    call expect_results(pi/2, 'start and wait')
    call formula%start(arguments)
    done = .false.
    do while (.not. done)
      call plan%test(done)
    end do
    call expect_results(2.0_dp, 'start and test')
    call formula%profile(arguments, text)
    call expect_results(2.0_dp, 'profile')
    call expect(index(formula%describe(), text(index(text, ' ') + 1:index(text, new_line('a')) - 1)) > 0 .and. &
                len(text) > 10, 'the first step is described')
    call expect_parameters(formula%parameters())
  end subroutine

  subroutine expect_parameters(list)
    type(dtfft_parameter), intent(in) :: list(:)
    call expect(list(1)%name == 'u' .and. list(6)%name == 'by_plane', 'the names')
    call expect(all(list%role == [DTFFT_ROLE_FIELD, DTFFT_ROLE_FIELD, DTFFT_ROLE_TABLE, DTFFT_ROLE_NUMBER, &
                                  DTFFT_ROLE_NUMBER, DTFFT_ROLE_BINS]), 'the roles')
    call expect(all(list%size == [size(u), size(u), 8, 1, 1, 8]), 'the sizes')
    call expect(all(list%is_written .eqv. [.false., .true., .false., .false., .true., .true.]), 'the results')
    call expect(all(list%is_read .neqv. list%is_written) .and. .not. any(list%is_complex), 'what is read')
  end subroutine

  !> Only rank 0 passes the wrong argument.
  subroutine expect_refused(position, wrong, words)
    integer, intent(in) :: position
    type(dtfft_field), intent(in) :: wrong
    character(*), intent(in) :: words
    type(dtfft_field) :: list(6)
    character(:), allocatable :: text
    list = arguments
    if (rank == 0) list(position) = wrong
    call formula%run(list, stat, message)
    call expect_error(words, DTFFT_ERROR_INVALID_ARGUMENT)
    call formula%profile(list, text, stat, message)
    call expect_error(words, DTFFT_ERROR_INVALID_ARGUMENT)
    call formula%start(list, stat, message)
    call expect((stat == DTFFT_SUCCESS) .eqv. (rank /= 0), 'a start fails where it is wrong')
    call plan%wait(stat, message)
    call expect_error(words, DTFFT_ERROR_INVALID_ARGUMENT)
  end subroutine

  subroutine bad_arguments()
    real(dp), target :: wide(2*product(n)), turned(size(u, 2) + 1, size(u, 1), size(u, 3))
    complex(dp), target :: complexes(product(n))
    real(sp), target :: single

    call expect_refused(1, dtfft_field(complexes), "'u' is double-precision complex, but the plan needs")
    call expect_refused(1, dtfft_field(wide(::2)), "'u' is an array section that is not contiguous")
    call expect_refused(2, dtfft_field(wide(:3)), "'slope' has 3 elements")
    call expect_refused(2, dtfft_field(turned), "'slope' has the shape")
    call expect_refused(2, dtfft_field(u), 'overlap')
    call expect_refused(2, dtfft_number(1), "'slope' is one number")
    call expect_refused(3, dtfft_field(wide(:7)), "'height' has 7 elements, but the formula needs 8")
    call expect_refused(3, dtfft_field(wide(:16:2)), "'height' is an array section that is not contiguous")
    call expect_refused(4, dtfft_field(single), "'factor' is single-precision real, but the formula needs double")
    call expect_refused(5, dtfft_number(0), "stores into the argument 'squares'")
    call expect_refused(5, dtfft_field(c_null_ptr), "'squares' is a null pointer")
    call expect_refused(6, dtfft_field(wide(1)), "'by_plane' has 1 elements")
    call formula%run(arguments(:merge(5, 6, rank == 0)), stat, message)
    call expect_error('the call has 5 arguments, but the formula declares 6', DTFFT_ERROR_INVALID_ARGUMENT)
    call formula%run(arguments, stat)
    call expect(stat == DTFFT_SUCCESS, 'a run after the errors')
    call expect_results(2.0_dp, 'a run after the errors')
  end subroutine

  subroutine bad_texts()
    type(dtfft_formula) :: other
    type(dtfft_plan) :: no_plan
    character(60) :: lines(size(slope_lines))

    lines = slope_lines
    if (rank == 0) lines(6) = '  backward(i * KY * forward(u))'
    call other%create(plan, lines, stat, message)
    call expect_error('line 6, column 16', DTFFT_ERROR_INVALID_ARGUMENT)
    lines = slope_lines
    if (rank == 0) lines(7) = repeat(c_null_char, len(lines))
    call other%create(plan, lines, stat, message)
    call expect_error('null character', DTFFT_ERROR_INVALID_ARGUMENT)
    call other%create(plan, lines(:0), stat, message)
    call expect_error('no result', DTFFT_ERROR_INVALID_ARGUMENT)
    call other%create(no_plan, slope_lines, stat, message)
    call expect_error('plan is null', DTFFT_ERROR_INVALID_ARGUMENT)
    call other%run(arguments, stat, message)
    call expect_error('formula is null', DTFFT_ERROR_INVALID_ARGUMENT)
  end subroutine

  !> Whatever the plan's batch, each argument is one field. A real one may stand beside complex ones.
  subroutine single_precision_in_2d()
    type(dtfft_options) :: options
    type(dtfft_plan) :: flat_plan
    type(dtfft_formula) :: mix
    type(dtfft_layout) :: s
    complex(sp), allocatable, target :: pair(:, :, :)
    real(sp), allocatable, target :: gain(:, :)

    call options%set('batch', 5)
    call flat_plan%create(MPI_COMM_WORLD, n(:2), DTFFT_C2C, DTFFT_SINGLE, options)
    s = flat_plan%layout(DTFFT_SPECTRAL)
    allocate (pair(s%lb(1):s%ub(1), s%lb(2):s%ub(2), 2), source=(1.0_sp, 2.0_sp))
    allocate (gain(s%lb(1):s%ub(1), s%lb(2):s%ub(2)), source=3.0_sp)
    call mix%create(flat_plan, 'spectral a; a = 0')
    call mix%create(flat_plan, 'spectral a, b; spectral real gain, unused; number p, q; b = p*gain*a + q*i')
    call mix%run([dtfft_fields(pair), dtfft_field(gain), dtfft_field(c_null_ptr), dtfft_number([2, 5])])
    call expect(all(abs(pair(:, :, 2) - (6, 17)) < 1e-6_sp), 'single precision')
    call mix%destroy()
    call flat_plan%destroy()
  end subroutine

  subroutine interleaved_components()
    type(dtfft_options) :: options
    type(dtfft_plan) :: vector_plan
    type(dtfft_formula) :: swap
    complex(dp), allocatable, target :: vector(:, :, :, :)

    call options%set_layout(DTFFT_PHYSICAL, p%lo, p%hi, components=2)
    call vector_plan%create(MPI_COMM_WORLD, n, DTFFT_C2C, DTFFT_DOUBLE, options)
    allocate (vector(2, p%lo(1):p%hi(1), p%lo(2):p%hi(2), p%lo(3):p%hi(3)))
    vector(1, :, :, :) = (1, 2)
    vector(2, :, :, :) = (3, 4)
    call swap%create(vector_plan, 'physical a, b; old = a; a = b; b = conj(old)')
    call swap%run(dtfft_components(vector))
    call expect(all(abs(vector(1, :, :, :) - (3, 4)) + abs(vector(2, :, :, :) - (1, -2)) < 1e-15_dp), 'components')
    call swap%destroy()
    call vector_plan%destroy()
  end subroutine

  subroutine outlives_its_plan()
    call plan%destroy()
    call formula%run(arguments, stat, message)
    call expect_error('has been destroyed', DTFFT_ERROR_INVALID_STATE)
    call formula%destroy()
    call formula%destroy()
  end subroutine
end program
