!> The options of a plan, as a value that can be copied and needs no destroying.
module dtfft_plan_options
  use dtfft_c_api
  use dtfft_constants
  use dtfft_layouts
  use dtfft_support
  implicit none
  private
  public :: dtfft_options, own_layouts, options_to_c

  !> The layouts that the caller gave, by space.
  type :: own_layouts
    logical :: given(DTFFT_PHYSICAL:DTFFT_PHYSICAL_Z_PENCIL) = .false.
    type(dtfft_layout) :: layout(DTFFT_PHYSICAL:DTFFT_PHYSICAL_Z_PENCIL)
  end type

  type :: dtfft_options
    private
    character(:), allocatable :: settings  !< Keys and values in turn, each ended by a null character.
    type(own_layouts) :: own
    type(c_ptr) :: stream = c_null_ptr
  contains
    procedure, private :: set_text, set_integer, set_integer_64, set_logical, set_logical_64
    procedure, private :: set_stream_pointer, set_stream_integer, set_layout_32, set_layout_64
    generic :: set => set_text, set_integer, set_integer_64, set_logical, set_logical_64
    generic :: set_stream => set_stream_pointer, set_stream_integer
    generic :: set_layout => set_layout_32, set_layout_64
    procedure :: get
  end type

contains

  subroutine set_text(self, key, value, stat, errmsg)
    class(dtfft_options), intent(inout) :: self
    character(*), intent(in) :: key, value
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_ptr) :: trial
    integer(c_int) :: code

    trial = c_null_ptr
    code = c_options_create(trial)
    if (code == DTFFT_SUCCESS) code = c_options_set(trial, to_c(key), to_c(value))
    if (code == DTFFT_SUCCESS) then
      if (.not. allocated(self%settings)) self%settings = ''
      self%settings = self%settings//terminated(to_c(key))//terminated(to_c(value))
    end if
    code = max(code, c_options_destroy(trial))
    call finish(code, stat, errmsg)
  end subroutine

  !> An option as text; empty if it is unset.
  function get(self, key, stat, errmsg) result(text)
    class(dtfft_options), intent(in) :: self
    character(*), intent(in) :: key
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    character(:), allocatable :: text
    type(own_layouts) :: own
    type(c_ptr) :: handle, pointer
    integer(c_int) :: code

    handle = c_null_ptr
    pointer = c_null_ptr
    code = options_to_c(self, handle, own)
    if (code == DTFFT_SUCCESS) code = c_options_get(handle, to_c(key), pointer)
    text = from_c(pointer)
    code = max(code, c_options_destroy(handle))
    call finish(code, stat, errmsg)
  end function

  subroutine set_integer(self, key, value, stat, errmsg)
    class(dtfft_options), intent(inout) :: self
    character(*), intent(in) :: key
    integer(c_int), intent(in) :: value
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call set_text(self, key, decimal(int(value, c_int64_t)), stat, errmsg)
  end subroutine

  subroutine set_integer_64(self, key, value, stat, errmsg)
    class(dtfft_options), intent(inout) :: self
    character(*), intent(in) :: key
    integer(c_int64_t), intent(in) :: value
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call set_text(self, key, decimal(value), stat, errmsg)
  end subroutine

  subroutine set_logical(self, key, value, stat, errmsg)
    class(dtfft_options), intent(inout) :: self
    character(*), intent(in) :: key
    logical(4), intent(in) :: value
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call set_text(self, key, merge('true ', 'false', value), stat, errmsg)
  end subroutine

  subroutine set_logical_64(self, key, value, stat, errmsg)
    class(dtfft_options), intent(inout) :: self
    character(*), intent(in) :: key
    logical(8), intent(in) :: value
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call set_text(self, key, merge('true ', 'false', value), stat, errmsg)
  end subroutine

  subroutine set_stream_pointer(self, stream)
    class(dtfft_options), intent(inout) :: self
    type(c_ptr), intent(in) :: stream
    self%stream = stream
  end subroutine

  !> CUDA Fortran and OpenACC hold a stream in an integer.
  subroutine set_stream_integer(self, stream)
    class(dtfft_options), intent(inout) :: self
    integer(c_intptr_t), intent(in) :: stream
    self%stream = transfer(stream, c_null_ptr)
  end subroutine

  subroutine set_layout_64(self, space, lo, hi, lb, ub, order, stat, errmsg, components)
    class(dtfft_options), intent(inout) :: self
    class(*), intent(in) :: space
    integer(c_int64_t), intent(in) :: lo(:), hi(:)
    integer(c_int64_t), intent(in), optional :: lb(:), ub(:), order(:)
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    class(*), intent(in), optional :: components
    integer, allocatable :: lower(:), upper(:), axes(:)  ! Absent unless allocated.
    if (present(lb)) allocate (lower, source=narrowed(lb))
    if (present(ub)) allocate (upper, source=narrowed(ub))
    if (present(order)) allocate (axes, source=narrowed(order))
    call set_layout_32(self, space, narrowed(lo), narrowed(hi), lower, upper, axes, stat, errmsg, components)
  end subroutine

  !> An index that is too large stays so, and is refused.
  elemental integer function narrowed(index)
    integer(c_int64_t), intent(in) :: index
    narrowed = int(max(min(index, int(huge(narrowed), c_int64_t)), int(-huge(narrowed), c_int64_t)))
  end function

  !> The caller's array for a space owns the global indices lo:hi, has the bounds lb:ub, and has global axis order(d)
  !> along dimension d. Each list has an entry per axis of the plan. With `components`, a dimension of that length comes
  !> before the others.
  subroutine set_layout_32(self, space, lo, hi, lb, ub, order, stat, errmsg, components)
    class(dtfft_options), intent(inout) :: self
    class(*), intent(in) :: space
    integer, intent(in) :: lo(:), hi(:)
    integer, intent(in), optional :: lb(:), ub(:), order(:)
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    class(*), intent(in), optional :: components
    integer :: axes(3), first(3), last(3), lower(3), upper(3), a, which, interleaved
    logical :: lengths_agree

    which = to_c_int(space)
    interleaved = 1
    if (present(components)) interleaved = to_c_int(components)
    lengths_agree = size(lo) == 2 .or. size(lo) == 3
    call take(first, [1, 1, 1], lo)
    call take(last, [1, 1, 1], hi)
    call take(lower, first, lb)
    call take(upper, last, ub)
    call take(axes, [1, 2, 3], order)
    if (which < DTFFT_PHYSICAL .or. which > DTFFT_PHYSICAL_Z_PENCIL) then
      call refuse(decimal(int(which, c_int64_t))//' is not a space. Use DTFFT_PHYSICAL or its like.', stat, errmsg)
    else if (.not. lengths_agree) then
      call refuse('the lists of a layout need two entries each, or three each.', stat, errmsg)
    else if (any([(count(axes == a) /= 1, a=1, 3)])) then
      call refuse('the order of a layout must name each axis once, from 1.', stat, errmsg)
    else if (all(first <= last) .and. any(first < lower .or. last > upper)) then
      call refuse('the owned indices lo:hi of a layout must lie within its bounds lb:ub.', stat, errmsg)
    else if (interleaved < 1) then
      call refuse('a layout needs at least 1 component, not '//decimal(int(interleaved, c_int64_t))//'.', stat, errmsg)
    else
      self%own%given(which) = .true.
      self%own%layout(which) = layout_from_bounds(axes, lower, upper, first, last, interleaved)
      call finish(DTFFT_SUCCESS, stat, errmsg)
    end if

  contains

    subroutine take(three, default, list)
      integer, intent(out) :: three(3)
      integer, intent(in) :: default(3)
      integer, intent(in), optional :: list(:)
      three = default
      if (.not. present(list)) return
      lengths_agree = lengths_agree .and. size(list) == size(lo)
      if (lengths_agree) three(:size(list)) = list
    end subroutine
  end subroutine

  !> Makes the C options, which the caller destroys even after an error.
  integer(c_int) function options_to_c(options, handle, own) result(code)
    type(dtfft_options), intent(in) :: options
    type(c_ptr), intent(inout) :: handle
    type(own_layouts), intent(out) :: own
    integer :: key, value, space

    own = options%own
    code = c_options_create(handle)
    if (code /= DTFFT_SUCCESS) return
    code = c_options_set_stream(handle, options%stream)
    do space = DTFFT_PHYSICAL, DTFFT_PHYSICAL_Z_PENCIL
      if (own%given(space)) code = max(code, c_options_set_layout(handle, space, layout_to_c(own%layout(space))))
    end do
    if (.not. allocated(options%settings)) return
    key = 1
    do while (key < len(options%settings))
      value = key + len(terminated(options%settings(key:)))
      code = max(code, c_options_set(handle, options%settings(key:), options%settings(value:)))
      key = value + len(terminated(options%settings(value:)))
    end do
  end function

  !> The text up to its first null character, with that character.
  pure function terminated(text)
    character(*), intent(in) :: text
    character(index(text, c_null_char)) :: terminated
    terminated = text
  end function
end module
