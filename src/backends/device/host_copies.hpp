#pragma once

#include "backends/bound_stage.hpp"
#include "kernels/copy/host_copy.hpp"

namespace dtfft::detail {

/// The order in which the largest of an Operand's Views has its elements.
Order main_order(const Operand& operand);

/// How a Stage writes its scatter on the host.
HostCopyStyle scatter_style(const Stage& stage);

/// Fills the zero Views of a Stage's output.
void write_zero_views(const Operand& output, Addresses areas);

/// Binds a Stage that only copies.
std::unique_ptr<BoundStage> bind_host_copies(const Stage& stage, ThreadPool& threads);

}  // namespace dtfft::detail
