#include "module.hpp"

namespace dtfft::python {
namespace {

using hdf5::Reader;
using hdf5::Writer;
using Counted = std::pair<Index, hdf5::Shape>;

Counted pair_of(const hdf5::NonFinite& cells) { return {cells.count, cells.first}; }

nb::tuple tuple_of(const hdf5::Dataset& dataset) {
  return nb::make_tuple(dataset.path, dataset.shape, dataset.type, dataset.is_broken_link);
}

nb::list datasets_of(const Reader& reader) {
  nb::list datasets;
  for (const hdf5::Dataset& dataset : reader.datasets()) {
    datasets.append(tuple_of(dataset));
  }
  return datasets;
}

nb::tuple variable_of(const Reader& reader, const std::string& path) {
  const hdf5::Variable variable = reader.variable(path);
  return nb::make_tuple(variable.shape, variable.applied, variable.ignored);
}

}  // namespace

// These calls keep the GIL, since HDF5 is seldom built for threads, and h5py may be using it too.
void bind_files(nb::module_& module) {
  nb::class_<Reader>(module, "Reader")
      .def("__init__", [](Reader* place, MPI_Fint comm,
                          const std::filesystem::path& file) { new (place) Reader(MPI_Comm_f2c(comm), file); })
      .def("datasets", datasets_of)
      .def("dataset", [](const Reader& reader, const std::string& path) { return tuple_of(reader.dataset(path)); })
      .def("variable", variable_of)
      .def("sources", &Reader::sources)
      .def("find_attribute", &Reader::find_attribute)
      .def("read", [](const Reader& reader, const std::string& path, const SharedPlan& shared, Space space,
                      Address field) { return pair_of(reader.read(path, shared.plan, space, pointer(field))); })
      .def("read_variable", [](const Reader& reader, const std::string& path, const SharedPlan& shared, Space space,
                               Address field, double fill) {
        return pair_of(reader.read_variable(path, shared.plan, space, pointer(field), fill).non_finite);
      });

  nb::class_<Writer>(module, "Writer")
      .def("__init__",
           [](Writer* place, MPI_Fint comm, const std::filesystem::path& file, bool replace) {
             new (place) Writer(MPI_Comm_f2c(comm), file, replace ? hdf5::Existing::replace : hdf5::Existing::refuse);
           })
      .def("write",
           [](Writer& writer, const std::string& path, const SharedPlan& shared, Space space, Address field,
              const hdf5::Shape& batch_shape) {
             writer.write(path, shared.plan, space, static_cast<const void*>(pointer(field)), batch_shape);
             return pair_of(writer.non_finite());
           })
      .def("set_attribute", &Writer::set_attribute)
      .def("commit", &Writer::commit);
}

}  // namespace dtfft::python
