#include <cuda/std/complex>
#include <dtfft/buffer.hpp>

#include "gpu_patterns.hpp"

namespace dtfft::cli {
namespace {

template <class Real>
using Complex = cuda::std::complex<Real>;

constexpr int block_threads = 256;
constexpr int grid_blocks = 4096;

struct DevicePattern {
  Layout layout;
  Index batch;
  Index field_stride;
  int parts;
  double scale;
  const Complex<double>* factors[3];
};

void check_launch() {
  if (const cudaError_t status = cudaGetLastError(); status != cudaSuccess) {
    throw Error(ErrorCode::gpu, std::string("a kernel of the benchmark failed: ") + cudaGetErrorString(status));
  }
}

/// Writes the pattern, or with `sums` adds up its Deviation.
template <class Real>
__global__ void visit(DevicePattern pattern, Real* numbers, double* sums) {
  double squares[2] = {0, 0};
  const Index volume = pattern.layout.volume();
  for (Index n = blockIdx.x * block_threads + threadIdx.x; n < volume; n += grid_blocks * block_threads) {
    const Cell cell = pattern.layout.cell(n);
    const Complex<double> product =
        pattern.factors[0][cell.x] * pattern.factors[1][cell.y] * pattern.factors[2][cell.z];
    for (Index field = 0; field < pattern.batch; ++field) {
      for (int part = 0; part < pattern.parts; ++part) {
        const double value = (field + 1) * pattern.scale * (part == 0 ? product.real() : product.imag());
        Real& number = numbers[(field * pattern.field_stride + cell.index) * pattern.parts + part];
        if (sums == nullptr) {
          number = static_cast<Real>(value);
        } else {
          squares[0] += (number - value) * (number - value);
          squares[1] += value * value;
        }
      }
    }
  }
  if (sums != nullptr && squares[0] + squares[1] != 0) {
    atomicAdd(sums, squares[0]);
    atomicAdd(sums + 1, squares[1]);
  }
}

Deviation launch(const Pattern& pattern, void* field, bool comparing) {
  DevicePattern copy{pattern.layout, pattern.batch, pattern.field_stride(), pattern.complex ? 2 : 1, pattern.scale, {}};
  std::array<Buffer<std::complex<double>>, 3> factors;
  for (int axis = 0; axis < 3; ++axis) {
    factors[axis] = {Device::cuda, pattern.factors[axis].size()};
    factors[axis].from_host(pattern.factors[axis]);
    copy.factors[axis] = reinterpret_cast<const Complex<double>*>(factors[axis].data());
  }
  Buffer<double> sums(Device::cuda, 2);
  if (pattern.precision == Precision::float32) {
    visit<<<grid_blocks, block_threads>>>(copy, static_cast<float*>(field), comparing ? sums.data() : nullptr);
  } else {
    visit<<<grid_blocks, block_threads>>>(copy, static_cast<double*>(field), comparing ? sums.data() : nullptr);
  }
  check_launch();
  const std::vector<double> result = sums.to_host();
  return {result[0], result[1]};
}

void write_pattern(const Pattern& pattern, void* field) { launch(pattern, field, false); }

Deviation compare_pattern(const Pattern& pattern, const void* field) {
  return launch(pattern, const_cast<void*>(field), true);
}

template <class Real, class Factor>
__global__ void multiply(void* spectrum, const void* factors, Index count) {
  if (const Index i = Index{blockIdx.x} * block_threads + threadIdx.x; i < count) {
    static_cast<Complex<Real>*>(spectrum)[i] *= static_cast<const Factor*>(factors)[i];
  }
}

}  // namespace

Inspector gpu_inspector() { return {write_pattern, compare_pattern}; }

void multiply_on_gpu(void* spectrum, const void* factors, Index count, bool complex_factors, Precision precision) {
  const auto kernel = precision == Precision::float32
                          ? (complex_factors ? multiply<float, Complex<float>> : multiply<float, float>)
                          : (complex_factors ? multiply<double, Complex<double>> : multiply<double, double>);
  kernel<<<count / block_threads + 1, block_threads>>>(spectrum, factors, count);
  check_launch();
}

}  // namespace dtfft::cli
