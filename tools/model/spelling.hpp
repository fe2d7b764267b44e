// How C++ source spells each layer. Options that have their default value are left out.
#pragma once

#include <string>

#include "ingot/model.hpp"

namespace ingot::tool {

std::string float_literal(float value);
// `text` must be `printable`.
std::string string_literal(std::string_view text);

std::string spell(const Conv2dOptions& options);
std::string spell(const DepthwiseConv2dOptions& options);
std::string spell(const FullyConnectedOptions& options);
std::string spell(const Pool2dOptions<Pooling::average>& options);
std::string spell(const Pool2dOptions<Pooling::max>& options);
std::string spell(const MeanOptions& options);
std::string spell(const BinaryOptions& options);
std::string spell(const UnaryOptions& options);
std::string spell(const SoftmaxOptions& options);
std::string spell(const NormalizationOptions& options);
std::string spell(const ConvertOptions& options);
std::string spell(const ReshapeOptions& options);
std::string spell(const PadOptions& options);
std::string spell(const ConcatOptions& options);
std::string spell(const SplitOptions& options);

}  // namespace ingot::tool
