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

nb::tuple dataset_of(const Reader& reader, const std::string& path) { return tuple_of(reader.dataset(path)); }

nb::tuple variable_of(const Reader& reader, const std::string& path) {
  const hdf5::Variable variable = reader.variable(path);
  return nb::make_tuple(variable.shape, variable.applied, variable.ignored);
}

/// A text comes as bytes, since it need not be UTF-8.
nb::object attribute_of(const Reader& reader, const std::string& name, const std::string& object) {
  const std::optional<hdf5::WideAttribute> value = reader.find_wide_attribute(name, object);
  if (const auto* text = value ? std::get_if<std::string>(&*value) : nullptr) {
    return nb::bytes(text->data(), text->size());
  }
  return nb::cast(value);
}

/// Counts this thread's calls that have reached the library, whatever their outcome.
struct FileCall {
  FileCall() { ++count; }

  static inline thread_local std::uint64_t count = 0;
};

constexpr nb::call_guard<FileCall> collective;

template <class File>
nb::class_<File> bind_file(nb::module_& module, const char* name) {
  return nb::class_<File>(module, name)
      .def(
          "agree", [](File& file) { file.agree(std::nullopt); }, collective)
      .def("refuse", [](File& file, ErrorCode code, const std::string& message) { file.agree(Error(code, message)); })
      .def("abandon", [](File& file, ErrorCode code, const std::string& message) {
        file.abandon({code, message});
      });
}

void open_reader(Reader* place, int comm, const std::filesystem::path& file) {
  new (place) Reader(detail::comm_from_integer(comm), file);
}

void open_writer(Writer* place, int comm, const std::filesystem::path& file, hdf5::Existing existing) {
  new (place) Writer(detail::comm_from_integer(comm), file, existing);
}

Counted read_stored(const Reader& reader, const std::string& path, const SharedPlan& shared, Space space,
                    Address field) {
  return pair_of(reader.read(path, shared.plan, space, pointer(field)));
}

Counted read_variable(const Reader& reader, const std::string& path, const SharedPlan& shared, Space space,
                      Address field, double fill) {
  return pair_of(reader.read_variable(path, shared.plan, space, pointer(field), fill).non_finite);
}

Counted write_field(Writer& writer, const std::string& path, const SharedPlan& shared, Space space, Address field,
                    const hdf5::Shape& batch_shape) {
  writer.write(path, shared.plan, space, static_cast<const void*>(pointer(field)), batch_shape);
  return pair_of(writer.non_finite());
}

}  // namespace

// These calls keep the GIL, since HDF5 is seldom built for threads, and h5py may be using it too.
void bind_files(nb::module_& module) {
  module.def("file_calls", [] { return FileCall::count; });

  nb::enum_<hdf5::Existing>(module, "Existing")
      .value("replace", hdf5::Existing::replace)
      .value("refuse", hdf5::Existing::refuse)
      .value("keep_datasets", hdf5::Existing::keep_datasets)
      .value("append", hdf5::Existing::append);

  bind_file<Reader>(module, "Reader")
      .def("__init__", open_reader)
      .def("datasets", datasets_of, collective)
      .def("dataset", dataset_of, collective)
      .def("variable", variable_of, collective)
      .def("sources", &Reader::sources, collective)
      .def("find_attribute", attribute_of, collective)
      .def("read", read_stored, collective)
      .def("read_variable", read_variable, collective);

  bind_file<Writer>(module, "Writer")
      .def("__init__", open_writer)
      .def("write", write_field, collective)
      .def("set_attribute", &Writer::set_wide_attribute, nb::arg(), nb::arg().noconvert(), nb::arg(), collective)
      .def("commit", &Writer::commit, collective);
}

}  // namespace dtfft::python
