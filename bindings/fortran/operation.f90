! What a plan, a reshape, a halo, a PME solver and a `hyfft_pme` have in common.
module hyfft_operation_m
  use hyfft_arrays_m
  use hyfft_c
  use hyfft_layout_m
  use hyfft_status_m
  implicit none
  private
  public :: HYFFT_FLOAT, HYFFT_DOUBLE, HYFFT_COMPLEX_FLOAT, HYFFT_COMPLEX_DOUBLE, hyfft_footprint
  public :: plan_operation, reshape_operation, halo_operation, pme_solver_operation, pme_operation, run

  enum, bind(c)
    enumerator :: HYFFT_FLOAT, HYFFT_DOUBLE, HYFFT_COMPLEX_FLOAT, HYFFT_COMPLEX_DOUBLE
  end enum

  type :: hyfft_footprint
    integer(c_int64_t) :: workspace_bytes = 0, exchanged_bytes = 0, scratch_bytes = 0
  end type

  !> Its extensions stand in this module, so that the bindings to their functions of C can be private.
  type, abstract :: operation
    type(c_ptr) :: handle = c_null_ptr
  contains
    procedure :: destroy, devices => list_devices, footprint => get_footprint, describe, timings, synchronize
    procedure(c_destroy), deferred, nopass, private :: c_destroy
    procedure(c_get_list), deferred, nopass, private :: c_devices
    procedure(c_get_footprint), deferred, nopass, private :: c_footprint
    procedure(c_get_pointer), deferred, nopass, private :: c_describe, c_timings
    procedure(hyfft_plan_synchronize), deferred, nopass, private :: c_synchronize
  end type

  type, abstract, extends(operation) :: plan_operation
  contains
    procedure, nopass, private :: c_destroy => hyfft_plan_destroy, c_devices => hyfft_plan_devices
    procedure, nopass, private :: c_describe => hyfft_plan_describe, c_timings => hyfft_plan_timings
    procedure, nopass, private :: c_footprint => hyfft_plan_footprint, c_synchronize => hyfft_plan_synchronize
  end type

  type, abstract, extends(operation) :: reshape_operation
  contains
    procedure, nopass, private :: c_destroy => hyfft_reshape_destroy, c_devices => hyfft_reshape_devices
    procedure, nopass, private :: c_describe => hyfft_reshape_describe, c_timings => hyfft_reshape_timings
    procedure, nopass, private :: c_footprint => hyfft_reshape_footprint, c_synchronize => hyfft_reshape_synchronize
  end type

  type, abstract, extends(operation) :: halo_operation
  contains
    procedure, nopass, private :: c_destroy => hyfft_halo_destroy, c_devices => hyfft_halo_devices
    procedure, nopass, private :: c_describe => hyfft_halo_describe, c_timings => hyfft_halo_timings
    procedure, nopass, private :: c_footprint => hyfft_halo_footprint, c_synchronize => hyfft_halo_synchronize
  end type

  type, abstract, extends(operation) :: pme_solver_operation
  contains
    procedure, nopass, private :: c_destroy => hyfft_pme_solver_destroy, c_devices => hyfft_pme_solver_devices
    procedure, nopass, private :: c_describe => hyfft_pme_solver_describe, c_timings => hyfft_pme_solver_timings
    procedure, nopass, private :: c_footprint => hyfft_pme_solver_footprint, c_synchronize => hyfft_pme_solver_synchronize
  end type

  type, abstract, extends(operation) :: pme_operation
  contains
    procedure, nopass, private :: c_destroy => hyfft_pme_destroy, c_devices => hyfft_pme_devices
    procedure, nopass, private :: c_describe => hyfft_pme_describe, c_timings => hyfft_pme_timings
    procedure, nopass, private :: c_footprint => hyfft_pme_footprint, c_synchronize => hyfft_pme_synchronize
  end type

contains

  subroutine destroy(self)
    class(operation), intent(inout) :: self

    call self%c_destroy(self%handle)
    self%handle = c_null_ptr
  end subroutine

  subroutine list_devices(self, devices, stat, errmsg)
    class(operation), intent(in) :: self
    integer, allocatable, intent(out) :: devices(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(c_int), target :: list(most_parts)
    integer(c_size_t) :: count
    integer(c_int) :: status

    status = self%c_devices(self%handle, most_parts, c_loc(list), count)
    if (status /= HYFFT_SUCCESS) count = 0
    devices = list(:count)
    call conclude(status, stat, errmsg)
  end subroutine

  subroutine get_footprint(self, footprint, stat, errmsg)
    class(operation), intent(in) :: self
    type(hyfft_footprint), intent(out) :: footprint
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call conclude(self%c_footprint(self%handle, footprint%workspace_bytes, footprint%exchanged_bytes, &
                                   footprint%scratch_bytes), stat, errmsg)
  end subroutine

  subroutine describe(self, text, stat, errmsg)
    class(operation), intent(in) :: self
    character(:), allocatable, intent(out) :: text
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_ptr) :: address
    integer(c_int) :: status

    status = self%c_describe(self%handle, address)
    call take_text(status, address, text)
    call conclude(status, stat, errmsg)
  end subroutine

  subroutine timings(self, json, stat, errmsg)
    class(operation), intent(in) :: self
    character(:), allocatable, intent(out) :: json
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_ptr) :: address
    integer(c_int) :: status

    status = self%c_timings(self%handle, address)
    call take_text(status, address, json)
    call conclude(status, stat, errmsg)
  end subroutine

  subroutine synchronize(self, stat, errmsg)
    class(operation), intent(in) :: self
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call conclude(self%c_synchronize(self%handle), stat, errmsg)
  end subroutine

  integer(c_int) function run(c_function, handle, input, output, streams) result(status)
    procedure(c_run) :: c_function
    type(c_ptr), intent(in) :: handle
    class(hyfft_arrays), target, intent(in) :: input, output
    type(c_ptr), target, intent(in), optional :: streams(:)

    status = c_function(handle, c_arrays_of(input), c_arrays_of(output), count_of(streams), address_of(streams))
  end function
end module
