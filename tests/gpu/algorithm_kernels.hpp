#pragma once

#include "gpu/kernels.hpp"

// Each use of CUB takes seconds to compile, so these few stand for all.
namespace test {

using Keys = gpu::Array<std::size_t>;

/// out[i] is the largest of in[0] to in[i].
void running_largest(gpu::Device& device, gpu::Access<const double> in, gpu::Access<double> out);
/// In place, from 5 on.
void sum_before(gpu::Device& device, Keys& values);
[[nodiscard]] std::size_t keep_positive(gpu::Device& device, const Values& in, Values& out);
void sort_rising(gpu::Device& device, Values& values);
void sort_by_magnitude(gpu::Device& device, Values& keys, Keys& values);
/// Sorts, and finds where each key starts.
void sort_into_bins(gpu::Device& device, Keys& keys, Keys& values, Keys& starts);

/// Multiplies by a call of Thrust, as the submission "thrust".
void scale_by_thrust(gpu::Device& device, Values& values, double factor);

}  // namespace test
