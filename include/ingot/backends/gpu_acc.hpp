// The GpuAcc backend. It needs OpenCL's C++ bindings and -lOpenCL, so <ingot/ingot.hpp> leaves it out.
#pragma once

#include "ingot/backends/gpu_acc/convolution.hpp"
#include "ingot/backends/gpu_acc/elementwise.hpp"
#include "ingot/backends/gpu_acc/movement.hpp"
#include "ingot/backends/gpu_acc/reduction.hpp"
