module plan_test
  use support
  implicit none
  private
  public :: test_real_fields, test_plans

  integer, parameter :: half = 5  !< modes of axis 1

contains

  subroutine test_plans()
    call test_real_fields()
    call test_boxes_and_addresses()
    call test_host_arrays()
    call test_kinds_pruning_and_padding()
    call test_convolutions()
    call test_transposed_line()
    call test_workspace_sizes()
    call test_tuning_and_timings()
    call test_prediction()
  end subroutine

  subroutine test_tuning_and_timings()
    type(hyfft_plan) :: plan
    type(hyfft_field) :: field, spectrum
    character(:), allocatable :: text

    call plan%create(context, HYFFT_FLOAT, hyfft_problem(n), &
                     [hyfft_option('effort', 'measure'), hyfft_option('tune_seconds', '0.01'), &
                      hyfft_option('cache_dir', 'off'), hyfft_option('timings', 'on')])
    call plan%describe(text)
    call check(index(text, 'tuned from') > 0, 'a measured plan')
    call plan%make_field(field)
    call plan%make_spectrum(spectrum)
    call plan%forward(field, spectrum)
    call plan%timings(text)
    call check(index(text, '"hidden_seconds"') > 0, 'timings')
    call spectrum%destroy()
    call field%destroy()
    call plan%destroy()
  end subroutine

  ! The described machine has more GPUs than a real rank can have.
  subroutine test_prediction()
    type(hyfft_context) :: machine
    type(hyfft_plan) :: plan
    type(hyfft_layout), allocatable :: slabs(:)
    integer, allocatable :: devices(:)
    character(:), allocatable :: json
    character(4096) :: path

    call get_environment_variable('TEST_MACHINE', path)
    call machine%imagine(path, 72)
    call machine%devices(devices)
    call machine%split([8, 72, 72], [1, 1, 0], slabs)
    call check(size(devices) == 72 .and. size(slabs) == 72, 'the parts of an imagined machine')
    call plan%predict(machine, HYFFT_FLOAT, hyfft_problem([8, 72, 72], field=slabs), json)
    call check(index(json, '"nodes":9') > 0, 'predict')
    call machine%destroy()
  end subroutine

  subroutine test_real_fields()
    real(real64) :: grid(n(1), n(2), n(3)), norm, distance
    complex(real64) :: modes(n(1), n(2), n(3))
    type(hyfft_plan) :: plan
    type(hyfft_field) :: field, spectrum, again

    grid = random_grid(n)
    modes = direct_transform(as_complex(grid), -1)
    call plan%create(context, HYFFT_DOUBLE, hyfft_problem(n))
    call plan%make_field(field)
    call plan%make_field(again)
    call plan%make_spectrum(spectrum)
    call scatter(field, grid)
    call poison(spectrum)
    call poison(again)

    call plan%forward(field, spectrum)
    call plan%backward(spectrum, again)
    call check_complex_field(spectrum, modes(:half, :, :), 'axis 1 is halved')
    call check_real_field(again, grid * product(n), 'backward is unscaled')
    call field%norm(norm)
    call field%distance(again, distance)
    call check(abs(norm / norm2(grid) - 1) < 1e-12, 'norm')
    call check(abs(distance / norm2(grid) - (product(n) - 1)) < 1e-9, 'distance')

    call again%destroy()
    call spectrum%destroy()
    call field%destroy()
    call plan%destroy()
  end subroutine

  ! In single precision, from bricks to slabs, with each box cut out of the grid by its own bounds.
  subroutine test_boxes_and_addresses()
    complex(real32) :: grid(n(1), n(2), n(3))
    complex(real64) :: modes(n(1), n(2), n(3))
    complex(real32), allocatable, target :: box(:, :, :)
    type(hyfft_problem) :: problem
    type(hyfft_layout), allocatable :: layouts(:)
    type(hyfft_plan) :: plan
    type(hyfft_field) :: field, spectrum
    integer :: part, l(3), u(3)

    grid = cmplx(random_grid(n), random_grid(n), real32)
    modes = direct_transform(cmplx(grid, kind=real64), -1)
    problem%size = n
    call context%split(n, [0, 0, 0], problem%field)
    call context%split(n, [0, 1, 1], problem%spectrum)
    call plan%create(context, HYFFT_COMPLEX_FLOAT, problem)
    call plan%make_field(field)
    call plan%make_spectrum(spectrum)
    call poison(spectrum)

    call plan%field_layouts(layouts)
    do part = 1, parts
      l = layouts(part)%box%lower
      u = layouts(part)%box%upper
      call check(all(l == problem%field(part)%box%lower .and. u == problem%field(part)%box%upper), 'boxes are kept')
      box = grid(l(1):u(1), l(2):u(2), l(3):u(3))
      call field%upload(part, hyfft_arrays(box))
    end do
    call plan%forward(hyfft_arrays(parts, addresses_of(field)), hyfft_arrays(parts, addresses_of(spectrum)), streams)

    call spectrum%layouts(layouts)
    do part = 1, parts
      l = layouts(part)%box%lower
      u = layouts(part)%box%upper
      call check(all(l(2:) == 1 .and. u(2:) == n(2:)) .and. layouts(part)%device == device, 'slabs cut axis 1')
      call check(layouts(part)%offset(u) == layouts(part)%box%volume() - 1, 'offset')
      call check(layouts(part)%strides(1) == 1, 'axis 1 is the fastest')
      deallocate (box)
      allocate (box(l(1):u(1), n(2), n(3)))
      call spectrum%download(part, hyfft_arrays(box))
      call check(all(abs(box - modes(l(1):u(1), :, :)) < 1e-5 * maxval(abs(modes))), 'a box of the spectrum')
    end do

    call spectrum%destroy()
    call field%destroy()
    call plan%destroy()
  end subroutine

  ! A batch of two in padded arrays, one slab for each rank, and a spectrum that is all on rank 0.
  subroutine test_host_arrays()
    real(real64) :: grid(n(1), n(2), n(3), 2)
    complex(real64) :: modes(n(1), n(2), n(3))
    real(real64), allocatable, target :: field(:, :, :, :)
    complex(real64), allocatable, target :: spectrum(:, :, :, :)
    type(hyfft_layout) :: slab, whole
    type(hyfft_plan) :: plan
    integer :: first, last, i

    first = rank * n(3) / ranks + 1
    last = (rank + 1) * n(3) / ranks
    allocate (field(n(1) + 3, n(2) + 1, first:last, 2), source=nan())
    allocate (spectrum(half, n(2), merge(n(3), 0, rank == 0), 2), source=cmplx(nan(), nan(), real64))
    do i = 1, 2
      grid(:, :, :, i) = random_grid(n)
    end do
    field(:n(1), :n(2), :, :) = grid(:, :, first:last, :)
    slab = hyfft_layout(hyfft_box([1, 1, first], [n(1), n(2), last]), HYFFT_HOST, &
                        [1, size(field, 1), size(field(:, :, first, 1))], size(field) / 2)
    whole%box%upper = [half, n(2), merge(n(3), -4, rank == 0)]

    call plan%create(context, HYFFT_DOUBLE, &
                     hyfft_problem(n, field=[slab], spectrum=[whole], batch=2, scaling=HYFFT_SCALING_BACKWARD))
    call plan%forward(hyfft_arrays(field), hyfft_arrays(spectrum))
    field = nan()
    call plan%backward(hyfft_arrays(spectrum), hyfft_arrays(field))
    call plan%destroy()

    do i = 1, 2
      modes = direct_transform(as_complex(grid(:, :, :, i)), -1)
      if (rank == 0) call check_close(spectrum(:, :, :, i), modes(:half, :, :), 'a host array of modes')
      call check_close(field(:n(1), :n(2), :, i), grid(:, :, first:last, i), 'a padded host array')
    end do
    call check(whole%offset([2, 3, 4]) == 1 + half * (2 + 3 * n(2)), 'offset with no strides')
  end subroutine

  subroutine test_kinds_pruning_and_padding()
    integer, parameter :: kinds(3) = [HYFFT_KIND_DCT2, HYFFT_KIND_FOURIER, HYFFT_KIND_FOURIER]
    real(real64) :: grid(n(1), n(2), n(3))
    complex(real64), allocatable :: modes(:, :, :)
    type(hyfft_plan) :: plan
    type(hyfft_field) :: field, spectrum
    integer :: extents(3), mode

    grid = random_grid(n)
    grid(5:, :, :) = 0
    allocate (modes, source=direct_sums(as_complex(grid), 1, [0, 1, 2, 3, 4, 5], kinds(1)))
    modes = direct_sums(modes, 2, [0, 1, 2, -2, -1], kinds(2))
    modes = direct_sums(modes, 3, [0, 1, 2], kinds(3))
    call plan%create(context, HYFFT_DOUBLE, hyfft_problem(n, kinds=kinds, halved_axis=3, kept=[6, 5, 0], support=[4, 0, 0]))
    call plan%spectrum_size(extents)
    call check(all(extents == shape(modes)), 'spectrum_size')
    call plan%frequency(2, 4, mode)
    call check(mode == -2, 'frequency')

    call plan%make_field(field)
    call plan%make_spectrum(spectrum)
    call scatter(field, grid(:4, :, :))
    call poison(spectrum)
    call plan%forward(field, spectrum)
    call check_complex_field(spectrum, modes, 'kinds, halved_axis, kept and support')

    call spectrum%destroy()
    call field%destroy()
    call plan%destroy()
  end subroutine

  subroutine test_convolutions()
    complex(real64), target :: grid(n(1), n(2), n(3)), phases(n(1), n(2), n(3))
    real(real64) :: weights(n(1), n(2), n(3))
    type(hyfft_layout), allocatable :: layouts(:)
    type(hyfft_plan) :: plan
    type(hyfft_field) :: input, outputs(2), tables(2), spectrum
    integer :: i

    grid = cmplx(random_grid(n), random_grid(n), real64)
    phases = cmplx(random_grid(n), random_grid(n), real64)
    weights = random_grid(n)
    call plan%create(context, HYFFT_COMPLEX_DOUBLE, &
                     hyfft_problem(n, multipliers=[HYFFT_MULTIPLIER_REAL, HYFFT_MULTIPLIER_COMPLEX]))
    call plan%make_field(input)
    call plan%make_multiplier(HYFFT_MULTIPLIER_REAL, tables(1))
    call plan%make_multiplier(HYFFT_MULTIPLIER_COMPLEX, tables(2))
    call input%scatter_from(hyfft_arrays(grid))
    call scatter(tables(1), weights)
    call tables(2)%scatter_from(hyfft_arrays(phases))
    do i = 1, 2
      call plan%make_field(outputs(i))
      call poison(outputs(i))
    end do
    call plan%convolve(input, [hyfft_product(tables(1), outputs(1)), &
                               hyfft_product(hyfft_arrays(parts, addresses_of(tables(2))), outputs(2))], streams)
    call check_complex_field(outputs(1), direct_transform(weights * direct_transform(grid, -1), 1), 'a real multiplier')
    call check_complex_field(outputs(2), direct_transform(phases * direct_transform(grid, -1), 1), 'a complex one')
    call plan%multiplier_layouts(layouts)
    call check(size(layouts) == parts, 'multiplier_layouts')
    do i = 1, 2
      call outputs(i)%destroy()
      call tables(i)%destroy()
    end do
    call input%destroy()
    call plan%destroy()

    call plan%create(context, HYFFT_COMPLEX_DOUBLE, &
                     hyfft_problem(n, multipliers=[HYFFT_MULTIPLIER_REAL], in_place=.true.))
    call plan%make_field(input)
    call plan%make_spectrum(spectrum, sharing=input)
    call plan%make_multiplier(HYFFT_MULTIPLIER_REAL, tables(1))
    call input%scatter_from(hyfft_arrays(grid))
    call scatter(tables(1), weights)
    call plan%convolve(input, tables(1), input)
    call plan%forward(input, spectrum)
    call check_complex_field(spectrum, product(n) * weights * direct_transform(grid, -1), 'in place')
    call tables(1)%destroy()
    call spectrum%destroy()
    call input%destroy()
    call plan%destroy()
  end subroutine

  ! With borrowed scratch.
  subroutine test_transposed_line()
    integer, parameter :: line(3) = [6 * 7, 1, 1]
    complex(real64), target :: grid(line(1), 1, 1)
    type(hyfft_problem) :: problem
    type(hyfft_footprint) :: foreseen, footprint
    type(hyfft_layout), allocatable :: layouts(:)
    type(hyfft_plan) :: plan
    type(hyfft_field) :: field, spectrum, scratch
    integer(c_intptr_t) :: aligned(parts)
    character(:), allocatable :: text
    integer :: stat, extents(3)

    grid = cmplx(random_grid(line), random_grid(line), real64)
    problem = hyfft_problem(line, transposes_1d=.true., borrows_scratch=.true., overwrite_input=.true.)
    call plan%dry_run(context, HYFFT_COMPLEX_DOUBLE, problem, foreseen)
    call plan%create(context, HYFFT_COMPLEX_DOUBLE, problem)
    call plan%footprint(footprint)
    call check(footprint%exchanged_bytes > 0 .and. footprint%exchanged_bytes == foreseen%exchanged_bytes, 'footprint')
    call plan%describe(text)
    call check(index(text, '42') > 0, 'describe')
    call plan%spectrum_size(extents)
    call plan%spectrum_layouts(layouts)
    call check(all(extents == [7, 6, 1]) .and. all(layouts%box%upper(3) == 1), 'the spectrum of a transposed line')

    call allocate_doubles(scratch, int(footprint%scratch_bytes / 8) + 64)
    aligned = (transfer(addresses_of(scratch), aligned) + 255) / 256 * 256
    call plan%use_scratch(streams(:1), footprint%scratch_bytes, stat)
    call check(stat == HYFFT_FAILURE, 'scratch for too few parts')
    call plan%use_scratch(transfer(aligned, streams), footprint%scratch_bytes)
    call plan%make_field(field)
    call plan%make_spectrum(spectrum)
    call field%scatter_from(hyfft_arrays(grid))
    call poison(spectrum)
    call plan%forward(field, spectrum)
    call check_complex_field(spectrum, reshape(direct_transform(grid, -1), extents, order=[2, 1, 3]), 'its modes')

    call scratch%destroy()
    call spectrum%destroy()
    call field%destroy()
    call plan%destroy()
  end subroutine

  subroutine test_workspace_sizes()
    type(hyfft_context) :: alone
    type(hyfft_footprint) :: footprint
    type(hyfft_plan) :: plan
    type(hyfft_field) :: scratch
    integer(c_intptr_t) :: aligned(parts)
    character(200) :: message
    integer :: stat

    call alone%create_alone([device, device])
    call plan%dry_run(alone, HYFFT_COMPLEX_DOUBLE, hyfft_problem([512, 1024, 1024]), footprint)
    call check(footprint%exchanged_bytes == 2_int64**32 .and. footprint%workspace_bytes / 2_int64**32 == 1, 'past 32 bits')

    call plan%create(alone, HYFFT_FLOAT, hyfft_problem([16, 16, 16], borrows_scratch=.true.))
    call plan%footprint(footprint)
    call allocate_doubles(scratch, int(footprint%scratch_bytes / 8) + 64)
    aligned = (transfer(addresses_of(scratch), aligned) + 255) / 256 * 256
    call plan%use_scratch(transfer(aligned, streams), footprint%scratch_bytes - 1, stat, message)
    call check(stat == HYFFT_FAILURE .and. index(message, 'needs') > 0, 'scratch that is one byte short')
    call plan%use_scratch(transfer(aligned, streams), footprint%scratch_bytes)

    call plan%destroy()
    call scratch%destroy()
    call alone%destroy()
  end subroutine
end module
