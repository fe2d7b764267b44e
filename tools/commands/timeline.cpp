#include "commands/commands.hpp"
#include "ingot/profiling/capture_reports.hpp"
#include "ingot/profiling/decoder.hpp"
#include "io/formats.hpp"
#include "messages.hpp"

namespace ingot::tool {

void timeline_command(const Request& request) {
  const std::string path = request.capture.string();
  const std::string bytes = read_file_of(Content::capture, request.capture);
  CaptureDecoder decoder;
  if (const Status status = decoder.decode(std::as_bytes(std::span(bytes))); !status.ok())
    throw Error(cat(path, ": ", status.reason()));
  const Capture& capture = decoder.capture;

  std::string text;
  (request.format == "json"       ? write_report
   : request.format == "perfetto" ? write_trace
                                  : write_entities)(text, capture);
  std::cout << text << std::flush;
  if (!capture.flaws.empty()) throw Error(cat(path, ": ", join(capture.flaws, "\n  ")));
  if (capture.entities.empty())
    note(path, " holds no network's timeline; `ingot run` writes one with --timeline-profiling");
}

}  // namespace ingot::tool
