! Settings, as a list of names and values.
module hyfft_options_m
  use hyfft_c
  implicit none
  private
  public :: hyfft_option, new_options

  !> A member of `hyfft::Options`, and a value of its environment variable: 'mpi_route' and 'staged'.
  type :: hyfft_option
    character(64) :: name
    character(4096) :: value  !< with room for any path
  end type

contains

  !> C's handle, which the caller destroys. A bad option makes the call that uses it fail on all ranks.
  type(c_ptr) function new_options(options) result(handle)
    type(hyfft_option), intent(in), optional :: options(:)
    integer(c_int) :: status
    integer :: i

    handle = c_null_ptr
    if (.not. present(options)) return
    status = hyfft_options_create(handle)
    do i = 1, size(options)
      status = hyfft_options_set(handle, trim(options(i)%name) // c_null_char, trim(options(i)%value) // c_null_char)
    end do
  end function
end module
