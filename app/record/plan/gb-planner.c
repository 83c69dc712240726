/* gb-planner.c: makes a module's plan from its file. */
#include "record/plan/gb-planner.h"

#include "base/gb-path.h"
#include "capture/gb-capture-records.h"
#include "record/plan/gb-allocators.h"
#include "record/plan/gb-bypasses.h"
#include "record/plan/gb-detours.h"
#include "record/plan/gb-glibc-functions.h"
#include "record/plan/gb-indirect.h"
#include "record/plan/gb-module-file.h"
#include "record/plan/gb-named-allocators.h"
#include "record/plan/gb-strangers.h"
#include "record/snapshot/gb-mapping.h"

#define MOST_REMARKS 8192 /* bytes */
#define MOST_SITES ((GB_ANSWER_ROOM - sizeof (GbHookPlan) - MOST_REMARKS) / sizeof (GbHookSite))

struct GbPlanner
{
  GbNamedAllocators *named;
  GbBinaries *binaries;
  GHashTable *cached; /* the build ids in the control block, as GBytes */
  gsize room_used;    /* words of its plans */
};

GbPlanner *
gb_planner_new (const GbRecordOptions *options, GError **error)
{
  GbNamedAllocators *named = gb_named_allocators_new (options->allocators, error);
  GbPlanner *self = named != NULL ? g_new0 (GbPlanner, 1) : NULL;

  if (self == NULL)
    return NULL;
  self->named = named;
  self->binaries = options->binaries;
  self->cached =
      g_hash_table_new_full (g_bytes_hash, g_bytes_equal, (GDestroyNotify) g_bytes_unref, NULL);
  return self;
}

void
gb_planner_free (GbPlanner *self)
{
  if (self == NULL)
    return;
  gb_named_allocators_free (self->named);
  g_hash_table_unref (self->cached);
  g_free (self);
}

GStrv
gb_planner_dup_missing (GbPlanner *self)
{
  return gb_named_allocators_dup_missing (self->named);
}

static void
search_file (GbPlanner *self, GbTargetSearch *search, guint32 flags)
{
  gboolean is_glibc;

  if (gb_loader_functions_find (search))
    return;
  is_glibc =
      gb_glibc_functions_find (search, flags & (GB_CAPTURE_LIBUNWIND | GB_CAPTURE_CHECK_STACKS));
  if (flags & GB_CAPTURE_HEAP)
    gb_allocators_find (search, is_glibc);
  if (flags & GB_CAPTURE_CUSTOM)
    gb_named_allocators_find (self->named, search);
  if ((flags & GB_CAPTURE_HEAP) && !is_glibc)
    {
      gb_allocators_find_unless_named (search);
      gb_bypasses_find_rust_allocator (search);
      gb_strangers_find (search);
    }
  gb_indirect_resolve (search);
}

static int
compare_targets (gconstpointer a, gconstpointer b)
{
  const GbHookTarget *x = a, *y = b;

  if (x->symbol.address != y->symbol.address)
    return x->symbol.address < y->symbol.address ? -1 : 1;
  return (x->rank > y->rank) - (x->rank < y->rank);
}

static const GbHookTarget *
find_target (const GArray *targets, guint64 address)
{
  for (guint i = 0; address != 0 && i < targets->len; i++)
    if (g_array_index (targets, GbHookTarget, i).symbol.address == address)
      return &g_array_index (targets, GbHookTarget, i);
  return NULL;
}

/* Keeps one for each address, and none that only jumps to another of its kind. */
static GArray *
list_distinct (const GbTargetSearch *search, gboolean patches)
{
  GArray *distinct = g_array_new (FALSE, FALSE, sizeof (GbHookTarget));

  g_array_sort (search->targets, compare_targets);
  for (guint i = 0; i < search->targets->len; i++)
    {
      const GbHookTarget *target = &g_array_index (search->targets, GbHookTarget, i);
      const GbHookTarget *next = find_target (
          search->targets, gb_detours_find_forwarding (search->file, target->symbol.address));

      if ((i == 0 || target[-1].symbol.address != target->symbol.address)
          && (!patches || next == NULL || next == target
              || target->signature.role >= GB_ROLE_DESTROY_HEAP
              || next->signature.role != target->signature.role))
        g_array_append_vals (distinct, target, 1);
    }
  return distinct;
}

static gboolean
is_sanitizer (GbPlanFile *file)
{
  return gb_plan_file_find_function (file, "__sanitizer_set_report_path") != NULL;
}

static GByteArray *
make_plan (GbPlanner *self, GbPlanFile *file, const char *name, guint32 flags)
{
  g_autoptr (GArray) found = g_array_new (FALSE, FALSE, sizeof (GbHookTarget));
  g_autoptr (GString) remarks = g_string_new (NULL);
  g_autoptr (GArray) targets = NULL;
  GbTargetSearch search = { file, gb_base_name (name), found, remarks };
  GByteArray *bytes = g_byte_array_new ();
  GbHookPlan *plan;
  guint n;

  search_file (self, &search, flags);
  if ((flags & GB_CAPTURE_COMMIT) && is_sanitizer (file)
      && gb_plan_file_find_function (file, "__sanitizer_get_allocated_size") != NULL)
    gb_target_search_remark (&search, GB_NOTICE_SANITIZER, g_strdup (search.name));
  targets = list_distinct (&search, !(flags & GB_CAPTURE_NO_PATCHES));
  n = MIN (targets->len, MOST_SITES);
  while (remarks->len > MOST_REMARKS)
    g_string_truncate (remarks,
                       (char *) memrchr (remarks->str, 0, remarks->len - 1) + 1 - remarks->str);
  g_byte_array_set_size (bytes, sizeof *plan + n * sizeof (GbHookSite));
  plan = memset (bytes->data, 0, bytes->len);
  plan->n_sites = n;
  plan->remarks_size = remarks->len;
  plan->n_symbols = gb_plan_file_count_dynamic_symbols (file);
  plan->is_sanitizer = is_sanitizer (file);
  for (guint i = 0; i < n; i++)
    {
      const GbHookTarget *target = &g_array_index (targets, GbHookTarget, i);

      plan->sites[i] = (GbHookSite){ target->symbol.address, target->signature, target->helper,
                                     target->helper_size };
      plan->sites[i].is_innermost = target->is_innermost;
      if ((flags & GB_CAPTURE_SCAN) && target->signature.role <= GB_ROLE_ALLOCATE_INTO
          && target->signature.number != GB_OP_CALLOC)
        plan->sites[i].n_links = search.n_links;
      g_strlcpy (plan->sites[i].name, target->name ?: "", sizeof plan->sites[i].name);
    }
  gb_detours_plan (file, (const GbHookTarget *) targets->data, plan->sites, n);
  return g_byte_array_append (bytes, (const guint8 *) remarks->str, remarks->len);
}

static void
cache (GbPlanner *self, GbControl *control, const GByteArray *bytes)
{
  const GbHookPlan *plan = (const GbHookPlan *) bytes->data;
  gsize words = (bytes->len + 7) / 8;
  guint first = gb_plan_first_slot (plan->id, plan->id_length);

  if (words > G_N_ELEMENTS (control->plans) - self->room_used
      || g_hash_table_size (self->cached) >= GB_PLAN_SLOTS * 3 / 4
      || !g_hash_table_add (self->cached, g_bytes_new (plan->id, plan->id_length)))
    return;
  memcpy (control->plans + self->room_used, plan, bytes->len);
  for (guint i = 0; i < GB_PLAN_SLOTS; i++)
    if (gb_swap_if (&control->plan_slots[(first + i) % GB_PLAN_SLOTS], 0, self->room_used + 1))
      break;
  self->room_used += words;
}

/* Closes @module. */
static GByteArray *
plan_module (GbPlanner *self, GbControl *control, GbModuleFile *module, const char *name)
{
  GByteArray *bytes = make_plan (self, module->file, name, control->header.flags);
  GbHookPlan *plan = (GbHookPlan *) bytes->data;
  const guint8 *id;

  plan->id_length = gb_binaries_keep (self->binaries, module->fd, name, module->root, plan->id);
  if (plan->id_length > 0 && plan->id_length == gb_plan_file_get_build_id (module->file, &id))
    cache (self, control, bytes);
  gb_module_file_close (module);
  return bytes;
}

void
gb_planner_answer (GbPlanner *self, GbControl *control, GbPetition *petition)
{
  g_autofree char *name = g_strndup (petition->text, sizeof petition->text);
  gsize id_length = MIN (gb_load (&petition->id_length), sizeof petition->id);
  g_autoptr (GByteArray) bytes = NULL;
  GbModuleFile module;

  memset (petition->answer, 0, sizeof (GbHookPlan));
  if (!gb_module_file_open (&module, petition->header.pid, name, petition->address, petition->id,
                            id_length))
    return;
  bytes = plan_module (self, control, &module, name);
  memcpy (petition->answer, bytes->data, bytes->len);
}

void
gb_planner_prepare (GbPlanner *self, GbControl *control, GPid pid, const GArray *mappings)
{
  for (guint i = 0; i < mappings->len; i++)
    {
      const GbMapping *mapping = &g_array_index (mappings, GbMapping, i);
      GbModuleFile module;

      if (mapping->permissions[2] == 'x' && mapping->name[0] == '/'
          && (i == 0 || mapping[-1].permissions[2] != 'x' || mapping[-1].inode != mapping->inode)
          && gb_module_file_open (&module, pid, mapping->name, mapping->begin, NULL, 0))
        g_byte_array_unref (plan_module (self, control, &module, mapping->name));
    }
}
