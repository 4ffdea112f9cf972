#include "apps/pme/reciprocal.hpp"

#include <algorithm>
#include <cmath>

#include "apps/bench/cases/device_atoms.hpp"
#include "apps/common/json.hpp"
#include "apps/common/layouts.hpp"

namespace app {
namespace {

/// Single precision would lose digits of an atom that lies far from the cell.
std::vector<Vector> wrap_near_origin(std::vector<Vector> positions, const Cell& cell) {
  const Cell reciprocal = reciprocal_of(cell);
  for (Vector& position : positions) {
    for (int axis = 0; axis < 3; ++axis) {
      const double image = std::round(dot(reciprocal[axis], position));
      for (int i = 0; i < 3; ++i) position[i] -= image * cell[axis][i];
    }
  }
  return positions;
}

/// Its functions are collective.
template <class Real>
class Simulation {
 public:
  Simulation(const hyfft::Context& context, const System& system, const PmeRequest& request)
      : context_(context), ewald_(system.ewald), steps_(request.steps) {
    problem_ = {.size = system.grid,
                .order = system.order,
                .boxes = make_problem(context, make_grid({system.grid.begin(), system.grid.end()}, true, {}),
                                      request.layout)
                             .field};
    on_all_ranks([&] {
      const std::vector<Vector> positions = wrap_near_origin(system.positions, ewald_.cell);
      AtomsByBox numbers = assign_atoms(problem_.boxes, system.grid, ewald_.cell, positions);
      problem_.most_atoms = count_most_atoms(numbers);
      harness_ = make_harness(context.devices());
      atoms_ = std::make_unique<DeviceAtoms<Real>>(*harness_, std::move(numbers), positions, system.charges);
    });
  }

  /// Timing each stage slows a call, so the whole step is timed apart.
  [[nodiscard]] Reciprocal run() const {
    Reciprocal result;
    time_stages(result);
    hyfft::Pme<Real> pme(context_, problem_, {.timings = false});
    pme.set_ewald(ewald_);
    result.sums = pme.compute_and_sum(atoms_->atoms, atoms_->forces, harness_->streams());
    time_steps(pme, 2);  // builds the graph
    result.seconds.back() = time_steps(pme, steps_);
    result.forces = atoms_->gather_forces(MPI_COMM_WORLD);
    return result;
  }

 private:
  void step(hyfft::Pme<Real>& pme) const {
    pme.compute_and_share(atoms_->atoms, atoms_->forces, atoms_->shares, harness_->streams());
  }

  double time_steps(hyfft::Pme<Real>& pme, int steps) const {
    with_timeout([&] { MPI_Barrier(MPI_COMM_WORLD); });
    const double start = MPI_Wtime();
    for (int i = 0; i < steps; ++i) step(pme);
    pme.synchronize();
    double seconds = (MPI_Wtime() - start) / steps;
    with_timeout([&] { MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD); });
    return seconds;
  }

  void time_stages(Reciprocal& result) const {
    hyfft::Pme<Real> pme(context_, problem_, {.timings = true});
    pme.set_ewald(ewald_);
    std::array<std::vector<double>, time_names.size() - 1> samples;
    for (int i = 0; i < steps_; ++i) {
      static_cast<void>(pme.compute_and_sum(atoms_->atoms, atoms_->forces, harness_->streams()));
      const Json seconds = Json::parse(pme.timings())["phase_seconds"];
      for (std::size_t stage = 0; stage < samples.size(); ++stage)
        samples[stage].push_back(seconds[time_names[stage]]);
    }
    for (std::size_t stage = 0; stage < samples.size(); ++stage) {
      std::ranges::sort(samples[stage]);
      result.seconds[stage] = samples[stage][(steps_ - 1) / 2];
    }
  }

  const hyfft::Context& context_;
  hyfft::Ewald ewald_;
  int steps_;
  hyfft::AtomsProblem problem_;
  std::unique_ptr<Harness> harness_;
  std::unique_ptr<DeviceAtoms<Real>> atoms_;
};

}  // namespace

Reciprocal compute_reciprocal(const hyfft::Context& context, const System& system,
                              const PmeRequest& request) {
  return request.precision == "f32" ? Simulation<float>(context, system, request).run()
                                    : Simulation<double>(context, system, request).run();
}

}  // namespace app
