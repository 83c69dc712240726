/* gb-arch.h: what differs between processors.  Only x86-64 has its code patched. */
#pragma once

#include "preload/base/gb-base.h"

/* The registers of the code that called a hook. */
typedef struct
{
  uintptr_t ip;
  uintptr_t sp;
  uintptr_t bp;
} GbCaller;

/* Only for the body of a function that the program's code reaches, or what is inlined there. */
#define GB_CALLER()                                                                                \
  ((GbCaller){ (uintptr_t) __builtin_return_address (0),                                           \
               (uintptr_t) __builtin_frame_address (0) + 16,                                       \
               *(uintptr_t *) __builtin_frame_address (0) })

/* Has the C++ run-time call @personality when an exception passes through this function. */
#define GB_WATCH_EXCEPTIONS(personality) __asm__(".cfi_personality 0x1b, " #personality)

#if defined(__x86_64__)

#define GB_LARGEST_PAGE 4096

GB_INLINE long
gb_arch_system_call (long number, const long arguments[6])
{
  register long r10 __asm__("r10") = arguments[3];
  register long r8 __asm__("r8") = arguments[4];
  register long r9 __asm__("r9") = arguments[5];
  long result;

  __asm__ volatile("syscall"
                   : "=a"(result)
                   : "a"(number), "D"(arguments[0]), "S"(arguments[1]), "d"(arguments[2]), "r"(r10),
                     "r"(r8), "r"(r9)
                   : "rcx", "r11", "memory");
  return result;
}

#define gb_arch_relax() __builtin_ia32_pause ()

/* Runs a statement that may use the SSE registers. */
#define GB_KEEPING_VECTORS(statement)                                                              \
  do                                                                                               \
    {                                                                                              \
      _Alignas(16) uint8_t vectors_[512];                                                          \
                                                                                                   \
      __asm__ volatile("fxsave64 %0" : "=m"(vectors_) : : "memory");                               \
      statement;                                                                                   \
      __asm__ volatile("fxrstor64 %0" : : "m"(vectors_) : "memory");                               \
    }                                                                                              \
  while (0)

#elif defined(__aarch64__)

#define GB_LARGEST_PAGE 65536

GB_INLINE long
gb_arch_system_call (long number, const long arguments[6])
{
  register long x8 __asm__("x8") = number;
  register long x0 __asm__("x0") = arguments[0];
  register long x1 __asm__("x1") = arguments[1];
  register long x2 __asm__("x2") = arguments[2];
  register long x3 __asm__("x3") = arguments[3];
  register long x4 __asm__("x4") = arguments[4];
  register long x5 __asm__("x5") = arguments[5];

  __asm__ volatile("svc 0"
                   : "+r"(x0)
                   : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
                   : "memory");
  return x0;
}

#define gb_arch_relax() __asm__ volatile("yield")
#define GB_KEEPING_VECTORS(statement) statement

#else
#error "Recording needs x86-64 or AArch64"
#endif
