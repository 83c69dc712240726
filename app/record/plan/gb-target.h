/* gb-target.h: a function that is to be hooked. */
#pragma once

#include "capture/gb-hook-plan.h"
#include "record/plan/gb-plan-file.h"

typedef struct
{
  GbFunctionSymbol symbol;
  GbSignature signature;
  guint rank; /* of several names for one address, the lowest says what the function is */
  guint64 helper;
  guint64 helper_size;
  const char *name;      /* for a stranger */
  gboolean is_innermost; /* as in a GbHookSite */
} GbHookTarget;

/* What the search of one file has found. */
typedef struct
{
  GbPlanFile *file;
  const char *name;    /* the file's, for sentences */
  GArray *targets;     /* GbHookTarget */
  GString *remarks;    /* as in a GbHookPlan */
  gboolean has_famous; /* the targets include jemalloc, tcmalloc or mimalloc */
  guint n_links;       /* as in a GbHookSite */
} GbTargetSearch;

/* Takes @sentence. */
static inline void
gb_target_search_remark (GbTargetSearch *self, guint8 notice, char *sentence)
{
  g_string_append_c (self->remarks, notice);
  g_string_append_len (self->remarks, sentence, strlen (sentence) + 1);
  g_free (sentence);
}

static inline gboolean
gb_target_search_has (const GbTargetSearch *self, guint64 address)
{
  for (guint i = 0; i < self->targets->len; i++)
    if (g_array_index (self->targets, GbHookTarget, i).symbol.address == address)
      return TRUE;
  return FALSE;
}

/* Whether the user has named a function with this prefix. */
static inline gboolean
gb_target_search_has_named (const GbTargetSearch *self, const char *prefix)
{
  for (guint i = 0; i < self->targets->len; i++)
    {
      const GbHookTarget *target = &g_array_index (self->targets, GbHookTarget, i);

      if (target->signature.role == GB_ROLE_CUSTOM_ALLOCATE
          && g_str_has_prefix (target->symbol.name, prefix))
        return TRUE;
    }
  return FALSE;
}

/* Whether @suffix, which starts at a dot in a symbol, marks a copy of a function that takes other
 * arguments or does only part of its work. */
static inline gboolean
gb_suffix_marks_clone (const char *suffix)
{
  return strstr (suffix, ".constprop") != NULL || strstr (suffix, ".isra") != NULL
         || strstr (suffix, ".specialized") != NULL || strstr (suffix, ".argprom") != NULL
         || strstr (suffix, ".argelim") != NULL;
}

/* Whether it marks the function itself, under a name that linking gave it. */
static inline gboolean
gb_suffix_marks_same (const char *suffix)
{
  return !gb_suffix_marks_clone (suffix) && strstr (suffix, ".cold") == NULL
         && strstr (suffix, ".part") == NULL;
}
