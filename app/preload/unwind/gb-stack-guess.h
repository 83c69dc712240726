/* gb-stack-guess.h: knows a stack again without unwinding it.
 *
 * Unwinding is slow because each step waits for the last.  But its result follows from the caller's
 * registers and the words that it reads.  So the places of those words, the stack's shape, are kept
 * for each situation.  Next time the words there are read at once and hashed with their places.  A
 * hash that an unwinding has given before stands for the same stack, and a wrong shape gives none.
 */
#pragma once

#include "preload/unwind/gb-unwinder.h"

#pragma GCC visibility push(hidden)

#define GB_SHAPE_WORDS 56
#define GB_SHAPE_BITS 8
#define GB_GUESS_BITS 11

typedef struct
{
  uint64_t seed; /* a hash of the rest */
  uint32_t situation;
  uint16_t extent; /* words from sp to the last place */
  uint8_t n_words;
  bool uses_bp;                    /* the register, as the caller has it */
  uint16_t places[GB_SHAPE_WORDS]; /* in words from sp */
} GbStackShape;

typedef struct
{
  uint64_t last; /* the seed of the last shape */
  uint64_t salt;
  uint32_t situation;
  int32_t credit; /* hits less misses; below 0, the calls that are left of a rest */
  _Alignas(64) GbStackShape shapes[1 << GB_SHAPE_BITS];
  struct
  {
    uint64_t words;
    uint64_t stack;
  } known[1 << GB_GUESS_BITS];
} GbStackGuesser;

#define GB_MOST_CREDIT 4096

extern uint64_t gb_guess_factors[GB_SHAPE_WORDS + 3];

/* Also makes a zeroed one ready. */
void gb_stack_guesser_forget (GbStackGuesser *self);

/* After a wrong guess: @unwinder has just taken @caller's stack. */
void gb_stack_guesser_learn (GbStackGuesser *self, const GbUnwinder *unwinder,
                             const GbCaller *caller);

GB_INLINE uint64_t
gb_stack_shape_hash (const GbStackShape *self, const GbCaller *caller, uint64_t salt)
{
  const uint64_t *factors = gb_guess_factors + 3;
  const uintptr_t *words = (const uintptr_t *) caller->sp;
  uint64_t hash = salt + self->seed + caller->ip * factors[-1] + caller->sp * factors[-2]
                  + (caller->bp & -(uintptr_t) self->uses_bp) * factors[-3];

  /* The places come in fours, filled up with the first. */
  for (size_t i = 0; i < self->n_words; i += 4)
    hash += words[self->places[i]] * factors[i] + words[self->places[i + 1]] * factors[i + 1]
            + words[self->places[i + 2]] * factors[i + 2]
            + words[self->places[i + 3]] * factors[i + 3];
  return hash;
}

/* The hash that gb_unwinder_run() would return, or 0.  @own is the thread's stack. */
GB_INLINE uint64_t
gb_stack_guesser_guess (GbStackGuesser *self, const GbCaller *caller, GbStackBounds own)
{
  uint32_t situation = ((caller->ip + (caller->sp << 20) + self->last) * 0x9e3779b97f4a7c15u) >> 32;
  const GbStackShape *shape = &self->shapes[situation >> (32 - GB_SHAPE_BITS)];
  uint64_t hash;

  self->situation = situation;
  if (self->credit < 0 || shape->situation != situation || caller->sp < own.low
      || caller->sp + shape->extent * sizeof (uintptr_t) - own.low >= own.span)
    return 0;
  hash = gb_stack_shape_hash (shape, caller, self->salt);
  if (self->known[hash >> (64 - GB_GUESS_BITS)].words != hash)
    return 0;
  self->last = shape->seed;
  self->credit += self->credit < GB_MOST_CREDIT;
  return self->known[hash >> (64 - GB_GUESS_BITS)].stack;
}

#pragma GCC visibility pop
