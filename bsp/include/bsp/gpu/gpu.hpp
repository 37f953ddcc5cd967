#pragma once

/// \file
/// The main header for computing on a GPU within supersteps; start with `gpu::Device`. docs/gpu.md
/// is the guide.
///
/// Link to `bsp::gpu`. For a real GPU, call `enable_language(CUDA)` in CMake and name the file
/// `.cu`; with a host compiler the same source runs on an emulated device. The toolkit must be of
/// version 12.1 or later. bsp has code for the T4, A100 and H100, and PTX for later cards. With
/// CUDA 12 it also has code for the V100, which CUDA 13 has dropped. `CUDAARCHS` chooses others
/// when bsp is built.
///
/// For fast kernels:
///
/// - **Layout.** Memory moves in sectors of 32 bytes. Let neighbouring threads, which differ in x,
///   touch neighbouring elements: keep an array for each field, not an array of structs. With
///   doubles four apart, a quarter of the bandwidth is left. For this reason `bsp-cg` stores its
///   matrix in slices of 32 rows, column by column.
/// - **Divergence.** A warp runs both sides of a branch on which its lanes differ. `bsp-heat` puts
///   a frame around its tile, so that no thread tests for the edge.
/// - **Occupancy.** A streaming multiprocessor hides the wait for memory by switching among warps.
///   Registers and shared memory limit how many it holds, and `bsp gpu` shows which. Blocks of 128
///   to 256 threads, a multiple of the warp size, suit most kernels.
/// - **Copies.** The link to the host is some fifty times slower than the device's memory, and a
///   launch takes microseconds. Keep data on the device, and give each launch much to do.

#include <bsp/bsp.hpp>
#include <bsp/gpu/array.hpp>
#include <bsp/gpu/atomics.hpp>
#include <bsp/gpu/device.hpp>
#include <bsp/gpu/field.hpp>
#include <bsp/gpu/particles.hpp>
#include <bsp/gpu/queue.hpp>
