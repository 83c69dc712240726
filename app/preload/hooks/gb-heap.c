/* gb-heap.c: logs each block once, however allocators are layered.
 *
 * What an allocator allocates while it serves a call is held back.  The block that contains the
 * call's result is that result, and is dropped.  Others, such as the allocator's own tables or an
 * exception, are logged as the call ends.  What it frees meanwhile is logged quietly, since that
 * may be the other side of a block that was dropped.
 *
 * When sampling, every call draws for itself, nested or not.  What an inner call drew for a block
 * that is dropped has no effect, so each block has one chance.
 */
#include "preload/hooks/gb-heap.h"

#include "preload/base/gb-glibc.h"
#include "preload/hooks/gb-nesting.h"
#include "preload/log/gb-process.h"
#include "preload/log/gb-sampler.h"

#include <unwind.h>

#define MOST_HELD 4
#define LARGEST_LINKED (256 << 10) /* a larger block's first page may be untouched */
#define LOWEST_ADDRESS 65536
#define ADDRESS_LIMIT ((uintptr_t) 1 << 48)

#define PARAMETERS uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e
#define ARGUMENTS a, b, c, d, e

typedef uintptr_t (*Original) (PARAMETERS);

typedef struct
{
  uintptr_t address;
  size_t size;
  GbOp op; /* 0 if there was no room to hold it, so that it is logged already */
} Block;

static __thread struct
{
  const GbNestingMark *outer;
  unsigned n_held;
  unsigned n_logged;
  uintptr_t releasing; /* the block that the outer call ends */
  Block held[MOST_HELD + 1];
} nest;

GB_INLINE void
log_allocation (GbOp op, uintptr_t block, size_t size, const GbCaller *caller)
{
  GbThreadLog *log = gb_thread_log_enter ();

  if (log != NULL)
    {
      gb_stream_put (&log->stream, op, block, size, gb_thread_log_stack (log, caller, false));
      gb_thread_log_leave (log);
      nest.n_logged++;
    }
}

static GB_SLOW void
log_block (const Block *block, const GbCaller *caller)
{
  if (gb_wanted () & (GB_WANT_ALLOCATIONS | GB_WANT_SAMPLES))
    log_allocation (block->op, block->address, block->size, caller);
}

static GB_SLOW void
log_free_slowly (GbOp op, uintptr_t block, const GbCaller *caller)
{
  unsigned wanted = gb_wanted ();
  bool is_temporary = (wanted & GB_WANT_SAMPLE_FREES) && gb_sampler_is_newest (block);
  GbThreadLog *log;

  if (((wanted & GB_WANT_FREES) || ((wanted & GB_WANT_SAMPLE_FREES) && gb_sampler_forget (block)))
      && (log = gb_thread_log_enter ()) != NULL)
    {
      gb_stream_put (&log->stream, op, block, is_temporary,
                     caller != NULL ? gb_thread_log_stack (log, caller, false) : 0);
      gb_thread_log_leave (log);
    }
}

/* glibc takes and frees its own caches by calling its public functions. */
GB_INLINE bool
is_allocators_own (const GbHook *hook, uintptr_t ip)
{
  return ip - hook->helper < hook->helper_size;
}

static GB_SLOW void
hold (Block block, const GbCaller *caller)
{
  Block *last = &nest.held[nest.n_held > 0 ? nest.n_held - 1 : 0];

  /* A call that is nested can pass through several layers too. */
  if (nest.n_held > 0 && block.address - last->address < GB_MOST (last->size, 1))
    {
      if (last->op != 0 && last->address != block.address && gb_sampler_is_on ())
        gb_sampler_forget (last->address);
      if (last->op != 0)
        *last = block;
      return;
    }
  if (nest.n_held < MOST_HELD)
    {
      nest.held[nest.n_held++] = block;
      return;
    }
  log_block (&block, caller);
  block.op = 0;
  nest.held[MOST_HELD] = block;
  nest.n_held = MOST_HELD + 1;
}

/* For a block that has been picked.  The caller comes by value, so that other paths need not keep
 * it in memory. */
static GB_SLOW void
note_sample (uintptr_t address, size_t size, GbOp op, bool nested, GbCaller caller)
{
  Block block = { address, size, op };

  if (!(gb_wanted () & GB_WANT_SAMPLES))
    return;
  gb_sampler_remember (address);
  if (nested)
    hold (block, &caller);
  else
    log_block (&block, &caller);
}

/* True if the block was held back, so that it needs no record. */
static GB_SLOW bool
drop_held (uintptr_t address)
{
  for (unsigned i = 0; i < nest.n_held; i++)
    if (nest.held[i].address == address)
      {
        bool is_unlogged = nest.held[i].op != 0;

        if (is_unlogged && gb_sampler_is_on ())
          gb_sampler_forget (address);
        nest.held[i] = nest.held[--nest.n_held];
        nest.held[nest.n_held] = (Block){ 0 };
        return is_unlogged;
      }
  return false;
}

/* Logs the blocks that are held, other than the one behind @result.  False if that is logged. */
static GB_SLOW bool
settle (uintptr_t result, const GbCaller *caller)
{
  bool is_new = true;

  while (nest.n_held > 0)
    {
      Block block = nest.held[--nest.n_held];

      nest.held[nest.n_held] = (Block){ 0 };
      if (block.op == 0)
        is_new &= result - block.address > block.size;
      else if (result - block.address > block.size)
        log_block (&block, caller);
      else if (gb_sampler_is_on ())
        gb_sampler_forget (block.address);
    }
  return is_new;
}

GB_HIDDEN _Unwind_Reason_Code gb_heap_personality (int version, _Unwind_Action actions);

/* An exception, such as bad_alloc, is leaving a hook. */
__attribute__ ((used)) _Unwind_Reason_Code
gb_heap_personality (int version, _Unwind_Action actions)
{
  if (actions & _UA_CLEANUP_PHASE)
    {
      GbCaller caller = GB_CALLER ();

      gb_nesting_leave (&nest.outer);
      nest.releasing = 0;
      settle (0, &caller);
    }
  return _URC_CONTINUE_UNWIND;
}

/* Runs the function as the outer call, unless it is @nested in one. */
GB_INLINE uintptr_t
run (PARAMETERS, const GbHook *hook, bool nested)
{
  GbNestingMark mark;
  uintptr_t result;

  GB_WATCH_EXCEPTIONS (gb_heap_personality);
  if (!nested)
    gb_nesting_enter (&nest.outer, &mark);
  result = ((Original) hook->original) (ARGUMENTS);
  if (!nested)
    gb_nesting_leave (&nest.outer);
  return result;
}

GB_INLINE void
note_block (Block block, const GbHook *hook, bool nested, const GbCaller *caller)
{
  if (GB_UNLIKELY (nested))
    {
      if (!gb_sampler_is_on ())
        {
          if (block.address != 0 && !is_allocators_own (hook, caller->ip))
            hold (block, caller);
          return;
        }
    }
  else if (GB_UNLIKELY (nest.n_held > 0) && !settle (block.address, caller))
    return;
  else if (GB_LIKELY (block.address != 0) && GB_LIKELY (gb_wanted () & GB_WANT_ALLOCATIONS))
    {
      log_allocation (block.op, block.address, block.size, caller);
      return;
    }
  /* A call that gives no sample must draw too, or the next would take over its luck. */
  if (gb_sampler_is_on () && gb_sampler_draw (block.size) && block.address != 0
      && !is_allocators_own (hook, caller->ip))
    note_sample (block.address, block.size, block.op, nested, *caller);
}

GB_INLINE size_t
get_size (const uintptr_t arguments[5], const GbSignature *signature)
{
  size_t size = arguments[signature->size];

  if (signature->count != GB_NO_ARGUMENT
      && __builtin_mul_overflow (size, arguments[signature->count], &size))
    return SIZE_MAX;
  return size;
}

/* A link to the next free block would hold that one, if the program never writes over it.  A
 * pattern that the allocator was asked to fill blocks with is no address, and stays.  So does
 * whatever a layer has written into a block that it took from another. */
GB_INLINE void
cut_links (uintptr_t block, size_t size, const GbHook *hook)
{
  uintptr_t *words = (uintptr_t *) block;

  if (hook->n_links == 0 || block == 0 || size - sizeof *words > LARGEST_LINKED || nest.n_held > 0)
    return;
  if (words[0] - LOWEST_ADDRESS < ADDRESS_LIMIT)
    words[0] = 0;
  if (hook->n_links > 1 && size >= 2 * sizeof *words && words[1] - LOWEST_ADDRESS < ADDRESS_LIMIT)
    words[1] = 0;
}

static GB_SLOW uintptr_t
allocate_plainly (PARAMETERS, const GbHook *hook)
{
  bool nested = gb_nesting_is_inside (nest.outer);
  uintptr_t block = run (ARGUMENTS, hook, nested);
  GbCaller caller = GB_CALLER ();

  cut_links (block, a, hook);
  note_block ((Block){ block, a, hook->signature.number }, hook, nested, &caller);
  return block;
}

static GB_SLOW uintptr_t
allocate (PARAMETERS, const GbHook *hook)
{
  const GbSignature *signature = &hook->signature;
  bool nested = gb_nesting_is_inside (nest.outer);
  uintptr_t result = run (ARGUMENTS, hook, nested);
  Block block = { result, 0, signature->number };
  GbCaller caller = GB_CALLER ();

  if (signature->role == GB_ROLE_ALLOCATE_INTO)
    block.address = (int) result == 0 ? *(uintptr_t *) a : 0;
  if (signature->role != GB_ROLE_DUPLICATE)
    block.size = get_size ((uintptr_t[]){ ARGUMENTS }, signature);
  else if (result != 0)
    block.size = strlen ((const char *) result) + 1;
  cut_links (block.address, block.size, hook);
  note_block (block, hook, nested, &caller);
  return result;
}

static GB_SLOW uintptr_t
release_inside (PARAMETERS, const GbHook *hook)
{
  if (!drop_held (a) && a != nest.releasing)
    log_free_slowly (GB_OP_RELEASE, a, NULL);
  return ((Original) hook->original) (ARGUMENTS);
}

static GB_SLOW uintptr_t
release (PARAMETERS, const GbHook *hook)
{
  GbCaller caller = GB_CALLER ();
  unsigned wanted;
  GbThreadLog *log;
  uintptr_t result;

  if (GB_UNLIKELY (a == 0))
    return ((Original) hook->original) (ARGUMENTS);
  if (gb_nesting_is_inside (nest.outer) || GB_UNLIKELY (is_allocators_own (hook, caller.ip)))
    return release_inside (ARGUMENTS, hook);

  wanted = gb_wanted ();
  if (GB_UNLIKELY (wanted & GB_WANT_FREE_STACKS))
    log_free_slowly (hook->signature.number, a, &(GbCaller){ caller.ip, caller.sp, caller.bp });
  else if (GB_LIKELY (wanted & GB_WANT_FREES) && (log = gb_thread_log_enter ()) != NULL)
    {
      gb_stream_put (&log->stream, hook->signature.number, a, 0, 0);
      gb_thread_log_leave (log);
    }
  else if (wanted & GB_WANT_SAMPLE_FREES)
    log_free_slowly (hook->signature.number, a,
                     wanted & GB_WANT_SAMPLE_FREE_STACKS
                         ? &(GbCaller){ caller.ip, caller.sp, caller.bp }
                         : NULL);
  /* glibc's has no other allocator behind it. */
  if (hook->helper_size != 0)
    return ((Original) hook->original) (ARGUMENTS);

  nest.releasing = a;
  result = run (ARGUMENTS, hook, false);
  nest.releasing = 0;
  if (GB_UNLIKELY (nest.n_held > 0))
    settle (0, &(GbCaller){ caller.ip, caller.sp, caller.bp });
  return result;
}

/* One call that ends a block and may start another. */
typedef struct
{
  uintptr_t old;
  Block block;
  bool ends_old;
  uintptr_t result;
  bool is_temporary; /* when sampling */
} Move;

GB_INLINE void
run_move (Move *move, PARAMETERS, const GbHook *hook, bool nested)
{
  GbHookRole role = hook->signature.role;

  if (!nested)
    nest.releasing = move->old;
  move->block.address = move->result = run (ARGUMENTS, hook, nested);
  if (!nested)
    nest.releasing = 0;
  if (GB_UNLIKELY (role == GB_ROLE_RESIZE))
    move->block.address = move->result >= move->block.size ? move->old : 0;
  move->ends_old = move->block.address != 0 || role == GB_ROLE_REALLOCATE_OR_FREE
                   || (role == GB_ROLE_REALLOCATE && move->block.size == 0);
}

/* Another thread may be given the old block before the function returns, so its release needs an
 * earlier stamp, although only the result tells whether there was one.  The log stays busy
 * meanwhile, which sends the allocator's own calls to another and keeps this one in order. */
GB_INLINE void
move_logged (Move *move, PARAMETERS, const GbHook *hook, bool nested, const GbCaller *caller,
             unsigned wanted)
{
  bool alone = gb_glibc_is_single_threaded ();
  bool starts = !nested && (wanted & GB_WANT_ALLOCATIONS);
  uint32_t stack = 0;
  uint64_t stamp = 0;
  GbThreadLog *log;

  if (alone)
    run_move (move, ARGUMENTS, hook, nested);
  if ((log = wanted & GB_WANT_FREES ? gb_thread_log_enter () : NULL) != NULL)
    {
      stack = starts || (!nested && (wanted & GB_WANT_FREE_STACKS))
                  ? gb_thread_log_stack (log, caller, false)
                  : 0;
      stamp = alone ? gb_stream_stamp (&log->stream) : gb_thread_log_hold (log);
    }
  if (!alone)
    run_move (move, ARGUMENTS, hook, nested);
  if (GB_UNLIKELY (!nested && nest.n_held > 0))
    starts &= settle (move->block.address, caller);
  if (log == NULL)
    return;
  if (move->ends_old && gb_stream_reserve (&log->stream, 2 * GB_RECORD_ROOM))
    {
      uintptr_t block = move->block.address;

      gb_stream_write (&log->stream, block != 0 || nested ? GB_OP_RELEASE : GB_OP_REALLOC_TO_ZERO,
                       stamp, move->old, move->is_temporary,
                       wanted & GB_WANT_FREE_STACKS ? stack : 0);
      if (block != 0 && starts)
        gb_stream_write (&log->stream, GB_OP_REALLOC,
                         alone || block == move->old ? stamp : gb_stream_stamp (&log->stream),
                         block, move->block.size, stack);
      gb_stream_publish (&log->stream);
    }
  if (!alone || !move->ends_old)
    gb_stream_let_go (&log->stream);
  gb_thread_log_leave (log);
}

/* The old block ends if it was a sample, and the new one draws afresh. */
static GB_SLOW uintptr_t
move_sample (Move move, PARAMETERS, const GbHook *hook, bool nested, GbCaller caller)
{
  move.is_temporary = gb_sampler_is_newest (move.old);
  if (!gb_sampler_forget (move.old))
    run_move (&move, ARGUMENTS, hook, nested);
  else
    {
      move_logged (&move, ARGUMENTS, hook, nested, &caller,
                   GB_WANT_FREES
                       | (gb_wanted () & GB_WANT_SAMPLE_FREE_STACKS ? GB_WANT_FREE_STACKS : 0));
      if (!move.ends_old)
        gb_sampler_remember (move.old);
    }
  note_block (move.block, hook, nested, &caller);
  return move.result;
}

static bool
is_held (uintptr_t address)
{
  for (unsigned i = 0; i < nest.n_held; i++)
    if (nest.held[i].address == address && nest.held[i].op != 0)
      return true;
  return false;
}

static GB_SLOW uintptr_t
reallocate (PARAMETERS, const GbHook *hook)
{
  const uintptr_t arguments[] = { ARGUMENTS };
  Move move = { arguments[hook->signature.address],
                { 0, get_size (arguments, &hook->signature), GB_OP_REALLOC } };
  bool nested = gb_nesting_is_inside (nest.outer);
  GbCaller caller = GB_CALLER ();
  unsigned wanted = gb_wanted ();

  if (move.old == 0 || (nested && (move.old == nest.releasing || is_held (move.old))))
    {
      run_move (&move, ARGUMENTS, hook, nested);
      if (move.old != 0 && move.ends_old)
        drop_held (move.old);
    }
  else if (GB_LIKELY (!(wanted & GB_WANT_SAMPLE_FREES)))
    move_logged (&move, ARGUMENTS, hook, nested, &caller, wanted);
  else if (gb_sampler_skip_free (move.old))
    {
      run_move (&move, ARGUMENTS, hook, nested);
      move.old = 0;
    }
  else
    return move_sample (move, ARGUMENTS, hook, nested, caller);
  if (move.old == 0 || nested)
    note_block (move.block, hook, nested, &caller);
  return move.result;
}

/* ---- Sampling: nearly every call is counted, and then passed on with the least work. */

static GB_SLOW uintptr_t
pass_as_outer (PARAMETERS, const GbHook *hook)
{
  uintptr_t result = run (ARGUMENTS, hook, false);

  if (GB_UNLIKELY (nest.n_held > 0))
    {
      GbCaller caller = GB_CALLER ();

      settle (result, &caller);
    }
  return result;
}

static GB_SLOW uintptr_t
pass_if_inside (PARAMETERS, const GbHook *hook)
{
  if (gb_nesting_is_inside (nest.outer))
    return ((Original) hook->original) (ARGUMENTS);
  return pass_as_outer (ARGUMENTS, hook);
}

/* For a call that could not be skipped.  It draws first, or an inner call would take its luck. */
static GB_SLOW uintptr_t
draw_and_run (PARAMETERS, const GbHook *hook)
{
  size_t size = get_size ((uintptr_t[]){ ARGUMENTS }, &hook->signature);
  bool is_picked = gb_sampler_draw_slowly (size), nested = gb_nesting_is_inside (nest.outer);
  uintptr_t block = run (ARGUMENTS, hook, nested);
  GbCaller caller = GB_CALLER ();

  if ((nested || settle (block, &caller)) && is_picked && block != 0
      && !is_allocators_own (hook, caller.ip))
    note_sample (block, size, hook->signature.number, nested, caller);
  return block;
}

/* A hook can outlast its recording, and the next may be exact: then it goes to @exactly. */
GB_INLINE uintptr_t
count_and_pass (PARAMETERS, const GbHook *hook, size_t size, GbHeapHandler exactly)
{
  if (GB_UNLIKELY (!gb_sampler_skip (size)))
    return (gb_sampler.interval != 0 ? draw_and_run : exactly) (ARGUMENTS, hook);
  if (GB_UNLIKELY (nest.outer != NULL))
    return pass_if_inside (ARGUMENTS, hook);
  return pass_as_outer (ARGUMENTS, hook);
}

/* This leaves no frame behind, so a call from the function to another hook would not seem nested.
 */
static uintptr_t
allocate_innermost (PARAMETERS, const GbHook *hook)
{
  if (gb_sampler_skip (a))
    return ((Original) hook->original) (ARGUMENTS);
  return count_and_pass (ARGUMENTS, hook, a, allocate_plainly);
}

static uintptr_t
allocate_first (PARAMETERS, const GbHook *hook)
{
  return count_and_pass (ARGUMENTS, hook, a, allocate_plainly);
}

static uintptr_t
allocate_second (PARAMETERS, const GbHook *hook)
{
  return count_and_pass (ARGUMENTS, hook, b, allocate);
}

static uintptr_t
allocate_product (PARAMETERS, const GbHook *hook)
{
  if (GB_UNLIKELY ((a | b) >> 32 != 0))
    return allocate (ARGUMENTS, hook);
  return count_and_pass (ARGUMENTS, hook, a * b, allocate);
}

static uintptr_t
reallocate_first (PARAMETERS, const GbHook *hook)
{
  if (!gb_sampler_skip_free (a))
    return reallocate (ARGUMENTS, hook);
  return count_and_pass (ARGUMENTS, hook, b, reallocate);
}

static uintptr_t
reallocate_second (PARAMETERS, const GbHook *hook)
{
  if (!gb_sampler_skip_free (b))
    return reallocate (ARGUMENTS, hook);
  return count_and_pass (ARGUMENTS, hook, c, reallocate);
}

static uintptr_t
release_or_skip (PARAMETERS, const GbHook *hook)
{
  if (gb_sampler_skip_free (a))
    return ((Original) hook->original) (ARGUMENTS);
  return release (ARGUMENTS, hook);
}

/* NULL for a rare shape of call. */
static GbHeapHandler
choose_sampling_stand_in (const GbHookSite *site)
{
  const GbSignature *it = &site->signature;

  if (it->role == GB_ROLE_FREE)
    return release_or_skip;
  if (it->count != GB_NO_ARGUMENT)
    return it->role == GB_ROLE_ALLOCATE && it->count == 0 && it->size == 1 ? allocate_product
                                                                           : NULL;
  if (it->role == GB_ROLE_ALLOCATE && it->size == 0)
    return site->is_innermost ? allocate_innermost : allocate_first;
  if (it->role == GB_ROLE_ALLOCATE && it->size == 1)
    return allocate_second;
  if (it->role == GB_ROLE_REALLOCATE && it->size == it->address + 1 && it->address <= 1)
    return it->address == 0 ? reallocate_first : reallocate_second;
  return NULL;
}

GbHeapHandler
gb_heap_choose_stand_in (const GbHookSite *site)
{
  const GbSignature *signature = &site->signature;
  GbHeapHandler sampling = gb_sampler_is_on () ? choose_sampling_stand_in (site) : NULL;

  if (sampling != NULL)
    return sampling;
  switch (signature->role)
    {
    case GB_ROLE_ALLOCATE:
      return signature->size == 0 && signature->count == GB_NO_ARGUMENT ? allocate_plainly
                                                                        : allocate;
    case GB_ROLE_ALLOCATE_INTO:
    case GB_ROLE_DUPLICATE:
      return allocate;
    case GB_ROLE_REALLOCATE:
    case GB_ROLE_REALLOCATE_OR_FREE:
    case GB_ROLE_EXPAND:
    case GB_ROLE_RESIZE:
      return reallocate;
    case GB_ROLE_FREE:
      return release;
    default:
      return NULL;
    }
}

bool
gb_heap_is_serving (void)
{
  return gb_nesting_is_inside (nest.outer);
}

unsigned
gb_heap_count_logged (void)
{
  return nest.n_logged;
}

static __thread const GbHookedCall *wide_call;

static uintptr_t
add_sixth (PARAMETERS)
{
  return ((uintptr_t (*) (PARAMETERS, uintptr_t)) wide_call->hook->original) (
      ARGUMENTS, wide_call->arguments[5]);
}

static GB_SLOW uintptr_t
handle_six (const GbHookedCall *call)
{
  const GbHookedCall *interrupted = wide_call;
  const uintptr_t *it = call->arguments;
  GbHook hook = *call->hook;
  uintptr_t result;

  hook.original = (uintptr_t) add_sixth;
  wide_call = call;
  result = hook.stand_in (it[0], it[1], it[2], it[3], it[4], &hook);
  wide_call = interrupted;
  return result;
}

bool
gb_heap_handle (GbHookedCall *call)
{
  const uintptr_t *it = call->arguments;
  uintptr_t result = gb_signature_may_have_six (&call->hook->signature)
                         ? handle_six (call)
                         : call->hook->stand_in (it[0], it[1], it[2], it[3], it[4], call->hook);

  if (call->hook->signature.role != GB_ROLE_FREE)
    call->result = result;
  return true;
}

void
gb_heap_release_quietly (uintptr_t block)
{
  log_free_slowly (GB_OP_RELEASE, block, NULL);
}
