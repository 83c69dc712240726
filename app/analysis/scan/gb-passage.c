/* gb-passage.c: finding the ticks of a tape's steps. */
#include "analysis/scan/gb-passage-internal.h"

#define RUN 1024 /* steps unpacked at once, so that they stay in the first-level cache */

void
gb_passage_skip (GbPassage *self, guint n)
{
  GbTick tick = self->tick;

  for (guint i = 0; i < n; i++)
    tick += gb_passage_at (self, i)->offset;
  gb_passage_advance (self, n, tick);
}

GbPassage
gb_passage_split (GbPassage *self, GbTick edge)
{
  GbPassage head = *self;
  GbTick tick = self->tick;

  if (self->last >= edge)
    {
      for (head.n = 0; head.n < self->n && tick + gb_passage_at (self, head.n)->offset < edge;)
        tick += gb_passage_at (self, head.n++)->offset;
      head.last = tick;
    }
  gb_passage_advance (self, head.n, head.last);
  return head;
}

void
gb_passage_unpack (GbPassage *self, guint n, GbStepFunc func, gpointer user_data)
{
  GbLevelStep run[RUN];

  for (guint length; n > 0; n -= length)
    {
      GbTick first = self->tick, offset = 0, most = self->last - first;

      /* One gap more may take an offset up to the limit of its type, but not past it. */
      for (length = 0; length < MIN (n, RUN) && offset < GB_GAP_LIMIT; length++)
        {
          run[length] = *gb_passage_at (self, length);
          offset += run[length].offset;
          run[length].offset = MIN (offset, most);
        }
      gb_passage_advance (self, length, first + offset);
      func (run, length, first, user_data);
    }
}
