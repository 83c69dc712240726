/* gb-shortcuts.h: x86-64 code that lets a call which is no sample run on, with no jump to a hook.
 */
#pragma once

#include "capture/gb-hook-plan.h"
#include "preload/base/gb-base.h"

#pragma GCC visibility push(hidden)

#define GB_LONGEST_SHORTCUT 48

/* Writes code that stops at @end, and jumps back to @hooked for a call that needs the hook. Returns
 * its start, which is @hooked if the site has no shortcut.  It can be moved together with both. */
uint8_t *gb_shortcut_write (const GbHookSite *site, uint8_t *hooked, uint8_t *end);

#pragma GCC visibility pop
