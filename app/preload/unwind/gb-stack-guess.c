/* gb-stack-guess.c: finds the shape of a stack that was unwound. */
#include "preload/unwind/gb-stack-guess.h"

#define WARM_UP 256 /* a thread that takes few stacks is spared the tables' memory */
#define MISS_COST 4
#define REST 65536

uint64_t gb_guess_factors[GB_SHAPE_WORDS + 3];

static uint64_t
scramble (uint64_t value)
{
  value = (value ^ (value >> 31)) * 0x9fb21c651e98df25u;
  value = (value ^ (value >> 29)) * 0xd6e8feb86659fd93u;
  return value ^ (value >> 32);
}

void
gb_stack_guesser_forget (GbStackGuesser *self)
{
  if (self->salt == 0)
    self->credit = -WARM_UP;
  self->salt = scramble (self->salt + 1);
  for (size_t i = 0; gb_load (&gb_guess_factors[0]) == 0 && i < GB_COUNT (gb_guess_factors); i++)
    gb_store (&gb_guess_factors[GB_COUNT (gb_guess_factors) - 1 - i], scramble (i + 1) | 1);
}

static bool
add_place (GbStackShape *self, uintptr_t address, uintptr_t sp)
{
  uintptr_t place = (address - sp) / sizeof (uintptr_t);

  if (self->n_words == GB_SHAPE_WORDS || place > UINT16_MAX || (address - sp) % 8 != 0)
    return false;
  self->places[self->n_words++] = place;
  self->extent = GB_MOST (self->extent, place);
  self->seed = (self->seed + place + 1) * 0x9fb21c651e98df25u;
  self->seed ^= self->seed >> 32;
  return true;
}

/* False if it is too deep, or if more than plain rules went into it. */
static bool
find_shape (GbStackShape *self, const GbUnwinder *unwinder, uintptr_t sp)
{
  const GbUnwoundFrame *frames = unwinder->frames;
  uintptr_t bp_place = 0; /* where the current bp was read from, or 0 for the register */

  for (int i = unwinder->depth - 1; i > 0; i--)
    {
      GbUnwindRule rule = frames[i].rule;

      if (rule.kind == GB_RULE_BP || rule.kind == GB_RULE_GUESS)
        {
          self->uses_bp |= bp_place == 0;
          if (bp_place != 0 && !add_place (self, bp_place, sp))
            return false;
        }
      else if (rule.kind != GB_RULE_SP)
        return false;
      if (!add_place (self, frames[i - 1].sp - 8, sp))
        return false;
      if (rule.saved_bp != 0)
        bp_place = frames[i - 1].sp + rule.saved_bp;
    }
  for (size_t i = self->n_words; i % 4 != 0; i++)
    self->places[i] = self->places[0];
  self->seed += self->uses_bp;
  return true;
}

void
gb_stack_guesser_learn (GbStackGuesser *self, const GbUnwinder *unwinder, const GbCaller *caller)
{
  GbStackShape *shape = &self->shapes[self->situation >> (32 - GB_SHAPE_BITS)];
  uint64_t hash;

  /* Where guesses are mostly wrong they only add to the cost, and get a rest. */
  if (self->credit < 0)
    {
      self->credit = self->credit == -1 ? GB_MOST_CREDIT : self->credit + 1;
      return;
    }
  self->credit = self->credit >= MISS_COST ? self->credit - MISS_COST : -REST;
  if (unwinder->depth > GB_SHAPE_WORDS || unwinder->n_simple < 0
      || unwinder->frames[0].rule.kind != GB_RULE_END)
    return;
  shape->situation = shape->seed = shape->extent = shape->n_words = shape->uses_bp = 0;
  if (!find_shape (shape, unwinder, caller->sp))
    {
      shape->n_words = 0;
      return;
    }
  shape->situation = self->situation;
  self->last = shape->seed;
  hash = gb_stack_shape_hash (shape, caller, self->salt);
  self->known[hash >> (64 - GB_GUESS_BITS)].words = hash;
  self->known[hash >> (64 - GB_GUESS_BITS)].stack = unwinder->frames[unwinder->depth - 1].hash;
}
