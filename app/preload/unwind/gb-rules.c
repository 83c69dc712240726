/* gb-rules.c: turns the rows that compilers emit into rules, and keeps them. */
#include "preload/unwind/gb-rules.h"

#include "preload/base/gb-own-memory.h"
#include "preload/base/gb-system.h"
#include "preload/stream/gb-link.h"
#include "preload/unwind/gb-cfi.h"
#include "preload/unwind/gb-readable.h"

#define SLOTS_A_PAGE (4096 / sizeof (uint64_t))

enum
{
  OP_BREG_BP = 0x76,
  OP_DEREF = 0x06,
};

uint64_t *gb_rules;
uint64_t gb_code_generation;

static bool touched[GB_RULE_SLOTS / SLOTS_A_PAGE];
static bool knows_loose_code; /* some rule is for an address outside every module */

bool
gb_rules_start (void)
{
  memset (touched, 0, sizeof touched);
  gb_rules = gb_own_memory_take (GB_RULES_SIZE);
  return gb_rules != NULL;
}

void
gb_rules_forget (bool unloaded)
{
  if (!unloaded && !knows_loose_code)
    return;
  knows_loose_code = false;
  for (size_t i = 0; i < GB_COUNT (touched); i++)
    for (size_t j = 0; j < SLOTS_A_PAGE && touched[i]; j++)
      __atomic_store_n (&gb_rules[i * SLOTS_A_PAGE + j], 0, __ATOMIC_RELAXED);
  gb_add (&gb_code_generation, 1);
}

/* An indirect call is 0xff, then a byte that has 2 in its middle and tells the length. */
static bool
is_indirect_call (const uint8_t *code, int length)
{
  int mode = code[1] >> 6, has_index = mode != 3 && (code[1] & 7) == 4;
  bool is_absolute = mode == 0 && length > 2 && (code[1 + has_index] & 7) == 5;

  return code[0] == 0xff && (code[1] & 0x38) == 0x10
         && length
                == 2 + has_index
                       + (mode == 1                  ? 1
                          : mode == 2 || is_absolute ? 4
                                                     : 0);
}

static bool
follows_call (uintptr_t ip, bool in_module)
{
  const uint8_t *code = (const uint8_t *) ip;

  if (!gb_readable (ip - 2, 2))
    return in_module;
  for (int length = 2; length <= 7 && gb_readable (ip - length, 1); length++)
    if (is_indirect_call (code - length, length) || (length == 5 && code[-5] == 0xe8))
      return true;
  return false;
}

/* A function that realigns its stack keeps the frame address at an offset from bp. */
static GbUnwindRule
make_realigned_rule (const GbCfiEntry *entry)
{
  const GbCfiPlace *saved_bp = &entry->row.saved[GB_REGISTER_BP];
  const uint8_t *at = entry->table + entry->row.base.value;
  const uint8_t *end = at + 1 + *at;
  GbUnwindRule rule = { .kind = GB_RULE_INVOLVED };

  if (*at++ < 3 || *at++ != OP_BREG_BP || saved_bp->where != GB_CFI_AT_EXPRESSION
      || memcmp (entry->table + saved_bp->value, (uint8_t[]){ 2, OP_BREG_BP, 0 }, 3) != 0)
    return rule;
  rule.offset = gb_cfi_take_leb (&at, true);
  rule.kind = *at++ == OP_DEREF && at == end ? GB_RULE_REALIGNED : GB_RULE_INVOLVED;
  return rule;
}

static GbUnwindRule
make_rule (const GbCfiEntry *entry)
{
  const GbCfiRow *row = &entry->row;
  const GbCfiPlace *ip = &row->saved[GB_REGISTER_IP], *bp = &row->saved[GB_REGISTER_BP];
  GbUnwindRule rule = { .offset = row->offset, .kind = GB_RULE_INVOLVED };

  if (ip->where == GB_CFI_UNDEFINED)
    return (GbUnwindRule){ .kind = GB_RULE_END };
  if (ip->where != GB_CFI_AT_OFFSET || ip->value != -8
      || row->saved[GB_REGISTER_SP].where != GB_CFI_SAME || rule.offset != row->offset)
    return rule;
  if (row->base.where != GB_CFI_IN_REGISTER)
    return make_realigned_rule (entry);
  if (bp->where == GB_CFI_AT_OFFSET && bp->value < 0 && bp->value > INT16_MIN
      && (row->base.value != GB_REGISTER_SP || -bp->value <= row->offset))
    rule.saved_bp = bp->value;
  else if (bp->where != GB_CFI_SAME)
    return rule;
  if (row->base.value == GB_REGISTER_BP)
    rule.kind = GB_RULE_BP;
  else if (row->base.value == GB_REGISTER_SP && row->offset > 0 && row->offset % 8 == 0)
    rule.kind = GB_RULE_SP;
  return rule;
}

/* Code without tables is taken to keep a frame pointer, unless what it returns to just drops its
 * frame and returns, as Python 3.12's trampolines do: add $N, %rsp; ret. */
static GbUnwindRule
guess_rule (uintptr_t ip)
{
  const uint8_t *code = (const uint8_t *) ip;

  if (gb_readable (ip, 5) && code[0] == 0x48 && code[1] == 0x83 && code[2] == 0xc4 && code[3] < 0x80
      && code[3] % 8 == 0 && code[4] == 0xc3)
    return (GbUnwindRule){ .offset = code[3] + 8, .kind = GB_RULE_SP };
  return GB_GUESSED_RULE;
}

/* Java's interpreter pushes a return address and jumps.  The code there starts by loading the stack
 * pointer that it kept in its frame: mov -16(%rbp), %reg. */
static bool
returns_to_interpreter (uintptr_t ip)
{
  const uint8_t *code = (const uint8_t *) ip;

  return gb_readable (ip, 4) && code[0] == 0x48 && code[1] == 0x8b && (code[2] & 0xc7) == 0x45
         && code[3] == 0xf0;
}

static GbUnwindRule
find_rule (uintptr_t ip)
{
  static const uint8_t sigreturn[] = { 0x48, 0xc7, 0xc0, 15, 0, 0, 0, 0x0f, 0x05 };
  GbCfiEntry entry;
  bool found = gb_cfi_find (ip - 1, &entry);
  GbUnwindRule rule = found ? make_rule (&entry) : guess_rule (ip);

  knows_loose_code |= !entry.in_module;
  if (found && entry.is_signal)
    return (GbUnwindRule){ .kind = memcmp ((void *) ip, sigreturn, sizeof sigreturn) == 0
                                       ? GB_RULE_SIGNAL
                                       : GB_RULE_INVOLVED };
  if (follows_call (ip, entry.in_module) || (!entry.in_module && returns_to_interpreter (ip)))
    return rule;
  /* What makecontext() starts returns to the first byte of a function. */
  if (gb_cfi_find (ip, &entry) && entry.function == ip)
    return (GbUnwindRule){ .kind = GB_RULE_END };
  return found ? rule : (GbUnwindRule){ .kind = GB_RULE_NO_FRAME };
}

GbUnwindRule
gb_rules_learn (uint64_t *set, uintptr_t ip)
{
  GbUnwindRule rule = find_rule (ip);
  bool *is_touched = &touched[(set - gb_rules) / SLOTS_A_PAGE];
  uint64_t slot = gb_rule_make_tag (ip) << GB_RULE_TAG_SHIFT
                  | (uint64_t) (rule.offset >> 3 & 0xfffff) << 10 | (-rule.saved_bp & 0x3f8)
                  | rule.kind;

  if (gb_rule_unpack (slot).bits != rule.bits || slot >> GB_RULE_TAG_SHIFT != gb_rule_make_tag (ip))
    return rule;
  if (!*is_touched)
    gb_link_count_own_resident (4096);
  *is_touched = true;
  for (int i = GB_RULE_WAYS - 1; i >= 0; i--)
    __atomic_store_n (&set[i], i > 0 ? gb_load (&set[i - 1]) : slot, __ATOMIC_RELEASE);
  return rule;
}
