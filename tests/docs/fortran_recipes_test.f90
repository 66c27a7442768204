! Runs the 2DECOMP&FFT recipes of docs/migrating.md, on pencils that are numbered and cut as that library's are.
program fortran_recipes_test
  use, intrinsic :: iso_fortran_env, only: dp => real64
  use mpi_f08
  use dtfft
  use from_2decomp
  implicit none
  integer, parameter :: n(3) = [10, 7, 11], peak(3) = [2, 3, 4]
  type(dtfft_plan) :: plan
  real(dp), allocatable, dimension(:, :, :) :: u, pencil, expected
  integer :: rank, ranks, grid(2), first(3, 3), last(3, 3), lo(3), hi(3), axis

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  grid = [min(ranks, 2), max(ranks/2, 1)]
  do axis = 1, 3
    call find_pencil(axis, n, first(:, axis), last(:, axis))
  end do

  call find_pencil(3, [n(1)/2 + 1, n(2), n(3)], lo, hi)
  call physical_in_x(plan, MPI_COMM_WORLD, n, first, last, lo, hi)
  call fill(u, 1)
  call check_spectrum()
  do axis = 2, 3
    call fill(expected, axis)
    allocate (pencil, mold=expected)
    call plan%transpose(DTFFT_PHYSICAL_X_PENCIL, DTFFT_PHYSICAL_X_PENCIL + axis - 1, u, pencil)
    if (any(abs(pencil - expected) > 1e-14_dp)) error stop 'a transpose is wrong'
    deallocate (pencil)
  end do

  call find_pencil(1, [n(1), n(2), ceiling((n(3) + 1)/2.0)], lo, hi)
  call physical_in_z(plan, MPI_COMM_WORLD, n, first(:, 3), last(:, 3), lo, hi)
  call fill(u, 3)
  call check_spectrum()
  call plan%destroy()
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

  !> A cosine, in the pencil along an axis.
  subroutine fill(a, whole)
    real(dp), allocatable, intent(out) :: a(:, :, :)
    integer, intent(in) :: whole
    integer :: i, j, k
    allocate (a(first(1, whole):last(1, whole), first(2, whole):last(2, whole), first(3, whole):last(3, whole)))
    do concurrent(i=first(1, whole):last(1, whole), j=first(2, whole):last(2, whole), k=first(3, whole):last(3, whole))
      a(i, j, k) = cos(2*acos(-1.0_dp)*sum(real((peak - 1)*([i, j, k] - 1), dp)/n))
    end do
  end subroutine

  subroutine check_spectrum()
    complex(dp) :: u_hat(lo(1):hi(1), lo(2):hi(2), lo(3):hi(3))
    call plan%forward(u, u_hat)
    if (all(lo <= peak .and. peak <= hi)) then
      u_hat(peak(1), peak(2), peak(3)) = u_hat(peak(1), peak(2), peak(3)) - 0.5_dp*product(n)
    end if
    if (any(abs(u_hat) > 1e-11_dp)) error stop 'the spectrum is wrong'
  end subroutine
end program
