// The CpuRef backend, with every built-in layer.
#pragma once

#include "ingot/backends/cpu_ref/attention.hpp"
#include "ingot/backends/cpu_ref/binary.hpp"
#include "ingot/backends/cpu_ref/blockwise.hpp"
#include "ingot/backends/cpu_ref/convolution.hpp"
#include "ingot/backends/cpu_ref/detection.hpp"
#include "ingot/backends/cpu_ref/dynamic_quantization.hpp"
#include "ingot/backends/cpu_ref/filter_bank.hpp"
#include "ingot/backends/cpu_ref/fourier.hpp"
#include "ingot/backends/cpu_ref/framing.hpp"
#include "ingot/backends/cpu_ref/indexing.hpp"
#include "ingot/backends/cpu_ref/lengths.hpp"
#include "ingot/backends/cpu_ref/matmul.hpp"
#include "ingot/backends/cpu_ref/movement.hpp"
#include "ingot/backends/cpu_ref/normalization.hpp"
#include "ingot/backends/cpu_ref/pooling.hpp"
#include "ingot/backends/cpu_ref/recurrent.hpp"
#include "ingot/backends/cpu_ref/reduction.hpp"
#include "ingot/backends/cpu_ref/resize.hpp"
#include "ingot/backends/cpu_ref/softmax.hpp"
#include "ingot/backends/cpu_ref/standardize.hpp"
#include "ingot/backends/cpu_ref/suppression.hpp"
#include "ingot/backends/cpu_ref/unary.hpp"
#include "ingot/backends/cpu_ref/variable.hpp"
#include "ingot/backends/cpu_ref/wrapped.hpp"

namespace ingot::inline INGOT_ISA {

template <class Layer>
struct Implementation<CpuRef, ChannelsFirst<Layer>>
    : detail::WrappedImplementation<CpuRef, ChannelsFirst<Layer>, Layer> {};
template <class Layer>
struct Implementation<CpuRef, Causal<Layer>> : detail::WrappedImplementation<CpuRef, Causal<Layer>, Layer> {};

}  // namespace ingot::inline INGOT_ISA
