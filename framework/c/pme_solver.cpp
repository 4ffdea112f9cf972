// PmeSolver, for C.
#include <bit>
#include <cstddef>

#include "framework/c/handles.hpp"

using namespace hyfft;
using namespace hyfft::c;

// Devices write a `PmeSums` where the caller reads a `hyfft_pme_sums`.
static_assert(sizeof(hyfft_pme_sums) == sizeof(PmeSums) &&
              offsetof(hyfft_pme_sums, virial) == offsetof(PmeSums, virial));

hyfft_status hyfft_pme_solver_create(const hyfft_context* context, hyfft_type type,
                                     const hyfft_pme_problem* problem, const hyfft_options* options,
                                     hyfft_pme_solver** solver) {
  return hand_out(context, solver, [&] {
    const Request request = make_real_request(*context, type, problem, options);
    return hyfft_pme_solver{{context->core, request.element, request.problem, request.options}};
  });
}

void hyfft_pme_solver_destroy(hyfft_pme_solver* solver) { delete solver; }

hyfft_status hyfft_pme_solver_devices(const hyfft_pme_solver* solver, size_t capacity, hyfft_device* devices,
                                      size_t* count) {
  return guard(solver, [&] { give_list(solver->core.devices(), capacity, devices, count); });
}

hyfft_status hyfft_pme_solver_footprint(const hyfft_pme_solver* solver, hyfft_index* workspace_bytes,
                                        hyfft_index* exchanged_bytes, hyfft_index* scratch_bytes) {
  return guard(solver, [&] {
    give_footprint(solver->core.footprint(), workspace_bytes, exchanged_bytes, scratch_bytes);
  });
}

hyfft_status hyfft_pme_solver_describe(const hyfft_pme_solver* solver, const char** text) {
  return guard(solver, [&] { give_text(solver->core.describe(), text); });
}

hyfft_status hyfft_pme_solver_timings(const hyfft_pme_solver* solver, const char** json) {
  return guard(solver, [&] { give_text(solver->core.timings(), json); });
}

hyfft_status hyfft_pme_solver_synchronize(const hyfft_pme_solver* solver) {
  return guard(solver, [&] { solver->core.synchronize(); });
}

hyfft_status hyfft_pme_solver_grid_layouts(const hyfft_pme_solver* solver, size_t capacity,
                                           hyfft_layout* layouts, size_t* count) {
  return guard(solver, [&] { give_list(solver->core.problem().grid, capacity, layouts, count); });
}

hyfft_status hyfft_pme_solver_multiplier_layouts(const hyfft_pme_solver* solver, size_t capacity,
                                                 hyfft_layout* layouts, size_t* count) {
  return guard(solver, [&] { give_list(solver->core.multiplier_layouts(), capacity, layouts, count); });
}

hyfft_status hyfft_pme_solver_set_ewald(hyfft_pme_solver* solver, const double cell[9], double alpha,
                                        double coulomb) {
  return hyfft_pme_solver_set_ewald_async(solver, cell, alpha, coulomb, 0, nullptr);
}

hyfft_status hyfft_pme_solver_set_ewald_async(hyfft_pme_solver* solver, const double cell[9], double alpha,
                                              double coulomb, size_t stream_count,
                                              const hyfft_stream* streams) {
  return guard(solver, [&] {
    solver->core.set_ewald({take_cell(cell), alpha, coulomb}, CallStreams(stream_count, streams));
  });
}

hyfft_status hyfft_pme_solver_use_multiplier(hyfft_pme_solver* solver, hyfft_arrays multiplier) {
  return guard(solver, [&] { solver->core.use_multiplier(pointers_of(multiplier)); });
}

hyfft_status hyfft_pme_solver_make_grid(const hyfft_pme_solver* solver, hyfft_field** grid) {
  return hand_out(solver, grid, [&] { return solver->core.make_grid(); });
}

hyfft_status hyfft_pme_solver_make_multiplier(const hyfft_pme_solver* solver, hyfft_field** multiplier) {
  return hand_out(solver, multiplier, [&] { return solver->core.make_multiplier(); });
}

hyfft_status hyfft_pme_solver_solve(hyfft_pme_solver* solver, hyfft_arrays charge, hyfft_arrays potential,
                                    size_t stream_count, const hyfft_stream* streams) {
  return guard(solver, [&] {
    solver->core.solve(pointers_of(charge), pointers_of(potential), nullptr,
                       CallStreams(stream_count, streams));
  });
}

hyfft_status hyfft_pme_solver_solve_and_share(hyfft_pme_solver* solver, hyfft_arrays charge,
                                              hyfft_arrays potential, size_t count,
                                              hyfft_pme_sums* const* shares, size_t stream_count,
                                              const hyfft_stream* streams) {
  return guard(solver, [&] {
    const detail::Pointers list{shares, count};
    solver->core.solve(pointers_of(charge), pointers_of(potential), &list,
                       CallStreams(stream_count, streams));
  });
}

hyfft_status hyfft_pme_solver_solve_and_sum(hyfft_pme_solver* solver, hyfft_arrays charge,
                                            hyfft_arrays potential, size_t stream_count,
                                            const hyfft_stream* streams, hyfft_pme_sums* sums) {
  return guard(solver, [&] {
    const PmeSums whole = solver->core.solve_and_sum(pointers_of(charge), pointers_of(potential),
                                                     CallStreams(stream_count, streams));
    if (sums != nullptr) *sums = std::bit_cast<hyfft_pme_sums>(whole);
  });
}
