#include "compat/fftw_mpi/recipe.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

namespace dtfft::fftw_mpi {
namespace {

/// The transform whose forward direction is one of FFTW's kinds, and the one whose backward direction is.
struct RealKind {
  fftw_r2r_kind kind;
  Transform forward;
  Transform backward;
};

constexpr std::array<RealKind, 10> real_kinds{{
    {FFTW_R2HC, Transform::r2hc, Transform::none},
    {FFTW_HC2R, Transform::none, Transform::r2hc},
    {FFTW_REDFT00, Transform::dct1, Transform::dct1},
    {FFTW_REDFT10, Transform::dct2, Transform::dct3},
    {FFTW_REDFT01, Transform::dct3, Transform::dct2},
    {FFTW_REDFT11, Transform::dct4, Transform::dct4},
    {FFTW_RODFT00, Transform::dst1, Transform::dst1},
    {FFTW_RODFT10, Transform::dst2, Transform::dst3},
    {FFTW_RODFT01, Transform::dst3, Transform::dst2},
    {FFTW_RODFT11, Transform::dst4, Transform::dst4},
}};

const RealKind* find_kind(fftw_r2r_kind kind) {
  const auto* found = std::ranges::find(real_kinds, kind, &RealKind::kind);
  return found == real_kinds.end() ? nullptr : found;
}

bool has_kind(const Request& request, fftw_r2r_kind kind) { return std::ranges::count(request.kinds, kind) > 0; }

bool is_backward(const Request& request) {
  return request.family == Family::c2r || request.sign == FFTW_BACKWARD || has_kind(request, FFTW_HC2R);
}

bool is_halved(const Request& request) { return request.family == Family::r2c || request.family == Family::c2r; }

/// The length of an axis of the arrays. Of real data, FFTW divides the complex array.
Index divided_length(const Request& request, int axis) {
  const bool is_last = axis + 1 == std::ssize(request.n);
  return is_halved(request) && is_last ? request.n[axis] / 2 + 1 : request.n[axis];
}

/// Of the input and of the output. In a transpose, the flags change the order in memory alone.
std::pair<Distribution, Distribution> distributions_of(const Request& request) {
  const int ranks = place_in(request.comm).ranks;
  const auto along = [&](int axis, Index block, bool is_swapped) {
    return Distribution{axis, block_of(divided_length(request, axis), block, ranks), is_swapped};
  };
  const bool in = request.has(transposed_in);
  const bool out = request.has(transposed_out);
  if (request.family == Family::transpose) {
    return {along(0, request.input_block, in), along(1, request.output_block, !out)};
  }
  return {along(in ? 1 : 0, request.input_block, in), along(out ? 1 : 0, request.output_block, out)};
}

/// Of a complex transform, FFTW 3.3.10 leaves out an axis of length 1 and then transposes the other two. It keeps such
/// an n0 if there are several ranks.
bool fftw_transposes_n2(const Request& request) {
  const auto& n = request.n;
  if (request.family != Family::dft || !request.has(transposed_in | transposed_out) || n.size() != 3 || n[2] == 1) {
    return false;
  }
  return n[1] == 1 ? n[0] > 1 : n[0] == 1 && place_in(request.comm).ranks == 1;
}

std::optional<std::string> obstacle_in_blocks(const Request& request) {
  const int ranks = place_in(request.comm).ranks;
  const auto leaves_n1_whole = [&](unsigned flag, Index block) {
    return request.has(flag) && block >= divided_length(request, 1) && ranks > 1;
  };
  if (request.family != Family::transpose &&
      (leaves_n1_whole(transposed_in, request.input_block) || leaves_n1_whole(transposed_out, request.output_block))) {
    return "a block as long as n1 makes FFTW divide the transposed array in a way of its own";
  }
  const auto [input, output] = distributions_of(request);
  for (const Distribution& array : {input, output}) {
    if (const Index length = divided_length(request, array.divided_axis); array.block * ranks < length) {
      return fmt::format("{} blocks of {} do not cover the {} points of n{}", ranks, array.block, length,
                         array.divided_axis);
    }
  }
  return std::nullopt;
}

std::vector<Transform> transforms_of(const Request& request) {
  if (request.family == Family::transpose) {
    return {Transform::none, Transform::none, Transform::none};
  }
  if (request.family != Family::r2r) {
    return std::vector(request.n.size(), Transform::dft);
  }
  std::vector<Transform> transforms;
  for (const fftw_r2r_kind kind : request.kinds) {
    const RealKind& known = *find_kind(kind);
    transforms.insert(transforms.begin(), is_backward(request) ? known.backward : known.forward);
  }
  return transforms;
}

Kind kind_of(const Request& request) {
  if (request.family == Family::dft) {
    return Kind::c2c;
  }
  return is_halved(request) ? Kind::r2c : Kind::r2r;
}

bool may_destroy_input(const Request& request) {
  return request.has(FFTW_DESTROY_INPUT) && !request.has(FFTW_PRESERVE_INPUT);
}

std::string variables_of_dtfft() {
  std::string lines;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    if (const std::string_view variable = *entry; variable.starts_with("DTFFT_")) {
      lines.append(variable).push_back('\n');
    }
  }
  return lines;
}

}  // namespace

std::optional<std::string> obstacle_to(const Request& request) {
  if (request.n.size() != 2 && request.n.size() != 3) {
    return fmt::format("dtfft transforms 2 or 3 axes, and this has {}", request.n.size());
  }
  if (std::ranges::min(request.n) < 1 || request.howmany < 1 || request.input_block < 0 || request.output_block < 0) {
    return "the sizes and howmany must be positive, and no block negative";
  }
  if (request.sign != FFTW_FORWARD && request.sign != FFTW_BACKWARD) {
    return fmt::format("the sign is {}, which is neither FFTW_FORWARD nor FFTW_BACKWARD", request.sign);
  }
  if (request.has(scrambled_in | scrambled_out)) {
    return "only FFTW knows its scrambled order";
  }
  if (is_halved(request) && request.has(request.family == Family::r2c ? transposed_in : transposed_out)) {
    return "a real array cannot be transposed";
  }
  if (fftw_transposes_n2(request)) {
    return "with n0 or n1 of length 1, FFTW transposes other axes than its manual says";
  }
  if (std::ranges::any_of(request.kinds, [](fftw_r2r_kind kind) { return find_kind(kind) == nullptr; })) {
    return "dtfft has only the half-complex, cosine and sine kinds, and not Hartley's";
  }
  if (has_kind(request, FFTW_R2HC) && has_kind(request, FFTW_HC2R)) {
    return "dtfft cannot have FFTW_R2HC and FFTW_HC2R in one plan";
  }
  return obstacle_in_blocks(request);
}

Operation operation_for(const Request& request) {
  return is_backward(request) ? Operation::backward() : Operation::forward();
}

Recipe recipe_for(const Request& request, int threads) {
  // FFTW lets these differ between the ranks, and dtfft does not. The fewest threads oversubscribe no rank.
  std::array<int, 2> least{request.in == request.out ? 0 : 1, threads};
  MPI_Allreduce(MPI_IN_PLACE, least.data(), least.size(), MPI_INT, MPI_MIN, request.comm);
  // Only a plan that may work in place uses the padding of real rows, which it needs to get by with little workspace.
  const bool in_place = least[0] == 0 || is_halved(request);

  const auto [input, output] = distributions_of(request);
  Recipe recipe{.dims = {request.n.rbegin(), request.n.rend()},
                .kind = kind_of(request),
                .precision = request.precision,
                .transforms = transforms_of(request),
                .batch = request.howmany,
                .physical = is_backward(request) ? output : input,
                .spectral = is_backward(request) ? input : output,
                .in_place = in_place,
                .preserve_input = in_place || !may_destroy_input(request),
                .threads = least[1],
                .environment = variables_of_dtfft()};
  if (request.family == Family::transpose) {  // Its tuples are a third axis.
    recipe.dims.insert(recipe.dims.begin(), std::exchange(recipe.batch, 1));
  }
  return recipe;
}

Index Recipe::element_bytes(Space space) const {
  const bool is_complex = kind == Kind::c2c || (kind == Kind::r2c && space == Space::spectral);
  const Index real_bytes = precision == Precision::float32 ? sizeof(float) : sizeof(double);
  return is_complex ? 2 * real_bytes : real_bytes;
}

Layout Recipe::layout(Space space, Place place) const {
  const Distribution& distribution = space == Space::physical ? physical : spectral;
  const std::size_t axes = dims.size();
  Layout first{.count = {1, 1, 1}, .stride = {1, 1, 1}};
  std::ranges::copy(dims, first.count);
  const Index modes = dims[0] / 2 + 1;
  if (kind == Kind::r2c && space == Space::spectral) {
    first.count[0] = modes;
  }
  const std::size_t divided = axes - 1 - distribution.divided_axis;
  const Slab slab = slab_of(first.count[divided], distribution.block, place);
  if (slab.count == 0) {
    return {};
  }
  first.start[divided] = slab.start;
  first.count[divided] = slab.count;

  std::array<std::size_t, 3> fastest_first{0, 1, 2};
  if (distribution.is_swapped) {
    std::swap(fastest_first[axes - 1], fastest_first[axes - 2]);
  }
  first.size = batch;
  for (const std::size_t axis : fastest_first) {
    const bool is_padded = kind == Kind::r2c && space == Space::physical && axis == 0;
    first.stride[axis] = first.size;
    first.size *= is_padded ? 2 * modes : first.count[axis];
  }
  return first;
}

Index Recipe::array_bytes(Place place) const {
  const auto bytes = [&](Space space) { return layout(space, place).size * element_bytes(space); };
  return std::max(bytes(Space::physical), bytes(Space::spectral));
}

Options Recipe::options(Place place) const {
  Options options{.transforms = transforms, .batch = batch, .in_place = in_place, .preserve_input = preserve_input};
  for (const Space space : {Space::physical, Space::spectral}) {
    Layout& own = options.layouts[space];
    own = layout(space, place);
    if (in_place) {
      own.size = array_bytes(place) / element_bytes(space);
    }
  }
  if (threads > 1) {
    options.threads = threads;
  }
  return options;
}

}  // namespace dtfft::fftw_mpi
