#pragma once

#include <dtfft/options.hpp>
#include <functional>
#include <string>
#include <vector>

#include "cli/spec.hpp"

namespace dtfft::cli {

/// The transforms of a library, for solvers that call them one by one.
struct SolverTransforms {
  Layout physical;
  Layout spectral;
  Dims slots;  ///< The modes of each axis.
  bool backward_keeps_input = true;
  std::function<void(void* physical, void* spectral)> forward{};  ///< Of SolverTerm::batch fields.
  std::function<void(void* spectral, void* physical)> backward{};
  std::function<void()> wait{};
};

/// The arrays of a term. Each holds its fields one after another.
struct TermArrays {
  void* in = nullptr;
  void* out = nullptr;
  void* scratch = nullptr;  ///< SolverTerm::scratch_fields, in the space that `in` is not in.
  void* copies = nullptr;   ///< As many fields as `in`, for a backward transform that does not keep its input.
};

/// A solver's step from `fields` complex fields to as many, as a formula and as separate calls.
struct SolverTerm {
  std::string name;
  Kind kind;
  Space space;  ///< A term that starts from a spectrum keeps two thirds of the modes.
  Index fields;
  Index batch;
  Index scratch_fields;
  std::string formula;  ///< It declares the inputs, the outputs and then the `numbers`.
  std::vector<double> numbers;
  void (*by_hand)(const SolverTransforms& transforms, const TermArrays& arrays, Device device, Precision precision);
};

const std::vector<SolverTerm>& solver_terms();

/// cuFFT's own transforms of all modes, on one rank.
SolverTransforms cufft_transforms(const TransformSpec& spec, Index batch);

}  // namespace dtfft::cli
