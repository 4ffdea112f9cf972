// From atoms to forces, against Ewald's sum with no grid. Each part has one atom, which may lie anywhere.
#include <math.h>
#include <string.h>

#include "tests/c/fields.h"

static const double edges[9] = {2, 0, 0, 0, 3, 0, 0, 0, 2.5};

/// Its position, its charge, and then its force and its potential.
typedef struct {
  double given[4];
  double found[4];
} Atom;

static Atom make_atom(int number) {
  return (Atom){{0.37 * number, 1 - 0.83 * number, 0.2 * number * number, number % 2 == 0 ? 1 : -0.7},
                {NAN, NAN, NAN, NAN}};
}

static Atom sum_directly(int number, int atoms, double alpha) {
  enum { highest = 12, side = 2 * highest + 1 };
  Atom atom = make_atom(number);
  memset(atom.found, 0, sizeof atom.found);
  for (int mode = 0; mode < side * side * side * atoms; ++mode) {
    const Atom other = make_atom(mode / (side * side * side));
    double m[3];
    double square = 0;
    double angle = 0;
    for (int axis = 0, rest = mode; axis < 3; ++axis, rest /= side) {
      m[axis] = (rest % side - highest) / edges[4 * axis];
      square += m[axis] * m[axis];
      angle += 2 * PI * m[axis] * (atom.given[axis] - other.given[axis]);
    }
    if (square == 0) continue;
    const double term = other.given[3] * exp(-PI * PI * square / (alpha * alpha)) / (PI * 15 * square);
    for (int axis = 0; axis < 3; ++axis)
      atom.found[axis] += atom.given[3] * term * 2 * PI * m[axis] * sin(angle);
    atom.found[3] += term * cos(angle);
  }
  return atom;
}

static hyfft_pme* new_pme(const Team* team, const hyfft_index size[3], hyfft_interaction interaction) {
  hyfft_layout boxes[parts];
  size_t count = 0;
  hyfft_atoms_problem* problem = NULL;
  hyfft_pme* pme = NULL;
  SUCCEEDS(hyfft_context_split(team->context, size, (hyfft_index[]){0, 1, 1}, parts, boxes, &count));
  SUCCEEDS(hyfft_atoms_problem_create(size, &problem));
  SUCCEEDS(hyfft_atoms_problem_set_boxes(problem, count, boxes));
  SUCCEEDS(hyfft_atoms_problem_set_most_atoms(problem, 1));
  SUCCEEDS(hyfft_atoms_problem_set_order(problem, 8));
  SUCCEEDS(hyfft_atoms_problem_set_stray(problem, size[0]));
  SUCCEEDS(hyfft_atoms_problem_set_interaction(problem, interaction));
  SUCCEEDS(hyfft_atoms_problem_set_computing_parts(problem, 2));
  FAILS(hyfft_pme_create(team->context, HYFFT_COMPLEX_FLOAT, problem, NULL, &pme), "a PME grid is real");
  SUCCEEDS(hyfft_pme_create(team->context, HYFFT_DOUBLE, problem, NULL, &pme));
  hyfft_atoms_problem_destroy(problem);
  return pme;
}

static void test_queries(const Team* team, const hyfft_index size[3]) {
  hyfft_pme* pme = new_pme(team, size, HYFFT_INTERACTION_DISPERSION);
  hyfft_layout boxes[most_parts];
  size_t count = 0;
  hyfft_index bytes = 0;
  const char* text = "";
  SUCCEEDS(hyfft_pme_boxes(pme, most_parts, boxes, &count));
  CHECK(count == parts && boxes[1].box.upper[2] == size[2]);
  SUCCEEDS(hyfft_pme_devices(pme, 0, NULL, &count));
  SUCCEEDS(hyfft_pme_footprint(pme, &bytes, NULL, NULL));
  SUCCEEDS(hyfft_pme_describe(pme, &text));
  CHECK(count == parts && bytes > 0 && strstr(text, "dispersion") != NULL);
  FAILS(hyfft_pme_timings(pme, &text), "does not time");
  FAILS(hyfft_pme_compute(pme, 0, NULL, NULL, 0, NULL), "no cell yet");
  hyfft_pme_destroy(pme);
}

void test_atoms(const Team* team) {
  double alpha = 0;
  hyfft_index size[3];
  FAILS(hyfft_choose_pme_parameters(edges, -1, 1e-6, 8, HYFFT_INTERACTION_COULOMB, &alpha, size),
        "the cutoff is -1");
  SUCCEEDS(hyfft_choose_pme_parameters(edges, 1.5, 1e-6, 8, HYFFT_INTERACTION_COULOMB, &alpha, size));
  CHECK(fabs(erfc(1.5 * alpha) - 1e-6) < 1e-12 && size[0] < size[2] && size[2] < size[1]);
  test_queries(team, size);

  hyfft_pme* pme = new_pme(team, size, HYFFT_INTERACTION_COULOMB);
  hyfft_field* memory = allocate(team, 8);
  hyfft_field* share_memory = allocate(team, 7);
  void* list[most_parts];
  pointers_of(share_memory, list);
  hyfft_pme_sums* const shares[parts] = {list[0], list[1]};
  pointers_of(memory, list);
  hyfft_atoms atoms[parts];
  hyfft_forces forces[parts];
  for (int part = 0; part < parts; ++part) {
    const Atom atom = make_atom(parts * team->rank + part);
    Atom* place = list[part];
    SUCCEEDS(hyfft_field_upload(memory, part, &atom));
    atoms[part] = (hyfft_atoms){.count = 1, .positions.data = place->given, .charges.data = place->given + 3};
    forces[part] = (hyfft_forces){.reals.data = place->found, .potentials.data = place->found + 3};
  }

  hyfft_pme_sums sums = {0};
  SUCCEEDS(hyfft_pme_set_ewald(pme, edges, alpha, 1, 0, NULL));
  SUCCEEDS(hyfft_pme_compute_and_sum(pme, parts, atoms, forces, 0, NULL, &sums));
  forces[0].adds = forces[1].adds = true;
  SUCCEEDS(hyfft_pme_compute(pme, parts, atoms, forces, parts, streams));
  SUCCEEDS(hyfft_pme_compute_and_share(pme, parts, atoms, forces, parts, shares, parts, streams));
  SUCCEEDS(hyfft_pme_synchronize(pme));
  double energies[2] = {0};
  for (int part = 0; part < parts; ++part) {
    const Atom expected = sum_directly(parts * team->rank + part, parts * team->ranks, alpha);
    Atom atom;
    hyfft_pme_sums share;
    SUCCEEDS(hyfft_field_download(memory, part, &atom));
    SUCCEEDS(hyfft_field_download(share_memory, part, &share));
    for (int i = 0; i < 4; ++i) CHECK(fabs(atom.found[i] - (i < 3 ? 3 : 1) * expected.found[i]) < 1e-4);
    energies[0] += expected.given[3] * expected.found[3] / 2;
    energies[1] += share.energy;
  }
  MPI_Allreduce(MPI_IN_PLACE, energies, 2, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  CHECK(fabs(sums.energy - energies[0]) < 1e-5 && fabs(sums.energy - energies[1]) < 1e-12);
  hyfft_field_destroy(share_memory);
  hyfft_field_destroy(memory);
  hyfft_pme_destroy(pme);
}
