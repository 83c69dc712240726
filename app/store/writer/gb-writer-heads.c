/* gb-writer-heads.c: ends a copy of a growing trace, and tapes the original's past. */
#include "store/gb-growth.h"
#include "store/writer/gb-past-private.h"
#include "store/writer/gb-writer-private.h"

typedef struct
{
  GbWriter *body;
  const GbSpace *space;
  GbEnding ending;
} Copying;

static GbSpace *
get_space (GbWriter *self, guint index)
{
  return g_array_index (self->space_records, GbSpaceRecord, index).space;
}

static void
copy_block (const GbBlock *block, gpointer data)
{
  Copying *self = data;
  GbBlock copy = *block;

  if (copy.start < self->space->inherited_before)
    copy.key = gb_writer_inherit_key (self->body, copy.key, self->space->heir);
  gb_ending_add (&self->ending, &copy, 0);
}

static void
copy_spans (const GbRangeMap *spans, gboolean are_empty, GbEnding *ending)
{
  for (const GbSpan *span = spans != NULL ? gb_range_map_next (spans, 0) : NULL; span != NULL;
       span = gb_range_map_next (spans, span->end))
    gb_ending_add (ending,
                   &(GbBlock){ span->begin, are_empty ? 0 : span->end - span->begin,
                               span->value[GB_SPAN_START], span->value[GB_SPAN_KEY] },
                   span->value[GB_SPAN_METADATA]);
}

GbWriter *
gb_writer_new_head (GbWriter *body, GError **error)
{
  GbEncoder *encoder = gb_encoder_new_head (body->ledger.encoder, error);
  GbWriter *self;

  if (encoder == NULL)
    return NULL;
  self = gb_writer_new_bare ();
  gb_ledger_init_copy (&self->ledger, &body->ledger, encoder);
  self->n_steps_back = body->n_steps_back;
  self->n_unmatched = body->n_unmatched;
  for (guint i = 1; i < body->space_records->len; i++)
    {
      const GbSpace *space = get_space (body, i);
      Copying copying = { body, space, { self, space->layer, GB_ENDED_NEVER } };

      gb_live_set_foreach (&space->blocks, FALSE, copy_block, &copying);
      copy_spans (space->spans, FALSE, &copying.ending);
      copy_spans (space->empty, TRUE, &copying.ending);
    }
  self->own_strings = self->catalog->strings;
  self->catalog->strings = body->catalog->strings;
  gb_writer_adopt_catalog (self, body->catalog);
  return self;
}

int
gb_writer_lend_rows (GbWriter *body)
{
  return gb_encoder_lend_file (body->ledger.encoder);
}

GBytes *
gb_writer_finish_head (GbWriter *self, GError **error)
{
  return gb_writer_finish (self, error) ? gb_encoder_steal_image (self->ledger.encoder) : NULL;
}

/* ---- Working ahead */

typedef struct
{
  GbTick from;
  GArray *blocks;
} Window;

static void
list_early_block (const GbBlock *block, gpointer data)
{
  const Window *self = data;

  if (block->start - self->from < GB_PAST_WINDOW)
    g_array_append_vals (self->blocks, block, 1);
}

void
gb_writer_work_ahead (GbWriter *self)
{
  g_autoptr (GArray) live = NULL;
  guint layer = 0;

  while (!gb_ledger_has_past (&self->ledger, layer))
    if (++layer == GB_N_LAYERS)
      return;
  live = g_array_new (FALSE, FALSE, sizeof (GbBlock));
  for (guint i = 1; i < self->space_records->len; i++)
    if (get_space (self, i)->layer == layer)
      gb_live_set_foreach (&get_space (self, i)->blocks, TRUE, list_early_block,
                           &(Window){ self->ledger.past_taped[layer], live });
  gb_ledger_tape_past (&self->ledger, layer, live);
}
