// Each setter of a problem has an effect here that a direct sum or a query shows.
#include <math.h>
#include <string.h>

#include "tests/c/fields.h"

static const hyfft_index size[3] = {6, 5, 4};
enum { points = 6 * 5 * 4 };

static hyfft_problem* new_problem(const hyfft_index extents[3]) {
  hyfft_problem* problem = NULL;
  SUCCEEDS(hyfft_problem_create(extents, &problem));
  return problem;
}

/// A plan with a field of random numbers and a poisoned spectrum.
typedef struct {
  hyfft_type type;
  hyfft_type mode_type;
  hyfft_plan* plan;
  hyfft_field* field;
  hyfft_field* spectrum;
  Number grid[most_points];
} Trial;

// Destroys the problem, since a plan does not need it once it is made.
static Trial begin(const Team* team, hyfft_problem* problem, hyfft_type type, hyfft_type mode_type) {
  Trial trial = {.type = type, .mode_type = mode_type};
  SUCCEEDS(hyfft_plan_create(team->context, type, problem, NULL, &trial.plan));
  hyfft_problem_destroy(problem);
  SUCCEEDS(hyfft_plan_make_field(trial.plan, &trial.field));
  SUCCEEDS(hyfft_plan_make_spectrum(trial.plan, NULL, &trial.spectrum));
  randomise(type, most_points, trial.grid);
  scatter(trial.field, type, most_points, trial.grid);
  poison(trial.spectrum, mode_type);
  return trial;
}

static void end(Trial* trial) {
  hyfft_plan_destroy(trial->plan);
  hyfft_field_destroy(trial->field);
  hyfft_field_destroy(trial->spectrum);
}

static void forward(Trial* trial) {
  SUCCEEDS(hyfft_plan_forward(trial->plan, all_of(trial->field), all_of(trial->spectrum), 0, NULL));
}

static bool has_spectrum_size(const Trial* trial, hyfft_index a, hyfft_index b, hyfft_index c) {
  hyfft_index extents[3] = {0};
  SUCCEEDS(hyfft_plan_spectrum_size(trial->plan, extents));
  return extents[0] == a && extents[1] == b && extents[2] == c;
}

static bool holds_spectrum(const Team* team, const Trial* trial, const hyfft_kind* kinds, hyfft_index batch) {
  hyfft_box whole = {{0}, {0}};
  SUCCEEDS(hyfft_plan_spectrum_size(trial->plan, whole.upper));
  const hyfft_index modes = box_volume(&whole);
  Number expected[most_points];
  for (hyfft_index i = 0; i < batch * modes; ++i) {
    hyfft_index mode[3];
    find_point(&whole, i % modes, mode);
    for (int axis = 0; axis < 3; ++axis)
      SUCCEEDS(hyfft_plan_frequency(trial->plan, axis, mode[axis], &mode[axis]));
    expected[i] = direct_sum(size, kinds, trial->grid + i / modes * points, mode);
  }
  return holds(team, trial->spectrum, trial->mode_type, batch * modes, expected);
}

void test_transforms(const Team* team) {
  const hyfft_type types[][2] = {{HYFFT_FLOAT, HYFFT_COMPLEX_FLOAT},
                                 {HYFFT_DOUBLE, HYFFT_COMPLEX_DOUBLE},
                                 {HYFFT_COMPLEX_FLOAT, HYFFT_COMPLEX_FLOAT},
                                 {HYFFT_COMPLEX_DOUBLE, HYFFT_COMPLEX_DOUBLE}};
  for (int i = 0; i < 4; ++i) {
    hyfft_problem* problem = new_problem(size);
    SUCCEEDS(hyfft_problem_set_scaling(problem, HYFFT_SCALING_BACKWARD));
    Trial trial = begin(team, problem, types[i][0], types[i][1]);
    CHECK(has_spectrum_size(&trial, 6, 5, trial.type == trial.mode_type ? 4 : 3));
    forward(&trial);
    CHECK(holds_spectrum(team, &trial, NULL, 1));
    poison(trial.field, trial.type);
    SUCCEEDS(hyfft_plan_backward(trial.plan, all_of(trial.spectrum), all_of(trial.field), 0, NULL));
    CHECK(holds(team, trial.field, trial.type, points, trial.grid));
    end(&trial);
  }
}

static void test_pruned_batch_of_mixed_kinds(const Team* team) {
  const hyfft_kind kinds[3] = {HYFFT_KIND_FOURIER, HYFFT_KIND_FOURIER, HYFFT_KIND_DCT2};
  hyfft_problem* problem = new_problem(size);
  SUCCEEDS(hyfft_problem_set_kinds(problem, kinds));
  SUCCEEDS(hyfft_problem_set_halved_axis(problem, 0));
  SUCCEEDS(hyfft_problem_set_kept(problem, (hyfft_index[]){0, 3, 2}));
  SUCCEEDS(hyfft_problem_set_batch(problem, 2));
  Trial trial = begin(team, problem, HYFFT_DOUBLE, HYFFT_COMPLEX_DOUBLE);
  CHECK(has_spectrum_size(&trial, 4, 3, 2));
  forward(&trial);
  CHECK(holds_spectrum(team, &trial, kinds, 2));
  end(&trial);
}

static void test_padding(const Team* team) {
  enum { support = 2 * 5 * 4 };
  hyfft_problem* problem = new_problem(size);
  SUCCEEDS(hyfft_problem_set_support(problem, (hyfft_index[]){2, 0, 0}));
  Trial trial = begin(team, problem, HYFFT_DOUBLE, HYFFT_COMPLEX_DOUBLE);
  forward(&trial);
  for (int i = support; i < points; ++i) trial.grid[i] = 0;
  CHECK(holds_spectrum(team, &trial, NULL, 1));
  end(&trial);
}

static void test_real_spectrum(const Team* team) {
  const hyfft_kind kinds[3] = {HYFFT_KIND_DCT2, HYFFT_KIND_NONE, HYFFT_KIND_DCT2};
  hyfft_problem* problem = new_problem(size);
  SUCCEEDS(hyfft_problem_set_kinds(problem, kinds));
  Trial trial = begin(team, problem, HYFFT_DOUBLE, HYFFT_DOUBLE);
  forward(&trial);
  CHECK(holds_spectrum(team, &trial, kinds, 1));
  end(&trial);
}

static void test_in_place_on_one_part(const Team* team) {
  hyfft_problem* problem = new_problem(size);
  SUCCEEDS(hyfft_problem_set_in_place(problem, true));
  SUCCEEDS(hyfft_problem_set_computing_parts(problem, 1));
  Trial trial = begin(team, problem, HYFFT_FLOAT, HYFFT_COMPLEX_FLOAT);
  hyfft_index exchanged = -1;
  SUCCEEDS(hyfft_plan_footprint(trial.plan, NULL, &exchanged, NULL));
  CHECK(exchanged == 0);
  hyfft_field_destroy(trial.spectrum);
  SUCCEEDS(hyfft_plan_make_spectrum(trial.plan, trial.field, &trial.spectrum));
  forward(&trial);
  CHECK(holds_spectrum(team, &trial, NULL, 1));
  end(&trial);
}

static void test_transposed_line(const Team* team) {
  const hyfft_index line[3] = {1, 1, 48};
  hyfft_problem* problem = new_problem(line);
  SUCCEEDS(hyfft_problem_set_transposes_1d(problem, true));
  Trial trial = begin(team, problem, HYFFT_COMPLEX_DOUBLE, HYFFT_COMPLEX_DOUBLE);
  CHECK(has_spectrum_size(&trial, 1, 6, 8));
  forward(&trial);
  Number expected[48];
  for (int i = 0; i < 48; ++i)
    expected[i] = direct_sum(line, NULL, trial.grid, (hyfft_index[]){0, 0, i / 8 + 6 * (i % 8)});
  CHECK(holds(team, trial.spectrum, trial.mode_type, 48, expected));
  end(&trial);
}

static bool are_same(const hyfft_layout* a, const hyfft_layout* b) {
  return memcmp(&a->box, &b->box, sizeof a->box) == 0 && a->device == b->device &&
         memcmp(a->strides, b->strides, sizeof a->strides) == 0 && a->batch_stride == b->batch_stride;
}

static void test_callers_layouts_and_scratch(const Team* team) {
  hyfft_layout pencils[parts];
  hyfft_layout slabs[parts];
  size_t count = 0;
  SUCCEEDS(hyfft_context_split(team->context, size, (hyfft_index[]){0, 0, 1}, parts, pencils, &count));
  SUCCEEDS(hyfft_context_split(team->context, (hyfft_index[]){6, 5, 3}, (hyfft_index[]){1, 0, 1}, parts,
                               slabs, &count));
  for (int i = 0; i < parts; ++i) {
    pencils[i] = (hyfft_layout){pencils[i].box, team->device, {1, 7, 40}, 200};
    slabs[i] = (hyfft_layout){slabs[i].box, team->device, {20, 4, 1}, 130};
  }
  hyfft_problem* problem = new_problem(size);
  SUCCEEDS(hyfft_problem_set_field(problem, parts, pencils));
  SUCCEEDS(hyfft_problem_set_spectrum(problem, parts, slabs));
  SUCCEEDS(hyfft_problem_set_batch(problem, 2));
  SUCCEEDS(hyfft_problem_set_computing_parts(problem, parts * team->ranks));
  SUCCEEDS(hyfft_problem_set_borrows_scratch(problem, true));
  hyfft_index foretold[3] = {-1, -1, -1};
  SUCCEEDS(
      hyfft_plan_dry_run(team->context, HYFFT_DOUBLE, problem, NULL, foretold, foretold + 1, foretold + 2));
  Trial trial = begin(team, problem, HYFFT_DOUBLE, HYFFT_COMPLEX_DOUBLE);

  hyfft_index bytes[3] = {0};
  SUCCEEDS(hyfft_plan_footprint(trial.plan, bytes, bytes + 1, bytes + 2));
  CHECK(memcmp(bytes, foretold, sizeof bytes) == 0 && bytes[1] > 0);
  hyfft_layout found[most_parts];
  SUCCEEDS(hyfft_plan_field_layouts(trial.plan, most_parts, found, &count));
  CHECK(count == parts && are_same(&found[0], &pencils[0]) && are_same(&found[1], &pencils[1]));
  SUCCEEDS(hyfft_plan_spectrum_layouts(trial.plan, most_parts, found, &count));
  CHECK(count == parts && are_same(&found[0], &slabs[0]) && are_same(&found[1], &slabs[1]));
  hyfft_device devices[most_parts];
  SUCCEEDS(hyfft_plan_devices(trial.plan, most_parts, devices, &count));
  CHECK(count == parts && devices[1] == team->device);
  const char* text = NULL;
  SUCCEEDS(hyfft_plan_describe(trial.plan, &text));
  CHECK(strstr(text, "6x5x4") != NULL);

  void* lists[3][most_parts];
  hyfft_field* scratch = allocate(team, bytes[2] / 8 + 1);
  SUCCEEDS(hyfft_plan_use_scratch(trial.plan, parts, pointers_of(scratch, lists[0]).pointers, bytes[2]));
  SUCCEEDS(hyfft_plan_forward(trial.plan, pointers_of(trial.field, lists[1]),
                              pointers_of(trial.spectrum, lists[2]), parts, streams));
  CHECK(holds_spectrum(team, &trial, NULL, 2));
  hyfft_field_destroy(scratch);
  end(&trial);
}

static void test_workspace_past_32_bits_and_one_byte_short(const Team* team) {
  hyfft_context* context = NULL;
  SUCCEEDS(hyfft_context_create_alone(parts, (hyfft_device[]){team->device, team->device}, NULL, &context));
  hyfft_problem* problem = new_problem((hyfft_index[]){1024, 1024, 512});
  hyfft_index bytes[3] = {0};
  SUCCEEDS(hyfft_plan_dry_run(context, HYFFT_COMPLEX_DOUBLE, problem, NULL, bytes, bytes + 1, NULL));
  CHECK(bytes[1] == (hyfft_index)1 << 32 && bytes[0] >= bytes[1] && bytes[0] < 2 * bytes[1]);
  hyfft_problem_destroy(problem);

  problem = new_problem((hyfft_index[]){16, 16, 16});
  SUCCEEDS(hyfft_problem_set_borrows_scratch(problem, true));
  hyfft_plan* plan = NULL;
  SUCCEEDS(hyfft_plan_create(context, HYFFT_FLOAT, problem, NULL, &plan));
  SUCCEEDS(hyfft_plan_footprint(plan, NULL, NULL, bytes + 2));
  void* list[most_parts];
  hyfft_field* scratch = allocate(team, bytes[2] / 8 + 1);
  FAILS(hyfft_plan_use_scratch(plan, parts, pointers_of(scratch, list).pointers, bytes[2] - 1), "needs");
  SUCCEEDS(hyfft_plan_use_scratch(plan, parts, list, bytes[2]));
  hyfft_plan_destroy(plan);
  hyfft_field_destroy(scratch);
  hyfft_problem_destroy(problem);
  hyfft_context_destroy(context);
}

static void test_convolution(const Team* team) {
  const hyfft_multiplier kinds[2] = {HYFFT_MULTIPLIER_REAL, HYFFT_MULTIPLIER_COMPLEX};
  const hyfft_type types[2] = {HYFFT_DOUBLE, HYFFT_COMPLEX_DOUBLE};
  hyfft_problem* problem = new_problem(size);
  SUCCEEDS(hyfft_problem_set_multipliers(problem, 2, kinds));
  Trial trial = begin(team, problem, HYFFT_COMPLEX_DOUBLE, HYFFT_COMPLEX_DOUBLE);
  Number factors[2][points];
  hyfft_field* tables[2];
  hyfft_field* outputs[2];
  for (int i = 0; i < 2; ++i) {
    SUCCEEDS(hyfft_plan_make_multiplier(trial.plan, kinds[i], &tables[i]));
    SUCCEEDS(hyfft_plan_make_field(trial.plan, &outputs[i]));
    randomise(types[i], points, factors[i]);
    scatter(tables[i], types[i], points, factors[i]);
    poison(outputs[i], trial.type);
  }
  hyfft_layout layouts[2][most_parts];
  size_t count = 0;
  SUCCEEDS(hyfft_field_layouts(tables[0], most_parts, layouts[0], &count));
  SUCCEEDS(hyfft_plan_multiplier_layouts(trial.plan, most_parts, layouts[1], &count));
  CHECK(count == parts && are_same(&layouts[0][1], &layouts[1][1]));

  void* list[most_parts];
  const hyfft_product products[2] = {{all_of(tables[0]), all_of(outputs[0])},
                                     {pointers_of(tables[1], list), all_of(outputs[1])}};
  SUCCEEDS(hyfft_plan_convolve(trial.plan, all_of(trial.field), 2, products, parts, streams));
  Number modes[points];
  Number expected[points];
  direct_transform(size, -1, trial.grid, modes);
  for (int i = 0; i < 2; ++i) {
    for (int mode = 0; mode < points; ++mode) factors[i][mode] *= modes[mode];
    direct_transform(size, 1, factors[i], expected);
    CHECK(holds(team, outputs[i], trial.type, points, expected));
    hyfft_field_destroy(tables[i]);
    hyfft_field_destroy(outputs[i]);
  }
  end(&trial);
}

static void test_norms(const Team* team) {
  Trial a = begin(team, new_problem(size), HYFFT_DOUBLE, HYFFT_COMPLEX_DOUBLE);
  Trial b = begin(team, new_problem(size), HYFFT_DOUBLE, HYFFT_COMPLEX_DOUBLE);
  double norm = NAN;
  double distance = NAN;
  SUCCEEDS(hyfft_field_norm(a.field, &norm));
  SUCCEEDS(hyfft_field_distance(a.field, b.field, &distance));
  Number squares[2] = {0, 0};
  for (int i = 0; i < points; ++i) {
    squares[0] += a.grid[i] * a.grid[i];
    squares[1] += (a.grid[i] - b.grid[i]) * (a.grid[i] - b.grid[i]);
  }
  CHECK(are_close(HYFFT_DOUBLE, 2, (Number[]){norm * norm, distance * distance}, squares));
  end(&a);
  end(&b);
}

void test_plans(const Team* team) {
  test_pruned_batch_of_mixed_kinds(team);
  test_padding(team);
  test_real_spectrum(team);
  test_in_place_on_one_part(team);
  test_transposed_line(team);
  test_callers_layouts_and_scratch(team);
  test_workspace_past_32_bits_and_one_byte_short(team);
  test_convolution(team);
  test_norms(team);
}
