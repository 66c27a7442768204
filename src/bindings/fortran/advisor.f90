!> Plans on paper, and the size advisor. include/dtfft/advise.hpp describes each field.
module dtfft_advisor
  use mpi_f08, only: MPI_Comm
  use dtfft_c_api
  use dtfft_constants
  use dtfft_plan_options
  use dtfft_support
  implicit none
  private
  public :: dtfft_advice_options, dtfft_candidate, dtfft_advise, dtfft_machine, dtfft_explain

  type :: dtfft_machine
    integer :: ranks = 1, ranks_per_node = 0
    character(15) :: gpu = ''
    real(c_double) :: memory_bandwidth = 0, node_bandwidth = 0, network_bandwidth = 0, latency = 0, flops = 0
  end type

  type :: dtfft_advice_options
    integer :: count = 8
    integer :: device = DTFFT_CPU
    character(15) :: gpu = ''
    integer :: ranks = 1, ranks_per_node = 0
    real(c_double) :: memory_bandwidth = 0, node_bandwidth = 0, network_bandwidth = 0, latency = 0, flops = 0
    integer :: batch = 1
    real(c_double) :: max_change = 20
    integer(c_int64_t) :: max_memory = 0
    logical :: crop = .false., square = .false., reorder = .false., fixed(3) = .false.
  end type

  type :: dtfft_candidate
    integer :: dims(3) = 1  !< 1 for an axis that the size lacks.
    integer :: axes(3) = [1, 2, 3]
    integer :: sub_batches = 1, batch = 1
    real(c_double) :: memory_bytes = 0, change = 0, predicted_seconds = 0, measured_seconds = 0, speedup = 1
  end type

  !> Gives sizes near `dims`, best first. With a communicator before `dims`, it times them there, collectively.
  interface dtfft_advise
    module procedure predict, measure_f08, measure_integer, predict_64, measure_f08_64, measure_integer_64
  end interface

  !> What a plan would choose on a machine, and its steps, as text. It needs no MPI and no GPU.
  interface dtfft_explain
    module procedure explain, explain_64
  end interface

contains

  function explain(dims, kind, precision, machine, options, stat, errmsg) result(text)
    integer(c_int), intent(in) :: dims(:)
    class(*), intent(in) :: kind, precision
    type(dtfft_machine), intent(in) :: machine
    type(dtfft_options), intent(in), optional :: options
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    character(:), allocatable :: text
    text = explain_64(int(dims, c_int64_t), kind, precision, machine, options, stat, errmsg)
  end function

  function explain_64(dims, kind, precision, machine, options, stat, errmsg) result(text)
    integer(c_int64_t), intent(in) :: dims(:)
    class(*), intent(in) :: kind, precision
    type(dtfft_machine), intent(in) :: machine
    type(dtfft_options), intent(in), optional :: options
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    character(:), allocatable :: text
    type(own_layouts) :: own
    type(c_ptr) :: settings, pointer
    integer(c_int) :: code

    settings = c_null_ptr
    pointer = c_null_ptr
    code = DTFFT_SUCCESS
    if (present(options)) code = options_to_c(options, settings, own)
    if (code == DTFFT_SUCCESS) code = c_explain(size(dims), dims, to_c_int(kind), to_c_int(precision), settings, &
                                                machine_to_c(machine), pointer)
    text = from_c(pointer)
    call finish(max(code, c_options_destroy(settings)), stat, errmsg)
  end function

  subroutine predict(dims, kind, precision, candidates, options, given, stat, errmsg)
    integer(c_int), intent(in) :: dims(:)
    class(*), intent(in) :: kind, precision
    type(dtfft_candidate), allocatable, intent(out) :: candidates(:)
    type(dtfft_advice_options), intent(in), optional :: options
    type(dtfft_candidate), intent(out), optional :: given
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call finish(advise(int(dims, c_int64_t), kind, precision, candidates, options, given), stat, errmsg)
  end subroutine

  subroutine measure_f08(comm, dims, kind, precision, candidates, options, given, stat, errmsg)
    type(MPI_Comm), intent(in) :: comm
    integer(c_int), intent(in) :: dims(:)
    class(*), intent(in) :: kind, precision
    type(dtfft_candidate), allocatable, intent(out) :: candidates(:)
    type(dtfft_advice_options), intent(in), optional :: options
    type(dtfft_candidate), intent(out), optional :: given
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call finish(advise(int(dims, c_int64_t), kind, precision, candidates, options, given, comm%MPI_VAL), stat, errmsg)
  end subroutine

  subroutine measure_integer(comm, dims, kind, precision, candidates, options, given, stat, errmsg)
    integer, intent(in) :: comm
    integer(c_int), intent(in) :: dims(:)
    class(*), intent(in) :: kind, precision
    type(dtfft_candidate), allocatable, intent(out) :: candidates(:)
    type(dtfft_advice_options), intent(in), optional :: options
    type(dtfft_candidate), intent(out), optional :: given
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call finish(advise(int(dims, c_int64_t), kind, precision, candidates, options, given, comm), stat, errmsg)
  end subroutine

  subroutine predict_64(dims, kind, precision, candidates, options, given, stat, errmsg)
    integer(c_int64_t), intent(in) :: dims(:)
    class(*), intent(in) :: kind, precision
    type(dtfft_candidate), allocatable, intent(out) :: candidates(:)
    type(dtfft_advice_options), intent(in), optional :: options
    type(dtfft_candidate), intent(out), optional :: given
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call finish(advise(dims, kind, precision, candidates, options, given), stat, errmsg)
  end subroutine

  subroutine measure_f08_64(comm, dims, kind, precision, candidates, options, given, stat, errmsg)
    type(MPI_Comm), intent(in) :: comm
    integer(c_int64_t), intent(in) :: dims(:)
    class(*), intent(in) :: kind, precision
    type(dtfft_candidate), allocatable, intent(out) :: candidates(:)
    type(dtfft_advice_options), intent(in), optional :: options
    type(dtfft_candidate), intent(out), optional :: given
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call finish(advise(dims, kind, precision, candidates, options, given, comm%MPI_VAL), stat, errmsg)
  end subroutine

  subroutine measure_integer_64(comm, dims, kind, precision, candidates, options, given, stat, errmsg)
    integer, intent(in) :: comm
    integer(c_int64_t), intent(in) :: dims(:)
    class(*), intent(in) :: kind, precision
    type(dtfft_candidate), allocatable, intent(out) :: candidates(:)
    type(dtfft_advice_options), intent(in), optional :: options
    type(dtfft_candidate), intent(out), optional :: given
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call finish(advise(dims, kind, precision, candidates, options, given, comm), stat, errmsg)
  end subroutine

  integer(c_int) function advise(dims, kind, precision, candidates, options, given, comm) result(code)
    integer(c_int64_t), intent(in) :: dims(:)
    class(*), intent(in) :: kind, precision
    type(dtfft_candidate), allocatable, intent(out) :: candidates(:)
    type(dtfft_advice_options), intent(in), optional :: options
    type(dtfft_candidate), intent(out), optional :: given
    integer, intent(in), optional :: comm
    type(dtfft_advice_options) :: limits
    type(c_candidate), allocatable :: found(:)
    type(c_candidate) :: as_given
    integer(c_int) :: count

    if (present(options)) limits = options
    allocate (found(max(limits%count, 1)))
    count = 0
    if (present(comm)) then
      code = c_advise_measured_f(comm, size(dims), dims, to_c_int(kind), to_c_int(precision), &
                                 limits_to_c(limits), limits%count, found, count, as_given)
    else
      code = c_advise(size(dims), dims, to_c_int(kind), to_c_int(precision), limits_to_c(limits), limits%count, &
                      found, count, as_given)
    end if
    candidates = candidate_from_c(found(:count))
    if (present(given) .and. code == DTFFT_SUCCESS) given = candidate_from_c(as_given)
  end function

  pure type(c_machine) function machine_to_c(m)
    type(dtfft_machine), intent(in) :: m
    character(len(m%gpu) + 1, c_char) :: gpu
    gpu = to_c(m%gpu)
    machine_to_c = c_machine(m%ranks, m%ranks_per_node, transfer(gpu, c_null_char, len(gpu)), m%memory_bandwidth, &
                             m%node_bandwidth, m%network_bandwidth, m%latency, m%flops)
  end function

  pure type(c_advice_options) function limits_to_c(o)
    type(dtfft_advice_options), intent(in) :: o
    type(c_machine) :: machine
    machine = machine_to_c(dtfft_machine(o%ranks, o%ranks_per_node, o%gpu, o%memory_bandwidth, o%node_bandwidth, &
                                         o%network_bandwidth, o%latency, o%flops))
    limits_to_c = c_advice_options(machine, o%batch, o%max_memory, o%max_change, o%device, merge(1, 0, o%crop), &
                                   merge(1, 0, o%square), merge(1, 0, o%reorder), merge(1, 0, o%fixed))
  end function

  elemental type(dtfft_candidate) function candidate_from_c(c)
    type(c_candidate), intent(in) :: c
    candidate_from_c = dtfft_candidate(int(c%dims), c%axes + 1, int(c%sub_batches), int(c%batch), c%memory_bytes, &
                                       c%change, c%predicted_seconds, c%measured_seconds, c%speedup)
  end function
end module
