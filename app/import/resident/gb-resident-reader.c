/* gb-resident-reader.c: checks a snapshot's entries and writes them as rows and counters.
 *
 * Sizes are exact.  Where pages are divided, counts are rounded so that they still add up.
 */
#include "import/resident/gb-resident-reader.h"

#include "base/gb-cursor.h"
#include "capture/gb-resident-format.h"
#include "import/resident/gb-page-owners.h"
#include "store/gb-physical.h"

#define SIZE_LIMIT (G_GUINT64_CONSTANT (1) << 52)
#define PAGE_SIZE_LIMIT (1 << 20)

enum
{
  WORKING_SET,
  PRIVATE_WORKING_SET,
  SWAPPED,
  N_COUNTERS
};

struct GbResidentReader
{
  GbWriter *writer;
  GbResidentRecording recording; /* zeroed outside one */
  GHashTable *names;             /* a snapshot's name, as a string id, to how often it was given */
  guint n_snapshots;
  guint32 shared;
  guint32 nobody;
};

typedef struct
{
  GbResidentReader *reader;
  GbWriter *writer;
  GbCursor cursor;
  guint64 page_size;
  guint32 name;
  guint32 process;
  const GbRangeMap *own;        /* the recorder's memory in that process, or NULL */
  GbPageOwners *owners;         /* of that process, once needed */
  guint64 counters[N_COUNTERS]; /* of that process */
  guint64 total;
} Snapshot;

static const char *const lists[GB_N_PAGE_LISTS] = {
  GB_LIST_ACTIVE, GB_LIST_STANDBY, GB_LIST_MODIFIED, GB_LIST_FREE, GB_LIST_UNACCOUNTED,
};

static const char *const categories[GB_N_PAGE_CATEGORIES] = {
  [GB_PAGE_HEAP] = "Heap",
  [GB_PAGE_ANONYMOUS] = "Anonymous",
  [GB_PAGE_USER_STACK] = "UserStack",
  [GB_PAGE_IMAGE] = "Image",
  [GB_PAGE_COPY_ON_WRITE_IMAGE] = "CopyOnWriteImage",
  [GB_PAGE_MAP_FILE] = "MapFile",
  [GB_PAGE_SECTION] = "PFMappedSection",
  [GB_PAGE_LARGE] = "LargePage",
  [GB_PAGE_NON_PAGED_POOL] = GB_CATEGORY_NON_PAGED_POOL,
  [GB_PAGE_PAGED_POOL] = GB_CATEGORY_PAGED_POOL,
  [GB_PAGE_SYSTEM] = "SystemPage",
  [GB_PAGE_DRIVER] = GB_CATEGORY_DRIVER,
  [GB_PAGE_FREE] = GB_LIST_FREE,
  [GB_PAGE_UNACCOUNTED] = GB_LIST_UNACCOUNTED,
};

GbResidentReader *
gb_resident_reader_new (GbWriter *writer, const GbResidentRecording *recording)
{
  GbResidentReader *self = g_new0 (GbResidentReader, 1);

  self->writer = writer;
  if (recording != NULL)
    self->recording = *recording;
  self->names = g_hash_table_new (NULL, NULL);
  return self;
}

void
gb_resident_reader_free (GbResidentReader *self)
{
  g_hash_table_unref (self->names);
  g_free (self);
}

/* No two snapshots may share a name, or grouping by it would add them up. */
static guint32
name_snapshot (GbResidentReader *self, const char *given)
{
  g_autofree char *number = g_strdup_printf ("%u", ++self->n_snapshots);
  const char *base = *given != '\0' ? given : number;
  guint32 first = gb_writer_string (self->writer, base), name = first;
  guint uses = GPOINTER_TO_UINT (g_hash_table_lookup (self->names, GUINT_TO_POINTER (first)));

  while (g_hash_table_contains (self->names, GUINT_TO_POINTER (name)))
    {
      g_autofree char *numbered = g_strdup_printf ("%s #%u", base, ++uses);

      name = gb_writer_string (self->writer, numbered);
    }
  g_hash_table_insert (self->names, GUINT_TO_POINTER (first), GUINT_TO_POINTER (uses));
  g_hash_table_insert (self->names, GUINT_TO_POINTER (name), GUINT_TO_POINTER (1));
  return name;
}

static void
end_process (Snapshot *snapshot)
{
  static const char *const kinds[N_COUNTERS] = { GB_COUNTER_WORKING_SET,
                                                 GB_COUNTER_PRIVATE_WORKING_SET,
                                                 GB_COUNTER_SWAPPED };
  GbWriter *writer = snapshot->writer;

  for (guint i = 0; i < N_COUNTERS && snapshot->process != 0; i++)
    {
      GbTraits traits = { .kind = gb_writer_string (writer, kinds[i]), .snapshot = snapshot->name };
      guint32 key =
          gb_writer_key (writer, snapshot->process, 0, 0, gb_writer_traits (writer, &traits));

      gb_writer_counter (writer, key, snapshot->counters[i]);
    }
  snapshot->process = 0;
  snapshot->own = NULL;
  g_clear_pointer (&snapshot->owners, gb_page_owners_free);
}

static gboolean
read_process (Snapshot *snapshot)
{
  const GbResidentRecording *recording = &snapshot->reader->recording;
  guint32 pid = gb_cursor_u32 (&snapshot->cursor);
  const char *name = gb_cursor_string (&snapshot->cursor);

  end_process (snapshot);
  for (guint i = 0; i < N_COUNTERS; i++)
    if ((snapshot->counters[i] = gb_cursor_u64 (&snapshot->cursor)) > SIZE_LIMIT
        || snapshot->cursor.failed)
      return FALSE;
  if (recording->processes == NULL)
    snapshot->process = gb_writer_add_process (snapshot->writer, pid, name);
  else
    {
      snapshot->process = recording->find_process (recording->processes, pid, name);
      snapshot->own = recording->get_own (recording->processes, snapshot->process);
    }
  return TRUE;
}

static void
leave_out (Snapshot *snapshot, GbPageOwner owner, guint64 bytes)
{
  guint64 *counters = snapshot->counters;

  counters[WORKING_SET] -= MIN (counters[WORKING_SET], bytes);
  if (owner == GB_PAGES_OF_PROCESS)
    counters[PRIVATE_WORKING_SET] -= MIN (counters[PRIVATE_WORKING_SET], bytes);
}

/* The kernel lists neighbours of one kind as one mapping, so part of a run may be the recorder's.
 */
static void
add_run (Snapshot *snapshot, GArray *runs, GbResidentRun run)
{
  guint64 mask = snapshot->page_size - 1;

  for (guint64 end = run.end; run.begin < end; run.begin = run.end)
    {
      const GbSpan *own =
          snapshot->own != NULL ? gb_range_map_next (snapshot->own, run.begin) : NULL;

      if (own != NULL && (own->begin & ~mask) <= run.begin)
        {
          run.end = (MIN (own->end, end) + mask) & ~mask;
          leave_out (snapshot, GB_PAGES_OF_PROCESS,
                     (run.end - run.begin) / snapshot->page_size * run.charge);
        }
      else
        {
          run.end = own != NULL ? MIN (own->begin & ~mask, end) : end;
          g_array_append_val (runs, run);
        }
    }
}

static guint32
find_owner (Snapshot *snapshot, GbPageOwner owner)
{
  gboolean is_shared = owner == GB_PAGES_SHARED;
  guint32 *process = is_shared ? &snapshot->reader->shared : &snapshot->reader->nobody;

  if (owner == GB_PAGES_OF_PROCESS)
    return snapshot->process;
  if (*process == 0)
    *process = gb_writer_add_process (snapshot->writer, GB_NO_ID,
                                      is_shared ? GB_OWNER_SHARED : GB_OWNER_NONE);
  return *process;
}

static void
write_share (Snapshot *snapshot, GbPageOwner owner, GbTraits traits, const GbPageShare *share)
{
  GbWriter *writer = snapshot->writer;
  GbKey origin = *gb_catalog_key (gb_writer_get_catalog (writer), share->key);
  guint64 half = snapshot->page_size / 2, before = (snapshot->total + half) / snapshot->page_size;

  if (share->holder == GB_HELD_BY_THREAD_STACK)
    traits.category = gb_writer_string (writer, categories[GB_PAGE_USER_STACK]);
  else if (share->holder != GB_HELD_BY_MAPPING)
    traits.category = gb_writer_string (writer, categories[GB_PAGE_HEAP]);
  if (share->holder == GB_HELD_BY_FREE_HEAP)
    traits.description = gb_writer_string (writer, "Free heap");
  else if (share->holder == GB_HELD_BY_HEAP_HEADER)
    traits.description = gb_writer_string (writer, "Heap headers");

  snapshot->total += share->bytes;
  gb_writer_row (writer, GB_LAYER_RESIDENT,
                 gb_writer_key (writer, find_owner (snapshot, owner), origin.thread, origin.stack,
                                gb_writer_traits (writer, &traits)),
                 owner == GB_PAGES_OF_PROCESS ? share->address : 0, share->bytes,
                 (snapshot->total + half) / snapshot->page_size - before);
}

/* NULL unless the runs ascend and fit in @bytes, from which their charges are taken. */
static GArray *
read_runs (Snapshot *snapshot, guint64 *bytes)
{
  GbCursor *cursor = &snapshot->cursor;
  g_autoptr (GArray) runs = g_array_new (FALSE, FALSE, sizeof (GbResidentRun));
  guint64 reached = 0;

  for (guint32 left = gb_cursor_u32 (cursor); left > 0; left--)
    {
      guint64 address = gb_cursor_u64 (cursor), n_pages = gb_cursor_u32 (cursor);
      GbResidentRun run = { address, address + n_pages * snapshot->page_size };

      run.charge = gb_cursor_u32 (cursor);
      if (cursor->failed || address < reached || address % snapshot->page_size != 0
          || run.end <= address || run.charge > snapshot->page_size
          || n_pages * run.charge > *bytes)
        return NULL;
      reached = run.end;
      *bytes -= n_pages * run.charge;
      if (run.charge > 0)
        add_run (snapshot, runs, run);
    }
  return cursor->failed ? NULL : g_steal_pointer (&runs);
}

static gboolean
read_pages (Snapshot *snapshot)
{
  GbCursor *cursor = &snapshot->cursor;
  guint owner = gb_cursor_u8 (cursor), list = gb_cursor_u8 (cursor);
  guint category = gb_cursor_u8 (cursor);
  const char *description = gb_cursor_string (cursor);
  GbPageShare rest = { GB_HELD_BY_MAPPING, 0, gb_cursor_u64 (cursor) };
  GbTraits traits = { .snapshot = snapshot->name };
  g_autoptr (GArray) runs = NULL;

  rest.bytes = gb_cursor_u64 (cursor);
  if (owner >= GB_N_PAGE_OWNERS || list >= GB_N_PAGE_LISTS || category >= GB_N_PAGE_CATEGORIES
      || rest.bytes > SIZE_LIMIT - snapshot->total
      || (runs = read_runs (snapshot, &rest.bytes)) == NULL
      || (runs->len > 0 && owner != GB_PAGES_OF_PROCESS)
      || (owner == GB_PAGES_OF_PROCESS && snapshot->process == 0))
    return FALSE;

  traits.mm_list = gb_writer_string (snapshot->writer, lists[list]);
  traits.category = gb_writer_string (snapshot->writer, categories[category]);
  traits.description = gb_writer_string (snapshot->writer, description);
  if (runs->len > 0)
    {
      g_autoptr (GArray) shares = NULL;

      if (snapshot->owners == NULL)
        snapshot->owners =
            gb_page_owners_new (snapshot->writer, snapshot->process, snapshot->page_size);
      shares = gb_page_owners_divide (snapshot->owners, runs, category == GB_PAGE_HEAP);
      for (guint i = 1; i < shares->len; i++)
        write_share (snapshot, owner, traits, &g_array_index (shares, GbPageShare, i));
    }
  if (snapshot->own != NULL && gb_range_map_find (snapshot->own, rest.address) != NULL)
    leave_out (snapshot, owner, rest.bytes);
  else if (rest.bytes > 0 || list == GB_PAGES_UNACCOUNTED)
    write_share (snapshot, owner, traits, &rest);
  return TRUE;
}

static gboolean
read_entries (Snapshot *snapshot)
{
  for (;;)
    {
      GbResidentTag tag = gb_cursor_u8 (&snapshot->cursor);
      const char *text;

      if (tag == GB_RESIDENT_END)
        return !snapshot->cursor.failed;
      if (tag == GB_RESIDENT_WARNING && (text = gb_cursor_string (&snapshot->cursor)) != NULL)
        gb_writer_relay_warning (snapshot->writer, text);
      else if (!(tag == GB_RESIDENT_PROCESS && read_process (snapshot))
               && !(tag == GB_RESIDENT_PAGES && read_pages (snapshot)))
        return FALSE;
    }
}

gboolean
gb_resident_reader_read (GbResidentReader *self, const guint8 *bytes, gsize length, gboolean mark)
{
  Snapshot snapshot = { self, self->writer, gb_cursor_make (bytes, length) };
  const guint8 *magic = gb_cursor_take (&snapshot.cursor, GB_RESIDENT_MAGIC_SIZE);
  guint32 version = gb_cursor_u32 (&snapshot.cursor);
  guint64 page_size = gb_cursor_u32 (&snapshot.cursor);
  guint64 machine_size = gb_cursor_u64 (&snapshot.cursor);
  const char *name = gb_cursor_string (&snapshot.cursor);

  if (name == NULL || memcmp (magic, GB_RESIDENT_MAGIC, GB_RESIDENT_MAGIC_SIZE) != 0
      || version != GB_RESIDENT_VERSION || page_size == 0 || page_size > PAGE_SIZE_LIMIT
      || (page_size & (page_size - 1)) != 0 || machine_size > SIZE_LIMIT)
    return FALSE;

  snapshot.page_size = page_size;
  snapshot.name = name_snapshot (self, name);
  if (machine_size > 0)
    {
      g_autofree char *size = g_strdup_printf ("%" G_GUINT64_FORMAT, machine_size);

      gb_writer_set_property (self->writer, GB_PROPERTY_PHYSICAL_MEMORY, size);
    }
  name = gb_catalog_string (gb_writer_get_catalog (self->writer), snapshot.name);
  if (mark)
    {
      /* A bare number could not be told from a time in a range. */
      g_autofree char *label =
          g_strconcat (name[strspn (name, "0123456789")] == '\0' ? "snapshot " : "", name, NULL);

      gb_writer_mark (self->writer, 0, 0, label);
    }
  if (!read_entries (&snapshot))
    gb_writer_note_gap (self->writer,
                        &(GbGap){ GB_LAYER_BIT (GB_LAYER_RESIDENT), .effect = GB_GAP_TOO_LOW },
                        _ ("Snapshot %s is damaged, and some of its pages are missing"), name);
  end_process (&snapshot);
  return TRUE;
}

void
gb_resident_reader_pass_state (gpointer data, GbState *state)
{
  GbResidentReader *self = data;

  GB_STATE_NUMBER (state, self->n_snapshots);
  gb_state_pass_table (state, self->names, G_MAXUINT32);
}
