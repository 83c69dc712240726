/* gb-leaps.c: reading and checking a layer's leaps.  Its sites come last, and so seal them. */
#include "store/gb-leaps.h"

#include "store/gb-reader-private.h"

#define MOST_BYTES (2 * GB_BYTES_LIMIT) /* that all steps can move */

struct GbLeapReader
{
  GbReader *reader;
  GbLayer layer;
  GbTick from;
  GbTick to;
  guint next_chunk;
  const guint64 *parts[GB_N_LEAP_PARTS]; /* of the chunk being read */
  guint n_rows;
  guint row;
  guint64 bytes; /* by which levels can have moved so far */
  GArray *sites;
  GbLeap leap;
};

static const GbChunk *
find_chunk (GbStore *self, GbStoredChunkKind kind, GbLayer layer, guint *next)
{
  while (++*next < self->contents.chunks->len)
    {
      const GbChunk *chunk = gb_store_get_chunk (self, *next);

      if (chunk->kind == kind && chunk->layer == layer)
        return chunk;
    }
  return NULL;
}

gboolean
gb_store_has_leaps (GbStore *self, GbLayer layer, guint *shift)
{
  const GbChunk *sites = self->tapes[layer] != NULL
                             ? find_chunk (self, GB_CHUNK_OF_SITES, layer, &(guint){ 0 })
                             : NULL;

  *shift = sites != NULL ? MIN (sites->shift, 62) : 0;
  return sites != NULL;
}

guint32 *
gb_store_read_sites (GbStore *self, GbLayer layer, GError **error)
{
  g_autoptr (GbReader) reader = gb_reader_new (self);
  guint n_keys = self->catalog->keys->len, key = 0, next = 0;
  g_autofree guint32 *sites = g_new (guint32, n_keys);
  const GbChunk *chunk;

  while ((chunk = find_chunk (self, GB_CHUNK_OF_SITES, layer, &next)) != NULL)
    {
      const guint64 *values = gb_reader_read_scratch (reader, chunk, error);

      if (values == NULL)
        return NULL;
      if (chunk->n_rows > n_keys - key || !gb_all_within (values, chunk->n_rows, 0, n_keys - 1))
        break;
      for (guint row = 0; row < chunk->n_rows; row++)
        sites[key++] = values[row];
    }
  if (chunk == NULL && key == n_keys)
    return g_steal_pointer (&sites);
  gb_schema_damaged (error, _ ("a value is out of range"));
  return NULL;
}

GbLeapReader *
gb_leap_reader_new (GbStore *store, GbLayer layer, GbTick from, GbTick to)
{
  GbLeapReader *self = g_new (GbLeapReader, 1);

  *self = (GbLeapReader){ gb_reader_new (store), layer, from, to,
                          .sites = g_array_new (FALSE, FALSE, sizeof (GbSiteLeap)) };
  return self;
}

void
gb_leap_reader_free (GbLeapReader *self)
{
  gb_reader_free (self->reader);
  g_array_unref (self->sites);
  g_free (self);
}

static gboolean
is_sound (GbLeapReader *self)
{
  const guint64 *const *parts = self->parts;
  unsigned __int128 bytes = self->bytes;

  for (guint row = 0; row < self->n_rows; row++)
    bytes += (unsigned __int128) parts[GB_LEAP_RISE][row]
             + MAX (parts[GB_LEAP_FALL][row], parts[GB_LEAP_DIP][row]);
  self->bytes = bytes;
  return bytes <= 2 * MOST_BYTES
         && gb_all_within (parts[GB_LEAP_SITE], self->n_rows, 0,
                           self->reader->store->catalog->keys->len - 1);
}

/* FALSE if no row is left, or with @error set. */
static gboolean
have_row (GbLeapReader *self, GError **error)
{
  while (self->row == self->n_rows)
    {
      const GbChunk *chunk =
          find_chunk (self->reader->store, GB_CHUNK_OF_LEAPS, self->layer, &self->next_chunk);
      const guint64 *values;

      if (chunk == NULL || chunk->min_start >= self->to)
        return FALSE;
      if (chunk->max_start < self->from)
        continue;
      if ((values = gb_reader_read_scratch (self->reader, chunk, error)) == NULL)
        return FALSE;
      for (gsize part = 0; part < GB_N_LEAP_PARTS; part++)
        self->parts[part] = values + part * chunk->n_rows;
      self->n_rows = chunk->n_rows;
      self->row = 0;
      if (!is_sound (self))
        return gb_schema_damaged (error, _ ("a value is out of range"));
    }
  return TRUE;
}

static void
take_row (GbLeapReader *self)
{
  guint row = self->row++;
  gint64 rise = (gint64) self->parts[GB_LEAP_RISE][row];
  GbSiteLeap site = { self->parts[GB_LEAP_SITE][row], rise,
                      rise - (gint64) self->parts[GB_LEAP_FALL][row],
                      rise - (gint64) self->parts[GB_LEAP_DIP][row] };

  g_array_append_val (self->sites, site);
}

const GbLeap *
gb_leap_reader_next (GbLeapReader *self, GError **error)
{
  GbLeap *leap = &self->leap;
  GError *failure = NULL;

  while (failure == NULL && have_row (self, &failure))
    {
      GbTick first = self->parts[GB_LEAP_FIRST][self->row];
      GbTick last = self->parts[GB_LEAP_LAST][self->row];

      if (first <= leap->last || last < first)
        {
          gb_schema_damaged (&failure, _ ("a value is out of range"));
          break;
        }
      if (last >= self->to)
        break;
      g_array_set_size (self->sites, 0);
      while (have_row (self, &failure) && self->parts[GB_LEAP_FIRST][self->row] == first)
        take_row (self);
      *leap = (GbLeap){ first, last, (const GbSiteLeap *) self->sites->data, self->sites->len };
      if (failure == NULL && first >= self->from)
        return leap;
    }
  if (failure != NULL)
    g_propagate_error (error, failure);
  return NULL;
}
