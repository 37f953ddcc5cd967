#pragma once

// Compute phases on a GPU. Link to bsp::gpu; docs/gpu.md is the guide.
#include <bsp/bsp.hpp>
#include <bsp/gpu/array.hpp>
#include <bsp/gpu/device.hpp>
