! The reciprocal-space part of smooth particle-mesh Ewald, from atoms to forces.
module hyfft_atoms_m
  use hyfft_arrays_m
  use hyfft_c
  use hyfft_context_m
  use hyfft_layout_m
  use hyfft_operation_m
  use hyfft_options_m
  use hyfft_status_m
  implicit none
  private
  public :: HYFFT_INTERACTION_COULOMB, HYFFT_INTERACTION_DISPERSION
  public :: hyfft_atoms_problem, hyfft_atoms, hyfft_forces, hyfft_pme, hyfft_choose_pme_parameters

  enum, bind(c)
    enumerator :: HYFFT_INTERACTION_COULOMB, HYFFT_INTERACTION_DISPERSION
  end enum

  type :: hyfft_atoms_problem
    integer :: size(3) = 0
    integer :: most_atoms = 0
    integer :: order = 4
    type(hyfft_layout), allocatable :: boxes(:)
    integer :: stray = 1
    integer :: interaction = HYFFT_INTERACTION_COULOMB
    integer :: computing_parts = 0
  end type

  !> Two strides are those of the components and of the atoms, as of an array `x(3, count)`.
  type :: hyfft_atoms
    integer :: count = 0
    type(hyfft_arrays) :: positions, charges
    integer(c_int64_t) :: position_strides(2) = [1, 3], charge_stride = 1
  end type

  type :: hyfft_forces
    type(hyfft_arrays) :: reals, fixed_point, potentials
    logical :: adds = .false.
    integer(c_int64_t) :: real_strides(2) = [1, 3], fixed_point_strides(2) = [1, 3], potential_stride = 1
    real(c_double) :: fixed_point_scale = 2.0_c_double**32
  end type

  type, extends(pme_operation) :: hyfft_pme
  contains
    procedure :: create, boxes, set_ewald, compute, compute_and_share, compute_and_sum
  end type

contains

  !> `cell(:, axis)` is the edge along which that axis of the grid runs.
  subroutine hyfft_choose_pme_parameters(cell, cutoff, tolerance, alpha, size, order, interaction, stat, errmsg)
    real(c_double), intent(in) :: cell(3, 3), cutoff, tolerance
    real(c_double), intent(out) :: alpha
    integer, intent(out) :: size(3)
    integer, intent(in), optional :: order, interaction
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(hyfft_atoms_problem) :: problem
    integer(c_int64_t) :: points(3)

    if (present(order)) problem%order = order
    if (present(interaction)) problem%interaction = interaction
    alpha = 0
    points = 0
    call conclude(c_choose_pme_parameters(cell(:, 3:1:-1), cutoff, tolerance, problem%order, problem%interaction, alpha, &
                                          points), stat, errmsg)
    size = int(points(3:1:-1))
  end subroutine

  type(c_ptr) function new_problem(problem) result(form)
    type(hyfft_atoms_problem), intent(in) :: problem
    integer(c_int) :: status

    status = hyfft_atoms_problem_create(c_extents(problem%size), form)
    status = hyfft_atoms_problem_set_most_atoms(form, int(problem%most_atoms, c_int64_t))
    status = hyfft_atoms_problem_set_order(form, problem%order)
    status = set_layouts(hyfft_atoms_problem_set_boxes, form, problem%boxes)
    status = hyfft_atoms_problem_set_stray(form, int(problem%stray, c_int64_t))
    status = hyfft_atoms_problem_set_interaction(form, problem%interaction)
    status = hyfft_atoms_problem_set_computing_parts(form, problem%computing_parts)
  end function

  subroutine create(pme, context, type, problem, options, stat, errmsg)
    class(hyfft_pme), intent(out) :: pme
    type(hyfft_context), intent(in) :: context
    integer, intent(in) :: type
    type(hyfft_atoms_problem), intent(in) :: problem
    type(hyfft_option), intent(in), optional :: options(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_ptr) :: form, settings

    form = new_problem(problem)
    settings = new_options(options)
    call conclude(hyfft_pme_create(context%handle, type, form, settings, pme%handle), stat, errmsg)
    call hyfft_options_destroy(settings)
    call hyfft_atoms_problem_destroy(form)
  end subroutine

  subroutine boxes(pme, layouts, stat, errmsg)
    class(hyfft_pme), intent(in) :: pme
    type(hyfft_layout), allocatable, intent(out) :: layouts(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call get_layouts(hyfft_pme_boxes, pme%handle, layouts, stat, errmsg)
  end subroutine

  subroutine set_ewald(pme, cell, alpha, coulomb, streams, stat, errmsg)
    class(hyfft_pme), intent(in) :: pme
    real(c_double), intent(in) :: cell(3, 3), alpha, coulomb
    type(c_ptr), target, contiguous, intent(in), optional :: streams(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call conclude(hyfft_pme_set_ewald(pme%handle, cell(:, 3:1:-1), alpha, coulomb, count_of(streams), &
                                      address_of(streams)), stat, errmsg)
  end subroutine

  subroutine compute(pme, atoms, forces, streams, stat, errmsg)
    class(hyfft_pme), intent(in) :: pme
    type(hyfft_atoms), target, intent(in) :: atoms(:)
    type(hyfft_forces), target, intent(in) :: forces(:)
    type(c_ptr), target, contiguous, intent(in), optional :: streams(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call conclude(compute_any(pme, atoms, forces, c_null_ptr, streams=streams), stat, errmsg)
  end subroutine

  !> `shares` has the address of a `hyfft_pme_sums` in the memory of each device.
  subroutine compute_and_share(pme, atoms, forces, shares, streams, stat, errmsg)
    class(hyfft_pme), intent(in) :: pme
    type(hyfft_atoms), target, intent(in) :: atoms(:)
    type(hyfft_forces), target, intent(in) :: forces(:)
    type(c_ptr), target, contiguous, intent(in) :: shares(:)
    type(c_ptr), target, contiguous, intent(in), optional :: streams(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call conclude(compute_any(pme, atoms, forces, c_null_ptr, shares, streams), stat, errmsg)
  end subroutine

  subroutine compute_and_sum(pme, atoms, forces, sums, streams, stat, errmsg)
    class(hyfft_pme), intent(in) :: pme
    type(hyfft_atoms), target, intent(in) :: atoms(:)
    type(hyfft_forces), target, intent(in) :: forces(:)
    type(hyfft_pme_sums), target, intent(out) :: sums
    type(c_ptr), target, contiguous, intent(in), optional :: streams(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call conclude(compute_any(pme, atoms, forces, c_loc(sums), streams=streams), stat, errmsg)
  end subroutine

  ! The library refuses a list that is too long by its count alone.
  integer(c_int) function compute_any(pme, atoms, forces, sums, shares, streams) result(status)
    class(hyfft_pme), intent(in) :: pme
    type(hyfft_atoms), target, intent(in) :: atoms(:)
    type(hyfft_forces), target, intent(in) :: forces(:)
    type(c_ptr), intent(in) :: sums
    type(c_ptr), target, intent(in), optional :: shares(:), streams(:)
    type(c_atoms), target :: inputs(most_parts)
    type(c_forces), target :: outputs(most_parts)
    integer(c_int64_t), target :: input_sizes(2, 2, most_parts), output_sizes(2, 3, most_parts)
    type(c_ptr) :: address, share_list
    integer :: box

    do box = 1, min(size(atoms), size(inputs))
      associate (given => atoms(box), sizes => input_sizes(:, :, box))
        inputs(box)%count = given%count
        call take_vectors(given%positions, given%position_strides, inputs(box)%positions, sizes(:, 1))
        call take_array(given%charges, address, sizes(:, 2))
        inputs(box)%charges = c_scalars(address, given%charge_stride)
      end associate
    end do
    do box = 1, min(size(forces), size(outputs))
      associate (given => forces(box), sizes => output_sizes(:, :, box))
        outputs(box)%adds = given%adds
        outputs(box)%fixed_point_scale = given%fixed_point_scale
        call take_vectors(given%reals, given%real_strides, outputs(box)%reals, sizes(:, 1))
        call take_vectors(given%fixed_point, given%fixed_point_strides, outputs(box)%fixed_point, sizes(:, 2))
        call take_array(given%potentials, address, sizes(:, 3))
        outputs(box)%potentials = c_scalars(address, given%potential_stride)
      end associate
    end do
    share_list = address_of(shares)
    if (present(shares) .and. count_of(shares) == 0) share_list = c_loc(inputs)  ! not null, and never read
    status = hyfft_fortran_compute(pme%handle, c_structs(c_loc(inputs), size(atoms), c_loc(input_sizes)), &
                                   c_structs(c_loc(outputs), size(forces), c_loc(output_sizes)), count_of(shares), &
                                   share_list, count_of(streams), address_of(streams), sums)
  end function

  subroutine take_array(arrays, address, size)
    type(hyfft_arrays), intent(in) :: arrays
    type(c_ptr), intent(out) :: address
    integer(c_int64_t), intent(out) :: size(:)
    type(c_whole_array) :: array

    array = first_array(arrays)
    address = array%address
    size = [array%bytes, array%real_bytes]
  end subroutine

  subroutine take_vectors(arrays, strides, vectors, size)
    type(hyfft_arrays), intent(in) :: arrays
    integer(c_int64_t), intent(in) :: strides(2)
    type(c_vectors), intent(out) :: vectors
    integer(c_int64_t), intent(out) :: size(:)

    call take_array(arrays, vectors%data, size)
    vectors%component_stride = strides(1)
    vectors%stride = strides(2)
  end subroutine
end module
