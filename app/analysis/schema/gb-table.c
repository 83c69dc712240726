/* gb-table.c: the tables that users can ask for. */
#include "analysis/schema/gb-table-private.h"

#define MEMORY N_ ("Memory")
#define ADDRESS_SPACE N_ ("Address Space")
#define PHYSICAL N_ ("Physical Memory")
#define ACTIVITY N_ ("System Activity")

/* clang-format off */
#define TABLE(id, layer, derived, ...) \
  [GB_TABLE_##id] = { { __VA_ARGS__ }, GB_TABLE_##id, GB_LAYER_##layer, derived }

static const GbTableInfo tables[GB_N_TABLES] = {
  TABLE (HEAP, HEAP, FALSE, "heap", N_("Heap Allocations"), MEMORY,
         N_("Blocks from malloc, new and HeapAlloc."),
         N_("Record with goldbar record, or on Windows with xperf -heap."), GB_SHAPE_BLOCKS),
  TABLE (COMMIT, COMMIT, FALSE, "commit", N_("VirtualAlloc Commit LifeTimes"), MEMORY,
         N_("Committed pages: VirtualAlloc on Windows, private writable mappings on Linux."),
         N_("Record with goldbar record, or on Windows with the VIRT_ALLOC flag."),
         GB_SHAPE_BLOCKS),
  TABLE (CUSTOM, CUSTOM, FALSE, "custom", N_("Custom Allocators"), MEMORY,
         N_("Blocks that the program's own allocators reported."),
         N_("Report blocks through goldbar.h or pixmemory.h, and record the program."),
         GB_SHAPE_BLOCKS),
  TABLE (POOL, POOL, FALSE, "pool", N_("Pool Allocations"), MEMORY,
         N_("The kernel's pool or slab blocks."),
         N_("Record with goldbar record --kernel, or on Windows with the POOL flag."),
         GB_SHAPE_BLOCKS),
  TABLE (CONTIGUOUS, CONTIGUOUS, FALSE, "contiguous", N_("Contiguous Memory"), MEMORY,
         N_("Physically contiguous runs of pages."),
         N_("Record with goldbar record --kernel, or on Windows with the CONTMEMGEN flag."),
         GB_SHAPE_BLOCKS),
  TABLE (IMAGES, IMAGES, FALSE, "images", N_("Images"), ADDRESS_SPACE,
         N_("Loaded programs and libraries."),
         N_("Record with goldbar record, or on Windows with the LOADER flag."), GB_SHAPE_BLOCKS),
  TABLE (MAPPINGS, MAPPINGS, FALSE, "mappings", N_("Mappings"), ADDRESS_SPACE,
         N_("Mapped files and shared memory."),
         N_("Record with goldbar record, or open an xperf text dump of a trace with the VAMAP flag."), GB_SHAPE_BLOCKS),
  TABLE (THREAD_STACKS, THREAD_STACKS, FALSE, "thread-stacks", N_("Thread Stacks"), ADDRESS_SPACE,
         N_("The stack of each thread."),
         N_("Record with goldbar record, or on Windows with the PROC_THREAD flag."),
         GB_SHAPE_BLOCKS),
  TABLE (TITLE_MEMORY, BUDGET, FALSE, "title-memory", N_("Title and Legacy Memory"), ADDRESS_SPACE,
         N_("Commits, executable images and thread stacks, with no byte counted twice."),
         N_("Open a Windows or Xbox trace recorded with the VIRT_ALLOC flag."), GB_SHAPE_BLOCKS),
  TABLE (RESIDENT, RESIDENT, FALSE, "resident", N_("Resident Set"), PHYSICAL,
         N_("The pages that were in RAM at each snapshot."),
         N_("Use goldbar snapshot or goldbar record --resident."), GB_SHAPE_SNAPSHOTS),
  TABLE (SNAPSHOTS, SNAPSHOTS, FALSE, "snapshots", N_("Massif Snapshots"), MEMORY,
         N_("What the program held at each of Massif's snapshots."),
         N_("Open a file written by valgrind --tool=massif."), GB_SHAPE_SNAPSHOTS),
  TABLE (COUNTERS, COUNTERS, FALSE, "counters", N_("Memory Counters"), PHYSICAL,
         N_("Sampled sizes, such as each process's resident size."),
         N_("Record with goldbar record, or on Windows with the MEMINFO and MEMINFO_WS flags."),
         GB_SHAPE_COUNTERS),
  TABLE (FAULTS, EVENTS, FALSE, "faults", N_("Page Faults"), PHYSICAL,
         N_("Hard faults and page faults. The two kinds overlap, so group by event."),
         N_("Record on Windows with the HARD_FAULTS or ALL_FAULTS flag."), GB_SHAPE_EVENTS),
  TABLE (STACK_COUNTS, EVENTS, TRUE, "stack-counts", N_("Stack Counts by Type"), ACTIVITY,
         N_("Events that carry a stack."),
         N_("Record with goldbar record, or on Windows with -stackwalk."), GB_SHAPE_EVENTS),
  TABLE (EVENTS, EVENTS, TRUE, "events", N_("Events"), ACTIVITY,
         N_("Every event, in time order."),
         N_("Record with goldbar record."), GB_SHAPE_EVENTS),
  TABLE (PROBLEMS, PROBLEMS, FALSE, "problems", N_("Problems"), ACTIVITY,
         N_("What went wrong in the traced program, such as double allocations."),
         N_("No problem was seen in the traced program."), GB_SHAPE_EVENTS),
};
/* clang-format on */

const GbTable *
gb_table_get (GbTableId id)
{
  return &tables[id].table;
}

const GbTable *const *
gb_table_list (void)
{
  static const GbTable *list[GB_N_TABLES + 1];
  static gsize filled;

  if (g_once_init_enter (&filled))
    {
      for (guint i = 0; i < GB_N_TABLES; i++)
        list[i] = &tables[i].table;
      g_once_init_leave (&filled, 1);
    }
  return list;
}

gboolean
gb_names_match (const char *a, const char *b)
{
  for (;; a++, b++)
    {
      a += strspn (a, " -_");
      b += strspn (b, " -_");
      if (*a == '\0' || *b == '\0' || *b == '|')
        return *a == '\0' && (*b == '\0' || *b == '|');
      if (g_ascii_tolower (*a) != g_ascii_tolower (*b))
        return FALSE;
    }
}

const GbTable *
gb_table_find (const char *name, GError **error)
{
  g_autoptr (GString) ids = g_string_new (NULL);

  if (gb_names_match (name, "Pool Graphs"))
    return gb_table_get (GB_TABLE_POOL);
  for (guint i = 0; i < GB_N_TABLES; i++)
    {
      const GbTable *table = &tables[i].table;

      if (gb_names_match (name, table->id) || gb_names_match (name, table->title))
        return table;
      g_string_append_printf (ids, "%s%s", i > 0 ? ", " : "", table->id);
    }
  gb_fail (error, GB_ERROR_USAGE, _ ("There is no table “%s”. The tables are %s"), name, ids->str);
  return NULL;
}
