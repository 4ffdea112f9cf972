// Transforms on a GPU, by hyfft's own passes.
#include <algorithm>
#include <bit>
#include <future>
#include <utility>

#include "kernels/cuda/check.hpp"
#include "kernels/cuda/compiler.hpp"
#include "kernels/cuda/kernels.hpp"
#include "kernels/device/cuda_driver.hpp"
#include "kernels/device/part.hpp"
#include "kernels/fail.hpp"
#include "kernels/fft/passes.hpp"

namespace hyfft::cuda {
namespace {

int attribute(cudaDeviceAttr which, int ordinal) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, which, ordinal), "looking at a GPU");
  return value;
}

using Code = std::shared_ptr<const std::string>;

std::vector<Code> compile_all(const std::vector<fft::Pass>& passes, int ordinal, const KernelChoice& choice) {
  const int architecture = 10 * attribute(cudaDevAttrComputeCapabilityMajor, ordinal) +
                           attribute(cudaDevAttrComputeCapabilityMinor, ordinal);
  std::vector<std::future<Code>> jobs;
  jobs.reserve(passes.size());
  for (const fft::Pass& pass : passes)
    jobs.push_back(std::async([&] { return compile(pass.recipe, architecture, choice); }));
  std::vector<Code> codes(jobs.size());
  std::ranges::transform(jobs, codes.begin(), &std::future<Code>::get);
  return codes;
}

class OwnTransform final : public Kernel {
 public:
  OwnTransform(const TransformShape& shape, const std::vector<fft::Pass>& passes, std::vector<Code> codes)
      : shape_(shape), codes_(std::move(codes)) {
    if (shape.keeps_load && passes.size() > 1) {  // they work in a likeness of the load
      scratch_bytes_ = span(complex_loops(shape), &Loop::load_stride) * size_of(shape.load);
    }
    const int multiprocessors = attribute(cudaDevAttrMultiProcessorCount, owner().device().ordinal);
    for (const fft::Pass& pass : passes) {
      Launch& launch = launches_.emplace_back(
          Launch{{*codes_[launches_.size()], "hyfft_pass", pass.shared_bytes()},
                 static_cast<unsigned>(pass.blocks()),
                 static_cast<unsigned>(pass.recipe.threads),
                 pass.arguments,
                 is_single(shape.load) ? upload<float>(pass.twiddles) : upload<double>(pass.twiddles)});
      launch.arguments.twiddles = launch.twiddles->address().pointer;
      launch.arguments.resident_blocks = multiprocessors * pass.recipe.blocks_per_multiprocessor;
    }
  }

  [[nodiscard]] Index scratch_bytes() const override { return scratch_bytes_; }

  void run(Stream stream, const Operands& operands) override {
    const Address from = operands.loads[0];
    const Address to = operands.stores[0];
    const Address spectrum = shape_.keeps_load ? operands.scratch : from;
    const Address work = is_real(shape_.store) ? spectrum : to;
    const Address real = is_real(shape_.store) ? to : from;
    const Index misalignment = reinterpret_cast<Index>(real.pointer) % size_of(complex_of(shape_.load));
    for (Launch& launch : launches_) {
      launch.arguments.from = (&launch == &launches_.front() ? from : work).pointer;
      launch.arguments.to = (&launch == &launches_.back() ? to : work).pointer;
      launch.arguments.is_aligned = misalignment == 0 ? 1 : 0;
      launch.module.launch(launch.blocks, launch.threads, stream, &launch.arguments);
    }
  }

 private:
  struct Launch {
    Module module;
    unsigned blocks;
    unsigned threads;
    fft::Arguments arguments;
    std::unique_ptr<Allocation> twiddles;
  };

  template <class Real>
  [[nodiscard]] std::unique_ptr<Allocation> upload(const std::vector<std::complex<double>>& twiddles) const {
    std::vector<std::complex<Real>> table(twiddles.begin(), twiddles.end());
    table.emplace_back();  // so that there is always something to allocate
    const Index bytes = std::ssize(table) * Index{sizeof table[0]};
    std::unique_ptr<Allocation> memory = owner().allocate(bytes, Memory::device);
    run_once(*owner().make_transfer(bytes),
             {{{reinterpret_cast<std::byte*>(table.data())}}, {memory->address()}});
    return memory;
  }

  TransformShape shape_;
  std::vector<Code> codes_;  // held so that other parts and chunks find them compiled
  std::vector<Launch> launches_;
  Index scratch_bytes_ = 0;
};

bool beats_cufft(const TransformShape& shape, std::size_t passes) {
  constexpr Index fewest_elements = Index{1} << 16;  // below this, it is over before compiling could pay
  // With these, cuFFT too moves at the memory's speed, in a pass for each axis.
  const bool is_cufft_at_its_best = shape.load == Element::complex64 && shape.store == Element::complex64 &&
                                    std::has_single_bit(static_cast<std::size_t>(volume(shape.axes)));
  return volume(shape.axes) * shape.batch.extent >= fewest_elements &&
         (!is_cufft_at_its_best || passes < shape.axes.size());
}

}  // namespace

std::unique_ptr<Kernel> make_own_transform(const TransformShape& shape, const KernelChoice& choice,
                                           int ordinal) {
  if (choice.kernels == Kernels::cufft) return nullptr;
  const std::vector<fft::Pass> passes =
      fft::plan_passes(shape, attribute(cudaDevAttrMaxSharedMemoryPerMultiprocessor, ordinal));
  if (passes.empty() || (choice.kernels == Kernels::automatic && !beats_cufft(shape, passes.size())))
    return nullptr;
  try {
    return std::make_unique<OwnTransform>(shape, passes, compile_all(passes, ordinal, choice));
  } catch (const Error& error) {
    choice.warn(fmt::format("cuFFT takes the place of hyfft's faster kernels, because {}", error.what()));
    return nullptr;
  }
}

}  // namespace hyfft::cuda
