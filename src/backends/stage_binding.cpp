#include <algorithm>
#include <utility>

#include "backends/stage_runner.hpp"
#include "geometry/interleaved_stage.hpp"

namespace dtfft::detail {
namespace {

class BoundInBothForms final : public BoundStage {
 public:
  BoundInBothForms(const StageRunner& runner, const Stage& stage, InterleavedStage interleaved,
                   const StageResources& resources)
      : interleaved_(std::move(interleaved)),
        batch_(runner.bind(interleaved_.batch, resources)),
        separate_(runner.bind(stage, resources)) {}

  void run(const RunContext& context) override { form_for(context).run(context); }
  void unpack(const RunContext& context, int sender) override { form_for(context).unpack(context, sender); }

  [[nodiscard]] Index scratch_bytes() const override {
    return std::max(batch_->scratch_bytes(), separate_->scratch_bytes());
  }

  [[nodiscard]] std::string method() const override { return batch_->method(); }

 private:
  BoundStage& form_for(const RunContext& context) { return interleaved_.fits(context.areas) ? *batch_ : *separate_; }

  InterleavedStage interleaved_;
  std::unique_ptr<BoundStage> batch_;
  std::unique_ptr<BoundStage> separate_;
};

}  // namespace

std::unique_ptr<BoundStage> bind_stage(const StageRunner& runner, const Stage& stage, const Schedule& schedule,
                                       const StageResources& resources) {
  if (std::optional<InterleavedStage> interleaved = InterleavedStage::of(stage, schedule)) {
    return std::make_unique<BoundInBothForms>(runner, stage, std::move(*interleaved), resources);
  }
  return runner.bind(stage, resources);
}

}  // namespace dtfft::detail
