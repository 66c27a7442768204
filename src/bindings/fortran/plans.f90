!> The plan. Its calls that take arrays are generic: generics.cmake writes a specific for each type, which passes
!> the arrays to a procedure here. It also writes the forward and the backward form of each transform.
module dtfft_plans
  use mpi_f08, only: MPI_Comm
  use dtfft_array_checks
  use dtfft_c_api
  use dtfft_constants
  use dtfft_field_lists
  use dtfft_layouts
  use dtfft_plan_options
  use dtfft_support
  implicit none
  private
  public :: dtfft_plan, facts_of

  !> It has no finalizer, since a copy refers to the same plan.
  type :: dtfft_plan
    private
    type(plan_facts) :: facts
  contains
    procedure, private :: create_f08, create_integer, create_f08_64, create_integer_64
    generic :: create => create_f08, create_integer, create_f08_64, create_integer_64
    procedure :: destroy, layout, extents, get, option, describe
    procedure :: transpose_many, convolve_many, halo_many
    procedure :: prepare_transpose, prepare_convolve, prepare_halo, wait, test, synchronize
    procedure :: allocate => allocate_memory, allocate_bytes, free => free_memory
    include 'plan_bindings.inc'
  end type

  !> By direction, the spaces of a transform's input and output.
  integer, parameter :: source(c_forward:c_backward) = [DTFFT_PHYSICAL, DTFFT_SPECTRAL]
  integer, parameter :: destination(c_forward:c_backward) = [DTFFT_SPECTRAL, DTFFT_PHYSICAL]

contains

  include 'plan_specifics.inc'

  subroutine create_f08(self, comm, dims, kind, precision, options, stat, errmsg, like)
    class(dtfft_plan), intent(inout) :: self
    type(MPI_Comm), intent(in) :: comm
    integer(c_int), intent(in) :: dims(:)
    class(*), intent(in) :: kind, precision
    type(dtfft_options), intent(in), optional :: options
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(dtfft_plan), intent(in), optional :: like
    call create_integer_64(self, comm%MPI_VAL, int(dims, c_int64_t), kind, precision, options, stat, errmsg, like)
  end subroutine

  subroutine create_integer(self, comm, dims, kind, precision, options, stat, errmsg, like)
    class(dtfft_plan), intent(inout) :: self
    integer, intent(in) :: comm
    integer(c_int), intent(in) :: dims(:)
    class(*), intent(in) :: kind, precision
    type(dtfft_options), intent(in), optional :: options
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(dtfft_plan), intent(in), optional :: like
    call create_integer_64(self, comm, int(dims, c_int64_t), kind, precision, options, stat, errmsg, like)
  end subroutine

  subroutine create_f08_64(self, comm, dims, kind, precision, options, stat, errmsg, like)
    class(dtfft_plan), intent(inout) :: self
    type(MPI_Comm), intent(in) :: comm
    integer(c_int64_t), intent(in) :: dims(:)
    class(*), intent(in) :: kind, precision
    type(dtfft_options), intent(in), optional :: options
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(dtfft_plan), intent(in), optional :: like
    call create_integer_64(self, comm%MPI_VAL, dims, kind, precision, options, stat, errmsg, like)
  end subroutine

  !> A plan that `self` holds already is destroyed first.
  subroutine create_integer_64(self, comm, dims, kind, precision, options, stat, errmsg, like)
    class(dtfft_plan), intent(inout) :: self
    integer, intent(in) :: comm
    integer(c_int64_t), intent(in) :: dims(:)
    class(*), intent(in) :: kind, precision
    type(dtfft_options), intent(in), optional :: options
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(dtfft_plan), intent(in), optional :: like
    type(own_layouts) :: own
    type(c_ptr) :: settings
    integer(c_int) :: code

    settings = c_null_ptr
    if (present(options)) then
      code = options_to_c(options, settings, own)
    else
      code = c_options_create(settings)
    end if
    if (present(like)) code = max(code, c_options_set_like(settings, like%facts%handle))
    call self%destroy()
    self%facts%own = own
    if (code == DTFFT_SUCCESS) then
      code = c_plan_create_f(comm, size(dims), dims, to_c_int(kind), to_c_int(precision), settings, self%facts%handle)
    else
      code = c_plan_refuse_f(comm, code, to_c(from_c(c_last_error())))
    end if
    call finish(max(code, c_options_destroy(settings)), stat, errmsg)
  end subroutine

  subroutine destroy(self)
    class(dtfft_plan), intent(inout) :: self
    call finish(c_plan_destroy(self%facts%handle))
    self%facts%own%given = .false.
  end subroutine

  type(dtfft_layout) function layout(self, space, stat, errmsg)
    class(dtfft_plan), intent(in) :: self
    class(*), intent(in) :: space
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call finish(layout_of(self%facts, to_c_int(space), layout), stat, errmsg)
  end function

  !> The global sizes of a space; the third is 1 in 2D.
  function extents(self, space, stat, errmsg)
    class(dtfft_plan), intent(in) :: self
    class(*), intent(in) :: space
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer :: extents(3)
    integer(c_int64_t) :: found(3)
    found = 0
    call finish(c_plan_extents(self%facts%handle, to_c_int(space), found), stat, errmsg)
    extents = int(found)
  end function

  integer(c_int64_t) function get(self, property, stat, errmsg) result(value)
    class(dtfft_plan), intent(in) :: self
    class(*), intent(in) :: property
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    value = 0
    call finish(c_plan_get(self%facts%handle, to_c_int(property), value), stat, errmsg)
  end function

  !> An option as text, with the environment and the defaults filled in.
  function option(self, key, stat, errmsg) result(text)
    class(dtfft_plan), intent(in) :: self
    character(*), intent(in) :: key
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    character(:), allocatable :: text
    type(c_ptr) :: pointer
    pointer = c_null_ptr
    call finish(c_plan_option(self%facts%handle, to_c(key), pointer), stat, errmsg)
    text = from_c(pointer)
  end function

  function describe(self, stat, errmsg) result(text)
    class(dtfft_plan), intent(in) :: self
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    character(:), allocatable :: text
    type(c_ptr) :: pointer
    pointer = c_null_ptr
    call finish(c_plan_describe(self%facts%handle, pointer), stat, errmsg)
    text = from_c(pointer)
  end function

  subroutine transform(self, starts, direction, in, out, stat, errmsg)
    class(dtfft_plan), intent(in) :: self
    logical, intent(in) :: starts
    integer, intent(in) :: direction
    type(dtfft_field), intent(in) :: in, out
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    character(:), allocatable :: fault
    fault = fault_of_pair(self%facts, in, source(direction), out, destination(direction))
    if (fault /= '') then
      call refuse_call(self, starts, fault, stat, errmsg)
    else if (starts) then
      call finish(c_start_execute(self%facts%handle, direction, in%data, out%data), stat, errmsg)
    else
      call finish(c_execute(self%facts%handle, direction, in%data, out%data), stat, errmsg)
    end if
  end subroutine

  subroutine transform_many(self, starts, direction, in, out, stat, errmsg)
    class(dtfft_plan), intent(in) :: self
    logical, intent(in) :: starts
    integer, intent(in) :: direction
    type(dtfft_field), intent(in) :: in(:), out(:)
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    character(:), allocatable :: fault
    fault = fault_of_lists(self%facts, in, source(direction), out, destination(direction))
    if (fault /= '') then
      call refuse_call(self, starts, fault, stat, errmsg)
    else if (starts) then
      call finish(c_start_execute_many(self%facts%handle, direction, size(in), addresses(in), addresses(out)), stat, &
                  errmsg)
    else
      call finish(c_execute_many(self%facts%handle, direction, size(in), addresses(in), addresses(out)), stat, errmsg)
    end if
  end subroutine

  subroutine prepare_many(self, direction, count, stat, errmsg)
    class(dtfft_plan), intent(in) :: self
    integer, intent(in) :: direction, count
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call finish(c_prepare_execute_many(self%facts%handle, direction, count), stat, errmsg)
  end subroutine

  subroutine profile(self, direction, in, out, text, stat, errmsg)
    class(dtfft_plan), intent(in) :: self
    integer, intent(in) :: direction
    type(dtfft_field), intent(in) :: in, out
    character(:), allocatable, intent(out) :: text
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    character(:), allocatable :: fault
    type(c_ptr) :: lines
    lines = c_null_ptr
    fault = fault_of_pair(self%facts, in, source(direction), out, destination(direction))
    if (fault /= '') then
      call refuse_call(self, .false., fault, stat, errmsg)
    else
      call finish(c_profile(self%facts%handle, direction, in%data, out%data, lines), stat, errmsg)
    end if
    text = from_c(lines)
  end subroutine

  subroutine transpose_buffers(self, starts, from, to, in, out, stat, errmsg)
    class(dtfft_plan), intent(in) :: self
    logical, intent(in) :: starts
    integer, intent(in) :: from, to
    type(dtfft_field), intent(in) :: in, out
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    character(:), allocatable :: fault
    fault = fault_of_pair(self%facts, in, from, out, to)
    if (fault /= '') then
      call refuse_call(self, starts, fault, stat, errmsg)
    else if (starts) then
      call finish(c_start_transpose(self%facts%handle, from, to, in%data, out%data), stat, errmsg)
    else
      call finish(c_transpose(self%facts%handle, from, to, in%data, out%data), stat, errmsg)
    end if
  end subroutine

  subroutine convolve_buffers(self, starts, multiplier, in, out, stat, errmsg)
    class(dtfft_plan), intent(in) :: self
    logical, intent(in) :: starts
    type(dtfft_field), intent(in) :: multiplier, in, out
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    character(:), allocatable :: fault
    fault = fault_of_pair(self%facts, in, DTFFT_PHYSICAL, out, DTFFT_PHYSICAL)
    if (fault == '') fault = fault_of(self%facts, multiplier, DTFFT_SPECTRAL, 'multiplier', 1)
    if (fault /= '') then
      call refuse_call(self, starts, fault, stat, errmsg)
    else if (starts) then
      call finish(c_start_convolve(self%facts%handle, multiplier%data, in%data, out%data), stat, errmsg)
    else
      call finish(c_convolve(self%facts%handle, multiplier%data, in%data, out%data), stat, errmsg)
    end if
  end subroutine

  subroutine halo_buffers(self, starts, space, mode, field, stat, errmsg)
    class(dtfft_plan), intent(in) :: self
    logical, intent(in) :: starts
    integer, intent(in) :: space, mode
    type(dtfft_field), intent(in) :: field
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    character(:), allocatable :: fault
    fault = fault_of(self%facts, field, space, 'field')
    if (fault /= '') then
      call refuse_call(self, starts, fault, stat, errmsg)
    else if (starts) then
      call finish(c_start_halo(self%facts%handle, space, mode, field%data), stat, errmsg)
    else
      call finish(c_halo(self%facts%handle, space, mode, field%data), stat, errmsg)
    end if
  end subroutine

  subroutine transpose_many(self, from, to, in, out, stat, errmsg)
    class(dtfft_plan), intent(in) :: self
    class(*), intent(in) :: from, to
    type(dtfft_field), intent(in) :: in(:), out(:)
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    character(:), allocatable :: fault
    fault = fault_of_lists(self%facts, in, to_c_int(from), out, to_c_int(to))
    if (fault /= '') then
      call refuse_call(self, .false., fault, stat, errmsg)
    else
      call finish(c_transpose_many(self%facts%handle, to_c_int(from), to_c_int(to), size(in), addresses(in), &
                                   addresses(out)), stat, errmsg)
    end if
  end subroutine

  subroutine convolve_many(self, multiplier, in, out, stat, errmsg)
    class(dtfft_plan), intent(in) :: self
    type(dtfft_field), intent(in) :: multiplier, in(:), out(:)
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    character(:), allocatable :: fault
    fault = fault_of_lists(self%facts, in, DTFFT_PHYSICAL, out, DTFFT_PHYSICAL)
    if (fault == '') fault = fault_of(self%facts, multiplier, DTFFT_SPECTRAL, 'multiplier', 1)
    if (fault /= '') then
      call refuse_call(self, .false., fault, stat, errmsg)
    else
      call finish(c_convolve_many(self%facts%handle, multiplier%data, size(in), addresses(in), addresses(out)), stat, &
                  errmsg)
    end if
  end subroutine

  subroutine halo_many(self, space, mode, fields, stat, errmsg)
    class(dtfft_plan), intent(in) :: self
    class(*), intent(in) :: space, mode
    type(dtfft_field), intent(in) :: fields(:)
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    character(:), allocatable :: fault
    fault = fault_of_lists(self%facts, fields, to_c_int(space), fields, to_c_int(space))
    if (fault /= '') then
      call refuse_call(self, .false., fault, stat, errmsg)
    else
      call finish(c_halo_many(self%facts%handle, to_c_int(space), to_c_int(mode), size(fields), addresses(fields)), &
                  stat, errmsg)
    end if
  end subroutine

  !> Makes a collective call fail on all ranks, for a fault that Fortran alone can see.
  subroutine refuse_call(self, starts, fault, stat, errmsg)
    class(dtfft_plan), intent(in) :: self
    logical, intent(in) :: starts
    character(*), intent(in) :: fault
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    if (starts) then
      call finish(c_refuse_start(self%facts%handle, DTFFT_ERROR_INVALID_ARGUMENT, to_c(fault)), stat, errmsg)
    else
      call finish(c_refuse(self%facts%handle, DTFFT_ERROR_INVALID_ARGUMENT, to_c(fault)), stat, errmsg)
    end if
  end subroutine

  pure function addresses(fields)
    type(dtfft_field), intent(in) :: fields(:)
    type(c_ptr) :: addresses(size(fields))
    addresses = fields%data
  end function

  subroutine wait(self, stat, errmsg)
    class(dtfft_plan), intent(in) :: self
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call finish(c_wait(self%facts%handle), stat, errmsg)
  end subroutine

  subroutine test(self, done, stat, errmsg)
    class(dtfft_plan), intent(in) :: self
    class(*), intent(inout) :: done
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(c_int) :: flag
    flag = 0
    call finish(c_test(self%facts%handle, flag), stat, errmsg)
    call assign_from_c(done, flag)
  end subroutine

  subroutine synchronize(self, stat, errmsg)
    class(dtfft_plan), intent(in) :: self
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call finish(c_synchronize(self%facts%handle), stat, errmsg)
  end subroutine

  subroutine prepare_transpose(self, from, to, stat, errmsg)
    class(dtfft_plan), intent(in) :: self
    class(*), intent(in) :: from, to
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call finish(c_prepare_transpose(self%facts%handle, to_c_int(from), to_c_int(to)), stat, errmsg)
  end subroutine

  subroutine prepare_convolve(self, stat, errmsg)
    class(dtfft_plan), intent(in) :: self
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call finish(c_prepare_convolve(self%facts%handle), stat, errmsg)
  end subroutine

  subroutine prepare_halo(self, space, mode, stat, errmsg)
    class(dtfft_plan), intent(in) :: self
    class(*), intent(in) :: space, mode
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call finish(c_prepare_halo(self%facts%handle, to_c_int(space), to_c_int(mode)), stat, errmsg)
  end subroutine

  !> An array counts with its own size, if `bytes` is absent or more. One that is not contiguous counts as empty.
  subroutine set_workspace_buffers(self, memory, bytes, stat, errmsg)
    class(dtfft_plan), intent(in) :: self
    type(dtfft_field), intent(in) :: memory
    integer(c_int64_t), intent(in), optional :: bytes
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(c_int64_t) :: room
    room = 0
    if (memory%size >= 0 .and. memory%contiguous) room = memory%size*element_bytes(memory%element)
    if (present(bytes)) room = merge(bytes, min(room, bytes), memory%size < 0)
    call finish(c_plan_set_workspace(self%facts%handle, memory%data, room), stat, errmsg)
  end subroutine

  !> Zeroed memory for a whole batch, on the plan's device.
  subroutine allocate_memory(self, space, device, stat, errmsg)
    class(dtfft_plan), intent(in) :: self
    class(*), intent(in) :: space
    type(c_ptr), intent(out) :: device
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call finish(c_plan_allocate(self%facts%handle, to_c_int(space), device), stat, errmsg)
  end subroutine

  !> The same of any size, as for a formula's table.
  subroutine allocate_bytes(self, bytes, device, stat, errmsg)
    class(dtfft_plan), intent(in) :: self
    integer(c_int64_t), intent(in) :: bytes
    type(c_ptr), intent(out) :: device
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(c_int64_t) :: where
    integer(c_int) :: code
    device = c_null_ptr
    code = c_plan_get(self%facts%handle, DTFFT_PLAN_DEVICE, where)
    if (code == DTFFT_SUCCESS) code = c_allocate(int(where), bytes, device)
    call finish(code, stat, errmsg)
  end subroutine

  subroutine free_memory(self, device, stat, errmsg)
    class(dtfft_plan), intent(in) :: self
    type(c_ptr), intent(inout) :: device
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(c_int64_t) :: where
    integer(c_int) :: code
    code = c_plan_get(self%facts%handle, DTFFT_PLAN_DEVICE, where)
    if (code == DTFFT_SUCCESS) code = c_free(int(where), device)
    if (code == DTFFT_SUCCESS) device = c_null_ptr
    call finish(code, stat, errmsg)
  end subroutine

  subroutine upload_buffers(self, values, device, stat, errmsg)
    class(dtfft_plan), intent(in) :: self
    type(dtfft_field), intent(in) :: values
    type(c_ptr), intent(in) :: device
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call copy(self, values, device, values%data, stat, errmsg)
  end subroutine

  subroutine download_buffers(self, device, field, stat, errmsg)
    class(dtfft_plan), intent(in) :: self
    type(c_ptr), intent(in) :: device
    type(dtfft_field), intent(in) :: field
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call copy(self, field, field%data, device, stat, errmsg)
  end subroutine

  !> Copies all of the array `host`, to or from the plan's device.
  subroutine copy(self, host, to, from, stat, errmsg)
    type(dtfft_plan), intent(in) :: self
    type(dtfft_field), intent(in) :: host
    type(c_ptr), intent(in) :: to, from
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(c_int64_t) :: where
    integer(c_int) :: code

    if (host%size < 0 .or. .not. host%contiguous) then
      call refuse('an array to copy must be contiguous, and not of assumed size.', stat, errmsg)
      return
    end if
    code = c_plan_get(self%facts%handle, DTFFT_PLAN_DEVICE, where)
    if (code == DTFFT_SUCCESS) code = c_copy(int(where), to, from, host%size*element_bytes(host%element))
    call finish(code, stat, errmsg)
  end subroutine

  pure type(plan_facts) function facts_of(plan)
    type(dtfft_plan), intent(in) :: plan
    facts_of = plan%facts
  end function
end module
