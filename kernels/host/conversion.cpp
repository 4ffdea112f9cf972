// Copies that convert to and from the narrow wire format, as threaded loops.
#include "kernels/elementwise/conversion.hpp"

#include "base/threads.hpp"
#include "kernels/host/kernels.hpp"

namespace hyfft::host {
namespace {

template <class Real, int Reals>
class ConvertingCopy final : public Kernel {
 public:
  explicit ConvertingCopy(const CopyShape& shape) {
    for (const Nest& box : shape.boxes) boxes_.emplace_back(shape, box);
  }

  [[nodiscard]] std::string name() const override { return "converting copy"; }
  void run(LaunchTarget /*target*/, const Operands& operands) override {
    for (std::size_t i = 0; i < boxes_.size(); ++i) {
      parallel_for(boxes_[i].runs(), boxes_[i].elements() >= threaded_elements, [&](Index run) {
        boxes_[i].convert(operands.loads[i].pointer, operands.stores[i].pointer, run);
      });
    }
  }

 private:
  std::vector<Converter<Real, Reals, sizeof(Real)>> boxes_;
};

}  // namespace

std::unique_ptr<Kernel> make_converting_copy(const CopyShape& shape) {
  return make_for_element<ConvertingCopy>(shape);
}

}  // namespace hyfft::host
