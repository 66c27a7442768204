! Runs the 2DECOMP&FFT recipes of examples/recipes, on pencils that are numbered and cut as that library's are.
program fortran_recipes_test
  use, intrinsic :: iso_fortran_env, only: dp => real64
  use mpi_f08
  use dtfft
  use from_2decomp
  implicit none
  integer, parameter :: PHYSICAL_IN_X = 1, PHYSICAL_IN_Z = 3  ! The recipes must compile beside these constants.
  integer, parameter :: peak(3) = [2, 3, 4]
  type(dtfft_plan) :: plan
  integer :: rank, ranks, grid(2), n(3), first(3, 3), last(3, 3), spectrum_first(3, 3), spectrum_last(3, 3), trial, pencil

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  grid = [min(ranks, 2), max(ranks/2, 1)]
  do trial = 1, 2
    n = merge([10, 7, 11], [8, 8, 8], trial == 1)  ! On a cube, a pencil in the wrong order has the right shape.
    call find_pencils(n, first, last)
    call check_format(PHYSICAL_IN_X)
    call check_format(PHYSICAL_IN_Z)
    do pencil = 1, 3
      call check_halo(pencil, [.true., trial == 1, .true.])
    end do
  end do
  call MPI_Finalize()

contains

  subroutine find_pencil(whole, extents, from, to)
    integer, intent(in) :: whole, extents(3)
    integer, intent(out) :: from(3), to(3)
    integer :: cut(2), place(2), shorter(2)
    cut = pack([1, 2, 3], [1, 2, 3] /= whole)
    place = [rank/grid(2), mod(rank, grid(2))]
    shorter = grid - mod(extents(cut), grid)
    from = 1
    to = extents
    from(cut) = 1 + extents(cut)/grid*place + max(place - shorter, 0)
    to(cut) = from(cut) - 1 + extents(cut)/grid + merge(1, 0, place >= shorter)
  end subroutine

  subroutine find_pencils(extents, from, to)
    integer, intent(in) :: extents(3)
    integer, intent(out) :: from(3, 3), to(3, 3)
    integer :: axis
    do axis = 1, 3
      call find_pencil(axis, extents, from(:, axis), to(:, axis))
    end do
  end subroutine

  !> A cosine on the points from:to, which may lie outside the grid.
  function cosine(from, to) result(a)
    integer, intent(in) :: from(3), to(3)
    real(dp) :: a(from(1):to(1), from(2):to(2), from(3):to(3))
    integer :: i, j, k
    do concurrent(i=from(1):to(1), j=from(2):to(2), k=from(3):to(3))
      a(i, j, k) = cos(2*acos(-1.0_dp)*sum(real((peak - 1)*([i, j, k] - 1), dp)/n))
    end do
  end function

  !> Its half spectrum.
  function spectrum(from, to) result(a)
    integer, intent(in) :: from(3), to(3)
    complex(dp) :: a(from(1):to(1), from(2):to(2), from(3):to(3))
    a = 0
    if (all(from <= peak .and. peak <= to)) a(peak(1), peak(2), peak(3)) = 0.5_dp*product(n)
  end function

  subroutine check_format(halved)
    integer, intent(in) :: halved
    real(dp), allocatable, dimension(:, :, :) :: u, moved, expected
    complex(dp), allocatable, dimension(:, :, :) :: u_hat, moved_hat, expected_hat
    integer :: modes(3), ours(3), opposite, axis
    modes = n
    modes(halved) = n(halved)/2 + 1
    call find_pencils(modes, spectrum_first, spectrum_last)
    call plan_like_2decomp(plan, MPI_COMM_WORLD, n, halved == PHYSICAL_IN_Z, first, last, spectrum_first, spectrum_last)
    ours = merge([2, 1, 0], [0, 1, 2], halved == PHYSICAL_IN_Z)
    opposite = 4 - halved

    allocate (u, source=cosine(first(:, halved), last(:, halved)))
    allocate (u_hat, source=0*spectrum(spectrum_first(:, opposite), spectrum_last(:, opposite)))
    call plan%forward(u, u_hat)
    if (any(abs(u_hat - spectrum(spectrum_first(:, opposite), spectrum_last(:, opposite))) > 1e-11_dp)) then
      error stop 'the spectrum is wrong'
    end if

    do axis = 1, 3
      allocate (expected, source=cosine(first(:, axis), last(:, axis)))
      allocate (moved, source=0*expected)
      call plan%transpose(DTFFT_PHYSICAL_X_PENCIL + ours(halved), DTFFT_PHYSICAL_X_PENCIL + ours(axis), u, moved)
      if (any(abs(moved - expected) > 1e-14_dp)) error stop 'a transpose of the field is wrong'

      allocate (expected_hat, source=spectrum(spectrum_first(:, axis), spectrum_last(:, axis)))
      allocate (moved_hat, source=0*expected_hat)
      call plan%transpose(DTFFT_X_PENCIL + ours(opposite), DTFFT_X_PENCIL + ours(axis), u_hat, moved_hat)
      if (any(abs(moved_hat - expected_hat) > 1e-11_dp)) error stop 'a transpose of the spectrum is wrong'
      deallocate (moved, expected, moved_hat, expected_hat)
    end do
    call plan%destroy()
  end subroutine

  !> A periodic axis wraps, also where it lies on one rank. Beyond a wall, nothing is written.
  subroutine check_halo(axis, periodic)
    integer, intent(in) :: axis
    logical, intent(in) :: periodic(3)
    integer, parameter :: level = 2
    real(dp), allocatable, dimension(:, :, :) :: a, expected
    integer :: lo(3), hi(3), lb(3), ub(3)
    lo = first(:, axis)
    hi = last(:, axis)
    lb = lo - merge(0, level, [1, 2, 3] == axis)
    ub = hi + merge(0, level, [1, 2, 3] == axis)
    allocate (a(lb(1):ub(1), lb(2):ub(2), lb(3):ub(3)), source=9.0_dp)
    allocate (expected, source=a)
    a(lo(1):hi(1), lo(2):hi(2), lo(3):hi(3)) = cosine(lo, hi)
    call plan_for_halo(plan, MPI_COMM_WORLD, n, axis, lo, hi, level, periodic)
    call plan%halo(DTFFT_PHYSICAL, DTFFT_HALO_FILL, a)
    call plan%destroy()

    lo = merge(lb, max(lb, 1), periodic)
    hi = merge(ub, min(ub, n), periodic)
    expected(lo(1):hi(1), lo(2):hi(2), lo(3):hi(3)) = cosine(lo, hi)
    if (any(abs(a - expected) > 1e-13_dp)) error stop 'a halo is wrong'
  end subroutine
end program
