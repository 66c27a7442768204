#pragma once

#include <vector>

#include "backends/fft/engine.hpp"

// cuFFT is far faster on a strided axis than after a permute, so x stays fastest, and only one side of an Exchange
// needs a Copy. The lowering works around cuFFT's limits. Its complex-to-real transform overwrites its input, expects
// Hermitian symmetry, and may write between the output's lines. It reads real data as complex, so lines that start on
// odd elements are copied.
//
// With `fusion=callbacks`, callbacks read and write up to 24 blocks anywhere. They need CUDA 12.6 Update 2, or else
// kernels do their work. A callback takes about 0.3 s to plan, so `auto` takes them only where they save a pass and a
// rank has at least 32 MiB. It avoids them in single precision on lengths with a prime factor above 3, where they can
// lose. No callback writes real lines of 4,096 points or more with a prime factor of 127 or more, since CUDA 13.3 is
// reported to get those wrong.
//
// cuFFT has no cosine or sine transforms, so each is a complex FFT between two pointwise maps. Two real lines share one
// FFT if they are neighbours along another axis that the plan transforms. Without such an axis each line takes an FFT
// of its own, which doubles the work and its workspace.
namespace dtfft::detail {

/// Splits a Stage into cuFFT calls, pointwise steps and Copies.
std::vector<Stage> lower_for_cufft(const EngineContext& context, const Stage& stage, Schedule& schedule);

/// Whether cuFFT can run a Stage from the input to the output also when the two are one buffer.
bool cufft_runs_in_place(const Stage& stage, Fusion fusion);

}  // namespace dtfft::detail
