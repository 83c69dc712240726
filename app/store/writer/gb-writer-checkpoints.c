/* gb-writer-checkpoints.c: lets a new writer go on where one that was killed had come to.
 *
 * A checkpoint is a checksum, the lengths of a head and of the writer's state, those two, and the
 * importer's state.  The head is read like any store, so the state adds only what no store tells.
 */
#include "store/gb-fd-db-private.h"
#include "store/gb-growth.h"
#include "store/gb-reader-private.h"
#include "store/writer/gb-writer-private.h"

#include <xxhash.h>

typedef struct
{
  guint64 checksum; /* of the rest */
  guint64 head_length;
  guint64 state_length;
} Preface;

static void
pass_strings (GbStrings *strings, GbState *state)
{
  guint n = gb_state_pass_length (state, gb_strings_get_count (strings) - 1);

  for (guint id = 1; id <= n; id++)
    if (gb_state_restores (state))
      gb_state_require (state,
                        gb_strings_intern (strings, gb_state_pass_text (state, NULL), -1) == id);
    else
      gb_state_pass_text (state, gb_strings_get (strings, id));
}

static void
pass_spaces (GbWriter *self, GbState *state)
{
  guint n = gb_state_pass_length (state, self->space_records->len - 1);

  for (guint i = 1; i <= n; i++)
    {
      GbSpaceRecord record =
          g_array_index (self->space_records, GbSpaceRecord, gb_state_restores (state) ? 0 : i);
      GbSpace *space;

      GB_STATE_INDEX (state, record.layer, GB_N_LAYERS);
      GB_STATE_INDEX (state, record.process, self->catalog->processes->len);
      GB_STATE_NUMBER (state, record.which);
      space = gb_writer_get_space (self, record.layer, record.process, record.which);
      GB_STATE_NUMBER (state, space->newest);
      GB_STATE_INDEX (state, space->counter, self->catalog->keys->len);
      GB_STATE_INDEX (state, space->heir, self->catalog->processes->len);
    }
}

static void
pass_writer (GbWriter *self, GbState *state)
{
  GB_STATE_NUMBER (state, self->n_steps_back);
  GB_STATE_NUMBER (state, self->n_unmatched);
  g_array_set_size (self->released, gb_state_pass_length (state, self->released->len));
  for (guint i = 0; i < self->released->len; i++)
    {
      GB_STATE_NUMBER (state, g_array_index (self->released, GbReleased, i).address);
      GB_STATE_INDEX (state, g_array_index (self->released, GbReleased, i).size, GB_SIZE_LIMIT);
    }
  gb_ledger_pass_state (&self->ledger, state);
  pass_spaces (self, state);
  gb_lineage_pass_state (self->lineage, self->catalog->processes->len, state);
}

/* ---- Saving */

gboolean
gb_writer_can_save (GbWriter *self)
{
  for (guint i = 1; i < self->space_records->len; i++)
    if (g_array_index (self->space_records, GbSpaceRecord, i).space->verdicts != NULL)
      return FALSE;
  return TRUE;
}

guint64
gb_writer_count_unsaved (GbWriter *self)
{
  guint64 n = (guint64) self->catalog->stacks->len + self->catalog->keys->len;

  for (guint i = 1; i < self->space_records->len; i++)
    n += g_array_index (self->space_records, GbSpaceRecord, i).space->blocks.n_used;
  return n;
}

/* The writer that resumes will warn of what was counted. */
static GBytes *
make_quiet_head (GbWriter *body, GError **error)
{
  g_autoptr (GbWriter) head = gb_writer_new_head (body, error);

  if (head == NULL)
    return NULL;
  head->n_steps_back = head->n_unmatched = head->ledger.n_refused = 0;
  return gb_writer_finish_head (head, error);
}

gboolean
gb_writer_save_checkpoint (GbWriter *self, const GByteArray *state, GError **error)
{
  g_autoptr (GBytes) head = make_quiet_head (self, error);
  g_autoptr (GByteArray) own = g_byte_array_new ();
  GbState saving = { own };
  Preface preface;
  GByteArray parts[4] = { { (guint8 *) &preface, sizeof preface } };
  XXH3_state_t *hash;

  if (head == NULL)
    return FALSE;
  pass_strings (self->catalog->strings, &saving);
  pass_writer (self, &saving);
  preface = (Preface){ 0, GUINT64_TO_LE (g_bytes_get_size (head)), GUINT64_TO_LE (own->len) };
  parts[1] = (GByteArray){ (guint8 *) g_bytes_get_data (head, NULL), g_bytes_get_size (head) };
  parts[2] = *own;
  parts[3] = *state;
  XXH3_64bits_reset (hash = XXH3_createState ());
  XXH3_64bits_update (hash, &preface.head_length, sizeof preface - sizeof preface.checksum);
  for (guint i = 1; i < G_N_ELEMENTS (parts); i++)
    XXH3_64bits_update (hash, parts[i].data, parts[i].len);
  preface.checksum = GUINT64_TO_LE (XXH3_64bits_digest (hash));
  XXH3_freeState (hash);
  if (!gb_encoder_save_checkpoint (self->ledger.encoder, parts, G_N_ELEMENTS (parts), error))
    return FALSE;
  gb_encoder_delete_forgotten (self->ledger.encoder);
  return TRUE;
}

/* ---- Resuming */

static GBytes *
read_checkpoint (int fd, int journal, GError **error)
{
  g_autoptr (sqlite3) db = gb_schema_distrust (gb_fd_db_open (fd, journal));
  g_autoptr (GByteArray) piece = g_byte_array_new ();
  g_autoptr (GString) bytes = g_string_new (NULL);
  GbCursor start;

  if (!gb_schema_check_blobs (db, error))
    return NULL;
  for (gint64 id = -1; gb_schema_read_blob (db, id, piece, NULL); id--)
    g_string_append_len (bytes, (const char *) piece->data, piece->len);
  start = gb_cursor_make (bytes->str, bytes->len);
  if (bytes->len < sizeof (Preface)
      || gb_cursor_u64 (&start) != XXH3_64bits (bytes->str + 8, bytes->len - 8))
    {
      gb_schema_damaged (error, _ ("a checksum is wrong"));
      return NULL;
    }
  return g_string_free_to_bytes (g_steal_pointer (&bytes));
}

/* Commit's runs are its spans with the neighbours merged, and need not be the fewest. */
static void
revive_span (GbSpace *space, const GbEntry *entry)
{
  GbRangeMap *spans = entry->size > 0 ? space->spans : space->empty;
  GbSpan span = { entry->address,
                  entry->address + MAX (entry->size, 1),
                  { entry->start, entry->key, entry->metadata } };
  GbRangeMap *maps[] = { spans, space->runs };

  for (guint i = 0; i < G_N_ELEMENTS (maps) && span.begin < span.end; i++)
    if (maps[i] != NULL)
      {
        gb_range_map_remove (maps[i], span.begin, span.end, NULL, NULL);
        gb_range_map_insert (maps[i], &span);
      }
}

static void
revive (GbWriter *self, GbLayer layer, const GbEntry *entry)
{
  const GbTraits *traits = gb_writer_get_traits (self, entry->key);
  guint32 process = gb_catalog_key (self->catalog, entry->key)->process;
  GbSpace *space = gb_writer_get_space (self, layer, gb_layers[layer].is_system_wide ? 0 : process,
                                        layer == GB_LAYER_HEAP     ? traits->heap
                                        : layer == GB_LAYER_CUSTOM ? traits->allocator
                                                                   : 0);
  GbBlock none;

  if (space->spans != NULL)
    revive_span (space, entry);
  else if (entry->address != 0)
    gb_live_set_put (&space->blocks,
                     &(GbBlock){ entry->address, entry->size, entry->start, entry->key }, &none);
  else
    gb_ledger_enter (&self->ledger, layer, entry);
}

static void
resume_rows (GbWriter *self, const GbChunk *chunk, guint64 *const *parts)
{
  gboolean are_live = chunk->tier == GB_TIER_ENDLESS && GB_LAYER_HAS_BLOCKS (chunk->layer);

  for (guint i = 0; i < chunk->n_rows; i++)
    {
      GbEntry entry = { parts[GB_PART_START][i],    parts[GB_PART_END][i],
                        parts[GB_PART_ADDRESS][i],  parts[GB_PART_SIZE][i],
                        parts[GB_PART_METADATA][i], parts[GB_PART_KEY][i],
                        parts[GB_PART_FREE_KEY][i], parts[GB_PART_FLAGS][i] };

      if (are_live)
        revive (self, chunk->layer, &entry);
      else
        gb_ledger_enter (&self->ledger, chunk->layer, &entry);
    }
}

static gboolean
resume_chunks (GbWriter *self, GbStore *store, GCancellable *cancellable, GError **error)
{
  g_autoptr (GbReader) reader = gb_reader_new (store);
  g_autoptr (GbBatch) batch = gb_batch_new ();
  guint64 *values = batch->parts[0];

  for (guint i = 1; i < store->contents.chunks->len; i++)
    {
      const GbChunk *chunk = &g_array_index (store->contents.chunks, GbChunk, i);

      if (chunk->kind != GB_CHUNK_OF_ROWS)
        continue;
      if (g_cancellable_set_error_if_cancelled (cancellable, error)
          || !gb_reader_read_rows (reader, chunk, GB_ALL_PARTS, batch, error))
        return FALSE;
      resume_rows (self, chunk, batch->parts);
    }
  for (guint i = 0; i < store->clock->len; i++)
    {
      const GbChunk *chunk = store->clock->pdata[i];

      if (!gb_reader_read_columns (reader, chunk, 2, values, error))
        return FALSE;
      for (guint row = i == 0; row < chunk->n_rows; row++)
        gb_ledger_add_reading (&self->ledger, values[row],
                               MIN (values[chunk->n_rows + row], GB_TIME_LIMIT - 1));
    }
  self->ledger.next_tick = store->extent.n_ticks;
  self->ledger.kept_tick = store->extent.kept_tick;
  self->ledger.kept_from = store->extent.kept_from;
  return TRUE;
}

static void
index_locations (GbWriter *self)
{
  for (guint id = 1; id < self->catalog->locations->len; id++)
    {
      const GbLocation *it = gb_catalog_location (self->catalog, id);

      gb_intern_add (self->locations, &(GbLocationRecord){ it->offset, it->module, it->exact, id });
    }
}

static gboolean
resume (GbWriter *self, GBytes *head, int fd, GbState *state, GCancellable *cancellable,
        GError **error)
{
  GbStrings *strings = gb_strings_new ();
  g_autoptr (GbStore) store = NULL;
  GbState again = *state;

  gb_ledger_drop_tapes (&self->ledger);
  pass_strings (strings, &again);
  pass_strings (self->catalog->strings, state);
  if ((store = gb_store_open_head_with (head, fd, strings, error)) == NULL)
    return FALSE;
  if (!gb_state_require (state, gb_strings_get_count (strings)
                                    == gb_strings_get_count (self->catalog->strings)))
    return gb_schema_damaged (error, _ ("a value is out of range"));
  gb_writer_adopt_catalog (self, store->catalog);
  index_locations (self);
  if (!resume_chunks (self, store, cancellable, error))
    return FALSE;
  pass_writer (self, state);
  return !state->rest.failed || gb_schema_damaged (error, _ ("a value is out of range"));
}

GBytes *
gb_writer_resume (GbWriter *self, int fd, int journal, GCancellable *cancellable, GError **error)
{
  g_autoptr (GBytes) whole = read_checkpoint (fd, journal, error), head = NULL;
  guint64 head_length, state_length;
  GbState state = { NULL };
  GbCursor rest;

  if (whole == NULL)
    return NULL;
  rest = gb_cursor_make (g_bytes_get_data (whole, NULL), g_bytes_get_size (whole));
  gb_cursor_u64 (&rest);
  head_length = gb_cursor_u64 (&rest);
  state_length = gb_cursor_u64 (&rest);
  gb_cursor_take (&rest, head_length);
  state.rest = gb_cursor_make (gb_cursor_take (&rest, state_length), state_length);
  if (rest.failed)
    {
      gb_schema_damaged (error, _ ("a value is out of range"));
      return NULL;
    }
  head = g_bytes_new_from_bytes (whole, sizeof (Preface), head_length);
  return resume (self, head, fd, &state, cancellable, error)
             ? g_bytes_new_from_bytes (whole, rest.offset, gb_cursor_left (&rest))
             : NULL;
}
