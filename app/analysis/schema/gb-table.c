/* gb-table.c: the table of tables.  A row says all that the rest of Goldbar knows of one. */
#include "analysis/schema/gb-table-internal.h"

#define MEMORY N_ ("Memory")
#define ADDRESS_SPACE N_ ("Address Space")
#define PHYSICAL N_ ("Physical Memory")
#define ACTIVITY N_ ("System Activity")

#define HEAP_CALLS                                                                                 \
  "malloc,calloc,realloc,reallocarray,memalign,posix_memalign,aligned_alloc,valloc,pvalloc,free,"  \
  "new,new[],delete,delete[],HeapAlloc,HeapRealloc,HeapFree,HeapDestroy"
#define COMMIT_CALLS "mmap,munmap,mremap,mprotect,brk,VirtualAlloc,VirtualFree"

static gboolean
is_event (const GbCatalog *catalog, const GbTraits *traits)
{
  return traits->event != 0;
}

static gboolean
is_fault (const GbCatalog *catalog, const GbTraits *traits)
{
  const char *event = gb_catalog_string (catalog, traits->event);

  return event != NULL && (g_str_equal (event, "HardFault") || g_str_equal (event, "PageFault"));
}

/* clang-format off */
static const char *const commit_titles[] = {
  "stack", N_("Commit Stack"), "free_stack", N_("Decommit Stack"), "start", N_("Commit Time"),
  "end", N_("Decommit Time"), "lifetime", N_("Commit LifeTime"), NULL,
};

/* In the order that people see them. */
static const GbTableInfo tables[] = {
  { { "heap", N_("Heap Allocations"), MEMORY,
      N_("Blocks from malloc, new and HeapAlloc."),
      N_("Record with goldbar record, or on Windows with xperf -heap."),
      GB_SHAPE_BLOCKS, .opening_rank = 1,
      .allocator = { N_("Heap"), N_("Heap"), .depth = 2, .calls = HEAP_CALLS },
      .has_whole_blocks = TRUE,
      .wpa_graphs = "1a64d983-f796-45f8-aa64-ac50b95d0e45 FullHeapGraphTreeItem" },
    .layer = GB_LAYER_HEAP },
  { { "commit", N_("VirtualAlloc Commit LifeTimes"), MEMORY,
      N_("Committed pages: VirtualAlloc on Windows, private writable mappings on Linux."),
      N_("Record with goldbar record, or on Windows with the VIRT_ALLOC flag."),
      GB_SHAPE_BLOCKS, .opening_rank = 3,
      .allocator = { N_("Commit"), N_("Virtual memory"), .depth = 3, .calls = COMMIT_CALLS },
      .wpa_graphs = "e6a4a964-3a87-46ef-9762-f9d9b9208051 CommitLifetimeGraphTreeItem" },
    .layer = GB_LAYER_COMMIT, .column_titles = commit_titles },
  { { "custom", N_("Custom Allocators"), MEMORY,
      N_("Blocks that the program's own allocators reported."),
      N_("Report blocks through goldbar.h or pixmemory.h, and record the program."),
      GB_SHAPE_BLOCKS, .opening_rank = 2,
      .allocator = { N_("Custom"), N_("Custom allocators"), .depth = 1 } },
    .layer = GB_LAYER_CUSTOM },
  { { "pool", N_("Pool Allocations"), MEMORY,
      N_("The kernel's pool or slab blocks."),
      N_("Record with goldbar record --kernel, or on Windows with the POOL flag."),
      GB_SHAPE_BLOCKS, .opening_rank = 4,
      .allocator = { N_("Pool"), N_("Kernel pool"), .depth = 4 },
      .is_system_wide = TRUE, .has_whole_blocks = TRUE,
      .wpa_graphs = "bbc8f512-a49b-451a-90fc-8497f20cfad7" },
    .layer = GB_LAYER_POOL, .alias = "Pool Graphs" },
  { { "contiguous", N_("Contiguous Memory"), MEMORY,
      N_("Physically contiguous runs of pages."),
      N_("Record with goldbar record --kernel, or on Windows with the CONTMEMGEN flag."),
      GB_SHAPE_BLOCKS, .opening_rank = 5,
      .allocator = { N_("Contiguous"), N_("Contiguous memory"), .depth = 5 },
      .is_system_wide = TRUE, .has_whole_blocks = TRUE },
    .layer = GB_LAYER_CONTIGUOUS },
  { { "images", N_("Images"), ADDRESS_SPACE,
      N_("Loaded programs and libraries."),
      N_("Record with goldbar record, or on Windows with the LOADER flag."),
      GB_SHAPE_BLOCKS, .opening_rank = 11,
      .wpa_graphs = "a1df89f9-5b2a-449e-aaab-1bcc3fd25c84" },
    .layer = GB_LAYER_IMAGES },
  { { "mappings", N_("Mappings"), ADDRESS_SPACE,
      N_("Mapped files and shared memory."),
      N_("Record with goldbar record, or open an xperf text dump of a trace with the VAMAP flag."),
      GB_SHAPE_BLOCKS, .opening_rank = 10 },
    .layer = GB_LAYER_MAPPINGS },
  { { "thread-stacks", N_("Thread Stacks"), ADDRESS_SPACE,
      N_("The stack of each thread."),
      N_("Record with goldbar record, or on Windows with the PROC_THREAD flag."),
      GB_SHAPE_BLOCKS },
    .layer = GB_LAYER_THREAD_STACKS },
  { { "title-memory", N_("Title and Legacy Memory"), ADDRESS_SPACE,
      N_("Commits, executable images and thread stacks, with no byte counted twice."),
      N_("Open a Windows or Xbox trace recorded with the VIRT_ALLOC flag."),
      GB_SHAPE_BLOCKS },
    .layer = GB_LAYER_BUDGET },
  { { "resident", N_("Resident Set"), PHYSICAL,
      N_("The pages that were in RAM at each snapshot."),
      N_("Use goldbar snapshot or goldbar record --resident."),
      GB_SHAPE_SNAPSHOTS, .opening_rank = 7,
      .wpa_graphs = "00c2282d-6788-482d-8528-36c079eabbd5" },
    .layer = GB_LAYER_RESIDENT },
  { { "snapshots", N_("Massif Snapshots"), MEMORY,
      N_("What the program held at each of Massif's snapshots."),
      N_("Open a file written by valgrind --tool=massif."),
      GB_SHAPE_SNAPSHOTS, .opening_rank = 6, .window_preset = "Size by Snapshot and Function" },
    .layer = GB_LAYER_SNAPSHOTS },
  { { "profile", N_("Heap Profile"), MEMORY,
      N_("Another profiler's sums for each stack."),
      N_("Open a pprof heap profile, a jemalloc dump or DHAT's output."),
      GB_SHAPE_SNAPSHOTS, .opening_rank = 6, .has_sums = TRUE },
    .layer = GB_LAYER_PROFILE },
  { { "holders", N_("Holders"), MEMORY,
      N_("The heap blocks that were live at each scan, and what kept them alive."),
      N_("Record with goldbar record --holders."),
      GB_SHAPE_SNAPSHOTS },
    .layer = GB_LAYER_HOLDERS },
  { { "counters", N_("Memory Counters"), PHYSICAL,
      N_("Sampled sizes, such as each process's resident size."),
      N_("Record with goldbar record, or on Windows with the MEMINFO and MEMINFO_WS flags."),
      GB_SHAPE_COUNTERS },
    .layer = GB_LAYER_COUNTERS },
  { { "faults", N_("Page Faults"), PHYSICAL,
      N_("Hard faults and page faults. The two kinds overlap, so group by event."),
      N_("Record on Windows with the HARD_FAULTS or ALL_FAULTS flag."),
      GB_SHAPE_EVENTS, .opening_rank = 9 },
    .layer = GB_LAYER_EVENTS, .lists = is_fault },
  { { "copies", N_("Realloc Copies"), ACTIVITY,
      N_("The bytes that realloc copied, each time that it moved a block."),
      N_("Record a program whose realloc calls move blocks with goldbar record."),
      GB_SHAPE_EVENTS },
    .layer = GB_LAYER_COPIES },
  { { "stack-counts", N_("Stack Counts by Type"), ACTIVITY,
      N_("Events that carry a stack."),
      N_("Record with goldbar record, or on Windows with -stackwalk."),
      GB_SHAPE_EVENTS, .opening_rank = 8 },
    .layer = GB_LAYER_EVENTS, .has_block_events = TRUE, .lists = is_event, .needs_stack = TRUE },
  { { "events", N_("Events"), ACTIVITY,
      N_("Every event, in time order."),
      N_("Record with goldbar record."),
      GB_SHAPE_EVENTS, .opening_rank = 12 },
    .layer = GB_LAYER_EVENTS, .has_block_events = TRUE, .lists = is_event },
  { { "problems", N_("Problems"), ACTIVITY,
      N_("What went wrong in the traced program, such as double allocations."),
      N_("No problem was seen in the traced program."),
      GB_SHAPE_EVENTS },
    .layer = GB_LAYER_PROBLEMS },
};
/* clang-format on */

const GbTable *const *
gb_table_list (void)
{
  static const GbTable *list[G_N_ELEMENTS (tables) + 1];
  static gsize filled;

  if (g_once_init_enter (&filled))
    {
      for (guint i = 0; i < G_N_ELEMENTS (tables); i++)
        list[i] = &tables[i].table;
      g_once_init_leave (&filled, 1);
    }
  return list;
}

guint32
gb_table_get_layers (const GbTable *self)
{
  const GbTableInfo *info = gb_table_info (self);
  guint32 layers = GB_LAYER_BIT (info->layer) | gb_layers[info->layer].sources;

  /* Whatever starts or ends a block is an event. */
  for (guint layer = 0; info->has_block_events && layer < GB_N_LAYERS; layer++)
    if (GB_LAYER_HAS_BLOCKS (layer))
      layers |= GB_LAYER_BIT (layer);
  return layers;
}

gboolean
gb_table_is_weighted (const GbTable *self)
{
  return GB_LAYER_IS_WEIGHTED (gb_table_info (self)->layer);
}

gboolean
gb_table_lists_key (const GbTableInfo *self, const GbCatalog *catalog, guint32 key)
{
  const GbKey *record = gb_catalog_key (catalog, key);

  return self->lists == NULL
         || ((record->stack != 0 || !self->needs_stack)
             && self->lists (catalog, gb_catalog_traits (catalog, record->traits)));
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

  for (guint i = 0; i < G_N_ELEMENTS (tables); i++)
    {
      const GbTable *table = &tables[i].table;

      if (gb_names_match (name, table->id) || gb_names_match (name, table->title)
          || (tables[i].alias != NULL && gb_names_match (name, tables[i].alias)))
        return table;
      g_string_append_printf (ids, "%s%s", i > 0 ? ", " : "", table->id);
    }
  gb_fail (error, GB_ERROR_USAGE, _ ("There is no table “%s”. The tables are %s"), name, ids->str);
  return NULL;
}
