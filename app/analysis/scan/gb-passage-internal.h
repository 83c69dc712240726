/* gb-passage-internal.h: steps as a tape has them, for loops that cannot afford to unpack each.
 *
 * Kinds of step that mean the same to a view share one "move", so that the tables which a loop
 * looks into stay in the first-level cache.
 */
#pragma once

#include "store/gb-chunk.h"

typedef struct
{
  guint32 group;
  guint32 offset; /* its tick, from the first of the call; in a move, from the step before */
  gint64 change;  /* in bytes */
} GbLevelStep;

typedef void (*GbStepFunc) (const GbLevelStep *steps, gsize n, GbTick first, gpointer user_data);

typedef struct
{
  const guint16 *codes; /* one for each step */
  guint n;
  GbTick tick; /* of the step before */
  GbTick last; /* no step is later, whatever a file's moves claim */

  const guint16 *move_of; /* by code */
  const GbLevelStep *moves;
  guint n_moves;
  guint edition; /* from 1; it changes with the moves */
} GbPassage;

static inline const GbLevelStep *
gb_passage_at (const GbPassage *self, gsize i)
{
  return &self->moves[self->move_of[self->codes[i]]];
}

/* Drops the first @n steps, the last of which is at @tick. */
static inline void
gb_passage_advance (GbPassage *self, guint n, GbTick tick)
{
  self->codes += n;
  self->n -= n;
  self->tick = MIN (tick, self->last);
}

/* The same, where that tick is not known. */
void gb_passage_skip (GbPassage *self, guint n);

/* Drops the steps before @edge, and returns them. */
GbPassage gb_passage_split (GbPassage *self, GbTick edge);

/* Drops the first @n steps, and hands them unpacked to @func. */
void gb_passage_unpack (GbPassage *self, guint n, GbStepFunc func, gpointer user_data);
