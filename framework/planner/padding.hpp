// Pads the rows of a stage's arrays to whole cache lines, so that the kernels of other GPUs load and store
// them in aligned runs of 128 bytes. The rows of a half spectrum, with their n / 2 + 1 modes, are seldom
// aligned by themselves.
#pragma once

#include "framework/planner/builder.hpp"
#include "framework/planner/decomposition.hpp"

namespace hyfft::planner {

/// Whether a part of this rank should pad its arrays in a stage that is not cut. It should if that aligns
/// what another GPU touches, and costs little memory. It must not if a message or a copy engine moves any of
/// the array, since those need contiguous data. `previous` or `next` is null at an end of the pipeline.
bool should_pad_rows(const Builder& builder, int part, const Stage& stage, const Stage* previous,
                     const Stage* next);

/// The array with that axis order, once its rows are padded.
Array with_padded_rows(Array array, const Order& order);

}  // namespace hyfft::planner
