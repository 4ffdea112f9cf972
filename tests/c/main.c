// The C interface as a C program uses it, on 1 to 4 ranks: `hyfft_c_test host` or `hyfft_c_test gpu`.
#include <stdio.h>
#include <string.h>

#include "tests/c/fields.h"

static Team join(hyfft_context* context, hyfft_device device) {
  Team team = {context, device, -1, -1};
  SUCCEEDS(hyfft_context_rank(context, &team.rank));
  SUCCEEDS(hyfft_context_ranks(context, &team.ranks));
  hyfft_device devices[most_parts];
  size_t count = 0;
  SUCCEEDS(hyfft_context_devices(context, most_parts, devices, &count));
  CHECK(count == parts && devices[0] == device && devices[1] == device);
  return team;
}

static void test_without_mpi(const hyfft_device devices[parts]) {
  hyfft_context* context = NULL;
  SUCCEEDS(hyfft_context_create_alone(parts, devices, NULL, &context));
  const Team team = join(context, devices[0]);
  CHECK(team.rank == 0 && team.ranks == 1);
  test_transforms(&team);
  hyfft_context_destroy(context);
}

static void test_version(const char* report) {
  char expected[64];
  snprintf(expected, sizeof expected, "\"version\":\"%d.%d.%d\"", HYFFT_VERSION_MAJOR, HYFFT_VERSION_MINOR,
           HYFFT_VERSION_PATCH);
  CHECK(strstr(report, expected) != NULL);
}

static void test_prediction(void) {
  const hyfft_index size[3] = {64, 64, 64};
  hyfft_context* context = NULL;
  hyfft_problem* problem = NULL;
  const char* json = "";
  CHECK(hyfft_context_imagine(NULL, 0, &context) == HYFFT_FAILURE);
  SUCCEEDS(hyfft_context_imagine(HYFFT_MACHINES "/dgx-a100.json", 16, &context));
  SUCCEEDS(hyfft_problem_create(size, &problem));
  SUCCEEDS(hyfft_plan_predict(context, HYFFT_FLOAT, problem, NULL, &json));
  CHECK(strstr(json, "\"nodes\":2") != NULL);
  hyfft_problem_destroy(problem);
  hyfft_context_destroy(context);
}

static void test_tuning_and_timings(const Team* team) {
  hyfft_options* options = NULL;
  hyfft_problem* problem = NULL;
  hyfft_plan* plan = NULL;
  hyfft_field* field = NULL;
  hyfft_field* spectrum = NULL;
  const char* text = "";
  hyfft_options_create(&options);
  hyfft_options_set(options, "effort", "measure");
  hyfft_options_set(options, "tune_seconds", "0.01");
  hyfft_options_set(options, "cache_dir", "off");
  hyfft_options_set(options, "timings", "on");
  hyfft_problem_create((hyfft_index[]){8, 6, 4}, &problem);
  SUCCEEDS(hyfft_plan_create(team->context, HYFFT_FLOAT, problem, options, &plan));
  SUCCEEDS(hyfft_plan_describe(plan, &text));
  CHECK(strstr(text, "tuned from") != NULL);

  SUCCEEDS(hyfft_plan_make_field(plan, &field));
  SUCCEEDS(hyfft_plan_make_spectrum(plan, NULL, &spectrum));
  SUCCEEDS(hyfft_plan_forward(plan, all_of(field), all_of(spectrum), 0, NULL));
  SUCCEEDS(hyfft_plan_timings(plan, &text));
  CHECK(strstr(text, "\"hidden_seconds\"") != NULL);
  hyfft_field_destroy(spectrum);
  hyfft_field_destroy(field);
  hyfft_plan_destroy(plan);
  hyfft_problem_destroy(problem);
  hyfft_options_destroy(options);
}

// The communicator has the ranks in reverse order, so that it cannot be mistaken for MPI_COMM_WORLD.
static void test_fortran_communicator(const Team* world, const hyfft_device devices[parts]) {
  MPI_Comm reversed = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, 0, -world->rank, &reversed);
  hyfft_context* context = NULL;
  SUCCEEDS(hyfft_context_create_fortran(MPI_Comm_c2f(reversed), parts, devices, NULL, &context));
  MPI_Comm_free(&reversed);
  const Team team = join(context, devices[0]);
  CHECK(team.ranks == world->ranks && team.rank == world->ranks - 1 - world->rank);
  hyfft_context_destroy(context);
}

int main(int argc, char** argv) {
  test_errors_before_mpi();
  const hyfft_device device = choose_device(argc, argv);
  const hyfft_device devices[parts] = {device, device};
  test_without_mpi(devices);
  test_prediction();

  int level = 0;
  int rank = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  hyfft_options* options = NULL;
  hyfft_context* context = NULL;
  SUCCEEDS(hyfft_options_create(&options));
  SUCCEEDS(hyfft_options_set(options, "timeout", "61.5"));
  SUCCEEDS(hyfft_context_create(MPI_COMM_WORLD, parts, devices, options, &context));
  hyfft_options_destroy(options);
  const Team team = join(context, device);
  const char* report = NULL;
  SUCCEEDS(hyfft_context_report(context, &report));
  CHECK(team.rank == rank && strstr(report, "61.5") != NULL);

  test_version(report);
  test_fortran_communicator(&team, devices);
  test_transforms(&team);
  test_plans(&team);
  test_tuning_and_timings(&team);
  test_movement(&team);
  test_pme(&team);
  test_atoms(&team);
  test_errors(&team);

  MPI_Finalize();
  hyfft_context_destroy(context);
  if (rank == 0) puts("passed");
}
