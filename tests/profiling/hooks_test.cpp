// The hook interface, and the layer timer.
#include <nlohmann/json.hpp>

#include "profiling/recording.hpp"

namespace ingot::test {
namespace {

using Json = nlohmann::ordered_json;

template <char Mark>
struct Logger {
  std::string* log = nullptr;

  void before_run() const { *log += {Mark, '('}; }
  void before(const StepInfo& /*step*/) const { *log += {Mark, '<'}; }
  void after(const StepInfo& /*step*/) const { *log += {Mark, '>'}; }
  void after_run() const { *log += {Mark, ')'}; }
};

struct FirstValues {
  template <const NetworkInfo& Info>
  struct For {
    float values[Info.step_count] = {};
    void after(const StepInfo& step, StepOutputs outputs) {
      values[step.index] = *static_cast<const float*>(outputs.back());
    }
  };
};

TEST_CASE("hooks nest, and need only the members that they want") {
  std::string log;
  Network<RsqrtGraph, Backends<CpuRef>, Hooked<Logger<'a'>, NoProfiling, Logger<'b'>>> net;
  net.hook<0>().log = net.hook<2>().log = &log;
  net.run();
  CHECK(log == "a(b(a<b<b>a>b)a)");
}

struct Halves : Graph<Input<"x", Tensor<float, 4>>, Node<"r", Rsqrt, "x">, Node<"v", Reshape<2, 2>, "r">,
                      Node<"s", Split<>, "v">, Output<"s:0">> {};

TEST_CASE("a hook may be sized by the graph, and see each step's outputs") {
  Network<Halves, Backends<CpuRef>, Hooked<FirstValues>> net;
  std::ranges::copy(std::array{4.0F, 16.0F, 1.0F, 1.0F}, net.input<0>().begin());
  net.run();
  CHECK(std::ranges::equal(net.hook().values, std::array{0.5F, 0.5F, 0.25F}));
  static_assert(sizeof(Network<Halves, Backends<CpuRef>, Hooked<NoProfiling>>) ==
                sizeof(Network<Halves, Backends<CpuRef>>));
}

struct Two : Sequential<Tensor<float, 4>, Named<"a", Relu>, Named<"b", Tanh>, Named<"c", Softmax<>>> {};

TEST_CASE("the timer's table and JSON") {
  Network<Two, Backends<CpuAcc>, Hooked<LayerTimer<FakeClock, 2>>> net;
  auto& timer = net.hook();
  timer.clock().script = {0,    0,    9,    9,    9,    9,    0,     0,     1500,  1500,  2000,  2000,
                          5000, 5000, 7500, 7500, 9000, 9000, 10000, 10000, 12000, 12000, 13000, 13000};
  net.run();
  timer.clear();
  for (int i = 0; i < 3; ++i) net.run();
  CHECK(timer.runs() == 3);
  CHECK(timer.steps()[0].total == 6000);

  std::string table;
  timer.write_table(table);
  CHECK(table ==
        "     mean us       min us       max us   share  layer\n"
        "       2.000        1.500        2.500   66.6%  a+b (Activation, CpuAcc)\n"
        "       1.000        0.500        1.500   33.3%  c (Softmax, CpuAcc)\n"
        "       3.000        2.000        4.000  100.0%  the network, over 3 runs\n");

  std::string text;
  timer.write_json(text);
  CHECK(text.starts_with(
      "{\n\t\"ArmNN\": {\n\t\t\"inference_measurements_#1\": {\n\t\t\t\"type\": \"Event\",\n"
      "\t\t\t\"Wall clock time_#1\": {\n\t\t\t\t\"type\": \"Measurement\",\n\t\t\t\t\"raw\": [\n"
      "\t\t\t\t\t4.000000,\n\t\t\t\t\t3.000000\n\t\t\t\t],\n\t\t\t\t\"unit\": \"us\"\n"));
  const Json step = Json::parse(
      text)["ArmNN"]["inference_measurements_#1"]["Execute_#2"]["c_CpuAccSoftmaxWorkload_Execute_#4"];
  CHECK(step["Wall clock time_#4"]["raw"] == Json{1.5, 1.0});
  CHECK(step["Wall clock time (Start)_#4"]["raw"] == Json{7.5, 12.0});
  CHECK(step["Wall clock time (Stop)_#4"]["raw"] == Json{9.0, 13.0});
}

TEST_CASE("the timer's JSON with the layers' details") {
  using Net = Network<Multilayer, Backends<CpuAcc>, Hooked<LayerTimer<FakeClock>>>;
  Net net;
  net.run();
  std::string text;
  net.hook().write_json(text, network_details<Net>);
  const Json conv = Json::parse(text)["ArmNN"]["layer_details"].front();
  CHECK(conv["Input 0"] == Json{{"Shape", "[1,4,4,1]"}, {"DataType", "Float32"}, {"Num Dims", "4"}});
  CHECK(conv["Filter"]["Shape"] == "[1,3,3,1]");
  CHECK(conv["Padding(T,L,B,R)"] == "(1,1,1,1)");
  CHECK(conv["Fused 0"]["Function"] == "ReLu");
}

}  // namespace
}  // namespace ingot::test
