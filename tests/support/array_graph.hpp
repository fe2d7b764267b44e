// A hand-written graph with float and quantized constants. tests/python/array_files.py has its arrays.
#pragma once

#include <ingot/model.hpp>

namespace ingot::test {

struct ArrayGraph : Sequential<Tensor<float, 1, 2>, Named<"first", FullyConnected<{.units = 2}>>,
                               Named<"q", Quantize<QAsymmS8>>, Reshape<1, 2>,
                               Named<"second", FullyConnected<{.units = 2}>>, Dequantize> {};

}  // namespace ingot::test
