// The shapes that only NEON's kernels treat specially.
#include "kernels/cases.hpp"

#if defined(INGOT_SIMD) && defined(__ARM_NEON)

namespace ingot::test {
namespace {

template <class T, int Rows, int Depth, int Units>
using Product = Weighted<T, FullyConnected<>, Shape{Rows, Depth}, Shape{Units, Depth}, Units>;

TEST_CASE("rows that are read in place may end inside a register") {
  check_against_reference<Product<float, 6, 7, 18>>();
  check_against_reference<Product<QAsymmS8, 6, 28, 18>>();
  check_against_reference<Product<QAsymmS8, 2, 20, 9>>();
}

TEST_CASE("pairs of rows leave one row and half a register over") {
  check_against_reference<Product<QAsymmS8, 7, 40, 22>>();
  check_against_reference<ConvCase<QAsymmS8, Shape{1, 5, 5, 11}, 8, {2, 3}, {.padding = same}>>();
}

TEST_CASE("depthwise kernels whose rows are taken several at a time") {
  check_against_reference<DepthwiseCase<QAsymmS8, Shape{2, 6, 27, 15}, 1, {4, 3}, {.padding = same}>>();
  check_against_reference<DepthwiseCase<QAsymmS8, Shape{1, 9, 3, 22}, 1, {5, 5}, {.padding = same}>>();
  check_against_reference<
      DepthwiseCase<QAsymmS8, Shape{1, 16, 9, 9}, 1, {7, 2}, {.stride = {1, 2}, .dilation = {2, 1}}>>();
  check_against_reference<DepthwiseCase<QAsymmS8, Shape{1, 1, 1, 8}, 1, {3, 3}, {.padding = {4, 4, 2, 2}}>>();
}

}  // namespace
}  // namespace ingot::test

#endif
