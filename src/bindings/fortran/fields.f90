!> Arrays on their way to C, whatever their type and rank. generics.cmake writes the specifics for each type.
module dtfft_field_lists
  use dtfft_c_api
  implicit none
  private
  public :: dtfft_field, dtfft_fields, dtfft_components, dtfft_number, field_of
  public :: element_of, element_name, element_bytes, real4, real8, complex4, complex8, address

  !> What an argument is made of. An `address` is a type(c_ptr), of which nothing more is known.
  integer, parameter :: real4 = 0, real8 = 1, complex4 = 2, complex8 = 3, address = 4
  integer, parameter :: element_bytes(0:3) = [4, 8, 8, 16]
  character(*), parameter :: element_name(0:3) = [character(24) :: &
    'single-precision real', 'double-precision real', 'single-precision complex', 'double-precision complex']

  !> Refers to an array, which must have the `target` attribute. Its components are not for programs.
  type :: dtfft_field
    type(c_ptr) :: data = c_null_ptr
    integer :: element = address
    integer :: rank = 0
    integer(c_int64_t) :: size = -1  !< Negative if unknown, as for an assumed-size array.
    integer(c_int64_t) :: extent(15) = 1
    integer(c_int64_t) :: components = 1  !< Of the array whose first dimension it is one index of.
    logical :: contiguous = .true.
    logical :: is_value = .false.  !< It refers to nothing, and holds a formula's number itself.
    real(c_double) :: value = 0
  end type

  !> One field: an array, or the address of GPU memory.
  interface dtfft_field
    module procedure field_real4, field_real8, field_complex4, field_complex8, field_address
  end interface

  !> A field for each index of an array's last dimension.
  interface dtfft_fields
    module procedure fields_real4, fields_real8, fields_complex4, fields_complex8
  end interface

  !> A field for each index of an array's first dimension.
  interface dtfft_components
    module procedure components_real4, components_real8, components_complex4, components_complex8
  end interface

  !> A copy of a value, for a number that a formula only reads. The value may be a constant or an expression.
  interface dtfft_number
    module procedure number_real4, number_real8, number_integer4, number_integer8
  end interface

contains

  include 'field_specifics.inc'

  elemental type(dtfft_field) function number_real8(value) result(number)
    real(c_double), intent(in) :: value
    number%element = real8
    number%size = 1
    number%is_value = .true.
    number%value = value
  end function

  elemental type(dtfft_field) function number_real4(value) result(number)
    real(c_float), intent(in) :: value
    number = number_real8(real(value, c_double))
  end function

  elemental type(dtfft_field) function number_integer4(value) result(number)
    integer(c_int), intent(in) :: value
    number = number_real8(real(value, c_double))
  end function

  elemental type(dtfft_field) function number_integer8(value) result(number)
    integer(c_int64_t), intent(in) :: value
    number = number_real8(real(value, c_double))
  end function

  type(dtfft_field) function field_address(pointer) result(field)
    type(c_ptr), intent(in) :: pointer
    field%data = pointer
  end function

  type(dtfft_field) function field_of(array, element) result(found)
    type(*), intent(in), target :: array(..)
    integer, intent(in) :: element
    type(c_ptr), pointer :: held
    if (element == address) then
      found%data = c_loc(array)
      call c_f_pointer(found%data, held)
      found%data = held
      return
    end if
    found%element = element
    found%rank = rank(array)
    found%size = size(array, kind=c_int64_t)
    found%extent(:found%rank) = shape(array, c_int64_t)
    if (found%size == 0) return
    found%contiguous = is_contiguous(array)
    if (found%contiguous) found%data = c_loc(array)
  end function

  function fields_of(whole) result(list)
    type(dtfft_field), intent(in) :: whole
    type(dtfft_field), allocatable :: list(:)
    type(dtfft_field) :: first
    first = whole
    first%rank = max(whole%rank - 1, 0)
    first%extent(first%rank + 1) = 1
    first%size = product(first%extent)
    list = spaced(first, whole%extent(first%rank + 1), first%size)
  end function

  function components_of(whole) result(list)
    type(dtfft_field), intent(in) :: whole
    type(dtfft_field), allocatable :: list(:)
    type(dtfft_field) :: first
    first = whole
    first%rank = max(whole%rank - 1, 0)
    first%extent = eoshift(whole%extent, 1, 1_c_int64_t)
    first%components = whole%extent(1)
    list = spaced(first, first%components, 1_c_int64_t)
  end function

  !> `count` fields that lie `step` elements apart.
  function spaced(first, count, step) result(list)
    type(dtfft_field), intent(in) :: first
    integer(c_int64_t), intent(in) :: count, step
    type(dtfft_field) :: list(count)
    integer(c_int64_t) :: i
    list = first
    if (.not. c_associated(first%data)) return
    do i = 2, count
      list(i)%data = transfer(transfer(list(i - 1)%data, 0_c_intptr_t) + step*element_bytes(first%element), c_null_ptr)
    end do
  end function

  pure integer function element_of(precision, is_complex)
    integer, intent(in) :: precision
    logical, intent(in) :: is_complex
    element_of = merge(complex4, real4, is_complex) + precision
  end function
end module
