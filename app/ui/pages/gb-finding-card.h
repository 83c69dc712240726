/* gb-finding-card.h: one finding, whose headline and lines lead to their tables. */
#pragma once

#include "analysis/report/findings/gb-finding.h"
#include "ui/model/gb-session.h"

#define GB_TYPE_FINDING_CARD (gb_finding_card_get_type ())
G_DECLARE_FINAL_TYPE (GbFindingCard, gb_finding_card, GB, FINDING_CARD, GtkBox)

/* Takes over @finding, and borrows @session. */
GtkWidget *gb_finding_card_new (GbSession *session, GbFinding *finding);
