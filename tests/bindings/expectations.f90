!> The checks of the Fortran tests. A test sets `rank`, passes `stat` and `message` to a call, and stops if any failed.
module expectations
  use dtfft
  implicit none
  character(300) :: message
  integer :: rank, stat, failures = 0

contains

  subroutine expect(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    if (holds) return
    print '(a, i0, 2a)', 'rank ', rank, ' failed: ', what
    failures = failures + 1
  end subroutine

  subroutine expect_error(words, code)
    character(*), intent(in) :: words
    integer, intent(in), optional :: code
    integer :: expected
    expected = DTFFT_ERROR_INVALID_ARGUMENT
    if (present(code)) expected = code
    call expect(stat == expected .and. index(message, words) > 0, &
                words//' is not in '//dtfft_error_name(stat)//': '//trim(message))
    message = ''
  end subroutine
end module
