/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* The part of QEMU's plugin ABI that we use. Debian ships no header for it. */
#pragma once

#include <cstddef>
#include <cstdint>

/* QEMU 7.2 to 8.2. Version 2 changed the inline operations. */
inline constexpr int plugin_abi = 1;
inline constexpr int plugin_inline_add = 0;
inline constexpr int plugin_no_registers = 0;

extern "C" {

struct qemu_plugin_tb;
struct qemu_plugin_insn;

void qemu_plugin_reset(uint64_t id, void (*done)(uint64_t));
void qemu_plugin_register_vcpu_tb_trans_cb(
	uint64_t id, void (*translated)(uint64_t, qemu_plugin_tb *));
void qemu_plugin_register_vcpu_insn_exec_cb(qemu_plugin_insn *insn,
					    void (*executed)(unsigned, void *),
					    int flags, void *argument);
void qemu_plugin_register_vcpu_insn_exec_inline(qemu_plugin_insn *insn,
						int operation, void *counter,
						uint64_t amount);

size_t qemu_plugin_tb_n_insns(const qemu_plugin_tb *block);
uint64_t qemu_plugin_tb_vaddr(const qemu_plugin_tb *block);
qemu_plugin_insn *qemu_plugin_tb_get_insn(const qemu_plugin_tb *block,
					  size_t index);
const void *qemu_plugin_insn_data(const qemu_plugin_insn *insn);
size_t qemu_plugin_insn_size(const qemu_plugin_insn *insn);
uint64_t qemu_plugin_insn_vaddr(const qemu_plugin_insn *insn);
}
