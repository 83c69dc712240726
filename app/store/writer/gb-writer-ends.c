/* gb-writer-ends.c: the ends of processes, of the trace and of the writer, which touch every layer.
 */
#include "base/gb-units.h"
#include "store/writer/gb-writer-private.h"

static void
end_process (GbWriter *self, guint32 process, GbEndedBy ended_by)
{
  GbEnding ending = { .writer = self, .ended_by = ended_by };

  for (GSList *item = self->spaces_by_process->pdata[process]; item != NULL; item = item->next)
    {
      GbSpace *space = item->data;

      ending.layer = space->layer;
      if (space->spans != NULL)
        gb_writer_end_spans (space, &ending);
      else if (!gb_layers[space->layer].is_system_wide || ended_by == GB_ENDED_NEVER)
        gb_writer_end_blocks (space, &ending);
    }
}

void
gb_writer_exit (GbWriter *self, guint32 key)
{
  guint32 process = gb_catalog_key (self->catalog, key)->process;

  gb_writer_bequeath (self, process);
  gb_ledger_begin_exit (&self->ledger);
  gb_writer_event (self, key, 0, 0, 0);
  end_process (self, process, GB_ENDED_EXIT);
  for (GSList *item = self->spaces_by_process->pdata[process]; item != NULL; item = item->next)
    if ((key = ((GbSpace *) item->data)->counter) != 0)
      {
        GbTraits traits = { .kind = gb_writer_get_traits (self, key)->kind };

        gb_writer_counter (self, gb_writer_vary_key (self, key, &traits), 0);
      }
  gb_ledger_end_exit (&self->ledger);
}

GArray *
gb_writer_list_live (GbWriter *self, GbLayer layer, guint32 process)
{
  GArray *list = g_array_new (FALSE, FALSE, sizeof (GbBlock));
  gboolean has_inherited = FALSE;
  guint n_spaces = 0;

  for (GSList *item = self->spaces_by_process->pdata[process]; item != NULL; item = item->next)
    {
      const GbSpace *space = item->data;

      if (space->layer != layer)
        continue;
      (space->spans ? gb_writer_list_spans : gb_writer_list_blocks) (space, list);
      has_inherited |= space->heir != 0;
      n_spaces++;
    }
  for (guint i = 0; i < list->len && has_inherited; i++)
    g_array_index (list, GbBlock, i).key =
        gb_writer_inherit_key (self, g_array_index (list, GbBlock, i).key, process);
  if (n_spaces > 1)
    g_array_sort (list, gb_block_compare_addresses);
  return list;
}

void
gb_writer_set_blamer (GbWriter *self, const GbBlamer *blamer)
{
  self->ledger.blamer = *blamer;
}

gboolean
gb_writer_finish (GbWriter *self, GError **error)
{
  for (guint process = 0; process < self->spaces_by_process->len; process++)
    end_process (self, process, GB_ENDED_NEVER);

  if (self->n_unmatched > 0)
    gb_writer_warn (self, self->n_unmatched,
                    _ ("Frees that match no block in the trace change no total"));
  if (self->n_steps_back > 0)
    gb_writer_warn (
        self, self->n_steps_back,
        _ ("Events whose time is out of order were given the time of the event before"));
  if (self->ledger.n_refused > 0)
    gb_writer_note_gap (self, &(GbGap){ .count = self->ledger.n_refused },
                        _ ("Events with an impossible size were skipped, so totals may be wrong"));
  if (self->ledger.kept_from > 0)
    {
      g_autofree char *start = gb_format_time (self->ledger.kept_from, GB_SECOND);

      gb_writer_note_gap (
          self, &(GbGap){ .effect = GB_GAP_TOO_LOW, .whole_from = self->ledger.kept_from },
          _ ("The trace is whole from %s s, and ranges start there: blocks that ended earlier were "
             "forgotten"),
          start);
    }
  return gb_ledger_finish (&self->ledger, self->catalog, error);
}

void
gb_writer_free (GbWriter *self)
{
  GbIntern *indexes[] = { self->allocators, self->modules, self->stacks, self->traits, self->keys,
                          self->locations,  self->spaces,  self->gaps,   self->holds };

  gb_ledger_clear (&self->ledger);
  for (guint i = 1; i < self->space_records->len; i++)
    {
      GbSpace *space = g_array_index (self->space_records, GbSpaceRecord, i).space;

      gb_live_set_clear (&space->blocks);
      gb_writer_forget_scans (space);
      g_clear_pointer (&space->spans, gb_range_map_free);
      g_clear_pointer (&space->runs, gb_range_map_free);
      g_clear_pointer (&space->empty, gb_range_map_free);
      g_free (space);
    }
  for (guint i = 0; i < G_N_ELEMENTS (indexes); i++)
    gb_intern_free (indexes[i]);
  g_array_unref (self->location_ids);
  g_array_unref (self->space_records);
  g_array_unref (self->key_cache);
  g_array_unref (self->released);
  gb_lineage_free (self->lineage);
  g_ptr_array_unref (self->spaces_by_process);
  g_hash_table_unref (self->warnings);
  gb_epochs_free (self->epochs);
  if (self->own_strings != NULL)
    self->catalog->strings = self->own_strings;
  gb_catalog_free (self->catalog);
  g_free (self);
}
