! The reciprocal-space solve of smooth particle-mesh Ewald: from a grid of charges to one of potentials.
module hyfft_pme_m
  use hyfft_arrays_m
  use hyfft_c
  use hyfft_context_m
  use hyfft_field_m
  use hyfft_layout_m
  use hyfft_operation_m
  use hyfft_options_m
  use hyfft_plan_m, only: HYFFT_WIRE_EXACT
  use hyfft_status_m
  implicit none
  private
  public :: hyfft_pme_problem, hyfft_pme_solver, hyfft_pme_sums

  type :: hyfft_pme_problem
    integer :: size(3) = 0
    type(hyfft_layout), allocatable :: grid(:)
    integer :: order = 4
    logical :: borrows_multiplier = .false.
    logical :: in_place = .false.
    integer :: computing_parts = 0
    integer :: wire = HYFFT_WIRE_EXACT
  end type

  type, extends(pme_solver_operation) :: hyfft_pme_solver
  contains
    procedure :: create, grid_layouts, multiplier_layouts, set_ewald, use_multiplier, make_grid, make_multiplier
    procedure :: solve, solve_and_share, solve_and_sum
  end type

contains

  type(c_ptr) function new_problem(problem) result(form)
    type(hyfft_pme_problem), intent(in) :: problem
    integer(c_int) :: status

    status = hyfft_pme_problem_create(c_extents(problem%size), form)
    status = set_layouts(hyfft_pme_problem_set_grid, form, problem%grid)
    status = hyfft_pme_problem_set_order(form, problem%order)
    status = hyfft_pme_problem_set_borrows_multiplier(form, logical(problem%borrows_multiplier, c_bool))
    status = hyfft_pme_problem_set_in_place(form, logical(problem%in_place, c_bool))
    status = hyfft_pme_problem_set_computing_parts(form, problem%computing_parts)
    status = hyfft_pme_problem_set_wire(form, problem%wire)
  end function

  subroutine create(solver, context, type, problem, options, stat, errmsg)
    class(hyfft_pme_solver), intent(out) :: solver
    type(hyfft_context), intent(in) :: context
    integer, intent(in) :: type
    type(hyfft_pme_problem), intent(in) :: problem
    type(hyfft_option), intent(in), optional :: options(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_ptr) :: form, settings

    form = new_problem(problem)
    settings = new_options(options)
    call conclude(hyfft_pme_solver_create(context%handle, type, form, settings, solver%handle), stat, errmsg)
    call hyfft_options_destroy(settings)
    call hyfft_pme_problem_destroy(form)
  end subroutine

  subroutine grid_layouts(solver, layouts, stat, errmsg)
    class(hyfft_pme_solver), intent(in) :: solver
    type(hyfft_layout), allocatable, intent(out) :: layouts(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call get_layouts(hyfft_pme_solver_grid_layouts, solver%handle, layouts, stat, errmsg)
  end subroutine

  subroutine multiplier_layouts(solver, layouts, stat, errmsg)
    class(hyfft_pme_solver), intent(in) :: solver
    type(hyfft_layout), allocatable, intent(out) :: layouts(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call get_layouts(hyfft_pme_solver_multiplier_layouts, solver%handle, layouts, stat, errmsg)
  end subroutine

  !> `cell(:, axis)` is the edge along which that axis of the grid runs.
  subroutine set_ewald(solver, cell, alpha, coulomb, stat, errmsg, streams)
    class(hyfft_pme_solver), intent(in) :: solver
    real(c_double), intent(in) :: cell(3, 3), alpha, coulomb
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_ptr), target, contiguous, intent(in), optional :: streams(:)

    call conclude(hyfft_pme_solver_set_ewald_async(solver%handle, cell(:, 3:1:-1), alpha, coulomb, count_of(streams), &
                                                   address_of(streams)), stat, errmsg)
  end subroutine

  subroutine use_multiplier(solver, multiplier, stat, errmsg)
    class(hyfft_pme_solver), intent(in) :: solver
    class(hyfft_arrays), target, intent(in) :: multiplier
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call conclude(hyfft_pme_solver_use_multiplier(solver%handle, c_arrays_of(multiplier)), stat, errmsg)
  end subroutine

  subroutine make_grid(solver, grid, stat, errmsg)
    class(hyfft_pme_solver), intent(in) :: solver
    type(hyfft_field), intent(out) :: grid
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call conclude(hyfft_pme_solver_make_grid(solver%handle, grid%handle), stat, errmsg)
  end subroutine

  subroutine make_multiplier(solver, multiplier, stat, errmsg)
    class(hyfft_pme_solver), intent(in) :: solver
    type(hyfft_field), intent(out) :: multiplier
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call conclude(hyfft_pme_solver_make_multiplier(solver%handle, multiplier%handle), stat, errmsg)
  end subroutine

  subroutine solve(solver, charge, potential, streams, stat, errmsg)
    class(hyfft_pme_solver), intent(in) :: solver
    class(hyfft_arrays), target, intent(in) :: charge, potential
    type(c_ptr), target, contiguous, intent(in), optional :: streams(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call conclude(run(hyfft_pme_solver_solve, solver%handle, charge, potential, streams), stat, errmsg)
  end subroutine

  !> `shares` has the address of a `hyfft_pme_sums` in the memory of each device.
  subroutine solve_and_share(solver, charge, potential, shares, streams, stat, errmsg)
    class(hyfft_pme_solver), intent(in) :: solver
    class(hyfft_arrays), target, intent(in) :: charge, potential
    type(c_ptr), target, contiguous, intent(in) :: shares(:)
    type(c_ptr), target, contiguous, intent(in), optional :: streams(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call conclude(hyfft_pme_solver_solve_and_share(solver%handle, c_arrays_of(charge), c_arrays_of(potential), &
                                                   count_of(shares), address_of(shares), count_of(streams), &
                                                   address_of(streams)), stat, errmsg)
  end subroutine

  subroutine solve_and_sum(solver, charge, potential, sums, streams, stat, errmsg)
    class(hyfft_pme_solver), intent(in) :: solver
    class(hyfft_arrays), target, intent(in) :: charge, potential
    type(hyfft_pme_sums), intent(out) :: sums
    type(c_ptr), target, contiguous, intent(in), optional :: streams(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call conclude(hyfft_pme_solver_solve_and_sum(solver%handle, c_arrays_of(charge), c_arrays_of(potential), &
                                                 count_of(streams), address_of(streams), sums), stat, errmsg)
  end subroutine
end module
