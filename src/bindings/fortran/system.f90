!> Versions, names of errors, and GPUs.
module dtfft_system
  use mpi_f08, only: MPI_Comm
  use dtfft_c_api
  use dtfft_support
  implicit none
  private
  public :: dtfft_version, dtfft_error_name, dtfft_gpu_count, dtfft_select_gpu, dtfft_system_info

  !> The libraries, the GPUs and the back ends that can run, as `dtfft info` prints them. Collective.
  interface dtfft_system_info
    module procedure system_info_f08, system_info_integer
  end interface

  !> Makes a GPU current, by this rank's place on its node, and gives its CUDA number. Collective.
  interface dtfft_select_gpu
    module procedure select_gpu_f08, select_gpu_integer
  end interface

contains

  function dtfft_version() result(text)
    character(:), allocatable :: text
    text = from_c(c_version())
  end function

  function dtfft_error_name(code) result(text)
    class(*), intent(in) :: code
    character(:), allocatable :: text
    text = from_c(c_error_name(to_c_int(code)))
  end function

  integer function dtfft_gpu_count() result(count)
    count = 0
    call finish(c_gpu_count(count))
  end function

  subroutine select_gpu_f08(comm, gpu, stat, errmsg)
    type(MPI_Comm), intent(in) :: comm
    class(*), intent(inout), optional :: gpu, stat
    character(*), intent(inout), optional :: errmsg
    call select_gpu_integer(comm%MPI_VAL, gpu, stat, errmsg)
  end subroutine

  subroutine select_gpu_integer(comm, gpu, stat, errmsg)
    integer, intent(in) :: comm
    class(*), intent(inout), optional :: gpu, stat
    character(*), intent(inout), optional :: errmsg
    integer(c_int) :: selected
    selected = -1
    call finish(c_select_gpu_f(comm, selected), stat, errmsg)
    if (present(gpu)) call assign_from_c(gpu, selected)
  end subroutine

  function system_info_f08(comm, stat, errmsg) result(text)
    type(MPI_Comm), intent(in) :: comm
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    character(:), allocatable :: text
    text = system_info_integer(comm%MPI_VAL, stat, errmsg)
  end function

  function system_info_integer(comm, stat, errmsg) result(text)
    integer, intent(in) :: comm
    class(*), intent(inout), optional :: stat
    character(*), intent(inout), optional :: errmsg
    character(:), allocatable :: text
    type(c_ptr) :: pointer
    pointer = c_null_ptr
    call finish(c_system_info_f(comm, pointer), stat, errmsg)
    text = from_c(pointer)
  end function
end module
