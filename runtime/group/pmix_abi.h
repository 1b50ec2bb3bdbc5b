// The little of PMIx's binary interface that is used, as in OpenPMIx 4 and later. It is declared
// here since the library is optional, and some MPIs ship it without its headers.
#ifndef RESIL_GROUP_PMIX_ABI_H
#define RESIL_GROUP_PMIX_ABI_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum pmx_status {
    PMX_SUCCESS = 0,
    PMX_ERR_PROC_ABORTED = -7,
    PMX_ERR_TIMEOUT = -24,
    PMX_ERR_NOMEM = -32,
    PMX_OPERATION_SUCCEEDED = -157,
    PMX_ERR_PROC_TERM_WO_SYNC = -200,
    PMX_EVENT_NO_ACTION_TAKEN = -331,
    PMX_ERR_PROC_KILLED_BY_CMD = -400,
    PMX_ERR_PROC_ABORTED_BY_SIG = -402
};

enum pmx_type { PMX_BOOL = 1, PMX_INT = 6, PMX_UINT32 = 14, PMX_PROC = 22, PMX_BYTE_OBJECT = 27 };

enum { PMX_SCOPE_GLOBAL = 3 };

#define PMX_RANK_WILDCARD (UINT32_MAX - 1)
#define PMX_RANK_LIMIT (UINT32_MAX - 50)

struct pmx_proc {
    char nspace[256];
    uint32_t rank;
};

struct pmx_value {
    uint16_t type;
    union {
        bool flag;
        int integer;
        uint32_t uint32;
        struct pmx_proc *proc;
        struct {
            void *bytes;
            size_t size;
        } object;
        void *widest[3];
    };
};

struct pmx_info {
    char key[512];
    uint32_t flags;
    struct pmx_value value;
};

typedef void pmx_done(int status, void *data);
typedef void pmx_pass_on(int status, struct pmx_info *results, size_t count, pmx_done *done,
                         void *done_data, void *event_data);
typedef void pmx_handler(size_t id, int status, const struct pmx_proc *source,
                         struct pmx_info *info, size_t info_count, struct pmx_info *results,
                         size_t result_count, pmx_pass_on *pass_on, void *event_data);

#define PMX_EVENT_AFFECTED_PROC "pmix.evproc"
#define PMX_EVENT_HDLR_PREPEND "pmix.evprepend"
#define PMX_COLLECT_DATA "pmix.collect"
#define PMX_TIMEOUT "pmix.timeout"
#define PMX_JOB_SIZE "pmix.job.size"
#define PMX_JOB_CTRL_KILL "pmix.jctrl.kill"

// X(result, name after "PMIx_", parameters)
#define PMX_FUNCTIONS(X)                                                                           \
    X(int, Init, struct pmx_proc *, struct pmx_info *, size_t)                                     \
    X(int, Finalize, const struct pmx_info *, size_t)                                              \
    X(int, Put, uint8_t, const char *, struct pmx_value *)                                         \
    X(int, Commit, void)                                                                           \
    X(int, Fence_nb, const struct pmx_proc *, size_t, const struct pmx_info *, size_t, pmx_done *, \
      void *)                                                                                      \
    X(int, Get, const struct pmx_proc *, const char *, const struct pmx_info *, size_t,            \
      struct pmx_value **)                                                                         \
    X(int, Register_event_handler, int *, size_t, struct pmx_info *, size_t, pmx_handler *,        \
      void (*)(int, size_t, void *), void *)                                                       \
    X(int, Deregister_event_handler, size_t, pmx_done *, void *)                                   \
    X(const char *, Error_string, int)

// With these the runtime ends processes.
#define PMX_ENDING_FUNCTIONS(X)                                                                    \
    X(int, Abort, int, const char *, struct pmx_proc *, size_t)                                    \
    X(int, Job_control, const struct pmx_proc *, size_t, const struct pmx_info *, size_t,          \
      struct pmx_info **, size_t *)

#endif
