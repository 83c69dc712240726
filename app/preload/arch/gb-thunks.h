/* gb-thunks.h: how a call that was meant for a hooked function reaches its handler. */
#pragma once

#include "capture/gb-hook-plan.h"
#include "preload/arch/gb-arch.h"

#pragma GCC visibility push(hidden)

typedef struct GbHook GbHook;

/* What the program finds here after the handler is what it finds in its registers. */
typedef struct
{
  uintptr_t arguments[6];
  uintptr_t result;
  uintptr_t second_result;
  uintptr_t others[2];
  const GbHook *hook;
  const uintptr_t *stacked; /* the further arguments */
  GbCaller caller;
  uintptr_t has_kept;
  uintptr_t kept[5]; /* the other registers that a function must keep, for reading only */
} GbHookedCall;

/* Returns true if it has made the call, or false to have the function entered as if unhooked. */
typedef bool (*GbHookHandler) (GbHookedCall *call);

/* The heap's handlers stand in for their functions, and pass on five arguments. */
typedef uintptr_t (*GbHeapHandler) (uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e,
                                    const GbHook *hook);

/* It never changes. */
struct GbHook
{
  GbHookHandler handle;
  uintptr_t original; /* runs the function */
  GbHeapHandler stand_in;
  uintptr_t helper;
  uintptr_t helper_size;
  GbSignature signature;
  uint8_t n_links;
  char name[GB_HOOK_NAME_SIZE];
};

/* Calls the function with @call's arguments, @n_stacked of them from the stack (at most 8), and
 * leaves its results in @call. */
void gb_call_original (GbHookedCall *call, size_t n_stacked);

/* A function that hands its calls to a copy of @hook; 0 if none is left. */
uintptr_t gb_thunk_take (const GbHook *hook);

#ifdef __x86_64__
/* Jump here with a GbHook's address pushed.  It keeps every register but the results, since a
 * compiler may know that the function does. */
void gb_thunk_keeping_registers (void);

/* Jump here in place of a system call, with a GbHook's address in r11 and where to go on in rcx.
 * The handler must make the call. */
void gb_thunk_for_system_call (void);

/* Where a signal handler returns to. */
void gb_thunk_after_signal (void);
#endif

#pragma GCC visibility pop
