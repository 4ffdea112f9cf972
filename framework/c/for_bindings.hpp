// What the bindings of other languages need beyond the C interface. It is not public.
#pragma once

#include <hyfft/hyfft.h>

#include <hyfft/types.hpp>

namespace hyfft::c {

/// Spoils the options as a failed setter does: a collective call that uses them fails on all ranks.
HYFFT_API void spoil(hyfft_options& options, const char* cause);

/// For a process that is about to end MPI: from now on, a call fails where it would wait for another rank.
HYFFT_API void stop_waiting_for_ranks();

}  // namespace hyfft::c
