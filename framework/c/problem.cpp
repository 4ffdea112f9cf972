// The handles that C fills in with setters: options, and each kind of problem.
#include "framework/c/for_bindings.hpp"
#include "framework/c/handles.hpp"
#include "framework/setup/settings.hpp"

using namespace hyfft;
using namespace hyfft::c;

namespace {

template <class Handle>
hyfft_status create(const hyfft_index* size, Handle** result, const char* function = __builtin_FUNCTION()) {
  const auto make = [&] { return Handle{{.value = {.size = take_three<Index>(size, "size")}}}; };
  return hand_out(result, make, function);
}

// A failure is kept, so that a rank that goes on to the collective call fails it for all.
template <class Value, class Change>
hyfft_status set(Form<Value>* form, const Change& change, const char* function = __builtin_FUNCTION()) {
  const auto work = [&] {
    try {
      change(form->value);
    } catch (const std::exception& error) {
      if (form->failure.empty()) form->failure = fmt::format("{} failed: {}", function, error.what());
      throw;
    }
  };
  return guard(form, work, function);
}

Multiplier multiplier_of(hyfft_multiplier kind) { return static_cast<Multiplier>(kind); }

}  // namespace

hyfft_status hyfft_options_create(hyfft_options** options) {
  return hand_out(options, [&] { return hyfft_options{}; });
}

void hyfft_options_destroy(hyfft_options* options) { delete options; }

hyfft_status hyfft_options_set(hyfft_options* options, const char* name, const char* value) {
  return set(options, [&](Options& to) { set_option(to, require(name, "name"), require(value, "value")); });
}

void hyfft::c::invalidate(hyfft_options& options, const char* cause) { options.failure = cause; }

hyfft_status hyfft_problem_create(const hyfft_index size[3], hyfft_problem** problem) {
  return create(size, problem);
}

void hyfft_problem_destroy(hyfft_problem* problem) { delete problem; }

hyfft_status hyfft_problem_set_field(hyfft_problem* problem, size_t count, const hyfft_layout* layouts) {
  return set(problem, [&](Problem& to) { to.field = take_layouts(count, layouts); });
}

hyfft_status hyfft_problem_set_spectrum(hyfft_problem* problem, size_t count, const hyfft_layout* layouts) {
  return set(problem, [&](Problem& to) { to.spectrum = take_layouts(count, layouts); });
}

hyfft_status hyfft_problem_set_scaling(hyfft_problem* problem, hyfft_scaling scaling) {
  return set(problem, [&](Problem& to) { to.scaling = static_cast<Scaling>(scaling); });
}

hyfft_status hyfft_problem_set_in_place(hyfft_problem* problem, bool in_place) {
  return set(problem, [&](Problem& to) { to.in_place = in_place; });
}

hyfft_status hyfft_problem_set_overwrite_input(hyfft_problem* problem, bool overwrite_input) {
  return set(problem, [&](Problem& to) { to.overwrite_input = overwrite_input; });
}

hyfft_status hyfft_problem_set_multipliers(hyfft_problem* problem, size_t count,
                                           const hyfft_multiplier* multipliers) {
  return set(problem, [&](Problem& to) {
    to.multipliers = take_list(count, multipliers, "multipliers", multiplier_of);
  });
}

hyfft_status hyfft_problem_set_batch(hyfft_problem* problem, hyfft_index batch) {
  return set(problem, [&](Problem& to) { to.batch = batch; });
}

hyfft_status hyfft_problem_set_kept(hyfft_problem* problem, const hyfft_index kept[3]) {
  return set(problem, [&](Problem& to) { to.kept = take_three<Index>(kept, "kept"); });
}

hyfft_status hyfft_problem_set_support(hyfft_problem* problem, const hyfft_index support[3]) {
  return set(problem, [&](Problem& to) { to.support = take_three<Index>(support, "support"); });
}

hyfft_status hyfft_problem_set_workspace_limit(hyfft_problem* problem, hyfft_index bytes) {
  return set(problem, [&](Problem& to) { to.workspace_limit = bytes; });
}

hyfft_status hyfft_problem_set_borrows_scratch(hyfft_problem* problem, bool borrows_scratch) {
  return set(problem, [&](Problem& to) { to.borrows_scratch = borrows_scratch; });
}

hyfft_status hyfft_problem_set_kinds(hyfft_problem* problem, const hyfft_kind kinds[3]) {
  return set(problem, [&](Problem& to) { to.kinds = take_three<Kind>(kinds, "kinds"); });
}

hyfft_status hyfft_problem_set_halved_axis(hyfft_problem* problem, int axis) {
  return set(problem, [&](Problem& to) { to.halved_axis = axis; });
}

hyfft_status hyfft_problem_set_transposes_1d(hyfft_problem* problem, bool transposes_1d) {
  return set(problem, [&](Problem& to) { to.transposes_1d = transposes_1d; });
}

hyfft_status hyfft_problem_set_computing_parts(hyfft_problem* problem, int parts) {
  return set(problem, [&](Problem& to) { to.computing_parts = parts; });
}

hyfft_status hyfft_problem_set_wire(hyfft_problem* problem, hyfft_wire wire) {
  return set(problem, [&](Problem& to) { to.wire = static_cast<Wire>(wire); });
}

hyfft_status hyfft_reshape_problem_create(const hyfft_index size[3], hyfft_reshape_problem** problem) {
  return create(size, problem);
}

void hyfft_reshape_problem_destroy(hyfft_reshape_problem* problem) { delete problem; }

hyfft_status hyfft_reshape_problem_set_source(hyfft_reshape_problem* problem, size_t count,
                                              const hyfft_layout* layouts) {
  return set(problem, [&](ReshapeProblem& to) { to.source = take_layouts(count, layouts); });
}

hyfft_status hyfft_reshape_problem_set_target(hyfft_reshape_problem* problem, size_t count,
                                              const hyfft_layout* layouts) {
  return set(problem, [&](ReshapeProblem& to) { to.target = take_layouts(count, layouts); });
}

hyfft_status hyfft_reshape_problem_set_batch(hyfft_reshape_problem* problem, hyfft_index batch) {
  return set(problem, [&](ReshapeProblem& to) { to.batch = batch; });
}

hyfft_status hyfft_halo_problem_create(const hyfft_index size[3], hyfft_halo_problem** problem) {
  return create(size, problem);
}

void hyfft_halo_problem_destroy(hyfft_halo_problem* problem) { delete problem; }

hyfft_status hyfft_halo_problem_set_arrays(hyfft_halo_problem* problem, size_t count,
                                           const hyfft_layout* layouts) {
  return set(problem, [&](HaloProblem& to) { to.arrays = take_layouts(count, layouts); });
}

hyfft_status hyfft_halo_problem_set_owned(hyfft_halo_problem* problem, size_t count, const hyfft_box* boxes) {
  return set(problem, [&](HaloProblem& to) { to.owned = take_list(count, boxes, "boxes", box_of); });
}

hyfft_status hyfft_halo_problem_set_periodic(hyfft_halo_problem* problem, const bool periodic[3]) {
  return set(problem, [&](HaloProblem& to) { to.periodic = take_three<bool>(periodic, "periodic"); });
}

hyfft_status hyfft_halo_problem_set_batch(hyfft_halo_problem* problem, hyfft_index batch) {
  return set(problem, [&](HaloProblem& to) { to.batch = batch; });
}

hyfft_status hyfft_pme_problem_create(const hyfft_index size[3], hyfft_pme_problem** problem) {
  return create(size, problem);
}

void hyfft_pme_problem_destroy(hyfft_pme_problem* problem) { delete problem; }

hyfft_status hyfft_pme_problem_set_grid(hyfft_pme_problem* problem, size_t count,
                                        const hyfft_layout* layouts) {
  return set(problem, [&](PmeProblem& to) { to.grid = take_layouts(count, layouts); });
}

hyfft_status hyfft_pme_problem_set_order(hyfft_pme_problem* problem, int order) {
  return set(problem, [&](PmeProblem& to) { to.order = order; });
}

hyfft_status hyfft_pme_problem_set_borrows_multiplier(hyfft_pme_problem* problem, bool borrows_multiplier) {
  return set(problem, [&](PmeProblem& to) { to.borrows_multiplier = borrows_multiplier; });
}

hyfft_status hyfft_pme_problem_set_in_place(hyfft_pme_problem* problem, bool in_place) {
  return set(problem, [&](PmeProblem& to) { to.in_place = in_place; });
}

hyfft_status hyfft_pme_problem_set_computing_parts(hyfft_pme_problem* problem, int parts) {
  return set(problem, [&](PmeProblem& to) { to.computing_parts = parts; });
}

hyfft_status hyfft_pme_problem_set_wire(hyfft_pme_problem* problem, hyfft_wire wire) {
  return set(problem, [&](PmeProblem& to) { to.wire = static_cast<Wire>(wire); });
}

hyfft_status hyfft_atoms_problem_create(const hyfft_index size[3], hyfft_atoms_problem** problem) {
  return create(size, problem);
}

void hyfft_atoms_problem_destroy(hyfft_atoms_problem* problem) { delete problem; }

hyfft_status hyfft_atoms_problem_set_most_atoms(hyfft_atoms_problem* problem, hyfft_index atoms) {
  return set(problem, [&](AtomsProblem& to) { to.most_atoms = atoms; });
}

hyfft_status hyfft_atoms_problem_set_order(hyfft_atoms_problem* problem, int order) {
  return set(problem, [&](AtomsProblem& to) { to.order = order; });
}

hyfft_status hyfft_atoms_problem_set_boxes(hyfft_atoms_problem* problem, size_t count,
                                           const hyfft_layout* layouts) {
  return set(problem, [&](AtomsProblem& to) { to.boxes = take_layouts(count, layouts); });
}

hyfft_status hyfft_atoms_problem_set_stray(hyfft_atoms_problem* problem, hyfft_index spacings) {
  return set(problem, [&](AtomsProblem& to) { to.stray = spacings; });
}

hyfft_status hyfft_atoms_problem_set_interaction(hyfft_atoms_problem* problem,
                                                 hyfft_interaction interaction) {
  return set(problem, [&](AtomsProblem& to) { to.interaction = static_cast<Interaction>(interaction); });
}

hyfft_status hyfft_atoms_problem_set_computing_parts(hyfft_atoms_problem* problem, int parts) {
  return set(problem, [&](AtomsProblem& to) { to.computing_parts = parts; });
}
