#include "io/transfer/local_field.hpp"

#include <fmt/format.h>

#include <cstdint>
#include <numeric>
#include <random>
#include <vector>

#include "geometry/copy.hpp"
#include "io/hdf5/library.hpp"
#include "runtime/gpu/gpu.hpp"
#include "support/fail.hpp"
#include "support/names.hpp"
#include "support/text.hpp"

namespace dtfft::detail {
namespace {

/// Whether positive sizes multiply to `total`, without a product that may overflow.
bool multiplies_to(const Shape& shape, Index total) {
  for (const Index size : shape) {
    if (size < 1 || total % size != 0) {
      return false;
    }
    total /= size;
  }
  return total == 1;
}

void check_memory(const LocalField& field, hdf5::FieldMemory<const void> memory, Index needed) {
  if (memory.element_bytes >= 0 && memory.element_bytes != field.patch.element_bytes) {
    refuse("the array has elements of {} bytes, but those of this space have {}.", memory.element_bytes,
           field.patch.element_bytes);
  }
  if (volume(field.patch.slab.count) == 0) {
    return;
  }
  if (memory.size >= 0 && memory.size < needed) {
    refuse("the array holds {} elements, but this space needs {}.", memory.size, needed);
  }
  if (memory.data == nullptr) {
    refuse("the field is a null pointer on a rank that owns {} elements.", volume(field.patch.slab.count));
  }
  if (field.device == Device::cuda) {
    const DeviceScope scope(field.gpu);
    check_gpu_reaches(cuda().facts_of(memory.data), "field");
  }
}

/// A volume on axes whose indices are scrambled. Those of boxes add up to that of a whole which they tile, and
/// otherwise do so only by a remote chance.
std::uint64_t scrambled_volume(const Hyperslab& box) {
  std::uint64_t product = 1;
  for (std::size_t axis = 0; axis < box.count.size(); ++axis) {
    const auto scrambled = [&](Index index) { return std::mt19937_64(index * H5S_MAX_RANK + axis)(); };
    product *= scrambled(box.end(axis)) - scrambled(box.start[axis]);
  }
  return product;
}

}  // namespace

LocalField local_field(const Communicator& comm, const AnyPlan& plan, Space space, hdf5::FieldMemory<const void> memory,
                       const Shape& batch_shape) {
  int relation = MPI_UNEQUAL;
  check_mpi(MPI_Comm_compare(comm.get(), plan.communicator(), &relation), "MPI_Comm_compare");
  if (relation == MPI_UNEQUAL) {
    refuse("the plan and the file belong to different ranks. Give both the same communicator.");
  }
  const Index batch = plan.options().batch;
  if (!multiplies_to(batch_shape, batch)) {
    refuse("the axes before the field's own are {}, but the plan has batch={}. They must multiply to that.",
           shape_text(batch_shape), batch);
  }

  const Layout layout = plan.layout(space);
  const Dims extents = plan.extents(space);
  LocalField field{batch_shape, {all_of(batch_shape), {}}};
  Index later_fields = batch;
  for (const Index size : batch_shape) {
    later_fields /= size;
    field.patch.stride.push_back(later_fields * layout.size);
  }
  for (Index axis = std::ssize(extents) - 1; axis >= 0; --axis) {
    field.shape.push_back(extents[axis]);
    field.patch.slab.start.push_back(layout.start[axis]);
    field.patch.slab.count.push_back(layout.volume() == 0 ? 0 : layout.count[axis]);
    field.patch.stride.push_back(layout.stride[axis]);
  }
  field.patch.element_bytes = detail::Element{plan.precision(), plan.is_complex(space)}.bytes();
  field.device = plan.options().device;
  field.gpu = plan.gpu();
  check_memory(field, memory, layout.size * batch);
  if (layout.volume() > 0) {
    // Only a Reader writes through it, and its caller's pointer is not const.
    field.patch.origin =
        static_cast<std::byte*>(const_cast<void*>(memory.data)) + layout.offset * field.patch.element_bytes;
  }
  plan.synchronize();
  return field;
}

std::string space_text(const AnyPlan& plan, Space space) {
  const std::string name = name_of(space, "a space");
  return fmt::format("{}: {} {} in {} precision, batch={}, device={}", name, dims_text(plan.extents(space)),
                     plan.is_complex(space) ? "complex" : "real", name_of(plan.precision()), plan.options().batch,
                     name_of(plan.options().device));
}

void check_parts_fit_together(const Communicator& comm, const LocalField& field) {
  const std::vector<std::uint64_t> parts = comm.all_gather_one(scrambled_volume(field.patch.slab));
  if (std::accumulate(parts.begin(), parts.end(), std::uint64_t{0}) != scrambled_volume(all_of(field.shape))) {
    fail(ErrorCode::mismatch, "the ranks' parts of the field overlap or leave holes. Give the same plan on all ranks.");
  }
}

}  // namespace dtfft::detail
