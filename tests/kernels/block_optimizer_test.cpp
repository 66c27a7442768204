#include "kernels/optimizer/block_optimizer.hpp"

#include <gtest/gtest.h>

#include "kernels/optimizer/kernel_report.hpp"
#include "kernels/regret.hpp"
#include "random_copies.hpp"

namespace dtfft::detail {
namespace {

CopyList list_of(const CopyCase& one) { return {one.copies(), one.element()}; }

double term(const CopyList& list, const KernelChoice& choice, std::string_view name) {
  const auto* const found = std::ranges::find(all_copy_terms, name, &NamedTerm<CopyTerms>::name);
  return terms_of(list, choice, named_gpu("h100")).*found->value;
}

template <class Work>
void expect_refusal(const Work& work, const std::string& words) {
  try {
    work();
    ADD_FAILURE() << "no error that says " << words;
  } catch (const Error& error) {
    EXPECT_NE(std::string(error.what()).find(words), std::string::npos) << error.what();
  }
}

TEST(KernelPin, IsReadAsPeopleTypeIt) {
  EXPECT_EQ(checked_kernel_pin(""), "auto");
  EXPECT_EQ(checked_kernel_pin(" ROWS "), "rows");
  EXPECT_EQ(checked_kernel_pin("Tiled: 32 × 8 + 1"), "tiled:32x8+1");
  EXPECT_EQ(checked_kernel_pin("tiled:64x4"), "tiled:64x4");
  EXPECT_EQ(checked_kernel_pin("rows:256x4+0"), "rows:256x4");
}

TEST(KernelPin, ARefusalListsWhatIsValid) {
  for (const char* text : {"tilde", "bulk", "auto:32x8", ":"}) {
    expect_refusal([&] { checked_kernel_pin(text); }, "auto, rows, tiled");
  }
  for (const char* text : {"tiled:", "tiled:32", "tiled:33x8", "tiled:64x64", "tiled:8x16", "tiled:8x4", "tiled:128x8",
                           "tiled:32x8+9", "tiled:32x8+", "tiled:32x8+-1", "tiled:32x8x2", "tiled:32x8:1",
                           "rows:32x8+1", "rows:0x0", "rows:-32x-8", "rows:4294967328x8"}) {
    expect_refusal([&] { checked_kernel_pin(text); }, "8x8, 16x4, 16x8");
  }
  const CopyCase one{"yzx", {64, 64, 64, 1}};
  expect_refusal([&] { explain_kernels(one.copies(), one.element(), named_gpu("a100"), "tiled:64x8"); },
                 "tiled:32x8+1");
  expect_refusal([&] { named_gpu("b200"); }, "v100, a100, h100 or h200");
}

TEST(BlockOptimizer, EveryListHasRankedCandidatesThatCanRun) {
  for (unsigned seed = 0; seed < 90; ++seed) {
    SCOPED_TRACE(seed);
    GpuProfile gpu = named_gpu(std::array{"v100", "a100", "H100"}[seed % 3]);
    gpu.block_threads = seed % 7 == 0 ? 128 : 1024;
    const Element element{seed % 4 < 2 ? Precision::float32 : Precision::float64, seed % 2 == 0};
    const CopyList list(RandomCopies(seed, 1 + static_cast<int>(seed % 5), 2, Index{1} << (seed % 34)).copies, element);
    const auto ranked = rank_kernels(list, gpu, parse_kernel_pin(seed % 11 == 1 ? "tiled" : "auto"));
    ASSERT_FALSE(ranked.empty());
    EXPECT_LE(ranked.size(), 25);
    for (const RankedKernel& candidate : ranked) {
      EXPECT_EQ(parse_kernel_choice(to_text(candidate.choice)), candidate.choice);
      EXPECT_LE(candidate.choice.threads(), gpu.block_threads);
      EXPECT_LT(candidate.choice.shared_bytes(element.bytes()), 0.9 * gpu.block_shared_bytes);
      EXPECT_LE(candidate.score, ranked[0].score);
      for (const auto& named : all_copy_terms) {
        const double value = candidate.terms.*named.value;
        EXPECT_TRUE(value > 0 && value <= 1) << value;
      }
    }
  }
}

TEST(BlockOptimizer, TheFamilyFollowsTheFastestAxesUnlessPinned) {
  const auto first = [](const CopyCase& one, const char* pin) {
    return explain_kernels(one.copies(), one.element(), named_gpu("h100"), pin).at(0).kernel;
  };
  const Point box{256, 256, 256, 1};
  EXPECT_TRUE(first({"yzx", box}, "auto").starts_with("tiled:"));
  EXPECT_TRUE(first({"pack", box, 4}, "auto").starts_with("rows:"));
  EXPECT_TRUE(first({"yxz", {3, 3, 9999, 1}}, "auto").starts_with("rows:"));
  EXPECT_TRUE(first({"yzx", box}, "rows").starts_with("rows:"));
  EXPECT_EQ(first({"yzx", box, 1, 4}, "tiled:16x8"), "tiled:16x8+2");
  EXPECT_EQ(first({"yzx", box}, "tiled:16x8+5"), "tiled:16x8+5");
}

TEST(BlockOptimizer, OccupancyHasFourLimits) {
  const GpuProfile gpu = named_gpu("h100");
  EXPECT_EQ(resident_blocks(gpu, 256, 0, 32), 8);
  EXPECT_EQ(resident_blocks(gpu, 32, 0, 32), 32);
  EXPECT_EQ(resident_blocks(gpu, 256, 0, 33), 6);
  EXPECT_EQ(resident_blocks(gpu, 64, 16896, 32), 13);
  EXPECT_EQ(resident_blocks(named_gpu("v100"), 64, 16896, 32), 5);
}

TEST(BlockOptimizer, BankPassesAreThoseThatNsightComputeCounted) {
  for (const auto& [bytes, unpadded] : {std::pair{4, 32}, {8, 16}, {16, 8}}) {
    for (const int padding : {0, 1, 2, 4}) {
      const BankPasses passes = bank_passes(general_shape({}, {Family::tiled, 32, 8, padding}), bytes, 32);
      EXPECT_EQ(passes.write, 1);
      EXPECT_EQ(passes.read, padding == 0 ? unpadded : padding);
    }
  }
}

TEST(BlockOptimizer, EdgesAndSectorsCountEveryCopy) {
  const KernelChoice tiled{Family::tiled, 32, 8, 1};
  EXPECT_DOUBLE_EQ(term(list_of({"pack-yzx", {65, 64, 64, 1}, 2}), tiled, "edges"), 65.0 / 96);
  EXPECT_DOUBLE_EQ(term(list_of({"yzx", {512, 64, 64, 1}}), tiled, "coalescing"), 1);
  EXPECT_DOUBLE_EQ(term(list_of({"yzx", {512, 64, 64, 1}, 1, 4}), {}, "coalescing"), 0.75 + 0.25 / 8);
}

TEST(BlockOptimizer, RegretStaysLowOnShapesThatItWasNotFittedTo) {
  const CopySweep sweep = read_sweep(DTFFT_KERNEL_SWEEP);
  ASSERT_GE(sweep.held_out.size(), 60);
  const Regret regret =
      summarise(sweep.held_out, [](const SweptCase& one) { return one.regret_of(one.candidates[0].choice); });
  EXPECT_LE(regret.mean, 1.03);
  EXPECT_LE(regret.worst, 1.12) << regret.worst_case;
}

TEST(CopyLaunch, ArithmeticIs32BitOnlyWhereItFits) {
  const auto fits = [](Index stride) {
    const Copy copy{{2, 2, 1, 1}, {0, Index{1} << 40, {1, 2}}, {1, 0, {1, stride}}};
    return fits_32_bits({{&copy, 1}, {}});
  };
  EXPECT_TRUE(fits((Index{1} << 31) - 2));
  EXPECT_FALSE(fits((Index{1} << 31) - 1));
  EXPECT_FALSE(fits(-(Index{1} << 31)));
}

TEST(CopyLaunch, FewBlocksIdleHoweverUnequalTheCopies) {
  for (const int count : {1, 2, 27, 3000}) {
    const CopyList list(RandomCopies(1, count, 2, Index{1} << 33).copies, {});
    const CopyLaunch launch(list, fitted_shape(list, {}));
    Index tiles = 0;
    for (const Part& part : launch.parts) {
      tiles += part.first_tile == 0 ? part.tiles : 0;
      EXPECT_LT(part.end, 1U << 31);
    }
    EXPECT_GE(tiles * 32 * 32, list.elements);
    EXPECT_LE(launch.blocks_per_part * std::ssize(launch.parts), 1.26 * static_cast<double>(tiles));
  }
}

}  // namespace
}  // namespace dtfft::detail
