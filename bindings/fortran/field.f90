! Arrays that hyfft allocates, for callers that do not bring their own.
module hyfft_field_m
  use hyfft_arrays_m
  use hyfft_c
  use hyfft_layout_m
  use hyfft_status_m
  implicit none
  private
  public :: hyfft_field

  !> Its arrays count from 1. A `box` or a `grid` is one contiguous host array of the field's type.
  type, extends(hyfft_arrays) :: hyfft_field
  contains
    procedure :: destroy, layouts => list_layouts, data, upload, download, scatter_from, gather_to
    procedure :: norm => get_norm, distance => get_distance
  end type

contains

  subroutine destroy(field)
    class(hyfft_field), intent(inout) :: field

    call hyfft_field_destroy(field%handle)
    field%handle = c_null_ptr
  end subroutine

  subroutine list_layouts(field, layouts, stat, errmsg)
    class(hyfft_field), intent(in) :: field
    type(hyfft_layout), allocatable, intent(out) :: layouts(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call get_layouts(hyfft_field_layouts, field%handle, layouts, stat, errmsg)
  end subroutine

  subroutine data(field, array, address, stat, errmsg)
    class(hyfft_field), intent(in) :: field
    integer, intent(in) :: array
    type(c_ptr), intent(out) :: address
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call conclude(hyfft_field_data(field%handle, array - 1_c_size_t, address), stat, errmsg)
  end subroutine

  integer(c_int) function move_box(c_function, handle, array, box) result(status)
    procedure(hyfft_field_upload) :: c_function
    type(c_ptr), intent(in) :: handle
    integer(c_size_t), intent(in) :: array
    type(c_whole_array), intent(in) :: box

    status = hyfft_fortran_check_box(handle, array, box)
    if (status == HYFFT_SUCCESS) status = c_function(handle, array, box%address)
  end function

  integer(c_int) function move_grid(c_function, handle, grid, root) result(status)
    procedure(hyfft_field_scatter_from) :: c_function
    type(c_ptr), intent(in) :: handle
    type(c_whole_array), intent(in) :: grid
    integer, intent(in) :: root

    status = hyfft_fortran_check_grid(handle, root, grid)
    if (status == HYFFT_SUCCESS) status = c_function(handle, grid%address, root)
  end function

  subroutine upload(field, array, box, stat, errmsg)
    class(hyfft_field), intent(in) :: field
    integer, intent(in) :: array
    type(hyfft_arrays), target, intent(in) :: box
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call conclude(move_box(hyfft_field_upload, field%handle, array - 1_c_size_t, first_array(box)), stat, errmsg)
  end subroutine

  subroutine download(field, array, box, stat, errmsg)
    class(hyfft_field), intent(in) :: field
    integer, intent(in) :: array
    type(hyfft_arrays), target, intent(in) :: box
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call conclude(move_box(hyfft_field_download, field%handle, array - 1_c_size_t, first_array(box)), stat, errmsg)
  end subroutine

  subroutine scatter_from(field, grid, root, stat, errmsg)
    class(hyfft_field), intent(in) :: field
    type(hyfft_arrays), target, intent(in) :: grid
    integer, intent(in), optional :: root
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call conclude(move_grid(hyfft_field_scatter_from, field%handle, first_array(grid), or_zero(root)), stat, errmsg)
  end subroutine

  subroutine gather_to(field, grid, root, stat, errmsg)
    class(hyfft_field), intent(in) :: field
    type(hyfft_arrays), target, intent(in) :: grid
    integer, intent(in), optional :: root
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call conclude(move_grid(hyfft_field_gather_to, field%handle, first_array(grid), or_zero(root)), stat, errmsg)
  end subroutine

  subroutine get_norm(field, norm, stat, errmsg)
    class(hyfft_field), intent(in) :: field
    real(c_double), intent(out) :: norm
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call conclude(hyfft_field_norm(field%handle, norm), stat, errmsg)
  end subroutine

  subroutine get_distance(field, other, distance, stat, errmsg)
    class(hyfft_field), intent(in) :: field, other
    real(c_double), intent(out) :: distance
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call conclude(hyfft_field_distance(field%handle, other%handle, distance), stat, errmsg)
  end subroutine
end module
