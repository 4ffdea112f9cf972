#include <algorithm>
#include <cstring>

#include "apps/bench/baselines/harness.hpp"

namespace app {
namespace {

using hyfft::Index;

class HostHarness final : public Harness {
 public:
  HostHarness(std::size_t parts, Work (*make_fftw)(const Baseline&))
      : streams_(parts), make_fftw_(make_fftw) {}

  [[nodiscard]] const std::vector<hyfft::Stream>& streams() const override { return streams_; }
  void synchronize() const override {}

  [[nodiscard]] std::shared_ptr<void> allocate(std::size_t /*part*/, Index bytes) const override {
    return std::make_unique<std::byte[]>(bytes);
  }

  void transfer(std::size_t part, const void* from, void* to, Index bytes) const override {
    copy(part, from, to, bytes);
  }

  void copy(std::size_t /*part*/, const void* from, void* to, Index bytes) const override {
    constexpr Index piece = Index{1} << 20;
#pragma omp parallel for if (bytes > piece)
    for (Index done = 0; done < bytes; done += piece) {
      std::memcpy(static_cast<char*>(to) + done, static_cast<const char*>(from) + done,
                  std::min(piece, bytes - done));
    }
  }

  [[nodiscard]] Work capture(const Work& /*work*/, int /*calls*/) const override {
    throw hyfft::Error("host parts have no CUDA graphs; use --launch stream");
  }

  [[nodiscard]] Work make_baseline(const Baseline& baseline) const override {
    if (baseline.library != "fftw")
      throw hyfft::Error("--vs cufft needs GPU parts, and these are on the host; use --vs fftw");
    if (make_fftw_ == nullptr) throw hyfft::Error("--vs fftw needs a build with -DHYFFT_WITH_FFTW=ON");
    return make_fftw_(baseline);
  }

 private:
  std::vector<hyfft::Stream> streams_;
  Work (*make_fftw_)(const Baseline&);
};

}  // namespace

std::unique_ptr<Harness> make_host_harness(std::size_t parts, Work (*make_fftw)(const Baseline&)) {
  return std::make_unique<HostHarness>(parts, make_fftw);
}

}  // namespace app
