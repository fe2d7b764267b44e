// The C functions of the shared library that the command builds around a model, for python/ingot/_host.py.
// Those that can fail return the reason, which holds until the model's next call, or else null.
#include <string>

#include "loading.hpp"
#include "runnable.hpp"

namespace ingot::runner {

struct Instance {
  MappedWeights weights;
  std::unique_ptr<Runnable> model{make_model()};
  std::string failure;

  const char* answer(Status status) { return status.ok() ? nullptr : (failure = message_of(status)).c_str(); }
};

// NOLINTBEGIN(misc-use-internal-linkage): Python looks them up
#pragma GCC visibility push(default)
extern "C" {

Instance* ingot_new() { return new Instance; }
void ingot_delete(Instance* own) { delete own; }

const char* ingot_prepare(Instance* own, int weights, char* const* words, std::size_t word_count) {
  const Status status = own->model ? own->weights.map(weights) : no_memory_for_model;
  return own->answer(status.ok() ? own->model->prepare(own->weights.bytes(), {words, word_count}) : status);
}

const void* ingot_input(const Instance* own, std::size_t index) { return own->model->inputs[index].data(); }
const void* ingot_output(const Instance* own, std::size_t index) { return own->model->outputs[index].data(); }
const char* ingot_run(Instance* own) { return own->answer(own->model->run()); }
void ingot_reset(Instance* own) { own->model->reset(); }
}
#pragma GCC visibility pop
// NOLINTEND(misc-use-internal-linkage)

}  // namespace ingot::runner
