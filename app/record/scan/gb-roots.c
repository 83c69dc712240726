/* gb-roots.c: starts from all that a process can read, and takes away what holds nothing alive.
 *
 * Memory of which nothing is known stays a root.  That may hide a lost block, but invents none.
 */
#include "record/scan/gb-roots.h"

#include "base/gb-path.h"
#include "record/snapshot/gb-proc.h"
#include "record/snapshot/gb-smaps.h"

#define STACK_FIELD 26 /* of stat, after the name: where the main stack began */
#define MOST_TLS_MODULES 512
#define MOST_STATIC_TLS (64 << 20)
#define DESCRIPTOR_SIZE 2304 /* glibc's struct pthread, which starts at the thread pointer */

typedef struct
{
  GbRoots *roots;
  const GbScanSubject *subject;
  GbRemote *remote;
  GbSymbolCache *symbols;
  GbSpan main_stack;
} Survey;

static guint
add_name (GbRoots *self, char *name)
{
  g_ptr_array_add (self->names, name);
  return self->names->len - 1;
}

static void
take_away (Survey *self, guint64 begin, guint64 end)
{
  if (begin < end)
    gb_range_map_remove (self->roots->spans, begin, end, NULL, NULL);
}

/* Changes only what is a root already. */
static void
rename_range (Survey *self, guint64 begin, guint64 end, GbRootKind kind, guint name)
{
  for (const GbSpan *next;
       begin < end && (next = gb_range_map_next (self->roots->spans, begin)) && next->begin < end;)
    {
      GbSpan span = { MAX (begin, next->begin),
                      MIN (end, next->end),
                      { kind, name, next->value[GB_ROOT_IS_PRIVATE] } };

      take_away (self, span.begin, span.end);
      gb_range_map_insert (self->roots->spans, &span);
      begin = span.end;
    }
}

/* ---- Mappings */

static gboolean
is_device (const char *name)
{
  if (g_str_has_prefix (name, "/dev/"))
    return !g_str_has_prefix (name, "/dev/zero") && !g_str_has_prefix (name, "/dev/shm/")
           && !g_str_has_prefix (name, "/dev/hugepages/");
  if (name[0] == '[')
    return !g_str_has_prefix (name, "[anon") && !g_str_has_prefix (name, "[stack")
           && !g_str_equal (name, "[heap]");
  return g_str_has_prefix (name, "/sys/") || g_str_has_prefix (name, "/proc/")
         || g_str_has_prefix (name, "/dmabuf") || (name[0] != '\0' && name[0] != '/');
}

static void
add_mapping (Survey *self, const GbMapping *mapping)
{
  gboolean is_private = mapping->permissions[3] == 'p', is_file = mapping->inode != 0;
  gboolean is_writable = mapping->permissions[1] == 'w';
  GbSpan span = { mapping->begin, mapping->end, { GB_ROOT_MAPPING, 0, is_private } };
  const GbSpan *overlap = gb_range_map_next (self->roots->spans, span.begin);

  if (mapping->permissions[0] != 'r' || is_device (mapping->name) || overlap != NULL
      || gb_range_map_next (self->roots->frozen, span.begin) != NULL)
    return;
  if (g_str_equal (mapping->name, "[stack]"))
    self->main_stack = span;
  if (is_file && !is_writable)
    gb_range_map_insert (self->roots->frozen, &span);
  if (!is_writable && (!is_private || (is_file && mapping->permissions[2] == 'x')))
    return;
  span.value[GB_ROOT_NAME] =
      add_name (self->roots, mapping->name[0] == '\0'
                                 ? g_strdup ("anonymous mapping")
                                 : g_strconcat ("mapping ", gb_base_name (mapping->name), NULL));
  gb_range_map_insert (self->roots->spans, &span);
}

static gboolean
add_mappings (Survey *self, const char *folder, GError **error)
{
  g_autofree char *text = gb_proc_read ("%s/maps", folder);
  gboolean has_images = FALSE;
  GbMapping mapping;

  for (char *rest = text, *line; (line = strsep (&rest, "\n")) != NULL;)
    if (gb_mapping_parse (&mapping, line))
      add_mapping (self, &mapping);
  for (guint i = 0; i < self->subject->images->len; i++)
    {
      const GbLoadedImage *image = &g_array_index (self->subject->images, GbLoadedImage, i);

      has_images |= gb_range_map_find (self->roots->frozen, image->begin) != NULL;
      rename_range (self, image->begin, image->end, GB_ROOT_GLOBALS, 0);
    }

  /* Or it has just called exec. */
  return has_images || gb_fail (error, GB_ERROR_TRUNCATED, _ ("It ended during the scan"));
}

/* ---- Allocators */

static gboolean
matches_any (const char *text, const char *const *patterns)
{
  while (*patterns != NULL && !g_pattern_match_simple (*patterns, text))
    patterns++;
  return *patterns != NULL;
}

/* Allocators also map memory as they start up and on threads of their own, outside any call.
 * tcmalloc's library is not listed, since the program's own mmap() runs through it. */
static gboolean
is_allocators_code (const Survey *self, guint64 address)
{
  static const char *const libraries[] = { "libjemalloc*", "libmimalloc*", NULL };
  static const char *const innocents[] = { "libc.so*", "ld-linux*", NULL };
  static const char *const functions[] = { "*je_pages_map*",     "pages_map",       "os_pages_map*",
                                           "*MmapSysAllocator*", "mi_unix_mmap*",   "unix_mmap*",
                                           "mi_os_mem_alloc*",   "_mi_prim_alloc*", NULL };
  const GbLoadedImage *image = gb_scan_subject_find_image (self->subject, address);
  const GbElfSymbol *function;

  if (image == NULL || matches_any (gb_base_name (image->path), innocents))
    return FALSE;
  if (matches_any (gb_base_name (image->path), libraries))
    return TRUE;
  function = gb_symbol_cache_find (self->symbols, image, address - 1);
  return function != NULL && matches_any (function->name, functions);
}

static gboolean
is_heap (const Survey *self, const GbSpan *area)
{
  const GbScanSubject *subject = self->subject;
  gsize block;

  if (area->value[0] != GB_AREA_PLAIN)
    return area->value[0] == GB_AREA_ALLOCATOR;
  if (gb_scan_subject_find_image (subject, area->begin) != NULL)
    return FALSE;
  block = gb_heap_blocks_find (&subject->blocks, area->begin);
  return (block < subject->blocks.n
          && gb_heap_blocks_get_start (&subject->blocks, block) < area->end)
         || is_allocators_code (self, area->value[1]);
}

/* ---- Threads */

#ifdef __x86_64__

/* Where the variables start that lie below the thread pointer, by glibc's table of them. */
static guint64
find_storage (const Survey *self, guint64 pointer)
{
  guint64 head[2], n = 0, table[2 * MOST_TLS_MODULES], begin = pointer;

  if (!gb_remote_peek (self->remote, pointer, head, 2) || head[0] != pointer
      || !gb_remote_peek (self->remote, head[1] - 16, &n, 1))
    return 0;
  n = MIN (n, MOST_TLS_MODULES);
  if (gb_remote_peek (self->remote, head[1] + 16, table, 2 * n))
    for (guint64 i = 0; i < n; i++)
      if (table[2 * i + 1] == 0 && pointer - table[2 * i] < MOST_STATIC_TLS)
        begin = MIN (begin, table[2 * i]);
  return begin;
}

static void
find_descriptor (guint64 address, const guint64 *words, gsize n_words, gpointer found)
{
  for (gsize i = 0; i + 2 < n_words; i++)
    if (words[i] == address + 8 * i && words[i + 2] == words[i])
      *(guint64 *) found = words[i];
}

#else

static guint64
find_storage (const Survey *self, guint64 pointer)
{
  return 0;
}

static void
find_descriptor (guint64 address, const guint64 *words, gsize n_words, gpointer found)
{
}

#endif

static char *
name_for_thread (const char *what, guint32 tid, guint32 pid)
{
  return tid == pid ? g_strdup_printf ("%s of the main thread", what)
                    : g_strdup_printf ("%s of thread %u", what, tid);
}

/* The bounds of the stack that @thread is on, if it is one that holds nothing else. */
static const GbSpan *
find_stack (const Survey *self, const GbFrozenThread *thread)
{
  guint64 pointer = thread->registers.stack_pointer;
  const GbSpan *area = gb_range_map_find (self->subject->areas, pointer);

  if (pointer >= self->main_stack.begin && pointer < self->main_stack.end)
    return &self->main_stack;
  return area != NULL && area->value[0] == GB_AREA_STACK
                 && thread->registers.thread_pointer - pointer < area->end - pointer
             ? area
             : NULL;
}

static void
add_thread (Survey *self, const GbFrozenThread *thread, guint number, guint32 pid)
{
  guint64 top = thread->registers.stack_pointer, pointer = thread->registers.thread_pointer;
  guint64 storage = find_storage (self, pointer);
  const GbSpan *stack = find_stack (self, thread);

  if (stack != NULL)
    {
      take_away (self, stack->begin, top);
      rename_range (self, top, stack->end, GB_ROOT_STACK, number);
    }
  if (storage != 0)
    {
      guint name = add_name (self->roots, name_for_thread ("storage", thread->tid, pid));

      rename_range (self, storage, pointer + DESCRIPTOR_SIZE, GB_ROOT_STORAGE, name);
      rename_range (self, pointer + 8, pointer + 16, GB_ROOT_DIRECTORY, name);
    }
}

/* glibc keeps the stacks of ended threads for later ones, each with its table of storage. */
static void
take_away_dead_stack (Survey *self, const GbSpan *area, GHashTable *living)
{
  guint64 pointer = 0;

  gb_remote_walk (self->remote, area->end - MIN (area->end - area->begin, 8192), area->end, FALSE,
                  find_descriptor, &pointer, NULL);
  if (pointer == 0 || g_hash_table_contains (living, GSIZE_TO_POINTER (pointer)))
    return;
  take_away (self, area->begin, pointer + 8);
  take_away (self, pointer + 16, area->end);
  rename_range (self, pointer + 8, pointer + 16, GB_ROOT_DIRECTORY,
                add_name (self->roots, g_strdup ("storage of ended threads")));
}

/* A main thread that has ended leaves only the arguments and the environment in use. */
static void
take_away_main_stack (Survey *self, const char *folder)
{
  g_autofree char *text = gb_proc_read ("%s/stat", folder);
  const char *rest = text != NULL ? strrchr (text, ')') : NULL;
  g_auto (GStrv) fields = g_strsplit (rest ?: "", " ", -1);

  if (g_strv_length (fields) > STACK_FIELD)
    take_away (self, self->main_stack.begin,
               MIN (g_ascii_strtoull (fields[STACK_FIELD], NULL, 10), self->main_stack.end));
}

static void
take_away_areas (Survey *self, const GArray *threads)
{
  g_autoptr (GHashTable) living = g_hash_table_new (NULL, NULL);
  const GbRangeMap *areas = self->subject->areas;

  for (guint i = 0; i < threads->len; i++)
    g_hash_table_add (
        living,
        GSIZE_TO_POINTER (g_array_index (threads, GbFrozenThread, i).registers.thread_pointer));
  for (const GbSpan *area = gb_range_map_next (areas, 0); area != NULL;
       area = gb_range_map_next (areas, area->end))
    if (area->value[0] == GB_AREA_STACK)
      take_away_dead_stack (self, area, living);
    else if (area->value[0] == GB_AREA_RECORDER
             || (!self->subject->has_unseen && is_heap (self, area)))
      take_away (self, area->begin, area->end);
}

GbRoots *
gb_roots_new (const char *folder, guint32 pid, const GArray *threads, const GbScanSubject *subject,
              GbRemote *remote, GbSymbolCache *symbols, GError **error)
{
  g_autoptr (GbRoots) self = g_new (GbRoots, 1);
  Survey survey = { self, subject, remote, symbols };
  gboolean uses_main_stack = FALSE;

  *self = (GbRoots){ gb_range_map_new (), g_ptr_array_new_with_free_func (g_free),
                     gb_range_map_new () };
  for (guint i = 0; i < threads->len; i++)
    add_name (self, name_for_thread ("stack", g_array_index (threads, GbFrozenThread, i).tid, pid));
  if (!add_mappings (&survey, folder, error))
    return NULL;
  take_away_areas (&survey, threads);
  for (guint i = 0; i < threads->len; i++)
    {
      add_thread (&survey, &g_array_index (threads, GbFrozenThread, i), i, pid);
      uses_main_stack |= g_array_index (threads, GbFrozenThread, i).tid == pid
                         || find_stack (&survey, &g_array_index (threads, GbFrozenThread, i))
                                == &survey.main_stack;
    }
  if (!uses_main_stack)
    take_away_main_stack (&survey, folder);
  return g_steal_pointer (&self);
}

void
gb_roots_free (GbRoots *self)
{
  gb_range_map_free (self->spans);
  gb_range_map_free (self->frozen);
  g_ptr_array_unref (self->names);
  g_free (self);
}
