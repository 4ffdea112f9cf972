#include "tests/support/steps.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>
#include <random>
#include <ranges>
#include <stdexcept>
#include <utility>

#include "kernels/fft/choice.hpp"
#include "tests/support/reference.hpp"

namespace hyfft::test {
namespace {

Box box_of(const Block& block) {
  return {{block.lower[0], block.lower[1], block.lower[2]}, {block.upper[0], block.upper[1], block.upper[2]}};
}

// The sum over one axis of length n, by its definition. Going to reals, a mode also stands for its mirror
// image.
Grid sum_along(const Grid& grid, int axis, Index n, Index kept, Direction direction, bool gives_reals) {
  std::vector<Precise> roots;
  roots.reserve(n);
  for (Index k = 0; k < n; ++k)
    roots.push_back(std::polar(
        1.0L, (direction == Direction::forward ? -2 : 2) * std::numbers::pi_v<long double> * k / n));
  Index3 size = grid.size;
  size[axis] = kept;
  Grid result(size);
  for_each_point({{}, size}, [&](const Index3& point) {
    for (Index3 from = point; const Index j : std::views::iota(Index{0}, grid.size[axis])) {
      from[axis] = j;
      const Precise term = grid[from] * roots[j * point[axis] % n];
      result[point] += gives_reals ? term.real() * (j == 0 || 2 * j == n ? 1 : 2) : term;
    }
  });
  return result;
}

Grid transform(Grid grid, const StepShape& shape, Direction direction) {
  const bool is_forward = direction == Direction::forward;
  for (int axis = 0; axis < grid_axes; ++axis) {
    if (!shape.axes[axis]) continue;
    grid =
        sum_along(grid, axis, shape.size[axis], is_forward ? shape.spectrum().extent(axis) : shape.size[axis],
                  direction, !is_forward && shape.halves() && axis == halved_axis);
  }
  return grid;
}

/// The memory of one piece, which is NaN wherever the piece is not. The fields of a batch are multiples of
/// one grid.
template <class Real>
struct Stored {
  Piece piece;
  Index reals;
  Real* data;

  template <class Visit>
  void for_each(Visit visit) const {
    const Layout layout{box_of(piece.box), {}, {piece.strides[0], piece.strides[1], piece.strides[2]}};
    for (Index field = 0; field < piece.box.extent(batch_axis); ++field) {
      for_each_point(layout.box, [&](const Index3& point) {
        visit(point, data + (field * piece.strides[batch_axis] + layout.offset(point)) * reals,
              std::ldexp(1.0L, -static_cast<int>(field)));
      });
    }
  }
  void fill(const Grid& grid) const {
    for_each([&](const Index3& point, Real* value, long double factor) {
      value[reals - 1] = static_cast<Real>(factor * grid[point].imag());
      value[0] = static_cast<Real>(factor * grid[point].real());
    });
  }
  [[nodiscard]] long double take_squared_error(const Grid& expected, double scale) const {
    long double sum = 0;
    for_each([&](const Index3& point, Real* value, long double factor) {
      sum += std::norm(Precise(value[0], reals == 2 ? value[1] : 0) - factor * scale * expected[point]);
      std::fill_n(value, reals, NAN);
    });
    return sum;
  }
};

template <class Real>
void expect_right_in(const StepShape& shape, Index scratch_bytes, const Runner& run) {
  const auto room_for = [](const Piece& piece) {
    Index room = 4;
    for (int axis = 0; axis < dimensions; ++axis)
      room += 2 * (piece.box.extent(axis) - 1) * piece.strides[axis];
    return room + 4;
  };
  const Piece table{shape.table(), dense_strides(shape.table(), shape.order)};
  const Index scratch = divide_up(scratch_bytes, 2 * sizeof(Real)) * 2;
  Index total = scratch + std::ssize(shape.multipliers) * room_for(table);
  for (const Pieces* side : {&shape.load, &shape.store}) {
    for (const Piece& piece : side->list) total += room_for(piece);
  }
  std::vector<Real> memory(total, NAN);
  Real* unused = memory.data() + scratch;
  Operands operands{.scratch = {reinterpret_cast<std::byte*>(memory.data())}};
  const auto add = [&](std::vector<Address>& list, const Piece& piece, Element element,
                       Real* shared = nullptr) {
    const Index reals = is_real(element) ? 1 : 2;
    Real* data = shared != nullptr
                     ? shared
                     : std::exchange(unused, unused + room_for(piece)) + (shape.in_place ? 2 : reals);
    list.push_back({reinterpret_cast<std::byte*>(data)});
    return Stored<Real>{piece, reals, data};
  };

  const bool loads_reals = is_real(shape.load.element);
  const Grid input =
      random_grid(box_of(loads_reals ? Block{{}, shape.size} : shape.spectrum()).upper, loads_reals, 1);
  std::vector<Stored<Real>> loads;
  for (const Piece& piece : shape.load.list)
    loads.emplace_back(add(operands.loads, piece, shape.load.element)).fill(input);
  std::vector<Stored<Real>> tables;
  std::vector<Grid> expected{transform(input, shape, shape.direction)};
  for (const Element element : shape.multipliers) {
    Grid product =
        random_grid(expected[0].size, is_real(element), static_cast<unsigned>(expected.size()) + 1);
    tables.emplace_back(add(operands.loads, table, element)).fill(product);
    std::ranges::transform(product.values, expected[0].values, product.values.begin(), std::multiplies{});
    expected.push_back(transform(product, shape, Direction::backward));
  }
  std::vector<Stored<Real>> stores;
  stores.reserve(shape.store.list.size());
  for (const Piece& piece : shape.store.list)
    stores.push_back(add(operands.stores, piece, shape.store.element,
                         shape.in_place && stores.empty() ? loads[0].data : nullptr));

  run(operands, std::as_writable_bytes(std::span(memory)));

  for (std::size_t i = 0; i < stores.size(); ++i) {
    const Grid& wanted = expected[shape.multipliers.empty() ? 0 : i + 1];
    long double squares = 0;
    for (const Precise value : wanted.values) squares += std::norm(value * Precise(shape.scale));
    EXPECT_LE(std::sqrt(stores[i].take_squared_error(wanted, shape.scale) / squares),
              sizeof(Real) == 4 ? 4e-7 : 8e-16);
  }
  for (const Stored<Real>& load : loads) {
    const long double change = load.take_squared_error(input, 1);
    EXPECT_TRUE(shape.load.is_workspace || change == 0) << "the load was changed";
  }
  for (const Stored<Real>& one : tables)
    one.for_each([&](const Index3& /*point*/, Real* value, long double /*factor*/) {
      std::fill_n(value, one.reals, NAN);
    });
  EXPECT_TRUE(std::all_of(memory.begin() + scratch, memory.end(), [](Real value) {
    return std::isnan(value);
  })) << "written outside the pieces";
}

class Draw {
 public:
  explicit Draw(int seed) : random_(seed) {}

  Index below(std::size_t bound) { return static_cast<Index>(random_() % bound); }
  bool one_in(std::size_t chances) { return below(chances) == 0; }

  StepShape shape() {
    const Element complex = one_in(2) ? Element::complex32 : Element::complex64;
    const Element field = one_in(2) ? real_of(complex) : complex;
    StepShape shape{.size = {1, 1, 1, 1, 1}, .load = {field}, .store = {field}, .scale = one_in(2) ? 1 : 0.3};
    for (int axis = 0; axis < grid_axes; ++axis) {
      while (!fft::is_smooth(shape.size[axis] = 1 + below(one_in(4) ? 80 : 24))) continue;
      shape.axes[axis] = !one_in(4) || (axis == halved_axis && is_real(field));
    }
    shape.size[batch_axis] = one_in(4) ? 2 : 1;
    constexpr std::array orders{c_order, c_order, Order{3, 4, 1, 0, 2}, Order{3, 4, 2, 1, 0}};
    const Order order = shape.order = orders[below(is_real(field) ? 3 : 4)];
    for (Index i = one_in(3) ? 1 + below(3) : 0; i > 0; --i)
      shape.multipliers.push_back(one_in(2) ? complex : real_of(complex));
    if (shape.multipliers.empty()) {
      shape.direction = one_in(2) ? Direction::forward : Direction::backward;
      (shape.direction == Direction::forward ? shape.store : shape.load).element = complex;
    }
    shape.in_place = one_in(4);
    for (Pieces* side : {&shape.load, &shape.store}) lay_out(*side, shape, order);
    shape.store.list.resize(std::max(shape.store.list.size(), shape.multipliers.size()), shape.store.list[0]);
    return shape;
  }

 private:
  void lay_out(Pieces& side, const StepShape& shape, const Order& order) {
    std::vector<Block> boxes{is_real(side.element) ? Block{{}, shape.size} : shape.spectrum()};
    if (shape.in_place) {
      const Coordinates strides = dense_strides(shape.spectrum(), order);
      side = {side.element, {{boxes[0], is_real(side.element) ? padded_strides(strides) : strides}}, true};
      return;
    }
    for (Index cuts = shape.multipliers.empty() && one_in(2) ? below(5) : 0; cuts > 0; --cuts) {
      Block& box = boxes[below(boxes.size())];
      const auto axis = static_cast<int>(below(grid_axes));
      if (box.extent(axis) == 1) continue;
      Block other = box;
      box.upper[axis] = other.lower[axis] += 1 + below(box.extent(axis) - 1);
      boxes.push_back(other);
    }
    for (const Block& box : boxes) {
      Block padded = box;
      for (int axis = 0; axis < grid_axes; ++axis) padded.upper[axis] += one_in(4) ? 1 : 0;
      side.list.push_back({box, dense_strides(padded, order)});
    }
    side.is_workspace = boxes.size() == 1 && one_in(2);
  }

  std::mt19937 random_;
};

std::optional<RoutedStep> random_step(int seed) {
  Draw draw(seed);
  const StepShape shape = draw.shape();
  const fft::Hardware hardware{1, 16 * 1024, 512,
                               shape.spectrum().volume() * size_of(complex_of(shape.load.element)) - 1};
  std::vector<fft::Route> routes = fft::list_routes(shape, hardware);
  if (routes.empty()) return std::nullopt;
  fft::Route& route = routes[draw.below(routes.size())];
  for (fft::Trip& trip : route.trips) {
    const auto ranking = fft::rank_designs(trip, hardware, 20);
    if (ranking.empty()) return std::nullopt;
    trip.designs = std::next(ranking.begin(), draw.below(ranking.size()))->second;
  }
  return RoutedStep{shape, {route, hardware}};
}

}  // namespace

StepShape dense_shape(const Index3& size, Element load, Element store) {
  StepShape shape{{size[0], size[1], size[2], 1, 1},
                  0b111,
                  is_real(store) && !is_real(load) ? Direction::backward : Direction::forward,
                  {load},
                  {store, {}, true}};
  for (Pieces* side : {&shape.load, &shape.store}) {
    const Block box = is_real(side->element) ? Block{{}, shape.size} : shape.spectrum();
    side->list = {{box, dense_strides(box, c_order)}};
  }
  return shape;
}

std::vector<RoutedStep> random_steps(int count) {
  using Recipes = const std::vector<fft::Recipe>&;
  const std::vector<std::function<bool(Recipes)>> features{
      [](Recipes all) { return all.size() > 1; },
      [](Recipes all) { return all.size() > 1 && (all[0].step_count == 1 || all[1].step_count == 1); },
      [](Recipes all) { return all[0].is_real != 0 && all[0].flow == fft::onward; },
      [](Recipes all) { return all[0].is_real != 0 && all[0].flow == fft::reversed; },
      [](Recipes all) { return all[0].split_twiddles != fft::none; },
      [](Recipes all) { return all[0].flow == fft::there_and_back; },
      [](Recipes all) { return all[0].prefetches != 0; },
      [](Recipes all) { return all[0].accesses[fft::source].cut_axes != 0; },
      [](Recipes all) { return all.back().accesses[fft::target].cut_axes != 0; },
      [](Recipes all) { return all.back().lane_axis != 0; }};
  std::vector<RoutedStep> steps;
  int seed = 0;
  for (const auto& is_wanted : features) {
    for (int found = 0, tries = 0; found < count; ++tries) {
      if (tries > 5000 * count) throw std::logic_error("no random step has one of the features");
      std::optional<RoutedStep> step = random_step(seed++);
      if (!step || std::ranges::none_of(step->launches.list(), is_wanted, &fft::Launch::recipes)) continue;
      steps.push_back(std::move(*step));
      ++found;
    }
  }
  return steps;
}

void expect_right(const StepShape& shape, Index scratch_bytes, const Runner& run) {
  is_single(shape.load.element) ? expect_right_in<float>(shape, scratch_bytes, run)
                                : expect_right_in<double>(shape, scratch_bytes, run);
}

}  // namespace hyfft::test
