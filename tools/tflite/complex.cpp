// Complex tensors. Each is two float tensors: `computed` has its real part, and `imaginary` the other.
#include "model/fourier.hpp"
#include "tflite/operators.hpp"

namespace ingot::tool::tflite {
namespace {

bool is_complex(const Context& c, int index) {
  return index >= 0 &&
         static_cast<Element>(c.translation.file.stored_tensor(index).element()) == Element::complex64;
}

// That of a real tensor is zeros.
int imaginary_input(Context& c, int position = 0) {
  const int real = c.input(position);
  const auto found = c.translation.imaginary.find(c.input_index(position));
  return found != c.translation.imaginary.end() ? found->second : zeros(c.b, c.b[real].info);
}

void give_complex(Context& c, int real, int imaginary) {
  require(is_complex(c, c.output_index()), "its output must be complex");
  c.give(real);
  c.translation.imaginary[c.output_index()] = imaginary;
}

void transform_plane(Context& c) {
  ModelBuilder& b = c.b;
  const std::vector<int> lengths = c.integers(1);
  const int rank = b.shape(c.input(0)).rank;
  require(lengths.size() == 2 && lengths[0] >= 1 && rank >= 2 && rank < max_rank,
          "it needs two lengths, and an input of 2 to 5 axes");
  int x = real_transform(b, padded_or_cut(b, c.input(0), rank - 2, lengths[0]), lengths[1]);
  if (lengths[0] > 1) {
    Shape order = all_axes(rank + 1);
    std::swap(order.dims[rank - 2], order.dims[rank - 1]);
    x = transpose(b, complex_transform(b, transpose(b, x, order), lengths[0], false), order);
  }
  const int real = remove_axes(b, slice_axis(b, x, rank, 0, 1), {rank});
  give_complex(c, real, remove_axes(b, slice_axis(b, x, rank, 1, 1), {rank}));
}

void magnitude(Context& c) {
  const int imaginary = unary(c.b, Function::square, imaginary_input(c));
  c.give(unary(c.b, Function::sqrt,
               binary(c.b, Operation::add, unary(c.b, Function::square, c.input(0)), imaginary)));
}

void multiply_complex(Context& c) {
  require(c.option(&wire::Mul::activation) == 0, "a complex product cannot have an activation");
  const int parts[2][2] = {{c.input(0), imaginary_input(c, 0)}, {c.input(1), imaginary_input(c, 1)}};
  const auto terms = [&](Operation operation, int first) {
    const int second = binary(c.b, Operation::multiply, parts[0][1], parts[1][1 - first]);
    return binary(c.b, operation, binary(c.b, Operation::multiply, parts[0][0], parts[1][first]), second);
  };
  const int real = terms(Operation::subtract, 0);
  give_complex(c, real, terms(Operation::add, 1));
}

constexpr Translator complex_operators[] = {
    {"COMPLEX_ABS", "abs", magnitude},
    {"IMAG", "imag", [](Context& c) { c.give(imaginary_input(c)); }},
    {"REAL", "real", [](Context& c) { c.give(c.input(0)); }},
    {"RFFT2D", "fft", transform_plane},
};

// Translates the operator once more, with each input's parts exchanged.
void on_both_parts(Context& c, const Translator& translator, const wire::Operator& op) {
  Translation& whole = c.translation;
  std::map<int, int> imaginary;
  for (int position = 0; position < c.input_count(); ++position) {
    if (c.has_input(position) && is_complex(c, c.input_index(position)))
      imaginary[c.input_index(position)] = imaginary_input(c, position);
  }
  const auto exchange = [&] {
    for (auto& [index, part] : imaginary) std::swap(whole.computed[index], part);
  };
  exchange();
  translator.translate(c);
  exchange();
  for (const int output : to_vector(op.outputs())) {
    whole.imaginary[output] = whole.computed.at(output);
    whole.computed.erase(output);
  }
  translator.translate(c);
}

}  // namespace

std::span<const Translator> complex_translators() { return complex_operators; }

bool translate_complex(Context& c, const Translator& translator, const wire::Operator& op) {
  const auto has_one = [&](const auto* indices) {
    return std::ranges::any_of(to_vector(indices), [&](int index) { return is_complex(c, index); });
  };
  const auto is_among = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::count(names, translator.operator_name) > 0;
  };
  const bool gives_one = has_one(op.outputs());
  if ((!gives_one && !has_one(op.inputs())) ||
      is_among({"COMPLEX_ABS", "IMAG", "REAL", "RFFT2D", "SHAPE", "RANK"}))
    return false;
  if (is_among({"CAST"})) {
    if (gives_one)
      give_complex(c, cast(c.b, c.input(0), ElementType::float32),
                   cast(c.b, imaginary_input(c), ElementType::float32));
    return gives_one;
  }
  if (is_among({"MUL"})) {
    multiply_complex(c);
  } else {
    require(is_among({"ADD", "SUB", "NEG", "SUM", "RESHAPE", "SQUEEZE", "EXPAND_DIMS", "TRANSPOSE", "SLICE",
                      "STRIDED_SLICE", "CONCATENATION", "PACK", "UNPACK", "SPLIT", "SPLIT_V", "GATHER", "PAD",
                      "REVERSE_V2", "TILE"}),
            "it does not take complex64 tensors");
    on_both_parts(c, translator, op);
  }
  return true;
}

}  // namespace ingot::tool::tflite
