! The Fortran module as a program uses it, on 1 to 3 ranks: `hyfft_fortran_test host` or `hyfft_fortran_test gpu`.
! With `unchecked`, it makes a mistake and gives no `stat`. TEST_MACHINE is the path of dgx-a100.json.
program main
  use atoms_test
  use error_test
  use movement_test
  use mpi_f08
  use plan_test
  use pme_test
  use support
  implicit none
  character(16) :: argument
  character(500) :: message
  integer :: stat, level

  call get_command_argument(1, argument)
  call check(argument == 'host' .or. argument == 'gpu' .or. argument == 'unchecked', 'the argument')
  if (argument == 'unchecked') then
    call context%ranks(ranks)
    stop
  end if
  device = merge(HYFFT_HOST, 0, argument == 'host')
  call context%create_alone([device, device], stat=stat, errmsg=message)
  if (stat /= HYFFT_SUCCESS) then
    call check(device /= HYFFT_HOST .and. index(message, 'there is no GPU') > 0, message)
    print '(a)', 'skipped: there is no GPU'
    stop
  end if
  call join()
  call test_real_fields()
  call context%destroy()

  call MPI_Init_thread(MPI_THREAD_FUNNELED, level)
  call test_integer_communicator()
  call context%create(MPI_COMM_WORLD, [device, device], [hyfft_option('timeout', '61.5')])
  call join()
  call test_report()
  call test_plans()
  call test_reshape()
  call test_halo()
  call test_pme()
  call test_atoms()
  call test_errors()
  call context%destroy()
  call MPI_Finalize()
  if (rank == 0) print '(a)', 'passed'

contains

  subroutine join()
    integer, allocatable :: devices(:)

    call context%rank(rank)
    call context%ranks(ranks)
    call context%devices(devices)
    call check(size(devices) == parts .and. all(devices == device), 'the devices of the context')
  end subroutine

  ! The communicator has the ranks in reverse order, so that it cannot be mistaken for MPI_COMM_WORLD.
  subroutine test_integer_communicator()
    type(MPI_Comm) :: reversed
    integer :: world_rank

    call MPI_Comm_rank(MPI_COMM_WORLD, world_rank)
    call MPI_Comm_split(MPI_COMM_WORLD, 0, -world_rank, reversed)
    call context%create(reversed%MPI_VAL, [device, device])
    call MPI_Comm_free(reversed)
    call join()
    call check(rank == ranks - 1 - world_rank, 'an integer communicator')
    call context%destroy()
  end subroutine

  subroutine test_report()
    character(:), allocatable :: json

    call context%report(json)
    call check(index(json, '61.5') > 0 .and. json(len(json):) == '}', 'the report has the options')
  end subroutine
end program
