module movement_test
  use support
  implicit none
  private
  public :: test_reshape, test_halo

contains

  subroutine test_reshape()
    real(real32), target :: grid(product(n), 2), found(2 * product(n))
    type(hyfft_reshape_problem) :: problem
    type(hyfft_reshape) :: mover
    type(hyfft_field) :: source, target
    type(hyfft_layout), allocatable :: layouts(:)

    grid = reshape(real(random_grid(n * [1, 1, 2]), real32), shape(grid))
    problem = hyfft_reshape_problem(n, batch=2)
    call context%split(n, [1, 0, 0], problem%source)
    call context%split(n, [0, 1, 1], problem%target)
    call mover%create(context, HYFFT_FLOAT, problem)
    call mover%make_source(source)
    call mover%make_target(target)
    call target%layouts(layouts)
    call check(all(layouts(1)%box%upper == problem%target(1)%box%upper), 'the boxes of the target')

    call source%scatter_from(hyfft_arrays(grid))
    call poison(target)
    call mover%forward(source, target, streams)
    call mover%synchronize()
    call check_bits(target, 'a reshape')
    call poison(source)
    call mover%backward(target, source)
    call check_bits(source, 'a reshape backward')

    call target%destroy()
    call source%destroy()
    call mover%destroy()
  contains
    subroutine check_bits(field, what)
      type(hyfft_field), intent(in) :: field
      character(*), intent(in) :: what

      found = 0
      call field%gather_to(hyfft_arrays(found))
      if (rank == 0) call check(all(transfer(found, [0]) == transfer(grid, [0])), what)
    end subroutine
  end subroutine

  ! Slabs of axis 2, with ghosts on every side. Axis 3 is not periodic.
  subroutine test_halo()
    integer, parameter :: width(3) = [2, 1, 1], room = 1024
    real(real64) :: grid(n(1), n(2), n(3)), copies(n(1), n(2), n(3))
    real(real64), target :: storage(room)
    real(real64), pointer :: array(:, :, :)
    type(hyfft_halo_problem) :: problem
    type(hyfft_halo) :: halo
    type(hyfft_field) :: memory
    integer :: part, i, j, k, l(3), u(3)

    grid = random_grid(n)
    problem = hyfft_halo_problem(n, periodic=[.true., .true., .false.])
    call context%split(n, [1, 0, 1], problem%arrays)
    problem%owned = [(problem%arrays(part)%box, part=1, parts)]
    do part = 1, parts
      associate (owned => problem%owned(part))
        problem%arrays(part) = hyfft_layout(hyfft_box(owned%lower - width, owned%upper + width), device)
      end associate
    end do
    call halo%create(context, HYFFT_DOUBLE, problem)
    call allocate_doubles(memory, room)

    do part = 1, parts
      call view(part)
      storage = 7
      array(1:n(1), l(2) + 1:u(2) - 1, 1:n(3)) = grid(:, l(2) + 1:u(2) - 1, :)
      call memory%upload(part, hyfft_arrays(storage))
    end do
    call halo%fill(hyfft_arrays(parts, addresses_of(memory)), streams)
    do part = 1, parts
      call view(part)
      call memory%download(part, hyfft_arrays(storage))
      call check_close(array(:, :, 1:n(3)), grid([(modulo(i - 1, n(1)) + 1, i=l(1), u(1))], &
                                                 [(modulo(j - 1, n(2)) + 1, j=l(2), u(2))], :), 'fill')
      call check(all(abs(array(:, :, [0, n(3) + 1]) - 7) < 1e-12), 'ghosts beyond an end are left alone')
    end do

    call halo%add(hyfft_arrays(parts, addresses_of(memory)))
    do part = 1, parts
      call view(part)
      call memory%download(part, hyfft_arrays(storage))
      do concurrent(i=1:n(1), j=1:n(2), k=1:n(3))
        copies(i, j, k) = merge(2, 1, i <= 2 .or. i > n(1) - 2) * (1 + count(j == [l(2) + 1, u(2) - 1]))
      end do
      copies = copies * grid
      call check_close(array(1:n(1), l(2) + 1:u(2) - 1, 1:n(3)), copies(:, l(2) + 1:u(2) - 1, :), 'add')
    end do

    call memory%destroy()
    call halo%destroy()
  contains
    subroutine view(number)
      integer, intent(in) :: number

      l = problem%arrays(number)%box%lower
      u = problem%arrays(number)%box%upper
      array(l(1):u(1), l(2):u(2), l(3):u(3)) => storage
    end subroutine
  end subroutine
end module
