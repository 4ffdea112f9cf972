// Puts together what surrounds the butterflies of a pass: its loader, its storer, and its multipliers.
#pragma once

#include <optional>

#include "kernels/fft/device/array.hpp"
#include "kernels/fft/device/bluestein.hpp"
#include "kernels/fft/device/solve.hpp"
#include "kernels/fft/device/twiddles.hpp"

namespace hyfft::fft {

/// What a pass is given. A pass of a fused launch has the ring in place of one array.
struct Places {
  std::array<ptx::Pointer, roles> arrays{};
  std::array<ptx::Pointer, roles> origins{};
};

class Ends {
 public:
  Ends(const Pass& pass, Places places, const Twiddles& twiddles, ptx::Tables& tables);

  [[nodiscard]] Loader loader() const { return wrap(array(source).loader()); }
  [[nodiscard]] Loader prefetcher() const { return wrap(array(source).prefetcher()); }
  [[nodiscard]] Storer storer() const;
  /// Of the phases that turn, in their order.
  [[nodiscard]] std::vector<Multiplier> list_multipliers() const;

  [[nodiscard]] const std::optional<Solve>& solve() const { return solve_; }

 private:
  [[nodiscard]] Array array(Role role) const;
  [[nodiscard]] Loader wrap(Loader loader) const;
  /// The features of the spectrum's side, which are the same for a loader and a storer.
  template <class End>
  [[nodiscard]] End on_spectrum(End end) const;
  [[nodiscard]] Factor scale() const;

  const PassProblem& problem_;
  Places places_;
  const Twiddles& twiddles_;
  ptx::Tables& tables_;
  std::optional<Bluestein> bluestein_;
  std::optional<Solve> solve_;
};

}  // namespace hyfft::fft
