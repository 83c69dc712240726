/* gb-capture-private.h: the state of the capture importer, which its files share. */
#pragma once

#include "base/containers/gb-range-map.h"
#include "base/gb-cursor.h"
#include "capture/gb-capture-records.h"
#include "import/capture/gb-capture-gaps.h"
#include "import/capture/gb-capture-index.h"
#include "import/gb-side-reader.h"

#define GB_KNOWN_ADDRESSES 32768

typedef struct GbCaptureProcess
{
  guint32 number; /* the recorder's; 0 if only side records know the process */
  guint32 id;     /* the catalog's; 0 until its first record */
  guint32 pid;
  guint n_streams;  /* that have records left */
  gboolean leaving; /* it ends when they have none */
  gboolean ended;
  guint32 executable;
  const struct GbCaptureProcess *forked_from;
  struct GbCaptureProcess *successor; /* what it became by exec */
  GHashTable *allocator_names;        /* by number; NULL if it named none */
  guint32 epoch; /* unique in the import, and renewed whenever its images change */

  /* NULL unless it is running. */
  GbRangeMap *mappings;
  GbRangeMap *images;
  GbRangeMap *own;
} GbCaptureProcess;

/* What a stream's stack number stands for, and the key that it had when last used. */
typedef struct
{
  guint32 stack;
  guint32 use; /* the thread and the operation of that key */
  guint32 key;
} GbStackUse;

typedef struct
{
  const guint8 *at;
  const guint8 *end;
  guint64 stamp;
  guint64 address;
  guint32 thread;
  guint32 n_stacks;
  GbStackUse *stacks; /* the first is unused */
  GbStackUse stackless[GB_OP_STACK];
  GbCaptureProcess *process;

  /* The last stack to be defined, outermost first. */
  guint depth;
  guint frame_room;
  guint64 *frames;
  guint32 *nodes;

  guint64 remapped[3]; /* the values of the mapping that mremap() is moving */
  guint8 *data;
  gsize room;
} GbCaptureStream;

typedef struct
{
  guint64 address;
  guint32 epoch;
  guint32 location; /* 0 for a frame of the recorder's */
} GbKnownAddress;

/* Most nodes of a large stack tree have one child and one key.  Keeping the first of each here
 * keeps them out of the writer's hash tables, where every look-up misses the cache. */
typedef struct
{
  guint32 child_location;
  guint32 child;
  guint32 use;
  guint32 key;
} GbNodeMemo;

struct GbCaptureContext
{
  GbWriter *writer;
  GbCatalog *catalog;
  GbCaptureIndex *index;
  gint64 time;
  gboolean paused;
  gsize held; /* bytes that streams have taken */

  GPtrArray *processes;  /* GbCaptureProcess, owned */
  GHashTable *by_number; /* of those */
  GHashTable *by_pid;    /* the latest */
  GHashTable *by_id;     /* the catalog's */
  GHashTable *running;   /* a set */
  GHashTable *threads;   /* process and tid, to the catalog's thread */
  GHashTable *started;   /* the threads that have had a stream */
  GbCaptureGaps *gaps;
  guint32 last_epoch;
  guint32 cut_location;
  guint32 traits[GB_OP_STACK];

  GArray *memos; /* GbNodeMemo, by stack */
  GbKnownAddress addresses[GB_KNOWN_ADDRESSES];
};

/* ---- gb-capture-context.c: processes, threads and stacks. */

GbCaptureContext *gb_capture_context_new (GbCaptureIndex *index, GbWriter *writer);
void gb_capture_context_free (GbCaptureContext *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbCaptureContext, gb_capture_context_free)

/* Makes it known, without starting it. */
GbCaptureProcess *gb_capture_context_expect (GbCaptureContext *self, guint32 number, guint32 pid);
void gb_capture_context_start (GbCaptureContext *self, GbCaptureProcess *process);

/* Process @number, if it ever logs, starts now as a copy of @parent. */
void gb_capture_context_fork (GbCaptureContext *self, const GbCaptureProcess *parent,
                              guint32 number);

/* Process @number has ended by now, and so has whatever it became by exec. */
void gb_capture_context_reap (GbCaptureContext *self, guint32 number);

/* Ends @process if it is leaving and has no records left. */
void gb_capture_context_settle (GbCaptureContext *self, GbCaptureProcess *process);

/* As gb_capture_context_thread(), but for a thread that has just begun: its id may be reused. */
guint32 gb_capture_context_new_thread (GbCaptureContext *self, guint32 process, guint32 tid);

/* The stack @parent with a frame at @address, unless that is the recorder's. */
guint32 gb_capture_context_push (GbCaptureContext *self, const GbCaptureProcess *process,
                                 guint32 parent, guint64 address);

/* As gb_writer_key().  @use is not 0, and stands for the key's thread and traits. */
guint32 gb_capture_context_key (GbCaptureContext *self, const GbKey *key, guint32 use);

guint32 gb_capture_context_text (GbCaptureContext *self, const void *text, gsize length);

/* Sets a time later than all so far, so that a range that starts or ends here divides exactly. */
void gb_capture_context_mark (GbCaptureContext *self, guint32 process, guint32 thread,
                              const char *name);

/* ---- gb-capture-notes.c: the records that have a payload. */

/* FALSE if the record makes no sense.  The stream's address is the record's. */
gboolean gb_capture_read_note (GbCaptureContext *self, GbCaptureStream *stream,
                               const GbRecord *record, GbCursor *payload);

/* The catalog's stack for one of @stream's numbers; 0 if its definition was lost. */
static inline guint32
gb_capture_stream_get_stack (const GbCaptureStream *stream, guint32 number)
{
  return number < stream->n_stacks ? stream->stacks[number].stack : 0;
}

/* ---- gb-capture-maps.c: the address space. */

gboolean gb_capture_read_map (GbCaptureContext *self, GbCaptureStream *stream,
                              const GbRecord *record, GbCursor *payload);
gboolean gb_capture_read_module (GbCaptureContext *self, GbCaptureStream *stream,
                                 const GbRecord *record, GbCursor *payload);
void gb_capture_add_own (GbCaptureContext *self, GbCaptureProcess *process, guint64 address,
                         guint64 size);

/* After a pause, starts the blocks that were mapped during it. */
void gb_capture_claim_waiting (GbCaptureContext *self, GbCaptureProcess *process);

/* Warns if the process's commit is far from @kernel_size, its VmData. */
void gb_capture_check_commit (GbCaptureContext *self, GbCaptureProcess *process,
                              guint64 kernel_size);

/* The values of a span of `images`. */
enum
{
  GB_IMAGE_MODULE,
  GB_IMAGE_BIAS,
  GB_IMAGE_WAITING, /* mapped during a pause: 1, plus the stack << 1 */
};
