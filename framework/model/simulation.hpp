// A discrete-event simulation of one IPC group's schedule on described hardware. All other groups are assumed
// to behave like that one.
#pragma once

#include "framework/model/hardware.hpp"
#include "framework/planner/machine.hpp"
#include "framework/planner/schedule.hpp"

namespace hyfft::model {

/// Whether its arrays are so small that launching the steps one by one could take longer than running them. A
/// call with no messages is then launched as one CUDA graph for each rank.
bool is_worth_a_graph(const planner::Schedule& schedule);

/// The most sends that a rank starts before it polls again, in a call with that many sends and receives. MPI
/// moves a large message only once its receiver polls, so a longer burst would leave the network idle.
Index sends_between_polls(Index messages);

/// The seconds of one call among many that run back to back. The IPC group is one of `groups`, and its ranks
/// are `members`.
double simulate(const planner::Schedule& schedule, const Hardware& hardware, const planner::Machine& members,
                int groups);

}  // namespace hyfft::model
