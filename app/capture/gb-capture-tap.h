/* gb-capture-tap.h: what the launcher lends to one who reads its capture while it is written. */
#pragma once

#include "capture/gb-capture-control.h"

/* Any thread but the launcher's may call these. */
typedef struct
{
  const GbControl *control;
  void *data;

  /* NULL past the last. */
  GbExtentHead *(*get_extent) (void *data, unsigned index);

  /* Returns a time no earlier than that of the call, before which all side records are in the
   * file, as is a later reading of the clock.  0 if the launcher does not answer soon. */
  uint64_t (*seal) (void *data);
} GbCaptureTap;
