// The handler through which XLA runs a plan's operations. pydtfft/jax/_lowering.py emits its calls.
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <exception>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "module.hpp"
#include "runtime/gpu/gpu.hpp"
#include "support/fail.hpp"
#include "xla_ffi.hpp"

namespace dtfft::python {
namespace {

/// One of XLA's buffers. It has a row for each index that `vmap` maps over, or one row for all of them.
class Rows {
 public:
  Rows() = default;
  Rows(const xla::Buffer& buffer, Index element_bytes)
      : data_(static_cast<std::byte*>(buffer.data)),
        count_(buffer.dims[0]),
        size_(buffer.dims[1]),
        bytes_(size_ * element_bytes) {}

  [[nodiscard]] Index count() const { return count_; }
  [[nodiscard]] Index size() const { return size_; }

  /// The start of a row, or of one of the equal parts that it has.
  [[nodiscard]] void* at(Index row, Index part = 0, Index parts = 1) const {
    if (bytes_ == 0) {
      return nullptr;  // XLA may give all empty buffers one address.
    }
    return data_ + (count_ == 1 ? 0 : row * bytes_) + part * (bytes_ / parts);
  }

  /// XLA takes fresh host memory for each result, and touching that in small pages takes longer than a transform.
  void ask_for_huge_pages() const {
    constexpr Index least_bytes = Index{4} << 20;  // As in NumPy.
    if (const Index bytes = count_ * bytes_; bytes >= least_bytes) {
      const auto into_page = static_cast<Index>(reinterpret_cast<std::uintptr_t>(data_) % getpagesize());
      madvise(data_ - into_page, into_page + bytes, MADV_HUGEPAGE);  // Only advice.
    }
  }

 private:
  std::byte* data_ = nullptr;
  Index count_ = 0;
  Index size_ = 0;
  Index bytes_ = 0;
};

/// What XLA asks for. Its first operand and its first result are tokens.
class XlaCall {
 public:
  explicit XlaCall(const xla::CallFrame& frame) : frame_(frame) {}

  [[nodiscard]] std::string_view text(std::string_view name) const {
    const auto& found = *static_cast<const xla::Text*>(attribute(name));
    return {found.data, found.size};
  }

  [[nodiscard]] Index number(std::string_view name) const {
    return *static_cast<const std::int64_t*>(static_cast<const xla::Scalar*>(attribute(name))->value);
  }

  [[nodiscard]] Operation operation() const {
    return {static_cast<Operation::Type>(number("type")), static_cast<Space>(number("source")),
            static_cast<Space>(number("target"))};
  }

  [[nodiscard]] Rows input() const { return {*frame_.operands.buffers[1], number("input_bytes")}; }
  [[nodiscard]] Rows output() const { return {*frame_.results.buffers[1], number("output_bytes")}; }
  [[nodiscard]] Rows multiplier() const {
    return frame_.operands.size > 2 ? Rows(*frame_.operands.buffers[2], number("multiplier_bytes")) : Rows();
  }

  [[nodiscard]] detail::Stream stream() const {
    xla::StreamRequest request{.context = frame_.context};
    if (frame_.api->get_stream(&request) != nullptr) {
      detail::fail(ErrorCode::gpu, "XLA gave this call no CUDA stream.");
    }
    return request.stream;
  }

 private:
  [[nodiscard]] const void* attribute(std::string_view name) const {
    const xla::Attributes& all = frame_.attributes;
    for (Index i = 0; i < all.size; ++i) {
      if (std::string_view(all.names[i]->data, all.names[i]->size) == name) {
        return all.values[i];
      }
    }
    detail::fail(ErrorCode::internal, "XLA's call has no attribute '{}'.", name);
  }

  const xla::CallFrame& frame_;
};

/// Puts a GPU plan's work on XLA's stream for the time of a call, in order with the plain calls on its own stream.
class StreamLoan {
 public:
  void begin(SharedPlan& shared, detail::Stream of_xla) {
    const Options& options = shared.plan.options();
    if (const int gpu = detail::cuda().current_device(); gpu != shared.plan.gpu()) {
      detail::refuse("JAX runs this call on GPU {}, but the plan is on GPU {}. Put the arrays there.", gpu,
                     shared.plan.gpu());
    }
    if (options.workspace == Workspace::shared) {  // Its turns follow the stream that it was made with.
      order(of_xla, options.stream);
      other_ = of_xla;
      return;
    }
    // Waiting for another stream costs a GPU several microseconds, even if that has nothing to do.
    if (shared.has_new_work || of_xla != last_of_xla_) {
      order(options.stream, of_xla);
      shared.has_new_work = false;
      last_of_xla_ = of_xla;
    }
    other_ = std::exchange(stream_of(shared.plan), of_xla);
  }

  /// Does nothing unless begin() has succeeded.
  void end(AnyPlan& plan) {
    if (!other_) {
      return;
    }
    detail::Stream used = plan.options().stream;
    detail::Stream other = *other_;
    other_.reset();
    if (plan.options().workspace != Workspace::shared) {
      stream_of(plan) = other;
    }
    order(used, other);
  }

 private:
  /// A plan reads this option anew at each call.
  static detail::Stream& stream_of(AnyPlan& plan) { return const_cast<Options&>(plan.options()).stream; }

  /// Makes what is put on one stream from now on wait for what is on another.
  void order(detail::Stream earlier, detail::Stream later) {
    if (!event_) {
      event_ = detail::cuda().make_event();
    }
    detail::cuda().record(event_, earlier);
    detail::cuda().wait_for(event_, later);
  }

  detail::GpuObject event_;
  std::optional<detail::Stream> other_;  ///< During a call, the one of the two streams that it does not run on.
  std::optional<detail::Stream> last_of_xla_;
};

[[noreturn]] void fail_as_closed() { throw Error(ErrorCode::invalid_state, "the plan is closed."); }

/// A plan that XLA's threads may run until it is withdrawn.
class LentPlan {
 public:
  explicit LentPlan(SharedPlan& shared) : shared_(&shared) {}

  void withdraw() {
    const std::lock_guard guard(mutex_);
    shared_ = nullptr;
  }

  void run(const XlaCall& call) {
    const std::lock_guard guard(mutex_);
    if (shared_ == nullptr) {
      fail_as_closed();
    }
    const std::lock_guard turn(shared_->turn);
    failure_.reset();
    try {
      run_in_turn(shared_->plan, call);
    } catch (const Error& error) {
      failure_ = error;
      stream_.end(shared_->plan);
      throw;
    } catch (...) {
      stream_.end(shared_->plan);
      throw;
    }
    stream_.end(shared_->plan);
  }

  /// Throws the error of the last call, if it had one.
  void raise_failure() {
    const std::lock_guard guard(mutex_);
    if (failure_) {
      throw Error(*std::exchange(failure_, std::nullopt));
    }
  }

 private:
  void run_in_turn(AnyPlan& plan, const XlaCall& call) {
    try {
      if (const std::string_view refusal = call.text("refusal"); !refusal.empty()) {
        detail::refuse("{}", refusal);
      }
      if (plan.options().device == Device::cuda) {
        stream_.begin(*shared_, call.stream());
      } else {
        call.output().ask_for_huge_pages();
      }
    } catch (const Error& error) {
      plan.refuse(error);
    }
    if (const std::string_view name = call.text("name"); !name.empty()) {
      plan.agree(name);
    }
    for (Index row = 0; row < call.output().count(); ++row) {
      plan.execute(call.operation(), arguments_of(call, row));
    }
  }

  Arguments arguments_of(const XlaCall& call, Index row) {
    const Rows input = call.input();
    const Rows output = call.output();
    const Rows multiplier = call.multiplier();
    Arguments arguments{.in = input.at(row),
                        .out = output.at(row),
                        .multiplier = multiplier.at(row),
                        .in_size = input.size(),
                        .out_size = output.size(),
                        .multiplier_size = multiplier.size(),
                        .sides = static_cast<Sides>(call.number("sides"))};
    if (const Index fields = call.number("fields"); fields > 0) {
      inputs_.clear();
      outputs_.clear();
      for (Index field = 0; field < fields; ++field) {
        inputs_.push_back(input.at(row, field, fields));
        outputs_.push_back(output.at(row, field, fields));
      }
      arguments.fields = fields;
      arguments.in_fields = inputs_.data();
      arguments.out_fields = outputs_.data();
      arguments.in_size /= fields;
      arguments.out_size /= fields;
    }
    return arguments;
  }

  std::mutex mutex_;  ///< Guards all the others.
  SharedPlan* shared_;
  std::optional<Error> failure_;
  StreamLoan stream_;
  std::vector<const void*> inputs_;
  std::vector<void*> outputs_;
};

/// A compiled program may outlive its plan, so it holds only the plan's number. No number is used twice.
class LentPlans {
 public:
  static LentPlans& all() {
    static auto* const plans = new LentPlans;  // XLA's threads may outlive the module's static objects.
    return *plans;
  }

  Index lend(SharedPlan& shared) {
    const std::lock_guard guard(mutex_);
    plans_.emplace(++last_number_, std::make_shared<LentPlan>(shared));
    return last_number_;
  }

  std::shared_ptr<LentPlan> find(Index number) {
    const std::lock_guard guard(mutex_);
    const auto found = plans_.find(number);
    if (found == plans_.end()) {
      fail_as_closed();
    }
    return found->second;
  }

  void withdraw(Index number) {
    find(number)->withdraw();
    const std::lock_guard guard(mutex_);
    plans_.erase(number);
  }

 private:
  std::mutex mutex_;
  std::map<Index, std::shared_ptr<LentPlan>> plans_;
  Index last_number_ = 0;
};

int status_of(ErrorCode code) {
  switch (code) {
    case ErrorCode::invalid_argument:
    case ErrorCode::unsupported:
    case ErrorCode::mismatch:
      return xla::FailureRequest::invalid_argument;
    case ErrorCode::out_of_memory:
      return xla::FailureRequest::resource_exhausted;
    case ErrorCode::invalid_state:
      return xla::FailureRequest::failed_precondition;
    default:
      return xla::FailureRequest::internal;
  }
}

xla::Failure* failure_of(const xla::CallFrame& frame, const std::exception& error, ErrorCode code) {
  xla::FailureRequest request{.message = error.what(), .code = status_of(code)};
  return frame.api->create_failure(&request);
}

xla::Failure* handle_xla_call(xla::CallFrame* frame) noexcept {
  if (frame->extensions != nullptr && frame->extensions->type == xla::Extension::metadata) {
    xla::Metadata& metadata = *reinterpret_cast<xla::MetadataExtension*>(frame->extensions)->metadata;
    metadata.version = {};
    metadata.traits = 0;  // Ranks agree on the host, so XLA must not record a call in a CUDA graph.
    return nullptr;
  }
  try {
    const XlaCall call(*frame);
    LentPlans::all().find(call.number("plan"))->run(call);
    return nullptr;
  } catch (const Error& error) {
    return failure_of(*frame, error, error.code());
  } catch (const std::exception& error) {
    return failure_of(*frame, error, ErrorCode::internal);
  }
}

}  // namespace

void bind_xla(nb::module_& module) {
  module.def("xla_handler", [] { return nb::capsule(reinterpret_cast<void*>(handle_xla_call)); });
  module.def("lend_to_xla", [](SharedPlan& shared) { return LentPlans::all().lend(shared); });
  module.def(
      "withdraw_from_xla", [](Index number) { LentPlans::all().withdraw(number); }, WithoutGil());
  module.def(
      "raise_xla_failure", [](Index number) { LentPlans::all().find(number)->raise_failure(); }, WithoutGil());
}

}  // namespace dtfft::python
