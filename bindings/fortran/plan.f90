! A transform in up to three dimensions, planned once and run many times.
module hyfft_plan_m
  use hyfft_arrays_m
  use hyfft_c
  use hyfft_context_m
  use hyfft_field_m
  use hyfft_layout_m
  use hyfft_operation_m
  use hyfft_options_m
  use hyfft_status_m
  implicit none
  private
  public :: hyfft_problem, hyfft_plan
  public :: HYFFT_KIND_FOURIER, HYFFT_KIND_DCT1, HYFFT_KIND_DCT2, HYFFT_KIND_DCT3, HYFFT_KIND_DCT4
  public :: HYFFT_KIND_DST1, HYFFT_KIND_DST2, HYFFT_KIND_DST3, HYFFT_KIND_DST4, HYFFT_KIND_NONE
  public :: HYFFT_SCALING_NONE, HYFFT_SCALING_FORWARD, HYFFT_SCALING_BACKWARD, HYFFT_SCALING_SYMMETRIC
  public :: HYFFT_MULTIPLIER_REAL, HYFFT_MULTIPLIER_COMPLEX
  public :: HYFFT_WIRE_EXACT, HYFFT_WIRE_NARROW

  enum, bind(c)
    enumerator :: HYFFT_KIND_FOURIER, HYFFT_KIND_DCT1, HYFFT_KIND_DCT2, HYFFT_KIND_DCT3, HYFFT_KIND_DCT4
    enumerator :: HYFFT_KIND_DST1, HYFFT_KIND_DST2, HYFFT_KIND_DST3, HYFFT_KIND_DST4, HYFFT_KIND_NONE
  end enum

  enum, bind(c)
    enumerator :: HYFFT_SCALING_NONE, HYFFT_SCALING_FORWARD, HYFFT_SCALING_BACKWARD, HYFFT_SCALING_SYMMETRIC
  end enum

  enum, bind(c)
    enumerator :: HYFFT_MULTIPLIER_REAL, HYFFT_MULTIPLIER_COMPLEX
  end enum

  enum, bind(c)
    enumerator :: HYFFT_WIRE_EXACT, HYFFT_WIRE_NARROW
  end enum

  type :: hyfft_problem
    integer :: size(3) = 0
    type(hyfft_layout), allocatable :: field(:), spectrum(:)
    integer :: scaling = HYFFT_SCALING_NONE
    logical :: in_place = .false.
    logical :: overwrite_input = .false.
    integer, allocatable :: multipliers(:)
    integer :: batch = 1
    integer :: kept(3) = 0
    integer(c_int64_t) :: workspace_limit = 0
    logical :: borrows_scratch = .false.
    integer :: kinds(3) = HYFFT_KIND_FOURIER
    integer :: halved_axis = 0  !< zero: the first Fourier axis
    logical :: transposes_1d = .false.
    integer :: computing_parts = 0
    integer :: wire = HYFFT_WIRE_EXACT
    integer :: support(3) = 0
  end type

  type, extends(plan_operation) :: hyfft_plan
  contains
    procedure :: create, field_layouts, spectrum_layouts, multiplier_layouts, spectrum_size, frequency, use_scratch
    procedure :: make_field, make_spectrum, make_multiplier, forward, backward
    procedure, nopass :: dry_run, predict
    procedure, private :: convolve_one, convolve_several
    generic :: convolve => convolve_one, convolve_several
  end type

contains

  !> C's handle, which the caller destroys. A setter that fails invalidates it, so only the call that uses it is
  !> checked.
  type(c_ptr) function new_problem(problem) result(form)
    type(hyfft_problem), intent(in) :: problem
    integer(c_int) :: status

    status = hyfft_problem_create(c_extents(problem%size), form)
    status = set_layouts(hyfft_problem_set_field, form, problem%field)
    status = set_layouts(hyfft_problem_set_spectrum, form, problem%spectrum)
    status = hyfft_problem_set_scaling(form, problem%scaling)
    status = hyfft_problem_set_in_place(form, logical(problem%in_place, c_bool))
    status = hyfft_problem_set_overwrite_input(form, logical(problem%overwrite_input, c_bool))
    if (allocated(problem%multipliers)) &
      status = hyfft_problem_set_multipliers(form, size(problem%multipliers, kind=c_size_t), problem%multipliers)
    status = hyfft_problem_set_batch(form, int(problem%batch, c_int64_t))
    status = hyfft_problem_set_kept(form, c_extents(problem%kept))
    status = hyfft_problem_set_support(form, c_extents(problem%support))
    status = hyfft_problem_set_workspace_limit(form, problem%workspace_limit)
    status = hyfft_problem_set_borrows_scratch(form, logical(problem%borrows_scratch, c_bool))
    status = hyfft_problem_set_kinds(form, problem%kinds(3:1:-1))
    if (problem%halved_axis /= 0) status = hyfft_problem_set_halved_axis(form, c_axis(problem%halved_axis))
    status = hyfft_problem_set_transposes_1d(form, logical(problem%transposes_1d, c_bool))
    status = hyfft_problem_set_computing_parts(form, problem%computing_parts)
    status = hyfft_problem_set_wire(form, problem%wire)
  end function

  !> `type` is the field's.
  subroutine create(plan, context, type, problem, options, stat, errmsg)
    class(hyfft_plan), intent(out) :: plan
    type(hyfft_context), intent(in) :: context
    integer, intent(in) :: type
    type(hyfft_problem), intent(in) :: problem
    type(hyfft_option), intent(in), optional :: options(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_ptr) :: form, settings

    form = new_problem(problem)
    settings = new_options(options)
    call conclude(hyfft_plan_create(context%handle, type, form, settings, plan%handle), stat, errmsg)
    call hyfft_options_destroy(settings)
    call hyfft_problem_destroy(form)
  end subroutine

  subroutine dry_run(context, type, problem, footprint, options, stat, errmsg)
    type(hyfft_context), intent(in) :: context
    integer, intent(in) :: type
    type(hyfft_problem), intent(in) :: problem
    type(hyfft_footprint), intent(out) :: footprint
    type(hyfft_option), intent(in), optional :: options(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_ptr) :: form, settings

    form = new_problem(problem)
    settings = new_options(options)
    call conclude(hyfft_plan_dry_run(context%handle, type, form, settings, footprint%workspace_bytes, &
                                     footprint%exchanged_bytes, footprint%scratch_bytes), stat, errmsg)
    call hyfft_options_destroy(settings)
    call hyfft_problem_destroy(form)
  end subroutine

  subroutine predict(context, type, problem, json, options, stat, errmsg)
    type(hyfft_context), intent(in) :: context
    integer, intent(in) :: type
    type(hyfft_problem), intent(in) :: problem
    character(:), allocatable, intent(out) :: json
    type(hyfft_option), intent(in), optional :: options(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_ptr) :: form, settings, address
    integer(c_int) :: status

    form = new_problem(problem)
    settings = new_options(options)
    status = hyfft_plan_predict(context%handle, type, form, settings, address)
    call take_text(status, address, json)
    call conclude(status, stat, errmsg)
    call hyfft_options_destroy(settings)
    call hyfft_problem_destroy(form)
  end subroutine

  subroutine field_layouts(plan, layouts, stat, errmsg)
    class(hyfft_plan), intent(in) :: plan
    type(hyfft_layout), allocatable, intent(out) :: layouts(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call get_layouts(hyfft_plan_field_layouts, plan%handle, layouts, stat, errmsg)
  end subroutine

  subroutine spectrum_layouts(plan, layouts, stat, errmsg)
    class(hyfft_plan), intent(in) :: plan
    type(hyfft_layout), allocatable, intent(out) :: layouts(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call get_layouts(hyfft_plan_spectrum_layouts, plan%handle, layouts, stat, errmsg)
  end subroutine

  subroutine multiplier_layouts(plan, layouts, stat, errmsg)
    class(hyfft_plan), intent(in) :: plan
    type(hyfft_layout), allocatable, intent(out) :: layouts(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call get_layouts(hyfft_plan_multiplier_layouts, plan%handle, layouts, stat, errmsg)
  end subroutine

  subroutine spectrum_size(plan, size, stat, errmsg)
    class(hyfft_plan), intent(in) :: plan
    integer, intent(out) :: size(3)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(c_int64_t) :: c_size(3)

    call conclude(hyfft_plan_spectrum_size(plan%handle, c_size), stat, errmsg)
    size = int(c_size(3:1:-1))
  end subroutine

  !> Index 1 has the mode 0.
  subroutine frequency(plan, axis, index, mode, stat, errmsg)
    class(hyfft_plan), intent(in) :: plan
    integer, intent(in) :: axis, index
    integer, intent(out) :: mode
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(c_int64_t) :: c_mode

    call conclude(hyfft_plan_frequency(plan%handle, c_axis(axis), index - 1_c_int64_t, c_mode), stat, errmsg)
    mode = int(c_mode)
  end subroutine

  subroutine use_scratch(plan, memory, bytes, stat, errmsg)
    class(hyfft_plan), intent(in) :: plan
    type(c_ptr), target, intent(in) :: memory(:)
    integer(c_int64_t), intent(in) :: bytes
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call conclude(hyfft_plan_use_scratch(plan%handle, count_of(memory), memory, bytes), stat, errmsg)
  end subroutine

  subroutine make_field(plan, field, stat, errmsg)
    class(hyfft_plan), intent(in) :: plan
    type(hyfft_field), intent(out) :: field
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call conclude(hyfft_plan_make_field(plan%handle, field%handle), stat, errmsg)
  end subroutine

  !> For an in-place plan, `sharing` is the field whose memory the spectrum shares.
  subroutine make_spectrum(plan, spectrum, sharing, stat, errmsg)
    class(hyfft_plan), intent(in) :: plan
    type(hyfft_field), intent(out) :: spectrum
    type(hyfft_field), intent(in), optional :: sharing
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_ptr) :: shared

    shared = c_null_ptr
    if (present(sharing)) shared = sharing%handle
    call conclude(hyfft_plan_make_spectrum(plan%handle, shared, spectrum%handle), stat, errmsg)
  end subroutine

  subroutine make_multiplier(plan, kind, multiplier, stat, errmsg)
    class(hyfft_plan), intent(in) :: plan
    integer, intent(in) :: kind
    type(hyfft_field), intent(out) :: multiplier
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call conclude(hyfft_plan_make_multiplier(plan%handle, kind, multiplier%handle), stat, errmsg)
  end subroutine

  subroutine forward(plan, field, spectrum, streams, stat, errmsg)
    class(hyfft_plan), intent(in) :: plan
    class(hyfft_arrays), target, intent(in) :: field, spectrum
    type(c_ptr), target, contiguous, intent(in), optional :: streams(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call conclude(run(hyfft_plan_forward, plan%handle, field, spectrum, streams), stat, errmsg)
  end subroutine

  subroutine backward(plan, spectrum, field, streams, stat, errmsg)
    class(hyfft_plan), intent(in) :: plan
    class(hyfft_arrays), target, intent(in) :: spectrum, field
    type(c_ptr), target, contiguous, intent(in), optional :: streams(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call conclude(run(hyfft_plan_backward, plan%handle, spectrum, field, streams), stat, errmsg)
  end subroutine

  subroutine convolve_one(plan, input, multiplier, output, streams, stat, errmsg)
    class(hyfft_plan), intent(in) :: plan
    class(hyfft_arrays), target, intent(in) :: input, multiplier, output
    type(c_ptr), target, contiguous, intent(in), optional :: streams(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_product) :: list(1)

    list = c_product(c_arrays_of(multiplier), c_arrays_of(output))
    call conclude(hyfft_plan_convolve(plan%handle, c_arrays_of(input), 1_c_size_t, list, count_of(streams), &
                                      address_of(streams)), stat, errmsg)
  end subroutine

  subroutine convolve_several(plan, input, products, streams, stat, errmsg)
    class(hyfft_plan), intent(in) :: plan
    class(hyfft_arrays), target, intent(in) :: input
    type(hyfft_product), target, intent(in) :: products(:)
    type(c_ptr), target, contiguous, intent(in), optional :: streams(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_product) :: list(size(products))
    integer :: i

    do i = 1, size(products)
      list(i) = c_product(c_arrays_of(products(i)%multiplier), c_arrays_of(products(i)%output))
    end do
    call conclude(hyfft_plan_convolve(plan%handle, c_arrays_of(input), size(list, kind=c_size_t), list, &
                                      count_of(streams), address_of(streams)), stat, errmsg)
  end subroutine
end module
