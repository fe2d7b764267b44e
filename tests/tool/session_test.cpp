// A run from its options to its files, on a model that takes no compiler: it copies its input in 2 ms.
#include "session/session.hpp"

#include <iostream>
#include <sstream>

#include "runner/describe.hpp"
#include "runner/protocol.hpp"
#include "support/scratch_folder.hpp"

namespace ingot::tool {
namespace {

struct Copy : Sequential<Tensor<QAsymmS8, 4>, Reshape<4>> {};

Ports copy_ports() {
  constexpr TensorInfo info = Tensor<QAsymmS8, 4>::info;
  return {{{"input", "x", info, 0.5F, -3}}, {{"output", "y", info, 0.5F, -3}}};
}

class CopyEngine final : public Engine {
 public:
  CopyEngine() : Engine("copy", copy_ports()) {}

 private:
  std::string ask_description() override {
    std::string fields;
    runner::describe<Copy, Backends<CpuRef>>(fields);
    return fields;
  }

  std::string ask_run(std::size_t count, std::string_view request, bool /*observed*/) override {
    const TimeSpan times[] = {{0, 2'000'000}, {0, 2'000'000}};
    std::string reply;
    for (std::size_t i = 0; i < count; ++i)
      reply.append(reinterpret_cast<const char*>(times), sizeof times)
          .append(request.substr(i * (4 + sizeof(runner::Wishes)), 4));
    return reply;
  }
};

struct Session {
  test::ScratchFolder folder;
  RunOptions options;
  std::string log;
  int engines = 0;

  // What it prints, and then what it throws.
  std::string run() {
    std::ostringstream results;
    std::ostringstream messages;
    std::streambuf* const streams[] = {std::cout.rdbuf(results.rdbuf()), std::cerr.rdbuf(messages.rdbuf())};
    try {
      const GpuObstacle no_gpu = [] { return "there is none"; };
      run_session(options, {copy_ports(), placement_of(options.placement, no_gpu),
                            [&](const Placement& /*placement*/) {
                              ++engines;
                              return std::make_unique<CopyEngine>();
                            },
                            no_gpu});
    } catch (const Error& error) {
      results << "error: " << error.what();
    }
    std::cout.rdbuf(streams[0]);
    std::cerr.rdbuf(streams[1]);
    log = messages.str();
    return results.str();
  }
};

TEST_CASE_FIXTURE(Session, "scenario: backend names and paths are validated before any work") {
  options.placement.backends = {"Nope"};
  CHECK(run() == "error: -c: 'Nope' is no backend; the backends are CpuAcc, CpuRef, CpuEigen, GpuAcc");
  options.placement.backends = {"GpuFsa", "CpuRef", "CpuRef"};
  options.input_files = {folder.path("none.txt")};
  CHECK(run().ends_with("none.txt: cannot read it: No such file or directory"));
  CHECK(log == "ingot: warning: -c: 'GpuFsa' is not built into ingot, so it is skipped\n");
  options.input_files = {folder.path("")};
  CHECK(run().ends_with("Is a directory"));
  options.input_files = {};
  options.output_words = {folder.path("none/y.txt")};
  CHECK(run().ends_with("y.txt: cannot write it: No such file or directory"));
  CHECK(engines == 0);
}

TEST_CASE_FIXTURE(Session, "scenario: without a file the inputs are zeros") {
  CHECK(run() == "y: 0 0 0 0 \n");
  options.reading.quantize = true;
  CHECK(run() == "y: -3 -3 -3 -3 \n");
}

TEST_CASE_FIXTURE(Session, "scenario: printing, plain and dequantized") {
  options.input_files = {folder.file("x.txt", "-128 -3 0 127")};
  CHECK(run() == "y: -128 -3 0 127 \n");
  CHECK(log ==
        "===== Network Info =====\nInputs in order:\nx, [4], QAsymmS8 Quantization Offset: -3 Quantization "
        "scale: 0.5\n"
        "Outputs in order:\ny, [4], QAsymmS8 Quantization Offset: -3 Quantization scale: 0.5\nInfo: "
        "Inference time: 2.00 ms\n");
  options.dequantize = true;
  CHECK(run() == "y: -62.500000 0.000000 1.500000 65.000000 \n");
  options.quiet = true;
  options.output_words = {folder.path("y.txt")};
  CHECK(run().empty());
  CHECK(read_file(folder.path("y.txt")) == "y, Float32 : -62.5 0 1.5 65 ");
}

TEST_CASE_FIXTURE(Session, "-q quantizes floats, and warns of those that saturate") {
  options.input_files = {folder.file("x.txt", "0.25 -0.25 1 1000")};
  CHECK(run().ends_with("'0.25' is not an integer, which input 'x' needs; -q quantizes floats"));
  options.reading.quantize = true;
  CHECK(run() == "y: -2 -4 -1 127 \n");
  CHECK(log.find("1 value saturated: input 'x' holds -62.5 to 65") != std::string::npos);
}

TEST_CASE_FIXTURE(Session, "scenario: a time equal to the threshold passes, and a longer one fails the run") {
  options.threshold_ms = 2;
  CHECK(run() == "y: 0 0 0 0 \n");
  options.threshold_ms = 1.5;
  options.output_words = {folder.path("y.txt")};
  CHECK(run() == "y: 0 0 0 0 \nerror: the threshold time of 1.5 ms was exceeded: an inference took 2 ms");
  CHECK(log.ends_with("Info: Threshold time: 1.50 ms\nInfo: Threshold time - Inference time: -0.50 ms\n"));
  CHECK(read_file(folder.path("y.txt")) == "y, QAsymmS8 : 0 0 0 0 ");
}

TEST_CASE_FIXTURE(Session, "scenario: the RMSE is over elements, not bytes") {
  options.quiet = true;
  options.input_files = {folder.file("x.txt", "-1 100 -100 5")};
  options.expected_files = {folder.file("same.txt", "y, QAsymmS8 : -1 100 -100 5 ")};
  CHECK(run().ends_with("same.txt, output 'y': root mean square error: 0, largest error: 0\n"));
  options.expected_files = {folder.file("other.txt", "-1 -20 60 5")};
  CHECK(run().ends_with("root mean square error: 100, largest error: 160 at element 2\n"));
  options.expected_files = {folder.file("real.txt", "y, Float32 : 1 51.5 -48.5 5")};
  CHECK(run().ends_with("root mean square error: 0.5, largest error: 1 at element 3\n"));
}

TEST_CASE_FIXTURE(Session, "sets of files go round, on any number of threads") {
  options.input_files = {folder.file("1.txt", "1 1 1 1"), folder.file("2.txt", "2 2 2 2"),
                         folder.file("3.txt", "3 3 3 3")};
  CHECK(run() == "y: 1 1 1 1 \n");
  CHECK(log.starts_with("ingot: warning: -d names 3 sets of files, but only 1 will be used"));
  options.iterations = 5;
  options.output_words = {folder.path("a.txt"), folder.path("b.txt")};
  for (const std::size_t threads : {0, 2, 9}) {
    options.concurrent = threads;
    CHECK(run() == "y: 1 1 1 1 \ny: 2 2 2 2 \ny: 3 3 3 3 \ny: 1 1 1 1 \ny: 2 2 2 2 \n");
    CHECK(read_file(folder.path("a.txt")).ends_with(": 2 2 2 2 "));
    CHECK(read_file(folder.path("b.txt")).ends_with(": 1 1 1 1 "));
  }
}

}  // namespace
}  // namespace ingot::tool
