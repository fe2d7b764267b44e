#include "io/formats.hpp"

#include <algorithm>
#include <optional>

#include "error.hpp"
#include "ingot/weights/format.hpp"
#include "io/image.hpp"
#include "io/npy.hpp"
#include "io/sound.hpp"

namespace ingot::tool {
namespace {

struct Format {
  const char* name = nullptr;
  std::optional<Content> content{};  // if ingot reads it
  const char* advice = "";           // where a model is wanted, or for a failed download anywhere
  bool is_stand_in = false;
};

constexpr const char* from_keras =
    "convert it in Python: tf.lite.TFLiteConverter.from_keras_model(model).convert() gives a .tflite file's "
    "bytes";
constexpr const char* from_saved_model =
    "convert it in Python: tf.lite.TFLiteConverter.from_saved_model(folder).convert() gives a .tflite file's "
    "bytes";
constexpr const char* from_pytorch =
    "convert it in Python: torch.onnx.export(model, example_input, \"model.onnx\")";
constexpr const char* from_weights_alone =
    "export the model as .onnx or .tflite, or write its graph by hand and load it with ingot::ArrayFile";

Format archive_format(std::string_view head) {
  const auto lists = [&](const char* name) { return head.find(name) != std::string_view::npos; };
  if (lists("data.pkl") || lists("constants.pkl") || lists("archive_format"))
    return {"a PyTorch file", {}, from_pytorch};
  if (lists("config.json") || lists(".weights.h5")) return {"a Keras file", {}, from_keras};
  if (lists(".npy")) return {"a NumPy .npz archive", Content::tensor, from_weights_alone};
  return {"a zip archive", {}, "unpack it first"};
}

Format text_format(std::string_view head) {
  if (head.starts_with("\xef\xbb\xbf")) head.remove_prefix(3);
  head.remove_prefix(std::min(head.find_first_not_of(" \t\r\n"), head.size()));
  const std::string start = lower_case(std::string(head.substr(0, 64)));
  for (const char* tag : {"<!doctype", "<html", "<head>", "<?xml", "<!--"}) {
    if (start.starts_with(tag))
      return {"a web page", {}, "download the raw file, not the page that shows it", true};
  }
  if (start.starts_with("version https://git-lfs"))
    return {"a Git LFS pointer", {}, "`git lfs pull` fetches the file that it stands for", true};
  if (start.starts_with("/annex/objects/"))
    return {"a git-annex pointer", {}, "`git annex get` fetches the file that it stands for", true};
  if (start.starts_with('{')) return {"JSON", {}, from_weights_alone};
  return {};
}

Format format_of(std::string_view head, const fs::path& path) {
  if (is_tflite(head)) return {"a TFLite model", Content::model};
  if (head.starts_with(detail::weight_magic))
    return {"a weight file", Content::weights, "give it with --weights, beside its model"};
  if (is_npy(head)) return {"a NumPy array", Content::tensor, "give it with -d, beside a model"};
  if (is_image(head)) return {"an image", Content::tensor, "give it with -d, beside a model"};
  if (is_wav(head)) return {"a WAV file", Content::tensor, "give it with -d, beside a model"};
  if (detail::is_safetensors(head)) return {"a .safetensors file", {}, from_weights_alone};
  if (head.starts_with("\x89HDF\r\n")) return {"a Keras file in HDF5", {}, from_keras};
  if (head.starts_with("PK\3\4")) return archive_format(head);
  if (head.starts_with("GGUF")) return {"a GGUF file", {}, "export the model as .onnx"};
  if (head.starts_with("\x1f\x8b\x08")) return {"compressed with gzip", {}, "unpack it first"};
  if (head.size() > 2 && head[0] == '\x80' && head[1] >= 2 && head[1] <= 5)
    return {"a Python pickle, as PyTorch writes", {}, from_pytorch};
  if (path.extension() == ".armnn")
    return {"an Arm NN .armnn file", {}, "use the model that this one was made from"};
  if (path.filename() == "saved_model.pb") return {"a TensorFlow SavedModel", {}, from_saved_model};
  if (head.starts_with('\x08') && path.extension() == ".onnx") return {"an ONNX model", Content::model};
  return text_format(head);
}

void check_format(std::string_view head, const fs::path& path, Content wanted) {
  constexpr const char* names[] = {"a TFLite or ONNX model", "a tensor", "a weight file of ingot's",
                                   "a profiling capture"};
  // Raw values may start with any bytes.
  const bool is_raw =
      wanted == Content::tensor && has_raw_name(path) && head.find('\0') != std::string_view::npos;
  const Format format = is_raw ? Format{} : format_of(head, path);
  const char* name = names[static_cast<int>(wanted)];
  if (format.name != nullptr && format.content != wanted) {
    const bool advises = *format.advice != '\0' && (wanted == Content::model || format.is_stand_in);
    throw Error(
        cat("it is ", format.name, ", not ", name, advises ? "; " : "", advises ? format.advice : ""));
  }
  // An ONNX file has no mark, but every writer starts it with its version's field.
  if (wanted == Content::model && format.name == nullptr && !head.starts_with('\x08'))
    throw Error(head.empty() ? "the file is empty"
                             : cat("it is not ", name, head.size() < 8 ? ", or it is cut short" : ""));
}

}  // namespace

bool has_raw_name(const fs::path& path) {
  const std::string extension = lower_case(path.extension().string());
  return extension == ".bin" || extension == ".raw";
}

bool is_tflite(std::string_view bytes) { return bytes.size() >= 8 && bytes.substr(4, 4) == "TFL3"; }

void check_start(Content wanted, std::string_view head, const fs::path& path) {
  about(path.string(), [&] { check_format(head, path, wanted); });
}

std::string read_file_of(Content wanted, const fs::path& path) {
  std::error_code ignored;
  const bool is_saved_model = wanted == Content::model && fs::exists(path / "saved_model.pb", ignored);
  const fs::path file = is_saved_model ? path / "saved_model.pb" : path;
  return read_file(
      file, [&](std::string_view head) { about(path.string(), [&] { check_format(head, file, wanted); }); });
}

}  // namespace ingot::tool
