// A cache-blocked row-column FFT. In each sweep over the tile, a thread gathers a cache block from the pieces
// of the load, has FFTW transform it in the cache, and scatters it to the pieces of the store.
#include <algorithm>
#include <complex>
#include <cstring>
#include <functional>
#include <utility>

#include "base/threads.hpp"
#include "kernels/compose/sequence.hpp"
#include "kernels/elementwise/conversion.hpp"
#include "kernels/host/cache_block.hpp"
#include "kernels/host/kernels.hpp"

namespace hyfft::host {
namespace {

constexpr Index plane_bytes = Index{256} << 10;  // a cache block and its second buffer fit an L2 cache
constexpr Index lines_bytes = plane_bytes / 2;
constexpr Index fewest_lines = 4;

// A cache block's transform must be too small to start threads of its own.
constexpr Index longest_line = threaded_elements / fewest_lines;
static_assert(plane_bytes / size_of(Element::real32) <= threaded_elements);

template <class Value>
void copy_rows(Address load, Address store, Loop rows, Loop row, double scale) {
  const auto factor = static_cast<decltype(std::real(Value{}))>(scale);
  for (Index i = 0; i < rows.extent; ++i) {
    const Value* const from = load.as<const Value>() + i * rows.load_stride;
    Value* const to = store.as<Value>() + i * rows.store_stride;
    if (scale != 1) {
      for (Index j = 0; j < row.extent; ++j) to[j * row.store_stride] = from[j * row.load_stride] * factor;
    } else if (row.load_stride == 1 && row.store_stride == 1) {
      std::memcpy(to, from, row.extent * sizeof(Value));
    } else {
      for (Index j = 0; j < row.extent; ++j)
        std::memcpy(to + j * row.store_stride, from + j * row.load_stride, sizeof(Value));
    }
  }
}

template <class Real, int Reals, Conversion Way>
void convert_rows(Address load, Address store, Loop rows, Loop row, double scale) {
  using Value = Convertible<Real, Reals>;
  for (Index i = 0; i < rows.extent; ++i) {
    for (Index j = 0; j < row.extent; ++j) {
      const Index from = i * rows.load_stride + j * row.load_stride;
      const Index to = i * rows.store_stride + j * row.store_stride;
      if constexpr (Way == Conversion::widens) {
        store.as<Value>()[to] = Value::read(load.pointer, from).times(static_cast<Real>(scale));
      } else if constexpr (!Value::is_paired) {  // no sweep stores narrow reals
        load.as<const Value>()[from].times(static_cast<Real>(scale)).write(store.pointer, to);
      }
    }
  }
}

template <class Real, int Reals>
auto copier_of(Conversion conversion) {
  if (conversion == Conversion::widens) return convert_rows<Real, Reals, Conversion::widens>;
  if (conversion == Conversion::narrows) return convert_rows<Real, Reals, Conversion::narrows>;
  return copy_rows<std::conditional_t<Reals == 1, Real, std::complex<Real>>>;
}

auto copier_of(Element element, Conversion conversion) {
  if (is_real(element))
    return is_single(element) ? copier_of<float, 1>(conversion) : copier_of<double, 1>(conversion);
  return is_single(element) ? copier_of<float, 2>(conversion) : copier_of<double, 2>(conversion);
}

/// The step's dimensions, from the one whose neighbours are nearest in memory, on either side.
Order nearest_first(const StepShape& shape) {
  Order order = c_order;
  std::ranges::stable_sort(order, {}, [&](int axis) {
    return std::pair(shape.size[axis] == 1,
                     std::min(shape.load.largest().strides[axis], shape.store.largest().strides[axis]));
  });
  return order;
}

/// How many lines a cache block has: all of a plane, or else an equal share of them, rounded up to pairs for
/// the sake of vector instructions.
Index width_of(const StepShape& shape, int axis, int across) {
  const Index lines = shape.size[across];
  const Index line_bytes = shape.size[axis] * size_of(complex_of(shape.load.element));
  const Index most = std::max(lines_bytes / line_bytes, fewest_lines);
  if (shape.axes[across] || lines <= most) return lines;
  return divide_up(lines, 2 * divide_up(lines, most)) * 2;
}

/// A step that transforms `axis`, and perhaps `across`. Its cache blocks do not depend on the number of
/// threads, so neither do its bits.
class Sweep final : public Kernel {
 public:
  Sweep(const StepShape& shape, int axis, int across)
      : shape_(shape),
        axis_(axis),
        across_(across),
        order_(nearest_first(shape)),
        width_(width_of(shape, axis, across)),
        cache_block_(shape, axis, across, width_),
        cache_blocks_{{}, shape.size} {
    cache_blocks_.upper[axis] = 1;
    cache_blocks_.upper[across] = divide_up(shape.size[across], width_);
    buffers_.resize(std::min<Index>(host_threads(), cache_blocks_.volume()), {{Address{}}, {Address{}}});
  }

  [[nodiscard]] std::string name() const override {
    return shape_.axes[across_] ? "FFTW on planes" : "FFTW on lines";
  }
  [[nodiscard]] Index scratch_bytes() const override {
    return std::ssize(buffers_) * 2 * cache_block_.bytes();
  }

  void run(LaunchTarget /*target*/, const Operands& operands) override {
    const Index threads = std::min<Index>(host_threads(), std::ssize(buffers_));
    const Index cache_blocks = cache_blocks_.volume();
    parallel_for(threads, threads > 1, [&](Index thread) {
      for (Index number = cache_blocks * thread / threads; number < cache_blocks * (thread + 1) / threads;
           ++number)
        transform_cache_block(number, thread, operands);
    });
  }

 private:
  enum class Way { gather, scatter };

  void transform_cache_block(Index number, Index thread, const Operands& operands) {
    Operands& buffers = buffers_[thread];
    buffers.loads[0] = operands.scratch + 2 * cache_block_.bytes() * thread;
    buffers.stores[0] = buffers.loads[0] + cache_block_.bytes();

    const Coordinates corner = corner_of(number);
    const bool overhangs = corner[across_] + width_ > shape_.size[across_];
    const bool has_zeros = shape_.pads() && shape_.direction == Direction::forward;
    if (overhangs || has_zeros) std::memset(buffers.loads[0].pointer, 0, cache_block_.bytes());
    copy(Way::gather, corner, operands.loads, buffers.loads[0]);
    cache_block_.transform(buffers);
    copy(Way::scatter, corner, operands.stores, buffers.loads[0]);
  }

  [[nodiscard]] Coordinates corner_of(Index number) const {
    Coordinates corner{};
    for (const int axis : order_) {
      corner[axis] = number % cache_blocks_.extent(axis);
      number /= cache_blocks_.extent(axis);
    }
    corner[across_] *= width_;
    return corner;
  }

  // It walks a piece in the piece's order, since the buffer is in the cache.
  void copy(Way way, const Coordinates& corner, const std::vector<Address>& addresses, Address buffer) const {
    const Pieces& side = way == Way::gather ? shape_.load : shape_.store;
    Piece cache_block = way == Way::gather ? cache_block_.before() : cache_block_.after();
    cache_block.box.lower = corner;
    std::ranges::transform(cache_block.box.upper, corner, cache_block.box.upper.begin(), std::plus{});

    for (std::size_t i = 0; i < addresses.size(); ++i) {
      const Piece& piece = side.list[i];
      const Block box = intersect(cache_block.box, piece.box);
      if (box.empty()) continue;
      const Address in_piece = addresses[i] + side.bytes_to(box.lower, piece);
      const Address in_cache_block = buffer + side.bytes_to(box.lower, cache_block);

      const Piece& from = way == Way::gather ? piece : cache_block;
      const Piece& to = way == Way::gather ? cache_block : piece;
      const auto loop = [&](int axis) {
        return Loop{box.extent(axis), from.strides[axis], to.strides[axis]};
      };
      Loop rows = loop(axis_);
      Loop row = loop(across_);
      if (piece.strides[axis_] < piece.strides[across_]) std::swap(rows, row);
      const auto copier = copier_of(side.element, conversion_between(from.is_narrow, to.is_narrow));
      if (way == Way::gather) {
        copier(in_piece, in_cache_block, rows, row, 1);
      } else {
        copier(in_cache_block, in_piece, rows, row, shape_.scale);
      }
    }
  }

  StepShape shape_;
  int axis_;
  int across_;
  Order order_;
  Index width_;
  CacheBlock cache_block_;
  Block cache_blocks_;             // a grid with one point for each cache block
  std::vector<Operands> buffers_;  // for each thread
};

/// A sweep along the halved axis or else the nearest of `left`, and the next if their plane fits the cache.
/// It takes them out of `left`.
std::unique_ptr<Kernel> take_sweep(StepShape shape, Axes& left) {
  const Order order = nearest_first(shape);
  const int axis =
      shape.halves() ? shape.halved : *std::ranges::find_if(order, [&](int a) { return left[a]; });
  const int across = order[order[0] == axis ? 1 : 0];
  const Index plane = shape.size[axis] * shape.size[across];
  const Element field = shape.halves() ? real_of(shape.load.element) : shape.load.element;
  shape.axes = Axes().set(axis).set(across, left[across] && plane * size_of(field) <= plane_bytes);
  left &= ~shape.axes;
  return std::make_unique<Sweep>(shape, axis, across);
}

bool can_sweep(StepShape shape) {
  shape.support = {};  // a cache block is gathered from whatever pieces there are
  if (shape.stores_pairs() || !shape.is_plain_fourier()) return false;
  for (int axis = 0; axis < dimensions; ++axis) {
    if (shape.axes[axis] && shape.size[axis] > longest_line) return false;
  }
  return !shape.in_place || shape.lines_stay_put();
}

// The copies pay where one would be needed anyway, or where the library would miss the cache along columns:
// in a large tile, or because their stride puts them into few of its sets. Real transforms have less to gain.
bool sweeping_pays(const StepShape& shape) {
  if (shape.pads()) return true;
  const Order order = nearest_first(shape);
  const Index points = Block{{}, shape.size}.volume();
  const Index in_cache_block = shape.size[order[0]] * shape.size[order[1]];
  const bool is_large = points >= Index{1} << 20;
  if (shape.halves() ? !is_large || in_cache_block < 2048
                     : points < threaded_elements || in_cache_block < 256)
    return false;

  const auto misses_cache = [&](int axis) {
    const Index stride_bytes = shape.store.largest().strides[axis] * size_of(shape.store.element);
    return shape.axes[axis] && shape.size[axis] >= 16 && (is_large || stride_bytes % 1024 == 0);
  };
  const bool needs_copy =
      shape.load.list.size() > 1 || shape.has_narrow() || !shape.store.is_workspace || shape.scale != 1;
  return needs_copy || std::any_of(order.begin() + 1, order.end(), misses_cache);
}

std::vector<Sequence::Place> places_of(const Pieces& side, Sequence::Place (*place)(std::size_t)) {
  std::vector<Sequence::Place> places(side.list.size());
  for (std::size_t i = 0; i < places.size(); ++i) places[i] = place(i);
  return places;
}

}  // namespace

// One sweep goes from the load to the store. The others work in place, after it or before it.
std::unique_ptr<Kernel> make_sweeps(const StepShape& shape, Kernels kernels) {
  const bool is_wanted = kernels == Kernels::own || (kernels == Kernels::automatic && sweeping_pays(shape));
  if (!is_wanted || !can_sweep(shape)) return nullptr;

  Axes left;
  for (int axis = 0; axis < dimensions; ++axis)
    left[axis] = shape.axes[axis] && (shape.size[axis] > 1 || shape.is_halved(axis));
  if (left.none()) return nullptr;

  std::unique_ptr<Kernel> crossing = take_sweep(shape, left);
  if (left.none()) return crossing;
  if (shape.pads()) return nullptr;

  const auto can_work_in = [](const Pieces& side) { return side.is_workspace && !is_real(side.element); };
  const bool crosses_first = can_work_in(shape.store);
  if (!crosses_first && !can_work_in(shape.load)) return nullptr;
  const Pieces& work = crosses_first ? shape.store : shape.load;
  const Sequence::Place place = crosses_first ? Sequence::store(0) : Sequence::load(0);
  const StepShape rest{shape.spectrum().upper, left, shape.direction, work, work};

  auto sequence = std::make_unique<Sequence>();
  const auto add_rest = [&] {
    while (left.any()) sequence->add(take_sweep(rest, left), {place}, {place});
  };
  if (!crosses_first) add_rest();
  sequence->add(std::move(crossing), places_of(shape.load, Sequence::load),
                places_of(shape.store, Sequence::store));
  add_rest();
  return sequence;
}

}  // namespace hyfft::host
