// A C program with an MPI_Comm of its own. It checks the spectrum of an impulse, on two parts.
#include <hyfft/hyfft.h>
#include <string.h>

#include "own_mpi.h"

// What a program would call if it had been compiled with the headers of a build with MPI.
hyfft_status hyfft_context_create(MPI_Comm communicator, size_t count, const hyfft_device* devices,
                                  const hyfft_options* options, hyfft_context** context);

static void require(bool holds, const char* claim) {
  if (holds) return;
  fprintf(stderr, "It is not so that %s. The last error: %s\n", claim, hyfft_last_error());
  exit(1);
}

static void check(hyfft_status status) { require(status == HYFFT_SUCCESS, "each call succeeds"); }

static bool is_near(double value, double expected) {
  return value - expected < 1e-14 && expected - value < 1e-14;
}

int main(void) {
  hyfft_context* context = NULL;
  struct own_communicator world = {0};
  require(hyfft_context_create(&world, 0, NULL, NULL, &context) == HYFFT_FAILURE &&
              strstr(hyfft_last_error(), "built without MPI") != NULL,
          "a communicator is refused");

  hyfft_problem* problem = NULL;
  hyfft_plan* plan = NULL;
  hyfft_field* field = NULL;
  hyfft_field* spectrum = NULL;
  check(hyfft_context_create_alone(2, (hyfft_device[]){HYFFT_HOST, HYFFT_HOST}, NULL, &context));
  check(hyfft_problem_create((hyfft_index[]){4, 4, 4}, &problem));
  check(hyfft_plan_create(context, HYFFT_DOUBLE, problem, NULL, &plan));
  check(hyfft_plan_make_field(plan, &field));
  check(hyfft_plan_make_spectrum(plan, NULL, &spectrum));

  static double grid[4][4][4];
  static double modes[4][4][3][2];
  grid[1][2][3] = 1;
  check(hyfft_field_scatter_from(field, grid, 0));
  check(hyfft_plan_forward(plan, (hyfft_arrays){.field = field}, (hyfft_arrays){.field = spectrum}, 0, NULL));
  check(hyfft_field_gather_to(spectrum, modes, 0));

  const double powers_of_minus_i[4][2] = {{1, 0}, {0, -1}, {-1, 0}, {0, 1}};
  for (int mode = 0; mode < 4 * 4 * 3; ++mode) {
    const int x = mode / 12;
    const int y = mode / 3 % 4;
    const int z = mode % 3;
    const double* expected = powers_of_minus_i[(x + 2 * y + 3 * z) % 4];
    require(is_near(modes[x][y][z][0], expected[0]) && is_near(modes[x][y][z][1], expected[1]),
            "each mode is right");
  }
  puts("0 modes are wrong");

  hyfft_field_destroy(spectrum);
  hyfft_field_destroy(field);
  hyfft_plan_destroy(plan);
  hyfft_problem_destroy(problem);
  hyfft_context_destroy(context);
}
