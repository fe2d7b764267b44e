#include "kernels/cases.hpp"

namespace ingot::test {
namespace {

template <class T, int Seed>
struct SeededDepthwise
    : DepthwiseCase<T, seeded_geometry(Seed).input, Seed % 4 == 3 ? 3 : 1, seeded_geometry(Seed).kernel,
                    options_of<DepthwiseConv2dOptions>(seeded_geometry(Seed))> {};

TEST_CASE("depthwise convolutions of seeded shapes") {
  sweep<SeededDepthwise, float, 2000, INGOT_SWEEP_SEEDS>();
  sweep<SeededDepthwise, QAsymmS8, 3000, INGOT_SWEEP_SEEDS>();
}

TEST_CASE_TEMPLATE("depthwise convolutions with wide kernels, and in slices of channels", T, float,
                   QAsymmS8) {
  check_against_reference<
      DepthwiseCase<T, Shape{1, 12, 21, 1}, 8, {10, 8}, {.stride = {2, 2}, .padding = same}>>();
  check_against_reference<
      DepthwiseCase<T, Shape{1, 12, 21, 2}, 4, {10, 8}, {.stride = {2, 2}, .padding = same}>>();
  check_against_reference<DepthwiseCase<T, Shape{2, 5, 44, 83}, 1, {3, 3}, {.padding = same}>>();
  check_against_reference<DepthwiseCase<T, Shape{1, 4, 40, 27}, 3, {3, 3}, {.padding = same}>>();
  check_against_reference<
      DepthwiseCase<T, Shape{1, 20, 49, 32}, 1, {3, 3}, {.stride = {2, 2}, .padding = same}>>();
  check_against_reference<DepthwiseCase<T, Shape{1, 2, 2, 9}, 1, {2, 2}, {.padding = {4, 4, 5, 5}}>>();
}

TEST_CASE("int8 depthwise sums are exact at the most taps") {
  check_against_reference<DepthwiseCase<QAsymmS8, Shape{1, 258, 2, 5}, 1, {257, 2}>>();
}

}  // namespace
}  // namespace ingot::test
