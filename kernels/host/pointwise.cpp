// The pre- and post-processing of cosine and sine transforms, and the four-step twiddle, as threaded loops.
#include "kernels/elementwise/pointwise.hpp"

#include "base/threads.hpp"
#include "kernels/host/kernels.hpp"

namespace hyfft::host {
namespace {

template <class Work>
void for_each_point(Work work, const Operands& operands) {
  work.bind(operands);
  const Index count = work.walk.count();
  parallel_for(count, count >= threaded_elements, [&](Index number) { work(work.walk.at(number)); });
}

template <class Real>
class PrePostProcessKernel final : public Kernel {
 public:
  explicit PrePostProcessKernel(const PrePostProcessShape& shape)
      : table_(PrePostProcessor<Real>::table_of(shape)), pre_post_processor_(shape, table_.data()) {}

  [[nodiscard]] std::string name() const override { return "pre/post-process"; }
  void run(LaunchTarget /*target*/, const Operands& operands) override {
    for_each_point(pre_post_processor_, operands);
  }

 private:
  std::vector<typename PrePostProcessor<Real>::Term> table_;
  PrePostProcessor<Real> pre_post_processor_;
};

template <class Real>
class TwiddleKernel final : public Kernel {
 public:
  explicit TwiddleKernel(const TwiddleShape& shape) : twiddle_multiplier_(shape) {}

  [[nodiscard]] std::string name() const override { return "twiddle"; }
  void run(LaunchTarget /*target*/, const Operands& operands) override {
    for_each_point(twiddle_multiplier_, operands);
  }

 private:
  TwiddleMultiplier<Real> twiddle_multiplier_;
};

}  // namespace

std::unique_ptr<Kernel> make_pre_post_process(const PrePostProcessShape& shape) {
  return make_in_precision<PrePostProcessKernel>(shape.load, shape);
}

Index table_bytes_of(const PrePostProcessShape& shape) {
  const std::size_t term =
      is_single(shape.load) ? sizeof(PrePostProcessor<float>::Term) : sizeof(PrePostProcessor<double>::Term);
  return 2 * shape.box[shape.axis].extent * static_cast<Index>(term);
}

std::unique_ptr<Kernel> make_twiddle(const TwiddleShape& shape) {
  return make_in_precision<TwiddleKernel>(shape.element, shape);
}

}  // namespace hyfft::host
