/* gb-unpack.c: symbol files that come packed, read with libarchive. */
#include "symbols/gb-unpack.h"

#include "base/gb-path.h"
#include "symbols/gb-files.h"
#include "symbols/gb-spool.h"

#include <archive.h>
#include <archive_entry.h>
#include <libdeflate.h>
#include <string.h>
#include <zstd.h>

#define RATIO_LIMIT 200
#define RATIO_GRACE (64 << 20)
#define MEMBER_LIMIT 16384 /* each one that is kept is a mapping */
#define CHUNK_SIZE 65536

typedef struct archive Archive;
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Archive, archive_read_free)

guint64
gb_unpack_get_limit (guint64 packed_size)
{
  return packed_size * RATIO_LIMIT + RATIO_GRACE;
}

/* A warning is usually about the spelling of a name. */
static gboolean
has_entry (int status)
{
  return status == ARCHIVE_OK || status == ARCHIVE_WARN;
}

static gboolean
fail_in (Archive *archive, GError **error)
{
  const char *reason = archive_error_string (archive);
  g_autofree char *text = g_utf8_make_valid (reason ? reason : "", -1);

  return gb_fail (error, GB_ERROR_DAMAGED, _ ("It cannot be unpacked: %s"), text);
}

static GBytes *
read_member (Archive *archive, guint64 limit, GCancellable *cancellable, GError **error)
{
  g_autoptr (GbSpool) spool = gb_spool_new (limit, error);
  g_autofree char *chunk = g_malloc (CHUNK_SIZE);
  gssize length;

  if (spool == NULL)
    return NULL;
  while ((length = archive_read_data (archive, chunk, CHUNK_SIZE)) > 0)
    if (g_cancellable_set_error_if_cancelled (cancellable, error)
        || !gb_spool_write (spool, chunk, length, error))
      return NULL;
  if (length < 0)
    {
      fail_in (archive, error);
      return NULL;
    }
  return gb_spool_map (spool, error);
}

static GBytes *
read_first (Archive *archive, GBytes *bytes, GCancellable *cancellable, GError **error)
{
  gsize size = g_bytes_get_size (bytes);
  struct archive_entry *entry;

  if (archive_read_open_memory (archive, g_bytes_get_data (bytes, NULL), size) == ARCHIVE_OK
      && has_entry (archive_read_next_header (archive, &entry)))
    return read_member (archive, gb_unpack_get_limit (size), cancellable, error);
  fail_in (archive, error);
  return NULL;
}

GBytes *
gb_unpack_if_cabinet (GBytes *bytes, GCancellable *cancellable, GError **error)
{
  g_autoptr (Archive) archive = NULL;

  if (g_bytes_get_size (bytes) < 4 || memcmp (g_bytes_get_data (bytes, NULL), "MSCF", 4) != 0)
    return g_bytes_ref (bytes);
  archive = archive_read_new ();
  archive_read_support_format_cab (archive);
  return read_first (archive, bytes, cancellable, error);
}

GBytes *
gb_unpack_xz (GBytes *bytes, GError **error)
{
  g_autoptr (Archive) archive = archive_read_new ();

  archive_read_support_filter_xz (archive);
  archive_read_support_format_raw (archive);
  return read_first (archive, bytes, NULL, error);
}

static Archive *
open_archive (GBytes *bytes)
{
  g_autoptr (Archive) archive = archive_read_new ();

  archive_read_support_format_zip (archive);
  archive_read_support_format_7zip (archive);
  archive_read_support_format_tar (archive);
  archive_read_support_filter_gzip (archive);
  archive_read_support_filter_bzip2 (archive);
  archive_read_support_filter_xz (archive);
  archive_read_support_filter_zstd (archive);
  if (archive_read_open_memory (archive, g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes))
      != ARCHIVE_OK)
    return NULL;
  return g_steal_pointer (&archive);
}

/* The path of @entry, if its base name is one of @names. */
static char *
dup_wanted_path (struct archive_entry *entry, GHashTable *names)
{
  const char *raw = archive_entry_pathname_utf8 (entry);
  g_autofree char *path = NULL;
  g_autofree char *name = NULL;

  if (raw == NULL)
    raw = archive_entry_pathname (entry);
  if (raw == NULL || archive_entry_filetype (entry) != AE_IFREG)
    return NULL;
  path = g_utf8_make_valid (raw, -1);
  name = g_utf8_strdown (gb_base_name (path), -1);
  return g_hash_table_contains (names, name) ? g_steal_pointer (&path) : NULL;
}

gboolean
gb_unpack_members (const char *path, GHashTable *names, GPtrArray *members,
                   GCancellable *cancellable, GError **error)
{
  g_autoptr (GBytes) packed = gb_map_regular (path, NULL);
  g_autoptr (Archive) archive = packed ? open_archive (packed) : NULL;
  struct archive_entry *entry;
  guint64 room;
  int status;

  if (archive == NULL)
    return gb_fail (error, GB_ERROR_FORMAT, _ ("It is not an archive"));

  room = gb_unpack_get_limit (g_bytes_get_size (packed));
  while ((status = archive_read_next_header (archive, &entry)) != ARCHIVE_EOF)
    {
      g_autofree char *wanted = NULL;
      GbArchiveMember member;

      if (!has_entry (status))
        return fail_in (archive, error);
      if (g_cancellable_set_error_if_cancelled (cancellable, error))
        return FALSE;
      if ((wanted = dup_wanted_path (entry, names)) == NULL)
        continue;
      if (members->len == MEMBER_LIMIT)
        return gb_fail (error, GB_ERROR_LIMIT, _ ("It holds too many symbol files"));
      if ((member.bytes = read_member (archive, room, cancellable, error)) == NULL)
        return FALSE;
      room -= g_bytes_get_size (member.bytes);
      member.path = g_steal_pointer (&wanted);
      g_ptr_array_add (members, g_memdup2 (&member, sizeof member));
    }
  return TRUE;
}

void
gb_archive_member_free (gpointer member)
{
  GbArchiveMember *self = member;

  g_free (self->path);
  g_bytes_unref (self->bytes);
  g_free (self);
}

gboolean
gb_unpack_block (GbBlockCodec codec, const void *data, gsize size, void *out, gsize out_size)
{
  struct libdeflate_decompressor *inflater;
  enum libdeflate_result result;

  if (codec == GB_BLOCK_ZSTD)
    return ZSTD_decompress (out, out_size, data, size) == out_size;
  if ((inflater = libdeflate_alloc_decompressor ()) == NULL)
    return FALSE;
  result = (codec == GB_BLOCK_ZLIB ? libdeflate_zlib_decompress : libdeflate_deflate_decompress) (
      inflater, data, size, out, out_size, NULL);
  libdeflate_free_decompressor (inflater);
  return result == LIBDEFLATE_SUCCESS;
}
