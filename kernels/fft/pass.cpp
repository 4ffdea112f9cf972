#include "kernels/fft/pass.hpp"

#include <algorithm>
#include <functional>
#include <numbers>
#include <numeric>
#include <span>

namespace hyfft::fft {

namespace {

constexpr int warp = 32;

// The fewest radices, and then the most even ones, the smallest first. None if there are none.
std::vector<int> radices_of(int length, int largest) {
  if (length <= largest) return {length};
  std::vector<int> best;
  for (int radix = 2; radix <= largest; ++radix) {
    std::vector<int> rest = length % radix == 0 ? radices_of(length / radix, radix) : std::vector<int>{};
    if (rest.empty()) continue;
    rest.push_back(radix);
    if (best.empty() || rest.size() < best.size()) best = rest;
  }
  return best;
}

// A butterfly's values are all in registers.
int largest_radix(int real_bytes) { return real_bytes == 4 ? max_radix : max_radix / 2; }

std::complex<double> root(Index k, Index n) {
  return std::complex<double>(std::polar(1.0L, -2 * std::numbers::pi_v<long double> * (k % n) / n));
}

class Maker {
 public:
  explicit Maker(const TileShape& tile) : tile_(tile), recipe_(pass_.recipe) {
    recipe_.kind = tile.kind;
    recipe_.real_bytes = tile.real_bytes;
    recipe_.lane_span = tile.lane_span;
  }

  Pass make(int sign, Index shared_bytes) {
    for (int span = 0; span < max_spans; ++span) add_digits(span);
    // With the slowest span first, the threads that load lie along all of the faster ones.
    std::ranges::stable_sort(steps(), std::greater{},
                             [&](const Step& step) { return recipe_.digits[step.digit].span; });
    for (int number = 0; number < recipe_.step_count; ++number) order_threads(number);
    lay_out_shared_memory();
    choose_threads(shared_bytes);
    add_end_twiddles();
    set_arguments(sign);
    return pass_;
  }

 private:
  // Digits are numbered as they lie in memory, the fastest first. Steps go from a span's slowest digit down.
  void add_digits(int span) {
    const int length = recipe_.lengths[span] = static_cast<int>(tile_.spans[span].extent);
    if (length == 1) return;
    if (span == tile_.lane_span) {
      recipe_.digits[digits_++] = {length, span, 1, 1};
      return;
    }
    // The largest radix loads, in one round. But where a row comes last, it is better at storing.
    std::vector<int> radices = radices_of(length, largest_radix(tile_.real_bytes));
    if (span > 0 || tile_.spans[1].extent == 1) std::ranges::reverse(radices);
    digits_ += static_cast<int>(radices.size());
    int number = digits_;
    int frequency = 1;
    for (const int radix : radices) {
      const int position = length / frequency / radix;
      recipe_.digits[--number] = {radix, span, position, frequency};
      recipe_.steps[recipe_.step_count++] = {number, position == 1 ? none : table_size()};
      for (int k = 1; k < radix && position > 1; ++k) {
        for (int rest = 0; rest < position; ++rest)
          pass_.twiddles.push_back(root(k * rest, radix * position));
      }
      frequency *= radix;
    }
  }

  // Neighbouring threads take neighbours in memory: by position, but in a step that stores, by frequency.
  void order_threads(int number) {
    const std::span order(recipe_.steps[number].order);
    std::iota(order.begin(), order.end(), 0);
    if (number < recipe_.step_count - 1) return;
    std::ranges::sort(order.first(digits_), {}, [&](int digit) {
      return std::pair(recipe_.digits[digit].span, recipe_.digits[digit].frequency);
    });
  }

  // Pads each digit in turn by what leaves the fewest bank conflicts.
  void lay_out_shared_memory() {
    std::array<int, max_digits> padding{};
    const auto cost = [&] {
      int stride = 1;
      for (int number = 0; number < digits_; ++number) {
        recipe_.digits[number].shared = stride + padding[number];
        stride = recipe_.digits[number].shared * recipe_.digits[number].extent;
      }
      recipe_.shared_elements = stride;
      constexpr double weight_of_size = 4;  // a quarter more memory is as bad as one step at half speed
      return count_conflicts() + weight_of_size * stride / elements();
    };
    for (int round = 0; round < 2; ++round) {
      for (int number = 1; number < digits_; ++number) {
        std::pair best{cost(), padding[number]};
        for (padding[number] = 0; padding[number] < warp / 2; ++padding[number])
          best = std::min(best, {cost(), padding[number]});
        padding[number] = best.second;
      }
    }
    cost();
  }

  // How many turns an access takes, averaged over the first threads and summed over the steps.
  [[nodiscard]] double count_conflicts() const {
    constexpr int groups = 8;
    const int banks = 128 / (2 * tile_.real_bytes);  // in elements; as many threads are served at once
    int turns = 0;
    for (const Step& step : steps()) {
      const int items = elements() / recipe_.digits[step.digit].extent;
      for (int group = 0; group < groups; ++group) {
        std::array<int, warp> hits{};
        for (int item = group * banks; item < std::min(items, (group + 1) * banks); ++item)
          ++hits[slot_of(step, item) % banks];
        turns += std::ranges::max(hits);
      }
    }
    return static_cast<double>(turns) / groups;
  }

  [[nodiscard]] int slot_of(const Step& step, int item) const {
    int slot = 0;
    for (const int number : step.order) {
      if (number == step.digit) continue;
      slot += item % recipe_.digits[number].extent * recipe_.digits[number].shared;
      item /= recipe_.digits[number].extent;
    }
    return slot;
  }

  void choose_threads(Index shared_bytes) {
    constexpr int registers = 1 << 16;
    int largest = 0;
    for (const Step& step : steps()) {
      largest = std::max(largest, recipe_.digits[step.digit].extent);
    }
    const int per_thread =
        largest * tile_.real_bytes / 2 + (largest > 20 ? 48 : 32);  // a butterfly, and indices
    const int most = std::min(1024, registers / per_thread / (4 * warp) * (4 * warp));
    const Index items = elements() / largest;
    recipe_.threads = static_cast<int>(divide_up(divide_up(items, divide_up(items, most)), warp) * warp);
    const Index by_memory = shared_bytes / (pass_.shared_bytes() + reserved_shared_bytes);
    recipe_.blocks_per_multiprocessor =
        static_cast<int>(std::clamp<Index>(std::min<Index>(by_memory, most / recipe_.threads), 1, 16));
    // Few blocks of few threads cannot hide each other's loads. But short runs would prefetch too much.
    const int blocks = recipe_.blocks_per_multiprocessor;
    const bool are_few = blocks == 1 || (blocks == 2 && tile_.lane_span == 0 && recipe_.threads < 512);
    recipe_.prefetches = are_few && recipe_.lengths[0] * 2 * tile_.real_bytes >= 128 ? 1 : 0;
  }

  void add_end_twiddles() {
    if (tile_.is_split) {
      recipe_.split_twiddles = table_size();
      const Index others = tile_.loops[0].extent;
      for (Index j = 0; j < others; ++j) {
        for (Index k = 0; k < recipe_.lengths[1]; ++k)
          pass_.twiddles.push_back(root(j * k, others * recipe_.lengths[1]));
      }
    }
    if (tile_.kind == complex_to_complex) return;
    recipe_.untangle_twiddles = table_size();
    for (int k = 0; k <= recipe_.lengths[0] / 2; ++k)
      pass_.twiddles.push_back(root(k, 2 * recipe_.lengths[0]));
  }

  void set_arguments(int sign) {
    Arguments& arguments = pass_.arguments;
    arguments.sign = sign;
    for (int span = 0; span < max_spans; ++span) {
      arguments.load_strides[span] = static_cast<unsigned>(tile_.spans[span].load_stride);
      arguments.store_strides[span] = static_cast<unsigned>(tile_.spans[span].store_stride);
    }
    for (std::size_t i = 0; i < tile_.loops.size(); ++i) {
      const Loop& loop = tile_.loops[i];
      const Index group = i == 0 && tile_.lane_span != none ? recipe_.lengths[tile_.lane_span] : 1;
      arguments.loops[i] = {loop.load_stride * group, loop.store_stride * group};
      arguments.loop_extents[i] = static_cast<unsigned>(divide_up(loop.extent, group));
    }
    if (tile_.lane_span != none) arguments.lanes = static_cast<int>(tile_.loops[0].extent);
  }

  [[nodiscard]] std::span<Step> steps() const { return std::span(recipe_.steps).first(recipe_.step_count); }
  [[nodiscard]] int elements() const { return recipe_.lengths[0] * recipe_.lengths[1] * recipe_.lengths[2]; }
  [[nodiscard]] int table_size() const { return static_cast<int>(pass_.twiddles.size()); }

  const TileShape& tile_;
  Pass pass_;
  Recipe& recipe_;
  int digits_ = 0;
};

}  // namespace

bool is_smooth(Index length) {
  for (const Index prime : {2, 3, 5, 7, 11, 13}) {
    while (length % prime == 0) length /= prime;
  }
  return length == 1;
}

int count_steps(Index length, int real_bytes) {
  return length == 1
             ? 0
             : static_cast<int>(radices_of(static_cast<int>(length), largest_radix(real_bytes)).size());
}

Pass make_pass(const TileShape& tile, int sign, Index shared_bytes) {
  return Maker(tile).make(sign, shared_bytes);
}

}  // namespace hyfft::fft
