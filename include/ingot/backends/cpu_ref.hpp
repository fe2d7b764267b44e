// The CpuRef backend, with every built-in layer.
#pragma once

#include "ingot/backends/cpu_ref/convolution.hpp"
#include "ingot/backends/cpu_ref/elementwise.hpp"
#include "ingot/backends/cpu_ref/movement.hpp"
#include "ingot/backends/cpu_ref/normalization.hpp"
#include "ingot/backends/cpu_ref/reduction.hpp"
