// The planner turns a problem into a schedule of steps. Nothing in this folder calls CUDA or MPI.
//
// First every rank works out the same decomposition of the `Task`:
//  1. `computing_parts` chooses the parts that do the work.
//  2. `decomposition` lists the stages, each with its boxes and the axes that it transforms. `search` finds
//     the slabs and pencils, except for a long 1-D transform, whose stages come from `four_step`.
//  3. `chunks` cuts every second stage into chunks, so that its transforms overlap its exchanges.
//
// Then each rank writes its own `Schedule`, starting from this file:
//  4. `pipeline` goes through the stages and their chunks, and so decides the order of the steps.
//  5. `tiles` writes the steps that transform, and `grids` lays out the arrays that they work in.
//     `padding` aligns the rows of those that other GPUs touch.
//  6. `chunk_exchange` intersects the boxes of two stages, and writes the steps that pack and unpack the
//     overlaps. `messages` sorts those into messages, and `exchange_round` writes the sends, receives and
//     transfers that move them.
//  7. `builder` collects all steps, and derives what each must wait for from the memory that it touches.
#pragma once

#include <vector>

#include "framework/planner/builder.hpp"
#include "framework/planner/decomposition.hpp"

namespace hyfft::planner {

/// Writes one rank's schedule for a decomposition that has been cut into chunks. The strides are those of the
/// caller's arrays, one entry for each part of this rank. A convolution's multipliers are dense arrays, with
/// the boxes and the axis order of the last stage.
Schedule make_schedule(const Decomposition& decomposition, const Machine& machine, const Rank& rank,
                       const std::vector<Coordinates>& input_strides,
                       const std::vector<Coordinates>& output_strides);

/// Adds the steps of a convolution with one multiplier, on a region of hyfft's own memory for each part.
void add_convolution_in_place(Builder& builder, const Decomposition& decomposition, const Regions& arrays);

}  // namespace hyfft::planner
