#pragma once

#include "plans/problem/problem.hpp"
#include "runtime/mpi/communicator.hpp"

namespace dtfft::detail {

/// The Problem, once every rank has checked its arguments, all agree, and the caller's Boxes tile their spaces.
/// Collective: otherwise every rank throws the same Error.
Problem agree_on_problem(const Communicator& ranks, const Dims& dims, Kind kind, Precision precision,
                         const Options& options);

/// Throws on all ranks unless they all ask for the same Task, and it is one that the Problem can do.
void agree_on_task(const Communicator& ranks, const Problem& problem, const Task& task);

}  // namespace dtfft::detail
