!> The calls and structures of dtfft.h that the module uses, with c_ in place of dtfft_.
!> tests/bindings/fortran_matches_c_test.py holds them, and the constants, to the header.
module dtfft_c_api
  use, intrinsic :: iso_c_binding
  implicit none
  public

  integer, parameter :: c_forward = 0, c_backward = 1

  type, bind(c) :: c_layout
    integer(c_int64_t) :: start(3) = 0, count(3) = 0, stride(3) = 0, offset = 0, size = 0
  end type

  type, bind(c) :: c_parameter
    type(c_ptr) :: name
    integer(c_int64_t) :: size
    integer(c_int) :: role, space, precision, is_complex, is_read, is_written
  end type

  type, bind(c) :: c_machine
    integer(c_int) :: ranks, ranks_per_node
    character(kind=c_char) :: gpu(16)
    real(c_double) :: memory_bandwidth, node_bandwidth, network_bandwidth, latency, flops
  end type

  type, bind(c) :: c_advice_options
    type(c_machine) :: machine
    integer(c_int64_t) :: batch, max_memory
    real(c_double) :: max_change
    integer(c_int) :: device, crop, square, reorder, fixed(3)
  end type

  type, bind(c) :: c_candidate
    integer(c_int64_t) :: dims(3), sub_batches, batch
    real(c_double) :: memory_bytes, change, predicted_seconds, measured_seconds, speedup
    integer(c_int) :: axes(3)
  end type

  interface
    integer(c_size_t) function c_strlen(text) bind(c, name='strlen')
      import
      type(c_ptr), value :: text
    end function
    type(c_ptr) function c_last_error() bind(c, name='dtfft_last_error')
      import
    end function
    type(c_ptr) function c_error_name(code) bind(c, name='dtfft_error_name')
      import
      integer(c_int), value :: code
    end function
    integer(c_int) function c_options_create(options) bind(c, name='dtfft_options_create')
      import
      type(c_ptr), intent(inout) :: options
    end function
    integer(c_int) function c_options_set(options, key, value) bind(c, name='dtfft_options_set')
      import
      type(c_ptr), value :: options
      character(kind=c_char), intent(in) :: key(*), value(*)
    end function
    integer(c_int) function c_options_get(options, key, text) bind(c, name='dtfft_options_get')
      import
      type(c_ptr), value :: options
      character(kind=c_char), intent(in) :: key(*)
      type(c_ptr), intent(inout) :: text
    end function
    integer(c_int) function c_options_set_layout(options, space, layout) bind(c, name='dtfft_options_set_layout')
      import
      type(c_ptr), value :: options
      integer(c_int), value :: space
      type(c_layout), intent(in) :: layout
    end function
    integer(c_int) function c_options_set_stream(options, stream) bind(c, name='dtfft_options_set_stream')
      import
      type(c_ptr), value :: options, stream
    end function
    integer(c_int) function c_options_set_like(options, plan) bind(c, name='dtfft_options_set_like')
      import
      type(c_ptr), value :: options, plan
    end function
    integer(c_int) function c_options_destroy(options) bind(c, name='dtfft_options_destroy')
      import
      type(c_ptr), intent(inout) :: options
    end function
    integer(c_int) function c_plan_create_f(comm, ndims, dims, kind, precision, options, plan) &
        bind(c, name='dtfft_plan_create_f')
      import
      integer(c_int), value :: comm, ndims, kind, precision
      integer(c_int64_t), intent(in) :: dims(*)
      type(c_ptr), value :: options
      type(c_ptr), intent(inout) :: plan
    end function
    integer(c_int) function c_plan_refuse_f(comm, code, cause) bind(c, name='dtfft_plan_refuse_f')
      import
      integer(c_int), value :: comm, code
      character(kind=c_char), intent(in) :: cause(*)
    end function
    integer(c_int) function c_refuse(plan, code, cause) bind(c, name='dtfft_refuse')
      import
      type(c_ptr), value :: plan
      integer(c_int), value :: code
      character(kind=c_char), intent(in) :: cause(*)
    end function
    integer(c_int) function c_refuse_start(plan, code, cause) bind(c, name='dtfft_refuse_start')
      import
      type(c_ptr), value :: plan
      integer(c_int), value :: code
      character(kind=c_char), intent(in) :: cause(*)
    end function
    integer(c_int) function c_plan_destroy(plan) bind(c, name='dtfft_plan_destroy')
      import
      type(c_ptr), intent(inout) :: plan
    end function
    integer(c_int) function c_plan_layout(plan, space, layout) bind(c, name='dtfft_plan_layout')
      import
      type(c_ptr), value :: plan
      integer(c_int), value :: space
      type(c_layout), intent(inout) :: layout
    end function
    integer(c_int) function c_plan_extents(plan, space, extents) bind(c, name='dtfft_plan_extents')
      import
      type(c_ptr), value :: plan
      integer(c_int), value :: space
      integer(c_int64_t), intent(inout) :: extents(*)
    end function
    integer(c_int) function c_plan_is_complex(plan, space, is_complex) bind(c, name='dtfft_plan_is_complex')
      import
      type(c_ptr), value :: plan
      integer(c_int), value :: space
      integer(c_int), intent(inout) :: is_complex
    end function
    integer(c_int) function c_plan_get(plan, property, value) bind(c, name='dtfft_plan_get')
      import
      type(c_ptr), value :: plan
      integer(c_int), value :: property
      integer(c_int64_t), intent(inout) :: value
    end function
    integer(c_int) function c_plan_option(plan, key, text) bind(c, name='dtfft_plan_option')
      import
      type(c_ptr), value :: plan
      character(kind=c_char), intent(in) :: key(*)
      type(c_ptr), intent(inout) :: text
    end function
    integer(c_int) function c_plan_describe(plan, text) bind(c, name='dtfft_plan_describe')
      import
      type(c_ptr), value :: plan
      type(c_ptr), intent(inout) :: text
    end function
    integer(c_int) function c_execute(plan, direction, in, out) bind(c, name='dtfft_execute')
      import
      type(c_ptr), value :: plan, in, out
      integer(c_int), value :: direction
    end function
    integer(c_int) function c_transpose(plan, from, to, in, out) bind(c, name='dtfft_transpose')
      import
      type(c_ptr), value :: plan, in, out
      integer(c_int), value :: from, to
    end function
    integer(c_int) function c_convolve(plan, multiplier, in, out) bind(c, name='dtfft_convolve')
      import
      type(c_ptr), value :: plan, multiplier, in, out
    end function
    integer(c_int) function c_halo(plan, space, mode, field) bind(c, name='dtfft_halo')
      import
      type(c_ptr), value :: plan, field
      integer(c_int), value :: space, mode
    end function
    integer(c_int) function c_start_execute(plan, direction, in, out) bind(c, name='dtfft_start_execute')
      import
      type(c_ptr), value :: plan, in, out
      integer(c_int), value :: direction
    end function
    integer(c_int) function c_start_convolve(plan, multiplier, in, out) bind(c, name='dtfft_start_convolve')
      import
      type(c_ptr), value :: plan, multiplier, in, out
    end function
    integer(c_int) function c_start_transpose(plan, from, to, in, out) bind(c, name='dtfft_start_transpose')
      import
      type(c_ptr), value :: plan, in, out
      integer(c_int), value :: from, to
    end function
    integer(c_int) function c_start_halo(plan, space, mode, field) bind(c, name='dtfft_start_halo')
      import
      type(c_ptr), value :: plan, field
      integer(c_int), value :: space, mode
    end function
    integer(c_int) function c_wait(plan) bind(c, name='dtfft_wait')
      import
      type(c_ptr), value :: plan
    end function
    integer(c_int) function c_test(plan, done) bind(c, name='dtfft_test')
      import
      type(c_ptr), value :: plan
      integer(c_int), intent(inout) :: done
    end function
    integer(c_int) function c_prepare_transpose(plan, from, to) bind(c, name='dtfft_prepare_transpose')
      import
      type(c_ptr), value :: plan
      integer(c_int), value :: from, to
    end function
    integer(c_int) function c_prepare_convolve(plan) bind(c, name='dtfft_prepare_convolve')
      import
      type(c_ptr), value :: plan
    end function
    integer(c_int) function c_prepare_halo(plan, space, mode) bind(c, name='dtfft_prepare_halo')
      import
      type(c_ptr), value :: plan
      integer(c_int), value :: space, mode
    end function
    integer(c_int) function c_execute_many(plan, direction, count, in, out) bind(c, name='dtfft_execute_many')
      import
      type(c_ptr), value :: plan
      integer(c_int), value :: direction, count
      type(c_ptr), intent(in) :: in(*), out(*)
    end function
    integer(c_int) function c_start_execute_many(plan, direction, count, in, out) &
        bind(c, name='dtfft_start_execute_many')
      import
      type(c_ptr), value :: plan
      integer(c_int), value :: direction, count
      type(c_ptr), intent(in) :: in(*), out(*)
    end function
    integer(c_int) function c_prepare_execute_many(plan, direction, count) bind(c, name='dtfft_prepare_execute_many')
      import
      type(c_ptr), value :: plan
      integer(c_int), value :: direction, count
    end function
    integer(c_int) function c_transpose_many(plan, from, to, count, in, out) bind(c, name='dtfft_transpose_many')
      import
      type(c_ptr), value :: plan
      integer(c_int), value :: from, to, count
      type(c_ptr), intent(in) :: in(*), out(*)
    end function
    integer(c_int) function c_convolve_many(plan, multiplier, count, in, out) bind(c, name='dtfft_convolve_many')
      import
      type(c_ptr), value :: plan, multiplier
      integer(c_int), value :: count
      type(c_ptr), intent(in) :: in(*), out(*)
    end function
    integer(c_int) function c_halo_many(plan, space, mode, count, fields) bind(c, name='dtfft_halo_many')
      import
      type(c_ptr), value :: plan
      integer(c_int), value :: space, mode, count
      type(c_ptr), intent(in) :: fields(*)
    end function
    integer(c_int) function c_profile(plan, direction, in, out, text) bind(c, name='dtfft_profile')
      import
      type(c_ptr), value :: plan, in, out
      integer(c_int), value :: direction
      type(c_ptr), intent(inout) :: text
    end function
    integer(c_int) function c_plan_set_workspace(plan, memory, bytes) bind(c, name='dtfft_plan_set_workspace')
      import
      type(c_ptr), value :: plan, memory
      integer(c_int64_t), value :: bytes
    end function
    integer(c_int) function c_synchronize(plan) bind(c, name='dtfft_synchronize')
      import
      type(c_ptr), value :: plan
    end function
    integer(c_int) function c_formula_create(plan, text, formula) bind(c, name='dtfft_formula_create')
      import
      type(c_ptr), value :: plan
      character(kind=c_char), intent(in) :: text(*)
      type(c_ptr), intent(inout) :: formula
    end function
    integer(c_int) function c_formula_run(formula, count, arguments) bind(c, name='dtfft_formula_run')
      import
      type(c_ptr), value :: formula
      integer(c_int), value :: count
      type(c_ptr), intent(in) :: arguments(*)
    end function
    integer(c_int) function c_formula_start(formula, count, arguments) bind(c, name='dtfft_formula_start')
      import
      type(c_ptr), value :: formula
      integer(c_int), value :: count
      type(c_ptr), intent(in) :: arguments(*)
    end function
    integer(c_int) function c_formula_profile(formula, count, arguments, text) bind(c, name='dtfft_formula_profile')
      import
      type(c_ptr), value :: formula
      integer(c_int), value :: count
      type(c_ptr), intent(in) :: arguments(*)
      type(c_ptr), intent(inout) :: text
    end function
    integer(c_int) function c_formula_destroy(formula) bind(c, name='dtfft_formula_destroy')
      import
      type(c_ptr), intent(inout) :: formula
    end function
    integer(c_int) function c_formula_describe(formula, text) bind(c, name='dtfft_formula_describe')
      import
      type(c_ptr), value :: formula
      type(c_ptr), intent(inout) :: text
    end function
    integer(c_int) function c_formula_parameter_count(formula, count) bind(c, name='dtfft_formula_parameter_count')
      import
      type(c_ptr), value :: formula
      integer(c_int), intent(inout) :: count
    end function
    integer(c_int) function c_formula_parameter(formula, index, parameter) bind(c, name='dtfft_formula_parameter')
      import
      type(c_ptr), value :: formula
      integer(c_int), value :: index
      type(c_parameter), intent(inout) :: parameter
    end function
    integer(c_int) function c_formula_plan(formula, plan) bind(c, name='dtfft_formula_plan')
      import
      type(c_ptr), value :: formula
      type(c_ptr), intent(inout) :: plan
    end function
    integer(c_int) function c_plan_allocate(plan, space, memory) bind(c, name='dtfft_plan_allocate')
      import
      type(c_ptr), value :: plan
      integer(c_int), value :: space
      type(c_ptr), intent(inout) :: memory
    end function
    integer(c_int) function c_allocate(device, bytes, memory) bind(c, name='dtfft_allocate')
      import
      integer(c_int), value :: device
      integer(c_int64_t), value :: bytes
      type(c_ptr), intent(inout) :: memory
    end function
    integer(c_int) function c_free(device, memory) bind(c, name='dtfft_free')
      import
      integer(c_int), value :: device
      type(c_ptr), value :: memory
    end function
    integer(c_int) function c_copy(device, to, from, bytes) bind(c, name='dtfft_copy')
      import
      integer(c_int), value :: device
      type(c_ptr), value :: to, from
      integer(c_int64_t), value :: bytes
    end function
    type(c_ptr) function c_version() bind(c, name='dtfft_version')
      import
    end function
    integer(c_int) function c_gpu_count(count) bind(c, name='dtfft_gpu_count')
      import
      integer(c_int), intent(inout) :: count
    end function
    integer(c_int) function c_select_gpu_f(comm, gpu) bind(c, name='dtfft_select_gpu_f')
      import
      integer(c_int), value :: comm
      integer(c_int), intent(inout) :: gpu
    end function
    integer(c_int) function c_system_info_f(comm, text) bind(c, name='dtfft_system_info_f')
      import
      integer(c_int), value :: comm
      type(c_ptr), intent(inout) :: text
    end function
    integer(c_int) function c_file_open_f(comm, name, file) bind(c, name='dtfft_file_open_f')
      import
      integer(c_int), value :: comm
      character(kind=c_char), intent(in) :: name(*)
      type(c_ptr), intent(inout) :: file
    end function
    integer(c_int) function c_file_begin_f(comm, name, existing, file) bind(c, name='dtfft_file_begin_f')
      import
      integer(c_int), value :: comm, existing
      character(kind=c_char), intent(in) :: name(*)
      type(c_ptr), intent(inout) :: file
    end function
    integer(c_int) function c_file_agree(file, refusal) bind(c, name='dtfft_file_agree')
      import
      type(c_ptr), value :: file
      character(kind=c_char), intent(in) :: refusal(*)
    end function
    integer(c_int) function c_file_commit(file) bind(c, name='dtfft_file_commit')
      import
      type(c_ptr), value :: file
    end function
    integer(c_int) function c_file_close(file) bind(c, name='dtfft_file_close')
      import
      type(c_ptr), intent(inout) :: file
    end function
    integer(c_int) function c_file_dims(file, path, capacity, dims, ndims) bind(c, name='dtfft_file_dims')
      import
      type(c_ptr), value :: file
      character(kind=c_char), intent(in) :: path(*)
      integer(c_int), value :: capacity
      integer(c_int64_t), intent(inout) :: dims(*)
      integer(c_int), intent(inout) :: ndims
    end function
    integer(c_int) function c_file_read(file, path, plan, space, field, non_finite) bind(c, name='dtfft_file_read')
      import
      type(c_ptr), value :: file, plan, field
      character(kind=c_char), intent(in) :: path(*)
      integer(c_int), value :: space
      integer(c_int64_t), intent(inout) :: non_finite
    end function
    integer(c_int) function c_file_variable(file, path, capacity, dims, ndims, applied) &
      bind(c, name='dtfft_file_variable')
      import
      type(c_ptr), value :: file
      character(kind=c_char), intent(in) :: path(*)
      integer(c_int), value :: capacity
      integer(c_int64_t), intent(inout) :: dims(*)
      integer(c_int), intent(inout) :: ndims
      type(c_ptr), intent(inout) :: applied
    end function
    integer(c_int) function c_file_read_variable(file, path, plan, space, field, fill, missing, non_finite) &
      bind(c, name='dtfft_file_read_variable')
      import
      type(c_ptr), value :: file, plan, field
      character(kind=c_char), intent(in) :: path(*)
      integer(c_int), value :: space
      real(c_double), value :: fill
      integer(c_int64_t), intent(inout) :: missing, non_finite
    end function
    integer(c_int) function c_file_sources(file, text) bind(c, name='dtfft_file_sources')
      import
      type(c_ptr), value :: file
      type(c_ptr), intent(inout) :: text
    end function
    integer(c_int) function c_file_write(file, path, plan, space, field) bind(c, name='dtfft_file_write')
      import
      type(c_ptr), value :: file, plan, field
      character(kind=c_char), intent(in) :: path(*)
      integer(c_int), value :: space
    end function
    integer(c_int) function c_file_set_integers(file, object, name, count, values) &
        bind(c, name='dtfft_file_set_integers')
      import
      type(c_ptr), value :: file
      character(kind=c_char), intent(in) :: object(*), name(*)
      integer(c_int), value :: count
      integer(c_int64_t), intent(in) :: values(*)
    end function
    integer(c_int) function c_file_set_reals(file, object, name, count, values) bind(c, name='dtfft_file_set_reals')
      import
      type(c_ptr), value :: file
      character(kind=c_char), intent(in) :: object(*), name(*)
      integer(c_int), value :: count
      real(c_double), intent(in) :: values(*)
    end function
    integer(c_int) function c_file_set_text(file, object, name, text) bind(c, name='dtfft_file_set_text')
      import
      type(c_ptr), value :: file
      character(kind=c_char), intent(in) :: object(*), name(*), text(*)
    end function
    integer(c_int) function c_file_get_integers(file, object, name, count, values) &
        bind(c, name='dtfft_file_get_integers')
      import
      type(c_ptr), value :: file
      character(kind=c_char), intent(in) :: object(*), name(*)
      integer(c_int), value :: count
      integer(c_int64_t), intent(inout) :: values(*)
    end function
    integer(c_int) function c_file_get_reals(file, object, name, count, values) bind(c, name='dtfft_file_get_reals')
      import
      type(c_ptr), value :: file
      character(kind=c_char), intent(in) :: object(*), name(*)
      integer(c_int), value :: count
      real(c_double), intent(inout) :: values(*)
    end function
    integer(c_int) function c_file_get_text(file, object, name, text) bind(c, name='dtfft_file_get_text')
      import
      type(c_ptr), value :: file
      character(kind=c_char), intent(in) :: object(*), name(*)
      type(c_ptr), intent(inout) :: text
    end function
    integer(c_int) function c_explain(ndims, dims, kind, precision, options, machine, text) &
        bind(c, name='dtfft_explain')
      import
      integer(c_int), value :: ndims, kind, precision
      integer(c_int64_t), intent(in) :: dims(*)
      type(c_ptr), value :: options
      type(c_machine), intent(in) :: machine
      type(c_ptr), intent(inout) :: text
    end function
    integer(c_int) function c_advise(ndims, dims, kind, precision, options, capacity, candidates, count, &
        given) bind(c, name='dtfft_advise')
      import
      integer(c_int), value :: ndims, kind, precision, capacity
      integer(c_int64_t), intent(in) :: dims(*)
      type(c_advice_options), intent(in) :: options
      type(c_candidate), intent(inout) :: candidates(*), given
      integer(c_int), intent(inout) :: count
    end function
    integer(c_int) function c_advise_measured_f(comm, ndims, dims, kind, precision, options, capacity, &
        candidates, count, given) bind(c, name='dtfft_advise_measured_f')
      import
      integer(c_int), value :: comm, ndims, kind, precision, capacity
      integer(c_int64_t), intent(in) :: dims(*)
      type(c_advice_options), intent(in) :: options
      type(c_candidate), intent(inout) :: candidates(*), given
      integer(c_int), intent(inout) :: count
    end function
  end interface
end module
