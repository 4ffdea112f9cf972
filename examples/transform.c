#include <hyfft/hyfft.h>
#include <stdio.h>

static void check(hyfft_status status) {
  if (status == HYFFT_SUCCESS) return;
  fprintf(stderr, "%s\n", hyfft_last_error());
  MPI_Abort(MPI_COMM_WORLD, 1);
}

int main(int argc, char** argv) {
  static float grid[64 * 64 * 64];
  static float modes[64 * 64 * 33][2];
  for (int i = 0; i < 64 * 64 * 64; ++i) grid[i] = 1;
  hyfft_choose_gpu();
  int level = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);

  hyfft_context* context = NULL;
  hyfft_problem* problem = NULL;
  hyfft_plan* plan = NULL;
  hyfft_field* field = NULL;
  hyfft_field* spectrum = NULL;
  check(hyfft_context_create(MPI_COMM_WORLD, 0, NULL, NULL, &context));
  hyfft_problem_create((hyfft_index[]){64, 64, 64}, &problem);
  hyfft_problem_set_scaling(problem, HYFFT_SCALING_FORWARD);
  check(hyfft_plan_create(context, HYFFT_FLOAT, problem, NULL, &plan));
  check(hyfft_plan_make_field(plan, &field));
  check(hyfft_plan_make_spectrum(plan, NULL, &spectrum));

  check(hyfft_field_scatter_from(field, grid, 0));
  check(hyfft_plan_forward(plan, (hyfft_arrays){.field = field}, (hyfft_arrays){.field = spectrum}, 0, NULL));
  check(hyfft_field_gather_to(spectrum, modes, 0));
  int rank = 0;
  check(hyfft_context_rank(context, &rank));
  if (rank == 0) printf("mean = %g\n", modes[0][0]);

  hyfft_field_destroy(spectrum);
  hyfft_field_destroy(field);
  hyfft_plan_destroy(plan);
  hyfft_problem_destroy(problem);
  hyfft_context_destroy(context);
  MPI_Finalize();
}
