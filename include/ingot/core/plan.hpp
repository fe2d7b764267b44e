// A step's plan as a value: its kernel, the memory that it needs, and the tables that it derives from the
// model's numbers. The functions of plans/ write one, in the compiler or in the command.
#pragma once

#include <array>
#include <cstdint>

#include "ingot/core/division.hpp"
#include "ingot/core/machine.hpp"
#include "ingot/core/numbers.hpp"
#include "ingot/core/overlap.hpp"
#include "ingot/core/text.hpp"

namespace ingot::inline INGOT_ISA::detail {

// What the passes need to know about a step. `Workload` explains the members.
struct Needs {
  std::size_t scratch_bytes = 0;
  std::size_t state_bytes = 0;
  std::uint64_t in_place = 0;
  std::uint64_t packed = 0;
  bool is_view = false;
  Overlap overlap{};
  bool borrows_state = false;
  Division division{};
  int quantized_states = 0;
  bool output_is_state = false;

  static constexpr bool has(std::uint64_t mask, int input) {
    return input < 64 && ((mask >> input) & 1) != 0;
  }
};

// A table is an array of one of these four types.
enum class Word : std::uint8_t { int8, int16, int32, float32 };

template <Word Kind>
using WordType = std::conditional_t<
    Kind == Word::float32, float,
    std::conditional_t<Kind == Word::int32, std::int32_t,
                       std::conditional_t<Kind == Word::int16, std::int16_t, std::int8_t>>>;

template <class T>
inline constexpr Word word_of = std::is_same_v<T, float> ? Word::float32
                                : alignof(T) >= 4        ? Word::int32
                                : alignof(T) == 2        ? Word::int16
                                                         : Word::int8;

constexpr int bytes_of(Word word) { return word == Word::int8 ? 1 : word == Word::int16 ? 2 : 4; }

struct TableSpec {
  const char* name = "";
  int count = 1;  // of items
  int item_words = 1;
  int alignment = 4;
  int cost = 1;  // about how many loop rounds one item takes
  Word word = Word::int32;
  int part = 0;  // tells apart tables of one name, such as those of a recurrent layer's matrices

  [[nodiscard]] constexpr std::size_t bytes() const {
    return static_cast<std::size_t>(count) * static_cast<std::size_t>(item_words * bytes_of(word));
  }
};

// What a step learned from its weights. Where they are fixed, its code and its tables are made for this.
struct Statistics {
  int computed_channels = -1;  // -1 for a step that has not looked
  int rescale_form = 0;
};

struct Measurements {
  Statistics statistics;
  const std::int32_t* notes = nullptr;  // one for each channel, in a form that is the plan's own
};

struct Plan : Needs {
  static constexpr int max_tables = 12;

  KernelName kernel;
  bool can_fail = false;  // on some inputs, so that `run` returns a Status
  TableSpec tables[max_tables];
  int table_count = 0;
  TableSpec notes{.count = 0};  // which are computed first, and never stored
};

// Asks a plan's function for some items of one table. It writes them to the pointer of the table's type,
// which points to zeros.
struct TableRequest {
  static constexpr int none = -1;
  static constexpr int notes = -2;
  static constexpr int statistics = -3;  // from the notes in `int32s`, which it may change

  int table = none;
  const OperandNumbers* numbers = nullptr;
  int first = 0;
  int count = 0;
  std::int8_t* int8s = nullptr;
  std::int16_t* int16s = nullptr;
  std::int32_t* int32s = nullptr;
  float* floats = nullptr;

  template <class W>
  constexpr W*& output() {
    if constexpr (std::is_same_v<W, float>)
      return floats;
    else if constexpr (sizeof(W) == 4)
      return int32s;
    else if constexpr (sizeof(W) == 2)
      return int16s;
    else
      return int8s;
  }
};

// A plan's function declares each table together with its packer, so that the two cannot disagree. Packing
// calls that function again, with a request.
struct PlanWriter : Plan {
  Measurements measured{};
  TableRequest request{};
  int part = 0;  // of the tables that follow

  // `fill(numbers, item, words)` writes one item.
  template <class W>
  constexpr void add_words(TableSpec spec, auto fill) {
    spec.word = word_of<W>;
    spec.part = part;
    for (int i = 0; request.table == table_count && i < request.count; ++i)
      fill(*request.numbers, request.first + i, request.output<W>() + std::ptrdiff_t{i} * spec.item_words);
    tables[table_count++] = spec;
  }

  // `make(numbers, item)` returns one item. Its type has no padding and no pointer, so that its bytes are the
  // same on every processor.
  template <class Make>
  constexpr void add_items(const char* name, int count, int cost, Make make) {
    using Item = decltype(make(OperandNumbers{}, 0));
    using W = WordType<word_of<Item>>;
    static_assert(alignof(Item) <= 4);
    add_words<W>({name, count, sizeof(Item) / bytes_of(word_of<Item>), sizeof(W), cost},
                 [&](const OperandNumbers& numbers, int item, W* words) { put(make(numbers, item), words); });
  }

  // `make(numbers)` returns the only item.
  constexpr void add_item(const char* name, auto make) {
    add_items(name, 1, 1, [&](const OperandNumbers& numbers, int /*item*/) { return make(numbers); });
  }

  // `note(numbers, channel)` looks at one channel, and `summarize(notes)` returns the Statistics of all.
  constexpr void measure(int channels, int cost, auto note, auto summarize) {
    notes = {.count = channels, .cost = cost};
    for (int i = 0; request.table == TableRequest::notes && i < request.count; ++i)
      request.int32s[i] = note(*request.numbers, request.first + i);
    if (request.table == TableRequest::statistics) measured.statistics = summarize(request.int32s);
  }

  template <class Item, class W>
  static constexpr void put(const Item& item, W* words) {
    struct Words {
      W each[sizeof(Item) / bytes_of(word_of<W>)];
    };
    const auto all = __builtin_bit_cast(Words, item);
    for (const W word : all.each) *words++ = word;
  }
};

}  // namespace ingot::inline INGOT_ISA::detail
