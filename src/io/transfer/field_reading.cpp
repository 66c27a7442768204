#include "io/transfer/field_reading.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "io/hdf5/attributes.hpp"
#include "io/hdf5/number_types.hpp"
#include "io/netcdf/conventions.hpp"
#include "io/netcdf/dimensions.hpp"
#include "io/ranks/steps.hpp"
#include "io/storage/block_reader.hpp"
#include "io/storage/datasets.hpp"
#include "io/transfer/cell_count.hpp"
#include "io/transfer/transfer.hpp"
#include "runtime/agreement/agreement.hpp"

namespace dtfft::detail {
namespace {

/// What rank 0 finds in the file.
struct Contents {
  hdf5::Dataset dataset;
  FileVersion version;  ///< Of the file that holds the dataset, behind any links.
  std::optional<Unpacking> unpacking;

  [[nodiscard]] bool has_complex_axis() const { return unpacking && unpacking->parts == 2; }

  [[nodiscard]] bool is_complex() const {
    return has_complex_axis() || dataset.element == hdf5::Element::complex ||
           dataset.element == hdf5::Element::complex_integer;
  }
};
DTFFT_SENT_FIELDS(Contents, dataset, version, unpacking)

Contents inspect_dataset(hid_t dataset, const std::string& path, bool as_variable) {
  check_format_version(dataset);
  Contents contents{describe(dataset, path), version_of(dataset), std::nullopt};
  if (as_variable) {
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

/// The stored numbers of a block of cells.
Hyperslab stored_block(const Contents& contents, Hyperslab block) {
  if (contents.has_complex_axis()) {
    block.start.push_back(0);
    block.count.push_back(2);
  }
  return block;
}

/// Where the chunks lie among the cells.
std::vector<ChunkGrid> chunks_of_cells(const Contents& contents, std::vector<ChunkGrid> grids) {
  if (contents.has_complex_axis()) {
    for (ChunkGrid& grid : grids) {
      for (Shape* sizes : {&grid.box.start, &grid.box.count, &grid.origin, &grid.period, &grid.reach}) {
        sizes->pop_back();
      }
    }
  }
  return grids;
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
  Handle dataset;
  const Contents contents = file.ask(task, [&] {
    const std::string path = stored_path(file.file(), request.path);
    dataset = open_dataset(file.file(), path);
    return inspect_dataset(dataset, path, request.as_variable);
  });
  const Shape& shape = contents.dataset.shape;
  const std::optional<Unpacking>& unpacking = contents.unpacking;
  const Precision precision = request.plan.precision();
  const hid_t real = unpacking ? unpacking->stored_type() : real_type(precision);

  Shape batch_shape;
  file_step(comm, task, [&] {
    batch_shape = batch_axes(contents, request.plan, request.space);
    if (comm.rank() != 0) {
      dataset = same_dataset(file.file(), contents);
    }
  });
  LocalField field;
  check_on_each_rank(
      comm, [&] { field = local_field(comm, request.plan, request.space, as_constant(request.field), batch_shape); });
  const Shape stored_shape = stored_block(contents, all_of(shape)).count;
  const Storage storage = file.ask(task, [&] { return survey_storage(dataset, stored_shape, real); });
  const Element element{precision, contents.is_complex()};
  const Transfer transfer{.comm = comm,
                          .task = task,
                          .field = field,
                          .limits = buffer_limits(field.device),
                          .has_file = dataset.is_open(),
                          .chunks = chunks_of_cells(contents, storage.chunks),
                          .scratch_bytes = static_cast<Index>(H5Tget_size(real)) * (element.complex ? 2 : 1)};

  BlockReader reader(std::move(dataset), storage, stored_shape, real);
  CellCount missing(shape);
  CellCount non_finite(shape);
  transfer.into_field([&](const Hyperslab& block, std::byte* values) {
    const Index cells = volume(block.count);
    if (unpacking) {
      unpacking->clear(cells, values);
      reader.read(stored_block(contents, block), values);
      const MissingCells found = unpacking->apply(cells, values, precision, request.fill);
      missing.add(block, found.count, found.first);
    } else {
      std::memset(values, 0, cells * element.bytes());  // HDF5 may skip chunks that were never written.
      reader.read(block, values);
    }
    non_finite.add_non_finite(block, values, element);
    if (request.plan.is_complex(request.space) && !element.complex) {
      const auto make_complex = precision == Precision::float32 ? widen<float> : widen<double>;
      make_complex(values, cells);
    }
  });

  first_rank_step(comm, task, [&] {
    for (const Source& raw : storage.raw_files) {
      expect_unchanged(raw.file, raw.version, version_at(raw.file));
    }
  });
  return {.missing = missing.total(comm), .non_finite = non_finite.total(comm)};
}

}  // namespace dtfft::detail
