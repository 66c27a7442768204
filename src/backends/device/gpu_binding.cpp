#include "backends/device/gpu_binding.hpp"

#include "kernels/compile/nvrtc_calls.hpp"
#include "kernels/copy/device_copier.hpp"
#include "kernels/pointwise/point_kernel.hpp"
#include "kernels/pointwise/pointwise_kernel.hpp"

namespace dtfft::detail {
namespace {

class DeviceCopies final : public BoundStage {
 public:
  DeviceCopies(const Stage& stage, const KernelContext& context)
      : list_(copies_of(stage)),
        copier_(make_device_copier(list_.copies, stage.input.stored(), stage.output.stored(), stage.scale,
                                   "kernel for " + stage.name, context)) {}

  void run(const RunContext& context) override {
    copier_->run(context.areas, context.stream, 0, static_cast<int>(list_.copies.size()));
  }

  void unpack(const RunContext& context, int sender) override {
    if (const auto [first, count] = list_.from(sender); count > 0) {
      copier_->run(context.areas, context.stream, first, count);
    }
  }

  [[nodiscard]] std::string method() const override { return copier_->choice(); }

 private:
  StageCopies list_;
  std::unique_ptr<DeviceCopier> copier_;
};

class BoundProgram final : public BoundStage {
 public:
  BoundProgram(const Stage& stage, const Compiler& compiler) {
    const std::vector<PointList> lists = PointList::of(stage).value();
    for (const PointList& list : lists) {
      kernels_.emplace_back(list, compiler);
    }
  }

  void run(const RunContext& context) override {
    for (PointKernel& kernel : kernels_) {
      kernel.run(context.areas, {context.numbers, context.totals}, context.stream);
    }
  }

 private:
  std::vector<PointKernel> kernels_;
};

/// The steps that cuFFT leaves to a kernel of their own.
class BoundPointwise final : public BoundStage {
 public:
  BoundPointwise(const Stage& stage, const Compiler& compiler, SharedTables& tables)
      : kernel_(stage, compiler, tables) {}

  void run(const RunContext& context) override { kernel_.run(context.areas, context.stream); }

 private:
  PointwiseKernel kernel_;
};

}  // namespace

void load_compiler() { nvrtc_calls(); }

Compiler compiler_for(const StageResources& resources) {
  return Compiler(cuda().profile().capability, resources.options.kernel_cache.value());
}

std::unique_ptr<BoundStage> bind_on_gpu(const Stage& stage, const StageResources& resources) {
  const Compiler compiler = compiler_for(resources);
  if (stage.pointwise() != nullptr) {
    return std::make_unique<BoundProgram>(stage, compiler);
  }
  if (!stage.is_copy()) {
    return std::make_unique<BoundPointwise>(stage, compiler, resources.tables);
  }
  return std::make_unique<DeviceCopies>(
      stage, KernelContext{compiler, resources.selector, resources.options.kernel.value(), resources.scratch_limit});
}

}  // namespace dtfft::detail
