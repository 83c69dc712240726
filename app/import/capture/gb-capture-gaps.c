/* gb-capture-gaps.c: what a recording is known to have missed. */
#include "import/capture/gb-capture-gaps.h"

#include "base/gb-path.h"
#include "capture/gb-capture-records.h"
#include "capture/gb-capture.h"
#include "capture/gb-obstacle.h"
#include "import/capture/gb-capture-text.h"

#define COMMIT_LAYERS                                                                              \
  (GB_LAYER_BIT (GB_LAYER_COMMIT) | GB_LAYER_BIT (GB_LAYER_MAPPINGS)                               \
   | GB_LAYER_BIT (GB_LAYER_THREAD_STACKS))

typedef struct
{
  GbSideGap side;
  guint32 sentence;
} Told;

/* An exec that no process has followed yet. */
typedef struct
{
  guint32 pid;
  guint32 path;
  GbObstacle obstacle;
  guint order;
} Attempt;

struct GbCaptureGaps
{
  GbWriter *writer;
  GbCatalog *catalog;
  GHashTable *processes; /* the recorder's number, to the catalog's process */
  GHashTable *attempts;  /* a pid, to a GArray of them: containers can share a pid */
  GHashTable
      *hereditary; /* the catalog's process, to a GArray of the GbGaps that a fork passes on */
  guint n_attempts;
  GArray *told; /* Told, by the launcher */
};

GbCaptureGaps *
gb_capture_gaps_new (GbWriter *writer)
{
  GbCaptureGaps *self = g_new0 (GbCaptureGaps, 1);

  self->writer = writer;
  self->catalog = gb_writer_get_catalog (writer);
  self->processes = g_hash_table_new (NULL, NULL);
  self->attempts = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) g_array_unref);
  self->hereditary = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) g_array_unref);
  self->told = g_array_new (FALSE, FALSE, sizeof (Told));
  return self;
}

void
gb_capture_gaps_free (GbCaptureGaps *self)
{
  g_hash_table_unref (self->processes);
  g_hash_table_unref (self->attempts);
  g_hash_table_unref (self->hereditary);
  g_array_unref (self->told);
  g_free (self);
}

void
gb_capture_gaps_note_start (GbCaptureGaps *self, guint32 number, guint32 process)
{
  g_hash_table_insert (self->processes, GUINT_TO_POINTER (number), GUINT_TO_POINTER (process));
}

static GArray *
ensure_list (GHashTable *table, guint32 key, guint element_size)
{
  GArray *list = g_hash_table_lookup (table, GUINT_TO_POINTER (key));

  if (list == NULL)
    g_hash_table_insert (table, GUINT_TO_POINTER (key),
                         list = g_array_new (FALSE, FALSE, element_size));
  return list;
}

/* Drops the last attempt of @pid, or the last that can have led to a recorded process. */
static void
drop_attempt (GbCaptureGaps *self, guint32 pid, gboolean if_followable)
{
  GArray *list = g_hash_table_lookup (self->attempts, GUINT_TO_POINTER (pid));

  for (guint i = list != NULL ? list->len : 0; i-- > 0;)
    {
      GbObstacle obstacle = g_array_index (list, Attempt, i).obstacle;

      if (if_followable && obstacle != GB_OBSTACLE_NONE && obstacle != GB_OBSTACLE_PRIVILEGED)
        continue;
      if (g_array_remove_index (list, i)->len == 0)
        g_hash_table_remove (self->attempts, GUINT_TO_POINTER (pid));
      return;
    }
}

void
gb_capture_gaps_note_exec (GbCaptureGaps *self, guint32 pid, guint32 obstacle, guint32 path)
{
  Attempt attempt = { pid, path, obstacle < GB_N_OBSTACLES ? obstacle : GB_OBSTACLE_NONE,
                      self->n_attempts++ };

  if (path != 0)
    g_array_append_val (ensure_list (self->attempts, pid, sizeof attempt), attempt);
  else
    drop_attempt (self, pid, FALSE);
}

void
gb_capture_gaps_note_program (GbCaptureGaps *self, guint32 pid)
{
  drop_attempt (self, pid, TRUE);
}

static void
add_hereditary (GbCaptureGaps *self, GbGap gap)
{
  GArray *list = ensure_list (self->hereditary, gap.process, sizeof gap);
  g_autofree char *sentence = g_strdup (gb_catalog_string (self->catalog, gap.text));

  for (guint i = 0; i < list->len; i++)
    if (g_array_index (list, GbGap, i).text == gap.text)
      return;
  g_array_append_val (list, gap);
  gb_writer_add_gap (self->writer, &gap, sentence);
}

void
gb_capture_gaps_note_fork (GbCaptureGaps *self, guint32 parent, guint32 child)
{
  GArray *list = g_hash_table_lookup (self->hereditary, GUINT_TO_POINTER (parent));

  for (guint i = 0; list != NULL && parent != child && i < list->len; i++)
    {
      GbGap gap = g_array_index (list, GbGap, i);

      gap.process = child;
      add_hereditary (self, gap);
    }
}

static guint32
get_layers (guint32 missed)
{
  return (missed & GB_CAPTURE_HEAP ? GB_LAYER_BIT (GB_LAYER_HEAP) : 0)
         | (missed & GB_CAPTURE_COMMIT ? COMMIT_LAYERS : 0)
         | (missed & GB_CAPTURE_CUSTOM ? GB_LAYER_BIT (GB_LAYER_CUSTOM) : 0);
}

/* NULL if the notice tells of no gap.  @subject is its text, or else the process's name. */
static char *
describe_notice (guint64 notice, const char *subject, guint32 *missed)
{
  switch (notice)
    {
    case GB_NOTICE_NOT_PATCHED:
      *missed = GB_CAPTURE_COMMIT;
      return g_strdup (
          _ ("Commit is incomplete: the calls that glibc makes for malloc, threads and "
             "libraries could not be intercepted, which needs x86-64 and leave to "
             "change glibc's code in memory"));
    case GB_NOTICE_NO_MAPS:
      *missed = GB_CAPTURE_COMMIT;
      return g_strdup (_ ("/proc/self/maps could not be read, so commit leaves out what was mapped "
                          "before recording began"));
    case GB_NOTICE_OWN_MALLOC:
      *missed = GB_CAPTURE_HEAP;
      return g_strdup_printf (
          _ ("The heap of %s was not recorded: its malloc is linked into the executable. "
             "Link the allocator dynamically, or report its blocks through goldbar.h"),
          subject);
    case GB_NOTICE_UNSEEN_HEAP:
    case GB_NOTICE_UNSEEN_CUSTOM:
      *missed = notice == GB_NOTICE_UNSEEN_HEAP ? GB_CAPTURE_HEAP : GB_CAPTURE_CUSTOM;
      return g_strdup (subject);
    case GB_NOTICE_UNSEEN_FREES:
      *missed = GB_CAPTURE_HEAP;
      return g_strdup_printf (_ ("The program called %s, whose frees cannot be seen, so any blocks "
                                 "that it freed seem to be kept"),
                              subject);
    case GB_NOTICE_STRANGER:
      *missed = GB_CAPTURE_HEAP;
      return g_strdup_printf (
          _ ("The heap lacks the blocks from %s, an allocator that Goldbar does not follow. To "
             "record them in the table custom, name its functions with --allocator"),
          subject);
    case GB_NOTICE_INLINED:
      *missed = GB_CAPTURE_HEAP;
      return g_strdup_printf (
          _ ("The heap lacks the blocks from %s, which the compiler inlined. Compile "
             "the allocator on its own, without link-time optimization"),
          subject);
    case GB_NOTICE_SANITIZER:
      *missed = GB_CAPTURE_COMMIT;
      return g_strdup_printf (_ ("Commit lacks the heap and shadow memory of the sanitizer in %s, "
                                 "which makes its own system calls"),
                              subject);
    case GB_NOTICE_NOT_PLANNED:
      *missed = GB_CAPTURE_HEAP | GB_CAPTURE_CUSTOM;
      return g_strdup_printf (_ ("%s could not be read, so any allocator in it was not recorded"),
                              subject);
    case GB_NOTICE_BOUND_BY_NAME:
      return *missed == 0 ? NULL
                          : g_strdup_printf (_ ("Some of the allocator's functions in %s could not "
                                                "be patched, so calls to them are missing"),
                                             subject);
    default:
      return NULL;
    }
}

void
gb_capture_gaps_note_notice (GbCaptureGaps *self, guint32 process, const GbRecord *record,
                             GbCursor *payload)
{
  guint32 text = gb_capture_take_text (self->writer, payload), missed = record->stack;
  g_autofree char *subject = g_strdup (
      gb_catalog_string (self->catalog, text ?: gb_catalog_process (self->catalog, process)->name)
          ?: "?");
  g_autofree char *sentence = describe_notice (record->size, subject, &missed);

  if (sentence != NULL)
    {
      add_hereditary (self,
                      (GbGap){ get_layers (missed), process,
                               .effect = record->size == GB_NOTICE_UNSEEN_FREES ? GB_GAP_TOO_HIGH
                                                                                : GB_GAP_EITHER_WAY,
                               .text = gb_writer_string (self->writer, sentence) });
      /* Nothing is wrong with such a program, and its heap is whole. */
      if (record->size != GB_NOTICE_SANITIZER)
        gb_writer_warn (self->writer, 0, "%s", sentence);
    }
  else if (record->size == GB_NOTICE_NO_LIBUNWIND)
    gb_writer_warn (self->writer, 0,
                    _ ("libunwind.so.8 could not be loaded, so no stack is from it"));
  else if (record->size == GB_NOTICE_BOUND_BY_NAME)
    gb_writer_warn (self->writer, 0,
                    _ ("The code of %s could not be patched, so its allocator was bound by name"),
                    subject);
}

gboolean
gb_capture_gaps_read_exec (GbCaptureGaps *self, GbCursor *data)
{
  guint32 pid = gb_cursor_u32 (data), obstacle = gb_cursor_u32 (data);

  if (!data->failed)
    gb_capture_gaps_note_exec (self, pid, obstacle, gb_capture_take_text (self->writer, data));
  return !data->failed;
}

gboolean
gb_capture_gaps_read_side (GbCaptureGaps *self, GbCursor *data)
{
  g_autofree char *sentence = NULL;
  Told told;

  told.side.process = gb_cursor_u32 (data);
  told.side.missed = gb_cursor_u32 (data);
  if (data->failed || gb_cursor_left (data) == 0 || data->data[data->offset] == '\0')
    return FALSE;
  sentence = g_strndup ((const char *) data->data + data->offset, gb_cursor_left (data));
  told.sentence = gb_writer_string (self->writer, sentence);
  g_array_append_val (self->told, told);
  return TRUE;
}

static void
note_told (GbCaptureGaps *self, GbWriter *writer, const Told *told)
{
  GbGap gap = {
    .layers = get_layers (told->side.missed),
    .process = GPOINTER_TO_UINT (
        g_hash_table_lookup (self->processes, GUINT_TO_POINTER (told->side.process))),
  };

  gb_writer_note_gap (writer, &gap, "%s", gb_catalog_string (self->catalog, told->sentence));
}

static const char *
describe_obstacle (GbObstacle obstacle)
{
  static const char *const causes[GB_N_OBSTACLES] = {
    [GB_OBSTACLE_STATIC] = N_ ("it is statically linked, and the recorder enters a program through "
                               "the dynamic loader. Link it dynamically"),
    [GB_OBSTACLE_STATIC_GO] =
        N_ ("it is a statically linked Go program, and all its memory is Go's own heap. Write a "
            "heap profile with runtime/pprof, and open that in Goldbar"),
    [GB_OBSTACLE_32_BIT] = N_ ("it is a 32-bit program"),
    [GB_OBSTACLE_OTHER_LIBC] =
        N_ ("it uses musl or another C library, and the recorder needs glibc"),
    [GB_OBSTACLE_PRIVILEGED] =
        N_ ("it is setuid, setgid or has capabilities, so the dynamic loader "
            "keeps the recorder out. Record a plain copy of it"),
    [GB_OBSTACLE_OTHER_USER] = N_ ("it ran as another user, who may not open the capture or the "
                                   "recorder's library. Start goldbar as that user"),
    [GB_OBSTACLE_OTHER_ROOT] = N_ ("it ran in a chroot or container from which the capture or the "
                                   "recorder's library cannot be reached. Start goldbar inside"),
    [GB_OBSTACLE_SANDBOX] = N_ ("it inherited a seccomp filter that forbids opening the capture"),
    [GB_OBSTACLE_ENVIRONMENT] =
        N_ ("its environment lacked the recorder, and was too large to add to"),
  };

  return obstacle != GB_OBSTACLE_NONE ? _ (causes[obstacle]) : NULL;
}

/* It becomes a process with no rows, so that a budget's filter can leave it out. */
static void
note_unrecorded (GbCaptureGaps *self, GbWriter *writer, const Attempt *attempt,
                 gboolean knows_causes)
{
  g_autofree char *path = g_strdup (gb_catalog_string (self->catalog, attempt->path));
  const char *cause = describe_obstacle (attempt->obstacle);
  GbGap gap = {
    .layers = COMMIT_LAYERS | GB_LAYER_BIT (GB_LAYER_HEAP) | GB_LAYER_BIT (GB_LAYER_CUSTOM)
              | GB_LAYER_BIT (GB_LAYER_IMAGES),
    .process = gb_writer_add_process (writer, attempt->pid, gb_base_name (path)),
    .effect = GB_GAP_TOO_LOW,
  };

  if (knows_causes)
    gb_writer_note_gap (writer, &gap, _ ("%s was run but not recorded: %s"), path,
                        cause
                            ?: _ ("it or the recording ended before the recorder could start in "
                                  "it, or its glibc is older than 2.35"));
  else
    gb_writer_note_gap (writer, &gap,
                        _ ("%s was run but not recorded. It may be static, setuid or 32-bit, have "
                           "run as another user, or have started as the recording ended"),
                        path);
}

static int
compare_attempts (gconstpointer a, gconstpointer b)
{
  const Attempt *x = a, *y = b;

  return (x->order > y->order) - (x->order < y->order);
}

void
gb_capture_gaps_finish (GbCaptureGaps *self, GbWriter *writer, guint32 version, gboolean is_growing)
{
  g_autoptr (GArray) attempts = g_array_new (FALSE, FALSE, sizeof (Attempt));
  GHashTableIter iter;
  GArray *list;

  for (guint i = 0; i < self->told->len; i++)
    note_told (self, writer, &g_array_index (self->told, Told, i));
  g_hash_table_iter_init (&iter, self->attempts);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &list))
    g_array_append_vals (attempts, list->data, list->len);
  g_array_sort (attempts, compare_attempts);
  for (guint i = 0; i < attempts->len; i++)
    {
      const Attempt *attempt = &g_array_index (attempts, Attempt, i);

      if (attempt->obstacle != GB_OBSTACLE_NO_PROGRAM
          && (!is_growing || attempt->obstacle != GB_OBSTACLE_NONE))
        note_unrecorded (self, writer, attempt, version > 1);
    }
}

/* ---- Saving and restoring */

typedef void (*PassFunc) (const GbCatalog *catalog, gpointer item, GbState *state);

static void
pass_told (const GbCatalog *catalog, gpointer item, GbState *state)
{
  Told *told = item;

  GB_STATE_NUMBER (state, told->side.process);
  GB_STATE_NUMBER (state, told->side.missed);
  gb_state_require (
      state, GB_STATE_INDEX (state, told->sentence, gb_strings_get_count (catalog->strings)) != 0);
}

static void
pass_attempt (const GbCatalog *catalog, gpointer item, GbState *state)
{
  Attempt *attempt = item;

  GB_STATE_NUMBER (state, attempt->pid);
  GB_STATE_NUMBER (state, attempt->order);
  GB_STATE_INDEX (state, attempt->obstacle, GB_N_OBSTACLES);
  gb_state_require (
      state, GB_STATE_INDEX (state, attempt->path, gb_strings_get_count (catalog->strings)) != 0);
}

static void
pass_gap (const GbCatalog *catalog, gpointer item, GbState *state)
{
  GbGap *gap = item;

  GB_STATE_NUMBER (state, gap->layers);
  GB_STATE_INDEX (state, gap->effect, GB_N_GAP_EFFECTS);
  gb_state_require (
      state, GB_STATE_INDEX (state, gap->text, gb_strings_get_count (catalog->strings)) != 0);
}

static void
pass_list (GbCaptureGaps *self, GArray *list, PassFunc pass, GbState *state)
{
  gsize size = g_array_get_element_size (list);

  g_array_set_size (list, gb_state_pass_length (state, list->len));
  if (gb_state_restores (state) && list->len > 0)
    memset (list->data, 0, list->len * size);
  for (guint i = 0; i < list->len; i++)
    pass (self->catalog, list->data + i * size, state);
}

static void
pass_lists (GbCaptureGaps *self, GHashTable *table, guint size, PassFunc pass, GbState *state)
{
  g_autoptr (GList) keys = g_hash_table_get_keys (table);
  const GList *item = keys;

  for (guint n = gb_state_pass_length (state, g_hash_table_size (table)); n > 0; n--)
    {
      guint32 key = gb_state_pass (state, item ? GPOINTER_TO_UINT (item->data) : 0, G_MAXUINT32);

      pass_list (self, ensure_list (table, key, size), pass, state);
      item = g_list_next (item);
    }
}

void
gb_capture_gaps_pass_state (GbCaptureGaps *self, GbState *state)
{
  GB_STATE_NUMBER (state, self->n_attempts);
  gb_state_pass_table (state, self->processes, self->catalog->processes->len);
  pass_list (self, self->told, pass_told, state);
  pass_lists (self, self->attempts, sizeof (Attempt), pass_attempt, state);
  pass_lists (self, self->hereditary, sizeof (GbGap), pass_gap, state);
}
