#include "backends/fft/cufft/bound_call.hpp"

#include <cufftXt.h>
#include <fmt/format.h>

#include "backends/fft/cufft/call.hpp"
#include "backends/fft/cufft/layout.hpp"
#include "backends/fft/cufft/library_calls.hpp"
#include "kernels/compile/compiler.hpp"
#include "kernels/pointwise/pointwise_kernel.hpp"
#include "runtime/gpu/cuda_check.hpp"
#include "runtime/hooks.hpp"

namespace dtfft::detail {
namespace {

constexpr int hermitian_threads = 256;

void check_cufft(cufftResult status, const char* call) {
  if (status != CUFFT_SUCCESS) {
    fail(status == CUFFT_ALLOC_FAILED ? ErrorCode::out_of_memory : ErrorCode::gpu, "{} failed with cuFFT's error {}.",
         call, static_cast<int>(status));
  }
}

/// It takes its stream and its work area anew before each call, so Stages can share it.
class CufftPlan {
 public:
  CufftPlan() {
    fault_point("planning with cuFFT", ErrorCode::gpu);
    check_cufft(cufft_calls().create(&handle_), "cufftCreate");
  }
  CufftPlan(const CufftPlan&) = delete;
  CufftPlan& operator=(const CufftPlan&) = delete;
  ~CufftPlan() {
    if (!has_cufft_ended()) {
      cufft_calls().destroy(handle_);
    }
  }

  [[nodiscard]] cufftHandle get() const { return handle_; }

  std::size_t work_bytes = 0;

 private:
  cufftHandle handle_ = 0;
};

/// As in hermitian.cuh.
struct Planes {
  Point count;
  Point stride;
  Point mirrored;
};

class BoundCall final : public BoundStage {
 public:
  BoundCall(const Stage& stage, const Compiler& compiler, SharedTables& tables)
      : call_(CufftCall::of(stage)),
        layout_(cufft_layout(call_.ffts, call_.in, call_.out).value()),
        in_{stage.input.element.precision, stage.input.element.complex || !call_.ffts.front().halves},
        out_(stage.output.element),
        loads_(loads_by_callback(stage)),
        stores_(stores_by_callback(stage)),
        fused_(loads_ || stores_) {
    if (fused_) {
      plan_ = plan_with_callbacks(stage, compiler, tables);
    }
    if (fused_ && !plan_) {
      fused_ = false;
      use_kernels_instead(stage, compiler, tables);
    }
    if (!fused_) {
      plan_ = tables.get<CufftPlan>(layout_key(), [&] {
        auto plan = std::make_shared<CufftPlan>();
        check_cufft(make_plan(*plan), "cufftMakePlanMany64");
        return plan;
      });
    }
    if (!out_.complex && !(fused_ && loads_)) {
      prepare_hermitian(compiler);
    }
  }

  [[nodiscard]] Index scratch_bytes() const override { return static_cast<Index>(plan_->work_bytes); }

  [[nodiscard]] std::string method() const override {
    if (!fused_) {
      return before_ || after_ ? "kernels for refused callbacks" : "";
    }
    if (loads_ && stores_) {
      return "callbacks";
    }
    return loads_ ? "load callback" : "store callback";
  }

  void run(const RunContext& context) override {
    if (before_) {
      before_->run(context.areas, context.stream);
    }
    if (fused_) {
      table_->update(context.areas, context.stream);
    }
    std::byte* in = context.areas[call_.in.location.area] + call_.in.location.offset * in_.bytes();
    std::byte* const out = context.areas[call_.out.location.area] + call_.out.location.offset * out_.bytes();
    if (hermitian_) {
      std::array<void*, 2> arguments{&in, &planes_};
      hermitian_->launch(ceil_div(product(planes_.count), hermitian_threads), hermitian_threads, arguments.data(),
                         context.stream);
    }
    const cufftHandle handle = plan_->get();
    check_cufft(cufft_calls().set_stream(handle, static_cast<cudaStream_t>(context.stream)), "cufftSetStream");
    if (plan_->work_bytes > 0) {
      check_cufft(cufft_calls().set_work_area(handle, context.scratch), "cufftSetWorkArea");
    }
    for (Index call = 0; call < layout_.calls.count; ++call) {
      check_cufft(cufft_calls().execute(handle, in + call * layout_.calls.in * in_.bytes(),
                                        out + call * layout_.calls.out * out_.bytes(),
                                        call_.ffts.front().forward() ? CUFFT_FORWARD : CUFFT_INVERSE),
                  "cufftXtExec");
    }
    if (after_) {
      after_->run(context.areas, context.stream);
    }
  }

 private:
  [[nodiscard]] bool single() const { return in_.precision == Precision::float32; }

  [[nodiscard]] cufftType type() const {
    if (!in_.complex) {
      return single() ? CUFFT_R2C : CUFFT_D2Z;
    }
    if (!out_.complex) {
      return single() ? CUFFT_C2R : CUFFT_Z2D;
    }
    return single() ? CUFFT_C2C : CUFFT_Z2Z;
  }

  /// All that make_plan() depends on.
  [[nodiscard]] std::string layout_key() const {
    std::string key =
        fmt::format("{} {} {} {}", static_cast<int>(type()), layout_.batch.count, layout_.batch.in, layout_.batch.out);
    for (const Loop& axis : layout_.axes) {
      key += fmt::format(" {} {} {}", axis.count, axis.in, axis.out);
    }
    return key + "\n";
  }

  cufftResult make_plan(CufftPlan& plan) const {
    const std::size_t rank = layout_.axes.size();
    std::vector<long long> lengths(rank);
    std::vector<long long> in_extents(rank);
    std::vector<long long> out_extents(rank);
    for (std::size_t inner = 0; inner < rank; ++inner) {  // cuFFT lists the outermost axis first.
      const Loop& axis = layout_.axes[inner];
      const bool outermost = inner + 1 == rank;
      lengths[rank - 1 - inner] = axis.count;
      in_extents[rank - 1 - inner] = outermost ? axis.count : layout_.axes[inner + 1].in / axis.in;
      out_extents[rank - 1 - inner] = outermost ? axis.count : layout_.axes[inner + 1].out / axis.out;
    }
    check_cufft(cufft_calls().set_auto_allocation(plan.get(), 0), "cufftSetAutoAllocation");
    return cufft_calls().make_plan(plan.get(), static_cast<int>(rank), lengths.data(), in_extents.data(),
                                   layout_.axes[0].in, layout_.batch.in, out_extents.data(), layout_.axes[0].out,
                                   layout_.batch.out, type(), layout_.batch.count, &plan.work_bytes);
  }

  /// Null if cuFFT refuses them.
  std::shared_ptr<CufftPlan> plan_with_callbacks(const Stage& stage, const Compiler& compiler, SharedTables& tables) {
    const PointwiseSource source(stage, TransformArrays{call_.in, call_.out});
    table_.emplace(source, in_.precision, compiler, tables);
    const std::string load = loads_ ? source.load_callback() : "";
    const std::string store = stores_ ? source.store_callback() : "";
    return tables.get<CufftPlan>(layout_key() + load + store, [&] {
      auto plan = std::make_shared<CufftPlan>();
      return make_plan_with(*plan, load, store, compiler) ? plan : nullptr;
    });
  }

  bool make_plan_with(CufftPlan& plan, const std::string& load, const std::string& store, const Compiler& compiler) {
    void* table = table_->get();
    const cufftHandle handle = plan.get();
    std::vector<std::shared_ptr<const std::vector<char>>> code;  // It must live until the plan is made.
    const auto attach = [&](const std::string& text, const char* name, cufftXtCallbackType type) {
      const std::vector<char>& compiled = *code.emplace_back(compiler.lto_ir(text));
      return cufft_calls().set_callback(handle, name, compiled.data(), compiled.size(), type, &table) == CUFFT_SUCCESS;
    };
    const auto load_type = single() ? CUFFT_CB_LD_COMPLEX : CUFFT_CB_LD_COMPLEX_DOUBLE;
    const auto real_store_type = single() ? CUFFT_CB_ST_REAL : CUFFT_CB_ST_REAL_DOUBLE;
    const auto complex_store_type = single() ? CUFFT_CB_ST_COMPLEX : CUFFT_CB_ST_COMPLEX_DOUBLE;
    const auto store_type = out_.complex ? complex_store_type : real_store_type;
    const bool refused = cufft_calls().set_callback == nullptr || test_hooks().cufft_refuses_callbacks;
    return !refused && (!loads_ || attach(load, "load_element", load_type)) &&
           (!stores_ || attach(store, "store_element", store_type)) && make_plan(plan) == CUFFT_SUCCESS;
  }

  void use_kernels_instead(const Stage& stage, const Compiler& compiler, SharedTables& tables) {
    static_cast<void>(cudaGetLastError());
    if (loads_) {
      Stage before{"", stage.input, {call_.in.box, in_, {call_.in}}};
      if (const auto* const map = stage.steps.find<RealToRealMap>()) {
        before.steps.append(*map);
      }
      before_.emplace(before, compiler, tables);
    }
    if (stores_) {
      Stage after = copy_stage("", stage.output.box, out_, {call_.out}, stage.output.views);
      after.scale = stage.scale;
      if (const Operand* const multiplier = stage.multiplier()) {
        after.steps.append(Multiply{*multiplier});
      }
      after_.emplace(after, compiler, tables);
    }
  }

  void prepare_hermitian(const Compiler& compiler) {
    hermitian_.emplace(compiler, hermitian_source, single() ? "hermitian_single" : "hermitian_double");
    planes_ = {call_.in.box.count, call_.in.location.stride, {}};
    for (const AxisFft& fft : call_.ffts) {
      planes_.mirrored[fft.axis] = fft.halves ? 0 : 1;
    }
    const Index length = layout_.axes[0].count;
    planes_.count[0] = length % 2 == 0 ? 2 : 1;
    planes_.stride[0] *= length / 2;
  }

  CufftCall call_;
  CufftLayout layout_;
  Element in_;  ///< As cuFFT sees it.
  Element out_;
  bool loads_;
  bool stores_;
  bool fused_;
  std::optional<AddressTable> table_;
  std::shared_ptr<CufftPlan> plan_;
  std::optional<PointwiseKernel> before_;
  std::optional<PointwiseKernel> after_;
  std::optional<Kernel> hermitian_;
  Planes planes_{};
};

}  // namespace

std::unique_ptr<BoundStage> bind_cufft_call(const Stage& stage, const Compiler& compiler, SharedTables& tables) {
  return std::make_unique<BoundCall>(stage, compiler, tables);
}

}  // namespace dtfft::detail
