program transform
  use hyfft
  use mpi_f08
  implicit none
  integer, parameter :: n(3) = [64, 48, 32]
  real, parameter :: pi = acos(-1.0)
  real, allocatable, target :: grid(:, :, :)
  complex, allocatable, target :: modes(:, :, :)
  type(hyfft_context) :: context
  type(hyfft_plan) :: plan
  type(hyfft_field) :: field, spectrum
  integer :: level, rank, i, j, k, peak(3), mode(3)

  allocate (grid(n(1), n(2), n(3)), modes(n(1) / 2 + 1, n(2), n(3)))
  do concurrent(i=1:n(1), j=1:n(2), k=1:n(3))
    grid(i, j, k) = cos(2 * pi * sum([3, -2, 5] * ([i, j, k] - 1.0) / n))
  end do

  call hyfft_choose_gpu()
  call MPI_Init_thread(MPI_THREAD_FUNNELED, level)
  call context%create(MPI_COMM_WORLD)
  call plan%create(context, HYFFT_FLOAT, hyfft_problem(n, scaling=HYFFT_SCALING_FORWARD))
  call plan%make_field(field)
  call plan%make_spectrum(spectrum)

  call field%scatter_from(hyfft_arrays(grid))
  call plan%forward(field, spectrum)
  call spectrum%gather_to(hyfft_arrays(modes))

  call context%rank(rank)
  if (rank == 0) then
    peak = maxloc(abs(modes))
    do i = 1, 3
      call plan%frequency(i, peak(i), mode(i))
    end do
    print '("peak = ", f5.3, " at", 3(1x, i0))', maxval(abs(modes)), mode
  end if

  call spectrum%destroy()
  call field%destroy()
  call plan%destroy()
  call context%destroy()
  call MPI_Finalize()
end program
