/* gb-page-set.c: two sparse arrays, of bits and of sharers, in chunks found by hashing. */
#include "record/snapshot/gb-page-set.h"

#include "base/containers/gb-containers.h"

#define CHUNK_SIZE 1024

typedef struct
{
  guint16 announced;
  guint16 served;
} Sharers;

typedef struct
{
  guint64 number; /* first, as the hash key */
  union
  {
    guint8 bits[CHUNK_SIZE];
    Sharers sharers[CHUNK_SIZE / sizeof (Sharers)];
  };
} Chunk;

#define BITS_PER_CHUNK (CHUNK_SIZE * 8)
#define SHARERS_PER_CHUNK (CHUNK_SIZE / sizeof (Sharers))

typedef struct
{
  GHashTable *chunks;
  Chunk *last;
} Sparse;

struct GbPageSet
{
  Sparse claimed;
  Sparse shared;
};

static Chunk *
find_chunk (Sparse *sparse, guint64 number, gboolean create)
{
  if (sparse->last != NULL && sparse->last->number == number)
    return sparse->last;
  sparse->last = g_hash_table_lookup (sparse->chunks, &number);
  if (sparse->last == NULL && create)
    {
      sparse->last = g_new0 (Chunk, 1);
      sparse->last->number = number;
      g_hash_table_add (sparse->chunks, sparse->last);
    }
  return sparse->last;
}

GbPageSet *
gb_page_set_new (void)
{
  GbPageSet *self = g_new0 (GbPageSet, 1);

  self->claimed.chunks = g_hash_table_new_full (gb_hash_uint64, g_int64_equal, g_free, NULL);
  self->shared.chunks = g_hash_table_new_full (gb_hash_uint64, g_int64_equal, g_free, NULL);
  return self;
}

void
gb_page_set_free (GbPageSet *self)
{
  g_hash_table_unref (self->claimed.chunks);
  g_hash_table_unref (self->shared.chunks);
  g_free (self);
}

gboolean
gb_page_set_claim (GbPageSet *self, guint64 page)
{
  Chunk *chunk = find_chunk (&self->claimed, page / BITS_PER_CHUNK, TRUE);
  guint8 *byte = &chunk->bits[page % BITS_PER_CHUNK / 8], before = *byte;

  *byte |= 1 << page % 8;
  return *byte != before;
}

gboolean
gb_page_set_contains (GbPageSet *self, guint64 page)
{
  Chunk *chunk = find_chunk (&self->claimed, page / BITS_PER_CHUNK, FALSE);

  return chunk != NULL && chunk->bits[page % BITS_PER_CHUNK / 8] >> page % 8 & 1;
}

void
gb_page_set_add_sharer (GbPageSet *self, guint64 page)
{
  Chunk *chunk = find_chunk (&self->shared, page / SHARERS_PER_CHUNK, TRUE);
  Sharers *sharers = &chunk->sharers[page % SHARERS_PER_CHUNK];

  sharers->announced += sharers->announced < G_MAXUINT16;
}

guint32
gb_page_set_take_share (GbPageSet *self, guint64 page, guint32 size)
{
  Chunk *chunk = find_chunk (&self->shared, page / SHARERS_PER_CHUNK, FALSE);
  Sharers *sharers = chunk != NULL ? &chunk->sharers[page % SHARERS_PER_CHUNK] : NULL;
  gboolean is_new = gb_page_set_claim (self, page);
  guint64 turn;

  if (sharers == NULL || sharers->announced == 0)
    return is_new ? size : 0;
  if (sharers->served == sharers->announced)
    return 0;
  turn = sharers->served++;
  return size * (turn + 1) / sharers->announced - size * turn / sharers->announced;
}
