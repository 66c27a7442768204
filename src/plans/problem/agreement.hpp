#pragma once

#include "plans/problem/problem.hpp"
#include "runtime/mpi/communicator.hpp"

namespace dtfft::detail {

/// The Problem, once every rank has checked its arguments, all agree, and the caller's Boxes tile their spaces.
/// Collective: otherwise every rank throws the same Error.
Problem agree_on_problem(const Communicator& ranks, const Dims& dims, Kind kind, Precision precision,
                         const Options& options);

/// Stands in for agree_on_problem() on a rank that has no arguments to give it.
[[noreturn]] void refuse_problem(const Communicator& ranks, const Error& cause);

}  // namespace dtfft::detail
