// The declarations of PMIx that are written by hand agree with the library's header.
#include <pmix.h>

#include "group/pmix_abi.h"

#include <assert.h>
#include <string.h>

#define SAME_VALUE(name) _Static_assert((int64_t)PMX_##name == (int64_t)PMIX_##name, #name)

SAME_VALUE(SUCCESS);
SAME_VALUE(ERR_PROC_ABORTED);
SAME_VALUE(ERR_TIMEOUT);
SAME_VALUE(ERR_NOMEM);
SAME_VALUE(OPERATION_SUCCEEDED);
SAME_VALUE(ERR_PROC_TERM_WO_SYNC);
SAME_VALUE(EVENT_NO_ACTION_TAKEN);
SAME_VALUE(ERR_PROC_KILLED_BY_CMD);
SAME_VALUE(ERR_PROC_ABORTED_BY_SIG);
SAME_VALUE(BOOL);
SAME_VALUE(INT);
SAME_VALUE(UINT32);
SAME_VALUE(PROC);
SAME_VALUE(BYTE_OBJECT);
SAME_VALUE(RANK_WILDCARD);
_Static_assert(PMX_SCOPE_GLOBAL == PMIX_GLOBAL && PMX_RANK_LIMIT == PMIX_RANK_VALID, "");

#define SAME_MEMBER(name, ours, theirs)                                                            \
    _Static_assert(sizeof(struct pmx_##name) == sizeof(pmix_##name##_t) &&                         \
                       offsetof(struct pmx_##name, ours) == offsetof(pmix_##name##_t, theirs) &&   \
                       sizeof((struct pmx_##name *)0)->ours ==                                     \
                           sizeof((pmix_##name##_t *)0)->theirs,                                   \
                   #ours)

SAME_MEMBER(proc, nspace, nspace);
SAME_MEMBER(proc, rank, rank);
SAME_MEMBER(value, type, type);
SAME_MEMBER(value, flag, data.flag);
SAME_MEMBER(value, integer, data.integer);
SAME_MEMBER(value, uint32, data.uint32);
SAME_MEMBER(value, proc, data.proc);
SAME_MEMBER(value, object.bytes, data.bo.bytes);
SAME_MEMBER(value, object.size, data.bo.size);
SAME_MEMBER(info, key, key);
SAME_MEMBER(info, flags, flags);
SAME_MEMBER(info, value, value);

// With the library's structs under Resil's tags, the functions must have the same types.
#define pmx_proc pmix_proc
#define pmx_info pmix_info
#define pmx_value pmix_value
#define pmx_handler __typeof__(*(pmix_notification_fn_t)0)
#define SAME_FUNCTION(Result, name, ...)                                                           \
    _Static_assert(__builtin_types_compatible_p(Result(__VA_ARGS__), __typeof__(PMIx_##name)),     \
                   #name);
PMX_FUNCTIONS(SAME_FUNCTION)
PMX_ENDING_FUNCTIONS(SAME_FUNCTION)

int main(void) {
#define SAME_KEY(name) assert(strcmp(PMX_##name, PMIX_##name) == 0)
    SAME_KEY(EVENT_AFFECTED_PROC);
    SAME_KEY(EVENT_HDLR_PREPEND);
    SAME_KEY(COLLECT_DATA);
    SAME_KEY(TIMEOUT);
    SAME_KEY(JOB_SIZE);
    SAME_KEY(JOB_CTRL_KILL);
    return 0;
}
