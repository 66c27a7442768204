#include "io/transfer/field_reading.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "io/hdf5/attributes.hpp"
#include "io/hdf5/catalog.hpp"
#include "io/hdf5/number_types.hpp"
#include "io/netcdf/conventions.hpp"
#include "io/storage/block_reader.hpp"
#include "io/transfer/transfer.hpp"

namespace dtfft::detail {
namespace {

/// What rank 0 finds in the file.
struct Contents {
  hdf5::Dataset dataset;
  FileVersion version;  ///< Of the file that holds the dataset, behind any links.
  std::optional<Unpacking> unpacking;

  [[nodiscard]] bool is_complex() const {
    return dataset.element == hdf5::Element::complex || dataset.element == hdf5::Element::complex_integer;
  }
};
DTFFT_SENT_FIELDS(Contents, dataset, version, unpacking)

Contents inspect_dataset(hid_t dataset, const ReadRequest& request) {
  check_format_version(dataset);
  Contents contents{describe(dataset, request.path), version_of(dataset), std::nullopt};
  if (request.as_variable) {
    const NetcdfVariable variable = netcdf_variable(dataset);
    contents.dataset.shape = variable.description.shape;
    contents.unpacking = variable.unpacking;
  }
  return contents;
}

/// The axes of a dataset that come before those of a space. Refuses a dataset that cannot be read into that space.
Shape batch_axes(const Contents& contents, const AnyPlan& plan, Space space) {
  const hdf5::Dataset& dataset = contents.dataset;
  if (dataset.element == hdf5::Element::other) {
    throw FileFailure(fmt::format("its type is {}, but integers, floats or complex numbers are needed", dataset.type));
  }
  if (contents.is_complex() && !plan.is_complex(space)) {
    throw FileFailure("it is complex, but this space of the plan is real");
  }
  const Dims extents = plan.extents(space);
  if (dataset.shape.size() < extents.size() || !std::equal(extents.begin(), extents.end(), dataset.shape.rbegin())) {
    throw FileFailure(fmt::format("its shape is {}, but this space of the plan needs one that ends in {}",
                                  shape_text(dataset.shape), shape_text({extents.rbegin(), extents.rend()})));
  }
  return {dataset.shape.begin(), dataset.shape.end() - std::ssize(extents)};
}

hdf5::FieldMemory<const void> as_constant(hdf5::FieldMemory<void> field) {
  hdf5::FieldMemory<const void> memory(field.data);
  memory.size = field.size;
  memory.element_bytes = field.element_bytes;
  return memory;
}

/// The dataset as rank 0 has it, or nothing if this rank finds another version.
Handle same_dataset(const Handle& file, const Contents& contents) {
  if (!file.is_open()) {
    return {};
  }
  Handle dataset = Handle::optional(H5Dopen2(file, contents.dataset.path.c_str(), H5P_DEFAULT));
  return dataset.is_open() && version_of(dataset) == contents.version ? std::move(dataset) : Handle();
}

/// Makes real numbers complex, in place.
template <class Real>
void widen(std::byte* bytes, Index count) {
  auto* values = reinterpret_cast<Real*>(bytes);
  for (Index i = count - 1; i >= 0; --i) {
    values[2 * i] = values[i];
    values[2 * i + 1] = 0;
  }
}

}  // namespace

hdf5::Findings read_field(const SharedFile& file, const ReadRequest& request) {
  const Communicator& comm = file.comm();
  const std::string task = file.task_on(request.path);
  agree(comm, "dataset", request.path);
  agree(comm, "value for missing cells", request.as_variable ? fmt::format("{}", request.fill) : "none");

  Handle dataset;
  const Contents contents = file.ask(task, [&] {
    dataset = open_dataset(file.file(), request.path);
    return inspect_dataset(dataset, request);
  });
  const Shape& shape = contents.dataset.shape;
  const std::optional<Unpacking>& unpacking = contents.unpacking;
  const Precision precision = request.plan.precision();
  const hid_t real = unpacking ? unpacking->stored_type() : real_type(precision);

  Transfer transfer{.comm = comm, .task = task, .field = {}, .limits = {}};
  file_step(comm, task, [&] {
    transfer.field = local_field(comm, request.plan, request.space, as_constant(request.field),
                                 batch_axes(contents, request.plan, request.space));
    if (comm.rank() != 0) {
      dataset = same_dataset(file.file(), contents);
    }
  });
  const Storage storage = file.ask(task, [&] { return survey_storage(dataset, shape, real); });
  transfer.limits = buffer_limits(transfer.field.device);
  transfer.has_file = dataset.is_open();
  transfer.chunks = storage.chunks;
  transfer.scratch_bytes = static_cast<Index>(H5Tget_size(real));

  BlockReader reader(std::move(dataset), storage, shape, real);
  Tally missing(shape);
  Tally non_finite(shape);
  const Element element{precision, contents.is_complex()};
  transfer.into_field([&](const Hyperslab& block, std::byte* values) {
    if (unpacking) {
      unpacking->clear(block, values);
      reader.read(block, values);
      unpacking->apply(block, values, precision, request.fill, missing);
    } else {
      std::memset(values, 0, volume(block.count) * element.bytes());  // HDF5 may skip chunks that were never written.
      reader.read(block, values);
    }
    non_finite.add_non_finite(block, values, element);
    if (request.plan.is_complex(request.space) && !element.complex) {
      (precision == Precision::float32 ? widen<float> : widen<double>)(values, volume(block.count));
    }
  });

  file_step(comm, task, [&] {
    for (std::size_t i = 0; comm.rank() == 0 && i < storage.raw_files.size(); ++i) {
      const Source& raw = storage.raw_files[i];
      expect_unchanged(raw.file, raw.version, version_at(raw.file));
    }
  });
  return {.missing = missing.total(comm), .non_finite = non_finite.total(comm)};
}

}  // namespace dtfft::detail
