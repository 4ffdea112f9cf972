! What the tests share: the context, checks, random grids and direct sums.
module support
  use, intrinsic :: ieee_arithmetic, only: ieee_quiet_nan, ieee_value
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: error_unit, int64, real32, real64
  use hyfft
  implicit none

  integer, parameter :: parts = 2  !< on each rank
  integer, parameter :: n(3) = [8, 7, 5]
  real(real64), parameter :: pi = acos(-1.0_real64)
  type(c_ptr) :: streams(parts) = [c_null_ptr, c_null_ptr]

  type(hyfft_context) :: context
  integer :: device, rank, ranks

  interface check_close
    module procedure check_real, check_complex
  end interface

contains

  subroutine check(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what

    if (holds) return
    write (error_unit, '(2a)') 'failed: ', what
    error stop 2
  end subroutine

  subroutine check_real(found, expected, what)
    real(real64), intent(in) :: found(:, :, :), expected(:, :, :)
    character(*), intent(in) :: what

    call check(all(shape(found) == shape(expected)), what // ': the shape')
    call check(all(abs(found - expected) <= 1e-12_real64 * maxval(abs(expected))), what)
  end subroutine

  subroutine check_complex(found, expected, what)
    complex(real64), intent(in) :: found(:, :, :), expected(:, :, :)
    character(*), intent(in) :: what

    call check(all(shape(found) == shape(expected)), what // ': the shape')
    call check(all(abs(found - expected) <= 1e-12_real64 * maxval(abs(expected))), what)
  end subroutine

  real(real64) function nan()
    nan = ieee_value(pi, ieee_quiet_nan)
  end function

  !> The same on every rank.
  function random_grid(extents) result(grid)
    integer, intent(in) :: extents(3)
    real(real64) :: grid(extents(1), extents(2), extents(3)), values(product(extents))
    integer(int64), save :: state = 1
    integer :: i

    do i = 1, size(values)
      state = modulo(state * 48271, 2147483647_int64)
      values(i) = state / 2.0_real64**30 - 1
    end do
    grid = reshape(values, extents)
  end function

  !> Along one axis, for each of the given modes.
  function direct_sums(grid, axis, modes, kind) result(sums)
    complex(real64), intent(in) :: grid(:, :, :)
    integer, intent(in) :: axis, modes(:), kind
    complex(real64), allocatable :: sums(:, :, :)
    complex(real64) :: weight
    real(real64) :: angle
    integer :: extents(3), m, i

    extents = shape(grid)
    extents(axis) = size(modes)
    allocate (sums(extents(1), extents(2), extents(3)), source=(0.0_real64, 0.0_real64))
    do m = 1, size(modes)
      angle = pi * modes(m) / size(grid, axis)
      do i = 1, size(grid, axis)
        weight = exp(cmplx(0, -2 * angle * (i - 1), real64))
        if (kind == HYFFT_KIND_DCT2) weight = 2 * cos(angle * (i - 0.5_real64))
        if (axis == 1) sums(m, :, :) = sums(m, :, :) + weight * grid(i, :, :)
        if (axis == 2) sums(:, m, :) = sums(:, m, :) + weight * grid(:, i, :)
        if (axis == 3) sums(:, :, m) = sums(:, :, m) + weight * grid(:, :, i)
      end do
    end do
  end function

  !> Unscaled. Forward has the sign -1.
  function direct_transform(grid, sign) result(modes)
    complex(real64), intent(in) :: grid(:, :, :)
    integer, intent(in) :: sign
    complex(real64), allocatable :: modes(:, :, :)
    integer :: axis, m

    allocate (modes, source=grid)
    do axis = 1, 3
      modes = direct_sums(modes, axis, [(-sign * m, m=0, size(grid, axis) - 1)], HYFFT_KIND_FOURIER)
    end do
  end function

  elemental complex(real64) function as_complex(x)
    real(real64), intent(in) :: x

    as_complex = x
  end function

  !> For a field of any type.
  subroutine poison(field)
    type(hyfft_field), intent(in) :: field
    integer(int64), target :: bits(4096)

    bits = -1  ! a NaN in either precision
    call field%scatter_from(hyfft_arrays(c_loc(bits)))
  end subroutine

  subroutine scatter(field, grid)
    type(hyfft_field), intent(in) :: field
    real(real64), target, contiguous, intent(in) :: grid(:, :, :)

    call field%scatter_from(hyfft_arrays(grid))
  end subroutine

  subroutine check_real_field(field, expected, what)
    type(hyfft_field), intent(in) :: field
    real(real64), intent(in) :: expected(:, :, :)
    character(*), intent(in) :: what
    real(real64), target :: found(size(expected, 1), size(expected, 2), size(expected, 3))

    found = nan()
    call field%gather_to(hyfft_arrays(found), root=ranks - 1)
    if (rank == ranks - 1) call check_close(found, expected, what)
  end subroutine

  subroutine check_complex_field(field, expected, what)
    type(hyfft_field), intent(in) :: field
    complex(real64), intent(in) :: expected(:, :, :)
    character(*), intent(in) :: what
    complex(real64), target :: found(size(expected, 1), size(expected, 2), size(expected, 3))

    found = nan()
    call field%gather_to(hyfft_arrays(found))
    if (rank == 0) call check_close(found, expected, what)
  end subroutine

  function addresses_of(field) result(addresses)
    type(hyfft_field), intent(in) :: field
    type(c_ptr) :: addresses(parts)
    integer :: part

    do part = 1, parts
      call field%data(part, addresses(part))
    end do
  end function

  !> Allocates plain memory on each part without calling CUDA.
  subroutine allocate_doubles(memory, count)
    type(hyfft_field), intent(out) :: memory
    integer, intent(in) :: count
    type(hyfft_reshape_problem) :: problem
    type(hyfft_reshape) :: mover

    problem%size = [count, 1, parts * ranks]
    call context%split(problem%size, [1, 1, 0], problem%source)
    problem%target = problem%source
    call mover%create(context, HYFFT_DOUBLE, problem)
    call mover%make_source(memory)
    call mover%destroy()
  end subroutine
end module
