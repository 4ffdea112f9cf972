// Mixing and twisting, as threaded loops.
#include "kernels/pointwise.hpp"

#include "kernels/host/kernels.hpp"
#include "kernels/threads.hpp"

namespace hyfft::host {
namespace {

template <class Work>
void for_each_point(Work work, const Operands& operands) {
  work.bind(operands);
  const Index count = work.walk.count();
  parallel_for(count, count >= threaded_elements, [&](Index number) { work(work.walk.at(number)); });
}

template <class Real>
class Mix final : public Kernel {
 public:
  explicit Mix(const MixShape& shape) : table_(Mixer<Real>::table_of(shape)), mixer_(shape, table_.data()) {}

  [[nodiscard]] std::string name() const override { return "mix"; }
  void run(LaunchTarget /*target*/, const Operands& operands) override { for_each_point(mixer_, operands); }

 private:
  std::vector<typename Mixer<Real>::Term> table_;
  Mixer<Real> mixer_;
};

template <class Real>
class Twisting final : public Kernel {
 public:
  explicit Twisting(const TwistShape& shape) : twister_(shape) {}

  [[nodiscard]] std::string name() const override { return "twist"; }
  void run(LaunchTarget /*target*/, const Operands& operands) override { for_each_point(twister_, operands); }

 private:
  Twister<Real> twister_;
};

}  // namespace

std::unique_ptr<Kernel> make_mix(const MixShape& shape) { return make_in_precision<Mix>(shape.load, shape); }

Index table_bytes_of(const MixShape& shape) {
  const std::size_t term = is_single(shape.load) ? sizeof(Mixer<float>::Term) : sizeof(Mixer<double>::Term);
  return 2 * shape.box[shape.axis].extent * static_cast<Index>(term);
}

std::unique_ptr<Kernel> make_twist(const TwistShape& shape) {
  return make_in_precision<Twisting>(shape.element, shape);
}

}  // namespace hyfft::host
