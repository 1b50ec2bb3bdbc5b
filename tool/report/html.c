#include "report/html.h"

#include "base/utf8.h"

#include <string.h>

// From Okabe and Ito's palette, which the colour-blind can tell apart.
const struct look activity_looks[ACTIVITIES] = {[WORK] = {"Useful work", "#cfe5dc"},
                                                [STARTING] = {"Start-up", "#b0b6bd"},
                                                [REDOING] = {"Work done again", "#e69f00"},
                                                [CHECKPOINTING] = {"Checkpoints", "#0072b2"},
                                                [RECOVERING] = {"Recovery", "#d55e00"}};

void html_text(FILE *page, const char *text) {
    for (const unsigned char *at = (const unsigned char *)text; *at;) {
        size_t length = *at < 0x7f ? *at >= ' ' && !strchr("<>&\"'", *at) : utf8_length(at);
        if (length)
            at += fwrite(at, 1, length, page) ? length : strlen((const char *)at);
        else
            fprintf(page, "&#%d;", *at++);
    }
}
