/* gb-capture-scans.c: gathers the records of each scan, and acts on it once it is whole. */
#include "import/capture/gb-capture-scans.h"

#include "base/containers/gb-memory.h"
#include "base/containers/gb-sort.h"
#include "base/gb-units.h"
#include "capture/gb-scan-format.h"
#include "import/capture/gb-capture-holders.h"
#include "import/capture/gb-capture-text.h"

#define MOST_ROOTS (1 << 24)

typedef struct
{
  GbScanFlags flags;
  char *name;
  GArray *roots;   /* strings */
  GArray *entries; /* GbScannedBlock */
  guint64 room;    /* for entries */
  guint64 address;
} Scan;

struct GbCaptureScans
{
  GbCaptureTimeline *timeline;
  GbCaptureProcesses *processes;
  GbWriter *writer;
  GHashTable *unfinished; /* Scans, by the number of their process */
  GHashTable *uses;       /* how often a process has had a snapshot's name */
};

static void
free_scan (gpointer data)
{
  Scan *scan = data;

  g_free (scan->name);
  g_array_unref (scan->roots);
  g_array_unref (scan->entries);
  g_free (scan);
}

GbCaptureScans *
gb_capture_scans_new (GbCaptureTimeline *timeline, GbCaptureProcesses *processes)
{
  GbCaptureScans *self = g_new (GbCaptureScans, 1);

  *self = (GbCaptureScans){ timeline, processes, timeline->writer,
                            g_hash_table_new_full (NULL, NULL, NULL, free_scan),
                            g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL) };
  return self;
}

void
gb_capture_scans_free (GbCaptureScans *self)
{
  g_hash_table_unref (self->unfinished);
  g_hash_table_unref (self->uses);
  g_free (self);
}

static guint64
take_varint (GbCursor *data)
{
  guint64 value = 0;

  for (guint shift = 0; shift < 64; shift += 7)
    {
      guint8 byte = gb_cursor_u8 (data);

      value |= (guint64) (byte & 0x7f) << shift;
      if (byte < 0x80)
        break;
    }
  return value;
}

static gboolean
read_blocks (Scan *scan, GbCursor *data)
{
  while (gb_cursor_left (data) > 0 && !data->failed && scan->entries->len < scan->room)
    {
      guint64 head = take_varint (data);
      guint64 holder = scan->flags & GB_SCAN_HOLDERS ? take_varint (data) : 1;
      GbScannedBlock entry = { scan->address + (head >> 2), .reach = head & 3,
                               .is_by_root = holder & 1 };

      if (entry.address <= scan->address)
        return FALSE;
      entry.holder = holder & 1 ? holder >> 1 : scan->entries->len + gb_unzigzag (holder >> 1);
      scan->address = entry.address;
      gb_array_push (scan->entries, entry);
    }
  return !data->failed && gb_cursor_left (data) == 0;
}

static gboolean
read_roots (GbCaptureScans *self, Scan *scan, GbCursor *data)
{
  for (const char *name; gb_cursor_left (data) > 0 && scan->roots->len < MOST_ROOTS
                         && (name = gb_cursor_string (data)) != NULL;)
    g_array_append_vals (
        scan->roots, &(guint32){ gb_capture_intern_text (self->writer, name, strlen (name)) }, 1);
  return !data->failed && gb_cursor_left (data) == 0;
}

static void
give_verdicts (GbCaptureScans *self, guint32 process, const Scan *scan)
{
  g_autoptr (GArray) verdicts = g_array_new (FALSE, FALSE, sizeof (GbPair));
  guint32 names[GB_N_REACHES];

  gb_capture_name_reaches (self->writer, names);
  for (guint i = 0; i < scan->entries->len; i++)
    {
      const GbScannedBlock *entry = &g_array_index (scan->entries, GbScannedBlock, i);
      GbPair verdict = { entry->address, names[entry->reach] };

      if (entry->reach != GB_BLOCK_REACHABLE)
        gb_array_push (verdicts, verdict);
    }
  gb_writer_set_verdicts (self->writer, process, verdicts);
}

/* No process may have two snapshots of one name, or grouping by it would add them up. */
static char *
name_snapshot (GbCaptureScans *self, guint32 process, const Scan *scan)
{
  const char *given = scan->name[0] != '\0' ? scan->name : "snapshot";
  char *key = g_strdup_printf ("%u %s", process, given);
  guint uses = GPOINTER_TO_UINT (g_hash_table_lookup (self->uses, key)) + 1;

  g_hash_table_insert (self->uses, key, GUINT_TO_POINTER (uses));
  return uses > 1 ? g_strdup_printf ("%s (%u)", given, uses) : g_strdup (given);
}

static gboolean
finish_scan (GbCaptureScans *self, guint32 process, const Scan *scan)
{
  GbGap doubt = { .layers = GB_LAYER_BIT (GB_LAYER_HOLDERS), .process = process };
  g_autofree char *name = NULL;

  if (scan->flags & GB_SCAN_FINAL)
    give_verdicts (self, process, scan);
  if (scan->flags & GB_SCAN_LENIENT)
    gb_writer_add_gap (self->writer, &doubt,
                       _ ("Not all blocks were recorded, so the scan took the rest of the heap for "
                          "a root, and may have missed lost blocks"));
  if (!(scan->flags & GB_SCAN_HOLDERS))
    return TRUE;
  name = name_snapshot (self, process, scan);
  return gb_capture_write_holders (self->writer, process, name, scan->entries, scan->roots);
}

static void
note_last_scan (GbCaptureScans *self, guint64 asked)
{
  guint64 start = self->timeline->index->header.start_time;
  gint64 now = self->timeline->time;
  g_autofree char *from = gb_format_time (MIN (asked - start, (guint64) now) / 1000, 1000000);
  g_autofree char *to = gb_format_time (now / 1000, 1000000);
  g_autofree char *range = g_strconcat (from, ":", to, NULL);

  gb_writer_set_property (self->writer, GB_PROPERTY_LAST_SCAN, range);
}

static gboolean
read_opening (GbCaptureScans *self, GbCaptureProcess *process, guint32 kind, GbCursor *data)
{
  GbScanFlags flags = gb_cursor_u32 (data);
  const char *text = gb_cursor_string (data);
  guint64 asked = gb_cursor_u64 (data);
  Scan *scan;

  if (data->failed)
    return FALSE;
  if (flags & GB_SCAN_FINAL)
    note_last_scan (self, asked);
  if (kind == GB_SIDE_SCAN_FAILED)
    {
      process->has_scan_gap |= (flags & GB_SCAN_FINAL) != 0;
      if (flags & GB_SCAN_FINAL)
        gb_writer_note_gap (
            self->writer,
            &(GbGap){ .layers = GB_LAYER_BIT (GB_LAYER_HOLDERS), .process = process->id },
            _ ("A process was not scanned for lost blocks. %s"), text);
      else
        gb_writer_warn (self->writer, 1, _ ("A scan for holders was left out. %s"), text);
      return TRUE;
    }
  scan = g_new (Scan, 1);
  *scan = (Scan){ flags, g_utf8_make_valid (text, -1), g_array_new (FALSE, FALSE, sizeof (guint32)),
                  g_array_new (FALSE, FALSE, sizeof (GbScannedBlock)),
                  gb_writer_count_ticks (self->writer) };
  g_hash_table_insert (self->unfinished, GUINT_TO_POINTER (process->number), scan);
  return TRUE;
}

gboolean
gb_capture_scans_read (GbCaptureScans *self, guint32 kind, GbCursor *data)
{
  gpointer number = GUINT_TO_POINTER (gb_cursor_u32 (data));
  GbCaptureProcess *process =
      gb_capture_processes_find (self->processes, GPOINTER_TO_UINT (number));
  Scan *scan = g_hash_table_lookup (self->unfinished, number);
  gboolean is_sound = !data->failed;

  if (process != NULL && process->maps != NULL)
    {
      if (kind == GB_SIDE_SCAN_BEGIN || kind == GB_SIDE_SCAN_FAILED)
        return read_opening (self, process, kind, data);
      if (scan != NULL && kind == GB_SIDE_SCAN_END)
        is_sound = finish_scan (self, process->id, scan);
      else if (scan != NULL
               && (kind == GB_SIDE_SCAN_ROOTS
                       ? read_roots (self, scan, data)
                       : kind == GB_SIDE_SCAN_BLOCKS && read_blocks (scan, data)))
        return TRUE;
      else
        is_sound = FALSE;
    }
  g_hash_table_remove (self->unfinished, number);
  return is_sound;
}

void
gb_capture_scans_pass_state (GbCaptureScans *self, GbState *state)
{
  g_autoptr (GList) keys = g_hash_table_get_keys (self->uses);
  guint n = gb_state_pass_length (state, g_hash_table_size (self->uses));

  gb_state_require (state, g_hash_table_size (self->unfinished) == 0);
  for (const GList *item = keys; n > 0; n--, item = g_list_next (item))
    {
      const char *key = gb_state_pass_text (state, item != NULL ? item->data : NULL);
      guint uses = GPOINTER_TO_UINT (g_hash_table_lookup (self->uses, key));

      GB_STATE_NUMBER (state, uses);
      if (item == NULL)
        g_hash_table_insert (self->uses, g_strdup (key), GUINT_TO_POINTER (uses));
    }
}
