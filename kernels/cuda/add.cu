// Adds ghost cells to their owners in one launch, although several may belong to one cell. The thread of the
// first term that covers a cell adds all of them, in their order, so the sums need no atomics.
#include <algorithm>
#include <cstdint>

#include "kernels/cuda/check.hpp"
#include "kernels/cuda/kernels.hpp"
#include "kernels/cuda/launch.cuh"

namespace hyfft::cuda {
namespace {

constexpr int block_threads = 256;
constexpr int most_terms = 32;  // of a launch; a box has 26 neighbours

/// Its dimensions are in the order of the store's strides, and its strides count reals.
struct Term {
  const void* load;
  void* store;
  Index load_strides[dimensions];
  std::uint32_t lower[dimensions];  // modulo 2^32, which is more than the array's extent
  std::uint32_t extents[dimensions];
  std::uint32_t first_block;
  std::uint32_t overlapping;  // a bit for each term that has a cell in common with it, itself included
};

struct Terms {
  Term list[most_terms];
  Index store_strides[dimensions];
  int count;
  int reals;  // in an element
};

template <class Real>
__global__ __launch_bounds__(block_threads) void add(const __grid_constant__ Terms terms) {
  int own = terms.count - 1;
  while (terms.list[own].first_block > blockIdx.x) --own;
  const Term& term = terms.list[own];

  Index rest = Index{blockIdx.x - term.first_block} * block_threads + threadIdx.x;
  const int component = static_cast<int>(rest & (terms.reals - 1));
  rest >>= terms.reals - 1;
  Real* cell = static_cast<Real*>(term.store) + component;
  std::uint32_t point[dimensions];
  for (int i = dimensions - 1; i >= 0; --i) {
    const auto index = static_cast<std::uint32_t>(rest % term.extents[i]);
    rest /= term.extents[i];
    point[i] = term.lower[i] + index;
    cell += index * terms.store_strides[i];
  }
  if (rest > 0) return;

  await_earlier_kernel();
  Real sum = *cell;
  for (int number = 0; number < terms.count; ++number) {
    if ((term.overlapping >> number & 1U) == 0) continue;
    const Term& other = terms.list[number];
    bool covers = true;
    Index offset = component;
    for (int i = 0; i < dimensions; ++i) {
      const std::uint32_t index = point[i] - other.lower[i];
      covers = covers && index < other.extents[i];
      offset += index * other.load_strides[i];
    }
    if (covers && number < own) return;
    if (covers) sum += static_cast<const Real*>(other.load)[offset];
  }
  *cell = sum;
}

template <class Real>
class Add final : public Kernel {
 public:
  explicit Add(const AddShape& shape) : start_(load_for_early_start(add<Real>)) {
    for (std::size_t first = 0; first < shape.terms.size(); first += most_terms)
      launches_.push_back(make_launch(shape, first));
  }

  [[nodiscard]] std::string name() const override { return "add"; }
  void run(LaunchTarget target, const Operands& operands) override {
    std::size_t operand = 0;
    for (auto& [terms, blocks] : launches_) {
      for (int i = 0; i < terms.count; ++i, ++operand) {
        terms.list[i].load = operands.loads[operand].pointer;
        terms.list[i].store = operands.stores[operand].pointer;
      }
      check(launch_kernel(start_, add<Real>, blocks, block_threads, target, terms), "adding ghost cells");
    }
  }

 private:
  struct Launch {
    Terms terms;
    unsigned blocks;
  };

  static Launch make_launch(const AddShape& shape, std::size_t first) {
    Order order = c_order;
    std::sort(order.begin(), order.end(),
              [&](int a, int b) { return shape.store_strides[a] > shape.store_strides[b]; });
    Launch launch{};
    Terms& terms = launch.terms;
    terms.count = static_cast<int>(std::min<std::size_t>(shape.terms.size() - first, most_terms));
    terms.reals = reals_in(shape.element);
    for (int i = 0; i < dimensions; ++i) terms.store_strides[i] = shape.store_strides[order[i]] * terms.reals;
    for (int number = 0; number < terms.count; ++number) {
      const auto& [box, load_strides] = shape.terms[first + number];
      Term& term = terms.list[number];
      for (int i = 0; i < dimensions; ++i) {
        term.load_strides[i] = load_strides[order[i]] * terms.reals;
        term.lower[i] = static_cast<std::uint32_t>(box.lower[order[i]]);
        term.extents[i] = static_cast<std::uint32_t>(box.extent(order[i]));
      }
      for (int other = 0; other < terms.count; ++other) {
        if (!intersect(box, shape.terms[first + other].store).empty()) term.overlapping |= 1U << other;
      }
      term.first_block = launch.blocks;
      launch.blocks += static_cast<unsigned>(divide_up(box.volume() * terms.reals, block_threads));
    }
    return launch;
  }

  Start start_;
  std::vector<Launch> launches_;
};

}  // namespace

std::unique_ptr<Kernel> make_add(const AddShape& shape) {
  return make_in_precision<Add>(shape.element, shape);
}

}  // namespace hyfft::cuda
