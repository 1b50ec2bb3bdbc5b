// Numbers, times and sizes, as people write them in flags, variables and clauses. Letter case makes
// no difference.
#ifndef RESIL_OPTIONS_QUANTITIES_H
#define RESIL_OPTIONS_QUANTITIES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Each of these returns the text after what it read, or NULL.
const char *quantity_scan_whole(const char *text, uint64_t limit, uint64_t *value);
const char *quantity_scan_decimal(const char *text, double *value);

// A time above 0 with its units, as in `1.5m`, `5 min`, `1h30m`, `11:30:00` or `1-00:00:00`.
bool quantity_parse_time(const char *text, double *seconds);
// `4096`, `256M`, `256MB` or `256 MiB`; the last three are equal.
bool quantity_parse_size(const char *text, size_t *bytes);

#endif
