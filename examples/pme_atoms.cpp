// PME from atoms to forces, on a crystal of rock salt. Its arrays are the host's, so it runs on any machine.
// With a GPU as its device and arrays from cudaMalloc, nothing else would change.
#include <cmath>
#include <cstdio>
#include <hyfft/hyfft.hpp>
#include <vector>

int main() {
  std::vector<float> positions;
  std::vector<float> charges;
  for (int site = 0; site < 64; ++site) {
    const int x = site / 16;
    const int y = site / 4 % 4;
    const int z = site % 4;
    for (const int place : {x, y, z}) positions.push_back(static_cast<float>(place));
    charges.push_back((x + y + z) % 2 == 0 ? 1 : -1);
  }
  std::vector<float> results(positions.size());
  const hyfft::Index count = 64;
  const float* x = positions.data();
  const float* q = charges.data();
  float* f = results.data();

  const hyfft::Context context({hyfft::Device::host()});
  hyfft::Ewald ewald{{{{4, 0, 0}, {0, 4, 0}, {0, 0, 4}}}};
  const hyfft::PmeParameters chosen =
      hyfft::choose_pme_parameters(ewald.cell, /*cutoff=*/0.9, /*tolerance=*/1e-4);
  ewald.alpha = chosen.alpha;
  hyfft::Pme<float> pme(context, {chosen.size, /*most_atoms=*/count});

  const hyfft::Atoms<float> atoms{count, {x}, {q}};
  const hyfft::Forces<float> forces{{f}};
  pme.set_ewald(ewald);  // again whenever the cell changes
  const hyfft::PmeSums sums = pme.compute_and_sum(atoms, forces);

  // No two ions are within the cutoff, so only the self term is left to add.
  const double energy = sums.energy - count * ewald.alpha / std::sqrt(M_PI);
  std::printf("Madelung constant = %.3f\n", -2 * energy / count);
}
