/* gb-plans.h: gets a module's plan, from the shared cache or else from the launcher. */
#pragma once

#include "capture/gb-hook-plan.h"
#include "preload/stream/gb-buffers.h"

#pragma GCC visibility push(hidden)

/* For the module that holds @address.  NULL if the recording has ended.  The plan is valid until
 * gb_petition_close() on @held, which starts out empty. */
const GbHookPlan *gb_plan_get (GbHeldBuffer *held, uintptr_t address, const char *name,
                               const uint8_t *id, size_t id_length);

#pragma GCC visibility pop
