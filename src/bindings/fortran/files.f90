!> Distributed fields in HDF5 files. All calls are collective. See plans.f90 for the procedures that end in _buffers.
module dtfft_files
  use mpi_f08, only: MPI_Comm
  use dtfft_array_checks
  use dtfft_c_api
  use dtfft_constants
  use dtfft_field_lists
  use dtfft_plans
  use dtfft_support
  implicit none
  private
  public :: dtfft_file

  integer, parameter :: most_axes = 32  ! HDF5's own limit.

  type :: dtfft_file
    private
    type(c_ptr) :: handle = c_null_ptr
  contains
    procedure, private :: open_f08, open_integer, create_f08, create_integer
    procedure, private :: set_integer, set_integer_64, set_real, set_text
    procedure, private :: get_integer, get_integer_64, get_real, get_text
    generic :: open => open_f08, open_integer
    generic :: create => create_f08, create_integer
    generic :: set_attribute => set_integer, set_integer_64, set_real, set_text
    generic :: get_attribute => get_integer, get_integer_64, get_real, get_text
    procedure :: commit, close, dims, variable, sources
    include 'file_bindings.inc'
  end type

contains

  include 'file_specifics.inc'

  subroutine open_f08(self, comm, name, stat, errmsg)
    class(dtfft_file), intent(inout) :: self
    type(MPI_Comm), intent(in) :: comm
    character(*), intent(in) :: name
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call open_integer(self, comm%MPI_VAL, name, stat, errmsg)
  end subroutine

  subroutine open_integer(self, comm, name, stat, errmsg)
    class(dtfft_file), intent(inout) :: self
    integer, intent(in) :: comm
    character(*), intent(in) :: name
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call self%close()
    call finish(c_file_open_f(comm, to_c(name), self%handle), stat, errmsg)
  end subroutine

  !> Begins a new file. It replaces an old one only if it has all of that one's datasets. With `append` it keeps what the
  !> old one holds. With replace=.true. it replaces any file, and with replace=.false. none.
  subroutine create_f08(self, comm, name, replace, stat, errmsg, append)
    class(dtfft_file), intent(inout) :: self
    type(MPI_Comm), intent(in) :: comm
    character(*), intent(in) :: name
    class(*), intent(in), optional :: replace, append
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call create_integer(self, comm%MPI_VAL, name, replace, stat, errmsg, append)
  end subroutine

  subroutine create_integer(self, comm, name, replace, stat, errmsg, append)
    class(dtfft_file), intent(inout) :: self
    integer, intent(in) :: comm
    character(*), intent(in) :: name
    class(*), intent(in), optional :: replace, append
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(c_int), parameter :: contradiction = -1  ! C refuses it on all ranks.
    integer(c_int) :: existing, code
    logical :: appends
    call self%close()
    appends = .false.
    if (present(append)) appends = to_c_int(append) /= 0
    existing = DTFFT_EXISTING_KEEP_DATASETS
    if (present(replace)) existing = merge(DTFFT_EXISTING_REPLACE, DTFFT_EXISTING_REFUSE, to_c_int(replace) /= 0)
    if (appends) existing = merge(contradiction, DTFFT_EXISTING_APPEND, existing == DTFFT_EXISTING_REPLACE)
    code = c_file_begin_f(comm, to_c(name), existing, self%handle)
    if (existing == contradiction) then
      call refuse('append keeps what the file holds, and replace does not. Give one of them.', stat, errmsg)
    else
      call finish(code, stat, errmsg)
    end if
  end subroutine

  !> Gives a new file its name, and closes it.
  subroutine commit(self, stat, errmsg)
    class(dtfft_file), intent(inout) :: self
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call finish(c_file_commit(self%handle), stat, errmsg)
    call self%close()
  end subroutine

  subroutine close(self)
    class(dtfft_file), intent(inout) :: self
    call finish(c_file_close(self%handle))
  end subroutine

  !> The sizes of a dataset, x first.
  function dims(self, path, stat, errmsg)
    class(dtfft_file), intent(in) :: self
    character(*), intent(in) :: path
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(c_int64_t), allocatable :: dims(:)
    integer(c_int64_t) :: found(most_axes)
    integer(c_int) :: ndims
    ndims = 0
    call finish(c_file_dims(self%handle, to_c(path), size(found), found, ndims), stat, errmsg)
    dims = found(:ndims)
  end function

  !> The sizes of a netCDF variable, x first, and a line for each convention that applies to it.
  subroutine variable(self, path, dims, applied, stat, errmsg)
    class(dtfft_file), intent(in) :: self
    character(*), intent(in) :: path
    integer(c_int64_t), allocatable, intent(out) :: dims(:)
    character(:), allocatable, intent(out), optional :: applied
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(c_int64_t) :: found(most_axes)
    integer(c_int) :: ndims
    type(c_ptr) :: text
    ndims = 0
    text = c_null_ptr
    call finish(c_file_variable(self%handle, to_c(path), size(found), found, ndims, text), stat, errmsg)
    dims = found(:ndims)
    if (present(applied)) applied = from_c(text)
  end subroutine

  !> A line for each file that this file's data comes from.
  function sources(self, stat, errmsg)
    class(dtfft_file), intent(in) :: self
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    character(:), allocatable :: sources
    type(c_ptr) :: text
    text = c_null_ptr
    call finish(c_file_sources(self%handle, text), stat, errmsg)
    sources = from_c(text)
  end function

  subroutine read_buffers(self, path, plan, space, field, non_finite, stat, errmsg)
    class(dtfft_file), intent(in) :: self
    character(*), intent(in) :: path
    type(dtfft_plan), intent(in) :: plan
    integer, intent(in) :: space
    type(dtfft_field), intent(in) :: field
    integer(c_int64_t), intent(out), optional :: non_finite
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    character(:), allocatable :: fault
    integer(c_int64_t) :: count
    count = 0
    fault = fault_of(facts_of(plan), field, space, 'field')
    if (fault /= '') then
      call agree(self, fault, stat, errmsg)
    else
      call finish(c_file_read(self%handle, to_c(path), handle_of(plan), space, field%data, count), stat, errmsg)
    end if
    if (present(non_finite)) non_finite = count
  end subroutine

  subroutine read_variable_buffers(self, path, plan, space, field, fill, missing, non_finite, stat, errmsg)
    class(dtfft_file), intent(in) :: self
    character(*), intent(in) :: path
    type(dtfft_plan), intent(in) :: plan
    integer, intent(in) :: space
    type(dtfft_field), intent(in) :: field
    real(c_double), intent(in) :: fill
    integer(c_int64_t), intent(out), optional :: missing, non_finite
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    character(:), allocatable :: fault
    integer(c_int64_t) :: counts(2)
    counts = 0
    fault = fault_of(facts_of(plan), field, space, 'field')
    if (fault /= '') then
      call agree(self, fault, stat, errmsg)
    else
      call finish(c_file_read_variable(self%handle, to_c(path), handle_of(plan), space, field%data, fill, counts(1), &
                                       counts(2)), stat, errmsg)
    end if
    if (present(missing)) missing = counts(1)
    if (present(non_finite)) non_finite = counts(2)
  end subroutine

  subroutine write_buffers(self, path, plan, space, values, stat, errmsg)
    class(dtfft_file), intent(in) :: self
    character(*), intent(in) :: path
    type(dtfft_plan), intent(in) :: plan
    integer, intent(in) :: space
    type(dtfft_field), intent(in) :: values
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    character(:), allocatable :: fault
    fault = fault_of(facts_of(plan), values, space, 'field')
    if (fault /= '') then
      call agree(self, fault, stat, errmsg)
    else
      call finish(c_file_write(self%handle, to_c(path), handle_of(plan), space, values%data), stat, errmsg)
    end if
  end subroutine

  subroutine set_integer(self, name, value, object, stat, errmsg)
    class(dtfft_file), intent(in) :: self
    character(*), intent(in) :: name
    integer(c_int), intent(in) :: value
    character(*), intent(in), optional :: object
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call set_integer_64(self, name, int(value, c_int64_t), object, stat, errmsg)
  end subroutine

  subroutine set_integer_64(self, name, value, object, stat, errmsg)
    class(dtfft_file), intent(in) :: self
    character(*), intent(in) :: name
    integer(c_int64_t), intent(in) :: value
    character(*), intent(in), optional :: object
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call finish(c_file_set_integers(self%handle, owner(object), to_c(name), 1, [value]), stat, errmsg)
  end subroutine

  subroutine set_real(self, name, value, object, stat, errmsg)
    class(dtfft_file), intent(in) :: self
    character(*), intent(in) :: name
    real(c_double), intent(in) :: value
    character(*), intent(in), optional :: object
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call finish(c_file_set_reals(self%handle, owner(object), to_c(name), 1, [value]), stat, errmsg)
  end subroutine

  subroutine set_text(self, name, value, object, stat, errmsg)
    class(dtfft_file), intent(in) :: self
    character(*), intent(in) :: name, value
    character(*), intent(in), optional :: object
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    if (index(value(:verify(value, ' '//c_null_char, back=.true.)), c_null_char) > 0) then
      call agree(self, "the attribute '"//trim(name)//"' has a null character, where HDF5 would end it.", stat, errmsg)
    else
      call finish(c_file_set_text(self%handle, owner(object), to_c(name), to_c(value)), stat, errmsg)
    end if
  end subroutine

  subroutine get_integer(self, name, value, object, stat, errmsg)
    class(dtfft_file), intent(in) :: self
    character(*), intent(in) :: name
    integer(c_int), intent(out) :: value
    character(*), intent(in), optional :: object
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(c_int64_t) :: found(1)
    integer(c_int) :: code
    found = 0
    code = c_file_get_integers(self%handle, owner(object), to_c(name), 1, found)
    value = int(found(1))
    if (code /= DTFFT_SUCCESS) then
      call finish(code, stat, errmsg)
    else if (value /= found(1)) then
      call agree(self, "the attribute '"//trim(name)//"' is "//decimal(found(1))// &
                 ', which a default integer cannot hold.', stat, errmsg)
    else
      call agree(self, '', stat, errmsg)
    end if
  end subroutine

  subroutine get_integer_64(self, name, value, object, stat, errmsg)
    class(dtfft_file), intent(in) :: self
    character(*), intent(in) :: name
    integer(c_int64_t), intent(out) :: value
    character(*), intent(in), optional :: object
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(c_int64_t) :: found(1)
    found = 0
    call finish(c_file_get_integers(self%handle, owner(object), to_c(name), 1, found), stat, errmsg)
    value = found(1)
  end subroutine

  subroutine get_real(self, name, value, object, stat, errmsg)
    class(dtfft_file), intent(in) :: self
    character(*), intent(in) :: name
    real(c_double), intent(out) :: value
    character(*), intent(in), optional :: object
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    real(c_double) :: found(1)
    found = 0
    call finish(c_file_get_reals(self%handle, owner(object), to_c(name), 1, found), stat, errmsg)
    value = found(1)
  end subroutine

  subroutine get_text(self, name, value, object, stat, errmsg)
    class(dtfft_file), intent(in) :: self
    character(*), intent(in) :: name
    character(:), allocatable, intent(out) :: value
    character(*), intent(in), optional :: object
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_ptr) :: pointer
    pointer = c_null_ptr
    call finish(c_file_get_text(self%handle, owner(object), to_c(name), pointer), stat, errmsg)
    value = from_c(pointer)
  end subroutine

  !> A fault that Fortran alone can see becomes an error on all ranks.
  subroutine agree(self, fault, stat, errmsg)
    class(dtfft_file), intent(in) :: self
    character(*), intent(in) :: fault
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call finish(c_file_agree(self%handle, to_c(fault)), stat, errmsg)
  end subroutine

  pure type(c_ptr) function handle_of(plan)
    type(dtfft_plan), intent(in) :: plan
    type(plan_facts) :: facts
    facts = facts_of(plan)
    handle_of = facts%handle
  end function

  pure function owner(object)
    character(*), intent(in), optional :: object
    character(:, c_char), allocatable :: owner
    owner = to_c('/')
    if (present(object)) owner = to_c(object)
  end function
end module
