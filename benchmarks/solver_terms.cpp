#include "solver_terms.hpp"

#include <algorithm>
#include <array>

#include "hand_kernels.hpp"

namespace dtfft::cli {
namespace {

constexpr double interaction = 0.01;
constexpr double time_step = 1e-5;

constexpr const char* advection_text = R"(
spectral u, v, w, du, dv, dw
U = backward(u);  A = backward(i * (ky*w - kz*v))
V = backward(v);  B = backward(i * (kz*u - kx*w))
W = backward(w);  C = backward(i * (kx*v - ky*u))
du = forward(V*C - W*B);  dv = forward(W*A - U*C);  dw = forward(U*B - V*A)
)";

constexpr const char* mhd_text = R"(
spectral u, v, w, p, q, r, du, dv, dw, dp, dq, dr
U = backward(u);  A = backward(i * (ky*w - kz*v))
V = backward(v);  B = backward(i * (kz*u - kx*w))
W = backward(w);  C = backward(i * (kx*v - ky*u))
P = backward(p);  J = backward(i * (ky*r - kz*q))
Q = backward(q);  K = backward(i * (kz*p - kx*r))
R = backward(r);  L = backward(i * (kx*q - ky*p))
du = forward((V*C - W*B) + (K*R - L*Q))
dv = forward((W*A - U*C) + (L*P - J*R))
dw = forward((U*B - V*A) + (J*Q - K*P))
a = forward(V*R - W*Q);  b = forward(W*P - U*R);  c = forward(U*Q - V*P)
dp = i * (ky*c - kz*b);  dq = i * (kz*a - kx*c);  dr = i * (kx*b - ky*a)
)";

constexpr const char* split_step_text = R"(
physical psi, next
number g, dt
next = backward(exp(-i * dt * (kx^2 + ky^2 + kz^2)) * forward(psi * exp(-i * g * abs2(psi))))
)";

Modes modes_of(const SolverTransforms& transforms) {
  const Layout& layout = transforms.spectral;
  std::array axes{0, 1, 2};
  std::ranges::stable_sort(axes, {}, [&](int a) { return layout.stride[a]; });
  Modes modes{.offset = layout.offset};
  for (int level = 0; level < 3; ++level) {
    const int a = axes[level];
    modes.axis[level] = a;
    modes.start[level] = static_cast<int>(layout.start[a]);
    modes.count[level] = static_cast<int>(layout.count[a]);
    modes.slots[level] = static_cast<int>(transforms.slots[a]);
    modes.stride[level] = layout.stride[a];
  }
  return modes;
}

template <class Kernel>
void run_by_hand(Device device, const Kernel kernel) {
  if (device == Device::cuda) {
    run_on_gpu(kernel);
  } else if constexpr (requires { kernel.modes; }) {
    for (int slow = 0; slow < kernel.modes.count[2]; ++slow) {
      for (int middle = 0; middle < kernel.modes.count[1]; ++middle) {
        for (int fast = 0; fast < kernel.modes.count[0]; ++fast) {
          kernel.modes.visit(kernel, fast, middle, slow);
        }
      }
    }
  } else {
#pragma omp simd
    for (Index i = 0; i < kernel.points; ++i) {
      kernel(i);
    }
  }
}

template <class Real>
class HandSolver {
 public:
  HandSolver(const SolverTransforms& transforms, const TermArrays& arrays, Device device)
      : transforms_(transforms), arrays_(arrays), device_(device), modes_(modes_of(transforms)) {}

  void advection() const {
    take_back_with_curl(0);
    run_by_hand(device_, Advect<Real>{transforms_.physical.size, physical(0), physical(1)});
    transforms_.forward(physical(0).data, spectral(arrays_.out, 0).data);
  }

  void mhd() const {
    take_back_with_curl(0);
    take_back_with_curl(1);
    run_by_hand(device_, Induce<Real>{transforms_.physical.size, physical(0), physical(1), physical(2), physical(3)});
    transforms_.forward(physical(0).data, spectral(arrays_.out, 0).data);
    transforms_.forward(physical(2).data, spectral(arrays_.out, 1).data);
    run_by_hand(device_, Curl<Real>{modes_, spectral(arrays_.out, 1), spectral(arrays_.out, 1), {}});
  }

  void split_step() const {
    auto* const out = static_cast<Complex2<Real>*>(arrays_.out);
    auto* const spectrum = static_cast<Complex2<Real>*>(arrays_.scratch);
    run_by_hand(device_, Interact<Real>{transforms_.physical.size, static_cast<Complex2<Real>*>(arrays_.in), out,
                                        static_cast<Real>(interaction)});
    transforms_.forward(out, spectrum);
    run_by_hand(device_, Disperse<Real>{modes_, spectrum, static_cast<Real>(time_step)});
    transforms_.backward(spectrum, out);
  }

 private:
  [[nodiscard]] Vectors<Complex2<Real>> spectral(void* array, Index vector) const {
    const Index size = transforms_.spectral.size;
    return {static_cast<Complex2<Real>*>(array) + 3 * vector * size, size};
  }

  [[nodiscard]] Vectors<Real> physical(Index vector) const {
    const Index size = transforms_.physical.size;
    return {static_cast<Real*>(arrays_.scratch) + 3 * vector * size, size};
  }

  /// The curl's spectrum lies in the output, which is not needed yet.
  void take_back_with_curl(Index vector) const {
    Curl<Real> curl{modes_, spectral(arrays_.in, vector), spectral(arrays_.out, vector), {}};
    if (!transforms_.backward_keeps_input) {
      curl.copy = spectral(arrays_.copies, 0);
    }
    run_by_hand(device_, curl);
    transforms_.backward(transforms_.backward_keeps_input ? curl.in.data : curl.copy.data, physical(2 * vector).data);
    transforms_.backward(curl.out.data, physical(2 * vector + 1).data);
  }

  const SolverTransforms& transforms_;
  TermArrays arrays_;
  Device device_;
  Modes modes_;
};

template <auto InSingle, auto InDouble>
void solve(const SolverTransforms& transforms, const TermArrays& arrays, Device device, Precision precision) {
  if (precision == Precision::float32) {
    (HandSolver<float>(transforms, arrays, device).*InSingle)();
  } else {
    (HandSolver<double>(transforms, arrays, device).*InDouble)();
  }
}

}  // namespace

const std::vector<SolverTerm>& solver_terms() {
  static const std::vector<SolverTerm> terms{
      {.name = "advection",
       .kind = Kind::r2c,
       .space = Space::spectral,
       .fields = 3,
       .batch = 3,
       .scratch_fields = 6,
       .formula = advection_text,
       .numbers = {},
       .by_hand = solve<&HandSolver<float>::advection, &HandSolver<double>::advection>},
      {.name = "mhd",
       .kind = Kind::r2c,
       .space = Space::spectral,
       .fields = 6,
       .batch = 3,
       .scratch_fields = 12,
       .formula = mhd_text,
       .numbers = {},
       .by_hand = solve<&HandSolver<float>::mhd, &HandSolver<double>::mhd>},
      {.name = "split_step",
       .kind = Kind::c2c,
       .space = Space::physical,
       .fields = 1,
       .batch = 1,
       .scratch_fields = 1,
       .formula = split_step_text,
       .numbers = {interaction, time_step},
       .by_hand = solve<&HandSolver<float>::split_step, &HandSolver<double>::split_step>}};
  return terms;
}

}  // namespace dtfft::cli
