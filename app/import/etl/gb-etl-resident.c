/* gb-etl-resident.c: who owns each page, and what for.
 *
 * These layouts have never been seen in a real trace, so a record is used only if its length is
 * exactly what they predict.  A snapshot counts each page frame once.  Pages are summed as they
 * come, and written when their snapshot ends.
 */
#include "import/etl/gb-etl-resident.h"

#include "base/containers/gb-containers.h"
#include "base/containers/gb-intern.h"
#include "store/gb-physical.h"

#define SNAPSHOT_LIMIT 10000
#define KEY_MASK ((G_GUINT64_CONSTANT (1) << 48) - 1)

enum
{
  USE_PRIVATE,
  USE_FILE,
  USE_SECTION,
  USE_PAGE_TABLE,
  USE_PAGED_POOL,
  USE_NON_PAGED_POOL,
  USE_SYSTEM,
  USE_METAFILE = 8,
  USE_AWE,
  USE_KERNEL_STACK = 11,
  USE_WORKING_SET,
  USE_LARGE,
};

static const char *const categories[] = {
  "VirtualAlloc_PreTrace",    "MapFile",     "PFMappedSection", "PageTable", GB_CATEGORY_PAGED_POOL,
  GB_CATEGORY_NON_PAGED_POOL, "SystemPage",  "SessionPrivate",  "MetaFile",  "AWEPage",
  GB_CATEGORY_DRIVER_LOCKED,  "KernelStack", "WsMetaData",      "LargePage",
};

static const struct
{
  const char *name;
  gboolean has_contents;
} lists[] = {
  { GB_LIST_ZEROED },
  { GB_LIST_FREE },
  { GB_LIST_STANDBY, TRUE },
  { GB_LIST_MODIFIED, TRUE },
  { GB_LIST_MODIFIED_NO_WRITE, TRUE },
  { "Bad" },
  { GB_LIST_ACTIVE, TRUE },
  { "Transition", TRUE },
};

typedef struct
{
  guint64 bits;
  guint64 frame;
  guint64 owner; /* a file's key or a virtual address, with flags in its low two bits */
} Page;

typedef struct
{
  const char *category;
  guint32 list;
  guint32 process;
  guint32 description;
  guint32 padding;
  guint64 n_pages;
} Sum;

/* 64 page frames. */
typedef struct
{
  guint64 first;
  guint64 counted;
  guint64 listed; /* by the walk over all frames, rather than by a working set */
} Frames;

typedef struct
{
  guint64 key;
  guint64 is_exact;
  GbWinProcess *process;
} Owner;

struct GbEtlResident
{
  GbEtlMachine *machine;
  GbEtlNames *names;
  GArray *owners;
  GbIntern *owner_index;
  guint32 shared; /* the writer's processes for pages that no one process owns */
  guint32 nobody;

  GArray *sums;
  GbIntern *sum_index;
  GArray *frames;
  GbIntern *frame_index;
  guint n_snapshots;

  guint64 n_refused;
  guint64 n_ownerless;
};

static void
start_snapshot (GbEtlResident *self)
{
  g_clear_pointer (&self->sum_index, gb_intern_free);
  g_clear_pointer (&self->frame_index, gb_intern_free);
  self->sum_index = gb_intern_new (g_array_set_size (self->sums, 1), offsetof (Sum, n_pages));
  self->frame_index =
      gb_intern_new (g_array_set_size (self->frames, 1), offsetof (Frames, counted));
}

GbEtlResident *
gb_etl_resident_new (GbEtlMachine *machine, GbEtlNames *names)
{
  GbEtlResident *self = g_new0 (GbEtlResident, 1);

  self->machine = machine;
  self->names = names;
  self->owners = gb_array_new_numbered (sizeof (Owner));
  self->owner_index = gb_intern_new (self->owners, offsetof (Owner, process));
  self->sums = g_array_new (FALSE, TRUE, sizeof (Sum));
  self->frames = g_array_new (FALSE, TRUE, sizeof (Frames));
  start_snapshot (self);
  return self;
}

void
gb_etl_resident_free (GbEtlResident *self)
{
  gb_intern_free (self->owner_index);
  gb_intern_free (self->sum_index);
  gb_intern_free (self->frame_index);
  g_array_unref (self->owners);
  g_array_unref (self->sums);
  g_array_unref (self->frames);
  g_free (self);
}

static void
set_owner (GbEtlResident *self, guint64 key, gboolean is_exact, GbWinProcess *process)
{
  if (key != 0)
    {
      guint32 at = gb_intern_add (self->owner_index, &(Owner){ key & KEY_MASK, is_exact });

      g_array_index (self->owners, Owner, at).process = process;
    }
}

void
gb_etl_resident_add_owner (GbEtlResident *self, GbWinProcess *process, const GbEtlProcessInfo *info)
{
  set_owner (self, info->key, TRUE, process);
  set_owner (self, info->directory, TRUE, process);
  set_owner (self, info->directory / GB_WIN_PAGE, FALSE, process);
}

static GbWinProcess *
get_owner (GbEtlResident *self, guint64 key, gboolean is_exact)
{
  return g_array_index (self->owners, Owner,
                        gb_intern_find (self->owner_index, &(Owner){ key, is_exact }))
      .process;
}

/* The sources disagree on what names a page's process: its key, its page directory's address or
 * frame, or its pid.  The last two are both small numbers, and must not contradict each other. */
static GbWinProcess *
find_owner (GbEtlResident *self, guint64 key)
{
  GbWinProcess *exact = get_owner (self, key, TRUE);
  GbWinProcess *by_frame = get_owner (self, key, FALSE);
  GbWinProcess *by_pid = NULL;

  if (key != 0 && key < GB_NO_ID)
    by_pid = gb_win_system_find_process (self->machine->system, key);
  if (exact != NULL || (by_frame != NULL && by_pid != NULL && by_frame != by_pid))
    return exact;
  return by_frame ? by_frame : by_pid;
}

static guint32
get_stand_in (GbEtlResident *self, gboolean is_shared)
{
  guint32 *id = is_shared ? &self->shared : &self->nobody;

  if (*id == 0)
    *id = gb_writer_add_process (self->machine->system->writer, GB_NO_ID,
                                 is_shared ? GB_OWNER_SHARED : GB_OWNER_NONE);
  return *id;
}

/* A stack grows down through its reservation without a record. */
static gboolean
is_on_stack (const GbWinProcess *process, const GbEtlSpace *space, guint64 address)
{
  const GbSpan *stack = gb_range_map_next (space->stacks, address);
  const GbSpan *region = gb_range_map_find (process->regions, address);

  return stack != NULL
         && (stack->begin <= address || (region != NULL && region->end == stack->end));
}

static void
classify_private (GbEtlResident *self, GbWinProcess *process, guint64 address, Sum *sum)
{
  const GbEtlSpace *space = gb_etl_machine_get_space (self->machine, process);
  const GbSpan *image = gb_range_map_find (space->images, address);

  if (image != NULL)
    {
      sum->category = "CopyOnWriteImage";
      sum->description = gb_etl_machine_get_path (self->machine, image);
    }
  else if (is_on_stack (process, space, address))
    sum->category = "UserStack";
  else if (gb_etl_heaps_hold (space->heaps, address))
    sum->category = "Win32Heap";
  else if (gb_range_map_find (space->commits, address) != NULL)
    sum->category = "VirtualAlloc";
}

/* @holder is the process whose working set lists the page, or NULL. */
static void
classify (GbEtlResident *self, const Page *page, GbWinProcess *holder, Sum *sum)
{
  guint use = page->bits & 15;
  guint64 address = page->owner & ~(guint64) 3;
  GbWinProcess *process = NULL;
  const GbSpan *driver;

  sum->category = categories[use];
  if (use == USE_FILE || use == USE_METAFILE)
    {
      sum->description = gb_etl_names_get (self->names, address);
      if (use == USE_FILE && page->owner & 1)
        sum->category = "Image";
    }
  else if (use >= USE_PAGED_POOL && use <= USE_SYSTEM)
    {
      if ((driver = gb_etl_machine_find_image (self->machine, NULL, address)) != NULL)
        *sum = (Sum){ GB_CATEGORY_DRIVER, sum->list,
                      .description = gb_etl_machine_get_path (self->machine, driver) };
    }
  else if (use == USE_PRIVATE || use == USE_PAGE_TABLE || use == USE_AWE || use >= USE_KERNEL_STACK)
    {
      process = holder ? holder : find_owner (self, page->bits >> 9 & KEY_MASK);
      self->n_ownerless += use == USE_PRIVATE && process == NULL;
      if (use == USE_PRIVATE && process != NULL && !process->is_replaced)
        classify_private (self, process, address, sum);
    }
  sum->process = process ? process->id : get_stand_in (self, use == USE_FILE || use == USE_SECTION);
}

void
gb_etl_resident_end_snapshot (GbEtlResident *self)
{
  GbWriter *writer = self->machine->system->writer;
  char name[16];

  if (self->sums->len == 1)
    return;
  g_snprintf (name, sizeof name, "%u", ++self->n_snapshots);
  for (guint i = 1; i < self->sums->len; i++)
    {
      const Sum *sum = &g_array_index (self->sums, Sum, i);
      GbTraits traits = {
        .snapshot = gb_writer_string (writer, name),
        .mm_list = gb_writer_string (writer, lists[sum->list].name),
        .category = gb_writer_string (writer, sum->category),
        .description = sum->description,
      };

      gb_writer_row (writer, GB_LAYER_RESIDENT,
                     gb_writer_key (writer, sum->process, 0, 0, gb_writer_traits (writer, &traits)),
                     0, sum->n_pages * GB_WIN_PAGE, sum->n_pages);
    }
  start_snapshot (self);
}

static Frames *
get_frames (GbEtlResident *self, guint64 frame)
{
  guint32 at = gb_intern_add (self->frame_index, &(Frames){ frame & ~(guint64) 63 });

  return &g_array_index (self->frames, Frames, at);
}

/* Working sets overlap, but a frame that the walk over all frames meets again starts a new walk. */
static gboolean
is_new_frame (GbEtlResident *self, guint64 frame, gboolean is_walk)
{
  guint64 bit = G_GUINT64_CONSTANT (1) << frame % 64;
  Frames *frames = get_frames (self, frame);
  gboolean is_new;

  if (is_walk && frames->listed & bit)
    {
      gb_etl_resident_end_snapshot (self);
      frames = get_frames (self, frame);
    }
  is_new = !(frames->counted & bit);
  frames->counted |= bit;
  frames->listed |= is_walk ? bit : 0;
  return is_new;
}

static void
add_page (GbEtlResident *self, GbCursor entry, guint width, gboolean is_walk, GbWinProcess *holder)
{
  Page page = { gb_cursor_u64 (&entry) };
  Sum sum = { .list = page.bits >> 4 & 7 };
  guint32 at;

  page.frame = gb_etl_pointer (&entry, width);
  page.owner = gb_etl_pointer (&entry, width);
  if ((page.bits & 15) >= G_N_ELEMENTS (categories) || self->n_snapshots >= SNAPSHOT_LIMIT)
    {
      self->n_refused++;
      return;
    }
  if (!is_new_frame (self, page.frame, is_walk))
    return;
  if (lists[sum.list].has_contents)
    classify (self, &page, holder, &sum);
  else
    sum.process = get_stand_in (self, FALSE);
  at = gb_intern_add (self->sum_index, &sum);
  g_array_index (self->sums, Sum, at).n_pages++;
}

void
gb_etl_resident_add (GbEtlResident *self, const GbEtlRecord *record)
{
  const gsize plain = 8 + 2 * record->width, extended = plain + 8;
  GbCursor payload = gb_etl_record_read (record);
  GbWinProcess *holder;
  guint64 pid, count;

  if (record->hook != GB_ETL_SHAREABLE_RUNDOWN)
    {
      if (payload.size == plain || payload.size == extended)
        add_page (self, payload, record->width, record->hook != GB_ETL_ACTIVE_RUNDOWN, NULL);
      else
        self->n_refused++;
      return;
    }

  pid = gb_etl_pointer (&payload, record->width);
  count = gb_etl_pointer (&payload, record->width);
  if (payload.failed || (pid > GB_NO_ID && pid < G_MAXUINT64 - 2) || count > payload.size
      || count * extended != gb_cursor_left (&payload))
    {
      self->n_refused++;
      return;
    }
  holder = gb_etl_is_system_working_set (pid)
               ? NULL
               : gb_win_system_get_process (self->machine->system, pid);
  while (count-- > 0)
    add_page (self, gb_cursor_make (gb_cursor_take (&payload, extended), extended), record->width,
              FALSE, holder);
}

void
gb_etl_resident_finish (GbEtlResident *self)
{
  GbWriter *writer = self->machine->system->writer;

  gb_etl_resident_end_snapshot (self);
  if (self->n_refused > 0)
    gb_writer_note_gap (writer,
                        &(GbGap){ .layers = GB_LAYER_BIT (GB_LAYER_RESIDENT),
                                  .effect = GB_GAP_TOO_LOW,
                                  .count = self->n_refused },
                        _ ("Resident-set records that do not fit the known layout were left out"));
  if (self->n_ownerless > 0)
    gb_writer_warn (writer, self->n_ownerless,
                    _ ("Private resident pages that match no process are shown under N/A"));
}
