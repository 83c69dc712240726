/* gb-allocators.c: the functions of glibc's heap, jemalloc, tcmalloc, mimalloc and their like.
 *
 * A name is a prefix and a stem.  A prefix's functions count only if some of them allocate and some
 * free, so that a stranger that happens to share a name is left alone.
 */
#include "record/plan/gb-allocators.h"

#include "base/gb-error.h"
#include "capture/gb-capture-records.h"
#include "record/plan/gb-bypasses.h"
#include "record/plan/gb-instructions.h"

#define FARTHEST_OWN_CALL 65536

/* Who has a stem. */
enum
{
  C = 1 << 0,     /* every allocator */
  EXTRA = 1 << 1, /* any but glibc, where it goes through malloc() */
  JE = 1 << 2,
  TC = 1 << 3,
  MI = 1 << 4,
  MI_HEAP = 1 << 5, /* also with a heap as its first argument */
  CXX = 1 << 6,
  TBB = 1 << 7,
  RP = 1 << 8,
  SN = 1 << 9,
};

typedef struct
{
  const char *stem;
  guint makers;
  GbHookRole role;
  GbOp op;
  const char *arguments; /* a for the address, s for the size and n for a count */
} Known;

#define ALLOCATE(op) GB_ROLE_ALLOCATE, GB_OP_##op
#define MOVE(role) GB_ROLE_##role, GB_OP_REALLOC
#define FREE(op) GB_ROLE_FREE, GB_OP_##op, "a"
#define BOTH (MI | MI_HEAP)

/* Of several names for one function, the first gives its events their name.  Rows of one stem
 * are neighbours. */
static const Known known[] = {
  { "malloc", C | MI_HEAP, ALLOCATE (MALLOC), "s" },
  { "calloc", C | MI_HEAP, ALLOCATE (CALLOC), "ns" },
  { "realloc", C | MI_HEAP, MOVE (REALLOCATE), "as" },
  { "free", C, FREE (FREE) },
  { "aligned_alloc", C, ALLOCATE (ALIGNED_ALLOC), "_s" },
  { "memalign", C, ALLOCATE (MEMALIGN), "_s" },
  { "posix_memalign", C, GB_ROLE_ALLOCATE_INTO, GB_OP_POSIX_MEMALIGN, "__s" },
  { "valloc", C, ALLOCATE (VALLOC), "s" },
  { "pvalloc", C, ALLOCATE (PVALLOC), "s" },
  { "cfree", C, FREE (FREE) },
  { "free_sized", C, FREE (FREE) },
  { "free_aligned_sized", C, FREE (FREE) },
  { "reallocarray", EXTRA, MOVE (REALLOCATE), "ans" },
  { "reallocf", EXTRA | MI_HEAP, MOVE (REALLOCATE_OR_FREE), "as" },
  { "strdup", EXTRA | MI_HEAP, GB_ROLE_DUPLICATE, GB_OP_MALLOC, "" },
  { "strndup", EXTRA | MI_HEAP, GB_ROLE_DUPLICATE, GB_OP_MALLOC, "" },

  { "mallocx", JE, ALLOCATE (MALLOC), "s" },
  { "rallocx", JE, MOVE (REALLOCATE), "as" },
  { "xallocx", JE, MOVE (RESIZE), "as" },
  { "dallocx", JE, FREE (FREE) },
  { "sdallocx", JE | TC, FREE (FREE) },

  { "malloc_skip_new_handler", TC, ALLOCATE (MALLOC), "s" },
  { "new", TC | MI, ALLOCATE (NEW), "s" },
  { "new_nothrow", TC | MI, ALLOCATE (NEW), "s" },
  { "new_aligned", TC | MI, ALLOCATE (NEW), "s" },
  { "new_aligned_nothrow", TC | MI, ALLOCATE (NEW), "s" },
  { "newarray", TC, ALLOCATE (NEW_ARRAY), "s" },
  { "newarray_nothrow", TC, ALLOCATE (NEW_ARRAY), "s" },
  { "newarray_aligned", TC, ALLOCATE (NEW_ARRAY), "s" },
  { "newarray_aligned_nothrow", TC, ALLOCATE (NEW_ARRAY), "s" },
  { "delete", TC, FREE (DELETE) },
  { "delete_nothrow", TC, FREE (DELETE) },
  { "delete_sized", TC, FREE (DELETE) },
  { "delete_aligned", TC, FREE (DELETE) },
  { "delete_aligned_nothrow", TC, FREE (DELETE) },
  { "delete_sized_aligned", TC, FREE (DELETE) },
  { "deletearray", TC, FREE (DELETE_ARRAY) },
  { "deletearray_nothrow", TC, FREE (DELETE_ARRAY) },
  { "deletearray_sized", TC, FREE (DELETE_ARRAY) },
  { "deletearray_aligned", TC, FREE (DELETE_ARRAY) },
  { "deletearray_aligned_nothrow", TC, FREE (DELETE_ARRAY) },
  { "deletearray_sized_aligned", TC, FREE (DELETE_ARRAY) },

  { "malloc_small", BOTH, ALLOCATE (MALLOC), "s" },
  { "malloc_aligned", BOTH, ALLOCATE (ALIGNED_ALLOC), "s" },
  { "malloc_aligned_at", BOTH, ALLOCATE (ALIGNED_ALLOC), "s" },
  { "mallocn", BOTH, ALLOCATE (MALLOC), "ns" },
  { "zalloc", BOTH | RP, ALLOCATE (CALLOC), "s" },
  { "zalloc_small", BOTH, ALLOCATE (CALLOC), "s" },
  { "zalloc_aligned", BOTH, ALLOCATE (CALLOC), "s" },
  { "zalloc_aligned_at", BOTH, ALLOCATE (CALLOC), "s" },
  { "calloc_aligned", BOTH, ALLOCATE (CALLOC), "ns" },
  { "calloc_aligned_at", BOTH, ALLOCATE (CALLOC), "ns" },
  { "umalloc", MI, ALLOCATE (MALLOC), "s" },
  { "umalloc_small", MI, ALLOCATE (MALLOC), "s" },
  { "umalloc_aligned", MI, ALLOCATE (ALIGNED_ALLOC), "s" },
  { "ucalloc", MI, ALLOCATE (CALLOC), "ns" },
  { "uzalloc_small", MI, ALLOCATE (CALLOC), "s" },
  { "uzalloc_aligned", MI, ALLOCATE (CALLOC), "s" },
  { "new_n", MI, ALLOCATE (NEW), "ns" },
  { "alloc_new", MI_HEAP, ALLOCATE (NEW), "s" },
  { "alloc_new_n", MI_HEAP, ALLOCATE (NEW), "ns" },
  { "mbsdup", MI, GB_ROLE_DUPLICATE, GB_OP_MALLOC, "" },
  { "reallocn", BOTH, MOVE (REALLOCATE), "ans" },
  { "realloc_aligned", BOTH, MOVE (REALLOCATE), "as" },
  { "realloc_aligned_at", BOTH, MOVE (REALLOCATE), "as" },
  { "rezalloc", BOTH, MOVE (REALLOCATE), "as" },
  { "rezalloc_aligned", BOTH, MOVE (REALLOCATE), "as" },
  { "rezalloc_aligned_at", BOTH, MOVE (REALLOCATE), "as" },
  { "recalloc", BOTH, MOVE (REALLOCATE), "ans" },
  { "recalloc_aligned", BOTH, MOVE (REALLOCATE), "ans" },
  { "recalloc_aligned_at", BOTH, MOVE (REALLOCATE), "ans" },
  { "aligned_recalloc", MI, MOVE (REALLOCATE), "ans" },
  { "aligned_offset_recalloc", MI, MOVE (REALLOCATE), "ans" },
  { "new_realloc", MI, MOVE (REALLOCATE), "as" },
  { "new_reallocn", MI, MOVE (REALLOCATE), "ans" },
  { "urealloc", MI, MOVE (REALLOCATE), "as" },
  { "expand", MI, MOVE (EXPAND), "as" },
  { "_expand", MI, MOVE (EXPAND), "as" },
  { "ufree", MI, FREE (FREE) },
  { "free_small", MI, FREE (FREE) },
  { "free_size", MI, FREE (FREE) },
  { "free_aligned", MI, FREE (FREE) },
  { "free_size_aligned", MI, FREE (FREE) },

  { "aligned_malloc", TBB, ALLOCATE (ALIGNED_ALLOC), "s" },
  { "aligned_realloc", TBB, MOVE (REALLOCATE), "as" },
  { "aligned_realloc", RP, MOVE (REALLOCATE), "a_s" },
  { "aligned_free", TBB, FREE (FREE) },

  { "aligned_calloc", RP, ALLOCATE (CALLOC), "_ns" },
  { "aligned_zalloc", RP, ALLOCATE (CALLOC), "_s" },

  { "rust_alloc", SN, ALLOCATE (MALLOC), "_s" },
  { "rust_alloc_zeroed", SN, ALLOCATE (CALLOC), "_s" },
  { "rust_realloc", SN, MOVE (REALLOCATE), "a__s" },
  { "rust_dealloc", SN, FREE (FREE) },

#define OPERATORS(new_name, delete_name, new_op, delete_op)                                        \
  { new_name "m", CXX, ALLOCATE (new_op), "s" },                                                   \
      { new_name "mRKSt9nothrow_t", CXX, ALLOCATE (new_op), "s" },                                 \
      { new_name "mSt11align_val_t", CXX, ALLOCATE (new_op), "s" },                                \
      { new_name "mSt11align_val_tRKSt9nothrow_t", CXX, ALLOCATE (new_op), "s" },                  \
      { delete_name "Pv", CXX, FREE (delete_op) }, { delete_name "Pvm", CXX, FREE (delete_op) },   \
      { delete_name "PvRKSt9nothrow_t", CXX, FREE (delete_op) },                                   \
      { delete_name "PvSt11align_val_t", CXX, FREE (delete_op) },                                  \
      { delete_name "PvmSt11align_val_t", CXX, FREE (delete_op) },                                 \
  {                                                                                                \
    delete_name "PvSt11align_val_tRKSt9nothrow_t", CXX, FREE (delete_op)                           \
  }
  OPERATORS ("nw", "dl", NEW, DELETE),
  OPERATORS ("na", "da", NEW_ARRAY, DELETE_ARRAY),
};

typedef struct
{
  const char *prefix;
  guint makers;
} Family;

static const Known *
look_up (const char *name, guint makers)
{
  static GHashTable *stems;
  const Known *entry;
  char stem[64];
  gsize length = strcspn (name, ".@");

  if (g_once_init_enter (&stems))
    {
      GHashTable *table = g_hash_table_new (g_str_hash, g_str_equal);

      for (guint i = G_N_ELEMENTS (known); i-- > 0;)
        g_hash_table_insert (table, (char *) known[i].stem, (gpointer) &known[i]);
      g_once_init_leave (&stems, table);
    }
  if (length >= sizeof stem)
    return NULL;
  g_strlcpy (stem, name, length + 1);
  for (entry = g_hash_table_lookup (stems, stem);
       entry != NULL && entry < known + G_N_ELEMENTS (known) && g_str_equal (entry->stem, stem);
       entry++)
    if (entry->makers & makers)
      return entry;
  return NULL;
}

static gint8
find_argument (const Known *entry, char letter, int shift)
{
  const char *place = strchr (entry->arguments, letter);

  return place != NULL ? place - entry->arguments + shift : GB_NO_ARGUMENT;
}

/* Adds the functions of one prefix to @found, and to @clones the names that cannot be hooked. */
static void
collect (const GArray *candidates, const Family *family, GArray *found, GPtrArray *clones)
{
  gsize length = strlen (family->prefix);
  int shift = family->makers == MI_HEAP;

  for (guint i = 0; i < candidates->len; i++)
    {
      const GbFunctionSymbol *symbol = &g_array_index (candidates, GbFunctionSymbol, i);
      const Known *entry = strncmp (symbol->name, family->prefix, length) == 0
                               ? look_up (symbol->name + length, family->makers)
                               : NULL;
      const char *suffix = entry != NULL ? symbol->name + length + strlen (entry->stem) : NULL;
      GbHookTarget target;

      if (entry == NULL)
        continue;
      target = (GbHookTarget){ *symbol,
                               { entry->role, find_argument (entry, 'a', shift),
                                 find_argument (entry, 's', shift),
                                 find_argument (entry, 'n', shift), entry->op },
                               entry - known };
      if (gb_suffix_marks_same (suffix))
        g_array_append_val (found, target);
      else if (gb_suffix_marks_clone (suffix) && strstr (suffix, ".cold") == NULL)
        g_ptr_array_add (clones, (char *) symbol->name);
    }
}

static gboolean
is_whole (const GArray *found)
{
  gboolean allocates = FALSE, frees = FALSE;

  for (guint i = 0; i < found->len; i++)
    {
      GbHookRole role = g_array_index (found, GbHookTarget, i).signature.role;

      allocates |= role == GB_ROLE_ALLOCATE;
      frees |= role == GB_ROLE_FREE;
    }
  return allocates && frees;
}

/* Adds the functions of the @n @families, if together they make an allocator. */
static gboolean
add_allocator (GbTargetSearch *search, const GArray *candidates, const Family *families, guint n)
{
  g_autoptr (GArray) found = g_array_new (FALSE, FALSE, sizeof (GbHookTarget));
  g_autoptr (GPtrArray) clones = g_ptr_array_new ();

  for (guint i = 0; i < n; i++)
    collect (candidates, &families[i], found, clones);
  if (!is_whole (found))
    return FALSE;
  g_array_append_vals (search->targets, found->data, found->len);
  if (clones->len > 0)
    gb_target_search_remark (
        search, GB_NOTICE_UNSEEN_HEAP,
        g_strdup_printf (_ ("Part of the heap may be missing: the compiler made copies of the "
                            "allocator's functions in %s, such as %s, which cannot be hooked. Link "
                            "the allocator without link-time optimization"),
                         search->name, (const char *) clones->pdata[0]));
  return TRUE;
}

/* Most symbols of a large program are of C++ or Rust, and only the operators among those matter. */
static GArray *
list_candidates (GbPlanFile *file)
{
  const GArray *functions = gb_plan_file_get_functions (file);
  GArray *candidates = g_array_new (FALSE, FALSE, sizeof (GbFunctionSymbol));

  for (guint i = 0; i < functions->len; i++)
    {
      const GbFunctionSymbol *symbol = &g_array_index (functions, GbFunctionSymbol, i);
      const char *name = symbol->name;

      if (name[0] != '_' || (name[1] != 'Z' && name[1] != 'R')
          || (name[1] == 'Z' && (name[2] == 'n' || name[2] == 'd')))
        g_array_append_val (candidates, *symbol);
    }
  return candidates;
}

static const GbFunctionSymbol *
find_prefixed (GbTargetSearch *search, const char *prefix, const char *stem)
{
  g_autofree char *name = g_strconcat (prefix, stem, NULL);

  return gb_plan_file_find_function (search->file, name);
}

static void
add_destroyer (GbTargetSearch *search, const GbFunctionSymbol *symbol, GbDestroyer destroyer,
               const GbFunctionSymbol *helper)
{
  if (symbol != NULL)
    g_array_append_vals (search->targets,
                         &(GbHookTarget){ *symbol,
                                          { GB_ROLE_DESTROY_HEAP, .number = destroyer },
                                          .helper = helper != NULL ? helper->address : 0 },
                         1);
}

/* With no prefix, this is any allocator that takes the place of glibc's. */
static gboolean
add_jemalloc (GbTargetSearch *search, const GArray *candidates, const char *prefix)
{
  const GbFunctionSymbol *translate;

  if (!add_allocator (search, candidates,
                      &(Family){ prefix, C | JE | (prefix[0] == '\0' ? EXTRA : 0) }, 1))
    return FALSE;
  add_destroyer (search, find_prefixed (search, prefix, "mallctl"), GB_DESTROYER_MALLCTL, NULL);
  if ((translate = find_prefixed (search, prefix, "mallctlnametomib")) != NULL)
    add_destroyer (search, find_prefixed (search, prefix, "mallctlbymib"),
                   GB_DESTROYER_MALLCTL_BY_MIB, translate);
  return TRUE;
}

/* jemalloc can be built with any prefix. */
static gboolean
add_prefixed_jemallocs (GbTargetSearch *search, const GArray *candidates)
{
  g_autoptr (GHashTable) prefixes = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  gboolean any = FALSE;
  GHashTableIter iter;
  gpointer prefix;

  g_hash_table_add (prefixes, g_strdup ("je_"));
  g_hash_table_add (prefixes, g_strdup ("_rjem_"));
  for (guint i = 0; i < candidates->len; i++)
    {
      const char *name = g_array_index (candidates, GbFunctionSymbol, i).name;

      if (g_str_has_suffix (name, "mallocx") && strlen (name) > strlen ("mallocx"))
        g_hash_table_add (prefixes, g_strndup (name, strlen (name) - strlen ("mallocx")));
    }
  g_hash_table_iter_init (&iter, prefixes);
  while (g_hash_table_iter_next (&iter, &prefix, NULL))
    any |= add_jemalloc (search, candidates, prefix);
  return any;
}

static gboolean
add_mimalloc (GbTargetSearch *search, const GArray *candidates)
{
  static const Family families[] = { { "mi_", C | EXTRA | MI },
                                     { "mi_heap_", MI_HEAP },
                                     { "mi_theap_", MI_HEAP } };
  const GbFunctionSymbol *visit;

  if (!add_allocator (search, candidates, families, G_N_ELEMENTS (families)))
    return FALSE;
  visit = gb_plan_file_find_function (search->file, "mi_heap_visit_blocks");
  add_destroyer (search, gb_plan_file_find_function (search->file, "mi_heap_destroy"),
                 visit != NULL ? GB_DESTROYER_MI_HEAP : GB_DESTROYER_MI_UNLISTED, visit);
  return TRUE;
}

static gboolean
calls_allocator (GbPlanFile *file, GbInstruction *it, gconstpointer data)
{
  const char *name = it->slot != 0 ? gb_plan_file_get_import (file, it->slot) : NULL;
  const Known *entry = name != NULL ? look_up (name, C) : NULL;

  return entry != NULL && entry->role <= GB_ROLE_ALLOCATE_INTO;
}

/* An operator that takes its blocks from malloc() is seen there.  That is surer too, since the
 * compiler may have inlined one of a pair of operators and not the other. */
static void
add_operators (GbTargetSearch *search, const GArray *candidates, gboolean has_allocator)
{
  const GbFunctionSymbol *plain = gb_plan_file_find_function (search->file, "_Znwm");

  if (has_allocator
      || (plain != NULL && gb_plan_file_can_be_patched (search->file)
          && !gb_instructions_reach (search->file, plain->address, calls_allocator, NULL)))
    add_allocator (search, candidates, &(Family){ "_Z", CXX }, 1);
}

typedef struct
{
  const GArray *targets;
  guint64 low;
  guint64 high;
} OwnCalls;

static void
note_own_call (guint64 next, guint64 target, gboolean is_call, gpointer data)
{
  OwnCalls *self = data;

  for (guint i = 0; is_call && i < self->targets->len; i++)
    if (g_array_index (self->targets, GbHookTarget, i).symbol.address == target
        && next - target + FARTHEST_OWN_CALL < 2 * FARTHEST_OWN_CALL)
      {
        self->low = MIN (self->low, next);
        self->high = MAX (self->high, next);
      }
}

/* The rest of glibc calls malloc() by its symbol, so only the heap's own code calls it directly. */
static void
add_glibc (GbTargetSearch *search, const GArray *candidates)
{
  OwnCalls calls = { search->targets, G_MAXUINT64 };
  guint64 low = G_MAXUINT64, high = 0;

  add_allocator (search, candidates, &(Family){ "", C }, 1);
  for (guint i = 0; i < search->targets->len; i++)
    {
      low = MIN (low, g_array_index (search->targets, GbHookTarget, i).symbol.address);
      high = MAX (high, g_array_index (search->targets, GbHookTarget, i).symbol.address + 1);
    }
  if (low < high && gb_plan_file_can_be_patched (search->file))
    gb_instructions_find_far_branches (search->file, low, high, note_own_call, &calls);
  for (guint i = 0; i < search->targets->len; i++)
    {
      GbHookTarget *target = &g_array_index (search->targets, GbHookTarget, i);

      target->is_innermost = target->signature.number == GB_OP_MALLOC;
      target->helper = MIN (calls.low, calls.high);
      target->helper_size = calls.high - target->helper + 1;
    }
}

static gboolean
enters_allocator (GbPlanFile *file, GbInstruction *it, gconstpointer data)
{
  const GbTargetSearch *search = data;
  const char *name = it->slot != 0 ? gb_plan_file_get_import (file, it->slot) : NULL;

  for (guint i = 0; i < search->targets->len; i++)
    {
      const GbHookTarget *target = &g_array_index (search->targets, GbHookTarget, i);

      if (target->signature.role < GB_ROLE_FREE
          && (it->target == target->symbol.address || g_strcmp0 (name, target->symbol.name) == 0))
        return TRUE;
    }
  return FALSE;
}

/* Only these three are known to get no block through a pointer to a function, as a layer does. */
static void
mark_innermost (GbTargetSearch *search)
{
  for (guint i = 0; i < search->targets->len && gb_plan_file_can_be_patched (search->file); i++)
    {
      GbHookTarget *target = &g_array_index (search->targets, GbHookTarget, i);
      const GbSignature *signature = &target->signature;
      const char *name = target->symbol.name;

      if (signature->role != GB_ROLE_ALLOCATE || signature->size != 0
          || signature->count != GB_NO_ARGUMENT
          || !(g_str_has_prefix (name, "tc_") || g_str_has_prefix (name, "mi_")
               || (g_str_has_suffix (name, "malloc") && find_prefixed (search, name, "x") != NULL))
          || gb_instructions_reach (search->file, target->symbol.address, enters_allocator, search))
        continue;
      for (guint j = 0; j < search->targets->len; j++)
        if (g_array_index (search->targets, GbHookTarget, j).symbol.address
            == target->symbol.address)
          g_array_index (search->targets, GbHookTarget, j).is_innermost = TRUE;
    }
}

/* Allocators are known by the start of their error messages.  Each is kept here in two parts, or
 * this very program would be taken for one. */
static const char *
find_nameless_allocator (GbPlanFile *file)
{
  static const struct
  {
    const char *name;
    const char *before;
    const char *after;
  } signs[] = {
    { "jemalloc", "<", ">: Error" },
    { "mimalloc", "", ": error: " },
    { "tcmalloc", "", ": allocation failed" },
  };
  gsize size = 0;
  const guint8 *data = gb_plan_file_get_constants (file, &size);

  /* Python has a mimalloc for its objects, and a way to turn it off. */
  if (data == NULL || !gb_plan_file_is_stripped (file) || !gb_plan_file_imports (file, "madvise")
      || gb_plan_file_find_function (file, "PyObject_Malloc") != NULL)
    return NULL;
  for (guint i = 0; i < G_N_ELEMENTS (signs); i++)
    {
      g_autofree char *sign = g_strconcat (signs[i].before, signs[i].name, signs[i].after, NULL);

      if (memmem (data, size, sign, strlen (sign)) != NULL)
        return signs[i].name;
    }
  return NULL;
}

/* With the C++ library linked in, nothing makes the linker export the allocator's operators. */
static gboolean
has_nameless_operators (GbPlanFile *file)
{
  g_autofree char *sign = g_strconcat ("St9bad", "_alloc", NULL);
  gsize size = 0;
  const guint8 *data = gb_plan_file_get_constants (file, &size);

  return memmem (data, size, sign, strlen (sign)) != NULL
         && gb_plan_file_find_function (file, "_Znwm") == NULL
         && !gb_plan_file_imports (file, "_Znwm");
}

static void
remark_on_unseen (GbTargetSearch *search, gboolean has_allocator)
{
  const char *nameless = find_nameless_allocator (search->file);
  gsize size;

  search->n_links |= nameless != NULL && !g_str_equal (nameless, "jemalloc");
  if (has_allocator && nameless != NULL && has_nameless_operators (search->file))
    gb_target_search_remark (
        search, GB_NOTICE_UNSEEN_HEAP,
        g_strdup_printf (
            _ ("Part of the heap may be missing: %s has %s linked in, and is stripped "
               "of the name of its operator new. Record a build that keeps its symbols"),
            search->name, nameless));
  else if (has_allocator && g_strcmp0 (nameless, "jemalloc") == 0
           && !g_str_has_prefix (search->name, "libjemalloc"))
    gb_bypasses_find_nameless_entries (search);
  else if (!has_allocator && nameless != NULL)
    gb_target_search_remark (
        search, GB_NOTICE_UNSEEN_HEAP,
        g_strdup_printf (_ ("The heap of %s was not recorded: it has %s linked in, and is stripped "
                            "of the names of its functions. Record a build that keeps its symbols"),
                         search->name, nameless));
  if (gb_plan_file_get_section (search->file, ".go.buildinfo", &size) != NULL)
    gb_target_search_remark (
        search, GB_NOTICE_UNSEEN_HEAP,
        g_strdup_printf (_ ("The Go heap of %s was not recorded, since Go has an allocator of its "
                            "own. Go's heap profiles show what is inside it"),
                         search->name));
}

void
gb_allocators_find (GbTargetSearch *search, gboolean is_glibc)
{
  g_autoptr (GArray) candidates = list_candidates (search->file);
  gboolean any, is_famous;

  if (is_glibc)
    {
      add_glibc (search, candidates);
      search->n_links = 2;
      return;
    }
  any = add_jemalloc (search, candidates, "");
  is_famous = any && gb_plan_file_find_function (search->file, "mallocx") != NULL;
  search->n_links = add_allocator (search, candidates, &(Family){ "tc_", C | TC }, 1)
                    | add_mimalloc (search, candidates);
  is_famous |= search->n_links > 0;
  is_famous |= add_prefixed_jemallocs (search, candidates);
  search->n_links |= add_allocator (search, candidates, &(Family){ "scalable_", C | TBB }, 1);
  any |= is_famous || search->n_links > 0;
  add_operators (search, candidates, any);
  search->has_famous = is_famous;
  if (is_famous)
    {
      gb_bypasses_find_slow_paths (search);
      mark_innermost (search);
    }
  else
    gb_bypasses_find_inlined (search, 0);
  remark_on_unseen (search, any);
}

void
gb_allocators_find_unless_named (GbTargetSearch *search)
{
  static const Family families[] = { { "rp", C | EXTRA | RP }, { "sn_", C | EXTRA | JE | SN } };
  g_autoptr (GArray) candidates = list_candidates (search->file);
  guint first = search->targets->len;
  /* Others use snmalloc's prefix too, and their arguments may mean anything. */
  guint n_families =
      1 + (gb_plan_file_find_function (search->file, "sn_malloc_usable_size") != NULL);

  for (guint i = 0; i < n_families; i++)
    if (!gb_target_search_has_named (search, families[i].prefix))
      search->n_links |= add_allocator (search, candidates, &families[i], 1);
  gb_bypasses_find_inlined (search, first);
}
