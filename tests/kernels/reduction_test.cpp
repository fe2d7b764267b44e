#include "kernels/cases.hpp"

namespace ingot::test {
namespace {

template <int Seed, Pooling Kind = Seed % 2 == 0 ? Pooling::average : Pooling::max>
constexpr Pool2dOptions<Kind> seeded_pool() {
  constexpr Geometry g = seeded_geometry(Seed);
  return {g.kernel, g.stride, g.padding.automatic ? same : valid, g.activation};
}

template <class T, int Seed>
struct SeededPool
    : Single<T, Pool2d<seeded_pool<Seed>().kind, seeded_pool<Seed>()>, seeded_geometry(Seed).input> {};

TEST_CASE("pooling of seeded shapes") {
  sweep<SeededPool, float, 4000, INGOT_SWEEP_SEEDS>();
  sweep<SeededPool, QAsymmS8, 5000, INGOT_SWEEP_SEEDS>();
}

TEST_CASE("averages whose output has a scale of its own") {
  using Padded = AveragePool2d<{
      .window = {3, 2}, .stride = {2, 1}, .padding = same, .activation = relu, .rescales = true}>;
  check_against_reference<Single<QAsymmS8, Padded, Shape{2, 7, 5, 19}>>();
  check_against_reference<
      Single<QAsymmS8, AveragePool2d<{.window = {5, 9}, .rescales = true}>, Shape{1, 5, 9, 67}>>();
}

TEST_CASE("a window of nothing but -infinity or NaN has that for its maximum") {
  using Model = Single<float, MaxPool2d<{.window = {2, 2}, .padding = same}>, Shape{1, 3, 3, 19}>;
  const auto repeated = [](float value, int count) {
    const std::vector<float> values(count, value);
    const auto bytes = std::as_bytes(std::span(values));
    return std::vector<Bytes>{Bytes(bytes.begin(), bytes.end())};
  };
  using Limits = std::numeric_limits<float>;
  for (const Runner run : {run_on<Model, Backends<CpuRef>>, run_on_tested<Model>}) {
    CHECK((run({}, repeated(-Limits::infinity(), 3 * 3 * 19)) == repeated(-Limits::infinity(), 2 * 2 * 19)));
    // A GPU may give a NaN of its own.
    const Bytes bytes = run({}, repeated(Limits::quiet_NaN(), 3 * 3 * 19)).front();
    const std::span maxima(reinterpret_cast<const float*>(bytes.data()), bytes.size() / sizeof(float));
    CHECK(std::ranges::count_if(maxima, [](float value) { return value != value; }) == 2 * 2 * 19);
  }
}

TEST_CASE("int8 averages at and beyond the largest window of the vector kernel") {
  check_against_reference<Single<QAsymmS8, AveragePool2d<{.window = {64, 128}}>, Shape{1, 64, 128, 3}>>();
  check_where_tuned<on_gpu || !has_vectors,
                    Single<QAsymmS8, AveragePool2d<{.window = {91, 91}}>, Shape{1, 91, 91, 2}>>();
}

TEST_CASE_TEMPLATE("means", T, float, QAsymmS8) {
  check_against_reference<Single<T, Mean<{.axes = {1, 2}}>, Shape{2, 7, 5, 139}>>();
  check_against_reference<Single<T, Mean<{.axes = {-1}, .keep_dims = true}>, Shape{3, 4, 19}>>();
  check_where_tuned<on_gpu, Single<T, Mean<{.axes = {0, 2}}>, Shape{3, 4, 5, 6}>>();
  check_against_reference<Single<T, Mean<{.axes = {0, 2}}>, Shape{3, 1, 5, 6}>>();
  check_against_reference<Single<T, Mean<{.axes = {1}}>, Shape{3, 1, 7}>>();
}

TEST_CASE("normalization across channels") {
  check_where_tuned<on_gpu, Single<float, Normalization<{.size = 5, .alpha = 0.3F}>, Shape{2, 3, 4, 7}>>();
  check_where_tuned<
      on_gpu, Single<float, Normalization<{.size = 2, .k = 2, .channels_first = true}>, Shape{2, 5, 3}>>();
}

TEST_CASE_TEMPLATE("softmax", T, float, QAsymmS8) {
  constexpr bool tuned = on_gpu || !has_vectors || std::is_same_v<T, float>;
  check_where_tuned<tuned, Single<T, Softmax<>, Shape{3, 1}>>();
  check_where_tuned<tuned, Single<T, Softmax<{.beta = 30}>, Shape{2, 3, 16}>>();
  check_where_tuned<tuned, Single<T, Softmax<{.beta = 0.5F}>, Shape{2, 1001}>>();
}

}  // namespace
}  // namespace ingot::test
