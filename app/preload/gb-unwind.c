/* gb-unwind.c: turns a caller's registers into the number of its stack.
 *
 * On x86-64 a step is one look-up in a table of rules.  Unwinding stops early at a frame that the
 * stream's last stack had too, once the return addresses above it are seen to be unchanged.  That
 * check reads just the words that a full unwinding would, in the same order.
 *
 * A stack is known by a 64-bit hash of its addresses, and its number is its place in a table of
 * hashes.  Both tables are only caches, kept small enough to stay in the processor's: a stack that
 * was pushed out is logged again.
 */
#include "preload/gb-preload.h"

#include <ucontext.h>

#define LARGEST_FRAME ((uintptr_t) 1 << 30)

GB_INLINE uint64_t
mix (uint64_t hash, uintptr_t ip)
{
  hash = (hash ^ ip) * 0x9fb21c651e98df25u;
  return hash ^ (hash >> 29);
}

/* Keeps the outermost @kept frames, and puts @n fresh ones, given innermost first, inside them. */
GB_INLINE void
push_frames (GbStream *self, int kept, int n)
{
  uint64_t hash = kept > 0 ? self->frames[kept - 1].hash : 0x243f6a8885a308d3u;
  int n_simple = self->n_simple < kept ? self->n_simple : kept;
  int depth = kept;

  while (n-- > 0)
    {
      const GbFrame *fresh = &self->fresh[n];

      hash = mix (hash, fresh->ip);
      n_simple += n_simple == depth && fresh->rule.kind == (depth > 0 ? GB_RULE_SP : GB_RULE_END);
      self->frames[depth++] = (GbFrame){ fresh->ip, fresh->sp, fresh->rule, hash };
    }
  self->n_simple = n_simple;
  self->depth = depth;
}

/* Makes the stack of @n fresh frames, which the next unwinding cannot build on. */
static void
replace_frames (GbStream *self, int n, bool cut)
{
  if (cut)
    self->frames[0] = (GbFrame){ .ip = GB_FRAME_CUT, .hash = mix (0, GB_FRAME_CUT) };
  self->n_simple = 0;
  push_frames (self, cut, n);
  self->n_simple = -1;
}

/* Finds @caller in libunwind's stack: the number of frames from there on, which start at *@first.
 */
static int
ask_libunwind (GbStream *self, const GbCaller *caller, void ***first)
{
  int n = gb_libunwind_backtrace (self->addresses, GB_COUNT (self->addresses));
  int skip = 0;

  while (skip < n && (uintptr_t) self->addresses[skip] != caller->ip)
    skip++;
  *first = self->addresses + skip;
  return n - skip;
}

/* @n_known fresh frames are the answer if libunwind has no better one. */
static void
unwind_slowly (GbStream *self, const GbCaller *caller, int n_known)
{
  void **addresses;
  int n = ask_libunwind (self, caller, &addresses);
  bool cut = n > GB_KEPT_FRAMES;

  n = cut ? GB_KEPT_FRAMES : n;
  for (int i = n_known; i < n; i++)
    self->fresh[i] = (GbFrame){ .ip = (uintptr_t) addresses[i] };
  replace_frames (self, n > n_known ? n : n_known, cut);
}

#ifdef __x86_64__

/* A slot is one word, so that threads share the table without a lock.  From the top: the 34 bits of
 * the address that the slot's place does not give, the offset and saved_bp in words, and the kind.
 */
#define TAG_SHIFT 30
#define RULE_WAYS 4

_Static_assert(GB_RULE_SLOTS / RULE_WAYS == 1 << 13, "a place gives bits 3 to 15");

GB_INLINE uint64_t
make_tag (uintptr_t ip)
{
  return (ip >> 16) << 3 | (ip & 7);
}

GB_INLINE GbRule
unpack_rule (uint64_t slot)
{
  return (GbRule){ .offset = ((int32_t) (slot << 2) >> 12) * 8,
                   .saved_bp = -(int) (slot & 0x3f8),
                   .kind = slot & 7 };
}

static __attribute__ ((noinline)) GbRule
learn_rule (uint64_t *set, uintptr_t ip)
{
  GbRule rule = gb_cfi_find_rule (ip);
  bool *touched = &gb_process.rule_pages[(set - gb_process.rules) * sizeof *set / 4096];
  uint64_t slot = make_tag (ip) << TAG_SHIFT | (uint64_t) (rule.offset >> 3 & 0xfffff) << 10
                  | (-rule.saved_bp & 0x3f8) | rule.kind;

  if (unpack_rule (slot).bits != rule.bits || slot >> TAG_SHIFT != make_tag (ip))
    return rule;
  if (!*touched)
    gb_count_own_resident (4096);
  *touched = true;
  for (int i = RULE_WAYS - 1; i >= 0; i--)
    __atomic_store_n (&set[i], i > 0 ? gb_load (&set[i - 1]) : slot, __ATOMIC_RELEASE);
  return rule;
}

GB_INLINE GbRule
find_rule (uint64_t *rules, uintptr_t ip)
{
  uint64_t *set = &rules[((ip >> 3) ^ (ip >> 16)) % (GB_RULE_SLOTS / RULE_WAYS) * RULE_WAYS];
  uint64_t tag = make_tag (ip);

  for (int i = 0; i < RULE_WAYS; i++)
    {
      uint64_t slot = __atomic_load_n (&set[i], __ATOMIC_RELAXED);

      if (GB_LIKELY (slot >> TAG_SHIFT == tag))
        return unpack_rule (slot);
    }
  return learn_rule (set, ip);
}

/* Moves @at to its caller.  False if there is none, or if the registers make no sense. */
GB_INLINE bool
step (GbCaller *at, GbRule rule)
{
  uintptr_t sp;

  if (GB_LIKELY (rule.kind == GB_RULE_SP))
    sp = at->sp + rule.offset;
  else if (rule.kind == GB_RULE_BP || rule.kind == GB_RULE_REALIGNED)
    {
      if (at->bp - at->sp > LARGEST_FRAME)
        return false;
      sp = at->bp + rule.offset;
      if (rule.kind == GB_RULE_REALIGNED)
        {
          sp = *(uintptr_t *) sp;
          at->bp = *(uintptr_t *) at->bp;
        }
      if (sp - at->sp - 1 > LARGEST_FRAME)
        return false;
    }
  else if (rule.kind == GB_RULE_SIGNAL)
    {
      const greg_t *registers = ((const ucontext_t *) at->sp)->uc_mcontext.gregs;

      /* One is added so that the interrupted instruction is looked up as a call would be. */
      *at = (GbCaller){ registers[REG_RIP] + 1, registers[REG_RSP], registers[REG_RBP] };
      return true;
    }
  else
    return false;

  {
    /* Choosing the address keeps a poorly predicted branch out of the loop. */
    uintptr_t saved = *(uintptr_t *) (sp + (rule.saved_bp != 0 ? rule.saved_bp : -8));

    at->bp = rule.saved_bp != 0 ? saved : at->bp;
  }
  at->ip = *(uintptr_t *) (sp - 8);
  at->sp = sp;
  return at->ip > GB_FRAME_CUT;
}

/* @at is frame @index of the last stack.  -1 if its callers are the same too; otherwise the
 * innermost frame that may still be of use. */
GB_INLINE int
find_change (const GbStream *self, int index, GbCaller at)
{
  const GbFrame *frames = self->frames;

  for (; index >= self->n_simple; index--)
    {
      bool more = step (&at, frames[index].rule);

      if (index == 0)
        return more ? -2 : -1;
      if (!more || at.ip != frames[index - 1].ip || at.sp != frames[index - 1].sp)
        return index - 1;
    }
  while (--index >= 0 && *(uintptr_t *) (frames[index].sp - 8) == frames[index].ip)
    ;
  return index;
}

static void
cut_frames (GbStream *self, int kept, int n)
{
  while (n < GB_KEPT_FRAMES)
    self->fresh[n++] = self->frames[--kept];
  replace_frames (self, n, true);
}

GB_INLINE void
unwind (GbStream *self, const GbCaller *caller)
{
  uint64_t *rules = gb_process.rules;
  int old = self->n_simple < 0 ? -1 : self->depth - 1;
  GbCaller at = *caller;
  int kept = 0, n = 0;

  for (;;)
    {
      GbRule rule;

      while (old >= 0 && self->frames[old].sp < at.sp)
        old--;
      if (old >= 0 && self->frames[old].sp == at.sp && self->frames[old].ip == at.ip)
        {
          int change = find_change (self, old, at);

          if (change == -1)
            {
              kept = old + 1;
              break;
            }
          old = change;
        }
      if (GB_UNLIKELY (n == GB_KEPT_FRAMES))
        {
          replace_frames (self, n, true);
          return;
        }
      rule = find_rule (rules, at.ip);
      self->fresh[n].ip = at.ip;
      self->fresh[n].sp = at.sp;
      self->fresh[n++].rule = rule;
      if (GB_UNLIKELY (!step (&at, rule)))
        {
          /* libunwind takes a lock of the loader's, whose holder may be waiting for the caller's.
           */
          if (rule.kind != GB_RULE_UNKNOWN || self->under_lock)
            break;
          unwind_slowly (self, caller, n);
          return;
        }
    }
  if (GB_UNLIKELY (kept + n > GB_KEPT_FRAMES))
    cut_frames (self, kept, n);
  else
    {
      self->n_simple = kept > 0 ? self->n_simple : 0;
      push_frames (self, kept, n);
    }
}

static void
compare_with_libunwind (GbStream *self, const GbCaller *caller)
{
  void **addresses;
  int n = ask_libunwind (self, caller, &addresses);
  bool cut = self->frames[0].ip == GB_FRAME_CUT;
  bool same = cut ? n > GB_KEPT_FRAMES : n == self->depth;

  if (!gb_libunwind_is_loaded ())
    return;
  for (int i = 0; same && i < self->depth - cut; i++)
    {
      const GbFrame *frame = &self->frames[self->depth - 1 - i];
      bool interrupted = i > 0 && frame[1].rule.kind == GB_RULE_SIGNAL;

      same = frame->ip - interrupted == (uintptr_t) addresses[i];
    }
  gb_add (&gb_capture->header.checked_stacks, 1);
  gb_add (&gb_capture->header.differing_stacks, !same);
}

#endif

static void
log_stack (GbStream *self, uint32_t id)
{
  uint8_t *at = self->payload;
  int shared = 0;

  while (shared < self->n_defined && shared < self->depth
         && self->defined[shared] == self->frames[shared].ip)
    shared++;
  for (int i = shared; i < self->depth; i++)
    if (self->frames[i].ip - 1 - self->module_start >= self->module_size)
      gb_modules_log_one (self, self->frames[i].ip - 1);
  for (int i = shared; i < self->depth; i++)
    {
      uint64_t code = gb_zigzag (self->frames[i].ip - (i > 0 ? self->frames[i - 1].ip : 0));

      for (; code >= 0x80; code >>= 7)
        *at++ = code | 0x80;
      *at++ = code;
      self->defined[i] = self->frames[i].ip;
    }
  self->n_defined = self->depth;
  /* Another thread may have logged one of the modules since this stream's last stamp. */
  gb_stream_put_long (self, GB_OP_STACK, gb_stream_stamp (self), self->address, id, shared,
                      self->payload, at - self->payload);
}

static __attribute__ ((noinline)) uint32_t
add_stack (GbStream *self, uint64_t hash)
{
  uint32_t place;

  /* What the table holds stays true when it grows, even if it is no longer found. */
  if (++self->n_stacks > self->stack_mask / 4 && self->stack_mask < GB_STACK_SLOTS - 1)
    {
      gb_count_own_resident (3 * sizeof hash * (self->stack_mask + 1));
      self->stack_mask = self->stack_mask * 4 + 3;
    }
  place = hash & self->stack_mask;
  if (self->stacks[place] != 0)
    place ^= self->stacks[place ^ 1] == 0 || self->n_stacks % 2;
  log_stack (self, place + 1);
  self->stacks[place] = hash;
  return place + 1;
}

static __attribute__ ((noinline)) void
start_generation (GbStream *self, uint64_t generation)
{
  memset (self->stacks, 0, (self->stack_mask + 1) * sizeof self->stacks[0]);
  self->depth = 0;
  self->n_defined = 0;
  self->module_size = 0;
  self->generation = generation;
}

uint32_t
gb_stream_stack (GbStream *self, const GbCaller *caller)
{
  uint64_t generation = __atomic_load_n (&gb_process.generation, __ATOMIC_RELAXED);
  uint64_t hash;
  uint32_t place;

  if (GB_UNLIKELY (self->generation != generation))
    start_generation (self, generation);
#ifdef __x86_64__
  if (GB_LIKELY (!(gb_process.flags & GB_CAPTURE_LIBUNWIND)))
    {
      unwind (self, caller);
      if (GB_UNLIKELY (gb_process.flags & GB_CAPTURE_CHECK_STACKS))
        compare_with_libunwind (self, caller);
    }
  else
#endif
    {
      self->fresh[0] = (GbFrame){ .ip = caller->ip };
      unwind_slowly (self, caller, 1);
    }

  hash = self->frames[self->depth - 1].hash;
  place = hash & self->stack_mask;
  place ^= self->stacks[place] != hash;
  return GB_LIKELY (self->stacks[place] == hash) ? place + 1 : add_stack (self, hash);
}
