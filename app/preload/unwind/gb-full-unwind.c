/* gb-full-unwind.c: applies rows of .eh_frame to a set of registers, with their expressions. */
#include "preload/unwind/gb-full-unwind.h"

#include "preload/unwind/gb-cfi.h"
#include "preload/unwind/gb-rules.h"

#define DEEPEST_EXPRESSION 8

typedef struct
{
  uintptr_t registers[GB_N_REGISTERS];
  GbStackBounds bounds;
  bool failed;
} Walk;

typedef struct
{
  uintptr_t values[DEEPEST_EXPRESSION];
  unsigned n;
} Operands;

static uintptr_t
read_word (Walk *self, uintptr_t address)
{
  uintptr_t word = 0;

  if (address != 0 && gb_readable_word (self->bounds, address))
    memcpy (&word, (const void *) address, sizeof word);
  else
    self->failed = true;
  return word;
}

static uintptr_t
read_register (Walk *self, uint64_t number)
{
  self->failed |= number >= GB_N_REGISTERS;
  return self->registers[number % GB_N_REGISTERS];
}

static uintptr_t
pop (Walk *self, Operands *stack)
{
  self->failed |= stack->n == 0;
  return stack->n > 0 ? stack->values[--stack->n] : 0;
}

static uintptr_t
combine (Walk *self, uint8_t code, Operands *stack)
{
  uintptr_t right = pop (self, stack), left = pop (self, stack);

  switch (code)
    {
    case 0x1a:
      return left & right;
    case 0x1c:
      return left - right;
    case 0x1e:
      return left * right;
    case 0x21:
      return left | right;
    case 0x22:
      return left + right;
    case 0x24:
      return left << (right & 63);
    case 0x25:
      return left >> (right & 63);
    case 0x2a:
      return (intptr_t) left >= (intptr_t) right;
    default:
      self->failed = true;
      return 0;
    }
}

/* The value that the operation at *@at pushes. */
static uintptr_t
operate (Walk *self, const uint8_t **at, Operands *stack)
{
  uint8_t code = *(*at)++;
  uintptr_t value;

  switch (code)
    {
    case 0x06: /* deref */
      return read_word (self, pop (self, stack));
    case 0x08 ... 0x0f: /* const1u to const8s */
      return gb_cfi_take_number (at, 1 << ((code - 0x08) / 2), code & 1);
    case 0x10 ... 0x11: /* constu, consts */
      return gb_cfi_take_leb (at, code == 0x11);
    case 0x12: /* dup */
      value = pop (self, stack);
      return stack->values[stack->n++] = value;
    case 0x13: /* drop */
      pop (self, stack);
      return pop (self, stack);
    case 0x23: /* plus_uconst */
      return pop (self, stack) + gb_cfi_take_leb (at, false);
    case 0x30 ... 0x4f: /* lit */
      return code - 0x30;
    case 0x70 ... 0x8f: /* breg */
      return read_register (self, code - 0x70) + gb_cfi_take_leb (at, true);
    default:
      return combine (self, code, stack);
    }
}

static uintptr_t
evaluate (Walk *self, const uint8_t *at, uintptr_t frame)
{
  uint64_t length = gb_cfi_take_leb (&at, false);
  Operands stack = { { frame }, 1 };

  for (const uint8_t *end = at + length; at < end && !self->failed;)
    {
      uintptr_t value = operate (self, &at, &stack);

      if (stack.n == DEEPEST_EXPRESSION)
        self->failed = true;
      else
        stack.values[stack.n++] = value;
    }
  return pop (self, &stack);
}

static uintptr_t
recover (Walk *self, const GbCfiEntry *entry, unsigned number, uintptr_t frame)
{
  const GbCfiPlace *place = &entry->row.saved[number];

  switch (place->where)
    {
    case GB_CFI_SAME:
      return number == GB_REGISTER_SP ? frame : self->registers[number];
    case GB_CFI_AT_OFFSET:
      return read_word (self, frame + place->value);
    case GB_CFI_IS_OFFSET:
      return frame + place->value;
    case GB_CFI_IN_REGISTER:
      return read_register (self, place->value);
    case GB_CFI_AT_EXPRESSION:
      return read_word (self, evaluate (self, entry->table + place->value, frame));
    case GB_CFI_IS_EXPRESSION:
      return evaluate (self, entry->table + place->value, frame);
    default:
      return 0;
    }
}

static void
follow_row (Walk *self, const GbCfiEntry *entry)
{
  const GbCfiRow *row = &entry->row;
  uintptr_t frame = row->base.where == GB_CFI_IN_REGISTER
                        ? read_register (self, row->base.value) + row->offset
                        : evaluate (self, entry->table + row->base.value, 0);
  uintptr_t next[GB_N_REGISTERS];

  for (unsigned i = 0; i < GB_N_REGISTERS; i++)
    next[i] = recover (self, entry, i, frame);
  self->failed |= next[GB_REGISTER_SP] == self->registers[GB_REGISTER_SP]
                  && next[GB_REGISTER_IP] == self->registers[GB_REGISTER_IP];
  memcpy (self->registers, next, sizeof next);
}

static void
follow_frame_pointer (Walk *self)
{
  uintptr_t *registers = self->registers, bp = registers[GB_REGISTER_BP];

  self->failed |= bp < registers[GB_REGISTER_SP];
  registers[GB_REGISTER_SP] = bp + 16;
  registers[GB_REGISTER_IP] = read_word (self, bp + 8);
  registers[GB_REGISTER_BP] = read_word (self, bp);
}

int
gb_full_unwind (uintptr_t *addresses, int limit, GbStackBounds own)
{
  Walk self = { 0 };
  uintptr_t *registers = self.registers;
  bool interrupted = false;
  int n = 0;

  __asm__ volatile("mov %%rbx, 24(%0); mov %%rbp, 48(%0); mov %%rsp, 56(%0); mov %%r12, 96(%0);"
                   "mov %%r13, 104(%0); mov %%r14, 112(%0); mov %%r15, 120(%0);"
                   "lea 0(%%rip), %%rax; mov %%rax, 128(%0)"
                   :
                   : "r"(registers)
                   : "rax", "memory");
  self.bounds = gb_readable_above (registers[GB_REGISTER_SP], own);
  while (n < limit && !self.failed && registers[GB_REGISTER_IP] > GB_FRAME_CUT)
    {
      uintptr_t ip = registers[GB_REGISTER_IP] + interrupted;
      GbUnwindRuleKind kind = gb_rules_find (gb_rules, ip).kind;
      GbCfiEntry entry;

      if (kind == GB_RULE_NO_FRAME && !interrupted)
        break;
      addresses[n++] = ip;
      if (kind == GB_RULE_END)
        break;
      if (gb_cfi_find (ip - 1, &entry))
        follow_row (&self, &entry);
      else
        follow_frame_pointer (&self);
      interrupted = entry.is_signal;
    }
  return n;
}
