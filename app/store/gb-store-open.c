/* gb-store-open.c: opening a .goldbar file, and checking its catalog and its directory. */
#include "base/containers/gb-containers.h"
#include "store/gb-fd-db-private.h"
#include "store/gb-reader-private.h"
#include "store/gb-records-private.h"
#include "store/gb-sentences-private.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

/* Stacks and keys are loaded whole, so their number is bounded by the size of the file. */
#define FREE_RECORDS (4 << 20)
#define RECORDS_PER_BYTE 16

gboolean
gb_store_probe (const guint8 *head, gsize length)
{
  guint32 id = GUINT32_TO_BE (GB_STORE_APPLICATION_ID);

  return length >= 72 && memcmp (head, "SQLite format 3", 16) == 0
         && memcmp (head + 68, &id, 4) == 0;
}

static gboolean
has_sound_bounds (GbStore *self, const GbChunk *chunk)
{
  GbTick n_ticks = self->extent.n_ticks;

  if (chunk->min_start > chunk->max_start || chunk->max_start >= n_ticks
      || chunk->min_end > chunk->max_end || chunk->bytes > GB_BYTES_LIMIT)
    return FALSE;
  if (chunk->tier == GB_TIER_ENDLESS)
    return chunk->min_end == GB_TICK_NEVER && chunk->max_end == GB_TICK_NEVER;
  return GB_LAYER_HAS_BLOCKS (chunk->layer) && chunk->max_end < n_ticks
         && chunk->min_start < chunk->min_end && chunk->max_start < chunk->max_end;
}

/* Adds a chunk of rows or totals to the tier's open group, which is at @open in its layer. */
static gboolean
add_to_group (GbStore *self, const GbChunk *chunk, guint *open)
{
  GArray *groups = self->groups[chunk->layer];
  GbChunkGroup *group = *open ? &g_array_index (groups, GbChunkGroup, *open - 1) : NULL;

  if (!has_sound_bounds (self, chunk))
    return FALSE;
  if (chunk->kind == GB_CHUNK_OF_TOTALS)
    {
      if (group == NULL || group->n_chunks != chunk->covers)
        return FALSE;
      group->totals = chunk;
      *open = 0;
      return TRUE;
    }
  if (group == NULL || group->n_chunks == GB_CHUNKS_PER_TOTAL)
    {
      *open = g_array_set_size (groups, groups->len + 1)->len;
      group = &g_array_index (groups, GbChunkGroup, *open - 1);
    }
  group->chunks[group->n_chunks++] = chunk;
  return TRUE;
}

static int
compare_first_ticks (gconstpointer a, gconstpointer b)
{
  return gb_chunk_compare_starts (*(const GbChunk *const *) a, *(const GbChunk *const *) b);
}

/* What is left of a forgotten part of the clock is written after the rest. */
static gboolean
order_clock (GbStore *self)
{
  const GbChunk *last = NULL;

  g_ptr_array_sort (self->clock, compare_first_ticks);
  for (guint i = 0; i < self->clock->len; last = self->clock->pdata[i++])
    {
      const GbChunk *chunk = self->clock->pdata[i];

      if (chunk->max_start >= self->extent.n_ticks || chunk->max_end >= GB_TIME_LIMIT
          || chunk->min_start > chunk->max_start || chunk->min_end > chunk->max_end
          || (last ? chunk->min_start <= last->max_start || chunk->min_end <= last->max_end
                   : chunk->min_start != 0 || chunk->min_end != 0))
        return FALSE;
    }
  return last != NULL;
}

static gboolean
index_chunks (GbStore *self, guint64 *n_records)
{
  guint open[GB_N_LAYERS][GB_N_TIERS] = { 0 };
  guint64 n_rows = 0, bytes = 0, next_blob = 1;

  for (guint i = 1; i < self->contents.chunks->len; i++)
    {
      const GbChunk *chunk = gb_store_get_chunk (self, i);
      guint most = GB_CHUNK_ROWS * (chunk->kind == GB_CHUNK_OF_TOTALS ? GB_CHUNKS_PER_TOTAL : 1);
      gboolean sound = TRUE;

      if (chunk->kind >= GB_N_CHUNK_KINDS || chunk->layer >= GB_N_LAYERS
          || gb_layers[chunk->layer].since > self->format.version || chunk->tier >= GB_N_TIERS
          || chunk->n_rows == 0 || chunk->n_rows > most || chunk->first_blob < next_blob
          || chunk->first_blob > (self->extent.kept_tick != 0 ? G_MAXINT64 / 2 : next_blob))
        return FALSE;
      next_blob = chunk->first_blob + gb_chunk_count_columns (chunk->kind);

      if (chunk->kind == GB_CHUNK_OF_ROWS || chunk->kind == GB_CHUNK_OF_TOTALS)
        sound = add_to_group (self, chunk, &open[chunk->layer][chunk->tier]);
      else if (chunk->kind == GB_CHUNK_OF_CLOCK)
        g_ptr_array_add (self->clock, (gpointer) chunk);
      else if (chunk->kind == GB_CHUNK_OF_LEVELS || chunk->kind == GB_CHUNK_OF_BINS)
        {
          *(chunk->kind == GB_CHUNK_OF_BINS ? &self->bins : &self->levels[chunk->layer]) = chunk;
          sound = chunk->shift < 62
                  && chunk->n_rows == ((self->extent.duration - 1) >> chunk->shift) + 1;
        }
      else if (gb_chunk_has_records (chunk))
        *n_records += chunk->n_rows;

      n_rows += chunk->kind == GB_CHUNK_OF_ROWS ? chunk->n_rows : 0;
      bytes += chunk->kind == GB_CHUNK_OF_ROWS ? chunk->bytes : 0;
      if (!sound || bytes > GB_BYTES_LIMIT)
        return FALSE;
    }
  return order_clock (self) && self->extent.n_ticks - self->extent.kept_tick <= 2 * n_rows + 1;
}

static gboolean
has_sound_holds (const GbCatalog *catalog)
{
  g_autofree guint16 *depths = g_new0 (guint16, catalog->holds->len);

  for (guint i = 1; i < catalog->holds->len; i++)
    {
      guint32 parent = gb_catalog_hold (catalog, i)->parent;

      if (parent >= i || (depths[i] = depths[parent] + 1) == 0)
        return FALSE;
    }
  return TRUE;
}

static gboolean
has_sound_profiles (const GbCatalog *catalog)
{
  g_autofree guint8 *depths = g_new0 (guint8, catalog->labels->len);

  for (guint i = 1; i < catalog->labels->len; i++)
    {
      const GbLabel *label = gb_catalog_label (catalog, i);

      if (label->previous >= i || label->name == 0 || label->value == 0
          || (depths[i] = depths[label->previous] + 1) > GB_LABEL_LIMIT)
        return FALSE;
    }
  for (guint i = 1; i < catalog->profiles->len; i++)
    {
      const GbProfileFile *file = gb_catalog_profile (catalog, i);

      if (file->name == 0 || file->time >= GB_TIME_LIMIT || (i > 1 && file->time <= file[-1].time))
        return FALSE;
    }
  return TRUE;
}

/* No sum of them may overflow. */
static gboolean
check_amounts (const GbCatalog *catalog, GError **error)
{
  guint64 sum = 0;

  for (guint i = 1; i < catalog->amounts->len && sum <= GB_BYTES_LIMIT; i++)
    {
      gint64 value = gb_amount_get (&g_array_index (catalog->amounts, GbAmount, i));

      sum += value < 0 ? -(guint64) value : (guint64) value;
    }
  return sum <= GB_BYTES_LIMIT || gb_schema_damaged (error, _ ("a value is out of range"));
}

static gboolean
has_sound_catalog (const GbCatalog *catalog)
{
  for (guint i = 1; i < catalog->locations->len; i++)
    {
      const GbLocation *location = gb_catalog_location (catalog, i);

      if (location->n_symbols
          > MIN (GB_INLINE_LIMIT, catalog->symbols->len - location->first_symbol))
        return FALSE;
    }
  for (guint i = 1; i < catalog->marks->len; i++)
    if (gb_catalog_mark (catalog, i)->time >= GB_TIME_LIMIT
        || gb_catalog_mark (catalog, i)->name == 0)
      return FALSE;
  for (guint i = 1; i < catalog->gaps->len; i++)
    {
      const GbGap *gap = gb_catalog_gap (catalog, i);

      if (gap->text == 0 || gap->effect >= GB_N_GAP_EFFECTS || gap->whole_from >= GB_TIME_LIMIT)
        return FALSE;
    }
  for (guint i = 1; i < catalog->samplings->len; i++)
    if (g_array_index (catalog->samplings, GbSampling, i).interval >= GB_SIZE_LIMIT)
      return FALSE;
  return has_sound_holds (catalog) && has_sound_profiles (catalog);
}

static gboolean
check_depths (const GbCatalog *catalog, GError **error)
{
  const GbStackNode *stacks = gb_catalog_stack (catalog, 0);
  guint n = catalog->stacks->len;
  g_autofree guint16 *callers = g_new (guint16, n); /* how many each has */

  G_STATIC_ASSERT (GB_STACK_DEPTH_LIMIT == G_MAXUINT16 + 1);
  for (guint i = 1; i < n; i++)
    if (stacks[i].parent == 0)
      callers[i] = 0;
    else if ((callers[i] = callers[stacks[i].parent] + 1) == 0)
      return gb_fail (error, GB_ERROR_LIMIT, _ ("The trace has a stack of more than %d frames"),
                      GB_STACK_DEPTH_LIMIT);
  return TRUE;
}

static void
find_gaps_in_warnings (GbCatalog *catalog)
{
  for (guint i = 1; i < catalog->warnings->len; i++)
    {
      const GbWarning *warning = &g_array_index (catalog->warnings, GbWarning, i);
      GbGap gap;

      if (!gb_sentence_find_gap (gb_catalog_string (catalog, warning->text), &gap))
        continue;
      gap.text = warning->text;
      gap.count = warning->count;
      g_array_append_val (catalog->gaps, gap);
    }
}

static gboolean
load (GbStore *self, sqlite3 *db, guint64 size, GbProgress *progress, GCancellable *cancellable,
      GError **error)
{
  g_autoptr (GbReader) reader = gb_reader_new (self);
  guint64 n_records = 0;

  gb_progress_begin (progress, _ ("Opening the trace"));
  if (!gb_schema_read (db, &self->format, &self->contents, error))
    return FALSE;

  if (!gb_store_has_field (self, "gaps", "text"))
    find_gaps_in_warnings (self->catalog);
  if (self->contents.extent->len == 2)
    self->extent = g_array_index (self->contents.extent, GbExtent, 1);
  if (self->extent.duration == 0 || self->extent.duration > GB_TIME_LIMIT
      || self->extent.end_tick > self->extent.n_ticks
      || self->extent.kept_tick > MIN (self->extent.n_ticks, GB_TICK_LIMIT)
      || self->extent.kept_from > self->extent.duration || !index_chunks (self, &n_records)
      || !has_sound_catalog (self->catalog))
    return gb_schema_damaged (error, _ ("a value is out of range"));
  if (n_records > MIN (FREE_RECORDS + RECORDS_PER_BYTE * size, G_MAXINT32))
    return gb_fail (error, GB_ERROR_LIMIT,
                    _ ("The trace defines more than %d stack frames for each byte of its Goldbar "
                       "file, which no real trace does"),
                    RECORDS_PER_BYTE);

  if (!gb_store_load_records (self, progress, cancellable, error))
    return FALSE;
  self->contents.catalog = *self->catalog;
  return gb_schema_check_indexes (&self->format, &self->contents, error)
         && check_depths (self->catalog, error) && check_amounts (self->catalog, error)
         && gb_reader_find_tapes (reader, error);
}

static GbStore *
store_new (void)
{
  GbStore *self = g_atomic_rc_box_new0 (GbStore);

  g_mutex_init (&self->lock);
  self->format = gb_format_newest;
  self->catalog = gb_catalog_new ();
  self->contents.catalog = *self->catalog;
  self->contents.chunks = gb_array_new_numbered (sizeof (GbChunk));
  self->contents.extent = gb_array_new_numbered (sizeof (GbExtent));
  self->clock = g_ptr_array_new ();
  for (guint layer = 0; layer < GB_N_LAYERS; layer++)
    self->groups[layer] = g_array_new (FALSE, TRUE, sizeof (GbChunkGroup));
  return self;
}

GbStore *
gb_store_new_empty (const GbCatalog *catalog)
{
  GbStore *self = store_new ();

  for (guint id = 1; id < gb_strings_get_count (catalog->strings); id++)
    gb_strings_intern (self->catalog->strings, gb_catalog_string (catalog, id), -1);
  gb_catalog_copy_records (self->catalog, catalog);
  return self;
}

static int
duplicate (int fd, GError **error)
{
  if ((fd = fcntl (fd, F_DUPFD_CLOEXEC, 3)) < 0)
    gb_fail (error, GB_ERROR_FAILED, _ ("The Goldbar file cannot be opened: %s"),
             g_strerror (errno));
  return fd;
}

/* Takes @fd. */
static GbStore *
open_finished (int fd, GbProgress *progress, GCancellable *cancellable, GError **error)
{
  g_autoptr (GbStore) self = store_new ();
  sqlite3 *db = gb_schema_distrust (gb_fd_db_open_immutable (fd));
  struct stat status;

  self->blobs = gb_blobs_new (db, fd, FALSE);
  return gb_schema_check_identity (db, &self->format, error)
                 && load (self, db, fstat (fd, &status) == 0 ? status.st_size : 0, progress,
                          cancellable, error)
             ? g_steal_pointer (&self)
             : NULL;
}

GbStore *
gb_store_open (const char *path, GbProgress *progress, GCancellable *cancellable, GError **error)
{
  int fd = open (path, O_RDONLY | O_CLOEXEC | O_NONBLOCK), number = errno;

  if (fd >= 0)
    return open_finished (fd, progress, cancellable, error);
  g_set_error (error, G_IO_ERROR, g_io_error_from_errno (number),
               _ ("The Goldbar file cannot be opened: %s"), g_strerror (number));
  return NULL;
}

GbStore *
gb_store_open_fd (int fd, GError **error)
{
  return (fd = duplicate (fd, error)) >= 0 ? open_finished (fd, NULL, NULL, error) : NULL;
}

GbStore *
gb_store_open_head_with (GBytes *head, int fd, GbStrings *strings, GError **error)
{
  g_autoptr (GbStore) self = store_new ();
  g_autoptr (sqlite3) db = NULL;
  gsize size;
  guint8 *image = (guint8 *) g_bytes_get_data (head, &size);

  gb_strings_free (self->catalog->strings);
  self->contents.catalog.strings = self->catalog->strings = strings;
  self->head = g_bytes_ref (head);
  sqlite3_open (":memory:", &db);
  sqlite3_deserialize (db, "main", image, size, size, SQLITE_DESERIALIZE_READONLY);
  if (!gb_schema_check_identity (gb_schema_distrust (db), &self->format, error)
      || (fd = duplicate (fd, error)) < 0)
    return NULL;
  self->blobs = gb_blobs_new (db, fd, TRUE);
  return load (self, g_steal_pointer (&db), size, NULL, NULL, error) ? g_steal_pointer (&self)
                                                                     : NULL;
}

GbStore *
gb_store_open_head (GBytes *head, int fd, GError **error)
{
  return gb_store_open_head_with (head, fd, gb_strings_new (), error);
}
