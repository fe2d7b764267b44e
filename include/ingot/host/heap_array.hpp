// The arrays with which the passes run on a graph that is known only at run time.
#pragma once

#include <algorithm>
#include <memory>
#include <utility>

#include "ingot/graph/records.hpp"

namespace ingot::inline INGOT_ISA::detail {

inline constexpr GraphSize any_graph{any_size, any_size, any_size, any_size, any_size};

// It stands in for a plain array, also of bools.
template <class T>
class HeapArray {
 public:
  HeapArray() = default;
  HeapArray(const HeapArray& other) {
    resize(other.size_);
    std::copy_n(other.items_.get(), size_, items_.get());
  }
  HeapArray& operator=(HeapArray other) {
    items_ = std::move(other.items_);
    size_ = other.size_;
    return *this;
  }

  void resize(int size) { items_ = std::make_unique<T[]>(size_ = size); }
  operator T*() const { return items_.get(); }

 private:
  std::unique_ptr<T[]> items_;
  int size_ = 0;
};

}  // namespace ingot::inline INGOT_ISA::detail
