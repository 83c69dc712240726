/* gb-actions.h: actions that call a function of their owner. */
#pragma once

#include <gio/gio.h>

typedef struct
{
  const char *name;
  GCallback run;     /* gets the owner, then the GVariant if it wants that, then the action */
  const char *type;  /* of the parameter, or NULL */
  gboolean is_radio; /* it has a string as its state, which only its owner sets */
} GbAction;

#define GB_ACTION(name, run, ...)                                                                  \
  {                                                                                                \
    name, G_CALLBACK (run), __VA_ARGS__                                                            \
  }

/* @actions end with an empty one. */
void gb_actions_add (gpointer map, const GbAction *actions, gpointer owner);
void gb_actions_add_property (gpointer map, const char *name, gpointer object,
                              const char *property);

/* For an owner that ends while others still hold the group. */
void gb_actions_remove_all (gpointer map);

/* These pass over an action that is not there. */
void gb_actions_enable (gpointer map, const char *name, gboolean enabled);
void gb_actions_set_state (gpointer map, const char *name, const char *state);
