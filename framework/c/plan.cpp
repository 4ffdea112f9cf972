// Plan, Reshape and Halo, for C. Behind each of them is a detail::Plan.
#include "framework/c/handles.hpp"

using namespace hyfft;
using namespace hyfft::c;

using detail::Side;

namespace {

Element spectrum_element(Element field, const Problem& problem) {
  return std::ranges::count(problem.kinds, Kind::fourier) > 0 ? complex_of(field) : field;
}

Element multiplier_element(const hyfft_plan& plan, Multiplier kind) {
  return kind == Multiplier::real ? real_of(plan.element) : complex_of(plan.element);
}

// Plain pointers are taken to hold what the problem says.
detail::Product product_of(const hyfft_plan& plan, const hyfft_product& product, Multiplier kind) {
  const hyfft_field* table = product.multiplier.field;
  return {pointers_of(product.multiplier),
          table == nullptr ? multiplier_element(plan, kind) : table->core.state().arrays.element,
          pointers_of(product.output)};
}

template <class Handle>
hyfft_status run(Handle* handle, Direction direction, const hyfft_arrays& input, const hyfft_arrays& output,
                 const CallStreams& streams, const char* function = __builtin_FUNCTION()) {
  return guard(
      handle, [&] { handle->core.run(direction, pointers_of(input), pointers_of(output), streams); },
      function);
}

}  // namespace

hyfft_status hyfft_plan_create(const hyfft_context* context, hyfft_type type, const hyfft_problem* problem,
                               const hyfft_options* options, hyfft_plan** plan) {
  return hand_out(context, plan, [&] {
    const Request request(*context, type, problem, options);
    return hyfft_plan{{context->core, request.element, spectrum_element(request.element, request.problem),
                       request.problem, request.options},
                      request.element};
  });
}

hyfft_status hyfft_plan_dry_run(const hyfft_context* context, hyfft_type type, const hyfft_problem* problem,
                                const hyfft_options* options, hyfft_index* workspace_bytes,
                                hyfft_index* exchanged_bytes, hyfft_index* scratch_bytes) {
  return guard(context, [&] {
    const Request request(*context, type, problem, options);
    const Footprint footprint = detail::Plan::dry_run(context->core, request.element,
                                                      spectrum_element(request.element, request.problem),
                                                      request.problem, request.options);
    give_footprint(footprint, workspace_bytes, exchanged_bytes, scratch_bytes);
  });
}

hyfft_status hyfft_plan_predict(const hyfft_context* context, hyfft_type type, const hyfft_problem* problem,
                                const hyfft_options* options, const char** json) {
  return guard(context, [&] {
    const Request request(*context, type, problem, options);
    give_text(detail::Plan::predict(context->core, request.element,
                                    spectrum_element(request.element, request.problem), request.problem,
                                    request.options),
              json);
  });
}

void hyfft_plan_destroy(hyfft_plan* plan) { delete plan; }

hyfft_status hyfft_plan_devices(const hyfft_plan* plan, size_t capacity, hyfft_device* devices,
                                size_t* count) {
  return guard(plan, [&] { give_list(plan->core.devices(), capacity, devices, count); });
}

hyfft_status hyfft_plan_footprint(const hyfft_plan* plan, hyfft_index* workspace_bytes,
                                  hyfft_index* exchanged_bytes, hyfft_index* scratch_bytes) {
  return guard(
      plan, [&] { give_footprint(plan->core.footprint(), workspace_bytes, exchanged_bytes, scratch_bytes); });
}

hyfft_status hyfft_plan_describe(const hyfft_plan* plan, const char** text) {
  return guard(plan, [&] { give_text(plan->core.describe(), text); });
}

hyfft_status hyfft_plan_timings(const hyfft_plan* plan, const char** json) {
  return guard(plan, [&] { give_text(plan->core.timings(), json); });
}

hyfft_status hyfft_plan_synchronize(const hyfft_plan* plan) {
  return guard(plan, [&] { plan->core.synchronize(); });
}

hyfft_status hyfft_plan_field_layouts(const hyfft_plan* plan, size_t capacity, hyfft_layout* layouts,
                                      size_t* count) {
  return guard(plan, [&] { give_list(plan->core.problem().field, capacity, layouts, count); });
}

hyfft_status hyfft_plan_spectrum_layouts(const hyfft_plan* plan, size_t capacity, hyfft_layout* layouts,
                                         size_t* count) {
  return guard(plan, [&] { give_list(plan->core.problem().spectrum, capacity, layouts, count); });
}

hyfft_status hyfft_plan_multiplier_layouts(const hyfft_plan* plan, size_t capacity, hyfft_layout* layouts,
                                           size_t* count) {
  return guard(plan, [&] { give_list(plan->core.multiplier_layouts(), capacity, layouts, count); });
}

hyfft_status hyfft_plan_spectrum_size(const hyfft_plan* plan, hyfft_index size[3]) {
  return guard(plan, [&] { std::ranges::copy(plan->core.spectrum_size(), require(size, "size")); });
}

hyfft_status hyfft_plan_frequency(const hyfft_plan* plan, int axis, hyfft_index index, hyfft_index* mode) {
  return guard(plan, [&] { *require(mode, "mode") = plan->core.frequency(axis, index); });
}

hyfft_status hyfft_plan_use_scratch(hyfft_plan* plan, size_t count, void* const* memory, hyfft_index bytes) {
  return guard(plan, [&] {
    plan->core.use_scratch(take_list(count, memory, "memory", [](void* pointer) { return pointer; }), bytes);
  });
}

hyfft_status hyfft_plan_make_field(const hyfft_plan* plan, hyfft_field** field) {
  return hand_out(plan, field, [&] { return plan->core.make(Side::field, nullptr); });
}

hyfft_status hyfft_plan_make_spectrum(const hyfft_plan* plan, const hyfft_field* sharing,
                                      hyfft_field** spectrum) {
  return hand_out(plan, spectrum, [&] {
    return plan->core.make(Side::spectrum, sharing == nullptr ? nullptr : &sharing->core);
  });
}

hyfft_status hyfft_plan_make_multiplier(const hyfft_plan* plan, hyfft_multiplier kind,
                                        hyfft_field** multiplier) {
  return hand_out(plan, multiplier, [&] {
    // It is made first, since only a field leads to the plan's ranks.
    detail::Field table =
        plan->core.make_multiplier(multiplier_element(*plan, static_cast<Multiplier>(kind)));
    table.state().resources->communicator.agree([&] {
      if (kind != HYFFT_MULTIPLIER_REAL && kind != HYFFT_MULTIPLIER_COMPLEX)
        fail("the kind is {}; use HYFFT_MULTIPLIER_REAL or HYFFT_MULTIPLIER_COMPLEX", kind);
    });
    return table;
  });
}

hyfft_status hyfft_plan_forward(hyfft_plan* plan, hyfft_arrays field, hyfft_arrays spectrum,
                                size_t stream_count, const hyfft_stream* streams) {
  return run(plan, Direction::forward, field, spectrum, {stream_count, streams});
}

hyfft_status hyfft_plan_backward(hyfft_plan* plan, hyfft_arrays spectrum, hyfft_arrays field,
                                 size_t stream_count, const hyfft_stream* streams) {
  return run(plan, Direction::backward, spectrum, field, {stream_count, streams});
}

hyfft_status hyfft_plan_convolve(hyfft_plan* plan, hyfft_arrays input, size_t count,
                                 const hyfft_product* products, size_t stream_count,
                                 const hyfft_stream* streams) {
  return guard(plan, [&] {
    const std::vector<Multiplier>& kinds = plan->core.problem().multipliers;
    const size_t given = products == nullptr ? 0 : count;  // the plan refuses a wrong number, on all ranks
    std::array<detail::Product, max_multipliers> untyped;
    for (size_t i = 0; given == kinds.size() && i < given; ++i)
      untyped[i] = product_of(*plan, products[i], kinds[i]);
    plan->core.convolve(pointers_of(input), untyped.data(), given, CallStreams(stream_count, streams));
  });
}

hyfft_status hyfft_reshape_create(const hyfft_context* context, hyfft_type type,
                                  const hyfft_reshape_problem* problem, const hyfft_options* options,
                                  hyfft_reshape** reshape) {
  return hand_out(context, reshape, [&] {
    const Request request(*context, type, problem, options);
    return hyfft_reshape{{context->core, request.element, request.problem, request.options}};
  });
}

void hyfft_reshape_destroy(hyfft_reshape* reshape) { delete reshape; }

hyfft_status hyfft_reshape_devices(const hyfft_reshape* reshape, size_t capacity, hyfft_device* devices,
                                   size_t* count) {
  return guard(reshape, [&] { give_list(reshape->core.devices(), capacity, devices, count); });
}

hyfft_status hyfft_reshape_footprint(const hyfft_reshape* reshape, hyfft_index* workspace_bytes,
                                     hyfft_index* exchanged_bytes, hyfft_index* scratch_bytes) {
  return guard(reshape, [&] {
    give_footprint(reshape->core.footprint(), workspace_bytes, exchanged_bytes, scratch_bytes);
  });
}

hyfft_status hyfft_reshape_describe(const hyfft_reshape* reshape, const char** text) {
  return guard(reshape, [&] { give_text(reshape->core.describe(), text); });
}

hyfft_status hyfft_reshape_timings(const hyfft_reshape* reshape, const char** json) {
  return guard(reshape, [&] { give_text(reshape->core.timings(), json); });
}

hyfft_status hyfft_reshape_synchronize(const hyfft_reshape* reshape) {
  return guard(reshape, [&] { reshape->core.synchronize(); });
}

hyfft_status hyfft_reshape_make_source(const hyfft_reshape* reshape, hyfft_field** source) {
  return hand_out(reshape, source, [&] { return reshape->core.make(Side::field, nullptr); });
}

hyfft_status hyfft_reshape_make_target(const hyfft_reshape* reshape, hyfft_field** target) {
  return hand_out(reshape, target, [&] { return reshape->core.make(Side::spectrum, nullptr); });
}

hyfft_status hyfft_reshape_forward(hyfft_reshape* reshape, hyfft_arrays source, hyfft_arrays target,
                                   size_t stream_count, const hyfft_stream* streams) {
  return run(reshape, Direction::forward, source, target, {stream_count, streams});
}

hyfft_status hyfft_reshape_backward(hyfft_reshape* reshape, hyfft_arrays target, hyfft_arrays source,
                                    size_t stream_count, const hyfft_stream* streams) {
  return run(reshape, Direction::backward, target, source, {stream_count, streams});
}

hyfft_status hyfft_halo_create(const hyfft_context* context, hyfft_type type,
                               const hyfft_halo_problem* problem, const hyfft_options* options,
                               hyfft_halo** halo) {
  return hand_out(context, halo, [&] {
    const Request request(*context, type, problem, options);
    return hyfft_halo{{context->core, request.element, request.problem, request.options}};
  });
}

void hyfft_halo_destroy(hyfft_halo* halo) { delete halo; }

hyfft_status hyfft_halo_devices(const hyfft_halo* halo, size_t capacity, hyfft_device* devices,
                                size_t* count) {
  return guard(halo, [&] { give_list(halo->core.devices(), capacity, devices, count); });
}

hyfft_status hyfft_halo_footprint(const hyfft_halo* halo, hyfft_index* workspace_bytes,
                                  hyfft_index* exchanged_bytes, hyfft_index* scratch_bytes) {
  return guard(
      halo, [&] { give_footprint(halo->core.footprint(), workspace_bytes, exchanged_bytes, scratch_bytes); });
}

hyfft_status hyfft_halo_describe(const hyfft_halo* halo, const char** text) {
  return guard(halo, [&] { give_text(halo->core.describe(), text); });
}

hyfft_status hyfft_halo_timings(const hyfft_halo* halo, const char** json) {
  return guard(halo, [&] { give_text(halo->core.timings(), json); });
}

hyfft_status hyfft_halo_synchronize(const hyfft_halo* halo) {
  return guard(halo, [&] { halo->core.synchronize(); });
}

hyfft_status hyfft_halo_fill(hyfft_halo* halo, hyfft_arrays arrays, size_t stream_count,
                             const hyfft_stream* streams) {
  return run(halo, Direction::forward, arrays, arrays, {stream_count, streams});
}

hyfft_status hyfft_halo_add(hyfft_halo* halo, hyfft_arrays arrays, size_t stream_count,
                            const hyfft_stream* streams) {
  return run(halo, Direction::backward, arrays, arrays, {stream_count, streams});
}
