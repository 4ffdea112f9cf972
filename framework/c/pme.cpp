// Pme, for C.
#include <bit>
#include <cstddef>

#include "framework/c/handles.hpp"

using namespace hyfft;
using namespace hyfft::c;

// The library reads C's structs as those of C++.
static_assert(sizeof(hyfft_atoms) == sizeof(Atoms<void>) &&
              offsetof(hyfft_atoms, charges) == offsetof(Atoms<void>, charges));
static_assert(sizeof(hyfft_forces) == sizeof(Forces<void>) &&
              offsetof(hyfft_forces, adds) == offsetof(Forces<void>, adds) &&
              offsetof(hyfft_forces, fixed_point_scale) == offsetof(Forces<void>, fixed_point_scale));

hyfft_status hyfft_choose_pme_parameters(const double cell[9], double cutoff, double tolerance, int order,
                                         hyfft_interaction interaction, double* alpha, hyfft_index size[3]) {
  return guard([&] {
    const PmeParameters chosen = choose_pme_parameters(take_cell(cell), cutoff, tolerance, order,
                                                       static_cast<Interaction>(interaction));
    *require(alpha, "alpha") = chosen.alpha;
    std::ranges::copy(chosen.size, require(size, "size"));
  });
}

hyfft_status hyfft_pme_create(const hyfft_context* context, hyfft_type type,
                              const hyfft_atoms_problem* problem, const hyfft_options* options,
                              hyfft_pme** pme) {
  return hand_out(context, pme, [&] {
    const Request request = make_real_request(*context, type, problem, options);
    return hyfft_pme{{context->core, request.element, request.problem, request.options}};
  });
}

void hyfft_pme_destroy(hyfft_pme* pme) { delete pme; }

hyfft_status hyfft_pme_devices(const hyfft_pme* pme, size_t capacity, hyfft_device* devices, size_t* count) {
  return guard(pme, [&] { give_list(pme->core.devices(), capacity, devices, count); });
}

hyfft_status hyfft_pme_footprint(const hyfft_pme* pme, hyfft_index* workspace_bytes,
                                 hyfft_index* exchanged_bytes, hyfft_index* scratch_bytes) {
  return guard(
      pme, [&] { give_footprint(pme->core.footprint(), workspace_bytes, exchanged_bytes, scratch_bytes); });
}

hyfft_status hyfft_pme_describe(const hyfft_pme* pme, const char** text) {
  return guard(pme, [&] { give_text(pme->core.describe(), text); });
}

hyfft_status hyfft_pme_timings(const hyfft_pme* pme, const char** json) {
  return guard(pme, [&] { give_text(pme->core.timings(), json); });
}

hyfft_status hyfft_pme_synchronize(const hyfft_pme* pme) {
  return guard(pme, [&] { pme->core.synchronize(); });
}

hyfft_status hyfft_pme_boxes(const hyfft_pme* pme, size_t capacity, hyfft_layout* layouts, size_t* count) {
  return guard(pme, [&] { give_list(pme->core.problem().boxes, capacity, layouts, count); });
}

hyfft_status hyfft_pme_set_ewald(hyfft_pme* pme, const double cell[9], double alpha, double coulomb,
                                 size_t stream_count, const hyfft_stream* streams) {
  return guard(pme, [&] {
    pme->core.set_ewald({take_cell(cell), alpha, coulomb}, CallStreams(stream_count, streams));
  });
}

hyfft_status hyfft_pme_compute(hyfft_pme* pme, size_t boxes, const hyfft_atoms* atoms,
                               const hyfft_forces* forces, size_t stream_count, const hyfft_stream* streams) {
  return guard(pme, [&] {
    pme->core.compute({atoms, boxes}, {forces, boxes}, nullptr, CallStreams(stream_count, streams));
  });
}

hyfft_status hyfft_pme_compute_and_share(hyfft_pme* pme, size_t boxes, const hyfft_atoms* atoms,
                                         const hyfft_forces* forces, size_t count,
                                         hyfft_pme_sums* const* shares, size_t stream_count,
                                         const hyfft_stream* streams) {
  return guard(pme, [&] {
    const detail::Pointers list{shares, count};
    pme->core.compute({atoms, boxes}, {forces, boxes}, &list, CallStreams(stream_count, streams));
  });
}

hyfft_status hyfft_pme_compute_and_sum(hyfft_pme* pme, size_t boxes, const hyfft_atoms* atoms,
                                       const hyfft_forces* forces, size_t stream_count,
                                       const hyfft_stream* streams, hyfft_pme_sums* sums) {
  return guard(pme, [&] {
    const PmeSums whole =
        pme->core.compute_and_sum({atoms, boxes}, {forces, boxes}, CallStreams(stream_count, streams));
    if (sums != nullptr) *sums = std::bit_cast<hyfft_pme_sums>(whole);
  });
}

hyfft_status hyfft_fortran_compute(hyfft_pme* pme, const detail::Structs* atoms,
                                   const detail::Structs* forces, size_t count, hyfft_pme_sums* const* shares,
                                   size_t stream_count, const hyfft_stream* streams, hyfft_pme_sums* sums) {
  const auto compute = [&] {
    const detail::Pointers list{shares, count};
    if (sums == nullptr) {
      pme->core.compute(*atoms, *forces, shares == nullptr ? nullptr : &list,
                        CallStreams(stream_count, streams));
    } else {
      *sums = std::bit_cast<hyfft_pme_sums>(
          pme->core.compute_and_sum(*atoms, *forces, CallStreams(stream_count, streams)));
    }
  };
  return guard(pme, compute, "hyfft_pme_compute");
}
