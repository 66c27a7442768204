#pragma once

#include <cmath>
#include <dtfft/layout.hpp>
#include <dtfft/types.hpp>
#include <variant>

#include "measure/pattern.hpp"

// The pointwise work of a solver, as its careful author would write it. Each kernel runs in a loop or on a GPU.
namespace dtfft::cli {

template <class Real>
struct alignas(2 * sizeof(Real)) Complex2 {
  Real re, im;
};

/// Three components, `stride` elements apart.
template <class Element>
struct Vectors {
  Element* data = nullptr;
  Index stride = 0;

  DTFFT_HOST_DEVICE Element& operator()(int component, Index i) const { return data[component * stride + i]; }
};

/// The modes of a rank, by their axes in memory order.
struct Modes {
  Index offset = 0;
  int axis[3] = {};
  int start[3] = {};
  int count[3] = {};
  int slots[3] = {};
  Index stride[3] = {};

  template <class Kernel>
  DTFFT_HOST_DEVICE void visit(const Kernel& kernel, int fast, int middle, int slow) const {
    const int index[3] = {start[0] + fast, start[1] + middle, start[2] + slow};
    int waves[3];
    for (int level = 0; level < 3; ++level) {
      waves[level] = 2 * index[level] <= slots[level] ? index[level] : index[level] - slots[level];
    }
    const auto on = [&](int a) { return axis[0] == a ? waves[0] : (axis[1] == a ? waves[1] : waves[2]); };
    kernel(offset + fast * stride[0] + middle * stride[1] + slow * stride[2], on(0), on(1), on(2));
  }
};

/// `out` may be `in`. If there is a `copy`, it gets the input.
template <class Real>
struct Curl {
  Modes modes;
  Vectors<Complex2<Real>> in, out, copy;

  DTFFT_HOST_DEVICE void operator()(Index i, int x, int y, int z) const {
    const Real k[3] = {static_cast<Real>(x), static_cast<Real>(y), static_cast<Real>(z)};
    const Complex2<Real> u[3] = {in(0, i), in(1, i), in(2, i)};
    out(0, i) = {k[2] * u[1].im - k[1] * u[2].im, k[1] * u[2].re - k[2] * u[1].re};
    out(1, i) = {k[0] * u[2].im - k[2] * u[0].im, k[2] * u[0].re - k[0] * u[2].re};
    out(2, i) = {k[1] * u[0].im - k[0] * u[1].im, k[0] * u[1].re - k[1] * u[0].re};
    if (copy.data != nullptr) {
      copy(0, i) = u[0];
      copy(1, i) = u[1];
      copy(2, i) = u[2];
    }
  }
};

template <class Real>
struct Vector3 {
  Real x, y, z;

  DTFFT_HOST_DEVICE static Vector3 at(const Vectors<Real>& field, Index i) {
    return {field(0, i), field(1, i), field(2, i)};
  }
  DTFFT_HOST_DEVICE void store(const Vectors<Real>& field, Index i) const {
    field(0, i) = x;
    field(1, i) = y;
    field(2, i) = z;
  }
  [[nodiscard]] DTFFT_HOST_DEVICE Vector3 cross(const Vector3& b) const {
    return {y * b.z - z * b.y, z * b.x - x * b.z, x * b.y - y * b.x};
  }
  DTFFT_HOST_DEVICE Vector3 operator+(const Vector3& b) const { return {x + b.x, y + b.y, z + b.z}; }
};

/// u becomes u × ω.
template <class Real>
struct Advect {
  Index points;
  Vectors<Real> u, omega;

  DTFFT_HOST_DEVICE void operator()(Index i) const {
    Vector3<Real>::at(u, i).cross(Vector3<Real>::at(omega, i)).store(u, i);
  }
};

/// u becomes u × ω + j × b, and b becomes u × b.
template <class Real>
struct Induce {
  Index points;
  Vectors<Real> u, omega, b, j;

  DTFFT_HOST_DEVICE void operator()(Index i) const {
    const auto velocity = Vector3<Real>::at(u, i);
    const auto field = Vector3<Real>::at(b, i);
    (velocity.cross(Vector3<Real>::at(omega, i)) + Vector3<Real>::at(j, i).cross(field)).store(u, i);
    velocity.cross(field).store(b, i);
  }
};

template <class Real>
DTFFT_HOST_DEVICE Complex2<Real> rotated(Complex2<Real> value, Real angle) {
  const Real cosine = std::cos(angle);
  const Real sine = std::sin(angle);
  return {value.re * cosine - value.im * sine, value.re * sine + value.im * cosine};
}

/// out = in exp(-i g |in|²).
template <class Real>
struct Interact {
  Index points;
  const Complex2<Real>* in;
  Complex2<Real>* out;
  Real g;

  DTFFT_HOST_DEVICE void operator()(Index i) const {
    const Complex2<Real> psi = in[i];
    out[i] = rotated(psi, -g * (psi.re * psi.re + psi.im * psi.im));
  }
};

/// psi becomes psi exp(-i dt k²).
template <class Real>
struct Disperse {
  Modes modes;
  Complex2<Real>* psi;
  Real dt;

  DTFFT_HOST_DEVICE void operator()(Index i, int x, int y, int z) const {
    psi[i] = rotated(psi[i], -dt * static_cast<Real>(x * x + y * y + z * z));
  }
};

using HandKernel = std::variant<Curl<float>, Curl<double>, Advect<float>, Advect<double>, Induce<float>, Induce<double>,
                                Interact<float>, Interact<double>, Disperse<float>, Disperse<double>>;

/// A field of complex numbers beside the right one, whose `layout` may have fewer modes.
struct Difference {
  Layout layout;
  Index slots[3];
  const void* expected;
  Layout found_layout;
  Index found_slots[3];
  const void* found;

  /// Adds the `n`-th element. The slot between the positive and the negative modes has no match among more modes.
  template <class Real>
  DTFFT_HOST_DEVICE void add(Index n, Deviation& sums) const {
    const Cell cell = layout.cell(n);
    Index index[3] = {cell.x, cell.y, cell.z};
    for (int a = 0; a < 3; ++a) {
      if (2 * index[a] == slots[a] && found_slots[a] != slots[a]) {
        return;
      }
      index[a] += 2 * index[a] > slots[a] ? found_slots[a] - slots[a] : 0;
    }
    const auto right = static_cast<const Complex2<Real>*>(expected)[cell.index];
    const auto value = static_cast<const Complex2<Real>*>(found)[found_layout.at(index[0], index[1], index[2])];
    const double re = value.re - right.re;
    const double im = value.im - right.im;
    sums.difference += re * re + im * im;
    sums.expected += double{right.re} * right.re + double{right.im} * right.im;
  }
};

/// On the default stream.
void run_on_gpu(const HandKernel& kernel);
Deviation measure_on_gpu(const Difference& difference, Precision precision);

}  // namespace dtfft::cli
