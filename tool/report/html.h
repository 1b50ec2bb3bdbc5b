#ifndef RESIL_REPORT_HTML_H
#define RESIL_REPORT_HTML_H

#include "report/history.h"

#include <stdio.h>

struct look {
    const char *name, *colour;
};

extern const struct look activity_looks[ACTIVITIES];

// As text, in an element or an attribute. A byte that is not UTF-8 is taken for Latin-1.
void html_text(FILE *page, const char *text);

#endif
