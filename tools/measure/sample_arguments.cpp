#include "measure/sample_arguments.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <utility>

#include "cli/parameter_text.hpp"
#include "cli/ranks.hpp"

namespace dtfft::cli {
namespace {

using Role = FormulaParameter::Role;

/// The most that a value differs from 1.
constexpr double noise_amplitude = 0.125;

bool is_updated(const FormulaParameter& parameter) { return parameter.is_read && parameter.is_written; }
bool is_on_host(const FormulaParameter& parameter) {
  return parameter.role == Role::number || parameter.role == Role::bins;
}
bool has_floats(const FormulaParameter& parameter) {
  return parameter.type == ElementType::float32 || parameter.type == ElementType::complex64;
}
bool has_pairs(const FormulaParameter& parameter) {
  return parameter.type == ElementType::complex64 || parameter.type == ElementType::complex128;
}

/// From -1 to 1, by the mixing function of SplitMix64. Each position has its value, whichever rank asks.
double noise_at(std::uint64_t position) {
  std::uint64_t bits = (position + 1) * 0x9E3779B97F4A7C15U;
  bits = (bits ^ (bits >> 30U)) * 0xBF58476D1CE4E5B9U;
  bits = (bits ^ (bits >> 27U)) * 0x94D049BB133111EBU;
  return static_cast<double>((bits ^ (bits >> 31U)) >> 11U) * 0x1p-52 - 1;
}

/// A field has `mean` where its indices on the `spectral_axes` are 0, and noise everywhere.
struct FieldRecipe {
  double mean = 1;
  double amplitude = noise_amplitude;
  std::array<bool, 3> spectral_axes{};
};

/// A spectrum that backward() turns into noise around 1. Cosine and sine transforms change that by a small factor.
FieldRecipe spectrum_recipe(const AnyPlan& plan) {
  FieldRecipe recipe;
  const Dims dims = plan.dims();
  double points = 1;
  for (std::size_t axis = 0; axis < dims.size(); ++axis) {
    recipe.spectral_axes.at(axis) = plan.options().transforms.at(axis) != Transform::none;
    points *= recipe.spectral_axes.at(axis) ? static_cast<double>(dims[axis]) : 1;
  }
  if (plan.options().normalize == Normalize::backward) {
    recipe.mean = points;
  } else if (plan.options().normalize == Normalize::ortho) {
    recipe.mean = std::sqrt(points);
  }
  recipe.amplitude = noise_amplitude * recipe.mean / std::sqrt(points);
  return recipe;
}

template <class Real>
void fill_field(const AnyPlan& plan, const FormulaParameter& field, std::uint64_t seed, Real* numbers) {
  // A real field beside complex spectra is a multiplier.
  const bool is_spectrum = field.space == Space::spectral && has_pairs(field) == plan.is_complex(Space::spectral);
  const FieldRecipe recipe = is_spectrum ? spectrum_recipe(plan) : FieldRecipe{};
  const Dims extents = plan.extents(field.space);
  const Index parts = has_pairs(field) ? 2 : 1;
  plan.layout(field.space).for_each([&](const Cell& cell) {
    const std::array<bool, 3>& axes = recipe.spectral_axes;
    const bool has_mean = (!axes[0] || cell.x == 0) && (!axes[1] || cell.y == 0) && (!axes[2] || cell.z == 0);
    const Index point = cell.x + extents[0] * (cell.y + extents[1] * cell.z);
    for (Index part = 0; part < parts; ++part) {
      const double noise = recipe.amplitude * noise_at(seed + static_cast<std::uint64_t>(parts * point + part));
      numbers[parts * cell.index + part] = static_cast<Real>(has_mean && part == 0 ? recipe.mean + noise : noise);
    }
  });
}

template <class Real>
void fill_array(const AnyPlan& plan, const FormulaParameter& parameter, std::uint64_t seed, Buffer<char>& memory) {
  Buffer<Real> numbers(Device::cpu, memory.size() / sizeof(Real));
  if (parameter.role == Role::field) {
    fill_field(plan, parameter, seed, numbers.data());
  } else {
    std::ranges::generate(numbers, [&] { return static_cast<Real>(1 + noise_amplitude * noise_at(seed++)); });
  }
  copy_bytes(memory.device(), memory.data(), numbers.data(), memory.size());
}

template <class Real>
bool holds_abnormal_number(const Buffer<char>& memory) {
  Buffer<Real> numbers(Device::cpu, memory.size() / sizeof(Real));
  copy_bytes(memory.device(), numbers.data(), memory.data(), memory.size());
  return std::ranges::any_of(numbers, [](Real number) { return number != 0 && !std::isnormal(number); });
}

/// Only for what the formula reads. `position` is its place among the arguments.
void fill_argument(const AnyPlan& plan, const FormulaParameter& parameter, std::uint64_t position,
                   const NamedNumbers& numbers, Buffer<char>& memory) {
  const std::uint64_t seed = position << 56U;
  if (parameter.role == Role::number) {
    const auto given = numbers.find(parameter.name);
    const double value = given == numbers.end() ? SampleArguments::usual_number : given->second;
    std::memcpy(memory.data(), &value, sizeof value);
  } else if (has_floats(parameter)) {
    fill_array<float>(plan, parameter, seed, memory);
  } else {
    fill_array<double>(plan, parameter, seed, memory);
  }
}

void check_room_for_arguments(const AnyPlan& plan, const std::vector<FormulaParameter>& parameters) {
  double bytes = 0;
  double largest_array = 0;
  for (const FormulaParameter& parameter : parameters) {
    const auto array = static_cast<double>(argument_bytes(parameter));
    bytes += is_updated(parameter) ? 2 * array : array;
    largest_array = std::max(largest_array, array);
  }
  // Arrays are filled and checked through a copy on the host.
  const Device device = plan.options().device;
  check_room(device, device == Device::cpu ? bytes + largest_array : bytes, "timing this formula", plan.communicator());
}

}  // namespace

SampleArguments::SampleArguments(const AnyPlan& plan, const std::vector<FormulaParameter>& parameters,
                                 const NamedNumbers& numbers)
    : comm_(plan.communicator()) {
  check_room_for_arguments(plan, parameters);
  const auto make_samples = [&] {
    for (const FormulaParameter& parameter : parameters) {
      const Device device = is_on_host(parameter) ? Device::cpu : plan.options().device;
      Sample sample{parameter, Buffer<char>(device, argument_bytes(parameter))};
      if (parameter.is_read) {
        fill_argument(plan, parameter, samples_.size(), numbers, sample.memory);
      }
      if (is_updated(parameter)) {
        sample.original = Buffer<char>(device, sample.memory.size());
        copy_bytes(device, sample.original.data(), sample.memory.data(), sample.memory.size());
      }
      list_.emplace_back(static_cast<void*>(sample.memory.data()));
      samples_.push_back(std::move(sample));
    }
  };
  together(make_samples, comm_);
}

bool SampleArguments::are_updated() const { return std::ranges::any_of(samples_, is_updated, &Sample::parameter); }

void SampleArguments::restore() {
  for (Sample& sample : samples_) {
    if (is_updated(sample.parameter)) {
      copy_bytes(sample.memory.device(), sample.memory.data(), sample.original.data(), sample.memory.size());
    }
  }
}

NamedNumbers SampleArguments::numbers() const {
  NamedNumbers numbers;
  for (const Sample& sample : samples_) {
    if (sample.parameter.role == Role::number && sample.memory.size() > 0) {
      std::memcpy(&numbers[sample.parameter.name], sample.memory.data(), sizeof(double));
    }
  }
  return numbers;
}

std::vector<std::string> SampleArguments::abnormal_results() const {
  std::vector<std::string> names;
  for (const Sample& sample : samples_) {
    if (!sample.parameter.is_written) {
      continue;
    }
    const auto is_abnormal =
        has_floats(sample.parameter) ? holds_abnormal_number<float> : holds_abnormal_number<double>;
    bool is_found = false;
    together([&] { is_found = is_abnormal(sample.memory); }, comm_);
    if (total(is_found ? 1 : 0, comm_) > 0) {
      names.push_back(sample.parameter.name);
    }
  }
  return names;
}

}  // namespace dtfft::cli
