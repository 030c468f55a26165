// SPDX-License-Identifier: GPL-2.0-only
#include "runner/backends/builtin/vmm.h"

#include <errno.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "lib/protocol.h"
#include "runner/backends/builtin/console.h"
#include "runner/backends/loader.h"
#include "runner/backends/builtin/state.h"
#include "runner/backends/builtin/vcpu.h"

#define HUGE_PAGE (2 * MIB)
/* The most that the output of a hung guest can lag. */
#define FLUSH_MS 50
/* Several of the host's time slices. */
#define PAUSE_US 20000

#define CR0_PE_ET 0x11
#define RFLAGS_FIXED 0x2
#define SEGMENT_CODE 0xb
#define SEGMENT_DATA 0x3
#define SEGMENT_BUSY_TSS 0xb
#define MSR_FEAT_CTL 0x3a
#define FEAT_CTL_LOCKED 0x1
#define FEAT_CTL_VMX 0x4

static struct {
	const struct vmm_settings *settings;
	GBytes *image;
	struct console *console;
} vmm;

void vmm_exit(int status)
{
	if (vmm.console)
		console_flush(vmm.console);
	_exit(status);
}

void vmm_die(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_printerr("%s\n", g_strdup_vprintf(format, arguments));
	va_end(arguments);
	vmm_exit(VMM_EXIT_ERROR);
}

/* In huge pages where the host allows: each new VM then needs a fault or two, not hundreds. */
static struct guest_memory map_memory(uint64_t size)
{
	uint8_t *area = mmap(NULL, size + HUGE_PAGE, PROT_READ | PROT_WRITE,
			     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (area == MAP_FAILED)
		vmm_die("cannot map the guest's memory: %s", g_strerror(errno));
	area += -(uintptr_t)area % HUGE_PAGE;
	madvise(area, size, MADV_HUGEPAGE);
	return (struct guest_memory){ area, size };
}

static GBytes *read_image(const char *path)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, &error);

	if (!file)
		vmm_die("cannot boot %s: %s", path, error->message);
	return g_mapped_file_get_bytes(file);
}

static struct kvm_segment flat_segment(uint16_t selector, uint8_t type)
{
	return (struct kvm_segment){ .limit = UINT32_MAX,
				     .selector = selector,
				     .type = type,
				     .present = 1,
				     .db = 1,
				     .s = 1,
				     .g = 1 };
}

/* What firmware and a boot loader would do to a machine that is fresh from reset. */
static void boot(struct vm *vm)
{
	g_autoptr(GError) error = NULL;
	struct vcpu *first = &vm->vcpus[0];
	struct entry_point entry;
	struct kvm_sregs special = { 0 };

	if (!load_image(&vm->memory, vmm.image, vmm.settings->cmdline, &entry, &error))
		vmm_die("cannot boot %s: %s", vmm.settings->image, error->message);

	const struct kvm_regs registers = {
		.rip = entry.eip, .rax = entry.eax, .rbx = entry.ebx, .rflags = RFLAGS_FIXED
	};

	vcpu_must(first, KVM_GET_SREGS, &special);
	special.cr0 = CR0_PE_ET;
	special.cs = flat_segment(0x8, SEGMENT_CODE);
	special.ds = special.es = special.fs = special.gs = special.ss =
		flat_segment(0x10, SEGMENT_DATA);
	/* On AMD, KVM starts with a 16-bit one, which bars the way to long mode. */
	special.tr.type = SEGMENT_BUSY_TSS;
	vcpu_must(first, KVM_SET_SREGS, &special);
	vcpu_must(first, KVM_SET_REGS, &registers);
	for_each_vcpu(vcpu, vm)
		if (cpuid_has(&vm->config.cpuid, CPU_VMX) &&
		    !vcpu_set_msr(vcpu, MSR_FEAT_CTL, FEAT_CTL_LOCKED | FEAT_CTL_VMX))
			vmm_die("KVM_SET_MSRS refused to enable VMX in FEAT_CTL");
}

static bool act(struct vm *vm, enum host_action action, GError **error)
{
	switch (action) {
	case ACTION_MIGRATE:
		return vm_migrate(vm, STATE_CPU | STATE_PMU, error);
	case ACTION_PAUSE:
		g_usleep(PAUSE_US);
		return true;
	case ACTION_RESET:
		console_reset(vm->console);
		if (!vm_reset(vm, error))
			return false;
		boot(vm);
		return true;
	default:
		return fail(error, "the control socket asked for the unknown action %d", action);
	}
}

static void *serve_control(void *data)
{
	struct vm *vm = data;
	struct pollfd control = { vmm.settings->control_fd, POLLIN, 0 };
	GError *error = NULL;
	uint8_t action;

	for (uint32_t i = 0; control.fd >= 0 && i < vm->vcpu_count; i++)
		write_all(control.fd, &vm->vcpus[i].thread_id, sizeof(pid_t));
	for (;;) {
		if (poll(&control, 1, FLUSH_MS) <= 0) {
			console_flush(vm->console);
		} else if (read(control.fd, &action, 1) != 1) {
			control.fd = -1;
		} else {
			vm_hold(vm);
			if (!act(vm, action, &error))
				vmm_die("%s", error->message);
			vm_release(vm);
			write_all(control.fd, &action, 1);
		}
	}
	return NULL;
}

void vmm_main(const struct vmm_settings *settings)
{
	GError *error = NULL;

	prctl(PR_SET_NAME, "pmucheck-vmm");
	vmm.settings = settings;
	vmm.image = read_image(settings->image);

	struct vm *vm = vm_new(map_memory(settings->memory_size), settings->vcpu_count);

	vm->console = vmm.console = console_new(vm->memory, STDIN_FILENO, STDOUT_FILENO);
	vm->config.split_irqchip = settings->split_irqchip;
	cpu_option_apply(settings->features_off, &vm->config);
	vm_start_threads(vm);
	if (!vm_create(vm, &error))
		vmm_die("%s", error->message);
	boot(vm);
	g_thread_unref(g_thread_new("control", serve_control, vm));
	vm_run(vm);
}
