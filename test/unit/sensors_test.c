#include "expect.h"
#include "job/free_memory.h"
#include "monitor/sensors.h"
#include "monitor/site_check.h"

#include <ftw.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#define EDAC "sys/devices/system/edac/mc/"
#define HWMON "sys/class/hwmon/"

static char root[] = "sensors [*] XXXXXX";
static const struct sensor_options options = {
    .root = root, .ecc = {5, 50}, .ecc_window = 100, .heat = {95, 100}, .pressure = {20, 60}};

static void put(const char *name, const char *text) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", root, name);
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
    FILE *file = fopen(path, "w");
    EXPECT(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static void test_memory_errors(void) {
    struct sensors sensors = SENSORS_WITH(&options);
    EXPECT(sensors_read(&sensors, 0).health == HEALTH_GOOD);
    put(EDAC "mc0/ce_count", "9000\n");
    put(EDAC "mc1/ce_count", "0\n");
    put(EDAC "mc1/ue_count", "3\n");
    EXPECT(sensors_read(&sensors, 1).health == HEALTH_GOOD);
    put(EDAC "mc0/ce_count", "9003\n");
    put(EDAC "mc1/ce_count", "2\n");
    EXPECT(sensors_read(&sensors, 2).health == HEALTH_WARNING);
    EXPECT(sensors_read(&sensors, 102).health == HEALTH_WARNING);
    EXPECT(sensors_read(&sensors, 103).health == HEALTH_GOOD);
    // After a reset, all that it shows is new.
    put(EDAC "mc0/ce_count", "50\n");
    struct reading reading = sensors_read(&sensors, 104);
    EXPECT(reading.health == HEALTH_ALARM && strstr(reading.reason, "50 corrected"));
    put(EDAC "mc0/ce_count", "");
    EXPECT(sensors_read(&sensors, 300).health == HEALTH_GOOD);
    put(EDAC "mc1/ue_count", "4\n");
    EXPECT(sensors_read(&sensors, 301).health == HEALTH_ALARM);
    sensors_release(&sensors);
}

static enum health steady_health(struct sensors *sensors) {
    sensors_read(sensors, 0);
    return (enum health)sensors_read(sensors, 0).health;
}

static void test_heat_and_pressure(void) {
    struct sensors sensors = SENSORS_WITH(&options);
    put(HWMON "hwmon0/temp1_input", "120000\n");
    put(HWMON "hwmon0/temp1_crit", "0\n");
    EXPECT(steady_health(&sensors) == HEALTH_GOOD);
    put(HWMON "hwmon0/temp1_max", "80000\n");
    EXPECT(steady_health(&sensors) == HEALTH_WARNING);
    put(HWMON "hwmon0/temp1_crit", "130000\n");
    EXPECT(steady_health(&sensors) == HEALTH_GOOD);
    put(HWMON "hwmon0/temp1_input", "130000\n");
    EXPECT(sensors_read(&sensors, 0).health == HEALTH_GOOD);
    struct reading reading = sensors_read(&sensors, 0);
    EXPECT(reading.health == HEALTH_ALARM && strstr(reading.reason, "hwmon0/temp1_input has 130"));
    put(HWMON "hwmon0/temp1_fault", "1\n");
    EXPECT(steady_health(&sensors) == HEALTH_GOOD);
    put(HWMON "hwmon0/temp1_fault", "0\n");
    EXPECT(steady_health(&sensors) == HEALTH_ALARM);
    put(HWMON "hwmon0/temp1_input", "N/A\n");
    put("proc/pressure/memory", "some avg10=90.00 avg60=0\nfull avg10=19.99 avg60=70.00\n");
    EXPECT(steady_health(&sensors) == HEALTH_GOOD);
    put("proc/pressure/memory", "some avg10=90.00 avg60=0\nfull avg10=60.50 avg60=0.00\n");
    EXPECT(steady_health(&sensors) == HEALTH_ALARM);
    sensors_release(&sensors);
}

static void check(struct thread *thread, const char *command, enum health health,
                  const char *text) {
    struct reading reading = {0};
    struct problem problem = {0};
    site_check(command, strstr(command, "sleep") ? 0.1 : 50, thread, &reading, &problem);
    EXPECT(reading.health == (int32_t)health);
    EXPECT(health ? strcmp(reading.reason, text) == 0 : strstr(problem.text, text) != NULL);
    EXPECT(problem_found(&problem) == (!health && *text));
}

static void test_site_check(void) {
    struct thread never_stopped;
    sem_init(&never_stopped.stop, 0, 0);
    check(&never_stopped, "echo fine", HEALTH_GOOD, "");
    check(&never_stopped, "printf 'warm\\r\\nmore'; exit 1", HEALTH_WARNING, "warm");
    check(&never_stopped, "exit 2", HEALTH_ALARM, "--health-command says so");
    check(&never_stopped, "no-such-program", HEALTH_GOOD, "status is 127");
    check(&never_stopped, "sleep 1000; exit 2", HEALTH_GOOD, "has not ended");
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static void ask_twice(void *thread) {
    EXPECT(thread_await_stop(thread, 50));
    EXPECT(thread_await_stop(thread, 0));
}

// The site's command hears of a stop before the thread's own loop does.
static void test_a_stop_stays_asked_for(void) {
    struct thread thread;
    thread_start(&thread, ask_twice, &thread);
    thread_stop(&thread);
}

static void test_free_memory(void) {
    EXPECT(free_memory(root) == SIZE_MAX);
    put("proc/meminfo", "MemFree: 5 kB\nMemAvailable:    1000 kB\n");
    put("proc/self/cgroup", "0::/job/step/task\n");
    put("sys/fs/cgroup/job/step/task/memory.max", "max\n");
    EXPECT(free_memory(root) == 1024000);
    put("sys/fs/cgroup/job/memory.max", "9000\n");
    put("sys/fs/cgroup/job/memory.current", "8000\n");
    put("sys/fs/cgroup/job/memory.stat", "file 900\ninactive_file 200\nactive_file 30\n");
    EXPECT(free_memory(root) == 1230);
    put("sys/fs/cgroup/job/memory.high", "7000\n");
    EXPECT(free_memory(root) == 0);
    // A container has only its own.
    put("proc/self/cgroup", "5:cpu:/\n4:memory:/docker/12\n0::/\n");
    put("sys/fs/cgroup/memory/memory.limit_in_bytes", "500\n");
    put("sys/fs/cgroup/memory/memory.usage_in_bytes", "400\n");
    put("sys/fs/cgroup/memory/memory.stat", "cache 70\ntotal_inactive_file 7\n");
    EXPECT(free_memory(root) == 107);
}

int main(void) {
    test_a_stop_stays_asked_for();
    EXPECT(mkdtemp(root));
    test_memory_errors();
    test_heat_and_pressure();
    test_site_check();
    test_free_memory();
    return nftw(root, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}
