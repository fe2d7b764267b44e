// Packs a model's weights on the processor that will read them, and sends their key and then their bytes.
#pragma once

#include <cstdio>
#include <ingot/ingot.hpp>
#include <ingot/weight_file.hpp>
#include <memory>

namespace ingot::runner {

template <class Model, class BackendList>
Status send_packed(Weights<Model, BackendList>& weights, auto send) {
  if (const Status status = weights.load(detail::embedded_numbers<Model>()); !status.ok()) return status;
  const std::span<const std::byte> bytes = detail::WeightAccess::packed(weights);
  send(&detail::packed_key<detail::Schedule<Model, BackendList>>, sizeof(std::uint64_t));
  send(bytes.data(), bytes.size());
  return {};
}

// On a board. `Base` gives the other functions of an image.
template <class Base, auto Send, auto Stop, class Model, class BackendList>
struct Packing : Base {
  static inline Weights<Model, BackendList> weights;

  static void send_outputs() {
    if (const Status status = send_packed(weights, Send); !status.ok())
      Stop(status.subject(), status.reason());
  }
};

// Under Linux.
template <class Model, class BackendList>
int serve_packed() {
  const std::unique_ptr<Weights<Model, BackendList>> weights(new (std::nothrow) Weights<Model, BackendList>);
  const auto send = [](const void* data, std::size_t size) { std::fwrite(data, 1, size, stdout); };
  Status status = weights ? send_packed(*weights, send) : "there is not enough memory for the weights";
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) status = "cannot pass the weights back";
  if (!status.ok()) std::fprintf(stderr, "%s %s\n", status.subject(), status.reason());
  return status.ok() ? 0 : 1;
}

}  // namespace ingot::runner
