/* gb-strings.c: a pool that numbers distinct strings.
 *
 * Pointers are kept in segments that double in size and never move, so reading needs no lock.
 */
#include "base/containers/gb-strings.h"

#include <string.h>

#define FIRST_SEGMENT_BITS 8

struct GbStrings
{
  GMutex lock;
  GStringChunk *text;
  GHashTable *ids;
  GString *scratch;
  guint count;
  const char **segments[33 - FIRST_SEGMENT_BITS];
};

/* Secret, so that a file cannot hold names that are made to collide, as they can in g_str_hash().
 */
static guint64 seed;

static inline guint64
mix (guint64 hash, guint64 word)
{
  unsigned __int128 product = (unsigned __int128) (hash ^ word) * (seed | 1);

  return (guint64) product ^ (guint64) (product >> 64);
}

static guint
hash_text (gconstpointer data)
{
  const char *text = data;
  gsize left = strlen (text);
  guint64 hash = seed ^ left;
  guint64 word = 0;

  for (; left >= sizeof word; left -= sizeof word, text += sizeof word)
    {
      memcpy (&word, text, sizeof word);
      hash = mix (hash, word);
    }
  memcpy (&word, text, left);
  return mix (mix (hash, word), seed);
}

static guint
segment_of (guint32 id, gsize *offset)
{
  guint64 biased = (guint64) id + (1u << FIRST_SEGMENT_BITS);
  guint bit = 63 - __builtin_clzll (biased);

  *offset = biased - ((guint64) 1 << bit);
  return bit - FIRST_SEGMENT_BITS;
}

static guint32
append (GbStrings *self, const char *text)
{
  guint32 id = self->count;
  gsize offset;
  guint segment = segment_of (id, &offset);

  if (self->segments[segment] == NULL)
    self->segments[segment] = g_new (const char *, (gsize) 1 << (segment + FIRST_SEGMENT_BITS));
  self->segments[segment][offset] = text;
  g_atomic_int_set (&self->count, id + 1);
  return id;
}

GbStrings *
gb_strings_new (void)
{
  static gsize seeded;
  GbStrings *self = g_new0 (GbStrings, 1);

  if (g_once_init_enter (&seeded))
    {
      seed = (guint64) g_random_int () << 32 | g_random_int ();
      g_once_init_leave (&seeded, 1);
    }
  g_mutex_init (&self->lock);
  self->text = g_string_chunk_new (1 << 16);
  self->ids = g_hash_table_new (hash_text, g_str_equal);
  self->scratch = g_string_new (NULL);
  append (self, NULL);
  return self;
}

void
gb_strings_free (GbStrings *self)
{
  for (guint i = 0; i < G_N_ELEMENTS (self->segments); i++)
    g_free (self->segments[i]);
  g_string_free (self->scratch, TRUE);
  g_hash_table_unref (self->ids);
  g_string_chunk_free (self->text);
  g_mutex_clear (&self->lock);
  g_free (self);
}

guint32
gb_strings_intern (GbStrings *self, const char *text, gssize length)
{
  g_autofree char *repaired = NULL;
  guint32 id;

  if (text == NULL || length == 0 || text[0] == '\0')
    return 0;

  g_mutex_lock (&self->lock);
  if (length > 0)
    text = g_string_append_len (g_string_truncate (self->scratch, 0), text, length)->str;
  id = GPOINTER_TO_UINT (g_hash_table_lookup (self->ids, text));
  if (id == 0 && !g_utf8_validate (text, -1, NULL))
    {
      text = repaired = g_utf8_make_valid (text, -1);
      id = GPOINTER_TO_UINT (g_hash_table_lookup (self->ids, text));
    }
  if (id == 0)
    {
      char *copy = g_string_chunk_insert (self->text, text);

      id = append (self, copy);
      g_hash_table_insert (self->ids, copy, GUINT_TO_POINTER (id));
    }
  g_mutex_unlock (&self->lock);
  return id;
}

const char *
gb_strings_get (const GbStrings *self, guint32 id)
{
  gsize offset;
  guint segment = segment_of (id, &offset);

  return self->segments[segment][offset];
}

guint32
gb_strings_get_count (const GbStrings *self)
{
  return g_atomic_int_get (&self->count);
}
