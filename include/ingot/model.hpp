// All that a model's definition needs: layers and graph types, without a backend.
#pragma once

#include "ingot/graph/graph.hpp"
#include "ingot/graph/sequential.hpp"
#include "ingot/layers/activation.hpp"
#include "ingot/layers/binary.hpp"
#include "ingot/layers/concatenation.hpp"
#include "ingot/layers/convolution.hpp"
#include "ingot/layers/fully_connected.hpp"
#include "ingot/layers/mean.hpp"
#include "ingot/layers/normalization.hpp"
#include "ingot/layers/pad.hpp"
#include "ingot/layers/pooling.hpp"
#include "ingot/layers/quantize.hpp"
#include "ingot/layers/reshape.hpp"
#include "ingot/layers/softmax.hpp"
