// Reshapes and halos, each of a batch.
#include <string.h>

#include "tests/c/fields.h"

static const hyfft_index size[3] = {8, 5, 4};
enum { points = 8 * 5 * 4, batch = 2 };

static void test_reshape(const Team* team) {
  const hyfft_type type = HYFFT_COMPLEX_FLOAT;
  hyfft_layout layouts[parts];
  size_t count = 0;
  hyfft_reshape_problem* problem = NULL;
  SUCCEEDS(hyfft_reshape_problem_create(size, &problem));
  SUCCEEDS(hyfft_context_split(team->context, size, (hyfft_index[]){0, 1, 1}, parts, layouts, &count));
  SUCCEEDS(hyfft_reshape_problem_set_source(problem, count, layouts));
  SUCCEEDS(hyfft_context_split(team->context, size, (hyfft_index[]){1, 0, 0}, parts, layouts, &count));
  SUCCEEDS(hyfft_reshape_problem_set_target(problem, count, layouts));
  SUCCEEDS(hyfft_reshape_problem_set_batch(problem, batch));
  hyfft_reshape* reshape = NULL;
  SUCCEEDS(hyfft_reshape_create(team->context, type, problem, NULL, &reshape));
  hyfft_reshape_problem_destroy(problem);

  hyfft_device devices[most_parts];
  hyfft_index exchanged = 0;
  const char* text = NULL;
  SUCCEEDS(hyfft_reshape_devices(reshape, most_parts, devices, &count));
  SUCCEEDS(hyfft_reshape_footprint(reshape, NULL, &exchanged, NULL));
  CHECK(hyfft_reshape_timings(reshape, &text) == HYFFT_FAILURE &&
        strstr(hyfft_last_error(), "does not time") != NULL);
  SUCCEEDS(hyfft_reshape_describe(reshape, &text));
  CHECK(count == parts && devices[1] == team->device && strstr(text, "8x5x4") != NULL);
  CHECK(exchanged >= 8 * batch * points / 2 && exchanged < 8 * batch * points);

  hyfft_field* source = NULL;
  hyfft_field* target = NULL;
  SUCCEEDS(hyfft_reshape_make_source(reshape, &source));
  SUCCEEDS(hyfft_reshape_make_target(reshape, &target));
  hyfft_layout made[parts];
  SUCCEEDS(hyfft_field_layouts(target, parts, made, &count));
  CHECK(memcmp(&made[1].box, &layouts[1].box, sizeof(hyfft_box)) == 0);
  Number grid[batch * points];
  randomise(type, batch * points, grid);
  scatter(source, type, batch * points, grid);
  poison(target, type);
  SUCCEEDS(hyfft_reshape_forward(reshape, all_of(source), all_of(target), 0, NULL));
  CHECK(holds(team, target, type, batch * points, grid));
  poison(source, type);
  SUCCEEDS(hyfft_reshape_backward(reshape, all_of(target), all_of(source), parts, streams));
  CHECK(holds(team, source, type, batch * points, grid));
  hyfft_field_destroy(source);
  hyfft_field_destroy(target);
  hyfft_reshape_destroy(reshape);
}

// The halo's arrays are slabs of axis 0, with a ghost on each side of that axis and of axis 2, which is not
// periodic.
typedef enum { owners_only, filled, added } Stage;
static const double unset = 1e3;

static double value_at(const hyfft_box* owned, const hyfft_index point[3], const Number* grid, Stage stage) {
  const bool is_ghost = point[0] < owned->lower[0] || point[0] >= owned->upper[0];
  if (point[2] < 0 || point[2] >= size[2] || (is_ghost && stage == owners_only)) return unset;
  const int ghosts = (point[0] == owned->lower[0]) + (point[0] == owned->upper[0] - 1);
  return creal(grid[find_index(size, point)]) * (stage == added ? 1 + ghosts * !is_ghost : 1);
}

static void write_array(const hyfft_box* stored, const hyfft_box* owned, const Number* grid, Stage stage,
                        double* array) {
  const hyfft_index count = box_volume(stored);
  for (hyfft_index i = 0; i < batch * count; ++i) {
    hyfft_index point[3];
    find_point(stored, i % count, point);
    array[i] = value_at(owned, point, grid + i / count * points, stage);
  }
}

static bool has_reached(const hyfft_field* memory, const hyfft_layout* stored, const hyfft_box* owned,
                        const Number* grid, Stage stage) {
  for (size_t part = 0; part < parts; ++part) {
    double found[most_points];
    double expected[most_points];
    SUCCEEDS(hyfft_field_download(memory, part, found));
    write_array(&stored[part].box, &owned[part], grid, stage, expected);
    for (hyfft_index i = 0; i < batch * box_volume(&stored[part].box); ++i) {
      if (found[i] != expected[i]) return false;  // sums of these numbers are exact
    }
  }
  return true;
}

static void test_halo(const Team* team) {
  hyfft_layout stored[parts];
  hyfft_box owned[parts];
  size_t count = 0;
  SUCCEEDS(hyfft_context_split(team->context, size, (hyfft_index[]){0, 1, 1}, parts, stored, &count));
  for (int part = 0; part < parts; ++part) {
    owned[part] = stored[part].box;
    for (int axis = 0; axis < 3; axis += 2) {
      --stored[part].box.lower[axis];
      ++stored[part].box.upper[axis];
    }
  }
  hyfft_halo_problem* problem = NULL;
  SUCCEEDS(hyfft_halo_problem_create(size, &problem));
  SUCCEEDS(hyfft_halo_problem_set_arrays(problem, parts, stored));
  SUCCEEDS(hyfft_halo_problem_set_owned(problem, parts, owned));
  SUCCEEDS(hyfft_halo_problem_set_periodic(problem, (bool[]){true, true, false}));
  SUCCEEDS(hyfft_halo_problem_set_batch(problem, batch));
  hyfft_halo* halo = NULL;
  SUCCEEDS(hyfft_halo_create(team->context, HYFFT_DOUBLE, problem, NULL, &halo));
  hyfft_halo_problem_destroy(problem);

  hyfft_device devices[most_parts];
  hyfft_index exchanged = 0;
  const char* text = NULL;
  SUCCEEDS(hyfft_halo_devices(halo, most_parts, devices, &count));
  SUCCEEDS(hyfft_halo_footprint(halo, NULL, &exchanged, NULL));
  CHECK(hyfft_halo_timings(halo, &text) == HYFFT_FAILURE &&
        strstr(hyfft_last_error(), "does not time") != NULL);
  SUCCEEDS(hyfft_halo_describe(halo, &text));
  CHECK(count == parts && devices[1] == team->device && strstr(text, "halo") != NULL);
  CHECK(exchanged == 8 * batch * size[1] * size[2] * 2 * parts * team->ranks);

  Number grid[batch * points];
  randomise(HYFFT_DOUBLE, batch * points, grid);
  hyfft_field* memory = allocate(team, most_points);
  for (size_t part = 0; part < parts; ++part) {
    double array[most_points] = {0};
    write_array(&stored[part].box, &owned[part], grid, owners_only, array);
    SUCCEEDS(hyfft_field_upload(memory, part, array));
  }
  void* list[most_parts];
  SUCCEEDS(hyfft_halo_fill(halo, pointers_of(memory, list), 0, NULL));
  CHECK(has_reached(memory, stored, owned, grid, filled));
  SUCCEEDS(hyfft_halo_add(halo, pointers_of(memory, list), parts, streams));
  SUCCEEDS(hyfft_halo_synchronize(halo));
  CHECK(has_reached(memory, stored, owned, grid, added));
  hyfft_field_destroy(memory);
  hyfft_halo_destroy(halo);
}

void test_movement(const Team* team) {
  test_reshape(team);
  test_halo(team);
}
