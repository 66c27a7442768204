#include "kernels/copy/host_copy.hpp"

#include "kernels/copy/host_loops.hpp"

namespace dtfft::detail {
namespace {

struct Portable {
  static constexpr int vector_bytes = 16;

  template <class Vector>
  static void stream(void* to, Vector value) {
    std::memcpy(to, &value, sizeof value);
  }
};

HostNest nest_of(const Copy& copy, const std::byte* from, Element source, std::byte* to, Element target) {
  HostNest nest{};
  nest.from = from + copy.from.offset * source.bytes();
  nest.to = to + copy.to.offset * target.bytes();
  nest.single = target.precision == Precision::float32;
  nest.complex = target.complex;
  for (int axis = 0; axis < axis_count; ++axis) {
    nest.count[axis] = copy.count[axis];
    nest.from_stride[axis] = copy.from.stride[axis] * (source.complex ? 2 : 1);
    nest.to_stride[axis] = copy.to.stride[axis] * (target.complex ? 2 : 1);
  }
  return nest;
}

}  // namespace

const std::vector<HostLoops>& host_loops() {
  static const std::vector<HostLoops> all = [] {
    std::vector<HostLoops> loops = vector_loops();
    loops.push_back(loops_of<Portable>("portable"));
    return loops;
  }();
  return all;
}

// Making the list allocates, so it must not wait for the first operation.
namespace {
[[maybe_unused]] const std::vector<HostLoops>& loops_at_load = host_loops();
}  // namespace

void copy_on_host(const Copy& copy, const std::byte* from, std::byte* to, Element element, const HostCopyStyle& style,
                  const HostLoops& loops) {
  const Copy plain = with_source_axis_second(copy);
  const int densest = source_axis(plain);
  HostNest nest = nest_of(plain, copy.write == Write::zero ? to : from, element, to, element);
  nest.scale = style.scale;
  nest.stream = style.stream;
  nest.prefetch = style.prefetch;
  nest.claim = style.claim;
  if (copy.write == Write::add) {
    loops.add(nest);
  } else if (copy.write == Write::zero) {
    loops.zero(nest);
  } else if (plain.to.stride[0] != 1 || plain.from.stride[densest] != 1) {
    loops.assign(nest);
  } else if (densest == 0) {
    loops.rows(nest);
  } else {
    loops.transpose(nest);
  }
}

void multiply_on_host(const Copy& copy, const std::byte* factors, bool real_factors, std::byte* to, Element element) {
  const Element factor{element.precision, element.complex && !real_factors};
  const HostLoops& loops = host_loops().front();
  const auto multiply = factor.complex ? loops.multiply : loops.multiply_by_real;
  multiply(nest_of(canonical(copy), factors, factor, to, element));
}

}  // namespace dtfft::detail
