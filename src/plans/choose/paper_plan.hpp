#pragma once

#include <dtfft/report.hpp>
#include <string_view>

namespace dtfft::detail {

/// What a real plan would choose on `machine` at `effort=estimate`, and what its rank 0 would do. It needs no MPI and
/// no GPU.
Report plan_on_paper(const Dims& dims, Kind kind, Precision precision, const Options& options, const Machine& machine,
                     Operation operation);
Report plan_on_paper(const Dims& dims, Kind kind, Precision precision, const Options& options, const Machine& machine,
                     std::string_view formula);

struct ForwardCost {
  Report report;         ///< Without the rankings of its kernels.
  double engine_fields;  ///< The most memory that an engine's library takes for itself.
};

/// The same for a forward transform.
ForwardCost forward_on_paper(const Dims& dims, Kind kind, Precision precision, const Options& options,
                             const Machine& machine);

}  // namespace dtfft::detail
