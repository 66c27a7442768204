#include "plans/run/calls/arguments.hpp"

#include <cstring>
#include <utility>

#include "plans/run/calls/formula_arguments.hpp"
#include "plans/schedule/memory/caller_arrays.hpp"
#include "support/names.hpp"

namespace dtfft::detail {
namespace {

using Argument = CallerBuffers::Argument;
using Role = Parameter::Role;

std::string name_of_array(const Argument& argument) {
  if (argument.declared != nullptr) {
    return fmt::format("argument '{}'", argument.declared->name);
  }
  return argument.field < 0 ? argument.role : fmt::format("{} {}", argument.role, argument.field);
}

ByteRange addresses_of(const Argument& argument) {
  return {argument.cells.address + argument.bytes.first, argument.cells.address + argument.bytes.end};
}

/// What the caller passed for a Parameter.
struct Passed {
  const char* name;
  const void* whole;
  const void* const* list;
  Index size;
};

Passed passed_for(Parameter parameter, const Task& task, const Arguments& given) {
  if (parameter.role == Role::input) {
    return {"input", given.in, given.in_fields, given.in_size};
  }
  if (parameter.role == Role::output) {
    return {task.is_halo() ? "field" : "output", given.out, given.out_fields, given.out_size};
  }
  return {"multiplier", given.multiplier, nullptr, given.multiplier_size};
}

/// An array of a call, without its address. The separate fields of a Parameter differ in nothing else.
Argument form_of(const Problem& problem, const Spaces& spaces, const Task& task, Parameter parameter,
                 const Passed& passed) {
  const Space space = parameter.space;
  const Element element = element_of(problem, parameter);
  const Layout& layout = spaces.layout(space);
  const View owned = view_of(layout, 1, 0);
  Argument argument{.role = passed.name,
                    .kind = parameter.role,
                    .space = space,
                    .given = passed.size,
                    .cells = {task.is_halo() ? owned.part(grown(owned.box, problem.ghosts(space))) : owned, element, 0},
                    .interleaves = task.is_listed(parameter) && may_interleave(problem, space)};
  if (layout.volume() > 0) {
    const Index fields = task.fields || parameter.is_shared() ? 1 : problem.options.batch;
    argument.bytes = argument.interleaves ? bytes_spanned(argument.cells.view, element)
                                          : ByteRange{0, layout.size * fields * element.bytes()};
  }
  return argument;
}

Argument form_of(const Problem& problem, const Spaces& spaces, Parameter parameter, Index size) {
  const Declaration& declared = *parameter.declared;
  const Element element = element_of(problem, parameter);
  const View view = declared_view(problem, spaces, declared, 0);
  Argument argument{.role = declared.name.c_str(),
                    .kind = parameter.role,
                    .space = declared.space,
                    .given = size,
                    .cells = {view, element, 0},
                    .interleaves = declared.type == Declaration::Type::field && may_interleave(problem, declared.space),
                    .declared = &declared};
  if ((declared.is_read || declared.is_written) && (declared.is_on_host() || !view.box.empty())) {
    argument.bytes = argument.interleaves ? bytes_spanned(view, element)
                                          : ByteRange{0, needed_elements(problem, spaces, declared) * element.bytes()};
  }
  return argument;
}

bool is_on_host(const Argument& argument) { return argument.declared != nullptr && argument.declared->is_on_host(); }

Argument placed_at(Argument form, const void* data, Index field = -1) {
  form.field = field;
  form.data = static_cast<std::byte*>(const_cast<void*>(data));
  form.cells.address = static_cast<Index>(reinterpret_cast<std::uintptr_t>(data));
  return form;
}

void check_argument(const Argument& argument, bool on_gpu) {
  const Element element = argument.cells.element;
  const Index needed = argument.bytes.end / element.bytes();
  if (argument.data == nullptr) {
    refuse("the {} is a null pointer, but this rank needs {} elements there.", name_of_array(argument), needed);
  }
  if (argument.given >= 0 && argument.given < needed) {
    if (argument.declared != nullptr) {
      refuse("the {} has {} elements, but this rank needs {}.", name_of_array(argument), argument.given, needed);
    }
    refuse("{} {} has {} elements, but the {} layout needs {} on this rank.",
           argument.field < 0 ? "the" : "the shortest", argument.role, argument.given, name_of(argument.space), needed);
  }
  if (argument.cells.address % element.real_bytes() != 0) {
    refuse("the {} is not aligned to the {} bytes of its numbers.", name_of_array(argument), element.real_bytes());
  }
  if (!on_gpu) {
    return;
  }
  const PointerFacts facts = cuda().facts_of(argument.data);
  if (!is_on_host(argument)) {
    check_gpu_reaches(facts, argument.role);
  } else if (!facts.is_host_memory) {
    refuse("the {} lies on a GPU, but numbers and bins are in host memory.", name_of_array(argument));
  }
}

/// A GPU loads a complex number whole, and its engines take pairs of real numbers for one, unless fields interleave.
bool gpu_can_address(const Argument& argument, const Task& task) {
  const bool transforms = !task.is_halo() && task.operation.type != Operation::Type::transpose;
  const bool takes_pairs = argument.declared == nullptr ? argument.kind != Role::multiplier && !argument.interleaves
                                                        : !argument.cells.view.may_be_odd;
  const bool pairs = transforms && takes_pairs;
  const Element unit{argument.cells.element.precision, argument.cells.element.complex || pairs};
  return argument.bytes.bytes() == 0 || argument.cells.address % unit.bytes() == 0;
}

/// Whether all inputs are read before any output is written, so that they may lie anywhere.
bool reads_all_first(const Problem& problem, const Task& task) {
  return !task.formula && task.fields > 1 && !fields_are_independent(problem, task);
}

/// Whether two arrays may share bytes. `a` is an input if either is, and `b` the multiplier if either is.
bool may_share(const Argument& a, const Argument& b, const Problem& problem, const Task& task) {
  const Options& options = problem.options;
  if (a.kind != Role::output && b.kind != Role::output) {
    return task.formula || options.preserve_input || options.in_place;  // Otherwise an input may serve as workspace.
  }
  if (task.formula || a.kind != Role::input || !options.in_place) {
    return false;
  }
  const bool is_own_input = a.field == b.field && a.data == b.data;
  return is_own_input || reads_all_first(problem, task);
}

/// Throws for two arrays whose ranges of addresses overlap, unless they may. They come as for may_share().
void check_pair(const Argument& a, const Argument& b, const Problem& problem, const Task& task) {
  const bool only_interleave = a.interleaves && b.interleaves && !overlap(a.cells, b.cells);
  if (!only_interleave && !may_share(a, b, problem, task)) {
    const char* advice = task.formula ? " To update an array in place, declare it once and assign to it." : "";
    if (a.kind != Role::output && b.kind != Role::output) {
      advice = " With preserve_input=false the plan may overwrite an input. Give it a copy.";
    }
    refuse("the {} ({} bytes at {}) and the {} ({} bytes at {}) overlap.{}", name_of_array(a), a.bytes.end,
           static_cast<const void*>(a.data), name_of_array(b), b.bytes.end, static_cast<const void*>(b.data), advice);
  }
  const bool needs_stand_in = problem.on_gpu() && !(gpu_can_address(a, task) && gpu_can_address(b, task));
  if (needs_stand_in && b.kind == Role::output && a.field != b.field) {
    refuse("the {} and the {} interleave, so on a GPU each must be aligned to a whole element.", name_of_array(a),
           name_of_array(b));
  }
}

}  // namespace

void CallerBuffers::reserve_for(const Task& task) {
  const auto count = static_cast<std::size_t>(task.buffer_count());
  arguments_.reserve(count);
  buffers_.reserve(count);
  footprints_.reserve(count);
  numbers_.resize(std::max(numbers_.size(), count));
  stand_ins_.resize(std::max(stand_ins_.size(), count));
}

/// Unlike an overlap, this mistake also shows on a rank whose Boxes are empty.
void CallerBuffers::check_in_place(const Problem& problem, const Spaces& spaces, const Task& task) const {
  const bool has_size = spaces.layout(task.operation.from).size + spaces.layout(task.operation.to).size > 0;
  if (problem.options.in_place || task.is_halo() || !has_size) {
    return;
  }
  const Index fields = task.fields.value_or(1);
  const auto outputs = arguments_.end() - fields;
  for (Index field = 0; field < fields; ++field) {
    if (const void* const in = arguments_[field].data; in != nullptr && in == outputs[field].data) {
      refuse("in == out, both at {}, but the plan is not in place. Use two buffers, or create it with in_place=true.",
             in);
    }
  }
}

void CallerBuffers::check_apart(const Problem& problem, const Task& task) {
  const auto is_usable = [&](const Argument& argument) { return !problem.on_gpu() || gpu_can_address(argument, task); };
  // In place, the fields of one side may each meet all of the other's.
  const bool skips_inputs = reads_all_first(problem, task) && std::ranges::all_of(arguments_, is_usable);
  footprints_.clear();
  for (std::size_t i = 0; i < arguments_.size(); ++i) {
    const Argument& argument = arguments_[i];
    // A stand-in is copied whole, with the gaps.
    const bool leaves_gaps = argument.interleaves && is_usable(argument);
    if (argument.bytes.bytes() > 0 && !(skips_inputs && argument.kind == Role::input)) {
      footprints_.push_back({addresses_of(argument), leaves_gaps ? &argument.cells : nullptr, i});
    }
  }
  const auto check = [&](std::size_t one, std::size_t other) {
    const auto [a, b] = std::ranges::minmax(arguments_[one], arguments_[other], {}, [](const Argument& argument) {
      return std::pair(argument.kind, argument.field);
    });
    check_pair(a, b, problem, task);
  };
  for_each_close_pair(footprints_, std::cref(check));
}

void CallerBuffers::check_outside(std::span<const std::byte> workspace) const {
  const auto first = static_cast<Index>(reinterpret_cast<std::uintptr_t>(workspace.data()));
  for (const Argument& argument : arguments_) {
    const bool are_used = argument.bytes.bytes() > 0 && !workspace.empty();
    if (are_used && addresses_of(argument).overlaps({first, first + std::ssize(workspace)})) {
      refuse("the {} ({} bytes at {}) and the workspace ({} bytes at {}) overlap. Lend the plan other memory.",
             name_of_array(argument), argument.bytes.end, static_cast<const void*>(argument.data), workspace.size(),
             static_cast<const void*>(workspace.data()));
    }
  }
}

std::byte* CallerBuffers::stand_in_for(std::size_t index, Stream stream) {
  const Argument& argument = arguments_[index];
  const auto [first, end] = argument.bytes;
  StandIn& stand_in = stand_ins_[index];
  if (stand_in.bytes < end) {
    stand_in = {allocate(Device::cuda, end), end, {}};
  }
  cuda().copy(stand_in.memory.get() + first, argument.data + first, end - first, stream);
  if (argument.kind == Role::output) {
    stand_in.delivery = {argument.data + first, argument.data + end};
  }
  return stand_in.memory.get();
}

void CallerBuffers::list(const Problem& problem, const Spaces& spaces, const Task& task, FormulaArguments arguments) {
  check_types(problem, *task.formula, arguments);
  for (int index = 0; index < task.parameter_count(); ++index) {
    const FormulaArgument& given = arguments[index];
    numbers_[index] = given.value.value_or(0);
    arguments_.push_back(placed_at(form_of(problem, spaces, task.parameter(index), given.size),
                                   given.value ? &numbers_[index] : given.data, index));
  }
}

void CallerBuffers::list(const Problem& problem, const Spaces& spaces, const Task& task, const Arguments& arguments) {
  for (int index = 0; index < task.parameter_count(); ++index) {
    const Parameter parameter = task.parameter(index);
    const Passed passed = passed_for(parameter, task, arguments);
    const Argument form = form_of(problem, spaces, task, parameter, passed);
    if (!task.is_listed(parameter)) {
      arguments_.push_back(placed_at(form, passed.whole));
      continue;
    }
    for (Index field = 0; field < task.arrays_of(parameter); ++field) {
      arguments_.push_back(placed_at(form, passed.list == nullptr ? nullptr : passed.list[field], field));
    }
  }
  check_in_place(problem, spaces, task);
}

Buffers CallerBuffers::accept(const Problem& problem, const Spaces& spaces, const Task& task,
                              const CallArguments& arguments) {
  reserve_for(task);
  arguments_.clear();
  std::visit([&](const auto& given) { list(problem, spaces, task, given); }, arguments);
  for (const Argument& argument : arguments_) {
    if (argument.bytes.bytes() > 0) {
      check_argument(argument, problem.on_gpu());
    }
  }
  check_apart(problem, task);

  buffers_.clear();
  for (std::size_t i = 0; i < arguments_.size(); ++i) {
    stand_ins_[i].delivery = {};
    if (Argument& number = arguments_[i];
        is_on_host(number) && number.kind == Role::input && number.bytes.bytes() > 0) {
      std::memmove(&numbers_[i], number.data, sizeof(double));
      number.data = reinterpret_cast<std::byte*>(&numbers_[i]);
    }
    const bool is_usable = !problem.on_gpu() || gpu_can_address(arguments_[i], task);
    buffers_.push_back(is_usable ? arguments_[i].data : stand_in_for(i, problem.options.stream));
  }
  return buffers_;
}

void CallerBuffers::deliver(Stream stream) {
  for (std::size_t i = 0; i < arguments_.size(); ++i) {
    if (const auto to = std::exchange(stand_ins_[i].delivery, {}); !to.empty()) {
      cuda().copy(to.data(), stand_ins_[i].memory.get() + arguments_[i].bytes.first, std::ssize(to), stream);
    }
  }
}

}  // namespace dtfft::detail
