#include "plans/run/arguments.hpp"

#include <utility>

#include "plans/schedule/memory/caller_arrays.hpp"
#include "support/names.hpp"

namespace dtfft::detail {
namespace {

using Argument = CallerBuffers::Argument;

std::string name_of_array(const Argument& argument) {
  return argument.field < 0 ? argument.role : fmt::format("{} {}", argument.role, argument.field);
}

ByteRange addresses_of(const Argument& argument) {
  return {argument.cells.address + argument.bytes.first, argument.cells.address + argument.bytes.end};
}

/// The input, output or multiplier of a call, without its address. Separate fields differ in nothing else.
Argument form_of(const Problem& problem, const Spaces& spaces, const Task& task, const Arguments& given,
                 Area::Home home) {
  const auto make = [&](const char* role, Space space, Element element, Index size, Index fields) {
    const Layout& layout = spaces.layout(space);
    const View owned = view_of(layout, 1, 0);
    const bool is_listed = task.fields && home != Area::Home::multiplier;
    Argument argument{
        .role = role,
        .home = home,
        .space = space,
        .given = size,
        .cells = {task.is_halo() ? owned.part(grown(owned.box, problem.ghosts(space))) : owned, element, 0},
        .interleaves = is_listed && may_interleave(problem, space)};
    if (layout.volume() > 0 && fields > 0) {
      argument.bytes = argument.interleaves ? bytes_spanned(argument.cells.view, element)
                                            : ByteRange{0, layout.size * fields * element.bytes()};
    }
    return argument;
  };
  const Operation operation = task.operation;
  const Index fields = task.fields ? 1 : problem.options.batch;
  if (home == Area::Home::input) {
    return make("input", operation.from, problem.element(operation.from), given.in_size, task.is_halo() ? 0 : fields);
  }
  if (home == Area::Home::output) {
    return make(task.is_halo() ? "field" : "output", operation.to, problem.element(operation.to), given.out_size,
                fields);
  }
  return make("multiplier", Space::spectral, problem.multiplier_element(), given.multiplier_size,
              operation == Operation::convolve() ? 1 : 0);
}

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
    refuse("{} {} has {} elements, but the {} layout needs {} on this rank.",
           argument.field < 0 ? "the" : "the shortest", argument.role, argument.given, name_of(argument.space), needed);
  }
  if (argument.cells.address % element.real_bytes() != 0) {
    refuse("the {} is not aligned to the {} bytes of its numbers.", name_of_array(argument), element.real_bytes());
  }
  if (on_gpu) {
    check_gpu_reaches(cuda().facts_of(argument.data), argument.role);
  }
}

/// Throws for two arrays whose addresses overlap, unless they may.
void check_pair(const Argument& a, const Argument& b, bool in_place, bool reads_all_first) {
  const bool has_multiplier = b.home == Area::Home::multiplier;
  const bool is_input_and_output = a.home != b.home && !has_multiplier;
  const bool is_own_input = a.field == b.field && a.data == b.data;
  if ((has_multiplier && a.home == Area::Home::input) ||
      (is_input_and_output && in_place && (is_own_input || reads_all_first)) ||
      (a.interleaves && b.interleaves && !overlap(a.cells, b.cells))) {
    return;
  }
  const Argument& first = has_multiplier ? b : a;
  const Argument& second = has_multiplier ? a : b;
  refuse("the {} ({} bytes at {}) and the {} ({} bytes at {}) overlap.", name_of_array(first), first.bytes.end,
         static_cast<const void*>(first.data), name_of_array(second), second.bytes.end,
         static_cast<const void*>(second.data));
}

/// A GPU loads a complex number whole, and its engines take pairs of real numbers for one, unless fields interleave.
bool gpu_can_address(const Argument& argument, const Task& task) {
  const bool transforms = !task.is_halo() && task.operation.type != Operation::Type::transpose;
  const bool pairs = transforms && argument.home != Area::Home::multiplier && !argument.interleaves;
  const Element unit{argument.cells.element.precision, argument.cells.element.complex || pairs};
  return argument.bytes.bytes() == 0 || argument.cells.address % unit.bytes() == 0;
}

}  // namespace

void CallerBuffers::reserve_for(const Task& task) {
  const auto count = static_cast<std::size_t>(buffer_count(task));
  arguments_.reserve(count);
  buffers_.reserve(count);
  by_address_.reserve(count);
  stand_ins_.resize(std::max(stand_ins_.size(), count));
}

void CallerBuffers::check_apart(const Problem& problem, const Task& task) {
  by_address_.clear();
  for (const Argument& argument : arguments_) {
    if (argument.bytes.bytes() > 0) {
      by_address_.push_back(&argument);
    }
  }
  std::ranges::sort(by_address_, {}, [](const Argument* argument) { return addresses_of(*argument).first; });
  const bool reads_all_first = task.fields > 1 && !fields_are_independent(problem, task);
  for (auto one = by_address_.begin(); one != by_address_.end(); ++one) {
    for (auto other = one + 1; other != by_address_.end() && addresses_of(**one).overlaps(addresses_of(**other));
         ++other) {
      const auto [a, b] = std::ranges::minmax(
          *one, *other, {}, [](const Argument* argument) { return std::pair(argument->home, argument->field); });
      check_pair(*a, *b, problem.options.in_place, reads_all_first);
      const bool needs_stand_in = problem.on_gpu() && !(gpu_can_address(*a, task) && gpu_can_address(*b, task));
      if (needs_stand_in && b->home == Area::Home::output && a->field != b->field) {
        refuse("the {} and the {} interleave, so on a GPU each must be aligned to a whole element.", name_of_array(*a),
               name_of_array(*b));
      }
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
  if (argument.home == Area::Home::output) {
    stand_in.delivery = {argument.data + first, argument.data + end};
  }
  return stand_in.memory.get();
}

Buffers CallerBuffers::accept(const Problem& problem, const Spaces& spaces, const Task& task,
                              const Arguments& arguments) {
  reserve_for(task);
  const Argument input = form_of(problem, spaces, task, arguments, Area::Home::input);
  const Argument output = form_of(problem, spaces, task, arguments, Area::Home::output);
  const bool has_size = spaces.layout(task.operation.from).size + spaces.layout(task.operation.to).size > 0;
  arguments_.clear();
  for (Index field = 0; field < task.fields.value_or(1); ++field) {
    const auto add = [&](const Argument& form, const void* whole, const void* const* list) {
      const void* const listed = task.fields && list != nullptr ? list[field] : nullptr;
      return arguments_.emplace_back(task.fields ? placed_at(form, listed, field) : placed_at(form, whole)).data;
    };
    const void* const in = add(input, arguments.in, arguments.in_fields);
    if (in == add(output, arguments.out, arguments.out_fields) && in != nullptr && has_size && !task.is_halo() &&
        !problem.options.in_place) {
      refuse("in == out, both at {}, but the plan is not in place. Use two buffers, or create it with in_place=true.",
             in);
    }
    if (field == 0) {
      arguments_.push_back(
          placed_at(form_of(problem, spaces, task, arguments, Area::Home::multiplier), arguments.multiplier));
    }
  }
  for (const Argument& argument : arguments_) {
    if (argument.bytes.bytes() > 0) {
      check_argument(argument, problem.on_gpu());
    }
  }
  check_apart(problem, task);

  buffers_.clear();
  for (std::size_t i = 0; i < arguments_.size(); ++i) {
    stand_ins_[i].delivery = {};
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
