#include "kernels/fft/device/ends.hpp"

#include <utility>

#include "kernels/fft/device/hermitian.hpp"
#include "kernels/fft/device/padding.hpp"
#include "kernels/fft/device/parameters.hpp"
#include "kernels/fft/device/pruning.hpp"
#include "kernels/fft/device/real_to_real.hpp"

namespace hyfft::fft {

Ends::Ends(const Pass& pass, Places places, const Twiddles& twiddles, ptx::Tables& tables)
    : problem_(pass.problem), places_(std::move(places)), twiddles_(twiddles), tables_(tables) {
  const Digit& first = pass.design.digits[0];
  if (problem_.needs_bluestein) bluestein_.emplace(problem_, Index{first.radix} * first.position, tables);
  if (problem_.solve)
    solve_.emplace(pass, tables,
                   problem_.arrays[multiplier].reals > 0 ? array(multiplier).loader() : Loader());
}

Array Ends::array(Role role) const {
  return {problem_, role, places_.arrays[role], places_.origins[role], tables_};
}

template <class End>
End Ends::on_spectrum(End end) const {
  end = pruned(problem_, end);
  if (problem_.has_split_twiddles()) end = times(twiddles_.of_split(), end);
  if (problem_.four_step_length != 0) end = times(four_step_twiddles(problem_), end);
  return problem_.halved != none && !bluestein_ ? halved(problem_, end) : end;
}

// A cosine or sine transform has its field first going forward, whichever way its butterflies run.
Loader Ends::wrap(Loader loader) const {
  if (problem_.real_to_real)
    return real_to_real(
        problem_, tables_,
        problem_.direction == Direction::backward ? pruned(problem_, loader) : padded(problem_, loader));
  loader = problem_.flow == Flow::reversed ? on_spectrum(loader) : padded(problem_, loader);
  return bluestein_ ? bluestein_->chirped(loader) : loader;
}

Storer Ends::storer() const {
  Storer storer = array(target).storer();
  if (problem_.real_to_real) {
    storer = real_to_real(
        problem_, tables_,
        problem_.direction == Direction::forward ? pruned(problem_, storer) : padded(problem_, storer));
  } else {
    storer = problem_.flow == Flow::onward ? on_spectrum(storer) : padded(problem_, storer);
  }
  if (bluestein_) storer = bluestein_->chirped(storer);
  return problem_.scales && problem_.flow != Flow::there_and_back ? times(scale(), storer) : storer;
}

std::vector<Multiplier> Ends::list_multipliers() const {
  if (problem_.flow != Flow::there_and_back) {
    if (bluestein_) return {bluestein_->filter(problem_.direction)};
    return {};
  }
  const Loader table = pruned(problem_, array(multiplier).loader());
  const Multiplier own =
      solve_ ? solve_->multiplier() : multiplier_of(problem_.scales ? times(scale(), table) : table);
  if (!bluestein_) return {own};
  return {bluestein_->filter(Direction::forward), bluestein_->between_transforms(own),
          bluestein_->filter(Direction::backward)};
}

Factor Ends::scale() const {
  const Index offset = problem_.real_bytes == 4 ? offsetof(Parameters, scale_in_single)
                                                : offsetof(Parameters, scale_in_double);
  return [=](const Point& /*point*/) { return load_element(ptx::parameter_at(offset), 1); };
}

}  // namespace hyfft::fft
