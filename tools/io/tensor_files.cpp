#include "io/tensor_files.hpp"

#include <cstring>

#include "error.hpp"
#include "format.hpp"
#include "io/npy.hpp"
#include "model/storage.hpp"

namespace ingot::tool {
namespace {

using Dims = std::vector<std::int64_t>;

Dims dims_for_numpy(const Shape& shape) { return {shape.dims, shape.dims + shape.rank}; }

// Leaving out a dimension of 1, such as the batch, cannot change the order of the elements.
bool same_layout(Dims a, Dims b) {
  std::erase(a, 1);
  std::erase(b, 1);
  return a == b;
}

Array read_input(const fs::path& path, const Port& port, const TensorInfo& info, bool sequence) {
  const std::string bytes = read_file(path);
  try {
    Array array = parse_npy(bytes);
    const Dims wanted = dims_for_numpy(info.shape);
    const bool has_steps = !array.dims.empty() && array.dims.front() > 0;
    const bool fits_steps = has_steps && same_layout({array.dims.begin() + 1, array.dims.end()}, wanted);
    if (array.type == numpy_type(info.type) && (sequence ? fits_steps : same_layout(array.dims, wanted)))
      return array;
    throw Error(cat("it holds ", array.type, "[", join(array.dims, ","), "], but input '", port.label,
                    "' needs ", numpy_type(info.type), "[",
                    sequence ? (wanted.empty() ? "steps" : "steps,") : "", join(wanted, ","), "]",
                    !sequence && fits_steps && array.dims.front() > 1
                        ? "; --sequence runs one step for each along the first axis"
                        : ""));
  } catch (const Error& error) {
    throw Error(cat(path.string(), ": ", error.what()));
  }
}

template <class Generator>
Samples generate_inputs(const Model& model, Generator value_for) {
  Samples samples;
  for (const Port& port : model.inputs) {
    const ModelTensor& tensor = model.tensor(port.tensor);
    with_storage(tensor.info.type, [&]<class T>(T) {
      for (int i = 0; i < tensor.info.shape.elements(); ++i) {
        const auto value = static_cast<T>(value_for(tensor, T{}));
        samples.bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
      }
    });
  }
  return samples;
}

}  // namespace

void check_tensor_paths(const std::vector<fs::path>& paths, std::size_t ports, const char* flag,
                        const char* kind) {
  if (paths.size() != ports) {
    throw Error(cat("the model has ", counted(ports, kind), ", but ", flag, " names ",
                    counted(paths.size(), "file")));
  }
  for (const fs::path& path : paths) {
    if (path.extension() != ".npy")
      throw Error(cat(path.string(), ": a tensor file must be in NumPy's format and end in .npy"));
  }
}

Samples read_inputs(const Model& model, const std::vector<fs::path>& paths, bool sequence) {
  check_tensor_paths(paths, model.inputs.size(), "-d", "input");
  std::vector<Array> arrays;
  Samples samples;
  for (std::size_t i = 0; i < paths.size(); ++i) {
    arrays.push_back(
        read_input(paths[i], model.inputs[i], model.tensor(model.inputs[i].tensor).info, sequence));
    const std::size_t steps = sequence ? static_cast<std::size_t>(arrays[i].dims.front()) : 1;
    if (i > 0 && steps != samples.steps) {
      throw Error(cat(paths[i].string(), ": it has ", counted(steps, "step"), ", but ", paths[0].string(),
                      " has ", samples.steps));
    }
    samples.steps = steps;
  }
  for (std::size_t step = 0; step < samples.steps; ++step) {
    for (const Array& array : arrays) {
      const std::size_t size = array.data.size() / samples.steps;
      samples.bytes.append(array.data, step * size, size);
    }
  }
  return samples;
}

Samples zero_inputs(const Model& model) {
  return generate_inputs(model, [](const ModelTensor& tensor, auto /*type*/) { return tensor.zero_point; });
}

Samples seeded_inputs(const Model& model) {
  std::uint32_t state = 1;  // every run measures the same values
  return generate_inputs(model, [&]<class T>(const ModelTensor& /*tensor*/, T) {
    state = 1664525 * state + 1013904223;
    if constexpr (std::is_same_v<T, float>)
      return static_cast<float>(static_cast<std::int32_t>(state)) * 0x1p-31F;
    else
      return state >> (32 - 8 * sizeof(T));
  });
}

void write_outputs(const Model& model, const Samples& outputs, const std::vector<fs::path>& paths,
                   bool sequence) {
  std::vector<FileContent> files;
  std::size_t offset = 0;
  for (std::size_t i = 0; i < paths.size(); ++i) {
    const TensorInfo& info = model.tensor(model.outputs[i].tensor).info;
    Array array{numpy_type(info.type), dims_for_numpy(info.shape), {}};
    if (sequence) array.dims.insert(array.dims.begin(), static_cast<std::int64_t>(outputs.steps));
    for (std::size_t step = 0; step < outputs.steps; ++step) {
      array.data.append(outputs.bytes, step * (outputs.bytes.size() / outputs.steps) + offset, info.bytes());
    }
    offset += info.bytes();
    files.push_back({paths[i], format_npy(array)});
  }
  write_files(files);
}

void print_outputs(const Model& model, const Samples& outputs, std::ostream& stream) {
  const char* next = outputs.bytes.data();
  for (std::size_t step = 0; step < outputs.steps; ++step) {
    for (const Port& port : model.outputs) {
      const ModelTensor& tensor = model.tensor(port.tensor);
      stream << (port.label.empty() ? tensor.name : port.label) << ":";
      with_storage(tensor.info.type, [&]<class T>(T value) {
        for (int i = 0; i < tensor.info.shape.elements(); ++i, next += sizeof value) {
          std::memcpy(&value, next, sizeof value);
          if constexpr (std::is_same_v<T, float>)
            stream << ' ' << shortest(value);
          else
            stream << ' ' << std::int32_t{value};
        }
      });
      stream << '\n';
    }
  }
}

}  // namespace ingot::tool
