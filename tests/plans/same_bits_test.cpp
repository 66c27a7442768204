// The native engines give the same bits however the work is shared out.
#include <dtfft/buffer.hpp>

#include "support/on_device.hpp"

namespace dtfft::test {
namespace {

DTFFT_SUITE_ON_BOTH_DEVICES(SameBits);

void each_word(const Problem& asked, const AnyPlan& made, Space space,
               const std::function<void(Index local, Index global)>& visit) {
  const Triple n = asked.extents(space);
  const Index words = asked.element_bytes(space) / 4;
  made.layout(space).for_each([&](Cell cell) {
    for (Index word = 0; word < words; ++word) {
      visit(cell.index * words + word, (cell.x + n[0] * (cell.y + n[1] * cell.z)) * words + word);
    }
  });
}

/// Each word is a float between 0.5 and 1 in size, and two of them are a double below 0.01.
Buffer<std::uint32_t> made_up(const Problem& asked, const AnyPlan& made, Space space) {
  std::vector<std::uint32_t> words(made.layout(space).size * asked.element_bytes(space) / 4 + 1);
  each_word(asked, made, space,
            [&](Index local, Index global) { words[local] = (Random(global).next() & 0x807fffff) | 0x3f000000; });
  Buffer<std::uint32_t> buffer(asked.options.device, words.size());
  buffer.from_host(words);
  return buffer;
}

/// The bits of a whole field after forward, backward and a convolution, each from the same made-up input.
std::vector<std::uint32_t> result_bits(const Problem& asked, MPI_Comm comm, bool convolves = true) {
  AnyPlan made = make_plan(asked, comm);
  std::vector<std::uint32_t> bits;
  std::vector operations{Operation::forward(), Operation::backward()};
  if (convolves) {
    operations.push_back(Operation::convolve());
  }
  for (const Operation operation : operations) {
    Buffer<std::uint32_t> in = made_up(asked, made, operation.from);
    Buffer<std::uint32_t> multiplier = made_up(asked, made, Space::spectral);
    Buffer<std::uint32_t> out = made_up(asked, made, operation.to);
    made.execute(operation, {.in = in.data(),
                             .out = out.data(),
                             .multiplier = operation == Operation::convolve() ? multiplier.data() : nullptr});
    const std::vector<std::uint32_t> result = out.to_host();
    const Triple n = asked.extents(operation.to);
    const std::size_t first = bits.size();
    bits.resize(first + n[0] * n[1] * n[2] * asked.element_bytes(operation.to) / 4);
    each_word(asked, made, operation.to, [&](Index local, Index global) { bits[first + global] = result[local]; });
  }
  MPI_Allreduce(MPI_IN_PLACE, bits.data(), static_cast<int>(bits.size()), MPI_UINT32_T, MPI_BOR, comm);
  return bits;
}

TEST_P(SameBits, AsOnOneRankAndThread) {
  Words choices{"backend=p2p chunks=2", "backend=alltoall threads=3", "in_place=false preserve_input=false"};
  for (int p = 2; p <= size_of(); ++p) {
    if (size_of() % p == 0 && (size_of() <= 4 || p == 3 || p == size_of())) {
      choices.push_back(fmt::format("grid={}x{}", p, size_of() / p));
    }
  }
  std::vector<Case> cases{
      {.dims = {24, 20, 18}, .options = "normalize=ortho"},
      {.dims = {30, 17, 12}, .kind = Kind::r2c, .options = "normalize=backward", .precision = Precision::float32},
      {.dims = {12, 14, 13}, .kind = Kind::r2r, .options = "transforms=dct2,dst4,dct1"},
      {.dims = {16, 12, 12}, .kind = Kind::r2c, .options = "modes=10x8x8"},
      {.dims = {15, 12, 12}, .kind = Kind::r2c, .options = "transforms=dft,dft,dct2 spectrum=x_pencil"},
      {.dims = {5, 12, 12}, .options = "transforms=none,dft,dct4"},
      {.dims = {67, 40}, .kind = Kind::r2c, .options = "normalize=ortho"},
      {.dims = {3, 4099}}};
  if (on_gpu()) {  // Its engine takes no large primes, and each plan costs a compilation.
    cases = {
        {.dims = {30, 14, 12}, .kind = Kind::r2c, .options = "engine=native normalize=ortho modes=20x9x8"},
        {.dims = {5, 12, 12}, .options = "engine=native transforms=none,dft,dct4", .precision = Precision::float32}};
  }
  Random(size_of()).shuffle(cases);
  cases.resize(size_of() > 4 ? 2 : cases.size());
  for (Case test : cases) {
    test.comm = MPI_COMM_SELF;
    const std::vector<std::uint32_t> alone = result_bits(problem(test), test.comm);
    for (const std::string& choice : choices) {
      Case shared = test;
      shared.comm = MPI_COMM_WORLD;
      shared.options += test.dims.size() == 2 && choice.starts_with("grid") ? "" : " " + choice;
      EXPECT_TRUE(result_bits(problem(shared), shared.comm) == alone) << to_string(shared);
    }
  }
}

TEST_P(SameBits, InRounds) {
  const Case alone{
      .dims = {10, 24, 24}, .kind = Kind::r2c, .options = "engine=native normalize=ortho", .comm = MPI_COMM_SELF};
  // A multiplier in order does not lie where z is whole. A GPU then cannot take its turn kernel, which rounds
  // otherwise.
  const bool convolves_in_order = !on_gpu();
  const std::vector<std::uint32_t> for_transposed = result_bits(problem(alone), MPI_COMM_SELF);
  const std::vector<std::uint32_t> for_in_order = result_bits(problem(alone), MPI_COMM_SELF, convolves_in_order);
  Case transposed = alone;
  transposed.comm = MPI_COMM_WORLD;
  transposed.options += slab();
  Case in_order = transposed;
  in_order.options += " spectrum=x_pencil";
  transposed.orders = {"xyz++", "xzy"};
  detail::test_hooks().saving = on_gpu() ? 0 : 5;
  EXPECT_TRUE(result_bits(problem(transposed), MPI_COMM_WORLD) == for_transposed);
  EXPECT_TRUE(result_bits(problem(in_order), MPI_COMM_WORLD, convolves_in_order) == for_in_order);
  detail::test_hooks().saving.reset();
}

/// The bits of a whole spectrum, from the first of `fields` that interleave.
std::vector<std::uint32_t> interleaved_bits(const Problem& asked, Index fields) {
  AnyPlan made = make_plan(asked);
  Buffer<std::uint32_t> in = made_up(asked, made, Space::physical);
  Buffer<std::uint32_t> out = made_up(asked, made, Space::spectral);
  std::vector<const void*> inputs;
  std::vector<void*> outputs;
  for (Index field = 0; field < fields; ++field) {
    inputs.push_back(in.data() + field * asked.element_bytes(Space::physical) / 4);
    outputs.push_back(out.data() + field * asked.element_bytes(Space::spectral) / 4);
  }
  made.execute(Operation::forward(), {.fields = fields, .in_fields = inputs.data(), .out_fields = outputs.data()});
  const std::vector<std::uint32_t> result = out.to_host();
  const Triple n = asked.extents(Space::spectral);
  std::vector<std::uint32_t> bits(n[0] * n[1] * n[2] * asked.element_bytes(Space::spectral) / 4);
  each_word(asked, made, Space::spectral, [&](Index local, Index global) { bits[global] = result[local]; });
  MPI_Allreduce(MPI_IN_PLACE, bits.data(), static_cast<int>(bits.size()), MPI_UINT32_T, MPI_BOR, MPI_COMM_WORLD);
  return bits;
}

TEST_P(SameBits, InAnyOrderOfTheAxesAndInterleaved) {
  Case test{.dims = {30, 14, 12}, .kind = Kind::r2c, .options = "engine=native normalize=ortho", .comm = MPI_COMM_SELF};
  const std::vector<std::uint32_t> alone = result_bits(problem(test), test.comm);
  test.comm = MPI_COMM_WORLD;
  test.options += pencil();
  for (const std::array<std::string, 2>& orders : {std::array<std::string, 2>{"zyx", "yxz+"}, {"xyz++", "xzy"}}) {
    test.orders = orders;
    EXPECT_TRUE(result_bits(problem(test), test.comm) == alone) << to_string(test);
  }
  test.options += " batch=3";
  test.interleaved = true;
  const std::vector<std::uint32_t> spectrum = interleaved_bits(problem(test), 3);
  EXPECT_TRUE(std::equal(spectrum.begin(), spectrum.end(), alone.begin()));
}

}  // namespace
}  // namespace dtfft::test
