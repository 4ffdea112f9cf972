// The benchmark of whole PME steps, from atoms to forces. Every rank holds all atoms on its host.
#include <cmath>

#include "apps/bench/cases/case.hpp"
#include "apps/bench/cases/device_atoms.hpp"
#include "apps/bench/reference/water.hpp"
#include "apps/common/layouts.hpp"

namespace app {
namespace {

double relative_error(const std::vector<Vector>& found, const std::vector<Vector>& expected) {
  double difference = 0;
  double whole = 0;
  for (std::size_t atom = 0; atom < found.size(); ++atom) {
    for (int axis = 0; axis < 3; ++axis) difference += std::norm(found[atom][axis] - expected[atom][axis]);
    whole += dot(expected[atom], expected[atom]);
  }
  return std::sqrt(difference / whole);
}

template <class Real>
Figures run_atoms_case(const Case::Setup& setup) {
  const BenchRequest& request = setup.request;
  const Index3 size = request.grid().size;
  Case one(setup);
  hyfft::AtomsProblem problem{.size = size,
                              .order = request.order.value(),
                              .boxes = make_problem(setup.team.context, request.grid(), request.layout).field,
                              .computing_parts = request.computing_parts.value()};
  Water water;
  AtomsByBox numbers;
  one.agree([&] {
    water = make_water(request.atoms.value(), size, request.arrangement);
    numbers = assign_atoms(problem.boxes, size, water.ewald.cell, water.positions);
  });
  problem.most_atoms = count_most_atoms(numbers);
  auto pme = one.make<hyfft::Pme<Real>>(problem);
  pme.set_ewald(water.ewald);

  const Harness& harness = one.harness();
  std::unique_ptr<DeviceAtoms<Real>> atoms;
  std::vector<std::array<std::shared_ptr<void>, 2>> copied;  // by box
  const auto bytes_of = [&](std::size_t box) {
    return problem.boxes[box].box.volume() * Index{sizeof(Real)};
  };
  one.agree([&] {
    atoms = std::make_unique<DeviceAtoms<Real>>(harness, std::move(numbers), water.positions, water.charges);
    for (std::size_t box = 0; box < problem.boxes.size(); ++box)
      copied.push_back({harness.allocate(box, bytes_of(box)), harness.allocate(box, bytes_of(box))});
  });
  const Work step = [&] {
    if (request.has_sums) {
      pme.compute_and_share(atoms->atoms, atoms->forces, atoms->shares, harness.streams());
    } else {
      pme.compute(atoms->atoms, atoms->forces, harness.streams());
    }
  };
  const Work copy = [&] {
    for (std::size_t box = 0; box < copied.size(); ++box)
      harness.copy(box, copied[box][0].get(), copied[box][1].get(), bytes_of(box));
  };

  step();
  pme.synchronize();
  const std::vector<Vector> forces = atoms->gather_forces(one.ranks());
  double error = 0;
  one.agree([&] {
    if (is_root())
      error =
          relative_error(forces, compute_forces_plainly(water, size, problem.order, pme.devices().front()));
  });
  with_timeout([&] { MPI_Bcast(&error, 1, MPI_DOUBLE, 0, one.ranks()); });
  one.check("force", error);
  return one.finish(pme, {.forward = step, .copy = copy});
}

}  // namespace

Figures measure_atoms(const Case::Setup& setup) {
  return setup.request.is_single() ? run_atoms_case<float>(setup) : run_atoms_case<double>(setup);
}

}  // namespace app
