#include "recovery/lost_hosts.h"

#include "base/context.h"
#include "base/map.h"
#include "job/job.h"
#include "job/record.h"
#include "monitor/fencing.h"
#include "ulfm/process_map.h"

#include <unistd.h>

enum { NAP_MICROSECONDS = 10000 };

static bool is_declared_empty(uint64_t host, int launch) {
    int32_t emptied_in;
    record_read_file(RECORD_EMPTIED_PREFIX, host, &emptied_in, sizeof emptied_in);
    return emptied_in == launch;
}

// The process map is still that from before the shrink, which keeps the order of the processes.
void lost_hosts_await(const struct inventory *living, int count) {
    struct setting setting;
    record_read(offsetof(struct record_header, setting), &setting, sizeof setting);
    if (!setting.watches_hosts)
        return;
    struct map settled = MAP_OF(bool);
    bool is_new;
    for (int process = 0, next = 0; process < process_map_processes() && next < count; process++)
        if (process_map_launch_number(process) == living[next].launch_number) {
            map_insert(&settled, process_map_host_of(process), &is_new);
            next++;
        }
    // By then a host that is cut off has ended its own processes.
    double deadline = context_now() + settings.silence_limit;
    for (int process = 0; process < process_map_processes(); process++) {
        uint64_t host = process_map_host_of(process);
        map_insert(&settled, host, &is_new);
        while (is_new && !is_declared_empty(host, setting.launches) &&
               fencing_may_be_cut_off(process_map_launch_number(process)) &&
               context_now() < deadline)
            usleep(NAP_MICROSECONDS);
    }
    map_release(&settled);
}
