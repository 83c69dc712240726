/* gb-column.c: the table of columns.
 *
 * A row says all that the rest of Goldbar knows of one: grouping, filters, SQL, exports and the
 * window follow from it.  GbColumnInfo explains the fields.
 */
#include "analysis/columns/gb-column-internal.h"

#include "analysis/columns/gb-profile-columns-private.h"
#include "analysis/trace/gb-blame-internal.h"
#include "analysis/trace/gb-labels-internal.h"
#include "analysis/trace/gb-stack-facts-internal.h"
#include "analysis/trace/gb-sums-internal.h"
#include "base/gb-words.h"

#define N_SIZE_CLASSES 46 /* class c holds sizes up to 8 << c, and class 0 only 0 */

static inline gint64
unless_zero (guint64 value)
{
  return value != 0 ? (gint64) value : GB_ABSENT;
}

static inline const GbTraits *
traits_of (const GbGetter *self, const GbKey *key)
{
  return gb_catalog_traits (self->catalog, key->traits);
}

/* ---- From the key */

static gint64
get_trait (const GbGetter *self, const GbKey *key, guint variant)
{
  return unless_zero (G_STRUCT_MEMBER (guint32, traits_of (self, key), self->info->trait));
}

static gint64
get_process (const GbGetter *self, const GbKey *key, guint variant)
{
  return unless_zero (gb_trace_get_process_names (self->trace, key->process)->label);
}

static gint64
get_process_name (const GbGetter *self, const GbKey *key, guint variant)
{
  return unless_zero (gb_trace_get_process_names (self->trace, key->process)->name);
}

static gint64
get_pid (const GbGetter *self, const GbKey *key, guint variant)
{
  guint32 id = gb_catalog_process (self->catalog, key->process)->pid;

  return key->process != 0 && id != GB_NO_ID ? id : GB_ABSENT;
}

static gint64
get_thread (const GbGetter *self, const GbKey *key, guint variant)
{
  guint32 id = gb_catalog_thread (self->catalog, key->thread)->tid;

  return key->thread != 0 && id != GB_NO_ID ? id : GB_ABSENT;
}

static gint64
get_thread_name (const GbGetter *self, const GbKey *key, guint variant)
{
  return unless_zero (gb_catalog_thread (self->catalog, key->thread)->name);
}

static gint64
get_heap (const GbGetter *self, const GbKey *key, guint variant)
{
  return unless_zero (traits_of (self, key)->heap);
}

static void
find_flags (GbGetter *self)
{
  self->lookup = gb_trace_get_flag_labels (self->trace);
}

static gint64
get_flags (const GbGetter *self, const GbKey *key, guint variant)
{
  return unless_zero (self->lookup[key->traits]);
}

static void
find_allocators (GbGetter *self)
{
  self->lookup = gb_trace_get_allocator_labels (self->trace);
}

static gint64
get_allocator (const GbGetter *self, const GbKey *key, guint variant)
{
  return unless_zero (self->lookup[traits_of (self, key)->allocator]);
}

/* ---- From the key's stack */

static gint64
get_stack (const GbGetter *self, const GbKey *key, guint variant)
{
  return self->stacks->of_stack[key->stack];
}

static gint64
get_other_stack (const GbGetter *self, const GbKey *key, guint variant)
{
  return self->stacks->of_stack[traits_of (self, key)->other_stack];
}

static gint64
get_held_by (const GbGetter *self, const GbKey *key, guint variant)
{
  return self->stacks->of_stack[traits_of (self, key)->hold];
}

static gint64
get_site (const GbGetter *self, const GbKey *key, guint variant)
{
  return key->stack;
}

static void
find_frames (GbGetter *self)
{
  self->frames = gb_trace_get_frames (self->trace);
}

static const GbFrameName *
innermost_frame (const GbGetter *self, guint32 stack)
{
  guint32 location = gb_catalog_stack (self->catalog, stack)->location;
  guint32 frame = self->frames->frames[self->frames->of_location[location + 1] - 1];

  return gb_frame_name (self->frames, stack != 0 ? frame : 0);
}

static gint64
get_function (const GbGetter *self, const GbKey *key, guint variant)
{
  return unless_zero (innermost_frame (self, key->stack)->function);
}

static gint64
get_module (const GbGetter *self, const GbKey *key, guint variant)
{
  return unless_zero (innermost_frame (self, key->stack)->module);
}

static void
find_lines (GbGetter *self)
{
  find_frames (self);
  self->of_place = gb_trace_get_lines (self->trace);
}

static gint64
get_line (const GbGetter *self, const GbKey *key, guint variant)
{
  guint32 location = gb_catalog_stack (self->catalog, key->stack)->location;

  return unless_zero (self->of_place[self->frames->of_location[location + 1] - 1]);
}

static void
find_blame (GbGetter *self)
{
  self->lookup = gb_trace_get_blame (self->trace)->of_stack;
  self->of_place = gb_trace_get_blame (self->trace)->functions;
}

static void
find_blame_lines (GbGetter *self)
{
  self->lookup = gb_trace_get_blame (self->trace)->of_stack;
  self->of_place = gb_trace_get_lines (self->trace);
}

static gint64
get_blame (const GbGetter *self, const GbKey *key, guint variant)
{
  return unless_zero (self->of_place[self->lookup[key->stack]]);
}

static void
find_tags (GbGetter *self)
{
  self->lookup = gb_trace_get_stack_tags (self->trace);
}

/* For any column whose prepare() finds a string for each stack. */
static gint64
get_stack_fact (const GbGetter *self, const GbKey *key, guint variant)
{
  return self->lookup != NULL ? unless_zero (self->lookup[key->stack]) : GB_ABSENT;
}

static void
find_drivers (GbGetter *self)
{
  self->lookup = gb_trace_get_stack_drivers (self->trace);
}

static gint64
get_driver (const GbGetter *self, const GbKey *key, guint variant)
{
  return unless_zero (traits_of (self, key)->driver ?: self->lookup[key->stack]);
}

static void
find_memory_classes (GbGetter *self)
{
  self->lookup = gb_trace_get_title_stacks (self->trace);
  self->strings[FALSE] = gb_trace_intern (self->trace, "Legacy");
  self->strings[TRUE] = gb_trace_intern (self->trace, "Title");
}

static gint64
get_memory_class (const GbGetter *self, const GbKey *key, guint variant)
{
  const GbTraits *traits = traits_of (self, key);
  const char *usage = gb_catalog_string (self->catalog, traits->category);
  gboolean is_title =
      (usage == NULL || g_str_equal (usage, GB_USAGE_COMMITS))
      && (traits->flags & (GB_MEM_TITLE | GB_MEM_GRAPHICS) || self->lookup[key->stack]);

  return self->strings[is_title];
}

/* ---- From the variant */

static gint64
get_type (const GbGetter *self, const GbKey *key, guint variant)
{
  return variant >> GB_FLAG_BITS & 3;
}

static const char *
name_type (gint64 value)
{
  static const char *const names[] = { "AOFO", "AIFO", "AOFI", "AIFI" };

  return names[value];
}

static gint64
get_impact (const GbGetter *self, const GbKey *key, guint variant)
{
  gint64 type = get_type (self, key, variant);

  return type == 0 ? 1 : type == 3 ? 2 : 0;
}

static const char *
name_impact (gint64 value)
{
  static const char *const names[] = { "Impacting", "Persistent", "Transient" };

  return names[value];
}

static gint64
get_ending (const GbGetter *self, const GbKey *key, guint variant)
{
  return variant & GB_FLAG_ENDED_BY;
}

static const char *
name_ending (gint64 value)
{
  static const char *const names[] = { "free", "overwritten", "exit", "never" };

  return names[value];
}

/* ---- From the row */

static void
fill_addresses (const GbGetter *self, const GbRows *rows, gint64 *values)
{
  for (guint i = 0; i < rows->n; i++)
    values[i] = unless_zero (rows->addresses[i]);
}

static void
fill_metadata (const GbGetter *self, const GbRows *rows, gint64 *values)
{
  for (guint i = 0; i < rows->n; i++)
    values[i] = traits_of (self, gb_catalog_key (self->catalog, rows->keys[i]))->allocator
                    ? (gint64) rows->metadata[i]
                    : GB_ABSENT;
}

static void
fill_size_classes (const GbGetter *self, const GbRows *rows, gint64 *values)
{
  const guint64 *sizes = gb_rows_get_own_sizes (rows);

  for (guint i = 0; i < rows->n; i++)
    values[i] = sizes[i] ? 61 - __builtin_clzll ((sizes[i] - 1) | 15) : 0;
}

static const char *
name_size_class (gint64 class)
{
  static const char *const units[] = { "B", "KB", "MB", "GB", "TB" };
  static char names[N_SIZE_CLASSES][24];
  static gsize filled;

  if (g_once_init_enter (&filled))
    {
      g_strlcpy (names[0], "0 B", sizeof names[0]);
      g_strlcpy (names[1], "1-16 B", sizeof names[1]);
      for (guint c = 2, bits = 4; c < N_SIZE_CLASSES; c++, bits++)
        g_snprintf (names[c], sizeof names[c], "%u-%u %s", (1u << bits % 10) + (bits < 10),
                    2u << bits % 10, units[bits / 10]);
      g_once_init_leave (&filled, 1);
    }
  return class < N_SIZE_CLASSES ? names[class] : NULL;
}

static void
fill_starts (const GbGetter *self, const GbRows *rows, gint64 *values)
{
  memcpy (values, rows->start_times, rows->n * sizeof *values);
}

static void
fill_ends (const GbGetter *self, const GbRows *rows, gint64 *values)
{
  for (guint i = 0; i < rows->n; i++)
    values[i] = rows->ends[i] == GB_TICK_NEVER ? GB_ABSENT : rows->end_times[i];
}

static void
fill_lifetimes (const GbGetter *self, const GbRows *rows, gint64 *values)
{
  for (guint i = 0; i < rows->n; i++)
    values[i] =
        rows->ends[i] == GB_TICK_NEVER ? GB_ABSENT : rows->end_times[i] - rows->start_times[i];
}

/* ---- Measures */

static gint64
measure_count (const GbGetter *self, const GbKey *key, guint variant, gint64 count, gint64 size)
{
  return count;
}

static gint64
measure_size (const GbGetter *self, const GbKey *key, guint variant, gint64 count, gint64 size)
{
  return size;
}

static void
fill_sizes (const GbGetter *self, const GbRows *rows, gint64 *values)
{
  memcpy (values, gb_rows_get_own_sizes (rows), rows->n * sizeof *values);
}

static void
fill_scaled_sizes (const GbGetter *self, const GbRows *rows, gint64 *values)
{
  memcpy (values, rows->sizes, rows->n * sizeof *values);
}

static gint64
measure_impact (const GbGetter *self, const GbKey *key, guint variant, gint64 count, gint64 size)
{
  return size * (!!(variant & GB_STARTS_INSIDE) - !!(variant & GB_ENDS_INSIDE));
}

static void
find_suppressed (GbGetter *self)
{
  self->lookup = gb_trace_get_suppressed_stacks (self->trace);
}

static gint64
measure_leaked (const GbGetter *self, const GbKey *key, guint variant, gint64 count, gint64 size)
{
  return (variant & GB_FLAG_ENDED_BY) < GB_ENDED_EXIT || (self->lookup && self->lookup[key->stack])
             ? 0
             : size;
}

static void
find_lost (GbGetter *self)
{
  self->lookup = gb_trace_has_scan (self->trace) ? gb_trace_get_excused_stacks (self->trace) : NULL;
  self->strings[0] = gb_trace_intern (self->trace, GB_REACH_LOST);
  self->strings[1] = gb_trace_intern (self->trace, GB_REACH_INDIRECTLY_LOST);
}

static gint64
get_is_lost (const GbGetter *self, const GbKey *key, guint variant)
{
  guint32 reach = traits_of (self, key)->reach;

  if (gb_catalog_process (self->catalog, key->process)->scan != GB_SCAN_DONE)
    return GB_ABSENT;
  return (reach == self->strings[0] || reach == self->strings[1]) && !self->lookup[key->stack];
}

static gint64
measure_lost (const GbGetter *self, const GbKey *key, guint variant, gint64 count, gint64 size)
{
  gint64 is_lost = get_is_lost (self, key, variant);

  return is_lost == GB_ABSENT ? GB_ABSENT : is_lost * size;
}

static gint64
measure_temporary (const GbGetter *self, const GbKey *key, guint variant, gint64 count, gint64 size)
{
  return variant & GB_FLAG_TEMPORARY ? count : 0;
}

static gint64
measure_at_peak (const GbGetter *self, const GbKey *key, guint variant, gint64 count, gint64 size)
{
  return variant & GB_LIVE_AT_PEAK ? size : 0;
}

/* ---- The table */

#define SHAPE(name) (1u << GB_SHAPE_##name)
#define BLOCKS SHAPE (BLOCKS)
#define ALL (~0u)
#define EVENTS "events stack-counts"
#define TRAIT(field) .at = get_trait, .trait = offsetof (GbTraits, field)
#define SUM(which)                                                                                 \
  .is_of_sums = TRUE, .sum = GB_MEASURE_##which, .source = GB_FROM_MEASURE,                        \
  .prepare = gb_sums_prepare, .at = gb_sums_get, .measure = gb_sums_measure

/* In the order that people see them. */
/* clang-format off */
static const GbColumnInfo columns[] = {
  { { "process", N_("Process"),
      N_("The process's name and id."), GB_TYPE_TEXT },
    .shapes = ALL, .role = GB_COLUMN_PROCESS,
    .source = GB_FROM_KEY, .at = get_process },
  { { "process_name", N_("Process Name"),
      N_("The process's name alone."), GB_TYPE_TEXT },
    .shapes = ALL, .role = GB_COLUMN_PROCESS_NAME,
    .source = GB_FROM_KEY, .at = get_process_name },
  { { "pid", N_("Process Id"),
      N_("The process's id alone."), GB_TYPE_LABEL },
    .shapes = ALL,
    .source = GB_FROM_KEY, .at = get_pid },
  { { "thread", N_("Thread"),
      N_("The id of the thread that did it."), GB_TYPE_LABEL },
    .shapes = ALL, .aliases = "Thread Id|Committing ThreadId|tid", .role = GB_COLUMN_THREAD,
    .source = GB_FROM_KEY, .at = get_thread },
  { { "thread_name", N_("Thread Name"),
      N_("The name of the thread that did it."), GB_TYPE_TEXT },
    .shapes = ALL, .role = GB_COLUMN_THREAD_NAME,
    .source = GB_FROM_KEY, .at = get_thread_name },
  { { "stack", N_("Stack"),
      N_("The call stack, outermost frame first."), GB_TYPE_STACK },
    .shapes = ALL, .aliases = "Commit Stack", .role = GB_COLUMN_STACK,
    .source = GB_FROM_KEY, .at = get_stack },
  { { "function", N_("Function"),
      N_("The function of the innermost frame."), GB_TYPE_TEXT, GB_NAMES_FUNCTION },
    .shapes = ALL,
    .source = GB_FROM_KEY, .at = get_function, .prepare = find_frames },
  { { "module", N_("Module"),
      N_("The program or library of the innermost frame."), GB_TYPE_TEXT },
    .shapes = ALL,
    .source = GB_FROM_KEY, .at = get_module, .prepare = find_frames },
  { { "line", N_("Line"),
      N_("The file and line of the innermost frame."), GB_TYPE_TEXT, GB_NAMES_LINE },
    .shapes = ALL,
    .source = GB_FROM_KEY, .at = get_line, .prepare = find_lines },
  { { "blame", N_("Blame"),
      N_("The innermost function that is your own: no allocator wrapper, and no part of a "
         "standard or system library."), GB_TYPE_TEXT, GB_NAMES_FUNCTION },
    .shapes = ALL,
    .source = GB_FROM_KEY, .at = get_blame, .prepare = find_blame },
  { { "blame_line", N_("Blame Line"),
      N_("The file and line in the blamed function."), GB_TYPE_TEXT, GB_NAMES_LINE },
    .shapes = ALL,
    .source = GB_FROM_KEY, .at = get_blame, .prepare = find_blame_lines },
  { { "stack_tag", N_("Stack Tag"),
      N_("The tag that the loaded stack-tag files give the stack."), GB_TYPE_TEXT },
    .shapes = ALL,
    .source = GB_FROM_KEY, .at = get_stack_fact, .prepare = find_tags },
  { { "event", N_("Event"),
      N_("The event or call. For a block, the one that started it."), GB_TYPE_TEXT },
    .shapes = BLOCKS | SHAPE (EVENTS), .aliases = "Event Name|Event Type",
    .source = GB_FROM_KEY, TRAIT (event) },
  { { "heap", N_("Handle"),
      N_("The handle of the heap."), GB_TYPE_ADDRESS },
    .tables = "heap " EVENTS, .aliases = "Heap Handle",
    .source = GB_FROM_KEY, .at = get_heap },
  { { "flags", N_("Flags"),
      N_("The flags of the call."), GB_TYPE_TEXT },
    .tables = "commit title-memory mappings " EVENTS,
    .source = GB_FROM_KEY, .at = get_flags, .prepare = find_flags },
  { { "memory_class", N_("Memory Class"),
      N_("Title for MEM_TITLE, MEM_GRAPHICS or a stack through XMemAlloc; otherwise Legacy."),
      GB_TYPE_TEXT },
    .tables = "commit title-memory",
    .source = GB_FROM_KEY, .at = get_memory_class, .prepare = find_memory_classes },
  { { "usage", N_("Usage"),
      N_("Commits, Executable Images or Thread Stacks."), GB_TYPE_TEXT },
    .tables = "title-memory",
    .source = GB_FROM_KEY, TRAIT (category) },
  { { "allocator", N_("Allocator"),
      N_("The custom allocator's name, or else its number."), GB_TYPE_TEXT },
    .tables = "custom problems " EVENTS,
    .source = GB_FROM_KEY, .at = get_allocator, .prepare = find_allocators },
  { { "tag", N_("Pool Tag"),
      N_("The pool tag or slab cache."), GB_TYPE_TEXT },
    .tables = "pool " EVENTS,
    .source = GB_FROM_KEY, TRAIT (tag) },
  { { "paged", N_("Paged"),
      N_("Paged or NonPaged."), GB_TYPE_TEXT },
    .tables = "pool",
    .source = GB_FROM_KEY, TRAIT (paged) },
  { { "driver", N_("Driver"),
      N_("The driver or kernel module that allocated it."), GB_TYPE_TEXT },
    .tables = "pool contiguous", .aliases = "Pool Tag Module",
    .source = GB_FROM_KEY, .at = get_driver, .prepare = find_drivers },
  { { "path", N_("Path"),
      N_("The file behind it."), GB_TYPE_TEXT },
    .tables = "images mappings thread-stacks title-memory commit faults " EVENTS,
    .aliases = "File Name|Image Path|File Path",
    .source = GB_FROM_KEY, TRAIT (path) },
  { { "kind", N_("Kind"),
      N_("What went wrong; in a Massif file, heap, extra or stacks."), GB_TYPE_TEXT },
    .tables = "problems snapshots",
    .source = GB_FROM_KEY, TRAIT (kind) },
  { { "counter", N_("Counter"),
      N_("What was measured."), GB_TYPE_TEXT },
    .shapes = SHAPE (COUNTERS),
    .source = GB_FROM_KEY, TRAIT (kind) },
  { { "detail", N_("Detail"),
      N_("The type of a fault; in a Massif file, empty, detailed or peak."), GB_TYPE_TEXT },
    .tables = "snapshots faults " EVENTS,
    .source = GB_FROM_KEY, TRAIT (detail) },
  { { "other_stack", N_("Other Stack"),
      N_("The stack that allocated the earlier block."), GB_TYPE_STACK },
    .tables = "problems",
    .source = GB_FROM_KEY, .at = get_other_stack },
  { { "snapshot", N_("Snapshot"),
      N_("The snapshot's name or number."), GB_TYPE_TEXT },
    .shapes = SHAPE (SNAPSHOTS) | SHAPE (COUNTERS), .role = GB_COLUMN_SNAPSHOT,
    .source = GB_FROM_KEY, TRAIT (snapshot) },
  { { "mm_list", N_("MMList"),
      N_("The list that the pages are on: Active, Standby, Modified or Free."), GB_TYPE_TEXT },
    .tables = "resident",
    .source = GB_FROM_KEY, TRAIT (mm_list) },
  { { "category", N_("Page Category"),
      N_("What the pages are used for."), GB_TYPE_TEXT },
    .tables = "resident",
    .source = GB_FROM_KEY, TRAIT (category) },
  { { "description", N_("Description"),
      N_("The file or pool tag of pages, the cause of a problem, or the text of a mark."),
      GB_TYPE_TEXT },
    .tables = "resident problems " EVENTS,
    .source = GB_FROM_KEY, TRAIT (description) },
  { { "reach", N_("Reach"),
      N_("What a scan found: reachable; possibly lost, if only its middle is pointed to; lost; "
         "or indirectly lost, if only lost blocks point to it."), GB_TYPE_TEXT },
    .tables = "heap holders", .needs_scan = TRUE,
    .source = GB_FROM_KEY, TRAIT (reach) },
  { { "root", N_("Root"),
      N_("The global, stack, thread's storage or mapping that keeps it alive; several; or none."),
      GB_TYPE_TEXT },
    .tables = "holders",
    .source = GB_FROM_KEY, TRAIT (root) },
  { { "held_by", N_("Held By"),
      N_("The root, then the blame of each block through which every path to this one runs."),
      GB_TYPE_STACK },
    .tables = "holders", .role = GB_COLUMN_HELD_BY,
    .source = GB_FROM_KEY, .at = get_held_by },
  { { "site", N_("Call Site"),
      N_("A number for the exact stack, which tells apart calls from different lines."),
      GB_TYPE_COUNT },
    .shapes = ALL, .role = GB_COLUMN_SITE,
    .source = GB_FROM_KEY, .at = get_site, .is_name = TRUE },
  { { "type", N_("Type"),
      N_("AIFI: allocated and freed inside the range. AIFO: allocated inside, freed later or "
         "never. AOFI: allocated earlier, freed inside. AOFO: allocated earlier, freed later "
         "or never."), GB_TYPE_TEXT },
    .shapes = BLOCKS,
    .source = GB_FROM_VARIANT, .at = get_type, .name_value = name_type },
  { { "impact", N_("Impacting Type"),
      N_("Impacting blocks change what is outstanding across the range. Transient ones come "
         "and go inside it, and Persistent ones outlast it at both ends."), GB_TYPE_TEXT },
    .shapes = BLOCKS,
    .source = GB_FROM_VARIANT, .at = get_impact, .name_value = name_impact },
  { { "ended_by", N_("Ended By"),
      N_("free; exit, with its process; overwritten, when its address was handed out again; "
         "or never."), GB_TYPE_TEXT },
    .shapes = BLOCKS,
    .source = GB_FROM_VARIANT, .at = get_ending, .name_value = name_ending },
  { { "free_stack", N_("Free Stack"),
      N_("The call stack that freed the block, if that was recorded."), GB_TYPE_STACK },
    .shapes = BLOCKS, .aliases = "Decommit Stack",
    .source = GB_FROM_FREE_KEY, .at = get_stack },
  { { "free_thread", N_("Free Thread"),
      N_("The id of the thread that freed the block."), GB_TYPE_LABEL },
    .shapes = BLOCKS, .aliases = "Decommitting ThreadId",
    .source = GB_FROM_FREE_KEY, .at = get_thread },
  { { "address", N_("Address"),
      N_("The address of its first byte."), GB_TYPE_ADDRESS },
    .shapes = ALL, .aliases = "Virtual Address",
    .source = GB_FROM_ROW, .fill = fill_addresses, .needs = GB_PART_BIT (GB_PART_ADDRESS) },
  { { "metadata", N_("Metadata"),
      N_("The number that the custom allocator passed with it."), GB_TYPE_LABEL },
    .tables = "custom " EVENTS, .aliases = "UserData",
    .source = GB_FROM_ROW, .fill = fill_metadata, .needs = GB_PART_BIT (GB_PART_METADATA) },
  { { "size_class", N_("Size Class"),
      N_("Its size, to the next power of two."), GB_TYPE_TEXT },
    .shapes = BLOCKS, .tables = "holders", .aliases = "Bucket", .role = GB_COLUMN_SIZE_CLASS,
    .source = GB_FROM_ROW, .fill = fill_size_classes, .needs = GB_PART_BIT (GB_PART_SIZE),
    .name_value = name_size_class },
  { { "time", N_("Time"),
      N_("When it happened, from the start of the trace."), GB_TYPE_TIME },
    .shapes = ALL & ~BLOCKS, .aliases = "TimeStamp", .role = GB_COLUMN_TIME,
    .source = GB_FROM_ROW, .fill = fill_starts, .needs = GB_NEED_START_TIMES },
  { { "start", N_("Alloc Time"),
      N_("When the block started."), GB_TYPE_TIME },
    .shapes = BLOCKS, .aliases = "Commit Time|Start Time", .role = GB_COLUMN_START,
    .source = GB_FROM_ROW, .fill = fill_starts, .needs = GB_NEED_START_TIMES },
  { { "end", N_("Free Time"),
      N_("When the block ended, if it did."), GB_TYPE_TIME },
    .shapes = BLOCKS, .aliases = "Decommit Time|End Time", .role = GB_COLUMN_END,
    .source = GB_FROM_ROW, .fill = fill_ends, .needs = GB_NEED_END_TIMES },
  { { "lifetime", N_("Lifetime"),
      N_("How long the block lived, if it ended."), GB_TYPE_TIME },
    .shapes = BLOCKS, .aliases = "Commit LifeTime|Duration",
    .source = GB_FROM_ROW, .fill = fill_lifetimes,
    .needs = GB_NEED_START_TIMES | GB_NEED_END_TIMES },
  { { "count", N_("Count"),
      N_("How many blocks, events or pages are listed for the range."), GB_TYPE_COUNT },
    .shapes = ALL, .aliases = "Page Count", .role = GB_COLUMN_COUNT,
    .source = GB_FROM_MEASURE, .measure = measure_count },
  { { "size", N_("Size"),
      N_("The bytes of all that is listed. For blocks, that is every one that was live at any "
         "time in the range."), GB_TYPE_BYTES },
    .shapes = ALL, .role = GB_COLUMN_SIZE,
    .source = GB_FROM_MEASURE, .measure = measure_size, .fill = fill_sizes },
  { { "scaled_size", N_("Scaled Size"),
      N_("The bytes that a sampled block stands for. For any other block, and for a group, this "
         "is its size."), GB_TYPE_BYTES },
    .tables = "heap " EVENTS,
    .source = GB_FROM_MEASURE, .measure = measure_size, .fill = fill_scaled_sizes },
  { { "impacting_size", N_("Impacting Size"),
      N_("What was outstanding on leaving the range minus what was outstanding on entering "
         "it: AIFO blocks add their size and AOFI blocks subtract theirs."), GB_TYPE_BYTES },
    .shapes = BLOCKS, .role = GB_COLUMN_IMPACTING_SIZE,
    .source = GB_FROM_MEASURE, .measure = measure_impact },
  { { "leaked", N_("Never Freed"),
      N_("The bytes of listed blocks that were never freed, or ended only with their process."),
      GB_TYPE_BYTES },
    .shapes = BLOCKS,
    .source = GB_FROM_MEASURE, .measure = measure_leaked, .prepare = find_suppressed,
    .at = get_stack_fact },
  { { "lost", N_("Lost"),
      N_("The bytes of listed blocks that were lost or indirectly lost as their process exited."),
      GB_TYPE_BYTES },
    .tables = "heap", .needs_scan = TRUE,
    .source = GB_FROM_MEASURE, .measure = measure_lost, .prepare = find_lost, .at = get_is_lost },
  { { "temporary", N_("Temporary"),
      N_("How many blocks were freed before any other allocation or free."), GB_TYPE_COUNT },
    .tables = "heap",
    .source = GB_FROM_MEASURE, .measure = measure_temporary },
  { { "at_peak", N_("At Peak"),
      N_("What the group held when the whole table first reached its peak. These add up to "
         "that peak."), GB_TYPE_BYTES },
    .shapes = BLOCKS, .role = GB_COLUMN_AT_PEAK,
    .source = GB_FROM_MEASURE, .measure = measure_at_peak },
  { { "peak", N_("Peak"),
      N_("The most that the group had outstanding at one moment in the range. Peaks of "
         "different groups do not add up."), GB_TYPE_BYTES },
    .shapes = BLOCKS, .aliases = "Peak Size", .role = GB_COLUMN_PEAK,
    .source = GB_FROM_MEASURE, .measure = measure_size },
  { { "size", N_("Size"),
      N_("The bytes that were live when the profile was written."), GB_TYPE_BYTES },
    SUM (SIZE) },
  { { "count", N_("Count"),
      N_("The blocks that were live when the profile was written."), GB_TYPE_COUNT },
    SUM (COUNT) },
  { { "allocated", N_("Allocated"),
      N_("The bytes allocated since the start, freed or not."), GB_TYPE_BYTES },
    SUM (ALLOCATED) },
  { { "allocations", N_("Allocations"),
      N_("The blocks allocated since the start, freed or not."), GB_TYPE_COUNT },
    SUM (ALLOCATIONS) },
  { { "at_peak", N_("At Peak"),
      N_("The bytes that were live when the whole heap was largest."), GB_TYPE_BYTES },
    SUM (AT_PEAK) },
  { { "bytes_read", N_("Bytes Read"),
      N_("The bytes that the program read from the blocks."), GB_TYPE_BYTES },
    SUM (READ) },
  { { "bytes_written", N_("Bytes Written"),
      N_("The bytes that the program wrote to the blocks."), GB_TYPE_BYTES },
    SUM (WRITTEN) },
  { { "resident_size", N_("Resident Size"),
      N_("The live bytes that were in RAM."), GB_TYPE_BYTES },
    SUM (RESIDENT) },
  { { "impacting_size", N_("Impacting Size"),
      N_("That column of the table that Goldbar exported."), GB_TYPE_BYTES },
    SUM (IMPACTING_SIZE) },
  { { "leaked", N_("Never Freed"),
      N_("That column of the table that Goldbar exported."), GB_TYPE_BYTES },
    SUM (LEAKED) },
  { { "lost", N_("Lost"),
      N_("That column of the table that Goldbar exported."), GB_TYPE_BYTES },
    SUM (LOST) },
  { { "temporary", N_("Temporary"),
      N_("That column of the table that Goldbar exported."), GB_TYPE_COUNT },
    SUM (TEMPORARY) },
};
/* clang-format on */

G_STATIC_ASSERT (G_N_ELEMENTS (columns) <= GB_MAX_COLUMNS);

static gboolean
has_column (const GbTable *table, guint index)
{
  if (columns[index].source == GB_FROM_MEASURE && (table->has_sums || columns[index].is_of_sums))
    return table->has_sums && columns[index].is_of_sums;
  return columns[index].shapes >> table->shape & 1
         || gb_words_have (columns[index].tables, table->id);
}

const GbColumnInfo *
gb_column_get (GbColumnRole role)
{
  for (guint i = 0; i < G_N_ELEMENTS (columns); i++)
    if (columns[i].role == role)
      return &columns[i];
  g_assert_not_reached ();
}

const GbColumn **
gb_table_list_columns (const GbTable *self)
{
  const GbColumn **list = g_new0 (const GbColumn *, G_N_ELEMENTS (columns) + 1);

  for (guint i = 0, n = 0; i < G_N_ELEMENTS (columns); i++)
    if (has_column (self, i))
      list[n++] = &columns[i].column;
  return list;
}

static gboolean
goes_by (const GbColumnInfo *info, const char *name)
{
  for (const char *alias = info->aliases; alias != NULL && *alias != '\0';)
    if (gb_names_match (name, alias))
      return TRUE;
    else if ((alias = strchr (alias, '|')))
      alias++;
  return gb_names_match (name, info->column.id) || gb_names_match (name, info->column.title);
}

/* A label yields its name to a column of any table, so that an id has one meaning. */
static gboolean
is_free_name (const char *word)
{
  for (guint i = 0; i < G_N_ELEMENTS (columns); i++)
    if (goes_by (&columns[i], word))
      return FALSE;
  return *word != '\0' && *word != '_' && !g_ascii_isdigit (*word);
}

static void
add_labels (GPtrArray *list, GbTrace *trace)
{
  for (const guint32 *name = gb_trace_get_label_names (trace); *name != 0; name++)
    {
      g_autofree char *word = gb_label_dup_word (gb_trace_string (trace, *name));
      g_autofree char *id = g_strconcat (is_free_name (word) ? "" : "label_", word, NULL);
      gpointer column = (gpointer) &gb_label_get_column (id)->column;

      if (!g_ptr_array_find (list, column, NULL))
        g_ptr_array_add (list, column);
    }
}

static gboolean
is_in_profiles (const GbColumnInfo *info, GbTrace *trace)
{
  if (info->is_of_sums)
    return (gb_trace_get_measures (trace) & GB_MEASURE_BIT (info->sum)) != 0;
  if (info->role == GB_COLUMN_TIME)
    return gb_trace_get_catalog (trace)->profiles->len > 2;
  return info->source == GB_FROM_KEY && info->role != GB_COLUMN_THREAD
         && info->role != GB_COLUMN_THREAD_NAME;
}

const GbColumn **
gb_trace_list_columns (GbTrace *self, const GbTable *table, gboolean with_lacking)
{
  GPtrArray *list = g_ptr_array_new_null_terminated (1, NULL, TRUE);

  for (guint i = 0; i < G_N_ELEMENTS (columns); i++)
    if (has_column (table, i)
        && (with_lacking || !table->has_sums || is_in_profiles (&columns[i], self)))
      g_ptr_array_add (list, (gpointer) &columns[i].column);
  if (table->has_sums)
    add_labels (list, self);
  return (const GbColumn **) g_ptr_array_free (list, FALSE);
}

gboolean
gb_trace_has_column (GbTrace *self, const GbTable *table, const GbColumn *column)
{
  const GbColumnInfo *info = gb_column_info (column);

  if (info->role == GB_COLUMN_LABEL)
    return gb_getter_make (self, info).strings[0] != 0;
  return !table->has_sums || is_in_profiles (info, self);
}

/* Takes @known. */
static gboolean
fail_to_find (const GbTable *table, const char *name, const GbColumn **known, GError **error)
{
  g_autoptr (GString) ids = g_string_new (NULL);

  for (guint i = 0; known[i] != NULL; i++)
    g_string_append_printf (ids, "%s%s", i > 0 ? ", " : "", known[i]->id);
  g_free (known);
  return gb_fail (error, GB_ERROR_USAGE, _ ("The table %s has no column “%s”. Its columns are %s"),
                  table->id, name, ids->str);
}

const GbColumnInfo *
gb_column_find (const GbTable *table, const char *name, GError **error)
{
  /* WPA's exports add the unit: "Size (MB)". */
  g_autofree char *bare = g_regex_match_simple (" \\(([KMG]?B|[mun]?s)\\)$", name, 0, 0)
                              ? g_strndup (name, strrchr (name, '(') - name)
                              : g_strdup (name);
  g_autofree char *word = table->has_sums ? gb_label_dup_word (name) : NULL;

  for (guint id = 0; id < G_N_ELEMENTS (columns); id++)
    if (has_column (table, id) && goes_by (&columns[id], bare))
      return &columns[id];
  if (word != NULL && is_free_name (word))
    return gb_label_get_column (word);
  fail_to_find (table, name, gb_table_list_columns (table), error);
  return NULL;
}

gboolean
gb_column_check_label (const GbColumnInfo *info, GbTrace *trace, const GbTable *table,
                       GError **error)
{
  return info->role != GB_COLUMN_LABEL || gb_trace_has_column (trace, table, &info->column)
         || fail_to_find (table, info->column.id, gb_trace_list_columns (trace, table, FALSE),
                          error);
}

gboolean
gb_column_can_group (const GbColumn *self)
{
  return gb_column_info (self)->role != GB_COLUMN_AT_PEAK
         && gb_column_info (self)->role != GB_COLUMN_PEAK;
}
