#include "plans/run/arguments.hpp"

#include <utility>

#include "support/names.hpp"

namespace dtfft::detail {
namespace {

struct Argument {
  const char* name;
  std::byte* data;
  Index given;  ///< Elements; negative if the caller did not say.
  Space space;
  Element element;
  Index fields;
  Index bytes = 0;  ///< 0 if the operation does not touch it on this rank.

  [[nodiscard]] std::uintptr_t address() const { return reinterpret_cast<std::uintptr_t>(data); }

  [[nodiscard]] bool overlaps(const Argument& other) const {
    return bytes > 0 && other.bytes > 0 && address() < other.address() + other.bytes &&
           other.address() < address() + bytes;
  }
};

void check_argument(const Argument& argument, bool on_gpu) {
  const Index needed = argument.bytes / argument.element.bytes();
  if (argument.data == nullptr) {
    refuse("the {} is a null pointer, but this rank needs {} elements there.", argument.name, needed);
  }
  if (argument.given >= 0 && argument.given < needed) {
    refuse("the {} has {} elements, but the {} layout needs {} on this rank.", argument.name, argument.given,
           name_of(argument.space), needed);
  }
  if (argument.address() % argument.element.real_bytes() != 0) {
    refuse("the {} is not aligned to the {} bytes of its numbers.", argument.name, argument.element.real_bytes());
  }
  if (on_gpu) {
    check_gpu_reaches(cuda().facts_of(argument.data), argument.name);
  }
}

std::byte* bytes_at(const void* pointer) { return static_cast<std::byte*>(const_cast<void*>(pointer)); }

void check_apart(const Argument& in, const Argument& multiplier, const Argument& out) {
  for (const Argument* source : {&in, &multiplier}) {
    if (source->overlaps(out) && (source != &in || in.data != out.data)) {
      refuse("the {} ({} bytes at {}) and the output ({} bytes at {}) overlap.", source->name, source->bytes,
             static_cast<const void*>(source->data), out.bytes, static_cast<const void*>(out.data));
    }
  }
}

}  // namespace

Buffers CallerBuffers::accept(const Problem& problem, const Spaces& spaces, Operation operation,
                              const Arguments& arguments) {
  const Index batch = problem.options.batch;
  const bool halo = is_halo(operation);
  std::array<Argument, caller_areas> all{{
      {"input", bytes_at(arguments.in), arguments.in_size, operation.from, problem.element(operation.from),
       halo ? 0 : batch},
      {halo ? "field" : "output", bytes_at(arguments.out), arguments.out_size, operation.to,
       problem.element(operation.to), batch},
      {"multiplier", bytes_at(arguments.multiplier), arguments.multiplier_size, Space::spectral,
       problem.multiplier_element(), operation.type == Operation::Type::convolve ? 1 : 0},
  }};
  const auto& [in, out, multiplier] = all;
  if (in.data == out.data && in.data != nullptr && !halo && !problem.options.in_place &&
      spaces.layout(operation.from).size + spaces.layout(operation.to).size > 0) {
    refuse("in == out, both at {}, but the plan is not in place. Use two buffers, or create it with in_place=true.",
           arguments.out);
  }
  for (Argument& argument : all) {
    const Layout& layout = spaces.layout(argument.space);
    argument.bytes = layout.volume() == 0 ? 0 : layout.size * argument.fields * argument.element.bytes();
    if (argument.bytes > 0) {
      check_argument(argument, problem.on_gpu());
    }
  }
  check_apart(in, multiplier, out);

  // A GPU loads a complex number whole, and its engines take pairs of real numbers for one.
  Buffers buffers{in.data, out.data, multiplier.data};
  const bool transforms = !halo && operation.type != Operation::Type::transpose;
  delivery_ = {};
  for (int area = 0; area < caller_areas && problem.on_gpu(); ++area) {
    const Argument& argument = all[area];
    const Element unit{problem.precision, argument.element.complex || (transforms && area != multiplier_area)};
    if (argument.bytes > 0 && argument.address() % unit.bytes() != 0) {
      StandIn& stand_in = stand_ins_[area];
      if (stand_in.bytes < argument.bytes) {
        stand_in = {allocate(Device::cuda, argument.bytes), argument.bytes};
      }
      buffers[area] = stand_in.memory.get();
      cuda().copy(buffers[area], argument.data, argument.bytes, problem.options.stream);
      delivery_ = area == output_area ? std::span(argument.data, argument.bytes) : delivery_;
    }
  }
  return buffers;
}

void CallerBuffers::deliver(Stream stream) {
  if (const auto to = std::exchange(delivery_, {}); !to.empty()) {
    cuda().copy(to.data(), stand_ins_[output_area].memory.get(), std::ssize(to), stream);
  }
}

}  // namespace dtfft::detail
