module pme_test
  use mpi_f08
  use support
  implicit none
  private
  public :: test_pme

  integer, parameter :: mesh(3) = [9, 7, 11]  !< odd, so that no mode is its own opposite
  real(real64), parameter :: alpha = 0.9_real64, coulomb = 3
  real(real64), parameter :: cell(3, 3) = reshape([real(real64) :: 8, 0, 0, 1, 6, 0, -2, 1.5, 10], [3, 3])

contains

  subroutine test_pme()
    real(real64), dimension(mesh(1), mesh(2), mesh(3)) :: grid, green, expected
    type(hyfft_pme_sums) :: exact, sums
    type(hyfft_pme_sums), target :: share
    type(hyfft_pme_problem) :: problem
    type(hyfft_pme_solver) :: solver
    type(hyfft_field) :: charge, potential, table, shares
    type(hyfft_layout), allocatable :: layouts(:)
    real(real64) :: energy
    integer :: part

    grid = random_grid(mesh)
    call sum_directly(direct_transform(as_complex(grid), -1), green, exact)
    expected = real(direct_transform(green * direct_transform(as_complex(grid), -1), 1))

    problem = hyfft_pme_problem(mesh, order=6)
    call context%split(mesh, [1, 0, 1], problem%grid)
    call solver%create(context, HYFFT_DOUBLE, problem)
    call solver%grid_layouts(layouts)
    call check(all(layouts(2)%box%lower == problem%grid(2)%box%lower), 'grid_layouts')
    call solver%set_ewald(cell, alpha, coulomb)
    call solver%make_grid(charge)
    call solver%make_grid(potential)
    call scatter(charge, grid)
    call poison(potential)
    call solver%solve_and_sum(charge, potential, sums)
    call check_real_field(potential, expected, 'the potential')
    call check(all(abs([sums%energy - exact%energy, sums%virial - exact%virial]) < 1e-12 * exact%energy), 'the sums')

    call allocate_doubles(shares, 7)
    call solver%solve_and_share(charge, potential, addresses_of(shares), streams)
    energy = 0
    do part = 1, parts
      call shares%download(part, hyfft_arrays(c_loc(share)))
      energy = energy + share%energy
    end do
    call MPI_Allreduce(MPI_IN_PLACE, energy, 1, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD)
    call check(abs(energy / exact%energy - 1) < 1e-12, 'the shares')
    call shares%destroy()
    call potential%destroy()
    call charge%destroy()
    call solver%destroy()

    call solver%create(context, HYFFT_DOUBLE, hyfft_pme_problem(mesh, borrows_multiplier=.true., in_place=.true.))
    call solver%multiplier_layouts(layouts)
    call check(size(layouts) == parts .and. all(layouts%box%upper(1) <= 5), 'multiplier_layouts')
    call solver%make_multiplier(table)
    call scatter(table, 2 * green(:5, :, :))
    call solver%use_multiplier(table)
    call solver%set_ewald(cell, alpha, coulomb)
    call solver%make_grid(charge)
    call scatter(charge, grid)
    call solver%solve(charge, charge)
    call check_real_field(charge, 2 * expected, 'a tabulated solve in place')
    call table%destroy()
    call charge%destroy()
    call solver%destroy()
  end subroutine

  subroutine sum_directly(modes, green, sums)
    complex(real64), intent(in) :: modes(:, :, :)
    real(real64), intent(out) :: green(:, :, :)
    type(hyfft_pme_sums), intent(out) :: sums
    integer, parameter :: row(6) = [1, 2, 3, 1, 1, 2], column(6) = [1, 2, 3, 2, 3, 3]
    real(real64) :: waves(3), m(3), m2, moduli(3), energy
    integer :: i, j, k

    sums = hyfft_pme_sums(0, 0)
    green = 0
    do k = 1, mesh(3)
      do j = 1, mesh(2)
        do i = 1, mesh(1)
          if (all([i, j, k] == 1)) cycle
          waves = [i, j, k] - 1 - merge(mesh, 0, 2 * [i, j, k] > mesh + 1)
          ! Find the reciprocal vector from its products with the edges, whose matrix is triangular.
          m(1) = waves(1) / cell(1, 1)
          m(2) = (waves(2) - cell(1, 2) * m(1)) / cell(2, 2)
          m(3) = (waves(3) - dot_product(cell(:2, 3), m(:2))) / cell(3, 3)
          m2 = sum(m**2)
          moduli = (66 + 52 * cos(2 * pi * waves / mesh) + 2 * cos(4 * pi * waves / mesh)) / 120  ! of order 6
          green(i, j, k) = coulomb * exp(-pi**2 * m2 / alpha**2) &
                           / (pi * cell(1, 1) * cell(2, 2) * cell(3, 3) * m2 * product(moduli)**2)
          energy = green(i, j, k) * abs(modes(i, j, k))**2 / 2
          sums%energy = sums%energy + energy
          sums%virial = sums%virial &
                        + energy * (merge(1, 0, row == column) - 2 * (1 / m2 + (pi / alpha)**2) * m(row) * m(column))
        end do
      end do
    end do
  end subroutine
end module
