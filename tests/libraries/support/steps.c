/* A QEMU plugin for the host. It adds up the guest's instructions, of which a Hexagon packet is one, and writes the sum
   to standard error at exit. Debian has no header for QEMU's plugins, so the functions are declared here. */
#include <stdint.h>
#include <stdio.h>

void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t plugin, void (*callback)(uint64_t, void *));
void qemu_plugin_register_vcpu_tb_exec_cb(void *block, void (*callback)(unsigned, void *), int flags, void *data);
void qemu_plugin_register_atexit_cb(uint64_t plugin, void (*callback)(uint64_t, void *), void *data);
size_t qemu_plugin_tb_n_insns(const void *block);

int qemu_plugin_version = API_VERSION;
static unsigned long long total;

static void add(unsigned cpu, void *length) { total += (size_t)length; }
static void watch(uint64_t plugin, void *block) { qemu_plugin_register_vcpu_tb_exec_cb(block, add, 0, (void *)qemu_plugin_tb_n_insns(block)); }
static void report(uint64_t plugin, void *data) { fprintf(stderr, "%llu\n", total); }

int qemu_plugin_install(uint64_t plugin, const void *info, int argc, char **argv) {
  qemu_plugin_register_vcpu_tb_trans_cb(plugin, watch);
  qemu_plugin_register_atexit_cb(plugin, report, NULL);
  return 0;
}
