// The hosts that `resil run` finds in a launcher's arguments and in a scheduler's variables, and
// how it places processes on them.
#include "expect.h"
#include "supervisor/placement.h"

#include <string.h>

// `expected` has NAME:SLOTS for each host, and `other` the words that name none.
static bool reads_as(enum launcher_kind kind, const char *line, const char *expected,
                     const char *other) {
    struct words command = {0}, others = {0}, expected_others = {0};
    words_split(&command, line);
    words_split(&expected_others, other);
    struct allocation allocation = allocation_read(kind, &command);
    allocation_copy_other_words(&others, kind, &command);
    char found[256] = "";
    for (size_t i = 0; i < allocation.count; i++)
        snprintf(found + strlen(found), sizeof found - strlen(found), "%s%s:%d", i ? " " : "",
                 allocation.hosts[i].name, allocation.hosts[i].slots);
    bool same = strcmp(found, expected) == 0 && others.count == expected_others.count;
    for (size_t i = 0; same && i < others.count; i++)
        same = strcmp(others.items[i], expected_others.items[i]) == 0;
    allocation_free(&allocation);
    words_free(&command);
    words_free(&others);
    words_free(&expected_others);
    return same;
}

static void test_arguments(void) {
    EXPECT(reads_as(LAUNCHER_PRRTE, "mpirun -H a:2,b,b --bind-to none --host=c", "a:2 b:2 c:1",
                    "mpirun --bind-to none"));
    EXPECT(reads_as(LAUNCHER_HYDRA, "mpirun -hosts a:3,fd00::2", "a:3 fd00::2:0", "mpirun"));
    EXPECT(reads_as(LAUNCHER_ORTE, "mpirun --wdir host --host", "", "mpirun --wdir host --host"));
    EXPECT(reads_as(LAUNCHER_SLURM, "srun -H -w n[8-9]", "n8:0 n9:0", "srun -H"));
}

static void test_hostfile(void) {
    FILE *file = fopen("allocation hosts", "w");
    EXPECT(file);
    fputs("# two\r\n  a max_slots=8 slots = 4\r\n\r\nb:2 # slots=9\r\nc", file);
    fclose(file);
    EXPECT(
        reads_as(LAUNCHER_ORTE, "mpirun --hostfile 'allocation hosts'", "a:4 b:2 c:0", "mpirun"));
    EXPECT(reads_as(LAUNCHER_ORTE, "mpirun -machinefile 'allocation hosts' -H a", "a:4", "mpirun"));
    remove("allocation hosts");
    EXPECT(reads_as(LAUNCHER_HYDRA, "mpirun -f 'allocation hosts'", "", "mpirun"));
}

static void test_slurm(void) {
    setenv("SLURM_TASKS_PER_NODE", "4(x2),3,1(x9)", 1);
    setenv("SLURM_JOB_NODELIST", "n[09-10,7],head,r[1-2]c[3]", 1);
    EXPECT(reads_as(LAUNCHER_PRRTE, "mpirun", "n09:4 n10:4 n7:3 head:1 r1c3:1 r2c3:1", "mpirun"));
    EXPECT(reads_as(LAUNCHER_PRRTE, "mpirun -H n7", "n7:1", "mpirun"));
    const char *malformed[] = {"n[1-", "n[2-1]", "n]1[", "n[]", "n[1,x]"};
    for (size_t i = 0; i < sizeof malformed / sizeof *malformed; i++) {
        setenv("SLURM_JOB_NODELIST", malformed[i], 1);
        EXPECT(reads_as(LAUNCHER_SLURM, "srun", "", "srun"));
    }
}

static void test_other_schedulers(void) {
    unsetenv("SLURM_JOB_NODELIST");
    setenv("LSB_MCPU_HOSTS", "a 4 b 2 ", 1);
    EXPECT(reads_as(LAUNCHER_PRRTE, "mpirun", "a:4 b:2", "mpirun"));
    FILE *file = fopen("allocation nodes", "w");
    EXPECT(file);
    fputs("a\na\nb\na\n", file);
    fclose(file);
    setenv("PBS_NODEFILE", "allocation nodes", 1);
    EXPECT(reads_as(LAUNCHER_HYDRA, "mpirun", "a:3 b:1", "mpirun"));
    remove("allocation nodes");
}

// The hosts have names of one letter, and `resil run` is on a. `expected` has each with its
// processes, or is empty if the launcher is to place them.
static bool places_as(const char *hosts, const char *lost, struct placement_request request,
                      const char *expected) {
    struct words command = {0};
    WORDS_ADD(&command, "mpirun", "-hosts", hosts);
    struct allocation allocation = allocation_read(LAUNCHER_HYDRA, &command);
    request.own_host = "a";
    bool is_placed = placement_make(&allocation, request);
    for (; *lost; lost++) {
        allocation_find(&allocation, (char[]){*lost, '\0'}, NULL)->is_lost = true;
        is_placed = placement_make(&allocation, request);
    }
    char found[256] = "";
    for (size_t i = 0; is_placed && i < allocation_hosts_left(&allocation); i++)
        snprintf(found + strlen(found), sizeof found - strlen(found), "%s%d",
                 allocation.hosts[i].name, allocation.hosts[i].processes);
    allocation_free(&allocation);
    words_free(&command);
    return strcmp(found, expected) == 0;
}

static void test_placement(void) {
    struct placement_request reserved = {.ranks = 5, .spares = 2, .spare_hosts = 1};
    EXPECT(places_as("a:4,b:4,c:4,d:4", "", reserved, "a2b2c1d2"));
    EXPECT(places_as("b,c,d,a", "", reserved, "a2b2c1d2"));
    EXPECT(places_as("a:1,b:1,c:4,d:4", "", reserved, "a1b1c3d2"));
    EXPECT(places_as("a:1,b:1,c:1,d:4", "", reserved, ""));
    EXPECT(places_as("a:4,b:4,c:4,d:4", "b", reserved, ""));
    reserved = (struct placement_request){.ranks = 4, .spare_hosts = 2};
    EXPECT(places_as("a:2,b:2,c:2,d:2,e:2", "b", reserved, "a2d1c1e0"));
    EXPECT(places_as("a:2,b:2,c:2,d:2,e:2", "db", reserved, "a2e1c1"));
    EXPECT(places_as("a:2,b:2,c:2,d:2,e:2", "bcd", reserved, "a2e2"));
    struct placement_request spares = {.ranks = 4, .spares = 2};
    EXPECT(places_as("a:3,b:3,c:3,d:3", "", spares, "a2b2c2d0"));
    EXPECT(places_as("a:2,b:2,c:2", "", spares, ""));
    EXPECT(places_as("a:3,b:3", "", spares, ""));
    EXPECT(places_as("a:3,b:3,c", "", spares, ""));
}

static void test_names(void) {
    struct host hosts[] = {{.name = "node10"}, {.name = "me@node1.site"}};
    struct allocation allocation = {hosts, 2};
    EXPECT(allocation_find(&allocation, "node1", NULL) == &hosts[1]);
    EXPECT(allocation_find(&allocation, "Node10.site", NULL) == &hosts[0]);
    EXPECT(!allocation_find(&allocation, "node", NULL));
    allocation = (struct allocation){&(struct host){.name = "127.0.0.2"}, 1};
    EXPECT(allocation_find(&allocation, "other", "127.0.0.2"));
    EXPECT(!allocation_find(&allocation, "other", "127.0.0.3"));
}

int main(void) {
    unsetenv("SLURM_JOB_NODELIST");
    unsetenv("PBS_NODEFILE");
    unsetenv("LSB_MCPU_HOSTS");
    test_arguments();
    test_hostfile();
    test_slurm();
    test_other_schedulers();
    test_placement();
    test_names();
    return 0;
}
