! hyfft.h, as Fortran sees it. Each function has an interface body of its own: gfortran 12 forgets `value` in calls
! of one that is declared as `procedure(signature)`.
module hyfft_c
  use, intrinsic :: iso_c_binding
  implicit none

  !> On one rank. The library refuses a longer list of arrays by its count alone.
  integer(c_size_t), parameter :: most_parts = 64

  type, bind(c) :: c_box
    integer(c_int64_t) :: lower(3), upper(3)
  end type

  type, bind(c) :: c_layout
    type(c_box) :: box
    integer(c_int) :: device
    integer(c_int64_t) :: strides(3), batch_stride
  end type

  type, bind(c) :: c_arrays
    integer(c_size_t) :: count
    type(c_ptr) :: pointers, field
  end type

  !> `FortranArray` in framework/c/for_bindings.hpp.
  type, bind(c) :: c_whole_array
    type(c_ptr) :: address = c_null_ptr
    integer(c_int64_t) :: bytes = 0, real_bytes = 0
  end type

  type, bind(c) :: c_product
    type(c_arrays) :: multiplier, output
  end type

  type, bind(c) :: c_vectors
    type(c_ptr) :: data
    integer(c_int64_t) :: stride, component_stride
  end type

  type, bind(c) :: c_scalars
    type(c_ptr) :: data
    integer(c_int64_t) :: stride
  end type

  type, bind(c) :: c_atoms
    integer(c_int64_t) :: count
    type(c_vectors) :: positions
    type(c_scalars) :: charges
  end type

  type, bind(c) :: c_forces
    type(c_vectors) :: reals
    logical(c_bool) :: adds
    type(c_vectors) :: fixed_point
    real(c_double) :: fixed_point_scale
    type(c_scalars) :: potentials
  end type

  !> `detail::Structs` in C++. Each of its sizes is two integers, as in `c_whole_array`.
  type, bind(c) :: c_structs
    type(c_ptr) :: first
    integer(c_size_t) :: count
    type(c_ptr) :: sizes
  end type

  type, bind(c) :: hyfft_pme_sums
    real(c_double) :: energy
    real(c_double) :: virial(6)  !< xx, yy, zz, xy, xz, yz
  end type

  ! For procedures that take a function of C as an argument.
  abstract interface
    subroutine c_destroy(handle) bind(c)
      import
      type(c_ptr), value :: handle
    end subroutine

    integer(c_int) function c_set_layouts(handle, count, layouts) bind(c)
      import
      type(c_ptr), value :: handle
      integer(c_size_t), value :: count
      type(c_layout), intent(in) :: layouts(*)
    end function

    integer(c_int) function c_get_pointer(handle, value) bind(c)
      import
      type(c_ptr), value :: handle
      type(c_ptr), intent(out) :: value
    end function

    integer(c_int) function c_get_list(handle, capacity, list, count) bind(c)
      import
      type(c_ptr), value :: handle, list
      integer(c_size_t), value :: capacity
      integer(c_size_t), intent(out) :: count
    end function

    integer(c_int) function c_get_footprint(handle, workspace, exchanged, scratch) bind(c)
      import
      type(c_ptr), value :: handle
      integer(c_int64_t), intent(out) :: workspace, exchanged, scratch
    end function

    integer(c_int) function c_run(handle, input, output, stream_count, streams) bind(c)
      import
      type(c_ptr), value :: handle, streams
      type(c_arrays), value :: input, output
      integer(c_size_t), value :: stream_count
    end function
  end interface

  interface
    type(c_ptr) function hyfft_last_error() bind(c)
      import
    end function

    ! ---- Options and problems

    integer(c_int) function hyfft_options_create(options) bind(c)
      import
      type(c_ptr), intent(out) :: options
    end function

    subroutine hyfft_options_destroy(handle) bind(c)
      import
      type(c_ptr), value :: handle
    end subroutine

    integer(c_int) function hyfft_options_set(options, name, value) bind(c)
      import
      type(c_ptr), value :: options
      character(kind=c_char), intent(in) :: name(*), value(*)
    end function

    integer(c_int) function hyfft_problem_create(size, problem) bind(c)
      import
      integer(c_int64_t), intent(in) :: size(3)
      type(c_ptr), intent(out) :: problem
    end function

    subroutine hyfft_problem_destroy(handle) bind(c)
      import
      type(c_ptr), value :: handle
    end subroutine

    integer(c_int) function hyfft_problem_set_field(handle, count, layouts) bind(c)
      import
      type(c_ptr), value :: handle
      integer(c_size_t), value :: count
      type(c_layout), intent(in) :: layouts(*)
    end function

    integer(c_int) function hyfft_problem_set_spectrum(handle, count, layouts) bind(c)
      import
      type(c_ptr), value :: handle
      integer(c_size_t), value :: count
      type(c_layout), intent(in) :: layouts(*)
    end function

    integer(c_int) function hyfft_problem_set_scaling(handle, value) bind(c)
      import
      type(c_ptr), value :: handle
      integer(c_int), value :: value
    end function

    integer(c_int) function hyfft_problem_set_in_place(handle, value) bind(c)
      import
      type(c_ptr), value :: handle
      logical(c_bool), value :: value
    end function

    integer(c_int) function hyfft_problem_set_overwrite_input(handle, value) bind(c)
      import
      type(c_ptr), value :: handle
      logical(c_bool), value :: value
    end function

    integer(c_int) function hyfft_problem_set_multipliers(problem, count, multipliers) bind(c)
      import
      type(c_ptr), value :: problem
      integer(c_size_t), value :: count
      integer(c_int), intent(in) :: multipliers(*)
    end function

    integer(c_int) function hyfft_problem_set_batch(handle, value) bind(c)
      import
      type(c_ptr), value :: handle
      integer(c_int64_t), value :: value
    end function

    integer(c_int) function hyfft_problem_set_kept(problem, kept) bind(c)
      import
      type(c_ptr), value :: problem
      integer(c_int64_t), intent(in) :: kept(3)
    end function

    integer(c_int) function hyfft_problem_set_support(problem, support) bind(c)
      import
      type(c_ptr), value :: problem
      integer(c_int64_t), intent(in) :: support(3)
    end function

    integer(c_int) function hyfft_problem_set_workspace_limit(handle, value) bind(c)
      import
      type(c_ptr), value :: handle
      integer(c_int64_t), value :: value
    end function

    integer(c_int) function hyfft_problem_set_borrows_scratch(handle, value) bind(c)
      import
      type(c_ptr), value :: handle
      logical(c_bool), value :: value
    end function

    integer(c_int) function hyfft_problem_set_kinds(problem, kinds) bind(c)
      import
      type(c_ptr), value :: problem
      integer(c_int), intent(in) :: kinds(3)
    end function

    integer(c_int) function hyfft_problem_set_halved_axis(handle, value) bind(c)
      import
      type(c_ptr), value :: handle
      integer(c_int), value :: value
    end function

    integer(c_int) function hyfft_problem_set_transposes_1d(handle, value) bind(c)
      import
      type(c_ptr), value :: handle
      logical(c_bool), value :: value
    end function

    integer(c_int) function hyfft_problem_set_computing_parts(handle, value) bind(c)
      import
      type(c_ptr), value :: handle
      integer(c_int), value :: value
    end function

    integer(c_int) function hyfft_problem_set_wire(handle, value) bind(c)
      import
      type(c_ptr), value :: handle
      integer(c_int), value :: value
    end function

    integer(c_int) function hyfft_reshape_problem_create(size, problem) bind(c)
      import
      integer(c_int64_t), intent(in) :: size(3)
      type(c_ptr), intent(out) :: problem
    end function

    subroutine hyfft_reshape_problem_destroy(handle) bind(c)
      import
      type(c_ptr), value :: handle
    end subroutine

    integer(c_int) function hyfft_reshape_problem_set_source(handle, count, layouts) bind(c)
      import
      type(c_ptr), value :: handle
      integer(c_size_t), value :: count
      type(c_layout), intent(in) :: layouts(*)
    end function

    integer(c_int) function hyfft_reshape_problem_set_target(handle, count, layouts) bind(c)
      import
      type(c_ptr), value :: handle
      integer(c_size_t), value :: count
      type(c_layout), intent(in) :: layouts(*)
    end function

    integer(c_int) function hyfft_reshape_problem_set_batch(handle, value) bind(c)
      import
      type(c_ptr), value :: handle
      integer(c_int64_t), value :: value
    end function

    integer(c_int) function hyfft_halo_problem_create(size, problem) bind(c)
      import
      integer(c_int64_t), intent(in) :: size(3)
      type(c_ptr), intent(out) :: problem
    end function

    subroutine hyfft_halo_problem_destroy(handle) bind(c)
      import
      type(c_ptr), value :: handle
    end subroutine

    integer(c_int) function hyfft_halo_problem_set_arrays(handle, count, layouts) bind(c)
      import
      type(c_ptr), value :: handle
      integer(c_size_t), value :: count
      type(c_layout), intent(in) :: layouts(*)
    end function

    integer(c_int) function hyfft_halo_problem_set_owned(problem, count, boxes) bind(c)
      import
      type(c_ptr), value :: problem
      integer(c_size_t), value :: count
      type(c_box), intent(in) :: boxes(*)
    end function

    integer(c_int) function hyfft_halo_problem_set_periodic(problem, periodic) bind(c)
      import
      type(c_ptr), value :: problem
      logical(c_bool), intent(in) :: periodic(3)
    end function

    integer(c_int) function hyfft_halo_problem_set_batch(handle, value) bind(c)
      import
      type(c_ptr), value :: handle
      integer(c_int64_t), value :: value
    end function

    integer(c_int) function hyfft_pme_problem_create(size, problem) bind(c)
      import
      integer(c_int64_t), intent(in) :: size(3)
      type(c_ptr), intent(out) :: problem
    end function

    subroutine hyfft_pme_problem_destroy(handle) bind(c)
      import
      type(c_ptr), value :: handle
    end subroutine

    integer(c_int) function hyfft_pme_problem_set_grid(handle, count, layouts) bind(c)
      import
      type(c_ptr), value :: handle
      integer(c_size_t), value :: count
      type(c_layout), intent(in) :: layouts(*)
    end function

    integer(c_int) function hyfft_pme_problem_set_order(handle, value) bind(c)
      import
      type(c_ptr), value :: handle
      integer(c_int), value :: value
    end function

    integer(c_int) function hyfft_pme_problem_set_borrows_multiplier(handle, value) bind(c)
      import
      type(c_ptr), value :: handle
      logical(c_bool), value :: value
    end function

    integer(c_int) function hyfft_pme_problem_set_in_place(handle, value) bind(c)
      import
      type(c_ptr), value :: handle
      logical(c_bool), value :: value
    end function

    integer(c_int) function hyfft_pme_problem_set_computing_parts(handle, value) bind(c)
      import
      type(c_ptr), value :: handle
      integer(c_int), value :: value
    end function

    integer(c_int) function hyfft_pme_problem_set_wire(handle, value) bind(c)
      import
      type(c_ptr), value :: handle
      integer(c_int), value :: value
    end function

    integer(c_int) function hyfft_atoms_problem_create(size, problem) bind(c)
      import
      integer(c_int64_t), intent(in) :: size(3)
      type(c_ptr), intent(out) :: problem
    end function

    subroutine hyfft_atoms_problem_destroy(handle) bind(c)
      import
      type(c_ptr), value :: handle
    end subroutine

    integer(c_int) function hyfft_atoms_problem_set_most_atoms(handle, value) bind(c)
      import
      type(c_ptr), value :: handle
      integer(c_int64_t), value :: value
    end function

    integer(c_int) function hyfft_atoms_problem_set_order(handle, value) bind(c)
      import
      type(c_ptr), value :: handle
      integer(c_int), value :: value
    end function

    integer(c_int) function hyfft_atoms_problem_set_boxes(handle, count, layouts) bind(c)
      import
      type(c_ptr), value :: handle
      integer(c_size_t), value :: count
      type(c_layout), intent(in) :: layouts(*)
    end function

    integer(c_int) function hyfft_atoms_problem_set_stray(handle, value) bind(c)
      import
      type(c_ptr), value :: handle
      integer(c_int64_t), value :: value
    end function

    integer(c_int) function hyfft_atoms_problem_set_interaction(handle, value) bind(c)
      import
      type(c_ptr), value :: handle
      integer(c_int), value :: value
    end function

    integer(c_int) function hyfft_atoms_problem_set_computing_parts(handle, value) bind(c)
      import
      type(c_ptr), value :: handle
      integer(c_int), value :: value
    end function

    ! ---- Context

    integer(c_int) function hyfft_context_create_fortran(communicator, count, devices, options, context) bind(c)
      import
      integer(c_int), value :: communicator
      integer(c_size_t), value :: count
      integer(c_int), intent(in) :: devices(*)
      type(c_ptr), value :: options
      type(c_ptr), intent(out) :: context
    end function

    integer(c_int) function choose_gpu() bind(c, name="hyfft_choose_gpu")
      import
    end function

    integer(c_int) function hyfft_context_create_alone(count, devices, options, context) bind(c)
      import
      integer(c_size_t), value :: count
      integer(c_int), intent(in) :: devices(*)
      type(c_ptr), value :: options
      type(c_ptr), intent(out) :: context
    end function

    integer(c_int) function hyfft_context_imagine(machine_file, gpus, context) bind(c)
      import
      character(kind=c_char), intent(in) :: machine_file(*)
      integer(c_int), value :: gpus
      type(c_ptr), intent(out) :: context
    end function

    subroutine hyfft_context_destroy(handle) bind(c)
      import
      type(c_ptr), value :: handle
    end subroutine

    integer(c_int) function hyfft_context_rank(handle, value) bind(c)
      import
      type(c_ptr), value :: handle
      integer(c_int), intent(out) :: value
    end function

    integer(c_int) function hyfft_context_ranks(handle, value) bind(c)
      import
      type(c_ptr), value :: handle
      integer(c_int), intent(out) :: value
    end function

    integer(c_int) function hyfft_context_devices(handle, capacity, list, count) bind(c)
      import
      type(c_ptr), value :: handle, list
      integer(c_size_t), value :: capacity
      integer(c_size_t), intent(out) :: count
    end function

    integer(c_int) function hyfft_context_split(context, size, pieces, capacity, layouts, count) bind(c)
      import
      type(c_ptr), value :: context, layouts
      integer(c_int64_t), intent(in) :: size(3), pieces(3)
      integer(c_size_t), value :: capacity
      integer(c_size_t), intent(out) :: count
    end function

    integer(c_int) function hyfft_context_report(handle, value) bind(c)
      import
      type(c_ptr), value :: handle
      type(c_ptr), intent(out) :: value
    end function

    ! ---- Field

    subroutine hyfft_field_destroy(handle) bind(c)
      import
      type(c_ptr), value :: handle
    end subroutine

    integer(c_int) function hyfft_field_layouts(handle, capacity, list, count) bind(c)
      import
      type(c_ptr), value :: handle, list
      integer(c_size_t), value :: capacity
      integer(c_size_t), intent(out) :: count
    end function

    integer(c_int) function hyfft_field_data(field, array, data) bind(c)
      import
      type(c_ptr), value :: field
      integer(c_size_t), value :: array
      type(c_ptr), intent(out) :: data
    end function

    integer(c_int) function hyfft_fortran_check_box(field, array, box) bind(c)
      import
      type(c_ptr), value :: field
      integer(c_size_t), value :: array
      type(c_whole_array), intent(in) :: box
    end function

    integer(c_int) function hyfft_fortran_check_grid(field, root, grid) bind(c)
      import
      type(c_ptr), value :: field
      integer(c_int), value :: root
      type(c_whole_array), intent(in) :: grid
    end function

    integer(c_int) function hyfft_field_upload(field, array, box) bind(c)
      import
      type(c_ptr), value :: field, box
      integer(c_size_t), value :: array
    end function

    integer(c_int) function hyfft_field_download(field, array, box) bind(c)
      import
      type(c_ptr), value :: field, box
      integer(c_size_t), value :: array
    end function

    integer(c_int) function hyfft_field_scatter_from(field, grid, root) bind(c)
      import
      type(c_ptr), value :: field, grid
      integer(c_int), value :: root
    end function

    integer(c_int) function hyfft_field_gather_to(field, grid, root) bind(c)
      import
      type(c_ptr), value :: field, grid
      integer(c_int), value :: root
    end function

    integer(c_int) function hyfft_field_norm(field, norm) bind(c)
      import
      type(c_ptr), value :: field
      real(c_double), intent(out) :: norm
    end function

    integer(c_int) function hyfft_field_distance(field, other, distance) bind(c)
      import
      type(c_ptr), value :: field, other
      real(c_double), intent(out) :: distance
    end function

    ! ---- Plan

    integer(c_int) function hyfft_plan_create(context, type, problem, options, handle) bind(c)
      import
      type(c_ptr), value :: context, problem, options
      integer(c_int), value :: type
      type(c_ptr), intent(out) :: handle
    end function

    integer(c_int) function hyfft_plan_dry_run(context, type, problem, options, workspace, exchanged, scratch) bind(c)
      import
      type(c_ptr), value :: context, problem, options
      integer(c_int), value :: type
      integer(c_int64_t), intent(out) :: workspace, exchanged, scratch
    end function

    integer(c_int) function hyfft_plan_predict(context, type, problem, options, json) bind(c)
      import
      type(c_ptr), value :: context, problem, options
      integer(c_int), value :: type
      type(c_ptr), intent(out) :: json
    end function

    subroutine hyfft_plan_destroy(handle) bind(c)
      import
      type(c_ptr), value :: handle
    end subroutine

    integer(c_int) function hyfft_plan_devices(handle, capacity, list, count) bind(c)
      import
      type(c_ptr), value :: handle, list
      integer(c_size_t), value :: capacity
      integer(c_size_t), intent(out) :: count
    end function

    integer(c_int) function hyfft_plan_footprint(handle, workspace, exchanged, scratch) bind(c)
      import
      type(c_ptr), value :: handle
      integer(c_int64_t), intent(out) :: workspace, exchanged, scratch
    end function

    integer(c_int) function hyfft_plan_describe(handle, value) bind(c)
      import
      type(c_ptr), value :: handle
      type(c_ptr), intent(out) :: value
    end function

    integer(c_int) function hyfft_plan_timings(handle, value) bind(c)
      import
      type(c_ptr), value :: handle
      type(c_ptr), intent(out) :: value
    end function

    integer(c_int) function hyfft_plan_synchronize(handle) bind(c)
      import
      type(c_ptr), value :: handle
    end function

    integer(c_int) function hyfft_plan_field_layouts(handle, capacity, list, count) bind(c)
      import
      type(c_ptr), value :: handle, list
      integer(c_size_t), value :: capacity
      integer(c_size_t), intent(out) :: count
    end function

    integer(c_int) function hyfft_plan_spectrum_layouts(handle, capacity, list, count) bind(c)
      import
      type(c_ptr), value :: handle, list
      integer(c_size_t), value :: capacity
      integer(c_size_t), intent(out) :: count
    end function

    integer(c_int) function hyfft_plan_multiplier_layouts(handle, capacity, list, count) bind(c)
      import
      type(c_ptr), value :: handle, list
      integer(c_size_t), value :: capacity
      integer(c_size_t), intent(out) :: count
    end function

    integer(c_int) function hyfft_plan_spectrum_size(plan, size) bind(c)
      import
      type(c_ptr), value :: plan
      integer(c_int64_t), intent(out) :: size(3)
    end function

    integer(c_int) function hyfft_plan_frequency(plan, axis, index, mode) bind(c)
      import
      type(c_ptr), value :: plan
      integer(c_int), value :: axis
      integer(c_int64_t), value :: index
      integer(c_int64_t), intent(out) :: mode
    end function

    integer(c_int) function hyfft_plan_use_scratch(plan, count, memory, bytes) bind(c)
      import
      type(c_ptr), value :: plan
      integer(c_size_t), value :: count
      type(c_ptr), intent(in) :: memory(*)
      integer(c_int64_t), value :: bytes
    end function

    integer(c_int) function hyfft_plan_make_field(handle, value) bind(c)
      import
      type(c_ptr), value :: handle
      type(c_ptr), intent(out) :: value
    end function

    integer(c_int) function hyfft_plan_make_spectrum(plan, sharing, spectrum) bind(c)
      import
      type(c_ptr), value :: plan, sharing
      type(c_ptr), intent(out) :: spectrum
    end function

    integer(c_int) function hyfft_plan_make_multiplier(plan, kind, multiplier) bind(c)
      import
      type(c_ptr), value :: plan
      integer(c_int), value :: kind
      type(c_ptr), intent(out) :: multiplier
    end function

    integer(c_int) function hyfft_plan_forward(handle, input, output, stream_count, streams) bind(c)
      import
      type(c_ptr), value :: handle, streams
      type(c_arrays), value :: input, output
      integer(c_size_t), value :: stream_count
    end function

    integer(c_int) function hyfft_plan_backward(handle, input, output, stream_count, streams) bind(c)
      import
      type(c_ptr), value :: handle, streams
      type(c_arrays), value :: input, output
      integer(c_size_t), value :: stream_count
    end function

    integer(c_int) function hyfft_plan_convolve(plan, input, count, products, stream_count, streams) bind(c)
      import
      type(c_ptr), value :: plan, streams
      type(c_arrays), value :: input
      integer(c_size_t), value :: count, stream_count
      type(c_product), intent(in) :: products(*)
    end function

    ! ---- Reshape

    integer(c_int) function hyfft_reshape_create(context, type, problem, options, handle) bind(c)
      import
      type(c_ptr), value :: context, problem, options
      integer(c_int), value :: type
      type(c_ptr), intent(out) :: handle
    end function

    subroutine hyfft_reshape_destroy(handle) bind(c)
      import
      type(c_ptr), value :: handle
    end subroutine

    integer(c_int) function hyfft_reshape_devices(handle, capacity, list, count) bind(c)
      import
      type(c_ptr), value :: handle, list
      integer(c_size_t), value :: capacity
      integer(c_size_t), intent(out) :: count
    end function

    integer(c_int) function hyfft_reshape_footprint(handle, workspace, exchanged, scratch) bind(c)
      import
      type(c_ptr), value :: handle
      integer(c_int64_t), intent(out) :: workspace, exchanged, scratch
    end function

    integer(c_int) function hyfft_reshape_describe(handle, value) bind(c)
      import
      type(c_ptr), value :: handle
      type(c_ptr), intent(out) :: value
    end function

    integer(c_int) function hyfft_reshape_timings(handle, value) bind(c)
      import
      type(c_ptr), value :: handle
      type(c_ptr), intent(out) :: value
    end function

    integer(c_int) function hyfft_reshape_synchronize(handle) bind(c)
      import
      type(c_ptr), value :: handle
    end function

    integer(c_int) function hyfft_reshape_make_source(handle, value) bind(c)
      import
      type(c_ptr), value :: handle
      type(c_ptr), intent(out) :: value
    end function

    integer(c_int) function hyfft_reshape_make_target(handle, value) bind(c)
      import
      type(c_ptr), value :: handle
      type(c_ptr), intent(out) :: value
    end function

    integer(c_int) function hyfft_reshape_forward(handle, input, output, stream_count, streams) bind(c)
      import
      type(c_ptr), value :: handle, streams
      type(c_arrays), value :: input, output
      integer(c_size_t), value :: stream_count
    end function

    integer(c_int) function hyfft_reshape_backward(handle, input, output, stream_count, streams) bind(c)
      import
      type(c_ptr), value :: handle, streams
      type(c_arrays), value :: input, output
      integer(c_size_t), value :: stream_count
    end function

    ! ---- Halo

    integer(c_int) function hyfft_halo_create(context, type, problem, options, handle) bind(c)
      import
      type(c_ptr), value :: context, problem, options
      integer(c_int), value :: type
      type(c_ptr), intent(out) :: handle
    end function

    subroutine hyfft_halo_destroy(handle) bind(c)
      import
      type(c_ptr), value :: handle
    end subroutine

    integer(c_int) function hyfft_halo_devices(handle, capacity, list, count) bind(c)
      import
      type(c_ptr), value :: handle, list
      integer(c_size_t), value :: capacity
      integer(c_size_t), intent(out) :: count
    end function

    integer(c_int) function hyfft_halo_footprint(handle, workspace, exchanged, scratch) bind(c)
      import
      type(c_ptr), value :: handle
      integer(c_int64_t), intent(out) :: workspace, exchanged, scratch
    end function

    integer(c_int) function hyfft_halo_describe(handle, value) bind(c)
      import
      type(c_ptr), value :: handle
      type(c_ptr), intent(out) :: value
    end function

    integer(c_int) function hyfft_halo_timings(handle, value) bind(c)
      import
      type(c_ptr), value :: handle
      type(c_ptr), intent(out) :: value
    end function

    integer(c_int) function hyfft_halo_synchronize(handle) bind(c)
      import
      type(c_ptr), value :: handle
    end function

    integer(c_int) function hyfft_halo_fill(handle, arrays, stream_count, streams) bind(c)
      import
      type(c_ptr), value :: handle, streams
      type(c_arrays), value :: arrays
      integer(c_size_t), value :: stream_count
    end function

    integer(c_int) function hyfft_halo_add(handle, arrays, stream_count, streams) bind(c)
      import
      type(c_ptr), value :: handle, streams
      type(c_arrays), value :: arrays
      integer(c_size_t), value :: stream_count
    end function

    ! ---- PmeSolver

    integer(c_int) function hyfft_pme_solver_create(context, type, problem, options, handle) bind(c)
      import
      type(c_ptr), value :: context, problem, options
      integer(c_int), value :: type
      type(c_ptr), intent(out) :: handle
    end function

    subroutine hyfft_pme_solver_destroy(handle) bind(c)
      import
      type(c_ptr), value :: handle
    end subroutine

    integer(c_int) function hyfft_pme_solver_devices(handle, capacity, list, count) bind(c)
      import
      type(c_ptr), value :: handle, list
      integer(c_size_t), value :: capacity
      integer(c_size_t), intent(out) :: count
    end function

    integer(c_int) function hyfft_pme_solver_footprint(handle, workspace, exchanged, scratch) bind(c)
      import
      type(c_ptr), value :: handle
      integer(c_int64_t), intent(out) :: workspace, exchanged, scratch
    end function

    integer(c_int) function hyfft_pme_solver_describe(handle, value) bind(c)
      import
      type(c_ptr), value :: handle
      type(c_ptr), intent(out) :: value
    end function

    integer(c_int) function hyfft_pme_solver_timings(handle, value) bind(c)
      import
      type(c_ptr), value :: handle
      type(c_ptr), intent(out) :: value
    end function

    integer(c_int) function hyfft_pme_solver_synchronize(handle) bind(c)
      import
      type(c_ptr), value :: handle
    end function

    integer(c_int) function hyfft_pme_solver_grid_layouts(handle, capacity, list, count) bind(c)
      import
      type(c_ptr), value :: handle, list
      integer(c_size_t), value :: capacity
      integer(c_size_t), intent(out) :: count
    end function

    integer(c_int) function hyfft_pme_solver_multiplier_layouts(handle, capacity, list, count) bind(c)
      import
      type(c_ptr), value :: handle, list
      integer(c_size_t), value :: capacity
      integer(c_size_t), intent(out) :: count
    end function

    integer(c_int) function hyfft_pme_solver_set_ewald_async(solver, cell, alpha, coulomb, stream_count, &
                                                             streams) bind(c)
      import
      type(c_ptr), value :: solver, streams
      real(c_double), intent(in) :: cell(9)
      real(c_double), value :: alpha, coulomb
      integer(c_size_t), value :: stream_count
    end function

    integer(c_int) function hyfft_pme_solver_use_multiplier(solver, multiplier) bind(c)
      import
      type(c_ptr), value :: solver
      type(c_arrays), value :: multiplier
    end function

    integer(c_int) function hyfft_pme_solver_make_grid(handle, value) bind(c)
      import
      type(c_ptr), value :: handle
      type(c_ptr), intent(out) :: value
    end function

    integer(c_int) function hyfft_pme_solver_make_multiplier(handle, value) bind(c)
      import
      type(c_ptr), value :: handle
      type(c_ptr), intent(out) :: value
    end function

    integer(c_int) function hyfft_pme_solver_solve(handle, input, output, stream_count, streams) bind(c)
      import
      type(c_ptr), value :: handle, streams
      type(c_arrays), value :: input, output
      integer(c_size_t), value :: stream_count
    end function

    integer(c_int) function hyfft_pme_solver_solve_and_share(solver, charge, potential, count, shares, &
        stream_count, streams) bind(c)
      import
      type(c_ptr), value :: solver, shares, streams
      type(c_arrays), value :: charge, potential
      integer(c_size_t), value :: count, stream_count
    end function

    integer(c_int) function hyfft_pme_solver_solve_and_sum(solver, charge, potential, stream_count, streams, &
        sums) bind(c)
      import
      type(c_ptr), value :: solver, streams
      type(c_arrays), value :: charge, potential
      integer(c_size_t), value :: stream_count
      type(hyfft_pme_sums), intent(out) :: sums
    end function

    ! ---- Pme

    integer(c_int) function c_choose_pme_parameters(cell, cutoff, tolerance, order, interaction, alpha, size) &
      bind(c, name='hyfft_choose_pme_parameters')
      import
      real(c_double), intent(in) :: cell(3, 3)
      real(c_double), value :: cutoff, tolerance
      integer(c_int), value :: order, interaction
      real(c_double), intent(inout) :: alpha
      integer(c_int64_t), intent(inout) :: size(3)
    end function

    integer(c_int) function hyfft_pme_create(context, type, problem, options, handle) bind(c)
      import
      type(c_ptr), value :: context, problem, options
      integer(c_int), value :: type
      type(c_ptr), intent(out) :: handle
    end function

    subroutine hyfft_pme_destroy(handle) bind(c)
      import
      type(c_ptr), value :: handle
    end subroutine

    integer(c_int) function hyfft_pme_devices(handle, capacity, list, count) bind(c)
      import
      type(c_ptr), value :: handle, list
      integer(c_size_t), value :: capacity
      integer(c_size_t), intent(out) :: count
    end function

    integer(c_int) function hyfft_pme_footprint(handle, workspace, exchanged, scratch) bind(c)
      import
      type(c_ptr), value :: handle
      integer(c_int64_t), intent(out) :: workspace, exchanged, scratch
    end function

    integer(c_int) function hyfft_pme_describe(handle, value) bind(c)
      import
      type(c_ptr), value :: handle
      type(c_ptr), intent(out) :: value
    end function

    integer(c_int) function hyfft_pme_timings(handle, value) bind(c)
      import
      type(c_ptr), value :: handle
      type(c_ptr), intent(out) :: value
    end function

    integer(c_int) function hyfft_pme_synchronize(handle) bind(c)
      import
      type(c_ptr), value :: handle
    end function

    integer(c_int) function hyfft_pme_boxes(handle, capacity, list, count) bind(c)
      import
      type(c_ptr), value :: handle, list
      integer(c_size_t), value :: capacity
      integer(c_size_t), intent(out) :: count
    end function

    integer(c_int) function hyfft_pme_set_ewald(solver, cell, alpha, coulomb, stream_count, &
                                                             streams) bind(c)
      import
      type(c_ptr), value :: solver, streams
      real(c_double), intent(in) :: cell(9)
      real(c_double), value :: alpha, coulomb
      integer(c_size_t), value :: stream_count
    end function

    integer(c_int) function hyfft_fortran_compute(handle, atoms, forces, count, shares, stream_count, streams, sums) bind(c)
      import
      type(c_ptr), value :: handle, shares, streams, sums
      type(c_structs), intent(in) :: atoms, forces
      integer(c_size_t), value :: count, stream_count
    end function
  end interface

contains

  !> C's form of an integer that may be absent.
  pure integer(c_int) function or_zero(value)
    integer, intent(in), optional :: value

    or_zero = 0
    if (present(value)) or_zero = value
  end function
end module
