#include "apps/bench/suites.hpp"

#include <random>

namespace app {
namespace {

// Draws a length from 48 to 512 whose only prime factors are 2, 3, 5 and 7.
Index random_side(std::mt19937& random) {
  for (;;) {
    const Index side = 48 + static_cast<Index>(random() % 465);
    Index rest = side;
    for (const Index prime : {2, 3, 5, 7}) {
      while (rest % prime == 0) rest /= prime;
    }
    if (rest == 1) return side;
  }
}

}  // namespace

std::vector<BenchRequest> list_suite(const BenchRequest& request) {
  std::vector<BenchRequest> cases;
  const auto add = [&](const char* kind, const char* precision, const Extents& size) {
    BenchRequest& one = cases.emplace_back(request);
    one.kind = kind;
    one.precision = precision;
    one.size = size;
  };
  const auto add_cubes = [&](const char* kind, const char* precision, std::initializer_list<Index> sides) {
    for (const Index side : sides) add(kind, precision, {side, side, side});
  };
  if (request.suite == "fft") {
    add_cubes("c2c", "f32", {128, 256, 384, 512, 768});
    add_cubes("r2c", "f32", {160, 256, 320, 512});
    add_cubes("c2c", "f64", {256, 512});
    add_cubes("r2c", "f64", {256, 384});
  } else if (request.suite == "parts") {
    for (const char* kind : {"c2c", "r2c"}) add_cubes(kind, "f32", {256, 512});
  } else if (request.suite == "pme") {
    add_cubes("r2c", "f32", {64, 100});
    add("r2c", "f32", {108, 108, 80});
    add_cubes("r2c", "f32", {128, 160});
    add("r2c", "f32", {256, 128, 128});
    add_cubes("r2c", "f32", {216, 256, 320});
  } else if (request.suite == "atoms") {  // the grids that GROMACS takes for these, and then OpenMM
    constexpr std::array<Index, 4> counts{23'001, 97'002, 420'000, 1'120'002};
    for (const Extents& size : {Extents{48, 48, 64},
                                {80, 80, 96},
                                {128, 144, 144},
                                {192, 192, 192},
                                {50, 50, 70},
                                {84, 84, 100},
                                {135, 150, 150},
                                {200, 200, 200}}) {
      const std::size_t row = cases.size();
      add("r2c", "f32", size);
      cases.back().atoms = counts[row % counts.size()];
      cases.back().order = row < counts.size() ? 4 : 5;
    }
  } else if (request.suite == "large") {
    for (const char* precision : {"f32", "f64"}) add_cubes("r2c", precision, {1024});
    add_cubes("c2c", "f32", {1024});
    add("c2c", "f64", {1024, 1024, 512});
    for (const char* kind : {"c2c", "r2c"}) add(kind, "f32", {8192, 8192});
  } else if (request.suite == "awkward") {
    for (const Extents& size : {Extents{251, 251, 251}, {181, 217, 181}, {272, 304, 368}})
      add("r2c", "f32", size);
    std::mt19937 random(1);
    const auto any_side = [&] { return 100 + static_cast<Index>(random() % 301); };
    for (int i = 0; i < 12; ++i) add(i % 2 == 0 ? "c2c" : "r2c", "f32", {any_side(), any_side(), any_side()});
  } else {
    std::mt19937 random(1);
    for (int i = 0; i < 30; ++i)
      add(i % 2 == 0 ? "c2c" : "r2c", "f32", {random_side(random), random_side(random), random_side(random)});
  }
  return cases;
}

}  // namespace app
