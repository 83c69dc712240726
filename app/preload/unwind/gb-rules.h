/* gb-rules.h: for each return address, how to get to the caller's frame in one step, on x86-64.
 *
 * A slot of the table is one word, so that threads share it without a lock.  From the top: the 34
 * bits of the address that its place does not give, the offset and saved_bp in words, and the kind.
 */
#pragma once

#include "preload/base/gb-base.h"

#pragma GCC visibility push(hidden)

#define GB_RULE_SLOTS 32768
#define GB_RULES_SIZE (GB_RULE_SLOTS * sizeof (uint64_t))
#define GB_RULE_WAYS 4
#define GB_RULE_TAG_SHIFT 30

_Static_assert(GB_RULE_SLOTS / GB_RULE_WAYS == 1 << 13, "a place gives bits 3 to 15");

typedef enum
{
  GB_RULE_INVOLVED,  /* it takes more registers than these rules follow */
  GB_RULE_SP,        /* the caller's sp is sp + offset */
  GB_RULE_BP,        /* bp + offset */
  GB_RULE_GUESS,     /* likewise, if this code without tables keeps a frame pointer */
  GB_RULE_REALIGNED, /* it is stored at bp + offset */
  GB_RULE_SIGNAL,
  GB_RULE_END,
  GB_RULE_NO_FRAME, /* there is no table, and no call comes before this address */
} GbUnwindRuleKind;

typedef union
{
  struct
  {
    int32_t offset;
    int16_t saved_bp; /* from the caller's sp; 0 if bp is unchanged */
    uint16_t kind;
  };
  uint64_t bits;
} GbUnwindRule;

#define GB_GUESSED_RULE ((GbUnwindRule){ .offset = 16, .saved_bp = -16, .kind = GB_RULE_GUESS })

extern uint64_t *gb_rules;

/* Advances when code goes or comes, so that what was known of its addresses no longer holds. */
extern uint64_t gb_code_generation;

/* Takes a table, for a new process.  False if there is no memory. */
bool gb_rules_start (void);

/* Call it when a module has been unloaded, or with false when one has been loaded. */
void gb_rules_forget (bool unloaded);

GbUnwindRule gb_rules_learn (uint64_t *set, uintptr_t ip);

GB_INLINE uint64_t
gb_rule_make_tag (uintptr_t ip)
{
  return (ip >> 16) << 3 | (ip & 7);
}

GB_INLINE GbUnwindRule
gb_rule_unpack (uint64_t slot)
{
  uint32_t offset = ((int32_t) (slot << 2) >> 12) * 8;
  uint16_t saved_bp = -(slot & 0x3f8);

  /* As one word, so that it is stored at once. */
  return (GbUnwindRule){ .bits = offset | (uint64_t) saved_bp << 32 | (slot & 7) << 48 };
}

GB_INLINE GbUnwindRule
gb_rules_find (uint64_t *rules, uintptr_t ip)
{
  uint64_t *set = &rules[((ip >> 3) ^ (ip >> 16)) % (GB_RULE_SLOTS / GB_RULE_WAYS) * GB_RULE_WAYS];
  uint64_t tag = gb_rule_make_tag (ip);

  for (int i = 0; i < GB_RULE_WAYS; i++)
    {
      uint64_t slot = __atomic_load_n (&set[i], __ATOMIC_RELAXED);

      if (GB_LIKELY (slot >> GB_RULE_TAG_SHIFT == tag))
        return gb_rule_unpack (slot);
    }
  return gb_rules_learn (set, ip);
}

#pragma GCC visibility pop
