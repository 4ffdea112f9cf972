// An example of how a molecular dynamics code embeds hyfft. It owns the atoms, the arrays and the streams,
// and describes the layout of its arrays to a halo and a solver.
#include "apps/pme/reciprocal.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "apps/common/timeout.hpp"
#include "apps/pme/domain.hpp"

namespace app {
namespace {

using hyfft::Layout;

/// This rank's even shares of the grid, in arrays that have room for the ghosts too.
std::vector<Layout> owned_layouts(const hyfft::Context& context, const System& system,
                                  const std::string& cut) {
  constexpr Index row_alignment = 8;  // any strides work, but aligned rows load faster
  const std::map<std::string, Index3> pieces{
      {"slab", {0, 1, 1}}, {"pencil", {0, 0, 1}}, {"brick", {0, 0, 0}}};
  std::vector<Layout> layouts = context.split(system.grid, pieces.at(cut));
  for (Layout& layout : layouts) {
    const Index3 extents = layout.box.extents();
    const Index row = (extents[2] + system.order - 1 + row_alignment - 1) / row_alignment * row_alignment;
    layout.strides = {(extents[1] + system.order - 1) * row, row, 1};
    layout.batch_stride = 0;
  }
  return layouts;
}

hyfft::HaloProblem halo_around(const std::vector<Layout>& owned, const System& system) {
  hyfft::HaloProblem problem{.size = system.grid, .arrays = owned};
  for (Layout& array : problem.arrays) {
    problem.owned.push_back(array.box);
    if (array.box.volume() == 0) continue;
    for (Index& upper : array.box.upper) upper += system.order - 1;
  }
  return problem;
}

/// Selects the atoms whose grid point, once wrapped into the cell, belongs to a part. Their indices in the
/// system go into `numbers`.
template <class Real>
std::vector<Atom<Real>> atoms_of(const Layout& owned, const System& system,
                                 std::vector<std::size_t>& numbers) {
  const Cell reciprocal = reciprocal_of(system.ewald.cell);
  std::vector<Atom<Real>> atoms;
  for (std::size_t number = 0; number < system.positions.size(); ++number) {
    Atom<Real> atom{};
    Index3 point{};
    bool is_owned = true;
    for (int axis = 0; axis < 3 && is_owned; ++axis) {
      const Index points = system.grid[axis];
      const double place = static_cast<double>(points) * dot(reciprocal[axis], system.positions[number]);
      const double below = std::floor(place);
      // Wrapped as a whole number, so that no rounding can leave an atom with two owners or none.
      point[axis] = (static_cast<Index>(below) % points + points) % points;
      atom.fraction[axis] = static_cast<Real>(place - below);
      is_owned = owned.box.lower[axis] <= point[axis] && point[axis] < owned.box.upper[axis];
    }
    if (!is_owned) continue;
    atom.offset = owned.offset(point);
    atom.charge = static_cast<Real>(system.charges[number]);
    atoms.push_back(atom);
    numbers.push_back(number);
  }
  return atoms;
}

template <class Real>
Mesh<Real> mesh_of(const Layout& layout, const System& system) {
  const Cell reciprocal = reciprocal_of(system.ewald.cell);
  Mesh<Real> mesh{layout.strides[0], layout.strides[1], {}};
  for (int axis = 0; axis < 3; ++axis) {
    const auto points = static_cast<double>(system.grid[axis]);
    for (int i = 0; i < 3; ++i)
      mesh.points_per_length[axis][i] = static_cast<Real>(points * reciprocal[axis][i]);
  }
  return mesh;
}

/// Its functions are collective.
template <class Real>
class Pme {
 public:
  Pme(const hyfft::Context& context, const System& system, const std::vector<Layout>& owned)
      : system_(system),
        solver_(context, {.size = system.grid, .grid = owned, .order = system.order}),
        halo_(context, halo_around(owned, system)) {
    on_all_ranks([&] {
      for (const Layout& layout : owned) add_domain(layout);
    });
  }

  /// Calls `end_stage` after each of `stage_names`. Only the streams keep the stages in order.
  hyfft::PmeSums step(const std::function<void()>& end_stage) {
    for (const auto& domain : domains_) domain->spread();
    end_stage();
    halo_.add(charge_, streams_);
    end_stage();
    solver_.set_ewald(system_.ewald);  // under pressure coupling, the cell is new in every step
    const hyfft::PmeSums sums = solver_.solve_and_sum(charge_, potential_, streams_);
    end_stage();
    halo_.fill(potential_, streams_);
    end_stage();
    for (const auto& domain : domains_) domain->gather();
    end_stage();
    return sums;
  }

  void synchronize() const {
    for (const auto& domain : domains_) domain->synchronize();
    with_timeout([&] { MPI_Barrier(MPI_COMM_WORLD); });
  }

  [[nodiscard]] std::vector<Vector> forces() const {
    std::vector<Vector> all;
    on_all_ranks([&] {
      all.resize(system_.charges.size());
      auto number = numbers_.begin();
      for (const auto& domain : domains_) {
        for (const Force<Real>& force : domain->forces())
          std::ranges::copy(force.components, all[*number++].begin());
      }
    });
    with_timeout([&] {
      MPI_Allreduce(MPI_IN_PLACE, all.data(), static_cast<int>(3 * all.size()), MPI_DOUBLE, MPI_SUM,
                    MPI_COMM_WORLD);
    });
    return all;
  }

 private:
  // The ghost cells lie above the box that a part owns, so the halo and the solver take the same pointers.
  void add_domain(const Layout& owned) {
    const Index planes = owned.box.volume() == 0 ? 0 : owned.box.extents()[0] + system_.order - 1;
    Domain<Real>& domain =
        *domains_.emplace_back(make_domain<Real>({.device = owned.device,
                                                  .order = system_.order,
                                                  .mesh = mesh_of<Real>(owned, system_),
                                                  .elements = planes * owned.strides[0],
                                                  .atoms = atoms_of<Real>(owned, system_, numbers_)}));
    charge_.push_back(domain.charge());
    potential_.push_back(domain.potential());
    streams_.push_back(domain.stream());
  }

  const System& system_;
  std::vector<std::unique_ptr<Domain<Real>>> domains_;
  std::vector<std::size_t> numbers_;  // the atoms' indices in the system, domain by domain
  std::vector<Real*> charge_;
  std::vector<Real*> potential_;
  std::vector<hyfft::Stream> streams_;
  hyfft::PmeSolver<Real> solver_;
  hyfft::Halo<Real> halo_;
};

template <class Real>
Reciprocal compute(const hyfft::Context& context, const System& system, const PmeRequest& request) {
  Pme<Real> pme(context, system, owned_layouts(context, system, request.layout));
  Reciprocal result;
  std::array<std::vector<double>, stage_names.size()> samples;
  for (int step = 0; step < request.steps; ++step) {
    pme.synchronize();
    result.sums = pme.step([&, stage = 0, start = MPI_Wtime()]() mutable {
      pme.synchronize();
      const double now = MPI_Wtime();
      samples.at(stage++).push_back(now - std::exchange(start, now));
    });
  }
  for (std::size_t stage = 0; stage < samples.size(); ++stage) {
    std::ranges::sort(samples[stage]);
    result.seconds[stage] = samples[stage][(request.steps - 1) / 2];
  }
  result.forces = pme.forces();
  return result;
}

}  // namespace

Reciprocal compute_reciprocal(const hyfft::Context& context, const System& system,
                              const PmeRequest& request) {
  return request.precision == "f32" ? compute<float>(context, system, request)
                                    : compute<double>(context, system, request);
}

}  // namespace app
