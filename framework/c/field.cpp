// Field, for C.
#include "framework/c/handles.hpp"
#include "framework/setup/argument_checker.hpp"

using namespace hyfft;
using namespace hyfft::c;

namespace {

void require_room_for(const Box& box, const LocalArrays& arrays, const FortranArray& host) {
  require_size(host.size, arrays.element, box.volume() * arrays.batch * size_of(arrays.element), "host");
}

}  // namespace

void hyfft_field_destroy(hyfft_field* field) { delete field; }

hyfft_status hyfft_field_layouts(const hyfft_field* field, size_t capacity, hyfft_layout* layouts,
                                 size_t* count) {
  return guard(field, [&] { give_list(field->core.layouts(), capacity, layouts, count); });
}

hyfft_status hyfft_field_data(const hyfft_field* field, size_t array, void** data) {
  return guard(field, [&] { *require(data, "data") = field->core.data(array); });
}

hyfft_status hyfft_field_upload(hyfft_field* field, size_t array, const void* box) {
  return guard(field, [&] { field->core.upload(array, box); });
}

hyfft_status hyfft_field_download(const hyfft_field* field, size_t array, void* box) {
  return guard(field, [&] { field->core.download(array, box); });
}

hyfft_status hyfft_field_scatter_from(hyfft_field* field, const void* grid, int root) {
  return guard(field, [&] { field->core.scatter_from(grid, root); });
}

hyfft_status hyfft_field_gather_to(const hyfft_field* field, void* grid, int root) {
  return guard(field, [&] { field->core.gather_to(grid, root); });
}

hyfft_status hyfft_fortran_check_box(const hyfft_field* field, size_t array, const FortranArray* box) {
  return guard(field, [&] {
    const LocalArrays& arrays = field->core.state().arrays;
    if (array < arrays.layouts.size()) require_room_for(arrays.layouts[array].box, arrays, *box);
  });
}

hyfft_status hyfft_fortran_check_grid(const hyfft_field* field, int root, const FortranArray* grid) {
  return guard(field, [&] {
    const detail::FieldState& state = field->core.state();
    state.resources->communicator.agree([&] {
      if (state.resources->communicator.rank() == root)
        require_room_for({{}, state.arrays.size}, state.arrays, *grid);
    });
  });
}

hyfft_status hyfft_field_norm(const hyfft_field* field, double* norm) {
  return guard(field, [&] {
    field->core.state().resources->communicator.agree([&] { require(norm, "norm"); });
    *norm = field->core.distance(nullptr);
  });
}

hyfft_status hyfft_field_distance(const hyfft_field* field, const hyfft_field* other, double* distance) {
  return guard(field, [&] {
    const detail::FieldState& state = field->core.state();
    state.resources->communicator.agree([&] {
      require(distance, "distance");
      const Element theirs = require(other, "other")->core.state().arrays.element;
      if (theirs != state.arrays.element)
        fail("the two fields hold {} and {}; compare fields of one type", name_of(state.arrays.element),
             name_of(theirs));
    });
    *distance = field->core.distance(&other->core);
  });
}
