#pragma once

#include <dtfft/any_plan.hpp>
#include <memory>
#include <string>
#include <vector>

#include "compat/fftw_mpi/recipe.hpp"

namespace dtfft::fftw_mpi {

/// What an fftw_plan stands for when dtfft runs it: one direction of a dtfft plan, and two arrays.
class LayerPlan {
 public:
  LayerPlan(std::shared_ptr<AnyPlan> plan, const Request& request, const Recipe& recipe);

  /// Collective.
  void execute() { execute(in_, out_); }
  void execute(void* in, void* out);

  [[nodiscard]] std::string description() const;

  /// This rank's share of the customary 5 N log2 N operations, or of half as many for real data.
  [[nodiscard]] double operations() const;

  [[nodiscard]] double predicted_seconds() const;

 private:
  std::shared_ptr<AnyPlan> plan_;
  Operation operation_;
  std::string request_text_;
  void* in_;
  void* out_;
  Index in_element_bytes_;
  Index out_element_bytes_;
  std::vector<const void*> in_fields_;  ///< Where each of the interleaved fields begins.
  std::vector<void*> out_fields_;
};

/// The fftw_plan that the program gets, which owns the plan. It is odd, as no address of a plan of FFTW's can be. So
/// the two are told apart without a lock, and without a look inside FFTW's.
void* handle_for(std::unique_ptr<LayerPlan> plan);

/// Null for a plan of FFTW's.
LayerPlan* layer_plan(const void* handle);

/// The arguments with which a plan of this recipe runs, without their arrays.
Arguments arguments_for(Index batch);

}  // namespace dtfft::fftw_mpi
