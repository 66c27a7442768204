!> Transforms and the pointwise work between them, as one operation of a plan. docs/formulas.md has the language.
module dtfft_formulas
  use dtfft_array_checks
  use dtfft_c_api
  use dtfft_constants
  use dtfft_field_lists
  use dtfft_plans, only: dtfft_plan, facts_of
  use dtfft_support
  implicit none
  private
  public :: dtfft_formula, dtfft_parameter

  !> One name that a formula declares.
  type :: dtfft_parameter
    character(:), allocatable :: name
    integer(c_int64_t) :: size = 0  !< The elements that it has on this rank.
    integer :: role = DTFFT_ROLE_FIELD
    integer :: space = DTFFT_PHYSICAL  !< Of a field or a table.
    integer :: precision = DTFFT_DOUBLE
    logical :: is_complex = .false., is_read = .false., is_written = .false.
  end type

  !> It has no finalizer, since a copy refers to the same formula.
  type :: dtfft_formula
    private
    type(c_ptr) :: handle = c_null_ptr
    type(plan_facts) :: plan  !< Its handle is valid only while c_formula_plan succeeds.
  contains
    procedure, private :: create_from_text, create_from_lines
    generic :: create => create_from_text, create_from_lines
    procedure :: destroy, run, start, profile, describe, parameters
  end type

contains

  !> A formula that `self` holds already is destroyed first.
  subroutine create_from_text(self, plan, text, stat, errmsg)
    class(dtfft_formula), intent(inout) :: self
    type(dtfft_plan), intent(in) :: plan
    character(*), intent(in) :: text
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    character(*), parameter :: fault = 'the text of the formula holds a null character. Set all of its lines, '// &
                                       'and leave out c_null_char.'
    call self%destroy()
    self%plan = facts_of(plan)
    if (index(text, c_null_char) > 0) then  ! C would drop the rest.
      call finish(c_refuse(self%plan%handle, DTFFT_ERROR_INVALID_ARGUMENT, to_c(fault)), stat, errmsg)
    else
      call finish(c_formula_create(self%plan%handle, to_c(text), self%handle), stat, errmsg)
    end if
  end subroutine

  subroutine create_from_lines(self, plan, lines, stat, errmsg)
    class(dtfft_formula), intent(inout) :: self
    type(dtfft_plan), intent(in) :: plan
    character(*), intent(in) :: lines(:)
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    character(:), allocatable :: text
    integer :: i
    text = ''
    do i = 1, size(lines)
      if (i > 1) text = text//c_new_line
      text = text//trim(lines(i))
    end do
    call create_from_text(self, plan, text, stat, errmsg)
  end subroutine

  subroutine destroy(self)
    class(dtfft_formula), intent(inout) :: self
    call finish(c_formula_destroy(self%handle))
  end subroutine

  subroutine run(self, arguments, stat, errmsg)
    class(dtfft_formula), intent(in) :: self
    type(dtfft_field), intent(in), target :: arguments(:)
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_ptr) :: addresses(size(arguments))
    integer(c_int) :: code
    code = accept(self, .false., arguments, addresses)
    if (code == DTFFT_SUCCESS) code = c_formula_run(self%handle, size(addresses), addresses)
    call finish(code, stat, errmsg)
  end subroutine

  !> The plan's `wait` or `test` does the rest.
  subroutine start(self, arguments, stat, errmsg)
    class(dtfft_formula), intent(in) :: self
    type(dtfft_field), intent(in), target :: arguments(:)
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_ptr) :: addresses(size(arguments))
    integer(c_int) :: code
    code = accept(self, .true., arguments, addresses)
    if (code == DTFFT_SUCCESS) code = c_formula_start(self%handle, size(addresses), addresses)
    call finish(code, stat, errmsg)
  end subroutine

  subroutine profile(self, arguments, text, stat, errmsg)
    class(dtfft_formula), intent(in) :: self
    type(dtfft_field), intent(in), target :: arguments(:)
    character(:), allocatable, intent(out) :: text
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_ptr) :: addresses(size(arguments)), lines
    integer(c_int) :: code
    lines = c_null_ptr
    code = accept(self, .false., arguments, addresses)
    if (code == DTFFT_SUCCESS) code = c_formula_profile(self%handle, size(addresses), addresses, lines)
    call finish(code, stat, errmsg)
    text = from_c(lines)
  end subroutine

  function describe(self, stat, errmsg) result(text)
    class(dtfft_formula), intent(in) :: self
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    character(:), allocatable :: text
    type(c_ptr) :: pointer
    pointer = c_null_ptr
    call finish(c_formula_describe(self%handle, pointer), stat, errmsg)
    text = from_c(pointer)
  end function

  function parameters(self, stat, errmsg) result(list)
    class(dtfft_formula), intent(in) :: self
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(dtfft_parameter), allocatable :: list(:)
    integer(c_int) :: count, i
    count = 0
    call finish(c_formula_parameter_count(self%handle, count), stat, errmsg)
    allocate (list(count))
    do i = 1, count
      call get_parameter(self, i, list(i))
    end do
  end function

  subroutine get_parameter(self, position, declared)
    type(dtfft_formula), intent(in) :: self
    integer, intent(in) :: position
    type(dtfft_parameter), intent(out) :: declared
    type(c_parameter) :: found
    call finish(c_formula_parameter(self%handle, position - 1, found))
    declared%name = from_c(found%name)
    declared%size = found%size
    declared%role = found%role
    declared%space = found%space
    declared%precision = found%precision
    declared%is_complex = found%is_complex /= 0
    declared%is_read = found%is_read /= 0
    declared%is_written = found%is_written /= 0
  end subroutine

  !> Gives the addresses of a call's arguments, or makes the call fail on all ranks. C reports a wrong count.
  integer(c_int) function accept(self, starts, arguments, addresses) result(code)
    type(dtfft_formula), intent(in) :: self
    logical, intent(in) :: starts
    type(dtfft_field), intent(in), target :: arguments(:)
    type(c_ptr), intent(out) :: addresses(:)
    type(dtfft_parameter) :: declared
    character(:), allocatable :: fault
    type(c_ptr) :: plan
    integer(c_int) :: count, i

    addresses = arguments%data
    plan = c_null_ptr
    count = 0
    code = c_formula_plan(self%handle, plan)
    if (code == DTFFT_SUCCESS) code = c_formula_parameter_count(self%handle, count)
    if (count /= size(arguments)) return
    do i = 1, count
      if (arguments(i)%is_value) addresses(i) = c_loc(arguments(i)%value)
      call get_parameter(self, i, declared)
      fault = fault_of_argument(self%plan, arguments(i), declared)
      if (fault == '') cycle
      if (starts) then
        code = c_refuse_start(plan, DTFFT_ERROR_INVALID_ARGUMENT, to_c(fault))
      else
        code = c_refuse(plan, DTFFT_ERROR_INVALID_ARGUMENT, to_c(fault))
      end if
      return
    end do
  end function

  function fault_of_argument(plan, given, declared) result(fault)
    type(plan_facts), intent(in) :: plan
    type(dtfft_field), intent(in) :: given
    type(dtfft_parameter), intent(in) :: declared
    character(:), allocatable :: fault, name
    integer :: element

    fault = ''
    if (given%element == address) return
    name = 'argument '''//declared%name//''''
    element = element_of(declared%precision, declared%is_complex)
    if (given%is_value .and. declared%role /= DTFFT_ROLE_NUMBER) then
      fault = 'the '//name//' is one number, but the formula needs an array there.'
    else if (given%is_value .and. declared%is_written) then
      fault = 'the formula stores into the '//name//', but dtfft_number gives it a copy. '// &
              'Pass dtfft_field of a variable.'
    else if (declared%role == DTFFT_ROLE_FIELD) then
      fault = fault_of(plan, given, declared%space, name, 1, element)
    else if (given%element /= element) then
      fault = 'the '//name//' is '//trim(element_name(given%element))//', but the formula needs '// &
              trim(element_name(element))//'.'
    else if (.not. given%contiguous .or. given%components > 1) then
      fault = 'the '//name//' is an array section that is not contiguous. Copy it into an array of its own.'
    else if (given%size >= 0 .and. given%size < declared%size) then
      fault = 'the '//name//' has '//decimal(given%size)//' elements, but the formula needs '// &
              decimal(declared%size)//'.'
    end if
  end function
end module
