/* gb-patch.c: puts a jump at a function's entry.  It leads to a berth in the module's island, which
 * holds the hook, a stub that passes it to the handler, and the instructions that were replaced. */
#include "preload/hooks/gb-patch.h"

#include "preload/base/gb-startup.h"
#include "preload/base/gb-system.h"
#include "preload/hooks/gb-shortcuts.h"
#include "preload/unwind/gb-readable.h"

#include <sys/mman.h>

static GbPatchNote notes[GB_MAX_PATCHES];
static size_t n_notes;
static bool is_deferring;

void
gb_patch_defer (bool defers)
{
  is_deferring = defers;
  for (size_t i = 0; defers && i < n_notes; i++)
    notes[i].is_wanted = false;
}

const GbPatchNote *
gb_patch_list_notes (uint64_t *n)
{
  *n = n_notes;
  return notes;
}

#ifdef __x86_64__

#define REACH ((uintptr_t) 0x7f000000)
#define CODE (PROT_READ | PROT_EXEC)

typedef struct
{
  _Alignas(64) uint8_t stub[16 + GB_LONGEST_SHORTCUT]; /* a shortcut lies at its end */
  uint8_t code[sizeof ((GbDetour *) NULL)->code];
  uintptr_t target; /* of the stub's jump */
  uintptr_t hook_address;
  GbHook hook;
  size_t entry; /* in the stub */
} Berth;

static bool
try_island (GbLoadedModule *module, uintptr_t hint, size_t size)
{
  uintptr_t start = gb_syscall (SYS_mmap, hint, size, CODE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

  if (gb_failed (start))
    return false;
  if (GB_MOST (start + size, module->end) - GB_LEAST (start, module->start) > REACH)
    {
      gb_syscall (SYS_munmap, start, size);
      return false;
    }
  module->island = start;
  module->island_size = size;
  return true;
}

/* Maps the module's island within a jump of its code.  It may fail. */
static void
map_island (GbLoadedModule *module, size_t n_sites)
{
  size_t size = (n_sites * sizeof (Berth) + 4095) & ~(size_t) 4095;
  uintptr_t start = module->start & -gb_startup.page_size;

  /* Never above the module: a program's break grows there. */
  if (try_island (module, 0, size))
    return;
  for (uintptr_t gap = size; gap < REACH && gap + 65536 <= start; gap += (gap / 2 + 4095) & -4096ul)
    if (try_island (module, start - gap, size))
      return;
}

/* Appends an instruction that ends with the distance to @target, to the stub that is for @berth. */
static uint8_t *
put_relative (Berth *self, uintptr_t berth, uint8_t *at, const char *opcode, uintptr_t target)
{
  int32_t distance;

  at = mempcpy (at, opcode, strlen (opcode));
  distance = target - (berth + (at + 4 - self->stub));
  return mempcpy (at, &distance, 4);
}

static void
write_stub (Berth *self, uintptr_t berth, const GbHookSite *site, uintptr_t function)
{
  uint8_t *at = self->stub;

  self->hook_address = berth + offsetof (Berth, hook);
  if (site->signature.role == GB_ROLE_LOADER_CALL)
    {
      at = put_relative (self, berth, at, "\x4c\x8d\x1d", self->hook_address); /* lea to r11 */
      at = put_relative (self, berth, at, "\x48\x8d\x0d", function + site->detour.n_replaced);
      self->target = (uintptr_t) gb_thunk_for_system_call;
    }
  else if (self->hook.stand_in != NULL && site->detour.clobbers_all
           && !gb_signature_may_have_six (&site->signature))
    {
      at = put_relative (self, berth, at, "\x4c\x8d\x0d", self->hook_address); /* lea to r9 */
      self->target = (uintptr_t) self->hook.stand_in;
    }
  else
    {
      at = put_relative (self, berth, at, "\xff\x35", berth + offsetof (Berth, hook_address));
      self->target = (uintptr_t) gb_thunk_keeping_registers;
    }
  if (self->target - berth + REACH < 2 * REACH)
    put_relative (self, berth, at, "\xe9", self->target);
  else
    put_relative (self, berth, at, "\xff\x25", berth + offsetof (Berth, target));
  self->entry = gb_shortcut_write (site, self->stub, self->code) - self->stub;
}

static bool
move_code (Berth *self, const GbDetour *detour, intptr_t shift)
{
  memcpy (self->code, detour->code, sizeof self->code);
  for (size_t i = 0; i < detour->n_fixups && i < sizeof detour->fixups; i++)
    {
      uint8_t *place = self->code + GB_LEAST (detour->fixups[i], sizeof self->code - 4);
      int32_t distance;

      memcpy (&distance, place, 4);
      if (__builtin_add_overflow (distance, shift, &distance))
        return false;
      memcpy (place, &distance, 4);
    }
  return true;
}

static bool
fill_berth (Berth *self, uintptr_t berth, const GbHookSite *site, const GbHook *hook)
{
  memset (self, 0, sizeof *self);
  memcpy (&self->hook, hook, sizeof *hook);
  self->hook.original = berth + offsetof (Berth, code);
  write_stub (self, berth, site, hook->original);
  return move_code (self, &site->detour, hook->original - self->hook.original);
}

/* The function's, or a new one, or NULL. */
static GbPatchNote *
find_note (uintptr_t function)
{
  for (size_t i = 0; i < n_notes; i++)
    if (notes[i].function == function)
      return &notes[i];
  return n_notes < GB_MAX_PATCHES ? &notes[n_notes] : NULL;
}

/* An earlier recording's berth is never changed, since a thread may still be in it. */
static uintptr_t
reuse_berth (const GbPatchNote *note, const GbHookSite *site, const GbHook *hook)
{
  uintptr_t berth = note->code - offsetof (Berth, code);
  Berth self;

  return note->code != 0 && gb_readable (berth, sizeof self)
                 && fill_berth (&self, berth, site, hook)
                 && memcmp ((const uint8_t *) &self, (const void *) berth, sizeof self) == 0
             ? berth
             : 0;
}

static uintptr_t
make_berth (GbCodeWriter *writer, GbLoadedModule *module, const GbHookPlan *plan, size_t index,
            const GbHook *hook)
{
  uintptr_t berth;
  Berth self;

  if (module->island == 0)
    map_island (module, plan->n_sites);
  berth = module->island + index * sizeof self;
  return module->island != 0 && fill_berth (&self, berth, &plan->sites[index], hook)
                 && gb_code_writer_write (writer, berth, &self, sizeof self, CODE)
             ? berth
             : 0;
}

bool
gb_patch_apply (GbCodeWriter *writer, GbLoadedModule *module, const GbHookPlan *plan, size_t index,
                const GbHook *hook)
{
  const GbDetour *detour = &plan->sites[index].detour;
  GbPatchNote made = { hook->original, .jump = { 0xe9 }, .is_wanted = true };
  GbPatchNote *note = find_note (made.function);
  uintptr_t berth = 0;
  int32_t distance;

  /* A debugger or another tool may have been here first. */
  if (detour->n_replaced < GB_JUMP_SIZE || detour->n_replaced > sizeof detour->replaced
      || memcmp ((const void *) made.function, detour->replaced, detour->n_replaced) != 0
      || (is_deferring && note == NULL))
    return false;
  if (is_deferring)
    berth = reuse_berth (note, &plan->sites[index], hook);
  if (berth == 0 && (berth = make_berth (writer, module, plan, index, hook)) == 0)
    return false;
  distance = berth + ((const Berth *) berth)->entry - (made.function + GB_JUMP_SIZE);
  made.code = berth + offsetof (Berth, code);
  memcpy (made.jump + 1, &distance, 4);
  memcpy (made.original, detour->replaced, GB_JUMP_SIZE);
  memcpy (made.moved, detour->moved, GB_JUMP_SIZE);
  if (note != NULL)
    {
      *note = made;
      n_notes += note == &notes[n_notes];
    }
  return is_deferring
         || gb_code_writer_write (writer, made.function, made.jump, GB_JUMP_SIZE, CODE);
}

#else

bool
gb_patch_apply (GbCodeWriter *writer, GbLoadedModule *module, const GbHookPlan *plan, size_t index,
                const GbHook *hook)
{
  return false;
}

#endif
