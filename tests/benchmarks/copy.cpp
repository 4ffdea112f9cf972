// The copy kernels' bandwidth on a cube, as a share of a plain copy's: hyfft_copy_benchmark [SIDE]
#include <fmt/format.h>

#include <hyfft/hyfft.hpp>
#include <random>

#include "apps/bench/baselines/timing.hpp"
#include "base/fail.hpp"
#include "kernels/device/devices.hpp"

namespace hyfft {
namespace {

void measure(Device device, Element element, Index n) {
  const std::vector<std::pair<const char*, Nest>> copies{
      {"swap axes 1 and 2", {{n, n * n, n * n}, {n, n, 1}, {n, 1, n}}},
      {"swap axes 0 and 2", {{n, n * n, 1}, {n, n, n}, {n, 1, n * n}}},
      {"rotate the axes", {{n, n * n, 1}, {n, n, n * n}, {n, 1, n}}},
      {"swap axes 0 and 1", {{n, n * n, n}, {n, n, n * n}, {n, 1, 1}}}};
  const Parts parts = open_parts({device});
  const Part& part = *parts[0];
  const Part::Scope scope(part);
  const Index bytes = n * n * n * size_of(element);
  const auto from = part.allocate(bytes, Memory::device);
  const auto to = part.allocate(bytes, Memory::device);
  std::vector<float> values(bytes / sizeof(float));
  std::minstd_rand random(n);
  for (float& value : values) value = static_cast<float>(random());
  run_once(*part.make_transfer(bytes), {{{reinterpret_cast<std::byte*>(values.data())}}, {from->address()}});

  const auto harness = app::make_harness({device});
  const Operands operands{{from->address()}, {to->address()}};
  std::vector<app::Work> works{
      [&] { harness->copy(0, operands.loads[0].pointer, operands.stores[0].pointer, bytes); }};
  for (const auto& [name, nest] : copies) {
    const std::shared_ptr<Kernel> kernel = part.make_copy({element, 0.5, {nest}});
    works.emplace_back([&, kernel] { kernel->run(harness->streams()[0], operands); });
  }
  const std::vector<double> seconds = app::time_in_turns(*harness, works);
  fmt::print("{}: a plain copy moves {:.0f} GB/s\n", name_of(element),
             2e-9 * static_cast<double>(bytes) / seconds[0]);
  for (std::size_t i = 0; i < copies.size(); ++i)
    fmt::print("  {:18} {:.0f} %\n", copies[i].first, 100 * seconds[0] / seconds[i + 1]);
}

}  // namespace
}  // namespace hyfft

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const hyfft::Device device = hyfft::Context().devices().front();
  for (const hyfft::Element element :
       {hyfft::Element::real32, hyfft::Element::complex32, hyfft::Element::complex64}) {
    hyfft::measure(device, element, argc > 1 ? std::stoll(argv[1]) : 512);
  }
  MPI_Finalize();
}
