#include "features.hpp"

#include <algorithm>

#include "baselines.hpp"
#include "cli/ranks.hpp"

namespace dtfft::cli {
namespace {

/// The forward and backward of a plan for one field, called once for each of `batch` fields.
Implementation separate_calls(Rig& rig, const TransformSpec& spec, const Options& options, Index batch) {
  Implementation implementation = plain_fft(rig, spec, options);
  implementation.operations.clear();
  for (CheckedCall& call : implementation.sequence.calls) {
    call.answer.in.batch = call.answer.out.batch = batch;
    call.run = [one = call.run, batch, in_step = call.answer.in.field_bytes(),
                out_step = call.answer.out.field_bytes()](void* in, void* out) {
      for (Index field = 0; field < batch; ++field) {
        one(static_cast<char*>(in) + field * in_step, static_cast<char*>(out) + field * out_step);
      }
    };
  }
  return implementation;
}

/// Written out in real arithmetic, which vectorises, as a careful user's loop would be.
template <class Real>
void multiply_on_cpu(Real* spectrum, const Real* factors, Index count, bool complex_factors) {
  for (Index i = 0; complex_factors && i < count; ++i) {
    const Real real = spectrum[2 * i];
    const Real imaginary = spectrum[2 * i + 1];
    spectrum[2 * i] = real * factors[2 * i] - imaginary * factors[2 * i + 1];
    spectrum[2 * i + 1] = real * factors[2 * i + 1] + imaginary * factors[2 * i];
  }
  for (Index i = 0; !complex_factors && i < count; ++i) {
    spectrum[2 * i] *= factors[i];
    spectrum[2 * i + 1] *= factors[i];
  }
}

void multiply(Device device, const Pattern& multiplier, void* spectrum, const void* factors) {
  const Index count = multiplier.layout.size;
  if (device == Device::cuda) {
    multiply_on_gpu(spectrum, factors, count, multiplier.complex, multiplier.precision);
  } else if (multiplier.precision == Precision::float32) {
    multiply_on_cpu(static_cast<float*>(spectrum), static_cast<const float*>(factors), count, multiplier.complex);
  } else {
    multiply_on_cpu(static_cast<double*>(spectrum), static_cast<const double*>(factors), count, multiplier.complex);
  }
}

std::shared_ptr<Buffer<char>> load(const Rig& rig, Device device, const Pattern& pattern) {
  std::shared_ptr<Buffer<char>> buffer;
  const auto fill = [&] {
    buffer = std::make_shared<Buffer<char>>(device, pattern.bytes());
    rig.inspector().write(pattern, buffer->data());
  };
  together(fill, rig.comm());
  return buffer;
}

Implementation fused_convolution(Rig& rig, const TransformSpec& spec, const Options& options) {
  Implementation implementation = make_plan(rig.comm(), spec, options);
  const double start = MPI_Wtime();
  implementation.plan->prepare(Operation::convolve());
  implementation.plan_seconds += MPI_Wtime() - start;
  const Waves waves = waves_of(*implementation.plan);
  const auto run = [plan = implementation.plan, factors = load(rig, options.device, waves.multiplier())](void* in,
                                                                                                         void* out) {
    plan->execute(Operation::convolve(), {.in = in, .out = out, .multiplier = factors->data()});
  };
  implementation.sequence.calls = {{waves.convolution(), run}};
  const Index bytes = 2 * waves.forward().in.bytes() + implementation.plan->workspace_bytes();
  implementation.figures["array_and_workspace_bytes"] = total(static_cast<double>(bytes), rig.comm());
  return implementation;
}

Implementation stepwise_convolution(Rig& rig, const TransformSpec& spec, const Options& options) {
  if (spec.kind == Kind::r2r || options.batch != 1) {
    refuse("the separate steps are written for one field with a complex spectrum.");
  }
  Implementation implementation = make_plan(rig.comm(), spec, options);
  const Waves waves = waves_of(*implementation.plan);
  const auto run = [plan = implementation.plan, multiplier = waves.multiplier(),
                    factors = load(rig, options.device, waves.multiplier()),
                    spectrum = load(rig, options.device, waves.forward().out)](void* in, void* out) {
    plan->execute(Operation::forward(), {.in = in, .out = spectrum->data()});
    multiply(spectrum->device(), multiplier, spectrum->data(), factors->data());
    plan->execute(Operation::backward(), {.in = spectrum->data(), .out = out});
  };
  implementation.sequence.calls = {{waves.convolution(), run}};
  return implementation;
}

}  // namespace

Implementation listed_fft(Rig& rig, const TransformSpec& spec, const Options& options, FieldPlaces places) {
  Implementation implementation = fft_implementation(rig.comm(), spec, options);
  const Index batch = options.batch;
  const bool interleave = places == FieldPlaces::interleaved;
  const auto step_of = [](const Pattern& pattern) { return pattern.field_stride() * pattern.element_bytes(); };
  for (std::size_t i = 0; i < implementation.operations.size(); ++i) {
    CheckedCall& call = implementation.sequence.calls[i];
    call.answer = interleave ? interleaved(call.answer) : call.answer;
    implementation.plan->prepare(implementation.operations[i], {.fields = batch});
    call.run = [plan = implementation.plan, operation = implementation.operations[i], batch, interleave,
                in_step = step_of(call.answer.in), out_step = step_of(call.answer.out),
                inputs = std::vector<const void*>(batch),
                outputs = std::vector<void*>(batch)](void* in, void* out) mutable {
      for (Index field = 0; field < batch; ++field) {
        const Index listed = interleave ? field : batch - 1 - field;
        inputs[listed] = static_cast<char*>(in) + field * in_step;
        outputs[listed] = static_cast<char*>(out) + field * out_step;
      }
      plan->execute(operation, {.fields = batch, .in_fields = inputs.data(), .out_fields = outputs.data()});
    };
  }
  implementation.operations.clear();
  return implementation;
}

void compare_modes(const BenchmarkFlags& flags) {
  const auto dealiased = [](Rig& rig, const TransformSpec& spec, Options options) {
    options.modes = spec.dims;
    for (Index& modes : options.modes) {
      modes = std::max<Index>(1, 2 * modes / 3);
    }
    return plain_fft(rig, spec, options);
  };
  Comparison("modes", flags).run_all(dealiased, {"all modes", plain_fft});
}

void compare_batch(const BenchmarkFlags& flags) {
  const Index batch = flags.batch;
  const auto batched = [batch](Rig& rig, const TransformSpec& spec, Options options) {
    options.batch = batch;
    return plain_fft(rig, spec, options);
  };
  const auto separate = [batch](Rig& rig, const TransformSpec& spec, Options options) {
    options.batch = 1;
    return separate_calls(rig, spec, options, batch);
  };
  Comparison("batch", flags).run_all(batched, {fmt::format("{} calls", batch), separate});
}

void compare_convolution(const BenchmarkFlags& flags) {
  Comparison("convolve", flags).run_all(fused_convolution, {"three steps", stepwise_convolution});
}

void compare_arrays(const BenchmarkFlags& flags) {
  const auto batch_of = [batch = flags.batch](const Maker& make) {
    return [batch, make](Rig& rig, const TransformSpec& spec, Options options) {
      options.batch = batch;
      return make(rig, spec, options);
    };
  };
  const auto separate_arrays = [](Rig& rig, const TransformSpec& spec, const Options& options) {
    return listed_fft(rig, spec, options, FieldPlaces::apart);
  };
  Comparison("arrays", flags).run_all(batch_of(separate_arrays), {"one array", batch_of(plain_fft)});
}

void compare_support(const BenchmarkFlags& flags) {
  const auto halved = [](Rig& rig, const TransformSpec& spec, Options options) {
    options.support = spec.dims;
    for (Index& points : options.support) {
      points = (points + 1) / 2;
    }
    return fused_convolution(rig, spec, options);
  };
  Comparison("support", flags).run_all(halved, {"padded", fused_convolution});
}

void compare_cosine(const BenchmarkFlags& flags) {
  const auto cosine = [](Rig& rig, const TransformSpec& spec, Options options) {
    options.transforms.assign(spec.dims.size(), Transform::dft);
    options.transforms.back() = Transform::dct2;
    return plain_fft(rig, spec, options);
  };
  Comparison("cosine", flags).run_all(cosine, {"dft on all axes", plain_fft});
}

}  // namespace dtfft::cli
