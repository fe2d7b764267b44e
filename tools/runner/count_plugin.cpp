// A QEMU plugin that counts the guest's instructions, and writes the count at each of its marks.
//
// Distributions do not always ship QEMU's header, so this declares the little that it uses. The command
// defines PLUGIN_API as a version of the interface that its QEMU takes.
#include <unistd.h>

#include <cstddef>
#include <cstdint>

#include "protocol.hpp"

namespace {

using Id = std::uint64_t;
using Word = std::uint64_t;

}  // namespace

extern "C" {

std::size_t qemu_plugin_tb_n_insns(const void* block);
void qemu_plugin_register_vcpu_tb_trans_cb(Id id, void (*translated)(Id, void* block));
void qemu_plugin_register_vcpu_tb_exec_cb(void* block, void (*executed)(unsigned cpu, void* data),
                                          int register_access, void* data);
void qemu_plugin_register_vcpu_syscall_cb(Id id, void (*called)(Id, unsigned cpu, std::int64_t number, Word,
                                                                Word, Word, Word, Word, Word, Word, Word));
}

namespace {

std::uint64_t instructions = 0;

void executed(unsigned /*cpu*/, void* length) { instructions += reinterpret_cast<std::uintptr_t>(length); }

void translated(Id /*id*/, void* block) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the pointer only carries the number
  void* length = reinterpret_cast<void*>(qemu_plugin_tb_n_insns(block));
  qemu_plugin_register_vcpu_tb_exec_cb(block, executed, 0, length);
}

template <class... Others>
void called(Id /*id*/, unsigned /*cpu*/, std::int64_t /*number*/, Word first, Others... /*others*/) {
  if (first != ingot::runner::mark_descriptor) return;
  if (write(STDOUT_FILENO, &instructions, sizeof instructions) != sizeof instructions) _exit(1);
}

}  // namespace

extern "C" {

int qemu_plugin_version = PLUGIN_API;

int qemu_plugin_install(Id id, const void* /*info*/, int /*argc*/, char** /*argv*/) {
  qemu_plugin_register_vcpu_tb_trans_cb(id, translated);
  qemu_plugin_register_vcpu_syscall_cb(id, called);
  return 0;
}
}
