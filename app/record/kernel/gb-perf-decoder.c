/* gb-perf-decoder.c: decodes samples, names their frames, and defines each string, frame and stack
 * once, ahead of the first event that uses it.
 */
#include "record/kernel/gb-perf-decoder.h"

#include "base/containers/gb-containers.h"
#include "base/containers/gb-intern.h"
#include "base/containers/gb-strings.h"
#include "base/gb-cursor.h"
#include "record/kernel/gb-kallsyms.h"
#include "record/kernel/gb-task-table.h"
#include "record/snapshot/gb-pack.h"
#include "record/snapshot/gb-proc.h"

#include <unistd.h>

typedef struct
{
  guint64 offset;
  guint64 file; /* a GbCodeFile, or 0 */
  guint32 kind;
  guint32 number;    /* from here on not part of the key; 0 for a frame that is left out */
  guint64 faults_in; /* whether it is where the kernel is asked to fill pages */
} Frame;

typedef struct
{
  guint32 parent;
  guint32 frame;
} Stack;

typedef struct
{
  guint32 pid;
  guint32 tid;
  guint64 time;
  const guint64 *kernel_chain;
  guint n_kernel;
  GbUserState user;
  GbTracepointHit hit;
} Sample;

struct GbPerfDecoder
{
  GbPerfDecoderOptions options;
  GbKallsyms *kallsyms;
  GbTaskTable *tasks;
  GbStrings *strings;
  GHashTable *caches; /* a name, as a string, to 1 + whether it is reclaimable */
  GArray *frames;
  GArray *stacks;
  GbIntern *frame_index;
  GbIntern *stack_index;
  guint32 n_frames;
  GByteArray *definitions; /* not yet sent */
  GByteArray *event;
  guint64 time;
  guint64 n_samples;
  guint64 n_lost;
};

static void
send_definitions (GbPerfDecoder *self)
{
  if (self->definitions->len > 0)
    self->options.sink (0, self->definitions->data, self->definitions->len,
                        self->options.user_data);
  g_byte_array_set_size (self->definitions, 0);
}

GbPerfDecoder *
gb_perf_decoder_new (const GbPerfDecoderOptions *options)
{
  GbPerfDecoder *self = g_new0 (GbPerfDecoder, 1);

  self->options = *options;
  self->kallsyms = gb_kallsyms_new (options->proc);
  self->tasks = gb_task_table_new (options->proc, options->binaries);
  self->strings = gb_strings_new ();
  self->caches = g_hash_table_new (NULL, NULL);
  self->frames = gb_array_new_numbered (sizeof (Frame));
  self->stacks = gb_array_new_numbered (sizeof (Stack));
  self->frame_index = gb_intern_new (self->frames, G_STRUCT_OFFSET (Frame, number));
  self->stack_index = gb_intern_new (self->stacks, sizeof (Stack));
  self->definitions = g_byte_array_new ();
  self->event = g_byte_array_new ();

  gb_pack_u8 (self->definitions, GB_KERNEL_START);
  gb_pack_u32 (self->definitions, GB_KERNEL_VERSION);
  gb_pack_u32 (self->definitions, sysconf (_SC_PAGESIZE));
  gb_pack_u8 (self->definitions, options->whole_system);
  if (gb_kallsyms_is_empty (self->kallsyms))
    {
      gb_pack_u8 (self->definitions, GB_KERNEL_WARNING);
      gb_pack_string (self->definitions,
                      _ ("Kernel frames have no names, because /proc/kallsyms hides its addresses. "
                         "That takes CAP_SYSLOG and sysctl kernel.kptr_restrict below 2"));
    }
  return self;
}

void
gb_perf_decoder_free (GbPerfDecoder *self)
{
  gb_kallsyms_free (self->kallsyms);
  gb_task_table_free (self->tasks);
  gb_strings_free (self->strings);
  g_hash_table_unref (self->caches);
  gb_intern_free (self->frame_index);
  gb_intern_free (self->stack_index);
  g_array_unref (self->frames);
  g_array_unref (self->stacks);
  g_byte_array_unref (self->definitions);
  g_byte_array_unref (self->event);
  g_free (self);
}

static guint32
define_string (GbPerfDecoder *self, const char *text)
{
  guint32 count = gb_strings_get_count (self->strings);
  guint32 id = gb_strings_intern (self->strings, text, -1);

  if (id >= count)
    {
      gb_pack_u8 (self->definitions, GB_KERNEL_STRING);
      gb_pack_string (self->definitions, text);
    }
  return id;
}

static gboolean
is_tracing_itself (GbPerfDecoder *self, const Frame *frame, const char *module, const char *name)
{
  const char *own = self->options.own_library;

  if (frame->kind != GB_FRAME_OF_KERNEL)
    return module != NULL && own != NULL && strstr (module, own) != NULL;
  return name != NULL
         && (g_str_has_prefix (name, "perf_trace_") || g_str_has_prefix (name, "__traceiter_"));
}

static void
describe_frame (GbPerfDecoder *self, Frame *frame, GbCodeFile *file)
{
  const char *module = file != NULL ? gb_code_file_get_path (file) : NULL;
  const char *name = file != NULL ? gb_code_file_get_build_id (file) : NULL;
  guint32 module_id, name_id;

  if (frame->kind == GB_FRAME_OF_KERNEL)
    name = gb_kallsyms_find (self->kallsyms, frame->offset - 1, self->time, &module);
  if (is_tracing_itself (self, frame, module, name))
    return;

  module_id = define_string (self, module);
  name_id = define_string (self, name);
  gb_pack_u8 (self->definitions, GB_KERNEL_FRAME);
  gb_pack_u8 (self->definitions, frame->kind);
  gb_pack_u32 (self->definitions, module_id);
  gb_pack_u32 (self->definitions, name_id);
  gb_pack_u64 (self->definitions, frame->offset);
  frame->number = ++self->n_frames;
  frame->faults_in = name != NULL && (strstr (name, "page_fault") || strstr (name, "sys_madvise"));
}

/* Valid until the next call. */
static const Frame *
define_frame (GbPerfDecoder *self, GbKernelFrameKind kind, GbCodeFile *file, guint64 offset)
{
  guint count = self->frames->len;
  guint32 at = gb_intern_add (self->frame_index, &(Frame){ offset, (guintptr) file, kind });
  Frame *frame = &g_array_index (self->frames, Frame, at);

  if (at == count)
    describe_frame (self, frame, file);
  return frame;
}

static guint32
define_stack (GbPerfDecoder *self, guint32 parent, guint32 frame)
{
  guint count = self->stacks->len;
  guint32 stack =
      frame != 0 ? gb_intern_add (self->stack_index, &(Stack){ parent, frame }) : parent;

  if (stack == count)
    {
      gb_pack_u8 (self->definitions, GB_KERNEL_STACK);
      gb_pack_u32 (self->definitions, parent);
      gb_pack_u32 (self->definitions, frame);
    }
  return stack;
}

/* Sets @is_own if the recorder's library is faulting in its own pages.  Its other calls into the
 * kernel may be the program's, passed on. */
static guint32
build_stack (GbPerfDecoder *self, const Sample *sample, const GbTask *task, gboolean *is_own)
{
  guint64 addresses[GB_USER_STACK_LIMIT];
  gboolean from_library = FALSE;
  const Frame *frame;
  guint32 stack = 0;

  for (guint i = gb_user_stack_unwind (&sample->user, task->code, addresses); i-- > 0;)
    {
      const GbSpan *span = gb_range_map_find (task->code, addresses[i]);

      frame = define_frame (self, i == 0 ? GB_FRAME_INSTRUCTION : GB_FRAME_RETURN,
                            (GbCodeFile *) (guintptr) span->value[GB_CODE_FILE],
                            addresses[i] - span->value[GB_CODE_BIAS]);
      from_library = frame->number == 0;
      stack = define_stack (self, stack, frame->number);
    }
  for (guint i = sample->n_kernel; i-- > 0;)
    {
      frame = define_frame (self, GB_FRAME_OF_KERNEL, NULL, sample->kernel_chain[i]);
      *is_own |= from_library && frame->faults_in;
      stack = define_stack (self, stack, frame->number);
    }
  return stack;
}

/* The chain has the kernel's part, then the user's, each after a marker. */
static void
split_chain (Sample *sample, const guint64 *chain, guint64 length)
{
  guint *count = NULL;

  for (guint64 i = 0; i < length; i++)
    if (chain[i] == (guint64) PERF_CONTEXT_KERNEL && sample->kernel_chain == NULL)
      {
        sample->kernel_chain = chain + i + 1;
        count = &sample->n_kernel;
      }
    else if (chain[i] == (guint64) PERF_CONTEXT_USER && sample->user.chain == NULL)
      {
        sample->user.chain = chain + i + 1;
        count = &sample->user.n_chain;
      }
    else if (chain[i] >= (guint64) PERF_CONTEXT_MAX)
      count = NULL;
    else if (count != NULL)
      ++*count;
}

static void
read_user_state (GbUserState *user, GbCursor *cursor)
{
  guint64 size;

  if (gb_cursor_u64 (cursor) != PERF_SAMPLE_REGS_ABI_64)
    return;
  user->fp = gb_cursor_u64 (cursor);
  user->sp = gb_cursor_u64 (cursor);
  size = gb_cursor_u64 (cursor);
  user->copy = gb_cursor_take (cursor, size);
  user->copy_size = gb_cursor_u64 (cursor);
  user->copy_size = MIN (user->copy_size, size);
}

static gboolean
read_sample (GbPerfDecoder *self, GbCursor *cursor, Sample *sample)
{
  const guint8 *chain, *raw;
  guint64 length;

  sample->pid = gb_cursor_u32 (cursor);
  sample->tid = gb_cursor_u32 (cursor);
  sample->time = gb_cursor_u64 (cursor);
  length = gb_cursor_u64 (cursor);
  if (length > G_MAXUINT16 || (chain = gb_cursor_take (cursor, length * 8)) == NULL)
    return FALSE;
  split_chain (sample, (const guint64 *) chain, length);

  length = gb_cursor_u32 (cursor);
  if ((raw = gb_cursor_take (cursor, length)) == NULL)
    return FALSE;
  read_user_state (&sample->user, cursor);
  return gb_tracefs_decode (self->options.tracefs, raw, length, &sample->hit);
}

static gboolean
is_reclaimable (GbPerfDecoder *self, guint32 cache, const char *name)
{
  guint known = GPOINTER_TO_UINT (g_hash_table_lookup (self->caches, GUINT_TO_POINTER (cache)));

  if (known == 0)
    {
      known = 1 + gb_proc_cache_is_reclaimable (self->options.proc, name);
      g_hash_table_insert (self->caches, GUINT_TO_POINTER (cache), GUINT_TO_POINTER (known));
    }
  return known - 1;
}

static void
add_sample (GbPerfDecoder *self, const Sample *sample)
{
  const GbTracepointHit *hit = &sample->hit;
  GbTracepoint tracepoint = hit->tracepoint;
  const GbTask *task = gb_task_table_find (self->tasks, sample->pid);
  gboolean is_own = FALSE;
  guint32 stack, name, cache;

  if (sample->pid == self->options.own_pid && sample->pid != 0 && tracepoint != GB_TRACEPOINT_KFREE
      && tracepoint != GB_TRACEPOINT_CACHE_FREE && tracepoint != GB_TRACEPOINT_PAGE_FREE)
    return;
  stack = build_stack (self, sample, task, &is_own);
  if (is_own)
    return;
  name = define_string (self, task->name);
  cache = define_string (self, hit->name);
  send_definitions (self);

  g_byte_array_set_size (self->event, 0);
  gb_pack_u8 (self->event, GB_KERNEL_EVENT);
  gb_pack_u8 (self->event, tracepoint);
  gb_pack_u8 (self->event, cache != 0 && is_reclaimable (self, cache, hit->name));
  gb_pack_u32 (self->event, sample->pid);
  gb_pack_u32 (self->event, sample->tid);
  gb_pack_u32 (self->event, name);
  gb_pack_u32 (self->event, stack);
  gb_pack_u32 (self->event, cache);
  gb_pack_u64 (self->event, hit->address);
  gb_pack_u64 (self->event, hit->amount);
  self->options.sink (self->time, self->event->data, self->event->len, self->options.user_data);
}

static void
add_mapping (GbPerfDecoder *self, guint32 pid, GbCursor *cursor)
{
  guint64 address = gb_cursor_u64 (cursor), length = gb_cursor_u64 (cursor);
  guint64 offset = gb_cursor_u64 (cursor), inode;
  const char *path;

  gb_cursor_take (cursor, 8); /* the device */
  inode = gb_cursor_u64 (cursor);
  gb_cursor_take (cursor, 16); /* the inode's generation, protection and flags */
  if ((path = gb_cursor_string (cursor)) != NULL)
    gb_task_table_map_code (self->tasks, pid, address, address + length, offset, inode, path);
}

static void
add_task_record (GbPerfDecoder *self, const struct perf_event_header *record, GbCursor *cursor)
{
  guint32 pid = gb_cursor_u32 (cursor), other = gb_cursor_u32 (cursor);

  if (record->type == PERF_RECORD_MMAP2)
    add_mapping (self, pid, cursor);
  else if (record->type == PERF_RECORD_FORK)
    gb_task_table_fork (self->tasks, pid, other);
  else if (record->type == PERF_RECORD_EXIT)
    gb_task_table_exit_thread (self->tasks, pid);
  else if (record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC)
    gb_task_table_exec (self->tasks, pid, gb_cursor_string (cursor));
}

void
gb_perf_decoder_add (GbPerfDecoder *self, const struct perf_event_header *record, guint64 time)
{
  GbCursor cursor = gb_cursor_make (record + 1, record->size - sizeof *record);
  Sample sample = { 0 };

  /* An interrupt can overtake the event that it interrupted. */
  self->time = MAX (self->time, time);
  if (record->type == PERF_RECORD_LOST)
    {
      gb_cursor_take (&cursor, 8);
      self->n_lost += gb_cursor_u64 (&cursor);
    }
  else if (record->type != PERF_RECORD_SAMPLE)
    add_task_record (self, record, &cursor);
  else if (read_sample (self, &cursor, &sample))
    {
      self->n_samples++;
      add_sample (self, &sample);
    }
  else
    self->n_lost++;
}

void
gb_perf_decoder_finish (GbPerfDecoder *self, guint64 n_hits)
{
  /* The kernel reports a loss only with the next record that fits, and there may be none. */
  guint64 n_lost = MAX (self->n_lost, n_hits - MIN (n_hits, self->n_samples));

  gb_pack_u8 (self->definitions, GB_KERNEL_LOST);
  gb_pack_u64 (self->definitions, n_lost);
  send_definitions (self);
}
