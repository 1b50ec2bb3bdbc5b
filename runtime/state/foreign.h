// Memory that lies outside the program's heap: blocks that libraries allocate, and mappings. It
// cannot be saved, so an audit proves that the part which matters has not changed.
#ifndef RESIL_STATE_FOREIGN_H
#define RESIL_STATE_FOREIGN_H

#include "base/buffer.h"
#include "base/report.h"
#include "state/modules.h"

// Ends the cure of state that would be saved with modules_save_all.
#define CURE_OF_FIXED_ADDRESSES                                                                    \
    " start the job afresh where addresses can be fixed, as by `setarch -R`"

struct foreign_block {
    struct range range;
    const struct module *owner;
    uint64_t serial;
    bool audited; // the owner may keep state in it
    bool is_mapping;
    bool exempt; // a clause or a serializer answers for it
};

// Safe in any thread and inside malloc.
void foreign_add(struct range range, const struct module *owner, bool audited, bool is_mapping);
void foreign_remove(void *start);
// For the part of any mapping that lies in `range`.
enum foreign_access { FOREIGN_UNMAPPED, FOREIGN_UNREADABLE, FOREIGN_WRITABLE };
void foreign_change_access(struct range range, enum foreign_access access);

// Takes stock of the blocks; what follows, up to foreign_end_survey, refers to that stock.
void foreign_begin_survey(void);
struct foreign_block *foreign_find(const void *address);
// Appends a range for the first byte of each.
void foreign_list_starts(struct buffer *ranges);
// Exempts the block at `address` from the audit, and if `deeply` all that it seems to point to.
void foreign_exempt(const void *address, bool deeply);

struct audit {
    struct buffer digests; // one for each module
    struct buffer held;    // what foreign_hold has added
};

// The program points to `address` from `place`. If that is a block of the C library's, the audit is
// to check that it stays allocated. If it `is_plain_data` in a block of any of the system's
// libraries, the block must also stay the same.
void foreign_hold(struct audit *audit, const void *address, bool is_plain_data, const char *place);

// Records the audited blocks and the data of watched libraries.
void foreign_record_audit(struct audit *audit);
// Names the libraries that have changed since then, but not the trusted ones.
bool foreign_check_audit(const struct audit *audit, struct problem *problem);
void foreign_end_survey(void);

// The same check between surveys, with the last one's exemptions. It first forgets newer blocks:
// they are the temporaries of calls that a failure has cut short.
bool foreign_check_after_unwinding(const struct audit *audit, struct problem *problem);

// `names` is separated by commas, and may be null. A library's name needs no "lib" or ".so".
void foreign_set_trusted(const char *names);
bool foreign_is_trusted(const char *name);

#endif
