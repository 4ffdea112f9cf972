// The solver against its definition, in a sheared cell.
#include <math.h>
#include <string.h>

#include "tests/c/fields.h"

// Odd, so that no mode is its own negative.
static const hyfft_index size[3] = {7, 5, 5};
enum { points = 7 * 5 * 5 };

static const double cell[9] = {2, 0, 0, 1, 4, 0, 0, 1, 1};
static const double reciprocal[3][3] = {{0.5, -0.125, 0.125}, {0, 0.25, -0.25}, {0, 0, 1}};
static const double cell_volume = 8;
static const double alpha = 2.5;
static const double coulomb = 3;

// Returns the influence function at an index of the full spectrum, for splines of order 5, and puts that
// mode's reciprocal vector in `m`.
static double influence(hyfft_index index, double m[3]) {
  hyfft_index mode[3];
  find_point(&(hyfft_box){{0, 0, 0}, {size[0], size[1], size[2]}}, index, mode);
  double moduli = 1;
  m[0] = m[1] = m[2] = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const double wavenumber = (double)(2 * mode[axis] < size[axis] ? mode[axis] : mode[axis] - size[axis]);
    const double angle = PI * wavenumber / (double)size[axis];
    moduli *= pow((11 * cos(angle) + cos(3 * angle)) / 12, 2);
    for (int i = 0; i < 3; ++i) m[i] += wavenumber * reciprocal[axis][i];
  }
  const double square = m[0] * m[0] + m[1] * m[1] + m[2] * m[2];
  if (index == 0) return 0;
  return coulomb * exp(-PI * PI * square / (alpha * alpha)) / (PI * cell_volume * square * moduli);
}

/// Random charges, and what a solver with `scale` times the influence function makes of them.
typedef struct {
  Number charge[points];
  Number potential[points];
  Number sums[7];
} Expected;

static Expected work_out(double scale) {
  Expected expected = {.sums = {0}};
  Number modes[points];
  randomise(HYFFT_DOUBLE, points, expected.charge);
  direct_transform(size, -1, expected.charge, modes);
  modes[0] = 0;
  for (int i = 1; i < points; ++i) {
    double m[3];
    const double factor = scale * influence(i, m);
    const double energy = factor * pow(cabs(modes[i]), 2) / 2;
    const double stress = 2 * (1 / (m[0] * m[0] + m[1] * m[1] + m[2] * m[2]) + PI * PI / (alpha * alpha));
    const int pairs[6][2] = {{0, 0}, {1, 1}, {2, 2}, {0, 1}, {0, 2}, {1, 2}};
    expected.sums[0] += energy;
    for (int j = 0; j < 6; ++j)
      expected.sums[1 + j] += energy * ((j < 3) - stress * m[pairs[j][0]] * m[pairs[j][1]]);
    modes[i] *= factor;
  }
  direct_transform(size, 1, modes, expected.potential);
  return expected;
}

static bool are_right(const hyfft_pme_sums* sums, const Expected* expected) {
  Number found[7] = {sums->energy};
  for (int i = 0; i < 6; ++i) found[1 + i] = sums->virial[i];
  return are_close(HYFFT_DOUBLE, 7, found, expected->sums);
}

// Destroys the problem once the solver is made.
static hyfft_pme_solver* new_solver(const Team* team, hyfft_pme_problem* problem) {
  hyfft_pme_solver* solver = NULL;
  SUCCEEDS(hyfft_pme_solver_create(team->context, HYFFT_DOUBLE, problem, NULL, &solver));
  SUCCEEDS(hyfft_pme_solver_set_ewald(solver, cell, alpha, coulomb));
  hyfft_pme_problem_destroy(problem);
  return solver;
}

// Collective. Runs a solve that leaves a share of the sums on each part, and adds up those shares.
static hyfft_pme_sums add_up_shares(const Team* team, hyfft_pme_solver* solver, hyfft_field* charge,
                                    hyfft_field* potential) {
  hyfft_field* memory = allocate(team, 7);
  void* list[most_parts];
  pointers_of(memory, list);
  hyfft_pme_sums* const shares[parts] = {list[0], list[1]};
  SUCCEEDS(hyfft_pme_solver_solve_and_share(solver, all_of(charge), all_of(potential), parts, shares, parts,
                                            streams));
  hyfft_pme_sums whole = {0};
  for (size_t part = 0; part < parts; ++part) {
    hyfft_pme_sums share;
    SUCCEEDS(hyfft_field_download(memory, part, &share));
    whole.energy += share.energy;
    for (int i = 0; i < 6; ++i) whole.virial[i] += share.virial[i];
  }
  MPI_Allreduce(MPI_IN_PLACE, &whole, 7, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  hyfft_field_destroy(memory);
  return whole;
}

static void test_computed_influence(const Team* team) {
  hyfft_layout layouts[parts];
  size_t count = 0;
  SUCCEEDS(hyfft_context_split(team->context, size, (hyfft_index[]){1, 0, 0}, parts, layouts, &count));
  hyfft_pme_problem* problem = NULL;
  SUCCEEDS(hyfft_pme_problem_create(size, &problem));
  SUCCEEDS(hyfft_pme_problem_set_grid(problem, count, layouts));
  SUCCEEDS(hyfft_pme_problem_set_order(problem, 5));
  hyfft_pme_solver* solver = new_solver(team, problem);

  hyfft_layout found[most_parts];
  hyfft_device devices[most_parts];
  const char* text = NULL;
  SUCCEEDS(hyfft_pme_solver_grid_layouts(solver, most_parts, found, &count));
  CHECK(count == parts && memcmp(&found[1].box, &layouts[1].box, sizeof(hyfft_box)) == 0);
  SUCCEEDS(hyfft_pme_solver_devices(solver, most_parts, devices, &count));
  CHECK(hyfft_pme_solver_timings(solver, &text) == HYFFT_FAILURE &&
        strstr(hyfft_last_error(), "does not time") != NULL);
  SUCCEEDS(hyfft_pme_solver_describe(solver, &text));
  CHECK(count == parts && devices[1] == team->device && strstr(text, "7x5x5") != NULL);

  const Expected expected = work_out(1);
  hyfft_field* charge = NULL;
  hyfft_field* potential = NULL;
  SUCCEEDS(hyfft_pme_solver_make_grid(solver, &charge));
  SUCCEEDS(hyfft_pme_solver_make_grid(solver, &potential));
  scatter(charge, HYFFT_DOUBLE, points, expected.charge);
  poison(potential, HYFFT_DOUBLE);
  SUCCEEDS(hyfft_pme_solver_solve(solver, all_of(charge), all_of(potential), 0, NULL));
  CHECK(holds(team, potential, HYFFT_DOUBLE, points, expected.potential));
  const hyfft_pme_sums sums = add_up_shares(team, solver, charge, potential);
  CHECK(are_right(&sums, &expected));
  hyfft_field_destroy(charge);
  hyfft_field_destroy(potential);
  hyfft_pme_solver_destroy(solver);
}

static void test_table_in_place_on_one_part(const Team* team) {
  hyfft_pme_problem* problem = NULL;
  SUCCEEDS(hyfft_pme_problem_create(size, &problem));
  SUCCEEDS(hyfft_pme_problem_set_borrows_multiplier(problem, true));
  SUCCEEDS(hyfft_pme_problem_set_in_place(problem, true));
  SUCCEEDS(hyfft_pme_problem_set_computing_parts(problem, 1));
  hyfft_pme_solver* solver = new_solver(team, problem);
  hyfft_index exchanged = -1;
  SUCCEEDS(hyfft_pme_solver_footprint(solver, NULL, &exchanged, NULL));
  CHECK(exchanged == 0);

  enum { modes = 7 * 5 * 3 };
  hyfft_layout layouts[most_parts];
  size_t count = 0;
  SUCCEEDS(hyfft_pme_solver_multiplier_layouts(solver, most_parts, layouts, &count));
  CHECK(team->rank > 0 || box_volume(&layouts[0].box) == modes);
  Number factors[modes];
  for (int i = 0; i < modes; ++i) factors[i] = 2 * influence(i / 3 * 5 + i % 3, (double[3]){0});
  hyfft_field* table = NULL;
  SUCCEEDS(hyfft_pme_solver_make_multiplier(solver, &table));
  scatter(table, HYFFT_DOUBLE, modes, factors);
  SUCCEEDS(hyfft_pme_solver_use_multiplier(solver, all_of(table)));

  const Expected expected = work_out(2);
  hyfft_field* grid = NULL;
  SUCCEEDS(hyfft_pme_solver_make_grid(solver, &grid));
  scatter(grid, HYFFT_DOUBLE, points, expected.charge);
  hyfft_pme_sums sums = {.energy = NAN};
  SUCCEEDS(hyfft_pme_solver_solve_and_sum(solver, all_of(grid), all_of(grid), 0, NULL,
                                          team->rank == 1 ? NULL : &sums));
  CHECK(holds(team, grid, HYFFT_DOUBLE, points, expected.potential));
  CHECK(team->rank == 1 || are_right(&sums, &expected));
  hyfft_field_destroy(grid);
  hyfft_field_destroy(table);
  hyfft_pme_solver_destroy(solver);
}

void test_pme(const Team* team) {
  test_computed_influence(team);
  test_table_in_place_on_one_part(team);
}
