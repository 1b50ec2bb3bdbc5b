// Draws the ranks against time, in SVG. In a large job, ranks with nothing to show share a row.
#ifndef RESIL_REPORT_TIMELINE_H
#define RESIL_REPORT_TIMELINE_H

#include "report/html.h"

void timeline_draw(FILE *page, const struct history *history);

#endif
