/* gb-x86-64.c: the thunks that patched code jumps to.  Exceptions and cancellation pass through
 * them, so each describes its frame. */
#include "preload/arch/gb-thunks.h"

_Static_assert(offsetof (GbHookedCall, result) == 48 && offsetof (GbHookedCall, hook) == 80
                   && offsetof (GbHookedCall, caller) == 96 && offsetof (GbHookedCall, kept) == 128
                   && sizeof (GbHookedCall) <= 176 && offsetof (GbHook, original) == 8,
               "as in the code below");

#define BEGIN(name)                                                                                \
  ".text; .balign 32; .globl " #name "; .hidden " #name "; .type " #name ", @function\n" #name     \
  ": .cfi_startproc\n"
#define END(name) ".cfi_endproc; .size " #name ", . - " #name "\n"

__asm__(BEGIN (gb_thunk_keeping_registers) //
        ".cfi_def_cfa_offset 16\n"
        "  push %rbp\n"
        ".cfi_def_cfa_offset 24; .cfi_offset rbp, -24\n"
        "  mov %rsp, %rbp\n"
        ".cfi_def_cfa_register rbp\n"
        "  sub $176, %rsp; and $-16, %rsp\n"
        "  mov %rdi, (%rsp); mov %rsi, 8(%rsp); mov %rdx, 16(%rsp); mov %rcx, 24(%rsp)\n"
        "  mov %r8, 32(%rsp); mov %r9, 40(%rsp); mov %rax, 48(%rsp); mov %rdx, 56(%rsp)\n"
        "  mov %r10, 64(%rsp); mov %r11, 72(%rsp)\n"
        "  lea 24(%rbp), %rax; mov %rax, 88(%rsp); mov %rax, 104(%rsp)\n"
        "  mov 16(%rbp), %rax; mov %rax, 96(%rsp)\n"
        "  mov (%rbp), %rax; mov %rax, 112(%rsp)\n"
        "  movq $1, 120(%rsp); mov %rbx, 128(%rsp); mov %r12, 136(%rsp); mov %r13, 144(%rsp)\n"
        "  mov %r14, 152(%rsp); mov %r15, 160(%rsp)\n"
        "  mov 8(%rbp), %rax; mov %rax, 80(%rsp)\n"
        "  mov 8(%rax), %rcx; mov %rcx, 8(%rbp)\n"
        "  mov %rsp, %rdi\n"
        "  call *(%rax)\n"
        "  test %al, %al\n"
        "  mov (%rsp), %rdi; mov 8(%rsp), %rsi; mov 56(%rsp), %rdx; mov 24(%rsp), %rcx\n"
        "  mov 32(%rsp), %r8; mov 40(%rsp), %r9; mov 48(%rsp), %rax\n"
        "  mov 64(%rsp), %r10; mov 72(%rsp), %r11\n"
        "  leave\n"
        ".cfi_def_cfa rsp, 16; .cfi_restore rbp\n"
        "  lea 8(%rsp), %rsp\n"
        ".cfi_def_cfa_offset 8\n"
        "  jz 1f\n"
        "  ret\n"
        "1: jmp *-8(%rsp)\n" //
        END (gb_thunk_keeping_registers));

/* A system call changes only rax, rcx and r11, and leaves the 128 bytes below rsp alone. */
__asm__(BEGIN (gb_thunk_for_system_call) //
        ".cfi_def_cfa rsp, 0; .cfi_register rip, rcx\n"
        "  lea -128(%rsp), %rsp\n"
        ".cfi_def_cfa_offset 128\n"
        "  push %rcx\n"
        ".cfi_def_cfa_offset 136; .cfi_offset rip, -136\n"
        "  push %rbp\n"
        ".cfi_def_cfa_offset 144; .cfi_offset rbp, -144\n"
        "  mov %rsp, %rbp\n"
        ".cfi_def_cfa_register rbp\n"
        "  sub $176, %rsp; and $-16, %rsp\n"
        "  mov %rdi, (%rsp); mov %rsi, 8(%rsp); mov %rdx, 16(%rsp); mov %r10, 24(%rsp)\n"
        "  mov %r8, 32(%rsp); mov %r9, 40(%rsp); mov %r11, 80(%rsp); mov %rcx, 96(%rsp)\n"
        "  lea 144(%rbp), %rax; mov %rax, 104(%rsp); movq $0, 120(%rsp)\n"
        "  mov (%rbp), %rax; mov %rax, 112(%rsp)\n"
        "  mov %rsp, %rdi\n"
        "  call *(%r11)\n"
        "  mov (%rsp), %rdi; mov 8(%rsp), %rsi; mov 16(%rsp), %rdx; mov 24(%rsp), %r10\n"
        "  mov 32(%rsp), %r8; mov 40(%rsp), %r9; mov 48(%rsp), %rax\n"
        "  leave\n"
        ".cfi_def_cfa rsp, 136; .cfi_restore rbp\n"
        "  pop %rcx\n"
        ".cfi_def_cfa_offset 128; .cfi_register rip, rcx\n"
        "  lea 128(%rsp), %rsp\n"
        ".cfi_def_cfa_offset 0\n"
        "  jmp *%rcx\n" //
        END (gb_thunk_for_system_call));

__asm__(BEGIN (gb_call_original) //
        "  push %rbx\n"
        ".cfi_def_cfa_offset 16; .cfi_offset rbx, -16\n"
        "  sub $80, %rsp\n"
        ".cfi_def_cfa_offset 96\n"
        "  mov %rdi, %rbx\n"
        "  mov 88(%rbx), %rdi\n"
        "  jmp 2f\n"
        "1: mov (%rdi,%rsi,8), %rax; mov %rax, (%rsp,%rsi,8)\n"
        "2: sub $1, %rsi\n"
        "  jnc 1b\n"
        "  mov 80(%rbx), %rax; mov 8(%rax), %rax; mov %rax, 64(%rsp)\n"
        "  mov (%rbx), %rdi; mov 8(%rbx), %rsi; mov 16(%rbx), %rdx; mov 24(%rbx), %rcx\n"
        "  mov 32(%rbx), %r8; mov 40(%rbx), %r9; mov 48(%rbx), %rax\n"
        "  mov 64(%rbx), %r10; mov 72(%rbx), %r11\n"
        "  call *64(%rsp)\n"
        "  mov %rax, 48(%rbx); mov %rdx, 56(%rbx)\n"
        "  add $80, %rsp\n"
        ".cfi_def_cfa_offset 16\n"
        "  pop %rbx\n"
        ".cfi_def_cfa_offset 8; .cfi_restore rbx\n"
        "  ret\n" //
        END (gb_call_original));

__asm__(BEGIN (gb_thunk_after_signal) //
        ".cfi_undefined rip\n"
        "  mov $15, %rax\n"
        "  syscall\n" //
        END (gb_thunk_after_signal));
