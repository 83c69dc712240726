/* gb-input-source-private.h: the layers behind a GbInput.
 *
 * A source yields bytes and may draw them from another source, which it does not own.  Reading
 * never fails: it ends, and the pipeline that all the layers share says why.
 */
#pragma once

#include "base/gb-error.h"
#include "base/gb-progress.h"
#include "base/io/gb-input-limits.h"

typedef struct
{
  GbProgress *progress;
  GCancellable *cancellable;
  int stop;         /* atomic: the reader has gone */
  gpointer damage;  /* atomic: a translated sentence, or NULL */
  GError *error;    /* ends every layer */
  gsize packed;     /* atomic: bytes read from the file */
  guint64 unpacked; /* bytes made by all the layers above it */
} GbPipeline;

typedef struct GbSource GbSource;

struct GbSource
{
  gsize (*pull) (GbSource *self, guint8 *buffer, gsize length); /* 0 at the end */
  void (*clear) (GbSource *self);
  /* Only archives and folders have it, and yield their current member.  It moves to the next
   * regular one and returns its name, borrowed, or NULL. */
  const char *(*next_member) (GbSource *self);
  GbPipeline *pipeline;
  GbSource *inner;
  int fd;       /* of a regular file, or -1 */
  guint64 size; /* of that file */
  char *path;   /* of a folder's current member */
  gboolean ended;
  guint8 *head;
  gsize head_length;
  gsize head_used;
};

/* Allocates a struct of @size bytes that starts with a GbSource. */
gpointer gb_source_new (gsize size, GbPipeline *pipeline, GbSource *inner);
void gb_source_free (GbSource *self);

/* Fills `head`.  Call before reading. */
void gb_source_peek (GbSource *self);

/* Short only at the end. */
gsize gb_source_read (GbSource *self, guint8 *buffer, gsize length);

/* Takes @fd. */
GbSource *gb_source_new_for_fd (GbPipeline *pipeline, int fd);

/* A nameless file with all of @self, or -1 with the pipeline's error set. */
int gb_source_spool (GbSource *self, guint64 *size);

/* NULL unless the head of @inner is that of a compressed stream. */
GbSource *gb_source_new_decompressor (GbSource *inner);

/* NULL unless the head of @inner is that of an archive. */
GbSource *gb_source_new_archive (GbSource *inner);

/* @size becomes that of all the files. */
GbSource *gb_source_new_folder (GbPipeline *pipeline, const char *path, guint64 *size);

GbSource *gb_source_new_files (GbPipeline *pipeline, const char *const *paths, guint64 *size);

/* FALSE once the pipeline has failed, or has been cancelled or stopped. */
gboolean gb_pipeline_is_running (GbPipeline *self);

/* Keeps the first report. */
void gb_pipeline_report_cut (GbPipeline *self);
void gb_pipeline_report_damage (GbPipeline *self);
