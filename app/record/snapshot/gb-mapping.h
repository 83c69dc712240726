/* gb-mapping.h: one mapping of a process. */
#pragma once

#include "capture/gb-resident-format.h"
#include <glib.h>

typedef struct
{
  guint64 begin;
  guint64 end;
  guint64 offset;
  guint64 inode;
  guint32 device;
  guint32 file;     /* numbers the file alike in every process; 0 for anonymous memory */
  const char *name; /* as the kernel gives it; never NULL */
  char permissions[5];
  gboolean no_reserve; /* MAP_NORESERVE */
  gboolean no_huge;    /* which MAP_STACK implies */
  gboolean is_shmem;

  /* Bytes.  All but pss and swapped count a page in full, whoever else maps it. */
  guint64 resident;
  guint64 anonymous;
  guint64 shared; /* mapped more than once */
  guint64 pss;
  guint64 hugetlb; /* included in resident */
  guint64 swapped;

  GbPageCategory private_category;
  GbPageCategory shared_category;
} GbMapping;
