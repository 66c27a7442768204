#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "runtime/gpu/gpu.hpp"

struct CUfunc_st;

namespace dtfft::detail {

/// Compiles CUDA source with NVRTC, which needs no GPU. Source may include the .cuh files of src/ by their file
/// names or their paths. Results are cached for the process, and on disk if a folder is given.
class Compiler {
 public:
  /// `capability` is 90 for 9.0.
  explicit Compiler(int capability, std::string cache_folder = "")
      : capability_(capability), cache_folder_(std::move(cache_folder)) {}

  /// With one more of NVRTC's options.
  [[nodiscard]] Compiler with_option(std::string option) && {
    options_.push_back(std::move(option));
    return std::move(*this);
  }

  /// For a GPU that is newer than NVRTC it is PTX, which loads in the same way. One that is too old is an error.
  [[nodiscard]] std::shared_ptr<const std::vector<char>> cubin(const std::string& source) const;

  /// The code that this process holds for a source, as bytes; empty if it holds none.
  [[nodiscard]] std::string held_cubin(const std::string& source) const;

  /// Takes the code that another process has compiled with the same Compiler.
  void hold_cubin(const std::string& source, const std::string& code) const;

  [[nodiscard]] int capability() const { return capability_; }

  /// For cuFFT's callbacks, which it links into its own kernels.
  [[nodiscard]] std::shared_ptr<const std::vector<char>> lto_ir(const std::string& source) const;

 private:
  int capability_;
  std::string cache_folder_;
  std::vector<std::string> options_;
};

/// A compiler that fuses no multiplication and addition unasked, so that code has the same bits wherever it is inlined.
inline Compiler without_contraction(Compiler compiler) { return std::move(compiler).with_option("-fmad=false"); }

/// An `extern "C"` kernel, loaded on the current GPU.
class Kernel {
 public:
  Kernel(const Compiler& compiler, const std::string& source, const char* name, int dynamic_shared_bytes = 0);

  /// Asks for as much of a multiprocessor's shared memory as so many blocks need. The rest is its L1 cache.
  void keep_shared_memory_for(int blocks) const;

  /// A one-dimensional launch. `arguments` points to each of the kernel's arguments.
  void launch(Index blocks, int threads, void** arguments, Stream stream) const;

  /// The CUfunction, for the driver's queries.
  [[nodiscard]] CUfunc_st* function() const { return function_; }

 private:
  std::shared_ptr<void> library_;
  CUfunc_st* function_ = nullptr;
  int gpu_;
  int dynamic_shared_bytes_;
};

}  // namespace dtfft::detail
