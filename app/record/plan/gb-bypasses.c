/* gb-bypasses.c: reads the code for calls that no hook would see. */
#include "record/plan/gb-bypasses.h"

#include "base/gb-error.h"
#include "capture/gb-capture-records.h"
#include "record/plan/gb-inlining.h"
#include "record/plan/gb-instructions.h"
#include "symbols/elf/gb-demangle.h"

#include <errno.h>

#define LONGEST_MALLCTL 512
#define REST_OF_JEMALLOC 16384 /* the code of the same file that follows its entry points */

static gboolean
contains_any (const char *name, const char *const *parts)
{
  for (; *parts != NULL; parts++)
    if (strstr (name, *parts) != NULL)
      return TRUE;
  return FALSE;
}

static const GbHookTarget *
get_target (const GbTargetSearch *search, guint index)
{
  return &g_array_index (search->targets, GbHookTarget, index);
}

static const GbFunctionSymbol *
find_function_at (GbPlanFile *file, guint64 address)
{
  const GArray *functions = gb_plan_file_get_functions (file);

  for (guint i = 0; i < functions->len; i++)
    {
      const GbFunctionSymbol *symbol = &g_array_index (functions, GbFunctionSymbol, i);

      if (address - symbol->address < symbol->size)
        return symbol;
    }
  return NULL;
}

static gboolean
leads_into (GbPlanFile *file, GbInstruction *it, gconstpointer data)
{
  const GbFunctionSymbol *function = data;

  return it->target - function->address < function->size;
}

/* Whether @host is a target, or a function that one of them calls. */
static gboolean
runs_under_hook (const GbTargetSearch *search, const GbFunctionSymbol *host)
{
  if (gb_target_search_has (search, host->address))
    return TRUE;
  for (guint i = 0; i < search->targets->len; i++)
    if (get_target (search, i)->signature.role != GB_ROLE_DESTROY_HEAP
        && gb_instructions_reach (search->file, get_target (search, i)->symbol.address, leads_into,
                                  host))
      return TRUE;
  return FALSE;
}

static void
remark_on_heap_copy (GbTargetSearch *search, const GbFunctionSymbol *host)
{
  g_autofree char *name = gb_demangle (host->name);

  gb_target_search_remark (
      search, GB_NOTICE_UNSEEN_HEAP,
      g_strdup_printf (_ ("Part of the heap may be missing: the compiler inlined the allocator "
                          "into %.200s in %s. Compile the allocator on its own, without link-time "
                          "optimization"),
                       name, search->name));
}

static gboolean
judge_copy (const GbHookTarget *target, guint64 address, gpointer data)
{
  GbTargetSearch *search = data;
  const GbFunctionSymbol *host = find_function_at (search->file, address);
  g_autofree char *inlined = NULL, *name = NULL;

  if (host == NULL || runs_under_hook (search, host))
    return FALSE;
  if (target->signature.role < GB_ROLE_CUSTOM_ALLOCATE)
    {
      remark_on_heap_copy (search, host);
      return TRUE;
    }
  inlined = gb_demangle (target->symbol.name);
  name = gb_demangle (host->name);
  gb_target_search_remark (
      search, GB_NOTICE_UNSEEN_CUSTOM,
      g_strdup_printf (_ ("Calls of %.200s may be missing: the compiler inlined it into %.200s in "
                          "%s. Give it the attribute noinline"),
                       inlined, name, search->name));
  return TRUE;
}

void
gb_bypasses_find_inlined (GbTargetSearch *search, guint first)
{
  if (first < search->targets->len && gb_plan_file_can_be_patched (search->file))
    gb_inlining_find (search->file, get_target (search, first), search->targets->len - first,
                      judge_copy, search);
}

typedef struct
{
  GbTargetSearch *search;
  GHashTable *paths;
  const GbFunctionSymbol *stranger;
} SlowPaths;

static void
judge_slow_call (guint64 next, guint64 target, gboolean is_call, gpointer data)
{
  /* Parts of the names that these allocators give their own functions. */
  static const char *const own[] = {
    "mi_",      "je_",        "tc_",   "tcmalloc",        "__libc_", "memalign",
    "realpath", "reallocarr", "vfree", "_aligned_malloc", NULL
  };
  SlowPaths *self = data;
  const GbFunctionSymbol *host;

  if (self->stranger == NULL && g_hash_table_contains (self->paths, GSIZE_TO_POINTER (target))
      && (host = find_function_at (self->search->file, next - 1)) != NULL
      && !contains_any (host->name, own) && !runs_under_hook (self->search, host))
    self->stranger = host;
}

void
gb_bypasses_find_slow_paths (GbTargetSearch *search)
{
  static const char *const names[] = { "je_malloc_default",
                                       "je_free_default",
                                       "je_sdallocx_default",
                                       "_mi_malloc_generic",
                                       "mi_free_generic",
                                       "tcmalloc24allocate_full_malloc_oom",
                                       NULL };
  const GArray *functions = gb_plan_file_get_functions (search->file);
  g_autoptr (GHashTable) paths = g_hash_table_new (NULL, NULL);
  SlowPaths self = { search, paths };
  guint64 low = G_MAXUINT64, high = 0;

  for (guint i = 0; i < functions->len; i++)
    {
      const GbFunctionSymbol *symbol = &g_array_index (functions, GbFunctionSymbol, i);

      if (!contains_any (symbol->name, names))
        continue;
      g_hash_table_add (paths, GSIZE_TO_POINTER (symbol->address));
      low = MIN (low, symbol->address);
      high = MAX (high, symbol->address + 1);
    }
  if (low < high && gb_plan_file_can_be_patched (search->file))
    gb_instructions_find_far_branches (search->file, low, high, judge_slow_call, &self);
  if (self.stranger != NULL)
    remark_on_heap_copy (search, self.stranger);
}

/* jemalloc's entry points lie together, from malloc() to malloc_usable_size(). */
typedef struct
{
  const GbTargetSearch *search;
  guint64 low;
  guint64 high;
  GHashTable *from_outside;
  GHashTable *from_within;
} Entries;

static void
note_entry (guint64 next, guint64 target, gboolean is_call, gpointer data)
{
  Entries *self = data;
  GbPlanFile *file = self->search->file;
  gboolean is_within = next > self->low && next <= self->high;
  GHashTable *entries = is_within ? self->from_within : self->from_outside;
  const GbFunctionSymbol *host;

  if ((!is_within && (!is_call || next - self->high < REST_OF_JEMALLOC))
      || g_hash_table_contains (entries, GSIZE_TO_POINTER (target))
      || !gb_instructions_confirm_branch (file, next, target))
    return;
  host = is_within ? NULL : find_function_at (file, next - 1);
  if (host == NULL || !gb_target_search_has (self->search, host->address))
    g_hash_table_add (entries, GSIZE_TO_POINTER (target));
}

/* Only mallctl() and its like return EAGAIN.  jemalloc calls those itself. */
static gboolean
is_mallctl (GbPlanFile *file, const Entries *entries, guint64 address)
{
  GbInstruction it;

  for (guint64 at = address;
       at < address + LONGEST_MALLCTL && gb_instruction_decode (file, at, &it)
       && (at == address || !g_hash_table_contains (entries->from_outside, GSIZE_TO_POINTER (at)));
       at = it.next)
    if (it.decoded.mnemonic == ZYDIS_MNEMONIC_MOV && it.decoded.raw.imm[0].value.u == EAGAIN)
      return TRUE;
  return FALSE;
}

void
gb_bypasses_find_nameless_entries (GbTargetSearch *search)
{
  const GbFunctionSymbol *first = gb_plan_file_find_function (search->file, "malloc");
  const GbFunctionSymbol *last = gb_plan_file_find_function (search->file, "malloc_usable_size");
  g_autoptr (GHashTable) from_outside = g_hash_table_new (NULL, NULL);
  g_autoptr (GHashTable) from_within = g_hash_table_new (NULL, NULL);
  Entries entries = { search, 0, 0, from_outside, from_within };
  GHashTableIter iter;
  gpointer entry;

  if (first == NULL || last == NULL || first->address >= last->address
      || !gb_plan_file_can_be_patched (search->file))
    return;
  entries.low = first->address;
  entries.high = last->address;
  gb_instructions_find_far_branches (search->file, entries.low, entries.high, note_entry, &entries);
  g_hash_table_iter_init (&iter, from_outside);
  while (g_hash_table_iter_next (&iter, &entry, NULL))
    if (!g_hash_table_contains (from_within, entry)
        && find_function_at (search->file, GPOINTER_TO_SIZE (entry)) == NULL
        && !is_mallctl (search->file, &entries, GPOINTER_TO_SIZE (entry)))
      {
        gb_target_search_remark (
            search, GB_NOTICE_UNSEEN_HEAP,
            g_strdup_printf (_ ("Part of the heap may be missing: %s calls jemalloc's own "
                                "functions, such as mallocx, and is stripped of their names. "
                                "Record a build that keeps its symbols"),
                             search->name));
        return;
      }
}

/* Whether the function around @address loads from a jump table, and calls nothing. */
static gboolean
only_switches (GbPlanFile *file, guint64 address)
{
  const GbFunctionSymbol *function = find_function_at (file, address);
  gboolean has_table = FALSE;
  GbInstruction it;

  for (guint64 at = 0; function != NULL && at < function->size; at += it.decoded.length)
    {
      if (!gb_instruction_decode (file, function->address + at, &it) || it.is_call
          || (it.target != 0 && !leads_into (file, &it, function)) || (it.is_last && it.slot != 0))
        return FALSE;
      has_table |= it.decoded.mnemonic == ZYDIS_MNEMONIC_MOVSXD;
    }
  return has_table;
}

/* A call whose goal is unknown may reach one, too.  Panics are not followed: they lead anywhere. */
static gboolean
may_call_allocator (GbPlanFile *file, GbInstruction *it, gconstpointer search)
{
  static const char *const allocating[] = { "alloc", "memalign", "new", NULL };
  static const char *const failing[] = { "panic", "_fail", NULL };
  const GbFunctionSymbol *callee;
  const char *import;

  if (it->target == 0 && (it->is_call || it->decoded.mnemonic == ZYDIS_MNEMONIC_JMP))
    {
      if ((import = gb_plan_file_get_import (file, it->slot)) != NULL)
        return contains_any (import, allocating);
      if ((it->target = gb_plan_file_get_pointer (file, it->slot)) == 0
          && !only_switches (file, it->address))
        return TRUE;
    }
  if (it->is_call && (callee = find_function_at (file, it->target)) != NULL
      && contains_any (callee->name, failing))
    it->target = 0;
  return gb_target_search_has (search, it->address);
}

void
gb_bypasses_find_rust_allocator (GbTargetSearch *search)
{
  const GArray *functions = gb_plan_file_get_functions (search->file);

  for (guint i = 0; i < functions->len && gb_plan_file_can_be_patched (search->file); i++)
    {
      const GbFunctionSymbol *symbol = &g_array_index (functions, GbFunctionSymbol, i);

      if (symbol->name[0] != '_' || symbol->name[1] == 'Z'
          || !g_str_has_suffix (symbol->name, "__rust_alloc"))
        continue;
      if (gb_instructions_never_reach (search->file, symbol->address, may_call_allocator, search))
        gb_target_search_remark (
            search, GB_NOTICE_UNSEEN_HEAP,
            g_strdup_printf (_ ("The Rust heap of %s was not recorded: its global allocator is "
                                "none that Goldbar knows. Record a build with the system's"),
                             search->name));
      return;
    }
}
