// hyfft for C99. `hyfft_plan_forward` is `hyfft::Plan::forward`, and so on: the C++ headers say what each
// name promises, and this one says how C differs.
//
// - A function takes its handle first and gives its results last. No pointer may be null unless that is said.
// - A list is a count and a pointer, which may be null if the count is zero.
// - A query sets `*count` and copies its list into room for `capacity` entries. Too little room is a
//   failure; a null list asks for the count alone.
// - A text belongs to the calling thread, and lasts until that thread asks for another.
// - A function that makes a handle sets it to null if it fails. Destroying null does nothing. Handles may be
//   destroyed in any order.
// - Nothing here will change its size, value or arguments.
#pragma once

#include <hyfft/config.h>
#include <hyfft/version.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct hyfft_options hyfft_options;
typedef struct hyfft_context hyfft_context;
typedef struct hyfft_field hyfft_field;
typedef struct hyfft_problem hyfft_problem;
typedef struct hyfft_plan hyfft_plan;
typedef struct hyfft_reshape_problem hyfft_reshape_problem;
typedef struct hyfft_reshape hyfft_reshape;
typedef struct hyfft_halo_problem hyfft_halo_problem;
typedef struct hyfft_halo hyfft_halo;
typedef struct hyfft_pme_problem hyfft_pme_problem;
typedef struct hyfft_pme_solver hyfft_pme_solver;
typedef struct hyfft_atoms_problem hyfft_atoms_problem;
typedef struct hyfft_pme hyfft_pme;

// ---- Values

/// Anything but zero is a failure. Later versions may tell more kinds apart.
typedef int hyfft_status;
enum {
  HYFFT_SUCCESS,
  HYFFT_FAILURE,     ///< what C++ throws as `hyfft::Error`, and on the same ranks
  HYFFT_NULL_HANDLE  ///< the first argument is null, so no other rank could be told
};

/// A complex number is its real part, then its imaginary part.
typedef int hyfft_type;
enum { HYFFT_FLOAT, HYFFT_DOUBLE, HYFFT_COMPLEX_FLOAT, HYFFT_COMPLEX_DOUBLE };

typedef int hyfft_kind;
enum {
  HYFFT_KIND_FOURIER,
  HYFFT_KIND_DCT1,
  HYFFT_KIND_DCT2,
  HYFFT_KIND_DCT3,
  HYFFT_KIND_DCT4,
  HYFFT_KIND_DST1,
  HYFFT_KIND_DST2,
  HYFFT_KIND_DST3,
  HYFFT_KIND_DST4,
  HYFFT_KIND_NONE
};

typedef int hyfft_scaling;
enum { HYFFT_SCALING_NONE, HYFFT_SCALING_FORWARD, HYFFT_SCALING_BACKWARD, HYFFT_SCALING_SYMMETRIC };

typedef int hyfft_wire;
enum { HYFFT_WIRE_EXACT, HYFFT_WIRE_NARROW };

typedef int hyfft_multiplier;
enum { HYFFT_MULTIPLIER_REAL, HYFFT_MULTIPLIER_COMPLEX };

typedef int hyfft_interaction;
enum { HYFFT_INTERACTION_COULOMB, HYFFT_INTERACTION_DISPERSION };

/// A GPU's CUDA ordinal, or the host.
typedef int hyfft_device;
enum { HYFFT_HOST = -1 };

typedef int64_t hyfft_index;

/// The same type as `cudaStream_t`.
typedef struct CUstream_st* hyfft_stream;

/// Half-open, in C order.
typedef struct hyfft_box {
  hyfft_index lower[3];
  hyfft_index upper[3];
} hyfft_box;

/// Zeros for the strides mean dense, in C order.
typedef struct hyfft_layout {
  hyfft_box box;
  hyfft_device device;
  hyfft_index strides[3];
  hyfft_index batch_stride;
} hyfft_layout;

/// One argument of a call: `{.count = n, .pointers = list}`, with a pointer for each layout, or `{.field =
/// f}`, whose type and layouts are then checked. Inputs are not written to unless the problem allows it.
typedef struct hyfft_arrays {
  size_t count;
  void* const* pointers;
  const hyfft_field* field;  ///< if not null, it stands for the list
} hyfft_arrays;

typedef struct hyfft_product {
  hyfft_arrays multiplier;
  hyfft_arrays output;
} hyfft_product;

typedef struct hyfft_pme_sums {
  double energy;
  double virial[6];  ///< xx, yy, zz, xy, xz, yz
} hyfft_pme_sums;

/// In these two, zeros stand for the defaults of C++: packed arrays, and a scale of 2^32.
typedef struct hyfft_atoms {
  hyfft_index count;
  struct {
    const void* data;
    hyfft_index stride, component_stride;
  } positions;
  struct {
    const void* data;
    hyfft_index stride;
  } charges;
} hyfft_atoms;

typedef struct hyfft_forces {
  struct {
    void* data;
    hyfft_index stride, component_stride;
  } reals;
  bool adds;
  struct {
    int64_t* data;
    hyfft_index stride, component_stride;
  } fixed_point;
  double fixed_point_scale;
  struct {
    void* data;
    hyfft_index stride;
  } potentials;
} hyfft_forces;

#pragma GCC visibility push(default)

/// The message of this thread's latest failure: the function, the rank, what went wrong and how to mend it.
/// It is empty before the first.
const char* hyfft_last_error(void);

// ---- Options and problems
//
// Their setters copy what they are given. One that fails invalidates its handle: all that is made from it
// then fails too, on every rank and with the setter's message. So only the call that uses the handle needs
// checking.

hyfft_status hyfft_options_create(hyfft_options** options);
void hyfft_options_destroy(hyfft_options* options);
/// `name` is a member of `hyfft::Options`, and `value` is written as for its environment variable: for
/// example, "mpi_route" and "staged".
hyfft_status hyfft_options_set(hyfft_options* options, const char* name, const char* value);

hyfft_status hyfft_problem_create(const hyfft_index size[3], hyfft_problem** problem);
void hyfft_problem_destroy(hyfft_problem* problem);
hyfft_status hyfft_problem_set_field(hyfft_problem* problem, size_t count, const hyfft_layout* layouts);
hyfft_status hyfft_problem_set_spectrum(hyfft_problem* problem, size_t count, const hyfft_layout* layouts);
hyfft_status hyfft_problem_set_scaling(hyfft_problem* problem, hyfft_scaling scaling);
hyfft_status hyfft_problem_set_in_place(hyfft_problem* problem, bool in_place);
hyfft_status hyfft_problem_set_overwrite_input(hyfft_problem* problem, bool overwrite_input);
hyfft_status hyfft_problem_set_multipliers(hyfft_problem* problem, size_t count,
                                           const hyfft_multiplier* multipliers);
hyfft_status hyfft_problem_set_batch(hyfft_problem* problem, hyfft_index batch);
hyfft_status hyfft_problem_set_kept(hyfft_problem* problem, const hyfft_index kept[3]);
hyfft_status hyfft_problem_set_support(hyfft_problem* problem, const hyfft_index support[3]);
hyfft_status hyfft_problem_set_workspace_limit(hyfft_problem* problem, hyfft_index bytes);
hyfft_status hyfft_problem_set_borrows_scratch(hyfft_problem* problem, bool borrows_scratch);
hyfft_status hyfft_problem_set_kinds(hyfft_problem* problem, const hyfft_kind kinds[3]);
hyfft_status hyfft_problem_set_halved_axis(hyfft_problem* problem, int axis);
hyfft_status hyfft_problem_set_transposes_1d(hyfft_problem* problem, bool transposes_1d);
hyfft_status hyfft_problem_set_computing_parts(hyfft_problem* problem, int parts);
hyfft_status hyfft_problem_set_wire(hyfft_problem* problem, hyfft_wire wire);

hyfft_status hyfft_reshape_problem_create(const hyfft_index size[3], hyfft_reshape_problem** problem);
void hyfft_reshape_problem_destroy(hyfft_reshape_problem* problem);
hyfft_status hyfft_reshape_problem_set_source(hyfft_reshape_problem* problem, size_t count,
                                              const hyfft_layout* layouts);
hyfft_status hyfft_reshape_problem_set_target(hyfft_reshape_problem* problem, size_t count,
                                              const hyfft_layout* layouts);
hyfft_status hyfft_reshape_problem_set_batch(hyfft_reshape_problem* problem, hyfft_index batch);

hyfft_status hyfft_halo_problem_create(const hyfft_index size[3], hyfft_halo_problem** problem);
void hyfft_halo_problem_destroy(hyfft_halo_problem* problem);
hyfft_status hyfft_halo_problem_set_arrays(hyfft_halo_problem* problem, size_t count,
                                           const hyfft_layout* layouts);
hyfft_status hyfft_halo_problem_set_owned(hyfft_halo_problem* problem, size_t count, const hyfft_box* boxes);
hyfft_status hyfft_halo_problem_set_periodic(hyfft_halo_problem* problem, const bool periodic[3]);
hyfft_status hyfft_halo_problem_set_batch(hyfft_halo_problem* problem, hyfft_index batch);

hyfft_status hyfft_pme_problem_create(const hyfft_index size[3], hyfft_pme_problem** problem);
void hyfft_pme_problem_destroy(hyfft_pme_problem* problem);
hyfft_status hyfft_pme_problem_set_grid(hyfft_pme_problem* problem, size_t count,
                                        const hyfft_layout* layouts);
hyfft_status hyfft_pme_problem_set_order(hyfft_pme_problem* problem, int order);
hyfft_status hyfft_pme_problem_set_borrows_multiplier(hyfft_pme_problem* problem, bool borrows_multiplier);
hyfft_status hyfft_pme_problem_set_in_place(hyfft_pme_problem* problem, bool in_place);
hyfft_status hyfft_pme_problem_set_computing_parts(hyfft_pme_problem* problem, int parts);
hyfft_status hyfft_pme_problem_set_wire(hyfft_pme_problem* problem, hyfft_wire wire);

hyfft_status hyfft_atoms_problem_create(const hyfft_index size[3], hyfft_atoms_problem** problem);
void hyfft_atoms_problem_destroy(hyfft_atoms_problem* problem);
hyfft_status hyfft_atoms_problem_set_most_atoms(hyfft_atoms_problem* problem, hyfft_index atoms);
hyfft_status hyfft_atoms_problem_set_order(hyfft_atoms_problem* problem, int order);
hyfft_status hyfft_atoms_problem_set_boxes(hyfft_atoms_problem* problem, size_t count,
                                           const hyfft_layout* layouts);
hyfft_status hyfft_atoms_problem_set_stray(hyfft_atoms_problem* problem, hyfft_index spacings);
hyfft_status hyfft_atoms_problem_set_interaction(hyfft_atoms_problem* problem, hyfft_interaction interaction);
hyfft_status hyfft_atoms_problem_set_computing_parts(hyfft_atoms_problem* problem, int parts);

// ---- Context
//
// Here and below, `options` may be null.

/// `hyfft::choose_gpu`, to be called before `MPI_Init`. Returns the GPU's ordinal, or -1 if it has chosen
/// none.
int hyfft_choose_gpu(void);

#if HYFFT_WITH_MPI
/// Collective. With no devices, HYFFT_DEVICES or the default applies.
hyfft_status hyfft_context_create(MPI_Comm communicator, size_t count, const hyfft_device* devices,
                                  const hyfft_options* options, hyfft_context** context);
/// Collective. The same for Fortran's integer, which is also the `MPI_VAL` of `mpi_f08`.
hyfft_status hyfft_context_create_fortran(MPI_Fint communicator, size_t count, const hyfft_device* devices,
                                          const hyfft_options* options, hyfft_context** context);
#endif
/// A context of this process alone. It needs no `MPI_Init`, and also exists in a build without MPI.
hyfft_status hyfft_context_create_alone(size_t count, const hyfft_device* devices,
                                        const hyfft_options* options, hyfft_context** context);
/// A machine that a file describes, for `hyfft_plan_predict` alone. With 0 for `gpus`, the file says how
/// many.
hyfft_status hyfft_context_imagine(const char* machine_file, int gpus, hyfft_context** context);
void hyfft_context_destroy(hyfft_context* context);

hyfft_status hyfft_context_rank(const hyfft_context* context, int* rank);
hyfft_status hyfft_context_ranks(const hyfft_context* context, int* ranks);
hyfft_status hyfft_context_devices(const hyfft_context* context, size_t capacity, hyfft_device* devices,
                                   size_t* count);
hyfft_status hyfft_context_split(const hyfft_context* context, const hyfft_index size[3],
                                 const hyfft_index pieces[3], size_t capacity, hyfft_layout* layouts,
                                 size_t* count);
/// Collective.
hyfft_status hyfft_context_report(const hyfft_context* context, const char** json);

// ---- Field

void hyfft_field_destroy(hyfft_field* field);

hyfft_status hyfft_field_layouts(const hyfft_field* field, size_t capacity, hyfft_layout* layouts,
                                 size_t* count);
hyfft_status hyfft_field_data(const hyfft_field* field, size_t array, void** data);
hyfft_status hyfft_field_upload(hyfft_field* field, size_t array, const void* box);
hyfft_status hyfft_field_download(const hyfft_field* field, size_t array, void* box);

/// Collective. Only the root needs a `grid`.
hyfft_status hyfft_field_scatter_from(hyfft_field* field, const void* grid, int root);
hyfft_status hyfft_field_gather_to(const hyfft_field* field, void* grid, int root);
/// Collective.
hyfft_status hyfft_field_norm(const hyfft_field* field, double* norm);
hyfft_status hyfft_field_distance(const hyfft_field* field, const hyfft_field* other, double* distance);

// ---- Plan
//
// Here and below, any of a footprint's three results may be null, and `timings` is collective. A call with
// null `streams` runs on CUDA's stream 0 and returns when its result is ready.

/// Collective. `type` is the field's. The spectrum is complex, unless a real field has no Fourier axis. An
/// axis of one point counts too, so give unused axes `HYFFT_KIND_NONE`.
hyfft_status hyfft_plan_create(const hyfft_context* context, hyfft_type type, const hyfft_problem* problem,
                               const hyfft_options* options, hyfft_plan** plan);
hyfft_status hyfft_plan_dry_run(const hyfft_context* context, hyfft_type type, const hyfft_problem* problem,
                                const hyfft_options* options, hyfft_index* workspace_bytes,
                                hyfft_index* exchanged_bytes, hyfft_index* scratch_bytes);
hyfft_status hyfft_plan_predict(const hyfft_context* context, hyfft_type type, const hyfft_problem* problem,
                                const hyfft_options* options, const char** json);
void hyfft_plan_destroy(hyfft_plan* plan);

hyfft_status hyfft_plan_devices(const hyfft_plan* plan, size_t capacity, hyfft_device* devices,
                                size_t* count);
hyfft_status hyfft_plan_footprint(const hyfft_plan* plan, hyfft_index* workspace_bytes,
                                  hyfft_index* exchanged_bytes, hyfft_index* scratch_bytes);
hyfft_status hyfft_plan_describe(const hyfft_plan* plan, const char** text);
hyfft_status hyfft_plan_timings(const hyfft_plan* plan, const char** json);
hyfft_status hyfft_plan_synchronize(const hyfft_plan* plan);
/// `problem().field` and `problem().spectrum` in C++.
hyfft_status hyfft_plan_field_layouts(const hyfft_plan* plan, size_t capacity, hyfft_layout* layouts,
                                      size_t* count);
hyfft_status hyfft_plan_spectrum_layouts(const hyfft_plan* plan, size_t capacity, hyfft_layout* layouts,
                                         size_t* count);
hyfft_status hyfft_plan_multiplier_layouts(const hyfft_plan* plan, size_t capacity, hyfft_layout* layouts,
                                           size_t* count);
hyfft_status hyfft_plan_spectrum_size(const hyfft_plan* plan, hyfft_index size[3]);
hyfft_status hyfft_plan_frequency(const hyfft_plan* plan, int axis, hyfft_index index, hyfft_index* mode);
hyfft_status hyfft_plan_use_scratch(hyfft_plan* plan, size_t count, void* const* memory, hyfft_index bytes);

/// Collective. `sharing` is null or, for an in-place plan, the field whose memory the spectrum shares.
hyfft_status hyfft_plan_make_field(const hyfft_plan* plan, hyfft_field** field);
hyfft_status hyfft_plan_make_spectrum(const hyfft_plan* plan, const hyfft_field* sharing,
                                      hyfft_field** spectrum);
hyfft_status hyfft_plan_make_multiplier(const hyfft_plan* plan, hyfft_multiplier kind,
                                        hyfft_field** multiplier);

/// Collective.
hyfft_status hyfft_plan_forward(hyfft_plan* plan, hyfft_arrays field, hyfft_arrays spectrum,
                                size_t stream_count, const hyfft_stream* streams);
hyfft_status hyfft_plan_backward(hyfft_plan* plan, hyfft_arrays spectrum, hyfft_arrays field,
                                 size_t stream_count, const hyfft_stream* streams);
hyfft_status hyfft_plan_convolve(hyfft_plan* plan, hyfft_arrays input, size_t count,
                                 const hyfft_product* products, size_t stream_count,
                                 const hyfft_stream* streams);

// ---- Reshape

/// Collective. It keeps all bits, so `type` may stand for any other of its size and alignment.
hyfft_status hyfft_reshape_create(const hyfft_context* context, hyfft_type type,
                                  const hyfft_reshape_problem* problem, const hyfft_options* options,
                                  hyfft_reshape** reshape);
void hyfft_reshape_destroy(hyfft_reshape* reshape);

hyfft_status hyfft_reshape_devices(const hyfft_reshape* reshape, size_t capacity, hyfft_device* devices,
                                   size_t* count);
hyfft_status hyfft_reshape_footprint(const hyfft_reshape* reshape, hyfft_index* workspace_bytes,
                                     hyfft_index* exchanged_bytes, hyfft_index* scratch_bytes);
hyfft_status hyfft_reshape_describe(const hyfft_reshape* reshape, const char** text);
hyfft_status hyfft_reshape_timings(const hyfft_reshape* reshape, const char** json);
hyfft_status hyfft_reshape_synchronize(const hyfft_reshape* reshape);

/// Collective.
hyfft_status hyfft_reshape_make_source(const hyfft_reshape* reshape, hyfft_field** source);
hyfft_status hyfft_reshape_make_target(const hyfft_reshape* reshape, hyfft_field** target);
hyfft_status hyfft_reshape_forward(hyfft_reshape* reshape, hyfft_arrays source, hyfft_arrays target,
                                   size_t stream_count, const hyfft_stream* streams);
hyfft_status hyfft_reshape_backward(hyfft_reshape* reshape, hyfft_arrays target, hyfft_arrays source,
                                    size_t stream_count, const hyfft_stream* streams);

// ---- Halo

/// Collective.
hyfft_status hyfft_halo_create(const hyfft_context* context, hyfft_type type,
                               const hyfft_halo_problem* problem, const hyfft_options* options,
                               hyfft_halo** halo);
void hyfft_halo_destroy(hyfft_halo* halo);

hyfft_status hyfft_halo_devices(const hyfft_halo* halo, size_t capacity, hyfft_device* devices,
                                size_t* count);
hyfft_status hyfft_halo_footprint(const hyfft_halo* halo, hyfft_index* workspace_bytes,
                                  hyfft_index* exchanged_bytes, hyfft_index* scratch_bytes);
hyfft_status hyfft_halo_describe(const hyfft_halo* halo, const char** text);
hyfft_status hyfft_halo_timings(const hyfft_halo* halo, const char** json);
hyfft_status hyfft_halo_synchronize(const hyfft_halo* halo);

/// Collective.
hyfft_status hyfft_halo_fill(hyfft_halo* halo, hyfft_arrays arrays, size_t stream_count,
                             const hyfft_stream* streams);
hyfft_status hyfft_halo_add(hyfft_halo* halo, hyfft_arrays arrays, size_t stream_count,
                            const hyfft_stream* streams);

// ---- PmeSolver

/// Collective. `type` is real.
hyfft_status hyfft_pme_solver_create(const hyfft_context* context, hyfft_type type,
                                     const hyfft_pme_problem* problem, const hyfft_options* options,
                                     hyfft_pme_solver** solver);
void hyfft_pme_solver_destroy(hyfft_pme_solver* solver);

hyfft_status hyfft_pme_solver_devices(const hyfft_pme_solver* solver, size_t capacity, hyfft_device* devices,
                                      size_t* count);
hyfft_status hyfft_pme_solver_footprint(const hyfft_pme_solver* solver, hyfft_index* workspace_bytes,
                                        hyfft_index* exchanged_bytes, hyfft_index* scratch_bytes);
hyfft_status hyfft_pme_solver_describe(const hyfft_pme_solver* solver, const char** text);
hyfft_status hyfft_pme_solver_timings(const hyfft_pme_solver* solver, const char** json);
hyfft_status hyfft_pme_solver_synchronize(const hyfft_pme_solver* solver);
/// `problem().grid` in C++.
hyfft_status hyfft_pme_solver_grid_layouts(const hyfft_pme_solver* solver, size_t capacity,
                                           hyfft_layout* layouts, size_t* count);
hyfft_status hyfft_pme_solver_multiplier_layouts(const hyfft_pme_solver* solver, size_t capacity,
                                                 hyfft_layout* layouts, size_t* count);
/// `cell` is three edges, one after the other.
hyfft_status hyfft_pme_solver_set_ewald(hyfft_pme_solver* solver, const double cell[9], double alpha,
                                        double coulomb);
/// `set_ewald` with streams in C++.
hyfft_status hyfft_pme_solver_set_ewald_async(hyfft_pme_solver* solver, const double cell[9], double alpha,
                                              double coulomb, size_t stream_count,
                                              const hyfft_stream* streams);
hyfft_status hyfft_pme_solver_use_multiplier(hyfft_pme_solver* solver, hyfft_arrays multiplier);

/// Collective.
hyfft_status hyfft_pme_solver_make_grid(const hyfft_pme_solver* solver, hyfft_field** grid);
hyfft_status hyfft_pme_solver_make_multiplier(const hyfft_pme_solver* solver, hyfft_field** multiplier);
hyfft_status hyfft_pme_solver_solve(hyfft_pme_solver* solver, hyfft_arrays charge, hyfft_arrays potential,
                                    size_t stream_count, const hyfft_stream* streams);
/// Collective. `shares` has a `hyfft_pme_sums` in the memory of each device.
hyfft_status hyfft_pme_solver_solve_and_share(hyfft_pme_solver* solver, hyfft_arrays charge,
                                              hyfft_arrays potential, size_t count,
                                              hyfft_pme_sums* const* shares, size_t stream_count,
                                              const hyfft_stream* streams);
/// Collective. `sums` may be null on ranks that do not want them.
hyfft_status hyfft_pme_solver_solve_and_sum(hyfft_pme_solver* solver, hyfft_arrays charge,
                                            hyfft_arrays potential, size_t stream_count,
                                            const hyfft_stream* streams, hyfft_pme_sums* sums);

// ---- Pme

/// `cell` is three edges, one after the other.
hyfft_status hyfft_choose_pme_parameters(const double cell[9], double cutoff, double tolerance, int order,
                                         hyfft_interaction interaction, double* alpha, hyfft_index size[3]);

/// Collective. `type` is real.
hyfft_status hyfft_pme_create(const hyfft_context* context, hyfft_type type,
                              const hyfft_atoms_problem* problem, const hyfft_options* options,
                              hyfft_pme** pme);
void hyfft_pme_destroy(hyfft_pme* pme);

hyfft_status hyfft_pme_devices(const hyfft_pme* pme, size_t capacity, hyfft_device* devices, size_t* count);
hyfft_status hyfft_pme_footprint(const hyfft_pme* pme, hyfft_index* workspace_bytes,
                                 hyfft_index* exchanged_bytes, hyfft_index* scratch_bytes);
hyfft_status hyfft_pme_describe(const hyfft_pme* pme, const char** text);
hyfft_status hyfft_pme_timings(const hyfft_pme* pme, const char** json);
hyfft_status hyfft_pme_synchronize(const hyfft_pme* pme);
/// `problem().boxes` in C++.
hyfft_status hyfft_pme_boxes(const hyfft_pme* pme, size_t capacity, hyfft_layout* layouts, size_t* count);
/// `streams` may be null.
hyfft_status hyfft_pme_set_ewald(hyfft_pme* pme, const double cell[9], double alpha, double coulomb,
                                 size_t stream_count, const hyfft_stream* streams);

/// Collective. `atoms` and `forces` have an entry for each of `boxes`. Shares and sums are as for a solver.
hyfft_status hyfft_pme_compute(hyfft_pme* pme, size_t boxes, const hyfft_atoms* atoms,
                               const hyfft_forces* forces, size_t stream_count, const hyfft_stream* streams);
hyfft_status hyfft_pme_compute_and_share(hyfft_pme* pme, size_t boxes, const hyfft_atoms* atoms,
                                         const hyfft_forces* forces, size_t count,
                                         hyfft_pme_sums* const* shares, size_t stream_count,
                                         const hyfft_stream* streams);
hyfft_status hyfft_pme_compute_and_sum(hyfft_pme* pme, size_t boxes, const hyfft_atoms* atoms,
                                       const hyfft_forces* forces, size_t stream_count,
                                       const hyfft_stream* streams, hyfft_pme_sums* sums);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif
