#include "tests/support/step_reference.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "kernels/math/narrow_pair.hpp"
#include "kernels/pme/influence.hpp"
#include "tests/support/pme_reference.hpp"
#include "tests/support/trial.hpp"

namespace hyfft::test {
namespace {

Box box_of(const Block& block) {
  return {{block.lower[0], block.lower[1], block.lower[2]}, {block.upper[0], block.upper[1], block.upper[2]}};
}

// What point j adds to point k, by the definitions.
long double trigonometric_weight(Kind kind, Index n, Index k, Index j) {
  const auto angle = [](Index numerator, Index denominator) {
    return pi * (numerator % (2 * denominator)) / denominator;
  };
  switch (kind) {
    case Kind::dct1: return (j == 0 || j == n - 1 ? 1 : 2) * std::cos(angle(j * k, n - 1));
    case Kind::dct2: return 2 * std::cos(angle((2 * j + 1) * k, 2 * n));
    case Kind::dct3: return (j == 0 ? 1 : 2) * std::cos(angle(j * (2 * k + 1), 2 * n));
    case Kind::dct4: return 2 * std::cos(angle((2 * j + 1) * (2 * k + 1), 4 * n));
    case Kind::dst1: return 2 * std::sin(angle((j + 1) * (k + 1), n + 1));
    case Kind::dst2: return 2 * std::sin(angle((2 * j + 1) * (k + 1), 2 * n));
    case Kind::dst3: return (j == n - 1 ? 1 : 2) * std::sin(angle((j + 1) * (2 * k + 1), 2 * n));
    default: return 2 * std::sin(angle((2 * j + 1) * (2 * k + 1), 4 * n));
  }
}

// In a transform to reals, a mode also stands for its mirror image.
Grid sum_along(const Grid& grid, const StepShape& shape, int axis) {
  const bool is_forward = shape.direction == Direction::forward;
  const Index n = shape.size[axis];
  const Index modes = shape.kept_spectrum().extent(axis);
  const bool gives_reals = !is_forward && shape.is_halved(axis);
  std::vector<Precise> roots(n);
  for (Index k = 0; k < n; ++k) roots[k] = std::polar(1.0L, (is_forward ? -2 : 2) * pi * k / n);
  const auto weight = [&](Index to, Index from) -> Precise {
    if (shape.kinds[axis] != Kind::fourier)
      return trigonometric_weight(shape.kind_in_effect(axis), n, to, from);
    Index& mode = is_forward ? to : from;
    if (!shape.is_halved(axis) && 2 * mode >= modes) mode += n - modes;
    return roots[to * from % n] * (gives_reals && 2 * mode % n != 0 ? 2.0L : 1.0L);
  };

  Index3 size = grid.size;
  size[axis] = is_forward ? modes : shape.field().extent(axis);
  Grid result(size);
  Box lines{{}, size};
  lines.upper[axis] = 1;
  std::vector<Precise> weights(grid.size[axis]);
  for (Index k = 0; k < size[axis]; ++k) {
    for (Index j = 0; j < grid.size[axis]; ++j) weights[j] = weight(k, j);
    for_each_point(lines, [&](Index3 point) {
      Precise sum;
      for (; point[axis] < grid.size[axis]; ++point[axis]) sum += grid[point] * weights[point[axis]];
      point[axis] = k;
      result[point] = gives_reals ? sum.real() : sum;
    });
  }
  return result;
}

void four_step_twiddle(Grid& grid, const FourStepTwiddle& four_step_twiddle, int sign) {
  if (four_step_twiddle.length == 0) return;
  for_each_point({{}, grid.size}, [&](const Index3& point) {
    grid[point] *= std::polar(
        1.0L, sign * 2 * pi * point[1] * (four_step_twiddle.first + point[2]) / four_step_twiddle.length);
  });
}

Grid transform(Grid grid, StepShape shape, Direction direction) {
  shape.direction = direction;
  if (direction == Direction::backward) four_step_twiddle(grid, shape.four_step_twiddle, 1);
  for (int i = 1; i <= grid_axes; ++i) {
    const int axis = (shape.halved + i) % grid_axes;
    if (shape.axes[axis]) grid = sum_along(grid, shape, axis);
  }
  if (direction == Direction::forward) four_step_twiddle(grid, shape.four_step_twiddle, -1);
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

  // A narrow piece is narrow only while the step runs, and lies in the first half of its memory.
  void narrow() const {
    if (!piece.is_narrow) return;
    std::vector<Real> exact = take();
    for (Real& gap : exact) gap = std::isnan(gap) ? 0 : gap;
    for_each([&](const Index3& /*point*/, Real* value, long double /*factor*/) {
      for (Index at = value - data; at < value - data + reals; ++at) {
        const auto pair = NarrowPair<Real>::of(exact[at & ~1], exact[at | 1]);
        std::memcpy(data + at / 2, &pair.bits, sizeof(Real));
      }
    });
  }
  void widen() const {
    if (!piece.is_narrow) return;
    std::vector<Real> words = take();
    std::vector<Real> left = words;
    const std::vector<Real> poison(words.size(), NAN);
    for_each([&](const Index3& /*point*/, Real* value, long double /*factor*/) {
      for (Index at = value - data; at < value - data + reals; ++at) {
        data[at] = std::bit_cast<NarrowPair<Real>>(words[at / 2])[at % 2];
        left[at / 2] = NAN;
      }
    });
    EXPECT_TRUE(std::ranges::equal(std::as_bytes(std::span(left)), std::as_bytes(std::span(poison))))
        << "written outside a narrow piece";
  }
  [[nodiscard]] Index count() const { return piece.box.volume() * reals; }
  /// All of its memory, and one real more.
  [[nodiscard]] std::vector<Real> take() const {
    Index span = reals + 1;
    for (int axis = 0; axis < dimensions; ++axis)
      span += (piece.box.extent(axis) - 1) * piece.strides[axis] * reals;
    std::vector<Real> values(data, data + span);
    std::fill_n(data, span, NAN);
    return values;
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
void expect_right_in(const StepShape& shape, Index scratch_bytes, const Runner& run, Start start) {
  const auto room_for = [](const Piece& piece) {
    Index room = 4;
    for (int axis = 0; axis < dimensions; ++axis)
      room += 2 * (piece.box.extent(axis) - 1) * piece.strides[axis];
    return room + 12;
  };
  const Piece table{shape.table(), dense_strides(shape.table(), shape.order)};
  const Index sums_start = divide_up(scratch_bytes, 2 * sizeof(Real)) * 2;
  const Influence influence = shape.influence.value_or(Influence{});
  const Index cell_start = sums_start + (influence.sums ? 16 : 0);
  const Index scratch =
      cell_start + (shape.influence ? Index{sizeof(pme::ReciprocalCell) / sizeof(Real)} : 0);
  const Index shared_room = shape.in_place ? room_for(shape.store.list[0]) : 0;
  Index total = scratch + (3 + std::ssize(shape.load.list) + std::ssize(shape.store.list)) * shared_room +
                std::ssize(shape.multipliers) * room_for(table);
  for (const Pieces* side : {&shape.load, &shape.store}) {
    for (const Piece& piece : side->list) total += room_for(piece);
  }
  std::vector<Real> memory(total, NAN);
  Real* unused = memory.data() + scratch;
  Operands operands{.scratch = {reinterpret_cast<std::byte*>(memory.data())}};
  std::optional<PmeModes> solve;
  if (shape.influence) {
    Box box{shape.influence->corner, shape.influence->corner};
    for (int axis = 0; axis < grid_axes; ++axis) box.upper[axis] += table.box.extent(axis);
    solve = {random_ewald(shape.influence->size, static_cast<unsigned>(total)), shape.influence->size, box};
    const pme::ReciprocalCell cell = pme::reciprocal_cell_of(solve->ewald);
    operands.cell = {reinterpret_cast<std::byte*>(memory.data() + cell_start)};
    std::memcpy(operands.cell.pointer, &cell, sizeof cell);
    if (shape.influence->sums) operands.sums = {reinterpret_cast<std::byte*>(memory.data() + sums_start)};
  }
  const auto add = [&](std::vector<Address>& list, const Piece& piece, Element element,
                       Real* shared = nullptr) {
    const Index reals = is_real(element) ? 1 : 2;
    Real* data = shared != nullptr ? shared : std::exchange(unused, unused + room_for(piece) + shared_room);
    if (shared == nullptr) {
      const Index reals_in_unit = shape.in_place ? 2 : reals;
      const Index to_alignment = 4 - (data - memory.data()) % 4;
      data += to_alignment + (start == Start::aligned ? 0 : reals_in_unit);
    }
    list.push_back({reinterpret_cast<std::byte*>(data)});
    return Stored<Real>{piece, reals, data};
  };

  const Grid input = random_grid(box_of(tile_of(shape, shape.load)).upper, is_real(shape.load.element), 1);
  std::vector<Stored<Real>> loads;
  for (const Piece& piece : shape.load.list)
    loads.emplace_back(add(operands.loads, piece, shape.load.element)).fill(input);
  std::vector<Stored<Real>> tables;
  std::vector<Grid> expected{transform(input, shape, shape.direction)};
  Grid multiplier({});
  for (const Element element : shape.multipliers) {
    multiplier = random_grid(expected[0].size, is_real(element), static_cast<unsigned>(expected.size()) + 1);
    tables.emplace_back(add(operands.loads, table, element)).fill(multiplier);
    if (solve && influence.order != 0) multiplier = solve->influence(influence.order);
    Grid product = multiplier;
    std::ranges::transform(product.values, expected[0].values, product.values.begin(), std::multiplies{});
    expected.push_back(transform(product, shape, Direction::backward));
  }
  std::vector<Stored<Real>> stores;
  stores.reserve(shape.store.list.size());
  for (const Piece& piece : shape.store.list)
    stores.push_back(
        add(operands.stores, piece, shape.store.element,
            shape.in_place && stores.size() < loads.size() ? loads[stores.size()].data : nullptr));

  std::ranges::for_each(loads, &Stored<Real>::narrow);
  run(operands, std::as_writable_bytes(std::span(memory)));
  if (!shape.in_place) std::ranges::for_each(loads, &Stored<Real>::widen);
  std::ranges::for_each(stores, &Stored<Real>::widen);

  // Rounding errors scale with the size of all values, and the few that are kept may by chance be small.
  const double chance = (shape.prunes() ? 1 + 200 / static_cast<double>(shape.table().volume()) : 1) *
                        (shape.pads() ? 1 + 200 / static_cast<double>(box_of(shape.field()).volume()) : 1);
  const bool rounds_load = shape.load.has_narrow();
  const double of_wire = sizeof(Real) == 4 ? 6e-4 : 6e-8;
  const double tolerance = (sizeof(Real) == 4 ? 4e-7 : 8e-16) * chance * (solve ? 20 : 1);
  if (solve && influence.sums) {
    std::array<double, 7> sums{};
    std::memcpy(sums.data(), operands.sums.pointer, sizeof sums);
    solve->expect_sums(std::bit_cast<PmeSums>(sums), multiplier, expected[0],
                       rounds_load ? of_wire : tolerance);
  }
  for (std::size_t i = 0; i < stores.size(); ++i) {
    const Grid& wanted = expected[shape.multipliers.empty() ? 0 : i / shape.load.list.size() + 1];
    long double squares = 0;
    for (const Precise value : wanted.values) squares += std::norm(value * Precise(shape.scale));
    const bool is_exact = !rounds_load && !stores[i].piece.is_narrow;
    EXPECT_LE(std::sqrt(stores[i].take_squared_error(wanted, shape.scale) / squares),
              is_exact ? tolerance : of_wire * chance);
  }
  for (const Stored<Real>& load : loads) {
    const long double change = load.take_squared_error(input, 1);
    const double allowed =
        rounds_load && load.piece.is_narrow ? of_wire * of_wire * static_cast<double>(load.count()) : 0;
    EXPECT_TRUE(shape.load.is_workspace || shape.in_place || change <= allowed) << "the load was changed";
  }
  for (const Stored<Real>& one : tables)
    one.for_each([&](const Index3& /*point*/, Real* value, long double /*factor*/) {
      std::fill_n(value, one.reals, NAN);
    });
  EXPECT_TRUE(std::all_of(memory.begin() + scratch, memory.end(), [](Real value) {
    return std::isnan(value);
  })) << "written outside the pieces";
}

}  // namespace

void expect_right(const StepShape& shape, Index scratch_bytes, const Runner& run, Start start) {
  if (is_single(shape.load.element)) {
    expect_right_in<float>(shape, scratch_bytes, run, start);
  } else {
    expect_right_in<double>(shape, scratch_bytes, run, start);
  }
}

void expect_right(const StepShape& shape, Kernel& kernel, Start start) {
  expect_right(
      shape, 0,
      [&](Operands operands, std::span<std::byte> memory) {
        Mirror mirror(kernel.owner(), std::ssize(memory));
        std::ranges::copy(memory, mirror.host().begin());
        mirror.push();
        for (std::vector<Address>* side : {&operands.loads, &operands.stores}) {
          for (Address& address : *side) address = mirror.address() + (address.pointer - memory.data());
        }
        for (Address* address : {&operands.cell, &operands.sums}) {
          if (address->pointer != nullptr) *address = mirror.address() + (address->pointer - memory.data());
        }
        run_once(kernel, operands);
        mirror.pull();
        std::ranges::copy(mirror.host(), memory.begin());
      },
      start);
}

}  // namespace hyfft::test
