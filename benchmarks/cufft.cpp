#include <cuda_runtime_api.h>
#include <cufftXt.h>

#include "baselines.hpp"
#include "cli/ranks.hpp"
#include "solver_terms.hpp"

namespace dtfft::cli {
namespace {

void check(int status, const char* what) {
  if (status != 0) {
    throw Error(ErrorCode::gpu, fmt::format("{} failed with code {}.", what, status));
  }
}

class WholeTransform {
 public:
  WholeTransform(const Dims& dims, cufftType type) {
    std::vector<long long> slowest_first(dims.rbegin(), dims.rend());
    std::size_t work = 0;
    check(cufftCreate(&handle_), "cufftCreate");
    const cufftResult status = cufftMakePlanMany64(handle_, static_cast<int>(dims.size()), slowest_first.data(),
                                                   nullptr, 1, 0, nullptr, 1, 0, type, 1, &work);
    if (status != CUFFT_SUCCESS) {
      cufftDestroy(handle_);
    }
    check(status, "Planning cuFFT's transform");
  }
  WholeTransform(const WholeTransform&) = delete;
  WholeTransform& operator=(const WholeTransform&) = delete;
  ~WholeTransform() { cufftDestroy(handle_); }

  void run(void* in, void* out, int direction) const { check(cufftXtExec(handle_, in, out, direction), "cufftXtExec"); }

 private:
  cufftHandle handle_ = 0;
};

Layout whole_on_root(Index nx, Index ny, Index nz) {
  return is_root() ? Layout{{0, 0, 0}, {nx, ny, nz}, {1, nx, nx * ny}, 0, nx * ny * nz} : Layout{};
}

Implementation make_cufft(Rig& rig, const TransformSpec& spec, const Options& options) {
  expect_plain(spec, options, Device::cuda);
  SolverTransforms transforms;
  const double start = MPI_Wtime();
  together([&] { transforms = cufft_transforms(spec, 1); }, rig.comm());
  Implementation implementation{.sequence = {}, .plan_seconds = MPI_Wtime() - start};

  // Complex-to-real overwrites the spectrum, which every forward writes afresh. So it is spared the copy that a plan
  // which keeps its input may need.
  const Waves waves(spec, {}, transforms.physical, transforms.spectral);
  implementation.sequence.calls = {{waves.forward(), transforms.forward}, {waves.backward(), transforms.backward}};
  implementation.sequence.wait = transforms.wait;
  return implementation;
}

}  // namespace

SolverTransforms cufft_transforms(const TransformSpec& spec, Index batch) {
  const Dims& n = spec.dims;
  const Index nz = n.size() == 3 ? n[2] : 1;
  const bool real = spec.kind == Kind::r2c;
  const bool single = spec.precision == Precision::float32;
  const auto types = single ? std::array{CUFFT_C2C, CUFFT_R2C, CUFFT_C2R} : std::array{CUFFT_Z2Z, CUFFT_D2Z, CUFFT_Z2D};
  std::shared_ptr<WholeTransform> forward;
  std::shared_ptr<WholeTransform> backward;
  if (is_root()) {
    forward = std::make_shared<WholeTransform>(n, real ? types[1] : types[0]);
    backward = real ? std::make_shared<WholeTransform>(n, types[2]) : forward;
  }
  const auto each_field = [batch](const std::shared_ptr<WholeTransform>& transform, int direction, Index in_bytes,
                                  Index out_bytes) {
    return [=](void* in, void* out) {
      for (Index field = 0; transform && field < batch; ++field) {
        transform->run(static_cast<char*>(in) + field * in_bytes, static_cast<char*>(out) + field * out_bytes,
                       direction);
      }
    };
  };
  const Layout physical = whole_on_root(n[0], n[1], nz);
  const Layout spectral = whole_on_root(real ? n[0] / 2 + 1 : n[0], n[1], nz);
  const Index complex_bytes = single ? 8 : 16;
  const Index physical_bytes = physical.size * (real ? complex_bytes / 2 : complex_bytes);
  const Index spectral_bytes = spectral.size * complex_bytes;
  return {.physical = physical,
          .spectral = spectral,
          .slots = n,
          .backward_keeps_input = !real,
          .forward = each_field(forward, CUFFT_FORWARD, physical_bytes, spectral_bytes),
          .backward = each_field(backward, CUFFT_INVERSE, spectral_bytes, physical_bytes),
          .wait = [] { check(cudaStreamSynchronize(nullptr), "cuFFT's transform"); }};
}

Entry cufft_baseline() { return {"cuFFT, 1 rank", make_cufft}; }

}  // namespace dtfft::cli
