/* gb-origin.h: what a row of an answer stands for. */
#pragma once

#include "store/gb-catalog.h"

#define GB_NO_ROW G_MAXUINT64

typedef enum
{
  GB_ROW_GROUP, /* one value of a group column */
  GB_ROW_FRAME, /* a frame (by module, a module); its label is what to flip on */
  GB_ROW_SELF,  /* the rows whose stack stops at the parent frame, or that have no stack */
  GB_ROW_LEAF,  /* one block or event */
} GbRowKind;

/* The block or event behind a row. */
typedef struct
{
  guint32 key;      /* in the catalog: leads to the stack with its files and lines */
  guint32 free_key; /* 0 if no free ended it */
  GbTick start;     /* orders rows exactly, across tables */
  GbTick end;       /* GB_TICK_NEVER for an instant, or a block with no end */
  guint64 address;
  guint64 size;
  guint64 scaled_size; /* what it stands for, if it is a sample; or else its size */
} GbOrigin;
