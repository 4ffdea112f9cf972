// hyfft transform
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>
#include <optional>

#include "apps/commands.hpp"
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

template <class T>
void save(const hyfft::Field<T>& field, NpyWriter& writer) {
  on_all_ranks([&] {
    for (std::size_t i = 0; i < field.layouts().size(); ++i) {
      std::vector<T> values(field.layouts()[i].box.volume());
      field.download(i, values.data());
      writer.write(field.layouts()[i].box, values.data());
    }
  });
  writer.finish();
}

NpyHeader header_of_result(const NpyHeader& input, const TransformRequest& request) {
  const Index real_bytes = input.is_single() ? 4 : 8;
  NpyHeader result{.kind = 'c', .item_bytes = 2 * real_bytes, .shape = input.shape};
  const Index last = input.shape.back();
  if (!request.backward && input.kind != 'c') result.shape.back() = last / 2 + 1;
  if (request.last_size == 0) return result;
  if (request.last_size / 2 + 1 != last) {
    fail("--last-size is {}, but the last axis of '{}' has {} modes, which come from {}{} points",
         request.last_size, request.input, last, last == 1 ? "" : fmt::format("{} or ", 2 * last - 2),
         2 * last - 1);
  }
  result = {.kind = 'f', .item_bytes = real_bytes, .shape = input.shape};
  result.shape.back() = request.last_size;
  return result;
}

}  // namespace

void transform(const Common& common, const TransformRequest& request) {
  std::optional<NpyReader> opened;
  NpyHeader result;
  on_all_ranks([&] { result = header_of_result(opened.emplace(request.input).header(), request); });
  const NpyReader& reader = opened.value();
  const NpyHeader& field_header = request.backward ? result : reader.header();
  const bool is_real = field_header.kind != 'c';

  const hyfft::Context context(MPI_COMM_WORLD);
  hyfft::Problem problem = make_problem(context, field_header.size(), is_real, common.layout);
  problem.scaling = hyfft::Scaling::backward;
  problem.overwrite_input = true;
  NpyWriter writer(request.output, result);

  with_type(is_real, result.is_single(), [&]<class Value>(Value /*zero*/) {
    hyfft::Plan<Value> plan(context, problem);
    auto field = plan.make_field();
    auto spectrum = plan.make_spectrum();
    if (request.backward) {
      load(reader, spectrum);
      plan.backward(spectrum, field);
      save(field, writer);
    } else {
      load(reader, field);
      plan.forward(field, spectrum);
      save(spectrum, writer);
    }
  });

  const std::string type =
      fmt::format("{}{}", result.kind == 'c' ? "complex" : "float", 8 * result.item_bytes);
  const nlohmann::ordered_json summary{{"output", request.output}, {"shape", result.shape}, {"dtype", type}};
  print(common.json ? summary.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + '\n'
                    : fmt::format("wrote {}: {} {}\n", request.output, fmt::join(result.shape, "x"), type));
}

}  // namespace app
