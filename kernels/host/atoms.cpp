// Spreading charges and gathering forces, as threaded loops over the tiles.
#include <algorithm>
#include <array>
#include <utility>

#include "base/threads.hpp"
#include "kernels/host/kernels.hpp"
#include "kernels/pme/gather.hpp"
#include "kernels/pme/spread.hpp"

namespace hyfft::host {
namespace {

bool is_worth_threads(const MeshShape& shape, const Operands& operands) {
  constexpr Index points_per_atom = 64;
  return shape.stored().volume() + points_per_atom * operands.atoms.atoms.count >= threaded_elements;
}

template <class Real>
void sort_atoms(const pme::AtomSorter<Real>& sorter, bool has_threads) {
  parallel_for(sorter.atoms(), has_threads, [&](Index atom) { sorter.count(static_cast<unsigned>(atom)); });
  unsigned allotted = 0;
  for (unsigned bin = 0; bin < sorter.count_bins(); ++bin) {
    const unsigned count = sorter.bins.count_of(bin);
    sorter.allot(bin, {std::exchange(allotted, allotted + count), count});
  }
  parallel_for(sorter.atoms(), has_threads, [&](Index atom) { sorter.place(static_cast<unsigned>(atom)); });
}

template <class Real, int Order>
void spread_on_tile(const pme::Mesh& mesh, const pme::Bins<Real>& bins, const pme::MeshTile& tile,
                    Real* array) {
  const auto for_each_atom = [&](const auto& visit) {
    for (int number = 0; number < pme::reaching_bins; ++number) {
      const auto [bin, shifts] = find_reaching_bin(mesh, bins, tile, number);
      for (unsigned i = 0; i < bin.count; ++i) visit(bins.atoms[bin.first + i], shifts);
    }
  };
  Real largest = 0;
  unsigned count = 0;
  for_each_atom([&](const pme::BinnedAtom<Real>& atom, const std::int8_t* /*shifts*/) {
    largest = std::max(largest, std::abs(atom.charge));
    ++count;
  });
  const pme::FixedPoint<Real> fixed_point(pme::FixedPoint<Real>::exponent_of(largest), count);

  std::array<std::int64_t, pme::sum_places> sums{};
  for_each_atom([&](const pme::BinnedAtom<Real>& atom, const std::int8_t* shifts) {
    if (!fixed_point.is_finite()) return;
    pme::ClippedStencil<Real, Order>(atom, shifts, 0)
        .spread(fixed_point.from_charge(atom.charge), tile.extents[0], sums.data(),
                [](std::int64_t* sum, std::int64_t term) { *sum += term; });
  });

  for (int x = 0; x < tile.extents[0]; ++x) {
    for (int y = 0; y < tile.extents[1]; ++y) {
      Real* row =
          array + mesh.axes[0].offset_of(tile.lower[0] + x) + mesh.axes[1].offset_of(tile.lower[1] + y);
      const std::int64_t* of_row = &sums[pme::sum_place(0, x) + pme::sum_place(1, y)];
      for (int z = 0; z < tile.extents[2]; ++z)
        row[tile.lower[2] + z] = fixed_point.to_charge(of_row[pme::sum_place(2, z)]);
    }
  }
}

template <class Real>
class Spread final : public Kernel {
 public:
  explicit Spread(const MeshShape& shape) : shape_(shape) {}

  [[nodiscard]] std::string name() const override { return "spread"; }
  void run(LaunchTarget /*target*/, const Operands& operands) override {
    const pme::AtomSorter<Real> sorter(shape_, operands);
    const bool has_threads = is_worth_threads(shape_, operands);
    sort_atoms(sorter, has_threads);
    const auto spread =
        pme::with_order(shape_.order, [](auto order) { return &spread_on_tile<Real, order>; });
    parallel_for(sorter.mesh.tiles(), has_threads, [&](Index tile) {
      spread(sorter.mesh, sorter.bins, sorter.mesh.tile(static_cast<int>(tile)),
             operands.stores[0].as<Real>());
    });
  }

 private:
  MeshShape shape_;
};

template <class Real>
class Gather final : public Kernel {
 public:
  explicit Gather(const MeshShape& shape) : shape_(shape) {}

  [[nodiscard]] std::string name() const override { return "gather"; }
  void run(LaunchTarget /*target*/, const Operands& operands) override {
    pme::with_order(shape_.order, [&](auto order) {
      const pme::ForceGatherer<Real, order> gatherer(shape_, operands);
      parallel_for(gatherer.mesh.tiles(), is_worth_threads(shape_, operands), [&](Index number) {
        const pme::MeshTile tile = gatherer.mesh.tile(static_cast<int>(number));
        const pme::Bin bin = gatherer.bins.of_tile(static_cast<int>(number));
        for (unsigned i = 0; i < bin.count; ++i) gatherer.gather_from_array(bin.first + i, tile);
      });
    });
  }

 private:
  MeshShape shape_;
};

}  // namespace

std::unique_ptr<Kernel> make_spread(const MeshShape& shape) {
  return make_in_precision<Spread>(shape.element, shape);
}

std::unique_ptr<Kernel> make_gather(const MeshShape& shape) {
  return make_in_precision<Gather>(shape.element, shape);
}

}  // namespace hyfft::host
