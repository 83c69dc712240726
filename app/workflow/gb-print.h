/* gb-print.h: how a graph looks, as a copy from which a job on any thread can draw it to a file. */
#pragma once

#include "draw/gb-picture.h"
#include "workflow/gb-question.h"

typedef struct
{
  GbQuestion *question; /* it has a view */
  const char *title;    /* borrowed */
  GbPictureFormat format;
  int width;  /* 0 for the usual width */
  int height; /* 0 for what the chart needs */
  gboolean dark;
  char *search;        /* in a flame graph or a bar chart */
  GbColorBook *colors; /* of a timeline; NULL for the other charts */
  char *highlight;     /* the query that a timeline shades, or NULL */
} GbPrint;

/* Computes the chart afresh, and blocks. */
gboolean gb_print_write (GbPrint *self, FILE *stream, GCancellable *cancellable, GError **error);
void gb_print_free (GbPrint *self);
