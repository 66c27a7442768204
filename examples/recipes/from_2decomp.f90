!> Plans that work on the pencils of a code for 2DECOMP&FFT.
module from_2decomp
  use dtfft
  use mpi_f08, only: MPI_Comm
  implicit none
contains
  !> The columns of `first` are the xst, yst and zst of the real field's decomp_info, and those of `last` are its xen,
  !> yen and zen. `halves_z` is false for PHYSICAL_IN_X, where the spectrum's come from a decomp_info of
  !> (nx/2+1, ny, nz). It is true for PHYSICAL_IN_Z, where that size is (nx, ny, nz/2+1). The plan then takes the axes
  !> in reverse, so transpose_x_to_y goes from DTFFT_PHYSICAL_Z_PENCIL to DTFFT_PHYSICAL_Y_PENCIL.
  subroutine plan_like_2decomp(plan, comm, n, halves_z, first, last, spectrum_first, spectrum_last)
    type(dtfft_plan), intent(inout) :: plan
    type(MPI_Comm), intent(in) :: comm
    integer, intent(in) :: n(3), first(3, 3), last(3, 3), spectrum_first(3, 3), spectrum_last(3, 3)
    logical, intent(in) :: halves_z
    type(dtfft_options) :: options
    integer :: order(3), axis, yours
    order = merge([3, 2, 1], [1, 2, 3], halves_z)
    do axis = 1, 3
      yours = order(axis)
      call options%set_layout(DTFFT_PHYSICAL_X_PENCIL + axis - 1, first(:, yours), last(:, yours), order=order)
      call options%set_layout(DTFFT_X_PENCIL + axis - 1, spectrum_first(:, yours), spectrum_last(:, yours), order=order)
    end do
    call options%set_layout(DTFFT_PHYSICAL, first(:, order(1)), last(:, order(1)), order=order)
    call options%set_layout(DTFFT_SPECTRAL, spectrum_first(:, order(3)), spectrum_last(:, order(3)), order=order)
    call plan%create(comm, n(order), DTFFT_R2C, DTFFT_DOUBLE, options)
  end subroutine

  !> For plan%halo(DTFFT_PHYSICAL, DTFFT_HALO_FILL, a), where `a` is a pencil along `axis` that owns first:last.
  !> Like the arrays that update_halo returns, it has no ghost cells along its own axis.
  subroutine plan_for_halo(plan, comm, n, axis, first, last, level, periodic)
    type(dtfft_plan), intent(inout) :: plan
    type(MPI_Comm), intent(in) :: comm
    integer, intent(in) :: n(3), axis, first(3), last(3), level
    logical, intent(in) :: periodic(3)
    type(dtfft_options) :: options
    integer :: ghost(3)
    character(40) :: list
    ghost = merge(0, level, [1, 2, 3] == axis)
    write (list, '(i0, 2(",", i0))') ghost
    call options%set('ghost', trim(list))
    write (list, '(i0, 2(",", i0))') merge(1, 0, periodic)
    call options%set('periodic', trim(list))
    call options%set('transforms', 'none,none,none')
    call options%set_layout(DTFFT_PHYSICAL, first, last, first - ghost, last + ghost)
    call plan%create(comm, n, DTFFT_R2R, DTFFT_DOUBLE, options)
  end subroutine
end module
