#include <algorithm>

#include "apps/pme/domain.hpp"

namespace app {
namespace {

template <class Real>
class HostDomain final : public Domain<Real> {
 public:
  explicit HostDomain(const DomainContents<Real>& contents)
      : contents_(contents),
        charge_(contents.elements),
        potential_(contents.elements),
        forces_(contents.atoms.size()) {}

  [[nodiscard]] hyfft::Stream stream() const override { return nullptr; }
  [[nodiscard]] Real* charge() override { return charge_.data(); }
  [[nodiscard]] Real* potential() override { return potential_.data(); }

  void spread() override {
    std::ranges::fill(charge_, 0);
    with_order(contents_.order, [this](auto order) { this->template spread_all<order()>(); });
  }
  void gather() override {
    with_order(contents_.order, [this](auto order) { this->template gather_all<order()>(); });
  }

  void synchronize() const override {}
  [[nodiscard]] std::vector<Force<Real>> forces() const override { return forces_; }

 private:
  // Runs on one thread, so it needs no atomics and gives the same bits on every run.
  template <int Order>
  void spread_all() {
    for (const Atom<Real>& atom : contents_.atoms) {
      const Stencil<Real, Order> stencil(atom, contents_.mesh);
      for (int z_plane = 0; z_plane < Order; ++z_plane)
        stencil.spread(z_plane, charge_.data(), [](Real* point, Real charge) { *point += charge; });
    }
  }

  template <int Order>
  void gather_all() {
#pragma omp parallel for
    for (std::size_t atom = 0; atom < forces_.size(); ++atom) {
      const Stencil<Real, Order> stencil(contents_.atoms[atom], contents_.mesh);
      forces_[atom] = {};
      for (int z_plane = 0; z_plane < Order; ++z_plane)
        stencil.gather(z_plane, potential_.data(), forces_[atom]);
    }
  }

  DomainContents<Real> contents_;
  std::vector<Real> charge_;
  std::vector<Real> potential_;
  std::vector<Force<Real>> forces_;
};

}  // namespace

template <class Real>
std::unique_ptr<Domain<Real>> make_host_domain(const DomainContents<Real>& contents) {
  return std::make_unique<HostDomain<Real>>(contents);
}

template std::unique_ptr<Domain<float>> make_host_domain(const DomainContents<float>&);
template std::unique_ptr<Domain<double>> make_host_domain(const DomainContents<double>&);

}  // namespace app
