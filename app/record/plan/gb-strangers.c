/* gb-strangers.c: some are known by name, and the rest by taking memory from the kernel alone. */
#include "record/plan/gb-strangers.h"

#include "base/gb-error.h"
#include "capture/gb-capture-records.h"
#include "record/plan/gb-instructions.h"

typedef struct
{
  const char *prefix;
  const char *stems; /* of its functions that allocate, each between spaces */
} Stranger;

static const Stranger strangers[] = {
  { "GC_", " malloc malloc_atomic malloc_kind malloc_uncollectable malloc_atomic_uncollectable "
           "malloc_ignore_off_page malloc_atomic_ignore_off_page malloc_many generic_malloc "
           "generic_malloc_many memalign gcj_malloc malloc_explicitly_typed " },
  { "rpmalloc_heap_", " alloc calloc aligned_alloc aligned_calloc realloc aligned_realloc " },
  { "mspace_", " malloc calloc realloc memalign " },
  { "dl", " malloc calloc realloc memalign " },
  { "xx", " malloc memalign " },
  { "ned", " malloc calloc realloc memalign pmalloc pcalloc prealloc " },
  { "h_", " malloc calloc realloc aligned_alloc posix_memalign " },
  { "scudo_", " malloc calloc realloc aligned_alloc memalign posix_memalign " },
};

static gboolean
imports_one_of (GbPlanFile *file, const GbInstruction *it, const char *const *names)
{
  const char *name = it->slot != 0 ? gb_plan_file_get_import (file, it->slot) : NULL;

  return name != NULL && g_strv_contains (names, name);
}

static gboolean
asks_kernel (GbPlanFile *file, GbInstruction *it, gconstpointer data)
{
  return imports_one_of (file, it, (const char *const[]){ "mmap", "mmap64", "sbrk", NULL });
}

static gboolean
asks_heap (GbPlanFile *file, GbInstruction *it, gconstpointer search)
{
  static const char *const names[] = { "malloc",        "calloc", "realloc",        "memalign",
                                       "aligned_alloc", "_Znwm",  "posix_memalign", NULL };

  return imports_one_of (file, it, names) || gb_target_search_has (search, it->address);
}

static void
add (GbTargetSearch *search, GArray *found, const GbFunctionSymbol *symbol, const char *name,
     GbNotice notice)
{
  if (!symbol->is_indirect && !gb_target_search_has (search, symbol->address))
    g_array_append_vals (
        found, &(GbHookTarget){ *symbol, { GB_ROLE_STRANGER, .number = notice }, .name = name }, 1);
}

static gboolean
has_free (GbTargetSearch *search, const char *prefix)
{
  g_autofree char *name = g_strconcat (prefix, "free", NULL);

  return gb_plan_file_find_function (search->file, name) != NULL;
}

static gboolean
is_known (GbTargetSearch *search, const char *name)
{
  for (guint i = 0; i < G_N_ELEMENTS (strangers); i++)
    if (name[0] == strangers[i].prefix[0] && g_str_has_prefix (name, strangers[i].prefix))
      {
        g_autofree char *stem = g_strdup_printf (" %s ", name + strlen (strangers[i].prefix));

        return strstr (strangers[i].stems, stem) != NULL && has_free (search, strangers[i].prefix)
               && !gb_target_search_has_named (search, strangers[i].prefix);
      }
  return FALSE;
}

/* libsodium's holds only keys, each in a mapping of its own. */
static gboolean
is_like_them (GbTargetSearch *search, const GbFunctionSymbol *symbol)
{
  g_autofree char *prefix = NULL;

  if (!g_str_has_suffix (symbol->name, "malloc") || g_str_equal (symbol->name, "malloc")
      || g_str_equal (symbol->name, "sodium_malloc") || !gb_plan_file_can_be_patched (search->file))
    return FALSE;
  prefix = g_strndup (symbol->name, strlen (symbol->name) - strlen ("malloc"));
  return gb_instructions_reach (search->file, symbol->address, asks_kernel, NULL)
         && has_free (search, prefix) && !gb_target_search_has_named (search, prefix);
}

/* Where all of an allocator's entries were inlined, the functions that fetch more memory remain. */
static void
add_slow_path (GbTargetSearch *search, GArray *found, const GbFunctionSymbol *symbol)
{
  static const struct
  {
    const char *start;
    const char *part;
    const char *name;
  } paths[] = {
    { "_mi_malloc_generic", "", "mimalloc" },
    { "_ZN8snmalloc", "12small_refill", "snmalloc" },
    { "_ZN8snmalloc", "15alloc_not_small", "snmalloc" },
    { "_ZN8snmalloc", "16small_alloc_slow", "snmalloc" },
    { "_ZN8tcmalloc", "21FetchFromCentralCache", "tcmalloc" },
    { "_rjem_je_malloc_default", "", "jemalloc" },
    { "je_malloc_default", "", "jemalloc" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (paths); i++)
    if (strncmp (symbol->name, paths[i].start, 3) == 0
        && g_str_has_prefix (symbol->name, paths[i].start)
        && strstr (symbol->name, paths[i].part) != NULL && strstr (symbol->name, ".cold") == NULL)
      add (search, found, symbol, paths[i].name, GB_NOTICE_INLINED);
}

/* The sign is kept in two parts, or this very program would be taken for one. */
static void
remark_on_nameless_collector (GbTargetSearch *search)
{
  g_autofree char *sign = g_strconcat ("GC", " Warning: ", NULL);
  gsize size = 0;
  const guint8 *data = gb_plan_file_get_constants (search->file, &size);

  if (data != NULL && gb_plan_file_is_stripped (search->file)
      && gb_plan_file_imports (search->file, "__libc_stack_end")
      && gb_plan_file_find_function (search->file, "GC_malloc") == NULL
      && !gb_plan_file_imports (search->file, "GC_malloc")
      && memmem (data, size, sign, strlen (sign)) != NULL)
    gb_target_search_remark (
        search, GB_NOTICE_UNSEEN_HEAP,
        g_strdup_printf (_ ("The heap of %s was not recorded: it has %s linked in, and is stripped "
                            "of the names of its functions. Record a build that keeps its symbols"),
                         search->name, "bdwgc"));
}

void
gb_strangers_find (GbTargetSearch *search)
{
  const GArray *functions = gb_plan_file_get_functions (search->file);
  g_autoptr (GArray) found = g_array_new (FALSE, FALSE, sizeof (GbHookTarget));

  for (guint i = 0; i < functions->len; i++)
    {
      const GbFunctionSymbol *symbol = &g_array_index (functions, GbFunctionSymbol, i);

      if (!search->has_famous)
        add_slow_path (search, found, symbol);
      if (g_str_has_prefix (symbol->name, "_Z") || g_str_has_prefix (symbol->name, "_R"))
        continue;
      /* A function that takes its blocks from the heap is a wrapper or a pool, whatever its name.
       * Boehm's collector can reach malloc() only as it starts. */
      if ((is_known (search, symbol->name) || is_like_them (search, symbol))
          && (g_str_has_prefix (symbol->name, "GC_") || !gb_plan_file_can_be_patched (search->file)
              || !gb_instructions_reach (search->file, symbol->address, asks_heap, search)))
        add (search, found, symbol, symbol->name, GB_NOTICE_STRANGER);
    }

  remark_on_nameless_collector (search);

  /* libffi keeps the code of its closures in a dlmalloc. */
  if (found->len > 0 && gb_plan_file_find_function (search->file, "ffi_closure_alloc") != NULL)
    for (guint i = found->len; i-- > 0;)
      if (g_str_has_prefix (g_array_index (found, GbHookTarget, i).name, "dl"))
        g_array_remove_index (found, i);
  g_array_append_vals (search->targets, found->data, found->len);
}
