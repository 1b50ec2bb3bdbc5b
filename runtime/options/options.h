// The settings that `resil run` and the runtime share. Each stands once, in options.def.
#ifndef RESIL_OPTIONS_H
#define RESIL_OPTIONS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum interval_kind { INTERVAL_UNSET, INTERVAL_AUTO, INTERVAL_ITERATIONS, INTERVAL_SECONDS };

struct interval {
    enum interval_kind kind;
    uint64_t iterations;
    double seconds;
};

enum { MAX_KILLS = 256 };

struct kill_list {
    size_t count;
    struct kill_entry {
        int rank;
        uint64_t iteration;
    } entries[MAX_KILLS];
};

enum point {
#define POINT(constant, name) POINT_##constant,
#include "options/points.def"
#undef POINT
    POINT_COUNT,
    POINT_IN_TIME = POINT_COUNT
};

extern const char *const point_names[POINT_COUNT];

struct moment_list {
    size_t count;
    struct moment {
        int process; // the launcher's number; spares follow the ranks
        enum point point;
        uint64_t visit; // counted from 1
        double seconds; // since MPI_Init
    } moments[MAX_KILLS];
};

enum recovery { RECOVERY_UNSET, RECOVERY_LOCAL, RECOVERY_GLOBAL, RECOVERY_RELAUNCH };

enum failure_unit { UNIT_RANK, UNIT_NODE };

enum transfer { TRANSFER_UNSET, TRANSFER_OVERLAP, TRANSFER_WAIT, TRANSFER_LEAN, TRANSFERS };

extern const char *const transfer_names[TRANSFERS];

enum { LARGEST_PARITY = 32 };

struct limits {
    double warning;
    double alarm;
};

struct sensor_options {
    double every;     // seconds
    const char *root; // of sys/ and proc/
    struct limits ecc;
    double ecc_window; // seconds
    struct limits heat;
    struct limits pressure;
    const char *command; // NULL when unset
    int signal;          // 0 when unset
};

struct stage_options {
    bool is_wanted;
    const char *shared; // comma-separated paths; NULL when unset, as is inputs
    const char *inputs;
    const char *cache;
    size_t limit; // bytes
    bool pulls;
    double lease; // seconds
};

struct options {
    int spares;
    int spare_hosts;
    struct interval every;
    double mtbf; // seconds
    enum recovery recovery;
    size_t memory;        // bytes; 0 when unset
    size_t message_limit; // bytes
    enum failure_unit failure_unit;
    enum transfer transfer;
    int parity; // 0 when unset
    int parity_losses;
    const char *dir; // NULL when unset, as is local_dir
    struct interval file_every;
    int keep;
    bool compress;
    const char *local_dir;
    int flush_every;
    bool fresh;
    bool reconfigure;
    uint64_t resume_from; // 0 when unset, as is time_limit
    double time_limit;    // seconds
    int retries;
    double silence_limit; // seconds
    size_t log_limit;     // bytes
    size_t spill_limit;
    const char *spill_dir;
    double repair_limit;         // seconds
    double freeze_limit;         // seconds; 0 if no process is to be fenced
    const char *group_interface; // NULL when unset
    bool refill;
    bool untested_mpi;
    bool no_mpi_fixes;
    struct sensor_options sensors;
    double slow_limit; // 0 when unset
    double slow_time;  // seconds
    struct stage_options stage;
    struct kill_list kill;
    struct moment_list kill_at;
    struct kill_list move;
    bool quiet;
    const char *events; // NULL when unset
    const char *trust;  // comma-separated names; NULL when unset
};

// Fills `options` from the defaults and the RESIL_ variables. On a bad value, returns false and
// writes a message that names the variable and the cure, without the `resil:` prefix.
bool options_from_environment(struct options *options, char *error, size_t error_size);

// Parses a number of iterations, a time or `auto`.
bool options_parse_interval(const char *text, struct interval *interval);

// Parses a time, or a bare number of seconds.
bool options_parse_duration(const char *text, double *seconds);

// Parses a whole number from 0 to INT_MAX.
bool options_parse_count(const char *text, int *count);

// The syntax that several options may share.
struct option_kind {
    const char *placeholder; // stands for the value in `--help`; NULL if the flag takes none
    const char *expected;    // completes "expected ..."
    bool is_list;            // comma-separated; the flag may be repeated
    bool (*parse)(const char *text, void *field);
};

// One row of options.def.
struct option_spec {
    const char *flag; // without the dashes
    const char *variable;
    const struct option_kind *kind;
    const char *fallback; // NULL when unset by default
    const char *help;
    size_t offset; // in `struct options`
};

extern const struct option_spec option_specs[];
extern const size_t option_spec_count;

// Stores `text`, which must outlive `options`, in the option's field. On a bad value, returns false
// and writes a message that blames `origin`, the flag or variable that gave it.
bool options_set(struct options *options, const struct option_spec *spec, const char *text,
                 const char *origin, char *error, size_t error_size);

#endif
