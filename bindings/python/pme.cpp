// The bindings of `PmeSolver` and `Pme`.
#include "bindings/python/operation.hpp"

namespace hyfft::python {
namespace {

using PmeSolver = Operation<hyfft_pme_solver>;
using Pme = Operation<hyfft_pme>;

void set_ewald(const PmeSolver& solver, const std::array<double, 9>& cell, double alpha, double coulomb,
               nb::handle streams) {
  if (streams.is_none()) {
    check(without_gil(hyfft_pme_solver_set_ewald, solver.get(), cell.data(), alpha, coulomb));
  } else {
    solver.begin_call(streams).run(hyfft_pme_solver_set_ewald_async, solver.get(), cell.data(), alpha,
                                   coulomb);
  }
}

void use_multiplier(PmeSolver& solver, const Side& side, nb::handle multiplier) {
  Call call = solver.begin_call(nb::list());
  const auto use = [&](hyfft_arrays arrays, size_t /*stream_count*/, const hyfft_stream* /*streams*/) {
    return hyfft_pme_solver_use_multiplier(solver.get(), arrays);
  };
  call.run(use, call.reads(side, multiplier));
  solver.borrowed = is_list(multiplier) ? nb::tuple(multiplier) : nb::borrow(multiplier);
}

void solve_and_share(const PmeSolver& solver, const Side& grid, nb::handle charge, nb::handle potential,
                     const Side& sums, nb::handle shares, nb::handle streams) {
  Call call = solver.begin_call(streams);
  const hyfft_arrays read = call.reads(grid, charge);
  const hyfft_arrays written = call.writes(grid, potential);
  const hyfft_arrays list = call.writes(sums, shares);
  call.run(hyfft_pme_solver_solve_and_share, solver.get(), read, written, list.count,
           reinterpret_cast<hyfft_pme_sums* const*>(list.pointers));
}

auto solve_and_sum(const PmeSolver& solver, const Side& grid, nb::handle charge, nb::handle potential,
                   nb::handle streams) {
  Call call = solver.begin_call(streams);
  const hyfft_arrays read = call.reads(grid, charge);
  hyfft_pme_sums sums{};
  const auto solve = [&](auto... arguments) { return hyfft_pme_solver_solve_and_sum(arguments..., &sums); };
  call.run(solve, solver.get(), read, call.writes(grid, potential));
  return std::pair(sums.energy, std::to_array(sums.virial));
}

void bind_solver(nb::module_& module) {
  auto type =
      bind_operation(module, "PmeSolver", make_pme_problem, hyfft_pme_solver_create, hyfft_pme_solver_destroy,
                     hyfft_pme_solver_devices, hyfft_pme_solver_footprint, hyfft_pme_solver_describe,
                     hyfft_pme_solver_timings, hyfft_pme_solver_synchronize);
  bind_call(type, "solve", hyfft_pme_solver_solve);
  type.def("solve_and_share", solve_and_share, plain(), unchecked(), unchecked(), plain(), unchecked(),
           unchecked())
      .def("solve_and_sum", solve_and_sum, plain(), unchecked(), unchecked(), unchecked())
      .def("grid_layouts", layouts(hyfft_pme_solver_grid_layouts))
      .def("multiplier_layouts", layouts(hyfft_pme_solver_multiplier_layouts))
      .def("set_ewald", set_ewald, plain(), plain(), plain(), unchecked())
      .def("use_multiplier", use_multiplier, plain(), unchecked());
}

/// The arrays of one call of a `Pme`, as C takes them.
struct AtomLists {
  /// `arrays` are the positions, the charges, the forces and the potentials. The last two may be None.
  AtomLists(Call& call, const AtomSide& side, const nb::tuple& arrays, nb::handle adds, nb::handle scale)
      : atoms(side.devices.size()), forces(side.devices.size()) {
    call.attempt([&] {
      hyfft_forces blank{};
      if (!nb::try_cast(adds, blank.adds) || !nb::try_cast(scale, blank.fixed_point_scale))
        throw nb::type_error("expected a bool for `adds`, and a number for `fixed_point_scale`");
      for (std::size_t box = 0; box < atoms.size(); ++box)
        take_box(call, side, arrays, box, forces[box] = blank);
    });
  }

  std::vector<hyfft_atoms> atoms;
  std::vector<hyfft_forces> forces;

 private:
  void take_box(Call& call, const AtomSide& side, const nb::tuple& arrays, std::size_t box,
                hyfft_forces& results) {
    const AtomArray positions =
        call.take_atoms(side, {.name = "positions", .has_components = true}, arrays[0], box);
    const hyfft_index count = positions.count;
    const AtomArray charges = call.take_atoms(side, {.name = "charges", .count = count}, arrays[1], box);
    atoms[box] = {count,
                  {positions.data, positions.stride, positions.component_stride},
                  {charges.data, charges.stride}};
    if (!arrays[2].is_none()) {
      const AtomArray given = call.take_atoms(side, {"forces", count, true, true}, arrays[2], box);
      if (given.is_fixed_point) {
        results.fixed_point = {static_cast<std::int64_t*>(given.data), given.stride, given.component_stride};
      } else {
        results.reals = {given.data, given.stride, given.component_stride};
      }
    }
    if (arrays[3].is_none()) return;
    const AtomArray potentials =
        call.take_atoms(side, {.name = "potentials", .count = count, .is_written = true}, arrays[3], box);
    results.potentials = {potentials.data, potentials.stride};
  }
};

void compute(const Pme& pme, const AtomSide& side, const nb::tuple& arrays, nb::handle adds, nb::handle scale,
             nb::handle streams) {
  Call call = pme.begin_call(streams);
  const AtomLists lists(call, side, arrays, adds, scale);
  call.run(hyfft_pme_compute, pme.get(), lists.atoms.size(), lists.atoms.data(), lists.forces.data());
}

void compute_and_share(const Pme& pme, const AtomSide& side, const nb::tuple& arrays, nb::handle adds,
                       nb::handle scale, const Side& sums, nb::handle shares, nb::handle streams) {
  Call call = pme.begin_call(streams);
  const AtomLists lists(call, side, arrays, adds, scale);
  const hyfft_arrays list = call.writes(sums, shares);
  call.run(hyfft_pme_compute_and_share, pme.get(), lists.atoms.size(), lists.atoms.data(),
           lists.forces.data(), list.count, reinterpret_cast<hyfft_pme_sums* const*>(list.pointers));
}

auto compute_and_sum(const Pme& pme, const AtomSide& side, const nb::tuple& arrays, nb::handle adds,
                     nb::handle scale, nb::handle streams) {
  Call call = pme.begin_call(streams);
  const AtomLists lists(call, side, arrays, adds, scale);
  hyfft_pme_sums sums{};
  const auto run = [&](auto... arguments) { return hyfft_pme_compute_and_sum(arguments..., &sums); };
  call.run(run, pme.get(), lists.atoms.size(), lists.atoms.data(), lists.forces.data());
  return std::pair(sums.energy, std::to_array(sums.virial));
}

void set_ewald_for_atoms(const Pme& pme, const std::array<double, 9>& cell, double alpha, double coulomb,
                         nb::handle streams) {
  pme.begin_call(streams).run(hyfft_pme_set_ewald, pme.get(), cell.data(), alpha, coulomb);
}

auto choose_parameters(const std::array<double, 9>& cell, double cutoff, double tolerance, int order,
                       hyfft_interaction interaction) {
  std::pair<double, Index3> chosen{};
  check(hyfft_choose_pme_parameters(cell.data(), cutoff, tolerance, order, interaction, &chosen.first,
                                    chosen.second.data()));
  return chosen;
}

}  // namespace

void bind_pme(nb::module_& module) {
  bind_solver(module);
  nb::class_<AtomSide>(module, "AtomSide").def(nb::init<std::string, std::vector<hyfft_device>>());
  bind_operation(module, "Pme", make_atoms_problem, hyfft_pme_create, hyfft_pme_destroy, hyfft_pme_devices,
                 hyfft_pme_footprint, hyfft_pme_describe, hyfft_pme_timings, hyfft_pme_synchronize)
      .def("compute", compute, plain(), plain(), unchecked(), unchecked(), unchecked())
      .def("compute_and_share", compute_and_share, plain(), plain(), unchecked(), unchecked(), plain(),
           unchecked(), unchecked())
      .def("compute_and_sum", compute_and_sum, plain(), plain(), unchecked(), unchecked(), unchecked())
      .def("boxes", layouts(hyfft_pme_boxes))
      .def("set_ewald", set_ewald_for_atoms, plain(), plain(), plain(), unchecked());
  module.def("choose_pme_parameters", choose_parameters);
}

}  // namespace hyfft::python
