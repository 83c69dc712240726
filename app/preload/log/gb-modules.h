/* gb-modules.h: the table of loaded files.  Each is logged before a stack passes through it. */
#pragma once

#include "capture/gb-hook-plan.h"
#include "preload/stream/gb-stream.h"

#include <link.h>

#pragma GCC visibility push(hidden)

#define GB_FINGERPRINT_ROOM 24

typedef struct
{
  const struct link_map *map;
  const ElfW (Phdr) * segments;
  uintptr_t dynamic; /* tells it from every other that is loaded */
  uintptr_t start;
  uintptr_t end;
  uintptr_t island; /* the code that hooks it, which is unmapped with it; or 0 */
  uint32_t island_size;
  uint16_t n_segments;
  bool is_own;
  bool is_seen;
  uint8_t fingerprint_length; /* for one with no build id */
  uint8_t fingerprint[GB_FINGERPRINT_ROOM];
} GbLoadedModule;

typedef void (*GbNewModuleFunc) (GbRecordStream *stream, GbLoadedModule *module,
                                 const GbHookPlan *plan);

/* Whether the loader tells of its changes.  If not, modules are found as stacks lead to them. */
extern bool gb_modules_watched;

/* Each of these borrows @scratch, of GB_PAYLOAD_LIMIT bytes. */

/* Brings the table up to the loader's lists, calling @func for each new module.  Only for when the
 * loader cannot be changing them. */
void gb_modules_refresh (GbRecordStream *stream, uint8_t *scratch, GbNewModuleFunc func);

/* Adds the module at @address, if there is one and it is new. */
void gb_modules_note (GbRecordStream *stream, uint8_t *scratch, uintptr_t address);

/* For a new child. */
void gb_modules_log_all (GbRecordStream *stream, uint8_t *scratch);

/* Drops the modules that have gone, when nobody tells of that. */
void gb_modules_sweep (void);

/* NULL past the last. */
GbLoadedModule *gb_modules_get (size_t index);

/* The program's file, even if the loader was run with it as an argument. */
const char *gb_modules_get_executable (uint8_t *scratch);

/* The path of this library, as LD_PRELOAD gave it. */
const char *gb_modules_get_own_path (void);
void gb_modules_set_own_path (const char *path);

/* For a new recording in the same process: empties the table, and leaves the islands mapped. */
void gb_modules_reset (void);

#pragma GCC visibility pop
