// The shim, called as LAMMPS calls it, against direct sums. Its argument is `host` or `gpu`, to go with
// HYFFT_DEVICES.
#include <math.h>
#include <stdio.h>

#include "bindings/lammps/shim.h"
#include "tests/c/reference.h"

static const hyfft_index size[3] = {3, 5, 6};
enum { points = 3 * 5 * 6, forward = 1, backward = -1 };

// This rank's slab. With more ranks than planes, some are empty.
static hyfft_box slab_along(int axis) {
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  hyfft_box box = {{0, 0, 0}, {size[0], size[1], size[2]}};
  box.lower[axis] = size[axis] * rank / ranks;
  box.upper[axis] = size[axis] * (rank + 1) / ranks;
  return box;
}

static struct fft_plan_3d* new_plan(const hyfft_box* in, const hyfft_box* out, int scaled, int permute) {
  int b[12];
  for (int axis = 0; axis < 3; ++axis) {
    b[4 - 2 * axis] = (int)in->lower[axis];
    b[5 - 2 * axis] = (int)in->upper[axis] - 1;
    b[10 - 2 * axis] = (int)out->lower[axis];
    b[11 - 2 * axis] = (int)out->upper[axis] - 1;
  }
  int nbuf = -1;
  struct fft_plan_3d* plan =
      fft_3d_create_plan(MPI_COMM_WORLD, 6, 5, 3, b[0], b[1], b[2], b[3], b[4], b[5], b[6], b[7], b[8], b[9],
                         b[10], b[11], scaled, permute, &nbuf, 0);
  CHECK(plan != NULL && nbuf >= 0);
  return plan;
}

// A box of the grid, stored as `permute` says. The rest of the array is NaN.
static void store(const Number* grid, const hyfft_box* box, int permute, Number array[points + 1]) {
  static const int slowest_first[3][3] = {{0, 1, 2}, {2, 0, 1}, {1, 2, 0}};
  for (int i = 0; i <= points; ++i) array[i] = NAN;
  for (hyfft_index i = 0; i < box_volume(box); ++i) {
    hyfft_index point[3];
    find_point(box, i, point);
    hyfft_index offset = 0;
    for (int level = 0; level < 3; ++level) {
      const int axis = slowest_first[permute][level];
      offset = offset * (box->upper[axis] - box->lower[axis]) + point[axis] - box->lower[axis];
    }
    array[offset] = grid[find_index(size, point)];
  }
}

static void test_transforms(hyfft_box in, hyfft_box out, int scaled, int permute) {
  struct fft_plan_3d* plan = new_plan(&in, &out, scaled, permute);
  for (int call = 0; call < 4; ++call) {
    const int flag = call % 2 == 0 ? backward : forward;
    const bool in_place = call < 2;
    Number grid[points];
    Number modes[points];
    randomise(HYFFT_COMPLEX_DOUBLE, points, grid);
    direct_transform(size, -flag, grid, modes);
    for (int i = 0; i < points; ++i) modes[i] /= scaled != 0 && flag == backward ? points : 1;

    Number input[points + 1];
    Number separate[points + 1];
    Number expected[points + 1];
    store(grid, &in, 0, input);
    store(grid, &(hyfft_box){{0}, {0}}, 0, separate);
    store(modes, &out, permute, expected);
    Number* output = in_place ? input : separate;
    fft_3d(input, output, flag, plan);
    CHECK(are_close(HYFFT_COMPLEX_DOUBLE, box_volume(&out), output, expected));
    CHECK(isnan(creal(separate[box_volume(&out)])));
  }
  fft_3d_destroy_plan(plan);
}

// One count holds whole lines and a remainder; another is too small for any but the shortest line.
static void test_lines(void) {
  const hyfft_box box = slab_along(0);
  struct fft_plan_3d* plan = new_plan(&box, &box, 0, 0);
  const int calls[][2] = {{32, forward}, {32, backward}, {4, forward}, {0, forward}};
  for (int call = 0; call < 4; ++call) {
    const int count = calls[call][0];
    const int flag = calls[call][1];
    Number data[points];
    Number expected[points];
    randomise(HYFFT_COMPLEX_DOUBLE, points, data);
    for (int i = 0; i < points; ++i) expected[i] = data[i];
    for (int axis = 2; axis >= 0; --axis) {
      for (hyfft_index start = 0; start + size[axis] <= count; start += size[axis]) {
        Number line[points];
        direct_transform((hyfft_index[]){1, 1, size[axis]}, -flag, expected + start, line);
        for (int i = 0; i < size[axis]; ++i) expected[start + i] = line[i];
      }
    }
    fft_1d_only(data, count, flag, plan);
    CHECK(are_close(HYFFT_COMPLEX_DOUBLE, points, data, expected));
  }
  fft_3d_destroy_plan(plan);
}

int main(int argc, char** argv) {
  choose_device(argc, argv);
  MPI_Init(&argc, &argv);  // as LAMMPS does: it asks for no threads
  test_transforms(slab_along(0), slab_along(0), 0, 0);
  test_transforms(slab_along(0), slab_along(2), 1, 0);
  test_transforms(slab_along(1), slab_along(0), 0, 1);
  test_transforms(slab_along(2), slab_along(1), 1, 1);
  test_transforms(slab_along(0), slab_along(2), 1, 2);
  test_lines();
  MPI_Finalize();
  puts("passed");
}
