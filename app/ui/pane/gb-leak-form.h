/* gb-leak-form.h: the form that asks what survives from a span, or is live at an instant. */
#pragma once

#include "ui/model/gb-view-model.h"

#define GB_TYPE_LEAK_FORM (gb_leak_form_get_type ())
G_DECLARE_FINAL_TYPE (GbLeakForm, gb_leak_form, GB, LEAK_FORM, GtkPopover)

/* Borrows @model. */
GtkWidget *gb_leak_form_new (GbViewModel *model);
