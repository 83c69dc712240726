/* gb-candidates.h: the running processes that a recording could attach to. */
#pragma once

#include <glib.h>

typedef struct
{
  GPid pid;
  gint64 resident; /* bytes */
  char *name;
  char *command; /* its arguments, between spaces */
} GbCandidate;

/* The GbCandidates of this user, or for root of all, the largest first.  Blocks. */
GArray *gb_candidates_list (void);
