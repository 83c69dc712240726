/* gb-indirect.c: a resolver's choices are the functions whose addresses it takes. */
#include "record/plan/gb-indirect.h"

#include "base/gb-error.h"
#include "capture/gb-capture-records.h"
#include "record/plan/gb-instructions.h"

static gboolean
note_choice (GbPlanFile *file, GbInstruction *it, gconstpointer choices)
{
  guint64 value = it->decoded.raw.imm[0].value.u;

  if (it->is_call)
    it->target = 0;
  else if (it->decoded.mnemonic == ZYDIS_MNEMONIC_LEA && it->slot != 0
           && gb_plan_file_get_code_at (file, it->slot).size > 0)
    g_array_append_val ((GArray *) choices, it->slot);
  else if (it->decoded.mnemonic == ZYDIS_MNEMONIC_MOV && gb_plan_file_starts_function (file, value))
    g_array_append_val ((GArray *) choices, value);
  return FALSE;
}

static void
resolve (GbTargetSearch *search, GbHookTarget target)
{
  g_autoptr (GArray) choices = g_array_new (FALSE, FALSE, sizeof (guint64));

  /* The resolver may have a name of its own that looks like the function's. */
  for (guint i = search->targets->len; i-- > 0;)
    if (g_array_index (search->targets, GbHookTarget, i).symbol.address == target.symbol.address)
      g_array_remove_index (search->targets, i);
  if (gb_plan_file_can_be_patched (search->file))
    gb_instructions_reach (search->file, target.symbol.address, note_choice, choices);
  if (choices->len == 0)
    gb_target_search_remark (
        search,
        target.signature.role < GB_ROLE_CUSTOM_ALLOCATE ? GB_NOTICE_UNSEEN_HEAP
                                                        : GB_NOTICE_UNSEEN_CUSTOM,
        g_strdup_printf (_ ("Calls of %.200s in %s are missing: it is an indirect function whose "
                            "code could not be found"),
                         target.symbol.name, search->name));
  for (guint i = 0; i < choices->len; i++)
    {
      target.symbol = (GbFunctionSymbol){ target.symbol.name, g_array_index (choices, guint64, i) };
      g_array_append_val (search->targets, target);
    }
}

void
gb_indirect_resolve (GbTargetSearch *search)
{
  for (guint i = 0; i < search->targets->len;)
    {
      const GbHookTarget *target = &g_array_index (search->targets, GbHookTarget, i++);

      if (target->symbol.is_indirect && target->signature.role <= GB_ROLE_CUSTOM_REALLOCATE)
        {
          resolve (search, *target);
          i = 0;
        }
    }
}
