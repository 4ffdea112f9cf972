#include "kernels/host/kernels.hpp"

#include <algorithm>
#include <complex>
#include <cstring>
#include <tuple>
#include <utility>

#include "base/threads.hpp"

namespace hyfft::host {
namespace {

/// A box as rows of reals, so that one loop serves real and complex elements.
class Rows {
 public:
  Rows(Element element, Nest box) {
    const Index reals = reals_in(element);
    for (Loop& loop : box) loop = {loop.extent, loop.load_stride * reals, loop.store_stride * reals};
    box.push_back({reals, 1, 1});
    outer_ = simplify(std::move(box));
    if (outer_.empty()) return;
    row_ = outer_.back();
    outer_.pop_back();
  }

  [[nodiscard]] Index count() const { return volume(outer_); }
  [[nodiscard]] const Loop& row() const { return row_; }

  /// Where a row starts in the load and in the store.
  [[nodiscard]] std::pair<Index, Index> start(Index row) const {
    std::pair<Index, Index> offsets{0, 0};
    for (auto loop = outer_.rbegin(); loop != outer_.rend(); row /= loop->extent, ++loop) {
      offsets.first += row % loop->extent * loop->load_stride;
      offsets.second += row % loop->extent * loop->store_stride;
    }
    return offsets;
  }

 private:
  Nest outer_;
  Loop row_;
};

template <class Real>
class Copy final : public Kernel {
 public:
  explicit Copy(const CopyShape& shape, bool adds = false)
      : scale_(static_cast<Real>(shape.scale)), adds_(adds) {
    for (const Nest& box : shape.boxes) boxes_.emplace_back(shape.element, box);
  }

  [[nodiscard]] std::string name() const override { return "copy"; }
  void run(LaunchTarget /*target*/, const Operands& operands) override {
    for (std::size_t i = 0; i < boxes_.size(); ++i) {
      copy_box(boxes_[i], operands.loads[i].as<const Real>(), operands.stores[i].as<Real>());
    }
  }

 private:
  void copy_box(const Rows& rows, const Real* from, Real* to) const {
    const Loop row = rows.row();
    const Index pieces = divide_up(row.extent, threaded_elements);  // so that threads can share a long row
    const Index tasks = rows.count() * pieces;
    parallel_for(tasks, rows.count() * row.extent >= threaded_elements, [&](Index task) {
      Index load = 0;
      Index store = 0;
      std::tie(load, store) = rows.start(task / pieces);
      const Index first = task % pieces * threaded_elements;
      const Index last = std::min(first + threaded_elements, row.extent);
      const auto for_each = [&](auto move) {
        for (Index i = first; i < last; ++i)
          move(from[load + i * row.load_stride], to[store + i * row.store_stride]);
      };
      if (adds_) {
        for_each([](Real value, Real& target) { target += value; });
      } else if (scale_ != 1) {
        for_each([scale = scale_](Real value, Real& target) { target = value * scale; });
      } else {
        for_each([](Real value, Real& target) { target = value; });
      }
    });
  }

  Real scale_;
  bool adds_;
  std::vector<Rows> boxes_;
};

template <class Real, class Mode, class Factor>
class Multiply final : public Kernel {
 public:
  explicit Multiply(const MultiplyShape& shape) : shape_(shape), scale_(static_cast<Real>(shape.scale)) {}

  [[nodiscard]] std::string name() const override { return "multiply"; }
  void run(LaunchTarget /*target*/, const Operands& operands) override {
    const auto* spectrum = operands.loads[0].as<const Mode>();
    const auto* table = operands.loads[1].as<const Factor>();
    auto* product = operands.stores[0].as<Mode>();
    parallel_for(shape_.count, shape_.count >= threaded_elements,
                 [&](Index i) { product[i] = spectrum[i] * scale_ * table[shape_.in_table(i)]; });
  }

 private:
  MultiplyShape shape_;
  Real scale_;
};

template <class Real>
std::unique_ptr<Kernel> make_multiply_for(const MultiplyShape& shape) {
  using Complex = std::complex<Real>;
  if (is_real(shape.spectrum)) return std::make_unique<Multiply<Real, Real, Real>>(shape);
  if (is_real(shape.table)) return std::make_unique<Multiply<Real, Complex, Real>>(shape);
  return std::make_unique<Multiply<Real, Complex, Complex>>(shape);
}

template <class Real>
class SquareSum final : public Kernel {
 public:
  SquareSum(Element element, const Nest& box) : rows_(element, box) {}

  void run(LaunchTarget /*target*/, const Operands& operands) override {
    const Real* a = operands.loads[0].as<const Real>();
    const Real* b = operands.loads.size() > 1 ? operands.loads[1].as<const Real>() : nullptr;
    const Loop row = rows_.row();
    double sum = 0;
    for (Index r = 0; r < rows_.count(); ++r) {
      const auto [in_a, in_b] = rows_.start(r);
      for (Index i = 0; i < row.extent; ++i) {
        double difference = a[in_a + i * row.load_stride];
        if (b != nullptr) difference -= b[in_b + i * row.store_stride];
        sum += difference * difference;
      }
    }
    *operands.stores[0].as<double>() = sum;
  }

 private:
  Rows rows_;
};

class Transfer final : public Kernel {
 public:
  explicit Transfer(Index bytes) : bytes_(static_cast<std::size_t>(bytes)) {}

  [[nodiscard]] bool uses_copy_engine() const override { return true; }
  void run(LaunchTarget /*target*/, const Operands& operands) override {
    if (operands.loads.empty()) {
      std::memset(operands.stores[0].pointer, 0, bytes_);
    } else {
      std::memcpy(operands.stores[0].pointer, operands.loads[0].pointer, bytes_);
    }
  }

 private:
  std::size_t bytes_;
};

class StridedTransfer final : public Kernel {
 public:
  explicit StridedTransfer(const TransferShape& shape) : shape_(shape) {}

  [[nodiscard]] bool uses_copy_engine() const override { return true; }
  void run(LaunchTarget /*target*/, const Operands& operands) override {
    for (Index row = 0; row < shape_.rows; ++row) {
      std::memcpy(operands.stores[0].pointer + row * shape_.store_pitch,
                  operands.loads[0].pointer + row * shape_.load_pitch,
                  static_cast<std::size_t>(shape_.row_bytes));
    }
  }

 private:
  TransferShape shape_;
};

}  // namespace

std::unique_ptr<Kernel> make_copy(const CopyShape& shape) {
  if (shape.conversion != Conversion::none) return make_converting_copy(shape);
  return make_in_precision<Copy>(shape.element, shape);
}

std::unique_ptr<Kernel> make_add(const AddShape& shape) {
  CopyShape copy{shape.element};
  for (const auto& [store, load_strides] : shape.terms)
    copy.boxes.push_back(nest_of(store, load_strides, shape.store_strides));
  return make_in_precision<Copy>(shape.element, copy, true);
}

std::unique_ptr<Kernel> make_multiply(const MultiplyShape& shape) {
  return is_single(shape.table) ? make_multiply_for<float>(shape) : make_multiply_for<double>(shape);
}

std::unique_ptr<Kernel> make_square_sum(Element element, const Nest& box) {
  return make_in_precision<SquareSum>(element, element, box);
}

std::unique_ptr<Kernel> make_transfer(Index bytes) { return std::make_unique<Transfer>(bytes); }

std::unique_ptr<Kernel> make_strided_transfer(const TransferShape& shape) {
  return std::make_unique<StridedTransfer>(shape);
}

}  // namespace hyfft::host
