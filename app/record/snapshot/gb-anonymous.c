/* gb-anonymous.c: tells heaps and thread stacks from a process's other anonymous memory.
 *
 * The kernel names only the main heap and the main stack.  The rest are known by the names that a
 * program gave them, by their neighbours, and by which of their pages were ever touched.
 */
#include "record/snapshot/gb-anonymous.h"

#include "record/snapshot/gb-pagemap.h"
#include "record/snapshot/gb-proc.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

/* glibc gives a thread's heap an aligned reservation of this size, and opens it from the front.
 * Asked for hugetlb pages, it reserves four of those instead, even if it then gets none. */
#define ARENA_SIZE (sizeof (long) == 8 ? 64 << 20 : 1 << 20)
#define HUGE_PAGE (2 << 20)
#define ARENA_ALIGNMENT MIN (ARENA_SIZE, 4 * HUGE_PAGE)

#define GUARD_LIMIT (64 << 10)
#define USUAL_STACK_LIMIT (16 << 20)

typedef struct
{
  GbMapping *first;
  GbMapping *end;
  gboolean *has_stack_pointer; /* for each mapping */
  guint64 page_size;
  int pagemap_fd; /* either may be -1 */
  int memory_fd;
} Process;

/* The start of glibc's heap_info, with which each such heap opens. */
typedef struct
{
  guintptr arena; /* lies right after the header of the arena's first heap */
  guintptr previous;
  gsize size;
  gsize accessible_size;
} ArenaHeader;

static guint64
get_size (const GbMapping *mapping)
{
  return mapping->end - mapping->begin;
}

static gboolean
is_inaccessible (const GbMapping *mapping)
{
  return mapping->file == 0 && g_str_has_prefix (mapping->permissions, "---");
}

/* The anonymous mapping that ends where @mapping begins, or NULL. */
static const GbMapping *
get_below (const Process *process, const GbMapping *mapping)
{
  const GbMapping *below = mapping > process->first ? mapping - 1 : NULL;

  return below != NULL && below->end == mapping->begin && below->file == 0 ? below : NULL;
}

/* 0 for a page that was never touched, and where the pagemap cannot be read. */
static guint64
get_page_state (const Process *process, guint64 address)
{
  guint64 entry;

  if (pread (process->pagemap_fd, &entry, sizeof entry, address / process->page_size * sizeof entry)
      != sizeof entry)
    return 0;
  return entry & (GB_PAGEMAP_PRESENT | GB_PAGEMAP_SWAPPED | GB_PAGEMAP_GUARD);
}

static gboolean
is_arena_header (const ArenaHeader *header)
{
  return header->arena % ARENA_ALIGNMENT >= sizeof *header
         && header->arena % ARENA_ALIGNMENT <= 4 * sizeof *header
         && header->previous % ARENA_ALIGNMENT == 0 && header->size > 0
         && header->size <= header->accessible_size && header->accessible_size <= ARENA_SIZE;
}

/* Whether whole reservations begin at @mapping.  A full one has no inaccessible tail. */
static gboolean
has_arena_shape (const Process *process, const GbMapping *mapping)
{
  const GbMapping *last = mapping;

  if (!mapping->no_reserve || mapping->begin % ARENA_SIZE != 0)
    return FALSE;
  while (last->end % ARENA_SIZE != 0)
    if (++last == process->end || get_below (process, last) == NULL || !last->no_reserve
        || (is_inaccessible (last) && get_size (last) >= ARENA_SIZE))
      return FALSE;
  return TRUE;
}

static gboolean
is_arena (const Process *process, const GbMapping *mapping)
{
  const GbMapping *below = get_below (process, mapping);
  ArenaHeader header;
  guint64 state;

  /* Advice on a part of a heap, as for huge pages, splits its mapping. */
  if (mapping->begin % ARENA_ALIGNMENT != 0)
    return below != NULL && below->private_category == GB_PAGE_HEAP && *below->name == '\0'
           && below->no_reserve == mapping->no_reserve;

  /* Reading a page that is not in RAM would bring it in.  Reading at all takes the right to trace
   * the process, which is more than its smaps take. */
  state = get_page_state (process, mapping->begin);
  if (state == GB_PAGEMAP_PRESENT
      && pread (process->memory_fd, &header, sizeof header, mapping->begin) == sizeof header)
    return is_arena_header (&header);
  return (state != 0 || process->pagemap_fd < 0) && has_arena_shape (process, mapping);
}

/* A guard is a small inaccessible mapping or, since glibc 2.42, a marked page in the stack's own.
 * One that was mapped with MAP_STACK may have any size that the program asked for. */
static gboolean
is_guarded (const Process *process, const GbMapping *mapping)
{
  const GbMapping *below = get_below (process, mapping);

  if (below != NULL && is_inaccessible (below)
      && (get_size (below) <= GUARD_LIMIT || (below->no_huge && !below->no_reserve)))
    return TRUE;
  return (get_page_state (process, mapping->begin) & GB_PAGEMAP_GUARD) != 0;
}

/* Stacks fill from the top, and heaps from the bottom.  The very first page may be a guard, or
 * hold the header of a block from malloc. */
static gboolean
fills_downward (const Process *process, const GbMapping *mapping)
{
  return get_size (mapping) > 2 * process->page_size
         && get_page_state (process, mapping->end - process->page_size) != 0
         && (get_page_state (process, mapping->begin + process->page_size)
             & (GB_PAGEMAP_PRESENT | GB_PAGEMAP_SWAPPED))
                == 0;
}

static gboolean
is_stack (const Process *process, const GbMapping *mapping)
{
  gboolean is_whole_huge_pages = (mapping->begin | mapping->end) % HUGE_PAGE == 0;

  /* A running thread's stack pointer cannot be read, and an ended thread's stack is kept. */
  if (!process->has_stack_pointer[mapping - process->first])
    return is_guarded (process, mapping)
           && (mapping->no_huge
               || (get_size (mapping) <= USUAL_STACK_LIMIT && fills_downward (process, mapping)));

  /* Goroutines and fibers run on stacks inside a heap, which is no thread stack for that. */
  return is_guarded (process, mapping) || fills_downward (process, mapping)
         || get_size (mapping) < HUGE_PAGE || (mapping->no_huge && !is_whole_huge_pages);
}

/* C libraries, allocators and runtimes name their mappings where the kernel lets them:
 * "[anon: glibc: pthread stack: 7]", "[anon:mimalloc]", "[anon: Go: heap]". */
static GbPageCategory
classify_by_name (const char *name)
{
  if (g_str_equal (name, "[heap]") || strstr (name, "malloc") != NULL)
    return GB_PAGE_HEAP;
  if (g_str_has_prefix (name, "[stack") || g_str_has_prefix (name, "[anon:stack_and_tls")
      || (strstr (name, "thread") != NULL && strstr (name, "stack") != NULL))
    return GB_PAGE_USER_STACK;
  return GB_PAGE_ANONYMOUS;
}

static GbPageCategory
classify (const Process *process, const GbMapping *mapping)
{
  if (mapping->name[0] == '[')
    return classify_by_name (mapping->name);
  if (is_inaccessible (mapping))
    return GB_PAGE_ANONYMOUS;
  if (is_arena (process, mapping))
    return GB_PAGE_HEAP;
  return mapping->resident > 0 && is_stack (process, mapping) ? GB_PAGE_USER_STACK
                                                              : GB_PAGE_ANONYMOUS;
}

static int
compare_with_address (const void *key, const void *element)
{
  guint64 address = *(const guint64 *) key;
  const GbMapping *mapping = element;

  return (address >= mapping->end) - (address < mapping->begin);
}

/* A blocked thread's syscall file ends with its stack pointer and its instruction pointer. */
static void
find_stack_pointers (Process *process, const char *folder)
{
  g_autofree char *tasks = g_build_filename (folder, "task", NULL);
  g_autoptr (GArray) tids = gb_proc_list_ids (tasks);

  for (guint i = 0; i < tids->len; i++)
    {
      g_autofree char *text = gb_proc_read ("%s/%u/syscall", tasks, g_array_index (tids, guint, i));
      char *space = text != NULL ? strrchr (text, ' ') : NULL;
      const GbMapping *mapping;
      guint64 pointer;

      if (space == NULL)
        continue;
      *space = '\0';
      if ((space = strrchr (text, ' ')) == NULL)
        continue;
      pointer = g_ascii_strtoull (space, NULL, 16);
      mapping = bsearch (&pointer, process->first, process->end - process->first,
                         sizeof (GbMapping), compare_with_address);
      if (mapping != NULL)
        process->has_stack_pointer[mapping - process->first] = TRUE;
    }
}

static int
open_in (const char *folder, const char *name)
{
  g_autofree char *path = g_build_filename (folder, name, NULL);

  return open (path, O_RDONLY | O_CLOEXEC);
}

void
gb_anonymous_classify (GArray *mappings, const char *folder)
{
  Process process = { .first = (GbMapping *) mappings->data, .page_size = sysconf (_SC_PAGESIZE) };

  if (mappings->len == 0)
    return;
  process.end = process.first + mappings->len;
  process.has_stack_pointer = g_new0 (gboolean, mappings->len);
  process.pagemap_fd = open_in (folder, "pagemap");
  process.memory_fd = open_in (folder, "mem");
  find_stack_pointers (&process, folder);

  for (GbMapping *mapping = process.first; mapping < process.end; mapping++)
    if (mapping->private_category == GB_PAGE_ANONYMOUS)
      mapping->private_category = classify (&process, mapping);

  if (process.pagemap_fd >= 0)
    close (process.pagemap_fd);
  if (process.memory_fd >= 0)
    close (process.memory_fd);
  g_free (process.has_stack_pointer);
}
