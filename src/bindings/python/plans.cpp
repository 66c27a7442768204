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

/// Calls a member of the plan without the GIL, when it is this thread's turn.
template <class Member, class... Values>
auto in_turn(SharedPlan& shared, Member member, const Values&... values) {
  const nb::gil_scoped_release released;
  const std::scoped_lock turn(shared.turn);
  return (shared.plan.*member)(values...);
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

void prepare(SharedPlan& shared, Operation operation, std::optional<Index> fields, std::optional<Sides> sides) {
  in_turn(shared, nb::overload_cast<Operation, const Arguments&>(&AnyPlan::prepare), operation,
          Arguments{.fields = fields, .sides = sides.value_or(Sides::all)});
}

nb::list profile(SharedPlan& shared, Operation operation, const CallArguments& arguments) {
  nb::list steps;
  for (const StepTime& step : in_turn(shared, &AnyPlan::profile, operation, arguments.get())) {
    steps.append(nb::make_tuple(step.name, step.seconds));
  }
  return steps;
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
           [](Options& options, const Progress& function) { options.progress = progress_of(function); });
}

}  // namespace

void bind_plans(nb::module_& module) {
  bind_options(module);
  nb::class_<Operation>(module, "Operation").def(nb::init<Operation::Type, Space, Space>());
  nb::class_<CallArguments>(module, "Arguments")
      .def(nb::init<const std::vector<Address>&, const std::vector<Address>&, bool, Address, std::optional<Sides>>());

  const auto create = [](SharedPlan* place, MPI_Fint comm, const Dims& dims, Kind kind, Precision precision,
                         const Options& options) {
    new (place) SharedPlan{AnyPlan(MPI_Comm_f2c(comm), dims, kind, precision, options)};
  };
  nb::class_<SharedPlan>(module, "Plan")
      .def("__init__", create, WithoutGil())
      .def("layout", layout_of)
      .def("extents", [](const SharedPlan& shared, Space space) { return shared.plan.extents(space); })
      .def("is_complex", [](const SharedPlan& shared, Space space) { return shared.plan.is_complex(space); })
      .def("option", [](const SharedPlan& shared, std::string_view key) { return shared.plan.option(key); })
      .def("communicator", [](const SharedPlan& shared) { return MPI_Comm_c2f(shared.plan.communicator()); })
      .def("prepare", prepare)
      .def("execute", [](SharedPlan& shared, Operation operation,
                         const CallArguments& given) { in_turn(shared, &AnyPlan::execute, operation, given.get()); })
      .def("start", [](SharedPlan& shared, Operation operation,
                       const CallArguments& given) { in_turn(shared, &AnyPlan::start, operation, given.get()); })
      .def("test", [](SharedPlan& shared) { return in_turn(shared, &AnyPlan::test); })
      .def("wait", [](SharedPlan& shared) { in_turn(shared, &AnyPlan::wait); })
      .def("profile", profile)
      .def("synchronize", [](SharedPlan& shared) { in_turn(shared, &AnyPlan::synchronize); })
      .def("workspace_bytes", [](SharedPlan& shared) { return in_turn(shared, &AnyPlan::workspace_bytes); })
      .def("set_workspace", [](SharedPlan& shared, Address memory,
                               Index bytes) { in_turn(shared, &AnyPlan::set_workspace, pointer(memory), bytes); })
      .def("report", [](SharedPlan& shared,
                        Operation operation) { return dict_of(in_turn(shared, &AnyPlan::report, operation)); })
      .def("describe", [](SharedPlan& shared) { return in_turn(shared, &AnyPlan::describe); });
}

}  // namespace dtfft::python
