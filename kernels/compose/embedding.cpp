#include "kernels/compose/embedding.hpp"

#include <algorithm>

namespace hyfft {
namespace {

WeightedSum only(Index index, std::complex<double> weight = 1) { return {{{index, weight}, {index, 0}}}; }

// Makhoul's order: the even points, and then the odd ones backwards.
Index point_at(Index place, Index n) { return 2 * place < n ? 2 * place : 2 * (n - place) - 1; }
Index place_of(Index point, Index n) { return point % 2 == 0 ? point / 2 : n - 1 - point / 2; }

Embedding cosine_1(Index n) {
  const Index period = 2 * (n - 1);
  return {period, [=](Index m) { return only(std::min(m, period - m)); }, [](Index k) { return only(k); }};
}

Embedding sine_1(Index n) {
  const Index period = 2 * (n + 1);
  return {period,
          [=](Index m) {
            if (m % (n + 1) == 0) return only(0, 0);
            return m <= n ? only(m - 1) : only(period - m - 1, -1);
          },
          [](Index k) { return only(k + 1, {0, 1}); }};
}

Embedding cosine_2(Index n) {
  return {n, [=](Index m) { return only(point_at(m, n)); },
          [=](Index k) {
            return WeightedSum{{{k, root_of_unity(k, 4 * n)}, {(n - k) % n, root_of_unity(-k, 4 * n)}}};
          }};
}

Embedding cosine_3(Index n) {
  return {n,
          [=](Index k) {
            if (k == 0) return only(0);
            return WeightedSum{{{k, root_of_unity(k, 4 * n)}, {n - k, root_of_unity(k - n, 4 * n)}}};
          },
          [=](Index j) { return only(place_of(j, n)); }};
}

Embedding cosine_4(Index n) {
  return {n, [=](Index m) { return only(point_at(m, n), root_of_unity(2 * m < n ? m : m + n, 2 * n)); },
          [=](Index k) {
            return WeightedSum{
                {{k, root_of_unity(2 * k + 1, 8 * n)}, {n - 1 - k, root_of_unity(-2 * k - 1, 8 * n)}}};
          }};
}

// A sine transform is the cosine transform with alternating signs on one side, and the other side reversed.
Embedding alternate_and_reverse(const Embedding& cosine) {
  return {cosine.period,
          [cosine](Index m) {
            WeightedSum weighted_sum = cosine.before(m);
            for (auto& [index, weight] : weighted_sum) weight *= index % 2 == 0 ? 1 : -1;
            return weighted_sum;
          },
          [cosine](Index k) { return cosine.after(cosine.period - 1 - k); }};
}

Embedding reverse_and_alternate(const Embedding& cosine) {
  return {cosine.period,
          [cosine](Index k) {
            WeightedSum weighted_sum = cosine.before(k);
            for (auto& [index, weight] : weighted_sum) index = cosine.period - 1 - index;
            return weighted_sum;
          },
          [cosine](Index j) {
            WeightedSum weighted_sum = cosine.after(j);
            for (auto& [index, weight] : weighted_sum) weight *= j % 2 == 0 ? 1 : -1;
            return weighted_sum;
          }};
}

}  // namespace

Embedding embed(Kind kind, Index n) {
  switch (kind) {
    case Kind::dct1: return cosine_1(n);
    case Kind::dct2: return cosine_2(n);
    case Kind::dct3: return cosine_3(n);
    case Kind::dct4: return cosine_4(n);
    case Kind::dst1: return sine_1(n);
    case Kind::dst2: return alternate_and_reverse(cosine_2(n));
    case Kind::dst3: return reverse_and_alternate(cosine_3(n));
    case Kind::dst4: return alternate_and_reverse(cosine_4(n));
    default: return {};
  }
}

}  // namespace hyfft
