#include "kernels/keep_load.hpp"

#include <algorithm>
#include <optional>
#include <ranges>
#include <utility>

namespace hyfft {
namespace {

class ThroughScratch final : public Kernel {
 public:
  ThroughScratch(std::unique_ptr<Kernel> first, std::unique_ptr<Kernel> second, Index bytes)
      : first_(std::move(first)),
        second_(std::move(second)),
        bytes_(divide_up(bytes, alignment) * alignment) {}

  [[nodiscard]] Index scratch_bytes() const override {
    return bytes_ + std::max(first_->scratch_bytes(), second_->scratch_bytes());
  }

  void run(Stream stream, const Operands& operands) override {
    half_.scratch = operands.scratch + bytes_;
    half_.loads[0] = operands.loads[0];
    half_.stores[0] = operands.scratch;
    first_->run(stream, half_);
    half_.loads[0] = operands.scratch;
    half_.stores[0] = operands.stores[0];
    second_->run(stream, half_);
  }

 private:
  static constexpr Index alignment = 256;

  std::unique_ptr<Kernel> first_;
  std::unique_ptr<Kernel> second_;
  Index bytes_;
  Operands half_{{Address{}}, {Address{}}};
};

}  // namespace

std::unique_ptr<Kernel> make_transform_keeping_load(const Part& part, TransformShape shape) {
  Nest way_in = complex_loops(shape);
  Index elements = 1;
  for (Loop& loop : std::views::reverse(way_in))
    loop.store_stride = std::exchange(elements, elements * loop.extent);
  shape.keeps_load = false;
  shape.batch.load_stride = way_in[0].store_stride;
  for (std::size_t i = 0; i < shape.axes.size(); ++i) shape.axes[i].load_stride = way_in[i + 1].store_stride;

  // The way in can often transform the first axis for nothing.
  if (shape.axes.size() > 1) {
    Nest others = way_in;
    others.erase(others.begin() + 1);
    TransformShape rest = shape;
    rest.axes.erase(rest.axes.begin());
    const std::optional first =
        as_library_call({shape.load, shape.load, shape.direction, {way_in[1]}}, others);
    const std::optional second = as_library_call(rest, {shape.batch, shape.axes[0]});
    if (first && second) {
      return std::make_unique<ThroughScratch>(
          part.make_transform(*first, {}), part.make_transform(*second, {}), elements * size_of(shape.load));
    }
  }
  return std::make_unique<ThroughScratch>(part.make_copy({shape.load, 1, {way_in}}),
                                          part.make_transform(shape, {}), elements * size_of(shape.load));
}

}  // namespace hyfft
