/* gb-writer-forgetting.c: finds what a growing trace must keep, and lets the rest go. */
#include "base/containers/gb-memory.h"
#include "base/containers/gb-sort.h"
#include "store/gb-growth.h"
#include "store/writer/gb-writer-private.h"

typedef struct
{
  const GbCatalog *catalog;
  GArray *starts;
  guint8 *is_held; /* by thread */
} Census;

static void
hold_thread (const GbBlock *block, gpointer data)
{
  const Census *self = data;

  self->is_held[gb_catalog_key (self->catalog, block->key)->thread] = TRUE;
}

static void
count_block (const GbBlock *block, gpointer data)
{
  const Census *self = data;

  gb_array_push_bytes (self->starts, &(GbPair){ block->start });
  hold_thread (block, data);
}

static void
count_spans (Census *self, const GbRangeMap *spans)
{
  for (const GbSpan *span = spans != NULL ? gb_range_map_next (spans, 0) : NULL; span != NULL;
       span = gb_range_map_next (spans, span->end))
    count_block (&(GbBlock){ .start = span->value[GB_SPAN_START], .key = span->value[GB_SPAN_KEY] },
                 self);
}

static void
take_census (GbWriter *self, Census *census)
{
  for (guint i = 1; i < self->space_records->len; i++)
    {
      const GbSpace *space = g_array_index (self->space_records, GbSpaceRecord, i).space;

      gb_live_set_foreach (&space->blocks, TRUE, count_block, census);
      count_spans (census, space->spans);
      count_spans (census, space->empty);
      gb_writer_list_copies (space, hold_thread, census);
    }
  gb_sort_pairs ((GbPair *) census->starts->data, census->starts->len);
}

void
gb_writer_forget (GbWriter *self, gint64 time)
{
  GbLedger *ledger = &self->ledger;
  g_autofree guint8 *is_held = g_new0 (guint8, self->catalog->threads->len);
  GbEpoch epoch = { ledger->time + 1, ledger->next_tick,
                    .starts = g_array_new (FALSE, FALSE, sizeof (GbPair)) };

  take_census (self, &(Census){ self->catalog, epoch.starts, is_held });
  gb_ledger_drop_tapes (ledger);
  gb_ledger_flush (ledger);
  epoch.blob = gb_encoder_close_groups (ledger->encoder);
  gb_epochs_add (self->epochs, epoch, is_held);

  epoch = gb_epochs_pass (self->epochs, time);
  if (epoch.starts == NULL)
    return;
  gb_encoder_forget (ledger->encoder, epoch.blob, epoch.tick, epoch.starts);
  ledger->kept_tick = epoch.tick;
  ledger->kept_from = epoch.time;
  g_array_unref (epoch.starts);
}

void
gb_writer_end_thread (GbWriter *self, guint32 thread)
{
  gb_epochs_end_thread (self->epochs, gb_catalog_thread (self->catalog, thread)->process, thread);
}
