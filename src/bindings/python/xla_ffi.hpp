#pragma once

#include <cstddef>
#include <cstdint>

// The part of XLA's foreign function interface that xla.cpp uses. It is a stable C ABI, which jaxlib describes in
// include/xla/ffi/api/c_api.h. Declaring it here spares every build of pydtfft a download of jaxlib, and keeps a module
// from asking for a newer version than the JAX that it later meets. XLA itself refuses a version that it cannot serve.
// A structure that XLA owns may have more members than are listed.
namespace dtfft::python::xla {

constexpr int major_version = 0;
constexpr int minor_version = 3;

struct Context;
struct Failure;

struct Extension {
  static constexpr int metadata = 1;

  std::size_t struct_size;
  int type;
  Extension* next;
};

struct Version {
  std::size_t struct_size = sizeof(Version);
  Extension* extensions = nullptr;
  int major = major_version;
  int minor = minor_version;
};

struct Metadata {
  std::size_t struct_size;
  Version version;
  std::uint32_t traits;
};

struct MetadataExtension {
  Extension base;
  Metadata* metadata;
};

struct FailureRequest {
  static constexpr int invalid_argument = 3;
  static constexpr int resource_exhausted = 8;
  static constexpr int failed_precondition = 9;
  static constexpr int internal = 13;

  std::size_t struct_size = sizeof(FailureRequest);
  Extension* extensions = nullptr;
  const char* message;
  int code;
};

struct StreamRequest {
  std::size_t struct_size = sizeof(StreamRequest);
  Extension* extensions = nullptr;
  Context* context;
  void* stream = nullptr;
};

struct Api {
  std::size_t struct_size;
  Extension* extensions;
  Version version;
  const void* internal_api;
  Failure* (*create_failure)(FailureRequest*);
  void (*describe_failure)();
  void (*destroy_failure)();
  void (*register_handler)();
  Failure* (*get_stream)(StreamRequest*);
};

struct Buffer {
  std::size_t struct_size;
  Extension* extensions;
  int type;
  void* data;
  std::int64_t rank;
  const std::int64_t* dims;
};

struct Buffers {
  std::size_t struct_size;
  Extension* extensions;
  std::int64_t size;
  const int* kinds;
  const Buffer* const* buffers;
};

struct Text {
  const char* data;
  std::size_t size;
};

struct Scalar {
  int type;
  const void* value;
};

struct Attributes {
  std::size_t struct_size;
  Extension* extensions;
  std::int64_t size;
  const int* kinds;
  const Text* const* names;
  const void* const* values;  ///< Each is a Text or a Scalar.
};

struct CallFrame {
  std::size_t struct_size;
  Extension* extensions;
  const Api* api;
  Context* context;
  int stage;
  Buffers operands;
  Buffers results;
  Attributes attributes;
};

}  // namespace dtfft::python::xla
