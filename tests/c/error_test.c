// In a collective call only the last rank makes the mistake, and every rank must hear of it.
#include <pthread.h>
#include <stdio.h>

#include "tests/c/fields.h"

static const hyfft_index size[3] = {8, 8, 4};

static void* fail_on_another_thread(void* unused) {
  CHECK(hyfft_last_error()[0] == '\0');
  FAILS(hyfft_options_create(NULL), "hyfft_options_create: the pointer for the result is null");
  return unused;
}

void test_errors_before_mpi(void) {
  CHECK(hyfft_last_error()[0] == '\0');
  hyfft_context* context = (hyfft_context*)&context;
  FAILS(hyfft_context_create(MPI_COMM_WORLD, 0, NULL, NULL, &context), "MPI is not initialised");
  CHECK(context == NULL);
  FAILS(hyfft_context_create_fortran(0, 0, NULL, NULL, &context), "MPI is not initialised");
  FAILS(hyfft_context_create_alone(1, (hyfft_device[]){-2}, NULL, &context), "there is no GPU -2");

  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, fail_on_another_thread, NULL) == 0 && pthread_join(thread, NULL) == 0);
  CHECK(error_says("there is no GPU -2"));
}

static void test_null_handles(void) {
  hyfft_plan* plan = (hyfft_plan*)&plan;
  CHECK(hyfft_plan_create(NULL, HYFFT_FLOAT, NULL, NULL, &plan) == HYFFT_NULL_HANDLE && plan == NULL);
  CHECK(error_says("hyfft_plan_create: the handle is null"));
  CHECK(hyfft_problem_set_batch(NULL, 2) == HYFFT_NULL_HANDLE && error_says("hyfft_problem_set_batch"));
  CHECK(hyfft_halo_fill(NULL, all_of(NULL), 0, NULL) == HYFFT_NULL_HANDLE && error_says("hyfft_halo_fill"));
  hyfft_plan_destroy(NULL);
}

static void test_contexts(const Team* team, bool errs) {
  hyfft_context* context = NULL;
  FAILS(hyfft_context_create(MPI_COMM_NULL, 0, NULL, NULL, &context), "MPI_COMM_NULL");
#ifdef OPEN_MPI  // other MPIs cannot detect a bad handle
  FAILS(hyfft_context_create_fortran(12345, 0, NULL, NULL, &context), "12345 is not the Fortran handle");
#endif
  FAILS(hyfft_context_create(MPI_COMM_WORLD, 1, errs ? NULL : &team->device, NULL, &context),
        "'devices' is null");
  FAILS(hyfft_context_create(MPI_COMM_WORLD, 1, &team->device, NULL, errs ? NULL : &context),
        "result is null");
  const char* text = NULL;
  FAILS(hyfft_context_report(team->context, errs ? NULL : &text), "result is null");
  FAILS(hyfft_context_rank(team->context, NULL), "'rank' is null");

  hyfft_device room[2] = {7, 7};
  size_t count = 0;
  FAILS(hyfft_context_devices(team->context, 1, room, &count), "the capacity is 1, but the list has 2");
  CHECK(count == parts && room[0] == 7 && room[1] == 7);
}

static void test_handles_after_a_failure(const Team* team, bool errs) {
  hyfft_problem* problem = NULL;
  hyfft_options* options = NULL;
  hyfft_plan* plan = NULL;
  FAILS(hyfft_problem_create(NULL, &problem), "'size' is null");
  SUCCEEDS(hyfft_problem_create(size, &problem));
  SUCCEEDS(hyfft_options_create(&options));
  if (errs) {
    FAILS(hyfft_options_set(options, "mpi_route", "scenic"), "valid values are auto, direct");
    FAILS(hyfft_options_set(options, "devices", "host"), "the options are streams, chunks");
    FAILS(hyfft_options_set(options, "log", NULL), "'value' is null");
  }
  FAILS(hyfft_plan_create(team->context, HYFFT_FLOAT, problem, options, &plan),
        "hyfft_options_set failed: the option mpi_route is 'scenic'");
  if (errs) {
    FAILS(hyfft_problem_set_field(problem, 1, NULL), "'layouts' is null");
    FAILS(hyfft_problem_set_multipliers(problem, (size_t)-1, (hyfft_multiplier[]){0}), "has a count of -1");
  }
  FAILS(hyfft_plan_dry_run(team->context, HYFFT_FLOAT, problem, NULL, NULL, NULL, NULL),
        "hyfft_problem_set_field failed");
  hyfft_options_destroy(options);
  hyfft_problem_destroy(problem);
}

static void test_making_plans(const Team* team, bool errs) {
  const hyfft_context* context = team->context;
  hyfft_problem* problem = NULL;
  hyfft_plan* plan = NULL;
  SUCCEEDS(hyfft_problem_create(size, &problem));
  FAILS(hyfft_plan_create(context, errs ? 4 : HYFFT_FLOAT, problem, NULL, &plan), "the type is 4");
  char culprit[32];
  snprintf(culprit, sizeof culprit, "rank %d: ", team->ranks - 1);
  CHECK(team->ranks == 1 || error_says(culprit));
  FAILS(hyfft_plan_create(context, HYFFT_FLOAT, errs ? NULL : problem, NULL, &plan), "'problem' is null");
  FAILS(hyfft_plan_create(context, HYFFT_FLOAT, problem, NULL, errs ? NULL : &plan), "result is null");

  // The mistakes add up, in an order such that each new one is the first that the library finds.
  SUCCEEDS(hyfft_problem_set_overwrite_input(problem, errs));
  if (team->ranks > 1)
    FAILS(hyfft_plan_create(context, HYFFT_FLOAT, problem, NULL, &plan),
          "disagree on Problem::overwrite_input");
  if (errs) SUCCEEDS(hyfft_problem_set_scaling(problem, -3));
  FAILS(hyfft_plan_create(context, HYFFT_FLOAT, problem, NULL, &plan), "scaling is -3");
  if (errs) SUCCEEDS(hyfft_problem_set_multipliers(problem, 1, (hyfft_multiplier[]){2}));
  FAILS(hyfft_plan_create(context, HYFFT_FLOAT, problem, NULL, &plan), "multipliers holds 2");
  if (errs) SUCCEEDS(hyfft_problem_set_kinds(problem, (hyfft_kind[]){0, 10, 0}));
  FAILS(hyfft_plan_create(context, HYFFT_FLOAT, problem, NULL, &plan), "kinds holds 10");
  SUCCEEDS(hyfft_problem_set_wire(problem, errs ? 2 : HYFFT_WIRE_NARROW));
  FAILS(hyfft_plan_create(context, HYFFT_FLOAT, problem, NULL, &plan), "wire is 2");
  if (errs) SUCCEEDS(hyfft_problem_set_workspace_limit(problem, -5));
  FAILS(hyfft_plan_create(context, HYFFT_FLOAT, problem, NULL, &plan), "workspace_limit is -5");
  hyfft_problem_destroy(problem);

  hyfft_pme_problem* pme = NULL;
  hyfft_pme_solver* solver = NULL;
  SUCCEEDS(hyfft_pme_problem_create(size, &pme));
  FAILS(hyfft_pme_solver_create(context, errs ? HYFFT_COMPLEX_FLOAT : HYFFT_FLOAT, pme, NULL, &solver),
        "a PME grid is real");
  if (errs) SUCCEEDS(hyfft_pme_problem_set_wire(pme, -1));
  FAILS(hyfft_pme_solver_create(context, HYFFT_FLOAT, pme, NULL, &solver), "wire is -1");
  hyfft_pme_problem_destroy(pme);
}

// In this plan, every part exchanges with every other.
static hyfft_plan* new_plan(const Team* team, hyfft_type type) {
  hyfft_problem* problem = NULL;
  hyfft_plan* plan = NULL;
  hyfft_problem_create(size, &problem);
  hyfft_problem_set_multipliers(problem, 1, (hyfft_multiplier[]){HYFFT_MULTIPLIER_REAL});
  SUCCEEDS(hyfft_plan_create(team->context, type, problem, NULL, &plan));
  hyfft_problem_destroy(problem);
  return plan;
}

static void test_fields(const Team* team, bool errs, const hyfft_field* doubles) {
  hyfft_plan* plan = new_plan(team, HYFFT_COMPLEX_FLOAT);
  hyfft_field* field = NULL;
  FAILS(hyfft_plan_make_field(plan, errs ? NULL : &field), "result is null");
  FAILS(hyfft_plan_make_multiplier(plan, errs ? 2 : HYFFT_MULTIPLIER_REAL, &field), "the kind is 2");
  SUCCEEDS(hyfft_plan_make_field(plan, &field));
  double result = 0;
  FAILS(hyfft_field_norm(field, errs ? NULL : &result), "'norm' is null");
  FAILS(hyfft_field_distance(field, errs ? NULL : field, &result), "'other' is null");
  FAILS(hyfft_field_distance(field, errs ? doubles : field, &result),
        "hold complex float and complex double");
  FAILS(hyfft_field_gather_to(field, NULL, 0), "whole grid is null");
  FAILS(hyfft_field_upload(field, parts, &result), "there is no array 2");
  hyfft_field_destroy(field);
  hyfft_plan_destroy(plan);
}

// Across ranks, a plan cannot be used after a failure, so each mistake gets a new one.
static void test_calls(const Team* team, bool errs, const hyfft_field* doubles) {
  enum { no_list, wrong_type, one_stream, no_products, wrong_table, mistakes };
  const char* const words[mistakes] = {"field array 0 is null", "or another type", "the call has 1 streams",
                                       "the call has 0 multipliers", "the multiplier holds complex double"};
  for (int mistake = 0; mistake < mistakes; ++mistake) {
    const int mine = errs ? mistake : mistakes;
    hyfft_plan* plan = new_plan(team, HYFFT_COMPLEX_FLOAT);
    hyfft_field* fields[3];
    SUCCEEDS(hyfft_plan_make_field(plan, &fields[0]));
    SUCCEEDS(hyfft_plan_make_field(plan, &fields[1]));
    SUCCEEDS(hyfft_plan_make_multiplier(plan, HYFFT_MULTIPLIER_REAL, &fields[2]));
    hyfft_arrays input = all_of(mine == wrong_type ? doubles : fields[0]);
    if (mine == no_list) input = (hyfft_arrays){.count = parts};
    const hyfft_product product = {all_of(mine == wrong_table ? doubles : fields[2]), all_of(fields[1])};
    const hyfft_status status = hyfft_plan_convolve(plan, input, 1, mine == no_products ? NULL : &product,
                                                    mine == one_stream ? 1 : parts, streams);
    FAILS(status == HYFFT_SUCCESS && !errs ? hyfft_plan_synchronize(plan) : status, words[mistake]);
    if (team->ranks > 1) FAILS(hyfft_plan_synchronize(plan), "after its failure");
    for (int i = 0; i < 3; ++i) hyfft_field_destroy(fields[i]);
    hyfft_plan_destroy(plan);
  }
}

// C checks its arguments on a communicator of its own, which must heed the timeout too.
static void test_a_rank_that_stays_away(bool errs) {
  hyfft_options* options = NULL;
  hyfft_context* context = NULL;
  hyfft_problem* problem = NULL;
  hyfft_plan* plan = NULL;
  hyfft_options_create(&options);
  hyfft_options_set(options, "timeout", "3");
  hyfft_problem_create(size, &problem);
  MPI_Barrier(MPI_COMM_WORLD);
  SUCCEEDS(hyfft_context_create(MPI_COMM_WORLD, 1, (hyfft_device[]){HYFFT_HOST}, options, &context));
  if (!errs) FAILS(hyfft_plan_create(context, HYFFT_FLOAT, problem, NULL, &plan), "HYFFT_TIMEOUT");
  MPI_Barrier(MPI_COMM_WORLD);
  hyfft_problem_destroy(problem);
  hyfft_context_destroy(context);
  hyfft_options_destroy(options);
}

void test_errors(const Team* team) {
  const bool errs = team->rank == team->ranks - 1;
  test_null_handles();
  test_contexts(team, errs);
  test_handles_after_a_failure(team, errs);
  test_making_plans(team, errs);
  test_a_rank_that_stays_away(errs);

  hyfft_plan* plan = new_plan(team, HYFFT_COMPLEX_DOUBLE);
  hyfft_field* doubles = NULL;
  SUCCEEDS(hyfft_plan_make_field(plan, &doubles));
  hyfft_plan_destroy(plan);
  test_fields(team, errs, doubles);
  test_calls(team, errs, doubles);
  hyfft_field_destroy(doubles);
}
