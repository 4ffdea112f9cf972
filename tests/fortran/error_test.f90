module error_test
  use support
  implicit none
  private
  public :: test_errors

contains

  subroutine test_errors()
    type(hyfft_plan) :: plan
    type(hyfft_field) :: field
    type(hyfft_layout), allocatable :: layouts(:)
    integer, allocatable :: devices(:)
    character(:), allocatable :: text
    character(500) :: message
    integer :: stat, i

    call plan%describe(text, stat, message)
    call check(stat == HYFFT_NULL_HANDLE .and. text == '' .and. index(message, 'hyfft_plan_describe') == 1, 'no plan')
    call plan%field_layouts(layouts, stat)
    call check(stat == HYFFT_NULL_HANDLE .and. size(layouts) == 0, 'a failed query gives an empty list')

    call plan%create(context, HYFFT_FLOAT, hyfft_problem(n), &
                     [hyfft_option('streams', merge('none', '2   ', rank == ranks - 1))], stat, message)
    call check(stat == HYFFT_FAILURE .and. index(message, 'none') > 0, 'a bad option of one rank fails on all')
    call check(.not. c_associated(plan%handle), 'a failure makes no plan')
    call plan%create(context, HYFFT_FLOAT, hyfft_problem(n, halved_axis=4), stat=stat)
    call check(stat == HYFFT_FAILURE, 'there is no axis 4')
    call plan%create(context, HYFFT_FLOAT, hyfft_problem(n, workspace_limit=1), stat=stat)
    call check(stat == HYFFT_FAILURE, 'workspace_limit')
    call plan%create(context, HYFFT_FLOAT, hyfft_problem(n, computing_parts=-1), stat=stat)
    call check(stat == HYFFT_FAILURE, 'computing_parts')
    call plan%create(context, HYFFT_FLOAT, hyfft_problem(n, wire=HYFFT_WIRE_NARROW + 1), stat=stat, errmsg=message)
    call check(stat == HYFFT_FAILURE .and. index(message, 'wire is 2') > 0, 'wire')

    message = 'untouched'
    call plan%create(context, HYFFT_FLOAT, hyfft_problem(n), stat=stat, errmsg=message)
    call check(stat == HYFFT_SUCCESS .and. message == 'untouched', 'a success')
    call plan%devices(devices)
    call check(size(devices) == parts .and. all(devices == device), 'devices')
    call plan%make_field(field)
    call test_whole_arrays(field)
    call plan%forward(hyfft_arrays(100, [(c_null_ptr, i=1, 100)]), field, stat=stat, errmsg=message)
    call check(stat == HYFFT_FAILURE .and. index(message, '100 field arrays') > 0, 'too many addresses')
    call plan%synchronize(stat, message)
    call check(stat == merge(HYFFT_FAILURE, HYFFT_SUCCESS, ranks > 1), 'synchronize after a refused call')

    call field%destroy()
    call plan%destroy()
    call plan%destroy()
  end subroutine

  !> `field` holds floats.
  subroutine test_whole_arrays(field)
    type(hyfft_field), intent(in) :: field
    real(real64), target :: doubles(n(1), n(2), n(3))
    real(real32), target :: floats(n(1), n(2), n(3)), one_plane(n(1), n(2)), one_real(1)
    complex(real32), target :: modes(n(1) / 2 + 1, n(2), n(3)), too_few(n(1) / 2, n(2), n(3))
    type(hyfft_context) :: alone
    type(hyfft_plan) :: plan
    character(500) :: message
    integer :: stat

    doubles = 1
    floats = 1
    call field%scatter_from(hyfft_arrays(doubles), stat=stat, errmsg=message)
    call check(stat == HYFFT_FAILURE .and. index(message, 'reals of 8 bytes') > 0, 'a grid of the wrong precision')
    call field%gather_to(hyfft_arrays(one_plane), stat=stat, errmsg=message)
    call check(stat == HYFFT_FAILURE .and. index(message, 'has 224 bytes, but needs 1120') > 0, 'a small grid')
    if (rank == 0) then
      call field%download(1, hyfft_arrays(one_real), stat, message)
      call check(stat == HYFFT_FAILURE .and. index(message, 'has 4 bytes') > 0, 'a small box')
    end if

    call alone%create_alone([HYFFT_HOST])
    call plan%create(alone, HYFFT_FLOAT, hyfft_problem(n))
    call plan%forward(hyfft_arrays(doubles), hyfft_arrays(modes), stat=stat, errmsg=message)
    call check(stat == HYFFT_FAILURE .and. index(message, 'field array has reals of 8') > 0, 'the wrong precision')
    call plan%forward(hyfft_arrays(floats), hyfft_arrays(too_few), stat=stat, errmsg=message)
    call check(stat == HYFFT_FAILURE .and. index(message, 'spectrum array has 1120 bytes') > 0, 'a small spectrum')
    call plan%forward(hyfft_arrays(floats), hyfft_arrays(modes))
    call check(abs(modes(1, 1, 1) - product(n)) < 1e-3, 'the plan still works')
    call plan%destroy()
    call alone%destroy()
  end subroutine
end module
