#pragma once

#include <map>
#include <string>

#include "geometry/formula/parser.hpp"
#include "plans/schedule/scheduler.hpp"
#include "support/fail.hpp"

namespace dtfft::detail {

struct SweptFormula {
  Kind kind;
  Dims modes;
  std::string text;
};

/// The formulas whose Stages a sweep may name.
inline const std::map<std::string, SweptFormula, std::less<>>& swept_formulas() {
  const std::string velocity = "spectral u, v, w, du, dv, dw; U = backward(u); V = backward(v); W = backward(w);";
  const std::string curl =
      "A = backward(i*(ky*w - kz*v)); B = backward(i*(kz*u - kx*w)); C = backward(i*(kx*v - ky*u));";
  static const std::map<std::string, SweptFormula, std::less<>> formulas{
      {"convolve", {Kind::c2c, {}, "physical a, b; spectral m; b = backward(m * forward(a))"}},
      {"gradient",
       {Kind::r2c,
        {},
        "physical a, p, q, r; s = i*forward(a); p = backward(kx*s); q = backward(ky*s); r = backward(kz*s)"}},
      {"square", {Kind::r2c, {two_thirds}, "spectral u, du; du = forward(backward(u)^2)"}},
      {"advect",
       {Kind::r2c,
        {two_thirds},
        velocity + curl + "du = forward(V*C - W*B); dv = forward(W*A - U*C); dw = forward(U*B - V*A)"}},
      {"project",
       {Kind::r2c,
        {two_thirds},
        velocity +
            "a = forward(V*W); b = forward(W*U); c = forward(U*V); p = (kx*a + ky*b + kz*c) / (1 + kx^2 + ky^2 + kz^2);"
            "du = a - kx*p - 2*u; dv = b - ky*p - 2*v; dw = c - kz*p - 2*w"}},
      {"mhd",
       {Kind::r2c,
        {two_thirds},
        velocity + curl +
            "spectral p, q, r, dp, dq, dr; P = backward(p); Q = backward(q); R = backward(r);"
            "J = backward(i*(ky*r - kz*q)); K = backward(i*(kz*p - kx*r)); L = backward(i*(kx*q - ky*p));"
            "du = forward(V*C - W*B + K*R - L*Q); dv = forward(W*A - U*C + L*P - J*R);"
            "dw = forward(U*B - V*A + J*Q - K*P);"
            "dp = forward(V*R - W*Q); dq = forward(W*P - U*R); dr = forward(U*Q - V*P)"}}};
  return formulas;
}

/// The first Stage of a formula, on one GPU, that has a Program and transforms an axis.
inline Stage fused_stage(const SweptFormula& formula, int axis, const Dims& dims, Precision precision) {
  const Problem problem(dims, formula.kind, precision, Options{.device = Device::cuda, .modes = formula.modes}, 1, 0);
  const Task task(std::make_shared<const FormulaGraph>(parse_formula(formula.text, problem.formula_setting())), 1);
  const Choices choices{.backend = Backend::p2p};
  const Schedule schedule = make_schedule(problem, Spaces(problem, choices.grid, 0), choices,
                                          {{0, {0}, Device::cuda}, {}, named_gpu("h100")}, task, {.slices = 1});
  for (const Stage& stage : schedule.stages) {
    if (stage.pointwise() != nullptr && !stage.ffts().empty() && stage.ffts().front().axis == axis) {
      return stage;
    }
  }
  refuse("the formula has no fused Stage on that axis.");
}

}  // namespace dtfft::detail
