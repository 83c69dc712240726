/* gb-instructions.h: x86-64 code, as far as hooking needs to understand it. */
#pragma once

#include "record/plan/gb-plan-file.h"

#include <Zydis/Zydis.h>

typedef struct
{
  ZydisDecodedInstruction decoded;
  const guint8 *bytes;
  guint64 address;
  guint64 next;
  guint64 target; /* of a direct branch or call; or 0 */
  guint64 slot;   /* the memory that it names relative to itself; or 0 */
  gboolean is_call;
  gboolean is_last; /* the next instruction does not follow from this one */
} GbInstruction;

/* FALSE if there is no instruction at @address. */
gboolean gb_instruction_decode (GbPlanFile *file, guint64 address, GbInstruction *self);

/* It may change the instruction's target, to have that followed instead. */
typedef gboolean (*GbInstructionTest) (GbPlanFile *file, GbInstruction *instruction,
                                       gconstpointer data);

/* Whether @test holds for one of the first few thousand instructions that can be reached from
 * @address by direct branches and calls. */
gboolean gb_instructions_reach (GbPlanFile *file, guint64 address, GbInstructionTest test,
                                gconstpointer data);

/* Whether it holds for none, and there are no more than those. */
gboolean gb_instructions_never_reach (GbPlanFile *file, guint64 address, GbInstructionTest test,
                                      gconstpointer data);

typedef void (*GbFarBranchFunc) (guint64 next, guint64 target, gboolean is_call, gpointer data);

/* Calls @func for all that looks like a branch or call with a 32-bit distance, and leads to an
 * address from @low to before @high.  Nothing is decoded, so a few may be no instructions. */
void gb_instructions_find_far_branches (GbPlanFile *file, guint64 low, guint64 high,
                                        GbFarBranchFunc func, gpointer data);

/* Whether an instruction really ends at @next and leads to @target. */
gboolean gb_instructions_confirm_branch (GbPlanFile *file, guint64 next, guint64 target);
