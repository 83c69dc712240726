/* gb-detours.c: moves a function's first instructions out of the way of a jump. */
#include "record/plan/gb-detours.h"

#include "record/plan/gb-instructions.h"

#define LONGEST_ADDITION 40 /* what one instruction can become, with the jump back */
#define SYSTEM_CALL_SIZE 7

typedef struct
{
  GbDetour *detour;
  guint64 function;
} Builder;

static void
put (Builder *self, const void *bytes, gsize length)
{
  memcpy (self->detour->code + self->detour->n_code, bytes, length);
  self->detour->n_code += length;
}

/* Makes the four bytes at @place in the last instruction lead to @target. */
static void
aim (Builder *self, guint place, guint64 target)
{
  GbDetour *detour = self->detour;
  gint32 distance = target - (self->function + detour->n_code);

  memcpy (detour->code + place, &distance, 4);
  detour->fixups[detour->n_fixups++] = place;
}

static void
put_relative (Builder *self, const void *opcode, gsize length, guint64 target)
{
  put (self, opcode, length);
  put (self, "\0\0\0", 4);
  aim (self, self->detour->n_code - 4, target);
}

static void
put_copy (Builder *self, const GbInstruction *it)
{
  guint start = self->detour->n_code;

  put (self, it->bytes, it->decoded.length);
  if (it->slot != 0)
    aim (self, start + it->decoded.raw.disp.offset, it->slot);
}

/* The callee must see the address that the function's tables describe, or exceptions would abort.
 */
static gboolean
put_call (Builder *self, const GbInstruction *it)
{
  const ZydisDecodedInstructionRaw *raw = &it->decoded.raw;
  gboolean uses_stack = raw->modrm.mod != 3 && raw->modrm.rm == 4 && raw->sib.base == 4;
  guint start;

  if (it->next - self->function < GB_JUMP_SIZE
      || (it->target == 0 && (raw->modrm.reg != 2 || uses_stack)))
    return FALSE;
  put (self, "\x50\x50", 2);                        /* push %rax, twice */
  put_relative (self, "\x48\x8d\x05", 3, it->next); /* lea next, %rax */
  put (self, "\x48\x89\x44\x24\x08\x58", 6);        /* mov %rax, 8(%rsp); pop %rax */
  start = self->detour->n_code;
  if (it->target != 0)
    put_relative (self, "\xe9", 1, it->target);
  else
    {
      put_copy (self, it);
      self->detour->code[start + raw->modrm.offset] ^= (0x2 ^ 0x4) << 3; /* call becomes jmp */
    }
  return TRUE;
}

static gboolean
put_moved (Builder *self, const GbInstruction *it)
{
  guint8 opcode = it->decoded.opcode;

  if (self->detour->n_code > sizeof self->detour->code - LONGEST_ADDITION)
    return FALSE;
  self->detour->moved[it->address - self->function] = self->detour->n_code;
  if (it->is_call)
    return put_call (self, it);
  if (it->target == 0)
    put_copy (self, it);
  else if (it->decoded.mnemonic == ZYDIS_MNEMONIC_JMP)
    put_relative (self, "\xe9", 1, it->target);
  else if ((opcode & 0xf0) == 0x70 || (opcode & 0xf0) == 0x80)
    put_relative (self, (guint8[]){ 0x0f, 0x80 | (opcode & 0x0f) }, 2, it->target);
  else
    return FALSE;
  return TRUE;
}

static gboolean
is_padding (GbPlanFile *file, guint64 start, guint64 end)
{
  GbInstruction it;

  for (guint64 at = start; at < end; at = it.next)
    if (!gb_instruction_decode (file, at, &it)
        || (it.decoded.mnemonic != ZYDIS_MNEMONIC_NOP
            && it.decoded.mnemonic != ZYDIS_MNEMONIC_INT3))
      return FALSE;
  return TRUE;
}

/* Returns how many bytes the jump makes unusable, or 0. */
static guint
move_entry (GbPlanFile *file, const GbFunctionSymbol *symbol, GbDetour *detour)
{
  Builder self = { detour, symbol->address };
  guint64 end = symbol->address + GB_JUMP_SIZE;
  GbInstruction it = { .next = symbol->address };

  while (it.next < end && !it.is_last)
    if ((symbol->size != 0 && it.next >= symbol->address + symbol->size)
        || !gb_instruction_decode (file, it.next, &it) || !put_moved (&self, &it))
      return 0;
  if (!it.is_last && !it.is_call)
    put_relative (&self, "\xe9", 1, it.next);
  return is_padding (file, it.next, end) ? MAX (it.next, end) - symbol->address : 0;
}

/* A loop that starts at the entry would pass through the hook at each turn, which only a stranger's
 * can bear. */
static gboolean
loops_into (GbPlanFile *file, const GbHookTarget *target, guint length)
{
  const GbFunctionSymbol *symbol = &target->symbol;
  GbInstruction it;

  for (guint64 at = symbol->address;
       at < symbol->address + symbol->size && gb_instruction_decode (file, at, &it); at = it.next)
    if (it.target - symbol->address < length && !it.is_call
        && (it.target != symbol->address || target->signature.role != GB_ROLE_STRANGER))
      return TRUE;
  return FALSE;
}

/* A compiler cannot know what such a call does to the registers. */
static gboolean
leaves_module (GbPlanFile *file, GbInstruction *it, gconstpointer data)
{
  return it->target == 0 && (it->is_call || (it->is_last && it->slot != 0));
}

static void
plan_one (GbPlanFile *file, const GbHookTarget *target, GbDetour *detour)
{
  const GbFunctionSymbol *symbol = &target->symbol;
  GbCodeRange code = gb_plan_file_get_code_at (file, symbol->address);
  gboolean is_call = target->signature.role == GB_ROLE_LOADER_CALL;
  guint length = is_call ? SYSTEM_CALL_SIZE : move_entry (file, symbol, detour);

  if (length == 0 || length > MIN (code.size, sizeof detour->replaced) || symbol->is_indirect
      || (!is_call && loops_into (file, target, length)))
    return;
  detour->n_replaced = length;
  memcpy (detour->replaced, code.bytes, length);
  detour->clobbers_all = target->signature.role < GB_ROLE_DESTROY_HEAP
                         && gb_instructions_reach (file, symbol->address, leaves_module, NULL);
}

typedef struct
{
  GbPlanFile *file;
  GbHookSite *sites;
  guint n;
} Sites;

/* Something can start to run at @target: a function, or else a branch that ends at @next. */
static void
refuse_around (guint64 next, guint64 target, gboolean is_call, gpointer data)
{
  const Sites *self = data;
  guint low = 0, high = self->n;

  while (low < high)
    {
      guint middle = (low + high) / 2;

      if (self->sites[middle].offset < target)
        low = middle + 1;
      else
        high = middle;
    }
  if (low > 0 && target - self->sites[low - 1].offset < GB_JUMP_SIZE
      && (next == 0 || gb_instructions_confirm_branch (self->file, next, target)))
    self->sites[low - 1].detour.n_replaced = 0;
}

void
gb_detours_plan (GbPlanFile *file, const GbHookTarget *targets, GbHookSite *sites, guint n)
{
  const GArray *functions = gb_plan_file_get_functions (file);
  Sites all = { file, sites, n };

  if (n == 0 || !gb_plan_file_can_be_patched (file))
    return;
  for (guint i = 0; i < n; i++)
    plan_one (file, &targets[i], &sites[i].detour);
  for (guint i = 0; i < functions->len; i++)
    refuse_around (0, g_array_index (functions, GbFunctionSymbol, i).address, TRUE, &all);
  gb_instructions_find_far_branches (file, sites[0].offset, sites[n - 1].offset + GB_JUMP_SIZE,
                                     refuse_around, &all);
}

guint64
gb_detours_find_forwarding (GbPlanFile *file, guint64 address)
{
  GbInstruction it;

  return gb_plan_file_can_be_patched (file) && gb_instruction_decode (file, address, &it)
                 && it.is_last
             ? it.target
             : 0;
}
