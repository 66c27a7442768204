#include "kernels/pointwise/pointwise_kernel.hpp"

#include <fmt/format.h>

#include <dtfft/buffer.hpp>

#include "support/fail.hpp"

namespace dtfft::detail {
namespace {

// As in address_table.cuh and pointwise.cuh.
using Entries = std::array<const void*, 64>;

template <class Real>
struct alignas(2 * sizeof(Real)) DeviceMapRow {
  std::array<std::complex<Real>, 2> weight;
  std::array<Index, 2> from;
  Index to;
};

template <class Real>
Memory upload(const std::vector<MapRow>& map_rows, SharedTables& tables) {
  std::vector<DeviceMapRow<Real>> rows;
  rows.reserve(map_rows.size());
  for (const MapRow& row : map_rows) {
    rows.push_back({{std::complex<Real>(row.weight[0]), std::complex<Real>(row.weight[1])}, row.from, row.to});
  }
  const std::size_t bytes = rows.size() * sizeof(DeviceMapRow<Real>);
  Memory memory = allocate(Device::cuda, static_cast<Index>(bytes));
  copy_bytes(Device::cuda, memory.get(), rows.data(), bytes);
  tables.count(static_cast<Index>(bytes));
  return memory;
}

}  // namespace

AddressTable::AddressTable(const PointwiseSource& source, Precision precision, const Compiler& compiler,
                           SharedTables& tables)
    : origins_(source.origins()), setter_(compiler, address_table_source, "set_table") {
  table_ =
      tables.get<Memory>("addresses", [] { return std::make_shared<Memory>(allocate(Device::cuda, sizeof(Entries))); });
  const bool single = precision == Precision::float32;
  map_rows_ = tables.get<Memory>(fmt::format("map {} {}", single, source.map_key()), [&] {
    return std::make_shared<Memory>(single ? upload<float>(source.map_rows(), tables)
                                           : upload<double>(source.map_rows(), tables));
  });
  if (origins_.size() >= Entries().size()) {
    fail(ErrorCode::internal, "a generated kernel reaches {} areas, which is too many.", origins_.size());
  }
}

void AddressTable::update(Addresses areas, Stream stream) const {
  Entries entries{};
  for (std::size_t slot = 0; slot < origins_.size(); ++slot) {
    entries[slot] = areas[origins_[slot].area] + origins_[slot].bytes;
  }
  entries[origins_.size()] = map_rows_->get();
  void* table = get();
  std::array<void*, 2> arguments{&table, entries.data()};
  setter_.launch(1, static_cast<int>(origins_.size()) + 1, arguments.data(), stream);
}

PointwiseKernel::PointwiseKernel(const PointwiseSource& source, Precision precision, const Compiler& compiler,
                                 SharedTables& tables)
    : table_(source, precision, compiler, tables),
      kernel_(compiler, source.elementwise(), "elementwise"),
      blocks_(ceil_div(source.volume(), Index{PointwiseSource::threads} * PointwiseSource::per_thread)) {}

void PointwiseKernel::run(Addresses areas, Stream stream) const {
  table_.update(areas, stream);
  void* table = table_.get();
  std::array<void*, 1> arguments{&table};
  kernel_.launch(blocks_, PointwiseSource::threads, arguments.data(), stream);
}

}  // namespace dtfft::detail
