#include <algorithm>
#include <dtfft/formula.hpp>
#include <functional>
#include <list>
#include <memory>
#include <type_traits>

#include "module.hpp"

namespace dtfft::python {
namespace {

using Triple = std::array<Index, 3>;

/// Arguments, with the lists that they point to.
class CallArguments {
 public:
  CallArguments(const std::vector<Address>& inputs, const std::vector<Address>& outputs, bool separate,
                Address multiplier, std::optional<Sides> sides)
      : inputs_(inputs.size()), outputs_(outputs.size()) {
    std::ranges::transform(inputs, inputs_.begin(), pointer);
    std::ranges::transform(outputs, outputs_.begin(), pointer);
    arguments_ = {.multiplier = pointer(multiplier), .sides = sides.value_or(Sides::all)};
    if (separate) {
      arguments_.fields = std::ssize(outputs_);
      arguments_.in_fields = inputs_.data();
      arguments_.out_fields = outputs_.data();
    } else {
      arguments_.in = inputs_.empty() ? nullptr : inputs_.front();
      arguments_.out = outputs_.at(0);
    }
  }
  CallArguments(const CallArguments&) = delete;
  CallArguments& operator=(const CallArguments&) = delete;

  [[nodiscard]] const Arguments& get() const { return arguments_; }

 private:
  std::vector<void*> inputs_;
  std::vector<void*> outputs_;
  Arguments arguments_;
};

/// The arrays of a started operation, which MPI may use even when the plan is gone. The library holds a token in their
/// place, since it may let go on a thread that cannot take the GIL.
struct Loan {
  nb::object arrays;
  std::weak_ptr<void> token;
};

/// The GIL guards the list. It is never destroyed, since MPI ends after the interpreter does.
std::list<Loan>& loans() {
  static auto* const all = new std::list<Loan>;
  return *all;
}

/// At the end of its scope, frees the arrays that the library has let go of.
struct FreeReturnedArrays {
  FreeReturnedArrays() = default;
  FreeReturnedArrays(const FreeReturnedArrays&) = delete;
  FreeReturnedArrays& operator=(const FreeReturnedArrays&) = delete;

  ~FreeReturnedArrays() {
    std::list<Loan> returned;  // Freeing an array runs Python code, which may come here again.
    for (auto next = loans().begin(); next != loans().end();) {
      const auto loan = next++;
      if (loan->token.expired()) {
        returned.splice(returned.end(), loans(), loan);
      }
    }
  }
};

std::unique_lock<std::mutex> take_turn(SharedPlan& shared) {
  std::unique_lock turn(shared.turn, std::try_to_lock);
  if (!turn) {
    if (getpid() != shared.process) {  // A thread that was in the plan at the fork will never leave it here.
      throw Error(ErrorCode::invalid_state, "another thread was using this plan. Make a new one in a forked process.");
    }
    turn.lock();
  }
  shared.has_new_work = true;
  return turn;
}

/// A call may prepare another plan's started operation, and succeed although Ctrl-C has stopped that one.
void raise_if_interrupted() {
  if (PyErr_Occurred() != nullptr) {
    throw nb::python_error();
  }
}

/// Calls `work` with the plan and the values, without the GIL, when it is this thread's turn.
template <class Work, class... Values>
auto in_turn(SharedPlan& shared, Work work, const Values&... values) {
  const auto run = [&] {
    const auto turn = take_turn(shared);
    return std::invoke(work, shared.plan, values...);
  };
  if constexpr (std::is_void_v<decltype(run())>) {
    without_gil(run);
    raise_if_interrupted();
  } else {
    auto result = without_gil(run);
    raise_if_interrupted();
    return result;
  }
}

template <class Work, class... Values>
auto collectively(SharedPlan& shared, Work work, const Values&... values) {
  ++shared.collective_calls;
  return in_turn(shared, work, values...);
}

void set_layout(Options& options, Space space, const Triple& start, const Triple& count, const Triple& stride,
                Index offset, Index size) {
  Layout& layout = options.layouts[space];
  std::ranges::copy(start, layout.start);
  std::ranges::copy(count, layout.count);
  std::ranges::copy(stride, layout.stride);
  layout.offset = offset;
  layout.size = size;
}

nb::tuple layout_of(const SharedPlan& shared, Space space) {
  const Layout layout = shared.plan.layout(space);
  return nb::make_tuple(std::to_array(layout.start), std::to_array(layout.count), std::to_array(layout.stride),
                        layout.offset, layout.size);
}

void create(SharedPlan* place, int comm, const Dims& dims, Kind kind, Precision precision, const Options& options) {
  new (place)
      SharedPlan(without_gil([&] { return AnyPlan(detail::comm_from_integer(comm), dims, kind, precision, options); }));
}

void prepare(SharedPlan& shared, Operation operation, std::optional<Index> fields, std::optional<Sides> sides) {
  collectively(shared, nb::overload_cast<Operation, const Arguments&>(&AnyPlan::prepare), operation,
               Arguments{.fields = fields, .sides = sides.value_or(Sides::all)});
}

void execute(SharedPlan& shared, Operation operation, const CallArguments& arguments) {
  collectively(shared, &AnyPlan::execute, operation, arguments.get());
}

/// `call` holds the arrays of the operation, and `lent` the plan's own.
void start_with_loan(SharedPlan& shared, const nb::object& call, const nb::object& lent,
                     const std::function<void(AnyPlan&)>& begin) {
  const std::shared_ptr<void> token = std::make_shared<char>();
  loans().push_back({nb::make_tuple(call, lent), token});
  collectively(shared, [&](AnyPlan& plan) {
    begin(plan);
    plan.keep_while_started(token);
  });
  shared.started = call;
}

void start(SharedPlan& shared, Operation operation, const CallArguments& arguments, const nb::object& call,
           const nb::object& lent) {
  start_with_loan(shared, call, lent, [&](AnyPlan& plan) { plan.start(operation, arguments.get()); });
}

void refuse(SharedPlan& shared, ErrorCode code, const std::string& message, bool is_start) {
  collectively(shared, is_start ? &AnyPlan::refuse_start : &AnyPlan::refuse, Error(code, message));
}

void set_workspace(SharedPlan& shared, Address memory, Index bytes) {
  collectively(shared, &AnyPlan::set_workspace, pointer(memory), bytes);
}

nb::list pairs_of(const std::vector<StepTime>& times) {
  nb::list steps;
  for (const StepTime& step : times) {
    steps.append(nb::make_tuple(step.name, step.seconds));
  }
  return steps;
}

nb::list profile(SharedPlan& shared, Operation operation, const CallArguments& arguments) {
  return pairs_of(collectively(shared, &AnyPlan::profile, operation, arguments.get()));
}

std::vector<FormulaArgument> arguments_at(const std::vector<Address>& addresses) {
  std::vector<FormulaArgument> arguments(addresses.size());
  std::ranges::transform(addresses, arguments.begin(), pointer);
  return arguments;
}

Formula create_formula(SharedPlan& shared, const std::string& text) {
  return collectively(shared, [&](AnyPlan& plan) { return Formula(plan, text); });
}

void run_formula(SharedPlan& shared, const Formula& formula, const std::vector<Address>& addresses) {
  const std::vector<FormulaArgument> arguments = arguments_at(addresses);
  collectively(shared, [&](AnyPlan& /*plan*/) { formula.run(arguments); });
}

void start_formula(SharedPlan& shared, const Formula& formula, const std::vector<Address>& addresses,
                   const nb::object& call, const nb::object& lent) {
  const std::vector<FormulaArgument> arguments = arguments_at(addresses);
  start_with_loan(shared, call, lent, [&](AnyPlan& /*plan*/) { formula.start(arguments); });
}

nb::list profile_formula(SharedPlan& shared, const Formula& formula, const std::vector<Address>& addresses) {
  const std::vector<FormulaArgument> arguments = arguments_at(addresses);
  return pairs_of(collectively(shared, [&](AnyPlan& /*plan*/) { return formula.profile(arguments); }));
}

nb::dict report_formula(SharedPlan& shared, const Formula& formula) {
  return dict_of(in_turn(shared, [&](AnyPlan& /*plan*/) { return formula.report(); }));
}

std::string describe_formula(SharedPlan& shared, const Formula& formula) {
  return in_turn(shared, [&](AnyPlan& /*plan*/) { return formula.describe(); });
}

nb::list parameters_of(const Formula& formula) {
  constexpr std::array roles{"field", "table", "number", "bins"};
  nb::list parameters;
  for (const FormulaParameter& parameter : formula.parameters()) {
    const bool is_complex = parameter.type == ElementType::complex64 || parameter.type == ElementType::complex128;
    parameters.append(nb::make_tuple(parameter.name, roles.at(static_cast<std::size_t>(parameter.role)),
                                     parameter.space, is_complex, parameter.size, parameter.is_read,
                                     parameter.is_written));
  }
  return parameters;
}

void bind_options(nb::module_& module) {
  nb::class_<Options>(module, "Options")
      .def(nb::init<>())
      .def("set", [](Options& options, std::string_view key, std::string_view value) { options.set(key, value); })
      .def("get", &Options::get)
      .def("set_layout", set_layout)
      .def("set_stream", [](Options& options, Address stream) { options.stream = pointer(stream); })
      .def("set_like", [](Options& options, const SharedPlan& model) { options.like = model.plan; })
      .def("set_progress",
           [](Options& options, const std::optional<Progress>& function) { options.progress = progress_of(function); });
}

}  // namespace

SharedPlan::~SharedPlan() {
  const FreeReturnedArrays afterwards;
  const AnyPlan ending = std::move(plan);
}

void bind_plans(nb::module_& module) {
  bind_options(module);
  nb::class_<Operation>(module, "Operation").def(nb::init<Operation::Type, Space, Space>());
  nb::class_<CallArguments>(module, "Arguments")
      .def(nb::init<const std::vector<Address>&, const std::vector<Address>&, bool, Address, std::optional<Sides>>());

  nb::class_<Formula>(module, "Formula").def("parameters", parameters_of);

  using ThenFree = nb::call_guard<FreeReturnedArrays>;
  nb::class_<SharedPlan>(module, "Plan")
      .def("__init__", create, ThenFree())
      .def_ro("collective_calls", &SharedPlan::collective_calls)
      .def_rw("started", &SharedPlan::started, nb::arg().none())
      .def("layout", layout_of)
      .def("extents", [](const SharedPlan& shared, Space space) { return shared.plan.extents(space); })
      .def("is_complex", [](const SharedPlan& shared, Space space) { return shared.plan.is_complex(space); })
      .def("option", [](const SharedPlan& shared, std::string_view key) { return shared.plan.option(key); })
      .def("gpu", [](const SharedPlan& shared) { return shared.plan.gpu(); })
      .def("communicator", [](const SharedPlan& shared) { return detail::comm_as_integer(shared.plan.communicator()); })
      .def("prepare", prepare)
      .def("execute", execute)
      .def("start", start, ThenFree())
      .def(
          "test", [](SharedPlan& shared) { return in_turn(shared, &AnyPlan::test); }, ThenFree())
      .def(
          "wait", [](SharedPlan& shared) { in_turn(shared, &AnyPlan::wait); }, ThenFree())
      .def("refuse", refuse)
      .def("agree", [](SharedPlan& shared, std::string_view call) { collectively(shared, &AnyPlan::agree, call); })
      .def("profile", profile)
      .def("create_formula", create_formula)
      .def("run_formula", run_formula)
      .def("start_formula", start_formula, ThenFree())
      .def("profile_formula", profile_formula)
      .def("report_formula", report_formula)
      .def("describe_formula", describe_formula)
      .def("synchronize", [](SharedPlan& shared) { in_turn(shared, &AnyPlan::synchronize); })
      .def("workspace_bytes", [](SharedPlan& shared) { return in_turn(shared, &AnyPlan::workspace_bytes); })
      .def("set_workspace", set_workspace)
      .def("report", [](SharedPlan& shared,
                        Operation operation) { return dict_of(in_turn(shared, &AnyPlan::report, operation)); })
      .def("describe", [](SharedPlan& shared) { return in_turn(shared, &AnyPlan::describe); });
}

}  // namespace dtfft::python
