#include "kernels/compile/compiler.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <limits>
#include <map>
#include <mutex>

#include "kernels/compile/embedded_sources.hpp"
#include "kernels/compile/kernel_cache.hpp"
#include "kernels/compile/nvrtc_calls.hpp"
#include "runtime/gpu/cuda_driver.hpp"
#include "runtime/hooks.hpp"
#include "support/fail.hpp"

namespace dtfft::detail {
namespace {

using Code = std::shared_ptr<const std::vector<char>>;

/// What NVRTC is to produce, and how it hands that over.
struct Target {
  int capability;
  std::vector<std::string> options;
  nvrtcResult (*size)(nvrtcProgram, std::size_t*);
  nvrtcResult (*read)(nvrtcProgram, char*);
};

void check_nvrtc(nvrtcResult status, const char* call) {
  if (status != NVRTC_SUCCESS) {
    fail(ErrorCode::gpu, "{} failed: {}.", call, nvrtc_calls().error_text(status));
  }
}

/// The capabilities that this NVRTC compiles for, ascending.
std::vector<int> known_capabilities() {
  int count = 0;
  check_nvrtc(nvrtc_calls().count_capabilities(&count), "nvrtcGetNumSupportedArchs");
  std::vector<int> known(count);
  check_nvrtc(nvrtc_calls().get_capabilities(known.data()), "nvrtcGetSupportedArchs");
  return known;
}

/// The newest known capability whose code such a GPU can run. For a GPU that is too old, it is its own.
int nearest_capability(int capability) {
  const std::vector<int> known = known_capabilities();
  const auto newer = std::ranges::upper_bound(known, capability);
  return newer == known.begin() ? capability : *std::prev(newer);
}

/// A GPU that NVRTC does not know gets the PTX of an older one, which the driver compiles when it is loaded.
Target cubin_target(int capability, std::vector<std::string> options) {
  if (const int nearest = nearest_capability(capability); nearest != capability) {
    options.insert(options.begin(), fmt::format("-arch=compute_{}", nearest));
    return {nearest, std::move(options), nvrtc_calls().ptx_size, nvrtc_calls().get_ptx};
  }
  options.insert(options.begin(), fmt::format("-arch=sm_{}", capability));
  return {capability, std::move(options), nvrtc_calls().cubin_size, nvrtc_calls().get_cubin};
}

void refuse_if_too_old(int capability) {
  constexpr int volta = 70;  // The first with __grid_constant__ arguments.
  if (capability < volta) {
    fail(ErrorCode::unsupported,
         "this GPU has compute capability {}.{}, but dtfft's kernels need at least 7.0 (Volta). Use device=cpu.",
         capability / 10, capability % 10);
  }
  if (const int oldest = known_capabilities().front(); capability < oldest) {
    const auto [major, minor] = nvrtc_calls().version;
    fail(ErrorCode::unsupported,
         "this GPU has compute capability {}.{}, but the NVRTC of CUDA {}.{} needs at least {}.{}. Use device=cpu, or "
         "build dtfft with CUDA 12, which goes back to 7.0.",
         capability / 10, capability % 10, major, minor, oldest / 10, oldest % 10);
  }
}

std::vector<char> output_of(nvrtcProgram program, const Target& target) {
  std::size_t size = 0;
  check_nvrtc(target.size(program, &size), "reading NVRTC's output");
  std::vector<char> output(size);
  check_nvrtc(target.read(program, output.data()), "reading NVRTC's output");
  return output;
}

std::vector<char> compile(const std::string& source, const Target& target) {
  std::vector<const char*> names;
  std::vector<const char*> texts;
  for (const EmbeddedSource& file : embedded_sources()) {
    names.insert(names.end(), {file.name, file.path});
    texts.insert(texts.end(), 2, file.text);
  }
  nvrtcProgram program = nullptr;
  check_nvrtc(nvrtc_calls().create(&program, source.c_str(), "dtfft.cu", static_cast<int>(names.size()), texts.data(),
                                   names.data()),
              "nvrtcCreateProgram");
  const std::shared_ptr<void> owner(program, [](nvrtcProgram ended) { nvrtc_calls().destroy(&ended); });

  // NVRTC takes a generic lambda for host code unless all is for the device.
  std::vector<const char*> options{"--std=c++20", "--no-source-include", "-default-device"};
  if (nvrtc_calls().version >= std::pair{12, 4}) {
    options.push_back("--minimal");  // It only saves time, and older versions refuse it.
  }
  for (const std::string& option : target.options) {
    options.push_back(option.c_str());
  }
  if (nvrtc_calls().compile(program, static_cast<int>(options.size()), options.data()) != NVRTC_SUCCESS) {
    refuse_if_too_old(target.capability);
    fail(ErrorCode::gpu, "NVRTC could not compile a kernel with {}:\n{}", target.options.front(),
         output_of(program, {0, {}, nvrtc_calls().log_size, nvrtc_calls().get_log}).data());
  }
  return output_of(program, target);
}

/// All that the compiled code depends on.
std::string key_of(const std::string& source, const Target& target) {
  const auto [major, minor] = nvrtc_calls().version;
  std::string key = fmt::format("NVRTC {}.{} {}", major, minor, fmt::join(target.options, " "));
  for (const EmbeddedSource& file : embedded_sources()) {
    key += fmt::format(" {}", file.hash);
  }
  return key + "\n" + source;
}

/// The code that this process holds for `key`, which becomes `fresh` if it held none.
Code remembered(const std::string& key, const Code& fresh = nullptr) {
  constexpr std::size_t most_kept = 4096;
  static std::mutex mutex;
  static std::map<std::string, Code> kept;
  const std::lock_guard lock(mutex);
  if (kept.size() > most_kept) {
    kept.clear();
  }
  Code& code = kept[key];
  if (!code) {
    code = fresh;
  }
  return code;
}

Code build(const std::string& source, const Target& target, const std::string& folder) {
  fault_point("compiling a kernel", ErrorCode::gpu);
  const std::string key = key_of(source, target);
  Code code = remembered(key);
  auto stored = folder.empty() ? std::nullopt : load_cached(folder, key);
  if (!code) {
    code = remembered(key, std::make_shared<const std::vector<char>>(stored ? *stored : compile(source, target)));
  }
  if (!folder.empty() && !stored) {
    store_cached(folder, key, *code);
  }
  return code;
}

/// The runtime can load compiled code only from CUDA 12.8 on.
struct KernelCalls {
  DriverCall<decltype(cuLibraryLoadData)> load{"cuLibraryLoadData"};
  DriverCall<decltype(cuLibraryUnload)> unload{"cuLibraryUnload"};
  DriverCall<decltype(cuLibraryGetKernel)> find_kernel{"cuLibraryGetKernel"};
  DriverCall<decltype(cuKernelGetFunction)> function_of{"cuKernelGetFunction"};
  DriverCall<decltype(cuFuncGetAttribute)> get_attribute{"cuFuncGetAttribute"};
  DriverCall<decltype(cuFuncSetAttribute)> set_attribute{"cuFuncSetAttribute"};
  DriverCall<decltype(cuLaunchKernel)> launch{"cuLaunchKernel"};
};

const KernelCalls& kernel_calls(int gpu) {
  static const KernelCalls calls;
  ensure_context(gpu);
  return calls;
}

/// Loaded code takes GPU memory, so all Kernels with the same code share it.
std::shared_ptr<CUlib_st> loaded_library(const Code& code, const KernelCalls& driver) {
  static std::mutex mutex;
  static std::map<Code, std::weak_ptr<CUlib_st>> loaded;
  const std::lock_guard lock(mutex);
  std::erase_if(loaded, [](const auto& entry) { return entry.second.expired(); });
  std::shared_ptr<CUlib_st> library = loaded[code].lock();
  if (!library) {
    CUlibrary fresh = nullptr;
    driver.load(&fresh, code->data(), nullptr, nullptr, 0, nullptr, nullptr, 0);
    library.reset(fresh, driver.unload.unchecked);
    loaded[code] = library;
  }
  return library;
}

}  // namespace

std::string source_hash(std::string_view name) {
  for (const EmbeddedSource& file : embedded_sources()) {
    if (file.name == name) {
      return file.hash;
    }
  }
  fail(ErrorCode::internal, "no kernel source is named {}.", name);
}

Code Compiler::cubin(const std::string& source) const {
  return build(source, cubin_target(capability_, options_), cache_folder_);
}

std::string Compiler::held_cubin(const std::string& source) const {
  const Code code = remembered(key_of(source, cubin_target(capability_, options_)));
  return code ? std::string(code->begin(), code->end()) : "";
}

void Compiler::hold_cubin(const std::string& source, const std::string& code) const {
  remembered(key_of(source, cubin_target(capability_, options_)),
             std::make_shared<const std::vector<char>>(code.begin(), code.end()));
}

Code Compiler::lto_ir(const std::string& source) const {
  const int nearest = nearest_capability(capability_);
  const std::vector<std::string> options{fmt::format("-arch=compute_{}", nearest), "-dlto", "-rdc=true"};
  return build(source, {nearest, options, nvrtc_calls().lto_ir_size, nvrtc_calls().get_lto_ir}, cache_folder_);
}

Kernel::Kernel(const Compiler& compiler, const std::string& source, const char* name, int dynamic_shared_bytes)
    : gpu_(cuda().current_device()), dynamic_shared_bytes_(dynamic_shared_bytes) {
  const KernelCalls& driver = kernel_calls(gpu_);
  const std::shared_ptr<CUlib_st> library = loaded_library(compiler.cubin(source), driver);
  library_ = library;
  CUkernel kernel = nullptr;
  driver.find_kernel(&kernel, library.get(), name);

  // CUDA loads code lazily, and may wait for the device when it does. Asking makes it load now, not at a launch.
  driver.function_of(&function_, kernel);
  int registers = 0;
  driver.get_attribute(&registers, CU_FUNC_ATTRIBUTE_NUM_REGS, function_);
  if (dynamic_shared_bytes > 0) {
    driver.set_attribute(function_, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, dynamic_shared_bytes);
  }
}

void Kernel::keep_shared_memory_for(int blocks) const {
  const GpuProfile gpu = cuda().profile();
  const int needed = blocks * (dynamic_shared_bytes_ + gpu.reserved_shared_bytes);
  const int percent = std::min(100, 100 * needed / gpu.shared_bytes + 1);
  kernel_calls(gpu_).set_attribute(function_, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, percent);
}

void Kernel::launch(Index blocks, int threads, void** arguments, Stream stream) const {
  if (blocks > std::numeric_limits<int>::max()) {
    fail(ErrorCode::unsupported, "a kernel needs {} blocks, but a launch has at most {}.", blocks,
         std::numeric_limits<int>::max());
  }
  if (blocks > 0) {
    kernel_calls(gpu_).launch(function_, static_cast<unsigned>(blocks), 1, 1, threads, 1, 1, dynamic_shared_bytes_,
                              static_cast<CUstream>(stream), arguments, nullptr);
  }
}

}  // namespace dtfft::detail
