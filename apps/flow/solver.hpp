// A pseudo-spectral solver of the incompressible Navier-Stokes equations in a periodic cube of side 2 pi.
#pragma once

#include <complex>
#include <functional>
#include <memory>

#include "apps/bench/baselines/harness.hpp"
#include "apps/common/commands.hpp"
#include "apps/flow/pointwise.hpp"

namespace app {

/// The means of |u|^2 / 2 and of |curl u|^2 / 2 over the cube.
struct Diagnostics {
  double energy;
  double enstrophy;
};

/// It starts from the Taylor-Green vortex. Its functions are collective.
template <class Real>
class FlowSolver {
 public:
  FlowSolver(const hyfft::Context& context, const FlowRequest& request);

  /// Enqueues a step. In each of its four substeps, `end_stage` gets the name of each stage as it is
  /// enqueued.
  void step(double dt, const std::function<void(const char*)>& end_stage);

  /// Waits for this rank's devices.
  void synchronize() const { harness_->synchronize(); }

  [[nodiscard]] Diagnostics diagnose();

  /// Ends the simulation, and gives the velocity's three components on the grid.
  [[nodiscard]] const hyfft::Field<Real>& finish() &&;

 private:
  using Spectrum = hyfft::Field<std::complex<Real>>;

  void form_stress();
  void advance(const Substep& substep, double dt);
  [[nodiscard]] double mean_square(bool is_enstrophy);

  /// Launches pointwise work on every mode. `make_work` makes it from a part's number and its modes.
  template <class MakeWork>
  void for_each_mode(MakeWork make_work);

  Index size_;
  double viscosity_;
  hyfft::Plan<Real> velocity_plan_;
  hyfft::Plan<Real> stress_plan_;
  std::unique_ptr<Harness> harness_ = make_harness(velocity_plan_.devices());
  hyfft::Field<Real> velocity_field_ = velocity_plan_.make_field();
  hyfft::Field<Real> stress_field_ = stress_plan_.make_field();
  Spectrum stress_ = stress_plan_.make_spectrum();
  Spectrum velocity_ = velocity_plan_.make_spectrum();  // these three are as in `Advance`
  Spectrum sum_ = velocity_plan_.make_spectrum();
  Spectrum trial_ = velocity_plan_.make_spectrum();
};

}  // namespace app
