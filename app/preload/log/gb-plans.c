/* gb-plans.c: looks a build id up in the control block, or asks. */
#include "preload/log/gb-plans.h"

#include "preload/stream/gb-link.h"

static const GbHookPlan *
find_cached (const uint8_t *id, size_t length)
{
  GbControl *control = gb_link.control;
  unsigned first = gb_plan_first_slot (id, length);

  for (unsigned i = 0; length > 0 && i < GB_PLAN_SLOTS; i++)
    {
      uint32_t slot = gb_load (&control->plan_slots[(first + i) % GB_PLAN_SLOTS]);
      const GbHookPlan *plan;

      if (slot == 0 || slot > GB_COUNT (control->plans))
        break;
      plan = (const GbHookPlan *) &control->plans[slot - 1];
      if (plan->id_length == length && memcmp (plan->id, id, length) == 0)
        return plan;
    }
  return NULL;
}

const GbHookPlan *
gb_plan_get (GbHeldBuffer *held, uintptr_t address, const char *name, const uint8_t *id,
             size_t id_length)
{
  const GbHookPlan *plan = find_cached (id, id_length);
  GbPetition *petition;

  if (plan != NULL || (petition = gb_petition_open (held, GB_PETITION_PLAN, name)) == NULL)
    return plan;
  petition->address = address;
  petition->id_length = id_length;
  memcpy (petition->id, id, id_length);
  return gb_petition_send (held) ? (const GbHookPlan *) petition->answer : NULL;
}
