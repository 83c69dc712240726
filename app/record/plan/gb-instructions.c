/* gb-instructions.c: decodes with Zydis, and follows branches. */
#include "record/plan/gb-instructions.h"

#define MOST_VISITED 4000
#define RUN_UP 256

gboolean
gb_instruction_decode (GbPlanFile *file, guint64 address, GbInstruction *self)
{
  GbCodeRange code = gb_plan_file_get_code_at (file, address);
  const ZydisDecodedInstruction *decoded = &self->decoded;
  ZydisInstructionCategory category;
  ZydisDecoder decoder;

  ZydisDecoderInit (&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  if (code.size == 0
      || !ZYAN_SUCCESS (
          ZydisDecoderDecodeInstruction (&decoder, NULL, code.bytes, code.size, &self->decoded)))
    return FALSE;
  category = decoded->meta.category;
  self->bytes = code.bytes;
  self->address = address;
  self->next = address + decoded->length;
  self->target = decoded->raw.imm[0].is_relative ? self->next + decoded->raw.imm[0].value.s : 0;
  self->slot = (decoded->attributes & ZYDIS_ATTRIB_IS_RELATIVE) && !decoded->raw.imm[0].is_relative
                   ? self->next + decoded->raw.disp.value
                   : 0;
  self->is_call = category == ZYDIS_CATEGORY_CALL;
  self->is_last = category == ZYDIS_CATEGORY_RET || category == ZYDIS_CATEGORY_UNCOND_BR
                  || decoded->mnemonic == ZYDIS_MNEMONIC_UD2
                  || decoded->mnemonic == ZYDIS_MNEMONIC_HLT
                  || decoded->mnemonic == ZYDIS_MNEMONIC_INT3;
  return TRUE;
}

static gboolean
follow (GbPlanFile *file, guint64 address, GbInstructionTest test, gconstpointer data,
        GHashTable *visited)
{
  g_autoptr (GArray) starts = g_array_new (FALSE, FALSE, sizeof (guint64));
  GbInstruction it;

  g_array_append_val (starts, address);
  for (guint i = 0; i < starts->len; i++)
    for (guint64 at = g_array_index (starts, guint64, i);
         g_hash_table_size (visited) < MOST_VISITED
         && g_hash_table_add (visited, GSIZE_TO_POINTER (at))
         && gb_instruction_decode (file, at, &it);
         at = it.next)
      {
        if (test (file, &it, data))
          return TRUE;
        if (it.target != 0)
          g_array_append_val (starts, it.target);
        /* A function can end with a call that never returns. */
        if (it.is_last || gb_plan_file_starts_function (file, it.next))
          break;
      }
  return FALSE;
}

gboolean
gb_instructions_reach (GbPlanFile *file, guint64 address, GbInstructionTest test,
                       gconstpointer data)
{
  g_autoptr (GHashTable) visited = g_hash_table_new (NULL, NULL);

  return follow (file, address, test, data, visited);
}

gboolean
gb_instructions_never_reach (GbPlanFile *file, guint64 address, GbInstructionTest test,
                             gconstpointer data)
{
  g_autoptr (GHashTable) visited = g_hash_table_new (NULL, NULL);

  return !follow (file, address, test, data, visited) && g_hash_table_size (visited) < MOST_VISITED;
}

/* Whether one of the 16 distances that start at @bytes, plus its offset, is from @first to @last
 * beyond that. */
static inline gboolean
may_lead_there (const guint8 *bytes, guint32 first, guint32 last)
{
  typedef guint32 Lanes __attribute__ ((vector_size (16)));
  Lanes offsets = (Lanes){ 0, 4, 8, 12 } - first, hits = { 0 }, distances;

#pragma GCC unroll 4
  for (guint i = 0; i < 4; i++)
    {
      memcpy (&distances, bytes + i, sizeof distances);
      hits |= (Lanes) (distances + offsets + i <= last);
    }
  return (hits[0] | hits[1] | hits[2] | hits[3]) != 0;
}

void
gb_instructions_find_far_branches (GbPlanFile *file, guint64 low, guint64 high,
                                   GbFarBranchFunc func, gpointer data)
{
  const GArray *ranges = gb_plan_file_get_code (file);

  for (guint i = 0; i < ranges->len; i++)
    {
      const GbCodeRange *range = &g_array_index (ranges, GbCodeRange, i);
      const guint8 *bytes = range->bytes;

      /* Few distances lead there, so that test comes before the look at the opcode. */
      for (gsize at = 2; at + 4 <= range->size; at++)
        {
          guint64 next = range->address + at + 4;
          gint32 distance;

          if (at % 16 == 0 && at + 20 <= range->size
              && !may_lead_there (bytes + at, low - next, MIN (high - low, G_MAXUINT32)))
            {
              at += 15;
              continue;
            }
          memcpy (&distance, bytes + at, 4);
          if (G_UNLIKELY (next + distance - low < high - low)
              && ((bytes[at - 1] & 0xfe) == 0xe8
                  || (bytes[at - 2] == 0x0f && (bytes[at - 1] & 0xf0) == 0x80)))
            func (next, next + distance, bytes[at - 1] == 0xe8, data);
        }
    }
}

/* Decoding that starts at any byte soon falls into step with the instructions. */
gboolean
gb_instructions_confirm_branch (GbPlanFile *file, guint64 next, guint64 target)
{
  guint64 at = next - MIN (next, RUN_UP), found = 0;
  GbInstruction it;

  while (at < next)
    {
      gboolean is_code = gb_instruction_decode (file, at, &it);

      found = is_code ? it.target : 0;
      at = is_code ? it.next : at + 1;
    }
  return at == next && found == target;
}
