// The commands of the hyfft program. Each is collective over MPI_COMM_WORLD.
#pragma once

#include <hyfft/hyfft.hpp>
#include <string>

namespace app {

struct Common {
  bool json = false;
  std::string layout{};  ///< slab, pencil or brick; empty leaves it to the library
};

struct TransformRequest {
  std::string input{};
  std::string output{};
  bool backward = false;
  hyfft::Index last_size = 0;  ///< 0: the result is complex
};

struct BenchRequest {
  hyfft::Index3 size{256, 256, 256};
  hyfft::Index3 kept{};
  hyfft::Index batch = 1;
  std::string kind = "c2c";
  std::string precision = "f32";
  std::string scaling = "none";
  std::string operation{};  ///< fft, convolve or reshape; empty leaves it to the suite
  std::string launch{};     ///< graph or stream; empty: a graph if one can be captured
  std::string baseline{};
  bool dry_run = false;
  std::string suite{};  ///< its cases take the place of the size, kind and precision
};

void info(const Common& common);
void transform(const Common& common, const TransformRequest& request);
void bench(const Common& common, const BenchRequest& request);

}  // namespace app
