#pragma once

#include <complex>
#include <concepts>
#include <dtfft/any_plan.hpp>
#include <dtfft/buffer.hpp>
#include <dtfft/error.hpp>
#include <dtfft/field.hpp>
#include <string>
#include <type_traits>

namespace dtfft {

/// A distributed FFT from `Physical` to `Spectral` elements: Plan<std::complex<double>> is complex to complex,
/// Plan<float, std::complex<float>> real to complex, and Plan<double> real to real.
template <class Physical, class Spectral = Physical>
class Plan : public AnyPlan {
 public:
  using Real = decltype(std::abs(Physical{}));

  static constexpr bool has_two_types = !std::same_as<Physical, Spectral>;

  static_assert(std::same_as<Real, float> || std::same_as<Real, double>, "elements are float, double or complex");
  static_assert(std::same_as<Spectral, Physical> || std::same_as<Spectral, std::complex<Real>>,
                "the spectral type is the physical type or its complex counterpart");

  /// Takes two or three sizes, x first. Collective.
  Plan(MPI_Comm comm, const Dims& dims, const Options& options = {})
      : AnyPlan(comm, dims, plan_kind, std::same_as<Real, float> ? Precision::float32 : Precision::float64, options) {}

  /// A zeroed buffer for a whole batch, on the plan's device. `T` is the type of the space's elements.
  template <class T = Spectral>
  [[nodiscard]] Buffer<T> allocate(Space space) const {
    expect<T>(space);
    return Buffer<T>(options().device, static_cast<std::size_t>(layout(space).size * options().batch), gpu());
  }
  [[nodiscard]] Buffer<Physical> allocate_physical() const { return allocate<Physical>(Space::physical); }
  [[nodiscard]] Buffer<Spectral> allocate_spectral() const { return allocate<Spectral>(Space::spectral); }

  /// Each of these two transforms a whole batch. Like all operations, they are collective.
  void forward(Field<const Physical> in, Field<Spectral> out) { execute(Operation::forward(), arguments(in, out)); }
  void backward(Field<const Spectral> in, Field<Physical> out) { execute(Operation::backward(), arguments(in, out)); }

  /// out = backward(multiplier × forward(in)). The multiplier is one field in the spectral layout.
  template <class Factors>
  void convolve(const Factors& multiplier, Field<const Physical> in, Field<Physical> out) {
    execute(Operation::convolve(), checked([&] { return with_multiplier(arguments(in, out), multiplier); }));
  }

  /// Moves data between two spaces with the same extents and element type.
  void transpose(Space from, Space to, Field<const Spectral> in, Field<Spectral> out) {
    execute(checked([&] { return transposing<Spectral>(from, to); }), arguments(in, out));
  }

  /// Starts a transpose, which wait() completes.
  void start_transpose(Space from, Space to, Field<const Spectral> in, Field<Spectral> out) {
    start(checked_for_start([&] { return transposing<Spectral>(from, to); }), arguments(in, out));
  }

  /// The same two for the real fields of a real-to-complex plan, between physical space and the physical pencils.
  /// As templates they give way to those above, where a rank without data passes `nullptr`.
  template <class = void>
  void transpose(Space from, Space to, Field<const Physical> in, Field<Physical> out) requires has_two_types {
    execute(checked([&] { return transposing<Physical>(from, to); }), arguments(in, out));
  }
  template <class = void>
  void start_transpose(Space from, Space to, Field<const Physical> in, Field<Physical> out) requires has_two_types {
    start(checked_for_start([&] { return transposing<Physical>(from, to); }), arguments(in, out));
  }

  /// Fills the ghost cells from their owners, or adds them to their owners.
  template <class Array>
  void halo(Space space, HaloMode mode, Array&& field, Sides sides = Sides::all) {
    checked([&] { expect<element_of<Array>>(space); });
    const Field<element_of<Array>> cells(field);
    execute(Operation::halo(space, mode), Arguments{.out = cells.data, .out_size = cells.size, .sides = sides});
  }

  /// Each of these takes up to `batch` fields in arrays of their own, and still sends one message to each peer.
  void forward_many(const Fields<const Physical>& in, const Fields<Spectral>& out) {
    execute(Operation::forward(), checked([&] { return arguments(in, out); }));
  }
  void backward_many(const Fields<const Spectral>& in, const Fields<Physical>& out) {
    execute(Operation::backward(), checked([&] { return arguments(in, out); }));
  }
  template <class Factors>
  void convolve_many(const Factors& multiplier, const Fields<const Physical>& in, const Fields<Physical>& out) {
    execute(Operation::convolve(), checked([&] { return with_multiplier(arguments(in, out), multiplier); }));
  }
  template <class T = Spectral>
  void transpose_many(Space from, Space to, const Fields<const std::type_identity_t<T>>& in,
                      const Fields<std::type_identity_t<T>>& out) {
    const Operation operation = checked([&] { return transposing<T>(from, to); });
    execute(operation, checked([&] { return arguments(in, out); }));
  }
  template <class T = Physical>
  void halo_many(Space space, HaloMode mode, const Fields<std::type_identity_t<T>>& fields, Sides sides = Sides::all) {
    checked([&] { expect<T>(space); });
    execute(
        Operation::halo(space, mode),
        {.out_size = fields.least_size(), .fields = fields.count(), .out_fields = fields.addresses(), .sides = sides});
  }

 private:
  static constexpr Kind plan_kind =
      std::same_as<Spectral, Real> ? Kind::r2r : (std::same_as<Physical, Real> ? Kind::r2c : Kind::c2c);

  template <class Array>
  using element_of = std::remove_cvref_t<decltype(std::declval<Array&>()[0])>;

  /// What `check` returns. If it throws, this rank refuses the collective call that was to follow.
  template <class Check>
  auto checked(const Check& check) {
    try {
      return check();
    } catch (const Error& cause) {
      refuse(cause);
    }
  }

  template <class Check>
  auto checked_for_start(const Check& check) {
    try {
      return check();
    } catch (const Error& cause) {
      refuse_start(cause);
    }
  }

  template <class In, class Out>
  static Arguments arguments(Field<In> in, Field<Out> out) {
    return {.in = in.data, .out = out.data, .in_size = in.size, .out_size = out.size};
  }

  template <class In, class Out>
  static Arguments arguments(const Fields<In>& in, const Fields<Out>& out) {
    if (in.count() != out.count()) {
      throw Error(ErrorCode::invalid_argument, "there are " + std::to_string(in.count()) + " inputs but " +
                                                   std::to_string(out.count()) + " outputs. Give as many of each.");
    }
    return {.in_size = in.least_size(),
            .out_size = out.least_size(),
            .fields = in.count(),
            .in_fields = in.addresses(),
            .out_fields = out.addresses()};
  }

  template <class Factors>
  [[nodiscard]] Arguments with_multiplier(Arguments given, const Factors& multiplier) const {
    using T = element_of<Factors>;
    static_assert(std::same_as<T, Spectral> || std::same_as<T, Real>, "the multiplier is spectral or real");
    if (plan_kind != Kind::r2r && std::same_as<T, Real> != (options().multiplier == Multiplier::real)) {
      throw Error(ErrorCode::invalid_argument,
                  "the multiplier's type is not the plan's. Set multiplier=real for a real one, and only then.");
    }
    const Field<const T> factors(multiplier);
    given.multiplier = factors.data;
    given.multiplier_size = factors.size;
    return given;
  }

  /// If the two spaces differ in type, the plan says so itself, on all ranks.
  template <class T>
  [[nodiscard]] Operation transposing(Space from, Space to) const {
    if (has_two_types && is_complex(from) == is_complex(to) && layout(from).volume() + layout(to).volume() > 0) {
      expect<T>(from);
    }
    return Operation::transpose(from, to);
  }

  template <class T>
  void expect(Space space) const {
    static_assert(std::same_as<T, Physical> || std::same_as<T, Spectral>, "not an element type of this plan");
    if (is_complex(space) == std::same_as<T, Real>) {
      throw Error(ErrorCode::invalid_argument, is_complex(space) ? "this space holds complex elements, not real ones."
                                                                 : "this space holds real elements, not complex ones.");
    }
  }
};

}  // namespace dtfft
