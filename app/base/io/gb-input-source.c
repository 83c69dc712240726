/* gb-input-source.c: what every layer of an input shares, and the file at the bottom. */
#include "base/io/gb-input-source-private.h"

#include "base/io/gb-fd.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#define POLL_MILLISECONDS 100
#define SPOOL_BLOCK (1 << 20)

typedef struct
{
  GbSource source;
  int fd;
} FileSource;

gboolean
gb_pipeline_is_running (GbPipeline *self)
{
  return self->error == NULL && !g_atomic_int_get (&self->stop)
         && !g_cancellable_set_error_if_cancelled (self->cancellable, &self->error);
}

void
gb_pipeline_report_cut (GbPipeline *self)
{
  g_atomic_pointer_compare_and_exchange (
      &self->damage, NULL,
      _ ("The compressed file is cut short, so the end of the trace is missing and leaks may be "
         "overstated"));
}

void
gb_pipeline_report_damage (GbPipeline *self)
{
  g_atomic_pointer_compare_and_exchange (
      &self->damage, NULL,
      _ ("The compressed file is cut or damaged, so the rest of the trace was skipped, figures "
         "may be wrong and leaks may be overstated"));
}

static void
fail_with_errno (GbPipeline *self, const char *sentence)
{
  int code = errno;

  if (self->error == NULL)
    g_set_error (&self->error, G_IO_ERROR, g_io_error_from_errno (code), "%s: %s", sentence,
                 g_strerror (code));
}

gpointer
gb_source_new (gsize size, GbPipeline *pipeline, GbSource *inner)
{
  GbSource *self = g_malloc0 (size);

  self->pipeline = pipeline;
  self->inner = inner;
  self->fd = -1;
  return self;
}

void
gb_source_free (GbSource *self)
{
  self->clear (self);
  g_free (self->head);
  g_free (self);
}

static void
count_unpacked (GbPipeline *self, gsize length)
{
  self->unpacked += length;
  if (self->error == NULL
      && self->unpacked > GB_INPUT_RATIO_ALLOWANCE + self->packed * GB_INPUT_RATIO_LIMIT)
    gb_fail (&self->error, GB_ERROR_LIMIT,
             _ ("The file unpacks to more than %d times its size, which no real trace does; if "
                "you trust it, unpack it first"),
             GB_INPUT_RATIO_LIMIT);
}

gsize
gb_source_read (GbSource *self, guint8 *buffer, gsize length)
{
  gsize done = MIN (length, self->head_length - self->head_used);

  if (done > 0)
    memcpy (buffer, self->head + self->head_used, done);
  self->head_used += done;
  while (done < length && !self->ended && gb_pipeline_is_running (self->pipeline))
    {
      gsize got = self->pull (self, buffer + done, length - done);

      self->ended = got == 0;
      done += got;
      if (self->inner != NULL)
        count_unpacked (self->pipeline, got);
    }
  return done;
}

void
gb_source_peek (GbSource *self)
{
  if (self->head == NULL)
    self->head = g_malloc (GB_INPUT_HEAD_SIZE);
  self->head_length = self->head_used = 0;
  self->head_length = gb_source_read (self, self->head, GB_INPUT_HEAD_SIZE);
}

static gsize
file_pull (GbSource *source, guint8 *buffer, gsize length)
{
  FileSource *self = (FileSource *) source;
  GbPipeline *pipeline = source->pipeline;

  while (gb_pipeline_is_running (pipeline))
    {
      struct pollfd wanted = { self->fd, POLLIN };
      gssize got;

      /* A silent pipe must not keep a cancelled job waiting. */
      if (source->fd < 0 && poll (&wanted, 1, POLL_MILLISECONDS) <= 0)
        continue;
      got = read (self->fd, buffer, length);
      if (got >= 0)
        {
          g_atomic_pointer_add (&pipeline->packed, got);
          gb_progress_set (pipeline->progress, pipeline->packed, source->size);
          return got;
        }
      if (errno != EINTR && errno != EAGAIN)
        fail_with_errno (pipeline, _ ("The file cannot be read"));
    }
  return 0;
}

static void
file_clear (GbSource *source)
{
  close (((FileSource *) source)->fd);
}

GbSource *
gb_source_new_for_fd (GbPipeline *pipeline, int fd)
{
  FileSource *self = gb_source_new (sizeof *self, pipeline, NULL);
  struct stat status;

  self->source.pull = file_pull;
  self->source.clear = file_clear;
  self->fd = fd;
  if (fstat (fd, &status) == 0 && S_ISREG (status.st_mode))
    {
      self->source.fd = fd;
      self->source.size = status.st_size;
    }
  return &self->source;
}

int
gb_source_spool (GbSource *self, guint64 *size)
{
  g_autofree guint8 *block = g_malloc (SPOOL_BLOCK);
  int fd = gb_open_nameless_file ();
  gboolean ok = fd >= 0;
  gsize got;

  for (*size = 0; ok && (got = gb_source_read (self, block, SPOOL_BLOCK)) > 0; *size += got)
    ok = gb_write_at (fd, *size, block, got);
  if (!ok)
    fail_with_errno (self->pipeline, _ ("The trace cannot be unpacked to a temporary file"));
  if (self->pipeline->error == NULL)
    return fd;
  if (fd >= 0)
    close (fd);
  return -1;
}
