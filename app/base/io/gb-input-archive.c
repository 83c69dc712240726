/* gb-input-archive.c: the members of zip, 7z and tar archives, through libarchive.
 *
 * Members are only ever streamed: their names never become paths.
 */
#include "base/io/gb-input-source-private.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <unistd.h>

#define INPUT_BLOCK (128 << 10)
#define TAR_MAGIC_OFFSET 257

typedef struct
{
  GbSource source;
  struct archive *archive;
  int fd; /* where the archive can be sought in, or -1 */
  guint64 size;
  guint64 offset;
  gboolean encrypted;
  guint8 block[INPUT_BLOCK];
} Archive;

static la_ssize_t
read_block (struct archive *archive, void *data, const void **block)
{
  Archive *self = data;
  GbPipeline *pipeline = self->source.pipeline;
  gssize got;

  *block = self->block;
  if (self->fd < 0)
    return gb_source_read (self->source.inner, self->block, INPUT_BLOCK);
  if (!gb_pipeline_is_running (pipeline))
    return -1;
  do
    got = pread (self->fd, self->block, INPUT_BLOCK, self->offset);
  while (got < 0 && errno == EINTR);
  self->offset += MAX (got, 0);
  if (self->source.inner->fd >= 0)
    pipeline->packed = MAX (pipeline->packed, MIN (self->offset, self->size));
  gb_progress_set (pipeline->progress, self->offset, self->size);
  return got;
}

static la_int64_t
seek (struct archive *archive, void *data, la_int64_t offset, int whence)
{
  Archive *self = data;
  guint64 base = whence == SEEK_END ? self->size : whence == SEEK_CUR ? self->offset : 0;

  if (base + offset > G_MAXINT64)
    return ARCHIVE_FATAL;
  self->offset = base + offset;
  return self->offset;
}

static gsize
archive_pull (GbSource *source, guint8 *buffer, gsize length)
{
  Archive *self = (Archive *) source;
  /* A call that fails drops what it had copied, so ask for little. */
  la_ssize_t got = archive_read_data (self->archive, buffer, MIN (length, 4096));

  if (got >= 0)
    return got;
  if (self->encrypted && source->pipeline->error == NULL)
    gb_fail (&source->pipeline->error, GB_ERROR_FORMAT,
             _ ("The archive is protected by a password; unpack it first"));
  gb_pipeline_report_damage (source->pipeline);
  return 0;
}

static void
archive_clear (GbSource *source)
{
  Archive *self = (Archive *) source;

  archive_read_free (self->archive);
  if (self->fd >= 0 && self->fd != source->inner->fd)
    close (self->fd);
}

static const char *
archive_next_member (GbSource *archive)
{
  Archive *self = (Archive *) archive;

  while (gb_pipeline_is_running (archive->pipeline))
    {
      struct archive_entry *entry;
      int status = archive_read_next_header (self->archive, &entry);

      if (status == ARCHIVE_EOF)
        break;
      if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
        {
          gb_pipeline_report_damage (archive->pipeline);
          break;
        }
      if (archive_entry_filetype (entry) == AE_IFREG)
        {
          const char *name = archive_entry_pathname (entry);

          self->encrypted = archive_entry_is_data_encrypted (entry);
          archive->ended = FALSE;
          return name != NULL ? name : "?";
        }
    }
  return NULL;
}

static gboolean
has_magic (const GbSource *source, gsize offset, const char *magic)
{
  return source->head_length >= offset + strlen (magic)
         && memcmp (source->head + offset, magic, strlen (magic)) == 0;
}

GbSource *
gb_source_new_archive (GbSource *inner)
{
  gboolean is_7z = has_magic (inner, 0, "7z\xbc\xaf\x27\x1c");
  gboolean is_zip = has_magic (inner, 0, "PK\3\4") || has_magic (inner, 0, "PK\5\6");
  Archive *self;

  if (!is_7z && !is_zip && !(has_magic (inner, TAR_MAGIC_OFFSET, "ustar") && inner->head[99] == 0))
    return NULL;

  self = gb_source_new (sizeof *self, inner->pipeline, inner);
  self->source.pull = archive_pull;
  self->source.clear = archive_clear;
  self->source.next_member = archive_next_member;
  self->fd = inner->fd;
  self->size = inner->size;
  /* 7z keeps its index at the end.  A zip is read from the front, since its index is missing if it
   * is cut, and libarchive can mistake the index of a zip inside it for its own. */
  if (is_7z && self->fd < 0)
    self->fd = gb_source_spool (inner, &self->size);

  self->archive = archive_read_new ();
  if (is_7z)
    archive_read_support_format_7zip (self->archive);
  else if (is_zip)
    archive_read_support_format_zip_streamable (self->archive);
  else
    archive_read_support_format_tar (self->archive);
  archive_read_set_callback_data (self->archive, self);
  archive_read_set_read_callback (self->archive, read_block);
  if (self->fd >= 0)
    archive_read_set_seek_callback (self->archive, seek);
  archive_read_open1 (self->archive);
  return &self->source;
}
