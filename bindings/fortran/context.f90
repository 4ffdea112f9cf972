! The ranks and devices that plans are made for.
module hyfft_context_m
  use mpi_f08, only: MPI_Comm
  use hyfft_c
  use hyfft_layout_m
  use hyfft_options_m
  use hyfft_status_m
  implicit none
  private
  public :: hyfft_context, hyfft_choose_gpu

  type :: hyfft_context
    type(c_ptr) :: handle = c_null_ptr
  contains
    procedure, private :: create_from_type, create_from_integer
    generic :: create => create_from_type, create_from_integer
    procedure :: create_alone, imagine, destroy, rank => get_rank, ranks, devices => list_devices, split, report
  end type

contains

  ! Call it before MPI_Init. `gpu` is the GPU's ordinal, or -1 if it has chosen none.
  subroutine hyfft_choose_gpu(gpu)
    integer, intent(out), optional :: gpu
    integer :: ordinal

    ordinal = choose_gpu()
    if (present(gpu)) gpu = ordinal
  end subroutine

  subroutine create_from_type(context, communicator, devices, options, stat, errmsg)
    class(hyfft_context), intent(out) :: context
    type(MPI_Comm), intent(in) :: communicator
    integer, intent(in), optional :: devices(:)
    type(hyfft_option), intent(in), optional :: options(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call conclude(join(context%handle, communicator%MPI_VAL, devices, options), stat, errmsg)
  end subroutine

  subroutine create_from_integer(context, communicator, devices, options, stat, errmsg)
    class(hyfft_context), intent(out) :: context
    integer, intent(in) :: communicator
    integer, intent(in), optional :: devices(:)
    type(hyfft_option), intent(in), optional :: options(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call conclude(join(context%handle, communicator, devices, options), stat, errmsg)
  end subroutine

  subroutine create_alone(context, devices, options, stat, errmsg)
    class(hyfft_context), intent(out) :: context
    integer, intent(in), optional :: devices(:)
    type(hyfft_option), intent(in), optional :: options(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call conclude(join(context%handle, devices=devices, options=options), stat, errmsg)
  end subroutine

  subroutine imagine(context, machine_file, gpus, stat, errmsg)
    class(hyfft_context), intent(out) :: context
    character(*), intent(in) :: machine_file
    integer, intent(in), optional :: gpus
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call conclude(hyfft_context_imagine(trim(machine_file) // c_null_char, or_zero(gpus), context%handle), stat, errmsg)
  end subroutine

  integer(c_int) function join(handle, communicator, devices, options) result(status)
    type(c_ptr), intent(out) :: handle
    integer, intent(in), optional :: communicator, devices(:)
    type(hyfft_option), intent(in), optional :: options(:)
    integer(c_int), allocatable :: list(:)
    type(c_ptr) :: settings

    allocate (list(0))
    if (present(devices)) list = devices
    settings = new_options(options)
    if (present(communicator)) then
      status = hyfft_context_create_fortran(communicator, size(list, kind=c_size_t), list, settings, handle)
    else
      status = hyfft_context_create_alone(size(list, kind=c_size_t), list, settings, handle)
    end if
    call hyfft_options_destroy(settings)
  end function

  subroutine destroy(context)
    class(hyfft_context), intent(inout) :: context

    call hyfft_context_destroy(context%handle)
    context%handle = c_null_ptr
  end subroutine

  !> From 0, as in MPI.
  subroutine get_rank(context, rank, stat, errmsg)
    class(hyfft_context), intent(in) :: context
    integer, intent(out) :: rank
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call conclude(hyfft_context_rank(context%handle, rank), stat, errmsg)
  end subroutine

  subroutine ranks(context, count, stat, errmsg)
    class(hyfft_context), intent(in) :: context
    integer, intent(out) :: count
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call conclude(hyfft_context_ranks(context%handle, count), stat, errmsg)
  end subroutine

  !> An imagined context may have more than `most_parts`.
  integer(c_size_t) function room_for_parts(context) result(room)
    class(hyfft_context), intent(in) :: context

    if (hyfft_context_devices(context%handle, 0_c_size_t, c_null_ptr, room) /= HYFFT_SUCCESS) room = 1
  end function

  subroutine list_devices(context, devices, stat, errmsg)
    class(hyfft_context), intent(in) :: context
    integer, allocatable, intent(out) :: devices(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(c_int), allocatable, target :: list(:)
    integer(c_size_t) :: count
    integer(c_int) :: status

    allocate (list(room_for_parts(context)))
    status = hyfft_context_devices(context%handle, size(list, kind=c_size_t), c_loc(list), count)
    if (status /= HYFFT_SUCCESS) count = 0
    devices = list(:count)
    call conclude(status, stat, errmsg)
  end subroutine

  !> `pieces` of [1, 1, 0] give slabs, [1, 0, 0] pencils and [0, 0, 0] bricks.
  subroutine split(context, size, pieces, layouts, stat, errmsg)
    class(hyfft_context), intent(in) :: context
    integer, intent(in) :: size(3), pieces(3)
    type(hyfft_layout), allocatable, intent(out) :: layouts(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_layout), allocatable, target :: list(:)
    integer(c_size_t) :: room, count
    integer(c_int) :: status

    room = room_for_parts(context)
    allocate (list(room))
    status = hyfft_context_split(context%handle, c_extents(size), c_extents(pieces), room, c_loc(list), count)
    if (status /= HYFFT_SUCCESS) count = 0
    layouts = from_c(list(:count))
    call conclude(status, stat, errmsg)
  end subroutine

  subroutine report(context, json, stat, errmsg)
    class(hyfft_context), intent(in) :: context
    character(:), allocatable, intent(out) :: json
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_ptr) :: address
    integer(c_int) :: status

    status = hyfft_context_report(context%handle, address)
    call take_text(status, address, json)
    call conclude(status, stat, errmsg)
  end subroutine
end module
