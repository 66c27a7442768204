!> Strings, integers and errors on their way to and from C.
!>
!> An argument of class(*) is an integer or a logical of either kind, so that programs which are compiled with 8-byte
!> default integers can use the module as it is.
module dtfft_support
  use dtfft_c_api
  use dtfft_constants
  implicit none
  private
  public :: to_c, from_c, to_c_int, assign_from_c, decimal, finish, refuse

contains

  pure function to_c(text)
    character(*), intent(in) :: text
    character(len_trim(text) + 1, c_char) :: to_c
    to_c = trim(text)//c_null_char
  end function

  function from_c(pointer) result(text)
    type(c_ptr), intent(in) :: pointer
    character(:), allocatable :: text
    character(kind=c_char), pointer :: letters(:)
    text = ''
    if (.not. c_associated(pointer)) return
    call c_f_pointer(pointer, letters, [c_strlen(pointer)])
    text = transfer(letters, repeat(' ', size(letters)))
  end function

  !> What an int cannot hold becomes -1, which no call takes.
  integer(c_int) function to_c_int(value) result(number)
    class(*), intent(in) :: value
    select type (value)
    type is (integer(c_int))
      number = value
    type is (integer(c_int64_t))
      number = int(merge(value, -1_c_int64_t, abs(value) <= huge(number)), c_int)
    type is (logical(4))
      number = merge(1, 0, value)
    type is (logical(8))
      number = merge(1, 0, value)
    class default
      error stop 'dtfft: an argument that should be an integer or a logical of 4 or 8 bytes is not.'
    end select
  end function

  subroutine assign_from_c(variable, number)
    class(*), intent(inout) :: variable
    integer(c_int), intent(in) :: number
    select type (variable)
    type is (integer(c_int))
      variable = number
    type is (integer(c_int64_t))
      variable = number
    type is (logical(4))
      variable = number /= 0
    type is (logical(8))
      variable = number /= 0
    class default
      error stop 'dtfft: an argument that should be an integer or a logical of 4 or 8 bytes is not.'
    end select
  end subroutine

  pure function decimal(number) result(text)
    integer(c_int64_t), intent(in) :: number
    character(:), allocatable :: text
    character(20) :: digits
    write (digits, '(i0)') number
    text = trim(digits)
  end function

  !> Ends a call with the result of the C API. Without `stat`, an error stops the program.
  subroutine finish(code, stat, errmsg)
    integer(c_int), intent(in) :: code
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    if (code /= DTFFT_SUCCESS) call refuse(from_c(c_last_error()), stat, errmsg)
    if (present(stat)) call assign_from_c(stat, code)
  end subroutine

  !> Ends a call with an error that Fortran alone can see.
  subroutine refuse(message, stat, errmsg)
    character(*), intent(in) :: message
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    if (.not. present(stat)) error stop 'dtfft: '//message
    call assign_from_c(stat, DTFFT_ERROR_INVALID_ARGUMENT)
    if (present(errmsg)) errmsg = message
  end subroutine
end module
