// The command `hyfft transform`: transforms the array in one .npy file into another.
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>
#include <optional>

#include "apps/common/commands.hpp"
#include "apps/common/layouts.hpp"
#include "apps/transform/npy_reader.hpp"
#include "apps/transform/npy_writer.hpp"

namespace app {
namespace {

template <class T>
void load(const NpyReader& reader, hyfft::Field<T>& field) {
  on_all_ranks([&] {
    for (std::size_t i = 0; i < field.layouts().size(); ++i)
      field.upload(i, reader.read<T>(field.layouts()[i].box).data());
  });
}

/// The field whose whole spectrum is the input.
Grid whole_field_of(const NpyHeader& input, bool is_real, const TransformRequest& request) {
  Grid grid = make_grid(input.shape, is_real, request.axes);
  if (!grid.halved_axis) return grid;
  const Index modes = input.size()[*grid.halved_axis];
  if (request.last_size / 2 + 1 != modes) {
    fail(
        "--last-size is {}, but the halved axis of '{}' has {} modes, which come from {}{} points; if it is "
        "pruned, give --size too",
        request.last_size, request.input, modes, modes == 1 ? "" : fmt::format("{} or ", 2 * modes - 2),
        2 * modes - 1);
  }
  grid.size[*grid.halved_axis] = request.last_size;
  return grid;
}

/// The field whose lowest modes are the input.
Grid pruned_field_of(const NpyHeader& input, bool is_real, const TransformRequest& request) {
  check_count("--size", request.size.size(), input.shape);
  AxisFlags axes = request.axes;
  axes.kept = input.shape;
  const Grid grid = make_grid(request.size, is_real, axes);
  if (grid.halved_axis && grid.size[*grid.halved_axis] != request.last_size) {
    fail("--last-size is {}, but --size gives the halved axis {} points", request.last_size,
         grid.size[*grid.halved_axis]);
  }
  return grid;
}

Grid grid_of(const NpyHeader& input, const TransformRequest& request) {
  const bool has_real_input = input.kind != 'c';
  if (!request.backward) return make_grid(input.shape, has_real_input, request.axes);

  const bool is_halved = request.last_size != 0;
  if (is_halved && !request.axes.has_fourier_axis())
    fail("--last-size is the length of a halved axis, but --kinds has no Fourier axis to halve");
  if (!is_halved && request.axes.halved_axis) fail("with --backward, --halved-axis needs --last-size");
  const bool is_real = is_halved || (has_real_input && !request.axes.has_fourier_axis());
  return request.size.empty() ? whole_field_of(input, is_real, request)
                              : pruned_field_of(input, is_real, request);
}

NpyHeader header_of_result(const NpyHeader& input, const Grid& grid, bool backward) {
  const bool is_real = backward ? grid.is_real : grid.has_real_spectrum();
  return {.kind = is_real ? 'f' : 'c',
          .item_bytes = (input.is_single() ? 4 : 8) * (is_real ? 1 : 2),
          .shape = last_axes(backward ? grid.size : grid.spectrum_size(), input.shape.size())};
}

}  // namespace

void transform(const Common& common, const TransformRequest& request) {
  std::optional<NpyReader> opened;
  Grid grid;
  on_all_ranks([&] { grid = grid_of(opened.emplace(request.input).header(), request); });
  const NpyReader& reader = opened.value();
  const NpyHeader result = header_of_result(reader.header(), grid, request.backward);

  const hyfft::Context context(MPI_COMM_WORLD);
  hyfft::Problem problem = make_problem(context, grid, request.layout);
  problem.scaling = hyfft::Scaling::backward;
  problem.overwrite_input = true;
  NpyWriter writer(request.output, result);

  with_types(grid, result.is_single(), [&]<class Value, class Mode>(Value /*zero*/, Mode /*zero*/) {
    hyfft::Plan<Value, Mode> plan(context, problem);
    auto field = plan.make_field();
    auto spectrum = plan.make_spectrum();
    if (request.backward) {
      load(reader, spectrum);
      plan.backward(spectrum, field);
      writer.save(field);
    } else {
      load(reader, field);
      plan.forward(field, spectrum);
      writer.save(spectrum);
    }
  });

  const std::string type =
      fmt::format("{}{}", result.kind == 'c' ? "complex" : "float", 8 * result.item_bytes);
  const nlohmann::ordered_json summary{{"output", request.output}, {"shape", result.shape}, {"dtype", type}};
  print(common.json ? summary.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + '\n'
                    : fmt::format("wrote {}: {} {}\n", request.output, fmt::join(result.shape, "x"), type));
}

}  // namespace app
