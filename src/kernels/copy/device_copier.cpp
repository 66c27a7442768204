#include "kernels/copy/device_copier.hpp"

#include "kernels/compile/embedded_sources.hpp"
#include "kernels/copy/copy_kernel.hpp"
#include "kernels/copy/copy_scratch.hpp"
#include "kernels/optimizer/block_optimizer.hpp"
#include "kernels/optimizer/kernel_report.hpp"
#include "runtime/gpu/cuda_check.hpp"
#include "tuning/selector.hpp"

namespace dtfft::detail {
namespace {

class CopyTrial final : public Trial {
 public:
  CopyTrial(const CopyScratch& scratch, CopyKernel kernel) : scratch_(scratch), kernel_(std::move(kernel)) {}

  bool verify() override { return scratch_.verify(kernel_); }
  double time() override { return scratch_.time(kernel_); }

 private:
  const CopyScratch& scratch_;
  CopyKernel kernel_;
};

/// Describes a list by its largest Copy.
TuningKey key_of(const CopyList& list, const GpuProfile& gpu) {
  const Copy& largest = *std::max_element(list.nests.begin(), list.nests.end(), [](const Copy& a, const Copy& b) {
    return product(a.count) < product(b.count);
  });
  const KernelShape shape = fitted_shape(list, {});
  const char* operation = transposes(largest) ? "permute" : "rows";
  return {"kernel",
          fmt::format("sm_{}", gpu.capability),
          {{"operation", largest.write == Write::add ? "add" : operation},
           {"element", std::to_string(list.element.bytes())},
           {"alignment", shape.skew > 1 ? "skewed" : std::to_string(shape.alignment)}},
          {largest.count[0], largest.count[1], largest.count[2] * largest.count[3], std::ssize(list.nests)},
          source_hash("copy.cuh")};
}

std::string select_kernel(std::span<const Copy> copies, const CopyList& list, double scale, const std::string& subject,
                          const KernelContext& context) {
  const GpuProfile gpu = cuda().profile();
  const KernelPin pin = parse_kernel_pin(context.pin);
  Decision decision;
  decision.key = key_of(list, gpu);
  decision.subject = subject;
  decision.pin = pin.family ? checked_kernel_pin(context.pin) : "";
  for (const RankedKernel& ranked : rank_kernels(list, gpu, pin)) {
    decision.candidates.push_back({to_text(ranked.choice), ranked.score, 0});
  }
  decision.cannot_run = [&](const std::string& value) {
    const KernelChoice choice = parse_kernel_choice(value);
    return pin.allows(choice) ? why_not(choice, list.element, gpu) : "the kernel option rules it out";
  };

  std::optional<CopyScratch> scratch;  // All Trials share it, and a decision that measures nothing never makes it.
  if (!list.converts && CopyScratch::bytes_for(copies, list.element) <= context.scratch_limit) {
    decision.prepare = [&](const std::string& value) {
      if (!scratch) {
        scratch.emplace(copies, list.element, scale, context.compiler);
      }
      return std::make_unique<CopyTrial>(*scratch,
                                         CopyKernel(list, parse_kernel_choice(value), scale, context.compiler));
    };
  }
  return context.selector.select(decision);
}

}  // namespace

std::unique_ptr<DeviceCopier> make_device_copier(std::span<const Copy> copies, Element source, Element target,
                                                 double scale, const std::string& subject,
                                                 const KernelContext& context) {
  CopyList list(copies, target);
  list.converts = source != target;
  const KernelChoice choice =
      list.nests.empty() ? KernelChoice{} : parse_kernel_choice(select_kernel(copies, list, scale, subject, context));
  return std::make_unique<CopyKernel>(list, choice, scale, context.compiler);
}

}  // namespace dtfft::detail
