#include "module.hpp"

#include "runtime/host/shared_library.hpp"

namespace dtfft::python {
namespace {

void raise_as_python(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    if (PyErr_Occurred() != nullptr) {
      return;  // This rank stopped a measurement, and raises the exception that made it stop.
    }
    const nb::object make = nb::module_::import_("pydtfft._errors").attr("library_exception");
    const nb::object message = nb::bytes(error.what()).attr("decode")("utf-8", "replace");  // It may name a file.
    const nb::object exception = make(message, nb::cast(error.code()).attr("name"));
    PyErr_SetObject(exception.type().ptr(), exception.ptr());
  }
}

/// Where the first element of an array of NumPy lies. NumPy's own ways to tell take ten times as long.
Address address_of(nb::handle array) {
  Py_buffer buffer{};
  if (PyObject_GetBuffer(array.ptr(), &buffer, PyBUF_STRIDES) != 0) {
    throw nb::python_error();
  }
  const auto address = reinterpret_cast<Address>(buffer.buf);
  PyBuffer_Release(&buffer);
  return address;
}

/// The address and the bytes of an object's memory, or two zeros if it has gaps.
nb::tuple memory_of(nb::handle object) {
  Py_buffer buffer{};
  if (PyObject_GetBuffer(object.ptr(), &buffer, PyBUF_ANY_CONTIGUOUS) != 0) {
    PyErr_Clear();
    return nb::make_tuple(0, 0);
  }
  const auto address = reinterpret_cast<Address>(buffer.buf);
  const Index bytes = buffer.len;
  PyBuffer_Release(&buffer);
  return nb::make_tuple(address, bytes);
}

void bind_enums(nb::module_& module) {
  nb::enum_<Kind>(module, "Kind").value("c2c", Kind::c2c).value("r2c", Kind::r2c).value("r2r", Kind::r2r);
  nb::enum_<Precision>(module, "Precision").value("float32", Precision::float32).value("float64", Precision::float64);
  nb::enum_<Device>(module, "Device").value("cpu", Device::cpu).value("cuda", Device::cuda);
  nb::enum_<Space>(module, "Space")
      .value("physical", Space::physical)
      .value("spectral", Space::spectral)
      .value("x_pencil", Space::x_pencil)
      .value("y_pencil", Space::y_pencil)
      .value("z_pencil", Space::z_pencil)
      .value("physical_x_pencil", Space::physical_x_pencil)
      .value("physical_y_pencil", Space::physical_y_pencil)
      .value("physical_z_pencil", Space::physical_z_pencil);
  nb::enum_<Operation::Type>(module, "OperationType")
      .value("forward", Operation::Type::forward)
      .value("backward", Operation::Type::backward)
      .value("convolve", Operation::Type::convolve)
      .value("transpose", Operation::Type::transpose)
      .value("halo_fill", Operation::Type::halo_fill)
      .value("halo_add", Operation::Type::halo_add);
  nb::enum_<Sides>(module, "Sides", nb::is_flag())
      .value("x_low", Sides::x_low)
      .value("x_high", Sides::x_high)
      .value("y_low", Sides::y_low)
      .value("y_high", Sides::y_high)
      .value("z_low", Sides::z_low)
      .value("z_high", Sides::z_high)
      .value("x", Sides::x)
      .value("y", Sides::y)
      .value("z", Sides::z)
      .value("all", Sides::all)
      .value("walls", Sides::walls);
  nb::enum_<ErrorCode>(module, "ErrorCode")
      .value("invalid_argument", ErrorCode::invalid_argument)
      .value("unsupported", ErrorCode::unsupported)
      .value("mismatch", ErrorCode::mismatch)
      .value("out_of_memory", ErrorCode::out_of_memory)
      .value("invalid_state", ErrorCode::invalid_state)
      .value("mpi", ErrorCode::mpi)
      .value("gpu", ErrorCode::gpu)
      .value("io", ErrorCode::io)
      .value("internal", ErrorCode::internal)
      .value("interrupted", ErrorCode::interrupted);
}

/// An ordinary exception of a progress function is only printed. One that asks to end, as Ctrl-C does, is left set.
void tell(const Progress& function, std::string_view task, int done, int total) {
  try {
    function(task, done, total);
  } catch (nb::python_error& error) {
    if (error.matches(PyExc_Exception)) {
      error.discard_as_unraisable("the progress function of pydtfft");
    } else {
      error.restore();
    }
  }
}

}  // namespace

Progress progress_of(const std::optional<Progress>& function) {
  return [function](std::string_view task, int done, int total) {
    const nb::gil_scoped_acquire gil;
    if (PyErr_Occurred() == nullptr && PyErr_CheckSignals() == 0 && function) {
      tell(*function, task, done, total);
    }
    if (PyErr_Occurred() != nullptr) {
      throw Error(ErrorCode::interrupted, "the measurement was interrupted.");
    }
  };
}

}  // namespace dtfft::python

NB_MODULE(_core, module) {  // NOLINT(misc-use-anonymous-namespace)
  using namespace dtfft::python;
  nb::set_leak_warnings(false);  // A plan may well live until the interpreter ends.
  nb::register_exception_translator(raise_as_python);
  bind_enums(module);
  bind_plans(module);
  bind_reports(module);
  bind_files(module);
  bind_xla(module);
  module.def("address_of", address_of);
  module.def("memory_of", memory_of);
  module.def("version", dtfft::version);
  module.def("prefer_libraries_in", [](const std::vector<std::filesystem::path>& folders) {
    dtfft::detail::prefer_libraries_in({folders.begin(), folders.end()});
  });
  module.def("gpu_count", dtfft::gpu_count);
  module.def(
      "select_gpu", [](int comm) { return dtfft::select_gpu(dtfft::detail::comm_from_integer(comm)); }, WithoutGil());
}
