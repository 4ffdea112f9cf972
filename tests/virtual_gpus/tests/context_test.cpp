// What hyfft makes of the GPUs and links that it finds.
#include <complex>
#include <hyfft/hyfft.hpp>

#include "tests/virtual_gpus/tests/planting.hpp"

namespace virtual_gpus::test::context_tests {
namespace {

using hyfft::Device;
using Plan = hyfft::Plan<std::complex<float>>;

Plan plan_on(const hyfft::Context& context, int first, int second, const hyfft::Options& options = {}) {
  hyfft::Problem problem{{16, 16, 16}};
  problem.field = {{{{0, 0, 0}, {8, 16, 16}}, Device::cuda(first)},
                   {{{8, 0, 0}, {16, 16, 16}}, Device::cuda(second)}};
  problem.computing_parts = 2;
  return {context, problem, options};
}

void run(Plan plan) {
  auto field = plan.make_field();
  auto spectrum = plan.make_spectrum();
  const std::vector<std::complex<float>> ones(16 * 16 * 16, 1);
  field.scatter_from(ones.data());
  for (int call = 0; call < 3; ++call) plan.forward(field, spectrum);
  check_result(std::abs(spectrum.norm() / static_cast<double>(ones.size()) - 1) < 1e-5);
}

bool says(const std::string& text, const std::string& words) { return text.find(words) != std::string::npos; }

TEST(HyfftContext, OpensOnlyTheGpusThatAPlanUses) {
  expect_caught("GPU 0 is opened",
                [](bool is_faulty) {
                  run(plan_on(hyfft::Context(), 3, 1));
                  if (is_faulty) check(cudaFree(nullptr));
                },
                {{"VIRTUAL_MOST_OPEN", "2"}});
}

TEST(HyfftContext, TakesTheGpuThatWasChosenAndMadeCurrentBeforeMpi) {
  expect_clean(
      [] {
        check_result(hyfft::choose_gpu() == Device::cuda(2));
        check(cudaFree(nullptr));
        check_result(hyfft::Context().devices() == std::vector{Device::cuda(2)});
        run(Plan(hyfft::Context(), {{16, 16, 16}}));
      },
      {{"VIRTUAL_MOST_OPEN", "1"}, {"OMPI_COMM_WORLD_LOCAL_SIZE", "4"}, {"OMPI_COMM_WORLD_LOCAL_RANK", "2"}});
}

TEST(HyfftContext, AvoidsAndReportsALinkThatGarbles) {
  expect_clean(
      [] {
        const hyfft::Context context;
        check_result(!says(plan_on(context, 1, 2).describe(), "through the host"));
        check_result(says(plan_on(context, 0, 2).describe(), "through the host"));
        run(plan_on(context, 0, 2));
        check_result(says(context.report(), "garbles"));
      },
      {{"VIRTUAL_LINKS", "garbling"}, {"CUDA_VISIBLE_DEVICES", "1,3,0,2"}});
}

TEST(HyfftContext, StoresIntoPeersOnlyOverLinksWhereThatPays) {
  const auto expect_link = [](const char* links, int peer, const std::string& words) {
    expect_clean([&] { check_result(says(plan_on(hyfft::Context(), 0, peer).describe(), words)); },
                 {{"VIRTUAL_LINKS", links}});
  };
  expect_link("full", 2, "peer stores");
  expect_link("pcie", 1, "peer stores");
  expect_link("pcie", 2, "peer copies");
  expect_link("pairs", 1, "peer stores");
  expect_link("pairs", 2, "peer copies");
}

}  // namespace
}  // namespace virtual_gpus::test::context_tests
