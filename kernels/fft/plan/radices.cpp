#include "kernels/fft/plan/radices.hpp"

#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>

#include "kernels/fft/device/bluestein.hpp"

namespace hyfft::fft {
namespace {

using Radices = std::vector<int>;

/// The radices of the slow span and of the fast one, in the order of their steps. A pass of one span has only
/// the first.
struct Factorization {
  std::array<Radices, 2> radices{};
  bool shares_step = false;  ///< the last radix of the first span and the first of the second do

  bool operator==(const Factorization&) const = default;

  [[nodiscard]] int count_steps() const {
    return static_cast<int>(radices[0].size() + radices[1].size()) - (shares_step ? 1 : 0);
  }
};

/// Whether so many radices of at most `largest` make the length. If so, the most even ones are appended, the
/// smallest first.
bool add_radices(int length, int count, int largest, Radices& radices) {
  if (count == 0) return length == 1;
  for (int radix = 2; radix <= largest; ++radix) {
    if (length % radix != 0 || !add_radices(length / radix, count - 1, radix, radices)) continue;
    radices.push_back(radix);
    return true;
  }
  return false;
}

Radices fewest_radices(int length, int largest) {
  largest = std::max(largest, static_cast<int>(largest_prime_factor(length)));
  Radices radices;
  for (int count = 0; !add_radices(length, count, largest, radices);) ++count;
  return radices;
}

// The largest radix comes first, so that the tile is loaded in one round.
Radices first_span_radices(int length, int largest, bool is_real) {
  int real = 1;
  for (int radix = 2; is_real && radix <= 2 * largest; ++radix) real = length % radix == 0 ? radix : real;
  Radices radices = fewest_radices(length / real, largest);
  if (real > 1) radices.push_back(real);
  std::ranges::reverse(radices);
  return radices;
}

// In the second span the largest radix comes last, where it does better at storing. A step that has a factor
// of each span is taken if it saves a step.
Factorization factorize(int slow, int fast, int largest, bool is_real) {
  Factorization best{{first_span_radices(slow, largest, is_real), fewest_radices(fast, largest)}};
  int least_widest = 0;
  for (int last = 2; last <= std::min(slow, 2 * largest) && fast > 1; ++last) {
    if (slow % last != 0) continue;
    const int kept = is_real && last == slow ? last / 2 + 1 : last;
    for (int first = 2; kept * first <= largest + (kept < last ? first : 0); ++first) {
      if (fast % first != 0) continue;
      Factorization shared{
          {first_span_radices(slow / last, largest, is_real), fewest_radices(fast / first, largest)}, true};
      int widest = kept * first;
      for (const Radices& radices : shared.radices)
        widest = std::max(widest, radices.empty() ? 0 : std::ranges::max(radices));
      shared.radices[0].push_back(last);
      shared.radices[1].insert(shared.radices[1].begin(), first);
      if (std::pair(shared.count_steps(), widest) >= std::pair(best.count_steps(), least_widest)) continue;
      best = std::move(shared);
      least_widest = widest;
    }
  }
  return best;
}

// Rows lie in shared memory in runs as long as their last radix. Padding cures the bank conflicts only if
// that is odd or a multiple of the banks. This returns the factorization with such a last radix, if that
// takes no more steps.
std::optional<Factorization> ending_with(int last, Factorization factorization, int largest, bool is_real) {
  const bool is_first = factorization.radices[1].empty();
  Radices& radices = factorization.radices[is_first ? 0 : 1];
  const auto fixed = static_cast<std::size_t>(is_first ? is_real : factorization.shares_step);
  const int length =
      std::accumulate(radices.begin() + static_cast<Index>(fixed), radices.end(), 1, std::multiplies());
  Radices others;
  if (radices.size() < fixed + 2 || length % last != 0 || last > largest ||
      !add_radices(length / last, static_cast<int>(radices.size() - fixed - 1), largest, others))
    return std::nullopt;
  radices.resize(fixed);
  radices.insert(radices.end(), others.rbegin(), others.rend());
  radices.push_back(last);
  return factorization;
}

Design make_design(const PassProblem& problem, const Factorization& factorization, bool is_real) {
  Design design;
  for (std::size_t i = 0; i < problem.spans.size(); ++i) {
    int position = 1;
    for (const int radix : factorization.radices[i]) position *= radix;
    for (int frequency = 1; const int radix : factorization.radices[i]) {
      const int number = design.digits.size();
      if (factorization.shares_step && i == 1 && frequency == 1) {
        ++design.steps.back().end;
      } else {
        design.steps.push_back({number, number + 1});
      }
      design.digits.push_back({.dimension = problem.spans[problem.spans.size() - 1 - i],
                               .radix = radix,
                               .extent = is_real && number == 0 ? radix / 2 + 1 : radix,
                               .position = position /= radix,
                               .frequency = frequency});
      frequency *= radix;
    }
  }
  design.digits.push_back({.dimension = problem.columns.empty() ? none : problem.columns.front()});
  return design;
}

/// Of the slow span. Bluestein's algorithm may take any length that is long enough.
std::vector<int> list_lengths(const PassProblem& problem) {
  if (!problem.needs_bluestein) return {static_cast<int>(problem.length(problem.spans.back()))};
  constexpr std::size_t choices = 6;
  std::vector<int> lengths;
  for (Index length = round_up(Bluestein::least_length(problem), 4); lengths.size() < choices; length += 4) {
    if (largest_prime_factor(length) <= 7) lengths.push_back(static_cast<int>(length));
  }
  return lengths;
}

}  // namespace

std::vector<Design> list_factorizations(const PassProblem& problem, int radix_limit, bool is_thorough) {
  const bool is_real = problem.halved != none && !problem.needs_bluestein;
  const int fast = problem.spans.size() == 1 ? 1 : static_cast<int>(problem.length(problem.spans[0]));
  std::vector<Factorization> seen;
  std::vector<Design> designs;
  const auto add = [&](const std::optional<Factorization>& factorization) {
    if (!factorization || std::ranges::count(seen, *factorization) > 0) return;
    const int steps = factorization->count_steps();
    if (steps <= max_steps && (steps > 1 || !problem.needs_bluestein))
      designs.push_back(make_design(problem, *factorization, is_real));
    seen.push_back(*factorization);
  };
  const int banks = 64 / problem.real_bytes;  // in elements
  for (const int slow : list_lengths(problem)) {
    for (const int largest : {2, 4, 8, 12, 16, 20, 24, 32, 48, 64}) {
      if (largest > largest_radix(problem.real_bytes) || (largest > radix_limit && !problem.needs_bluestein))
        break;
      // The smallest radices are for short rows, which a thread alone would load in scattered pieces.
      if (largest < 8 && slow * fast > 4 * largest * largest) continue;
      if (!is_thorough && largest != 16 && largest != 32) continue;
      const Factorization plain = factorize(slow, fast, largest, is_real);
      add(plain);
      const int last = plain.radices[fast > 1 ? 1 : 0].back();
      if (!is_thorough || !problem.has_rows() || last % 2 == 1 || last % banks == 0) continue;
      for (const int other : {banks, 7, 9, 15, 21, 25, 27}) add(ending_with(other, plain, largest, is_real));
    }
  }
  return designs;
}

}  // namespace hyfft::fft
