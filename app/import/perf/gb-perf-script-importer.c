/* gb-perf-script-importer.c: the text that `perf script` prints for kmem and cma tracepoints.
 *
 * An event is written only when the next one starts, since its frames come in between.  Fields
 * differ from kernel to kernel and are found by their keys.
 */
#include "base/io/gb-lines.h"
#include "import/gb-importer.h"
#include "import/kernel/gb-kernel-pairing.h"
#include "import/perf/gb-perf-stack.h"

#define ASSUMED_PAGE_SIZE 4096 /* the text does not say */
#define ORDER_LIMIT 31
#define CHECK_INTERVAL 16384 /* lines */
#define PROBED_LINES 1000
#define HEADER_RULE "# ========" /* the first line of perf script --header */

typedef struct
{
  gboolean is_set;
  gint64 time;
  GbKernelEvent event;
  guint32 other;     /* the name of an event that is none of the tracepoints, or 0 */
  guint32 call_site; /* a stack to use if perf prints none */
} Pending;

typedef struct
{
  GbWriter *writer;
  GbKernelPairing *pairing;
  GbPerfStack *stack;
  GHashTable *processes; /* by pid */
  GHashTable *threads;   /* by tid */
  Pending current;       /* its frames are being read */
  Pending previous;      /* kept back in case the current one repeats it */
  gint64 origin;
  guint64 n_events;
  guint64 n_kernel_events;
  guint64 n_bad;
  guint64 first_bad;
} Importer;

static gboolean
probe (const guint8 *head, gsize length)
{
  g_autofree char *text = gb_text_decode_head (head, length);
  char *rest = text, *line;
  GbPerfHeader header;
  guint n_seen = 0;

  /* Other logs have times and colons too, so only the tracepoints may follow lines of no kind. */
  while ((line = strsep (&rest, "\n")) != NULL && n_seen < PROBED_LINES)
    {
      if (gb_perf_parse_header (&header, line)
          && (n_seen == 0 || g_str_has_prefix (header.event, "kmem:")
              || g_str_has_prefix (header.event, "cma:")))
        return TRUE;
      n_seen += *line != '#' && *line != '\0';
    }
  return FALSE;
}

static void
count_bad_line (Importer *self, guint64 number)
{
  if (self->n_bad++ == 0)
    self->first_bad = number;
}

static void
identify_task (Importer *self, const GbPerfHeader *header, GbKernelEvent *event)
{
  GbCatalog *catalog = gb_writer_get_catalog (self->writer);
  gpointer pid = GUINT_TO_POINTER (header->pid), tid = GUINT_TO_POINTER (header->tid);
  guint32 name = gb_writer_string (self->writer, header->comm);

  if ((event->process = GPOINTER_TO_UINT (g_hash_table_lookup (self->processes, pid))) == 0)
    {
      event->process = gb_writer_add_process (self->writer, header->pid, header->comm);
      g_hash_table_insert (self->processes, pid, GUINT_TO_POINTER (event->process));
    }
  event->thread = GPOINTER_TO_UINT (g_hash_table_lookup (self->threads, tid));
  if (gb_catalog_thread (catalog, event->thread)->process != event->process)
    {
      event->thread = gb_writer_add_thread (self->writer, event->process, header->tid);
      g_hash_table_insert (self->threads, tid, GUINT_TO_POINTER (event->thread));
    }

  /* The last name wins: before its exec, a process still has its parent's. */
  gb_catalog_thread (catalog, event->thread)->name = name;
  if (header->pid == header->tid)
    gb_catalog_process (catalog, event->process)->name = name;
}

static gboolean
read_slab_fields (GbKernelEvent *event, const char *fields, gboolean may_be_cut)
{
  const char *size = gb_perf_find_field (fields, "bytes_alloc");

  if (event->tracepoint == GB_TRACEPOINT_KFREE || event->tracepoint == GB_TRACEPOINT_CACHE_FREE)
    return gb_perf_read_field (fields, "ptr", 16, &event->address);
  event->reclaimable |= strstr (fields, "GFP_RECLAIMABLE") != NULL;
  return gb_perf_read_field (fields, "ptr", 16, &event->address)
         && gb_perf_read_field (fields, "bytes_alloc", 10, &event->amount)
         && !(may_be_cut && strpbrk (size, " \t") == NULL);
}

static gboolean
read_page_fields (GbKernelEvent *event, const char *fields)
{
  guint64 number;

  if (event->tracepoint >= GB_TRACEPOINT_CMA_ALLOC)
    {
      if (!gb_perf_read_field (fields, "pfn", 16, &event->address)
          || !gb_perf_read_field (fields, "count", 10, &event->amount))
        return FALSE;
      if (gb_perf_find_field (fields, "errorno") != NULL
          && (!gb_perf_read_field (fields, "errorno", 10, &number) || number != 0))
        event->address = 0;
    }
  else if (gb_perf_read_field (fields, "pfn", 10, &event->address)
           && gb_perf_read_field (fields, "order", 10, &number) && number <= ORDER_LIMIT)
    event->amount = G_GUINT64_CONSTANT (1) << number;
  else
    return FALSE;

  if (event->address == G_MAXUINT64 || event->address == G_MAXUINT32)
    event->address = 0;
  return TRUE;
}

static gboolean
read_event (Importer *self, const GbPerfHeader *header, gboolean may_be_cut)
{
#define FULL_NAME(constant, system, name) system ":" name,
  static const char *const names[] = { GB_TRACEPOINTS (FULL_NAME) };
  const char *cache = gb_perf_find_field (header->fields, "name");
  Pending pending = { TRUE, header->time };
  GbKernelEvent *event = &pending.event;

  while (event->tracepoint < GB_N_TRACEPOINTS
         && !g_str_equal (names[event->tracepoint], header->event))
    event->tracepoint++;

  if (event->tracepoint == GB_N_TRACEPOINTS)
    {
      gboolean is_ours =
          g_str_has_prefix (header->event, "kmem:") || g_str_has_prefix (header->event, "cma:");

      pending.other = gb_writer_string (self->writer,
                                        is_ours ? strchr (header->event, ':') + 1 : header->event);
    }
  else
    {
      g_autofree char *name = cache != NULL ? g_strndup (cache, strcspn (cache, " \t")) : NULL;

      event->cache = gb_writer_string (self->writer, name);
      event->reclaimable = name != NULL && gb_cache_seems_reclaimable (name);
      if (event->tracepoint < GB_TRACEPOINT_PAGE_ALLOC
              ? !read_slab_fields (event, header->fields, may_be_cut)
              : !read_page_fields (event, header->fields))
        return FALSE;
      if (event->tracepoint < GB_TRACEPOINT_KFREE)
        pending.call_site = gb_perf_stack_from_call_site (self->stack, header->fields);
      self->n_kernel_events++;
    }

  if (self->n_events++ == 0)
    self->origin = header->time;
  identify_task (self, header, event);
  self->current = pending;
  return TRUE;
}

static void
write_pending (Importer *self, const Pending *pending)
{
  const GbKernelEvent *event = &pending->event;
  GbWriter *writer = self->writer;

  gb_writer_set_time (writer, pending->time - self->origin);
  if (pending->other != 0)
    gb_writer_event (
        writer,
        gb_writer_key (writer, event->process, event->thread, event->stack,
                       gb_writer_traits (writer, &(GbTraits){ .event = pending->other })),
        0, 0, 0);
  else if (pending->event.tracepoint < GB_N_TRACEPOINTS
           && !gb_kernel_pairing_add (self->pairing, event))
    gb_writer_note_gap (writer, &(GbGap){ .count = 1 },
                        _ ("Events with an impossible size or address were skipped"));
}

static void
end_event (Importer *self)
{
  Pending *current = &self->current, *previous = &self->previous;
  guint32 stack = gb_perf_stack_take (self->stack);

  if (!current->is_set)
    return;
  current->event.stack = stack != 0 ? stack : current->call_site;
  if (previous->is_set)
    {
      /* The first report's call site is inside the allocator; the second has the real one. */
      if (stack == 0
          && gb_kernel_pairing_is_repeat (self->pairing, &previous->event, &current->event))
        previous->event.stack = current->event.stack;
      write_pending (self, previous);
    }
  *previous = *current;
  current->is_set = FALSE;
}

static gboolean
read_line (Importer *self, GbLines *lines, char *line, GError **error)
{
  GbPerfHeader header;
  GbPerfFrame frame;

  if (gb_perf_parse_header (&header, line))
    {
      end_event (self);
      if (g_str_equal (header.event, "PERF_RECORD_LOST")
          && g_str_has_prefix (header.fields, "lost"))
        gb_kernel_warn_lost (self->writer, g_ascii_strtoull (header.fields + 4, NULL, 10));
      else if (!g_str_has_prefix (header.event, "PERF_RECORD_")
               && !read_event (self, &header, gb_lines_is_unfinished (lines)))
        count_bad_line (self, gb_lines_get_number (lines));
    }
  else if (line[0] == '#' || line[strspn (line, " \t")] == '\0')
    return TRUE;
  else if (strstr (line, " kmem:") != NULL || !gb_perf_parse_frame (&frame, line))
    {
      /* If that was a damaged header, the frames below it are not the current event's.  Source
       * lines, from -F +srcline, come between frames and are indented. */
      if (!g_ascii_isspace (line[0]) || strchr (line, '=') != NULL)
        end_event (self);
      count_bad_line (self, gb_lines_get_number (lines));
    }
  else if (!gb_perf_stack_add (self->stack, &frame))
    return gb_import_refuse_depth (error);
  return TRUE;
}

static gboolean
read_lines (Importer *self, GbInput *input, GError **error)
{
  g_autoptr (GbLines) lines = gb_lines_new (input);
  g_autoptr (GError) failure = NULL;
  gboolean may_be_cut = FALSE;
  gsize length;
  char *line;

  while ((line = gb_lines_next (lines, &length, &failure)) != NULL)
    {
      if (self->n_events > 0 && g_str_has_prefix (line, HEADER_RULE))
        {
          gb_import_warn_of_second (self->writer);
          break;
        }
      may_be_cut = gb_lines_is_unfinished (lines);
      if (!read_line (self, lines, line, error)
          || (gb_lines_get_number (lines) % CHECK_INTERVAL == 0
              && !gb_import_check (input, self->writer, 0, error)))
        return FALSE;
    }
  if (failure != NULL)
    {
      g_propagate_error (error, g_steal_pointer (&failure));
      return FALSE;
    }
  if (self->n_kernel_events == 0)
    return gb_fail (error, GB_ERROR_FORMAT,
                    _ ("This perf script output has no kernel allocations with their fields. "
                       "Record them with perf record -g -e 'kmem:*'"));

  end_event (self);
  write_pending (self, &self->previous);
  if (may_be_cut)
    gb_writer_note_gap (self->writer, &(GbGap){ 0 },
                        _ ("The last line has no end, so the file may be cut short"));
  if (self->n_bad > 0)
    {
      g_autofree char *number = g_strdup_printf ("%" G_GUINT64_FORMAT, self->first_bad);

      gb_writer_note_gap (self->writer, &(GbGap){ .count = self->n_bad },
                          _ ("Lines that are not perf's were skipped, the first at line %s"),
                          number);
    }
  return TRUE;
}

static gboolean
read_script (GbInput *input, GbWriter *writer, GError **error)
{
  g_autoptr (GbKernelPairing) pairing = gb_kernel_pairing_new (writer, ASSUMED_PAGE_SIZE);
  g_autoptr (GbPerfStack) stack = gb_perf_stack_new (writer);
  g_autoptr (GHashTable) processes = g_hash_table_new (NULL, NULL);
  g_autoptr (GHashTable) threads = g_hash_table_new (NULL, NULL);
  Importer importer = { writer, pairing, stack, processes, threads };

  return read_lines (&importer, input, error);
}

const GbImporter gb_perf_script_importer = { "perf-script", probe, read_script };
