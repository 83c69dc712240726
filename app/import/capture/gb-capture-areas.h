/* gb-capture-areas.h: who mapped each part of a process, so that a scan can tell what is a root.
 *
 * The spans' values are those that GbAreaKind describes.
 */
#pragma once

#include "base/containers/gb-range-map.h"
#include "capture/gb-capture-records.h"

/* @span is the range of @record. */
void gb_capture_areas_apply (GbRangeMap *areas, const GbMapRecord *record, const GbSpan *span);

/* Replaces what @areas has wherever @from has a span. */
void gb_capture_areas_copy (GbRangeMap *areas, const GbRangeMap *from);
