/* gb-custom.c: a program's own allocators: those that it reports through goldbar.h or
 * heaptrack_api.h, and those whose functions are hooked.  goldbar.h's marks come here too. */
#include "preload/hooks/gb-custom.h"

#include "preload/hooks/gb-nesting.h"
#include "preload/log/gb-process.h"

#include <unwind.h>

#define MOST_STACKED 8

/* goldbar.h looks this up by name.  Its arguments and the numbers of its calls never change. */
GB_EXPORT void goldbar_hook_v1 (int call, uint16_t allocator, uintptr_t address, size_t size,
                                uint64_t metadata);
GB_EXPORT void heaptrack_malloc (uintptr_t block, size_t size);
GB_EXPORT void heaptrack_realloc (uintptr_t old, size_t size, uintptr_t block);
GB_EXPORT void heaptrack_free (uintptr_t block);

enum
{
  CALL_ALLOC,
  CALL_FREE,
  CALL_NAME,
  CALL_MARK,
  CALL_SNAPSHOT,
};

/* An allocator's functions may call each other. */
static __thread const GbNestingMark *outers[GB_MAX_NAMED_ALLOCATORS];

static void
log_custom (GbOp op, GbCustomRecord record, uintptr_t address, size_t size, const GbCaller *caller)
{
  unsigned needed = op == GB_OP_CUSTOM_ALLOC ? GB_WANT_CUSTOM_ALLOCATIONS : GB_WANT_CUSTOM_FREES;
  GbThreadLog *log;
  uint32_t stack;

  if (!(gb_wanted () & needed) || (log = gb_thread_log_enter ()) == NULL)
    return;
  stack = gb_thread_log_stack (log, caller, false);
  gb_stream_put_long (&log->stream, op, gb_stream_stamp (&log->stream), address, size, stack,
                      &record, sizeof record);
  gb_thread_log_leave (log);
}

void
goldbar_hook_v1 (int call, uint16_t allocator, uintptr_t address, size_t size, uint64_t metadata)
{
  const char *name = address != 0 ? (const char *) address : "";
  GbCaller caller = GB_CALLER ();

  if (call == CALL_ALLOC || call == CALL_FREE)
    log_custom (call == CALL_ALLOC ? GB_OP_CUSTOM_ALLOC : GB_OP_CUSTOM_FREE,
                (GbCustomRecord){ metadata, allocator }, address, size, &caller);
  else if (call == CALL_NAME && gb_wanted () != 0)
    gb_log_text (GB_OP_ALLOCATOR_NAME, allocator, 0, name);
  else if ((call == CALL_MARK || call == CALL_SNAPSHOT) && (gb_wanted () & GB_WANT_MARKS))
    {
      gb_log_text (GB_OP_MARK, 0, 0, name);
      if (call == CALL_SNAPSHOT && (gb_link.flags & GB_CAPTURE_SNAPSHOTS))
        gb_process_ask (GB_PETITION_SNAPSHOT, name, NULL);
    }
}

GB_INLINE void
log_for_heaptrack (GbOp op, uintptr_t block, size_t size)
{
  GbCaller caller = GB_CALLER ();

  if (block != 0)
    log_custom (op, (GbCustomRecord){ 0, GB_HEAPTRACK_ALLOCATOR }, block, size, &caller);
}

void
heaptrack_malloc (uintptr_t block, size_t size)
{
  log_for_heaptrack (GB_OP_CUSTOM_ALLOC, block, size);
}

void
heaptrack_realloc (uintptr_t old, size_t size, uintptr_t block)
{
  if (block != 0 || size == 0)
    log_for_heaptrack (GB_OP_CUSTOM_FREE, old, 0);
  log_for_heaptrack (GB_OP_CUSTOM_ALLOC, block, size);
}

void
heaptrack_free (uintptr_t block)
{
  log_for_heaptrack (GB_OP_CUSTOM_FREE, block, 0);
}

GB_HIDDEN _Unwind_Reason_Code gb_custom_personality (int version, _Unwind_Action actions);

/* An exception is leaving the innermost hook, whose mark is the lowest. */
__attribute__ ((used)) _Unwind_Reason_Code
gb_custom_personality (int version, _Unwind_Action actions)
{
  const GbNestingMark **lowest = &outers[0];

  for (size_t i = 0; i < GB_COUNT (outers); i++)
    if ((uintptr_t) outers[i] - 1 < (uintptr_t) *lowest - 1)
      lowest = &outers[i];
  if (actions & _UA_CLEANUP_PHASE)
    gb_nesting_leave (lowest);
  return _URC_CONTINUE_UNWIND;
}

static uintptr_t
get_argument (const GbHookedCall *call, int place, uintptr_t otherwise)
{
  if (place == GB_NO_ARGUMENT)
    return otherwise;
  return place < 6 ? call->arguments[place] : call->stacked[place - 6];
}

/* The function may take more arguments than were named, so all that can be are passed on. */
static size_t
count_stacked (const GbHookedCall *call)
{
  uintptr_t start = (uintptr_t) call->stacked, size = MOST_STACKED * sizeof (uintptr_t);
  uintptr_t in_page = 4096 - (start - 1) % 4096 - 1;
  const GbThreadLog *log = gb_thread_epoch == gb_log_epoch ? gb_thread_logs[0] : NULL;

  if (in_page >= size
      || (log != NULL && start + size - log->unwinder.own.low < log->unwinder.own.span)
      || gb_readable (start, size))
    return MOST_STACKED;
  return in_page / sizeof (uintptr_t);
}

static GB_SLOW void
run (GbHookedCall *call, const GbNestingMark **outer)
{
  GbNestingMark mark;

  GB_WATCH_EXCEPTIONS (gb_custom_personality);
  gb_nesting_enter (outer, &mark);
  gb_call_original (call, count_stacked (call));
  gb_nesting_leave (outer);
}

/* As for the heap, the old block's end is stamped before the call that may bring it about. */
static void
reallocate (GbHookedCall *call, const GbNestingMark **outer, uintptr_t old, size_t size)
{
  GbCustomRecord record = { 0, call->hook->signature.number };
  GbThreadLog *log = gb_wanted () & GB_WANT_CUSTOM_FREES ? gb_thread_log_enter () : NULL;
  uint32_t stack = log != NULL ? gb_thread_log_stack (log, &call->caller, false) : 0;
  uint64_t stamp = log != NULL ? gb_thread_log_hold (log) : 0;

  run (call, outer);
  if (log == NULL)
    return;
  if (call->result != 0 || size == 0)
    gb_stream_put_long (&log->stream, GB_OP_CUSTOM_FREE, stamp, old, 0, stack, &record,
                        sizeof record);
  gb_stream_let_go (&log->stream);
  gb_thread_log_leave (log);
}

bool
gb_custom_handle (GbHookedCall *call)
{
  const GbSignature *signature = &call->hook->signature;
  const GbNestingMark **outer =
      &outers[(signature->number - GB_HEAPTRACK_ALLOCATOR - 1) % GB_MAX_NAMED_ALLOCATORS];
  GbCustomRecord record = { 0, signature->number };
  uintptr_t old = get_argument (call, signature->address, 0);
  size_t size = get_argument (call, signature->size, 0) * get_argument (call, signature->count, 1);

  if (gb_nesting_is_inside (*outer) || gb_wanted () == 0)
    return false;
  if (signature->role == GB_ROLE_CUSTOM_FREE && old != 0)
    log_custom (GB_OP_CUSTOM_FREE, record, old, size, &call->caller);
  if (signature->role == GB_ROLE_CUSTOM_REALLOCATE && old != 0)
    reallocate (call, outer, old, size);
  else
    run (call, outer);
  if (signature->role != GB_ROLE_CUSTOM_FREE && call->result != 0)
    log_custom (GB_OP_CUSTOM_ALLOC, record, call->result, size, &call->caller);
  return true;
}
