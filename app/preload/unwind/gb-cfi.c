/* gb-cfi.c: runs the instructions of a frame description, up to an address. */
#include "preload/unwind/gb-cfi.h"

#include "preload/base/gb-glibc.h"

enum
{
  PCREL_SDATA4 = 0x1b,
  DATAREL_SDATA4 = 0x3b,
  UDATA4 = 0x03,
};

typedef struct
{
  GbCfiEntry *entry;
  const uint8_t *at;
  uintptr_t location;
  uint64_t code_factor;
  int64_t data_factor;
  GbCfiRow initial;
  GbCfiRow remembered[3];
  unsigned n_remembered;
} Machine;

uint64_t
gb_cfi_take_leb (const uint8_t **at, bool is_signed)
{
  uint64_t value = 0;
  unsigned shift = 0;
  uint8_t byte;

  do
    {
      byte = *(*at)++;
      value |= (uint64_t) (byte & 0x7f) << (shift & 63);
      shift += 7;
    }
  while (byte & 0x80);
  return is_signed && shift < 64 && (byte & 0x40) ? value | UINT64_MAX << shift : value;
}

uint64_t
gb_cfi_take_number (const uint8_t **at, size_t width, bool is_signed)
{
  uint64_t value = 0, sign = (uint64_t) 1 << (8 * width - 1);

  for (size_t i = 0; i < width; i++)
    value |= (uint64_t) (*at)[i] << (8 * i);
  *at += width;
  return is_signed ? (value ^ sign) - sign : value;
}

static int64_t
take_int (const uint8_t **at)
{
  return gb_cfi_take_number (at, 4, true);
}

static int64_t
take_offset (Machine *self, bool is_signed)
{
  return gb_cfi_take_leb (&self->at, is_signed) * self->data_factor;
}

static GbCfiPlace
take_expression (Machine *self, GbCfiWhere where)
{
  GbCfiPlace place = { where, self->at - self->entry->table };
  uint64_t length = gb_cfi_take_leb (&self->at, false);

  self->at += length;
  return place;
}

static GbCfiPlace
take_place (Machine *self, uint8_t code, uint64_t number)
{
  switch (code)
    {
    case 0x05: /* offset_extended */
    case 0x11: /* offset_extended_sf */
      return (GbCfiPlace){ GB_CFI_AT_OFFSET, take_offset (self, code == 0x11) };
    case 0x06: /* restore_extended */
      return self->initial.saved[number % GB_N_REGISTERS];
    case 0x07:
      return (GbCfiPlace){ GB_CFI_UNDEFINED };
    case 0x08:
      return (GbCfiPlace){ GB_CFI_SAME };
    case 0x09:
      return (GbCfiPlace){ GB_CFI_IN_REGISTER, gb_cfi_take_leb (&self->at, false) };
    case 0x10: /* expression */
    case 0x16: /* val_expression */
      return take_expression (self, code == 0x10 ? GB_CFI_AT_EXPRESSION : GB_CFI_IS_EXPRESSION);
    default: /* val_offset, val_offset_sf */
      return (GbCfiPlace){ GB_CFI_IS_OFFSET, take_offset (self, code == 0x15) };
    }
}

static void
set_register (Machine *self, uint8_t code, uint64_t number)
{
  GbCfiPlace place = take_place (self, code, number);

  if (number < GB_N_REGISTERS)
    self->entry->row.saved[number] = place;
}

static bool
run_instruction (Machine *self, uint8_t code)
{
  GbCfiRow *row = &self->entry->row;

  switch (code)
    {
    case 0x00: /* nop */
      return true;
    case 0x02 ... 0x04: /* advance_loc1, 2 and 4 */
      self->location += gb_cfi_take_number (&self->at, 1 << (code - 2), false) * self->code_factor;
      return true;
    case 0x05 ... 0x09:
    case 0x10 ... 0x11:
    case 0x14 ... 0x16:
      set_register (self, code, gb_cfi_take_leb (&self->at, false));
      return true;
    case 0x0a: /* remember_state */
      if (self->n_remembered == GB_COUNT (self->remembered))
        return false;
      self->remembered[self->n_remembered++] = *row;
      return true;
    case 0x0b: /* restore_state */
      if (self->n_remembered == 0)
        return false;
      *row = self->remembered[--self->n_remembered];
      return true;
    case 0x0c: /* def_cfa */
    case 0x0d: /* def_cfa_register */
    case 0x12: /* def_cfa_sf */
      row->base = (GbCfiPlace){ GB_CFI_IN_REGISTER, gb_cfi_take_leb (&self->at, false) };
      return code == 0x0d || run_instruction (self, code == 0x0c ? 0x0e : 0x13);
    case 0x0e: /* def_cfa_offset */
      row->offset = gb_cfi_take_leb (&self->at, false);
      return true;
    case 0x13: /* def_cfa_offset_sf */
      row->offset = take_offset (self, true);
      return true;
    case 0x0f: /* def_cfa_expression */
      row->base = take_expression (self, GB_CFI_IS_EXPRESSION);
      return true;
    case 0x2e: /* GNU_args_size */
      gb_cfi_take_leb (&self->at, false);
      return true;
    case 0x40 ... 0x7f: /* advance_loc */
      self->location += (code & 0x3f) * self->code_factor;
      return true;
    case 0x80 ... 0xbf: /* offset */
    case 0xc0 ... 0xff: /* restore */
      set_register (self, code < 0xc0 ? 0x05 : 0x06, code & 0x3f);
      return true;
    default:
      return false;
    }
}

static bool
run (Machine *self, const uint8_t *end, uintptr_t address)
{
  while (self->at < end && self->location <= address)
    if (!run_instruction (self, *self->at++))
      return false;
  return true;
}

/* Runs a common information entry, leaving the row with which its functions start. */
static bool
run_common (Machine *self, const uint8_t *at)
{
  int64_t length = take_int (&at);
  const uint8_t *end = at + length;
  const char *letters = (const char *) at + 5;
  bool usual_addresses = false;

  if (length <= 0 || letters[0] != 'z')
    return false;
  at = (const uint8_t *) letters + strlen (letters) + 1;
  self->code_factor = gb_cfi_take_leb (&at, false);
  self->data_factor = gb_cfi_take_leb (&at, true);
  if (*at++ != GB_REGISTER_IP)
    return false;
  length = gb_cfi_take_leb (&at, false);
  self->at = at + length;
  while (*++letters != '\0')
    if (*letters == 'R')
      usual_addresses = *at++ == PCREL_SDATA4;
    else if (*letters == 'L')
      at++;
    else if (*letters == 'P')
      at += (*at & 7) == UDATA4 ? 5 : 9;
    else if (*letters == 'S')
      self->entry->is_signal = true;
    else
      return false;
  if (!usual_addresses || !run (self, end, UINTPTR_MAX))
    return false;
  self->initial = self->entry->row;
  return true;
}

/* The last description that starts at or before @address, by the sorted table of .eh_frame_hdr. */
static const uint8_t *
find_description (const uint8_t *header, uintptr_t address)
{
  const int32_t *table = (const int32_t *) header + 3;
  size_t low = 0, high;

  if (header == NULL || header[0] != 1 || (header[1] & 7) != UDATA4 || header[2] != UDATA4
      || header[3] != DATAREL_SDATA4)
    return NULL;
  for (high = (uint32_t) table[-1]; low < high;)
    {
      size_t middle = (low + high) / 2;

      if ((uintptr_t) header + table[2 * middle] <= address)
        low = middle + 1;
      else
        high = middle;
    }
  return low > 0 ? header + table[2 * low - 1] : NULL;
}

static GB_SLOW bool
run_description (const uint8_t *at, uintptr_t address, GbCfiEntry *entry)
{
  int64_t length = take_int (&at);
  const uint8_t *end = at + length, *common = at;
  Machine machine;

  machine.entry = entry;
  machine.location = machine.n_remembered = 0;
  machine.initial = entry->row;
  common -= take_int (&at);
  if (length <= 0 || !run_common (&machine, common))
    return false;
  entry->function = (uintptr_t) at;
  machine.location = entry->function += take_int (&at);
  if (address - entry->function >= (uint32_t) take_int (&at))
    return false;
  length = gb_cfi_take_leb (&at, false);
  machine.at = at + length;
  return run (&machine, end, address);
}

bool
gb_cfi_find (uintptr_t address, GbCfiEntry *entry)
{
  struct dl_find_object object;
  const uint8_t *description;

  *entry = (GbCfiEntry){ .in_module = gb_glibc_find_object (address, &object) };
  if (!entry->in_module)
    return false;
  entry->table = object.dlfo_eh_frame;
  description = find_description (entry->table, address);
  return description != NULL && run_description (description, address, entry);
}
