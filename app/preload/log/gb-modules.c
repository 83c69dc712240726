/* gb-modules.c: keeps the table of loaded files, and logs them.
 *
 * dl_iterate_phdr() is not used: its lock may be held by a thread that waits for us, or that did
 * not survive a fork.
 */
#include "preload/log/gb-modules.h"

#include "preload/base/gb-glibc.h"
#include "preload/base/gb-maps-file.h"
#include "preload/base/gb-startup.h"
#include "preload/base/gb-system.h"
#include "preload/log/gb-plans.h"
#include "preload/stream/gb-link.h"
#include "preload/unwind/gb-libunwind.h"
#include "preload/unwind/gb-readable.h"
#include "preload/unwind/gb-rules.h"

#include <limits.h>

#define MOST_MODULES 4096
#define PAGES_BEFORE_SYMBOLS 16

bool gb_modules_watched;

static GbLoadedModule modules[MOST_MODULES];
static size_t n_modules;
static size_t cursor;   /* searches start here, since they come in the order of the table */
static uint32_t in_use; /* by a thread that has no lock of the loader's */
static char executable[PATH_MAX], own_path[PATH_MAX];

GbLoadedModule *
gb_modules_get (size_t index)
{
  return index < gb_load (&n_modules) ? &modules[index] : NULL;
}

static bool
take_executable (const GbMapsLine *line, void *data)
{
  if ((uintptr_t) gb_startup.segments >= line->end)
    return true;
  memcpy (executable, line->path, strnlen (line->path, sizeof executable - 1));
  return false;
}

const char *
gb_modules_get_executable (uint8_t *scratch)
{
  if (executable[0] == '\0' && gb_startup.is_run_by_loader)
    gb_maps_file_read ((char *) scratch, take_executable, NULL);
  else if (executable[0] == '\0')
    gb_read_link ("/proc/self/exe", executable, sizeof executable);
  return executable[0] != '\0' ? executable : gb_startup.name;
}

const char *
gb_modules_get_own_path (void)
{
  if (own_path[0] == '\0')
    gb_modules_set_own_path (gb_glibc_get_own_map ()->l_name);
  return own_path;
}

void
gb_modules_set_own_path (const char *path)
{
  *(char *) mempcpy (own_path, path, strnlen (path, sizeof own_path - 1)) = '\0';
}

void
gb_modules_reset (void)
{
  n_modules = cursor = in_use = 0;
  gb_modules_watched = false;
}

static size_t
find_build_id (const GbLoadedModule *self, const uint8_t **id)
{
  for (const ElfW (Phdr) *it = self->segments; it < self->segments + self->n_segments; it++)
    {
      const uint8_t *at = (const uint8_t *) (self->map->l_addr + it->p_vaddr);
      const uint8_t *end = it->p_type == PT_NOTE ? at + it->p_memsz : at;
      size_t slack = it->p_align == 8 ? 7 : 3;

      while (at + sizeof (ElfW (Nhdr)) <= end)
        {
          const ElfW (Nhdr) *note = (const void *) at;

          *id = at + ((sizeof *note + note->n_namesz + slack) & ~slack);
          at = *id + ((note->n_descsz + slack) & ~slack);
          if (at <= end && note->n_type == NT_GNU_BUILD_ID && note->n_namesz == 4
              && memcmp (note + 1, "GNU", 4) == 0 && note->n_descsz <= 64)
            return note->n_descsz;
        }
    }
  *id = self->fingerprint;
  return 0;
}

static bool
is_header (uintptr_t address)
{
  return address != 0 && (gb_denied != 0 || gb_readable (address, 4096))
         && memcmp ((const void *) address, ELFMAG, SELFMAG) == 0;
}

/* Most modules start at their bias.  For one that is linked to start elsewhere, the way leads back
 * from its dynamic symbols, whose address the loader has relocated. */
static uintptr_t
guess_header (const struct link_map *map)
{
  uintptr_t at = 0;

  for (const ElfW (Dyn) *entry = map->l_ld; entry->d_tag != DT_NULL; entry++)
    if (entry->d_tag == DT_SYMTAB)
      at = entry->d_un.d_ptr & -4096ul;
  for (int i = 0; i < PAGES_BEFORE_SYMBOLS && gb_denied == 0 && at > map->l_addr; i++, at -= 4096)
    if (is_header (at))
      return at;
  return is_header (map->l_addr) ? map->l_addr : 0;
}

static void
find_segments (GbLoadedModule *self)
{
  struct dl_find_object object;
  const ElfW (Ehdr) * header;

  if (self->map->l_name[0] == '\0')
    {
      self->segments = gb_startup.segments;
      self->n_segments = gb_startup.n_segments;
      return;
    }
  /* The loader tells of a module before it can be found by address. */
  header = gb_glibc_find_object (self->dynamic, &object) ? object.dlfo_map_start
                                                         : (void *) guess_header (self->map);
  if (header != NULL && memcmp (header->e_ident, ELFMAG, SELFMAG) == 0
      && header->e_phoff + header->e_phnum * sizeof (ElfW (Phdr)) <= 4096)
    {
      self->segments = (const void *) ((const char *) header + header->e_phoff);
      self->n_segments = header->e_phnum;
    }
}

static void
find_extent (GbLoadedModule *self)
{
  struct dl_find_object object;

  self->start = self->dynamic;
  self->end = self->dynamic + 1;
  if (self->n_segments == 0 && gb_glibc_find_object (self->dynamic, &object))
    {
      self->start = (uintptr_t) object.dlfo_map_start;
      self->end = (uintptr_t) object.dlfo_map_end;
    }
  for (const ElfW (Phdr) *it = self->segments; it < self->segments + self->n_segments; it++)
    if (it->p_type == PT_LOAD)
      {
        self->start = GB_LEAST (self->start, self->map->l_addr + it->p_vaddr);
        self->end = GB_MOST (self->end, self->map->l_addr + it->p_vaddr + it->p_memsz);
      }
}

static void
log_module (GbRecordStream *stream, uint8_t *scratch, const GbLoadedModule *self)
{
  const char *name = self->map->l_name;
  const uint8_t *id;
  GbModuleRecord record = { self->map->l_addr, self->is_own, find_build_id (self, &id) };
  uint8_t *at;

  if (record.id_length == 0)
    record.id_length = self->fingerprint_length;
  at = mempcpy (mempcpy (scratch, &record, sizeof record), id, record.id_length);
  if (name[0] != '/' && strchr (name, '/') != NULL)
    {
      long length = gb_syscall (SYS_getcwd, (long) at, 3072);

      if (length > 0)
        at = mempcpy (at + length - 1, "/", 1);
    }
  at = mempcpy (at, name, strnlen (name, PATH_MAX));
  gb_stream_put_long (stream, GB_OP_MODULE, gb_stream_stamp (stream), self->start,
                      self->end - self->start, 0, scratch, at - scratch);
}

static void
log_remarks (GbRecordStream *stream, const GbHookPlan *plan, const char *name)
{
  const char *at = (const char *) (plan->sites + plan->n_sites);

  if (plan->id_length == 0)
    gb_stream_put_long (stream, GB_OP_NOTICE, stream->stamp, 0, GB_NOTICE_NOT_PLANNED, 0, name,
                        strnlen (name, PATH_MAX));
  for (const char *end = at + plan->remarks_size; at < end; at += strlen (at) + 1)
    gb_stream_put_long (stream, GB_OP_NOTICE, stream->stamp, 0, (uint8_t) at[0], 0, at + 1,
                        strnlen (at + 1, PATH_MAX));
}

static void
add (GbRecordStream *stream, uint8_t *scratch, const struct link_map *map, GbNewModuleFunc func)
{
  GbLoadedModule *self = &modules[n_modules];
  const char *name = map->l_name[0] != '\0' ? map->l_name : gb_modules_get_executable (scratch);
  const GbHookPlan *plan = NULL;
  GbHeldBuffer held = { 0 };
  const uint8_t *id;
  size_t id_length;

  *self = (GbLoadedModule){ map, .dynamic = (uintptr_t) map->l_ld, .is_seen = true };
  self->is_own = gb_in_libunwind || map == gb_glibc_get_own_map ();
  find_segments (self);
  find_extent (self);
  id_length = find_build_id (self, &id);
  if (!self->is_own && self->start != gb_startup.vdso)
    plan = gb_plan_get (&held, self->dynamic, name, id, id_length);
  if (plan != NULL && id_length == 0)
    {
      self->fingerprint_length = GB_LEAST (plan->id_length, GB_FINGERPRINT_ROOM);
      memcpy (self->fingerprint, plan->id, self->fingerprint_length);
    }
  log_module (stream, scratch, self);
  gb_store (&n_modules, n_modules + 1);
  if (plan != NULL)
    log_remarks (stream, plan, name);
  if (plan != NULL && func != NULL)
    func (stream, self, plan);
  else if (plan != NULL && plan->n_sites > 0)
    gb_stream_put_long (stream, GB_OP_NOTICE, stream->stamp, 0, GB_NOTICE_BOUND_BY_NAME,
                        GB_CAPTURE_HEAP | GB_CAPTURE_CUSTOM, name, strnlen (name, PATH_MAX));
  gb_petition_close (&held);
  gb_rules_forget (false);
}

static GbLoadedModule *
find (const struct link_map *map)
{
  for (size_t i = 0; i < n_modules; i++)
    {
      size_t place = (cursor + i) % n_modules;

      if (modules[place].dynamic == (uintptr_t) map->l_ld)
        {
          cursor = place;
          return &modules[place];
        }
    }
  return NULL;
}

static void
drop_unseen (void)
{
  size_t n_kept = 0;

  for (size_t i = 0; i < n_modules; i++)
    if (modules[i].is_seen && n_kept++ != i)
      modules[n_kept - 1] = modules[i];
    else if (!modules[i].is_seen && modules[i].island != 0)
      gb_syscall (SYS_munmap, modules[i].island, modules[i].island_size);
  if (n_kept < n_modules)
    gb_rules_forget (true);
  gb_store (&n_modules, n_kept);
}

/* The list of the first namespace, which leads to the others. */
static const struct r_debug_extended *
find_lists (const struct link_map *first)
{
  for (const ElfW (Dyn) *entry = first->l_ld; entry != NULL && entry->d_tag != DT_NULL; entry++)
    if (entry->d_tag == DT_DEBUG)
      return (const void *) entry->d_un.d_ptr;
  return NULL;
}

void
gb_modules_refresh (GbRecordStream *stream, uint8_t *scratch, GbNewModuleFunc func)
{
  const struct link_map *map = gb_glibc_get_own_map ();
  const struct r_debug_extended *list;

  while (map->l_prev != NULL)
    map = map->l_prev;
  list = find_lists (map);
  for (size_t i = 0; i < n_modules; i++)
    modules[i].is_seen = false;
  do
    {
      for (; map != NULL; map = map->l_next)
        {
          GbLoadedModule *known = find (map);

          if (known != NULL)
            known->is_seen = true;
          else if (map->l_ld != NULL && n_modules < MOST_MODULES)
            add (stream, scratch, map, func);
        }
      list = list != NULL && list->base.r_version >= 2 ? list->r_next : NULL;
      map = list != NULL ? list->base.r_map : NULL;
    }
  while (list != NULL);
  drop_unseen ();
}

void
gb_modules_note (GbRecordStream *stream, uint8_t *scratch, uintptr_t address)
{
  struct dl_find_object object;

  if (address - modules[cursor].start < modules[cursor].end - modules[cursor].start
      && cursor < n_modules)
    return;
  if (!gb_glibc_find_object (address, &object) || !gb_swap_if (&in_use, 0, 1))
    return;
  if (find (object.dlfo_link_map) == NULL && n_modules < MOST_MODULES)
    add (stream, scratch, object.dlfo_link_map, NULL);
  gb_store (&in_use, 0);
}

void
gb_modules_sweep (void)
{
  while (!gb_swap_if (&in_use, 0, 1))
    if (!gb_link_wait (&in_use, 1))
      return;
  for (size_t i = 0; i < n_modules; i++)
    {
      struct dl_find_object object;

      modules[i].is_seen = gb_glibc_find_object (modules[i].dynamic, &object)
                           && object.dlfo_link_map == modules[i].map;
    }
  drop_unseen ();
  gb_store (&in_use, 0);
}

void
gb_modules_log_all (GbRecordStream *stream, uint8_t *scratch)
{
  struct dl_find_object object;

  in_use = 0;
  for (size_t i = 0; i < n_modules; i++)
    {
      /* The parent may have forked while another of its threads was unloading this one. */
      if (gb_glibc_find_object (modules[i].dynamic, &object))
        log_module (stream, scratch, &modules[i]);
      gb_stream_put_own (stream, (void *) modules[i].island, modules[i].island_size);
    }
}
