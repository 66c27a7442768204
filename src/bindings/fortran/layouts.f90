!> A rank's part of a field, as the bounds of a Fortran array.
module dtfft_layouts
  use dtfft_c_api
  use dtfft_constants
  implicit none
  private
  public :: dtfft_layout, dtfft_wavenumber, dtfft_half_spectrum_weight, dtfft_as_complex
  public :: layout_from_c, layout_from_bounds, layout_to_c

  !> Global indices start at 1.
  type :: dtfft_layout
    integer :: order(3) = [1, 2, 3]  !< The global axis along each dimension of the array.
    integer :: lb(3) = 1, ub(3) = 0  !< By dimension: the bounds to allocate, with ghost cells and padding.
    integer :: lo(3) = 1, hi(3) = 0  !< By dimension: the indices that the rank owns.
    integer :: start(3) = 1, count(3) = 0  !< The same by global axis.
    integer(c_int64_t) :: stride(3) = 0  !< By global axis.
    integer(c_int64_t) :: offset = 0  !< Elements before the one at `start`.
    integer(c_int64_t) :: size = 0  !< Elements of one field. The fields of a batch lie this far apart.
  contains
    procedure, private :: at_32, at_64
    generic :: at => at_32, at_64
  end type

  !> The memory of a real array as complex numbers, for transforms in place.
  interface dtfft_as_complex
    module procedure as_complex4, as_complex8
  end interface

  !> The wavenumber at `index`, from 1, of a Fourier axis with `n` slots. On the halved x axis, `n` is the full length.
  interface dtfft_wavenumber
    module procedure wavenumber_32, wavenumber_32_64, wavenumber_64_32, wavenumber_64
  end interface

  !> How often the mode at `x`, from 1, of a half spectrum counts in a sum over the full one: 1 or 2.
  interface dtfft_half_spectrum_weight
    module procedure weight_32, weight_32_64, weight_64_32, weight_64
  end interface

contains

  !> The position of global (x, y, z) in an array of one dimension that starts at 1.
  elemental integer(c_int64_t) function at_64(self, x, y, z) result(at)
    class(dtfft_layout), intent(in) :: self
    integer(c_int64_t), intent(in) :: x, y
    integer(c_int64_t), intent(in), optional :: z
    at = 1 + self%offset + (x - self%start(1))*self%stride(1) + (y - self%start(2))*self%stride(2)
    if (present(z)) at = at + (z - self%start(3))*self%stride(3)
  end function

  elemental integer(c_int64_t) function at_32(self, x, y, z) result(at)
    class(dtfft_layout), intent(in) :: self
    integer(c_int), intent(in) :: x, y
    integer(c_int), intent(in), optional :: z
    at = at_64(self, int(x, c_int64_t), int(y, c_int64_t))
    if (present(z)) at = at + (z - self%start(3))*self%stride(3)
  end function

  elemental integer(c_int64_t) function wavenumber_64(index, n) result(k)
    integer(c_int64_t), intent(in) :: index, n
    k = merge(index - 1, index - 1 - n, index - 1 <= n/2)
  end function

  elemental integer(c_int) function wavenumber_32(index, n) result(k)
    integer(c_int), intent(in) :: index
    integer(c_int), intent(in) :: n
    k = int(wavenumber_64(int(index, c_int64_t), int(n, c_int64_t)), c_int)
  end function

  elemental integer(c_int) function wavenumber_32_64(index, n) result(k)
    integer(c_int), intent(in) :: index
    integer(c_int64_t), intent(in) :: n
    k = int(wavenumber_64(int(index, c_int64_t), int(n, c_int64_t)), c_int)
  end function

  elemental integer(c_int64_t) function wavenumber_64_32(index, n) result(k)
    integer(c_int64_t), intent(in) :: index
    integer(c_int), intent(in) :: n
    k = int(wavenumber_64(int(index, c_int64_t), int(n, c_int64_t)), c_int64_t)
  end function

  elemental integer(c_int64_t) function weight_64(x, nx) result(weight)
    integer(c_int64_t), intent(in) :: x, nx
    weight = merge(1, 2, x == 1 .or. x - 1 == nx - (x - 1))
  end function

  elemental integer(c_int) function weight_32(x, nx) result(weight)
    integer(c_int), intent(in) :: x
    integer(c_int), intent(in) :: nx
    weight = int(weight_64(int(x, c_int64_t), int(nx, c_int64_t)), c_int)
  end function

  elemental integer(c_int) function weight_32_64(x, nx) result(weight)
    integer(c_int), intent(in) :: x
    integer(c_int64_t), intent(in) :: nx
    weight = int(weight_64(int(x, c_int64_t), int(nx, c_int64_t)), c_int)
  end function

  elemental integer(c_int64_t) function weight_64_32(x, nx) result(weight)
    integer(c_int64_t), intent(in) :: x
    integer(c_int), intent(in) :: nx
    weight = int(weight_64(int(x, c_int64_t), int(nx, c_int64_t)), c_int64_t)
  end function

  !> `like` is the space whose usual order settles what the strides leave open, as along an axis of one element.
  pure type(dtfft_layout) function layout_from_c(given, like, ndims) result(layout)
    type(c_layout), intent(in) :: given
    integer, intent(in) :: like, ndims
    integer(c_int64_t) :: step(4), rest
    integer :: d

    layout = dtfft_layout(start=int(given%start + 1), count=int(given%count), stride=given%stride, &
                          offset=given%offset, size=given%size)
    layout%order = memory_order(given, like, ndims)
    layout%lo = layout%start(layout%order)
    layout%hi = layout%lo + layout%count(layout%order) - 1
    layout%lb = layout%lo
    layout%ub = layout%hi
    if (given%size == 0) return

    step(:3) = max(given%stride(layout%order), 1_c_int64_t)
    step(ndims + 1) = given%size
    rest = given%offset
    do d = ndims, 1, -1
      layout%lb(d) = layout%lo(d) - int(rest/step(d))
      layout%ub(d) = layout%lb(d) + int((step(d + 1) - 1)/step(d))
      rest = mod(rest, step(d))
    end do
  end function

  pure function memory_order(given, like, ndims) result(order)
    type(c_layout), intent(in) :: given
    integer, intent(in) :: like, ndims
    integer :: order(3), pass, d
    integer(c_int64_t) :: reach(3)

    order = [1, 2, 3]
    if (like == DTFFT_Y_PENCIL) order = [2, 1, 3]
    if (like == DTFFT_Z_PENCIL .and. ndims == 3) order = [3, 1, 2]
    ! Of two axes with one stride, the faster is the one with a single element.
    reach = 2*given%stride + merge(1, 0, given%count > 1)
    do pass = 1, 2
      do d = 1, ndims - 1
        if (reach(order(d)) > reach(order(d + 1))) order(d:d + 1) = order([d + 1, d])
      end do
    end do
  end function

  !> The layout of an array with the bounds lb:ub, which owns lo:hi. All are by dimension.
  pure type(dtfft_layout) function layout_from_bounds(order, lb, ub, lo, hi, components) result(layout)
    integer, intent(in) :: order(3), lb(3), ub(3), lo(3), hi(3), components
    integer(c_int64_t) :: extent(3), step(3)
    extent = max(int(ub, c_int64_t) - lb + 1, 0_c_int64_t)
    step = components*max([1_c_int64_t, extent(1), extent(1)*extent(2)], 1_c_int64_t)
    layout = dtfft_layout(order, lb, ub, lo, hi, size=components*product(extent))
    if (layout%size > 0) layout%offset = sum((lo - lb)*step)
    layout%start(order) = lo
    layout%count(order) = max(hi - lo + 1, 0)
    layout%stride(order) = step
  end function

  pure type(c_layout) function layout_to_c(layout)
    type(dtfft_layout), intent(in) :: layout
    layout_to_c = c_layout(layout%start - 1, layout%count, layout%stride, layout%offset, layout%size)
  end function

  function as_complex4(array) result(view)
    real(c_float), target :: array(..)
    complex(c_float), pointer, contiguous :: view(:)
    call c_f_pointer(start_of(array), view, [size(array, kind=c_int64_t)/2])
  end function

  function as_complex8(array) result(view)
    real(c_double), target :: array(..)
    complex(c_double), pointer, contiguous :: view(:)
    call c_f_pointer(start_of(array), view, [size(array, kind=c_int64_t)/2])
  end function

  type(c_ptr) function start_of(array)
    type(*), target :: array(..)
    complex(c_double), target, save :: nothing
    start_of = c_loc(nothing)
    if (size(array, kind=c_int64_t) == 0) return
    if (.not. is_contiguous(array)) error stop 'dtfft: dtfft_as_complex needs a contiguous array.'
    start_of = c_loc(array)
  end function
end module
