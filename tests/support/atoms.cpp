#include "tests/support/atoms.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>

#include "comm/bootstrap/communicator.hpp"
#include "framework/setup/context_state.hpp"
#include "kernels/device/devices.hpp"
#include "tests/support/pme_reference.hpp"

namespace hyfft::test {
namespace {

constexpr double earlier_force = 0.25;  // what forces are added to
constexpr double fixed_point_unit = 0x1p-44;

// The cardinal B-spline, by its recursive definition.
long double cardinal_spline(int order, long double x) {
  if (x < 0 || x >= order) return 0;
  if (order == 1) return 1;
  return (x * cardinal_spline(order - 1, x) + (order - x) * cardinal_spline(order - 1, x - 1)) / (order - 1);
}

/// Calls `visit(point, weight, gradient)` with the gradient by the fractional coordinates.
template <class Visit>
void visit_stencil(const System& system, std::size_t atom, const Index3& size, int order,
                   const Visit& visit) {
  struct Entry {
    Index point;
    long double weight;
    long double slope;
  };
  std::array<std::vector<Entry>, 3> axes;
  for (int axis = 0; axis < 3; ++axis) {
    const long double place = system.fractions_of(atom)[axis] * size[axis];
    for (auto point = static_cast<Index>(std::floor(place)); place - point < order; --point) {
      const long double x = place - point;
      axes[axis].push_back(
          {(point % size[axis] + size[axis]) % size[axis], cardinal_spline(order, x),
           (cardinal_spline(order - 1, x) - cardinal_spline(order - 1, x - 1)) * size[axis]});
    }
  }
  for (const Entry& x : axes[0]) {
    for (const Entry& y : axes[1]) {
      for (const Entry& z : axes[2]) {
        visit(Index3{x.point, y.point, z.point}, x.weight * y.weight * z.weight,
              std::array{x.slope * y.weight * z.weight, x.weight * y.slope * z.weight,
                         x.weight * y.weight * z.slope});
      }
    }
  }
}

std::vector<double> flatten(const std::vector<Triple>& vectors) {
  std::vector<double> values;
  for (const Triple& vector : vectors) values.insert(values.end(), vector.begin(), vector.end());
  return values;
}

std::pair<Index, Index> strides_for(Packing packing, Index most_atoms) {
  if (packing == Packing::planes) return {1, most_atoms + 1};
  return {packing == Packing::packed ? 3 : 4, 1};
}

/// The place of a mirror's pointer in its copy on the host.
template <class T>
auto* on_host(Mirror& mirror, T* pointer) {
  return reinterpret_cast<std::remove_const_t<T>*>(
      mirror.host().data() + (reinterpret_cast<const std::byte*>(pointer) - mirror.address().pointer));
}

std::vector<std::vector<Layout>> gather_layouts(const Context& context, const std::vector<Layout>& mine) {
  return detail::ContextState::of(context).communicator.gather_lists(mine);
}

template <class Real>
AtomArrays<Real> arrays_for(const Context& context, const AtomsProblem& problem, Storage storage) {
  std::vector<Layout> all;
  std::size_t first = 0;
  for (int rank = 0; const std::vector<Layout>& theirs : gather_layouts(context, problem.boxes)) {
    if (rank++ == context.rank()) first = all.size();
    all.insert(all.end(), theirs.begin(), theirs.end());
  }
  return {problem, all, first, storage};
}

}  // namespace

void System::add(const Triple& fractions, double charge) {
  Triple& position = positions.emplace_back();
  for (int i = 0; i < 3; ++i) {
    for (int axis = 0; axis < 3; ++axis) position[i] += fractions[axis] * ewald.cell[axis][i];
    position[i] = static_cast<float>(position[i]);
  }
  charges.push_back(static_cast<float>(charge));
}

std::array<long double, 3> System::fractions_of(std::size_t atom) const {
  std::array<long double, 3> fractions{};
  for (int axis = 0; axis < 3; ++axis) {
    for (int i = 0; i < 3; ++i) fractions[axis] += positions[atom][i] * inverse_entry(ewald, axis, i);
  }
  return fractions;
}

System random_system(const Index3& size, int atoms, unsigned seed) {
  System system{random_ewald(size, seed)};
  std::mt19937 random(seed);
  const auto draw = [&](double low, double high) {
    return std::uniform_real_distribution(low, high)(random);
  };
  for (int atom = 0; atom < atoms; ++atom) {
    const Triple fractions{draw(-1, 2), draw(-1, 2), draw(-1, 2)};
    system.add(fractions, draw(-1, 1));
  }
  return system;
}

AtomResults reference_pme(const System& system, const Index3& size, int order) {
  Grid charges(size);
  for (std::size_t atom = 0; atom < system.charges.size(); ++atom) {
    visit_stencil(system, atom, size, order,
                  [&](const Index3& point, long double weight, const auto& /*gradient*/) {
                    charges[point] += system.charges[atom] * weight;
                  });
  }
  const PmeModes modes{system.ewald, size, {{}, {size[0], size[1], size[2] / 2 + 1}}};
  const Grid influence = modes.influence(order);
  Grid product = reference_forward(charges, true);
  AtomResults results{modes.sums(influence, product).sums};
  std::ranges::transform(product.values, influence.values, product.values.begin(), std::multiplies{});
  const Grid potential = reference_backward(product, size, true);

  for (std::size_t atom = 0; atom < system.charges.size(); ++atom) {
    long double value = 0;
    std::array<long double, 3> slopes{};
    visit_stencil(system, atom, size, order,
                  [&](const Index3& point, long double weight, const auto& gradient) {
                    value += potential[point].real() * weight;
                    for (int axis = 0; axis < 3; ++axis)
                      slopes[axis] += potential[point].real() * gradient[axis];
                  });
    results.potentials.push_back(static_cast<double>(value));
    Triple& force = results.forces.emplace_back();
    for (int i = 0; i < 3; ++i) {
      for (int axis = 0; axis < 3; ++axis)
        force[i] -=
            static_cast<double>(system.charges[atom] * slopes[axis] * inverse_entry(system.ewald, axis, i));
    }
  }
  return results;
}

::testing::AssertionResult are_near(const AtomResults& found, const AtomResults& expected, double tolerance) {
  const auto list = [](const AtomResults& results) {
    std::vector<double> sums(results.sums.virial.begin(), results.sums.virial.end());
    sums.push_back(results.sums.energy);
    return std::array{sums, flatten(results.forces), results.potentials};
  };
  const std::array names{"sums", "forces", "potentials"};
  const auto all_found = list(found);
  const auto all_expected = list(expected);
  for (std::size_t kind = 0; kind < names.size(); ++kind) {
    double largest = 0;
    for (const double value : all_expected[kind]) largest = std::max(largest, std::abs(value));
    for (std::size_t i = 0; i < all_expected[kind].size(); ++i) {
      const double error = std::abs(all_found[kind].at(i) - all_expected[kind][i]);
      if (!(error <= tolerance * largest))
        return ::testing::AssertionFailure()
               << "entry " << i << " of the " << names[kind] << " is off by " << error / largest;
    }
  }
  return ::testing::AssertionSuccess();
}

template <class Real>
AtomArrays<Real>::AtomArrays(const AtomsProblem& problem, std::vector<Layout> all_boxes,
                             std::size_t first_box, Storage storage)
    : problem_(problem), all_boxes_(std::move(all_boxes)), first_box_(first_box), storage_(storage) {
  std::vector<Device> devices(problem.boxes.size());
  std::ranges::transform(problem.boxes, devices.begin(), &Layout::device);
  parts_ = open_parts(devices);
  const Index most = problem.most_atoms;
  const Index bytes = 5 * (most + 1) * Index{sizeof(double)};
  const Index reals = bytes / Index{sizeof(Real)};
  for (const auto& part : parts_) {
    const Memory& memory = memory_.emplace_back(Mirror(*part, bytes), Mirror(*part, bytes));
    const auto scalars = [&](Real* start, Packing packing) {
      return packing == Packing::fours ? Scalars<Real>{start + 3, 4} : Scalars<Real>{start + reals - most};
    };
    auto* const inputs = memory.inputs.address().template as<Real>();
    const auto [stride, component_stride] = strides_for(storage.atoms, most);
    const Scalars<Real> charges = scalars(inputs, storage.atoms);
    atoms.push_back({0, {inputs, stride, component_stride}, {charges.data, charges.stride}});

    const Address outputs = memory.outputs.address();
    const auto [force_stride, force_component_stride] = strides_for(storage.forces, most);
    Forces<Real>& own = forces.emplace_back();
    own.adds = storage.adds;
    own.fixed_point_scale = 1 / fixed_point_unit;
    own.potentials = scalars(outputs.as<Real>(), storage.is_fixed_point ? Packing::packed : storage.forces);
    if (storage.is_fixed_point) {
      own.fixed_point = {outputs.as<std::int64_t>(), force_stride, force_component_stride};
    } else {
      own.reals = {outputs.as<Real>(), force_stride, force_component_stride};
    }
  }
}

template <class Real>
std::size_t AtomArrays<Real>::box_of(const System& system, std::size_t atom, double shift) const {
  Index3 point{};
  for (int axis = 0; axis < 3; ++axis) {
    const Index size = problem_.size[axis];
    const long double place = system.fractions_of(atom)[axis] * size + shift;
    if (std::isfinite(place)) point[axis] = (static_cast<Index>(std::floor(place)) % size + size) % size;
  }
  return std::ranges::find_if(all_boxes_,
                              [&](const Layout& layout) {
                                return std::ranges::equal(layout.box.lower, point, std::less_equal()) &&
                                       std::ranges::equal(point, layout.box.upper, std::less());
                              }) -
         all_boxes_.begin();
}

template <class Real>
void AtomArrays<Real>::load(const System& system, double shift) {
  all_atoms_ = system.charges.size();
  for (Memory& memory : memory_) {
    memory.numbers.clear();
    for (Mirror* mirror : {&memory.inputs, &memory.outputs})
      std::ranges::fill(mirror->host(), std::byte{0xff});
  }
  for (std::size_t atom = 0; atom < all_atoms_; ++atom) {
    const std::size_t box = box_of(system, atom, shift) - first_box_;
    if (box >= memory_.size()) continue;
    auto& [inputs, outputs, numbers] = memory_[box];
    const Index i = std::ssize(numbers);
    numbers.push_back(atom);
    const auto entry = [&](Mirror& mirror, const auto& vectors, int component) -> auto& {
      return on_host(mirror, vectors.data)[i * vectors.stride + component * vectors.component_stride];
    };
    on_host(inputs, atoms[box].charges.data)[i * atoms[box].charges.stride] =
        static_cast<Real>(system.charges[atom]);
    for (int component = 0; component < 3; ++component) {
      entry(inputs, atoms[box].positions, component) = static_cast<Real>(system.positions[atom][component]);
      if (storage_.adds && storage_.is_fixed_point) {
        entry(outputs, forces[box].fixed_point, component) = std::llround(earlier_force / fixed_point_unit);
      } else if (storage_.adds) {
        entry(outputs, forces[box].reals, component) = static_cast<Real>(earlier_force);
      }
    }
  }
  for (std::size_t box = 0; box < memory_.size(); ++box) {
    atoms[box].count = std::ssize(memory_[box].numbers);
    memory_[box].inputs.push();
    memory_[box].outputs.push();
  }
}

template <class Real>
AtomResults AtomArrays<Real>::read() {
  AtomResults results{.forces = std::vector<Triple>(all_atoms_),
                      .potentials = std::vector<double>(all_atoms_)};
  for (std::size_t box = 0; box < memory_.size(); ++box) {
    auto& [inputs, outputs, numbers] = memory_[box];
    const Bytes given = inputs.host();
    inputs.pull();
    EXPECT_TRUE(inputs.host() == given) << "the atoms of box " << box << " were written to";
    outputs.pull();
    const auto take = [&](auto* place) {  // and poisons it
      const auto value = static_cast<double>(*on_host(outputs, place));
      std::memset(on_host(outputs, place), 0xff, sizeof *place);
      return value;
    };
    const auto& [reals, adds, fixed_point, scale, potentials] = forces[box];
    for (Index i = 0; i < std::ssize(numbers); ++i) {
      results.potentials[numbers[i]] = take(potentials.data + i * potentials.stride);
      for (int c = 0; c < 3; ++c) {
        const double force =
            storage_.is_fixed_point
                ? take(fixed_point.data + i * fixed_point.stride + c * fixed_point.component_stride) / scale
                : take(reals.data + i * reals.stride + c * reals.component_stride);
        results.forces[numbers[i]][c] = force - (adds ? earlier_force : 0);
      }
    }
    EXPECT_EQ(std::ranges::count(outputs.host(), std::byte{0xff}), std::ssize(outputs.host()))
        << "box " << box << " has results where it has no atoms";
  }
  const auto count = static_cast<int>(all_atoms_);
  MPI_Allreduce(MPI_IN_PLACE, results.forces.data(), 3 * count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  MPI_Allreduce(MPI_IN_PLACE, results.potentials.data(), count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return results;
}

template <class Real>
Simulation<Real>::Simulation(const Context& context, const AtomsProblem& problem, const Options& options,
                             Storage storage)
    : pme(context, problem, options), arrays(arrays_for<Real>(context, pme.problem(), storage)) {}

template class AtomArrays<float>;
template class AtomArrays<double>;
template struct Simulation<float>;
template struct Simulation<double>;

}  // namespace hyfft::test
