/* gb-msf.c: the container of a PDB, a small file system of numbered streams. */
#include "symbols/pdb/gb-msf.h"

#include "base/gb-cursor.h"
#include "symbols/pdb/gb-msfz.h"

#define MAGIC "Microsoft C/C++ MSF 7.00\r\n\032DS\0\0"
#define BLOCK_MAP_OFFSET 52
#define STREAM_LIMIT 65536 /* streams are named by 16-bit numbers */

typedef struct
{
  guint32 size;
  const guint8 *blocks; /* checked 32-bit block numbers */
} Stream;

struct GbMsf
{
  GBytes *bytes;
  GbMsfz *compressed; /* if set, it has the streams */
  gboolean has_failed;
  guint32 block_size;
  GBytes *directory;
  Stream *streams;
  guint32 n_streams;
};

/* Takes the block numbers of a stream of @size bytes from @list. */
static gboolean
take_stream (GbMsf *self, GbCursor *list, guint32 size, Stream *stream)
{
  gsize file_size = g_bytes_get_size (self->bytes);

  *stream = (Stream){ size, list->data + list->offset };
  for (gint64 left = size; left > 0 && !list->failed; left -= self->block_size)
    if ((guint64) gb_cursor_u32 (list) * self->block_size + MIN (left, self->block_size)
        > file_size)
      return FALSE;
  return !list->failed && size <= file_size;
}

static GBytes *
gather (GbMsf *self, Stream stream)
{
  const guint8 *file = g_bytes_get_data (self->bytes, NULL);
  gsize n_blocks = ((guint64) stream.size + self->block_size - 1) / self->block_size;
  GbCursor list = gb_cursor_make (stream.blocks, n_blocks * 4);
  guint8 *out = g_malloc (stream.size);

  for (guint64 done = 0; done < stream.size; done += self->block_size)
    memcpy (out + done, file + (gsize) gb_cursor_u32 (&list) * self->block_size,
            MIN (stream.size - done, self->block_size));
  return g_bytes_new_take (out, stream.size);
}

/* The header lists the blocks of a map, which lists the blocks of the directory. */
static gboolean
read_directory (GbMsf *self, GbCursor *header)
{
  g_autoptr (GBytes) map = NULL;
  GbCursor list;
  Stream stream;
  guint32 size;

  self->block_size = gb_cursor_u32 (header);
  gb_cursor_take (header, 8);
  size = gb_cursor_u32 (header);
  gb_cursor_seek (header, BLOCK_MAP_OFFSET);
  if (self->block_size < 512 || self->block_size > 65536 || size == 0
      || !take_stream (self, header, ((size - 1) / self->block_size + 1) * 4, &stream))
    return FALSE;

  map = gather (self, stream);
  list = gb_cursor_make (g_bytes_get_data (map, NULL), stream.size);
  if (!take_stream (self, &list, size, &stream))
    return FALSE;
  self->directory = gather (self, stream);
  return TRUE;
}

static gboolean
list_streams (GbMsf *self)
{
  GbCursor sizes =
      gb_cursor_make (g_bytes_get_data (self->directory, NULL), g_bytes_get_size (self->directory));
  guint32 count = gb_cursor_u32 (&sizes);
  GbCursor list = sizes;
  guint64 total = 0;

  if (count > STREAM_LIMIT || gb_cursor_take (&list, count * 4) == NULL)
    return FALSE;
  self->streams = g_new (Stream, count);
  self->n_streams = count;
  for (guint32 i = 0; i < count; i++)
    {
      guint32 size = gb_cursor_u32 (&sizes);

      if (!take_stream (self, &list, size == G_MAXUINT32 ? 0 : size, &self->streams[i]))
        return FALSE;
      total += self->streams[i].size;
    }
  return total <= g_bytes_get_size (self->bytes);
}

GbMsf *
gb_msf_new (GBytes *bytes, GError **error)
{
  g_autoptr (GbMsf) self = g_new0 (GbMsf, 1);
  GbCursor header = gb_cursor_make (g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes));
  const guint8 *magic = gb_cursor_take (&header, sizeof MAGIC);

  self->bytes = g_bytes_ref (bytes);
  if (magic != NULL && memcmp (magic, GB_MSFZ_MAGIC, sizeof GB_MSFZ_MAGIC) == 0)
    return (self->compressed = gb_msfz_new (bytes, error)) ? g_steal_pointer (&self) : NULL;
  if (magic != NULL && memcmp (magic, "BSJB", 4) == 0)
    gb_fail (error, GB_ERROR_FORMAT, _ ("It is a portable PDB, which names no native code"));
  else if (magic == NULL || memcmp (magic, MAGIC, sizeof MAGIC) != 0)
    gb_fail (error, GB_ERROR_FORMAT, _ ("It is not a PDB of version 7"));
  else if (!read_directory (self, &header) || !list_streams (self))
    gb_fail (error, GB_ERROR_DAMAGED, _ ("The PDB is cut short or its directory is damaged"));
  else
    return g_steal_pointer (&self);
  return NULL;
}

void
gb_msf_free (GbMsf *self)
{
  g_clear_pointer (&self->compressed, gb_msfz_free);
  g_bytes_unref (self->bytes);
  g_clear_pointer (&self->directory, g_bytes_unref);
  g_free (self->streams);
  g_free (self);
}

GBytes *
gb_msf_read (GbMsf *self, guint32 stream, gsize limit)
{
  Stream part = stream < self->n_streams ? self->streams[stream] : (Stream){ 0 };
  GBytes *bytes;

  part.size = MIN (part.size, limit);
  bytes = self->compressed ? gb_msfz_read (self->compressed, stream, limit) : gather (self, part);
  self->has_failed |= bytes == NULL;
  return bytes ? bytes : g_bytes_new (NULL, 0);
}

gboolean
gb_msf_has_failed (GbMsf *self)
{
  return self->has_failed;
}

guint64
gb_msf_get_size (GbMsf *self)
{
  return self->compressed ? gb_msfz_get_size (self->compressed) : g_bytes_get_size (self->bytes);
}
