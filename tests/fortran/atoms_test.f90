! From atoms to forces, against Ewald's sum with no grid.
module atoms_test
  use mpi_f08
  use support
  implicit none
  private
  public :: test_atoms

  real(real64), parameter :: edges(3) = [2.0_real64, 3.0_real64, 2.5_real64]
  real(real64), parameter :: cell(3, 3) = reshape([real(real64) :: edges(1), 0, 0, 0, edges(2), 0, 0, 0, edges(3)], [3, 3])

contains

  subroutine test_atoms()
    real(real64) :: alpha
    integer :: mesh(3)

    call hyfft_choose_pme_parameters(cell, 1.5_real64, 1e-6_real64, alpha, mesh, order=8)
    call check(mesh(1) < mesh(3) .and. mesh(3) < mesh(2), 'the chosen grid follows the edges')
    call test_one_atom_on_each_part(alpha, mesh)
    call test_host_arrays(alpha, mesh)
  end subroutine

  ! Each part's memory has a position, a charge, a force and a potential, and then a share of the sums.
  subroutine test_one_atom_on_each_part(alpha, mesh)
    real(real64), intent(in) :: alpha
    integer, intent(in) :: mesh(3)
    real(real64) :: x(3, parts * ranks), q(parts * ranks), expected(4, parts * ranks), energy
    real(real64), target :: values(15)
    real(real64), pointer :: there(:)
    type(hyfft_atoms_problem) :: problem
    type(hyfft_pme) :: pme
    type(hyfft_field) :: memory
    type(hyfft_atoms) :: atoms(parts)
    type(hyfft_forces) :: forces(parts)
    type(c_ptr) :: addresses(parts), shares(parts)
    integer :: part

    call make_atoms(alpha, x, q, expected)
    problem = hyfft_atoms_problem(mesh, most_atoms=1, order=8, stray=mesh(3))
    call context%split(mesh, [1, 1, 0], problem%boxes)
    call pme%create(context, HYFFT_DOUBLE, problem)
    call allocate_doubles(memory, size(values))
    addresses = addresses_of(memory)
    do part = 1, parts
      values = nan()
      values(:4) = [x(:, parts * rank + part), q(parts * rank + part)]
      call memory%upload(part, hyfft_arrays(values))
      call c_f_pointer(addresses(part), there, shape(values))
      atoms(part) = hyfft_atoms(1, hyfft_arrays(c_loc(there(1))), hyfft_arrays(c_loc(there(4))))
      forces(part) = hyfft_forces(hyfft_arrays(c_loc(there(5))), potentials=hyfft_arrays(c_loc(there(8))))
      shares(part) = c_loc(there(9))
    end do
    call pme%set_ewald(cell, alpha, 1.0_real64)
    call pme%compute_and_share(atoms, forces, shares, streams)
    call pme%synchronize()
    energy = 0
    do part = 1, parts
      call memory%download(part, hyfft_arrays(values))
      call check(all(abs(values(5:8) - expected(:, parts * rank + part)) < 1e-4), 'the force and the potential')
      energy = energy + values(9)
    end do
    call MPI_Allreduce(MPI_IN_PLACE, energy, 1, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD)
    call check(abs(energy - sum(q * expected(4, :)) / 2) < 1e-5, 'the shares of the energy')
    call memory%destroy()
    call pme%destroy()
  end subroutine

  subroutine test_host_arrays(alpha, mesh)
    real(real64), intent(in) :: alpha
    integer, intent(in) :: mesh(3)
    integer, parameter :: count = 5
    real(real64), target :: x(3, count), q(count), f(count, 3), expected(4, count)
    real(real32), target :: single(count)
    type(hyfft_context) :: alone
    type(hyfft_pme) :: pme
    type(hyfft_pme_sums) :: sums
    type(hyfft_forces) :: forces
    type(hyfft_layout), allocatable :: boxes(:)
    character(300) :: message
    integer :: stat

    call make_atoms(alpha, x, q, expected)
    call alone%create_alone([HYFFT_HOST])
    call pme%create(alone, HYFFT_DOUBLE, hyfft_atoms_problem(mesh, most_atoms=count + 1, order=8))
    call pme%boxes(boxes)
    call check(size(boxes) == 1 .and. all(boxes(1)%box%upper == mesh), 'one box by default')
    call pme%set_ewald(cell, alpha, 1.0_real64)
    f = 1
    forces = hyfft_forces(hyfft_arrays(f), adds=.true., real_strides=[count, 1])
    call pme%compute_and_sum([hyfft_atoms(count, hyfft_arrays(x), hyfft_arrays(q))], [forces], sums)
    call check(all(abs(transpose(f) - 1 - expected(:3, :)) < 1e-4), 'forces added to planes')
    call check(abs(sums%energy - sum(q * expected(4, :)) / 2) < 1e-5, 'the energy')

    call pme%compute([hyfft_atoms(count + 1, hyfft_arrays(x), hyfft_arrays(q))], [forces], stat=stat, errmsg=message)
    call check(stat == HYFFT_FAILURE .and. index(message, 'the positions array has 120 bytes') > 0, message)
    call pme%compute([hyfft_atoms(count, hyfft_arrays(x), hyfft_arrays(single))], [forces], stat=stat, errmsg=message)
    call check(stat == HYFFT_FAILURE .and. index(message, 'the charges array has reals of 4 bytes') > 0, message)
    call pme%destroy()
    call alone%destroy()
  end subroutine

  !> `expected` gets each atom's force and potential.
  subroutine make_atoms(alpha, x, q, expected)
    real(real64), intent(in) :: alpha
    real(real64), intent(out) :: x(:, :), q(:), expected(:, :)
    integer, parameter :: highest = 12, side = 2 * highest + 1
    real(real64) :: m(3), terms(size(q)), angles(size(q))
    integer :: atom, mode

    do atom = 1, size(q)
      x(:, atom) = [0.37_real64 * atom, 1 - 0.83_real64 * atom, 0.2_real64 * atom**2]
      q(atom) = merge(1.0_real64, -0.7_real64, mod(atom, 2) == 0)
    end do
    expected = 0
    do mode = 0, side**3 - 1
      if (2 * mode == side**3 - 1) cycle
      m = ([mod(mode, side), mod(mode / side, side), mode / side**2] - highest) / edges
      terms = q * exp(-pi**2 * sum(m**2) / alpha**2) / (pi * product(edges) * sum(m**2))
      do atom = 1, size(q)
        angles = 2 * pi * (dot_product(m, x(:, atom)) - matmul(m, x))
        expected(:, atom) = expected(:, atom) + [q(atom) * 2 * pi * m * sum(terms * sin(angles)), sum(terms * cos(angles))]
      end do
    end do
  end subroutine
end module
