// Compiles some of a model's steps, apart from its graph.
#pragma once

#include <ingot/ingot.hpp>

#include "apart.hpp"

namespace ingot::runner {

// Only a step that cannot fail runs apart, so these return nothing.
template <class Work>
template <class Args>
void Apart<Work>::run(const Args& arguments) {
  return Work::run(arguments);
}

template <class Work>
template <class Args>
void Apart<Work>::run(const Args& arguments, const detail::Part& part) {
  return Work::run(arguments, part);
}

template <class Backend, class S>
using WorkOf = typename Implementation<Backend, typename S::template Layer<0>>::template For<S>;

template <class Backend, class S>
using ArgumentsOf = Arguments<S, typename WorkOf<Backend, S>::Tables>;

}  // namespace ingot::runner
