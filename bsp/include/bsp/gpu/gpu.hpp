#pragma once

// The main header for computing on a GPU within supersteps; start with `gpu::Device`. Link to
// bsp::gpu, and compile with nvcc to use a real GPU. With a host compiler the same source runs on
// an emulated device. docs/gpu.md is the guide.
#include <bsp/bsp.hpp>
#include <bsp/gpu/array.hpp>
#include <bsp/gpu/atomics.hpp>
#include <bsp/gpu/device.hpp>
#include <bsp/gpu/field.hpp>
#include <bsp/gpu/particles.hpp>
#include <bsp/gpu/queue.hpp>
