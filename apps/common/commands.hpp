// The commands of the hyfft program. Each is collective over MPI_COMM_WORLD.
#pragma once

#include <optional>
#include <string>

#include "apps/common/grid.hpp"

namespace app {

struct Common {
  bool json = false;
};

struct TransformRequest {
  std::string input{};
  std::string output{};
  AxisFlags axes{};
  std::string layout{};
  bool backward = false;
  Index last_size = 0;  ///< backward to a real field: the length of its halved axis
  Extents size{};       ///< backward from a pruned spectrum: the field's
};

struct BenchRequest {
  Extents size{256, 256, 256};
  AxisFlags axes{};
  std::string layout{};
  bool is_transposed = false;
  bool in_place = false;  ///< only for a plan that is not run
  Index batch = 1;
  std::string kind = "c2c";
  std::string precision = "f32";
  std::string scaling = "none";
  std::string wire = "exact";
  std::string operation{};       ///< fft, convolve, pme, atoms, reshape or halo; empty: the suite's
  bool has_sums = false;         ///< of a PME solve or step
  std::optional<Index> atoms{};  ///< these three are of a PME step
  std::optional<int> order{};
  std::string arrangement{};
  std::optional<Index> width{};          ///< of a halo
  std::optional<int> computing_parts{};  ///< unset: all; zero: the plan's choice
  std::string launch{};                  ///< graph or stream; empty: a graph if one can be captured
  std::string baseline{};                ///< cufft, fftw or exchange
  bool has_timings = false;
  Index workspace_limit = 0;
  bool dry_run = false;
  std::string machine{};  ///< a file that describes one, for a dry run
  int gpus = 0;           ///< of that machine; zero: as its file says
  std::string suite{};    ///< unless it scales, its cases take the place of the size, kind and precision

  [[nodiscard]] bool is_real() const { return kind != "c2c"; }
  [[nodiscard]] bool is_single() const { return precision == "f32"; }
  [[nodiscard]] bool transforms() const { return operation != "reshape" && operation != "halo"; }
  [[nodiscard]] bool is_pme() const { return operation == "pme" || operation == "atoms"; }
  [[nodiscard]] bool scales() const { return suite == "strong" || suite == "weak"; }
  [[nodiscard]] bool has_rival_library() const { return !baseline.empty() && baseline != "exchange"; }
  [[nodiscard]] hyfft::Wire wire_format() const {
    return wire == "narrow" ? hyfft::Wire::narrow : hyfft::Wire::exact;
  }
  [[nodiscard]] Grid grid() const { return make_grid(size, is_real(), axes); }
};

struct TuneRequest {
  BenchRequest problem{};
  std::optional<double> seconds{};
};

struct CheckRequest {
  Extents size{256, 192, 160};  ///< of the larger grid
  double timeout = 300;         ///< seconds, for each path
};

struct PmeRequest {
  std::string path{};
  std::string precision = "f64";
  std::string layout = "slab";
  Index3 copies{1, 1, 1};
  int steps = 7;
};

struct FlowRequest {
  Index size = 128;  ///< points along each edge
  double reynolds = 1600;
  double dt = 0.01;
  double until = 2;
  std::string precision = "f64";
  bool masks = false;  ///< the transforms keep all modes, and the solver zeroes those that alias
  std::string history{};
  std::string velocity{};
};

void info(const Common& common);
void transform(const Common& common, const TransformRequest& request);
void bench(const Common& common, const BenchRequest& request);
void tune(const Common& common, const TuneRequest& request);
void check(const Common& common, const CheckRequest& request);
void pme(const Common& common, const PmeRequest& request);
void flow(const Common& common, const FlowRequest& request);

/// Throws if the flags contradict each other.
void check_usage(const BenchRequest& request);

}  // namespace app
