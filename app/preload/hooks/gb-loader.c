/* gb-loader.c: gives each site of a plan its handler, and patches it or else binds it by name. */
#include "preload/hooks/gb-loader.h"

#include "preload/base/gb-glibc.h"
#include "preload/base/gb-startup.h"
#include "preload/hooks/gb-bind.h"
#include "preload/hooks/gb-commit.h"
#include "preload/hooks/gb-custom.h"
#include "preload/hooks/gb-endings.h"
#include "preload/hooks/gb-heap.h"
#include "preload/hooks/gb-patch.h"
#include "preload/hooks/gb-system-calls.h"
#include "preload/hooks/gb-tasks.h"
#include "preload/hooks/gb-unseen.h"
#include "preload/log/gb-process.h"
#include "preload/unwind/gb-libunwind.h"

/* What became of one module's sites. */
typedef struct
{
  bool heap_by_name;
  bool heap_missed;
  bool custom_missed;
  bool glibc_unpatched;
} Outcome;

static bool is_glibc_patched = true;
static bool has_sanitizer;

static bool
handle_loader_news (GbHookedCall *call)
{
  bool in_libunwind = gb_in_libunwind;
  GbThreadLog *log;

  /* The modules that come with libunwind are logged too, as the recorder's. */
  gb_in_libunwind = false;
  log = gb_wanted () != 0 ? gb_thread_log_enter () : NULL;
  gb_in_libunwind = in_libunwind;
  if (log != NULL)
    {
      gb_loader_hook_modules (log);
      gb_thread_log_leave (log);
    }
  return false;
}

static bool
handle_dlclose (GbHookedCall *call)
{
  if (gb_modules_watched)
    return false;
  gb_call_original (call, 0);
  if (gb_wanted () != 0)
    gb_modules_sweep ();
  return true;
}

static bool
handle_start_main (GbHookedCall *call)
{
  GbThreadLog *log = gb_wanted () != 0 ? gb_thread_log_enter () : NULL;
  bool loaded = log == NULL || gb_libunwind_load ();

  if (log != NULL)
    gb_thread_log_leave (log);
  if (!loaded)
    gb_log_text (GB_OP_NOTICE, GB_NOTICE_NO_LIBUNWIND, 0, NULL);
  return false;
}

static GbHookHandler
choose_handler (GbHookRole role)
{
  switch (role)
    {
    case GB_ROLE_DESTROY_HEAP:
      return gb_unseen_handle_destroy;
    case GB_ROLE_STRANGER:
      return gb_unseen_handle_stranger;
    case GB_ROLE_CUSTOM_ALLOCATE:
    case GB_ROLE_CUSTOM_FREE:
    case GB_ROLE_CUSTOM_REALLOCATE:
      return gb_custom_handle;
    case GB_ROLE_SYSTEM_CALL:
    case GB_ROLE_ANY_SYSTEM_CALL:
    case GB_ROLE_FEXECVE:
    case GB_ROLE_LOADER_CALL:
      return gb_system_calls_handle;
    case GB_ROLE_FORK:
      return gb_tasks_handle_fork;
    case GB_ROLE_EXIT:
      return gb_endings_handle_exit;
    case GB_ROLE_NAME_THREAD:
      return gb_tasks_handle_naming;
    case GB_ROLE_DLCLOSE:
      return handle_dlclose;
    case GB_ROLE_START_MAIN:
      return handle_start_main;
    case GB_ROLE_LOADER_NEWS:
    case GB_ROLE_LOADER_TELLS:
      return handle_loader_news;
    default:
      return gb_heap_handle;
    }
}

static GbHook
make_hook (const GbLoadedModule *module, const GbHookSite *site)
{
  uintptr_t bias = module->map->l_addr;
  GbHook hook = { .handle = choose_handler (site->signature.role),
                  .original = bias + site->offset,
                  .stand_in = gb_heap_choose_stand_in (site),
                  .helper = bias + site->helper,
                  .helper_size = site->helper_size,
                  .signature = site->signature,
                  .n_links = site->n_links };

  memcpy (hook.name, site->name, sizeof hook.name - 1);
  return hook;
}

static void
bind_instead (GbCodeWriter *writer, const GbLoadedModule *module, const GbHookPlan *plan,
              const GbHook *hook, Outcome *outcome)
{
  GbHookRole role = hook->signature.role;
  /* A binding could not be undone. */
  size_t n_symbols = gb_link.flags & GB_CAPTURE_ATTACHED ? 0 : plan->n_symbols;

  if (role <= GB_ROLE_DESTROY_HEAP)
    {
      /* A program calls its own functions by no name. */
      outcome->heap_by_name = true;
      outcome->heap_missed |=
          !gb_bind (writer, module, n_symbols, hook) || module->map->l_name[0] == '\0';
    }
  else if (role == GB_ROLE_STRANGER)
    gb_bind (writer, module, n_symbols, hook);
  else if (role <= GB_ROLE_CUSTOM_REALLOCATE)
    outcome->custom_missed = true;
  else
    {
      outcome->glibc_unpatched = true;
      if (role < GB_ROLE_LOADER_NEWS)
        gb_bind (writer, module, n_symbols, hook);
    }
}

static void
log_outcome (GbRecordStream *stream, const GbLoadedModule *module, const Outcome *outcome)
{
  const char *name = module->map->l_name[0] != '\0' ? module->map->l_name : gb_startup.name;
  uint32_t missed = (outcome->heap_missed ? GB_CAPTURE_HEAP : 0)
                    | (outcome->custom_missed ? GB_CAPTURE_CUSTOM : 0);

  gb_stream_put_own (stream, (void *) module->island, module->island_size);
  if (outcome->heap_by_name || missed != 0)
    gb_stream_put_long (stream, GB_OP_NOTICE, stream->stamp, 0, GB_NOTICE_BOUND_BY_NAME, missed,
                        name, strnlen (name, 4096));
  if (outcome->glibc_unpatched && is_glibc_patched && (gb_link.flags & GB_CAPTURE_COMMIT))
    gb_stream_put_long (stream, GB_OP_NOTICE, stream->stamp, 0, GB_NOTICE_NOT_PATCHED, 0, NULL, 0);
  is_glibc_patched &= !outcome->glibc_unpatched;
}

/* A debugger keeps a breakpoint in the loader's function, so then its callers are patched. */
static bool
watch_loader (GbCodeWriter *writer, GbLoadedModule *module, const GbHookPlan *plan, size_t index)
{
  GbHook hook = make_hook (module, &plan->sites[index]);
  bool has_callers = false;

  if (gb_patch_apply (writer, module, plan, index, &hook))
    return true;
  for (size_t i = 0; i < plan->n_sites; i++)
    if (plan->sites[i].signature.role == GB_ROLE_LOADER_TELLS)
      {
        hook = make_hook (module, &plan->sites[i]);
        if (!gb_patch_apply (writer, module, plan, i, &hook))
          return false;
        has_callers = true;
      }
  return has_callers;
}

static void
hook_module (GbRecordStream *stream, GbLoadedModule *module, const GbHookPlan *plan)
{
  Outcome outcome = { 0 };
  GbCodeWriter writer;

  has_sanitizer |= plan->is_sanitizer;
  if (plan->n_sites == 0)
    return;
  writer = gb_code_writer_open ();
  for (size_t i = 0; i < plan->n_sites; i++)
    {
      const GbHookSite *site = &plan->sites[i];
      GbHookRole role = site->signature.role;
      GbHook hook = make_hook (module, site);

      if (hook.original - module->start >= module->end - module->start
          || role == GB_ROLE_LOADER_TELLS)
        continue;
      if (role == GB_ROLE_CLOCK)
        gb_glibc_clock = gb_glibc_clock ?: (__typeof__ (gb_glibc_clock)) hook.original;
      else if ((gb_link.flags & GB_CAPTURE_NO_PATCHES)
               || !(role == GB_ROLE_LOADER_NEWS ? watch_loader (&writer, module, plan, i)
                                                : gb_patch_apply (&writer, module, plan, i, &hook)))
        bind_instead (&writer, module, plan, &hook, &outcome);
      else if (role == GB_ROLE_LOADER_NEWS)
        gb_modules_watched = true;
    }
  gb_code_writer_close (&writer);
  log_outcome (stream, module, &outcome);
}

void
gb_loader_hook_modules (GbThreadLog *log)
{
  gb_modules_refresh (&log->stream, log->scratch, hook_module);
  gb_bind_finish ();
  /* A sanitizer maps its memory with instructions of its own. */
  gb_mappings_whole = is_glibc_patched && gb_modules_watched && !has_sanitizer;
}

void
gb_loader_reset (void)
{
  gb_modules_reset ();
  is_glibc_patched = true;
}

bool
gb_loader_has_patched_glibc (void)
{
  return is_glibc_patched;
}

bool
gb_loader_has_met_sanitizer (void)
{
  return has_sanitizer;
}
