!> Whether an array can hold a space of a plan. Each check gives the fault, or nothing. A bad plan or space is left for
!> the C call to report.
module dtfft_array_checks
  use dtfft_c_api
  use dtfft_constants
  use dtfft_field_lists
  use dtfft_layouts
  use dtfft_plan_options, only: own_layouts
  use dtfft_support
  implicit none
  private
  public :: plan_facts, layout_of, property_of, fault_of, fault_of_pair, fault_of_lists

  !> A plan in C, and the bounds of the arrays that its caller has described.
  type :: plan_facts
    type(c_ptr) :: handle = c_null_ptr
    type(own_layouts) :: own
  end type

contains

  !> 0 for a plan that does not exist.
  integer(c_int64_t) function property_of(plan, property) result(value)
    type(plan_facts), intent(in) :: plan
    integer, intent(in) :: property
    if (c_plan_get(plan%handle, property, value) /= DTFFT_SUCCESS) value = 0
  end function

  integer(c_int) function layout_of(plan, space, layout) result(code)
    type(plan_facts), intent(in) :: plan
    integer, intent(in) :: space
    type(dtfft_layout), intent(out) :: layout
    type(c_layout) :: found
    integer :: like

    code = c_plan_layout(plan%handle, space, found)
    if (code /= DTFFT_SUCCESS) return
    like = space
    if (space == DTFFT_SPECTRAL) like = int(property_of(plan, DTFFT_PLAN_SPECTRUM))
    if (space >= DTFFT_PHYSICAL_X_PENCIL) like = space - DTFFT_PHYSICAL_X_PENCIL + DTFFT_X_PENCIL
    layout = layout_from_c(found, like, int(property_of(plan, DTFFT_PLAN_NDIMS)))
    if (plan%own%given(space)) layout = plan%own%layout(space)
    if (plan%own%given(space)) layout%size = found%size  ! The option grow_layouts may have raised it.
  end function

  !> `fields` is how many the array holds, if not the plan's batch, and `own_element` its type, if not the space's.
  function fault_of(plan, array, space, name, fields, own_element) result(fault)
    type(plan_facts), intent(in) :: plan
    type(dtfft_field), intent(in) :: array
    integer, intent(in) :: space
    character(*), intent(in) :: name
    integer, intent(in), optional :: fields, own_element
    character(:), allocatable :: fault
    type(c_layout) :: found
    integer(c_int64_t) :: batch
    integer(c_int) :: is_complex
    integer :: element

    fault = ''
    if (array%element == address) return
    if (c_plan_layout(plan%handle, space, found) /= DTFFT_SUCCESS) return
    if (c_plan_is_complex(plan%handle, space, is_complex) /= DTFFT_SUCCESS) return
    batch = property_of(plan, DTFFT_PLAN_BATCH)
    if (present(fields)) batch = fields
    if (name == 'multiplier') then
      if (property_of(plan, DTFFT_PLAN_REAL_MULTIPLIER) /= 0) is_complex = 0
    end if
    element = element_of(int(property_of(plan, DTFFT_PLAN_PRECISION)), is_complex /= 0)
    if (present(own_element)) element = own_element

    if (array%element /= element) then
      fault = 'the '//name//' is '//trim(element_name(array%element))//', but the plan needs '// &
              trim(element_name(element))//'.'
    else if (.not. array%contiguous) then
      fault = 'the '//name//' is an array section that is not contiguous. Pass the whole array, and describe the '// &
              'part in use with the option ghost or with set_layout.'
    else if (array%size >= 0 .and. array%size < found%size*batch) then
      fault = 'the '//name//' has '//decimal(array%size)//' elements, but the plan needs '// &
              decimal(found%size*batch)//'.'
    else if (batch > 1 .and. found%size > 0 .and. array%size /= found%size*batch .and. ends_in(batch)) then
      fault = 'the fields of the '//name//' lie '//decimal(array%size/batch)//' elements apart, but the plan needs '// &
              decimal(found%size)//'.'
    else if (all(found%count > 0)) then
      fault = fault_of_shape(plan, array, space, name)
    end if

  contains

    logical function ends_in(last)
      integer(c_int64_t), intent(in) :: last
      ends_in = array%rank > property_of(plan, DTFFT_PLAN_NDIMS)
      if (ends_in) ends_in = array%extent(array%rank) == last
    end function
  end function

  !> An array with a dimension for each axis, and perhaps one for the batch, must have the layout's shape. One array may
  !> serve all spaces of an in-place plan, and so may have the shape of any.
  function fault_of_shape(plan, array, space, name) result(fault)
    type(plan_facts), intent(in) :: plan
    type(dtfft_field), intent(in) :: array
    integer, intent(in) :: space
    character(*), intent(in) :: name
    character(:), allocatable :: fault
    type(dtfft_layout) :: layout, other
    type(c_ptr) :: text
    integer :: ndims, another

    fault = ''
    if (layout_of(plan, space, layout) /= DTFFT_SUCCESS) return
    ndims = int(property_of(plan, DTFFT_PLAN_NDIMS))
    if (array%components /= layout%stride(layout%order(1))) then
      if (array%components > 1) fault = 'the '//name//' is one of '//decimal(array%components)// &
        ' components, but its layout has '//decimal(layout%stride(layout%order(1)))//'. Give set_layout their number.'
      return
    end if
    if (array%rank < ndims .or. array%rank > ndims + 1) return
    if (fits(layout)) return
    text = c_null_ptr
    if (c_plan_option(plan%handle, to_c('in_place'), text) /= DTFFT_SUCCESS) return
    if (from_c(text) == 'true') then
      do another = DTFFT_PHYSICAL, DTFFT_PHYSICAL_Z_PENCIL
        if (layout_of(plan, another, other) /= DTFFT_SUCCESS) return
        if (fits(other)) return
      end do
    end if
    fault = 'the '//name//' has the shape '//shape_text(array%extent(:ndims))//', but its layout has '// &
            shape_text(int(layout%ub(:ndims) - layout%lb(:ndims) + 1, c_int64_t))//'. Allocate it with the '// &
            'bounds lb:ub of this plan''s layout, or pass it with one dimension.'

  contains

    !> Whether the elements lie where the layout has them. That leaves out dimensions of 1, and the last one's length.
    logical function fits(wanted)
      type(dtfft_layout), intent(in) :: wanted
      integer(c_int64_t) :: given(ndims), needed(ndims), ones(ndims)
      integer :: leading
      ones = 1
      given = pack(array%extent(:ndims), array%extent(:ndims) > 1, ones)
      needed = wanted%ub(:ndims) - wanted%lb(:ndims) + 1
      leading = count(needed > 1) - 1
      needed = pack(needed, needed > 1, ones)
      fits = given(1) >= wanted%size .or. all(given(:leading) == needed(:leading))
    end function
  end function

  function shape_text(extents) result(text)
    integer(c_int64_t), intent(in) :: extents(:)
    character(:), allocatable :: text
    integer :: d
    text = '('//decimal(extents(1))
    do d = 2, size(extents)
      text = text//', '//decimal(extents(d))
    end do
    text = text//')'
  end function

  function fault_of_pair(plan, in, from, out, to, fields) result(fault)
    type(plan_facts), intent(in) :: plan
    type(dtfft_field), intent(in) :: in, out
    integer, intent(in) :: from, to
    integer, intent(in), optional :: fields
    character(:), allocatable :: fault
    fault = fault_of(plan, with_room_of(in, out), from, 'input', fields)
    if (fault == '') fault = fault_of(plan, with_room_of(out, in), to, 'output', fields)
  end function

  function fault_of_lists(plan, in, from, out, to) result(fault)
    type(plan_facts), intent(in) :: plan
    type(dtfft_field), intent(in) :: in(:), out(:)
    integer, intent(in) :: from, to
    character(:), allocatable :: fault
    integer :: i
    fault = ''
    if (size(in) /= size(out)) fault = 'there are '//decimal(size(in, kind=c_int64_t))//' inputs but '// &
                                       decimal(size(out, kind=c_int64_t))//' outputs. Give as many of each.'
    do i = 1, size(in)
      if (fault == '') fault = fault_of_pair(plan, in(i), from, out(i), to, 1)
    end do
  end function

  !> In place, one of two views of the same memory may cover less of it than the other.
  type(dtfft_field) function with_room_of(array, other) result(whole)
    type(dtfft_field), intent(in) :: array, other
    whole = array
    if (array%size < 0 .or. other%size < 0 .or. .not. c_associated(array%data, other%data)) return
    whole%size = max(array%size, other%size*element_bytes(other%element)/element_bytes(array%element))
  end function
end module
