// The CpuAcc backend. On a processor without vector kernels it takes no layer, and needs no xsimd.
#pragma once

#include "ingot/backends/cpu_acc/backend.hpp"

#if defined(INGOT_SIMD)
#include "ingot/backends/cpu_acc/convolution.hpp"
#include "ingot/backends/cpu_acc/elementwise.hpp"
#include "ingot/backends/cpu_acc/movement.hpp"
#include "ingot/backends/cpu_acc/reduction.hpp"
#endif
