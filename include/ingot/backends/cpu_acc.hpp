// The CpuAcc backend. On a processor without SSE2 or NEON it uses the kernels for small cores, and no xsimd.
#pragma once

#include "ingot/backends/cpu_acc/backend.hpp"
#include "ingot/backends/cpu_acc/movement.hpp"
#include "ingot/backends/cpu_acc/normalization.hpp"
#include "ingot/core/advice.hpp"

#if defined(INGOT_SIMD)
#pragma GCC diagnostic push
#if defined(__AVX512F__) && !defined(__clang__)
// g++ 12 takes the undefined source operand inside its own AVX-512 intrinsics for a mistake.
#pragma GCC diagnostic ignored "-Wuninitialized"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include "ingot/backends/cpu_acc/dynamic_quantization.hpp"
#include "ingot/backends/cpu_acc/signal.hpp"
#include "ingot/backends/cpu_acc/simd/convolution.hpp"
#include "ingot/backends/cpu_acc/simd/elementwise.hpp"
#include "ingot/backends/cpu_acc/simd/matmul.hpp"
#include "ingot/backends/cpu_acc/simd/recurrent.hpp"
#include "ingot/backends/cpu_acc/simd/reduction.hpp"
#include "ingot/backends/cpu_acc/simd/resize.hpp"
#pragma GCC diagnostic pop
#else
#include "ingot/backends/cpu_acc/dynamic_quantization.hpp"
#include "ingot/backends/cpu_acc/signal.hpp"
#include "ingot/backends/cpu_acc/small/convolution.hpp"
#include "ingot/backends/cpu_acc/small/elementwise.hpp"
#include "ingot/backends/cpu_acc/small/matmul.hpp"
#include "ingot/backends/cpu_acc/small/recurrent.hpp"
#include "ingot/backends/cpu_acc/small/reduction.hpp"
#include "ingot/backends/cpu_acc/small/resize.hpp"
#endif
