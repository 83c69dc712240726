/* gb-unseen.c: logs such blocks where the allocator can list them, and otherwise a notice. */
#include "preload/hooks/gb-unseen.h"

#include "preload/hooks/gb-heap.h"
#include "preload/log/gb-process.h"
#include "preload/log/gb-sampler.h"

#define LONGEST_HEADER 4096 /* that a wrapper puts before its block */

/* Calls a function of up to eight arguments.  True if it got its result from the heap.  When
 * sampling, a call that gave no sample shows only in the countdown. */
static bool
call_and_watch (GbHookedCall *call)
{
  unsigned n_logged = gb_heap_count_logged ();
  uint64_t left = gb_thread_sampler.left;

  gb_call_original (call, 2);
  if (gb_sampler_is_on () && gb_thread_sampler.left != left)
    return true;
  return gb_heap_count_logged () != n_logged
         && call->result - gb_thread_logs[0]->stream.address <= LONGEST_HEADER;
}

/* One that serves a hooked function hides nothing.  Nor does one that calls such a function through
 * a pointer, which only running it shows.  A process tells of the first other that it calls. */
bool
gb_unseen_handle_stranger (GbHookedCall *call)
{
  static uint64_t told;
  bool may_wrap = call->hook->signature.number == GB_NOTICE_STRANGER;

  if (gb_heap_is_serving () || !(gb_wanted () & (GB_WANT_ALLOCATIONS | GB_WANT_SAMPLES))
      || gb_load (&told) == gb_link.invitation.cookie + gb_link.number)
    return false;
  if (may_wrap && call_and_watch (call))
    return true;
  gb_store (&told, gb_link.invitation.cookie + gb_link.number);
  gb_log_text (GB_OP_NOTICE, call->hook->signature.number, 0, call->hook->name);
  return may_wrap;
}

static bool
release_visited (const void *heap, const void *area, void *block, size_t size, void *data)
{
  uintptr_t start = (uintptr_t) block, last = 0;

  /* An aligned block starts further in. */
  for (size_t alignment = 1; block != NULL && alignment <= size; alignment *= 2)
    if (((start + alignment - 1) & -alignment) != last)
      gb_heap_release_quietly (last = (start + alignment - 1) & -alignment);
  return true;
}

static bool
is_request (const GbHookedCall *call, const char *request)
{
  int (*translate) (const char *, size_t *, size_t *) = (void *) call->hook->helper;
  const char *name = (const char *) call->arguments[0];
  const size_t *given = (const size_t *) call->arguments[0];
  size_t wanted[3], n = GB_COUNT (wanted), before = strlen ("arena.");

  /* These requests read and write nothing. */
  if (call->hook->signature.number == GB_DESTROYER_MALLCTL)
    return call->arguments[1] == 0 && call->arguments[3] == 0
           && strncmp (name, request, before) == 0
           && strcmp (name + before + strspn (name + before, "0123456789"), request + before + 1)
                  == 0;
  return call->arguments[1] == n && call->arguments[2] == 0 && call->arguments[4] == 0
         && translate (request, wanted, &n) == 0 && given[0] == wanted[0] && given[2] == wanted[2];
}

/* jemalloc cannot list an arena's blocks. */
static bool
handle_mallctl (GbHookedCall *call)
{
  bool resets = is_request (call, "arena.0.reset");

  if (!resets && !is_request (call, "arena.0.destroy"))
    return false;
  gb_call_original (call, 0);
  if ((int) call->result == 0)
    gb_log_text (GB_OP_NOTICE, GB_NOTICE_UNSEEN_FREES, 0,
                 resets ? "arena.N.reset" : "arena.N.destroy");
  return true;
}

bool
gb_unseen_handle_destroy (GbHookedCall *call)
{
  bool (*visit) (uintptr_t, bool, __typeof__ (release_visited) *, void *) =
      (void *) call->hook->helper;

  if (call->arguments[0] == 0 || !(gb_wanted () & (GB_WANT_FREES | GB_WANT_SAMPLE_FREES)))
    return false;
  if (call->hook->signature.number == GB_DESTROYER_MI_HEAP)
    visit (call->arguments[0], true, release_visited, NULL);
  else if (call->hook->signature.number == GB_DESTROYER_MI_UNLISTED)
    gb_log_text (GB_OP_NOTICE, GB_NOTICE_UNSEEN_FREES, 0, "mi_heap_destroy");
  else
    return handle_mallctl (call);
  return false;
}
