/* gb-cfi.h: reads .eh_frame, on x86-64.  The tables are trusted, as the C++ run-time trusts them.
 */
#pragma once

#include "preload/base/gb-base.h"

#pragma GCC visibility push(hidden)

enum
{
  GB_REGISTER_BX = 3,
  GB_REGISTER_BP = 6,
  GB_REGISTER_SP = 7,
  GB_REGISTER_R12 = 12,
  GB_REGISTER_IP = 16,
  GB_N_REGISTERS
};

typedef enum
{
  GB_CFI_SAME,
  GB_CFI_UNDEFINED,
  GB_CFI_AT_OFFSET, /* from the frame address */
  GB_CFI_IS_OFFSET,
  GB_CFI_IN_REGISTER,
  GB_CFI_AT_EXPRESSION, /* `value` says where that is, from the row's `table` */
  GB_CFI_IS_EXPRESSION,
} GbCfiWhere;

typedef struct
{
  GbCfiWhere where;
  int32_t value;
} GbCfiPlace;

/* Where a function keeps its caller's registers, at one instruction. */
typedef struct
{
  GbCfiPlace base; /* the frame address is this register plus `offset`, or this expression */
  int64_t offset;
  GbCfiPlace saved[GB_N_REGISTERS];
} GbCfiRow;

typedef struct
{
  const uint8_t *table;
  uintptr_t function; /* its start */
  bool in_module;     /* this is set even if there is no row */
  bool is_signal;
  GbCfiRow row;
} GbCfiEntry;

/* False if no table that can be read covers the instruction at @address. */
bool gb_cfi_find (uintptr_t address, GbCfiEntry *entry);

uint64_t gb_cfi_take_leb (const uint8_t **at, bool is_signed);

/* A number of @width bytes, at most 8. */
uint64_t gb_cfi_take_number (const uint8_t **at, size_t width, bool is_signed);

#pragma GCC visibility pop
