/* gb-unwinder.c: from a caller's registers to its stack.
 *
 * On x86-64 a step is one look-up in the table of rules.  Unwinding stops early at a frame that the
 * last stack had too, once the return addresses above it are seen to be unchanged.  That check
 * reads just the words that a full unwinding would, in the same order.  Tables can lie, as on a
 * fiber, so no word is read until it is known to be there.
 */
#include "preload/unwind/gb-unwinder.h"

#include "preload/stream/gb-link.h"
#include "preload/unwind/gb-full-unwind.h"
#include "preload/unwind/gb-libunwind.h"

#include <ucontext.h>

#define LARGEST_FRAME ((uintptr_t) 1 << 30)

GB_INLINE uint64_t
mix (uint64_t hash, uintptr_t ip)
{
  hash = (hash ^ ip) * 0x9fb21c651e98df25u;
  return hash ^ (hash >> 29);
}

/* Keeps the outermost @kept frames, and puts @n fresh ones, given innermost first, inside them. */
GB_INLINE uint64_t
push_frames (GbUnwinder *self, int kept, int n)
{
  uint64_t hash = kept > 0 ? self->frames[kept - 1].hash : 0x243f6a8885a308d3u;
  int n_simple = kept > 0 ? GB_LEAST (self->n_simple, kept) : 0;
  int depth = kept;

  while (n-- > 0)
    {
      const GbUnwoundFrame *fresh = &self->fresh[n];

      hash = mix (hash, fresh->ip);
      n_simple += n_simple == depth && fresh->rule.kind == (depth > 0 ? GB_RULE_SP : GB_RULE_END);
      self->frames[depth++] = (GbUnwoundFrame){ fresh->ip, fresh->sp, fresh->rule, hash };
    }
  self->n_simple = n_simple;
  self->depth = depth;
  return hash;
}

/* Makes the stack of @n fresh frames, which the next unwinding cannot build on. */
static GB_SLOW uint64_t
replace_frames (GbUnwinder *self, int n, bool cut)
{
  uint64_t hash;

  if (cut)
    self->frames[0] = (GbUnwoundFrame){ .ip = GB_FRAME_CUT, .hash = mix (0, GB_FRAME_CUT) };
  hash = push_frames (self, cut, n);
  self->n_simple = -1;
  return hash;
}

/* Of @n addresses that start inside the recorder, the place of @caller's, or @n. */
static int
find_caller (const GbUnwinder *self, int n, const GbCaller *caller)
{
  int place = 0;

  while (place < n && self->addresses[place] != caller->ip)
    place++;
  return place;
}

/* Makes the stack of those addresses, unless @n_known fresh frames say more. */
static uint64_t
adopt_addresses (GbUnwinder *self, int n, const GbCaller *caller, int n_known)
{
  int first = find_caller (self, n, caller);
  bool cut = n - first > GB_MAX_FRAMES;

  n = cut ? GB_MAX_FRAMES : n - first;
  for (int i = n_known; i < n; i++)
    self->fresh[i] = (GbUnwoundFrame){ .ip = self->addresses[first + i] };
  return replace_frames (self, GB_MOST (n, n_known), cut);
}

#ifdef __x86_64__

#define word_at(address) (*(const uintptr_t *) (address))

static GB_SLOW bool
step_out_of_signal (GbCaller *at)
{
  const greg_t *registers = ((const ucontext_t *) at->sp)->uc_mcontext.gregs;

  if (!gb_readable ((uintptr_t) registers, sizeof (gregset_t)))
    return false;
  /* One is added so that the interrupted instruction is looked up as a call would be. */
  *at = (GbCaller){ registers[REG_RIP] + 1, registers[REG_RSP], registers[REG_RBP] };
  return true;
}

static GB_SLOW bool
step_out_of_realigned (GbCaller *at, GbUnwindRule rule, GbStackBounds bounds)
{
  uintptr_t sp;

  if (!gb_readable_word (bounds, at->bp) || !gb_readable_word (bounds, at->bp + rule.offset))
    return false;
  sp = word_at (at->bp + rule.offset);
  if (sp - at->sp - 1 > LARGEST_FRAME || !gb_readable_word (bounds, sp - 8))
    return false;
  *at = (GbCaller){ word_at (sp - 8), sp, word_at (at->bp) };
  return at->ip > GB_FRAME_CUT;
}

/* A function that calls on another stack, as split stacks do, keeps its own in the frame pointer.
 */
static GB_SLOW bool
step_to_other_stack (GbCaller *at, GbUnwindRule rule)
{
  uintptr_t sp = at->bp + rule.offset;

  if (rule.kind != GB_RULE_BP || rule.saved_bp >= 0 || sp % 8 != 0 || sp == at->sp
      || !gb_readable (sp + rule.saved_bp, -rule.saved_bp))
    return false;
  *at = (GbCaller){ word_at (sp - 8), sp, word_at (sp + rule.saved_bp) };
  return at->ip > GB_FRAME_CUT;
}

/* Moves @at to its caller.  False if there is none, or if the registers make no sense. */
GB_INLINE bool
step (GbCaller *at, GbUnwindRule rule, GbStackBounds bounds)
{
  /* Masks keep a poorly predicted branch out of the loop. */
  uintptr_t keeps_bp = -(uintptr_t) (rule.saved_bp == 0);
  intptr_t lowest = rule.saved_bp | (-8 & keeps_bp);
  uintptr_t sp, saved;

  if (GB_LIKELY (rule.kind == GB_RULE_SP))
    sp = at->sp + rule.offset;
  else if (rule.kind == GB_RULE_BP || rule.kind == GB_RULE_GUESS)
    {
      sp = at->bp + rule.offset;
      if (GB_UNLIKELY (sp + lowest - at->sp > LARGEST_FRAME || sp % 8 != 0))
        {
          GbCaller copy = *at;
          bool more = step_to_other_stack (&copy, rule);

          *at = copy;
          return more;
        }
    }
  else
    {
      GbCaller copy = *at;
      bool more = rule.kind == GB_RULE_SIGNAL ? step_out_of_signal (&copy)
                                              : rule.kind == GB_RULE_REALIGNED
                                                    && step_out_of_realigned (&copy, rule, bounds);

      *at = copy;
      return more;
    }

  /* Both words lie between the two stack pointers. */
  if (GB_UNLIKELY (sp - 8 - bounds.low >= bounds.span) && !gb_readable (sp + lowest, -lowest))
    return false;
  saved = word_at (sp + lowest);
  at->bp = saved ^ ((saved ^ at->bp) & keeps_bp);
  at->ip = word_at (sp - 8);
  at->sp = sp;
  return at->ip > GB_FRAME_CUT;
}

/* @at is frame @index of the last stack.  -1 if its callers are the same too; otherwise the
 * innermost frame that may still be of use. */
GB_INLINE int
find_change (const GbUnwinder *self, int index, GbCaller at, GbStackBounds bounds)
{
  const GbUnwoundFrame *frames = self->frames;
  int n_simple = frames[0].sp - 8 - bounds.low < bounds.span ? self->n_simple : 0;

  for (; index >= n_simple; index--)
    {
      bool more = step (&at, frames[index].rule, bounds);

      if (index == 0)
        return more ? -2 : -1;
      if (!more || at.ip != frames[index - 1].ip || at.sp != frames[index - 1].sp)
        return index - 1;
    }
  while (--index >= 0 && word_at (frames[index].sp - 8) == frames[index].ip)
    ;
  return index;
}

static GB_SLOW uint64_t
cut_frames (GbUnwinder *self, int kept, int n)
{
  while (n < GB_MAX_FRAMES)
    self->fresh[n++] = self->frames[--kept];
  return replace_frames (self, n, true);
}

static GB_SLOW uint64_t
unwind_fully (GbUnwinder *self, const GbCaller *caller, int n_known)
{
  int n = gb_full_unwind (self->addresses, GB_COUNT (self->addresses), self->own);

  return adopt_addresses (self, n, caller, n_known);
}

/* The last of *@n fresh frames has no rule that leads on.  True if @at could be moved after all. */
static GB_SLOW bool
try_to_go_on (GbUnwinder *self, int *n, GbCaller *at, GbStackBounds bounds)
{
  GbUnwoundFrame *last = &self->fresh[*n - 1];

  if (*n > 1 && last[-1].rule.kind != GB_RULE_SIGNAL)
    {
      --*n;
      return false;
    }
  /* A signal needs no call before the instruction that it interrupts. */
  last->rule = GB_GUESSED_RULE;
  return step (at, last->rule, bounds);
}

uint64_t
gb_unwinder_run (GbUnwinder *self, const GbCaller *caller)
{
  uint64_t *rules = gb_rules;
  GbStackBounds bounds = gb_readable_above (caller->sp, self->own);
  int old = self->n_simple < 0 ? -1 : self->depth - 1;
  GbCaller at = *caller;
  int n = 0;

  for (;;)
    {
      GbUnwindRule rule;

      while (old >= 0 && self->frames[old].sp < at.sp)
        old--;
      if (old >= 0 && self->frames[old].sp == at.sp && self->frames[old].ip == at.ip)
        {
          int change = find_change (self, old, at, bounds);

          if (change == -1)
            return GB_UNLIKELY (old + 1 + n > GB_MAX_FRAMES) ? cut_frames (self, old + 1, n)
                                                             : push_frames (self, old + 1, n);
          old = change;
        }
      if (GB_UNLIKELY (n == GB_MAX_FRAMES))
        return replace_frames (self, n, true);
      rule = gb_rules_find (rules, at.ip);
      self->fresh[n].ip = at.ip;
      self->fresh[n].sp = at.sp;
      self->fresh[n++].rule.bits = rule.bits;
      if (GB_UNLIKELY (!step (&at, rule, bounds)))
        {
          GbCaller next = at;
          int n_kept = n;

          if (rule.kind == GB_RULE_INVOLVED)
            return unwind_fully (self, caller, n);
          if (rule.kind != GB_RULE_NO_FRAME || !try_to_go_on (self, &n_kept, &next, bounds))
            return push_frames (self, 0, n_kept);
          at = next;
        }
    }
}

#else

/* Follows the frame records, which this processor's compilers keep by default. */
uint64_t
gb_unwinder_run (GbUnwinder *self, const GbCaller *caller)
{
  GbStackBounds bounds = gb_readable_above (caller->sp, self->own);
  const uintptr_t *record = (const uintptr_t *) caller->bp, *below = NULL;
  int n = 0;

  self->fresh[n++] = (GbUnwoundFrame){ .ip = caller->ip };
  for (; n < GB_MAX_FRAMES && record > below && gb_readable_word (bounds, (uintptr_t) record)
         && gb_readable_word (bounds, (uintptr_t) (record + 1)) && record[1] > GB_FRAME_CUT;
       below = record, record = (const uintptr_t *) record[0])
    self->fresh[n++] = (GbUnwoundFrame){ .ip = record[1] };
  return replace_frames (self, n, n == GB_MAX_FRAMES);
}

#endif

static bool
agrees_with_addresses (const GbUnwinder *self, int n, const GbCaller *caller)
{
  int first = find_caller (self, n, caller);
  bool cut = self->frames[0].ip == GB_FRAME_CUT;
  bool same = cut ? n - first > GB_MAX_FRAMES : n - first == self->depth;

  /* The two differ by one at an interrupted instruction. */
  for (int i = 0; same && i < self->depth - cut; i++)
    same = self->frames[self->depth - 1 - i].ip - self->addresses[first + i] <= 1;
  return same;
}

uint64_t
gb_unwinder_run_with_libunwind (GbUnwinder *self, const GbCaller *caller)
{
  uint64_t hash = gb_unwinder_run (self, caller);
  int n = gb_libunwind_backtrace (self->addresses, GB_COUNT (self->addresses));

  if (n == 0)
    return hash;
  if (gb_link.flags & GB_CAPTURE_LIBUNWIND)
    {
      self->fresh[0] = (GbUnwoundFrame){ .ip = caller->ip };
      return adopt_addresses (self, n, caller, 1);
    }
  gb_add (&gb_link.control->header.checked_stacks, 1);
  gb_add (&gb_link.control->header.differing_stacks, !agrees_with_addresses (self, n, caller));
  return hash;
}
