#pragma once

#include <string>
#include <vector>

#include "kernels/optimizer/block_terms.hpp"

// Ranks the configurations of a Copy kernel by calculation alone.
namespace dtfft::detail {

struct RankedKernel {
  KernelChoice choice;
  CopyTerms terms{};
  double score = 0;
};

/// Why the GPU cannot run a configuration, with what it can run, or an empty text.
std::string why_not(const KernelChoice& choice, Element element, const GpuProfile& gpu);

/// The candidates that the pin leaves open, best first; at least one. Throws if the pin cannot run.
std::vector<RankedKernel> rank_kernels(const CopyList& list, const GpuProfile& gpu, const KernelPin& pin = {});

/// Every configuration of the families that suit the list, each with its best padding.
std::vector<KernelChoice> all_choices(const CopyList& list, const GpuProfile& gpu);

}  // namespace dtfft::detail
