/* gb-thunks.c: the thunks that need no code to be written, for binding by name. */
#include "preload/arch/gb-thunks.h"

typedef uintptr_t (*Function) (uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t,
                               uintptr_t);

static GbHook hooks[256];
static uint32_t n_hooks;

static GB_SLOW uintptr_t
dispatch (GbHookedCall *call)
{
  if (!call->hook->handle (call))
    gb_call_original (call, 1);
  return call->result;
}

#define DEFINE(n)                                                                                  \
  static uintptr_t thunk_##n (uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e,     \
                              uintptr_t f, uintptr_t g)                                            \
  {                                                                                                \
    GbHookedCall call = {                                                                          \
      { a, b, c, d, e, f }, .hook = &hooks[n], .stacked = &g, .caller = GB_CALLER ()               \
    };                                                                                             \
                                                                                                   \
    return dispatch (&call);                                                                       \
  }

#define NAME(n) thunk_##n,
#define FOUR(X, n) X (n##0) X (n##1) X (n##2) X (n##3)
#define EIGHT(X, n) FOUR (X, n) X (n##4) X (n##5) X (n##6) X (n##7)
#define THIRTY_TWO(X, n, a, b, c, d) EIGHT (X, n##a) EIGHT (X, n##b) EIGHT (X, n##c) EIGHT (X, n##d)
#define SIXTY_FOUR(X, n) THIRTY_TWO (X, n, 0, 1, 2, 3) THIRTY_TWO (X, n, 4, 5, 6, 7)

/* The numbers are octal. */
#define ALL(X) SIXTY_FOUR (X, 00) SIXTY_FOUR (X, 01) SIXTY_FOUR (X, 02) SIXTY_FOUR (X, 03)

ALL (DEFINE)

uintptr_t
gb_thunk_take (const GbHook *hook)
{
  static const Function thunks[GB_COUNT (hooks)] = { ALL (NAME) };

  if (n_hooks == GB_COUNT (hooks))
    return 0;
  hooks[n_hooks] = *hook;
  return (uintptr_t) thunks[n_hooks++];
}

#ifndef __x86_64__

void
gb_call_original (GbHookedCall *call, size_t n_stacked)
{
  const uintptr_t *it = call->arguments;

  call->result = ((Function) call->hook->original) (it[0], it[1], it[2], it[3], it[4], it[5],
                                                    n_stacked > 0 ? call->stacked[0] : 0);
}

#endif
