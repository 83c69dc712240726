/* gb-column.c: the columns that users can ask for, and their aggregations. */
#include "analysis/schema/gb-table-private.h"

/* clang-format off */
#define IN(table) (1u << GB_TABLE_##table)
#define ALL ((1u << GB_N_TABLES) - 1)
#define BLOCKS ((IN (TITLE_MEMORY) << 1) - 1)
#define EVENTS (IN (EVENTS) | IN (STACK_COUNTS))
#define COLUMN(id, name, title, type, source, tables, aliases, help) \
  [GB_COLUMN_##id] = { { name, title, help, GB_TYPE_##type }, GB_COLUMN_##id, GB_FROM_##source, \
                       tables, aliases }

static const GbColumnInfo columns[GB_N_COLUMNS] = {
  COLUMN (PROCESS, "process", N_("Process"), TEXT, KEY, ALL, "",
          N_("The process's name and id.")),
  COLUMN (PROCESS_NAME, "process_name", N_("Process Name"), TEXT, KEY, ALL, "",
          N_("The process's name alone.")),
  COLUMN (PID, "pid", N_("Process Id"), LABEL, KEY, ALL, "", N_("The process's id alone.")),
  COLUMN (THREAD, "thread", N_("Thread"), LABEL, KEY, ALL, "Thread Id|Committing ThreadId|tid",
          N_("The id of the thread that did it.")),
  COLUMN (THREAD_NAME, "thread_name", N_("Thread Name"), TEXT, KEY, ALL, "",
          N_("The name of the thread that did it.")),
  COLUMN (STACK, "stack", N_("Stack"), STACK, KEY, ALL, "Commit Stack",
          N_("The call stack, outermost frame first.")),
  COLUMN (FUNCTION, "function", N_("Function"), TEXT, KEY, ALL, "",
          N_("The function of the innermost frame.")),
  COLUMN (MODULE, "module", N_("Module"), TEXT, KEY, ALL, "",
          N_("The program or library of the innermost frame.")),
  COLUMN (STACK_TAG, "stack_tag", N_("Stack Tag"), TEXT, KEY, ALL, "",
          N_("The tag that the loaded stack-tag files give the stack.")),
  COLUMN (EVENT, "event", N_("Event"), TEXT, KEY, ALL & ~(IN (RESIDENT) | IN (SNAPSHOTS) | IN (COUNTERS)),
          "Event Name|Event Type", N_("The event or call. For a block, the one that started it.")),
  COLUMN (HEAP, "heap", N_("Handle"), ADDRESS, KEY, IN (HEAP) | EVENTS, "Heap Handle",
          N_("The handle of the heap.")),
  COLUMN (FLAGS, "flags", N_("Flags"), TEXT, KEY,
          IN (COMMIT) | IN (TITLE_MEMORY) | IN (MAPPINGS) | EVENTS, "",
          N_("The flags of the call.")),
  COLUMN (MEMORY_CLASS, "memory_class", N_("Memory Class"), TEXT, KEY,
          IN (COMMIT) | IN (TITLE_MEMORY), "",
          N_("Title for MEM_TITLE, MEM_GRAPHICS or a stack through XMemAlloc; otherwise Legacy.")),
  COLUMN (USAGE, "usage", N_("Usage"), TEXT, KEY, IN (TITLE_MEMORY), "",
          N_("Commits, Executable Images or Thread Stacks.")),
  COLUMN (ALLOCATOR, "allocator", N_("Allocator"), TEXT, KEY, IN (CUSTOM) | IN (PROBLEMS) | EVENTS,
          "", N_("The custom allocator's name, or else its number.")),
  COLUMN (TAG, "tag", N_("Pool Tag"), TEXT, KEY, IN (POOL) | EVENTS, "",
          N_("The pool tag or slab cache.")),
  COLUMN (PAGED, "paged", N_("Paged"), TEXT, KEY, IN (POOL), "", N_("Paged or NonPaged.")),
  COLUMN (DRIVER, "driver", N_("Driver"), TEXT, KEY, IN (POOL) | IN (CONTIGUOUS), "Pool Tag Module",
          N_("The driver or kernel module that allocated it.")),
  COLUMN (PATH, "path", N_("Path"), TEXT, KEY,
          IN (IMAGES) | IN (MAPPINGS) | IN (THREAD_STACKS) | IN (TITLE_MEMORY) | IN (COMMIT)
          | IN (FAULTS) | EVENTS, "File Name|Image Path|File Path", N_("The file behind it.")),
  COLUMN (KIND, "kind", N_("Kind"), TEXT, KEY, IN (PROBLEMS) | IN (SNAPSHOTS), "",
          N_("What went wrong; in a Massif file, heap, extra or stacks.")),
  COLUMN (COUNTER, "counter", N_("Counter"), TEXT, KEY, IN (COUNTERS), "",
          N_("What was measured.")),
  COLUMN (DETAIL, "detail", N_("Detail"), TEXT, KEY, IN (SNAPSHOTS) | IN (FAULTS) | EVENTS, "",
          N_("The type of a fault; in a Massif file, empty, detailed or peak.")),
  COLUMN (OTHER_STACK, "other_stack", N_("Other Stack"), STACK, KEY, IN (PROBLEMS), "",
          N_("The stack that allocated the earlier block.")),
  COLUMN (SNAPSHOT, "snapshot", N_("Snapshot"), TEXT, KEY,
          IN (RESIDENT) | IN (SNAPSHOTS) | IN (COUNTERS), "", N_("The snapshot's name or number.")),
  COLUMN (MM_LIST, "mm_list", N_("MMList"), TEXT, KEY, IN (RESIDENT), "",
          N_("The list that the pages are on: Active, Standby, Modified or Free.")),
  COLUMN (CATEGORY, "category", N_("Page Category"), TEXT, KEY, IN (RESIDENT), "",
          N_("What the pages are used for.")),
  COLUMN (DESCRIPTION, "description", N_("Description"), TEXT, KEY,
          IN (RESIDENT) | IN (PROBLEMS) | EVENTS, "",
          N_("The file or pool tag of pages, the cause of a problem, or the text of a mark.")),
  COLUMN (SITE, "site", N_("Call Site"), COUNT, KEY, ALL, "",
          N_("A number for the exact stack, which tells apart calls from different lines.")),
  COLUMN (TYPE, "type", N_("Type"), TEXT, VARIANT, BLOCKS, "",
          N_("AIFI: allocated and freed inside the range. AIFO: allocated inside, freed later or "
             "never. AOFI: allocated earlier, freed inside. AOFO: allocated earlier, freed later "
             "or never.")),
  COLUMN (IMPACT, "impact", N_("Impacting Type"), TEXT, VARIANT, BLOCKS, "",
          N_("Impacting blocks change what is outstanding across the range. Transient ones come "
             "and go inside it, and Persistent ones outlast it at both ends.")),
  COLUMN (ENDED_BY, "ended_by", N_("Ended By"), TEXT, VARIANT, BLOCKS, "",
          N_("free; exit, with its process; overwritten, when its address was handed out again; "
             "or never.")),
  COLUMN (FREE_STACK, "free_stack", N_("Free Stack"), STACK, FREE_KEY, BLOCKS, "Decommit Stack",
          N_("The call stack that freed the block, if that was recorded.")),
  COLUMN (FREE_THREAD, "free_thread", N_("Free Thread"), LABEL, FREE_KEY, BLOCKS,
          "Decommitting ThreadId", N_("The id of the thread that freed the block.")),
  COLUMN (ADDRESS, "address", N_("Address"), ADDRESS, ROW, ALL, "Virtual Address",
          N_("The address of its first byte.")),
  COLUMN (METADATA, "metadata", N_("Metadata"), LABEL, ROW, IN (CUSTOM) | EVENTS, "UserData",
          N_("The number that the custom allocator passed with it.")),
  COLUMN (SIZE_CLASS, "size_class", N_("Size Class"), TEXT, ROW, BLOCKS, "Bucket",
          N_("Its size, to the next power of two.")),
  COLUMN (TIME, "time", N_("Time"), TIME, ROW, ALL & ~BLOCKS, "TimeStamp",
          N_("When it happened, from the start of the trace.")),
  COLUMN (START, "start", N_("Alloc Time"), TIME, ROW, BLOCKS, "Commit Time|Start Time",
          N_("When the block started.")),
  COLUMN (END, "end", N_("Free Time"), TIME, ROW, BLOCKS, "Decommit Time|End Time",
          N_("When the block ended, if it did.")),
  COLUMN (LIFETIME, "lifetime", N_("Lifetime"), TIME, ROW, BLOCKS, "Commit LifeTime|Duration",
          N_("How long the block lived, if it ended.")),
  COLUMN (COUNT, "count", N_("Count"), COUNT, MEASURE, ALL, "Page Count",
          N_("How many blocks, events or pages are listed for the range.")),
  COLUMN (SIZE, "size", N_("Size"), BYTES, MEASURE, ALL, "",
          N_("The bytes of all that is listed. For blocks, that is every one that was live at any "
             "time in the range.")),
  COLUMN (IMPACTING_SIZE, "impacting_size", N_("Impacting Size"), BYTES, MEASURE, BLOCKS, "",
          N_("What was outstanding on leaving the range minus what was outstanding on entering "
             "it: AIFO blocks add their size and AOFI blocks subtract theirs.")),
  COLUMN (LEAKED, "leaked", N_("Leaked"), BYTES, MEASURE, BLOCKS, "",
          N_("The bytes of listed blocks that were never freed, or ended only with their process.")),
  COLUMN (TEMPORARY, "temporary", N_("Temporary"), COUNT, MEASURE, IN (HEAP), "",
          N_("How many blocks were freed before any other allocation or free.")),
  COLUMN (AT_PEAK, "at_peak", N_("At Peak"), BYTES, MEASURE, BLOCKS, "",
          N_("What the group held when the whole table first reached its peak. These add up to "
             "that peak.")),
  COLUMN (PEAK, "peak", N_("Peak"), BYTES, MEASURE, BLOCKS, "Peak Size",
          N_("The most that the group had outstanding at one moment in the range. Peaks of "
             "different groups do not add up.")),
};

static const struct
{
  GbColumnId id;
  const char *title;
} commit_titles[] = {
  { GB_COLUMN_STACK, N_("Commit Stack") },  { GB_COLUMN_FREE_STACK, N_("Decommit Stack") },
  { GB_COLUMN_START, N_("Commit Time") },   { GB_COLUMN_END, N_("Decommit Time") },
  { GB_COLUMN_LIFETIME, N_("Commit LifeTime") },
};

static const struct
{
  const char *id;
  const char *alias;
  const char *title;
} aggregates[] = {
  [GB_AGGREGATE_SUM] = { "sum", "total", N_("Sum") },
  [GB_AGGREGATE_AVERAGE] = { "avg", "average", N_("Average") },
  [GB_AGGREGATE_MIN] = { "min", "minimum", N_("Min") },
  [GB_AGGREGATE_MAX] = { "max", "maximum", N_("Max") },
  [GB_AGGREGATE_UNIQUE] = { "unique", "UniqueCount", N_("Unique Count") },
};
/* clang-format on */

static gboolean
has_column (const GbTable *table, GbColumnId id)
{
  return columns[id].tables >> gb_table_info (table)->id & 1;
}

const GbColumnInfo *
gb_column_get (GbColumnId id)
{
  return &columns[id];
}

const GbColumn **
gb_table_list_columns (const GbTable *self)
{
  const GbColumn **list = g_new0 (const GbColumn *, GB_N_COLUMNS + 1);

  for (guint id = 0, n = 0; id < GB_N_COLUMNS; id++)
    if (has_column (self, id))
      list[n++] = &columns[id].column;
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

const GbColumnInfo *
gb_column_find (const GbTable *table, const char *name, GError **error)
{
  g_autoptr (GString) ids = g_string_new (NULL);
  /* WPA's exports add the unit: "Size (MB)". */
  g_autofree char *bare = g_regex_match_simple (" \\(([KMG]?B|[mun]?s)\\)$", name, 0, 0)
                              ? g_strndup (name, strrchr (name, '(') - name)
                              : g_strdup (name);

  for (guint id = 0; id < GB_N_COLUMNS; id++)
    if (has_column (table, id))
      {
        if (goes_by (&columns[id], bare))
          return &columns[id];
        g_string_append_printf (ids, "%s%s", ids->len > 0 ? ", " : "", columns[id].column.id);
      }
  gb_fail (error, GB_ERROR_USAGE, _ ("The table %s has no column “%s”. Its columns are %s"),
           table->id, name, ids->str);
  return NULL;
}

gboolean
gb_column_can_group (const GbColumn *self)
{
  return gb_column_info (self)->id < GB_COLUMN_AT_PEAK;
}

gboolean
gb_column_can_aggregate (const GbColumn *self, GbAggregate aggregate)
{
  gboolean is_amount = self->type >= GB_TYPE_COUNT && gb_column_info (self)->id != GB_COLUMN_SITE;

  if (aggregate == GB_AGGREGATE_DEFAULT)
    return TRUE;
  if (!gb_column_can_group (self))
    return FALSE;
  if (aggregate == GB_AGGREGATE_MIN || aggregate == GB_AGGREGATE_MAX)
    return is_amount || self->type == GB_TYPE_ADDRESS;
  return is_amount || aggregate == GB_AGGREGATE_UNIQUE;
}

gboolean
gb_field_parse (GbField *self, const GbTable *table, const char *text, GError **error)
{
  g_auto (GStrv) words = g_strsplit (text, ":", 2);
  const GbColumnInfo *info = gb_column_find (table, words[0] ? words[0] : "", error);

  if (info == NULL)
    return FALSE;
  *self = (GbField){ &info->column, GB_AGGREGATE_DEFAULT };
  if (words[1] == NULL)
    return TRUE;

  if (info->id == GB_COLUMN_SIZE && gb_names_match (words[1], "peak"))
    return gb_field_parse (self, table, "peak", error);
  for (guint i = GB_AGGREGATE_SUM; i < G_N_ELEMENTS (aggregates); i++)
    if (gb_names_match (words[1], aggregates[i].id)
        || gb_names_match (words[1], aggregates[i].alias))
      {
        self->aggregate = i;
        return gb_column_can_aggregate (self->column, i)
               || gb_fail (error, GB_ERROR_USAGE, _ ("The column %s has no “%s”"), self->column->id,
                           words[1]);
      }
  return gb_fail (error, GB_ERROR_USAGE,
                  _ ("There is no aggregation “%s”. Use sum, avg, min, max or unique"), words[1]);
}

char *
gb_field_dup_id (const GbField *self)
{
  return g_strjoin (":", self->column->id, aggregates[self->aggregate].id, NULL);
}

char *
gb_field_dup_title (const GbField *self, const GbTable *table)
{
  const char *title = self->column->title;

  for (guint i = 0; i < G_N_ELEMENTS (commit_titles); i++)
    if (gb_table_info (table)->id == GB_TABLE_COMMIT
        && gb_column_info (self->column)->id == commit_titles[i].id)
      title = commit_titles[i].title;
  if (self->aggregate == GB_AGGREGATE_DEFAULT)
    return g_strdup (_ (title));
  return g_strdup_printf ("%s (%s)", _ (title), _ (aggregates[self->aggregate].title));
}

GbType
gb_field_get_type (const GbField *self)
{
  return self->aggregate == GB_AGGREGATE_UNIQUE ? GB_TYPE_COUNT : self->column->type;
}

gboolean
gb_field_adds_up (const GbField *self)
{
  const GbColumnInfo *info = gb_column_info (self->column);

  return info->source == GB_FROM_MEASURE && info->id != GB_COLUMN_PEAK
         && self->aggregate <= GB_AGGREGATE_SUM;
}
