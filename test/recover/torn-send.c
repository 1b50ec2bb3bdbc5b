// A rank dies inside a send through shared memory, just after the first of Open MPI's two steps of
// appending to a queue. It finds that place by running one instruction at a time.
// REQUIRES: x86_64
// RUN: mpicc %s -o %t.plain && resilcc %s -o %t && mpirun -n 3 %t.plain | sort > %t.wanted
// RUN: env OMPI_MCA_btl_sm_fbox_threshold=1000000 resil run -n 3 --spares 1 --every 4 --recovery global \
// RUN:   --repair-limit 20s --events %t.events %t die | sort | diff %t.wanted -
// RUN: FileCheck %s < %t.events
// CHECK: "event":"recovery"{{.*}}"iteration":8,"role":"replacement"
#define _GNU_SOURCE
#include "../support/coupling.h"
#include "../support/launcher.h"

#include <dlfcn.h>
#include <signal.h>
#include <string.h>
#include <ucontext.h>
#include <x86intrin.h>

enum { TRAP_FLAG = 0x100 };

static const unsigned char *last_instruction;

// An exchange of 64 bits with memory at a register plus 8, where a queue has its tail.
static int swaps_a_tail(const unsigned char *code) {
    return (code[0] & 0xf8) == 0x48 && code[1] == 0x87 && code[2] >> 6 == 1 && code[3] == 8;
}

static int is_in_transport(const void *code) {
    Dl_info found;
    return dladdr(code, &found) && found.dli_sname && strstr(found.dli_sname, "mca_btl_sm_send");
}

static void after_instruction(int number, siginfo_t *details, void *context) {
    (void)number, (void)details;
    if (last_instruction && swaps_a_tail(last_instruction) && is_in_transport(last_instruction))
        raise(SIGKILL);
    last_instruction = (void *)((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    sigaction(SIGTRAP,
              &(struct sigaction){.sa_sigaction = after_instruction, .sa_flags = SA_SIGINFO}, NULL);
    double value = 0;
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        if (argc > 1 && step == 10 && own_process() == 1)
            __writeeflags(__readeflags() | TRAP_FLAG);
        value = couple(value);
    }
    return finish(value);
}
