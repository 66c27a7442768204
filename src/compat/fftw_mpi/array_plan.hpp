#pragma once

#include <mpi.h>

#include <dtfft/any_plan.hpp>
#include <vector>

#include "compat/fftw_mpi/recipe.hpp"

namespace dtfft::fftw_mpi {

/// Whether threads may run two plans at once. Those then share neither an ArrayPlan nor a workspace.
bool plans_may_overlap();

/// A dtfft plan that takes whole arrays of interleaved fields, as FFTW does.
class ArrayPlan {
 public:
  /// Collective. It throws on all ranks or on none.
  ArrayPlan(MPI_Comm comm, const Recipe& recipe, Index max_workspace);

  /// Collective.
  void execute(Operation operation, void* in, void* out);

  [[nodiscard]] Report report(Operation operation) const { return plan_.report(operation); }

 private:
  Recipe recipe_;
  AnyPlan plan_;
  std::vector<const void*> in_fields_;  ///< Where each field begins.
  std::vector<void*> out_fields_;
};

}  // namespace dtfft::fftw_mpi
