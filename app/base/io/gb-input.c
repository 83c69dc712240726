/* gb-input.c: finds the trace inside its wrappings and hands out its bytes.
 *
 * Once the unpacking thread has started, the layers and the pipeline's error are its alone, until
 * it has sent a short block.
 */
#include "base/io/gb-input.h"

#include "base/gb-units.h"
#include "base/io/gb-input-source-private.h"
#include "base/io/gb-output.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define BLOCK_SIZE (512 << 10)
#define N_BLOCKS 4
#define LAYER_LIMIT 6

typedef struct
{
  gsize length;
  gsize used;
  guint8 bytes[BLOCK_SIZE];
} Block;

typedef struct
{
  GbSource source;
  GBytes *bytes;
  gsize offset;
} MemorySource;

struct GbInput
{
  char *path; /* NULL if it cannot be opened again */
  GbInputChooser chooser;
  char *name;
  char *member;
  gboolean lacks_trace;
  GbPipeline pipeline;
  GbSource *top;
  guint64 file_size; /* 0 for a pipe */
  int spool;
  guint64 spool_size;
  GThread *thread;
  GAsyncQueue *empty;
  GAsyncQueue *full;
  Block *block;
};

static void
pop_layers (GbInput *self, const GbSource *keep)
{
  while (self->top != keep)
    {
      GbSource *inner = self->top->inner;

      gb_source_free (self->top);
      self->top = inner;
    }
}

static gboolean unwrap (GbInput *self, GbInputChooser chooser, guint depth);

/* Goes through the remaining members of the top layer until one is accepted. */
static gboolean
find_member (GbInput *self, GbInputChooser chooser, guint depth)
{
  GbSource *layer = self->top;
  const char *name;

  while ((name = layer->next_member (layer)) != NULL)
    {
      /* What is wrong with a member that is passed over does not concern the trace. */
      gpointer damage = self->pipeline.damage;

      if (unwrap (self, chooser, depth + 1)
          && (chooser == NULL || chooser (self->top->head, self->top->head_length)))
        {
          if (self->member == NULL)
            self->member = g_utf8_make_valid (name, -1);
          if (layer->path != NULL)
            gb_output_protect (layer->path);
          return TRUE;
        }
      pop_layers (self, layer);
      self->pipeline.damage = damage;
    }
  layer->head_length = layer->head_used = 0;
  layer->ended = TRUE;
  return FALSE;
}

/* Adds layers until the top one yields plain bytes.  FALSE for an archive without a trace. */
static gboolean
unwrap (GbInput *self, GbInputChooser chooser, guint depth)
{
  GbSource *layer;

  gb_source_peek (self->top);
  if (depth > LAYER_LIMIT && self->pipeline.error == NULL)
    gb_fail (&self->pipeline.error, GB_ERROR_LIMIT,
             _ ("The file is packed in more than %d containers, one inside another"), LAYER_LIMIT);
  if (depth > LAYER_LIMIT)
    return TRUE;
  if ((layer = gb_source_new_decompressor (self->top)) != NULL)
    {
      self->top = layer;
      return unwrap (self, chooser, depth + 1);
    }
  if ((layer = gb_source_new_archive (self->top)) == NULL)
    return TRUE;

  self->top = layer;
  return find_member (self, chooser, depth);
}

static gboolean
check (GbInput *self, GError **error)
{
  if (self->pipeline.error != NULL)
    g_propagate_error (error, g_error_copy (self->pipeline.error));
  return self->pipeline.error == NULL;
}

static GbInput *
input_new (const char *path, GbProgress *progress, GCancellable *cancellable)
{
  GbInput *self = g_new0 (GbInput, 1);

  self->name = g_filename_display_name (path);
  self->spool = -1;
  self->pipeline.progress = progress;
  g_set_object (&self->pipeline.cancellable, cancellable);
  return self;
}

GbInput *
gb_input_open (const char *path, GbInputChooser chooser, GbProgress *progress,
               GCancellable *cancellable, GError **error)
{
  g_autoptr (GbInput) self = input_new (path, progress, cancellable);
  int fd = open (path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
  int code = fd < 0 ? errno : 0;

  if (fd >= 0 && g_file_test (path, G_FILE_TEST_IS_DIR))
    {
      close (fd);
      self->top = gb_source_new_folder (&self->pipeline, path, &self->file_size);
      code = find_member (self, chooser, 0) ? 0 : EISDIR;
    }
  else if (fd >= 0)
    {
      self->top = gb_source_new_for_fd (&self->pipeline, fd);
      self->file_size = self->top->size;
      self->lacks_trace = !unwrap (self, chooser, 0);
    }
  if (!check (self, error))
    return NULL;
  self->path = self->file_size > 0 ? g_strdup (path) : NULL;
  self->chooser = chooser;
  if (code == 0)
    return g_steal_pointer (&self);
  g_set_error (
      error, G_IO_ERROR, g_io_error_from_errno (code), _ ("Cannot open %s: %s"), self->name,
      code == EISDIR ? _ ("Is a directory, with no .etl file, xperf dump or heap profile in it")
                     : g_strerror (code));
  return NULL;
}

GbInput *
gb_input_open_files (const char *const *paths, GbInputChooser chooser, GbProgress *progress,
                     GCancellable *cancellable, GError **error)
{
  g_autoptr (GbInput) self = input_new (paths[0], progress, cancellable);

  self->top = gb_source_new_files (&self->pipeline, paths, &self->file_size);
  self->lacks_trace = !find_member (self, chooser, 0);
  return check (self, error) ? g_steal_pointer (&self) : NULL;
}

static void
stop_thread (GbInput *self)
{
  if (self->thread == NULL)
    return;
  g_atomic_int_set (&self->pipeline.stop, TRUE);
  g_async_queue_push (self->empty, self->block);
  g_thread_join (g_steal_pointer (&self->thread));
  g_async_queue_unref (self->empty);
  g_async_queue_unref (self->full);
  g_atomic_int_set (&self->pipeline.stop, FALSE);
}

gboolean
gb_input_next (GbInput *self, GbInputChooser chooser, GError **error)
{
  guint depth = 0;

  stop_thread (self);
  for (const GbSource *layer = self->top; layer->inner != NULL; layer = layer->inner)
    depth++;
  for (GbSource *layer = self->top; layer != NULL; layer = layer->inner, depth--)
    if (layer->next_member != NULL)
      {
        if (self->spool >= 0)
          close (self->spool);
        self->spool = -1;
        g_clear_pointer (&self->member, g_free);
        pop_layers (self, layer);
        if (find_member (self, chooser, depth))
          return check (self, error);
      }
  check (self, error);
  return FALSE;
}

gboolean
gb_input_may_have_next (GbInput *self, GbInputChooser chooser)
{
  g_autoptr (GbInput) scout = NULL;

  if (self->member == NULL)
    return FALSE;
  if (self->path != NULL)
    scout = gb_input_open (self->path, self->chooser, NULL, self->pipeline.cancellable, NULL);
  return scout == NULL || gb_input_next (scout, chooser, NULL);
}

GbInput *
gb_input_copy_member (GbInput *self, GError **error)
{
  g_autoptr (GbInput) copy =
      input_new (gb_input_get_name (self), self->pipeline.progress, self->pipeline.cancellable);
  int fd = gb_input_get_fd (self, &copy->file_size, error);

  if (fd >= 0 && (fd = fcntl (fd, F_DUPFD_CLOEXEC, 0)) < 0)
    gb_fail (error, GB_ERROR_FAILED, _ ("The trace cannot be read: %s"), g_strerror (errno));
  if (fd < 0)
    return NULL;
  copy->member = g_strdup (self->member);
  copy->pipeline.damage = self->pipeline.damage;
  copy->top = gb_source_new_for_fd (&copy->pipeline, fd);
  return gb_input_rewind (copy, error) ? g_steal_pointer (&copy) : NULL;
}

gboolean
gb_input_rewind (GbInput *self, GError **error)
{
  lseek (self->top->fd, 0, SEEK_SET);
  self->pipeline.packed = 0;
  self->top->ended = FALSE;
  gb_source_peek (self->top);
  return check (self, error);
}

static gsize
memory_pull (GbSource *source, guint8 *buffer, gsize length)
{
  MemorySource *self = (MemorySource *) source;
  gsize size;
  const guint8 *bytes = g_bytes_get_data (self->bytes, &size);

  length = MIN (length, size - self->offset);
  if (length > 0)
    memcpy (buffer, bytes + self->offset, length);
  self->offset += length;
  return length;
}

static void
memory_clear (GbSource *source)
{
  g_bytes_unref (((MemorySource *) source)->bytes);
}

GbInput *
gb_input_new_for_bytes (GBytes *bytes)
{
  GbInput *self = g_new0 (GbInput, 1);
  MemorySource *memory = gb_source_new (sizeof *memory, &self->pipeline, NULL);

  memory->source.pull = memory_pull;
  memory->source.clear = memory_clear;
  memory->bytes = g_bytes_ref (bytes);
  self->top = &memory->source;
  self->file_size = g_bytes_get_size (bytes);
  self->spool = -1;
  gb_source_peek (self->top);
  return self;
}

void
gb_input_free (GbInput *self)
{
  if (self == NULL)
    return;
  stop_thread (self);
  if (self->spool >= 0)
    close (self->spool);
  pop_layers (self, NULL);
  g_clear_object (&self->pipeline.cancellable);
  g_clear_error (&self->pipeline.error);
  g_free (self->member);
  g_free (self->name);
  g_free (self->path);
  g_free (self);
}

const char *
gb_input_get_member (GbInput *self)
{
  return self->member;
}

const char *
gb_input_get_name (GbInput *self)
{
  return self->member ?: self->name ?: "";
}

gint64
gb_input_get_time (GbInput *self)
{
  const GbSource *bottom = self->top;
  struct stat file;

  while (bottom->inner != NULL)
    bottom = bottom->inner;
  if (bottom->fd < 0 || fstat (bottom->fd, &file) != 0)
    return 0;
  return (gint64) file.st_mtim.tv_sec * G_USEC_PER_SEC + file.st_mtim.tv_nsec / 1000;
}

gboolean
gb_input_lacks_trace (GbInput *self)
{
  return self->lacks_trace;
}

guint64
gb_input_get_file_size (GbInput *self)
{
  gsize read_so_far = (gsize) g_atomic_pointer_get (&self->pipeline.packed);

  return MAX (self->file_size, read_so_far);
}

GbProgress *
gb_input_get_progress (GbInput *self)
{
  return self->pipeline.progress;
}

GCancellable *
gb_input_get_cancellable (GbInput *self)
{
  return self->pipeline.cancellable;
}

const char *
gb_input_get_damage (GbInput *self)
{
  return g_atomic_pointer_get (&self->pipeline.damage);
}

const guint8 *
gb_input_peek (GbInput *self, gsize *length)
{
  *length = self->top->head_length;
  return self->top->head != NULL ? self->top->head : (const guint8 *) "";
}

static gpointer
unpack (gpointer data)
{
  GbInput *self = data;
  gsize length;

  do
    {
      Block *block = g_async_queue_pop (self->empty);

      block->length = length = gb_source_read (self->top, block->bytes, BLOCK_SIZE);
      block->used = 0;
      g_async_queue_push (self->full, block);
    }
  while (length == BLOCK_SIZE);
  return NULL;
}

static void
start_thread (GbInput *self)
{
  self->empty = g_async_queue_new_full (g_free);
  self->full = g_async_queue_new_full (g_free);
  for (int i = 0; i < N_BLOCKS; i++)
    g_async_queue_push (self->empty, g_new (Block, 1));
  self->thread = g_thread_new ("unpack", unpack, self);
  self->block = g_async_queue_pop (self->full);
}

gssize
gb_input_read (GbInput *self, void *buffer, gsize length, GError **error)
{
  gsize done = 0;

  if (g_cancellable_set_error_if_cancelled (self->pipeline.cancellable, error))
    return -1;
  if (self->top->inner == NULL)
    {
      done = gb_source_read (self->top, buffer, length);
      return check (self, error) ? (gssize) done : -1;
    }

  if (self->thread == NULL)
    start_thread (self);
  for (;;)
    {
      Block *block = self->block;
      gsize part = MIN (length - done, block->length - block->used);

      memcpy ((guint8 *) buffer + done, block->bytes + block->used, part);
      block->used += part;
      done += part;
      if (done == length)
        return done;
      if (block->length < BLOCK_SIZE)
        return check (self, error) ? (gssize) done : -1;
      g_async_queue_push (self->empty, block);
      self->block = g_async_queue_pop (self->full);
    }
}

GBytes *
gb_input_read_all (GbInput *self, gsize limit, GError **error)
{
  g_autoptr (GByteArray) bytes = g_byte_array_new ();
  g_autofree char *most = NULL;

  while (bytes->len <= limit)
    {
      guint before = bytes->len;
      gssize got =
          gb_input_read (self, g_byte_array_set_size (bytes, before + BLOCK_SIZE)->data + before,
                         BLOCK_SIZE, error);

      if (got < 0)
        return NULL;
      if (g_byte_array_set_size (bytes, before + got)->len <= limit && got < BLOCK_SIZE)
        return g_byte_array_free_to_bytes (g_steal_pointer (&bytes));
    }
  most = gb_format_size ((gint64) limit, NULL);
  gb_fail (error, GB_ERROR_LIMIT, _ ("A file of this kind may have at most %s, unpacked"), most);
  return NULL;
}

int
gb_input_get_fd (GbInput *self, guint64 *size, GError **error)
{
  if (self->top->fd >= 0)
    {
      *size = self->top->size;
      return self->top->fd;
    }
  if (self->spool < 0)
    self->spool = gb_source_spool (self->top, &self->spool_size);
  *size = self->spool_size;
  return check (self, error) ? self->spool : -1;
}
