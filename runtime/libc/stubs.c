#include "libc/stubs.h"

#define TEXT(number) #number
#define REPEAT(count) ".rept " TEXT(count) "\n"

enum { STUB_SIZE = 16 };

extern const char first_stub[] __attribute__((visibility("hidden")));

// clang-format off
#if defined(__x86_64__)
#define STUB "endbr64; mov $stub_number, %r11d; jmp ask_for_target\n"
#define ASK_FOR_TARGET \
    ".irp r, rdi, rsi, rdx, rcx, r8, r9, rax; push %\\r; .cfi_adjust_cfa_offset 8; .endr\n" \
    "sub $128, %rsp; .cfi_adjust_cfa_offset 128\n" \
    ".irp n, 0, 1, 2, 3, 4, 5, 6, 7; movups %xmm\\n, 16 * \\n(%rsp); .endr\n" \
    "mov %r11, %rsi; mov 184(%rsp), %rdx; call stub_target; mov %rax, %r11\n" \
    ".irp n, 0, 1, 2, 3, 4, 5, 6, 7; movups 16 * \\n(%rsp), %xmm\\n; .endr\n" \
    "add $128, %rsp; .cfi_adjust_cfa_offset -128\n" \
    ".irp r, rax, r9, r8, rcx, rdx, rsi, rdi; pop %\\r; .cfi_adjust_cfa_offset -8; .endr\n" \
    "jmp *%r11\n"
#elif defined(__aarch64__)
#define STUB "hint 34; mov x17, stub_number; b ask_for_target\n" // the hint is `bti c`
#define ASK_FOR_TARGET \
    "sub sp, sp, 208; .cfi_adjust_cfa_offset 208\n" \
    "str x30, [sp, 72]; .cfi_rel_offset x30, 72\n" \
    ".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8; str x\\n, [sp, 8 * \\n]; .endr\n" \
    ".irp n, 0, 1, 2, 3, 4, 5, 6, 7; str q\\n, [sp, 80 + 16 * \\n]; .endr\n" \
    "mov x1, x17; mov x2, x30; bl stub_target; mov x17, x0\n" \
    ".irp n, 0, 1, 2, 3, 4, 5, 6, 7; ldr q\\n, [sp, 80 + 16 * \\n]; .endr\n" \
    ".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8; ldr x\\n, [sp, 8 * \\n]; .endr\n" \
    "ldr x30, [sp, 72]; .cfi_restore x30\n" \
    "add sp, sp, 208; .cfi_adjust_cfa_offset -208\n" \
    "br x17\n"
#else
#error "the stubs of refused functions are written for x86-64 and AArch64"
#endif

__asm__(".pushsection .text\n"
        ".balign 16\n"
        ".globl first_stub; .hidden first_stub\n"
        "first_stub: .cfi_startproc\n"
        ".set stub_number, 0\n"
        REPEAT(STUB_COUNT)
        STUB
        ".balign 16\n"
        ".set stub_number, stub_number + 1\n"
        ".endr\n"
        "ask_for_target:\n"
        ASK_FOR_TARGET
        ".cfi_endproc\n"
        ".popsection\n");
// clang-format on

const void *stub_address(size_t number) {
    return first_stub + number * STUB_SIZE;
}
