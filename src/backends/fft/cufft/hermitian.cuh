// Prepares the input of cuFFT's complex-to-real transforms. It serves every Stage, and so is compiled once.
#pragma once

/// The planes of a half spectrum, at x = 0 and at the Nyquist mode, that hold their own mirror images.
struct Planes {
  long long count[4];  ///< Along x, of planes.
  long long stride[4];
  long long mirrored[4];  ///< Whether the axis is transformed.
};

/// Replaces each mode and its mirror image by their Hermitian part, which is all that irfftn reads.
template <class Complex>
__device__ void make_hermitian(Complex* data, const Planes& planes) {
  long long rest = blockIdx.x * static_cast<long long>(blockDim.x) + threadIdx.x;
  long long here = 0;
  long long there = 0;
  for (int axis = 0; axis < 4; ++axis) {
    const long long index = rest % planes.count[axis];
    rest /= planes.count[axis];
    here += index * planes.stride[axis];
    there += (planes.mirrored[axis] != 0 && index != 0 ? planes.count[axis] - index : index) * planes.stride[axis];
  }
  if (rest == 0 && here <= there) {
    const Complex a = data[here];
    const Complex b = data[there];
    data[here] = {(a.x + b.x) / 2, (a.y - b.y) / 2};
    data[there] = {(a.x + b.x) / 2, (b.y - a.y) / 2};
  }
}

extern "C" __global__ void hermitian_single(float2* data, const Planes planes) { make_hermitian(data, planes); }
extern "C" __global__ void hermitian_double(double2* data, const Planes planes) { make_hermitian(data, planes); }
