#pragma once

#include <memory>
#include <string>

#include "compat/fftw_mpi/array_plan.hpp"

namespace dtfft::fftw_mpi {

/// What an fftw_plan stands for when dtfft runs it: one direction of an ArrayPlan, and two arrays.
class LayerPlan {
 public:
  LayerPlan(std::shared_ptr<ArrayPlan> plan, const Request& request, const Recipe& recipe);

  /// Collective.
  void execute() { execute(in_, out_); }
  void execute(void* in, void* out);

  [[nodiscard]] std::string description() const;

  /// This rank's share of the customary 5 N log2 N operations, or of half as many for real data.
  [[nodiscard]] double operations() const { return operations_; }

  [[nodiscard]] double predicted_seconds() const;

 private:
  std::shared_ptr<ArrayPlan> plan_;
  Operation operation_;
  std::string request_text_;
  double operations_;
  void* in_;
  void* out_;
};

/// The fftw_plan that the program gets, which owns the plan. It is odd, as no address of a plan of FFTW's can be. So
/// the two are told apart without a lock, and without a look inside FFTW's.
void* handle_for(std::unique_ptr<LayerPlan> plan);

/// Null for a plan of FFTW's.
LayerPlan* layer_plan(const void* handle);

}  // namespace dtfft::fftw_mpi
