/* gb-msfz.c: the compressed container of a PDB.
 *
 * A stream is a list of fragments.  One lies plainly in the file, or in the run of bytes that the
 * chunks make when they are unpacked in order.  A chunk is unpacked when it is first read.
 */
#include "symbols/pdb/gb-msfz.h"

#include "base/gb-cursor.h"
#include "symbols/gb-unpack.h"

#define STREAM_LIMIT 65536
#define NIL_STREAM G_MAXUINT32
#define CHUNK_ENTRY_SIZE 20
#define IN_CHUNKS ((guint64) 1 << 63)

enum
{
  STORED,
  ZSTD,
  DEFLATE
};

typedef struct
{
  guint64 offset;
  guint32 compression;
  guint32 packed_size;
  guint32 size;
  guint64 start; /* in the run */
  guint8 *data;  /* NULL until it is read */
} Chunk;

typedef struct
{
  gsize fragments; /* where they are in the directory */
  guint64 size;
} Stream;

struct GbMsfz
{
  GbCursor file;
  Chunk directory;
  Chunk *chunks;
  guint32 n_chunks;
  guint64 run_size;
  Stream *streams;
  guint32 n_streams;
  guint64 size;
};

static const guint8 *
get_range (GbMsfz *self, guint64 offset, guint32 size)
{
  return offset <= self->file.size && size <= self->file.size - offset ? self->file.data + offset
                                                                       : NULL;
}

static gboolean
unpack (GbMsfz *self, Chunk *chunk)
{
  const guint8 *packed = get_range (self, chunk->offset, chunk->packed_size);
  g_autofree guint8 *data = NULL;

  if (chunk->data != NULL)
    return TRUE;
  if (packed == NULL || (data = g_try_malloc ((gsize) chunk->size + 1)) == NULL)
    return FALSE;
  if (chunk->compression == STORED && chunk->size == chunk->packed_size)
    memcpy (data, packed, chunk->size);
  else if (!gb_unpack_block (chunk->compression == ZSTD ? GB_BLOCK_ZSTD : GB_BLOCK_DEFLATE, packed,
                             chunk->packed_size, data, chunk->size))
    return FALSE;
  chunk->data = g_steal_pointer (&data);
  return TRUE;
}

/* FALSE if it is of a kind that came after this reader. */
static gboolean
read_packing (Chunk *chunk, GbCursor *cursor)
{
  chunk->compression = gb_cursor_u32 (cursor);
  chunk->packed_size = gb_cursor_u32 (cursor);
  chunk->size = gb_cursor_u32 (cursor);
  return chunk->compression <= DEFLATE;
}

static gboolean
fail_damaged (GError **error)
{
  return gb_fail (error, GB_ERROR_DAMAGED,
                  _ ("The compressed (MSFZ) PDB is cut short or its directory is damaged"));
}

static gboolean
fail_too_new (GError **error)
{
  return gb_fail (error, GB_ERROR_FORMAT,
                  _ ("It is a compressed (MSFZ) PDB of a newer kind than Goldbar reads"));
}

static gboolean
read_header (GbMsfz *self, GError **error)
{
  GbCursor header = self->file, table = self->file;
  guint32 n_chunks;

  gb_cursor_seek (&header, sizeof GB_MSFZ_MAGIC);
  if (gb_cursor_u64 (&header) != 0)
    return fail_too_new (error);
  self->directory.offset = gb_cursor_u64 (&header);
  gb_cursor_seek (&table, gb_cursor_u64 (&header));
  self->n_streams = gb_cursor_u32 (&header);
  if (!read_packing (&self->directory, &header))
    return fail_too_new (error);
  n_chunks = gb_cursor_u32 (&header);
  if (header.failed || self->n_streams > STREAM_LIMIT
      || n_chunks > gb_cursor_left (&table) / CHUNK_ENTRY_SIZE)
    return fail_damaged (error);

  self->chunks = g_new0 (Chunk, n_chunks);
  for (; self->n_chunks < n_chunks; self->n_chunks++)
    {
      Chunk *chunk = &self->chunks[self->n_chunks];

      chunk->offset = gb_cursor_u64 (&table);
      if (!read_packing (chunk, &table))
        return fail_too_new (error);
      if (get_range (self, chunk->offset, chunk->packed_size) == NULL)
        return fail_damaged (error);
      chunk->start = self->run_size;
      self->run_size += chunk->size;
    }
  return TRUE;
}

static guint32
get_first_chunk (guint64 location)
{
  return (location & ~IN_CHUNKS) >> 32;
}

static gboolean
is_inside (GbMsfz *self, guint64 location, guint32 size)
{
  guint32 first = get_first_chunk (location);

  if (!(location & IN_CHUNKS))
    return get_range (self, location, size) != NULL;
  return first < self->n_chunks && (guint32) location <= self->chunks[first].size
         && self->chunks[first].start + (guint32) location + size <= self->run_size;
}

static gboolean
list_streams (GbMsfz *self)
{
  GbCursor list = gb_cursor_make (self->directory.data, self->directory.size);

  self->streams = g_new0 (Stream, self->n_streams);
  for (guint32 i = 0; i < self->n_streams; i++)
    {
      self->streams[i].fragments = list.offset;
      for (guint32 size; (size = gb_cursor_u32 (&list)) != 0 && size != NIL_STREAM;)
        {
          if (!is_inside (self, gb_cursor_u64 (&list), size))
            return FALSE;
          self->streams[i].size += size;
        }
      self->size += self->streams[i].size;
    }
  return !list.failed && self->size <= self->run_size + self->file.size;
}

GbMsfz *
gb_msfz_new (GBytes *bytes, GError **error)
{
  g_autoptr (GbMsfz) self = g_new0 (GbMsfz, 1);

  self->file = gb_cursor_make (g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes));
  if (!read_header (self, error))
    return NULL;
  if (self->run_size + self->directory.size > gb_unpack_get_limit (self->file.size))
    gb_fail (error, GB_ERROR_LIMIT,
             _ ("The compressed (MSFZ) PDB would unpack to more than Goldbar allows"));
  else if (!unpack (self, &self->directory) || !list_streams (self))
    fail_damaged (error);
  else
    return g_steal_pointer (&self);
  return NULL;
}

void
gb_msfz_free (GbMsfz *self)
{
  for (guint32 i = 0; i < self->n_chunks; i++)
    g_free (self->chunks[i].data);
  g_free (self->chunks);
  g_free (self->directory.data);
  g_free (self->streams);
  g_free (self);
}

guint64
gb_msfz_get_size (GbMsfz *self)
{
  return self->size;
}

static gboolean
copy_fragment (GbMsfz *self, guint64 location, gsize size, guint8 *out)
{
  guint32 offset = (guint32) location;

  if (!(location & IN_CHUNKS))
    {
      memcpy (out, self->file.data + location, size);
      return TRUE;
    }
  for (Chunk *chunk = &self->chunks[get_first_chunk (location)]; size > 0; chunk++, offset = 0)
    {
      gsize n = MIN (size, chunk->size - offset);

      if (chunk->size == 0 || !unpack (self, chunk))
        return FALSE;
      out = mempcpy (out, chunk->data + offset, n);
      size -= n;
    }
  return TRUE;
}

GBytes *
gb_msfz_read (GbMsfz *self, guint32 stream, gsize limit)
{
  Stream part = stream < self->n_streams ? self->streams[stream] : (Stream){ 0 };
  GbCursor list = gb_cursor_make (self->directory.data, self->directory.size);
  gsize size = MIN (part.size, limit);
  g_autofree guint8 *out = g_try_malloc (size + 1);

  gb_cursor_seek (&list, part.fragments);
  for (gsize done = 0, n; done < size; done += n)
    {
      n = gb_cursor_u32 (&list);
      n = MIN (n, size - done);
      if (out == NULL || !copy_fragment (self, gb_cursor_u64 (&list), n, out + done))
        return NULL;
    }
  return g_bytes_new_take (g_steal_pointer (&out), size);
}
