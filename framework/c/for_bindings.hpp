// What the bindings of other languages need beyond the C interface. It is not public.
#pragma once

#include <hyfft/hyfft.h>

#include <hyfft/arguments.hpp>

namespace hyfft::c {

/// Invalidates the options as a failed setter does: a collective call that uses them fails on all ranks.
HYFFT_API void invalidate(hyfft_options& options, const char* cause);

/// For a process that is about to end MPI: from now on, a call fails where it would wait for another rank.
HYFFT_API void stop_waiting_for_ranks();

/// `c_whole_array` in Fortran. A `hyfft_arrays` whose `pointers` and `field` are one address stands for this.
struct FortranArray {
  void* address;
  detail::ArraySize size;
};

inline const FortranArray* fortran_array_in(const hyfft_arrays& arrays) {
  const void* address = arrays.field;
  return address == static_cast<const void*>(arrays.pointers) ? static_cast<const FortranArray*>(address)
                                                              : nullptr;
}

}  // namespace hyfft::c

extern "C" {

/// They fail unless the array can hold one box of the field, or its whole grid. The second is collective.
HYFFT_API hyfft_status hyfft_fortran_check_box(const hyfft_field* field, size_t array,
                                               const hyfft::c::FortranArray* box);
HYFFT_API hyfft_status hyfft_fortran_check_grid(const hyfft_field* field, int root,
                                                const hyfft::c::FortranArray* grid);

/// Any of the calls of a `Pme`, with the sizes of Fortran's arrays. `shares` and `sums` may be null.
HYFFT_API hyfft_status hyfft_fortran_compute(hyfft_pme* pme, const hyfft::detail::Structs* atoms,
                                             const hyfft::detail::Structs* forces, size_t count,
                                             hyfft_pme_sums* const* shares, size_t stream_count,
                                             const hyfft_stream* streams, hyfft_pme_sums* sums);
}
